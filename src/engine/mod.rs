//! The border that every way of answering an assertion stands behind.
//!
//! An engine is given a [`Problem`] and an [`Expander`], from which it gets models and their rows. It never sees the
//! evaluator, and it neither replays nor explains what it finds. It has no loop of its own around a search: to start
//! again, or to pause, it hands the next [`Search`] back to the driver.

pub mod diagrams;
pub mod explicit;
pub mod parameters;
mod progress;
pub mod queues;
pub mod tour;
pub mod views;
pub mod zones;

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

pub use progress::{Phase, Progress, SearchOrder, Statistics};
pub use zones::lazy::{LazyAutomaton, LazyMove, LazyState};
pub use zones::reachable::{ClockBounds, ReachableAutomaton, ReachedLocation, ReachedMove};
pub use zones::tour::ZoneTour;

use crate::cluster::Peers;
use crate::compile::{Expander, ModelSource};
use crate::error::Result;
use crate::lts::Edge;
use crate::model::{Lasso, Model};
use crate::property::{Problem, Violation};
use crate::symmetry::Symmetry;
use crate::threads::Threads;

/// Loops are also sought in mid-search, or an infinite process could never be found to diverge. That is done each time
/// that the search has grown by this factor.
const LOOP_SEARCH_FACTOR: u64 = 16;

pub trait Engine: Sync {
    fn description(&self) -> Description;

    /// Says how well it suits a task, with the search that would answer it, or declines. This should be cheap.
    fn assess<'a>(&self, task: Task<'a>, expander: &mut Expander) -> Result<Assessment<'a>>;

    /// Whether it counts the `u` of a timed prefix unit by unit, so that counting further mends an imprecise one.
    fn counts_elapsed(&self) -> bool {
        false
    }

    /// Whether an error of the script that it reports is nearer to the start than any fault, so that a breadth-first
    /// search would end in it too.
    fn meets_errors_in_order(&self) -> bool {
        false
    }
}

/// The words for an engine, and the scale of its figures.
#[derive(Clone, Copy)]
pub struct Description {
    /// On the command line and in reports.
    pub name: &'static str,
    /// In a sentence.
    pub title: &'static str,
    /// What it counts, in the singular.
    pub unit: &'static str,
    pub summary: &'static str,
    /// What to try when it declines.
    pub instead: &'static str,
    /// The work of one of its transitions, in explicit ones.
    pub transition_cost: u64,
    /// Whether it can keep its states on disk.
    pub uses_disk: bool,
}

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub problem: &'a Problem,
    pub order: SearchOrder,
    pub symmetry: Symmetry,
    pub threads: &'a Threads,
    pub progress: &'a Progress,
    /// Where a search may keep what does not fit in memory.
    pub disk: Option<&'a Path>,
    /// The other processes that are making the same check.
    pub peers: Option<&'a Peers>,
    /// Whether the user named the engine, so that no other will be asked.
    pub is_forced: bool,
}

pub enum Assessment<'a> {
    Takes(Suitability, Box<dyn Search<'a> + 'a>),
    /// With the reason, which is shown only if the engine was forced.
    Declines(Arc<str>),
}

/// Engines are asked in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suitability {
    Good,
    /// Mostly the best choice, but its cost cannot be foreseen. So the others get a larger share of the work.
    Likely,
    Fair,
    Poor,
    /// Seldom the best choice, but then by far, and only trying tells. So it never leads by choice, but it gets a large
    /// share of the work of a leader that is only fair.
    Unforeseeable,
}

pub trait Search<'a> {
    /// Goes on until it has an answer, or until the work that `statistics` show exceeds `budget`.
    ///
    /// Work is counted and never timed, in units of one explicit transition. `statistics` are the engine's own from
    /// earlier calls. A restart may count afresh, and they are kept up to date even if the search ends in an error.
    fn run(self: Box<Self>, expander: &mut Expander, statistics: &mut Statistics, budget: u64) -> Result<Answer<'a>>;

    /// Whether it is under partial order reduction, which may cost more than it saves.
    fn is_reduced(&self) -> bool {
        false
    }

    /// Whether what it has found so far shows that it deserves as much work as an engine that leads.
    fn is_promising(&self) -> bool {
        false
    }
}

pub enum Answer<'a> {
    Holds(Evidence),
    Fails(Box<Refutation>),
    /// The engine has found that it cannot check this after all.
    Declined(Arc<str>),
    /// The search goes on from where it was.
    OutOfBudget(Box<dyn Search<'a> + 'a>),
    /// This search takes over at once: it has more room, say.
    Restart(Box<dyn Search<'a> + 'a>),
}

impl<'a> From<Assessment<'a>> for Answer<'a> {
    fn from(assessment: Assessment<'a>) -> Self {
        match assessment {
            Assessment::Takes(_, search) => Answer::Restart(search),
            Assessment::Declines(reason) => Answer::Declined(reason),
        }
    }
}

impl Answer<'_> {
    /// Adds a sentence to a verdict.
    pub fn note(&mut self, note: &str) {
        match self {
            Answer::Holds(evidence) => evidence.notes.push(note.into()),
            Answer::Fails(refutation) => refutation.notes.push(note.into()),
            _ => {}
        }
    }
}

/// What a whole search has to say besides that the property holds.
pub struct Evidence {
    /// Whether it met an unterminated state with neither an event transition nor an evolution.
    pub stopped_clock: bool,
    /// For a bounded response whose trigger happens.
    pub worst_latency: Option<i64>,
    /// Whether a trigger that does not answer can come while a response is pending.
    pub overlapping_triggers: bool,
    /// In decimal digits, from an engine that has counted the states without visiting each.
    pub represented_states: Option<String>,
    pub notes: Vec<String>,
}

impl Evidence {
    /// That of a search with nothing more to say.
    fn bare() -> Evidence {
        Evidence {
            stopped_clock: false,
            worst_latency: None,
            overlapping_triggers: false,
            represented_states: None,
            notes: Vec::new(),
        }
    }
}

pub struct Refutation {
    /// As the search read it.
    pub problem: Problem,
    /// The fault is certain, even if an error kept its path from being rebuilt.
    pub path: Result<(Lasso, Violation)>,
    pub model: Model,
    pub source: ModelSource,
    /// Part of a graph with the timewise traces of a timed specification, if the engine made one.
    pub language: Option<HashMap<u32, Box<[Edge]>>>,
    pub notes: Vec<String>,
}

fn unreduced(reason: &str) -> String {
    format!("partial order reduction was not applied: {reason}")
}
