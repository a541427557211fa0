//! Puts the stored states to the search for bad cycles, as [`Nodes`].
//!
//! Edges are listed again as they are needed. That search is on one thread, so the states that cannot be part of a
//! fault are weeded out first, on all of them. Where no one store has all states, they are [peeled](super::peeling) too.

use hashbrown::HashMap;

use super::breadth_first::Frontier;
use super::nodes::Nodes;
use super::paths::{Found, Path};
use super::peeling::{self, LoopGraph, Membership, Residue};
use super::product::{Product, Scratch};
use super::store::{Decoder, Lookups};
use crate::engine::Phase;
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::lts;
use crate::machine::{Selection, Width};
use crate::property::{Cycle, PendingEdge, Violation, latencies};

/// A search for loops takes about so many bytes for each stored state.
const STATE_BYTES: u64 = 16;

/// A state with the fault, at the least depth, and the cycle through it if the fault is one.
pub struct Loop {
    pub state: Vec<u64>,
    pub depth: usize,
    pub cycle: Path,
    pub fault: Violation,
}

impl Loop {
    pub fn with_stem<W: Width>(self, search: &mut Frontier<W>, product: &Product) -> Result<Found> {
        Ok(Found::Lasso(search.path_to(product, self.state, self.depth)?, self.cycle, self.fault))
    }
}

/// The transitions that can be part of a fault.
pub struct Edges<'a, W> {
    pub width: W,
    pub condition: Cycle,
    pub product: &'a Product<'a>,
    /// For a divergence, just the rules that may lie on one. No monitor changes on a τ.
    taus: Option<Selection>,
    /// Whether no node may be peeled off.
    pins_all: bool,
}

pub struct LoopSearch<'a, W> {
    pub edges: &'a Edges<'a, W>,
    /// The states that might be part of a fault.
    pub nodes: Nodes<'a, W>,
    pub limits: &'a Limits,
}

/// For each node with a fault, the number of its component, and whether a counterexample can start there.
pub type Faulty = HashMap<u32, (usize, bool)>;

/// Whether states that lie on no cycle matter too: a trap may end in one, and so may the longest wait for a response.
fn needs_dead_ends(condition: Cycle) -> bool {
    condition.is_trap() || condition == Cycle::EndlessResponse
}

