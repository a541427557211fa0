//! Decision diagrams: what they decide, what they count, and how they share the work with the explicit search.

mod agreement;
mod networks;

use tcsp::{Engine, Options, Outcome, Thresholds, Verdict};

use crate::program::{Folder, outcomes, with_constant};

const PHILOSOPHERS: &str = include_str!("../../../benches/models/phils.csp");
const SCHEDULER: &str = include_str!("../../../benches/models/scheduler.csp");
const HANOI: &str = include_str!("../../../benches/models/hanoi.csp");

fn forced() -> Options {
    Options { engine: Some(Engine::Diagrams), threads: 1, ..Options::default() }
}

/// Every leaf and the normal form are expanded on demand, and garbage is collected all the time.
fn on_demand() -> Options {
    let thresholds = Thresholds {
        leaf_work: 0,
        small_network_work: 0,
        eager_normal_form_work: 0,
        uncollected_diagram_size: 0,
        ..Thresholds::default()
    };
    Options { thresholds, ..forced() }
}

fn last(script: &str, options: Options) -> Outcome {
    outcomes(script, options).pop().unwrap()
}

/// The number of steps before any loop, and the kind of fault.
#[track_caller]
fn failure(outcome: &Outcome) -> (usize, &'static str) {
    assert_eq!((outcome.verdict, &outcome.notes), (Verdict::Failed, &Vec::new()));
    let found = outcome.counterexample.as_ref().unwrap();
    (found.loop_start.unwrap_or(found.steps.len()), found.fault.kind())
}

fn towers(discs: u32) -> String {
    let watcher = "AT(d, p) = move.d?a?b -> AT(d, b) [] p == 2 & done -> AT(d, p)";
    let goal = "[| {done} |] d : Disc @ AT(d, 0)";
    let assertion = format!("assert RUN({{| move |}}) [T= TOWERS [| {{| move |}} |] ({goal})");
    format!("{}\nchannel done\n{watcher}\n{assertion}", with_constant(HANOI, "N", discs))
}

#[test]
fn the_states_are_counted_exactly() {
    for options in [forced(), on_demand()] {
        let count = |script, n| last(&with_constant(script, "N", n), options.clone()).represented_states.unwrap();
        assert_eq!(count(PHILOSOPHERS, 10), "5878784");
        assert_eq!(count(SCHEDULER, 50), "84442493013196800");
        assert_eq!(count(HANOI, 60), 3u128.pow(60).to_string());
    }
}

#[test]
fn the_order_of_the_script_does_not_matter() {
    let shuffled = PHILOSOPHERS.replace("@ FORK(f)", "@ FORK(f * 37 % N)").replace("@ PHIL(i)", "@ PHIL(i * 11 % N)");
    let outcome = last(&with_constant(&shuffled, "N", 100), forced());
    assert!(outcome.verdict == Verdict::Passed && outcome.statistics.states < 2000, "{outcome:?}");
}

#[test]
fn a_deep_deadlock_has_its_shortest_run() {
    let alike = with_constant(PHILOSOPHERS, "N", 40).replace("if i == 0 then", "if false then");
    assert_eq!(failure(&last(&alike, forced())), (80, "deadlock"));
}

#[test]
fn a_run_that_is_too_long_to_list_is_given_by_its_length_and_its_end() {
    assert_eq!(failure(&last(&towers(7), forced())), (128, "trace"));
    let outcome = last(&towers(40), forced());
    assert!(outcome.verdict == Verdict::Failed && outcome.counterexample.is_none());
    let notes = outcome.notes.join("\n");
    assert!(
        notes.contains(&format!("it has {} steps", 1u64 << 40))
            && notes.contains("ends in done")
            && notes.contains("DISC(40, 2)"),
        "{notes}"
    );
}

#[test]
fn a_divergence_is_entered_at_the_nearest_state_of_a_loop() {
    let script = "channel a, h, k
        LOOP(n) = h -> LOOP((n + 1) % 3)
        FAR = h -> h -> h -> LOOP(0)
        P = a -> FAR [] k -> a -> a -> a -> a -> a -> LOOP(0)
        assert (P \\ {h}) ||| (||| i : {1..50} @ k -> a -> STOP) :[divergence free]";
    let outcome = last(script, on_demand());
    assert_eq!(failure(&outcome), (4, "divergence"));
    assert_eq!(outcome.counterexample.unwrap().steps.len(), 7);
}

