//! Follows a process along a trace as the plain set of terms that it may be, with no machine and no normal form.

use indexmap::IndexSet;

use super::{Moves, Reading, Semantics};
use crate::eval::{Result, TermId};
use crate::event::Event;

pub type Terms = IndexSet<TermId>;

impl Semantics {
    /// The targets of those transitions of a settled term whose labels are `wanted`.
    pub fn after(
        &mut self,
        term: TermId,
        reading: Reading,
        moves: &mut Moves,
        wanted: impl Fn(Event) -> bool,
    ) -> Result<Vec<TermId>> {
        let mut transitions = Vec::new();
        self.transitions(term, reading, moves, &mut transitions)?;
        Ok(transitions.into_iter().filter(|&(event, _)| wanted(event)).map(|(_, target)| target).collect())
    }

    /// `terms`, with all that they reach by silent transitions.
    pub fn close(
        &mut self,
        mut terms: Terms,
        reading: Reading,
        moves: &mut Moves,
        is_silent: impl Fn(Event) -> bool + Copy,
    ) -> Result<Terms> {
        let mut next = 0;
        while let Some(&term) = terms.get_index(next) {
            terms.extend(self.after(term, reading, moves, is_silent)?);
            next += 1;
        }
        Ok(terms)
    }
}
