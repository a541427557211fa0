//! Values: sixteen bytes, with the common ones inline.
//!
//! `Eq`, `Ord` and `Hash` here are structural and need no evaluator. They agree with the script's equality on
//! [`ValueForm::Plain`] values, and identify states on [`ValueForm::Storable`] ones.
//! The order is by id, and is not the script's.

use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;
use strum::{EnumDiscriminants, IntoDiscriminant};

use super::dot::DotId;
use super::set::Set;
use super::thunk::Thunk;
use crate::limits::checkpoint;
use crate::names::ExprId;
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
    /// The `u` of this timed prefix, known only to be at least the integer.
    AtLeast(ExprId, i64),
    Set(Rc<Set>),
    Tuple(Rc<Row>),
    /// Keys and values in turn, by ascending key.
    Map(Rc<Row>),
    /// The row's items from an offset, and then its rest. The offset is past the items only if there is no rest.
    Sequence(Rc<Row>, u32),
    /// Code, with its captured values and the arguments of as many groups as it has been given.
    Function(Rc<Row>, CodeId, u16),
    Thunk(Rc<Thunk>),
}

/// How far a value has been evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueForm {
    /// To normal form: equal values have the same representation.
    Plain,
    /// Far enough to be stored in a state. It may hold errors, `u`, large symbolic sets and endless sequences.
    Storable,
    Lazy,
}

pub type Items = SmallVec<[Value; 2]>;

/// The parts of a tuple, a map, a function or one chunk of a sequence.
#[derive(Debug)]
pub struct Row {
    pub items: Items,
    pub rest: Option<Value>,
    /// Set on a sequence that was given up as endless. It is then identified by its address.
    pub endless: Cell<bool>,
    form: ValueForm,
    hash: CachedHash,
    class: EqualityClass,
}

impl Row {
    pub fn new(items: impl Into<Items>) -> Rc<Row> {
        Row::followed_by(items.into(), None)
    }

    pub fn followed_by(items: Items, rest: Option<Value>) -> Rc<Row> {
        let form = greatest_form(&items);
        Rc::new(Row {
            items,
            rest,
            endless: Cell::new(false),
            form,
            hash: CachedHash::default(),
            class: EqualityClass::default(),
        })
    }

    pub fn extend(&mut self, items: &[Value]) {
        self.form = self.form.max(greatest_form(items));
        (self.hash, self.class) = Default::default();
        self.items.extend(items.iter().cloned());
    }

    /// The keys and values of a map.
    pub fn entries(&self) -> &[[Value; 2]] {
        self.items.as_chunks().0
    }

    fn digest(&self) -> u64 {
        self.hash.of(&self.items)
    }

    /// What identifies this row. One with a rest has no other identity than its address.
    fn key(&self, offset: u32) -> (Option<*const Row>, &[Value]) {
        (self.rest.as_ref().map(|_| std::ptr::from_ref(self)), &self.items[offset as usize..])
    }
}

impl Drop for Row {
    fn drop(&mut self) {
        if self.rest.is_some() || self.items.iter().any(Value::is_shared) {
            with_stack(|| {
                self.items.clear();
                drop_chain(self.rest.take());
            });
        }
    }
}

/// Drops the chunks of a sequence in a loop, since there may be millions.
fn drop_chain(mut next: Option<Value>) {
    while let Some(mut value) = next {
        next = match &mut value {
            Value::Sequence(row, _) => Rc::get_mut(row).and_then(|row| row.rest.take()),
            Value::Thunk(thunk) => Rc::get_mut(thunk).and_then(Thunk::take_result),
            _ => None,
        };
    }
}

fn greatest_form(values: &[Value]) -> ValueForm {
    values.iter().map(Value::form).max().unwrap_or(ValueForm::Plain)
}

/// A hash that is computed when first wanted.
#[derive(Debug, Default)]
pub struct CachedHash(Cell<u64>);

impl CachedHash {
    pub fn of(&self, content: &impl Hash) -> u64 {
        if self.0.get() == 0 {
            self.0.set(with_stack(|| foldhash::fast::FixedState::default().hash_one(content)) | 1);
        }
        self.0.get()
    }
}

/// A number that two values share once they have been found equal, or 0. Without it, comparing values whose parts
/// are shared would take as long as writing them out.
#[derive(Debug, Default)]
pub struct EqualityClass(Cell<u64>);

