//! The discrete engine on models whose sizes are known, and on the paths that small random scripts do not reach.

use std::time::Duration;

use tcsp::{Engine, Options, Outcome, Script, Verdict};

fn outcomes(text: &str, options: Options) -> Vec<Outcome> {
    let script = Script::from_text(text).unwrap_or_else(|error| panic!("{error}"));
    let mut checker = script.checker(Options { engine: Some(Engine::Discrete), ..options });
    script.assertions().map(|assertion| checker.check(assertion)).collect()
}

fn on_threads(text: &str, threads: usize) -> Outcome {
    outcomes(text, Options { threads, ..Options::default() }).remove(0)
}

/// The one assertion of `text`, which must hold.
fn holds(text: &str) -> Outcome {
    let outcome = on_threads(text, 2);
    assert_eq!(outcome.verdict, Verdict::Passed, "{text}\n{outcome:?}");
    outcome
}

fn trace(outcome: &Outcome) -> Vec<&str> {
    outcome.counterexample.as_ref().unwrap().trace().collect()
}

/// The dining philosophers. The table deadlocks exactly when it is symmetric.
fn table(n: usize, symmetric: bool) -> String {
    format!(
        "N = {n}
         Seat = {{0..N-1}}
         channel think, eat : Seat
         channel up, down : Seat.Seat
         channel x
         first(i) = if i == 0 and not {symmetric} then 1 else i
         second(i) = if i == 0 and not {symmetric} then 0 else (i+1) % N
         PHIL(i) = think.i -> up.i.first(i) -> up.i.second(i) -> eat.i -> down.i.second(i) -> down.i.first(i) -> PHIL(i)
         FORK(f) = [] i : {{f, (f+N-1) % N}} @ up.i.f -> down.i.f -> FORK(f)
         TABLE = (||| i : Seat @ PHIL(i)) [| {{| up, down |}} |] (||| f : Seat @ FORK(f))\n"
    )
}

/// `n` independent switches, which have 2^n states.
fn switches(n: usize) -> String {
    format!(
        "channel on, off : {{1..{n}}}
         channel x, y
         SWITCH(i) = on.i -> off.i -> SWITCH(i) [] x -> SKIP
         ALL = [| {{x}} |] i : {{1..{n}}} @ SWITCH(i)\n"
    )
}

