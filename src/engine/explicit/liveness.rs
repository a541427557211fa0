//! Looks among the stored states for a run that breaks a formula, and that no single state shows.
//!
//! Strong fairness has a component searched several times. So the edges among the states that might be part of such a
//! run are listed once, on all threads, and kept. The leaves alone rule many of them out first.

use hashbrown::HashSet;

use super::breadth_first::Frontier;
use super::loops::{Loop, LoopSearch, narrow};
use super::nodes::{Nodes, PieceReader};
use super::peeling::{LoopGraph, Membership};
use super::product::Product;
use super::store::Lookups;
use crate::engine::Phase;
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::ltl::Strength;
use crate::lts::Edge;
use crate::machine::{Successors, Width};
use crate::model::Yield;
use crate::property::{Cycle, FairRunSearch, LapMarks, LtlMonitor, Reaction, RunEnd, RunGraph, Tail};

/// The threads list this many pieces of the slots before their edges are put together.
const PIECES: usize = 64;
/// The targets of about this many edges are looked up together.
const LOOKUPS: usize = 64;

/// The run with the shortest stem.
pub fn find<W: Width>(search: &mut Frontier<W>, product: &Product, monitor: &LtlMonitor) -> Result<Option<Loop>> {
    let mut found = Vec::new();
    if product.task.problem.subject.timed {
        let trap = LoopSearch::find(Cycle::Timelock, search, product)?;
        found.extend(trap.map(|trap| Loop { fault: RunEnd::Timelock.fault(), ..trap }));
    }
    for tail in [Tail::Silent, Tail::Eventful] {
        if let Some(lister) =
            TailLister::new(search.visited.width, product, (monitor, tail), &search.visited.storage.limits)?
        {
            found.extend(lister.find(search)?);
        }
    }
    Ok(found.into_iter().min_by_key(|found| found.depth))
}

/// Lists the transitions that can be part of one kind of tail.
struct TailLister<'a, W> {
    width: W,
    product: &'a Product<'a>,
    monitor: &'a LtlMonitor,
    tail: Tail,
    /// For each state of the automaton, the component in which such a run could stay, if it lies in one.
    parts: Vec<Option<u32>>,
    /// By event.
    roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    MayRepeat,
    OffLoops,
    /// A strong condition has it, and no event that may repeat. So a state that offers it cannot repeat either.
    Forbidding,
}

/// One thread's buffers.
#[derive(Default)]
struct EdgeBuffers {
    reader: PieceReader,
    successors: Successors,
    lookups: Lookups,
    /// States whose edges await their targets: for each, that of the automaton, and where its edges end.
    sources: Vec<(u32, usize)>,
    edges: Vec<Edge>,
    /// The targets of those that do not lead outside.
    targets: Vec<u64>,
}

impl<'a, W: Width> TailLister<'a, W> {
    /// `None` if no such tail is possible.
    fn new(
        width: W,
        product: &'a Product,
        (monitor, tail): (&'a LtlMonitor, Tail),
        limits: &Limits,
    ) -> Result<Option<Self>> {
        let (parts, rules) = (monitor.parts(tail), &product.machine.model.rules.rules);
        if parts.iter().all(Option::is_none) {
            return Ok(None);
        }
        let event = |rule: usize| if let Yield::Transition(event) = rules[rule].yields { Some(event) } else { None };
        let events: HashSet<Event> = (0..rules.len()).filter_map(event).collect();
        let stays = |&event: &Event| tail == Tail::Eventful && monitor.can_stay(&parts, event) || !event.is_visible();
        let allowed: HashSet<Event> = events.iter().copied().filter(stays).collect();
        let looping = product.machine.model.looping_rules(|event| allowed.contains(&event), limits)?;
        let repeating: HashSet<Event> = looping.into_iter().filter_map(event).collect();
        if !repeating.iter().any(|event| event.is_declared() || tail == Tail::Silent) {
            return Ok(None);
        }
        let conditions = &monitor.conditions;
        let served: HashSet<u32> = repeating.iter().flat_map(|&event| conditions.of(event)).copied().collect();
        let is_hopeless = |&it: &u32| conditions.strength(it) == Strength::Strong && !served.contains(&it);
        let role = |event| match conditions.of(event) {
            _ if repeating.contains(&event) => Role::MayRepeat,
            own if own.iter().any(is_hopeless) => Role::Forbidding,
            _ => Role::OffLoops,
        };
        let roles = (0..=events.iter().max().map_or(0, |event| event.0)).map(|number| role(Event(number))).collect();
        Ok(Some(TailLister { width, product, monitor, tail, parts, roles }))
    }

    fn find(&self, search: &mut Frontier<W>) -> Result<Option<Loop>> {
        let (product, limits) = (self.product, &search.visited.storage.limits.clone());
        product.task.progress.set(Phase::FindingCycles, search.statistics);
        let mut residue = narrow(search, self)?;
        let store = residue.as_mut().map_or(&mut search.visited.store, |residue| &mut residue.store);
        let nodes = Nodes::select(store.slots(), (product.task.threads, limits), |state, _| self.is_node(state))?;
        let (graph, needs_time) = (&self.graph(&nodes, limits)?, product.task.problem.subject.timed);
        let runs = FairRunSearch { graph, monitor: self.monitor, tail: self.tail, needs_time, limits };
        let parts = runs.fair_parts()?;
        let Some((depth, state, start)) = nodes.first(parts.nodes()) else { return Ok(None) };
        let lap = runs.lap(&parts, start)?.into_iter().map(|number| graph.edge(number));
        let cycle = lap.map(|edge| (edge.event, nodes.state(edge.target))).collect();
        Ok(Some(Loop { state, depth: depth as usize, cycle, fault: RunEnd::Loop.fault() }))
    }

    fn marks(&self) -> LapMarks<'a> {
        LapMarks { monitor: self.monitor, tail: self.tail, needs_time: self.product.task.problem.subject.timed }
    }

