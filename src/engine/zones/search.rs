//! The search of the zone graph, in batches, on any number of threads.
//!
//! Threads find the successors of a batch and drop those that a stored zone simulates. The rest are
//! stored in order by one thread, so nothing depends on timing or on the number of threads.
//!
//! A zone that is expanded before a larger one replaces it is wasted work, with all its descendants.
//! The order avoids that, after Herbreteau and Tran (2015). States whose leaves have come least far go
//! first, so that all the ways into a state are known before it is left; and a zone that does replace
//! an expanded one jumps the queue, to overtake the descendants.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow::{self, Break, Continue};

use super::automaton::{Automaton, MovePlace, ZoneStepper};
use super::describe::{FORBIDDEN, IGNORED, MAX_INVARIANTS, MAX_MOVES};
use super::judge::Ruling;
use super::matrix::{Bound, Zone};
use super::out_of;
use super::schedule::{TimedEdge, ZonePath};
use super::state_zones::StateZones;
use crate::compile::Expander;
use crate::engine::{SearchOrder, Task};
use crate::error::Error;
use crate::limits::{Limit, Limits};
use crate::model::Expiries;
use crate::threads::Threads;
use crate::thresholds::Thresholds;

/// The results of a batch are held until all of it is done, so a larger one costs memory.
const BATCH: usize = 512;
/// Threads take this many zones at a time.
const CHUNK: usize = 32;
/// A path loses one rank for this many steps, so that an endless one cannot keep the others waiting.
const AGEING: u32 = 64;
const NONE: u32 = u32::MAX;
/// A state may have one move besides those of the model.
const STEPS: u32 = MAX_MOVES as u32 + 1;

/// Why a search cannot go on.
pub enum ZoneStop {
    /// It must start again with a wider [`Bound`].
    Outgrown,
    Error(Error),
}

impl From<Error> for ZoneStop {
    fn from(error: Error) -> ZoneStop {
        ZoneStop::Error(error)
    }
}

/// A zone that has been stored, and how it was reached.
#[derive(Clone, Copy)]
struct StoredZone {
    state: u32,
    parent: u32,
    /// The step of its edge, and above that one more than the invariant, if there is one.
    way: u32,
}

/// A node in the queue, with the length of its path.
type QueuedZone = (u32, u32);

impl StoredZone {
    fn new(parent: u32, TimedEdge { step, state, invariant }: TimedEdge) -> StoredZone {
        const { assert!((MAX_MOVES + 1) * (MAX_INVARIANTS + 1) <= u32::MAX as usize + 1) };
        StoredZone { state, parent, way: step + invariant.map_or(0, |number| u32::from(number) + 1) * STEPS }
    }

    fn edge(self) -> TimedEdge {
        let invariant = (self.way / STEPS).checked_sub(1).map(|number| number as u16);
        TimedEdge { step: self.way % STEPS, state: self.state, invariant }
    }
}

/// The successors of some zones that were not known to be redundant.
struct Survivors<T> {
    chunk: usize,
    /// Each with its parent.
    edges: Vec<(u32, TimedEdge)>,
    entries: Vec<T>,
    transitions: u64,
    outgrown: bool,
}

struct ZoneWorker<T> {
    successors: ZoneStepper<T>,
    threshold: Vec<T>,
    found: Vec<Survivors<T>>,
}

pub struct ZoneGraph<T> {
    store: ZoneStore<T>,
    workers: Vec<ZoneWorker<T>>,
    /// Zones expanded.
    pub visited: u64,
    pub transitions: u64,
    /// The length of the longest path to a zone that has been expanded.
    pub depth: u32,
}

struct ZoneStore<T> {
    order: SearchOrder,
    /// By default this many zones go breadth first, and then those whose leaves have come least far.
    breadth_first_zones: u32,
    nodes: Vec<StoredZone>,
    /// For each node, whether it has been expanded.
    expanded: Vec<bool>,
    zones: StateZones<T>,
    /// By rank. The lowest goes first.
    waiting: BTreeMap<u32, VecDeque<QueuedZone>>,
    threshold: Vec<T>,
}

