//! The list of engines, and the one loop that asks them.
//!
//! The engine that suits a problem best leads. Each time that it has used up its budget, which then doubles, the others
//! get a small share of that work to try from scratch. So a poor choice costs a constant factor, and a good one a few per
//! cent. Budgets count work, so the engine that answers is the same on any machine and at any number of threads.

use std::collections::VecDeque;

use super::race::Race;
use crate::compile::{Compiler, Expander};
use crate::diagnostic::Diagnostic;
use crate::engine::{
    self, Answer, Assessment, Description, Engine, Evidence, Refutation, Search, SearchOrder, Statistics, Suitability,
    Task,
};
use crate::error::{Error, Result};
use crate::limits::Limit;
use crate::names::ExprId;
use crate::thresholds::Thresholds;

/// An engine that does not lead gets one part in this many of the leader's work.
const RIVAL_SHARE: u64 = 64;
/// The same where the leader is only [`Suitability::Likely`]. The rival's first turn is as long, and so comes sooner.
const CLOSE_RIVAL_SHARE: u64 = 4;
/// The same for an [`Suitability::Unforeseeable`] rival of a leader that is only [`Suitability::Fair`].
const UNFORESEEABLE_SHARE: u64 = 8;
/// A rival that [is promising](Search::is_promising) goes on for this many times the leader's work.
const PROMISING_FACTOR: u64 = 2;
/// A step of the evaluator costs about this much work.
const FUEL_COST: u64 = 4;
/// The work allowed for a [further question](follow_up) is so many times that of the first, and no less than the least.
const FOLLOW_UP_FACTOR: u64 = 4;
const LEAST_FOLLOW_UP: u64 = 1 << 18;
/// The same for the steps of the evaluator.
const FOLLOW_UP_FUEL_FACTOR: u64 = 16;
const LEAST_FOLLOW_UP_FUEL: u64 = 1 << 19;

macro_rules! engines {
    ($($kind:ident => $engine:expr,)*) => {
        /// A way of searching.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum EngineKind {
            $(#[doc = concat!("`--engine` ", stringify!($kind), ", in lower case.")] $kind,)*
        }

        impl EngineKind {
            pub(crate) const ALL: &[EngineKind] = &[$(EngineKind::$kind),*];

            fn engine(self) -> &'static dyn Engine {
                match self {
                    $(EngineKind::$kind => &$engine,)*
                }
            }
        }
    };
}

engines! {
    Discrete => engine::explicit::Explicit,
    Zones => engine::zones::Zones,
    Diagrams => engine::diagrams::Diagrams,
}

impl EngineKind {
    pub(crate) fn description(self) -> Description {
        self.engine().description()
    }
}

pub enum Decision {
    Holds(Evidence),
    Fails(Box<Refutation>),
}

/// What the driver has to say however it ends.
pub struct Record {
    /// The engine that answered, or else the one that led, with its figures.
    pub engine: EngineKind,
    pub statistics: Statistics,
    /// The timed prefix whose `u` last had to be counted further with no end in sight, and how many states the search had by then.
    pub recount: Option<(ExprId, u64)>,
}

impl Record {
    pub fn new(engine: EngineKind) -> Record {
        Record { engine, statistics: Statistics::default(), recount: None }
    }

    /// That of the engine named, in explicit transitions.
    pub fn work(&self) -> u64 {
        self.statistics.transitions.saturating_mul(self.engine.description().transition_cost)
    }
}

struct Turn<'a> {
    kind: EngineKind,
    /// `None` for a rival that is yet to begin.
    search: Option<Box<dyn Search<'a> + 'a>>,
    leads: bool,
    statistics: Statistics,
    budget: u64,
    /// For a rival, the budget to which it may go on if it is promising.
    extension: u64,
    suitability: Suitability,
}

/// The engines that take a task.
struct Schedule<'a> {
    /// Those that do not lead, the most suitable first.
    waiting: VecDeque<Turn<'a>>,
    turns: VecDeque<Turn<'a>>,
    /// The work after which an engine gives up.
    most: u64,
    has_rivals: bool,
    /// The limit that ended the last leader, or else the first to end any. It is the result if no engine has another.
    first_limit: Option<Error>,
    /// Whether no engine is left to lead, so that the turns which remain are the last.
    is_ending: bool,
}

