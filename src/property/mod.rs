//! What an assertion asks of a process: a [`Monitor`] that runs beside it, and a condition on its [`Cycle`]s.
//!
//! Each semantic model is written here once, for all engines. This module knows nothing of how states are stored or
//! searched, nor of the evaluator.

mod cycles;

mod fault;
mod flaw;
mod latency;
mod ltl;
mod monitor;
mod node;
mod normaliser;

pub use cycles::Cycle;
pub use fault::{Breach, Fault, Offered, Refusal, RunEnd, Text, Violation, visible};
pub use flaw::{EventMarks, Flaw, Halt, Offers, Reaction};
pub use latency::{PendingEdge, latencies};
pub use ltl::{BuchiRow, FairParts, FairRunSearch, LapMarks, LtlMonitor, RunGraph, Tail};
pub use monitor::{Demand, Monitor, MonitorState};
pub use normaliser::Specification;

use std::sync::Arc;

use crate::compile::Side;
use crate::event::Event;
use crate::ltl::Ltl;
use crate::term::{Compressions, Context, EventSet};

#[derive(Clone)]
pub struct Problem {
    pub goal: Goal,
    pub subject: Side,
    /// Whether a divergence of the subject is a fault, except where the specification diverges too.
    pub divergences: bool,
    /// Whether partial order reduction is asked for.
    pub reduce: bool,
    /// Whether symmetry reduction is.
    pub asks_for_symmetry: bool,
}

#[derive(Clone)]
pub enum Goal {
    Refinement(Side, Comparison),
    DeadlockFree,
    DivergenceFree,
    Deterministic,
    HasTrace {
        trace: Vec<Event>,
        refusals: bool,
    },
    TimelockFree,
    ZenoFree,
    /// The sets may overlap. With no bound, it asks whether some bound will do. A negative one is an open delay.
    BoundedResponse {
        triggers: EventSet,
        responses: EventSet,
        bound: Option<i64>,
    },
    Ltl(Arc<Ltl<EventSet>>),
}

/// What is observed of a process besides its divergences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Timed traces too: a unit of delay is then one more event.
    Traces,
    Failures,
    Revivals,
    RefusalTesting,
    TimedFailures,
    TimewiseTraces,
    TimewiseFailures,
    /// The process against its own normal form: a stable state must offer all that is possible.
    Determinism,
}

impl Comparison {
    pub fn is_timewise(self) -> bool {
        matches!(self, Comparison::TimewiseTraces | Comparison::TimewiseFailures)
    }

    pub fn is_of_traces(self) -> bool {
        matches!(self, Comparison::Traces | Comparison::TimewiseTraces)
    }

    /// Whether a transition by `event` is part of what is compared.
    #[inline]
    pub fn observes(self, event: Event) -> bool {
        event.is_visible() | (event == Event::TIME) & !self.is_timewise()
    }

    /// Whether what a stable state offers is recorded when it performs `event`, and so narrows what may follow.
    pub fn records_refusal_before(self, event: Event) -> bool {
        self == Comparison::RefusalTesting || self == Comparison::TimedFailures && event == Event::TIME
    }
}

/// How much of a process's behaviour a problem depends on, and so a reduction must keep. Each includes those before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preserved {
    Deadlocks,
    /// Traces, divergences, and what is offered at the end of a run.
    FinalOffers,
    /// What is offered at each stable state of a run.
    AllOffers,
}

impl Problem {
    /// The same question, with no partial order reduction and only those compressions that cost little.
    pub fn without_hints(&self) -> Problem {
        let plain =
            |side: Side| Side { context: Context { compressions: Compressions::Small, ..side.context }, ..side };
        let goal = match self.goal.clone() {
            Goal::Refinement(side, comparison) => Goal::Refinement(plain(side), comparison),
            other => other,
        };
        Problem { goal, subject: plain(self.subject), reduce: false, ..*self }
    }

    /// The kind of loop, or of trap, that is a fault.
    pub fn cycle(&self) -> Option<Cycle> {
        match self.goal {
            Goal::Refinement(_, Comparison::TimewiseFailures) => Some(Cycle::Refusal),
            Goal::DeadlockFree if self.subject.timed && self.divergences => Some(Cycle::Silence),
            Goal::TimelockFree => Some(Cycle::Timelock),
            Goal::ZenoFree => Some(Cycle::Zeno),
            Goal::BoundedResponse { .. } => Some(Cycle::NoResponse),
            Goal::Ltl(_) => Some(Cycle::Ltl),
            _ => self.divergences.then_some(Cycle::Divergence),
        }
    }

    /// What the monitor depends on. A search for cycles needs at least [`Preserved::FinalOffers`].
    pub fn depends_on(&self) -> Preserved {
        match self.goal {
            _ if self.subject.timed => Preserved::AllOffers,
            Goal::Refinement(_, Comparison::RefusalTesting) | Goal::Ltl(_) => Preserved::AllOffers,
            Goal::DeadlockFree => Preserved::Deadlocks,
            _ => Preserved::FinalOffers,
        }
    }

    /// Whether the verdict could change if every delay were counted in a finer unit.
    pub fn depends_on_the_unit(&self) -> bool {
        let counts = |side: &Side| side.has_timed_prefix || side.has_priority;
        let compares =
            matches!(&self.goal, Goal::Refinement(side, comparison) if !comparison.is_timewise() || counts(side));
        self.subject.timed && (compares || counts(&self.subject))
    }
}
