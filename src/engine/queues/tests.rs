//! The summaries against real words, and the second check against proofs that have been spoilt.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;

use super::summary::{Summaries, Summary};
use super::words::{LetterId, WordId};
use super::*;
use crate::compile::{Compiler, Side, Style};
use crate::eval::Evaluator;
use crate::names::{self, Name};
use crate::property::{Comparison, Goal};
use crate::term::{Context, Equivalence, Time};
use crate::types;

/// Whether `word` is one of those that a summary stands for, straight from the definition.
fn matches(summaries: &Summaries, summary: &Summary, word: &[LetterId]) -> bool {
    let (spell, k) = (|word| summaries.words.spell(word), summaries.precision as usize);
    if word.len() <= k || summary.ends.is_exact() {
        return summary.ends.is_exact() && spell(summary.ends.head) == word;
    }
    let is_allowed = |(window, count): (&[LetterId], usize)| {
        summary.windows.bounds().iter().any(|&(known, bound)| spell(known) == window && bound as usize >= count)
    };
    word.starts_with(&spell(summary.ends.head))
        && word.ends_with(&spell(summary.ends.last))
        && word.windows(k + 1).counts().into_iter().all(is_allowed)
}

#[test]
fn each_step_of_a_summary_covers_the_real_one() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (mut summaries, letters) = (Summaries::new(rng.u32(1..=4)), rng.u32(1..=3));
        let (mut word, mut summary) = (VecDeque::new(), Summary::exact(WordId::EMPTY));
        let mut earlier = Vec::<Summary>::new();
        for step in 0..120 {
            let mut results = Vec::new();
            // The buffer fills and drains in turn.
            if word.is_empty() || rng.u8(..4) < if step / 20 % 2 == 0 { 3 } else { 1 } {
                word.push_back(LetterId(rng.u32(..letters)));
                results.push(summaries.send(&summary, word[word.len() - 1]));
            } else {
                assert_eq!(summaries.words.first(summary.ends.head), word.pop_front());
                summaries.receive(&summary, &mut results);
            }
            let word = word.make_contiguous();
            summary = results
                .into_iter()
                .find(|result| matches(&summaries, result, word))
                .unwrap_or_else(|| panic!("seed {seed}"));
            if let Some(other) = earlier.iter().find(|other| other.ends == summary.ends).filter(|_| rng.u8(..4) == 0) {
                summary.windows.join(&other.windows);
                assert!(matches(&summaries, &summary, word), "seed {seed}");
            }
            earlier.push(summary.clone());
        }
    }
}

/// A token among heartbeats, which is never seen twice.
const SCRIPT: &str = "C = 1
channel put, get : {0, 1}
channel wrong
BEATS = put.0 -> BEATS
ONCE = put.0 -> ONCE [] put.1 -> BEATS
WATCH(seen) = get.0 -> WATCH(seen) [] get.1 -> if seen then wrong -> STOP else WATCH(true)
SYSTEM = (ONCE ||| WATCH(false)) [| {| put, get |} |] BUFFER(C, {(put.m, get.m) | m <- {0, 1}})";

fn with_control(test: impl FnOnce(&mut Control, &mut Expander)) {
    let (mut sources, program) = names::load_text(SCRIPT);
    let mut program = program.unwrap();
    let roots = ["RUN({| put, get |})", "SYSTEM"].map(|text| program.add_expression(&mut sources, "", text).unwrap());
    let Some(Name::Definition(capacity)) = program.lookup("C") else { panic!("it is defined") };
    let mut types = types::check(&program).unwrap();
    roots.iter().for_each(|&root| _ = types.add_expression(&program, root).unwrap());
    let mut compiler = Compiler::new(Evaluator::new(Arc::new(program), Arc::new(types)), Default::default());
    compiler.evaluator.bind_capacity(capacity, 1..=i64::MAX);
    let [specification, subject] = roots.map(|root| {
        let (term, context) =
            (compiler.evaluator.process(root).unwrap(), Context::new(Time::Untimed, Equivalence::Traces));
        let (timed, has_timed_prefix, has_priority) = Default::default();
        Side { written: term, term, context, style: Style::Untimed, tock: None, timed, has_timed_prefix, has_priority }
    });
    let goal = Goal::Refinement(specification, Comparison::Traces);
    let model = compiler.buffered_model(subject, &[capacity]).unwrap();
    let (problem, mut expander) = (
        Problem { goal, subject, divergences: false, reduce: false, asks_for_symmetry: false },
        Expander::new(&mut compiler),
    );
    test(&mut Control::new(&problem, model, &mut expander).unwrap(), &mut expander);
}