impl<T: Bound> ZoneStore<T> {
    #[inline]
    fn zone(&self, automaton: &Automaton, node: u32) -> Option<Zone<'_, T>> {
        let state = self.nodes[node as usize].state;
        self.zones.zone(node, state, automaton.timing(state).lu_bounds.len())
    }

    /// Stores a zone that no node before `since` simulates, unless a later one does.
    fn insert(
        &mut self,
        automaton: &Automaton,
        ((parent, depth), edge): (QueuedZone, TimedEdge),
        zone: Zone<T>,
        since: u32,
    ) {
        let (state, mut overtakes) = ((edge.state, &automaton.timing(edge.state).lu_bounds[..]), false);
        if self.zones.simulates(state, zone, since, &mut self.threshold) {
            return;
        }
        let node = self.zones.push(state, zone, |replaced| overtakes |= self.expanded[replaced as usize]);
        let depth = depth + 1;
        self.nodes.push(StoredZone::new(parent, edge));
        self.expanded.push(false);
        let rank = match self.order {
            SearchOrder::Breadth => 0,
            SearchOrder::Depth => u32::MAX - depth,
            SearchOrder::Auto if overtakes || node < self.breadth_first_zones => 0,
            SearchOrder::Auto => automaton.progress(edge.state).saturating_add(1 + depth / AGEING),
        };
        self.waiting.entry(rank).or_default().push_back((node, depth));
    }

    fn has_room(&self, automaton: &Automaton) -> Result<(), ZoneStop> {
        if !T::has_room_for(automaton.largest) {
            return Err(ZoneStop::Outgrown);
        }
        if self.zones.is_full() {
            return Err(out_of(Limit::Capacity).into());
        }
        Ok(())
    }

    /// Some zones of the lowest rank.
    fn batch(&mut self) -> Vec<QueuedZone> {
        let mut batch = Vec::new();
        while batch.is_empty()
            && let Some(mut queue) = self.waiting.first_entry()
        {
            let live = |&(node, _): &QueuedZone| self.zones.is_kept(node);
            batch.extend(std::iter::from_fn(|| queue.get_mut().pop_front()).filter(live).take(BATCH));
            if queue.get().is_empty() {
                queue.remove();
            }
        }
        batch
    }
}

impl<T: Bound> ZoneWorker<T> {
    fn expand(
        &mut self,
        automaton: &Automaton,
        store: &ZoneStore<T>,
        chunk: usize,
        nodes: &[QueuedZone],
        limits: &Limits,
    ) -> Result<(), Error> {
        let mut survivors =
            Survivors { chunk, edges: Vec::new(), entries: Vec::new(), transitions: 0, outgrown: false };
        for &(node, _) in nodes {
            let Some(zone) = store.zone(automaton, node) else { continue };
            for (index, step) in (0..).zip(automaton.moves(store.nodes[node as usize].state)) {
                if !automaton.is_described(step.target) || !automaton.allows(zone, step) {
                    continue;
                }
                let timing = automaton.timing(step.target);
                self.successors.take(automaton, zone, step);
                self.successors.stay(timing, automaton.follows_time(step.target), |invariant, zone| {
                    survivors.transitions += 1;
                    if !store.zones.simulates((step.target, &timing.lu_bounds), zone, 0, &mut self.threshold) {
                        survivors.outgrown |= !zone.fits();
                        survivors.edges.push((node, TimedEdge { step: index, state: step.target, invariant }));
                        survivors.entries.extend_from_slice(zone.entries);
                    }
                });
                // A move costs the square of the number of clocks.
                if index % 256 == 255 || zone.size > 128 {
                    limits.poll().map_err(out_of)?;
                }
            }
        }
        self.found.push(survivors);
        limits.poll().map_err(out_of)
    }
}

impl<T: Bound> ZoneGraph<T> {
    pub fn new(automaton: &Automaton, task: Task, thresholds: Thresholds) -> ZoneGraph<T> {
        let (nodes, expanded, waiting, threshold) = Default::default();
        let mut store = ZoneStore {
            order: task.order,
            breadth_first_zones: thresholds.breadth_first_zones,
            nodes,
            expanded,
            zones: StateZones::new(thresholds.zones_per_block),
            waiting,
            threshold,
        };
        let mut successors = ZoneStepper::new();
        successors.start(automaton);
        successors.stay(automaton.timing(0), true, |invariant, zone| {
            store.insert(automaton, ((NONE, 0), TimedEdge { step: 0, state: 0, invariant }), zone, 0);
        });
        let worker = |_| ZoneWorker { successors: ZoneStepper::new(), threshold: Vec::new(), found: Vec::new() };
        ZoneGraph {
            store,
            workers: (0..task.threads.count).map(worker).collect(),
            visited: 0,
            transitions: 0,
            depth: 0,
        }
    }

    /// The number of zones that have been stored at some time. Nodes are numbered in that order.
    pub fn node_count(&self) -> u32 {
        self.store.nodes.len() as u32
    }

    /// The state and the zone of a node, unless it has been replaced.
    pub fn zone(&self, automaton: &Automaton, node: u32) -> Option<(u32, Zone<'_, T>)> {
        Some((self.store.nodes[node as usize].state, self.store.zone(automaton, node)?))
    }