impl<W: Width> LoopSearch<'_, W> {
    /// Looks for every kind of loop that is a fault of the product.
    pub fn run(search: &mut Frontier<W>, product: &Product) -> Result<Option<Loop>> {
        match Self::find_any(search, product) {
            Err(error)
                if error.is_out_of_memory() && search.visited.is_in_one_store() && product.task.disk.is_some() =>
            {
                search.make_room(u64::MAX).and_then(|()| Self::find_any(search, product))
            }
            found => search.visited.report(found),
        }
    }

    fn find_any(search: &mut Frontier<W>, product: &Product) -> Result<Option<Loop>> {
        if let Some(monitor) = product.monitor.ltl() {
            return super::liveness::find(search, product, monitor);
        }
        let endless = (product.monitor.has_stopwatch() && !product.counts_time).then_some(Cycle::EndlessResponse);
        let mut conditions = endless.into_iter().chain(product.cycle);
        conditions.find_map(|condition| Self::find(condition, search, product).transpose()).transpose()
    }

    /// If there is no endless response, a search for one tells `search` the worst latency among its states.
    pub fn find(condition: Cycle, search: &mut Frontier<W>, product: &Product) -> Result<Option<Loop>> {
        let limits = &search.visited.storage.limits.clone();
        let rules = (!needs_dead_ends(condition))
            .then(|| product.machine.model.looping_rules(|event| condition.follows(event), limits))
            .transpose()?;
        if rules.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        product.task.progress.set(Phase::FindingCycles, search.statistics);
        let taus = rules
            .filter(|_| condition == Cycle::Divergence)
            .map(|rules| product.machine.select(&rules, search.statistics.states));
        Self::find_along(&Edges { width: search.visited.width, condition, product, taus, pins_all: false }, search)
    }

    fn find_along(edges: &Edges<W>, search: &mut Frontier<W>) -> Result<Option<Loop>> {
        let (&Edges { condition, product, .. }, limits) = (edges, &search.visited.storage.limits.clone());
        let mut residue = narrow(search, edges)?;
        let (slots, peeled) = match &mut residue {
            Some(Residue { store, delayed, latency }) => (store.slots(), Some((&delayed[..], *latency))),
            None => (search.visited.store.slots(), None),
        };
        let nodes =
            Nodes::select(slots, (product.task.threads, limits), |state, scratch| edges.is_node(state, scratch))?;
        let this = LoopSearch { edges, nodes, limits };
        let (faulty, latency) = match condition {
            Cycle::EndlessResponse => this.endless(peeled.unwrap_or_default())?,
            _ => (this.faulty()?, None),
        };
        // Peeling keeps the ends of every trap. For a formula the states that lead into them matter too.
        if peeled.is_some() && product.monitor.ltl().is_some() && !faulty.is_empty() && !this.edges.pins_all {
            return Self::find_along(&Edges { taus: None, pins_all: true, ..*edges }, search);
        }
        let found = this.first(&faulty);
        search.note_latency(latency.filter(|_| found.is_none()));
        search.note_stopped_clock(found.is_none() && condition == Cycle::Timelock && !faulty.is_empty());
        Ok(found)
    }

    /// The loop through the first of the `faulty` nodes at which one can start.
    fn first(&self, faulty: &Faulty) -> Option<Loop> {
        let Edges { width, condition, .. } = *self.edges;
        let starts = faulty.iter().filter(|&(_, &(_, is_start))| is_start).map(|(&node, _)| node);
        let (depth, state, _) = self.nodes.first(starts)?;
        let place = |state: &[u64]| {
            let node = self.nodes.find(state, &mut Lookups::default()).next()??;
            faulty.get(&node).copied()
        };
        let is_start = |state: &[u64]| place(state).is_some_and(|(_, is_start)| is_start);
        let (mut scratch, component) =
            (Scratch::default(), |state: &[u64]| place(state).map(|(component, _)| component));
        // These cycles start with a delay. A refusal's has delays only at the states that were found to refuse enough.
        let takes_time = matches!(condition, Cycle::Refusal | Cycle::EndlessResponse);
        let successors = |source: &Vec<u64>| {
            self.edges.expand(source, &mut scratch);
            let allowed = |event| !takes_time || if event == Event::TIME { is_start(source) } else { *source != state };
            let steps = scratch
                .successors
                .iter(width)
                .filter(|&(event, target)| allowed(event) && component(target) == component(&state));
            steps.map(|(event, target)| (event, target.to_vec())).collect()
        };
        let cycle =
            if condition.is_trap() { Some(Path::new()) } else { lts::shortest_cycle(state.clone(), successors) };
        let cycle = cycle.expect("the state lies on a cycle");
        let fault = if condition == Cycle::Refusal { self.refusal(&state, &cycle) } else { condition.fault() };
        Some(Loop { state, depth: depth as usize, cycle, fault })
    }

    fn faulty(&self) -> Result<Faulty> {
        let (mut scratch, mut decoder, mut lookups) = (Scratch::default(), Decoder::default(), Lookups::default());
        let (mut faulty, mut failed, count, condition) =
            (Faulty::new(), Ok(()), self.nodes.count(), self.edges.condition);
        // For a trap, every state that is not a node is an exit, and so is one that has not been stored yet.
        let successors = |node, targets: &mut Vec<u32>| {
            let before = targets.len();
            self.edges.expand(self.nodes.get(node, &mut decoder).1, &mut scratch);
            targets.extend(self.nodes.find(&scratch.successors.targets, &mut lookups).flatten());
            Ok(targets.len() - before < scratch.successors.events.len())
        };
        condition.find((count, 0..count as u32), self.limits, successors, |component| {
            let number = faulty.len();
            if condition == Cycle::Refusal {
                failed = std::mem::replace(&mut failed, Ok(()))
                    .and_then(|()| self.mark_refusal(component.members, &mut faulty));
            } else if let Some(monitor) = self.edges.product.monitor.ltl() {
                let at = |node| self.edges.product.machine.layout.monitor.get(&self.nodes.state(node));
                let place = |node| (number, monitor.buchi.accepts_blanks(at(node)));
                faulty.extend(component.members.iter().map(|&node| (node, place(node))));
            } else if component.is_terminal || !condition.is_trap() {
                // The end of a trap shows best what holds time up.
                faulty.extend(component.members.iter().map(|&node| (node, (number, true))));
            }
        })?;
        failed.map(|()| faulty)
    }

    /// The nodes among which a response can be put off for ever, and the worst latency should there be none.
    /// It is given the delays that lead to its nodes from those that were peeled off, and the latency among those.
    fn endless(&self, (delayed, peeled): (&[u64], Option<u32>)) -> Result<(Faulty, Option<u32>)> {
        let (mut scratch, mut decoder, mut lookups) = (Scratch::default(), Decoder::default(), Lookups::default());
        let mut faulty = Faulty::new();
        let edges = |source, edges: &mut Vec<PendingEdge>| {
            self.edges.expand(self.nodes.get(source, &mut decoder).1, &mut scratch);
            let steps =
                scratch.successors.events.iter().zip(self.nodes.find(&scratch.successors.targets, &mut lookups));
            edges.extend(steps.filter_map(|(&event, target)| {
                Some(PendingEdge { source, target: target?, is_delay: event == Event::TIME })
            }));
        };
        let latencies = latencies(self.nodes.count(), self.limits, edges, |members, delaying| {
            let number = faulty.len();
            faulty.extend(members.iter().map(|&node| (node, (number, false))));
            faulty.extend(delaying.iter().map(|&node| (node, (number, true))));
        })?;
        let words = self.edges.width.words();
        let through = delayed.chunks_exact(words + 1).filter_map(|row| {
            let node = self.nodes.find(&row[..words], &mut lookups).next()??;
            Some(latencies[node as usize].saturating_add(row[words] as u32))
        });
        Ok((faulty, through.chain(latencies.iter().copied()).chain(peeled).max()))
    }
}

