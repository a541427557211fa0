//! The normal form of a specification, built as far as a search needs it.
//!
//! A node is the set of states that the specification may be in after some observation (Roscoe,
//! "Understanding Concurrent Systems", chapter 16). Models that record refusals along a run also
//! need *views*: the node of just those stable states that can refuse what was refused.

use hashbrown::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Comparison, Cycle};
use crate::compile::{Expander, Explorer};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::{Limit, Meter};
use crate::lts::{self, Edge, Lts, Naming, Subsets};

const FEW_EDGES: usize = 4;
const NO_NODE: u32 = u32::MAX;

/// One bit for each acceptance of a node.
type AcceptanceSet = SmallVec<[u64; 1]>;

/// A graph whose states are numbered from 0, the initial one, as they are found.
pub trait Specification {
    /// Appends the edges of a state.
    fn edges(&mut self, expander: &mut Expander, state: u32, edges: &mut Vec<Edge>) -> Result<()>;

    /// Whether it is known to be finite, and to have no state that fails to evaluate.
    fn is_complete(&self) -> bool;
}

impl Specification for Explorer {
    fn edges(&mut self, expander: &mut Expander, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        expander.edges(self, state, edges)
    }

    fn is_complete(&self) -> bool {
        self.machine.is_complete()
    }
}

pub struct Normaliser<S> {
    pub specification: S,
    comparison: Comparison,
    divergences: bool,
    rows: KnownRows,
    subsets: Subsets,
    nodes: Vec<Option<NormalNode>>,
    work: usize,
    complete: bool,
}

/// The rows of the specification that have been asked for. Each step that the model does not observe is a τ here.
#[derive(Default)]
struct KnownRows {
    places: Vec<Option<(usize, usize)>>,
    edges: Vec<Edge>,
}

impl KnownRows {
    fn row(&self, state: u32) -> &[Edge] {
        self.places[state as usize].map_or(&[], |(start, end)| &self.edges[start..end])
    }

    fn taus(&self, state: u32) -> impl Iterator<Item = u32> {
        self.row(state).iter().take_while(|edge| edge.event == Event::TAU).map(|edge| edge.target)
    }
}

/// What a search reads in every state comes first, and shares a cache line.
#[repr(C, align(64))]
pub struct NormalNode {
    pub divergent: bool,
    /// Sorted by event, with one edge for each.
    pub edges: SmallVec<[Edge; FEW_EDGES]>,
    /// The same by event number, from the first edge's on, where that is not much larger.
    window: Box<[u32]>,
    /// What each stable state offers, sorted. Only the minimal sets, where the model cannot see the others.
    pub acceptances: Vec<Vec<Event>>,
    views: Vec<(AcceptanceSet, u32)>,
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the normal form of the specification".into())
}

