//! Assertions whose exact conditions are known.

use serde_json::{Value, json};
use tcsp::{Options, Outcome, Thresholds, Verdict};

use super::{PRELUDE, with_open_delays};
use crate::program::{Folder, Run, outcomes};

#[track_caller]
fn derives(script: &str, condition: &str) -> Outcome {
    let outcome = with_open_delays(script);
    assert_eq!(outcome.open.condition.as_deref(), Some(condition), "{outcome:?}");
    assert_eq!(outcome.verdict, if condition == "true" { Verdict::Passed } else { Verdict::Failed });
    assert_eq!(outcome.counterexample.is_some(), condition != "true");
    if !["true", "false"].contains(&condition) {
        let assumed = with_open_delays(&match script.split_once(":[assuming]:") {
            Some((claim, assumption)) => format!("{claim} :[assuming]: ({assumption}) and ({condition})"),
            None => format!("{script} :[assuming]: {condition}"),
        });
        assert_eq!(assumed.verdict, Verdict::Passed, "{assumed:?}");
    }
    outcome
}

#[track_caller]
fn is_safe_when(process: &str, condition: &str) -> Outcome {
    derives(&format!("assert NEVER_WRONG [TW= {process}"), condition)
}

#[track_caller]
fn says(outcome: &Outcome, words: &str) {
    assert!(outcome.notes.iter().any(|note| note.contains(words)), "{:?}", outcome.notes);
}

#[test]
fn a_threshold_far_from_the_scripts_own_value_is_found() {
    assert_eq!(is_safe_when("RACE(D, 1000)", "D < 1000").open.fails_at, Some(vec![1000, 0]));
    is_safe_when("URGENT(Events, DOOR(1000) [| {knock} |] (WAIT(D) ; knock -> STOP))", "D < 1000 or 1000 < D");
}

#[test]
fn sums_multiples_and_exact_quotients_are_followed() {
    is_safe_when("RACE(3 * D + 1, (4 * E + 7) / 2 - D)", "2 * D <= E");
    is_safe_when("RACE(D - D + 2, -(-E))", "2 < E");
}

#[test]
fn a_comparison_splits_the_values() {
    is_safe_when("WAIT(D) ; D + E == 777 & wrong -> STOP", "D + E < 777 or 777 < D + E");
    is_safe_when("WAIT(D) ; D != E & wrong -> STOP", "E == D");
    is_safe_when("RACE(if D < E then E else D, 7)", "D < 7 and E < 7");
}

#[test]
fn a_poll_with_jitter_hits_any_instant() {
    is_safe_when("URGENT(Events, DOOR(E) [| {knock} |] POLL(1, D + 1))", "E < 1");
}

#[test]
fn a_condition_that_is_not_linear_is_left_partly_undecided() {
    let hits = "assert NEVER_WRONG [TW= URGENT(Events, DOOR(E) [| {knock} |] POLL(D + 1, D + 1))";
    let outcome = with_open_delays(hits);
    assert_eq!((outcome.verdict, &outcome.open.condition), (Verdict::Failed, &None));
    ["holds when E <= D or", "fails when E == D + 1 or", "undecided when"]
        .iter()
        .for_each(|words| says(&outcome, words));
    // An even poll never hits an odd instant, but no polyhedron says so.
    let misses = with_open_delays("assert NEVER_WRONG [TW= URGENT(Events, DOOR(2 * E + 1) [| {knock} |] POLL(2, 2))");
    assert_eq!((misses.verdict, misses.open.condition), (Verdict::Inconclusive, None));
}

#[test]
fn an_assumption_may_be_any_combination_of_comparisons() {
    says(&is_safe_when("RACE(D, E) :[assuming]: D < 2 and 4 < E or E == 2 * D + 1", "true"), "satisfy the assumption");
    is_safe_when("RACE(D, E) :[assuming]: D >= E", "false");
    is_safe_when("RACE(D, E) :[assuming]: D != E", "D < E");
}

#[test]
fn a_delay_must_make_sense_only_where_it_is_reached() {
    says(&is_safe_when("WAIT_BETWEEN(D, E) ; STOP", "true"), "given that D <= E");
    is_safe_when("((WAIT(D) ; answer -> STOP) [>{20} WAIT(D - 10) ; STOP) \\ {answer} ||| RACE(2, D)", "2 < D");
    is_safe_when("(if D > 5 then WAIT(D - 6) else WAIT(5 - D)) ; STOP", "true");
    assert_eq!(with_open_delays("assert NEVER_WRONG [TW= WAIT(-1 - D)").verdict, Verdict::Error);
}

