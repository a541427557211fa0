//! A model as a graph with numbered states, found as they are asked for.
//!
//! This serves whatever needs to hold states by number: compression, normalisation and drawing.

use smallvec::SmallVec;

use super::{Compiler, Expander, ModelSource};
use crate::error::{Error, Result};
use crate::limits::{Limits, Meter};
use crate::lts::{Edge, Lts};
use crate::machine::{Fixed, Machine, Numbering, Room, Successors, Width};
use crate::term::{Context, TermId};

const CHARGE_INTERVAL: usize = 1 << 12;
/// A batch of states has about this many words of successors, and is shared out in this many chunks.
const BATCH_WORDS: usize = 1 << 15;
const BATCH_CHUNKS: usize = 16;
/// Fewer states are listed one by one.
const LEAST_BATCH: usize = 4 * BATCH_CHUNKS;
const NEW: u32 = u32::MAX;

/// The edges of some states, of which those to states that had no number lead to [`NEW`].
#[derive(Default)]
struct ListedChunk {
    edges: Vec<Edge>,
    /// Where the edges of each state end.
    ends: Vec<usize>,
    /// Those states, one after another.
    new: Vec<u64>,
}

/// State 0 is the initial one.
pub struct Explorer {
    pub machine: Machine,
    source: ModelSource,
    pub(super) states: Numbering,
    pub(super) successors: Successors,
    /// If its choices are resolved: for each state, the one at which its τs end, once that is known.
    pub(super) ends: Option<Vec<u32>>,
    expansions: u64,
    work: usize,
    /// All the work that has been charged.
    charged: usize,
    /// Those of the threads.
    buffers: Vec<Successors>,
}

impl Explorer {
    /// `term` is head-normal.
    pub(super) fn new(compiler: &mut Compiler, term: TermId, context: Context) -> Result<Explorer> {
        let (model, source) = compiler.model(term, context)?;
        let machine = Machine::new(model, Room::AMPLE, compiler.thresholds);
        let mut states = Numbering::new(machine.layout.words);
        states.number(machine.layout.words, &machine.initial());
        let (successors, ends, expansions, work, charged, buffers) = Default::default();
        Ok(Explorer { machine, source, states, successors, ends, expansions, work, charged, buffers })
    }

    pub(super) fn number(&mut self, state: &[u64]) -> u32 {
        self.states.number(state.len(), state)
    }

    /// Makes a state ready, whether or not it has a number.
    pub(super) fn prepare(&mut self, compiler: &mut Compiler, state: &[u64]) -> Result<()> {
        self.expansions += 1;
        self.machine.tabulate(self.expansions);
        if self.machine.is_ready(state) {
            Ok(())
        } else {
            Expander::new(compiler).prepare(&mut self.source, &mut self.machine, state)
        }
    }

    /// Appends the edges of a state.
    pub(super) fn edges(&mut self, compiler: &mut Compiler, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        if self.ends.is_some() {
            return self.resolved_edges(compiler, state, edges);
        }
        self.list(compiler, state)?;
        match self.machine.layout.words {
            1 => self.number_targets(Fixed::<1>, edges),
            words => self.number_targets(words, edges),
        }
        Ok(())
    }

    /// Leaves the transitions of a state in `successors`.
    pub(super) fn list(&mut self, compiler: &mut Compiler, state: u32) -> Result<()> {
        let state = SmallVec::<[u64; 8]>::from_slice(self.states.state(state));
        self.prepare(compiler, &state)?;
        self.successors.clear();
        match &state[..] {
            state @ [_] => self.machine.successors(Fixed::<1>, state, &mut self.successors),
            state => self.machine.successors(state.len(), state, &mut self.successors),
        }
        self.successors.check()?;
        self.charge(compiler, self.machine.layout.words + self.successors.targets.len())
    }

    fn charge(&mut self, compiler: &mut Compiler, work: usize) -> Result<()> {
        (self.work, self.charged) = (self.work + work, self.charged + work);
        if self.states.is_full() {
            return Err(Error::too_many("the states of a process"));
        }
        if self.work < CHARGE_INTERVAL { Ok(()) } else { compiler.spend(std::mem::take(&mut self.work)) }
    }

    /// How many states to list together, going by those so far.
    pub fn batch_size(&self) -> usize {
        let listed = self.expansions as usize;
        (BATCH_WORDS * listed / self.charged.max(1)).min(listed).max(1)
    }

