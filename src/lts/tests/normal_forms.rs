use std::cell::Cell;
use std::collections::BTreeSet;

use super::for_random_graphs;
use super::naive::{
    self, ALPHABET, NaiveObservation, States, after, after_each_trace, closure, graph, observe, offers,
};
use crate::event::Event;
use crate::limits::Limits;
use crate::lts::support::class_count;
use crate::lts::*;

const BARK: Event = Event(9);

fn assert_same_meaning(lts: &Lts, compressed: &Lts, keep: Keep) {
    assert!(naive::refines_traces(lts, compressed) && naive::refines_traces(compressed, lts));
    match keep {
        Keep::Traces => assert!(compressed.states().all(|state| compressed.is_stable(state))),
        Keep::Failures | Keep::Acceptances => {
            for (before, after) in after_each_trace(lts, compressed) {
                assert_eq!(observe(lts, &before), observe(compressed, &after));
            }
        }
    }
}

/// The class in the model of each of `roots`, and then of every other node of their normal forms.
fn semantic_classes(lts: &Lts, roots: impl Iterator<Item = u32>, keep: Keep) -> Vec<u32> {
    let mut nodes: Vec<States> = roots.map(|root| closure(lts, [root].into())).collect();
    let mut edges: Vec<Vec<Edge>> = Vec::new();
    while let Some(node) = nodes.get(edges.len()).cloned() {
        let step = |event| {
            let next = Some(closure(lts, after(lts, &node, event))).filter(|next| !next.is_empty())?;
            let target = nodes.iter().position(|known| *known == next).unwrap_or_else(|| {
                nodes.push(next);
                nodes.len() - 1
            });
            Some(Edge { event, target: target as u32 })
        };
        edges.push(ALPHABET.into_iter().filter_map(step).collect());
    }
    let label = |node| if keep == Keep::Traces { NaiveObservation::default() } else { observe(lts, node) };
    naive::strong_classes(&graph(edges), &naive::number(nodes.iter().map(label)))
}

/// The initial state and the targets of events: the states that are not there only to encode an acceptance.
fn nodes(lts: &Lts) -> States {
    lts.states().flat_map(|state| lts.visible_edges(state)).map(|edge| edge.target).chain([0]).collect()
}

fn for_each_model(check: impl Fn(&Lts, Keep)) {
    for_random_graphs(700, 12, |lts, _| [Keep::Traces, Keep::Failures].into_iter().for_each(|keep| check(lts, keep)));
}

#[test]
fn normal_is_the_least_graph_with_one_node_after_each_trace() {
    for_each_model(|lts, keep| {
        let normalised = normal(lts, keep, &Limits::default()).unwrap();
        assert_same_meaning(lts, &normalised, keep);
        assert_eq!(nodes(&normalised).len(), class_count(&semantic_classes(lts, 0..1, keep)));
        let stable: Vec<_> = normalised.states().filter(|&state| normalised.is_stable(state)).collect();
        assert_eq!(stable.iter().map(|&state| normalised.edges(state)).collect::<BTreeSet<_>>().len(), stable.len());
    });
}

#[test]
fn diamond_keeps_only_the_targets_that_no_other_reaches_by_taus() {
    for_each_model(|lts, keep| {
        let eliminated = diamond(lts, keep, &Limits::default()).unwrap();
        assert_same_meaning(lts, &eliminated, keep);
        let mut kept = BTreeSet::new();
        let mut pending = vec![closure(lts, [0].into())];
        while let Some(node) = pending.pop() {
            for event in ALPHABET.into_iter().filter(|_| !kept.contains(&node)) {
                let all: Vec<States> = after(lts, &node, event).iter().map(|&s| closure(lts, [s].into())).collect();
                let outermost = |one: &&States| !all.iter().any(|other| other != *one && one.is_subset(other));
                pending.extend(all.iter().filter(outermost).cloned());
            }
            kept.insert(node);
        }
        assert_eq!(nodes(&eliminated).len(), kept.len());
    });
}

#[test]
fn model_compress_leaves_no_two_states_equal_in_the_model() {
    for_each_model(|lts, keep| {
        let compressed = model_compress(lts, keep, &Limits::default()).unwrap();
        assert_same_meaning(lts, &compressed, keep);
        let nodes = nodes(&compressed);
        let classes = semantic_classes(&compressed, nodes.iter().copied(), keep);
        assert_eq!(class_count(&classes[..nodes.len()]), nodes.len());
        assert!(nodes.len() <= lts.state_count());
    });
}

#[test]
fn deter_is_a_deterministic_refinement() {
    for_random_graphs(700, 12, |lts, _| {
        let resolved = deter(lts, |left, right| left.cmp(&right), &Limits::default()).unwrap();
        for (allowed, reached) in after_each_trace(lts, &resolved) {
            let (allowed, made) = (observe(lts, &allowed), offers(&resolved, &reached));
            assert_eq!((reached.len(), made.len()), (1, 1));
            assert!(allowed.divergent || naive::allows_offers(&allowed.acceptances, &made));
        }
    });
}

/// Whether `watchdog`, in parallel with `partner`, can bark, and whether the two can deadlock before it does.
fn watch(watchdog: &Lts, partner: &Lts) -> (bool, bool) {
    let (mut barks, mut deadlocks) = (false, false);
    for (watching, watched) in after_each_trace(watchdog, partner) {
        barks |= !after(watchdog, &watching, BARK).is_empty();
        let made = offers(partner, &watched);
        let stuck =
            |probe: &naive::NaiveOffer| !probe.contains(&BARK) && made.iter().any(|offer| offer.is_disjoint(probe));
        deadlocks |= offers(watchdog, &watching).iter().any(stuck);
    }
    (barks, deadlocks)
}

#[test]
fn watchdogs_object_exactly_when_refinement_fails() {
    let refinements = Cell::new(0);
    for_random_graphs(2000, 6, |specification, rng| {
        let pruned = |state| specification.edges(state).iter().copied().filter(|_| rng.u8(0..5) > 0).collect();
        let pruned = graph(specification.states().map(pruned));
        let partner = if rng.bool() { pruned } else { naive::random_graph(rng, 4) };
        let traces = naive::refines_traces(specification, &partner);
        let refusals = after_each_trace(specification, &partner).iter().all(|(allowed, reached)| {
            allowed.is_empty() || naive::allows_offers(&offers(specification, allowed), &offers(&partner, reached))
        });
        let limits = Limits::default();
        assert_eq!(
            watch(&watchdog(specification, Keep::Traces, &ALPHABET, BARK, &limits).unwrap(), &partner).0,
            !traces
        );
        let watchdog = watchdog(specification, Keep::Failures, &ALPHABET, BARK, &limits).unwrap();
        assert_eq!(watch(&watchdog, &partner), (!traces, !refusals));
        refinements.set(refinements.get() + u32::from(traces && refusals));
    });
    assert!((400..1600).contains(&refinements.get()));
}
