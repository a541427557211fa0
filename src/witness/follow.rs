//! Follows a process along a trace as the plain set of terms that it may be.
//!
//! It checks the engines, so it shares neither their models nor their subset construction.

use indexmap::IndexSet;

use crate::compile::Compiler;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::property::{Cycle, visible};
use crate::semantics::Moves;
use crate::term::{Context, TermId};

/// A longer delay is sure to use up any fuel, if it has to be counted out.
const LONG_DELAY: i64 = 1 << 14;

pub type Terms = IndexSet<TermId>;

pub struct Follower {
    pub context: Context,
    /// Whether time passes unobserved.
    pub timewise: bool,
    pub moves: Moves,
}

impl Follower {
    pub fn new(context: Context, timewise: bool) -> Follower {
        Follower { context, timewise, moves: Moves::default() }
    }

    pub fn is_silent(&self, event: Event) -> bool {
        event == Event::TAU || self.timewise && event == Event::TIME
    }

    /// What a term offers, if it is stable.
    pub fn acceptance(&mut self, compiler: &mut Compiler, term: TermId) -> Result<Option<Vec<Event>>> {
        compiler.moves(term, self.context, &mut self.moves)?;
        let events = || self.moves.iter().map(|(_, step)| step.event);
        Ok(events().all(|event| event != Event::TAU).then(|| visible(events())))
    }

    /// Adds all that `terms` reach unobserved, and says whether they can do that for ever.
    pub fn close(&mut self, compiler: &mut Compiler, terms: &mut Terms) -> Result<bool> {
        let (limits, count, mut diverges) = (compiler.evaluator.limits().clone(), terms.len(), false);
        let successors = |index: u32, targets: &mut Vec<u32>| {
            let reached = self.targets(compiler, terms[index as usize], None)?;
            targets.extend(reached.into_iter().map(|term| terms.insert_full(term).0 as u32));
            Ok(false)
        };
        Cycle::Divergence.find((count, 0..count as u32), &limits, successors, |_| diverges = true)?;
        Ok(diverges)
    }

    /// What `terms` become by `event`. If there are `offers`, only those count that stably offer no more.
    pub fn after(
        &mut self,
        compiler: &mut Compiler,
        terms: &Terms,
        event: Event,
        offers: Option<&[Event]>,
    ) -> Result<Terms> {
        let mut after = Terms::new();
        for &term in terms {
            let is_within =
                |own: Vec<Event>| own.iter().all(|event| offers.is_some_and(|offers| offers.contains(event)));
            if offers.is_none() || self.acceptance(compiler, term)?.is_some_and(is_within) {
                after.extend(self.targets(compiler, term, Some(event))?);
            }
        }
        Ok(after)
    }

    /// By an event, or else unobserved.
    fn targets(&mut self, compiler: &mut Compiler, term: TermId, event: Option<Event>) -> Result<Vec<TermId>> {
        let mut targets = Vec::new();
        compiler.moves(term, self.context, &mut self.moves)?;
        for (index, step) in
            self.moves.iter().filter(|(_, step)| event.map_or(self.is_silent(step.event), |event| event == step.event))
        {
            let amounts = self.moves.choices(index).unwrap_or(1..=1);
            let is_long_wait = event.is_none()
                && step.event == Event::TIME
                && (LONG_DELAY..i64::MAX).contains(&self.moves.stride(index));
            if is_long_wait || amounts.end() - amounts.start() > LONG_DELAY {
                return Err(Error::Fuel);
            }
            for amount in amounts {
                targets.push(compiler.target(&self.moves, index, amount, self.context)?);
            }
        }
        Ok(targets)
    }
}