    /// Calls `take` with each of `states` in turn and its edges, which it must remove. Threads list the edges, and
    /// one of them numbers the new targets in order. So the numbers do not depend on how many threads there are.
    pub(super) fn edges_of_each(
        &mut self,
        compiler: &mut Compiler,
        states: &[u32],
        mut take: impl FnMut(u32, &mut Vec<Edge>),
    ) -> Result<()> {
        let mut edges = Vec::new();
        if self.ends.is_some() || states.len() < LEAST_BATCH {
            return states
                .iter()
                .try_for_each(|&state| self.edges(compiler, state, &mut edges).map(|()| take(state, &mut edges)));
        }
        let (chunks, words) =
            (states.chunks(states.len().div_ceil(BATCH_CHUNKS)).collect::<Vec<_>>(), self.machine.layout.words);
        let mut work = states.len() * words;
        for (states, mut chunk) in chunks.iter().zip(self.list_chunks(compiler, &chunks)?) {
            let unnumbered = chunk.edges.iter_mut().filter(|edge| edge.target == NEW);
            unnumbered.zip(chunk.new.chunks_exact(words)).for_each(|(edge, target)| edge.target = self.number(target));
            for ((&state, start), &end) in states.iter().zip([0].iter().chain(&chunk.ends)).zip(&chunk.ends) {
                edges.extend_from_slice(&chunk.edges[*start..end]);
                take(state, &mut edges);
            }
            work += chunk.edges.len() * words;
        }
        self.charge(compiler, work)
    }

    fn list_chunks(&mut self, compiler: &mut Compiler, chunks: &[&[u32]]) -> Result<Vec<ListedChunk>> {
        // To prepare one state can take its row from no other, so they are all ready afterwards.
        for &state in chunks.iter().copied().flatten() {
            self.prepare(compiler, &SmallVec::<[u64; 8]>::from_slice(self.states.state(state)))?;
        }
        let (Explorer { machine, states, buffers, .. }, limits) = (self, compiler.evaluator.limits());
        limits.threads.map(buffers, chunks, |successors, chunk| match machine.layout.words {
            1 => ListedChunk::new(Fixed::<1>, (machine, states), chunk, successors, limits),
            words => ListedChunk::new(words, (machine, states), chunk, successors, limits),
        })
    }

    /// Adds the next batch of states to a graph that has those before it.
    pub(super) fn extend(&mut self, compiler: &mut Compiler, graph: &mut Lts) -> Result<()> {
        let next = (graph.state_count() as u32..self.states.count() as u32).take(self.batch_size());
        self.edges_of_each(compiler, &next.collect::<SmallVec<[u32; 8]>>(), |_, edges| graph.push_state(edges))
    }

    fn number_targets<W: Width>(&mut self, width: W, edges: &mut Vec<Edge>) {
        edges.extend(
            self.successors
                .iter(width)
                .map(|(event, target)| Edge { event, target: self.states.number(width, target) }),
        );
    }
}

impl ListedChunk {
    fn new<W: Width>(
        width: W,
        (machine, numbering): (&Machine, &Numbering),
        states: &[u32],
        successors: &mut Successors,
        limits: &Limits,
    ) -> Result<ListedChunk> {
        let (mut chunk, mut meter) = (ListedChunk::default(), Meter::new(limits));
        for &state in states {
            debug_assert!(machine.is_ready(numbering.state(state)));
            successors.clear();
            machine.successors(width, numbering.state(state), successors);
            successors.check()?;
            numbering.prefetch(width, &successors.targets);
            for (event, target) in successors.iter(width) {
                let number = numbering.find(target).unwrap_or_else(|| {
                    chunk.new.extend_from_slice(target);
                    NEW
                });
                chunk.edges.push(Edge { event, target: number });
            }
            chunk.ends.push(chunk.edges.len());
            meter
                .spend(successors.targets.len())
                .map_err(|limit| Error::Limit(limit, "the states of a process".into()))?;
        }
        Ok(chunk)
    }
}

impl Compiler {
    /// The whole transition system of a head-normal term, unless it has more than `max_states`.
    pub fn explore(&mut self, term: TermId, context: Context, max_states: usize) -> Result<Option<Lts>> {
        let mut explorer = Explorer::new(self, term, context)?;
        let mut graph = Lts::default();
        while graph.state_count() < explorer.states.count() {
            if explorer.states.count() > max_states {
                return Ok(None);
            }
            explorer.extend(self, &mut graph)?;
        }
        Ok(Some(graph))
    }
}
