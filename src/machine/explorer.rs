//! A machine as a graph with numbered states, found as they are asked for.
//!
//! This serves whatever needs to hold states by number: compression, normalisation and drawing.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Fixed, Machine, Room, Successors, Width, build_network};
use crate::eval::{Error, Result, TermId};
use crate::limits::Limit;
use crate::lts::{Edge, Lts};
use crate::process::{Reading, Semantics};

const POLL_INTERVAL: usize = 1 << 12;

/// State 0 is the initial one.
pub struct Explorer {
    pub machine: Machine,
    words: Vec<u64>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
    successors: Successors,
    expansions: u64,
    work: usize,
}

impl Explorer {
    pub fn new(semantics: &mut Semantics, term: TermId, reading: Reading) -> Result<Explorer> {
        let network = build_network(semantics, term, reading)?;
        let machine = Machine::new(semantics, network, Room::ample())?;
        let (words, hasher, mut numbers) = (machine.initial(), DefaultHashBuilder::default(), HashTable::new());
        numbers.insert_unique(hasher.hash_one(&words[..]), 0, |_| 0);
        Ok(Explorer { machine, words, numbers, hasher, successors: Successors::default(), expansions: 0, work: 0 })
    }

    /// The number of states found so far.
    pub fn state_count(&self) -> usize {
        self.numbers.len()
    }

    pub fn words(&self, state: u32) -> &[u64] {
        &self.words[state as usize * self.machine.layout.words..][..self.machine.layout.words]
    }

    /// The number of a packed state, which is added if it is new.
    pub fn number(&mut self, state: &[u64]) -> u32 {
        number(state.len(), &mut self.words, &mut self.numbers, &self.hasher, state)
    }

    pub fn prepare(&mut self, semantics: &mut Semantics, state: u32) -> Result<()> {
        let words = self.machine.layout.words;
        self.machine.prepare(semantics, &self.words[state as usize * words..][..words])
    }

    /// Appends the edges of a state.
    pub fn edges(&mut self, semantics: &mut Semantics, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        let words = self.machine.layout.words;
        self.prepare(semantics, state)?;
        self.expansions += 1;
        self.machine.accelerate(self.expansions);
        match words {
            1 => self.expand(Fixed::<1>, state, edges),
            _ => self.expand(words, state, edges),
        }
        self.successors.check()?;
        self.work += words + self.successors.targets.len();
        if self.work >= POLL_INTERVAL {
            if self.state_count() > u32::MAX as usize / 2 {
                return Err(Error::Limit(Limit::Capacity, "the states of a process".into()));
            }
            semantics.spend(std::mem::take(&mut self.work))?;
        }
        Ok(())
    }

    fn expand<W: Width>(&mut self, width: W, state: u32, edges: &mut Vec<Edge>) {
        let Explorer { machine, words, numbers, hasher, successors, .. } = self;
        successors.clear();
        machine.successors(width, &words[state as usize * width.words()..][..width.words()], successors);
        let edge = |(event, target)| Edge { event, target: number(width, words, numbers, hasher, target) };
        edges.extend(successors.iter(width).map(edge));
    }
}

#[inline(always)]
fn number<W: Width>(
    width: W,
    words: &mut Vec<u64>,
    numbers: &mut HashTable<u32>,
    hasher: &DefaultHashBuilder,
    state: &[u64],
) -> u32 {
    let (next, at) = (numbers.len() as u32, |number: u32| &words[number as usize * width.words()..][..width.words()]);
    let entry =
        numbers.entry(hasher.hash_one(state), |&number| at(number) == state, |&number| hasher.hash_one(at(number)));
    let number = *entry.or_insert(next).get();
    if number == next {
        words.extend_from_slice(state);
    }
    number
}

/// The whole transition system of a settled term, unless it has more than `max_states`.
pub fn explore(semantics: &mut Semantics, term: TermId, reading: Reading, max_states: usize) -> Result<Option<Lts>> {
    let mut explorer = Explorer::new(semantics, term, reading)?;
    let (mut graph, mut edges) = (Lts::default(), Vec::new());
    while graph.state_count() < explorer.state_count() {
        if explorer.state_count() > max_states {
            return Ok(None);
        }
        explorer.edges(semantics, graph.state_count() as u32, &mut edges)?;
        graph.push_state(&mut edges);
    }
    Ok(Some(graph))
}
