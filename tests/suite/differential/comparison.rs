//! Checking each random script in several ways, none of which may change a verdict.

use std::collections::BTreeMap;
use std::mem::discriminant;

use fastrand::Rng;
use tcsp::Engine;

use super::product::{Answer, answers};
use crate::reference::data::{Function, Value};
use crate::reference::generate::{self, COMPRESSIONS, Dialect};
use crate::reference::shrink::shrink;
use crate::reference::syntax::{Assertion, Claim, Model, Operator, Process, Script};
use crate::reference::verdict::{Judge, Style};

/// A run goes on until it has this many faults to show.
const MOST_FAULTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Default,
    Discrete,
    Zones,
    /// On zones, with delays far too long to count.
    Rescaled,
    PartialOrder,
    Compressed(&'static str),
    /// On two threads, with levels wide enough for both.
    Widened,
    /// With states of more than 128 bits.
    Lengthened,
}

impl Way {
    fn all(rng: &mut Rng) -> Vec<Way> {
        let compressed = Way::Compressed(COMPRESSIONS[rng.usize(0..COMPRESSIONS.len())]);
        let mut ways = vec![Way::Default, Way::Discrete, Way::Zones, Way::Rescaled, Way::PartialOrder, compressed];
        ways.extend([Way::Widened, Way::Lengthened].get(rng.usize(0..24)));
        ways
    }

    /// The assertion to be checked in this way, unless the way does not apply.
    fn adapt(self, script: &Script, assertion: &Assertion) -> Option<Assertion> {
        let around = |function| {
            let mut assertion = assertion.clone();
            let checked = assertion.sides.pop()?;
            assertion.sides.push(Operator::Compress(function).of([checked]));
            Some(assertion)
        };
        let counts_tocks = assertion.sides.iter().any(|side| script.style(side) == Style::Tock);
        match self {
            Way::Default => Some(assertion.clone()),
            Way::Discrete => script.is_timed(assertion).then(|| assertion.clone()),
            Way::Zones => (counts_tocks || script.is_timed(assertion)).then(|| assertion.clone()),
            Way::Rescaled => zones_apply(script, assertion).then(|| assertion.clone()),
            Way::PartialOrder => Some(Assertion { partial_order: true, ..assertion.clone() }),
            Way::Compressed(function) => around(function),
            Way::Widened | Way::Lengthened if counts_tocks => None,
            Way::Widened => {
                around("widened").filter(|_| Judge::new(script).size(assertion).is_ok_and(|size| size < 20))
            }
            Way::Lengthened => around("lengthened"),
        }
    }

    fn answers(self, script: &Script) -> Vec<Answer> {
        let engine = match self {
            Way::Discrete | Way::Widened => Some(Engine::Discrete),
            Way::Zones | Way::Rescaled => Some(Engine::Zones),
            _ => None,
        };
        let text = if self == Way::Rescaled { rescaled(script.clone()).to_string() } else { script.to_string() };
        answers(&text, if self == Way::Widened { 2 } else { 1 }, engine)
    }
}

/// Whether zones must answer. They may refuse any other assertion, but not answer it wrongly.
fn zones_apply(script: &Script, assertion: &Assertion) -> bool {
    let needs_whole_units = |node: &Process| match &node.operator {
        Operator::Prefix(prefix) if prefix.elapsed.is_some() => true,
        operator => node.in_section || matches!(operator, Operator::Prioritise(_)),
    };
    script.is_timed(assertion)
        && !matches!(assertion.claim, Claim::Refines(Model::T | Model::F | Model::FD | Model::FW) | Claim::ZenoFree)
        && !script.mentions(&assertion.sides, needs_whole_units)
}

/// The script in a unit of time that is a million times finer.
fn rescaled(mut script: Script) -> Script {
    const FACTOR: i64 = 1_000_000;
    let scale = |delay: &mut Value| *delay = Value::binary(Function::Times, delay.clone(), Value::Number(FACTOR));
    let mut rescale = |node: &mut Process| match &mut node.operator {
        Operator::Wait(delay) | Operator::Timeout(delay) | Operator::TimedInterrupt(delay) => scale(delay),
        Operator::WaitBetween(least, most) => [least, most].into_iter().for_each(scale),
        Operator::Prefix(prefix) => prefix.delay.iter_mut().for_each(scale),
        _ => {}
    };
    script.definitions.iter_mut().for_each(|definition| definition.body.rewrite(&mut rescale));
    for assertion in &mut script.assertions {
        assertion.sides.iter_mut().for_each(|side| side.rewrite(&mut rescale));
        if let Claim::BoundedResponse(_, _, bound) = &mut assertion.claim {
            *bound *= FACTOR;
        }
    }
    script
}

