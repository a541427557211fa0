//! Puts a question to the zone engine, where it can answer and is expected to be the faster.

mod answer;
mod judge;
mod monitor;

use super::question::{Comparison, Goal, Question, Side, Style};
use super::witness::Finding;
use super::{Engine, Options, Outcome};
use crate::eval::{Error, Result};
use crate::process::{Reading, Semantics, Time};
use crate::zone::{Clocked, Expiries, Process, language, unsupported};

/// A zone costs as much as some tens of explicit states. So zones are chosen when the timers can have this many
/// values between them, or for the checks that may need expiries as steps, when one timer can.
const MANY_VALUES: i64 = 256;
const LONG_DELAY: i64 = 24;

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
    let chosen = Task::new(semantics, question).map(|task| (insisted || task.suits_zones()).then_some(task));
    let task = match chosen {
        Ok(Some(task)) => task,
        Err(error) if insisted || matches!(error, Error::Limit(..)) => {
            outcome.engine = Engine::Zones;
            return Err(error);
        }
        Ok(None) | Err(_) => return Ok(None),
    };
    // Only the search shows whether every `tock` is a unit of time.
    let may_fall_back = !insisted && task.process.is_tock_style();
    outcome.engine = Engine::Zones;
    match answer::answer(semantics, task, options, &mut outcome.statistics) {
        Err(Error::Script(_)) if may_fall_back => {
            (outcome.engine, outcome.statistics) = (Engine::Discrete, Default::default());
            Ok(None)
        }
        answered => answered.map(Some),
    }
}

/// A question that zones can answer, compiled.
struct Task {
    question: Question,
    process: Process,
    subject: Clocked,
    /// A timed specification, as an untimed one, with the longest delay of each of its leaves.
    language: Option<(Side, Vec<i64>)>,
}

impl Task {
    fn new(semantics: &mut Semantics, question: &Question) -> Result<Task> {
        let (mut question, process) = read(semantics, question)?;
        if process.is_tock_style() {
            question.subject.written = process.core;
        }
        let subject = answer::compile(semantics, &question, &process, Expiries::Folded)?;
        let language = match question.goal {
            Goal::Refinement(side, _) if side.style == Style::Timed && obstacle(&side).is_none() => {
                let process = Process::timed(semantics, side.term)?;
                let clocked = Clocked::new(semantics, &process, Expiries::Folded, None)?;
                let (delays, reading) =
                    (clocked.longest_delays().collect(), Reading { time: Time::Untimed, ..side.reading });
                Some((Side { term: language(semantics, clocked)?, reading, ..side }, delays))
            }
            _ => None,
        };
        Ok(Task { question, process, subject, language })
    }

    fn suits_zones(&self) -> bool {
        let specified = self.language.iter().flat_map(|(_, delays)| delays).copied();
        let delays: Vec<i64> = self.subject.longest_delays().chain(specified).collect();
        let values = delays.iter().fold(1, |values: i64, delay| values.saturating_mul(delay.saturating_add(1)));
        let longest = delays.iter().copied().max().unwrap_or(0);
        // With delays of a unit or two, a zone is hardly more than one valuation.
        longest >= LONG_DELAY || values >= MANY_VALUES && longest > 2 || self.may_hide_long_delays()
    }

    /// Whether a leaf is too large to have shown all its delays.
    fn may_hide_long_delays(&self) -> bool {
        !self.process.is_tock_style() && self.subject.machine.network.leaves.iter().any(|leaf| !leaf.table.is_closed())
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
            let Some(process) = Process::with_hidden_tocks(semantics, side.term)? else {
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
