//! The subset construction, for the compressions that remove τs and for the normal form of a specification.
//!
//! A node stands for all that τs reach from some states. The graph is given by a function, so it may be one that is
//! still being explored, as long as it has the edges of whatever τs reach from the states in question.
//!
//! Nodes are expanded in batches. Threads open them, and then name the targets that are not known. One thread numbers
//! those in order, so the numbers do not depend on how many threads there are.

use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::Edge;
use super::labelled::{Acceptance, events};
use super::support::StateSet;
use crate::event::Event;
use crate::limits::{Limit, Meter};

/// Which nodes follow an event, and how each is named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// One node, named by all its states.
    Closure,
    /// One node, named by its kernel: the states that no other reaches by τs. The only τ cycles must be loops.
    Kernel,
    /// A node for each state of that kernel.
    EachState,
}

/// The edges of a state, sorted.
pub trait EdgesOf<'a>: Fn(u32) -> &'a [Edge] + Copy + Sync {}

impl<'a, F: Fn(u32) -> &'a [Edge] + Copy + Sync> EdgesOf<'a> for F {}

pub fn taus<'a>(rows: impl EdgesOf<'a>, state: u32) -> impl Iterator<Item = u32> {
    rows(state).iter().take_while(|edge| edge.event == Event::TAU).map(|edge| edge.target)
}

const NO_NODE: u32 = u32::MAX;
/// A thread takes nodes whose names have about this many states in all.
const CHUNK_STATES: usize = 64;
const BATCH_CHUNKS: usize = 32;
/// Threads name this many targets at a time, and this many between them before the names are numbered and freed.
const NAMING_CHUNK: usize = 16;
const NAMING_BATCH: usize = 512;

type StateList = SmallVec<[u32; 4]>;

pub struct Subsets {
    pub naming: Naming,
    nodes: IndexSet<StateList, FixedState>,
    /// The node that some states lead to, where working it out again would cost much more than they are many.
    aliases: HashMap<Box<[u32]>, u32>,
    /// The same for each single state.
    by_state: Vec<u32>,
    /// One for each thread.
    buffers: Vec<OpenSubset>,
}

/// A node with all its states.
#[derive(Default)]
pub struct OpenSubset {
    closure: StateSet,
    /// Their edges other than τs, sorted and distinct.
    steps: Vec<Edge>,
}

/// A node whose edges may still lack their targets.
pub struct NodeExpansion<L> {
    pub label: L,
    pub edges: Vec<Edge>,
    /// The place of each such edge, with the states to which it leads.
    unknown: Vec<(usize, StateList)>,
    /// Its states and their steps.
    pub size: usize,
}

impl<L> NodeExpansion<L> {
    /// The states whose edges are needed to finish it.
    pub fn reached(&self) -> impl Iterator<Item = u32> {
        self.unknown.iter().flat_map(|(_, states)| states.iter().copied())
    }
}

impl OpenSubset {
    /// Ascending, where nodes are named by their closure.
    pub fn states(&self) -> &[u32] {
        self.closure.states()
    }

