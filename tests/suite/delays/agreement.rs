//! Random timed networks with one to three open delays. What is derived must agree with ordinary checks: on a small
//! grid, and at large points on both sides of each boundary.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use regex_lite::{Captures, Regex};
use tcsp::{Options, Outcome, Script, Thresholds, Verdict};

use crate::differential::{seeds, setting};
use crate::zones::networks::Generator;

const NAMES: [&str; 3] = ["X", "Y", "Z"];
/// For one, two and three open delays: the values of each on the grid, from 0.
const GRID: [i64; 3] = [8, 5, 3];
const LARGE: i64 = 3000;
const RAYS: usize = 4;
/// A check that takes longer is left out.
const PATIENCE: Duration = Duration::from_millis(1500);
const PATIENCE_AT_A_POINT: Duration = Duration::from_millis(100);

/// With K = 1, and with the open delays still to be defined.
struct Case {
    definitions: String,
    assertion: String,
    names: &'static [&'static str],
}

fn form(rng: &mut Rng, names: &[&str]) -> String {
    let [one, other] = [0; 2].map(|_| names[rng.usize(..names.len())]);
    match rng.u8(..16) {
        0..8 => one.into(),
        8..11 => format!("({one} + {})", rng.u8(1..3)),
        11 => format!("(2 * {one})"),
        12 => format!("({one} + {other})"),
        13 => format!("({one} - {})", rng.choice(["1", other]).unwrap()),
        14 => format!("(if {one} {} {other} + 1 then {one} else 2)", rng.choice(["<", "==", ">="]).unwrap()),
        _ => format!("((3 * {one} + 4) / 3)"),
    }
}

/// Most verdicts do not depend on the delays. So for three seeds in four, cases are drawn until one seems to.
fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let varies = |case: &Case| {
        let verdicts = [[1, 1, 1], [5, 0, 2], [0, 4, 6], [3, 6, 0]]
            .map(|point| check(&case.script(&point, ""), PATIENCE_AT_A_POINT).verdict);
        verdicts.contains(&Verdict::Passed) && verdicts.contains(&Verdict::Failed)
    };
    let tries = if seed.is_multiple_of(4) { 0 } else { 12 };
    (0..tries).map(|_| draw(rng.fork())).find(varies).unwrap_or_else(|| draw(rng))
}

fn draw(mut rng: Rng) -> Case {
    let (names, kind) = (&NAMES[..rng.usize(1..=3)], rng.u8(..8));
    let mut generator = Generator { rng: rng.fork(), sectioned: kind == 0, counts_units: kind == 1 || kind == 2 };
    let delay = Regex::new(r"(u [<=>]+ )?(\d \* K)(, \d \* K)?").unwrap();
    let opened = |found: &Captures| match (found.get(1), found.get(3), rng.u8(..6)) {
        (Some(_), ..) | (.., 0..2) => found[0].to_owned(),
        (_, Some(_), 2) => format!("{}, {}", form(&mut rng, names), form(&mut rng, names)),
        (_, Some(_), _) => format!("{0}, {0} + {1}", form(&mut rng, names), form(&mut rng, names)),
        _ => form(&mut rng, names),
    };
    let mut system = delay.replace_all(&generator.definitions(), opened).into_owned();
    // A watcher makes most verdicts depend on the times.
    let (watched, limit) = (generator.event(), form(&mut rng, names));
    system += &format!("WATCH = ({watched} -> WATCH) [>{{{limit}}} (late -> STOP)\n");
    system += &format!("EARLY = ({watched} -> late -> STOP) [>{{{limit}}} STOP\n");
    if generator.sectioned {
        system = format!(
            "channel tock\ninstant(_) = {}\nTimed(instant) {{\n{system}}}\n",
            rng.choice(["0", names[0]]).unwrap()
        );
    }
    let (all, urgent) = ("{a, b, c, d}", generator.set());
    let assertion = match rng.u8(..6) {
        0 if !generator.sectioned => "SPEC [TW= SYSTEM".into(),
        1 | 2 if !generator.sectioned => {
            format!("CHAOS({all}) [TW= URGENT({all}, (SYSTEM ; STOP) [| {{{watched}}} |] WATCH)")
        }
        3 if !generator.sectioned => format!("CHAOS({all}) [TW= (SYSTEM ; STOP) [| {{{watched}}} |] EARLY"),
        4 if !generator.sectioned => {
            format!("URGENT({urgent}, SYSTEM) :[bounded response]: ({{a, d}}, {{a, b, c}}, {limit})")
        }
        _ => format!("SYSTEM :[bounded response]: ({{a, d}}, {{b, c}}, {limit})"),
    };
    let specification = generator.untimed_specification();
    Case {
        definitions: format!("channel a, b, c, d, late\nexternal prioritise\nK = 1\n{system}{specification}"),
        assertion,
        names,
    }
}

fn check(text: &str, timeout: Duration) -> Outcome {
    check_with(text, timeout, Thresholds::default())
}

fn check_with(text: &str, timeout: Duration, thresholds: Thresholds) -> Outcome {
    let script = Script::from_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let thresholds = Thresholds { variant_work: 0, ..thresholds };
    let options = Options { threads: 1, timeout: Some(timeout), thresholds, ..Options::default() };
    script.checker(options).check(script.assertions().next().unwrap())
}

