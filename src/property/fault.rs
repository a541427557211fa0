//! What is wrong at the end of a counterexample: with numbered events as an engine finds it, and with their names in a report.

use std::sync::Arc;

use itertools::Itertools;

use crate::event::Event;

/// The name of an event or a state. Long runs repeat a few of them, so they are shared.
/// It comes from the script, and must be escaped for whatever it is written into.
pub type Text = Arc<str>;

/// Its lists of events are in no set order. An engine leaves each `trigger` at 0, and replay finds it.
pub type Violation = Fault<Event>;

/// What is wrong. Lists of events are in the order of the script's declarations, and may hold `✓`.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fault<E = Text> {
    /// The specification cannot follow the last step: an event, or the last unit of a delay.
    Trace {
        /// What it can do instead.
        allows: Vec<E>,
    },
    /// The last state is stable, and refuses more than the specification may.
    Refusal(Refusal<E>),
    /// The specification cannot take the last step having refused what the run refused before it.
    RefusalTrace(Refusal<E>),
    /// The loop of τs and delays refuses for ever more than the specification may.
    TimewiseRefusal(Refusal<E>),
    /// The last state is stable and can do `event`. No stable state of the specification refuses as much and can.
    Revival(Offered<E>),
    /// The last state is stable and refuses `event`, though after the same trace it is possible.
    Nondeterminism(Offered<E>),
    /// `has trace`: the last state is stable and refuses the trace's next `event`.
    RefusedEvent(Offered<E>),
    /// `has trace`: the run is the longest possible part of the trace.
    MissingEvent {
        /// The event that can never come next.
        event: E,
    },
    /// The loop is of τs.
    Divergence,
    /// The last state can do no event, now or later.
    Deadlock,
    /// The last step is ✓, which fails deadlock freedom.
    Termination,
    /// The loop is of τs and delays, with nothing on offer whenever time passes.
    Silence,
    /// From the last state, no sequence of steps lets time pass or terminates.
    Timelock,
    /// The loop is of events with no delay.
    Zeno,
    /// A response is still pending at the end, too long after its trigger.
    LateResponse {
        /// The index of the step that asked for it.
        trigger: usize,
        /// The time allowed.
        bound: i64,
    },
    /// Time passes in the loop, and one response is pending throughout it.
    EndlessResponse {
        /// The index of the step that asked for it, which is before the loop.
        trigger: usize,
    },
    /// A response is pending, and no sequence of steps leads to it or to a delay.
    NoResponse {
        /// The index of the step that asked for it.
        trigger: usize,
    },
    /// The run is fair, and its events break a formula.
    Ltl(Box<Breach<E>>),
}

/// How a run breaks a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach<E = Text> {
    /// How the run ends.
    pub end: RunEnd,
    /// The part of the formula that is false, as it is written.
    pub promise: String,
    /// A clause that says why.
    pub lapse: String,
    /// The index of the step that is the left side of a response, if one is left unanswered.
    pub trigger: Option<usize>,
    /// The events that every state of a loop offers, and that it never performs.
    pub always_offered: Vec<E>,
    /// The same for those that only some of its states offer.
    pub often_offered: Vec<E>,
    /// Those of either kind that the lapse speaks of.
    pub awaited: Vec<E>,
}

/// How a run ends that breaks a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEnd {
    /// The last step breaks it, whatever follows.
    Event,
    /// The last state has no transition.
    Deadlock,
    /// The last step is ✓.
    Termination,
    /// From the last state, no sequence of steps lets time pass or terminates.
    Timelock,
    /// The loop repeats for ever.
    Loop,
}

impl RunEnd {
    /// The fault as an engine knows it. Replay finds the rest, and tells the ways of stopping apart.
    pub(crate) fn fault(self) -> Violation {
        let (promise, lapse, always_offered, often_offered, awaited) = Default::default();
        Fault::Ltl(Box::new(Breach {
            end: self,
            promise,
            lapse,
            trigger: None,
            always_offered,
            often_offered,
            awaited,
        }))
    }
}

/// What the implementation offers, beside what the specification demands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal<E = Text> {
    /// All that the implementation offers.
    pub offers: Vec<E>,
    /// The specification offers at least one of these sets in full.
    pub acceptances: Vec<Vec<E>>,
}

/// What a stable state offers, and the event at issue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offered<E = Text> {
    /// All that the state offers.
    pub offers: Vec<E>,
    /// The event at issue.
    pub event: E,
}

impl Fault {
    /// A name for programs to read, in lower case with underscores.
    pub fn kind(&self) -> &'static str {
        self.into()
    }
}

impl<E> Fault<E> {
    pub(crate) fn breach(&self) -> Option<&Breach<E>> {
        if let Fault::Ltl(breach) = self { Some(breach) } else { None }
    }

    pub(crate) fn ends_in(&self, end: RunEnd) -> bool {
        self.breach().is_some_and(|breach| breach.end == end)
    }

    /// Whether the run ends where time can never pass again, or where that may be why it ends.
    pub(crate) fn stops_time(&self) -> bool {
        matches!(self, Fault::Timelock | Fault::NoResponse { .. }) || self.ends_in(RunEnd::Timelock)
    }

    pub(crate) fn is_loop(&self) -> bool {
        self.ends_in(RunEnd::Loop)
            || matches!(
                self,
                Fault::TimewiseRefusal(_)
                    | Fault::Divergence
                    | Fault::Silence
                    | Fault::Zeno
                    | Fault::EndlessResponse { .. }
            )
    }

    pub(crate) fn lies_in_last_step(&self) -> bool {
        matches!(self, Fault::Trace { .. } | Fault::RefusalTrace(_) | Fault::Termination)
            || self.ends_in(RunEnd::Event)
            || self.ends_in(RunEnd::Termination)
    }

    pub(crate) fn refusal(&self) -> Option<&Refusal<E>> {
        match self {
            Fault::Refusal(refusal) | Fault::RefusalTrace(refusal) | Fault::TimewiseRefusal(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub(crate) fn offered(&self) -> Option<&Offered<E>> {
        match self {
            Fault::Revival(state) | Fault::Nondeterminism(state) | Fault::RefusedEvent(state) => Some(state),
            _ => None,
        }
    }

    /// All that the implementation offers, if that is at issue.
    pub(crate) fn offers(&self) -> Option<&[E]> {
        self.refusal().map(|refusal| &refusal.offers[..]).or(self.offered().map(|state| &state.offers[..]))
    }

    /// The event at issue, unless it is a step of the run.
    pub(crate) fn event(&self) -> Option<&E> {
        if let Fault::MissingEvent { event } = self { Some(event) } else { self.offered().map(|state| &state.event) }
    }

    /// The step that asked for a response.
    pub(crate) fn trigger(&self) -> Option<usize> {
        let (Fault::LateResponse { trigger, .. } | Fault::EndlessResponse { trigger } | Fault::NoResponse { trigger }) =
            *self
        else {
            return self.breach()?.trigger;
        };
        Some(trigger)
    }
}

/// The visible ones among `events`, sorted and each once.
pub fn visible(events: impl Iterator<Item = Event>) -> Vec<Event> {
    events.filter(|event| event.is_visible()).sorted_unstable().dedup().collect()
}