impl NormalNode {
    fn new(edges: SmallVec<[Edge; FEW_EDGES]>, acceptances: Vec<Vec<Event>>, divergent: bool) -> NormalNode {
        let mut window = Vec::new();
        if let (Some(first), Some(last)) = (edges.first(), edges.last())
            && edges.len() > FEW_EDGES
            && last.event.index() - first.event.index() < 8 * edges.len() + 16
        {
            window.resize(last.event.index() - first.event.index() + 1, NO_NODE);
            edges.iter().for_each(|edge| window[edge.event.index() - first.event.index()] = edge.target);
        }
        NormalNode { edges, window: window.into(), acceptances, divergent, views: Vec::new() }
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

    fn selection(&self, offers: impl Fn(Event) -> bool) -> AcceptanceSet {
        let mut selection = AcceptanceSet::from_elem(0, self.acceptances.len().div_ceil(64));
        for (index, acceptance) in self.acceptances.iter().enumerate() {
            selection[index / 64] |= u64::from(acceptance.iter().all(|&event| offers(event))) << (index % 64);
        }
        selection
    }
}

impl<S: Specification> Normaliser<S> {
    /// Node 0 is the initial one.
    pub fn new(expander: &mut Expander, specification: S, comparison: Comparison, divergences: bool) -> Result<Self> {
        let (rows, subsets, nodes) = (KnownRows::default(), Subsets::new(Naming::Closure), Vec::new());
        let mut this =
            Normaliser { specification, comparison, divergences, rows, subsets, nodes, work: 0, complete: false };
        this.load(expander, vec![0])?;
        this.add_node(expander, vec![0])?;
        if this.specification.is_complete() && !comparison.records_refusal_before(Event::TIME) {
            let mut next = 0;
            while next < this.nodes.len() && this.work < expander.thresholds().eager_normal_form_work {
                this.expand(expander, next as u32)?;
                next += 1;
            }
            this.complete = next == this.nodes.len();
            if this.complete {
                this.minimise(expander)?;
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
    pub fn node(&self, node: u32) -> Option<&NormalNode> {
        self.nodes[node as usize].as_ref()
    }

    /// The rows of the specification that are known, with what the model does not observe as τs.
    pub fn known_rows(&self) -> HashMap<u32, Box<[Edge]>> {
        let known = (0..).zip(&self.rows.places).filter(|(_, place)| place.is_some());
        known.map(|(state, _)| (state, self.rows.row(state).into())).collect()
    }

    /// The part of `node` that can refuse everything outside `offers`. `None` until [`Normaliser::expand_view`].
    pub fn view(&self, node: &NormalNode, offers: impl Fn(Event) -> bool) -> Option<&NormalNode> {
        let at = node.views.binary_search_by_key(&&node.selection(offers), |(selection, _)| selection).ok()?;
        self.node(node.views[at].1)
    }

    pub fn expand_view(&mut self, expander: &mut Expander, node: u32, offers: impl Fn(Event) -> bool) -> Result<()> {
        let Some(whole) = self.node(node) else { return Ok(()) };
        let selection = whole.selection(&offers);
        let Err(at) = whole.views.binary_search_by_key(&&selection, |(selection, _)| selection) else { return Ok(()) };
        let rows = |state| self.rows.row(state);
        self.subsets.open(rows, node);
        let refuses =
            |(_, acceptance): &(u32, Vec<Event>)| acceptance.iter().all(|&event| !event.is_visible() || offers(event));
        let states = self.subsets.acceptances(rows).filter(refuses).map(|(state, _)| state).collect();
        let view = self.add_node(expander, states)?;
        self.expand(expander, view)?;
        self.nodes[node as usize].iter_mut().for_each(|whole| whole.views.insert(at, (selection.clone(), view)));
        Ok(())
    }

    pub fn expand(&mut self, expander: &mut Expander, node: u32) -> Result<()> {
        if self.node(node).is_some() {
            return Ok(());
        }
        let (limits, rows, mut steps) = (expander.limits().clone(), |state| self.rows.row(state), Vec::new());
        let states = self.subsets.open(rows, node);
        let (size, mut divergent) = (states.len(), false);
        if self.divergences && states.iter().any(|&state| self.rows.taus(state).next().is_some()) {
            let taus = |at: u32, targets: &mut Vec<u32>| {
                let place = |target| states.partition_point(|&other| other < target) as u32;
                targets.extend(self.rows.taus(states[at as usize]).map(place));
                Ok(false)
            };
            Cycle::Divergence.find((size, 0..size as u32), &limits, taus, |_| divergent = true)?;
        }
        // After a divergence anything is allowed, so what follows is never asked.
        if !divergent {
            self.subsets.steps(rows, &mut steps);
        }
        let mut meter = Meter::new(&limits);
        let acceptances = self.acceptances(&mut meter)?;
        self.load(expander, steps.iter().map(|step| step.target).collect())?;
        let edges = self.subsets.edges(|state| self.rows.row(state), &steps, &mut meter).map_err(out_of)?;
        self.nodes.resize_with(self.subsets.node_count(), || None);
        self.nodes[node as usize] = Some(NormalNode::new(edges.into(), acceptances, divergent));
        self.work += size + steps.len();
        expander.spend(size + steps.len())
    }

    /// Those of the node in hand, as far as the model can tell them apart.
    fn acceptances(&self, meter: &mut Meter) -> Result<Vec<Vec<Event>>> {
        let all = self
            .subsets
            .acceptances(|state| self.rows.row(state))
            .map(|(_, offers)| super::visible(offers.into_iter()));
        match self.comparison {
            Comparison::Traces | Comparison::TimewiseTraces | Comparison::Determinism => Ok(Vec::new()),
            Comparison::Failures | Comparison::TimewiseFailures => {
                lts::minimal_sets(all.collect(), meter).map_err(out_of)
            }
            _ => Ok(all
                .sorted_unstable_by(|left, right| (left.len(), left).cmp(&(right.len(), right)))
                .dedup()
                .collect()),
        }
    }

    fn add_node(&mut self, expander: &mut Expander, states: Vec<u32>) -> Result<u32> {
        let node = self.subsets.node(|state| self.rows.row(state), states, &mut Meter::new(expander.limits()));
        self.nodes.resize_with(self.subsets.node_count(), || None);
        node.map_err(out_of)
    }

    /// Asks for the rows of `states`, and of all that their τs reach. If that fails it keeps none of the new ones.
    fn load(&mut self, expander: &mut Expander, mut states: Vec<u32>) -> Result<()> {
        let (KnownRows { places, edges }, mut loaded) = (&mut self.rows, Vec::new());
        while let Some(state) = states.pop() {
            places.resize(places.len().max(state as usize + 1), None);
            if places[state as usize].is_none() {
                let start = edges.len();
                let listed = self.specification.edges(expander, state, edges);
                listed.inspect_err(|_| loaded.iter().for_each(|&state: &u32| places[state as usize] = None))?;
                let row = &mut edges[start..];
                row.iter_mut()
                    .filter(|edge| !self.comparison.observes(edge.event))
                    .for_each(|edge| edge.event = Event::TAU);
                row.sort_unstable();
                states.extend(row.iter().take_while(|edge| edge.event == Event::TAU).map(|edge| edge.target));
                places[state as usize] = Some((start, edges.len()));
                loaded.push(state);
            }
        }
        Ok(())
    }

    /// Merges the nodes that allow the same behaviour, so that the product has fewer pairs.
    fn minimise(&mut self, expander: &Expander) -> Result<()> {
        let (mut graph, mut labels, mut partition) = (Lts::default(), HashMap::new(), Vec::new());
        for node in self.nodes.iter().flatten() {
            graph.push_state(&mut node.edges.to_vec());
            let next = labels.len() as u32;
            partition.push(*labels.entry((&node.acceptances, node.divergent)).or_insert(next));
        }
        drop(labels);
        let classes = lts::strong_classes(&graph, &partition, expander.limits()).map_err(out_of)?;
        for (node, class) in std::mem::take(&mut self.nodes).into_iter().flatten().zip(&classes) {
            if *class as usize == self.nodes.len() {
                let edges = node.edges.iter().map(|edge| edge.to_class(&classes)).collect();
                self.nodes.push(Some(NormalNode::new(edges, node.acceptances, node.divergent)));
            }
        }
        Ok(())
    }
}
