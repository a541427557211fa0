//! The normal form of a specification, built as far as a search needs it.
//!
//! A node is the set of states that the specification may be in after some observation (Roscoe,
//! "Understanding Concurrent Systems", chapter 16). Models that record refusals along a run also
//! need *views*: the node of just those stable states that can refuse what was refused.

use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::question::Comparison;
use crate::eval::{Error, Result, TermId};
use crate::event::Event;
use crate::limits::{Limit, Meter};
use crate::lts::{self, Edge, Lts};
use crate::machine::Explorer;
use crate::process::{Reading, Semantics};

const FEW_EDGES: usize = 4;
const NO_NODE: u32 = u32::MAX;

/// One bit for each acceptance of a node.
type Selection = SmallVec<[u64; 1]>;

pub struct Normaliser {
    explorer: Explorer,
    comparison: Comparison,
    divergences: bool,
    rows: Vec<Option<(usize, usize)>>,
    edges: Vec<Edge>,
    sets: IndexSet<Box<[u32]>, foldhash::fast::RandomState>,
    nodes: Vec<Option<Node>>,
    /// For each state, the number of the last closure that reached it.
    marks: Vec<u64>,
    closures: u64,
    work: usize,
    complete: bool,
}

/// What a search reads in every state comes first, and shares a cache line.
#[repr(C, align(64))]
pub struct Node {
    pub divergent: bool,
    /// Sorted by event, with one edge for each.
    pub edges: SmallVec<[Edge; FEW_EDGES]>,
    /// The same by event number, from the first edge's on, where that is not much larger.
    window: Box<[u32]>,
    /// What each stable state offers, sorted. Only the minimal sets, where the model cannot see the others.
    pub acceptances: Vec<Vec<Event>>,
    views: Vec<(Selection, u32)>,
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the normal form of the specification".into())
}

impl Node {
    fn new(edges: SmallVec<[Edge; FEW_EDGES]>, acceptances: Vec<Vec<Event>>, divergent: bool) -> Node {
        let mut window = Vec::new();
        if let (Some(first), Some(last)) = (edges.first(), edges.last())
            && edges.len() > FEW_EDGES
            && last.event.index() - first.event.index() < 8 * edges.len() + 16
        {
            window.resize(last.event.index() - first.event.index() + 1, NO_NODE);
            edges.iter().for_each(|edge| window[edge.event.index() - first.event.index()] = edge.target);
        }
        Node { edges, window: window.into(), acceptances, divergent, views: Vec::new() }
    }

    #[inline]
    pub fn after(&self, event: Event) -> Option<u32> {
        if self.window.is_empty() {
            return self.edges.binary_search_by_key(&event, |edge| edge.event).ok().map(|at| self.edges[at].target);
        }
        self.window
            .get(event.index().wrapping_sub(self.edges[0].event.index()))
            .copied()
            .filter(|&node| node != NO_NODE)
    }

    /// The acceptances that lie within `offers`: those of the states that can refuse all else.
    #[inline]
    pub fn within(&self, offers: impl Fn(Event) -> bool) -> impl Iterator<Item = &[Event]> {
        self.acceptances
            .iter()
            .map(|acceptance| &acceptance[..])
            .filter(move |acceptance| acceptance.iter().all(|&event| offers(event)))
    }

    fn selection(&self, offers: impl Fn(Event) -> bool) -> Selection {
        let mut selection = Selection::from_elem(0, self.acceptances.len().div_ceil(64));
        for (index, acceptance) in self.acceptances.iter().enumerate() {
            selection[index / 64] |= u64::from(acceptance.iter().all(|&event| offers(event))) << (index % 64);
        }
        selection
    }
}

