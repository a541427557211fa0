//! What is wrong at the end of a counterexample.

use itertools::Itertools;

use crate::event::Event;

/// A `start` is the index of a step. The steps from there to the end form a loop, which can repeat for ever.
/// An engine leaves each `start` and `trigger` at 0, and replay finds them. Lists of events are in no set order, and hold neither τ nor evolution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    /// The specification cannot follow the last step, an event or the last unit of a delay. It `allows` only these.
    Trace { allows: Vec<Event> },
    /// The last state is stable and `offers` only these, but the specification must offer one of `acceptances`.
    Refusal { offers: Vec<Event>, acceptances: Vec<Vec<Event>> },
    /// The specification has the trace, but cannot take its last step having refused what the run has refused.
    /// The state before that step `offers` only these. In a timed check the step is a delay.
    RefusalTrace { offers: Vec<Event>, acceptances: Vec<Vec<Event>> },
    /// The last state is stable, `offers` only these and can do `event`. No stable state of the specification does both.
    Revival { offers: Vec<Event>, event: Event },
    /// A loop of τs and delays offers only these whenever time passes; the specification must offer one of `acceptances`.
    TimewiseRefusal { start: usize, offers: Vec<Event>, acceptances: Vec<Vec<Event>> },
    /// A loop of τs.
    Divergence { start: usize },
    /// The last state can do no event, now or later.
    Deadlock,
    /// The last step is ✓, which fails deadlock freedom.
    Termination,
    /// A loop of τs and delays, with nothing on offer whenever time passes.
    Silence { start: usize },
    /// The last state is stable and `offers` only these, though after the same trace `event` is possible.
    Nondeterminism { offers: Vec<Event>, event: Event },
    /// `has trace`: the run performs the longest possible part of the trace, and `event` can never come next.
    MissingEvent { event: Event },
    /// `has trace`: the last state is stable, `offers` only these, and so refuses the trace's next `event`.
    RefusedEvent { offers: Vec<Event>, event: Event },
    /// From the last state, no sequence of steps lets time pass or terminates.
    Timelock,
    /// A loop of events with no delay.
    Zeno { start: usize },
    /// The response to step `trigger` is still pending at the end, more than `bound` units later.
    LateResponse { trigger: usize, bound: i64 },
    /// The response to step `trigger` is pending, and no sequence of steps leads to a response or to a delay.
    NoResponse { trigger: usize },
}

impl Violation {
    /// The step at which the loop starts, if the fault is one.
    pub fn loop_start(&mut self) -> Option<&mut usize> {
        use Violation::{Divergence, Silence, TimewiseRefusal, Zeno};
        match self {
            TimewiseRefusal { start, .. } | Divergence { start } | Silence { start } | Zeno { start } => Some(start),
            _ => None,
        }
    }
}

/// The visible ones among `events`, sorted and each once.
pub fn visible(events: impl Iterator<Item = Event>) -> Vec<Event> {
    events.filter(|event| event.is_visible()).sorted_unstable().dedup().collect()
}