impl Case {
    fn at(&self, point: &[i64], rest: &str) -> String {
        self.names.iter().zip(point).map(|(name, value)| format!("{name} = {value}\n")).join("") + rest
    }

    fn script(&self, point: &[i64], options: &str) -> String {
        self.at(point, &format!("{}assert {}{options}", self.definitions, self.assertion))
    }

    fn satisfies(&self, point: &[i64], condition: &str) -> bool {
        check(&self.at(point, &format!("assert {condition}")), PATIENCE).verdict == Verdict::Passed
    }

    /// Neighbouring points at which a condition differs, found by halving between random ones.
    fn beside_boundaries(&self, rng: &mut Rng, condition: &str) -> Vec<Vec<i64>> {
        let mut random = || {
            self.names.iter().map(|_| rng.i64(..).rem_euclid(if rng.u8(..4) == 0 { 4 } else { LARGE })).collect_vec()
        };
        let mut points = Vec::new();
        for _ in 0..RAYS {
            let mut ends = [random(), random()];
            let first = self.satisfies(&ends[0], condition);
            let differ = first != self.satisfies(&ends[1], condition);
            while differ && ends[0].iter().zip(&ends[1]).any(|(a, b)| a.abs_diff(*b) > 1) {
                let middle = ends[0].iter().zip(&ends[1]).map(|(a, b)| a.midpoint(*b)).collect_vec();
                let side = usize::from(self.satisfies(&middle, condition) != first);
                ends[side] = middle;
            }
            points.extend(ends.into_iter().take(1 + usize::from(differ)));
        }
        points
    }
}

/// What a note says after these words, up to any remark.
fn stated<'a>(outcome: &'a Outcome, words: &str) -> Option<&'a str> {
    outcome.notes.iter().find_map(|note| note.strip_prefix(words)?.split(',').next())
}

/// Gives the number of points that were compared.
fn compare(case: &Case, derived: &Outcome, seed: u64) -> usize {
    let holding = derived.open.condition.as_deref().or(stated(derived, "holds when ")).unwrap_or("false");
    let (given, mut rng) = (stated(derived, "given that ").unwrap_or("true"), Rng::with_seed(seed));
    let failing = derived.open.condition.as_ref().map(|condition| format!("not ({condition})"));
    let failing = failing.as_deref().or(stated(derived, "fails when ")).unwrap_or("false");
    let (claimed, holding) = (holding, format!("({given}) and ({holding})"));
    let failing = format!("not ({given}) or ({failing})");
    let grid = case.names.iter().map(|_| 0..GRID[case.names.len() - 1]).multi_cartesian_product();
    let mut compared = 0;
    for point in grid.chain(case.beside_boundaries(&mut rng, &holding)) {
        let text = case.script(&point, "");
        let ordinary = check(&text, PATIENCE_AT_A_POINT);
        let agrees = match ordinary.verdict {
            Verdict::Inconclusive => continue,
            Verdict::Passed => !case.satisfies(&point, &failing),
            Verdict::Failed => derived.verdict != Verdict::Passed && !case.satisfies(&point, claimed),
            Verdict::Error => !case.satisfies(&point, &holding) && is_about_a_delay(&ordinary),
        };
        assert!(agrees, "seed {seed}\n{text}\n{:?} {:?}\nbut {:?}", ordinary.verdict, ordinary.errors, derived.notes);
        compared += 1;
    }
    compared
}

fn is_about_a_delay(outcome: &Outcome) -> bool {
    ["negative", "needs 0 <= lo <= hi"].iter().any(|words| outcome.errors[0].message.contains(words))
}

#[test]
fn derived_conditions_agree_with_ordinary_checks() {
    let (mut kinds, mut points) = (Vec::new(), 0);
    let count = setting("TCSP_CASES", 32);
    for seed in seeds().take(count as usize) {
        let case = case(seed);
        let text = case.script(&[0; 3], &format!(" :[for any]: {}", case.names.join(", ")));
        let first_polyhedra = [2, 16, 400][seed as usize % 3];
        let derived = check_with(&text, PATIENCE, Thresholds { first_polyhedra, ..Thresholds::default() });
        kinds.push(match (derived.verdict, derived.open.condition.as_deref()) {
            (Verdict::Error, _) => {
                assert!(is_about_a_delay(&derived), "seed {seed}\n{text}\n{:?}", derived.errors);
                "malformed"
            }
            _ if derived.notes.iter().any(|note| note.contains("does not use")) => continue,
            (Verdict::Inconclusive, None) => "inconclusive",
            (_, None) => "partly undecided",
            (_, Some("true")) => "always",
            (_, Some("false")) => "never",
            _ => "conditional",
        });
        if derived.open.condition.is_none() {
            println!("seed {seed} has no exact condition: {:?}\n{text}", derived.notes.last());
        }
        points += compare(&case, &derived, seed);
    }
    let kinds = kinds.into_iter().counts();
    println!("{kinds:?}, compared at {points} points");
    assert!(
        ["always", "never", "conditional"]
            .iter()
            .all(|kind| kinds.get(kind).is_some_and(|&found| found as u64 > count / 20))
    );
}
