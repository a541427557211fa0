//! A path through the transitions of a term.

use crate::compile::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::semantics::{Move, Moves};
use crate::term::{Context, TermId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunAction {
    /// An event transition. `cause` is as in [`Move`].
    Event { event: Event, cause: Event },
    /// This many units pass, in one stride.
    Delay(i64),
}

impl RunAction {
    pub fn of(&Move { event, cause, .. }: &Move, amount: i64) -> RunAction {
        if event == Event::TIME { RunAction::Delay(amount) } else { RunAction::Event { event, cause } }
    }

    /// The label of the transition: [`Event::TIME`] for a delay.
    pub fn event(self) -> Event {
        if let RunAction::Event { event, .. } = self { event } else { Event::TIME }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunStep {
    pub action: RunAction,
    /// The index of the move in the [`Moves`] of the term before, and the amount with which it was taken.
    pub choice: (u32, i64),
    pub target: TermId,
}

/// Every step of a run was taken on the term semantics, so a run is its own proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub context: Context,
    /// A head-normal term.
    pub start: TermId,
    pub steps: Vec<RunStep>,
}

impl Run {
    pub fn new(start: TermId, context: Context) -> Run {
        Run { context, start, steps: Vec::new() }
    }

    /// The term after the first `steps` steps.
    pub fn state(&self, steps: usize) -> TermId {
        steps.checked_sub(1).map_or(self.start, |last| self.steps[last].target)
    }

    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.steps.iter().map(|step| step.action.event())
    }

    pub fn end(&self) -> TermId {
        self.state(self.steps.len())
    }

    /// Adds the step of taking move `index` of `moves`, which are those of the last term.
    pub fn push(&mut self, moves: &Moves, index: u32, amount: i64, target: TermId) {
        let action = RunAction::of(moves.get(index), amount);
        self.steps.push(RunStep { action, choice: (index, amount), target });
    }
}

impl Compiler {
    /// Extends `run` by a move with this event and amount that leads to this target, and says whether there is one.
    ///
    /// Building a target costs as much as the term is wide, so the moves of the subterms `movers` are tried first.
    pub fn extend_run(
        &mut self,
        run: &mut Run,
        moves: &mut Moves,
        (event, amount, target): (Event, i64, TermId),
        movers: &[TermId],
    ) -> Result<bool> {
        self.moves(run.end(), run.context, moves)?;
        let involves_mover = |index| {
            let descent = std::iter::successors(Some(index), |&index| moves.parts(index).first().map(|part| part.1));
            descent.into_iter().any(|index| movers.contains(&moves.get(index).source))
        };
        let mut candidates: Vec<u32> =
            moves.iter().filter(|(_, step)| step.event == event).map(|(index, _)| index).collect();
        candidates.sort_by_cached_key(|&index| !involves_mover(index));
        for index in candidates {
            let allowed = moves.choices(index).unwrap_or_else(|| 1..=moves.stride(index)).contains(&amount);
            if allowed && self.target(moves, index, amount, run.context)? == target {
                run.push(moves, index, amount, target);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