#[test]
fn a_fault_of_an_infinite_process_is_found() {
    let script = "channel up, a, bad
        COUNT(n) = up -> COUNT(n + 1)
        assert RUN({up, a}) [T= COUNT(0) ||| a -> a -> a -> bad -> STOP ||| COUNT(1)";
    assert_eq!(failure(&last(script, on_demand())), (4, "trace"));
}

#[test]
fn an_error_counts_only_if_it_is_reached_before_a_fault() {
    let script = "channel down, bad
        C(n) = down -> (if 6 / n > 0 then C(n - 1) else STOP)
        G(n) = n > 0 & down -> G(n - 1)
        assert RUN({down}) [T= C(5) [| {down} |] G(3)
        assert RUN({down}) [T= C(5) ||| bad -> STOP
        assert RUN({down}) [T= C(5) ||| G(3)
        assert down -> DIV [FD= C(5)";
    for options in [forced(), on_demand()] {
        let verdicts: Vec<_> = outcomes(script, options).iter().map(|outcome| outcome.verdict).collect();
        assert_eq!(verdicts, [Verdict::Passed, Verdict::Failed, Verdict::Error, Verdict::Passed]);
    }
}

#[test]
fn a_distant_error_does_not_hide_a_divergence() {
    let script = "channel down, h
        C(n) = down -> (if 6 / n >= 0 then C(n - 1) else STOP)
        SPIN = h -> SPIN
        assert C(20) ||| (SPIN \\ {h}) :[divergence free]";
    assert_eq!(failure(&last(script, on_demand())), (0, "divergence"));
}

#[test]
fn they_have_a_turn_when_the_explicit_search_runs_out_of_memory() {
    let folder = Folder::with(&[("a.csp", &with_constant(PHILOSOPHERS, "N", 20))]);
    folder.run("check a.csp --threads 1 --max-memory 60M").exits(0).prints(" nodes");
}

/// The component that blocks `low` shows its event only in a row that is found late.
#[test]
fn priority_sees_rows_that_are_found_on_demand() {
    let script = "external prioritise
        channel go, high, low
        A = go -> high -> STOP
        B = go -> low -> STOP
        assert go -> high -> low -> STOP [T= prioritise(A [| {go} |] B, <{}, {high}, {low}>)
        assert go -> high -> low -> STOP [T= prioritise(B [| {go} |] A, <{}, {high}, {low}>)";
    for outcome in outcomes(script, on_demand()) {
        assert_eq!((outcome.verdict, outcome.represented_states.as_deref()), (Verdict::Passed, Some("4")));
    }
}

#[test]
fn they_answer_unasked_where_the_states_are_too_many_to_list() {
    let thresholds = Thresholds { first_budget: 1 << 18, ..Thresholds::default() };
    let run = |n| last(&with_constant(PHILOSOPHERS, "N", n), Options { thresholds, ..Options::default() });
    assert_eq!((run(4).engine, run(4).represented_states), (Engine::Discrete, None));
    assert_eq!((run(200).engine, run(200).verdict), (Engine::Diagrams, Verdict::Passed));
}

#[test]
fn reports_give_the_count_and_say_why_the_engine_declines() {
    let script = format!("{}\nassert TABLE :[deterministic]", with_constant(PHILOSOPHERS, "N", 100));
    let folder = Folder::with(&[("a.csp", &script)]);
    folder.run("check a.csp --engine diagrams").prints("e68 states in ").logs("determinism needs the normal form");
    let json = folder.run("check a.csp --engine diagrams --format json").json();
    assert_eq!(json["results"][0]["engine"], "diagrams");
    assert_eq!(json["results"][0]["represented_states"].as_str().unwrap().len(), 69);
    assert!(json["results"][1]["represented_states"].is_null());
}

#[test]
fn limits_end_a_search_that_cannot_finish() {
    let script = "channel up\nCOUNT(n) = up -> COUNT(n + 1)\nassert RUN({up}) [T= COUNT(0) ||| COUNT(1)";
    let folder = Folder::with(&[("a.csp", script)]);
    folder.run("check a.csp --engine diagrams --timeout 0.3").exits(3).prints("the time limit");
    folder.run("check a.csp --engine diagrams --max-memory 150M").exits(3).prints("the memory limit");
}
