//! Values: sixteen bytes, with the common ones inline.
//!
//! `Eq`, `Ord` and `Hash` here are structural and need no evaluator. They agree with the script's equality on
//! [`ValueForm::Plain`] values, and identify states on [`ValueForm::Storable`] ones.
//! The order is by id, and is not the script's.

use std::cmp::Ordering;
use std::convert::Infallible;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;
use strum::{EnumDiscriminants, IntoDiscriminant};

use super::dot::DotId;
use super::elapsed::ElapsedRange;
use super::identity::{CachedHash, EqualityClass, ordered_by_cmp};
use super::map::Map;
use super::sequence::Chunk;
use super::set::Set;
use super::thunk::Thunk;
use crate::limits::checkpoint;
use crate::stack::with_stack;
use crate::term::{CodeId, ErrorId, TermId};

/// The variants from `Set` on are those that lie on the heap.
#[derive(Clone, Debug, EnumDiscriminants)]
#[strum_discriminants(name(ValueTag), derive(PartialOrd, Ord))]
pub enum Value {
    Int(i64),
    Bool(bool),
    Char(char),
    Dot(DotId),
    Process(TermId),
    /// A set of integers below 64. Every empty set is `Bits(0)`.
    Bits(u64),
    /// What a failed evaluation leaves behind. The error is raised if the value is ever used.
    Failed(ErrorId),
    /// An integer that depends on open delays, by the number of its form.
    Linear(u32),
    Set(Rc<Set>),
    Elapsed(Rc<ElapsedRange>),
    Tuple(Rc<Row>),
    Map(Rc<Map>),
    /// The chunk's elements from an offset, and then its rest. The offset is past the elements only if there is no rest.
    Sequence(Rc<Chunk>, u32),
    /// Code, with its captured values and the arguments of as many groups as it has been given.
    Function(Rc<Row>, CodeId, u16),
    Thunk(Rc<Thunk>),
}

/// How far a value has been evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueForm {
    /// To normal form: equal values have the same representation.
    Plain,
    /// Far enough to be stored in a state. It may hold errors, `u`, open delays, large symbolic sets and endless sequences.
    Storable,
    Lazy,
}

pub type Items = SmallVec<[Value; 2]>;

/// Makes an item of each part. Collecting an iterator takes twice as long for so few, and wastes room.
#[inline]
pub fn try_map_items<T, E>(parts: &[T], mut make: impl FnMut(&T) -> Result<Value, E>) -> Result<Items, E> {
    Ok(match parts {
        [only] => Items::from_buf_and_len([make(only)?, Value::UNSET], 1),
        [first, second] => Items::from_buf([make(first)?, make(second)?]),
        _ => {
            let mut items = Vec::with_capacity(parts.len());
            for part in parts {
                items.push(make(part)?);
            }
            Items::from_vec(items)
        }
    })
}

#[inline]
pub fn map_items<T>(parts: &[T], mut make: impl FnMut(&T) -> Value) -> Items {
    let Ok(items) = try_map_items(parts, |part| Ok::<_, Infallible>(make(part)));
    items
}

/// The parts of a tuple, a function or a short sequence.
#[derive(Clone, Debug)]
pub struct Row {
    pub items: Items,
    form: ValueForm,
    /// Whether some item lies on the heap. If none does, nothing recurses when the row is compared or dropped.
    is_deep: bool,
    hash: CachedHash,
    class: EqualityClass,
}

impl Row {
    #[inline]
    pub fn new(items: Items) -> Row {
        let (form, is_deep) = items.iter().fold((ValueForm::Plain, false), Row::summarise);
        Row { items, form, is_deep, hash: CachedHash::default(), class: EqualityClass::default() }
    }

    #[inline]
    fn summarise((form, is_deep): (ValueForm, bool), item: &Value) -> (ValueForm, bool) {
        (form.max(item.form()), is_deep | item.is_shared())
    }

    pub fn extend<'a>(&mut self, items: impl Iterator<Item = &'a Value>) {
        (self.hash, self.class) = Default::default();
        for item in items {
            (self.form, self.is_deep) = Row::summarise((self.form, self.is_deep), item);
            self.items.push(item.clone());
        }
    }

    pub fn form(&self) -> ValueForm {
        self.form
    }

    pub fn digest(&self) -> u64 {
        self.hash.of(&self.items)
    }
}

impl Ord for Row {
    fn cmp(&self, other: &Row) -> Ordering {
        let compare = || self.items[..].cmp(&other.items[..]);
        if self.is_deep || self.items.spilled() {
            return self.class.compare(&other.class, self.items.len(), compare);
        }
        checkpoint(1, "comparing values");
        compare()
    }
}