impl EqualityClass {
    /// What `compare` gives for two values of `width` parts, unless they are known to be equal.
    #[inline]
    fn compare(&self, other: &EqualityClass, width: usize, compare: impl FnOnce() -> Ordering) -> Ordering {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (a, b) = (self.0.get(), other.0.get());
        if std::ptr::eq(self, other) || a == b && a != 0 {
            return Ordering::Equal;
        }
        checkpoint(width, "comparing values");
        let ordering = with_stack(compare);
        if ordering.is_eq() {
            // Numbers only fall, so equal values cannot keep taking each other out of a class.
            let oldest = [a, b].into_iter().filter(|&class| class != 0).min();
            self.0.set(oldest.unwrap_or_else(|| NEXT.fetch_add(1, Relaxed)));
            other.0.set(self.0.get());
        }
        ordering
    }
}

impl Value {
    pub const EMPTY_SET: Value = Value::Bits(0);
    /// Fills a slot that has not been bound yet.
    pub const UNSET: Value = Value::Int(0);

    pub fn tuple(items: impl Into<Items>) -> Value {
        Value::Tuple(Row::new(items))
    }

    pub fn pair(first: Value, second: Value) -> Value {
        Value::tuple([first, second])
    }

    pub fn sequence(items: impl Into<Items>) -> Value {
        Value::Sequence(Row::new(items), 0)
    }

    pub fn string(text: &str) -> Value {
        Value::sequence(text.chars().map(Value::Char).collect::<Items>())
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Value::Bits(_) | Value::Set(_))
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
            Value::Failed(_) | Value::AtLeast(..) => ValueForm::Storable,
            Value::Set(set) => set.form(),
            Value::Tuple(row) | Value::Map(row) => row.form,
            Value::Function(row, ..) => row.form.max(ValueForm::Storable),
            Value::Sequence(row, 0) if row.rest.is_none() => row.form,
            Value::Sequence(row, _) if row.endless.get() => ValueForm::Storable,
            Value::Sequence(..) | Value::Thunk(_) => ValueForm::Lazy,
        }
    }

    fn compare_parts(&self, other: &Value) -> Ordering {
        let rows = |a: &Row, i, b: &Row, j| match (a.key(i), b.key(j)) {
            ((Some(a), _), (Some(b), _)) => (a, i).cmp(&(b, j)),
            ((None, x), (None, y)) if (i, j) == (0, 0) => a.class.compare(&b.class, x.len(), || x.cmp(y)),
            (x, y) => with_stack(|| x.cmp(&y)),
        };
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Char(a), Value::Char(b)) => a.cmp(b),
            (Value::Process(a), Value::Process(b)) => a.cmp(b),
            (Value::Bits(a), Value::Bits(b)) => a.cmp(b),
            (Value::Failed(a), Value::Failed(b)) => a.cmp(b),
            (Value::AtLeast(p, a), Value::AtLeast(q, b)) => (p, a).cmp(&(q, b)),
            (Value::Set(a), Value::Set(b)) => a.class.compare(&b.class, a.width(), || a.kind.cmp(&b.kind)),
            (Value::Tuple(a), Value::Tuple(b)) | (Value::Map(a), Value::Map(b)) => rows(a, 0, b, 0),
            (Value::Sequence(a, i), Value::Sequence(b, j)) => rows(a, *i, b, *j),
            (Value::Function(a, f, m), Value::Function(b, g, n)) => (f, m).cmp(&(g, n)).then_with(|| rows(a, 0, b, 0)),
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
            Value::Int(n) | Value::AtLeast(_, n) => *n as u64,
            Value::Bool(b) => u64::from(*b),
            Value::Char(c) => u64::from(*c),
            Value::Dot(DotId(id)) | Value::Process(TermId(id)) | Value::Failed(ErrorId(id)) => u64::from(*id),
            Value::Bits(bits) => *bits,
            Value::Set(set) => set.digest(),
            Value::Tuple(row) | Value::Map(row) => row.digest(),
            Value::Function(row, code, _) => row.digest() ^ u64::from(code.0),
            Value::Sequence(row, offset) if row.rest.is_some() => Rc::as_ptr(row) as u64 ^ u64::from(*offset),
            Value::Sequence(row, 0) => row.digest(),
            Value::Sequence(row, offset) => CachedHash::default().of(&row.key(*offset).1),
            Value::Thunk(thunk) => Rc::as_ptr(thunk) as u64,
        }
    }
}
