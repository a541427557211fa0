//! The compressions that remove every τ: diamond elimination, normalisation, and those built on them.
//!
//! They follow Roscoe et al., "Hierarchical compression for model-checking CSP" (TACAS 1995). A node stands for all
//! that τs reach from some states. It is named by its kernel, the states of it that no other reaches by τs, which is
//! unique once τ cycles are factored out. Diamond elimination and normalisation are then one search: after an event
//! the first has a node for each state of the kernel, and the second one node for the whole.

use std::cmp::Ordering;

use hashbrown::HashSet;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

use super::branching::branching_quotient;
use super::labelled::{Label, Labelled, events, minimal_sets};
use super::support::{Meter, StateSet};
use super::{Edge, Lts, sbisim, tau_loop_factor};
use crate::event::Event;
use crate::limits::{Limit, Limits};

/// The behaviours that a compression must preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    Traces,
    /// Traces, stable failures and divergences, also after a divergence: right for both F and FD.
    Failures,
}

/// Diamond elimination: each state takes the events found behind its τs.
pub fn diamond(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Lts, Limit> {
    let lts = tau_loop_factor(lts, limits)?;
    Search::new(&lts, keep, limits).run(Successors::EachState)?.encode(limits)
}

/// The normal form: the smallest graph with one node after each trace.
pub fn normal(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Lts, Limit> {
    normal_form(lts, keep, limits)?.encode(limits)
}

pub(super) fn normal_form(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Labelled, Limit> {
    let lts = branching_quotient(lts, limits)?;
    Search::new(&lts, keep, limits).run(Successors::WholeKernel)?.minimised(limits)
}

/// Diamond elimination, and then the merging of all states that are equal in the model.
pub fn model_compress(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Lts, Limit> {
    let lts = branching_quotient(lts, limits)?;
    let mut search = Search::new(&lts, keep, limits);
    let eliminated = search.run(Successors::EachState)?;
    // Running again normalises from every node at once, and keeps their numbers.
    let classes = search.run(Successors::WholeKernel)?.classes(limits)?;
    let count = eliminated.graph.state_count();
    eliminated.quotient(&classes[..count]).encode(limits)
}

/// A deterministic refinement in FD. It stops where `lts` diverges. After any other trace it offers the smallest
/// acceptance, and among those the first in the given `order` of events.
pub fn deter(lts: &Lts, order: impl Fn(Event, Event) -> Ordering, limits: &Limits) -> Result<Lts, Limit> {
    let normal = normal_form(lts, Keep::Failures, limits)?;
    let mut reached = IndexSet::<u32>::from([0]);
    let mut resolved = Lts::default();
    let mut edges = Vec::new();
    while let Some(&node) = reached.get_index(resolved.state_count()) {
        let mut choices = match normal.label(node) {
            Label::Stable => vec![events(normal.graph.edges(node)).collect()],
            Label::Unstable { divergent: true, .. } => Vec::new(),
            Label::Unstable { acceptances, .. } => acceptances.clone(),
        };
        choices.iter_mut().for_each(|choice| choice.sort_by(|&left, &right| order(left, right)));
        let chosen = choices.into_iter().min_by(|left, right| {
            let difference = left.iter().zip(right).find(|(left, right)| left != right);
            left.len().cmp(&right.len()).then(difference.map_or(Ordering::Equal, |(&left, &right)| order(left, right)))
        });
        let chosen: HashSet<Event> = chosen.into_iter().flatten().collect();
        let offered = |edge: &&Edge| chosen.contains(&edge.event);
        for edge in normal.graph.edges(node).iter().filter(offered) {
            edges.push(Edge { target: reached.insert_full(edge.target).0 as u32, ..*edge });
        }
        resolved.push_state(&mut edges);
    }
    sbisim(&resolved, limits)
}

type Kernel = SmallVec<[u32; 4]>;

/// The nodes that follow an event.
#[derive(Clone, Copy)]
enum Successors {
    EachState,
    WholeKernel,
}

struct Search<'a> {
    /// Its only τ cycles are loops.
    lts: &'a Lts,
    keep: Keep,
    nodes: IndexSet<Kernel, foldhash::fast::FixedState>,
    closure: StateSet,
    meter: Meter<'a>,
}

impl<'a> Search<'a> {
    fn new(lts: &'a Lts, keep: Keep, limits: &'a Limits) -> Self {
        let nodes = IndexSet::from_iter([smallvec![0]]);
        Search { lts, keep, nodes, closure: StateSet::new(lts.state_count()), meter: Meter::new(limits) }
    }

    /// Expands the nodes known so far, and all that they lead to.
    fn run(&mut self, successors: Successors) -> Result<Labelled, Limit> {
        let mut labelled = Labelled::default();
        let (mut steps, mut edges) = (Vec::new(), Vec::new());
        while let Some(kernel) = self.nodes.get_index(labelled.graph.state_count()) {
            self.closure.set_to_tau_closure(self.lts, kernel.iter().copied());
            steps.clear();
            self.closure.states().iter().for_each(|&state| steps.extend_from_slice(self.lts.visible_edges(state)));
            self.meter.spend(self.closure.states().len() + steps.len())?;
            steps.sort_unstable();
            steps.dedup();
            let label = self.label(&steps)?;
            for steps in steps.chunk_by(|a, b| a.event == b.event) {
                self.add_edges(steps, successors, &mut edges)?;
            }
            labelled.push_state(&mut edges, label);
        }
        Ok(labelled)
    }

    /// The label of the node whose closure is in hand.
    fn label(&mut self, steps: &[Edge]) -> Result<Label, Limit> {
        let (lts, states) = (self.lts, self.closure.states());
        if self.keep == Keep::Traces || matches!(states, &[only] if lts.is_stable(only)) {
            return Ok(Label::Stable);
        }
        let divergent = states.iter().any(|&state| lts.has_edge(state, Edge::tau(state)));
        let stable = states.iter().filter(|&&state| lts.is_stable(state));
        let acceptances = stable.map(|&state| events(lts.edges(state)).collect()).collect();
        Ok(Label::new(minimal_sets(acceptances, &mut self.meter)?, divergent, steps))
    }

    /// `steps` all have the same event.
    fn add_edges(&mut self, steps: &[Edge], successors: Successors, edges: &mut Vec<Edge>) -> Result<(), Limit> {
        let kernel = self.kernel(steps.iter().map(|edge| edge.target).collect())?;
        let mut add = |kernel| {
            let target = u32::try_from(self.nodes.insert_full(kernel).0).map_err(|_| Limit::Capacity)?;
            edges.push(Edge { event: steps[0].event, target });
            Ok(())
        };
        match successors {
            Successors::EachState => kernel.into_iter().try_for_each(|state| add(smallvec![state])),
            Successors::WholeKernel => add(kernel),
        }
    }

    fn kernel(&mut self, mut states: Kernel) -> Result<Kernel, Limit> {
        if states.len() > 1 {
            let onward = |&state: &u32| self.lts.tau_successors(state).filter(move |&next| next != state);
            self.closure.set_to_tau_closure(self.lts, states.iter().flat_map(onward));
            self.meter.spend(self.closure.states().len())?;
            states.retain(|state| !self.closure.contains(*state));
        }
        Ok(states)
    }
}
