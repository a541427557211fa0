//! Reachability for machines that talk through queues, at every capacity at once.
//!
//! The problem is undecidable (Brand and Zafiropulo, "On communicating finite-state machines", 1983). So three searches
//! take turns, on equal shares of counted work:
//!
//! - An exact one, at capacities that rise by one. It finds the least at which the goal is reached. If no buffer is
//!   ever full, it has seen all that any capacity can do.
//! - Two over [summaries](summary), of plain and of tagged letters. One that ends without meeting the goal is a proof.
//!   One that meets it shows nothing, and starts again at twice the precision.
//!
//! A process has more traces when its buffers have more room, since the operators above them are monotone and nothing
//! else can see a capacity. That is why a proof for unbounded buffers covers every capacity.

mod control;
mod recheck;
mod search;
mod summary;
#[cfg(test)]
mod tests;
mod words;

use std::ops::RangeInclusive;

use self::control::Control;
use self::recheck::Invariant;
use self::search::{Letters, Pause, SummarySearch};
use super::{Phase, Progress, Statistics};
use crate::compile::{BufferedModel, Expander};
use crate::error::{Error, Result};
use crate::property::Problem;

/// The work of each search in one turn.
const TURN: u64 = 1 << 12;
/// A summary is no finer than this, so that its bounds stay below the one for *many*.
const FINEST: u32 = 1 << 30;
const COARSE: u32 = 4;

/// What the searches have come to.
#[derive(Debug, PartialEq, Eq)]
pub enum Reachability {
    /// No capacity reaches the goal. The proof has been rechecked.
    Unreachable,
    /// The [`QueueSearch::capacities`] reach it, and no earlier ones did. The search can be run again, for later ones.
    Reached,
    /// All later capacities that are in range behave as the last that was reported to reach it.
    Saturated,
    Unknown,
}

pub struct QueueSearch {
    control: Control,
    /// By open constant.
    ranges: Vec<RangeInclusive<i64>>,
    /// The exact search gives each constant the nearest value to this in its range.
    level: i64,
    exact: SummarySearch,
    /// Whether it has met the goal, and whether that has been reported at this level.
    has_met_goal: bool,
    has_reported: bool,
    /// The summaries that may yet give a proof, each with the work that it may have done by the end of this turn.
    summarised: Vec<(SummarySearch, u64)>,
    /// The work that each has been given.
    pub given: u64,
    /// The greatest capacities at which the exact search has ended.
    pub exhausted: Option<Vec<i64>>,
    /// Those of the search that gave a proof, or else of the exact one.
    pub statistics: Statistics,
}

impl QueueSearch {
    /// The goal is a trace that the specification lacks, or the trace that is asked for.
    pub fn new(
        problem: &Problem,
        model: BufferedModel,
        ranges: Vec<RangeInclusive<i64>>,
        expander: &mut Expander,
    ) -> Result<QueueSearch> {
        let control = Control::new(problem, model, expander)?;
        let level = ranges.iter().map(|range| *range.start()).min().expect("a constant is open");
        let begin = |precision, letters, level| {
            SummarySearch::new(&control, precision, letters, by_buffer(&control, &nearest(&ranges, level)))
        };
        let exact = begin(u32::MAX, Letters::Plain, level);
        let summarised = [Letters::Plain, Letters::Tagged].map(|letters| (begin(1, letters, i64::MAX), 0)).into();
        let (has_met_goal, has_reported, given, exhausted, statistics) = Default::default();
        Ok(QueueSearch {
            control,
            ranges,
            level,
            exact,
            has_met_goal,
            has_reported,
            summarised,
            given,
            exhausted,
            statistics,
        })
    }

    /// The value of each constant at which the exact search now is.
    pub fn capacities(&self) -> Vec<i64> {
        nearest(&self.ranges, self.level)
    }