fn fixed_point(
    control: &mut Control,
    expander: &mut Expander,
    precision: u32,
    letters: Letters,
    capacity: u64,
) -> SummarySearch {
    let mut search = SummarySearch::new(control, precision, letters, vec![capacity]);
    assert_eq!(search.run(control, expander, u64::MAX).unwrap(), Pause::FixedPoint);
    search
}

#[test]
fn the_table_covers_every_state_that_is_really_reached() {
    with_control(|control, expander| {
        for (precision, letters) in [1, 2].into_iter().cartesian_product([Letters::Plain, Letters::Tagged]) {
            let table = fixed_point(control, expander, precision, letters, u64::MAX);
            let real = fixed_point(control, expander, u32::MAX, letters, 6);
            let (mut contents, mut summaries) = (Vec::new(), Vec::new());
            for state in 0..real.states.count() as u32 {
                let (at, word) = (real.load(state, &mut contents), real.summaries.words.spell(contents[0].ends.head));
                let mut entries = 0..table.states.count() as u32;
                assert!(entries.any(|entry| {
                    table.load(entry, &mut summaries) == at && matches(&table.summaries, &summaries[0], &word)
                }));
            }
        }
    });
}

#[test]
fn the_second_check_catches_a_lost_entry_a_lost_window_and_a_low_bound() {
    with_control(|control, expander| {
        let search = fixed_point(control, expander, 1, Letters::Plain, u64::MAX);
        let proof = Invariant::of(&search, control, expander).unwrap();
        assert!(proof.holds(control, &[u64::MAX], expander).unwrap());
        let mut spoilt = Vec::new();
        for (state, (key, contents)) in
            proof.table.iter().flat_map(|(state, all)| all.iter().map(move |entry| (state, entry)))
        {
            let mut spoil = |change: &dyn Fn(&mut recheck::Entries)| {
                spoilt.push(proof.clone());
                change(spoilt.last_mut().unwrap().table.get_mut(state).unwrap());
            };
            spoil(&|entries| _ = entries.remove(key));
            for (window, &bound) in contents[0].windows.iter() {
                spoil(&|entries| _ = Rc::make_mut(&mut entries.get_mut(key).unwrap()[0].windows).remove(window));
                let lower = if bound == summary::MANY { 1 } else { bound - 1 };
                // No table has a bound of 0: that is a lost window.
                if lower > 0 {
                    spoil(&|entries| {
                        _ = Rc::make_mut(&mut entries.get_mut(key).unwrap()[0].windows).insert(window.clone(), lower)
                    });
                }
            }
        }
        assert!(
            spoilt.len() > proof.table.len()
                && spoilt.iter().all(|proof| !proof.holds(control, &[u64::MAX], expander).unwrap())
        );
    });
}

#[test]
fn the_second_check_does_not_take_one_capacity_for_all() {
    with_control(|control, expander| {
        let search = fixed_point(control, expander, u32::MAX, Letters::Plain, 3);
        let proof = Invariant::of(&search, control, expander).unwrap();
        assert_eq!([3, 4].map(|most| proof.holds(control, &[most], expander).unwrap()), [true, false]);
    });
}
