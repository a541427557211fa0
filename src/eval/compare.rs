//! The script's comparisons, and the total order in which it lists values.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::rc::Rc;

use itertools::{Either, Itertools};

use super::Evaluator;
use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::map::{Entry, Map};
use super::set::Size::Unknown;
use super::value::{Value, ValueForm};
use crate::event::Event;
use crate::limits::checkpoint;
use crate::names::Comparator;
use crate::stack::with_stack;

impl Comparator {
    /// `None` is for values of which neither is below the other.
    #[inline]
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        match self {
            Comparator::Equal => ordering == Some(Equal),
            Comparator::NotEqual => ordering != Some(Equal),
            Comparator::Less => ordering == Some(Less),
            Comparator::LessOrEqual => matches!(ordering, Some(Less | Equal)),
            Comparator::Greater => ordering == Some(Greater),
            Comparator::GreaterOrEqual => matches!(ordering, Some(Greater | Equal)),
        }
    }
}

impl Evaluator {
    /// Compares two values whose outermost parts are evaluated.
    pub(super) fn compare(&mut self, comparison: Comparator, left: &Value, right: &Value) -> Fallible<bool> {
        match (comparison, left, right) {
            (_, Value::Int(a), Value::Int(b)) => Ok(comparison.holds(Some(a.cmp(b)))),
            (_, Value::Elapsed(range), Value::Int(n)) => range.compare(*n, |ordering| comparison.holds(Some(ordering))),
            (_, Value::Int(n), Value::Elapsed(range)) => {
                range.compare(*n, |ordering| comparison.holds(Some(ordering.reverse())))
            }
            (_, Value::Linear(_), _) | (_, _, Value::Linear(_)) => self.compare_forms(comparison, left, right),
            (Comparator::Equal, ..) => self.equal(left, right),
            (Comparator::NotEqual, ..) => self.equal(left, right).map(|equal| !equal),
            (Comparator::LessOrEqual, ..) if left.is_set() => self.is_subset(left, right),
            (Comparator::GreaterOrEqual, ..) if left.is_set() => self.is_subset(right, left),
            _ => self.partial_order(left, right).map(|ordering| comparison.holds(ordering)),
        }
    }

    /// Evaluates no more of either value than it takes to tell them apart.
    #[inline]
    pub(super) fn equal(&mut self, left: &Value, right: &Value) -> Fallible<bool> {
        if left.form() == ValueForm::Plain && right.form() == ValueForm::Plain {
            return Ok(left == right);
        }
        with_stack(|| self.equal_by_parts(left, right))
    }

    fn equal_by_parts(&mut self, left: &Value, right: &Value) -> Fallible<bool> {
        self.spend(1, "a comparison of values")?;
        let (left, right) = (self.force(left)?, self.force(right)?);
        match (&left, &right) {
            (Value::Elapsed(_), Value::Int(_)) | (Value::Int(_), Value::Elapsed(_)) => {
                self.compare(Comparator::Equal, &left, &right)
            }
            (Value::Sequence(..), _) => Ok(self.prefix_order(left, right)? == Some(Equal)),
            (Value::Tuple(a), Value::Tuple(b)) => {
                Ok(a.items.len() == b.items.len() && self.first_difference(a.items.iter().zip(&b.items))?.is_none())
            }
            (Value::Map(a), Value::Map(b)) => {
                Ok(a.entries().len() == b.entries().len() && self.first_difference(a.parts().zip(b.parts()))?.is_none())
            }
            _ if left.is_set() && right.is_set() => self.equal_sets(&left, &right),
            (Value::Function(..), _) => Err(EvalError::script("functions cannot be compared")),
            _ => Ok(self.plain(left)? == self.plain(right)?),
        }
    }

    fn equal_sets(&mut self, left: &Value, right: &Value) -> Fallible<bool> {
        let sizes = (self.size(left)?, self.size(right)?);
        if sizes.0 != sizes.1 && sizes.0 != Unknown && sizes.1 != Unknown {
            return Ok(false);
        }
        Ok(self.is_subset(left, right)? && self.is_subset(right, left)?)
    }

