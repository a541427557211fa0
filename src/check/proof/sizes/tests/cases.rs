//! Small systems whose answers for any size are known.

use itertools::Itertools;

use super::super::subject::AdmittedClaim;
use super::{outcome, with_instances};
use crate::{Outcome, Verdict};

const HEADER: &str = "
    N = 3
    Id = {1..N}
    channel join, alarm, leave : Id
    channel go
    QUIET = RUN({| join, leave, go |})
    MEMBERS = ||| i : Id @ join.i -> STOP
    WITH(server) = MEMBERS [| {| join |} |] server
    DOOR(count) = join?i -> if count == 6 then alarm.i -> STOP else DOOR(count + 1)
";

fn check(definitions: &str, claim: &str) -> Outcome {
    outcome(&format!("{HEADER}{definitions}\nassert {claim} :[for any]: N"))
}

#[track_caller]
fn fails_at(size: i64, definitions: &str, claim: &str) {
    let outcome = check(definitions, claim);
    assert_eq!((outcome.verdict, &outcome.open.fails_at), (Verdict::Failed, &Some(vec![size])), "{outcome:?}");
    assert!(outcome.counterexample.is_some());
}

#[track_caller]
fn is_proved(definitions: &str, claim: &str) {
    let outcome = check(definitions, claim);
    assert!(outcome.verdict == Verdict::Passed && outcome.notes[0].contains("by views"), "{outcome:?}");
}

#[test]
fn a_failure_that_needs_seven_processes_is_found() {
    fails_at(7, "", "QUIET [T= WITH(DOOR(0))");
    fails_at(7, "", "QUIET [T= ||| i : Id @ join.i -> member(i, {7}) & alarm.i -> STOP");
    fails_at(7, "", "QUIET [T= ||| i : Id @ join.i -> i > 2 * 3 & alarm.i -> STOP");
    fails_at(7, "", "QUIET [T= ||| i : Id @ member(i, {7..9}) & alarm.i -> STOP");
    fails_at(7, "", "QUIET [T= RUN({go}) ||| (||| i : {7..N} @ alarm.i -> STOP)");
    fails_at(7, "M(7) = alarm.7 -> STOP\nM(_) = STOP", "QUIET [T= ||| i : Id @ M(i)");
    let climb = "CLIMB(last, seen) = if seen == 7 then alarm.last -> STOP else [] j : Id @ j > last & join.j -> CLIMB(j, seen + 1)";
    fails_at(7, climb, "QUIET [T= WITH(CLIMB(0, 0))");
}

#[test]
fn sizes_below_those_of_the_views_are_checked_too() {
    let alone = "SYSTEM = [| {go} |] i : Id @ i == 1 & go -> alarm.i -> STOP";
    fails_at(1, alone, "QUIET [T= SYSTEM");
    is_proved(alone, "QUIET [T= SYSTEM :[assuming]: N != 1");
}

#[test]
fn time_is_not_held_back_by_a_process_that_may_not_exist() {
    let waiter = "LATE(i) = ([] j : Id @ j > i & leave.j -> STOP) [>{1} alarm.i -> STOP";
    fails_at(1, waiter, "QUIET [TW= (||| i : Id @ LATE(i)) \\ {| leave |}");
    fails_at(4, waiter, "QUIET [TW= ||| i : Id @ LATE(i) \\ {| leave |} :[assuming]: N > 3");
    is_proved(
        "PROMPT(i) = leave.i -> STOP [>{1} alarm.i -> STOP",
        "QUIET [TW= URGENT({| leave |}, ||| i : Id @ PROMPT(i))",
    );
}

#[test]
fn termination_is_an_event_of_all() {
    fails_at(1, "", "QUIET [T= ||| i : Id @ join.i -> SKIP");
    is_proved("ENDING = join?_ -> ENDING [] SKIP", "ENDING [T= ||| i : Id @ join.i -> SKIP");
}

#[test]
fn identities_may_be_stored_in_any_kind_of_value() {
    let lock = "LOCK = join?i -> leave.i -> LOCK\nSYSTEM(S) = (||| i : Id @ join.i -> leave.i -> STOP) [| {| join, leave |} |] S";
    for (stored, read) in [
        ("(i, 3)", "let (j, _) = v within leave.j -> S"),
        ("<i, i>", "leave.head(tail(v)) -> S"),
        ("{i}", "leave?_:v -> S"),
        ("diff(Id, {i})", "leave?_:diff(Id, v) -> S"),
        ("(| 0 => i |)", "leave.mapLookup(v, 0) -> S"),
        ("(| i => 0 |)", "[] j : Id @ mapMember(v, j) & leave.j -> S"),
        ("leave.i", "v -> S"),
        ("Box.i", "let Box.j = v within leave.j -> S"),
        ("\\ j @ j == i", "[] j : Id @ v(j) & leave.j -> S"),
        ("leave.i -> SKIP", "v ; S"),
        ("sbisim(leave.i -> SKIP)", "v ; S"),
        ("(go -> SKIP) [[ go <- leave.i ]]", "v ; S"),
        ("diff(Events, {leave.i})", "[] x : diff(Events, v) @ x -> S"),
    ] {
        let server =
            format!("transparent sbisim\ndatatype Boxes = Box.Id\nS = join?i -> HOLD({stored})\nHOLD(v) = {read}");
        is_proved(&format!("{lock}\n{server}"), "LOCK [T= SYSTEM(S)");
    }
}

