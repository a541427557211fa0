//! What a fair and accepted lap must do, as marks on edges, for a search that never has a component at hand.
//!
//! Every node of such a lap is reached from an edge with each mark that it needs. The first word of marks has those of the
//! automaton. The others have one for the passing of time, and then one for each condition of fairness.

use super::{LtlMonitor, Tail};
use crate::event::Event;
use crate::ltl::Strength;

#[derive(Clone, Copy)]
pub struct LapMarks<'a> {
    pub monitor: &'a LtlMonitor,
    pub tail: Tail,
    pub needs_time: bool,
}

/// One word of the marks of one node.
pub struct NodeMarks<'a> {
    marks: LapMarks<'a>,
    word: usize,
    at: u32,
    pub needed: u64,
    /// Those of the weak conditions that it does not offer, which any edge from it meets.
    excused: u64,
}

impl<'a> LapMarks<'a> {
    pub fn words(self) -> usize {
        let marks = self.monitor.conditions.count() + 1;
        1 + if marks > 1 || self.needs_time { marks.div_ceil(u64::BITS as usize) } else { 0 }
    }

    /// For a node that `offers` some events, where the automaton is `at` a state.
    pub fn of_node(self, word: usize, at: u32, offers: impl Iterator<Item = Event>) -> NodeMarks<'a> {
        let (needed, excused) = if word == 0 {
            (if self.tail == Tail::Eventful { u64::MAX } else { 0 }, 0)
        } else {
            let offered = offers.fold(0, |offered, event| offered | self.conditions_of(word, event));
            (offered | if self.needs_time { bit(word, 0) } else { 0 }, self.weak_conditions(word) & !offered)
        };
        NodeMarks { marks: self, word, at, needed, excused }
    }

    fn conditions_of(self, word: usize, event: Event) -> u64 {
        self.monitor.conditions.of(event).iter().fold(0, |bits, &condition| bits | bit(word, condition as usize + 1))
    }

    fn weak_conditions(self, word: usize) -> u64 {
        let (conditions, first) = (&self.monitor.conditions, (word - 1) * u64::BITS as usize);
        let marks = first.max(1)..(first + u64::BITS as usize).min(conditions.count() + 1);
        let weak = marks.filter(|&mark| conditions.strength(mark as u32 - 1) != Strength::Strong);
        weak.fold(0, |bits, mark| bits | bit(word, mark))
    }
}

impl NodeMarks<'_> {
    /// For an edge after which the automaton is in the `next` state.
    pub fn of_edge(&self, event: Event, next: u32) -> u64 {
        match self.word {
            0 => !self.marks.monitor.postponed(self.at, event, next),
            word => {
                self.excused
                    | self.marks.conditions_of(word, event)
                    | if event == Event::TIME { bit(word, 0) } else { 0 }
            }
        }
    }
}

/// The bit of a mark that is not the automaton's, if it lies in this word.
fn bit(word: usize, mark: usize) -> u64 {
    u64::from(mark / u64::BITS as usize + 1 == word) << (mark % u64::BITS as usize)
}
