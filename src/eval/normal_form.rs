//! Evaluating a value all the way down, so that it can be compared, hashed and stored.

use super::Evaluator;
use super::error::Fallible;
use super::map::{Entry, Map};
use super::persistent::Concatenation;
use super::set::{SET_LIMIT, SMALL, Size};
use super::value::{Items, Value, ValueForm, try_map_items};
use crate::stack::with_stack;
use crate::term::Word;

/// A sequence that a state holds is given up as endless once it has drawn this many integers from open ranges.
const ENDLESS_DRAWS: u64 = 1024;

/// Or once it has this many elements and is still not finished.
const ENDLESS_LENGTH: usize = 100_000;

impl Evaluator {
    /// The value in [`ValueForm::Plain`], apart from functions and sets too large to list. Any error in it is raised.
    #[inline]
    pub(super) fn plain(&mut self, value: Value) -> Fallible<Value> {
        let is_done = value.form() == ValueForm::Plain && self.process_guard.is_none();
        if is_done { Ok(value) } else { with_stack(|| self.make_plain(&value)) }
    }

    fn make_plain(&mut self, value: &Value) -> Fallible<Value> {
        self.spend(1, "a value")?;
        let value = self.force(value)?;
        let plain = match &value {
            _ if value.form() == ValueForm::Plain => value,
            Value::Linear(_) => return Err(self.needs_a_number(&value)),
            Value::Elapsed(range) => return Err(range.imprecise()),
            Value::Tuple(row) => Value::tuple(try_map_items(&row.items, |item| self.plain(item.clone()))?),
            Value::Map(map) => self.map_in_form(map, ValueForm::Plain, Self::plain)?,
            Value::Sequence(..) => {
                Value::chunk(self.gathered(&value)?.try_map(ValueForm::Plain, |element| self.plain(element))?, None)
            }
            Value::Set(_) => self.listed_if_possible(value)?,
            _ => self.storable(value)?,
        };
        if self.process_guard.is_some() {
            self.refuse_open_processes(&plain)?;
        }
        Ok(plain)
    }

    /// Brings the values of a map to a form, by `evaluate`. Its keys are plain already.
    fn map_in_form(
        &mut self,
        map: &Map,
        form: ValueForm,
        evaluate: impl Fn(&mut Self, Value) -> Fallible<Value>,
    ) -> Fallible<Value> {
        let mut entry = |(key, value): &Entry| Ok((key.clone(), evaluate(self, value.clone())?));
        map.entries().try_map(&|found| found <= form, &mut entry).map(Value::from)
    }

    fn listed_if_possible(&mut self, set: Value) -> Fallible<Value> {
        match self.size(&set)? {
            Size::Unknown => self.explicit(&set).or_else(|fault| self.defer(fault).map(|_| set)),
            size if size.is_at_most(SET_LIMIT) => self.explicit(&set),
            _ => Ok(set),
        }
    }

    /// The value as a state holds it. An error in it stays there, harmless until that part is used.
    #[inline]
    pub(super) fn storable(&mut self, value: Value) -> Fallible<Value> {
        if value.form() <= ValueForm::Storable {
            return Ok(value);
        }
        with_stack(|| self.make_storable(&value)).or_else(|fault| self.defer(fault).map(Value::Failed))
    }

    #[inline]
    pub(super) fn storable_word(&mut self, value: Value) -> Fallible<Word> {
        match Word::inline(&value) {
            Some(word) => Ok(word),
            None => self.storable(value).map(|storable| self.word(&storable)),
        }
    }

    fn make_storable(&mut self, value: &Value) -> Fallible<Value> {
        self.spend(1, "a value")?;
        let value = self.force(value)?;
        Ok(match &value {
            _ if value.form() <= ValueForm::Storable => value,
            Value::Tuple(row) => Value::tuple(self.storable_all(&row.items)?),
            Value::Map(map) => self.map_in_form(map, ValueForm::Storable, Self::storable)?,
            Value::Function(row, code, groups) => Value::function(self.storable_all(&row.items)?, *code, *groups),
            Value::Set(_) => self.listed_if_small(value)?,
            _ => self.storable_sequence(value)?,
        })
    }

    pub(super) fn listed_if_small(&mut self, set: Value) -> Fallible<Value> {
        if self.size(&set)?.is_at_most(SMALL) { self.explicit(&set) } else { Ok(set) }
    }

    fn storable_all(&mut self, items: &[Value]) -> Fallible<Items> {
        try_map_items(items, |item| self.storable(item.clone()))
    }

    fn storable_sequence(&mut self, sequence: Value) -> Fallible<Value> {
        let (draws, mut whole, mut next) = (self.open_draws, Concatenation::default(), sequence.clone());
        while let Value::Sequence(chunk, offset) = &next {
            self.push_chunk(&mut whole, chunk, *offset as usize)?;
            let Some(rest) = &chunk.rest else {
                let elements = whole.finish().try_map(ValueForm::Storable, |element| self.storable(element))?;
                return Ok(Value::chunk(elements, None));
            };
            if chunk.endless.get() || whole.len() > ENDLESS_LENGTH || self.open_draws - draws > ENDLESS_DRAWS {
                mark_endless(sequence.clone());
                break;
            }
            match self.force(rest) {
                Ok(rest) => next = rest,
                Err(fault) => {
                    self.defer(fault)?;
                    mark_endless(sequence.clone());
                    break;
                }
            }
        }
        Ok(sequence)
    }
}

/// Marks every evaluated chunk, so that the tails of the sequence are not walked again.
fn mark_endless(sequence: Value) {
    let mut next = Some(sequence);
    while let Some(Value::Sequence(chunk, _)) = next {
        next = chunk.rest.as_ref().filter(|_| !chunk.endless.replace(true)).and_then(Value::peek);
    }
}