    /// Each node from `first` on that has not been replaced, with its state and its zone.
    pub fn zones<'a>(
        &'a self,
        automaton: &'a Automaton,
        first: u32,
    ) -> impl DoubleEndedIterator<Item = (u32, u32, Zone<'a, T>)> {
        (first..self.node_count())
            .filter_map(|node| self.zone(automaton, node).map(|(state, zone)| (node, state, zone)))
    }

    pub fn path_to(&self, node: u32) -> ZonePath {
        let parent = |&node: &u32| Some(self.store.nodes[node as usize].parent).filter(|&parent| parent != NONE);
        let mut edges: Vec<TimedEdge> =
            std::iter::successors(Some(node), parent).map(|node| self.store.nodes[node as usize].edge()).collect();
        edges.reverse();
        ZonePath { edges, ..ZonePath::default() }
    }

    pub fn is_finished(&self) -> bool {
        self.store.waiting.is_empty()
    }

    /// Expands one batch, unless the monitor ends the search.
    pub fn step(
        &mut self,
        expander: &mut Expander,
        automaton: &mut Automaton,
        threads: &Threads,
    ) -> Result<Option<Ruling>, ZoneStop> {
        let batch = self.store.batch();
        match self.new_states(automaton, &batch) {
            // The search for traps follows moves without a zone, and it is made only where expiries are steps.
            Continue(states) if automaton.expiries == Expiries::Steps => {
                states.chunks(BATCH).try_for_each(|states| automaton.describe(expander, states, threads))?
            }
            Continue(states) => states
                .chunks(BATCH)
                .try_for_each(|states| automaton.describe_without_targets(expander, states, threads))?,
            Break(ending) => {
                (self.visited, self.transitions) = (self.visited + 1, self.transitions + 1);
                return Ok(Some(ending));
            }
        }
        self.store.has_room(automaton)?;
        let (chunks, limits): (Vec<_>, _) = (batch.chunks(CHUNK).collect(), expander.limits());
        let work =
            |worker: &mut ZoneWorker<T>, chunk| worker.expand(automaton, &self.store, chunk, chunks[chunk], limits);
        threads.share(&mut self.workers, chunks.len(), work, |_| Ok(()))?;
        let mut found: Vec<_> = self.workers.iter_mut().flat_map(|worker| worker.found.drain(..)).collect();
        found.sort_unstable_by_key(|survivors| survivors.chunk);
        let since = self.node_count();
        for survivors in found {
            self.gather(automaton, chunks[survivors.chunk], &survivors, since)?;
            limits.poll().map_err(out_of)?;
        }
        automaton.number_targets(self.newly_allowed(automaton, since), limits, threads)?;
        Ok(None)
    }

    /// The moves that the zones from node `first` on allow, and that have no target yet. Each stored zone needs those.
    fn newly_allowed(&self, automaton: &Automaton, first: u32) -> Vec<MovePlace> {
        let allowed = |(_, state, zone)| automaton.unnumbered_if(state, move |step| automaton.allows(zone, step));
        self.zones(automaton, first).flat_map(allowed).collect()
    }

    /// The states that a batch reaches for the first time, or else how the search ends.
    fn new_states(&self, automaton: &Automaton, batch: &[QueuedZone]) -> ControlFlow<Ruling, Vec<u32>> {
        let mut states = Vec::new();
        for &(node, _) in batch {
            let Some(zone) = self.store.zone(automaton, node) else { continue };
            for (index, step) in (0..).zip(automaton.moves(self.store.nodes[node as usize].state)) {
                if automaton.is_described(step.target) || !automaton.allows(zone, step) {
                    continue;
                }
                match automaton.monitor_state(step.target) {
                    IGNORED => {}
                    FORBIDDEN => {
                        let mut path = self.path_to(node);
                        path.edges.push(TimedEdge { step: index, state: step.target, invariant: None });
                        return Break(Ruling::Forbidden(path));
                    }
                    at if automaton.monitor.has_succeeded(at) => return Break(Ruling::Holds),
                    _ => states.push(step.target),
                }
            }
        }
        states.sort_unstable();
        states.dedup();
        Continue(states)
    }

    /// Stores the successors of `parents`, but for those of a parent that has been replaced in the meantime.
    fn gather(
        &mut self,
        automaton: &Automaton,
        parents: &[QueuedZone],
        survivors: &Survivors<T>,
        since: u32,
    ) -> Result<(), ZoneStop> {
        if survivors.outgrown {
            return Err(ZoneStop::Outgrown);
        }
        self.transitions += survivors.transitions;
        let (mut edges, mut entries) = (survivors.edges.iter().peekable(), &survivors.entries[..]);
        for &(parent, depth) in parents {
            let live = self.store.zones.is_kept(parent);
            self.store.expanded[parent as usize] = live;
            self.depth = self.depth.max(depth);
            self.visited += u64::from(live);
            while let Some(&(_, edge)) = edges.next_if(|(other, _)| *other == parent) {
                let size = automaton.timing(edge.state).lu_bounds.len();
                let zone = Zone { entries: &entries[..size * size], size };
                entries = &entries[size * size..];
                if live {
                    self.store.insert(automaton, ((parent, depth), edge), zone, since);
                }
            }
        }
        Ok(())
    }
}