#[test]
fn a_chain_of_buffers_has_three_states_for_each_cell() {
    let outcome = holds(
        "channel link : {0..9}.Bool
         CELL(i) = link.i?v -> link.(i+1)!v -> CELL(i)
         QUEUE(s) = #s < 9 & link.0?v -> QUEUE(s ^ <v>) [] #s > 0 & link.9!head(s) -> QUEUE(tail(s))
         assert QUEUE(<>) [FD= (|| i : {0..8} @ [{| link.i, link.(i+1) |}] CELL(i)) \\ {| link.i | i <- {1..8} |}",
    );
    assert_eq!(outcome.statistics.states, 3u64.pow(9));
}

#[test]
fn operators_above_a_large_network_add_only_their_own_states() {
    // After `x` every switch is SKIP, which is one state more.
    let network = (1 << 12) + 1;
    for (process, states) in [
        ("ALL ; RUN({y})", network + 1),
        ("ALL [| {x} |> RUN({y})", network),
        ("y -> (ALL ; RUN({y}))", network + 2),
        ("(ALL ; RUN({x})) /\\ (y -> RUN({y}))", network + 2),
        ("let P = ALL ; P within P", network),
        ("let P = y -> (ALL ; y -> P) within P", network + 2),
    ] {
        let outcome = holds(&format!("{}assert ({process}) :[deadlock free]", switches(12)));
        assert_eq!(outcome.statistics.states, states, "{process}");
    }
}

#[test]
fn a_counterexample_is_replayed_through_networks_that_start_and_restart() {
    let outcome = holds(&format!(
        "{}P = y -> (ALL ; P)
         TWICE = y -> x -> y -> x -> STOP
         assert not TWICE ||| RUN({{| on, off |}}) [T= (P [] on.1 -> STOP) /\\ STOP",
        switches(12)
    ));
    assert_eq!(trace(&outcome), ["y", "x", "y", "x", "y"]);
}

#[test]
fn the_counterexample_is_shortest_and_the_same_on_any_number_of_threads() {
    let text = table(7, true) + "assert TABLE :[deadlock free]";
    let one = on_threads(&text, 1);
    assert_eq!(trace(&one).len(), 14);
    for threads in [2, 3, 8] {
        let many = on_threads(&text, threads);
        assert_eq!((trace(&many), many.statistics), (trace(&one), one.statistics));
    }
}

#[test]
fn states_of_any_width_are_kept_exactly() {
    for cells in [20, 50, 80, 300] {
        let outcome = holds(&format!(
            "{}channel cell : {{1..{cells}}}.{{0..3}}
             CELL(i, v) = cell.i.v -> CELL(i, (v+1) % 4)
             LAST = {{| cell.{cells} |}}
             assert (ALL ; RUN({{y}})) ||| ((||| i : {{1..{cells}}} @ CELL(i, 0)) [| {{| cell |}} |] RUN(LAST)) :[deadlock free]",
            switches(10)
        ));
        assert_eq!(outcome.statistics.states, 4 * ((1 << 10) + 2));
    }
}

#[test]
fn a_component_that_outgrows_its_field_is_widened() {
    let outcome = holds(
        "channel up, idle : {1..3}
         COUNT(i, n) = up.i -> COUNT(i, n + 1)
         LIMIT(n) = n < 70000 & up.1 -> LIMIT(n + 1)
         assert not (||| i : {1..2} @ COUNT(i, 0)) [| {| up |} |] LIMIT(0) :[deadlock free]",
    );
    assert_eq!((outcome.statistics.states, trace(&outcome).len()), (70_001, 70_000));
}

#[test]
fn an_evaluation_error_counts_only_where_it_is_reached() {
    let verdicts: Vec<_> = outcomes(
        "channel a, b
         channel c : {0..1}
         P = a -> P [] b -> c!2 -> STOP
         assert P [| {b} |] STOP :[deadlock free]
         assert P :[deadlock free]
         transparent sbisim
         assert sbisim(P) [| {b} |] STOP :[deadlock free]",
        Options::default(),
    )
    .iter()
    .map(|outcome| outcome.verdict)
    .collect();
    assert_eq!(verdicts, [Verdict::Passed, Verdict::Error, Verdict::Passed]);
}

#[test]
fn an_infinite_process_can_be_found_to_diverge() {
    holds("channel a\nP(n) = a -> P(n + 1) [] n == 5000 & DIV\nassert not P(0) :[divergence free]");
}

#[test]
fn an_infinite_process_is_inconclusive_and_spoils_no_later_check() {
    let options = Options { timeout: Some(Duration::from_secs(1)), ..Options::default() };
    let text = "channel a\nP(n) = a -> P(n + 1)\nassert P(0) :[deadlock free]\nassert not STOP [T= a -> STOP";
    let verdicts: Vec<_> = outcomes(text, options).iter().map(|outcome| outcome.verdict).collect();
    assert_eq!(verdicts, [Verdict::Inconclusive, Verdict::Passed]);
}

#[test]
fn components_that_may_refuse_do_not_multiply() {
    let outcome = holds(
        "transparent normal
         channel c : {1..60}
         MAYBE(i) = STOP |~| c.i -> MAYBE(i)
         assert not ||| i : {1..60} @ normal(MAYBE(i)) :[deadlock free]",
    );
    assert_eq!(outcome.statistics.states, 61);
}

#[test]
fn partial_order_reduction_finds_a_deep_deadlock_in_few_states() {
    let outcome = holds(&(table(60, true) + "assert not TABLE :[deadlock free] :[partial order reduce]"));
    assert!(outcome.statistics.states < 60 * 10, "{:?}", outcome.statistics);
    holds(&(table(30, false) + "assert TABLE :[deadlock free] :[partial order reduce]"));
}

#[test]
fn partial_order_reduction_shrinks_a_refinement_or_says_why_not() {
    let states = |option| {
        let assertion = format!("assert CHAOS({{| eat |}}) [FD= TABLE \\ {{| think, up, down |}} {option}");
        holds(&(table(6, false) + &assertion)).statistics.states
    };
    assert!(states(":[partial order reduce]") * 2 < states(""));
    let timed = holds("channel a\nP = a ->{1} P\nassert P ||| P :[deadlock free] :[partial order reduce]");
    assert!(timed.notes.iter().any(|note| note.contains("reduction was not applied")));
}

#[test]
fn a_timed_prefix_whose_time_never_stops_mattering_is_named() {
    let options = Options { timeout: Some(Duration::from_millis(500)), ..Options::default() };
    let text = "channel a\nchannel out : Int\nP = a@waited -> out!waited -> P\nassert P :[deadlock free]";
    let outcome = outcomes(text, options).remove(0);
    assert_eq!(outcome.verdict, Verdict::Inconclusive);
    assert!(outcome.reason.unwrap().contains("`waited`"));
}

#[test]
fn a_timed_prefix_is_named_only_where_its_time_is_what_grows() {
    let options = Options { timeout: Some(Duration::from_millis(500)), ..Options::default() };
    let text = "channel a, b
         channel digit : {0..9}
         COUNT(n) = b -> COUNT(n + 1)
         SHOW = a@waited -> digit!(waited % 10) -> STOP
         assert RUN(Events) [TW= (SHOW ||| b -> STOP) [>{5} STOP
         assert RUN(Events) [TW= (WAIT(1) ; SHOW) [>{1000000000} STOP
         assert RUN(Events) [TW= a@waited -> if waited < 3 then COUNT(0) else STOP";
    let named = outcomes(text, options).into_iter().map(|outcome| outcome.reason.unwrap().contains("`waited`"));
    assert_eq!(named.collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn a_very_long_event_is_cut_short_and_still_told_from_another() {
    let text = "channel c : Seq(Int)\nassert STOP [T= c.<1..5000> -> STOP\nassert STOP [T= c.<1..5001> -> STOP";
    let first = |outcome: Outcome| format!("{:?}", outcome.counterexample.unwrap().steps[0].action);
    let names: Vec<_> = outcomes(text, Options::default()).into_iter().map(first).collect();
    assert!(names[0].len() < 5000 && names[0] != names[1]);
}

#[test]
fn a_last_input_takes_nothing_where_no_field_is_left() {
    holds(
        "channel c, d : Bool
         RELAY(from, to) = from?tag?rest -> to!tag!rest -> RELAY(from, to)
         COPY = c?v -> d!v -> COPY
         assert COPY [FD= RELAY(c, d)",
    );
}

#[test]
fn a_loop_of_each_component_is_no_divergence_unless_the_whole_can_go_round() {
    // A move takes two pegs and gives one back. A refill takes one and gives one or two.
    let script = |refilled: &str, claim: &str| {
        format!(
            "channel move, refill
             Takes(i) = if i == 2 then {{refill}} else {{move}}
             Gives(i) = if i == 2 then {{move}} else {{refill | member(i, {refilled})}}
             FULL(i) = [] e : Takes(i) @ e -> EMPTY(i)
             EMPTY(i) = [] e : Gives(i) @ e -> FULL(i)
             BOARD = || i : {{0..2}} @ [union(Takes(i), Gives(i))] (if i == 2 then EMPTY(i) else FULL(i))
             assert {claim} BOARD \\ Events :[divergence free]"
        )
    };
    holds(&script("{0}", ""));
    holds(&script("{0, 1}", "not"));
    holds(
        "channel hop : {0..3}
         Takes(i) = {hop.i, hop.((i+3)%4)}
         FULL(i) = [] e : Takes(i) @ e -> EMPTY(i)
         EMPTY(i) = hop.((i+2)%4) -> FULL(i)
         RING = || i : {0..3} @ [union(Takes(i), {hop.((i+2)%4)})] (if i == 0 then EMPTY(i) else FULL(i))
         assert RING \\ Events :[divergence free]",
    );
}
