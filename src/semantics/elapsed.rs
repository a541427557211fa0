//! Keeps the `u` of a timed prefix to finitely many values.
//!
//! Where time is counted, `u` stops at a greatest constant. On zones it is known only to lie in a range between two
//! constants. Both are found on demand: an evaluation that needs to know more fails, and names the constant.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use smallvec::smallvec;

use super::Semantics;
use crate::error::{Error, Result};
use crate::names::ExprId;
use crate::term::{Closure, Elapsed, Equivalence, Operator, Term, TermId, Tock};

/// Each range costs a search, so a `u` that is compared with ever new values is better counted.
const MOST_RANGES: usize = 64;

#[derive(Default)]
pub(super) struct Constants {
    greatest: HashMap<ExprId, i64>,
    /// Whether every `u` is counted for ever.
    are_endless: bool,
    /// The values, all positive, at which a range starts.
    range_starts: HashMap<ExprId, BTreeSet<i64>>,
}

impl Semantics {
    /// The value from which the `u` of a timed prefix is no longer counted, but only known to be large.
    ///
    /// This is what makes `a@u -> P` finite. It is exact: an evaluation that could tell two such
    /// values apart fails as imprecise, and the check starts again with [`Semantics::raise_max_constant`].
    pub fn max_constant(&self, prefix: ExprId) -> i64 {
        if self.constants.are_endless { i64::MAX } else { self.constants.greatest.get(&prefix).copied().unwrap_or(1) }
    }

    /// Counts `u` at least twice as far as before, so that the restarts cost no more than the last search.
    pub fn raise_max_constant(&mut self, prefix: ExprId, needs: Option<i64>) {
        let doubled = self.max_constant(prefix).saturating_mul(2);
        self.constants.greatest.insert(prefix, doubled.max(needs.unwrap_or(0)));
        // A head-normal term may hold the graph of a `chase`, whose states have the old maximal constant.
        self.head_normal.clear();
    }

    /// Forgets the constants that have been found, and says whether there were any.
    pub fn forget_constants(&mut self) -> bool {
        let Constants { greatest, range_starts, .. } = &mut self.constants;
        if greatest.is_empty() && range_starts.is_empty() {
            return false;
        }
        greatest.clear();
        range_starts.clear();
        self.head_normal.clear();
        true
    }

    /// Counts every `u` exactly, or goes back to doing so only as far as needed. A stepper wants the former.
    pub fn count_exactly(&mut self, exactly: bool) {
        self.constants.are_endless = exactly;
    }

    /// Makes a range of `u` start `at` the value that an imprecise evaluation has named, and says whether that is new.
    pub fn split_elapsed(&mut self, prefix: ExprId, at: Option<i64>) -> Result<bool> {
        let starts = self.constants.range_starts.entry(prefix).or_default();
        let Some(at) = at.filter(|_| starts.len() < MOST_RANGES) else {
            return Err(Error::Unsupported(
                "the `u` of a timed prefix is not just compared with a few constants".into(),
            ));
        };
        self.head_normal.retain(|context| context.equivalence != Equivalence::Structure);
        Ok(starts.insert(at))
    }

    /// A timed prefix as one range of its `u` after another.
    pub(super) fn in_ranges(&mut self, closure: Closure, tock: Tock) -> TermId {
        let (prefix, evaluator) = (self.evaluator.timed_prefix(&closure), &mut self.evaluator);
        let mut starts = self.constants.range_starts.get(&prefix).into_iter().flatten().rev().copied().chain([0]);
        let mut end = starts.next().unwrap_or(0);
        let mut then = evaluator.intern(Term::TimedMenu(closure.clone(), Elapsed::AtLeast(end), tock));
        for start in starts {
            let within = evaluator.elapsed_within(prefix, start..=end - 1);
            let menu = evaluator.intern(Term::TimedMenu(closure.clone(), within, tock));
            let timer = evaluator.intern(Term::Wait { remaining: end - start, then, clock: None, tock });
            (then, end) = (evaluator.intern(Term::Operator(Operator::Until(tock), smallvec![menu, timer])), start);
        }
        then
    }

    /// What an [`Operator::Until`] is once its timer has run out, or its prefix has made an internal choice.
    pub(super) fn after_range(&self, operands: &[TermId]) -> Option<TermId> {
        match (self.evaluator.term(operands[0]), self.evaluator.term(operands[1])) {
            (Term::TimedMenu(_, Elapsed::Within(_), _), Term::Wait { .. }) => None,
            (Term::TimedMenu(_, Elapsed::Within(_), _), _) => Some(operands[1]),
            _ => Some(operands[0]),
        }
    }
}