#[test]
fn a_failure_counts_even_where_another_path_reaches_a_negative_delay() {
    let hidden = "D < 2 & wrong -> STOP [] a -> a -> a -> WAIT(D - 2) ; STOP";
    assert_eq!(is_safe_when(hidden, "1 < D").open.fails_at, Some(vec![0, 0]));
    let racing = "((WAIT(1) ; answer -> WAIT(D - 3) ; STOP) [>{D} wrong -> STOP) \\ {answer} ||| RACE(D, 10)";
    is_safe_when(racing, "D < 10 and 2 < D");
}

#[test]
fn a_failure_counts_just_before_the_tau_that_starts_a_negative_delay() {
    let early = "D < 2 & wrong -> STOP";
    for broken in [
        "SKIP ; WAIT(D - 2)",
        "SKIP ; SKIP ; WAIT(D - 2)",
        "WAIT(0) ; WAIT(D - 2)",
        "WAIT(E) ; WAIT(D - 2)",
        "WAIT_BETWEEN(0, 0) ; WAIT(D - 2)",
        "SKIP ; WAIT_BETWEEN(2, D)",
        "SKIP ; (STOP [>{D - 2} STOP)",
        "SKIP ; (WAIT(D - 2) ||| b -> STOP)",
        "CHAOS({b}) [] (SKIP ; WAIT(D - 2))",
    ] {
        let broken = format!("({broken}) ; STOP");
        for process in [
            format!("({broken}) ||| {early}"),
            format!("({broken}) [] {early}"),
            format!("(a -> ({broken})) [| {{a}} |] (a -> {early})"),
            format!("(a ->{{1}} ({broken})) [| {{a}} |] (a ->{{1}} {early})"),
        ] {
            is_safe_when(&process, "1 < D");
        }
    }
    is_safe_when("(SKIP ; WAIT(D - 2)) ||| (D < 2 or D > 3) & wrong -> STOP", "D < 4 and 1 < D");
    is_safe_when("(a ->{0} WAIT(D - 2)) [| {a} |] (a -> D < 2 & wrong -> STOP)", "1 < D");
}

#[test]
fn a_tau_that_starts_a_negative_delay_still_lets_no_time_pass() {
    is_safe_when("(SKIP ; WAIT(D - 2) ; STOP) ||| D < 2 & (WAIT(1) ; wrong -> STOP)", "true");
}

#[test]
fn a_pass_that_leaves_values_out_is_not_for_all_values() {
    let outcome = is_safe_when("a -> WAIT(D - 2) ; STOP", "true");
    assert_eq!(outcome.notes[0], "proved wherever the delays make sense");
}

#[test]
fn no_verdict_rests_on_a_region_with_no_known_point() {
    let parity = "F = 0\nIS_BOTH = D == 2 * E and D == 2 * F + 1\nassert NEVER_WRONG [TW=";
    for claim in ["RACE(D, 5) :[assuming]: IS_BOTH", "WAIT(D) ; STOP :[assuming]: IS_BOTH", "IS_BOTH & RACE(5, 0)"] {
        let outcome = outcomes(&format!("{PRELUDE}{parity} {claim} :[for any]: D, E, F"), Options::default()).remove(0);
        assert_eq!((outcome.verdict, &outcome.open.condition), (Verdict::Inconclusive, &None), "{outcome:?}");
    }
}

#[test]
fn one_endless_search_is_given_up_by_counted_work() {
    let script = "GROW(n) = WAIT(n) ; a -> GROW(n + D)\nassert NEVER_WRONG [TW= GROW(0) :[for any]: D";
    let thresholds = Thresholds { proof_work: 1 << 16, first_polyhedra: usize::MAX, ..Thresholds::default() };
    let outcome = outcomes(&format!("{PRELUDE}{script}"), Options { thresholds, ..Options::default() }).remove(0);
    assert!(outcome.reason.is_some_and(|reason| reason.contains("found no answer")));
}

#[test]
fn priority_and_timed_prefixes_keep_their_meaning() {
    let both = "(WAIT(D) ; a -> STOP) [] (WAIT(E) ; wrong -> STOP)";
    derives(&format!("external prioritise\nassert NEVER_WRONG [TW= prioritise({both}, <{{a}}, {{wrong}}>)"), "D <= E");
    is_safe_when("URGENT({a}, (a@u -> u > 4 & wrong -> STOP) [| {a} |] (WAIT(D) ; a -> STOP))", "D < 5");
}

