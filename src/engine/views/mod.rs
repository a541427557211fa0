//! View abstraction: a proof of traces refinement for a family of any size.
//!
//! After Abdulla, Haziza and Holík, "Parameterized verification through view abstraction" (2016), and Lowe,
//! "Parameterized verification of systems with component identities, using view abstraction" (2022).
//!
//! A *view* is what is left of a state when all but `k` members of the family are left out: the specification's node,
//! the fixed processes and those members, with identities replaced by their ranks. The search finds a set of views
//! that holds every view of every reachable state, for all sizes at once. If the specification refuses no step of any
//! of them, the refinement holds. If it refuses one, that shows nothing.
//!
//! The papers build views of `k + 1` members to find what an absent process can do. Here that process need only be
//! able to do it in each view that has it in place of a member: see [`absent`]. This is coarser, and far cheaper.
//!
//! This is no [`Engine`](super::Engine), since there is no one model. It steps processes through [`Components`].

mod absent;
mod local;
mod ranks;
mod search;

use std::rc::Rc;

pub use local::{EventKind, EventLabel, Owner, ShapeId, ShapeMoves, ShapeTarget, ShapedState};
pub use ranks::{Identities, Identity, MOST_IDENTITIES, SPACING, place_of};
pub use search::{ViewAnswer, ViewSearch};

use crate::error::Result;

/// The processes of a system, one at a time.
pub trait Components {
    fn moves(&mut self, shape: ShapeId) -> Result<Rc<ShapeMoves>>;

    /// The ways in which the system can perform events of one kind.
    fn rules(&mut self, kind: EventKind) -> Result<Rc<[ViewRule]>>;

    /// The work done so far in answering.
    fn work(&self) -> u64;
}

/// The initial state of a system, for every size.
pub struct InitialStates {
    /// The specification, and then the fixed processes.
    pub fixed: Vec<ShapedState>,
    /// The members whose identities are pinned.
    pub pinned: Vec<ShapedState>,
    /// Any other member. Its identity is [`SPACING`].
    pub member: ShapedState,
}

#[derive(Clone)]
pub struct ViewRule {
    /// The positions in a view of the fixed processes that take part.
    pub fixed: Vec<usize>,
    pub members: Participants,
    pub role: EventRole,
    /// Whether time cannot pass while this is possible.
    pub is_urgent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventRole {
    /// The specification must allow it.
    Visible,
    Hidden,
    Time,
}

/// The members that take part in an event.
#[derive(Clone, PartialEq, Eq)]
pub enum Participants {
    Nobody,
    AnyOne,
    /// Whether each does, of the pinned members, of those that the event names, and of the rest.
    Each {
        pinned: Vec<bool>,
        named: Vec<bool>,
        others: bool,
    },
}

impl Participants {
    fn must_include(&self, owner: Owner, label: &EventLabel) -> bool {
        let Participants::Each { pinned, named, others } = self else { return false };
        match owner.pinned_index() {
            Some(index) => pinned[index],
            None => label
                .identities
                .iter()
                .position(|&named| Some(named) == owner.identity())
                .map_or(*others, |at| named[at]),
        }
    }
}
