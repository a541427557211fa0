//! The `u` of a timed prefix, or a capacity that is left open, where it is known only to lie in a range.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::Evaluator;
use super::error::{Cause, EvalError, Fallible};
use super::value::Value;
use crate::names::{DefinitionId, ExprId};
use crate::term::Elapsed;

/// An evaluation that could tell two of its values apart fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ElapsedRange {
    pub origin: RangeOrigin,
    pub least: i64,
    /// `i64::MAX` if it has no end.
    pub most: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RangeOrigin {
    /// It fails as imprecise, naming this expression, so that its owner can split the range and try again.
    Splittable(ExprId),
    /// Only `BUFFER` may look at it. Any other use is the script's fault.
    Capacity(DefinitionId),
}

impl ElapsedRange {
    /// The failure of using it as a number.
    pub(super) fn imprecise(self) -> EvalError {
        self.failure(None)
    }

    fn failure(self, needs: Option<i64>) -> EvalError {
        match self.origin {
            RangeOrigin::Splittable(prefix) => EvalError::imprecise(prefix, needs),
            RangeOrigin::Capacity(_) => EvalError::new(Cause::Inadmissible(
                "this could tell two values of an open constant apart",
                "a capacity may only be passed on to `BUFFER`, and not to its variants; \
                 write a queue of your own as `BUFFER(capacity, {(put.m, get.m) | m <- Message})`\n\
                 a delay can be left open under `[TW=` or a bounded response, and a number of processes as the top of \
                 the `{1..N}` over which a parallel operator is replicated",
            )),
        }
    }

    /// Fails if the answer to a question changes within the range. It changes at these values, which ascend.
    fn has_one_answer(self, changes: impl DoubleEndedIterator<Item = i64>) -> Fallible<()> {
        match changes.rev().find(|&change| self.least < change && change <= self.most) {
            None => Ok(()),
            needs => Err(self.failure(needs)),
        }
    }

    /// `answer` is given how `u` stands to `n`.
    pub(super) fn compare(self, n: i64, answer: impl Fn(Ordering) -> bool) -> Fallible<bool> {
        let changes = [
            Some(n).filter(|_| answer(Less) != answer(Equal)),
            n.checked_add(1).filter(|_| answer(Equal) != answer(Greater)),
        ];
        self.has_one_answer(changes.into_iter().flatten()).map(|()| answer(self.least.cmp(&n)))
    }

    /// `ranges` ascend, and each has both its ends.
    pub(super) fn is_member(self, ranges: &[(i64, i64)]) -> Fallible<bool> {
        self.has_one_answer(ranges.iter().flat_map(|&(first, last)| [Some(first), last.checked_add(1)]).flatten())?;
        Ok(ranges.iter().any(|&(first, last)| (first..=last).contains(&self.least)))
    }
}

fn value_within(prefix: ExprId, range: RangeInclusive<i64>) -> Value {
    let (least, most) = range.into_inner();
    let origin = RangeOrigin::Splittable(prefix);
    if least == most { Value::Int(least) } else { Value::Elapsed(Rc::new(ElapsedRange { origin, least, most })) }
}

impl Evaluator {
    /// Makes `constant` stand for all of `range`. Where that is too wide, the failure names `name`.
    pub fn bind_range(&mut self, constant: DefinitionId, name: ExprId, range: RangeInclusive<i64>) {
        self.guard_processes();
        self.bind_constant(constant, value_within(name, range));
    }

    /// Makes `constant` stand for all the capacities of `range`.
    pub fn bind_capacity(&mut self, constant: DefinitionId, range: RangeInclusive<i64>) {
        self.guard_processes();
        let (origin, (least, most)) = (RangeOrigin::Capacity(constant), range.into_inner());
        self.bind_constant(constant, Value::Elapsed(Rc::new(ElapsedRange { origin, least, most })));
    }

    pub fn elapsed_within(&mut self, prefix: ExprId, range: RangeInclusive<i64>) -> Elapsed {
        Elapsed::Within(self.word(&value_within(prefix, range)))
    }

    pub(super) fn elapsed_value(&mut self, prefix: ExprId, elapsed: Elapsed) -> Value {
        if !matches!(elapsed, Elapsed::Exactly(_)) {
            self.process_guard.get_or_insert_default();
        }
        match elapsed {
            Elapsed::Exactly(units) => Value::Int(units),
            Elapsed::AtLeast(units) => value_within(prefix, units..=i64::MAX),
            Elapsed::Within(word) => self.value(word),
        }
    }
}
