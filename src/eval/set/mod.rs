//! Sets. Those that a script lists have one representation each; types, products and `{| c |}` stay symbolic, so
//! that membership never lists them.

mod algebra;
mod listing;
mod marks;
mod ranges;
mod size;
mod update;

use std::cell::{Cell, OnceCell};
use std::hash::Hash;
use std::rc::Rc;

pub use algebra::Operation;
pub use listing::Members;
pub use marks::{PrefixMarks, beginning_with, marked};
pub use ranges::{Range, from_ranges, range};
pub use size::Size;

use super::Evaluator;
use super::error::Fallible;
use super::identity::{CachedHash, EqualityClass};
use super::persistent::{Item, Treap};
use super::value::{Value, ValueForm};
use crate::stack::with_stack;

/// The greatest number of members that are ever listed.
pub const SET_LIMIT: u64 = 20_000_000;

/// A symbolic set up to this size is listed when a state holds it, so that equal states coincide.
pub const SMALL: u64 = 512;

#[derive(Debug)]
pub struct Set {
    pub kind: SetKind,
    pub class: EqualityClass,
    hash: CachedHash,
    size: Cell<Option<Size>>,
    /// The members of a symbolic set, once they have been listed.
    listed: OnceCell<Value>,
    /// The members of a listed set in the script's order, once that has been wanted.
    ordered: OnceCell<Rc<[Value]>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SetKind {
    /// Integers that do not fit in [`Value::Bits`]: ascending, and with gaps between.
    Ranges(Treap<Range>),
    /// One plain value or more, not integers, ascending by id.
    Listed(Treap<Value>),
    /// Complete dotted values. The longest prefix that has a mark says whether a value is in; with none it is not.
    Marked(PrefixMarks),
    Characters,
    Processes,
    Tuples(Box<[Value]>),
    /// The dots of two sets or more.
    Dotted(Box<[Value]>),
    Subsets(Value),
    Sequences(Value),
    Maps(Value, Value),
    Combined(Operation, Value, Value),
}

impl Item for Value {
    type Measure = ();

    fn key(&self) -> impl Hash {
        self
    }

    fn measure(&self) {}

    fn total(_: impl Iterator<Item = ()>) {}
}

impl Set {
    pub fn digest(&self) -> u64 {
        self.hash.of(&self.kind)
    }

    /// About how many parts it has.
    pub fn width(&self) -> usize {
        match &self.kind {
            SetKind::Listed(members) => members.len(),
            SetKind::Ranges(ranges) => ranges.len(),
            SetKind::Marked(marks) => marks.len(),
            _ => 1,
        }
    }

    pub fn form(&self) -> ValueForm {
        match (&self.kind, self.size.get()) {
            (SetKind::Ranges(_) | SetKind::Listed(_), _) => ValueForm::Plain,
            (_, Some(size)) if !size.is_at_most(SMALL) => ValueForm::Storable,
            _ => ValueForm::Lazy,
        }
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        if !matches!(&self.kind, SetKind::Listed(members) if !members.get(0).is_some_and(Value::is_shared)) {
            let parts =
                (std::mem::replace(&mut self.kind, SetKind::Characters), self.listed.take(), self.ordered.take());
            with_stack(|| drop(parts));
        }
    }
}

impl From<SetKind> for Value {
    fn from(kind: SetKind) -> Value {
        let (class, hash, size, listed, ordered) = Default::default();
        Value::Set(Rc::new(Set { kind, class, hash, size, listed, ordered }))
    }
}

impl Value {
    pub fn set_kind(&self) -> Option<&SetKind> {
        if let Value::Set(set) = self { Some(&set.kind) } else { None }
    }

    /// Whether this is a set whose members are sets. For an empty one it may say either.
    pub fn is_set_of_sets(&self) -> bool {
        match self.set_kind() {
            Some(SetKind::Listed(members)) => matches!(members.get(0), Some(Value::Set(_) | Value::Bits(_))),
            Some(SetKind::Combined(_, left, right)) => with_stack(|| left.is_set_of_sets() || right.is_set_of_sets()),
            kind => matches!(kind, Some(SetKind::Subsets(_))),
        }
    }

    /// Whether this is a set in normal form: listed, not symbolic.
    pub fn is_explicit_set(&self) -> bool {
        matches!(self, Value::Bits(_)) || matches!(self.set_kind(), Some(SetKind::Ranges(_) | SetKind::Listed(_)))
    }
}

/// The set of these plain values.
pub fn of(mut members: Vec<Value>) -> Value {
    members.sort();
    members.dedup();
    ascending(members)
}

impl Evaluator {
    /// As [`of`], for any number of values.
    pub(super) fn collect_set(&self, members: Vec<Value>) -> Fallible<Value> {
        self.watched(members.len(), "a set", || of(members))
    }
}

pub fn singleton(member: Value) -> Value {
    match member {
        Value::Int(n) => range(n, n),
        _ => SetKind::Listed(Treap::new([member])).into(),
    }
}

fn ascending(members: Vec<Value>) -> Value {
    let integer = |member: &Value| if let Value::Int(n) = *member { Some((n, n)) } else { None };
    match members.last() {
        None | Some(Value::Int(_)) => from_ranges(members.iter().filter_map(integer)),
        Some(_) => SetKind::Listed(Treap::new(members)).into(),
    }
}

/// The dots of one set or more.
pub fn dotted(mut factors: Vec<Value>) -> Value {
    if factors.len() == 1 { factors.remove(0) } else { SetKind::Dotted(factors.into()).into() }
}
