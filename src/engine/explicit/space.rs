//! The successor function that reductions wrap.

use super::stubborn::Dependencies;
use crate::machine::{Machine, Successors};
use crate::property::Preserved;

/// One thread's buffers for any space.
#[derive(Default)]
pub struct SpaceBuffers {
    pub dependencies: Dependencies,
}

/// Whether a search goes on from a state. If not, its transitions only show what it offers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Onward {
    Follow,
    Stop,
}

/// The states of a machine, or enough of them. The successors of a state depend on that state alone.
pub trait Space: Sync {
    /// What a search of it finds just as a search of all states would.
    fn preserves(&self) -> Preserved;

    /// Appends transitions of a state that [`Machine::is_ready`], in a fixed order.
    fn successors(&self, machine: &Machine, state: &[u64], out: &mut Successors, buffers: &mut SpaceBuffers) -> Onward;
}

pub struct Unreduced;

impl Space for Unreduced {
    fn preserves(&self) -> Preserved {
        Preserved::AllOffers
    }

    fn successors(&self, machine: &Machine, state: &[u64], out: &mut Successors, _: &mut SpaceBuffers) -> Onward {
        match state.len() {
            1 => machine.successors(crate::machine::Fixed::<1>, state, out),
            words => machine.successors(words, state, out),
        }
        Onward::Follow
    }
}
