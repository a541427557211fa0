//! A problem's timed automaton as plain data, one state at a time, for a search that has its own sets of clock values.
//!
//! Every expiry is a step, and no bound of a timer is looked at. So the bounds may be open delays.

use super::automaton::Automaton;
use super::describe::FORBIDDEN;
use super::language::SpecificationGraph;
use crate::compile::Expander;
use crate::error::Result;
use crate::model::{Expiries, Timer};
use crate::property::{Goal, Monitor, Problem};
use crate::threads::Threads;

/// State 0 is the initial one.
pub struct LazyAutomaton(Automaton);

/// Timers are named by their place in `timers`.
pub struct LazyState {
    pub timers: Vec<Timer>,
    /// It runs while a response is pending.
    pub stopwatch: Option<u16>,
    /// Time may pass until one of these runs out. `None` if it may not pass at all.
    pub invariant: Option<Vec<u16>>,
    pub moves: Vec<LazyMove>,
}

pub struct LazyMove {
    /// `None` if the monitor forbids the move.
    pub target: Option<u32>,
    /// The timers that must have expired.
    pub awaited: Vec<u16>,
    /// Those that must not have run out.
    pub unexpired: Vec<u16>,
    /// For each timer of the target, its number before, or [`FRESH`](crate::model::FRESH).
    pub sources: Vec<u16>,
    /// Whether it is a response.
    pub answers: bool,
}

fn numbers(bounds: &[(u16, i64)]) -> Vec<u16> {
    bounds.iter().map(|&(timer, _)| timer).collect()
}

impl LazyAutomaton {
    /// The problem must be a bounded response, or a timewise traces refinement of a specification without clocks.
    pub fn new(expander: &mut Expander, problem: &Problem) -> Result<LazyAutomaton> {
        let responses = if let Goal::BoundedResponse { responses, .. } = problem.goal { Some(responses) } else { None };
        let subject = expander.clocked_model(problem.subject, Expiries::Steps, responses)?;
        let monitor = Monitor::new(problem, expander, |expander, side| {
            Ok(SpecificationGraph::States(Box::new(expander.explorer(side)?)))
        })?;
        Automaton::new(expander, subject, monitor, &Threads::new(1)).map(LazyAutomaton)
    }

    /// Those of the leaves, as far as they have been expanded.
    pub fn timers(&self) -> impl Iterator<Item = Timer> {
        let rows = self.0.machine.model.clocks.iter().flat_map(|rows| rows.iter());
        rows.flat_map(|row| &row.clocks).map(|clock| clock.timer)
    }

    pub fn state(&mut self, expander: &mut Expander, state: u32) -> Result<LazyState> {
        if !self.0.is_described(state) {
            self.0.describe(expander, &[state], &Threads::new(1))?;
        }
        let (automaton, timing) = (&self.0, self.0.timing(state));
        assert!(timing.invariants.len() <= 1, "an expiry that is a step is a deadline on its own");
        let moves = automaton.moves(state).iter().map(|step| {
            let transfer = automaton.transfer(step);
            LazyMove {
                target: (automaton.monitor_state(step.target) != FORBIDDEN).then_some(step.target),
                awaited: numbers(&transfer.guard),
                unexpired: numbers(&transfer.limits),
                sources: transfer.sources.to_vec(),
                answers: automaton.monitor.answers(step.event),
            }
        });
        Ok(LazyState {
            timers: timing.timers.clone(),
            stopwatch: automaton.stopwatch(state),
            invariant: timing.invariants.first().map(|invariant| numbers(invariant)),
            moves: moves.collect(),
        })
    }
}
