//! Decision diagrams against the explicit search, in more than the verdict.

use fastrand::Rng;
use tcsp::{Engine, Options, Outcome, Script, SearchOrder, Symmetry, Thresholds, Verdict};

use crate::differential::setup::Setup;
use crate::differential::ways::diagrams_apply;
use crate::differential::{cases, seeds};
use crate::reference::generate::{self, Dialect};
use crate::reference::verdict::Judge;

/// Random settings, but none by which the explicit search would skip states, or merge those of the specification late.
fn options(rng: &mut Rng) -> Options {
    let random = Setup::random(None, rng).options();
    let eager_normal_form_work = Thresholds::default().eager_normal_form_work;
    let thresholds = Thresholds { picking_leaves: usize::MAX, eager_normal_form_work, ..random.thresholds };
    Options { threads: 1, search: SearchOrder::Breadth, symmetry: Symmetry::Off, thresholds, ..random }
}

/// That of a counterexample with no loop. The stem of a loop grows in replay, until the terms repeat as the states do.
fn length(outcome: &Outcome) -> Option<usize> {
    outcome.counterexample.as_ref().filter(|found| found.loop_start.is_none()).map(|found| found.steps.len())
}

/// Compares the engines on `count` scripts, which all must be small.
fn compare(count: u64, script: impl Fn(u64) -> String) {
    let (mut counted, mut measured) = (0, 0);
    for seed in seeds().take(count as usize) {
        let (text, options) = (script(seed), options(&mut Rng::with_seed(!seed)));
        let loaded = Script::from_text(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        for (number, assertion) in loaded.assertions().enumerate() {
            // Rows that earlier assertions leave behind can make a model of other states.
            let [listed, symbolic] = &[Engine::Discrete, Engine::Diagrams]
                .map(|engine| loaded.checker(Options { engine: Some(engine), ..options.clone() }).check(assertion));
            let context = || {
                format!("seed {seed}, assertion {number}\n{:?}\n{text}\n{listed:?}\n{symbolic:?}", options.thresholds)
            };
            assert_eq!(symbolic.verdict, listed.verdict, "{}", context());
            assert!(matches!(symbolic.verdict, Verdict::Passed | Verdict::Failed), "{}", context());
            assert!(!symbolic.notes.iter().any(|note| note.contains("not confirmed")), "{}", context());
            if let Some(states) = &symbolic.represented_states {
                assert_eq!(*states, listed.statistics.states.to_string(), "{}", context());
                counted += 1;
            }
            if let (Some(own), Some(other)) = (length(symbolic), length(listed)) {
                assert_eq!(own, other, "{}", context());
                measured += 1;
            }
        }
    }
    println!("{count} scripts: {counted} counts and {measured} lengths compared");
    assert!(counted > count / 4 && measured > count / 4);
}

#[test]
fn networks_have_the_verdicts_counts_and_lengths_of_the_explicit_search() {
    compare(cases() / 4, |seed| super::networks::script(&mut Rng::with_seed(seed)));
}

#[test]
fn so_do_scripts_with_every_operator() {
    compare(cases() / 40, |seed| {
        let dialect = if seed % 4 == 0 { Dialect::Untimed } else { Dialect::Networks };
        let whole = generate::script(seed, dialect).without_compressions();
        let (mut script, mut judge) = (whole.clone(), Judge::new(&whole));
        script.assertions.retain(|it| diagrams_apply(&whole, it) && judge.is_fit(it));
        script.to_string()
    });
}
