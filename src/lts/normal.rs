//! The compressions that remove every τ: diamond elimination, normalisation, and those built on them.
//!
//! They follow Roscoe et al., "Hierarchical compression for model-checking CSP" (TACAS 1995). Once τ cycles are
//! factored out, diamond elimination and normalisation are one construction with two ways of naming its nodes.

use std::cmp::Ordering;

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::branching::branching_quotient;
use super::labelled::{Labelled, StateLabel, events, minimal_sets};
use super::subsets::{Naming, OpenSubset, Subsets};
use super::{Edge, Lts, sbisim, tau_loop_factor};
use crate::event::Event;
use crate::limits::{Limit, Limits, Meter};

/// The behaviours that a compression must preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    Traces,
    /// Traces, stable failures and divergences, also after a divergence: right for both F and FD.
    Failures,
    /// The same, with every set that is stably offered after each trace, and not only the least.
    Acceptances,
}

/// Diamond elimination: each state takes the events found behind its τs.
pub fn diamond(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Lts, Limit> {
    let lts = tau_loop_factor(lts, limits)?;
    expand(&mut subsets(Naming::EachState, &lts, limits)?, &lts, keep, limits)?.encode(limits)
}

/// The normal form: the smallest graph with one node after each trace.
pub fn normal(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Lts, Limit> {
    normal_form(lts, keep, limits)?.encode(limits)
}

pub(super) fn normal_form(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Labelled, Limit> {
    let lts = branching_quotient(lts, limits)?;
    let nodes = expand(&mut subsets(Naming::Kernel, &lts, limits)?, &lts, keep, limits)?;
    nodes.classes(limits).map(|classes| nodes.quotient(&classes))
}

/// Diamond elimination, and then the merging of all states that are equal in the model.
pub fn model_compress(lts: &Lts, keep: Keep, limits: &Limits) -> Result<Lts, Limit> {
    let lts = branching_quotient(lts, limits)?;
    let mut subsets = subsets(Naming::EachState, &lts, limits)?;
    let eliminated = expand(&mut subsets, &lts, keep, limits)?;
    // Running again normalises from every node at once, and keeps their numbers.
    subsets.naming = Naming::Kernel;
    let classes = expand(&mut subsets, &lts, keep, limits)?.classes(limits)?;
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
            StateLabel::Stable => vec![events(normal.graph.edges(node)).collect()],
            StateLabel::Unstable { divergent: true, .. } => Vec::new(),
            StateLabel::Unstable { acceptances, .. } => acceptances.clone(),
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

/// The subsets of a graph whose only τ cycles are loops.
fn subsets(naming: Naming, lts: &Lts, limits: &Limits) -> Result<Subsets, Limit> {
    let mut subsets = Subsets::new(naming);
    subsets.node(|state| lts.edges(state), &[0], &mut Meter::new(limits)).map(|_| subsets)
}

/// Expands the nodes known so far, and all that they lead to.
fn expand(subsets: &mut Subsets, lts: &Lts, keep: Keep, limits: &Limits) -> Result<Labelled, Limit> {
    let (mut labelled, mut meter, rows) = (Labelled::default(), Meter::new(limits), |state| lts.edges(state));
    while labelled.graph.state_count() < subsets.node_count() {
        let batch = subsets.batch(&mut (labelled.graph.state_count() as u32..subsets.node_count() as u32), usize::MAX);
        let mut expansions = subsets.begin(rows, &batch, &mut meter, |node, meter| label(node, lts, keep, meter))?;
        subsets.finish(rows, &mut expansions, &mut meter)?;
        expansions.into_iter().for_each(|mut expansion| labelled.push_state(&mut expansion.edges, expansion.label));
    }
    Ok(labelled)
}

fn label(node: &mut OpenSubset, lts: &Lts, keep: Keep, meter: &mut Meter) -> Result<StateLabel, Limit> {
    let rows = |state| lts.edges(state);
    if keep == Keep::Traces || matches!(node.states(), &[only] if lts.is_stable(only)) {
        node.follow(rows);
        return Ok(StateLabel::Stable);
    }
    let divergent = node.states().iter().any(|&state| lts.has_edge(state, Edge::tau(state)));
    let all = node.distinct_acceptances(rows, |_| true);
    let acceptances = if keep == Keep::Acceptances { all } else { minimal_sets(all, meter)? };
    Ok(StateLabel::new(acceptances, divergent, node.follow(rows)))
}
