//! Lazy sequences, as chains of arrays: `<x> ^ s` and `tail` take constant time, and a finished one is one array.

use std::rc::Rc;

use super::Evaluator;
use super::code::{Comprehension, Ir};
use super::error::{EvalError, Fallible};
use super::thunk::Deferred;
use super::value::{Items, Row, Value};
use crate::syntax::{Head, StatementOf};

/// The greatest length to which a sequence is followed.
pub const SEQUENCE_LIMIT: usize = 2_000_000;

/// The number of integers that a range gives at a time.
const RANGE_CHUNK: i64 = 256;

/// A finished right operand of `^` up to this length is copied, and a longer one shared.
const COPIED_LENGTH: usize = 8;

fn too_long() -> EvalError {
    EvalError::script(format!("this sequence is infinite, or has more than {SEQUENCE_LIMIT} elements"))
}

fn empty() -> Value {
    Value::sequence(Items::new())
}

impl Evaluator {
    /// The first element and the tail of a sequence, both perhaps still delayed.
    #[inline]
    pub(super) fn split_first(&mut self, sequence: &Value) -> Fallible<Option<(Value, Value)>> {
        let sequence = self.force(sequence)?;
        let Value::Sequence(row, offset) = sequence else { return Err(self.mismatch("a sequence", &sequence)) };
        let Some(first) = row.items.get(offset as usize).cloned() else { return Ok(None) };
        Ok(Some(match &row.rest {
            Some(rest) if offset as usize + 1 == row.items.len() => (first, rest.clone()),
            _ => (first, Value::Sequence(row, offset + 1)),
        }))
    }

    /// Visits each chunk of a sequence for as long as `visit` says to go on, and says whether it reached the end.
    pub(super) fn walk(
        &mut self,
        sequence: &Value,
        mut visit: impl FnMut(&mut Self, &[Value]) -> Fallible<bool>,
    ) -> Fallible<bool> {
        let (mut next, mut length) = (self.force(sequence)?, 0);
        loop {
            let Value::Sequence(row, offset) = &next else { return Err(self.mismatch("a sequence", &next)) };
            let items = &row.items[*offset as usize..];
            self.spend(1 + items.len() / 8, "a sequence")?;
            if !visit(self, items)? {
                return Ok(false);
            }
            let Some(rest) = &row.rest else { return Ok(true) };
            length += items.len();
            self.check_length(length)?;
            next = self.force(rest)?;
        }
    }

    pub(super) fn check_length(&self, length: usize) -> Fallible<()> {
        if length > SEQUENCE_LIMIT { Err(too_long()) } else { Ok(()) }
    }

    /// All the elements, perhaps still delayed.
    pub(super) fn elements(&mut self, sequence: &Value) -> Fallible<Vec<Value>> {
        let mut elements = Vec::new();
        self.walk(sequence, |_, items| {
            elements.extend_from_slice(items);
            Ok(true)
        })?;
        Ok(elements)
    }

    pub(super) fn length(&mut self, sequence: &Value) -> Fallible<i64> {
        let mut length = 0;
        self.walk(sequence, |_, items| {
            length += items.len() as i64;
            Ok(true)
        })?;
        Ok(length)
    }

    /// `left ^ right`, where only `right` may be delayed. A left operand that nothing else holds grows in place.
    pub(super) fn append(&mut self, left: Value, right: Value) -> Fallible<Value> {
        let Value::Sequence(mut row, mut offset) = left else { return Err(self.mismatch("a sequence", &left)) };
        if offset as usize == row.items.len() {
            return self.force(&right);
        }
        if Rc::get_mut(&mut row).is_none() || row.endless.get() {
            self.reserve(row.items.len() - offset as usize, "a sequence")?;
            let mut items = Vec::with_capacity(row.items.len() - offset as usize + 1);
            items.extend_from_slice(&row.items[offset as usize..]);
            (row, offset) = (Row::followed_by(items.into(), row.rest.clone()), 0);
        }
        let own = Rc::get_mut(&mut row).expect("a shared row was copied");
        let mut next = Some(right);
        if let Some(rest) = own.rest.take() {
            next = match finished(&rest) {
                Some(rest) => {
                    self.reserve(rest.0.items.len(), "a sequence")?;
                    own.extend(&rest.0.items[rest.1..]);
                    next
                }
                None => next.map(|right| Deferred::Append(rest, right).into()),
            };
        }
        match next.as_ref().and_then(finished) {
            Some((short, from)) if short.items.len() - from <= COPIED_LENGTH => own.extend(&short.items[from..]),
            _ => own.rest = next,
        }
        self.check_length(row.items.len() - offset as usize)?;
        Ok(Value::Sequence(row, offset))
    }

