//! Sets of events and of datatype values, as marks on prefixes.
//!
//! `diff(Events, {| c.0 |})` marks every channel as in and `c.0` as out. Such sets are closed under union,
//! intersection and difference, so none of these looks at a channel's type.

use super::{Kind, Operation, ascending};
use crate::eval::dot::{DotId, Dots};
use crate::eval::value::Value;

/// Ascending by prefix. No mark repeats what the marks on shorter prefixes say.
pub type Marks = [(DotId, bool)];

pub fn marked(dots: &Dots, marks: Vec<(DotId, bool)>) -> Value {
    if marks.iter().all(|&(prefix, inside)| inside && dots[prefix].complete) {
        ascending(marks.into_iter().map(|mark| Value::Dot(mark.0)).collect())
    } else {
        Kind::Marked(marks.into()).into()
    }
}

/// The complete values that begin with any of the prefixes.
pub fn beginning_with(dots: &Dots, mut prefixes: Vec<DotId>) -> Value {
    prefixes.sort();
    prefixes.dedup();
    let marks: Vec<_> = prefixes.into_iter().map(|prefix| (prefix, true)).collect();
    combine(dots, Operation::Union, &marks, &[])
}

/// The first of these prefixes that has a mark.
pub fn deciding(marks: &Marks, prefixes: &[DotId]) -> Option<(DotId, bool)> {
    prefixes.iter().find_map(|prefix| marks.binary_search_by_key(prefix, |mark| mark.0).ok().map(|at| marks[at]))
}

pub fn contains(marks: &Marks, prefixes: &[DotId]) -> bool {
    deciding(marks, prefixes).is_some_and(|mark| mark.1)
}

/// The marks of a set of values that all have a constructor at their head.
pub fn of(dots: &Dots, set: &Value) -> Option<Vec<(DotId, bool)>> {
    let mark = |member: &Value| member.as_dot().filter(|&id| dots[id].complete).map(|id| (id, true));
    match set.set_kind()? {
        Kind::Marked(marks) => Some(marks.to_vec()),
        Kind::Listed(members) => members.iter().map(mark).collect(),
        _ => None,
    }
}

pub fn combine(dots: &Dots, operation: Operation, left: &Marks, right: &Marks) -> Value {
    let mut candidates: Vec<DotId> = left.iter().chain(right).map(|mark| mark.0).collect();
    candidates.sort();
    candidates.dedup();
    let inside = |prefixes: &[DotId]| operation.keeps(contains(left, prefixes), contains(right, prefixes));
    let mark = |prefix| {
        let prefixes = dots.prefixes(prefix);
        let here = inside(&prefixes);
        (here != inside(&prefixes[1..])).then_some((prefix, here))
    };
    marked(dots, candidates.into_iter().filter_map(mark).collect())
}