    fn first_difference<'a>(&mut self, pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Fallible<Option<usize>> {
        for (index, (a, b)) in pairs.enumerate() {
            if !self.equal(a, b)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn partial_order(&mut self, left: &Value, right: &Value) -> Fallible<Option<Ordering>> {
        self.spend(1, "a comparison of values")?;
        let (left, right) = (self.force(left)?, self.force(right)?);
        Ok(match (&left, &right) {
            (Value::Sequence(..), _) => self.prefix_order(left, right)?,
            (Value::Tuple(a), Value::Tuple(b)) => match self.first_difference(a.items.iter().zip(&b.items))? {
                Some(index) => with_stack(|| self.partial_order(&a.items[index], &b.items[index]))?,
                None => Some(Equal),
            },
            (Value::Map(a), Value::Map(b)) => inclusion(self.is_submap(a, b)?, self.is_submap(b, a)?),
            _ if left.is_set() => inclusion(self.is_subset(&left, &right)?, self.is_subset(&right, &left)?),
            _ => {
                let (left, right) = (self.plain(left)?, self.plain(right)?);
                Some(self.order(&left, &right))
            }
        })
    }

    fn prefix_order(&mut self, mut left: Value, mut right: Value) -> Fallible<Option<Ordering>> {
        let mut length = 0;
        loop {
            self.spend(1, "a sequence")?;
            match (self.split_first(&left)?, self.split_first(&right)?) {
                (Some(a), Some(b)) if self.equal(&a.0, &b.0)? => (left, right) = (a.1, b.1),
                (Some(_), Some(_)) => return Ok(None),
                (a, b) => return Ok(Some(a.is_some().cmp(&b.is_some()))),
            }
            length += 1;
            self.check_length(length)?;
        }
    }

    /// Whether every key of `left` is in `right`, with a value that is no less.
    fn is_submap(&mut self, left: &Map, right: &Map) -> Fallible<bool> {
        for (key, value) in left.entries().iter() {
            let Some(other) = right.get(key) else { return Ok(false) };
            if !Comparator::LessOrEqual.holds(with_stack(|| self.partial_order(value, other))?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The script's total order on plain values. It does not depend on the order in which they were first made.
    pub(super) fn order(&self, left: &Value, right: &Value) -> Ordering {
        checkpoint(1, "comparing values");
        match (left, right) {
            (Value::Dot(a), Value::Dot(b)) => self.order_dots(*a, *b),
            (Value::Tuple(a), Value::Tuple(b)) => self.order_lists(a.items.iter(), b.items.iter()),
            (Value::Sequence(a, _), Value::Sequence(b, _)) => {
                self.order_lists(a.elements.iter_from(0), b.elements.iter_from(0))
            }
            (Value::Map(a), Value::Map(b)) => self.order_lists(self.listed_map(a).iter(), self.listed_map(b).iter()),
            _ if left.is_set() && right.is_set() => match (self.in_script_order(left), self.in_script_order(right)) {
                (Some(a), Some(b)) => self.order_lists(a.iter(), b.iter()),
                _ => left.ranges().zip(right.ranges()).map_or_else(|| left.cmp(right), |(a, b)| order_ranges(&a, &b)),
            },
            _ => left.cmp(right),
        }
    }

    /// The keys and values in the script's order. It is kept, or maps that are keys would be sorted over and over.
    fn listed_map(&self, map: &Rc<Map>) -> Rc<[Value]> {
        let key = Value::Map(map.clone());
        if let Some(known) = self.listed_maps.borrow().get(&key) {
            return known.clone();
        }
        let listed = self.ordered_entries(map).flat_map(|(key, value)| [key, value]).cloned().collect();
        self.listed_maps.borrow_mut().entry(key).or_insert(listed).clone()
    }

    /// Integer keys are in order already, so the start of a large map can be printed without a look at the rest.
    pub(super) fn ordered_entries<'a>(&self, map: &'a Map) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let entries = map.entries().iter();
        match map.entries().get(0) {
            Some((Value::Int(_), _)) => Either::Left(entries),
            _ => Either::Right(entries.sorted_by(|a, b| with_stack(|| self.order(&a.0, &b.0)))),
        }
    }

    fn order_lists<'a>(
        &self,
        mut left: impl Iterator<Item = &'a Value>,
        mut right: impl Iterator<Item = &'a Value>,
    ) -> Ordering {
        loop {
            match (left.next(), right.next()) {
                (Some(a), Some(b)) if a == b => {}
                (Some(a), Some(b)) => return with_stack(|| self.order(a, b)),
                (a, b) => return a.is_some().cmp(&b.is_some()),
            }
        }
    }

    fn order_dots(&self, mut left: DotId, mut right: DotId) -> Ordering {
        let by_length = self.dots[left].length.cmp(&self.dots[right].length);
        while left != right {
            let (a, b) = (&self.dots[left], &self.dots[right]);
            match a.length.cmp(&b.length) {
                _ if a.head != b.head => return a.head.cmp(&b.head),
                Less => right = b.parent,
                Greater => left = a.parent,
                Equal if a.parent != b.parent => (left, right) = (a.parent, b.parent),
                Equal => return with_stack(|| self.order(&self.value(a.last), &self.value(b.last))),
            }
        }
        by_length
    }

    /// The script's order of events, after τ, ✓ and the others that no script declares.
    pub fn compare_events(&self, left: Event, right: Event) -> Ordering {
        if left.is_declared() && right.is_declared() {
            self.order_dots(self.dots.of_event(left), self.dots.of_event(right))
        } else {
            left.cmp(&right)
        }
    }
}

fn inclusion(below: bool, above: bool) -> Option<Ordering> {
    (below || above).then(|| above.cmp(&below))
}

/// Orders sets of integers as their ascending lists.
fn order_ranges(left: &[(i64, i64)], right: &[(i64, i64)]) -> Ordering {
    let Some(at) = left.iter().zip(right).position(|(a, b)| a != b) else { return left.len().cmp(&right.len()) };
    let (a, b) = (left[at], right[at]);
    // The set whose range ends sooner goes on with a greater integer, if it goes on at all.
    let goes_on = at + 1 < if a.1 < b.1 { left.len() } else { right.len() };
    a.0.cmp(&b.0).then(if goes_on { b.1.cmp(&a.1) } else { a.1.cmp(&b.1) })
}