ordered_by_cmp!(Row);

impl Hash for Row {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest());
    }
}

impl Drop for Row {
    fn drop(&mut self) {
        if self.is_deep {
            with_stack(|| self.items.clear());
        }
    }
}

impl Value {
    pub const EMPTY_SET: Value = Value::Bits(0);
    /// Fills a slot that has not been bound yet.
    pub const UNSET: Value = Value::Int(0);

    pub fn tuple(items: impl Into<Items>) -> Value {
        Value::Tuple(Row::new(items.into()).into())
    }

    pub fn pair(first: Value, second: Value) -> Value {
        Value::tuple([first, second])
    }

    pub fn function(inputs: Items, code: CodeId, groups: u16) -> Value {
        Value::Function(Row::new(inputs).into(), code, groups)
    }

    pub fn string(text: &str) -> Value {
        Value::sequence(text.chars().map(Value::Char).collect::<Items>())
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Value::Bits(_) | Value::Set(_))
    }

    pub fn is_linear(&self) -> bool {
        matches!(self, Value::Linear(_))
    }

    /// Whether this lies on the heap.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.discriminant() >= ValueTag::Set
    }

    /// Drops the value, without a call if it is inline.
    #[inline(always)]
    pub fn discard(self) {
        if !self.is_shared() {
            std::mem::forget(self);
        }
    }

    #[inline]
    pub fn form(&self) -> ValueForm {
        match self {
            Value::Int(_) | Value::Bool(_) | Value::Char(_) | Value::Dot(_) | Value::Process(_) | Value::Bits(_) => {
                ValueForm::Plain
            }
            Value::Failed(_) | Value::Linear(_) | Value::Elapsed(_) => ValueForm::Storable,
            Value::Set(set) => set.form(),
            Value::Tuple(row) => row.form,
            Value::Map(map) => map.form,
            Value::Function(row, ..) => row.form.max(ValueForm::Storable),
            Value::Sequence(chunk, offset) => chunk.form(*offset),
            Value::Thunk(_) => ValueForm::Lazy,
        }
    }

    fn compare_parts(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Char(a), Value::Char(b)) => a.cmp(b),
            (Value::Process(a), Value::Process(b)) => a.cmp(b),
            (Value::Bits(a), Value::Bits(b)) => a.cmp(b),
            (Value::Failed(a), Value::Failed(b)) => a.cmp(b),
            (Value::Linear(a), Value::Linear(b)) => a.cmp(b),
            (Value::Elapsed(a), Value::Elapsed(b)) => a.cmp(b),
            (Value::Set(a), Value::Set(b)) => a.class.compare(&b.class, a.width(), || a.kind.cmp(&b.kind)),
            (Value::Tuple(a), Value::Tuple(b)) => a.cmp(b),
            (Value::Map(a), Value::Map(b)) => a.compare(b),
            (Value::Sequence(a, i), Value::Sequence(b, j)) => a.compare(*i, b, *j),
            (Value::Function(a, f, m), Value::Function(b, g, n)) => (f, m, a).cmp(&(g, n, b)),
            (Value::Thunk(a), Value::Thunk(b)) => Rc::as_ptr(a).cmp(&Rc::as_ptr(b)),
            _ => self.discriminant().cmp(&other.discriminant()),
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Dot(a), Value::Dot(b)) => a.cmp(b),
            _ => self.compare_parts(other),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Dot(a), Value::Dot(b)) => a == b,
            _ => self.compare_parts(other).is_eq(),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match *self {
            Value::Int(n) => n as u64,
            Value::Dot(id) => id.0.into(),
            _ => self.digest(),
        });
    }
}

impl Value {
    fn digest(&self) -> u64 {
        match self {
            Value::Int(n) => *n as u64,
            Value::Elapsed(range) => range.least as u64,
            Value::Bool(b) => u64::from(*b),
            Value::Char(c) => u64::from(*c),
            Value::Dot(DotId(id)) | Value::Process(TermId(id)) | Value::Failed(ErrorId(id)) => u64::from(*id),
            Value::Linear(number) => u64::from(*number),
            Value::Bits(bits) => *bits,
            Value::Set(set) => set.digest(),
            Value::Tuple(row) => row.digest(),
            Value::Map(map) => map.digest(),
            Value::Function(row, code, _) => row.digest() ^ u64::from(code.0),
            Value::Sequence(chunk, offset) => chunk.digest(*offset),
            Value::Thunk(thunk) => Rc::as_ptr(thunk) as u64,
        }
    }
}
