//! The ways in which a random script is checked. None of them may change a verdict.

use fastrand::Rng;
use tcsp::Engine;

use super::product::{Answer, confirmed_answers};
use super::setup::Setup;
use crate::reference::data::{Function, Value};
use crate::reference::syntax::{Assertion, Claim, Model, Operator, Process, Script};
use crate::reference::verdict::{Judge, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// On the engine that tcsp picks.
    Auto,
    Discrete,
    Zones,
    Diagrams,
    /// On zones, with delays far too long to count.
    Rescaled,
    PartialOrder,
    /// With more compressions, anywhere.
    Compressed,
}

impl Way {
    pub const ALL: [Way; 7] =
        [Way::Auto, Way::Discrete, Way::Zones, Way::Diagrams, Way::Rescaled, Way::PartialOrder, Way::Compressed];

    pub fn setup(self, rng: &mut Rng) -> Setup {
        let engine = match self {
            Way::Discrete => Some(Engine::Discrete),
            Way::Zones | Way::Rescaled => Some(Engine::Zones),
            Way::Diagrams => Some(Engine::Diagrams),
            Way::Auto | Way::PartialOrder | Way::Compressed => None,
        };
        Setup::random(engine, rng)
    }

    /// The script to be checked in this way, with the verdicts that go with its assertions. Those to which the way
    /// does not apply are left out. The order is new, since no verdict may depend on what was checked before it.
    pub fn adapt(self, script: &Script, verdicts: &[bool], rng: &mut Rng) -> (Script, Vec<bool>) {
        let mut script = if self == Way::Compressed { script.with_compressions(rng) } else { script.clone() };
        script.assertions.iter_mut().for_each(|assertion| assertion.partial_order = self == Way::PartialOrder);
        let mut judge = Judge::new(&script);
        let mut applies = |assertion: &Assertion| match self {
            Way::Auto | Way::PartialOrder | Way::Diagrams => true,
            Way::Discrete | Way::Zones => {
                script.is_timed(assertion) || assertion.sides.iter().any(|side| script.style(side) == Style::Tock)
            }
            Way::Rescaled => is_free_of_the_unit(&script, assertion),
            Way::Compressed => judge.is_fit(assertion),
        };
        let mut cases: Vec<_> = script.assertions.iter().cloned().zip(verdicts.iter().copied()).collect();
        cases.retain(|(assertion, _)| applies(assertion));
        rng.shuffle(&mut cases);
        let (assertions, verdicts) = cases.into_iter().unzip();
        (Script { assertions, ..script }, verdicts)
    }

    /// The first assertion that does not get its verdict, and what it gets.
    pub fn disagreement(self, script: &Script, verdicts: &[bool], setup: Setup) -> Option<(usize, Answer)> {
        if verdicts.is_empty() {
            return None;
        }
        let is_right = |index: usize, answer: &Answer| match answer {
            Answer::Error(message) if self == Way::Zones && !zones_apply(script, &script.assertions[index]) => {
                message.starts_with("the zone engine cannot check this")
            }
            Answer::Error(message) if self == Way::Diagrams && !diagrams_apply(script, &script.assertions[index]) => {
                message.starts_with("the engine of decision diagrams cannot check this")
            }
            // To confirm that an event is missing takes every run, and these have a million times as many.
            Answer::Unconfirmed(holds, _) if self == Way::Rescaled && asks_for_traces(&script.assertions[index]) => {
                *holds == verdicts[index]
            }
            _ => *answer == Answer::Decided(verdicts[index]),
        };
        confirmed_answers(&self.text(script), setup)
            .into_iter()
            .enumerate()
            .find(|(index, answer)| !is_right(*index, answer))
    }

    pub fn text(self, script: &Script) -> String {
        if self == Way::Rescaled { rescaled(script.clone()).to_string() } else { script.to_string() }
    }
}

fn asks_for_traces(assertion: &Assertion) -> bool {
    matches!(assertion.claim, Claim::Refines(Model::TW | Model::FW) | Claim::HasTrace(..))
}

/// Whether zones must answer. They may refuse any other assertion, but not answer it wrongly.
pub fn zones_apply(script: &Script, assertion: &Assertion) -> bool {
    let mentions = |wanted: fn(&Process) -> bool| script.mentions(&assertion.sides, wanted);
    script.is_timed(assertion)
        && !mentions(|node| {
            node.in_section || matches!(&node.operator, Operator::Prefix(prefix) if prefix.elapsed.is_some())
        })
        && !(has_priority(script, assertion)
            && (assertion.has_fairness() || mentions(|node| matches!(node.operator, Operator::Chaos(_)))))
}

/// Whether decision diagrams must answer.
pub fn diagrams_apply(script: &Script, assertion: &Assertion) -> bool {
    let reads_time = |node: &Process| matches!(&node.operator, Operator::Prefix(prefix) if prefix.elapsed.is_some());
    !script.mentions(&assertion.sides, reads_time)
        && match assertion.claim {
            Claim::Refines(Model::T | Model::TW) | Claim::DivergenceFree => true,
            Claim::Refines(Model::F | Model::FD) | Claim::DeadlockFree(_) | Claim::HasTrace(..) => {
                !script.is_timed(assertion)
            }
            _ => false,
        }
}

fn has_priority(script: &Script, assertion: &Assertion) -> bool {
    assertion.tau_priority.is_some()
        || script.mentions(&assertion.sides, |node| matches!(node.operator, Operator::Prioritise(_)))
}

/// Whether zones must answer, and give the same verdict in a finer unit of time.
pub fn is_free_of_the_unit(script: &Script, assertion: &Assertion) -> bool {
    let counts_units = assertion.has_fairness()
        && script.mentions(&assertion.sides, |node| matches!(node.operator, Operator::Chaos(_)));
    zones_apply(script, assertion)
        && !has_priority(script, assertion)
        && !matches!(assertion.claim, Claim::Refines(Model::T | Model::F | Model::FD))
        && !counts_units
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
        if let Claim::BoundedResponse(_, _, Some(bound)) = &mut assertion.claim {
            *bound *= FACTOR;
        }
    }
    script
}
