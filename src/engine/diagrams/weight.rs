//! What a diagram says of each of its states besides that it is there: nothing, or how far it is from the start.

use std::hash::Hash;

/// The weight of a state is the sum of those along its path. The default is zero.
pub trait Weight: Copy + Default + Ord + Hash {
    /// That of one transition.
    const STEP: Self;

    fn plus(self, other: Self) -> Self;

    /// `other` is no greater.
    fn minus(self, other: Self) -> Self;

    /// Whether it is small enough to be that of a state. A sum that has overflowed is not.
    fn fits(self) -> bool;
}

impl Weight for () {
    const STEP: Self = ();

    fn plus(self, _: Self) {}

    fn minus(self, _: Self) {}

    fn fits(self) -> bool {
        true
    }
}

/// A number of transitions. A shortest run can be exponentially long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub struct Distance(pub u128);

impl Weight for Distance {
    const STEP: Self = Distance(1);

    fn plus(self, other: Self) -> Self {
        Distance(self.0.saturating_add(other.0))
    }

    fn minus(self, other: Self) -> Self {
        Distance(self.0 - other.0)
    }

    fn fits(self) -> bool {
        self.0 < 1 << 120
    }
}
