//! Describes a state after an earlier one that differs from it only in data.
//!
//! A large leaf, such as a controller with a queue, has far more states than initials, and mostly no clocks. Its
//! initials then decide all that a description holds, apart from the targets. So the state that is described first is a
//! *precedent* for the others: they have its timing and its moves, and take the edges at the same places in their rows.

use std::ops::Range;

use super::{Automaton, TimedMove, UNNUMBERED};
use crate::engine::zones::describe::Draft;
use crate::lts::Edge;
use crate::machine::{Machine, Numbering};
use crate::model::{Act, LeafId};

/// Once the precedents have this many moves between them, all are dropped. A search seldom goes back to old ones.
const MOST_MOVES: usize = 1 << 16;

pub struct Precedents {
    /// The leaves that are known only by their initials while they have no clocks.
    leaves: Vec<LeafId>,
    /// A key is a state without those leaves, and then the initials of each.
    keys: Numbering,
    all: Vec<Precedent>,
    moves: usize,
}

pub struct Precedent {
    pub state: u32,
    moves: Box<[PrecedentMove]>,
    /// The target of each edge is its place in its row.
    acts: Box<[Act]>,
}

struct PrecedentMove {
    acts: Range<u32>,
    monitor: u32,
    /// The last word of the target, which counts if priorities have added it.
    last_word: u64,
}

impl Precedents {
    pub fn new(leaves: Vec<LeafId>, state_width: usize) -> Precedents {
        Precedents { keys: Numbering::new(state_width + leaves.len()), leaves, all: Vec::new(), moves: 0 }
    }

    /// Starts afresh if it is full, or if more leaves now have `sharing` states for each list of initials.
    pub fn review(&mut self, machine: &Machine, sharing: usize) {
        let network = &machine.model.network;
        let has_come_to_share = |leaf: &LeafId| {
            let table = &network[*leaf].table;
            table.state_count() >= table.initials().count().saturating_mul(sharing)
                && network[*leaf].exits.is_empty()
                && !self.leaves.contains(leaf)
        };
        let more: Vec<LeafId> = network.leaf_ids().filter(has_come_to_share).collect();
        if !more.is_empty() || self.moves > MOST_MOVES {
            *self = Precedents::new([&self.leaves[..], &more].concat(), self.keys.width() - self.leaves.len());
        }
    }

    pub fn find(&self, key: &[u64]) -> Option<&Precedent> {
        self.keys.find(key).map(|number| &self.all[number as usize])
    }

    /// Of several with one key, the first is kept.
    pub fn add(&mut self, key: &[u64], precedent: Precedent) {
        if self.keys.number(key.len(), key) as usize == self.all.len() {
            self.moves += precedent.moves.len() + 1;
            self.all.push(precedent);
        }
    }
}

impl Automaton {
    /// Writes the key of a prepared state, and says whether any other state can have it. Under symmetry none does,
    /// since the way in which a move renumbers the timers depends on all of its target.
    pub(super) fn precedent_key(&self, state: &[u64], key: &mut Vec<u64>) -> bool {
        if self.precedents.leaves.is_empty() || self.symmetry.group().is_some() {
            return false;
        }
        key.clear();
        key.extend(state.iter().copied());
        for &leaf in &self.precedents.leaves {
            let own = &self.machine.model.network[leaf];
            let (field, at) = (self.machine.layout[own.field], self.machine.leaf_state(leaf, state));
            if at != 0 && self.row(leaf, state).is_empty() {
                field.set(key, field.bias);
                key.push(own.table.row(at).initials.0.into());
            } else {
                key.push(0);
            }
        }
        key[state.len()..].iter().any(|&initials| initials != 0)
    }

    fn edges(&self, leaf: LeafId, state: &[u64]) -> &[Edge] {
        self.machine.model.network[leaf].table.edges(self.machine.leaf_state(leaf, state))
    }

    pub(super) fn precedent(&self, state: u32, draft: &Draft) -> Precedent {
        let by_place = |&act: &Act| {
            let Act::Move(leaf, edge) = act else { return act };
            let place = self.edges(leaf, self.states.state(state)).binary_search(&edge);
            Act::Move(leaf, Edge { target: place.expect("an edge is in its row") as u32, ..edge })
        };
        let moves = draft.moves.iter().map(|step| PrecedentMove {
            acts: step.acts.clone(),
            monitor: self.machine.layout.monitor.get(&step.target),
            last_word: step.target[step.target.len() - 1],
        });
        Precedent { state, moves: moves.collect(), acts: draft.acts.iter().map(by_place).collect() }
    }

    /// Appends the moves of a state that has the key of `precedent`, and their targets.
    pub(super) fn follow(&self, precedent: &Precedent, state: &[u64], moves: &mut Vec<TimedMove>, out: &mut Vec<u64>) {
        moves.extend(self.moves(precedent.state).iter().map(|step| TimedMove { target: UNNUMBERED, ..*step }));
        for step in &precedent.moves {
            let start = out.len();
            out.extend(state.iter().copied());
            let target = &mut out[start..];
            if self.priorities.exist {
                target[state.len() - 1] = step.last_word;
            }
            for &act in &precedent.acts[step.acts.start as usize..step.acts.end as usize] {
                let own = match act {
                    Act::Move(leaf, edge) => Act::Move(leaf, self.edges(leaf, state)[edge.target as usize]),
                    Act::Write(_) => act,
                };
                self.machine.perform(own, target);
            }
            self.machine.layout.monitor.set(target, step.monitor);
        }
    }
}
