//! The normal form of a specification, built as far as a search needs it.
//!
//! A node is the set of states that the specification may be in after some observation (Roscoe,
//! "Understanding Concurrent Systems", chapter 16). Models that record refusals along a run also
//! need *views*: the node of just those stable states that can refuse what was refused.
//!
//! A smaller normal form makes a smaller product. So as a search grows, a share of its work goes into listing the whole
//! specification and merging its bisimilar states, and then into finishing the normal form and minimising that.

use hashbrown::HashMap;

use super::node::NormalNode;
use super::{Comparison, Cycle};
use crate::compile::{Expander, Explorer};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::{Limit, Limits, Meter};
use crate::lts::{self, Edge, EdgesOf, Lts, Naming, OpenSubset, Subsets};

/// Working ahead may take this share of what a search has done, and half of what it has had the normaliser do.
const SEARCH_SHARE: usize = 16;
/// To list an edge of the specification costs about as much as this many steps of normalising.
const LISTING_COST: usize = 4;
/// The steps of the evaluator that are allowed for each unit of work ahead.
const FUEL_PER_WORK: u64 = 4;
/// A batch that is expanded ahead is sized as if each of its states took this many steps.
const STEPS_PER_STATE: usize = 64;
/// A search starts again only for a graph that is this many times smaller.
const WORTHWHILE_FACTOR: usize = 2;

/// A graph whose states are numbered from 0, the initial one, as they are found.
pub trait Specification {
    /// Appends the edges of a state.
    fn edges(&mut self, expander: &mut Expander, state: u32, edges: &mut Vec<Edge>) -> Result<()>;

    /// Calls `take` with each of `states` in turn and its edges, which it must remove.
    fn edges_of_each(
        &mut self,
        expander: &mut Expander,
        states: &[u32],
        mut take: impl FnMut(u32, &mut Vec<Edge>),
    ) -> Result<()> {
        let mut edges = Vec::new();
        states.iter().try_for_each(|&state| self.edges(expander, state, &mut edges).map(|()| take(state, &mut edges)))
    }

    /// Whether it is known to be finite, and to have no state that fails to evaluate.
    fn is_complete(&self) -> bool;
}

impl Specification for Explorer {
    fn edges(&mut self, expander: &mut Expander, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        expander.edges(self, state, edges)
    }

    fn edges_of_each(
        &mut self,
        expander: &mut Expander,
        states: &[u32],
        take: impl FnMut(u32, &mut Vec<Edge>),
    ) -> Result<()> {
        expander.edges_of_each(self, states, take)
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
    /// All that has been done, and the part of it that no search asked for.
    work: usize,
    work_ahead: usize,
    next: Ahead,
}

/// What there is to do ahead of the search.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ahead {
    /// Ask for the row of the target of each known edge, from this one on.
    Rows(usize),
    /// Expand each node from this one on.
    Nodes(usize),
    /// All nodes have been expanded, and no more can be added.
    Complete,
    Nothing,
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

    fn has(&self, state: u32) -> bool {
        self.places.get(state as usize).is_some_and(Option::is_some)
    }

    fn insert(&mut self, state: u32, row: &mut Vec<Edge>) {
        self.places.resize(self.places.len().max(state as usize + 1), None);
        self.places[state as usize] = Some((self.edges.len(), self.edges.len() + row.len()));
        self.edges.append(row);
    }
}

/// Whether the τs among some states, which are ascending and closed under them, form a cycle.
fn diverges<'a>(states: &[u32], rows: impl EdgesOf<'a>, limits: &Limits) -> std::result::Result<bool, Limit> {
    if states.iter().all(|&state| lts::taus(rows, state).next().is_none()) {
        return Ok(false);
    }
    let taus = |at: u32, targets: &mut Vec<u32>| {
        let place = |target| states.partition_point(|&other| other < target) as u32;
        targets.extend(lts::taus(rows, states[at as usize]).map(place));
        Ok(false)
    };
    let mut divergent = false;
    match Cycle::Divergence.find((states.len(), 0..states.len() as u32), limits, taus, |_| divergent = true) {
        Ok(()) => Ok(divergent),
        Err(Error::Limit(limit, _)) => Err(limit),
        Err(error) => unreachable!("only a limit stops a search of known edges: {error:?}"),
    }
}

/// Those of a node, as far as the model can tell them apart.
fn acceptances<'a>(
    node: &OpenSubset,
    rows: impl EdgesOf<'a>,
    comparison: Comparison,
    meter: &mut Meter,
) -> std::result::Result<Vec<Vec<Event>>, Limit> {
    let all = || node.distinct_acceptances(rows, Event::is_visible);
    match comparison {
        Comparison::Traces | Comparison::TimewiseTraces | Comparison::Determinism => Ok(Vec::new()),
        Comparison::Failures | Comparison::TimewiseFailures => lts::minimal_sets(all(), meter),
        _ => Ok(all()),
    }
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the normal form of the specification".into())
}

