//! Symmetry reduction: what is found, what it saves, and what must not be taken for a symmetry.

pub mod random;

use tcsp::{Engine, Options, Outcome, SearchOrder, Symmetry, Thresholds, Verdict};

use crate::program::{Folder, outcomes, with_constant};

const MCS: &str = include_str!("../../../benches/models/mcs.csp");
const FILTER: &str = include_str!("../../../benches/models/filter-any.csp");
const FISCHER: &str = include_str!("../../../benches/models/fischer.csp");

fn options(symmetry: Symmetry) -> Options {
    Options { threads: 1, symmetry, search: SearchOrder::Breadth, ..Options::default() }
}

fn reduced(script: &str) -> Outcome {
    outcomes(script, options(Symmetry::On)).remove(0)
}

/// Every leaf and the normal form are expanded on demand, and only their first rows are surveyed.
fn on_demand(script: &str) -> Outcome {
    let thresholds = Thresholds {
        leaf_work: 0,
        small_network_work: 0,
        eager_normal_form_work: 0,
        surveyed_edges: 0,
        ..Thresholds::default()
    };
    outcomes(script, Options { thresholds, ..options(Symmetry::On) }).remove(0)
}

#[track_caller]
fn notes(outcome: &Outcome, text: &str) {
    assert!(outcome.notes.iter().any(|note| note.contains(text)), "{text:?} is not in {:?}", outcome.notes);
    assert!(!outcome.notes.iter().any(|note| note.contains("not confirmed")), "{:?}", outcome.notes);
}

#[test]
fn pointers_and_a_nil_leave_hardly_more_than_the_orbits() {
    let outcome = reduced(&with_constant(MCS, "N", 4));
    notes(&outcome, "reduced by symmetry in {1, 2, 3, 4} on ");
    assert!(outcome.verdict == Verdict::Passed && (873..900).contains(&outcome.statistics.states), "{outcome:?}");
}

#[test]
fn levels_are_told_from_identities_and_the_start_need_not_be_symmetric() {
    let outcome = reduced(&with_constant(FILTER, "N", 4));
    assert!(outcome.verdict == Verdict::Passed && (19_397..20_000).contains(&outcome.statistics.states), "{outcome:?}");
}

#[test]
fn a_large_search_takes_it_up_unasked_and_a_small_one_does_not() {
    let run = |size, symmetry| outcomes(&with_constant(MCS, "N", size), options(symmetry)).remove(0);
    assert!(run(7, Symmetry::Auto).statistics.states < 100_000);
    for symmetry in [Symmetry::Auto, Symmetry::Off] {
        let small = run(4, symmetry);
        assert_eq!((small.statistics.states, small.notes), (18_944, Vec::new()));
    }
}

#[test]
fn it_is_not_taken_up_unasked_where_one_component_has_all_the_states() {
    let script = "channel put, get : {1..6}
        S(s) = #s < 6 & put?x -> S(s ^ <x>) [] #s > 0 & get!head(s) -> S(tail(s))
        assert S(<>) :[deadlock free [F]]";
    let thresholds =
        Thresholds { leaf_work: 1 << 10, symmetry_work: 1 << 12, surveyed_edges: 1 << 8, ..Thresholds::default() };
    let outcome = outcomes(script, Options { thresholds, ..options(Symmetry::Auto) }).remove(0);
    assert_eq!((outcome.statistics.states, outcome.notes), (55_987, Vec::new()));
}

