//! The zone engine: timed processes as timed automata, at a cost that does not depend on their delays.
//!
//! Each running timer is a clock. The leaves and rules are those of a [`crate::machine::Machine`],
//! whose edges have guards; time stops at *deadlines*, which follow from the moves that are urgent.
//! Every bound is a closed whole number, so a zone is taken to be just its integer points, and the
//! engine decides exactly what the discrete one does. `docs/zones.md` gives the arguments.
//!
//! This module knows nothing of assertions: a [`Monitor`] says what is looked for.

mod automaton;
mod describe;
mod language;
mod leaves;
mod location;
mod loops;
mod matrix;
mod plan;
mod process;
mod replay;
mod schedule;
mod search;
mod silence;
mod timers;

pub use automaton::{Automaton, Monitor, Reaction};
pub use language::language;
pub use leaves::{Clocked, Expiries};
pub use loops::{divergence, may_fall_silent, may_loop_at_once, trapped};
pub use matrix::Bound;
pub use process::Process;
pub use replay::replay;
pub use schedule::Path;
pub use search::{Halt, Order, Search, Step};
pub use silence::silence;

use crate::eval::Error;
use crate::limits::Limit;

/// The error of a question that zones cannot answer.
pub fn unsupported(reason: &str) -> Error {
    Error::Unsupported(reason.into())
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the zones of the search".into())
}

pub fn overflow() -> Error {
    Error::Limit(Limit::Capacity, "a time, which does not fit in 64 bits".into())
}
