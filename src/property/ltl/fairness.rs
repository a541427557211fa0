//! The conditions of fairness, numbered, and which of them each event belongs to.

use smallvec::SmallVec;

use crate::compile::Expander;
use crate::error::Result;
use crate::event::Event;
use crate::ltl::{Fairness, Strength};
use crate::term::EventSet;

pub struct Conditions {
    written: Vec<Fairness<EventSet>>,
    /// Those that are written come first. One that stands for each event adds another for every event that is learnt.
    strengths: Vec<Strength>,
    of_event: Vec<SmallVec<[u32; 4]>>,
}

impl Conditions {
    pub fn new(written: &[Fairness<EventSet>]) -> Conditions {
        let strengths = written.iter().map(|condition| condition.strength).collect();
        Conditions { written: written.to_vec(), strengths, of_event: Vec::new() }
    }

    pub(super) fn learn(&mut self, expander: &mut Expander, event: Event) -> Result<()> {
        let mut own = SmallVec::new();
        for (number, condition) in (0..).zip(&self.written) {
            match condition.events {
                Some(set) => own.extend(expander.contains(set, event)?.then_some(number)),
                None => {
                    own.push(self.strengths.len() as u32);
                    self.strengths.push(condition.strength);
                }
            }
        }
        self.of_event.resize(self.of_event.len().max(event.index() + 1), SmallVec::new());
        self.of_event[event.index()] = own;
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.strengths.len()
    }

    pub fn strength(&self, condition: u32) -> Strength {
        self.strengths[condition as usize]
    }

    #[inline]
    pub fn of(&self, event: Event) -> &[u32] {
        self.of_event.get(event.index()).map_or(&[], |conditions| conditions)
    }
}
