//! Finds where an endless run can be both fair and accepted, in a graph that an engine has listed.
//!
//! Such a run ends up within one strongly connected component. If a component has one, so has a lap through all of it,
//! except for strong fairness: a component that offers such events and never performs them must lose the nodes that
//! offer them, and what is left is searched again (Emerson and Lei, 1987; Latvala and Heljanko, 2000).

use super::LtlMonitor;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::intrinsics::prefetch;
use crate::limits::{Limit, Limits};
use crate::ltl::Strength;
use crate::lts::Edge;
use crate::property::cycles::strong_components;

const NO_PART: u32 = u32::MAX;
/// The edges of a node are asked for this many nodes before they are read.
const PREFETCH_DISTANCE: usize = 8;

/// How an endless run goes on in the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    /// With endlessly many events, which the automaton must accept.
    Eventful,
    /// With none, in a state of the automaton that accepts blanks. Nothing is on offer whenever time passes.
    Silent,
}

/// The transitions that can be part of one kind of [`Tail`]. Time passes on a lap if it has an [`Event::TIME`].
#[derive(Default)]
pub struct RunGraph {
    /// For each node, the state of the automaton, and where its edges end.
    nodes: Vec<(u32, u32)>,
    edges: Vec<Edge>,
}

impl RunGraph {
    /// The target of an edge that only shows what a node offers. Those that no fairness is about may be left out.
    pub const OUTSIDE: u32 = u32::MAX;

    /// Nodes are numbered in the order in which they are added. An edge may lead to one that is yet to come.
    #[inline]
    pub fn push(&mut self, at: u32, edges: impl Iterator<Item = Edge>) {
        self.edges.extend(edges);
        self.nodes.push((at, self.edges.len() as u32));
    }

    pub fn append(&mut self, other: &RunGraph) {
        let before = self.edges.len() as u32;
        self.nodes.extend(other.nodes.iter().map(|&(at, end)| (at, before.wrapping_add(end))));
        self.edges.extend(&other.edges);
    }

    /// To be asked now and then while it grows, and before it is searched.
    pub fn check(&self, limits: &Limits) -> Result<()> {
        let is_full = self.edges.len().max(self.nodes.len()) >= u32::MAX as usize;
        if is_full { Err(Limit::Capacity) } else { limits.poll() }
            .map_err(|limit| Error::Limit(limit, "the search for loops".into()))
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn automaton_state(&self, node: u32) -> u32 {
        self.nodes[node as usize].0
    }

    /// The number of a node's first edge among all.
    #[inline]
    pub fn first_edge(&self, node: u32) -> usize {
        (node as usize).checked_sub(1).map_or(0, |before| self.nodes[before].1 as usize)
    }

    #[inline]
    pub fn edges(&self, node: u32) -> &[Edge] {
        &self.edges[self.first_edge(node)..self.nodes[node as usize].1 as usize]
    }

    pub fn edge(&self, number: usize) -> Edge {
        self.edges[number]
    }
}

/// The strongly connected parts of a graph through all of which there is a fair and accepted lap.
pub struct FairParts(Vec<u32>);

impl FairParts {
    /// The part in which a node lies, if any. Its number means nothing else.
    #[inline]
    pub fn of(&self, node: u32) -> Option<u32> {
        self.0.get(node as usize).copied().filter(|&part| part != NO_PART)
    }

    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        (0..self.0.len() as u32).filter(|&node| self.of(node).is_some())
    }
}

pub struct FairRunSearch<'a> {
    pub graph: &'a RunGraph,
    pub monitor: &'a LtlMonitor,
    pub tail: Tail,
    pub needs_time: bool,
    pub limits: &'a Limits,
}

/// What some nodes offer, and what some of their edges do.
pub(super) struct LapTally {
    /// What every one of the edges puts off. For a [`Tail::Eventful`] it is not 0 until there is an event.
    pub postponed: u64,
    pub lacks_time: bool,
    nodes: u32,
    conditions: Vec<ConditionTally>,
    /// The conditions that some node offers.
    offered: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct ConditionTally {
    offering_nodes: u32,
    /// The count of nodes when one last offered it.
    last_offer: u32,
    is_performed: bool,
}

impl LapTally {
    pub fn new(search: &FairRunSearch) -> LapTally {
        let conditions = vec![ConditionTally::default(); search.monitor.conditions.count()];
        let mut tally = LapTally { postponed: 0, lacks_time: false, nodes: 0, conditions, offered: Vec::new() };
        tally.reset(search);
        tally
    }

    pub fn reset(&mut self, search: &FairRunSearch) {
        self.postponed = if search.tail == Tail::Eventful { u64::MAX } else { 0 };
        (self.lacks_time, self.nodes) = (search.needs_time, 0);
        self.offered.drain(..).for_each(|condition| self.conditions[condition as usize] = ConditionTally::default());
    }

