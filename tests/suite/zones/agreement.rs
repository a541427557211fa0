//! Random timed networks, on both engines and in several units of time.

use std::time::Duration;

use fastrand::Rng;
use tcsp::{Engine, Options, Outcome, Verdict};

use super::networks::Generator;
use crate::differential::{cases, seeds};
use crate::program::outcomes;

const SCALE: i64 = 1_000_003;

impl Generator {
    /// Its verdicts do not depend on the unit, unless `counts_units`.
    fn properties(&mut self) -> String {
        let trace: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.event()).collect();
        format!(
            "channel a, b, c, d\nexternal prioritise\n{}{}
            LIVE = (|~| x : {{{}, {}}} @ x -> LIVE [] {} -> LIVE) |~| SKIP |~| (ANY [> LIVE)
            ANY = [] x : Events @ x -> (LIVE |~| {})
            assert SPEC [TW= SYSTEM
            assert LIVE [FW= SYSTEM
            assert SYSTEM [TW= P0
            assert P0 ||| P1 [TW= SYSTEM
            assert SYSTEM ||| WAIT(K) :[has trace]: <{}>
            assert SYSTEM ||| WAIT(K) :[deadlock free [F]]
            assert SYSTEM [] (WAIT(K) ; STOP) :[deadlock free]
            assert SYSTEM ; WAIT(K) :[divergence free]
            assert SYSTEM :[zeno free]
            assert SYSTEM :[timelock free]
            assert SYSTEM :[bounded response]: ({{a}}, {{b, c}}, {} * K)
            assert SYSTEM :[bounded response]: ({{a, b}}, {{b, c}})",
            self.definitions(),
            self.untimed_specification(),
            self.event(),
            self.event(),
            self.event(),
            self.rng.choice(["LIVE", "CHAOS(Events)"]).unwrap(),
            trace.join(", "),
            self.rng.u8(..6),
        )
    }

    /// Between a network and a copy in which one delay differs, so that the two are alike for a long way.
    fn refinements(&mut self) -> String {
        let system = self.definitions();
        let mut copy = system.replace("P0", "Q0").replace("P1", "Q1").replace("P2", "Q2").replace("SYSTEM", "COPY");
        let delays: Vec<_> =
            copy.match_indices(" * K").map(|(end, _)| end).filter(|&end| !copy[end + 4..].starts_with(',')).collect();
        if let Some(end) = self.rng.choice(delays) {
            copy.insert_str(end + 4, self.rng.choice([" + 1", " + K"]).unwrap());
        }
        let (hidden, models) = (self.set(), if self.sectioned { &["T"][..] } else { &["T", "F", "FD"] });
        let wrapped = |name| {
            if self.sectioned { format!("timed_priority({name})") } else { format!("({name} [] WAIT(K) ; STOP)") }
        };
        let mut text = format!("{system}{copy}ONE = {}\nOTHER = {}\n", wrapped("SYSTEM"), wrapped("COPY"));
        if self.sectioned {
            text = format!("channel tock\ninstant(_) = 0\nTimed(instant) {{\n{text}}}\n");
        }
        for model in models {
            text += &format!("assert ONE [{model}= OTHER\nassert OTHER \\ {hidden} [{model}= ONE \\ {hidden}\n");
        }
        format!("channel a, b, c, d\nexternal prioritise\n{text}")
    }

    fn hidden_tocks(&mut self) -> String {
        format!(
            "channel a, b, c, d, tock\ninstant(_) = 0\nTimed(instant) {{\n{}PROMPT = timed_priority(SYSTEM)\n}}\n{}
            assert SPEC [T= PROMPT \\ {{tock}}
            assert SPEC [T= PROMPT \\ {{tock, d}}
            assert SYSTEM :[timelock free]",
            self.definitions(),
            self.untimed_specification(),
        )
    }
}

/// Some random specifications have huge sets of states. An assertion is left out if it takes an engine longer than this.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
struct Family {
    script: fn(&mut Generator) -> String,
    sectioned: bool,
    counts_units: bool,
    /// Each is a unit for the discrete engine, and one for zones that must give the same answers.
    units: &'static [(i64, i64)],
}

fn checked(script: &str, unit: i64, engine: Engine) -> Vec<Outcome> {
    let options = Options { threads: 1, engine: Some(engine), timeout: Some(PATIENCE), ..Options::default() };
    outcomes(&format!("K = {unit}\n{script}"), options)
}

/// Compares so many scripts for each thousand `TCSP_CASES`, and requires each assertion to have both verdicts often.
fn compare(Family { script, sectioned, counts_units, units }: Family, per_thousand: u64) {
    let (mut verdicts, mut left_out) = (Vec::<[u64; 2]>::new(), 0);
    for seed in seeds().take((cases() * per_thousand / 1000) as usize) {
        let script = script(&mut Generator { rng: Rng::with_seed(seed), sectioned, counts_units });
        for &(unit, finer) in units {
            let both = checked(&script, unit, Engine::Discrete).into_iter().zip(checked(&script, finer, Engine::Zones));
            for (number, (counted, zones)) in both.enumerate() {
                verdicts.resize(verdicts.len().max(number + 1), [0; 2]);
                if [counted.verdict, zones.verdict].contains(&Verdict::Inconclusive) {
                    left_out += 1;
                    continue;
                }
                assert!(
                    agree(&counted, &zones, finer / unit),
                    "seed {seed}, assertion {number}\nK = {finer}\n{script}\n{counted:?}\n{zones:?}"
                );
                verdicts[number][usize::from(zones.verdict == Verdict::Passed)] += 1;
            }
        }
    }
    let total: u64 = verdicts.iter().flatten().sum();
    println!("{total} assertions agree and {left_out} were left out; failed and passed: {verdicts:?}");
    assert!(left_out < total && verdicts.iter().all(|&[failed, passed]| failed.min(passed) >= (failed + passed) / 30));
}

/// Each counterexample must have been replayed. To confirm its fault may take too long, for a timed specification.
fn agree(counted: &Outcome, zones: &Outcome, scale: i64) -> bool {
    let is_replayed =
        |note: &String| !note.contains("not confirmed") || note.contains("was replayed") || note.contains("time limit");
    let same_latency = zones.worst_latency == counted.worst_latency.map(|latency| latency * scale);
    zones.verdict == counted.verdict
        && zones.verdict != Verdict::Error
        && (zones.verdict == Verdict::Failed || same_latency)
        && zones.notes.iter().all(is_replayed)
}

const PROPERTIES: Family =
    Family { script: Generator::properties, sectioned: false, counts_units: false, units: &[(1, 1), (1, SCALE)] };
const REFINEMENTS: Family = Family { script: Generator::refinements, units: &[(1, 1), (3, 3)], ..PROPERTIES };

#[test]
fn engines_agree_on_timed_networks() {
    compare(PROPERTIES, 40);
}

#[test]
fn engines_agree_on_timed_sections() {
    compare(Family { script: Generator::hidden_tocks, sectioned: true, ..PROPERTIES }, 25);
}

#[test]
fn engines_agree_under_priority_and_timed_prefixes() {
    compare(Family { counts_units: true, units: REFINEMENTS.units, ..PROPERTIES }, 20);
}

#[test]
fn engines_agree_on_timed_refinements() {
    compare(REFINEMENTS, 10);
}

#[test]
fn engines_agree_on_timed_refinements_under_priority_and_timed_prefixes() {
    compare(Family { counts_units: true, ..REFINEMENTS }, 10);
}

#[test]
fn engines_agree_on_the_traces_of_timed_sections() {
    compare(Family { sectioned: true, counts_units: true, ..REFINEMENTS }, 10);
}
