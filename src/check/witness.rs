//! What an engine hands over when a check fails: a replayed run, and what is wrong at its end.

use crate::eval::{Error, EventSet, Result, TermId};
use crate::event::Event;
use crate::process::{Action, Reading, Run, Semantics};

#[derive(Clone, Debug)]
pub struct Witness {
    pub run: Run,
    pub fault: Fault,
    /// The implementation as the assertion writes it: not settled, and without what the check wraps around it.
    pub subject: TermId,
    /// The settled specification of a refinement, and how it is read.
    pub specification: Option<(TermId, Reading)>,
    /// Whether the specification is compared with the times struck out.
    pub timewise: bool,
}

/// A `start` is the index of a step. The steps from there to the end form a loop, which can repeat for ever.
/// Lists of events are in no set order, and hold neither τ nor evolution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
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

impl Fault {
    /// The step at which the loop starts, if the fault is one.
    pub fn loop_start(&mut self) -> Option<&mut usize> {
        use Fault::{Divergence, Silence, TimewiseRefusal, Zeno};
        match self {
            TimewiseRefusal { start, .. } | Divergence { start } | Silence { start } | Zeno { start } => Some(start),
            _ => None,
        }
    }
}

/// As much of a failing run as an engine could rebuild. An error says what stopped it there.
pub enum Failure {
    Replayed(Run, Fault),
    Outlined(Vec<Action>, Fault, Error),
    Unknown(Error),
}

/// What an engine found out.
#[derive(Default)]
pub struct Finding {
    pub failure: Option<Failure>,
    /// Whether a search that passed met an unterminated state with neither an event transition nor an evolution.
    pub stopped_clock: bool,
    /// For a bounded response that holds, and whose trigger happens.
    pub worst_latency: Option<i64>,
    /// Whether the search gave up, because it assumed a process without τ or a choice of targets.
    pub branches: bool,
    /// Whether the failure was found depth-first, and so need not be the shortest.
    pub depth_first: bool,
    /// Whether partial order reduction was used.
    pub reduced: bool,
    /// Why it was not, though it was asked for.
    pub unreduced: Option<&'static str>,
}

impl Finding {
    /// The fault is certain, whether or not its run could be rebuilt.
    pub fn failure(rebuilt: Result<Failure>) -> Finding {
        Finding { failure: Some(rebuilt.unwrap_or_else(Failure::Unknown)), ..Finding::default() }
    }
}

/// The position among `events` since which a response has been pending, if one is at the end.
pub fn pending_since(
    semantics: &mut Semantics,
    events: impl Iterator<Item = Event>,
    triggers: EventSet,
    responses: EventSet,
) -> Result<Option<usize>> {
    let mut trigger = None;
    for (index, event) in events.enumerate() {
        if semantics.evaluator.contains(responses, event)? {
            trigger = None;
        } else if semantics.evaluator.contains(triggers, event)? {
            trigger = trigger.or(Some(index));
        }
    }
    Ok(trigger)
}