    pub(super) fn concat(&mut self, sequences: &Value) -> Fallible<Value> {
        let mut rest = sequences.clone();
        for _ in 0..=SEQUENCE_LIMIT {
            self.spend(1, "a sequence")?;
            let Some((first, tail)) = self.split_first(&rest)? else { return Ok(empty()) };
            let first = self.force(&first)?;
            if self.split_first(&first)?.is_some() {
                return self.append(first, Deferred::Concat(tail).into());
            }
            rest = tail;
        }
        Err(too_long())
    }

    pub(super) fn sequence_range(&mut self, next: i64, last: Option<i64>, produced: usize) -> Fallible<Value> {
        self.check_length(produced)?;
        let end = last.unwrap_or(i64::MAX);
        let stop = end.min(next.saturating_add(RANGE_CHUNK - 1));
        let items: Items = (next..=stop).map(Value::Int).collect();
        self.spend(items.len() / 4, "a sequence")?;
        self.open_draws += if last.is_none() && produced > 0 { items.len() as u64 } else { 0 };
        let rest =
            (stop < end).then(|| Deferred::Range { next: stop + 1, last, produced: produced + items.len() }.into());
        Ok(Value::Sequence(Row::followed_by(items, rest), 0))
    }

    /// Starts a sequence comprehension in a copy of the slots that it reads.
    pub(super) fn comprehend(&mut self, comprehension: &Rc<Comprehension>) -> Fallible<Value> {
        let values: Items = comprehension.frame.read.iter().map(|&slot| self.slot(slot).clone()).collect();
        let base = self.push_frame(&comprehension.frame, values);
        self.in_frame(base, |this| this.produce(comprehension, Some(0)))
    }

    pub(super) fn resume(&mut self, comprehension: &Rc<Comprehension>, frame: &[Value]) -> Fallible<Value> {
        let base = self.stack.len();
        self.stack.extend_from_slice(frame);
        self.in_frame(base, |this| this.produce(comprehension, None))
    }

    /// Finds the next binding that gives any elements, from a statement or else by backtracking from the last.
    fn produce(&mut self, comprehension: &Rc<Comprehension>, mut from: Option<usize>) -> Fallible<Value> {
        while self.next_binding(comprehension, from.take())? {
            let elements = match &comprehension.head {
                Head::Items(items) => Value::sequence(items.iter().map(|item| self.delay(item)).collect::<Items>()),
                Head::Range(first, last) => {
                    let (first, last) = (self.int(first)?, last.as_ref().map(|last| self.int(last)).transpose()?);
                    self.sequence_range(first, last, 0)?
                }
            };
            if comprehension.statements.is_empty() {
                return Ok(elements);
            }
            if self.split_first(&elements)?.is_some() {
                let frame = self.stack[self.base..].into();
                return self.append(elements, Deferred::Comprehension(comprehension.clone(), frame).into());
            }
        }
        Ok(empty())
    }

    /// Each generator keeps what is left of its sequence in a slot of its own.
    fn next_binding(&mut self, comprehension: &Comprehension, from: Option<usize>) -> Fallible<bool> {
        let statements = &comprehension.statements;
        let (mut index, mut advancing) = from.map_or((statements.len(), false), |index| (index, true));
        loop {
            self.spend(1, "a sequence")?;
            if advancing && index == statements.len() {
                return Ok(true);
            }
            let Some(at) = index.checked_sub(usize::from(!advancing)) else { return Ok(false) };
            let cursor = comprehension.cursors + at as u32;
            advancing = match &statements[at] {
                StatementOf::Guard(guard) => advancing && self.test(guard)?,
                StatementOf::Generator(pattern, source) => {
                    let mut rest = if advancing { self.sequence_source(source)? } else { self.slot(cursor).clone() };
                    loop {
                        let Some((element, tail)) = self.split_first(&rest)? else { break false };
                        if self.matches(pattern, element)? {
                            self.set_slot(cursor, tail);
                            break true;
                        }
                        self.spend(1, "a sequence")?;
                        rest = tail;
                    }
                }
            };
            index = at + usize::from(advancing);
        }
    }

    fn sequence_source(&mut self, source: &Ir) -> Fallible<Value> {
        let value = self.eval(source)?;
        if !value.is_set() {
            return Ok(value);
        }
        Ok(Value::sequence(self.ordered(&value).map_err(|fault| fault.at(source.span))?.collect::<Items>()))
    }
}

/// The one chunk of a sequence that has been evaluated to its end, with the offset into it.
fn finished(sequence: &Value) -> Option<(Rc<Row>, usize)> {
    match sequence.peek()? {
        Value::Sequence(row, offset) if row.rest.is_none() => Some((row, offset as usize)),
        _ => None,
    }
}
