//! A depth-first search, for faults that lie too deep for a breadth-first one. Its runs are not the shortest.

use indexmap::IndexMap;

use super::out_of;
use super::paths::{Found, Path};
use super::product::{Product, Scratch};
use crate::compile::Expander;
use crate::engine::{Phase, Statistics};
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limit;
use crate::machine::Numbering;
use crate::property::{Cycle, Halt};

const POLL_INTERVAL: u64 = 64;

pub enum Discovery {
    /// There is no flaw within the greatest depth. That does not rule out a loop.
    Nothing,
    Paused,
    Found(Found),
    /// A field is too narrow, and the product must be widened.
    Outgrown,
}

pub struct DepthFirstStack {
    pub statistics: Statistics,
    /// It holds the transitions that are still to be followed.
    pub scratch: Scratch,
    /// For each of those, the length of the path to its source.
    depths: Vec<usize>,
    visited: Numbering,
    /// The states of the present path, each with the event that led to it.
    path: IndexMap<u32, Event, foldhash::fast::RandomState>,
    max_depth: usize,
    /// Whether to take each state's first transition first. That often decides whether a short search finds anything.
    forwards: bool,
}

impl DepthFirstStack {
    pub fn new(product: &Product, max_depth: usize, forwards: bool) -> DepthFirstStack {
        let (mut scratch, visited) = (Scratch::default(), Numbering::new(product.machine.layout.words));
        scratch.successors.push(Event::TAU, &product.machine.initial());
        DepthFirstStack {
            statistics: Statistics::default(),
            scratch,
            depths: vec![0],
            visited,
            path: IndexMap::default(),
            max_depth,
            forwards,
        }
    }

    /// In explicit transitions.
    pub fn work(&self) -> u64 {
        self.statistics.transitions + self.scratch.reduction_work()
    }

    pub fn advance(
        &mut self,
        product: &mut Product,
        expander: &mut Expander,
        pause: impl Fn(&Self) -> bool,
    ) -> Result<Discovery> {
        let words = product.machine.layout.words;
        while !pause(self) {
            let (Some(depth), Some(event)) = (self.depths.pop(), self.scratch.successors.events.pop()) else {
                return Ok(Discovery::Nothing);
            };
            let (pending, count) = (self.depths.len(), self.visited.count());
            let number = self.visited.number(words, &self.scratch.successors.targets[pending * words..]);
            self.scratch.successors.truncate(words, pending);
            self.path.truncate(depth);
            if (number as usize) < count {
                match product.task.problem.divergences.then(|| self.divergence(event, number)).flatten() {
                    Some(found) => return Ok(Discovery::Found(found)),
                    None => continue,
                }
            }
            self.path.insert(number, event);
            let state = self.visited.state(number);
            let mut expanded = product.expand(words, state, &mut self.scratch);
            if expanded == Err(Halt::Unready) {
                if !product.prepare(expander, state)? {
                    return Ok(Discovery::Outgrown);
                }
                expanded = product.expand(words, state, &mut self.scratch);
            }
            self.count(product, expander)?;
            self.scratch.successors.check()?;
            match expanded {
                Ok(()) => {}
                Err(Halt::Flaw(flaw)) => {
                    return Ok(Discovery::Found(Found::Flaw(self.steps(1..self.path.len()), flaw)));
                }
                Err(Halt::Unready) => unreachable!("a prepared state is ready"),
            }
            if self.forwards {
                self.scratch.successors.reverse(words, pending);
            }
            if depth < self.max_depth {
                self.depths.resize(self.scratch.successors.events.len(), depth + 1);
            }
            self.scratch.successors.truncate(words, self.depths.len());
        }
        Ok(Discovery::Paused)
    }

    /// Takes note of a state that has just been expanded.
    fn count(&mut self, product: &mut Product, expander: &Expander) -> Result<()> {
        self.statistics.states += 1;
        self.statistics.transitions += (self.scratch.successors.events.len() - self.depths.len()) as u64;
        self.statistics.depth = self.statistics.depth.max(self.path.len() as u64);
        if !self.statistics.states.is_multiple_of(POLL_INTERVAL) {
            return Ok(());
        }
        // A search that is bounded is only part of another, whose progress is the one to show.
        if self.max_depth == usize::MAX {
            product.machine.tabulate(self.statistics.states);
            product.task.progress.set(Phase::Searching, self.statistics);
        }
        if self.visited.is_full() { Err(Limit::Capacity) } else { expander.limits().poll() }.map_err(out_of)
    }

    /// The divergence that a step back to a visited state closes, if it closes one.
    fn divergence(&self, event: Event, target: u32) -> Option<Found> {
        let start = self.path.get_index_of(&target).filter(|_| event == Event::TAU)? + 1;
        self.path[start..].values().rev().all(|&event| event == Event::TAU).then(|| {
            let cycle =
                self.steps(start..self.path.len()).into_iter().chain([(event, self.visited.state(target).to_vec())]);
            Found::Lasso(self.steps(1..start), cycle.collect(), Cycle::Divergence.fault())
        })
    }

    fn steps(&self, range: std::ops::Range<usize>) -> Path {
        self.path[range].iter().map(|(&state, &event)| (event, self.visited.state(state).to_vec())).collect()
    }
}
