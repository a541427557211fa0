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
const UNFORESEEABLE_SHARE: u64 = 12;
/// A rival that [is promising](Search::is_promising) goes on for this many times the leader's work.
const PROMISING_FACTOR: u64 = 2;
/// A step of the evaluator costs about this much work.
const FUEL_COST: u64 = 4;

macro_rules! engines {
    ($($kind:ident => $engine:expr,)*) => {
        /// A way of searching.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Asks the `forced` engine, or else all of them. Each gives up after the `most` work, and the last with [`Error::Fuel`].
pub fn decide(
    compiler: &mut Compiler,
    task: Task,
    forced: Option<EngineKind>,
    most: u64,
    record: &mut Record,
) -> Result<Decision> {
    let plain = task.problem.without_hints();
    let (mut waiting, mut turns) = (VecDeque::new(), VecDeque::<Turn>::new());
    let mut first_capacity = None;
    loop {
        let mut expander = Expander::new(compiler);
        let Some(mut turn) = turns.pop_front() else {
            if waiting.is_empty() {
                waiting = candidates(&mut expander, [task, Task { problem: &plain, ..task }], forced, record)?;
            }
            turns.extend(waiting.pop_front());
            continue;
        };
        turn.budget = turn.budget.min(most);
        let answer = turn.take(&mut expander, task);
        if turn.leads || matches!(answer, Ok(Answer::Holds(_) | Answer::Fails(_))) {
            (record.engine, record.statistics) = (turn.kind, turn.statistics);
        }
        match answer {
            Ok(Answer::Holds(evidence)) => return Ok(Decision::Holds(evidence)),
            Ok(Answer::Fails(refutation)) => return Ok(Decision::Fails(refutation)),
            Ok(Answer::Restart(search)) => turns.push_front(Turn { search: Some(search), ..turn }),
            Err(error) if error.is_out_of_memory() && !turn.leads => {}
            Err(error) if error.is_final() => return Err(error),
            // Every later turn would stop at the same `u`. The leader does not count it, and so can go on.
            Err(Error::Imprecise { prefix, needs }) if !turn.leads && turn.kind.engine().counts_elapsed() => {
                compiler.raise_max_constant(prefix, needs);
                turns.push_front(Turn { statistics: Statistics::default(), ..turn });
            }
            Ok(Answer::OutOfBudget(search)) if !turn.leads && turn.budget < turn.extension && search.is_promising() => {
                turns.push_front(Turn { search: Some(search), budget: turn.extension, ..turn });
            }
            Err(error @ Error::Script(_)) if turn.kind.engine().meets_errors_in_order() => return Err(error),
            // A rival may go where the leader never would, so only its answer counts.
            _ if !turn.leads => {}
            Ok(Answer::OutOfBudget(_)) if turn.budget == most && waiting.iter().all(Turn::is_unforeseeable) => {
                return Err(Error::Fuel);
            }
            Ok(Answer::OutOfBudget(_)) if turn.budget == most => {}
            Ok(Answer::OutOfBudget(search)) => {
                let rivals = waiting.iter().filter(|_| task.order == SearchOrder::Auto);
                turns.extend(rivals.map(|rival: &Turn| rival.as_rival_of(&turn, most)));
                turns.push_back(Turn { search: Some(search), budget: turn.budget.saturating_mul(2).max(1), ..turn });
            }
            Err(Error::Imprecise { prefix, needs }) => {
                compiler.raise_max_constant(prefix, needs);
                // Zones then see the constant too, when they are assessed again. If they cannot use it they will say so.
                let _ = compiler.split_elapsed(prefix, needs);
                record.recount = needs.is_none().then_some((prefix, turn.statistics.states.max(1)));
                waiting.clear();
            }
            Ok(Answer::Declined(reason)) if waiting.is_empty() => {
                return Err(first_capacity.unwrap_or_else(|| refusal(turn.kind, &reason)));
            }
            Ok(Answer::Declined(_)) => {}
            Err(error @ Error::Limit(Limit::Capacity, _)) if !waiting.is_empty() => {
                first_capacity = first_capacity.or(Some(error))
            }
            Err(error) => return Err(error),
        }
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

    /// The turn that this engine gets, from scratch, after one of the `leader`.
    fn as_rival_of(&self, leader: &Turn, most: u64) -> Self {
        let budget = leader.budget / share(leader.suitability, self.suitability);
        let extension = if most == u64::MAX { leader.budget.saturating_mul(PROMISING_FACTOR) } else { budget };
        Turn { search: None, leads: false, statistics: Statistics::default(), budget, extension, ..*self }
    }

    fn is_unforeseeable(&self) -> bool {
        self.suitability == Suitability::Unforeseeable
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