    /// Counts a node, and those of its edges that are `taken`, by their place among its own.
    #[inline]
    pub fn add(&mut self, search: &FairRunSearch, node: u32, is_taken: impl Fn(usize, Edge) -> bool) {
        self.nodes += 1;
        for (place, &edge) in search.graph.edges(node).iter().enumerate() {
            let conditions = search.monitor.conditions.of(edge.event);
            for &condition in conditions {
                let tally = &mut self.conditions[condition as usize];
                self.offered.extend((tally.offering_nodes == 0).then_some(condition));
                tally.offering_nodes += u32::from(std::mem::replace(&mut tally.last_offer, self.nodes) != self.nodes);
                tally.is_performed = tally.is_performed || is_taken(place, edge);
            }
            if (self.postponed != 0 || self.lacks_time) && is_taken(place, edge) {
                self.postponed &= search.postponed(node, edge);
                self.lacks_time &= edge.event != Event::TIME;
            }
        }
    }

    /// The conditions to which a run is unfair that repeats just what has been counted.
    pub fn neglected(&self, search: &FairRunSearch) -> Vec<u32> {
        let is_neglected = |&condition: &u32| {
            let ConditionTally { offering_nodes, is_performed, .. } = self.conditions[condition as usize];
            !is_performed
                && (offering_nodes == self.nodes || search.monitor.conditions.strength(condition) == Strength::Strong)
        };
        self.offered.iter().copied().filter(is_neglected).collect()
    }
}

impl FairRunSearch<'_> {
    /// What an edge within the graph puts off.
    pub(super) fn postponed(&self, source: u32, edge: Edge) -> u64 {
        self.monitor.postponed(self.graph.automaton_state(source), edge.event, self.graph.automaton_state(edge.target))
    }

    pub(super) fn offers(&self, node: u32, is_wanted: impl Fn(u32) -> bool) -> bool {
        self.graph.edges(node).iter().any(|edge| self.monitor.conditions.of(edge.event).iter().any(|&it| is_wanted(it)))
    }

    /// They do not depend on how the nodes are numbered.
    pub fn fair_parts(&self) -> Result<FairParts> {
        self.graph.check(self.limits)?;
        let count = self.graph.node_count();
        let (mut parts, mut tally) = (vec![NO_PART; count], LapTally::new(self));
        let mut doubtful: Vec<u32> = (0..count as u32).filter(|&node| !self.graph.edges(node).is_empty()).collect();
        while !doubtful.is_empty() {
            let mut is_doubtful = vec![0u64; count.div_ceil(64)];
            doubtful.iter().for_each(|&node| is_doubtful[node as usize / 64] |= 1 << (node % 64));
            let is_doubtful =
                |&node: &u32| is_doubtful.get(node as usize / 64).is_some_and(|bits| bits >> (node % 64) & 1 != 0);
            let successors = |node, targets: &mut Vec<u32>| {
                let inner = self.graph.edges(node).iter().map(|edge| edge.target).filter(is_doubtful);
                targets.extend(inner.inspect(|&target| prefetch(&self.graph.nodes, target as usize)));
                Ok(false)
            };
            let roots = std::mem::take(&mut doubtful);
            strong_components((count, roots.into_iter()), self.limits, successors, |component| {
                if component.is_cyclic {
                    doubtful.extend(self.judge(component.members, &mut parts, &mut tally));
                }
            })?;
        }
        Ok(FairParts(parts))
    }

    /// Marks a component if it is fair and accepted. If not, it gives those nodes that might still lie in such a part.
    fn judge(&self, members: &[u32], parts: &mut [u32], tally: &mut LapTally) -> Vec<u32> {
        let (mut members, part) = (members.to_vec(), members[0]);
        // The edges are then read in the order in which they lie.
        members.sort_unstable();
        members.iter().for_each(|&node| parts[node as usize] = part);
        tally.reset(self);
        let is_inner = |_, edge: Edge| parts.get(edge.target as usize) == Some(&part);
        for (index, &node) in members.iter().enumerate() {
            let ahead = |distance| members.get(index + distance).copied().unwrap_or(node);
            prefetch(&self.graph.nodes, ahead(2 * PREFETCH_DISTANCE) as usize);
            prefetch(&self.graph.edges, self.graph.first_edge(ahead(PREFETCH_DISTANCE)));
            tally.add(self, node, is_inner);
        }
        let (is_accepted, mut neglected) = (tally.postponed == 0 && !tally.lacks_time, tally.neglected(self));
        if is_accepted && neglected.is_empty() {
            return Vec::new();
        }
        members.iter().for_each(|&node| parts[node as usize] = NO_PART);
        neglected.sort_unstable();
        // Every node offers a weak condition that is neglected, so then none is left.
        members
            .retain(|&node| is_accepted && !self.offers(node, |condition| neglected.binary_search(&condition).is_ok()));
        members
    }
}
