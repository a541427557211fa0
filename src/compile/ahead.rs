//! Begins the rows that a search is about to ask for, all together.
//!
//! A row of a large leaf waits for memory several times in turn: to find its targets, and to find its initials. Across
//! several rows those waits overlap. This only fills caches, so the rows are made as ever and are the same.

use smallvec::SmallVec;

use super::{Compiler, ModelSource};
use crate::eval::Listing;
use crate::machine::Machine;
use crate::term::{Term, TermId};

/// So many states are looked at together.
pub const AHEAD: usize = 16;
/// The steps of the evaluator allowed for that. An earlier state may have an error, which a costly menu must not hold up.
const AHEAD_FUEL: u64 = 1 << 15;

impl Compiler {
    /// Works for the leaf that the first state lacks, unless that has left an input symbolic.
    pub(super) fn look_ahead<'a>(
        &mut self,
        source: &mut ModelSource,
        machine: &Machine,
        states: impl Iterator<Item = &'a [u64]>,
    ) {
        let mut states = states.take(AHEAD).skip_while(|state| machine.missing_rows(state).next().is_none()).peekable();
        let Some((leaf, _)) = states.peek().and_then(|state| machine.missing_rows(state).next()) else { return };
        let (table, mut menus) = (&machine.model.network[leaf].table, SmallVec::<[TermId; AHEAD]>::new());
        for at in states.map(|state| machine.leaf_state(leaf, state)).filter(|&at| !table.is_expanded(at)) {
            let term = table.term(at);
            menus.extend(
                (matches!(self.evaluator.term(term), Term::Menu(..)) && !menus.contains(&term)).then_some(term),
            );
        }
        let own = &mut source.leaves.entry(leaf).or_default().inputs;
        let listing = match source.clocked.is_some() || own.lists_all(&machine.model, leaf) {
            true => Listing::All,
            false if own.has_omitted() => return,
            false => Listing::Symbolic(own.symbolic(self.thresholds.wide_input)),
        };
        self.with_fuel(Some(AHEAD_FUEL), |this| this.evaluator.list_ahead(&menus, listing));
        let rows = self.evaluator.listed_ahead();
        table.initials().prefetch(rows.map(|offers| offers.iter().map(|offer| offer.event)));
    }
}
