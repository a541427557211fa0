//! Random scripts give the very same outcomes in one memory, on disk, on three processes, and on both.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tcsp::{Cluster, ClusterWorker, Engine, Options, Outcome, Script, Thresholds, Verdict};

use crate::differential::setup::Setup;
use crate::differential::{cases, setting};
use crate::reference::generate::{Dialect, ltl_script, script};
use crate::symmetry::random::symmetric_script;

const KEY: &str = "a secret";

/// Two workers, which last as long as the tests do. The second has a disk and two threads.
fn cluster() -> Cluster {
    let start = |options: Options| {
        let worker = Arc::new(ClusterWorker::bind("127.0.0.1:0", KEY, options).unwrap());
        let address = worker.address().unwrap().to_string();
        std::thread::spawn(move || worker.serve(|_| {}));
        address
    };
    let plain = Options { threads: 1, ..Options::default() };
    let addresses = [start(plain.clone()), start(Options { threads: 2, disk: Some(std::env::temp_dir()), ..plain })];
    Cluster::connect(&addresses, KEY).unwrap()
}

/// All that a user sees of an outcome, but for its time.
fn shown(outcome: &Outcome) -> String {
    let Outcome { verdict, engine, statistics, notes, worst_latency, errors, counterexample, .. } = outcome;
    let run = counterexample.as_ref().map(|found| (&found.summary, &found.steps, found.loop_start));
    format!("{verdict:?} {engine:?} {statistics:?} {notes:?} {worst_latency:?} {errors:?} {run:?}")
}

/// Settings under which even a tiny search spills, is divided and is peeled. Half of them expand all leaves on demand.
fn options(rng: &mut Rng) -> (Setup, Options) {
    let setup = Setup::random((rng.u8(..4) > 0).then_some(Engine::Discrete), rng);
    let options = Options { disk: None, ..setup.options() };
    let thresholds = Thresholds {
        spilled_states: rng.u64(..12),
        divided_level: rng.u64(..3),
        gathered_states: rng.u64(..2),
        depth_first_states: u64::MAX,
        leaf_work: if rng.bool() { 0 } else { options.thresholds.leaf_work },
        ..options.thresholds
    };
    (setup, Options { thresholds, ..options })
}

/// Gives the numbers of assertions that were compared, and of those that failed.
fn compare(text: &str, cluster: &Cluster, seed: u64, rng: &mut Rng) -> [u64; 2] {
    let (script, (setup, options)) = (Script::from_text(text).unwrap(), options(rng));
    let mut alone = script.checker(Options { timeout: Some(Duration::from_millis(200)), ..options.clone() });
    let is_small = |outcome: &Outcome| outcome.elapsed.as_millis() < 150 && outcome.statistics.transitions < 5000;
    let expected = script.assertions().map(|assertion| alone.check(assertion));
    let expected: Vec<_> = expected.take_while(|it| it.verdict != Verdict::Inconclusive && is_small(it)).collect();
    let on_disk = Options { disk: Some(std::env::temp_dir()), ..options.clone() };
    let mut shared = cluster.checker(&script, if rng.bool() { on_disk.clone() } else { options.clone() });
    let mut spilled = script.checker(on_disk);
    for (assertion, expected) in script.assertions().zip(&expected) {
        for (place, outcome) in [("on disk", spilled.check(assertion)), ("in a cluster", shared.check(assertion))] {
            let (line, reason, thresholds) = (script.line(assertion.span), &outcome.reason, options.thresholds);
            assert_eq!(
                shown(&outcome),
                shown(expected),
                "{place}, seed {seed}, line {line}: {reason:?}\n{setup}\n{thresholds:?}\n{text}"
            );
        }
    }
    [expected.len() as u64, expected.iter().filter(|outcome| outcome.counterexample.is_some()).count() as u64]
}

fn compare_many(wanted: u64, write: impl Fn(u64, &mut Rng) -> String) {
    let (cluster, mut counts) = (cluster(), [0, 0]);
    for seed in setting("TCSP_SEED", 0).. {
        let mut rng = Rng::with_seed(seed);
        let more = compare(&write(seed, &mut rng), &cluster, seed, &mut rng);
        counts = [counts[0] + more[0], counts[1] + more[1]];
        if counts[0] >= wanted {
            break;
        }
    }
    println!("{} assertions compared, {} with counterexamples", counts[0], counts[1]);
    assert!(counts[1] > 0 && counts[1] < counts[0]);
}

const DIALECTS: [Dialect; 4] = [Dialect::Untimed, Dialect::Networks, Dialect::Timed, Dialect::Sections];

#[test]
fn outcomes_do_not_depend_on_where_the_states_lie() {
    compare_many(cases() / 5, |seed, _| script(seed, DIALECTS[seed as usize % 4]).to_string());
}

#[test]
fn nor_do_those_of_formulas() {
    compare_many(cases() / 10, |seed, _| ltl_script(seed, DIALECTS[seed as usize % 4]).to_string());
}

#[test]
fn nor_do_those_of_symmetric_scripts() {
    compare_many(cases() / 40, |_, rng| symmetric_script(rng).0);
}

#[test]
fn a_large_depth_first_search_is_handed_to_the_cluster() {
    let script = Script::from_text(&super::COUNTERS.replace("[F]]", "[F]] :[partial order reduce]")).unwrap();
    let thresholds = Thresholds { depth_first_states: 3, divided_level: 0, ..Thresholds::default() };
    let options = Options { thresholds, engine: Some(Engine::Discrete), ..Options::default() };
    let assertion = script.assertions().next().unwrap();
    let (alone, shared) =
        (script.checker(options.clone()).check(assertion), cluster().checker(&script, options).check(assertion));
    assert_eq!((shared.verdict, shared.statistics.states), (Verdict::Passed, alone.statistics.states));
}

#[test]
fn a_loop_through_the_level_after_a_flaw_is_found_wherever_that_lies() {
    let text = "channel a, b, h
LOOP = h -> h -> h -> LOOP
assert (a -> b -> STOP [] b -> LOOP) \\ {h} :[deadlock free]";
    let cluster = cluster();
    let failures = (0..20).map(|seed| compare(text, &cluster, seed, &mut Rng::with_seed(seed))[1]);
    assert!(failures.sum::<u64>() > 0);
}