/// Compares `cases` assertions, each in every way that applies to it.
pub fn compare(dialect: Dialect, cases: u64) {
    let mut tally = Tally::default();
    let mut faults = Vec::new();
    for seed in super::seeds() {
        if tally.cases() >= cases || faults.len() == MOST_FAULTS {
            break;
        }
        let script = generate::script(seed, dialect);
        let mut judge = Judge::new(&script);
        let decided: Vec<_> = script.assertions.iter().filter_map(|a| Some((a, judge.holds(a).ok()?))).collect();
        decided.iter().for_each(|&(assertion, holds)| tally.count(assertion, holds));
        for way in Way::all(&mut Rng::with_seed(seed)) {
            let adapt = |&(assertion, holds)| Some((way.adapt(&script, assertion)?, holds));
            let (assertions, expected): (Vec<_>, Vec<_>) = decided.iter().filter_map(adapt).unzip();
            let adapted = Script { assertions, ..script.clone() };
            tally.checks += expected.len();
            if let Some((index, answer)) = disagreement(&adapted, &expected, way) {
                println!("seed {seed}, {way:?}: {}", report(adapted, index, &answer, way));
                faults.push(seed);
                break;
            }
        }
    }
    println!("{dialect:?}: {} cases, {} checks; false and true: {:?}", tally.cases(), tally.checks, tally.verdicts);
    assert!(faults.is_empty(), "tcsp and the reference disagree on the seeds {faults:?}");
    tally.assert_balanced();
}

fn disagreement(script: &Script, expected: &[bool], way: Way) -> Option<(usize, Answer)> {
    if expected.is_empty() {
        return None;
    }
    let is_right = |index: usize, answer: &Answer| match answer {
        Answer::Error(message) if way == Way::Zones && !zones_apply(script, &script.assertions[index]) => {
            message.starts_with("the zone engine cannot check this")
        }
        _ => *answer == Answer::Decided(expected[index]),
    };
    way.answers(script).into_iter().enumerate().find(|(index, answer)| !is_right(*index, answer))
}

fn report(script: Script, index: usize, answer: &Answer, way: Way) -> String {
    let fault = |script: &Script| {
        let expected = Judge::new(script).holds(&script.assertions[0]).ok()?;
        let (_, found) = disagreement(script, &[expected], way)?;
        (discriminant(&found) == discriminant(answer)).then_some(found)
    };
    let alone = Script { assertions: vec![script.assertions[index].clone()], ..script.clone() };
    if let Answer::Inconclusive(_) = answer {
        // Each step of shrinking would wait for the time limit.
        return format!("{answer:?}\n{alone}");
    }
    if fault(&alone).is_none() {
        return format!("only among the others, assertion {index} gives {answer:?}\n{script}");
    }
    let smallest = shrink(alone, |script| fault(script).is_some());
    format!("the reference disagrees with {:?}\n{smallest}", fault(&smallest))
}

#[derive(Default)]
struct Tally {
    /// How often each kind of claim was false, and true.
    verdicts: BTreeMap<String, [u64; 2]>,
    checks: usize,
}

impl Tally {
    fn count(&mut self, assertion: &Assertion, holds: bool) {
        let kind = match &assertion.claim {
            Claim::HasTrace(..) => "HasTrace".to_owned(),
            Claim::BoundedResponse(..) => "BoundedResponse".to_owned(),
            claim => format!("{claim:?}"),
        };
        self.verdicts.entry(kind).or_default()[usize::from(holds != assertion.negated)] += 1;
    }

    fn cases(&self) -> u64 {
        self.verdicts.values().flatten().sum()
    }

    /// Each verdict makes up a third of all cases, and a twentieth of those of each common kind.
    fn assert_balanced(&self) {
        let held: u64 = self.verdicts.values().map(|counts| counts[1]).sum();
        assert!((self.cases() / 3..=self.cases() * 2 / 3).contains(&held), "{held} of {} hold", self.cases());
        for (kind, &[failed, held]) in &self.verdicts {
            assert!(
                failed + held < 100.max(self.cases() / 50) || 20 * failed.min(held) >= failed + held,
                "{kind}: {held} hold, {failed} fail"
            );
        }
    }
}
