//! What a monitor is shown of a state, and what it says of it.

use crate::event::Event;

/// What a monitor makes of an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reaction {
    Become(u32),
    /// What follows is of no interest.
    Ignore,
    /// The specification does not have the trace.
    Forbid,
    /// It has, but not after refusing what has just been refused.
    ForbidAfterRefusal,
}

/// Why a state was not expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The machine or the monitor must be prepared first.
    Unready,
    Flaw(Flaw),
}

/// A number is the position of the offending transition among those of the state.
/// Flaws of the state itself come first in the order, since their counterexamples are a step shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Flaw {
    Deadlock,
    Refusal,
    Revival(Event),
    Nondeterminism(Event),
    RefusedEvent(Event),
    /// Not a fault: see [`super::Monitor::has_succeeded`].
    Success,
    /// Not a fault: determinism cannot be seen from the transitions alone.
    Branching,
    Trace(usize),
    RefusalTrace(usize),
    /// The state can idle for ever, refusing too much.
    IdleRefusal(usize),
    LateResponse(usize),
}

impl Flaw {
    /// Maps any event that it takes from a state. That of a trace which is asked for is the same in every state.
    pub fn map_event(self, map: impl FnOnce(Event) -> Event) -> Flaw {
        match self {
            Flaw::Revival(event) => Flaw::Revival(map(event)),
            Flaw::Nondeterminism(event) => Flaw::Nondeterminism(map(event)),
            other => other,
        }
    }

    pub fn transition(self) -> Option<usize> {
        match self {
            Flaw::Trace(at) | Flaw::RefusalTrace(at) | Flaw::IdleRefusal(at) | Flaw::LateResponse(at) => Some(at),
            _ => None,
        }
    }
}

/// A set of events that is emptied in constant time.
#[derive(Default)]
pub struct EventMarks {
    stamps: Vec<u64>,
    stamp: u64,
}

impl EventMarks {
    /// Marks just `events`, and says whether they are all different.
    #[inline]
    pub fn fill(&mut self, events: &[Event]) -> bool {
        self.stamp += 1;
        let mut distinct = true;
        for event in events {
            if event.index() >= self.stamps.len() {
                self.stamps.resize(event.index() + 1, 0);
            }
            distinct &= std::mem::replace(&mut self.stamps[event.index()], self.stamp) != self.stamp;
        }
        distinct
    }

    #[inline]
    pub fn has(&self, event: Event) -> bool {
        self.stamps.get(event.index()) == Some(&self.stamp)
    }
}

/// What a state of the process can do.
pub struct Offers<'a, I> {
    pub events: &'a [Event],
    /// Finds the position of an evolution that changes nothing.
    pub idling: I,
    pub marks: &'a mut EventMarks,
}
