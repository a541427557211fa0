//! Small structures that the compressions share.

use super::Lts;
use crate::event::Event;
pub(super) use crate::limits::Meter;
use crate::limits::{Limit, Limits};

/// Asks for the room that a few linear passes over `lts`, and a copy of it, take.
pub(super) fn reserve_copy(lts: &Lts, limits: &Limits) -> Result<(), Limit> {
    limits.reserve(32 * lts.state_count() + 8 * lts.edge_count())
}

/// A list of states for each key.
pub(super) struct Rows {
    starts: Vec<usize>,
    states: Vec<u32>,
}

impl Rows {
    /// Sorts `(key, state)` pairs by counting.
    pub fn new(key_count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; key_count + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut states = vec![0; starts[key_count + 1]];
        pairs.for_each(|(key, state)| {
            let next = &mut starts[key as usize + 1];
            states[*next] = state;
            *next += 1;
        });
        Rows { starts, states }
    }

    /// The states of each class.
    pub fn members(classes: &[u32]) -> Self {
        Rows::new(class_count(classes), classes.iter().copied().zip(0..))
    }

    /// For each state, the sources of the edges into it whose event is wanted.
    pub fn predecessors(lts: &Lts, wanted: impl Fn(Event) -> bool + Copy) -> Self {
        let reversed = move |source| {
            lts.edges(source).iter().filter(move |edge| wanted(edge.event)).map(move |edge| (edge.target, source))
        };
        Rows::new(lts.state_count(), lts.states().flat_map(reversed))
    }

    pub fn row(&self, key: u32) -> &[u32] {
        &self.states[self.starts[key as usize]..self.starts[key as usize + 1]]
    }
}

/// A set of states that is listed and emptied in time proportional to its size.
#[derive(Default)]
pub(super) struct StateSet {
    present: Vec<bool>,
    states: Vec<u32>,
}

impl StateSet {
    pub fn contains(&self, state: u32) -> bool {
        self.present.get(state as usize) == Some(&true)
    }

    pub fn states(&self) -> &[u32] {
        &self.states
    }

    pub fn extend(&mut self, states: impl IntoIterator<Item = u32>) {
        for state in states {
            if self.present.len() <= state as usize {
                self.present.resize(state as usize + 1, false);
            }
            if !std::mem::replace(&mut self.present[state as usize], true) {
                self.states.push(state);
            }
        }
    }

    /// Adds everything that the members reach by `step`.
    pub fn close<I: IntoIterator<Item = u32>>(&mut self, step: impl Fn(u32) -> I) {
        let mut next = 0;
        while let Some(&state) = self.states.get(next) {
            self.extend(step(state));
            next += 1;
        }
    }

    pub fn clear(&mut self) {
        self.states.drain(..).for_each(|state| self.present[state as usize] = false);
    }
}

pub(super) fn class_count(classes: &[u32]) -> usize {
    classes.iter().max().map_or(0, |&last| last as usize + 1)
}

/// Renumbers classes from 0 in the order of their first states.
pub(super) fn number_by_first_occurrence(classes: &mut [u32]) {
    let mut numbers = vec![None; class_count(classes)];
    let mut count = 0;
    for class in classes {
        *class = *numbers[*class as usize].get_or_insert_with(|| {
            count += 1;
            count - 1
        });
    }
}
