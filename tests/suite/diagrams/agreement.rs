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

/// The steps before the fault or its loop, and whether it has a loop.
fn stem(outcome: &Outcome) -> Option<(usize, bool)> {
    outcome
        .counterexample
        .as_ref()
        .map(|found| (found.loop_start.unwrap_or(found.steps.len()), found.loop_start.is_some()))
}

#[test]
fn verdicts_counts_and_lengths_are_those_of_the_explicit_search() {
    let (mut networks, mut counted, mut measured) = (0, 0, 0);
    for seed in seeds() {
        if networks >= cases() / 20 {
            break;
        }
        let dialect = if seed % 4 == 0 { Dialect::Untimed } else { Dialect::Networks };
        let whole = generate::script(seed, dialect).without_compressions();
        let (mut script, mut judge) = (whole.clone(), Judge::new(&whole));
        script.assertions.retain(|it| diagrams_apply(&whole, it) && judge.is_fit(it));
        networks += u64::from(!script.assertions.is_empty());
        let (text, options) = (script.to_string(), options(&mut Rng::with_seed(!seed)));
        let loaded = Script::from_text(&text).unwrap();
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
            // The stem of a loop grows in replay, until the terms repeat as well as the states.
            if let (Some((own, false)), Some((other, false))) = (stem(symbolic), stem(listed)) {
                assert_eq!(own, other, "{}", context());
                measured += 1;
            }
        }
    }
    println!("{networks} networks: {counted} counts and {measured} lengths compared");
    assert!(counted > networks / 4 && measured > networks / 4);
}