#[test]
fn what_the_assertion_does_not_use_need_not_be_admitted() {
    is_proved("channel wide : Set(Id)\nTop = N + card(Id)", "QUIET [T= MEMBERS");
    is_proved("Size = N", "QUIET [T= ||| _ : {0..Size} @ go -> STOP");
}

#[test]
fn what_views_cannot_show_is_not_passed() {
    let once = "NOT(seen) = join?i -> if member(i, seen) then alarm.i -> STOP else NOT(union(seen, {i}))";
    let far = "FAR = join?i -> 1152921504606846976 * 4 > 0 & go -> STOP";
    for (definitions, server, reason) in [(once, "NOT({})", "more than 6 identities"), (far, "FAR", "below 2^61")] {
        let outcome = check(definitions, &format!("QUIET [T= WITH({server})"));
        assert_eq!(outcome.verdict, Verdict::Inconclusive);
        assert!(
            outcome.reason.unwrap().contains(reason) && outcome.notes[0].starts_with("holds for every N from 1 to")
        );
        let bounded = check(definitions, &format!("QUIET [T= WITH({server}) :[assuming]: N < 5"));
        assert_eq!(bounded.notes, ["proved for every N from 1 to 4, by checking each"]);
    }
}

#[test]
fn a_constant_is_pinned_through_a_dot_in_a_pattern_definition() {
    let pair = "(pair, unused) = (\\ x, y @ x.y, 0)";
    let claim = "QUIET [T= ||| i : Id @ join.i -> (true.i) == pair(true, 7) & alarm.i -> STOP";
    let script = format!("{HEADER}{pair}\nassert {claim} :[for any]: N");
    assert_eq!(with_instances(&script, |instances| AdmittedClaim::admit(instances).unwrap().pinned), 7);
    fails_at(7, pair, claim);
}

#[test]
fn a_type_with_more_dots_than_it_can_carry_is_refused() {
    let tuple = |item: fn(usize) -> String| format!("({})", (0..40).map(item).join(", "));
    let (names, dots) = (tuple(|index| format!("x{index}")), tuple(|index| format!("t.x{index}")));
    let definitions = format!("pairs(t, {names}) = {dots}\nlast({names}) = x39");
    let seven = format!("last(pairs(true, {}))", tuple(|_| "7".into()));
    let outcome = check(&definitions, &format!("QUIET [T= ||| i : Id @ (true.i) == {seven} & alarm.i -> STOP"));
    assert!(outcome.verdict == Verdict::Error && outcome.errors[0].message.contains("does not follow"), "{outcome:?}");
}

#[test]
fn a_dot_that_no_use_solves_is_refused_whichever_definition_holds_it() {
    let family = |other: &str| {
        format!("||| i : Id @ join.i -> (let (u @@ _).v = i.true.true within u == {other} & alarm.i -> STOP)")
    };
    let twenty = "let (x @@ _).y = 20.true.true";
    for definitions in [
        format!("SYSTEM = {}\nlast = {twenty} within x", family("last")),
        format!("SYSTEM = {}\nlast = {twenty}\n  unused = SYSTEM\n within x", family("last")),
        format!("(SYSTEM, rest) = {twenty} within ({}, y)", family("x")),
        format!(
            "SYSTEM = ||| i : Id @ tag.0 -> join.i -> STOP\nchannel tag : {{let unused = last within 0}}\n\
             last = {twenty}\n  unused = tag\n within x"
        ),
    ] {
        let outcome = check(&definitions, "QUIET [T= SYSTEM");
        let is_refused = outcome.verdict == Verdict::Error && outcome.errors[0].message.contains("does not follow");
        assert!(is_refused, "{definitions}\n{outcome:?}");
    }
}

#[test]
fn a_family_may_be_given_its_set() {
    is_proved("SYSTEM(S) = ||| i : S @ join.i -> STOP", "QUIET [T= SYSTEM(Id)");
}

#[test]
fn a_large_sentinel_is_named_and_leaves_the_ordinary_checks_to_run() {
    let definitions = "Nobody = 999999999\nLAST(o) = join?i -> i != o & LAST(Nobody)";
    let outcome = check(definitions, "QUIET [T= WITH(LAST(Nobody))");
    assert!(outcome.notes[0].starts_with("holds for every N from 1 to"), "{outcome:?}");
    assert!(outcome.reason.is_some_and(|reason| reason.contains("Nobody = 999999999") && reason.contains("0 or -1")));
    fails_at(2, definitions, "QUIET [T= WITH(LAST(Nobody)) ||| join?i:diff(Id, {1}) -> alarm.i -> STOP");
}

#[test]
fn an_endless_run_of_taus_in_the_specification_is_given_up() {
    let outcome = check("TAUS(n) = QUIET |~| TAUS(n + 1)", "TAUS(0) [T= MEMBERS");
    assert!(outcome.reason.is_some_and(|reason| reason.contains("states with no event")));
}