#[test]
fn priority_and_timed_prefixes_go_on_while_delays_of_no_length_loop() {
    for spin in ["WAIT(D) ; SPIN", "WAIT_BETWEEN(0, D) ; WAIT(D) ; SPIN", "(WAIT(D) ; SPIN) \\ {b}"] {
        for process in ["(a@u -> u < 3 & wrong -> STOP)", "prioritise(wrong -> STOP, <{a}, {wrong}>)"] {
            derives(
                &format!("external prioritise\nSPIN = {spin}\nassert NEVER_WRONG [TW= {process} ||| SPIN"),
                "false",
            );
        }
    }
    let answer = "(b@u -> if u > 2 then STOP else SKIP) /\\{E} TIMESTOP";
    let process = format!("a -> (({answer}) ||| SPIN)");
    derives(
        &format!("SPIN = WAIT(D) ; SPIN\nassert {process} :[bounded response]: ({{a}}, {{b}}, 0) :[assuming]: E > 0"),
        "true",
    );
}

#[test]
fn the_bound_of_a_response_may_be_open() {
    let responds = |process: &str, condition| {
        derives(&format!("{process}\nassert P :[bounded response]: ({{a}}, {{b}}, E)"), condition)
    };
    responds("P = a -> WAIT_BETWEEN(1, 2 * D + 1) ; b -> P", "2 * D < E");
    responds("LOOP = WAIT(2) ; LOOP\nP = a -> (LOOP [>{D} b -> P)", "D <= E");
    responds("P = a -> Q\nQ = WAIT(D + 1) ; (Q |~| b -> P)", "false");
    responds("P = a -> ((WAIT(2) ; b -> P) [] (WAIT(D) ; TIMESTOP))", "1 < E and 1 < D");
}

#[test]
fn a_response_cannot_come_while_delays_of_no_length_loop() {
    derives(
        "SPIN = WAIT(D) ; SPIN\nassert (a ->{1} b -> STOP) [| {a} |] (a -> SPIN) :[bounded response]: ({a}, {b}, 1)",
        "0 < D",
    );
}

#[test]
fn a_pass_that_rests_on_a_stopped_clock_is_noted() {
    says(
        &derives("SPIN = WAIT(D) ; SPIN\nassert NEVER_WRONG [TW= SPIN ||| (WAIT(1) ; wrong -> STOP)", "D < 1"),
        "time can stop with D = 0",
    );
}

#[test]
fn an_overflow_is_inconclusive() {
    let outcome = with_open_delays("assert NEVER_WRONG [TW= WAIT(4000000000 * (4000000000 * D))");
    assert!(outcome.verdict == Verdict::Inconclusive && outcome.reason.unwrap().contains("64 bits"));
}

/// The result for the first assertion of a spec that begins with these words.
fn of_spec(file: &str, assertion: &str, options: &[&str]) -> Value {
    let path = format!("{}/specs/{file}", env!("CARGO_MANIFEST_DIR"));
    let line =
        1 + std::fs::read_to_string(&path).unwrap().lines().position(|line| line.starts_with(assertion)).unwrap();
    let run = Run::of(Folder::with(&[]).command("check --format json").arg(format!("{path}:{line}")).args(options));
    run.exits(1).json()["results"][0].take()
}

#[test]
fn the_published_conditions_are_derived() {
    let fischer = of_spec("fischer.csp", "assert MUTEX [TW= REPEATING", &["-DN=4", "--any=WAIT_TIME,TIMEOUT"]);
    assert_eq!(fischer["condition"], "TIMEOUT < WAIT_TIME");
    assert_eq!(fischer["fails_at"], json!({"WAIT_TIME": 0, "TIMEOUT": 0}));
    let retransmission = of_spec("bounded-retransmission.csp", "assert NO_OVERRUN", &["--any=T1,TD"]);
    assert_eq!(retransmission["condition"], "2 * TD < T1");
    let options = [
        "--any=PERIOD,SETTLE,SCAN_MIN,SCAN_MAX,START_MIN,START_MAX",
        "--assume=SETTLE < PERIOD and SCAN_MIN > 0 and START_MIN <= START_MAX",
    ];
    assert_eq!(
        of_spec("serial/biphase-mark.csp", "assert PROTOCOL", &options)["condition"],
        "PERIOD + SETTLE < START_MIN and SETTLE + SCAN_MAX + START_MAX < 2 * PERIOD"
    );
    let options = [
        "--any=SLOT,FRAME,SKEW,DELAY_MIN,DELAY_MAX,ALPHA_P,BETA_P,ALPHA_G,BETA_G",
        "--assume=FRAME > 0 and SLOT >= FRAME + BETA_G + SKEW + 2 and SLOT >= FRAME + BETA_P + SKEW + DELAY_MAX + 2",
    ];
    assert_eq!(
        of_spec("flexray/guardian.csp", "assert RELAY", &options)["condition"],
        "SKEW + DELAY_MAX + BETA_P <= BETA_G and SKEW + ALPHA_G <= DELAY_MIN + ALPHA_P"
    );
}
