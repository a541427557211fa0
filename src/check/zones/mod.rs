//! Puts a question to the zone engine, where it can answer and is expected to be the faster.

mod answer;
mod judge;
mod monitor;

use super::question::{Comparison, Goal, Question, Side, Style};
use super::witness::Finding;
use super::{Engine, Options, Outcome};
use crate::eval::{Error, Result};
use crate::limits::Limit;
use crate::process::{Reading, Semantics, Time};
use crate::thresholds::Thresholds;
use crate::zone::{Clocked, Expiries, Process, language, unsupported};

/// With delays this short a zone is hardly more than one state, and costs as much as some tens of them.
const SHORT_DELAY: i64 = 2;
/// A script that counts tocks spells its choices of delay out, and relies on compressions, which zones cannot use.
const FEW_TOCKS: i64 = 5;

/// The finding of the zone engine, with the question as it read it, or `None` to leave it to the discrete one.
pub fn answer(
    semantics: &mut Semantics,
    question: &Question,
    options: &Options,
    outcome: &mut Outcome,
) -> Result<Option<(Question, Finding)>> {
    let insisted = match options.engine {
        Some(Engine::Discrete) => return Ok(None),
        engine => engine.is_some(),
    };
    let thresholds = &options.thresholds;
    let chosen = Task::new(semantics, question).map(|task| (insisted || task.suits_zones(thresholds)).then_some(task));
    // Zones compile more of a script than the discrete engine may ever reach.
    let chosen =
        chosen.or_else(|error| if insisted || matches!(error, Error::Limit(..)) { Err(error) } else { Ok(None) });
    let answered = chosen.and_then(|task| {
        let Some(task) = task else { return Ok(None) };
        outcome.engine = Engine::Zones;
        let is_worth_exact_zones = insisted || task.has_long_delays(thresholds);
        answer::answer(semantics, task, is_worth_exact_zones, options, &mut outcome.statistics)
    });
    match answered {
        Ok(None) | Err(Error::Unsupported(_) | Error::Limit(Limit::Capacity, _)) if !insisted => {
            (outcome.engine, outcome.statistics) = (Engine::Discrete, Default::default());
            Ok(None)
        }
        answered => {
            outcome.engine = Engine::Zones;
            answered
        }
    }
}

/// A question that zones can answer, compiled.
struct Task {
    question: Question,
    process: Process,
    subject: Clocked,
    /// The longest delay of each leaf of either side, and the bound of a response.
    delays: Vec<i64>,
}

impl Task {
    fn new(semantics: &mut Semantics, question: &Question) -> Result<Task> {
        let (mut question, process) = read(semantics, question)?;
        if process.is_tock_style() {
            question.subject.written = process.core;
        }
        let subject = answer::compile(semantics, &question, &process, Expiries::Folded)?;
        let mut delays: Vec<i64> = subject.longest_delays().collect();
        match question.goal {
            Goal::Refinement(side, _) if side.style == Style::Timed && obstacle(&side).is_none() => {
                let process = Process::timed(semantics, side.term)?;
                let clocked = Clocked::new(semantics, &process, Expiries::Folded, None)?;
                delays.extend(clocked.longest_delays());
                question.language =
                    Some((language(semantics, clocked)?, Reading::new(Time::Untimed, side.reading.fidelity)));
            }
            // The discrete engine counts the time for which a response is pending, as it does a delay.
            Goal::BoundedResponse { bound, .. } => delays.push(bound),
            _ => {}
        }
        Ok(Task { question, process, subject, delays })
    }

    fn suits_zones(&self, thresholds: &Thresholds) -> bool {
        let values = self.delays.iter().fold(1, |values: i64, delay| values.saturating_mul(delay.saturating_add(1)));
        let short = if self.process.is_tock_style() { FEW_TOCKS } else { SHORT_DELAY };
        self.has_long_delays(thresholds)
            || values >= thresholds.timer_values && self.delays.iter().any(|&delay| delay > short)
    }

    /// A leaf that is too large to have been expanded may have any delay. Scripts that count tocks seldom do.
    fn has_long_delays(&self, thresholds: &Thresholds) -> bool {
        let is_open = self.subject.machine.network.leaves.iter().any(|leaf| !leaf.table.is_closed());
        self.delays.iter().any(|&delay| delay >= thresholds.long_delay) || is_open && !self.process.is_tock_style()
    }
}

fn obstacle(side: &Side) -> Option<&'static str> {
    match side.mentions {
        mentions if mentions.timed_prefix.is_some() => Some("it uses a timed prefix, `a@u`"),
        mentions if mentions.priority.is_some() && side.style != Style::Tock => Some("it uses priority among events"),
        _ => None,
    }
}

/// The question as one about a timed process, if zones can answer it.
fn read(semantics: &mut Semantics, question: &Question) -> Result<(Question, Process)> {
    let (mut question, side) = (question.clone(), question.subject);
    let refusal = match question.goal {
        Goal::Refinement(specification, Comparison::Traces) if !question.timed && side.style == Style::Tock => {
            let process = side.tock.map(|tock| Process::with_hidden_tocks(semantics, side.term, tock));
            let Some(process) = process.transpose()?.flatten() else {
                return Err(unsupported(
                    "a tock-style implementation must have the form `timed_priority(P) \\ {tock}`",
                ));
            };
            (question.goal, question.timed) = (Goal::Refinement(specification, Comparison::TimewiseTraces), true);
            return obstacle(&side).map_or(Ok((question, process)), |reason| Err(unsupported(reason)));
        }
        _ if !question.timed => Some("no process in it is timed"),
        Goal::Refinement(_, Comparison::TimewiseFailures) => Some("`[FW=` is checked in whole time units"),
        Goal::Refinement(_, comparison) if comparison != Comparison::TimewiseTraces => {
            Some("it compares times, unit by unit; `[TW=` strikes them out")
        }
        Goal::ZenoFree => Some("zeno freedom is checked in whole time units"),
        _ => obstacle(&side),
    };
    refusal.map_or(Ok(()), |reason| Err(unsupported(reason)))?;
    Ok((question, Process::timed(semantics, side.term)?))
}