/// What is left of a graph after peeling, unless the search's own store has all its states.
pub fn narrow<W: Width>(search: &mut Frontier<W>, graph: &impl LoopGraph) -> Result<Option<Residue<W>>> {
    let is_archived = search.visited.archive.is_some();
    search.make_room(if is_archived { u64::MAX } else { search.visited.stored * STATE_BYTES })?;
    (!search.visited.is_in_one_store()).then(|| peeling::residue(&mut search.visited, graph)).transpose()
}

impl<W: Width> LoopGraph for Edges<'_, W> {
    type Buffers = Scratch;

    fn list(&self, state: &[u64], scratch: &mut Scratch, mut edge: impl FnMut(&[u64], bool)) -> Result<Membership> {
        let (is_node, successors) = (self.is_node(state, scratch), &mut scratch.successors);
        successors.check()?;
        if !is_node {
            return Ok(Membership::Outside);
        }
        // A trap ends in a cycle, or else in a state with no way on.
        if self.pins_all || self.condition.is_trap() && successors.events.is_empty() {
            return Ok(Membership::Pinned);
        }
        let counts_delays = self.condition == Cycle::EndlessResponse;
        successors.iter(self.width).for_each(|(event, target)| edge(target, counts_delays && event == Event::TIME));
        Ok(Membership::Node)
    }
}

impl<W: Width> Edges<'_, W> {
    /// Whether `state` might be part of the fault. It leaves in `scratch` the transitions that can be.
    #[inline]
    fn is_node(&self, state: &[u64], scratch: &mut Scratch) -> bool {
        !self.expand(state, scratch) && (needs_dead_ends(self.condition) || !scratch.successors.events.is_empty())
    }

    /// Leaves in `scratch` the transitions of `state` that can be part of the fault, and says whether it is an exit.
    #[inline]
    pub fn expand(&self, state: &[u64], scratch: &mut Scratch) -> bool {
        let (product, condition) = (self.product, self.condition);
        scratch.successors.clear();
        if let Some(taus) = &self.taus {
            if product.is_open(state) {
                product.machine.successors_by(self.width, taus, state, &mut scratch.successors);
                product.represent(self.width, scratch, 0);
            }
            return false;
        }
        if product.expand(self.width, state, scratch).is_err() {
            return true;
        }
        let is_pending = |state: &[u64]| product.monitor.is_timing(product.machine.layout.monitor.get(state));
        let events = &scratch.successors.events;
        let is_exit = match condition {
            Cycle::NoResponse => {
                !is_pending(state) || events.iter().any(|&event| event == Event::TIME || product.monitor.answers(event))
            }
            Cycle::EndlessResponse => !is_pending(state),
            Cycle::Timelock if events.is_empty() => product.machine.is_terminated(state),
            Cycle::Timelock => events.iter().any(|&event| event == Event::TIME || event == Event::TICK),
            _ => false,
        };
        let offers = condition == Cycle::Silence && events.iter().any(|event| event.is_visible());
        // A delay back to the same state is left out: the monitor has judged that loop, and a longer one through it
        // refuses no more.
        let moves_on = |target: &[u64]| !offers && target != state;
        let is_kept = |event, target: &[u64]| match condition {
            Cycle::EndlessResponse => !product.monitor.answers(event),
            _ => condition.follows(event) && (event != Event::TIME || moves_on(target)),
        };
        scratch.successors.retain(self.width, 0, |event, target| !is_exit && is_kept(event, target));
        is_exit
    }
}