    /// Finds its steps. A node for which this is not done gets no edges.
    pub fn follow<'a>(&mut self, rows: impl EdgesOf<'a>) -> &[Edge] {
        for row in self.closure.states().iter().map(|&state| rows(state)) {
            self.steps.extend_from_slice(&row[row.partition_point(|edge| edge.event == Event::TAU)..]);
        }
        self.steps.sort_unstable_by_key(|edge| edge.packed());
        self.steps.dedup();
        &self.steps
    }

    /// Each stable state, with what it offers.
    pub fn acceptances<'a>(&self, rows: impl EdgesOf<'a>) -> impl Iterator<Item = (u32, impl Iterator<Item = Event>)> {
        let stable = self.closure.states().iter().filter(move |&&state| taus(rows, state).next().is_none());
        stable.map(move |&state| (state, events(rows(state))))
    }

    /// All that those offer, by size and then by content, without the events that are not `observed`.
    pub fn distinct_acceptances<'a>(
        &self,
        rows: impl EdgesOf<'a>,
        observed: impl Fn(Event) -> bool,
    ) -> Vec<Acceptance> {
        let (mut distinct, mut acceptance) = (HashSet::<Acceptance>::new(), Acceptance::new());
        for (_, offers) in self.acceptances(rows) {
            acceptance.clear();
            acceptance.extend(offers.filter(|&event| observed(event)));
            distinct.get_or_insert_with(&acceptance, Acceptance::clone);
        }
        let mut all = Vec::from_iter(distinct);
        all.sort_unstable_by(|left, right| (left.len(), left).cmp(&(right.len(), right)));
        all
    }

    /// The name of the node of these states, and how many states it took to find it.
    fn name<'a>(&mut self, rows: impl EdgesOf<'a>, naming: Naming, states: &[u32]) -> (StateList, usize) {
        let mut states = StateList::from_slice(states);
        self.closure.clear();
        if naming == Naming::Closure {
            self.closure.extend(states);
            self.closure.close(|state| taus(rows, state));
            states = self.closure.states().into();
            states.sort_unstable();
        } else if states.len() > 1 {
            self.closure.extend(states.iter().flat_map(|&state| taus(rows, state).filter(move |&next| next != state)));
            self.closure.close(|state| taus(rows, state));
            states.retain(|state| !self.closure.contains(*state));
        }
        (states, self.closure.states().len())
    }
}

impl Subsets {
    pub fn new(naming: Naming) -> Subsets {
        let (nodes, aliases, by_state) = Default::default();
        Subsets { naming, nodes, aliases, by_state, buffers: vec![OpenSubset::default()] }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// As many of `nodes` as make one batch, of about `most` states or fewer, and at least one.
    pub fn batch(&self, nodes: &mut impl Iterator<Item = u32>, most: usize) -> Vec<u32> {
        let (mut batch, mut states) = (Vec::new(), 0);
        while (batch.len() < BATCH_CHUNKS || states < CHUNK_STATES * BATCH_CHUNKS)
            && states <= most
            && let Some(node) = nodes.next()
        {
            batch.push(node);
            states += self.nodes[node as usize].len();
        }
        batch
    }

    pub fn open<'a>(&mut self, rows: impl EdgesOf<'a>, node: u32) -> &OpenSubset {
        let mut open = std::mem::take(&mut self.buffers[0]);
        self.open_in(rows, node, &mut open);
        self.buffers[0] = open;
        &self.buffers[0]
    }

