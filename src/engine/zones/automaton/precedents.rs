//! Describes a state after an earlier one that differs from it only in data.
//!
//! A large leaf, such as a controller with a queue, has far more states than initials, and mostly no clocks. Its
//! initials then decide all that a description holds, apart from the targets. So the state that is described first is a
//! *precedent* for the others: they have its timing and its moves, and take the edges at the same places in their rows.

use std::ops::Range;

use super::{Automaton, Described, UNNUMBERED};
use crate::engine::zones::describe::Draft;
use crate::error::Result;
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
    /// By the number of the key. The last keys lack theirs only while those are being described.
    all: Vec<Precedent>,
    moves: usize,
}

pub struct Precedent {
    state: u32,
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

    /// Starts afresh if it is full, if describing has failed, or if more leaves now have `sharing` states for each list of initials.
    pub fn review(&mut self, machine: &Machine, sharing: usize) {
        let network = &machine.model.network;
        let has_come_to_share = |leaf: &LeafId| {
            let table = &network[*leaf].table;
            table.state_count() >= table.initials().count().saturating_mul(sharing)
                && network[*leaf].exits.is_empty()
                && !self.leaves.contains(leaf)
        };
        let more: Vec<LeafId> = network.leaf_ids().filter(has_come_to_share).collect();
        if !more.is_empty() || self.moves > MOST_MOVES || self.keys.count() > self.all.len() {
            *self = Precedents::new([&self.leaves[..], &more].concat(), self.keys.width() - self.leaves.len());
        }
    }

    /// They must come in the order of their keys.
    pub fn extend(&mut self, precedents: Vec<Precedent>) {
        self.moves += precedents.iter().map(|precedent| precedent.moves.len() + 1).sum::<usize>();
        self.all.extend(precedents);
    }
}

/// A state, with the number of its precedent.
type PrecedentLink = (u32, u32);

impl Automaton {
    /// Parts prepared states into those that must be described in full, and those that can then follow a precedent.
    pub(super) fn seek_precedents(&mut self, states: &[u32]) -> (Vec<u32>, Vec<PrecedentLink>) {
        let (mut novel, mut followers, mut key) = (Vec::new(), Vec::with_capacity(states.len()), Vec::new());
        for &state in states {
            let known = self.precedents.keys.count() as u32;
            let has_key = self.precedent_key(self.states.state(state), &mut key);
            match has_key.then(|| self.precedents.keys.number(key.len(), &key)) {
                Some(number) if number < known => followers.push((state, number)),
                _ => novel.push(state),
            }
        }
        (novel, followers)
    }

    /// Writes the key of a prepared state, and says whether any other state can have it. Under symmetry none does,
    /// since the way in which a move renumbers the timers depends on all of its target.
    #[inline]
    fn precedent_key(&self, state: &[u64], key: &mut Vec<u64>) -> bool {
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

    /// The precedent that a state sets, if it has a key.
    pub(super) fn precedent(&self, state: u32, draft: &Draft) -> Option<Precedent> {
        if !self.precedent_key(self.states.state(state), &mut Vec::new()) {
            return None;
        }
        let by_place = |&act: &Act| {
            let Act::Move(leaf, edge) = act else { return act };
            let place = edges(&self.machine, leaf, self.states.state(state)).binary_search(&edge);
            Act::Move(leaf, Edge { target: place.expect("an edge is in its row") as u32, ..edge })
        };
        let moves = draft.moves.iter().map(|step| PrecedentMove {
            acts: step.acts.clone(),
            monitor: self.machine.layout.monitor.get(&step.target),
            last_word: step.target[step.target.len() - 1],
        });
        Some(Precedent { state, moves: moves.collect(), acts: draft.acts.iter().map(by_place).collect() })
    }

    /// Describes a state after its precedent, and holds its targets.
    pub(super) fn follow(&mut self, (state, number): PrecedentLink) -> Result<()> {
        let precedent = &self.precedents.all[number as usize];
        let (start, places) = (self.moves.len(), self.places(precedent.state));
        self.expect_room(places.len())?;
        self.moves.extend_from_within(places);
        self.moves[start..].iter_mut().for_each(|step| step.target = UNNUMBERED);
        let timing = self.descriptions[precedent.state as usize].timing;
        self.descriptions[state as usize] = Described { timing, moves: (start as u32, self.moves.len() as u32) };
        precedent.targets(&self.machine, self.states.state(state), &mut self.held.1);
        Ok(())
    }
}

impl Precedent {
    /// Appends the targets that its moves have from `state`.
    #[inline]
    fn targets(&self, machine: &Machine, state: &[u64], out: &mut Vec<u64>) {
        for step in &self.moves {
            let start = out.len();
            state[..machine.layout.words].iter().for_each(|&word| out.push(word));
            out.extend((state.len() > machine.layout.words).then_some(step.last_word));
            for &act in &self.acts[step.acts.start as usize..step.acts.end as usize] {
                let own = match act {
                    Act::Move(leaf, edge) => Act::Move(leaf, edges(machine, leaf, state)[edge.target as usize]),
                    Act::Write(_) => act,
                };
                machine.perform(own, &mut out[start..]);
            }
            machine.layout.monitor.set(&mut out[start..], step.monitor);
        }
    }
}

#[inline]
fn edges<'a>(machine: &'a Machine, leaf: LeafId, state: &[u64]) -> &'a [Edge] {
    machine.model.network[leaf].table.edges(machine.leaf_state(leaf, state))
}