/// Asks the `forced` engine, or else all of them. Each gives up after the `most` work, and the last with [`Error::Fuel`].
pub fn decide(
    compiler: &mut Compiler,
    task: Task,
    forced: Option<EngineKind>,
    most: u64,
    record: &mut Record,
) -> Result<Decision> {
    let (plain, has_rivals) = (task.problem.without_hints(), task.order == SearchOrder::Auto);
    let (waiting, turns) = (VecDeque::new(), VecDeque::new());
    let mut schedule = Schedule { waiting, turns, most, has_rivals, first_limit: None, is_ending: false };
    loop {
        let mut expander = Expander::new(compiler);
        let Some(mut turn) = schedule.turns.pop_front() else {
            if let Some(error) = schedule.first_limit.take_if(|_| schedule.is_ending) {
                return Err(error);
            } else if schedule.waiting.is_empty() {
                schedule.waiting = candidates(&mut expander, [task, Task { problem: &plain, ..task }], forced, record)?;
            }
            schedule.turns.extend(schedule.waiting.pop_front());
            continue;
        };
        turn.budget = turn.budget.min(most);
        let answer = match turn.take(&mut expander, task) {
            // A leader may yet find the run that its rival had no room for.
            Ok(Answer::Fails(found)) if !turn.leads && !schedule.is_ending => match found.path {
                Err(error) if error.is_out_of_memory() => Err(error),
                _ => Ok(Answer::Fails(found)),
            },
            answer => answer,
        };
        if turn.leads || matches!(answer, Ok(Answer::Holds(_) | Answer::Fails(_))) {
            (record.engine, record.statistics) = (turn.kind, turn.statistics);
        }
        compiler.has_met_limit |= matches!(answer, Err(Error::Limit(..)));
        match answer {
            Ok(Answer::Holds(evidence)) => return Ok(Decision::Holds(evidence)),
            Ok(Answer::Fails(refutation)) => return Ok(Decision::Fails(refutation)),
            Ok(Answer::Restart(search)) => schedule.turns.push_front(Turn { search: Some(search), ..turn }),
            answer if turn.leads => schedule.after_leader(compiler, turn, answer, record)?,
            answer => schedule.after_rival(compiler, turn, answer)?,
        }
    }
}

/// Asks a further question about a verdict that is settled, with a few times the work that the `first` search took.
pub fn follow_up(compiler: &mut Compiler, task: Task, forced: Option<EngineKind>, first: &Record) -> Result<Decision> {
    let work = first.work().saturating_mul(FOLLOW_UP_FACTOR).max(LEAST_FOLLOW_UP);
    let fuel = first.work().saturating_mul(FOLLOW_UP_FUEL_FACTOR).max(LEAST_FOLLOW_UP_FUEL);
    compiler.rationed(fuel, |compiler| decide(compiler, task, forced, work, &mut Record::new(first.engine)))
}

