//! Puts a question to the zone engine, where it can answer and is expected to be the faster.

mod answer;
mod judge;
mod monitor;

use super::question::{Comparison, Goal, Question, Side, Style};
use super::witness::Finding;
use super::{Engine, Options, Outcome};
use crate::eval::{Error, Result};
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
    let is_worth_exact_zones = insisted || task.has_long_delays(thresholds);
    outcome.engine = Engine::Zones;
    let answered = match answer::answer(semantics, task, is_worth_exact_zones, options, &mut outcome.statistics) {
        Err(Error::Script(_)) if may_fall_back => None,
        answered => answered?,
    };
    if answered.is_none() {
        (outcome.engine, outcome.statistics) = (Engine::Discrete, Default::default());
    }
    Ok(answered)
}

/// A question that zones can answer, compiled.
struct Task {
    question: Question,
    process: Process,
    subject: Clocked,
    language: Option<Language>,
}

/// A timed specification, as an untimed one.
struct Language {
    side: Side,
    /// The longest of each of its leaves.
    delays: Vec<i64>,
    has_chaos: bool,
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
                let (delays, has_chaos) = (clocked.longest_delays().collect(), clocked.has_chaos());
                let reading = Reading { time: Time::Untimed, ..side.reading };
                Some(Language {
                    side: Side { term: language(semantics, clocked)?, reading, ..side },
                    delays,
                    has_chaos,
                })
            }
            _ => None,
        };
        Ok(Task { question, process, subject, language })
    }

    fn delays(&self) -> impl Iterator<Item = i64> {
        self.subject.longest_delays().chain(self.language.iter().flat_map(|language| &language.delays).copied())
    }

    fn suits_zones(&self, thresholds: &Thresholds) -> bool {
        let values = self.delays().fold(1, |values: i64, delay| values.saturating_mul(delay.saturating_add(1)));
        let short = if self.process.is_tock_style() { FEW_TOCKS } else { SHORT_DELAY };
        self.has_long_delays(thresholds)
            || values >= thresholds.timer_values && self.delays().any(|delay| delay > short)
    }

    /// A leaf that is too large to have been expanded may have any delay. Scripts that count tocks seldom do.
    fn has_long_delays(&self, thresholds: &Thresholds) -> bool {
        let is_open = self.subject.machine.network.leaves.iter().any(|leaf| !leaf.table.is_closed());
        self.delays().any(|delay| delay >= thresholds.long_delay) || is_open && !self.process.is_tock_style()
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
