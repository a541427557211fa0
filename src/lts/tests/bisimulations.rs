use std::sync::Arc;

use super::for_random_graphs;
use super::naive::{self, ALPHABET, States, closure, graph, offers};
use crate::event::Event;
use crate::limits::{Limit, Limits};
use crate::lts::support::class_count;
use crate::lts::*;

type Compressor = fn(&Lts, &Limits) -> Result<Lts, Limit>;

const A: Event = ALPHABET[0];
const B: Event = ALPHABET[1];

/// `length` edges in a row.
fn chain(length: u32, event: impl Fn(u32) -> Event) -> Lts {
    graph((0..length).map(|state| vec![Edge { event: event(state), target: state + 1 }]).chain([vec![]]))
}

#[test]
fn components_are_the_mutually_reachable_states_in_reverse_topological_order() {
    for_random_graphs(300, 30, |lts, _| {
        let component = components(lts.state_count(), |state| lts.tau_successors(state));
        let reach: Vec<States> = lts.states().map(|state| closure(lts, [state].into())).collect();
        assert_eq!(naive::number(component.iter()), naive::number(reach.iter()));
        assert!(reach.iter().zip(&component).all(|(reach, &own)| reach.iter().all(|&s| component[s as usize] <= own)));
        let factored = tau_loop_factor(lts, &Limits::default()).unwrap();
        assert_eq!(factored.state_count(), class_count(&component));
        assert_equivalent(lts, &factored, |_, states| states);
    });
}

#[test]
fn strong_classes_are_the_coarsest_that_refine_the_given_ones() {
    for_random_graphs(600, 150, |lts, rng| {
        let initial: Vec<u32> = lts.states().map(|_| if rng.u8(0..60) == 0 { 7 } else { u32::MAX }).collect();
        assert_eq!(strong_classes(lts, &initial, &Limits::default()), Ok(naive::strong_classes(lts, &initial)));
        let classes = naive::strong_classes(lts, &vec![0; lts.state_count()]);
        assert_eq!(sbisim(lts, &Limits::default()), Ok(quotient(lts, &classes)));
    });
}

#[test]
fn states_of_very_high_degree_are_told_apart_like_any_others() {
    for_random_graphs(30, 60, |lts, rng| {
        let count = lts.state_count() as u32;
        let hub = |_| {
            let spread = (0..300).map(|event| Edge { event: Event(10 + event), target: event % count });
            spread.chain([Edge { event: A, target: rng.u32(0..count + 6) }]).collect()
        };
        let lts = graph(lts.states().map(|state| lts.edges(state).to_vec()).chain((0..6).map(hub)));
        let initial = vec![0; lts.state_count()];
        assert_eq!(strong_classes(&lts, &initial, &Limits::default()), Ok(naive::strong_classes(&lts, &initial)));
    });
}

/// Bisimilar by the naive definition, with the same offers in stable states.
fn assert_equivalent(lts: &Lts, reduced: &Lts, finish: fn(&Lts, States) -> States) {
    let both = naive::union(lts, reduced);
    let classes = naive::saturated_classes(&both, finish);
    assert_eq!(classes[0], classes[lts.state_count()]);
    let stable_offers = |lts| offers(lts, &closure(lts, [0].into()));
    assert_eq!(stable_offers(lts), stable_offers(reduced));
}

fn assert_minimal_quotient(compress: Compressor, finish: fn(&Lts, States) -> States) {
    for (cases, most_states) in [(1000, 9), (150, 80)] {
        for_random_graphs(cases, most_states, |lts, _| {
            let reduced = compress(lts, &Limits::default()).unwrap();
            let classes = naive::saturated_classes(lts, finish);
            assert_eq!(reduced.state_count(), class_count(&classes));
            assert_equivalent(lts, &reduced, finish);
            assert!(lts.states().all(|state| !lts.is_stable(state) || reduced.is_stable(classes[state as usize])));
        });
    }
}

#[test]
fn dbisim_is_the_quotient_by_delay_bisimulation() {
    assert_minimal_quotient(dbisim, |_, states| states);
}

#[test]
fn wbisim_is_the_quotient_by_weak_bisimulation() {
    assert_minimal_quotient(wbisim, closure);
}

#[test]
fn implied_edges_are_dropped() {
    let edge = |event, target| Edge { event, target };
    let lts =
        graph([vec![edge(A, 1), edge(A, 2)], vec![Edge::tau(2), edge(A, 3), edge(B, 3)], vec![edge(B, 3)], vec![]]);
    assert_eq!(dbisim(&lts, &Limits::default()).unwrap().edge_count(), 5);
    assert_eq!(wbisim(&lts, &Limits::default()).unwrap().edge_count(), 4);
}

#[test]
fn long_chains_are_reduced_without_deep_recursion() {
    let limits = Limits::default();
    let alternating = chain(100_000, |state| if state % 2 == 0 { A } else { Event::TAU });
    assert_eq!(sbisim(&alternating, &limits).unwrap().state_count(), 100_001);
    assert_eq!(wbisim(&alternating, &limits).unwrap().state_count(), 50_001);
    assert_eq!(dbisim(&chain(100_000, |_| Event::TAU), &limits).unwrap().state_count(), 1);
}

#[test]
fn an_interrupt_stops_every_compression() {
    let interrupted = Limits::new(None, None, Arc::new(true.into()));
    let lts = chain(20_000, |state| if state % 2 == 0 { A } else { Event::TAU });
    let compressions: [Compressor; 9] = [
        sbisim,
        dbisim,
        wbisim,
        tau_loop_factor,
        |lts, limits| deter(lts, |left, right| left.cmp(&right), limits),
        |lts, limits| diamond(lts, Keep::Failures, limits),
        |lts, limits| normal(lts, Keep::Failures, limits),
        |lts, limits| model_compress(lts, Keep::Failures, limits),
        |lts, limits| watchdog(lts, Keep::Failures, &[A], B, limits),
    ];
    compressions.iter().for_each(|compress| assert_eq!(compress(&lts, &interrupted), Err(Limit::Interrupt)));
}