impl<'a> Schedule<'a> {
    fn after_leader(
        &mut self,
        compiler: &mut Compiler,
        turn: Turn<'a>,
        answer: Result<Answer<'a>>,
        record: &mut Record,
    ) -> Result<()> {
        let has_successor = self.waiting.iter().any(|waiting| waiting.suitability != Suitability::Unforeseeable);
        match answer {
            Ok(Answer::OutOfBudget(search)) if turn.budget < self.most => {
                for rival in self.waiting.iter().filter(|_| self.has_rivals) {
                    let budget = turn.budget / share(turn.suitability, rival.suitability);
                    self.turns.push_back(rival.as_rival(budget, turn.budget, self.most));
                }
                self.turns.push_back(Turn {
                    search: Some(search),
                    budget: turn.budget.saturating_mul(2).max(1),
                    ..turn
                });
            }
            Ok(Answer::Declined(reason)) if !has_successor => {
                return Err(self.first_limit.take().unwrap_or_else(|| refusal(turn.kind, &reason)));
            }
            Ok(_) if !has_successor => return Err(Error::Fuel),
            Ok(_) => {}
            Err(Error::Imprecise { prefix, needs }) => {
                compiler.raise_max_constant(prefix, needs);
                // Zones then see the constant too, when they are assessed again. If they cannot use it they will say so.
                let _ = compiler.split_elapsed(prefix, needs);
                record.recount = needs.is_none().then_some((prefix, turn.statistics.states.max(1)));
                self.waiting.clear();
            }
            Err(error @ Error::Limit(Limit::Capacity, _)) if has_successor => _ = self.first_limit.get_or_insert(error),
            Err(error @ Error::Limit(Limit::Capacity | Limit::Memory(_), _)) => self.end(&turn, error),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// An engine that does not list states may fit where the `leader` did not, so it has one last turn, as long as that one's.
    fn end(&mut self, leader: &Turn, error: Error) {
        (self.first_limit, self.is_ending) = (Some(error), true);
        for rival in self.waiting.iter().filter(|it| self.has_rivals && it.suitability == Suitability::Unforeseeable) {
            self.turns.push_back(rival.as_rival(leader.budget, leader.budget, self.most));
        }
    }

    fn after_rival(&mut self, compiler: &mut Compiler, turn: Turn<'a>, answer: Result<Answer<'a>>) -> Result<()> {
        match answer {
            Ok(Answer::OutOfBudget(search)) if turn.budget < turn.extension && search.is_promising() => {
                self.turns.push_front(Turn { search: Some(search), budget: turn.extension, ..turn });
            }
            Err(error) if error.is_final() && !error.is_out_of_memory() => return Err(error),
            Err(error @ Error::Script(_)) if turn.kind.engine().meets_errors_in_order() => return Err(error),
            // Every later turn would stop at the same `u`. The leader does not count it, and so can go on.
            Err(Error::Imprecise { prefix, needs }) if turn.kind.engine().counts_elapsed() => {
                compiler.raise_max_constant(prefix, needs);
                self.turns.push_front(Turn { statistics: Statistics::default(), ..turn });
            }
            // A rival may go where the leader never would, so only its verdict counts.
            _ => {}
        }
        Ok(())
    }
}

impl<'a> Turn<'a> {
    fn leading(
        kind: EngineKind,
        suitability: Suitability,
        search: Box<dyn Search<'a> + 'a>,
        first_budget: u64,
    ) -> Self {
        let budget = first_budget / RIVAL_SHARE * share(suitability, Suitability::Poor);
        let statistics = Statistics::default();
        Turn { kind, search: Some(search), leads: true, statistics, budget, extension: budget, suitability }
    }

    /// A turn from scratch, beside a leader with the budget `leading`. A search with an end to its work is never extended.
    fn as_rival(&self, budget: u64, leading: u64, most: u64) -> Self {
        let extension = if most == u64::MAX { leading.saturating_mul(PROMISING_FACTOR) } else { budget };
        Turn { search: None, leads: false, statistics: Statistics::default(), budget, extension, ..*self }
    }

    fn take(&mut self, expander: &mut Expander, task: Task<'a>) -> Result<Answer<'a>> {
        let (leads, fuel) = (self.leads, self.budget / FUEL_COST);
        let mut run = |expander: &mut Expander| match self.search.take() {
            Some(search) => search.run(expander, &mut self.statistics, self.budget),
            None => self.kind.engine().assess(task, expander).map(Answer::from),
        };
        match if leads { run(expander) } else { expander.rationed(fuel, run) } {
            Err(Error::Unsupported(reason)) => Ok(Answer::Declined(reason)),
            answer => answer,
        }
    }
}

/// A `rival` gets one part in this many of the work of a `leader`.
fn share(leader: Suitability, rival: Suitability) -> u64 {
    match (leader, rival) {
        (Suitability::Fair, Suitability::Unforeseeable) => UNFORESEEABLE_SHARE,
        (Suitability::Likely, Suitability::Unforeseeable) => RIVAL_SHARE,
        (Suitability::Likely, _) => CLOSE_RIVAL_SHARE,
        _ => RIVAL_SHARE,
    }
}

/// The first turn of each engine that takes the task, the most suitable first. There is at least one.
/// The second task is the first without its hints.
fn candidates<'a>(
    expander: &mut Expander,
    tasks @ [task, _]: [Task<'a>; 2],
    forced: Option<EngineKind>,
    record: &mut Record,
) -> Result<VecDeque<Turn<'a>>> {
    let mut takers = Vec::new();
    for &kind in EngineKind::ALL.iter().filter(|&&kind| forced.is_none_or(|forced| forced == kind)) {
        let error = match kind.engine().assess(task, expander) {
            Ok(Assessment::Takes(suitability, search)) => {
                let Thresholds { first_budget, first_hinted_budget, .. } = expander.thresholds();
                let race = Race::new(kind.engine(), search, tasks, first_hinted_budget);
                takers.push(Turn::leading(kind, suitability, Box::new(race), first_budget));
                continue;
            }
            Ok(Assessment::Declines(reason)) | Err(Error::Unsupported(reason)) => refusal(kind, &reason),
            Err(error) => error,
        };
        // One engine may compile more of a script than another would ever reach.
        if forced.is_some() || error.is_final() {
            record.engine = kind;
            return Err(error);
        }
    }
    takers.sort_by_key(|turn| turn.suitability);
    assert!(!takers.is_empty(), "the explicit engine takes every task");
    Ok(takers.into())
}

fn refusal(kind: EngineKind, reason: &str) -> Error {
    let Description { title, instead, .. } = kind.description();
    Diagnostic::error(format!("{title} cannot check this: {reason}")).note(instead).into()
}
