//! Turns a path of representatives into a run of the process.
//!
//! The choice of each representative is made again, and the permutations are composed. A real successor is never matched
//! against a stored state, since an orbit may have several representatives.

use super::group::SymmetryGroup;
use super::orbits::Sorter;
use super::reader::LocalValue;
use crate::error::Error;
use crate::event::Event;
use crate::lts::Edge;
use crate::machine::Layout;
use crate::model::{FieldId, LeafId, Network};

/// A loop that must be unrolled to more steps than this is not shown.
pub const LONGEST_LOOP: usize = 1 << 20;

pub fn endless_unrolling() -> Error {
    Error::too_many("the steps of a loop, once its symmetry is undone")
}

/// The permutation that takes the present representative to the state in which the run really is.
#[derive(Clone)]
pub struct Lifting<'g> {
    group: &'g SymmetryGroup,
    layout: &'g Layout,
    pub permutation: Vec<u32>,
}

impl<'g> Lifting<'g> {
    /// At the initial state, which a search stores as it is.
    pub fn new(group: &'g SymmetryGroup, layout: &'g Layout) -> Self {
        Lifting { group, layout, permutation: (0..group.proof.orbits.index_count() as u32).collect() }
    }

    /// Goes on from the representative of `successor`.
    pub fn advance(&mut self, successor: &[u64]) {
        let (mut sorter, before) = (Sorter::default(), self.permutation.clone());
        self.group.represent(self.layout, &mut successor.to_vec(), &mut sorter);
        sorter.permutation.iter().zip(before).for_each(|(&index, real)| self.permutation[index as usize] = real);
    }

    pub fn state(&self, state: &[u64]) -> Vec<u64> {
        let mut real = state.to_vec();
        self.group.proof.orbits.permute(self.layout, &mut real, &self.permutation);
        real
    }

    pub fn event(&self, event: Event) -> Event {
        self.group.event(event, &self.permutation)
    }

    pub fn step(&self, network: &Network, (leaf, edge): (LeafId, Edge)) -> (LeafId, Edge) {
        let target = LocalValue { component: network[leaf].field.0, value: edge.target };
        let LocalValue { component, value } = self.group.proof.orbits.image(target, &self.permutation);
        let leaf = network.leaf_of(FieldId(component)).expect("a leaf's counterpart is a leaf");
        (leaf, Edge { event: self.event(edge.event), target: value })
    }
}
