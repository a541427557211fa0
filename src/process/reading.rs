//! What the context of a term can see of it, which decides how the term is given transitions.

use super::Semantics;
use crate::eval::{Operator, Priority, PriorityId, Result, Tock};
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
pub enum Fidelity {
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
    Ignored,
    /// Beneath `chase`, whose choice of τ must follow from the term alone: no two terms may share a state.
    Chased,
}

/// The way in which a term is read. One term has different transitions in different readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    pub time: Time,
    pub fidelity: Fidelity,
    pub compressions: Compressions,
    /// Whether it can matter that an event other than `tock` is performed in a stable state that offers little else.
    pub isolates_events: bool,
    /// How many visible events it can take to raise the flags of all the priority operators above.
    pub blockers: u8,
}

impl Reading {
    /// The reading of a whole process.
    pub const fn new(time: Time, fidelity: Fidelity) -> Reading {
        let refusals = matches!(fidelity, Fidelity::Refusals);
        Reading {
            time,
            fidelity,
            compressions: Compressions::Computed,
            isolates_events: refusals,
            blockers: refusals as u8,
        }
    }

    pub fn at_least(self, fidelity: Fidelity) -> Reading {
        Reading { fidelity: self.fidelity.max(fidelity), ..self }
    }

    /// The label under which a construct written at `tock` lets time pass, if it does.
    pub fn evolution(self, tock: Tock) -> Option<Event> {
        if self.time == Time::Untimed { tock } else { Some(Event::TIME) }
    }

    /// The label of a τ that only picks what to refuse.
    pub fn acceptance_label(self) -> Event {
        let is_chased = self.compressions == Compressions::Chased && self.fidelity <= Fidelity::Failures;
        if is_chased { Event::ACCEPTANCE } else { Event::TAU }
    }

    fn with_blockers(self, more: usize) -> Reading {
        Reading { blockers: self.blockers.saturating_add(more.try_into().unwrap_or(u8::MAX)), ..self }
    }
}

impl Semantics {
    /// How the operands of `operator` are read when the whole is read as `reading`.
    #[inline]
    pub fn operand_reading(&mut self, operator: Operator, reading: Reading) -> Result<Reading> {
        let untimed = reading.time == Time::Untimed;
        Ok(match operator {
            Operator::MaximalProgress => reading.at_least(Fidelity::Branching),
            // In a timed process a τ stops time anyway, so what an unstable state offers adds nothing.
            Operator::Urgent(..) if untimed => reading.at_least(Fidelity::Steps).with_blockers(1),
            Operator::Urgent(..) if reading.fidelity < Fidelity::Structure => reading.with_blockers(1),
            Operator::Prioritise(id) if reading.fidelity < Fidelity::Structure => {
                let (blocks_events, blockers) = self.reach_of(id)?;
                let isolates_events = reading.isolates_events || blocks_events;
                Reading { isolates_events, ..reading.at_least(Fidelity::Branching).with_blockers(blockers) }
            }
            Operator::Rename(relation) if untimed && reading.fidelity > Fidelity::Failures => {
                let mut isolates_events = reading.isolates_events;
                for &tock in self.evaluator.tocks().iter() {
                    isolates_events |= !self.evaluator.preimages(relation, tock)?.is_empty();
                }
                Reading { isolates_events, ..reading }
            }
            _ => reading,
        })
    }

    /// Whether a priority can block an event other than `tock`, and how many visible events can raise all its flags.
    fn reach_of(&mut self, id: PriorityId) -> Result<(bool, usize)> {
        if let Some(&reach) = self.reaches.get(&id) {
            return Ok(reach);
        }
        let reach = match &*self.evaluator.priority(id) {
            Priority::Levels(levels) => {
                let mut blocks_events = false;
                for &level in &levels[1..] {
                    let tocks = self.evaluator.tocks_in(level)?.len();
                    blocks_events |= self.evaluator.size_hint(level) != Some(tocks);
                }
                let is_empty = |&level| self.evaluator.size_hint(level) == Some(0);
                (blocks_events, usize::from(!levels[..levels.len() - 1].iter().all(is_empty)))
            }
            Priority::Order(entries) => (true, super::priority::width(entries)),
        };
        self.reaches.insert(id, reach);
        Ok(reach)
    }
}
