//! The engine of decision diagrams: answers a problem on sets of states, which it never lists.
//!
//! Each field of the model is a variable, and so is the monitor. [`reachability`] saturates the reachable states in
//! several orders of those by turns, and looks for a fault among them. If there is one, [`shortest`] finds them again
//! with their distances, for a counterexample. It wins on rings, chains and grids, and loses on dense sharing.

mod divergence;
mod draft;
mod encoding;
mod exploration;
mod faults;
mod forest;
mod operations;
mod orders;
mod product;
mod reachability;
mod relations;
mod runs;
mod saturation;
mod sets;
mod shortest;
mod turns;
mod weight;

use self::product::SymbolicProduct;
use self::reachability::SymbolicReachability;
use super::{Answer, Assessment, Description, Engine, Search, Statistics, Suitability, Task};
use crate::compile::Expander;
use crate::error::{Error, Result};
use crate::property::{Comparison, Goal, Problem};

/// What it costs to visit one edge of a diagram, in explicit transitions.
const EDGE_COST: u64 = 2;

pub struct Diagrams;

impl Engine for Diagrams {
    fn description(&self) -> Description {
        Description {
            name: "diagrams",
            title: "the engine of decision diagrams",
            unit: "node",
            summary: "Decision diagrams, for networks with too many states to list",
            instead: "`--engine discrete` checks every kind of assertion",
            transition_cost: EDGE_COST,
            uses_disk: false,
        }
    }

    fn assess<'a>(&self, task: Task<'a>, _: &mut Expander) -> Result<Assessment<'a>> {
        Ok(match obstacle(task.problem) {
            Some(reason) => Assessment::Declines(reason.into()),
            None => Assessment::Takes(Suitability::Unforeseeable, Box::new(Unencoded(task))),
        })
    }

    fn meets_errors_in_order(&self) -> bool {
        true
    }
}

fn obstacle(problem: &Problem) -> Option<&'static str> {
    match problem.goal {
        _ if problem.subject.has_timed_prefix => Some("the process reads the time of an event, with `@`"),
        Goal::Refinement(specification, _) if specification.has_timed_prefix => {
            Some("the specification reads the time of an event, with `@`")
        }
        Goal::Refinement(_, comparison) if comparison.is_of_traces() => None,
        Goal::DivergenceFree => None,
        Goal::Ltl(_) => Some("it does not check LTL"),
        _ if problem.subject.timed => Some("of a timed process it checks only traces and divergence"),
        Goal::Refinement(_, Comparison::Failures) | Goal::DeadlockFree | Goal::HasTrace { .. } => None,
        Goal::Deterministic => Some("determinism needs the normal form of the process, which lists its states"),
        _ => Some("it has only the traces, stable failures and failures-divergences models"),
    }
}

struct Unencoded<'a>(Task<'a>);

impl<'a> Search<'a> for Unencoded<'a> {
    /// A compression that is still to be computed is left out, since diagrams seldom need it.
    fn run(self: Box<Self>, expander: &mut Expander, _: &mut Statistics, _: u64) -> Result<Answer<'a>> {
        let problem = Problem { reduce: false, ..self.0.problem.clone() };
        let product = match expander.compressing_within(&mut 0, |it| SymbolicProduct::new(problem, it)) {
            Err(Error::Postponed) => SymbolicProduct::new(self.0.problem.without_hints(), expander),
            product => product,
        }?;
        // Leaves that were starved of fuel would seem open, and give a poor order of the variables.
        expander.spend(1)?;
        Ok(Answer::Restart(Box::new(SymbolicReachability::new(self.0, product, expander)?)))
    }
}
