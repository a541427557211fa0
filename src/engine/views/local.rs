//! States of single processes, and events, each as a shape with identities in its slots.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::ranks::{Identities, Identity, IdentitySet, place_of};
use crate::ids::ids;

ids!(
    /// A state of a process, up to a renaming that keeps the order of its identities.
    ShapeId,
    /// The same for an event.
    EventKind
);

/// For each identity of an event, its [place](place_of) among those of a state.
pub type EventPlaces = Identities;

/// Which member of the family a process is. Members are kept in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner(i16);

impl Owner {
    /// For a process that is not a member, or a member that may be any.
    pub const NONE: Owner = Owner(0);

    /// By its position among the pinned members. The search refuses more of them than fit.
    pub fn pinned(index: usize) -> Owner {
        Owner(i16::MIN.wrapping_add(index as i16))
    }

    pub fn of(identity: Identity) -> Owner {
        Owner(identity as i16)
    }

    pub fn pinned_index(self) -> Option<usize> {
        (self.0 < 0).then(|| self.0.abs_diff(i16::MIN).into())
    }

    pub fn identity(self) -> Option<Identity> {
        (self.0 > 0).then_some(self.0 as Identity)
    }

    pub fn map(self, image: impl FnOnce(Identity) -> Identity) -> Owner {
        self.identity().map(image).map_or(self, Owner::of)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapedState {
    pub shape: ShapeId,
    pub owner: Owner,
    /// Ascending.
    pub held: Identities,
}

impl ShapedState {
    pub fn identities(&self) -> impl Iterator<Item = Identity> {
        self.held.iter().copied().chain(self.owner.identity())
    }

    pub fn map(self, image: impl Fn(Identity) -> Identity) -> ShapedState {
        ShapedState { owner: self.owner.map(&image), held: self.held.map(&image), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventLabel {
    pub kind: EventKind,
    /// Ascending.
    pub identities: Identities,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ShapeTarget {
    pub shape: ShapeId,
    /// Where each of its identities comes from, counting from 1 along those of the source and then those of the event.
    pub sources: Identities,
}

/// The transitions of a shape.
#[derive(Default)]
pub struct ShapeMoves(pub IndexMap<(EventKind, EventPlaces), SmallVec<[ShapeTarget; 1]>, foldhash::fast::RandomState>);

impl ShapeMoves {
    /// The states to which `label` takes `state`, which has this shape.
    pub fn after(&self, state: ShapedState, label: EventLabel) -> impl Iterator<Item = ShapedState> {
        let held = &state.held[..];
        let (count, places) = (held.len(), label.identities.map(|identity| place_of(&identity, held)));
        let source = move |number: Identity| match usize::from(number) - 1 {
            index if index < count => state.held[index],
            index => label.identities[index - count],
        };
        let targets = self.0.get(&(label.kind, places)).into_iter().flatten();
        targets.map(move |target| ShapedState { shape: target.shape, held: target.sources.map(source), ..state })
    }
}

/// The specification, the fixed processes, and then some members.
pub type ViewStates = SmallVec<[ShapedState; 6]>;

pub fn identities_in(states: &[ShapedState]) -> IdentitySet {
    states.iter().flat_map(ShapedState::identities).collect()
}

/// Replaces identities by their ranks, and gives what they were.
pub fn normalise(states: &mut [ShapedState]) -> IdentitySet {
    let ranks = identities_in(states);
    states.iter_mut().for_each(|state| *state = state.map(|identity| ranks.spaced(identity)));
    ranks
}
