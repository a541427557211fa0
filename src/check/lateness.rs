//! Says how late a late response can be, by asking the same question with no bound.
//!
//! The verdict is settled by then, so this gets only a few times the counted work that it took, and an error only ends it.

use super::EngineKind;
use super::driver::{self, Decision, Record};
use crate::compile::Compiler;
use crate::engine::{Refutation, Task};
use crate::error::{Error, Result};
use crate::limits::Limit;
use crate::property::{Goal, Problem, Violation};

pub enum Lateness {
    /// The response can be put off for ever, by this loop.
    Endless(Box<Refutation>),
    /// The least bound that would do.
    Worst(i64),
    /// No bound would do, for some other reason.
    Other,
}

/// The problem to ask next, if `refutation` is of a late response. One whose times overflow may well be.
pub fn without_bound(problem: &Problem, refutation: &Refutation) -> Option<Problem> {
    let Goal::BoundedResponse { triggers, responses, bound: Some(_) } = problem.goal else { return None };
    let is_late =
        matches!(refutation.path, Ok((_, Violation::LateResponse { .. })) | Err(Error::Limit(Limit::Capacity, _)));
    is_late.then_some(Problem { goal: Goal::BoundedResponse { triggers, responses, bound: None }, ..*problem })
}

/// `task` has no bound, and `first` is the record of the search that had one.
pub fn measure(compiler: &mut Compiler, task: Task, forced: Option<EngineKind>, first: &Record) -> Result<Lateness> {
    Ok(match driver::follow_up(compiler, task, forced, first)? {
        Decision::Holds(evidence) => Lateness::Worst(evidence.worst_latency.expect("the trigger happens")),
        Decision::Fails(found) if matches!(found.path, Ok((_, Violation::EndlessResponse { .. }))) => {
            Lateness::Endless(found)
        }
        Decision::Fails(_) => Lateness::Other,
    })
}