#[test]
fn on_zones_it_is_taken_up_unasked_unless_one_component_has_most_of_the_states() {
    let thresholds =
        Thresholds { leaf_work: 1 << 10, symmetry_work: 1 << 12, surveyed_edges: 1 << 8, ..Thresholds::default() };
    let is_reduced = |script: &str, symmetry| {
        let outcome =
            outcomes(script, Options { thresholds, engine: Some(Engine::Zones), ..options(symmetry) }).remove(0);
        assert_eq!(outcome.verdict, Verdict::Passed);
        outcome.notes.iter().any(|note| note.contains("reduced by symmetry"))
    };
    let queue = "channel put, get : {1..5}
        S(s) = #s < 6 & put?x -> S(s ^ <x>) [] #s > 0 & get!head(s) -> S(tail(s))
        PACE = get?_ ->{30} PACE
        assert RUN({| put, get |}) [TW= S(<>) [| {| get |} |] PACE";
    assert!(!is_reduced(queue, Symmetry::Auto) && is_reduced(queue, Symmetry::On));
    assert!(is_reduced(&with_constant(FISCHER, "N", 7), Symmetry::Auto));
}

#[test]
fn threads_and_data_are_two_sorts() {
    let outcome = reduced(
        "datatype Thread = Nobody | T1 | T2 | T3
        Real = diff(Thread, {Nobody})
        channel load, store : Real.{0..2}
        channel last : Thread
        USER(t) = load.t?v -> store.t!v -> USER(t) [] store.t?_ -> USER(t)
        CELL(who, v) = load?_!v -> CELL(who, v) [] store?t?w -> CELL(t, w) [] last.who -> CELL(who, v)
        assert (||| t : Real @ USER(t)) [| {| load, store |} |] (store?t?v -> CELL(t, v)) :[deadlock free]",
    );
    notes(&outcome, "{T1, T2, T3} on last, load, store");
    notes(&outcome, "{0, 1, 2} on load, store");
}

#[test]
fn sets_in_events_and_components_that_only_renaming_tells_apart_are_permuted() {
    let sets = "Id = {1..4}\nchannel join : Id\nchannel roll : Set(Id)
        LIST(s) = join?i:diff(Id, s) -> LIST(union(s, {i})) [] roll.s -> LIST(s)
        assert LIST({}) :[deadlock free]";
    assert_eq!(reduced(sets).statistics.states, 5);
    let renamed = "channel up, down\nchannel raise, lower : {1..9}\nFLAG = up -> down -> FLAG
        assert ||| i : {1..9} @ FLAG[[up <- raise.i, down <- lower.i]] :[deadlock free]";
    assert!(reduced(renamed).statistics.states <= 11);
}

#[test]
fn a_specification_is_permuted_in_every_model_and_on_demand() {
    for model in ["T", "F", "FD", "V", "VD", "R", "RD"] {
        let script = format!(
            "channel ask, get : {{1..4}}\nONE(i) = ask.i -> get.i -> ONE(i)
            LAX(i) = ask.i -> (get.i -> LAX(i) |~| STOP)
            assert (||| i : {{1..4}} @ LAX(i)) [{model}= ||| i : {{1..4}} @ ONE(i)"
        );
        for outcome in [reduced(&script), on_demand(&script)] {
            notes(&outcome, "{1, 2, 3, 4}");
            assert!(outcome.verdict == Verdict::Passed && outcome.statistics.states <= 8, "{model}: {outcome:?}");
        }
    }
}

#[test]
fn a_counterexample_is_a_real_run_and_as_short_as_before() {
    let faulty = with_constant(MCS, "N", 4).replace("arm.p -> link.p.ahead -> granted.p", "link.p.ahead -> granted.p");
    let [plain, reduced] = [Symmetry::Off, Symmetry::On].map(|symmetry| outcomes(&faulty, options(symmetry)).remove(0));
    notes(&reduced, "reduced by symmetry");
    assert_eq!(reduced.counterexample.unwrap().steps.len(), plain.counterexample.unwrap().steps.len());
}

#[test]
fn an_event_of_a_trace_that_can_never_happen_is_not_permuted() {
    let outcome = reduced(
        "channel go, stop : {1..3}\nchannel next
        assert ((||| i : {1..3} @ go.i -> stop.i -> STOP) \\ {| go, stop |}) ||| next -> STOP :[has trace]: <next, stop.1>",
    );
    assert!(outcome.counterexample.unwrap().summary.contains("stop.1"));
}

#[test]
fn a_loop_is_unrolled_until_it_really_closes() {
    let outcome = reduced(
        "channel pass : {1..3}.{1..3}\nHOLDS(i) = pass.i?j:diff({1..3}, {i}) -> HOLDS(j)
        assert HOLDS(1) \\ Events :[divergence free]",
    );
    notes(&outcome, "{1, 2, 3}");
    let found = outcome.counterexample.unwrap();
    assert!(found.steps.len() - found.loop_start.unwrap() >= 2);
}

#[test]
fn fischer_is_reduced_on_zones_and_fails_with_times() {
    let (script, options) =
        (with_constant(FISCHER, "N", 12), Options { engine: Some(Engine::Zones), ..options(Symmetry::On) });
    let outcome = outcomes(&script, options.clone()).remove(0);
    assert!(outcome.verdict == Verdict::Passed && outcome.statistics.states < 2000, "{outcome:?}");
    let outcome = outcomes(&with_constant(&script, "E", 10), options).remove(0);
    notes(&outcome, "{1..12}");
    assert_eq!(outcome.counterexample.unwrap().end_time(), 20);
}

/// Each fails only for process 2, and would pass if a false symmetry were accepted.
#[test]
fn no_near_symmetry_hides_a_fault() {
    let prelude = "Id = {1, 2}\nchannel a, b, c : Id\nchannel bad\nexternal prioritise
        P(i) = a.i -> b.i -> STOP
        DEEP(i, n) = if n < 9 then a.i -> DEEP(i, n + 1) else i == 2 & bad -> STOP
        ONE(Q) = [] i : Id @ c.i -> Q(i)
        ALL = ONE(P)\n";
    let claims = [
        "RUN({| a, c |}) [T= ONE(\\ i @ DEEP(i, 0))",
        "RUN({| a, c, b.1 |}) [T= ALL",
        "(c?i -> a.i -> i == 1 & b.i -> STOP) [T= ALL",
        "RUN({| a, c |}) [T= ALL \\ {b.1}",
        "RUN({| a, c |}) [T= ALL [| {b.1} |] STOP",
        "RUN({| a, b, c |}) [T= ALL[[b.2 <- bad]]",
        "(c?i -> a.i -> (b.i -> STOP |~| i == 2 & b.i -> STOP)) [F= c?i -> a.i -> (b.i -> STOP |~| STOP)",
        "RUN({| a, c |}) [T= prioritise(ALL ||| RUN({a.1, a.2}), <{a.1}, {b.1}>)",
        "(ONE(\\ i @ RUN({a.i})) ||| STOP) \\ {a.2} :[divergence free]",
    ];
    for claim in claims {
        for mirrored in [claim.to_owned(), claim.replace(".1", ".#").replace(".2", ".1").replace(".#", ".2")] {
            let script = format!("{prelude}assert {mirrored}");
            for outcome in [reduced(&script), on_demand(&script)] {
                assert_eq!(outcome.verdict, Verdict::Failed, "{mirrored}");
                assert!(!outcome.notes.iter().any(|note| note.contains("not confirmed")), "{mirrored}");
            }
        }
    }
}

/// The look ahead comes to the odd state long before the search does, and a smaller group is then found.
#[test]
fn a_group_that_fails_in_a_search_on_the_side_is_not_searched_on() {
    for (odd, look_ahead_states) in [(1, 64), (4, 64), (6, 64), (4, 256), (4, 1024)] {
        let script = format!(
            "channel pick, show : {{1..6}}\nchannel go, step, x, y, z, bad
            P = pick?i -> (go -> C(i, 0) [] W(i))
            W(i) = x -> W(i) [] y -> W(i) [] z -> W(i)
            C(i, n) = show.i -> C(i, n) [] step -> if n == 40 then i == {odd} & bad -> STOP else C(i, n + 1)
            R(e, n) = n > 0 & e -> R(e, n - 1)
            assert CHAOS(diff(Events, {{bad}})) [T= P [| {{x, y, z}} |] (R(x, 14) ||| R(y, 14) ||| R(z, 14))"
        );
        let thresholds = Thresholds {
            leaf_work: 0,
            surveyed_edges: 32,
            symmetry_work: 600,
            look_ahead_states,
            ..Thresholds::default()
        };
        for symmetry in [Symmetry::Auto, Symmetry::On] {
            let options = Options { thresholds, search: SearchOrder::Auto, ..options(symmetry) };
            assert_eq!(outcomes(&script, options).remove(0).verdict, Verdict::Failed);
        }
    }
}

/// The specification is large enough to be numbered anew in mid-search.
#[test]
fn timewise_failures_are_never_reduced() {
    let script =
        "channel a : {1..3}\nchannel tock, h, k, l, never\nchannel p : {1..3}.{1..3}\nchannel b : {1..3}.{0..7}
        O(i, j, n) = a.i -> DONE [] b.j.n -> DONE [] tock -> h -> O(i, j, (n + 1) % 8)
        DONE = tock -> DONE
        R(e, n) = n > 0 & e -> R(e, n - 1)
        E(n) = never -> E(n + 1)
        TWO = (|~| x : {1..3} @ a?i:diff({1..3}, {x}) -> STOP) |~| (a?i -> STOP [] b?j?n -> STOP)
        SPEC = ((((R(k, 30) ||| R(l, 30)) \\ {k, l}) ||| E(0)) [| {never} |] STOP) /\\ TWO
        assert SPEC [FW= (p?i?j:diff({1..3}, {i}) -> O(i, j, 0)) \\ {| h, p |}";
    let thresholds = Thresholds { eager_normal_form_work: 1 << 8, ..Thresholds::default() };
    let outcome =
        outcomes(script, Options { thresholds, engine: Some(Engine::Discrete), ..options(Symmetry::On) }).remove(0);
    assert_eq!(outcome.verdict, Verdict::Failed);
    notes(&outcome, "not applied");
}

#[test]
fn an_endless_counter_does_not_put_off_the_look() {
    let script = "channel ask, enter, leave : {1..7}\nchannel up, down
        T(i) = ask.i -> up -> enter.i -> leave.i -> down -> ask.i -> enter.i -> leave.i -> T(i)
        C(n) = up -> C(n + 1) [] n > 0 & down -> C(n - 1)
        assert (||| i : {1..7} @ T(i)) [| {up, down} |] C(0) :[deadlock free]";
    notes(&outcomes(script, options(Symmetry::Auto)).remove(0), "{1..7}");
}

#[test]
fn the_result_says_what_broke_a_symmetry_that_was_asked_for() {
    let script = "channel up, down : {1, 2}\nP(i) = up.i -> if i == 1 then STOP else down.i -> P(i)
assert RUN(Events) [T= P(1) ||| P(2) :[symmetry reduce]\nassert RUN(Events) [T= P(1) ||| P(2)\n";
    let folder = Folder::with(&[("a.csp", script)]);
    let run =
        folder.run("check a.csp").exits(0).prints("symmetry reduction was not applied: 1 and 2 cannot change places");
    assert_eq!(
        run.prints("` (a.csp:2:1) then differs from its counterpart in `").out.matches("not applied").count(),
        1
    );
    assert_eq!(folder.run("check a.csp --symmetry on").out.matches("not applied").count(), 2);
    assert!(!folder.run("check a.csp --symmetry off").out.contains("not applied"));
}

#[test]
fn an_error_is_reported_as_the_plain_search_meets_it() {
    let script =
        "channel a, b : {1..3}\nP(i) = a.i -> b.(i + 3) -> STOP\nassert ||| i : {1..3} @ P(i) :[deadlock free]";
    assert_eq!(reduced(script).errors, outcomes(script, options(Symmetry::Off)).remove(0).errors);
}
