//! What the context of a term can see of it, which decides how the term is given transitions.

use super::Tock;
use crate::event::Event;

/// How time is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Time {
    /// As in FDR: only what a `Timed` section holds lets time pass, by performing `tock`.
    Untimed,
    /// Every operator evolves, a unit at a time.
    Discrete,
}

/// How much of a process's behaviour its context can see. It decides which compressions are sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Equivalence {
    Traces,
    /// Stable failures and divergences.
    Failures,
    /// What is offered at each stable state of a run, as priority and time see it.
    Branching,
    /// The same, where the model itself records it: revivals and refusal testing.
    Refusals,
    /// Every τ, and what unstable states offer. `URGENT` sees those offers, and timed deadlock sees every timer.
    Steps,
    /// The terms themselves, as zones need them: nothing is compressed, and `CHAOS` idles in one long stride.
    Structure,
}

/// What becomes of the compressions that keep the meaning of their argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compressions {
    Computed,
    /// Only those that take little work, or have been computed already. The others stand for their arguments.
    Small,
    Ignored,
    /// Beneath `chase`, whose choice of τ must follow from the term alone: no two terms may share a state.
    Chased,
}

/// The way in which a term is read. One term has different transitions in different contexts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context {
    pub time: Time,
    pub equivalence: Equivalence,
    pub compressions: Compressions,
    /// Whether it can matter that an event other than `tock` is performed in a stable state that offers little else.
    pub isolates_events: bool,
    /// How many visible events it can take to raise the flags of all the priority operators above.
    pub blockers: u8,
    /// The label of a τ that only picks what to refuse. Beneath `chase` it is one that is not followed.
    pub pick: Event,
    /// Whether fairness is asked about. That sees what each state offers, however soon it is left.
    pub has_fairness: bool,
}

impl Context {
    /// The context of a whole process.
    pub const fn new(time: Time, equivalence: Equivalence) -> Context {
        let refusals = matches!(equivalence, Equivalence::Refusals);
        Context {
            time,
            equivalence,
            compressions: Compressions::Computed,
            isolates_events: refusals,
            blockers: refusals as u8,
            pick: Event::TAU,
            has_fairness: false,
        }
    }

    pub fn at_least(self, equivalence: Equivalence) -> Context {
        Context { equivalence: self.equivalence.max(equivalence), ..self }
    }

    /// The label under which a construct written at `tock` lets time pass, if it does.
    pub fn evolution(self, tock: Tock) -> Option<Event> {
        if self.time == Time::Untimed { tock } else { Some(Event::TIME) }
    }

    pub fn with_blockers(self, more: usize) -> Context {
        Context { blockers: self.blockers.saturating_add(more.try_into().unwrap_or(u8::MAX)), ..self }
    }
}
