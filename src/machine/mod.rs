//! A model with its states packed into words, for listing their transitions fast.
//!
//! Listing only reads, and so can be done on any number of threads. A state with a leaf that has no row yet is not
//! *ready*, and nor is one in which a symbolic input could take an event for the first time. Its owner must have what is
//! missing added to the model first.

mod choices;
mod flatten;
mod guards;
mod layout;
mod numbering;
mod outcomes;
mod successors;
mod tables;
mod ways;

pub use layout::{Field, Fixed, Layout, Room, Width, bits_for};
pub use numbering::Numbering;
pub use successors::{Selection, Successors};

use self::layout::Patch;
use self::successors::Stage;
use crate::event::Event;
use crate::model::{Leaf, LeafId, Model, Network, RulePart, Yield};
use crate::thresholds::Thresholds;

pub struct Machine {
    pub model: Model,
    pub layout: Layout,
    /// One for each of the model's writes.
    patches: Vec<Patch>,
    /// For each rule, its event if it only moves its own leaf, whatever the others do.
    lone_events: Vec<Option<Event>>,
    /// One for each of the model's sets of triggers.
    stages: Vec<Stage>,
    /// The leaves that had a state without a row when it was made.
    open_leaves: Vec<LeafId>,
    /// Whether a leaf has symbolic inputs.
    has_inputs: bool,
    /// The number of states at which to try building lookup tables next.
    next_tabulation: u64,
    /// The size of the rules and the number of initials when they were last built.
    tabulated_extent: usize,
    thresholds: Thresholds,
}

impl Machine {
    pub fn new(model: Model, room: Room, thresholds: Thresholds) -> Machine {
        let network = &model.network;
        let mut machine = Machine {
            layout: Layout::new(network, room, thresholds.word_bits),
            patches: Vec::new(),
            lone_events: Vec::new(),
            stages: model.triggers.iter().map(|_| Stage::default()).collect(),
            open_leaves: network.leaf_ids().filter(|&leaf| network[leaf].is_open()).collect(),
            next_tabulation: thresholds.tabulation_states,
            has_inputs: network.leaves.iter().any(|leaf| leaf.table.has_inputs()),
            tabulated_extent: 0,
            thresholds,
            model,
        };
        machine.refresh();
        machine
    }

    fn refresh(&mut self) {
        let writes = &self.model.rules.writes[self.patches.len()..];
        self.patches.extend(writes.iter().map(|writes| self.layout.patch(writes)));
        let Model { network, rules, .. } = &self.model;
        self.lone_events.extend(rules.rules[self.lone_events.len()..].iter().map(|rule| {
            let Yield::Transition(event) = rule.yields else { return None };
            (rules.conjuncts(&rule.rest).is_empty() && network[rule.leaf].exits.is_empty()).then_some(event)
        }));
        self.stages.iter_mut().zip(&self.model.triggers).for_each(|(stage, triggers)| stage.refresh(triggers));
    }

    /// Has `add` extend one leaf of the model, and takes in what it has added even if it fails.
    #[inline]
    pub fn extend<T>(&mut self, leaf: LeafId, add: impl FnOnce(&mut Model) -> T) -> T {
        let had_inputs = self.model.network[leaf].table.has_inputs();
        let result = add(&mut self.model);
        self.refresh();
        if self.model.network[leaf].table.has_inputs() != had_inputs {
            // The initials of a leaf say nothing of its symbolic inputs.
            for stage in &mut self.stages {
                stage.tables.take_if(|tables| tables.guards.large_leaves().any(|large| large == leaf));
            }
            self.has_inputs = self.model.network.leaves.iter().any(|leaf| leaf.table.has_inputs());
            self.tabulated_extent = 0;
        }
        result
    }

    pub fn initial(&self) -> Vec<u64> {
        let mut state = vec![0; self.layout.words];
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

    pub fn open_leaves(&self) -> &[LeafId] {
        &self.open_leaves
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

    /// The events that symbolic inputs may be asked to take in `state`, and have not taken before. Each comes with its
    /// leaf and that leaf's state. No row may be missing.
    pub fn missing_edges(&self, state: &[u64]) -> Vec<(LeafId, u32, Event)> {
        let (Model { network, rules, triggers, .. }, mut missing) = (&self.model, Vec::new());
        let Some(triggers) = triggers.last().filter(|_| self.has_inputs) else { return missing };
        for trigger in triggers.leaders.iter().flat_map(|&leaf| self.triggered(triggers, leaf, state)) {
            rules.visit_atoms(rules.rules[trigger.rule as usize].rest, &mut |atom| {
                if let RulePart::Move(leaf, event) = *atom
                    && network[leaf].table.has_inputs()
                    && network[leaf].table.lacks_edges(self.leaf_state(leaf, state), event)
                {
                    missing.push((leaf, self.leaf_state(leaf, state), event));
                }
            });
        }
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    #[inline]
    pub fn is_ready(&self, state: &[u64]) -> bool {
        self.missing_rows(state).next().is_none() && (!self.has_inputs || self.missing_edges(state).is_empty())
    }

    /// Whether every leaf's states still fit in its field. If not, make a new machine with more room.
    pub fn fits(&self) -> bool {
        let fits = |leaf: &Leaf| self.layout[leaf.field].holds(leaf.table.state_count() as u64 - 1);
        self.open_leaves.iter().all(|&leaf| fits(&self.model.network[leaf]))
    }
}