impl<S: Specification> Normaliser<S> {
    /// Node 0 is the initial one.
    pub fn new(expander: &mut Expander, specification: S, comparison: Comparison, divergences: bool) -> Result<Self> {
        let (rows, subsets, nodes) = (KnownRows::default(), Subsets::new(Naming::Closure), Vec::new());
        let (work, work_ahead, next) = (0, 0, Ahead::Rows(0));
        let mut this =
            Normaliser { specification, comparison, divergences, rows, subsets, nodes, work, work_ahead, next };
        this.load(expander, vec![0])?;
        this.add_node(expander, &[0])?;
        if this.specification.is_complete() && this.has_fixed_nodes() {
            match this.expand_ahead(expander, 0, expander.thresholds().eager_normal_form_work) {
                Ok(next) if next == this.nodes.len() => {
                    this.minimise(expander, 1)?;
                    this.next = Ahead::Complete;
                }
                Ok(_) => {}
                // The search may never go there.
                Err(Error::Limit(Limit::Capacity, _)) => this.next = Ahead::Nothing,
                Err(error) => return Err(error),
            }
            this.work_ahead = this.work;
        }
        Ok(this)
    }

    /// Whether the nodes are those of the traces alone, with no views.
    fn has_fixed_nodes(&self) -> bool {
        !self.comparison.records_refusal_before(Event::TIME)
    }

    /// Expands the nodes from `next` on, until the work reaches `until`, and gives the first that is left.
    fn expand_ahead(&mut self, expander: &mut Expander, mut next: usize, until: usize) -> Result<usize> {
        while next < self.nodes.len() && self.work < until {
            let most = (until - self.work) / STEPS_PER_STATE;
            let batch = self.subsets.batch(&mut (next as u32..self.nodes.len() as u32), most);
            next += batch.len();
            self.expand_each(expander, batch.into_iter())?;
        }
        Ok(next)
    }

    /// Works ahead for a share of a search's `transitions`, and says whether the nodes have been numbered afresh.
    ///
    /// It goes where the search may never go. So its evaluation is rationed, and a fault there only ends it.
    pub fn work_ahead(&mut self, expander: &mut Expander, transitions: u64) -> Result<bool> {
        let (before, asked) = (self.work, self.work - self.work_ahead);
        let allowed = (asked / 2 + transitions as usize / SEARCH_SHARE).saturating_sub(self.work_ahead);
        // A normal form that is not needed for anything else must not double the cost of a small check.
        if matches!(self.next, Ahead::Complete | Ahead::Nothing)
            || allowed < expander.thresholds().eager_normal_form_work / 4
        {
            return Ok(false);
        }
        let renumbered =
            expander.rationed(allowed as u64 * FUEL_PER_WORK, |expander| self.advance(expander, before + allowed));
        self.work_ahead += (self.work - before).max(if renumbered == Err(Error::Fuel) { allowed } else { 0 });
        self.work = self.work.max(asked + self.work_ahead);
        match renumbered {
            Err(error) if error.is_final() => return Err(error),
            Err(Error::Fuel) | Ok(_) => {}
            Err(_) => self.next = Ahead::Nothing,
        }
        Ok(renumbered == Ok(true))
    }

    fn advance(&mut self, expander: &mut Expander, until: usize) -> Result<bool> {
        while let Ahead::Rows(next) = self.next {
            let Some(&Edge { target, .. }) = self.rows.edges.get(next) else {
                self.next = if self.has_fixed_nodes() { Ahead::Nodes(0) } else { Ahead::Nothing };
                return self.merge_states(expander);
            };
            if !self.rows.has(target) {
                if self.work >= until {
                    return Ok(false);
                }
                self.load(expander, vec![target])?;
            }
            self.next = Ahead::Rows(next + 1);
        }
        let Ahead::Nodes(next) = self.next else { return Ok(false) };
        self.next = Ahead::Nodes(self.expand_ahead(expander, next, until)?);
        if self.next != Ahead::Nodes(self.nodes.len()) {
            return Ok(false);
        }
        self.next = Ahead::Complete;
        self.minimise(expander, WORTHWHILE_FACTOR)
    }

