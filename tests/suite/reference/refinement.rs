//! Refinement in each model.
//!
//! Each check pairs a state of the implementation with all the states that the specification may be in after the
//! same observations. Only the largest refusal of a state is tried: a specification that matches it matches the others.

use super::Undecided;
use super::graph::{Graph, Offer, States, always};
use super::rules::Label;
use super::syntax::Model;

/// Refinement in an untimed model, or, for T, F and FD over graphs with delays, in its timed form.
pub fn refines(model: Model, timed: bool, specification: &Graph, implementation: &Graph) -> Result<bool, Undecided> {
    let (may_diverge, diverges) = (specification.divergent(), implementation.divergent());
    always((specification.initial(), 0), |(allowed, state)| {
        if model.sees_divergence() && !allowed.is_disjoint(&may_diverge) {
            return Some(Vec::new());
        }
        if allowed.is_empty() || model.sees_divergence() && diverges.contains(state) {
            return None;
        }
        let offer = implementation.offer(*state);
        let refuses_as_much =
            |&other: &usize| specification.is_stable(other) && specification.offer(other).is_subset(&offer);
        let matching: States = allowed.iter().copied().filter(refuses_as_much).collect();
        let refusal_is_seen = model != Model::T && implementation.is_stable(*state);
        if refusal_is_seen && !timed && matching.is_empty() {
            return None;
        }
        let revives = |&event: &Label| !specification.after(&matching, event).is_empty();
        if refusal_is_seen && matches!(model, Model::V | Model::VD) && !offer.iter().all(revives) {
            return None;
        }
        let follow = |&(label, next): &(Label, usize)| {
            let carries_refusal = refusal_is_seen && (label == Label::Time || matches!(model, Model::R | Model::RD));
            let sources = if carries_refusal { &matching } else { allowed };
            (if label == Label::Tau { allowed.clone() } else { specification.after(sources, label) }, next)
        };
        Some(implementation.edges[*state].iter().map(follow).collect())
    })
}

pub fn refines_timewise_traces(specification: &Graph, implementation: &Graph) -> Result<bool, Undecided> {
    let [specification, implementation] =
        [specification, implementation].map(|graph| graph.relabelled(Label::Time, Label::Tau));
    refines(Model::T, false, &specification, &implementation)
}

pub fn refines_timewise_failures(specification: &Graph, implementation: &Graph) -> Result<bool, Undecided> {
    let timeless = implementation.relabelled(Label::Time, Label::Tau);
    always((specification.initial(), timeless.initial()), |(allowed, states)| {
        let stable = allowed.iter().filter(|&&state| specification.is_stable(state));
        let offers: Vec<Offer> = stable.map(|&state| specification.offer(state)).collect();
        if allowed.is_empty() || refuses_too_much(implementation, states, &offers, &Offer::new()) {
            return None;
        }
        let events: Offer = states.iter().flat_map(|&state| timeless.offer(state)).collect();
        Some(
            events
                .into_iter()
                .map(|event| (specification.after(allowed, event), timeless.after(states, event)))
                .collect(),
        )
    })
}

/// Whether one of `states` can refuse for ever some superset of `refused` that meets every one of `offers`.
fn refuses_too_much(graph: &Graph, states: &States, offers: &[Offer], refused: &Offer) -> bool {
    if graph.idle_for_ever(|offer| offer.is_disjoint(refused)).is_disjoint(states) {
        return false;
    }
    let Some(unmet) = offers.iter().filter(|offer| offer.is_disjoint(refused)).min_by_key(|offer| offer.len()) else {
        return true;
    };
    unmet.iter().any(|&event| refuses_too_much(graph, states, offers, &(refused | &Offer::from([event]))))
}
