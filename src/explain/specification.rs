//! What a specification allows, at each point of a path through the implementation.

use std::collections::BTreeSet;

use super::stepper::Frame;
use super::within_fuel;
use crate::eval::{Error, Result, TermId};
use crate::event::Event;
use crate::process::{Action, Moves, Reading, Semantics, Terms};

/// Follows the specification by its traces. It remembers how far it has got, so a step on or back costs one step.
pub struct Specification {
    start: TermId,
    reading: Reading,
    timewise: bool,
    moves: Moves,
    /// Each step followed, or `None` for the start, with what the specification may be after it.
    followed: Vec<(Option<Action>, Terms)>,
}

pub enum Allowance {
    /// These labels, ascending, with [`Event::TIME`] if time is compared and can pass.
    Events(Vec<Event>),
    /// It could not follow this step, counted from 1.
    LostAt(usize),
    /// It has too many states to follow.
    Unknown,
}

impl Specification {
    /// If `timewise`, times are struck out of both sides.
    pub fn new((start, reading): (TermId, Reading), timewise: bool) -> Specification {
        Specification { start, reading, timewise, moves: Moves::default(), followed: Vec::new() }
    }

    /// Whether it has a say in when things happen.
    pub fn watches_time(&self) -> bool {
        !self.timewise
    }

    /// What it allows at the end of `path`.
    pub fn allowance(&mut self, semantics: &mut Semantics, path: &[Frame]) -> Result<Allowance> {
        match within_fuel(semantics, |semantics| self.follow(semantics, path)) {
            Err(Error::Fuel | Error::Imprecise { .. }) => Ok(Allowance::Unknown),
            allowance => allowance,
        }
    }

    fn follow(&mut self, semantics: &mut Semantics, path: &[Frame]) -> Result<Allowance> {
        for (position, frame) in path.iter().enumerate() {
            let action = frame.arrival.as_ref().map(|arrival| arrival.action);
            if self.followed.get(position).is_none_or(|(known, _)| *known != action) {
                self.followed.truncate(position);
                let terms = self.step(semantics, action)?;
                self.followed.push((action, terms));
            }
            if self.followed[position].1.is_empty() {
                return Ok(Allowance::LostAt(position));
            }
        }
        let (mut events, is_silent) = (BTreeSet::new(), silence(self.timewise));
        for &term in &self.followed[path.len() - 1].1 {
            semantics.moves(term, self.reading, &mut self.moves)?;
            events.extend(self.moves.iter().map(|(_, step)| step.event).filter(|&event| !is_silent(event)));
        }
        Ok(Allowance::Events(Vec::from_iter(events)))
    }

    fn step(&mut self, semantics: &mut Semantics, action: Option<Action>) -> Result<Terms> {
        let is_silent = silence(self.timewise);
        let (Some(action), Some((_, before))) = (action, self.followed.last()) else {
            return semantics.close(Terms::from([self.start]), self.reading, &mut self.moves, is_silent);
        };
        let mut terms = before.clone();
        let repeats = match action {
            _ if is_silent(action.event()) => 0,
            Action::Delay(units) => units,
            Action::Event { .. } => 1,
        };
        for _ in 0..repeats {
            let mut next = Terms::new();
            for &term in &terms {
                next.extend(semantics.after(term, self.reading, &mut self.moves, |event| event == action.event())?);
            }
            let next = semantics.close(next, self.reading, &mut self.moves, is_silent)?;
            if std::mem::replace(&mut terms, next) == terms {
                break;
            }
        }
        Ok(terms)
    }
}

fn silence(timewise: bool) -> impl Fn(Event) -> bool + Copy {
    move |event| event == Event::TAU || timewise && event == Event::TIME
}
