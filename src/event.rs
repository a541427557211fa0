//! The labels of transitions.

use crate::ids::ids;

/// A small number that stands for an event. The evaluator hands them out on demand, so their
/// order means nothing to the user, and they need not be consecutive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Event(pub u32);

impl Event {
    pub const TAU: Event = Event(0);
    pub const TICK: Event = Event(1);
    /// One unit of evolution of a timed process. A script's `tock` is an ordinary event, and not this one.
    pub const TIME: Event = Event(2);
    /// A clock reaches its bound. Operators treat it as they treat τ, but it is not urgent. Only zones use it.
    pub const EXPIRY: Event = Event(3);
    /// A τ by which a state only picks what to refuse, so that `chase` must not follow it. Only found beneath `chase`.
    pub const ACCEPTANCE: Event = Event(4);
    /// The same where a priority operator lies between. That sees it as a τ, and `chase` leaves it in place as one.
    pub const UNCHASED: Event = Event(5);
    /// The lowest number of an event that a script declares.
    pub const FIRST_DECLARED: u32 = 6;

    /// Whether a script can name this event, and so put it in a set, hide it or rename it.
    pub fn is_declared(self) -> bool {
        self.0 >= Self::FIRST_DECLARED
    }

    /// Whether the environment can see and refuse this event: a declared one, or ✓.
    #[inline]
    pub fn is_visible(self) -> bool {
        self.is_declared() | (self == Self::TICK)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

ids!(AtomId, PositionId);

/// A value that a symmetry might permute, and where it lies in an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Occurrence {
    pub position: PositionId,
    pub atom: AtomId,
    pub is_in_set: bool,
}

/// An event, as a number for all of it but its atoms, and those. Two events never have the same parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EventParts {
    pub shape: u32,
    pub occurrences: Box<[Occurrence]>,
}

impl EventParts {
    /// The members of a set may come in any order.
    pub fn new(shape: u32, mut occurrences: Box<[Occurrence]>) -> EventParts {
        occurrences.chunk_by_mut(|a, b| a.is_in_set && a.position == b.position).for_each(<[_]>::sort_unstable);
        EventParts { shape, occurrences }
    }
}