    /// Starts afresh from the quotient of the whole specification if that is much smaller, and says whether it is.
    fn merge_states(&mut self, expander: &Expander) -> Result<bool> {
        let (mut graph, count) = (Lts::default(), self.rows.places.len() as u32);
        (0..count).for_each(|state| graph.push_state(&mut self.rows.row(state).to_vec()));
        let quotient = lts::branching_quotient(&graph, expander.limits()).map_err(out_of)?;
        if quotient.state_count() * WORTHWHILE_FACTOR > self.rows.places.iter().flatten().count() {
            return Ok(false);
        }
        (self.rows, self.subsets, self.nodes) = (KnownRows::default(), Subsets::new(Naming::Closure), Vec::new());
        quotient.states().for_each(|state| self.rows.insert(state, &mut quotient.edges(state).to_vec()));
        self.add_node(expander, &[0]).map(|_| true)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether no node will be added.
    pub fn is_complete(&self) -> bool {
        self.next == Ahead::Complete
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
        let refusing = |(state, mut own): (u32, _)| {
            Iterator::all(&mut own, |event: Event| !event.is_visible() || offers(event)).then_some(state)
        };
        let states: Vec<_> = self.subsets.open(rows, node).acceptances(rows).filter_map(refusing).collect();
        let view = self.add_node(expander, &states)?;
        self.expand(expander, view)?;
        self.nodes[node as usize].iter_mut().for_each(|whole| whole.views.insert(at, (selection.clone(), view)));
        Ok(())
    }

    pub fn expand(&mut self, expander: &mut Expander, node: u32) -> Result<()> {
        if self.node(node).is_some() { Ok(()) } else { self.expand_batch(expander, &[node]) }
    }

    /// Expands those of some distinct nodes that need it. This is faster than one by one, and uses the threads.
    pub fn expand_each(&mut self, expander: &mut Expander, mut nodes: impl Iterator<Item = u32>) -> Result<()> {
        loop {
            let batch =
                self.subsets.batch(&mut nodes.by_ref().filter(|&node| self.nodes[node as usize].is_none()), usize::MAX);
            if batch.is_empty() {
                return Ok(());
            }
            self.expand_batch(expander, &batch)?;
        }
    }

    fn expand_batch(&mut self, expander: &mut Expander, batch: &[u32]) -> Result<()> {
        let (limits, rows) = (expander.limits().clone(), |state| self.rows.row(state));
        let (mut meter, comparison, divergences) = (Meter::new(&limits), self.comparison, self.divergences);
        let label = |node: &mut OpenSubset, meter: &mut Meter| {
            let divergent = divergences && diverges(node.states(), rows, &limits)?;
            // After a divergence anything is allowed, so what follows is never asked.
            if !divergent {
                node.follow(rows);
            }
            Ok((acceptances(node, rows, comparison, meter)?, divergent))
        };
        let mut expansions = self.subsets.begin(rows, batch, &mut meter, label).map_err(out_of)?;
        self.load(expander, expansions.iter().flat_map(|expansion| expansion.reached()).collect())?;
        self.subsets.finish(|state| self.rows.row(state), &mut expansions, &mut meter).map_err(out_of)?;
        self.nodes.resize_with(self.subsets.node_count(), || None);
        let work: usize = expansions.iter().map(|expansion| expansion.size).sum();
        for (&node, expansion) in batch.iter().zip(expansions) {
            let (acceptances, divergent) = expansion.label;
            self.nodes[node as usize] = Some(NormalNode::new(expansion.edges.into(), acceptances, divergent));
        }
        self.work += work;
        expander.spend(work)
    }

    fn add_node(&mut self, expander: &Expander, states: &[u32]) -> Result<u32> {
        let node = self.subsets.node(|state| self.rows.row(state), states, &mut Meter::new(expander.limits()));
        self.nodes.resize_with(self.subsets.node_count(), || None);
        node.map_err(out_of)
    }

    /// Asks for the rows of `states`, and of all that their τs reach. If that fails it keeps none of the new ones.
    fn load(&mut self, expander: &mut Expander, mut states: Vec<u32>) -> Result<()> {
        let (rows, mut loaded) = (&mut self.rows, Vec::new());
        loop {
            states.retain(|&state| !rows.has(state));
            states.sort_unstable();
            states.dedup();
            if states.is_empty() {
                return Ok(());
            }
            let wave = std::mem::take(&mut states);
            let listed = self.specification.edges_of_each(expander, &wave, |state, row| {
                self.work += LISTING_COST * (1 + row.len());
                row.iter_mut()
                    .filter(|edge| !self.comparison.observes(edge.event))
                    .for_each(|edge| edge.event = Event::TAU);
                row.sort_unstable_by_key(|edge| edge.packed());
                states.extend(row.iter().take_while(|edge| edge.event == Event::TAU).map(|edge| edge.target));
                rows.insert(state, row);
                loaded.push(state);
            });
            listed.inspect_err(|_| loaded.iter().for_each(|&state| rows.places[state as usize] = None))?;
        }
    }

    /// Merges the nodes that allow the same behaviour if that makes them `factor` times fewer, and says whether it did.
    fn minimise(&mut self, expander: &Expander, factor: usize) -> Result<bool> {
        let (mut graph, mut labels, mut partition) = (Lts::default(), HashMap::new(), Vec::new());
        for node in self.nodes.iter().flatten() {
            graph.push_state(&mut node.edges.to_vec());
            let next = labels.len() as u32;
            partition.push(*labels.entry((&node.acceptances, node.divergent)).or_insert(next));
        }
        drop(labels);
        let classes = lts::strong_classes(&graph, &partition, expander.limits()).map_err(out_of)?;
        if classes.iter().any(|&class| (class as usize + 1) * factor > classes.len()) {
            return Ok(false);
        }
        for (node, class) in std::mem::take(&mut self.nodes).into_iter().flatten().zip(&classes) {
            if *class as usize == self.nodes.len() {
                let edges = node.edges.iter().map(|edge| edge.to_class(&classes)).collect();
                self.nodes.push(Some(NormalNode::new(edges, node.acceptances, node.divergent)));
            }
        }
        Ok(true)
    }
}
