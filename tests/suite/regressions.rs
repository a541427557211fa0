//! Faults that the comparison with the reference has found, or cannot reach. Every assertion is true as written.

use tcsp::Engine;

use crate::differential::product::{Answer, answers, assert_passes};

#[test]
fn a_compression_keeps_a_running_timer_apart_from_deadlock() {
    assert_passes(
        "transparent sbisim, dbisim, wbisim, tau_loop_factor, diamond, normal
         TICKER = WAIT(1) ; TICKER
         assert sbisim(TICKER) :[deadlock free [F]]
         assert dbisim(TICKER) :[deadlock free [F]]
         assert wbisim(TICKER) ||| STOP :[deadlock free [F]]
         assert tau_loop_factor(TICKER) :[deadlock free [F]]
         assert diamond(TICKER) :[deadlock free [F]]
         assert normal(TICKER) :[deadlock free [F]]
         assert not wbisim(TICKER) :[deadlock free [FD]]
         assert not wbisim(WAIT(1) ; STOP) :[deadlock free [F]]",
    );
}

#[test]
fn confirming_a_counterexample_does_not_count_out_the_delays_of_a_compressed_specification() {
    let script = "transparent diamond
        channel a, b
        LATE = a -> (WAIT(1000000000000) ; STOP)
        assert not diamond(b -> LATE) [| {a} |] STOP [TW= b -> b -> STOP";
    assert_eq!(answers(script, 1, Some(Engine::Zones)), [Answer::Decided(true)]);
}

#[test]
fn a_tock_that_an_operator_synchronises_inside_a_component_keeps_a_check_off_zones() {
    let script = "channel tock, a, c
        Timed(\\ _ @ 0) { P = STOP /\\ (tock -> c -> WAIT(100)) }
        assert not P :[bounded response]: ({c}, {a}, 3)";
    assert_passes(script);
    assert!(!matches!(answers(script, 1, Some(Engine::Zones))[..], [Answer::Decided(_)]));
}

/// Random networks are small enough to be merged into one component, so they do not restart.
#[test]
fn a_large_network_that_starts_again_can_diverge() {
    assert_passes(
        "channel a, b
         ROUND = (||| i : {1..13} @ a -> SKIP) ; ROUND
         PACED = (||| i : {1..13} @ a -> SKIP) ; b -> PACED
         assert not ROUND \\ {a} :[divergence free]
         assert PACED \\ {a} :[divergence free]",
    );
}

#[test]
fn a_reduced_search_keeps_an_event_that_a_hidden_link_would_disable() {
    assert_passes(
        "channel a, b
         assert not STOP [T= ((a -> STOP) [| {a} |] (a -> STOP [] b -> STOP)) \\ {a} :[partial order reduce]
         assert not STOP [T= ((a -> STOP [] b -> STOP) [| {a} |] (a -> STOP)) \\ {a} :[partial order reduce]",
    );
}
