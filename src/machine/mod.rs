//! A model with its states packed into words, for listing their transitions fast.
//!
//! Listing only reads, and so can be done on any number of threads. A state with a leaf that has no row yet is not
//! *ready*. Its owner must have that row added to the model first.

mod layout;
mod numbering;
mod successors;
mod tables;
mod ways;

pub use layout::{Field, Fixed, Layout, Room, Width, bits_for};
pub use numbering::Numbering;
pub use successors::{Selection, Successors};

use self::layout::Patch;
use self::successors::Stage;
use crate::model::{Leaf, LeafId, Model, Network};
use crate::thresholds::Thresholds;

pub struct Machine {
    pub model: Model,
    pub layout: Layout,
    /// One for each of the model's writes.
    patches: Vec<Patch>,
    /// One for each of the model's sets of triggers.
    stages: Vec<Stage>,
    /// The leaves that have a state without a row.
    open_leaves: Vec<LeafId>,
    /// The number of states at which to try building lookup tables next.
    next_tabulation: u64,
    thresholds: Thresholds,
}

impl Machine {
    pub fn new(model: Model, room: Room, thresholds: Thresholds) -> Machine {
        let network = &model.network;
        let mut machine = Machine {
            layout: Layout::new(network, room, thresholds.word_bits),
            patches: Vec::new(),
            stages: model.triggers.iter().map(|_| Stage::new(network.leaves.len())).collect(),
            open_leaves: network.leaf_ids().filter(|&leaf| network[leaf].is_open()).collect(),
            next_tabulation: thresholds.tabulation_states,
            thresholds,
            model,
        };
        machine.refresh();
        machine
    }

    /// Takes in the rules that have been added to the model.
    pub fn refresh(&mut self) {
        let writes = &self.model.rules.writes[self.patches.len()..];
        self.patches.extend(writes.iter().map(|writes| self.layout.patch(writes)));
        self.stages.iter_mut().zip(&self.model.triggers).for_each(|(stage, triggers)| stage.refresh(triggers));
    }

    pub fn initial(&self) -> Vec<u64> {
        let mut state = self.layout.blank();
        self.layout.patch(&self.model.network.start(Network::ROOT)).apply(&mut state);
        state
    }

    /// Whether the process has performed ✓.
    pub fn is_terminated(&self, state: &[u64]) -> bool {
        self.model.network.leaf_ids().all(|leaf| self.leaf_state(leaf, state) == 0)
    }

    #[inline]
    pub fn leaf_state(&self, leaf: LeafId, state: &[u64]) -> u32 {
        self.layout[self.model.network[leaf].field].get(state)
    }

    /// Whether every state is ready, so that the machine is finite and cannot fail.
    pub fn is_complete(&self) -> bool {
        self.open_leaves.is_empty()
    }

    /// The leaves that have no row yet for their part of `state`, each with that part.
    #[inline]
    pub fn missing_rows<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = (LeafId, u32)> {
        let states = self.open_leaves.iter().map(|&leaf| (leaf, self.leaf_state(leaf, state)));
        states.filter(|&(leaf, at)| !self.model.network[leaf].table.is_expanded(at))
    }

    #[inline]
    pub fn is_ready(&self, state: &[u64]) -> bool {
        self.missing_rows(state).next().is_none()
    }

    /// Whether every leaf's states still fit in its field. If not, make a new machine with more room.
    pub fn fits(&self) -> bool {
        let fits = |leaf: &Leaf| self.layout[leaf.field].holds(leaf.table.state_count() as u64 - 1);
        self.open_leaves.iter().all(|&leaf| fits(&self.model.network[leaf]))
    }
}
