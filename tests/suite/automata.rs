//! `tcsp graph` on timed processes. The automaton is read back from its listing, and run beside the unit-by-unit graph.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use regex_lite::Regex;

use crate::program::{Folder, Run};

const SCRIPT: &str = "
channel a, b, c
external prioritise
D = 1
POLLER = WAIT(D) ; c -> POLLER
SERVER = a -> ((b -> SERVER) [>{5 * D} (WAIT_BETWEEN(D, 3 * D) ; SERVER))
";

/// Above every delay of a random process, so that a clock need not count further.
const CEILING: i64 = 5;

fn graph(process: &str, options: &str) -> Run {
    let folder = Folder::with(&[("timed.csp", SCRIPT)]);
    Run::of(folder.command(&format!("graph timed.csp {options}")).arg(process))
}

fn listing(process: &str, options: &str) -> String {
    graph(process, &format!("--format text {options}")).exits(0).out
}

/// A location or a state, with the values of any clocks.
type Point = (usize, BTreeMap<String, i64>);
type Successors<'a> = &'a dyn Fn(&Point) -> Vec<(String, Point)>;

fn holds(conjunction: &str, clocks: &BTreeMap<String, i64>) -> bool {
    conjunction.trim_matches(['[', ']']).split(" ∧ ").all(|comparison| {
        let words: Vec<&str> = comparison.split(' ').collect();
        let (value, bound) = (clocks[words[0]], words[2].parse().unwrap());
        if words[1] == "≥" { value >= bound } else { value <= bound }
    })
}

/// The transitions that the manual gives to a listing, in the labels of `aut`.
fn automaton_successors(locations: &[Vec<&str>], (location, clocks): &Point) -> Vec<(String, Point)> {
    let (heading, arrows) = locations[*location].split_first().unwrap();
    let later: BTreeMap<_, _> = clocks.iter().map(|(name, value)| (name.clone(), CEILING.min(value + 1))).collect();
    let may_wait = match heading.split_once("  ") {
        None => !heading.ends_with(": Ω"),
        Some((_, invariant)) => invariant != "no delay" && invariant.split(" ∨ ").any(|way| holds(way, &later)),
    };
    let mut successors = Vec::from_iter(may_wait.then(|| ("time".into(), (*location, later))));
    for (text, target) in arrows.iter().map(|arrow| arrow.trim().split_once(" → ").unwrap()) {
        let parts: Vec<&str> = text.split("  ").collect();
        let mut after = clocks.clone();
        for (clock, source) in parts.iter().flat_map(|part| part.split(", ")).filter_map(|it| it.split_once(" := ")) {
            after.insert(clock.into(), if source == "0" { 0 } else { clocks[source] });
        }
        let label = |event: &str| match event {
            "✓" => "tick".into(),
            _ if event == "expiry" || event.starts_with('τ') => "tau".into(),
            _ => event.to_owned(),
        };
        if parts.iter().all(|part| !part.starts_with('[') || holds(part, clocks)) {
            successors
                .extend(parts[0].split(", ").map(|event| (label(event), (target.parse().unwrap(), after.clone()))));
        }
    }
    successors
}

/// For each event or delay that is possible after any τs, the points to which it leads.
fn afters(successors: Successors, points: &BTreeSet<Point>) -> BTreeMap<String, BTreeSet<Point>> {
    let (mut seen, mut pending) = (points.clone(), Vec::from_iter(points.clone()));
    let mut afters: BTreeMap<String, BTreeSet<Point>> = BTreeMap::new();
    while let Some(point) = pending.pop() {
        for (label, next) in successors(&point) {
            if label != "tau" {
                afters.entry(label).or_default().insert(next);
            } else if seen.insert(next.clone()) {
                pending.push(next);
            }
        }
    }
    afters
}

#[track_caller]
fn assert_same_timed_traces(process: &str) {
    let (text, aut) = (listing(process, ""), graph(process, "--format aut").exits(0).out);
    let lines: Vec<&str> = text.lines().collect();
    let locations: Vec<Vec<&str>> = lines.chunk_by(|_, next| next.starts_with(' ')).map(<[_]>::to_vec).collect();
    let edges: Vec<Vec<&str>> =
        aut.lines().skip(1).map(|line| line.trim_matches(['(', ')']).split(", ").collect()).collect();
    let units = |(state, _): &Point| {
        let own = edges.iter().filter(|edge| edge[0].parse() == Ok(*state));
        own.map(|edge| (edge[1].trim_matches('"').to_owned(), (edge[2].parse().unwrap(), BTreeMap::new()))).collect()
    };
    let clocks =
        Regex::new(r"\b(x\d*|y|z)\b").unwrap().find_iter(&text).map(|name| (name.as_str().into(), 0)).collect();
    let (mut pending, mut seen) =
        (vec![(BTreeSet::from([(0, clocks)]), BTreeSet::from([(0, BTreeMap::new())]))], HashSet::new());
    while let Some((drawn, counted)) = pending.pop() {
        let (drawn, counted) =
            (afters(&|point| automaton_successors(&locations, point), &drawn), afters(&units, &counted));
        assert!(drawn.keys().eq(counted.keys()), "{process} is drawn as\n{text}");
        pending.extend(drawn.into_values().zip(counted.into_values()).filter(|pair| seen.insert(pair.clone())));
    }
}

pub fn random_process(random: &mut fastrand::Rng, depth: u32) -> String {
    let (event, delay, other) = (["a", "b", "c"][random.usize(..3)], random.i64(0..3), random.i64(1..3));
    if depth == 0 {
        return ["STOP", "SKIP", "a -> STOP", "WAIT(1)", "WAIT(3) ; b -> STOP", "WAIT(2) ; TIMESTOP"]
            [random.usize(..6)]
        .into();
    }
    let [left, right] = [(); 2].map(|()| format!("({})", random_process(random, depth - 1)));
    match random.u8(..12) {
        0 => format!("{event} ->{{{delay}}} {left}"),
        1 => format!("WAIT_BETWEEN({delay}, {}) ; {event} -> {left}", delay + other),
        2 => format!("{left} [>{{{other}}} {right}"),
        3 => format!("{left} /\\{{{other}}} {right}"),
        4 => format!("{left} [| {{{event}}} |] {right}"),
        5 => format!("{left} \\ {{{event}}}"),
        6 => format!("URGENT({{{event}}}, {left})"),
        7 => format!("{left} ; {right}"),
        8 => format!("{left} |~| {right}"),
        9 => format!("prioritise({left} [] {right}, <{{}}, {{a}}, {{b}}>)"),
        10 => format!("{event}@u -> if u < {other} then {left} else {right}"),
        _ => format!("{left} [] {right}"),
    }
}

#[test]
fn an_automaton_has_the_timed_traces_of_its_process() {
    for process in [
        "POLLER ||| CHAOS({a})",
        "((WAIT_BETWEEN(1, 4) ; a -> STOP) [| {a} |] (WAIT(2) ; a -> b -> STOP)) \\ {a}",
        "let P = (WAIT(1) ; a -> STOP) [] (WAIT(3) ; b -> P) [] (WAIT(2) ; c ->{1} P) within URGENT({b}, P)",
    ] {
        assert_same_timed_traces(process);
    }
    let cases = std::env::var("TCSP_CASES").map_or(60, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        assert_same_timed_traces(&format!("WAIT(0) ; ({})", random_process(&mut fastrand::Rng::with_seed(seed), 3)));
    }
}

#[test]
fn longer_delays_change_only_the_numbers() {
    let process = "URGENT({c}, POLLER) ||| SERVER";
    assert_eq!(listing(process, "-D D=1000000000").replace("000000000", ""), listing(process, "-D D=1"));
    graph(process, "-D D=1000000000 --format svg").exits(0);
    graph(process, "-D D=1000000000 --format svg --time units").refuses("too large to draw");
}

#[test]
fn a_move_that_the_clocks_rule_out_is_not_drawn() {
    let race = |delay| listing(&format!("((WAIT(3) ; a -> STOP) [] (WAIT({delay}) ; b -> c -> STOP)) \\ {{a}}"), "");
    assert!(race(3).contains("b  [y ≥ 3]") && race(3).contains("c → "));
    assert!(!race(4).contains("b  [") && !race(4).contains("c → "));
}

#[test]
fn a_move_that_is_too_far_off_to_decide_is_marked() {
    let text =
        |delay| listing(&format!("URGENT({{c}}, POLLER) ||| (WAIT({delay}) ; a -> STOP) \\ {{a}}"), "--max-states 5");
    assert!(text(1000).contains("τ a  [y ≥ 1000] → 1"));
    assert!(text(1000000000).contains("τ a  [y ≥ 1000000000]  (perhaps never) → 1"));
}

#[test]
fn a_hidden_event_has_the_name_under_which_it_is_hidden() {
    assert!(listing("(((a ->{2} STOP) ||| STOP)[[a <- b]] ||| STOP) \\ {b}", "").contains("τ b  x := 0"));
    assert!(listing("c -> ((WAIT(2) ; (a -> STOP [] b -> STOP)) \\ {a, b})", "").contains("τ a, τ b  [x ≥ 2]"));
}

#[test]
fn what_zones_decline_is_drawn_in_units() {
    assert!(listing("(a@u -> WAIT(u) ; STOP) [>{2} STOP", "").contains("+1 → "));
    graph("a@u -> WAIT(u) ; STOP", "--format svg").refuses("its time is counted in units, since");
    graph("SERVER", "--format aut --time clocks").refuses("has no clocks");
}
