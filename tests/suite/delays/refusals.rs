//! An open delay that is used as anything but a delay is refused, with its place.

use tcsp::Verdict;

use super::{PRELUDE, with_open_delays};

/// The error has these words, and its place has this text.
#[track_caller]
fn refuses(script: &str, words: &str, place: &str) {
    let outcome = with_open_delays(script);
    assert_eq!(outcome.verdict, Verdict::Error, "{script}: {:?}", outcome.notes);
    let (error, whole) = (&outcome.errors[0], format!("{PRELUDE}{script} :[for any]: D, E"));
    let span = error.span().unwrap();
    let found = &whole[span.start as usize..span.end as usize];
    assert!(error.message.contains(words) && found.contains(place), "{script}: {error:?} at {found}");
}

#[test]
fn what_is_not_linear_is_refused() {
    for delay in ["D * E", "D / 2", "7 / D", "D % 2", "D / 0"] {
        refuses(&format!("assert NEVER_WRONG [TW= WAIT({delay})"), "is not linear", delay);
    }
}

#[test]
fn no_open_delay_reaches_a_set_an_event_or_a_structural_comparison() {
    let tests = [
        "member(D, {1, 2})",
        "member(1, {D, E})",
        "card({0..D}) == 1",
        "card({(D, 1), (E, 1)}) == 1",
        "(D, 1) == (E, 1)",
        "(D, 1) < (2, 1)",
        "<D> == <3>",
        "elem(D, <3>)",
        "#<1..D> == 3",
        "(value.D) == (value.3)",
        "mapMember((| D => 1 |), 3)",
        "(| 1 => D |) == (| 1 => E |)",
        "show(D) == show(3)",
        "is_zero(D)",
    ];
    for test in tests {
        let script = format!(
            "is_zero(0) = true\nis_zero(_) = false\nassert NEVER_WRONG [TW= WAIT(1) ; ({test}) & wrong -> STOP"
        );
        refuses(&script, "is left open, but its value is needed here", "");
    }
    refuses("assert NEVER_WRONG [TW= WAIT(1) ; value!D -> STOP", "is left open", "D");
}

#[test]
fn no_process_with_an_open_delay_is_a_member_of_a_set() {
    for processes in ["WAIT(D), WAIT(3)", "POLL(1, D), POLL(1, 3)", "POLL(1, if D > 1 then 1 else 2), POLL(D, D)"] {
        refuses(&format!("assert NEVER_WRONG [TW= WAIT(1) ; [] P : {{{processes}}} @ P"), "is left open", "D");
    }
    assert_eq!(
        with_open_delays("assert NEVER_WRONG [TW= WAIT(D) ; [] P : {WAIT(1) ; STOP, STOP} @ P").verdict,
        Verdict::Passed
    );
}

#[test]
fn only_timewise_traces_and_bounded_responses_are_admitted() {
    refuses("assert WAIT(D) :[timelock free]", "only in `[TW=`", "timelock");
    refuses("assert WAIT(E) [T= WAIT(D)", "only in `[TW=`", "[T=");
    refuses("assert WAIT(E) [TW= WAIT(D)", "must be untimed", "WAIT(E)");
    refuses("assert a -> WAIT(D) :[bounded response]: ({a}, {b})", "needs a bound", "response");
    refuses("assert NEVER_WRONG [TW= a@u -> u < D & wrong -> STOP", "cannot be left open", "a@u");
    refuses("assert NEVER_WRONG [TW= WAIT(D) :[assuming]: 2 * D == 2 * E + 1", "no values", "2 * D");
    let counted = "channel tock\ninstant(_) = 0\nTimed(instant) {\nSLOW = WAIT(D) ; a -> STOP\n}\nassert SLOW [TW= WAIT(1) ; a -> STOP";
    refuses(counted, "of the specification cannot be left open", "SLOW");
}

#[test]
fn a_refusal_is_placed_within_the_process() {
    for (process, words, place) in [
        ("a@u -> WAIT(u + D) ; STOP", "cannot be left open", "a@u"),
        ("WAIT(1) ; a -> chase(RACE(D, E))", "cannot be left open", "chase"),
        ("WAIT_BETWEEN(-1, D)", "needs 0 <= lo <= hi", "WAIT_BETWEEN"),
    ] {
        let script = format!("external chase\nP = {process}\nassert NEVER_WRONG [TW= P");
        refuses(&script, words, place);
        assert_eq!(with_open_delays(&script).open.condition, None);
    }
}

#[test]
fn an_error_that_only_some_values_reach_names_the_least() {
    for process in
        ["WAIT(1) ; D > 20 & a -> value!12 -> STOP", "(WAIT(D) ; TIMESTOP) ||| (WAIT(21) ; value!12 -> STOP)"]
    {
        let outcome = with_open_delays(&format!("assert NEVER_WRONG [TW= {process}"));
        assert!(outcome.errors[0].notes.iter().any(|note| note.ends_with("with D = 21, E = 0")), "{outcome:?}");
    }
}
