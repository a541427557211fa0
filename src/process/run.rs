//! A path through the transitions of a term.

use super::Reading;
use crate::eval::TermId;
use crate::event::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// An event transition. `cause` is as in [`super::Move`].
    Event { event: Event, cause: Event },
    /// This many units pass, in one stride.
    Delay(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunStep {
    pub action: Action,
    /// The index of the move in the [`super::Moves`] of the term before, and the amount with which it was taken.
    pub choice: (u32, i64),
    pub target: TermId,
}

/// Every step of a run was taken on the term semantics, so a run is its own proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub reading: Reading,
    /// A settled term.
    pub start: TermId,
    pub steps: Vec<RunStep>,
}

impl Run {
    pub fn new(start: TermId, reading: Reading) -> Run {
        Run { reading, start, steps: Vec::new() }
    }

    /// The term after the first `steps` steps.
    pub fn state(&self, steps: usize) -> TermId {
        steps.checked_sub(1).map_or(self.start, |last| self.steps[last].target)
    }

    pub fn end(&self) -> TermId {
        self.state(self.steps.len())
    }

    /// Adds the step of taking move `index` of `moves`, which are those of the last term.
    pub fn push(&mut self, moves: &super::Moves, index: u32, amount: i64, target: TermId) {
        let action = match *moves.get(index) {
            super::Move { event: Event::TIME, .. } => Action::Delay(amount),
            super::Move { event, cause, .. } => Action::Event { event, cause },
        };
        self.steps.push(RunStep { action, choice: (index, amount), target });
    }
}
