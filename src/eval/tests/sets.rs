use std::collections::BTreeSet;

use super::*;

const CHANNELS: &str = "
datatype Kind = Plain | Tagged.{0..2}
channel a
channel b : {0..2}.Kind
channel c : Kind.Bool
channel huge : {0..999999}.{0..999999}
Small = {| a, b, c |}
";

/// Every event of `Small`, in the script's order.
fn small_events() -> Vec<String> {
    let kinds = ["Plain", "Tagged.0", "Tagged.1", "Tagged.2"];
    let on_b = (0..3).flat_map(|n| kinds.map(|kind| format!("b.{n}.{kind}")));
    let on_c = kinds.into_iter().flat_map(|kind| [false, true].map(|truth| format!("c.{kind}.{truth}")));
    ["a".to_string()].into_iter().chain(on_b).chain(on_c).collect()
}

/// A set as an expression, and the places of its members in some universe.
type Sample = (String, BTreeSet<usize>);

fn combination(random: &mut fastrand::Rng, depth: u32, leaf: &dyn Fn(&mut fastrand::Rng) -> Sample) -> Sample {
    if depth == 0 {
        return leaf(random);
    }
    let [(left, a), (right, b)] = [0; 2].map(|_| {
        let depth = random.u32(..depth);
        combination(random, depth, leaf)
    });
    match random.u8(..4) {
        0 => (format!("union({left}, {right})"), &a | &b),
        1 => (format!("Union({{{left}, {right}}})"), &a | &b),
        2 => (format!("inter({left}, {right})"), &a & &b),
        _ => (format!("diff({left}, {right})"), &a - &b),
    }
}

/// Compares random unions, intersections and differences with those of plain sets.
fn check_algebra(universe: &[String], leaf: &dyn Fn(&mut fastrand::Rng) -> Sample) {
    for seed in 0..150 {
        let (set, places) = combination(&mut fastrand::Rng::with_seed(seed), 4, leaf);
        let members = places.iter().map(|&place| universe[place].as_str()).collect::<Vec<_>>().join(", ");
        let script = format!("{CHANNELS}\nS = {set}\nListed = {{ {members} }}\nAll = < {} >", universe.join(", "));
        let text = "(card(S), S == Listed, card({S, Listed}), seq(S) == <x | x <- All, member(x, S)>)";
        let shown = Session::new(&script).show(text).expect(&set);
        assert_eq!(shown, format!("({}, true, 1, true)", places.len()), "seed {seed}: {set}");
    }
}

fn some_of(random: &mut fastrand::Rng, universe: &[String]) -> Sample {
    let places: BTreeSet<usize> = (0..random.usize(..12)).map(|_| random.usize(..universe.len())).collect();
    (format!("{{ {} }}", places.iter().map(|&place| universe[place].as_str()).collect::<Vec<_>>().join(", ")), places)
}

#[test]
fn sets_of_events_obey_the_algebra() {
    let universe = small_events();
    check_algebra(&universe, &|random| {
        if random.u8(..3) == 0 {
            return some_of(random, &universe);
        }
        let parts: Vec<&str> = universe[random.usize(..universe.len())].split('.').collect();
        let prefix = parts[..=random.usize(..parts.len())].join(".");
        let places = (0..universe.len()).filter(|&place| universe[place].starts_with(&prefix)).collect();
        (format!("{{| {prefix} |}}"), places)
    });
}

#[test]
fn sets_of_integers_obey_the_algebra() {
    let universe: Vec<String> = (-3..70).map(|n| n.to_string()).collect();
    check_algebra(&universe, &|random| {
        let (first, last) = (random.usize(..universe.len()), random.usize(..universe.len()));
        let range = (format!("{{ {}..{} }}", universe[first], universe[last]), (first..=last).collect());
        if random.bool() { range } else { some_of(random, &universe) }
    });
}

#[test]
fn sets_of_sets_obey_the_algebra() {
    let universe = ["{}", "{0}", "{0, 1}", "{0, 1, 2}", "{0, 2}", "{1}", "{1, 2}", "{2}"].map(String::from);
    check_algebra(&universe, &|random| {
        let whole = &universe[random.usize(..universe.len())];
        let inside = |place: &usize| universe[*place].chars().filter(char::is_ascii_digit).all(|n| whole.contains(n));
        let subsets = (format!("Set({whole})"), (0..universe.len()).filter(inside).collect());
        if random.bool() { subsets } else { some_of(random, &universe) }
    });
}

#[test]
fn large_and_infinite_sets_are_not_listed() {
    assert_values(
        CHANNELS,
        &[
            ("card(diff(Events, {| huge.5, a |}))", "999999000020"),
            ("member(huge.5.6, Union({{| huge.i |} | i <- {4..6}}))", "true"),
            ("{| huge.5 |} < Events", "true"),
            ("card({0..2000000000})", "2000000001"),
            ("(member({3, 60}, Set({1..64})), member({0}, Set({1..64})))", "(true, false)"),
            ("(member(<2, 1>, Seq({1, 2})), member(<3>, Seq({1, 2})))", "(true, false)"),
            ("member(<>, diff(Seq({1}), {<>}))", "false"),
            ("(diff(Int, {0..}), diff({0..}, {0..9}), union({5..}, Int))", "(diff(Int, {0..}), {10..}, Int)"),
            ("(Seq({}), empty(Seq({1})), Seq({1}) == Seq({1, 2}))", "({<>}, false, false)"),
        ],
    );
}

#[test]
fn a_field_may_be_part_of_its_own_datatype() {
    let script = "datatype Job = Idle | Busy.{0, 1} | Held.Active\nActive = diff(Job, union({Idle}, {| Held |}))";
    assert_values(script, &[("Active", "{Busy.0, Busy.1}"), ("card(Job)", "5")]);
    assert_values(script, &[("Job", "{Idle, Busy.0, Busy.1, Held.Busy.0, Held.Busy.1}")]);
}

#[test]
fn equal_event_sets_have_one_id() {
    let mut session = Session::new(CHANNELS);
    let small = session.event_set("diff(Events, {| huge |})");
    assert_eq!(session.event_set(&format!("{{{}}}", small_events().join(", "))), small);
    assert_eq!(session.event_set("union({| huge |}, diff(Events, {| huge |}))"), session.event_set("Events"));
}

#[test]
fn event_sets_answer_without_listing() {
    let mut session = Session::new(CHANNELS);
    let set = session.event_set("diff({| huge, c.Tagged |}, {| huge.1 |})");
    assert_eq!(session.evaluator.size_hint(set), Some(999_999_000_006));
    for (text, expected) in [("huge.2.1", true), ("huge.1.2", false), ("c.Tagged.0.true", true), ("a", false)] {
        let event = session.event(text);
        for _ in 0..2 {
            assert_eq!(session.evaluator.contains(set, event).ok(), Some(expected), "{text}");
        }
    }
    assert_eq!(session.evaluator.contains(set, Event::TICK).ok(), Some(false));
    let error = session.evaluator.members(set).expect_err("too many to list");
    assert!(session.describe(&error).contains("more than 20000000 members"));
    let small = session.event_set("Small");
    let members = session.evaluator.members(small).expect("few enough to list");
    assert_eq!(members.iter().map(|&event| session.evaluator.event_name(event)).collect::<Vec<_>>(), small_events());
}