impl Normaliser {
    /// `term` is settled. Node 0 is the initial one.
    pub fn new(
        semantics: &mut Semantics,
        term: TermId,
        reading: Reading,
        comparison: Comparison,
        divergences: bool,
    ) -> Result<Normaliser> {
        let explorer = Explorer::new(semantics, term, reading)?;
        let (rows, edges, sets, nodes, marks) = Default::default();
        let mut this = Normaliser {
            explorer,
            comparison,
            divergences,
            rows,
            edges,
            sets,
            nodes,
            marks,
            closures: 0,
            work: 0,
            complete: false,
        };
        this.close(semantics, vec![0])?;
        if this.explorer.machine.is_complete() && !comparison.records_refusal_before(Event::TIME) {
            let mut next = 0;
            while next < this.nodes.len() && this.work < semantics.thresholds.eager_normal_form_work {
                this.expand(semantics, next as u32)?;
                next += 1;
            }
            this.complete = next == this.nodes.len();
            if this.complete {
                this.minimise(semantics)?;
            }
        }
        Ok(this)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether no node will be added.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// `None` until it has been expanded.
    #[inline]
    pub fn node(&self, node: u32) -> Option<&Node> {
        self.nodes[node as usize].as_ref()
    }

    /// The part of `node` that can refuse everything outside `offers`. `None` until [`Normaliser::expand_view`].
    pub fn view(&self, node: &Node, offers: impl Fn(Event) -> bool) -> Option<&Node> {
        let at = node.views.binary_search_by_key(&&node.selection(offers), |(selection, _)| selection).ok()?;
        self.node(node.views[at].1)
    }

    pub fn expand_view(&mut self, semantics: &mut Semantics, node: u32, offers: impl Fn(Event) -> bool) -> Result<()> {
        let Some(whole) = self.node(node) else { return Ok(()) };
        let selection = whole.selection(&offers);
        let Err(at) = whole.views.binary_search_by_key(&&selection, |(selection, _)| selection) else { return Ok(()) };
        let refuses = |&state: &u32| {
            self.acceptance(state).is_some_and(|acceptance| acceptance.iter().all(|&event| offers(event)))
        };
        let states = self.sets[node as usize].iter().copied().filter(refuses).collect();
        let view = self.close(semantics, states)?;
        self.nodes[node as usize].iter_mut().for_each(|whole| whole.views.insert(at, (selection.clone(), view)));
        self.expand(semantics, view)
    }

    pub fn expand(&mut self, semantics: &mut Semantics, node: u32) -> Result<()> {
        if self.node(node).is_some() {
            return Ok(());
        }
        let states = self.sets[node as usize].clone();
        let divergent = self.divergences && self.diverges(&states);
        let mut edges = Vec::new();
        // After a divergence anything is allowed, so what follows is never asked.
        if !divergent {
            let mut moves: Vec<Edge> = states
                .iter()
                .flat_map(|&state| self.row(state))
                .filter(|edge| !self.is_silent(edge.event))
                .copied()
                .collect();
            moves.sort_unstable();
            for group in moves.chunk_by(|left, right| left.event == right.event) {
                let target = self.close(semantics, group.iter().map(|edge| edge.target).collect())?;
                edges.push(Edge { event: group[0].event, target });
            }
        }
        self.nodes[node as usize] = Some(Node::new(edges.into(), self.acceptances(semantics, &states)?, divergent));
        Ok(())
    }

    pub fn retire(self, semantics: &mut Semantics) {
        self.explorer.machine.retire(semantics);
    }

    fn is_silent(&self, event: Event) -> bool {
        event == Event::TAU || event == Event::TIME && self.comparison.is_timewise()
    }

    fn row(&self, state: u32) -> &[Edge] {
        self.rows[state as usize].map_or(&[], |(start, end)| &self.edges[start..end])
    }

    /// The node of `states` and all that they reach silently.
    fn close(&mut self, semantics: &mut Semantics, mut states: Vec<u32>) -> Result<u32> {
        self.closures += 1;
        let mut closure = Vec::new();
        while let Some(state) = states.pop() {
            self.rows.resize(self.explorer.state_count(), None);
            self.marks.resize(self.explorer.state_count(), 0);
            if std::mem::replace(&mut self.marks[state as usize], self.closures) == self.closures {
                continue;
            }
            if self.rows[state as usize].is_none() {
                let start = self.edges.len();
                self.explorer.edges(semantics, state, &mut self.edges)?;
                self.edges[start..].sort_unstable();
                self.rows[state as usize] = Some((start, self.edges.len()));
            }
            closure.push(state);
            let undeclared = self.row(state).iter().take_while(|edge| !edge.event.is_declared());
            states.extend(undeclared.filter(|edge| self.is_silent(edge.event)).map(|edge| edge.target));
            let before = self.work;
            self.work += 1 + self.row(state).len();
            if before >> 14 != self.work >> 14 {
                semantics.spend(0)?;
            }
        }
        closure.sort_unstable();
        let (node, _) = self.sets.insert_full(closure.into());
        self.nodes.resize_with(self.sets.len(), || None);
        Ok(node as u32)
    }

    /// What a state offers, if it is stable.
    fn acceptance(&self, state: u32) -> Option<Vec<Event>> {
        let row = self.row(state);
        if row.first().is_some_and(|edge| edge.event == Event::TAU) {
            return None;
        }
        let mut events: Vec<Event> = row.iter().map(|edge| edge.event).filter(|event| event.is_visible()).collect();
        events.dedup();
        Some(events)
    }

    fn acceptances(&self, semantics: &Semantics, states: &[u32]) -> Result<Vec<Vec<Event>>> {
        let all = states.iter().filter_map(|&state| self.acceptance(state));
        match self.comparison {
            Comparison::Traces | Comparison::TimewiseTraces | Comparison::Determinism => Ok(Vec::new()),
            Comparison::Failures | Comparison::TimewiseFailures => {
                lts::minimal_sets(all.collect(), &mut Meter::new(semantics.evaluator.limits())).map_err(out_of)
            }
            _ => Ok(all
                .sorted_unstable_by(|left, right| (left.len(), left).cmp(&(right.len(), right)))
                .dedup()
                .collect()),
        }
    }

    /// Whether some of `states`, which are sorted and closed under τ, lie on a cycle of τs.
    fn diverges(&self, states: &[u32]) -> bool {
        let taus = |state| self.row(state).iter().take_while(|edge| edge.event == Event::TAU);
        if states.iter().all(|&state| taus(state).next().is_none()) {
            return false;
        }
        let (mut graph, mut row) = (Lts::default(), Vec::new());
        for &state in states {
            row.extend(
                taus(state)
                    .map(|edge| Edge { target: states.partition_point(|&other| other < edge.target) as u32, ..*edge }),
            );
            graph.push_state(&mut row);
        }
        graph.on_cycles(&graph.components()).contains(&true)
    }

    /// Merges the nodes that allow the same behaviour, so that the product has fewer pairs.
    fn minimise(&mut self, semantics: &Semantics) -> Result<()> {
        let (mut graph, mut labels, mut partition) = (Lts::default(), HashMap::new(), Vec::new());
        for node in self.nodes.iter().flatten() {
            graph.push_state(&mut node.edges.to_vec());
            let next = labels.len() as u32;
            partition.push(*labels.entry((&node.acceptances, node.divergent)).or_insert(next));
        }
        drop(labels);
        let classes = lts::strong_classes(&graph, &partition, semantics.evaluator.limits()).map_err(out_of)?;
        for (node, class) in std::mem::take(&mut self.nodes).into_iter().flatten().zip(&classes) {
            if *class as usize == self.nodes.len() {
                let edges =
                    node.edges.iter().map(|edge| Edge { target: classes[edge.target as usize], ..*edge }).collect();
                self.nodes.push(Some(Node::new(edges, node.acceptances, node.divergent)));
            }
        }
        Ok(())
    }
}
