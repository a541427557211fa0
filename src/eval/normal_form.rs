//! Evaluating a value all the way down, so that it can be compared, hashed and stored.

use super::Evaluator;
use super::error::{EvalError, Fallible};
use super::set::{SET_LIMIT, SMALL, Size};
use super::value::{Items, Row, Value, ValueForm};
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
        if value.form() == ValueForm::Plain { Ok(value) } else { with_stack(|| self.make_plain(&value)) }
    }

    fn make_plain(&mut self, value: &Value) -> Fallible<Value> {
        self.spend(1, "a value")?;
        let value = self.force(value)?;
        let all = |this: &mut Self, items: &[Value]| -> Fallible<Items> {
            items.iter().map(|item| this.plain(item.clone())).collect()
        };
        Ok(match &value {
            _ if value.form() == ValueForm::Plain => value,
            Value::AtLeast(prefix, _) => return Err(EvalError::imprecise(*prefix, None)),
            Value::Tuple(row) => Value::tuple(all(self, &row.items)?),
            Value::Map(row) => Value::Map(Row::new(all(self, &row.items)?)),
            Value::Sequence(..) => {
                let elements = self.elements(&value)?;
                Value::sequence(all(self, &elements)?)
            }
            Value::Set(_) => self.listed_if_possible(value)?,
            _ => self.storable(value)?,
        })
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
            Value::Tuple(row) => Value::tuple(self.storable_all(row.items.to_vec())?),
            Value::Map(row) => Value::Map(Row::new(self.storable_all(row.items.to_vec())?)),
            Value::Function(row, code, groups) => {
                Value::Function(Row::new(self.storable_all(row.items.to_vec())?), *code, *groups)
            }
            Value::Set(_) => self.listed_if_small(value)?,
            _ => self.storable_sequence(value)?,
        })
    }

    pub(super) fn listed_if_small(&mut self, set: Value) -> Fallible<Value> {
        if self.size(&set)?.is_at_most(SMALL) { self.explicit(&set) } else { Ok(set) }
    }

    fn storable_all(&mut self, mut items: Vec<Value>) -> Fallible<Vec<Value>> {
        for item in items.iter_mut().filter(|item| item.form() == ValueForm::Lazy) {
            *item = self.storable(item.clone())?;
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn storable_sequence(&mut self, sequence: Value) -> Fallible<Value> {
        let (draws, mut elements, mut next) = (self.open_draws, Vec::new(), sequence.clone());
        while let Value::Sequence(row, offset) = &next {
            self.spend(row.items.len(), "a sequence")?;
            elements.extend_from_slice(&row.items[*offset as usize..]);
            let Some(rest) = &row.rest else { return Ok(Value::sequence(self.storable_all(elements)?)) };
            if row.endless.get() || elements.len() > ENDLESS_LENGTH || self.open_draws - draws > ENDLESS_DRAWS {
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
    while let Some(Value::Sequence(row, _)) = next {
        next = row.rest.as_ref().filter(|_| !row.endless.replace(true)).and_then(Value::peek);
    }
}