    /// Whether a search over summaries is still at a low precision.
    pub fn is_coarse(&self) -> bool {
        self.summarised.iter().any(|(search, _)| search.summaries.precision <= COARSE)
    }

    /// Gives each search one turn. An error of the script is one that the [`QueueSearch::capacities`] really reach.
    pub fn turn(&mut self, expander: &mut Expander, progress: &Progress) -> Result<Reachability> {
        self.given += TURN;
        let answer = self.exact_turn(expander);
        self.statistics = self.exact.statistics();
        progress.set(Phase::Searching, self.statistics);
        match answer? {
            Reachability::Unknown => self.summarised_turns(expander),
            known => Ok(known),
        }
    }

    fn exact_turn(&mut self, expander: &mut Expander) -> Result<Reachability> {
        loop {
            if self.has_met_goal && !std::mem::replace(&mut self.has_reported, true) {
                self.summarised.clear();
                return Ok(Reachability::Reached);
            }
            match self.exact.run(&mut self.control, expander, self.given)? {
                Pause::OutOfBudget => return Ok(Reachability::Unknown),
                Pause::Goal => self.has_met_goal = true,
                Pause::FixedPoint if self.raise_level() => {}
                Pause::FixedPoint => return self.proved_by(&self.exact, expander),
            }
        }
    }

    /// Moves on to the next capacities that allow more, if there are any.
    fn raise_level(&mut self) -> bool {
        let (capacities, buffers) = (self.capacities(), self.control.buffers.iter().zip(&self.exact.stopped));
        let full = buffers.filter(|(_, stopped)| !stopped.is_empty()).map(|(buffer, _)| buffer.constant);
        let next = full.filter(|&at| capacities[at] < *self.ranges[at].end()).map(|at| capacities[at] + 1).min();
        self.exhausted = Some(capacities);
        let Some(level) = next else { return false };
        (self.level, self.has_reported) = (level, false);
        self.exact.widen(by_buffer(&self.control, &self.capacities()));
        true
    }

    fn summarised_turns(&mut self, expander: &mut Expander) -> Result<Reachability> {
        for (mut search, mut budget) in std::mem::take(&mut self.summarised) {
            budget += TURN;
            match search.run(&mut self.control, expander, budget) {
                Ok(Pause::OutOfBudget) => self.summarised.push((search, budget)),
                Ok(Pause::FixedPoint) => {
                    self.statistics = search.statistics();
                    return self.proved_by(&search, expander);
                }
                // A summary may lead where the process never goes, so an error of the script there is only an alarm.
                Ok(Pause::Goal) | Err(Error::Script(_)) if search.summaries.precision < FINEST => {
                    let SummarySearch { summaries, letters, capacities, .. } = search;
                    let finer = SummarySearch::new(&self.control, 2 * summaries.precision, letters, capacities);
                    self.summarised.push((finer, 0));
                }
                Ok(Pause::Goal) | Err(Error::Script(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Reachability::Unknown)
    }

    /// What the second check makes of a search that has reached its fixed point.
    fn proved_by(&self, search: &SummarySearch, expander: &mut Expander) -> Result<Reachability> {
        let greatest = by_buffer(&self.control, &nearest(&self.ranges, i64::MAX));
        let invariant = Invariant::of(search, &self.control, expander)?;
        let agrees = invariant.has_trace(&self.control) == self.has_met_goal;
        assert!(agrees && invariant.holds(&self.control, &greatest, expander)?, "a proof failed its second check");
        Ok(if self.has_met_goal { Reachability::Saturated } else { Reachability::Unreachable })
    }
}

fn nearest(ranges: &[RangeInclusive<i64>], level: i64) -> Vec<i64> {
    ranges.iter().map(|range| level.clamp(*range.start(), *range.end())).collect()
}

fn by_buffer(control: &Control, values: &[i64]) -> Vec<u64> {
    control.buffers.iter().map(|buffer| values[buffer.constant] as u64).collect()
}
