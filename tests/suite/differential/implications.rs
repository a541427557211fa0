//! Laws that relate the verdicts of tcsp to one another. The reference is asked only whether the processes are small.

use fastrand::Rng;

use super::product::{Answer, confirmed_answers};
use super::setup::Setup;
use crate::reference::generate::{Dialect, Generator};
use crate::reference::shrink::shrink;
use crate::reference::syntax::Model::{self, *};
use crate::reference::syntax::{Assertion, Claim, NORMAL_FORMS, Operator, Process, Script};
use crate::reference::verdict::{Judge, Style};

/// The first assertion holds if all the others do.
type Law = Vec<Assertion>;

fn refines(model: Model, specification: &Process, implementation: &Process) -> Assertion {
    Assertion::new(Claim::Refines(model), [specification.clone(), implementation.clone()])
}

/// Requires the laws that `state` gives for two random processes, until `count` have applied.
fn assert_laws(dialects: &[Dialect], count: u64, state: impl Fn(&Script, &[Process; 2], &mut Rng) -> Vec<Law>) {
    let mut applied = 0;
    for (seed, &dialect) in super::seeds().flat_map(|seed| dialects.iter().map(move |dialect| (seed, dialect))) {
        if applied >= count {
            break;
        }
        let mut generator = Generator::new(seed, dialect);
        // The sides are names, so that shrinking changes a process in every assertion of a law at once.
        let sides = generator.sides().map(|side| generator.script.define(side));
        let Generator { script, mut rng, .. } = generator;
        let (laws, setup) = (state(&script, &sides, &mut rng), Setup::random(None, &mut rng));
        match check(&script, &laws, setup) {
            Ok(count) => applied += count,
            Err((law, answers)) => panic!("{dialect:?}, seed {seed}: {answers:?}\n{}", report(&script, law, setup)),
        }
    }
}

/// How many laws applied, because their premises held; or the first that is broken, with its answers.
fn check<'a>(script: &Script, laws: &'a [Law], setup: Setup) -> Result<u64, (&'a Law, Vec<Answer>)> {
    let mut judge = Judge::new(script);
    let laws: Vec<_> = laws.iter().filter(|law| law.iter().all(|assertion| judge.is_fit(assertion))).collect();
    let mut assertions = Vec::new();
    for assertion in laws.iter().copied().flatten() {
        if !assertions.contains(assertion) {
            assertions.push(assertion.clone());
        }
    }
    let script = Script { assertions, ..script.clone() };
    let answers = confirmed_answers(&script.to_string(), setup);
    assert_eq!(answers.len(), script.assertions.len(), "{answers:?}\n{script}");
    let answer = |wanted| script.assertions.iter().position(|it| it == wanted).map(|index| answers[index].clone());
    laws.into_iter().try_fold(0, |applied, law| {
        let answers: Vec<_> = law.iter().filter_map(answer).collect();
        let applies = answers[1..].iter().all(|answer| *answer == Answer::Decided(true));
        let is_decided = answers.iter().all(|answer| matches!(answer, Answer::Decided(_)));
        if !is_decided || applies && answers[0] != Answer::Decided(true) {
            return Err((law, answers));
        }
        Ok(applied + u64::from(applies))
    })
}

fn report(script: &Script, law: &Law, setup: Setup) -> String {
    let is_broken = |script: &Script, setup| check(script, std::slice::from_ref(law), setup).is_err();
    let styles = |script: &Script| law[0].sides.iter().map(|side| script.style(side)).collect::<Vec<_>>();
    let smallest = shrink(Script { assertions: law.clone(), ..script.clone() }, |smaller| {
        smaller.assertions == *law && styles(smaller) == styles(script) && is_broken(smaller, setup)
    });
    format!("{}\n{smallest}", setup.shrink(|setup| is_broken(&smallest, setup)))
}

fn model_laws(script: &Script, sides: &[Process; 2], rng: &mut Rng) -> Vec<Law> {
    let first = rng.usize(0..2);
    let (specification, implementation) = (&sides[first], &sides[1 - first]);
    let holds = |model| refines(model, specification, implementation);
    let has = |claim, side: &Process| Assertion::new(claim, [side.clone()]);
    let timed = script.is_timed(&holds(T));
    let finer: &[_] = if timed { &[(F, T), (T, TW), (FW, TW)] } else { &[(R, V), (V, F), (F, T), (RD, VD), (VD, FD)] };
    let mut laws: Vec<Law> = finer.iter().map(|&(fine, coarse)| vec![holds(coarse), holds(fine)]).collect();
    // Alone, a side that is not timed is not read as it is beside one that is.
    let converges = |side| (timed == (script.style(side) == Style::Timed)).then(|| has(Claim::DivergenceFree, side));
    for &(stable, strict) in if timed { &[(F, FD)][..] } else { &[(F, FD), (V, VD), (R, RD)] } {
        laws.extend(converges(specification).map(|converges| vec![holds(stable), holds(strict), converges]));
        laws.extend(converges(implementation).map(|converges| vec![holds(strict), holds(stable), converges]));
    }
    let properties = [
        (Claim::DeadlockFree(FD), Claim::DeadlockFree(F)),
        (Claim::DeadlockFree(FD), Claim::DivergenceFree),
        (Claim::Deterministic(FD), Claim::Deterministic(F)),
    ];
    laws.extend(properties.map(|(fine, coarse)| vec![has(coarse, implementation), has(fine, implementation)]));
    laws
}

#[test]
fn a_finer_model_implies_a_coarser_one() {
    let dialects = [Dialect::Untimed, Dialect::Timed, Dialect::Sections, Dialect::Portable];
    assert_laws(&dialects, super::cases() / 10, model_laws);
}

#[test]
fn chase_refines_its_argument_and_leaves_a_normal_form_alone() {
    assert_laws(&[Dialect::Untimed, Dialect::Sections], super::cases() / 10, |_, [process, _], rng| {
        let chased = Operator::Chase.of([process.clone()]);
        let normal = Operator::Compress(NORMAL_FORMS[rng.usize(0..NORMAL_FORMS.len())]).of([process.clone()]);
        let normal = Operator::Chase.of([normal]);
        let laws = |model| {
            [(process, &chased), (process, &normal), (&normal, process)].map(|(s, i)| vec![refines(model, s, i)])
        };
        [T, F, FD, V].map(laws).concat()
    });
}

#[test]
fn chase_is_refused_in_a_timed_process() {
    let scripts = super::seeds().filter_map(|seed| {
        let mut generator = Generator::new(seed, Dialect::Timed);
        let assertion = Assertion::new(Claim::DivergenceFree, [Operator::Chase.of([generator.system()])]);
        let setup = Setup::random(None, &mut generator.rng);
        let script = Script { assertions: vec![assertion], ..generator.script };
        script.is_timed(&script.assertions[0]).then_some((seed, setup, script))
    });
    for (seed, setup, script) in scripts.take((super::cases() / 200) as usize) {
        let answers = confirmed_answers(&script.to_string(), setup);
        let is_refused = matches!(&answers[..], [Answer::Error(message)] if message.contains("chase"));
        assert!(is_refused, "seed {seed}: {answers:?}\n{setup}\n{script}");
    }
}