    fn is_node(&self, state: &[u64]) -> bool {
        self.parts[self.product.machine.layout.monitor.get(state) as usize].is_some() && self.product.is_open(state)
    }

    fn graph(&self, nodes: &Nodes<W>, limits: &Limits) -> Result<RunGraph> {
        let (mut graph, mut buffers, pieces) = (RunGraph::default(), Vec::new(), Vec::from_iter(0..nodes.pieces()));
        for batch in pieces.chunks(PIECES) {
            let listed =
                self.product.task.threads.map(&mut buffers, batch, |buffers, &piece| self.piece(nodes, piece, buffers));
            listed?.iter().for_each(|part| graph.append(part));
            graph.check(limits)?;
        }
        Ok(graph)
    }

    fn piece(&self, nodes: &Nodes<W>, piece: usize, buffers: &mut EdgeBuffers) -> Result<RunGraph> {
        let (mut graph, mut reader) = (RunGraph::default(), std::mem::take(&mut buffers.reader));
        nodes.visit_piece(piece, &mut reader, |state| {
            self.list_edges(state, buffers);
            if buffers.edges.len() >= LOOKUPS {
                buffers.flush(nodes, &mut graph);
            }
        });
        buffers.flush(nodes, &mut graph);
        buffers.reader = reader;
        buffers.successors.check().map(|()| graph)
    }

    #[inline]
    fn list_edges(&self, state: &[u64], EdgeBuffers { successors, sources, edges, targets, .. }: &mut EdgeBuffers) {
        let field = self.product.machine.layout.monitor;
        let (at, role) = (field.get(state), |event: Event| self.roles[event.index()]);
        let row = self.monitor.buchi.row(at).expect("the state is open");
        successors.clear();
        self.product.machine.successors(self.width, state, successors);
        if successors.events.iter().any(|&event| role(event) == Role::Forbidding) {
            successors.clear();
        }
        let may_delay = self.tail == Tail::Eventful || !successors.events.iter().any(|event| event.is_visible());
        for (event, target) in successors.iter(self.width) {
            let before = edges.len();
            if role(event) == Role::MayRepeat && (may_delay || event != Event::TIME) {
                let first = if let Reaction::Become(next) = row.after(event) { Some(next) } else { None };
                for next in first.into_iter().chain(row.other_targets(event)) {
                    if self.parts[next as usize] == self.parts[at as usize] {
                        let copy = targets.len();
                        targets.extend_from_slice(target);
                        field.set(&mut targets[copy..], next);
                        edges.push(Edge { event, target: 0 });
                    }
                }
            }
            if edges.len() == before && !self.monitor.conditions.of(event).is_empty() {
                edges.push(Edge { event, target: RunGraph::OUTSIDE });
            }
        }
        sources.push((at, edges.len()));
    }
}

impl<W: Width> LoopGraph for TailLister<'_, W> {
    type Buffers = EdgeBuffers;

    fn list(&self, state: &[u64], buffers: &mut EdgeBuffers, mut edge: impl FnMut(&[u64], bool)) -> Result<Membership> {
        if !self.is_node(state) {
            return Ok(Membership::Outside);
        }
        self.list_edges(state, buffers);
        buffers.targets.chunks_exact(self.width.words()).for_each(|target| edge(target, false));
        let membership = if buffers.targets.is_empty() { Membership::Outside } else { Membership::Node };
        buffers.clear();
        buffers.successors.check().map(|()| membership)
    }

    fn obligation_words(&self) -> usize {
        self.marks().words()
    }

    fn list_marked(
        &self,
        word: usize,
        state: &[u64],
        buffers: &mut EdgeBuffers,
        mut edge: impl FnMut(&[u64], u64),
    ) -> u64 {
        let field = self.product.machine.layout.monitor;
        self.list_edges(state, buffers);
        let marks = self.marks().of_node(word, field.get(state), buffers.edges.iter().map(|edge| edge.event));
        let inner = buffers.edges.iter().filter(|edge| edge.target != RunGraph::OUTSIDE);
        for (own, target) in inner.zip(buffers.targets.chunks_exact(self.width.words())) {
            edge(target, marks.of_edge(own.event, field.get(target)));
        }
        buffers.clear();
        marks.needed
    }
}

impl EdgeBuffers {
    /// Finds the targets, and adds the sources to `graph`.
    fn flush<W: Width>(&mut self, nodes: &Nodes<W>, graph: &mut RunGraph) {
        let inner = self.edges.iter_mut().filter(|edge| edge.target != RunGraph::OUTSIDE);
        for (edge, node) in inner.zip(nodes.find(&self.targets, &mut self.lookups)) {
            edge.target = node.unwrap_or(RunGraph::OUTSIDE);
        }
        let mut start = 0;
        for (at, end) in self.sources.drain(..) {
            graph.push(at, self.edges[std::mem::replace(&mut start, end)..end].iter().copied());
        }
        self.clear();
    }

    fn clear(&mut self) {
        self.sources.clear();
        self.edges.clear();
        self.targets.clear();
    }
}
