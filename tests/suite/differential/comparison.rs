//! Checking each random script in several ways, against the verdicts of the reference.
//!
//! Where the reference leaves a verdict open, as it often does with `chase`, tcsp is held to its own: the one that it
//! gives with its usual settings, for that assertion alone and without the transparent compressions.

use std::mem::discriminant;

use fastrand::Rng;

use super::product::{Answer, answers, confirmed_answers};
use super::setup::Setup;
use super::tally::Tally;
use super::ways::{Way, is_free_of_the_unit};
use crate::reference::Undecided;
use crate::reference::generate::{self, Dialect};
use crate::reference::shrink::shrink;
use crate::reference::syntax::{Assertion, Claim, Script};
use crate::reference::verdict::Judge;

/// A run goes on until it has this many faults to show.
const MOST_FAULTS: usize = 5;

/// Compares `cases` assertions, each in every way that applies to it.
pub fn compare(script: fn(u64, Dialect) -> Script, dialect: Dialect, cases: u64) {
    let mut tally = Tally::default();
    let mut faults = Vec::new();
    for seed in super::seeds() {
        if tally.cases() >= cases || faults.len() == MOST_FAULTS {
            break;
        }
        if let Some(fault) = first_fault(&script(seed, dialect), &mut Rng::with_seed(!seed), &mut tally) {
            println!("{dialect:?}, seed {seed}, after {} cases, {fault}", tally.cases());
            faults.push(seed);
        }
    }
    println!("{dialect:?}: {} cases; {tally:?}", tally.cases());
    assert!(faults.is_empty(), "tcsp is wrong on the seeds {faults:?}");
    tally.assert_balanced();
}

fn first_fault(script: &Script, rng: &mut Rng, tally: &mut Tally) -> Option<String> {
    let mut judge = Judge::new(script);
    let (mut assertions, mut verdicts) = (Vec::new(), Vec::new());
    for assertion in &script.assertions {
        let judged = judge.holds(assertion);
        let holds = match expected(script, assertion, judged) {
            Ok(Some(holds)) => holds,
            Ok(None) => continue,
            Err(fault) => return Some(fault),
        };
        tally.count(assertion, holds);
        tally.open += u64::from(judged.is_err());
        assertions.push(assertion.clone());
        verdicts.push(holds);
    }
    let script = Script { assertions, ..script.clone() };
    Way::ALL.into_iter().find_map(|way| {
        let (setup, (script, verdicts)) = (way.setup(rng), way.adapt(&script, &verdicts, rng));
        tally.checks += verdicts.len();
        let (index, answer) = way.disagreement(&script, &verdicts, setup)?;
        Some(format!("{way:?}: {}", report(&script, index, &answer, way, setup)))
    })
}

/// The verdict to require, if any. It is a fault if tcsp has none of its own where the reference leaves it open.
fn expected(script: &Script, assertion: &Assertion, judged: Result<bool, Undecided>) -> Result<Option<bool>, String> {
    if judged != Err(Undecided::Open) {
        return Ok(judged.ok());
    }
    let text = alone(script, assertion).without_compressions().to_string();
    match &confirmed_answers(&text, Setup::plain(None))[0] {
        Answer::Decided(holds) => Ok(Some(*holds)),
        answer => Err(format!("with the usual settings tcsp gives {answer:?}\n{text}")),
    }
}

fn alone(script: &Script, assertion: &Assertion) -> Script {
    Script { assertions: vec![assertion.clone()], ..script.clone() }
}

/// The smallest script and the plainest settings that still get an answer like that of the assertion at `index`.
fn report(script: &Script, index: usize, answer: &Answer, way: Way, setup: Setup) -> String {
    if let Answer::Inconclusive(_) = answer {
        // Each step of shrinking would wait for the time limit.
        return format!("{answer:?}\n{setup}\n{}", way.text(&alone(script, &script.assertions[index])));
    }
    let fault = |script: &Script, setup| {
        let mut judge = Judge::new(script);
        let verdicts: Option<Vec<_>> =
            script.assertions.iter().map(|it| expected(script, it, judge.holds(it)).ok()?).collect();
        let found = way.disagreement(script, &verdicts?, setup)?;
        (discriminant(&found.1) == discriminant(answer)).then_some(found)
    };
    let script = Script { assertions: script.assertions[..=index].to_vec(), ..script.clone() };
    let script = shrink(script, |script| fault(script, setup).is_some());
    let setup = setup.shrink(|setup| fault(&script, setup).is_some());
    let script = shrink(script, |script| fault(script, setup).is_some());
    let (index, answer) = fault(&script, setup).unwrap_or_else(|| (script.assertions.len() - 1, answer.clone()));
    let judged = Judge::new(&script).holds(&script.assertions[index]);
    format!("the reference gives {judged:?} and tcsp {answer:?} for assertion {index}\n{setup}\n{}", way.text(&script))
}

/// The settings are the usual ones, since the point is that they lead tcsp to an engine that need not count so far.
/// A counterexample may go unconfirmed, as its last time may not fit in an integer.
#[test]
fn a_huge_bound_on_a_response_is_not_counted_out() {
    let scripts = super::seeds().filter_map(|seed| {
        let script = generate::script(seed, Dialect::Timed);
        let mut assertion = script.assertions.iter().find(|it| matches!(it.claim, Claim::BoundedResponse(..)))?.clone();
        let Claim::BoundedResponse(_, _, Some(bound)) = &mut assertion.claim else { return None };
        *bound = if seed % 2 == 0 { 1_000_000_000 } else { i64::MAX };
        let holds = Judge::new(&script).holds(&assertion).ok()?;
        let is_cheap = is_free_of_the_unit(&script, &assertion);
        is_cheap.then(|| (seed, holds, Script { assertions: vec![assertion], ..script }))
    });
    for (seed, holds, script) in scripts.take((super::cases() / 200) as usize) {
        let answers = answers(&script.to_string(), 1, None);
        assert_eq!(answers, [Answer::Decided(holds)], "seed {seed}\n{script}");
    }
}
