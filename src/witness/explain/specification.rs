//! What a specification allows, at each point of a path through the implementation.

use std::collections::BTreeSet;

use super::history::labels;
use super::stepper::PathState;
use super::within_fuel;
use crate::compile::Compiler;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::term::{Context, TermId};
use crate::witness::RunAction;
use crate::witness::follow::{Follower, Terms};

/// Follows the specification by its traces. It remembers how far it has got, so a step on or back costs one step.
pub struct SpecificationTracker {
    start: TermId,
    follower: Follower,
    /// Each step followed, or `None` for the start, with what the specification may be after it.
    followed: Vec<(Option<RunAction>, Terms)>,
}

pub enum Allowance {
    /// These labels, ascending, with [`Event::TIME`] if time is compared and can pass.
    Events(Vec<Event>),
    /// It could not follow this step, counted from 1.
    LostAt(usize),
    /// It has too many states to follow.
    Unknown,
}

impl SpecificationTracker {
    /// If `timewise`, only the order of events is compared, and not their times.
    pub fn new((start, context): (TermId, Context), timewise: bool) -> SpecificationTracker {
        SpecificationTracker { start, follower: Follower::new(context, timewise), followed: Vec::new() }
    }

    /// Whether it constrains the times of events, and not only their order.
    pub fn watches_time(&self) -> bool {
        !self.follower.timewise
    }

    /// What it allows at the end of `path`.
    pub fn allowance(&mut self, compiler: &mut Compiler, path: &[PathState]) -> Result<Allowance> {
        match within_fuel(compiler, |compiler| self.follow(compiler, path)) {
            Err(Error::Fuel | Error::Imprecise { .. }) => Ok(Allowance::Unknown),
            allowance => allowance,
        }
    }

    fn follow(&mut self, compiler: &mut Compiler, path: &[PathState]) -> Result<Allowance> {
        for (position, frame) in path.iter().enumerate() {
            let action = frame.arrival.as_ref().map(|arrival| arrival.action);
            if self.followed.get(position).is_none_or(|(known, _)| *known != action) {
                self.followed.truncate(position);
                let terms = self.step(compiler, action)?;
                self.followed.push((action, terms));
            }
            if self.followed[position].1.is_empty() {
                return Ok(Allowance::LostAt(position));
            }
        }
        let mut events = BTreeSet::new();
        for &term in &self.followed[path.len() - 1].1 {
            compiler.moves(term, self.follower.context, &mut self.follower.moves)?;
            events.extend(labels(&self.follower.moves).into_iter().filter(|&event| !self.follower.is_silent(event)));
        }
        Ok(Allowance::Events(Vec::from_iter(events)))
    }

    fn step(&mut self, compiler: &mut Compiler, action: Option<RunAction>) -> Result<Terms> {
        let mut terms = self.followed.last().map_or(Terms::from([self.start]), |(_, before)| before.clone());
        let Some(action) = action else { return self.follower.close(compiler, &mut terms).map(|_| terms) };
        let repeats = match action {
            _ if self.follower.is_silent(action.event()) => 0,
            RunAction::Delay(units) => units,
            RunAction::Event { .. } => 1,
        };
        for _ in 0..repeats {
            let mut next = self.follower.after(compiler, &terms, action.event(), None)?;
            self.follower.close(compiler, &mut next)?;
            if std::mem::replace(&mut terms, next) == terms {
                break;
            }
        }
        Ok(terms)
    }
}
