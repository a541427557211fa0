//! `check --coverage`.

mod random;

use serde_json::{Value, json};

use tcsp::{Options, Thresholds};

use crate::program::{Folder, column, outcomes};

/// The answer takes from 1 to `SLOWEST` units.
const SENDER: &str = r"
SLOWEST = 900000000
channel send, ack, retry
SENDER = send -> ((ack -> SENDER) [>{1000000000} (retry -> SENDER))
PEER = send -> WAIT_BETWEEN(1, SLOWEST) ; ack -> PEER
SYSTEM = (SENDER [| {send, ack} |] PEER) \ {ack}
assert SYSTEM :[divergence free]
";

fn coverage(script: &str, options: &str) -> Value {
    let run = Folder::with(&[("a.csp", script)]).run(&format!("check a.csp --coverage --format json {options}"));
    run.json()["results"][0]["coverage"].take()
}

fn never_taken(script: &str, options: &str) -> Value {
    let found = coverage(script, options);
    assert_eq!((&found["complete"], &found["not_seen"]), (&json!(true), &json!([])), "{found}");
    column(&found["never_taken"], "text")
}

#[test]
fn a_timeout_that_never_fires_is_found_at_real_constants() {
    let found = coverage(SENDER, "");
    assert_eq!((&found["engine"], &found["timeouts"]), (&json!("zones"), &json!({ "taken": 0, "total": 1 })));
    assert_eq!(never_taken(SENDER, "-D SLOWEST=999999999"), json!(["[>{1000000000}"]));
    assert_eq!(never_taken(SENDER, "-D SLOWEST=1000000000"), json!([]));
}

#[test]
fn every_format_shows_the_gap_on_the_source_and_the_status_is_the_verdicts() {
    let folder = Folder::with(&[("a.csp", &format!("{SENDER}assert SYSTEM :[timelock free]"))]);
    let marks = format!("{}{} this timeout never fires", " ".repeat(36), "^".repeat(14));
    let text = folder.run("check a.csp --coverage").exits(0).prints("takes 4 of 5 events and 0 of 1 timeout");
    text.prints(&marks).prints("coverage: as for a.csp:7");
    folder.run("check . --coverage").prints(&marks);
    folder.run("check a.csp --coverage --format junit").prints(&marks);
    let page = folder.run("check a.csp --coverage --format html").prints("<mark>[&gt;{1000000000}</mark>").out;
    assert_eq!([r#"id="coverage-1""#, r##"href="#coverage-1""##].map(|text| page.matches(text).count()), [1, 2]);
    assert_eq!(folder.run("check a.csp --format json").json()["results"][0]["coverage"], Value::Null);
}

#[test]
fn each_kind_of_branch_is_a_site() {
    let script = r"
        channel a, b, c, d
        P(0) = a -> (if true then P(1) else SKIP) [] false & DIV
        P(1) = (b -> RUN({})) [| {b} |> ((c -> SKIP) ; CHAOS({}))
        P(n) = STOP |~| d -> a -> STOP
        assert P(0) [| {c} |] STOP :[divergence free]";
    assert_eq!(never_taken(script, ""), json!(["SKIP", "DIV", "c", "CHAOS({})", "STOP", "d"]));
}

#[test]
fn equal_states_and_compressions_do_not_mix_places_up() {
    let script = "transparent sbisim\nchannel a, b, c\nP = a -> c -> STOP [] b -> c -> STOP\n\
                  assert CHAOS(Events) [T= sbisim(P) [| {a} |] STOP";
    let found = coverage(script, "--symmetry on");
    assert_eq!(found["events"], json!({ "taken": 2, "total": 4 }));
    assert_eq!(column(&found["never_taken"], "column"), json!([5]));
}

#[test]
fn a_branch_after_a_delay_counts_though_no_move_follows() {
    let script = r"
        D = 5
        channel a
        P = (WAIT(1000000) ; (if D > 0 then STOP else SKIP)) /\{D * 1000000} (a -> STOP)
        assert P :[divergence free]";
    assert_eq!(never_taken(script, ""), json!(["SKIP"]));
    assert_eq!(never_taken(script, "-D D=0"), json!(["STOP", "SKIP"]));
}

#[test]
fn a_failed_check_has_the_coverage_of_the_whole_process() {
    assert_eq!(never_taken("channel a, b\nassert STOP [T= a -> a -> a -> b -> STOP", ""), json!([]));
}

#[test]
fn a_place_in_a_module_is_taken_if_any_instance_takes_it() {
    let script = "channel a, b, c\nmodule M(k) exports P = k == 1 & a -> P [] k == 2 & b -> P [] k == 3 & c -> P\nendmodule\n\
                  instance A = M(1)\ninstance B = M(2)\nassert A::P ||| B::P :[deadlock free]";
    assert_eq!(never_taken(script, ""), json!(["c"]));
}

#[test]
fn a_search_that_does_not_end_never_says_never() {
    let stopped = [
        ("P(n) = a -> P(n + 1) [] n < 0 & b -> STOP", "--max-memory 150M --timeout 3600", "memory"),
        ("P(n) = a -> (if n < 5 then P(n + 1) else error(\"no\") ; b -> STOP)", "", "met an error at a.csp:2"),
        ("external chase\nP(n) = a -> chase(b -> STOP |~| a -> STOP)", "", "inside `chase`"),
    ];
    for (process, options, reason) in stopped {
        let script = format!("channel a, b\n{process}\nassert STOP [T= P(0)");
        let found = coverage(&script, options);
        assert!(found["reason"].as_str().unwrap().contains(reason), "{found}");
        assert_eq!((&found["complete"], &found["never_taken"]), (&json!(false), &json!([])));
        let text = Folder::with(&[("a.csp", &script)]).run(&format!("check a.csp --coverage {options}")).exits(1);
        assert!(!text.prints("coverage: incomplete").out.contains("never"));
    }
}

#[test]
fn an_infinite_process_that_takes_everything_is_covered() {
    assert_eq!(
        never_taken("channel a, b\nP(n) = a -> P(n + 1) [] n == 900 & b -> STOP\nassert STOP [T= P(0)", ""),
        json!([])
    );
}

#[test]
fn an_exception_discards_what_follows_its_event() {
    for (start, beside) in [("", ""), ("", "||| COUNT(0)"), ("WAIT(1) ;", ""), ("WAIT(1) ;", "||| COUNT(0)")] {
        let script = format!(
            "channel a, b\nCOUNT(n) = b -> COUNT((n + 1) % 20000)\n\
             assert {start} (((a -> (if true then SKIP else DIV)) {beside}) [| {{a}} |> STOP) :[divergence free]"
        );
        assert_eq!(never_taken(&script, ""), json!(["SKIP", "DIV"]), "{script}");
    }
}

#[test]
fn a_delay_that_only_terminates_is_a_timeout_too() {
    for race in ["a -> SKIP [] WAIT(D)", r"(a -> SKIP) /\ WAIT(D)", "a -> SKIP [] WAIT_BETWEEN(D, 9)"] {
        let system = format!(r"(({race}) [| {{a}} |] (WAIT(3) ; a -> SKIP)) \ {{a}}");
        let plain = format!("P = {system}");
        let in_tocks = format!("channel tock\nTimed(\\ _ @ 0) {{ P = timed_priority({system}) }}");
        for (process, engine) in [(&plain, "zones"), (&plain, "discrete"), (&in_tocks, "auto")] {
            let script = format!("D = 4\nchannel a\n{process}\nassert P :[divergence free]");
            let timeouts = |delay| coverage(&script, &format!("--engine {engine} -D D={delay}"))["timeouts"].take();
            assert_eq!(
                [0, 3, 4].map(timeouts),
                [1, 1, 0].map(|taken| json!({ "taken": taken, "total": 1 })),
                "{script}"
            );
        }
    }
}

#[test]
fn a_comment_is_not_taken_for_the_operator() {
    let script = r"channel a
        assert ((a -> STOP) {- [> -} [>{2 {- } -}} STOP) \ {a} :[divergence free]";
    assert_eq!(never_taken(script, ""), json!(["[>{2 {- } -}}"]));
}

#[test]
fn the_same_text_in_a_timed_section_is_another_process() {
    let claim = "assert (a -> STOP) [| {tock} |] (tock -> b -> STOP) :[divergence free]";
    let script = format!("channel a, b, tock\nTimed(\\ _ @ 0) {{\n{claim}\n}}\n{claim}");
    let found = outcomes(&script, Options { coverage: true, ..Options::default() });
    assert_eq!([0, 1].map(|index| found[index].coverage.as_ref().unwrap().is_full()), [true, false]);
}

#[test]
fn only_a_check_that_has_seen_the_whole_process_lifts_the_budget() {
    let thresholds = Thresholds { coverage_work: 1 << 12, ..Thresholds::default() };
    let reasons = |script: String| {
        let found = outcomes(&script, Options { coverage: true, threads: 1, thresholds, ..Options::default() });
        Vec::from_iter(found.iter().map(|outcome| outcome.coverage.as_ref().unwrap().reason.clone()))
    };
    for delay in ["", "WAIT(1) ;"] {
        let script = |next, last| {
            let process = format!("P(n) = a -> {delay} P({next}) [] n < 0 & b -> STOP");
            format!("channel a, b\n{process}\nassert STOP [T= P(0)\nassert P(0) :[has trace]: <a>\n{last}")
        };
        for reason in reasons(script("n + 1", "assert not STOP [T= P(1)")) {
            assert!(reason.unwrap().contains("large or infinite"));
        }
        let finite = reasons(script("(n + 1) % 3000", "assert P(0) :[divergence free]"));
        assert_eq!(Vec::from_iter(finite.iter().map(Option::is_some)), [true, true, false]);
    }
}