    fn open_in<'a>(&self, rows: impl EdgesOf<'a>, node: u32, open: &mut OpenSubset) {
        open.steps.clear();
        open.closure.clear();
        open.closure.extend(self.nodes[node as usize].iter().copied());
        if self.naming != Naming::Closure {
            open.closure.close(|state| taus(rows, state));
        }
    }

    /// Begins to expand a batch of nodes. `label` says what is to be known of each, and may [`OpenSubset::follow`] it.
    pub fn begin<'a, L: Send>(
        &mut self,
        rows: impl EdgesOf<'a>,
        batch: &[u32],
        meter: &mut Meter,
        label: impl Fn(&mut OpenSubset, &mut Meter) -> Result<L, Limit> + Sync,
    ) -> Result<Vec<NodeExpansion<L>>, Limit> {
        let mut buffers = std::mem::take(&mut self.buffers);
        let expand = |open: &mut OpenSubset, node: u32, meter: &mut Meter| {
            self.open_in(rows, node, open);
            let label = label(open, meter)?;
            self.expansion(rows, open, label, meter)
        };
        let chunks = meter.map(&mut buffers, &self.chunks(batch), |open, chunk, meter| {
            batch[chunk.clone()].iter().map(|&node| expand(open, node, meter)).collect::<Result<Vec<_>, _>>()
        });
        self.buffers = buffers;
        Ok(chunks?.into_iter().flatten().collect())
    }

    fn chunks(&self, batch: &[u32]) -> Vec<Range<usize>> {
        let (mut chunks, mut start, mut states) = (Vec::new(), 0, 0);
        for (end, &node) in (1..).zip(batch) {
            states += self.nodes[node as usize].len();
            if states >= CHUNK_STATES || end == batch.len() {
                chunks.push(start..end);
                (start, states) = (end, 0);
            }
        }
        chunks
    }

    fn expansion<'a, L>(
        &self,
        rows: impl EdgesOf<'a>,
        open: &mut OpenSubset,
        label: L,
        meter: &mut Meter,
    ) -> Result<NodeExpansion<L>, Limit> {
        let (size, steps) = (open.states().len() + open.steps.len(), std::mem::take(&mut open.steps));
        let (mut edges, mut unknown) = (Vec::new(), Vec::new());
        let mut add = |event, states: StateList| {
            let target = self.known(&states);
            unknown.extend(target.is_none().then_some((edges.len(), states)));
            edges.push(Edge { event, target: target.unwrap_or(NO_NODE) });
        };
        meter.spend(size)?;
        for steps in steps.chunk_by(|left, right| left.event == right.event) {
            let (event, states) = (steps[0].event, steps.iter().map(|edge| edge.target).collect::<StateList>());
            if self.naming == Naming::EachState {
                let (kernel, work) = open.name(rows, self.naming, &states);
                meter.spend(work)?;
                kernel.into_iter().for_each(|state| add(event, StateList::from_elem(state, 1)));
            } else {
                add(event, states);
            }
        }
        open.steps = steps;
        Ok(NodeExpansion { label, edges, unknown, size })
    }

    /// Gives all their edges targets. The graph must by now have the edges of what they have [`NodeExpansion::reached`].
    pub fn finish<'a, L>(
        &mut self,
        rows: impl EdgesOf<'a>,
        expansions: &mut [NodeExpansion<L>],
        meter: &mut Meter,
    ) -> Result<(), Limit> {
        let mut distinct = IndexSet::<StateList, FixedState>::default();
        let mut places = Vec::new();
        for (index, expansion) in expansions.iter_mut().enumerate() {
            let unknown = std::mem::take(&mut expansion.unknown).into_iter();
            places.extend(unknown.map(|(edge, states)| (index, edge, distinct.insert_full(states).0)));
        }
        let nodes = self.nodes_of(rows, &Vec::from_iter(distinct), meter)?;
        places.into_iter().for_each(|(index, edge, target)| expansions[index].edges[edge].target = nodes[target]);
        Ok(())
    }

    /// The node of these states, which are ascending.
    pub fn node<'a>(&mut self, rows: impl EdgesOf<'a>, states: &[u32], meter: &mut Meter) -> Result<u32, Limit> {
        self.known(states).map_or_else(|| Ok(self.nodes_of(rows, &[states.into()], meter)?[0]), Ok)
    }

    fn known(&self, states: &[u32]) -> Option<u32> {
        match *states {
            [state] => self.by_state.get(state as usize).copied().filter(|&node| node != NO_NODE),
            _ => self.aliases.get(states).copied().or_else(|| self.nodes.get_index_of(states).map(|node| node as u32)),
        }
    }

    fn nodes_of<'a>(
        &mut self,
        rows: impl EdgesOf<'a>,
        all: &[StateList],
        meter: &mut Meter,
    ) -> Result<Vec<u32>, Limit> {
        let (mut nodes, naming) = (Vec::with_capacity(all.len()), self.naming);
        for batch in all.chunks(NAMING_BATCH) {
            let chunks: Vec<_> = batch.chunks(NAMING_CHUNK).collect();
            let names = meter.map(&mut self.buffers, &chunks, |open, chunk, meter| {
                let names = chunk.iter().map(|states| open.name(rows, naming, states));
                names.map(|name| meter.spend(name.1).map(|()| name)).collect::<Result<Vec<_>, _>>()
            })?;
            for (states, name) in batch.iter().zip(names.into_iter().flatten()) {
                nodes.push(self.number(states, name)?);
            }
        }
        Ok(nodes)
    }

    fn number(&mut self, states: &[u32], (name, work): (StateList, usize)) -> Result<u32, Limit> {
        let node = u32::try_from(self.nodes.insert_full(name).0).map_err(|_| Limit::Capacity)?;
        if let &[state] = states {
            self.by_state.resize(self.by_state.len().max(state as usize + 1), NO_NODE);
            self.by_state[state as usize] = node;
        } else if work > 2 * states.len() {
            self.aliases.insert(states.into(), node);
        }
        Ok(node)
    }
}
