//! Printing values.

use super::{Bounds, ValuePrinter};
use crate::eval::dot::DotId;
use crate::eval::elapsed::RangeOrigin;
use crate::eval::map::Map;
use crate::eval::set::{self, Operation, PrefixMarks, Range, SetKind};
use crate::eval::value::Value;
use crate::stack::with_stack;
use crate::syntax::quoted;

/// A set of integers with more members than this is printed as ranges.
const LISTED_INTEGERS: u64 = 1000;

/// The same, in a message or a term.
const BRIEFLY_LISTED_INTEGERS: u64 = 3;

impl ValuePrinter<'_, '_> {
    pub(super) fn value(&mut self, value: &Value) {
        match value {
            _ if self.is_full() => {}
            Value::Int(n) => self.write(&n.to_string()),
            Value::Bool(truth) => self.write(&truth.to_string()),
            Value::Char(c) => self.write(&quoted('\'', [*c])),
            Value::Dot(id) => self.dot(*id),
            Value::Process(term) => self.term(*term),
            Value::Bits(_) | Value::Set(_) => self.set(value),
            Value::Linear(number) => match self.evaluator.delay_text(!i64::from(*number)) {
                sum if sum.contains(' ') => self.write(&format!("({sum})")),
                name => self.write(&name),
            },
            Value::Failed(_) => self.write("error(...)"),
            Value::Elapsed(range) if let RangeOrigin::Capacity(constant) = range.origin => {
                self.write(&self.evaluator.program[constant].name)
            }
            Value::Elapsed(range) => {
                self.evaluator.process_guard.iter().for_each(|guard| guard.printed.set(Some(**range)));
                let end = if range.most == i64::MAX { "or more".into() } else { format!("to {}", range.most) };
                self.write(&format!("({} {end})", range.least))
            }
            Value::Tuple(row) => self.values("(", &row.items, ")"),
            Value::Map(map) => self.map(map),
            Value::Sequence(..) => self.sequence(value),
            Value::Function(row, code, groups) => self.call(*code, &row.items, usize::from(*groups)),
            Value::Thunk(thunk) => match thunk.result() {
                Some(result) => self.value(&result),
                None => self.write("..."),
            },
        }
    }

    pub(super) fn dot(&mut self, id: DotId) {
        let (evaluator, fields) = (self.evaluator, self.evaluator.fields_of(id));
        if let Some(head) = evaluator.dots[id].head {
            self.write(&evaluator.program[head].name);
            self.write(if fields.is_empty() { "" } else { "." });
        }
        self.list(&fields, ".", Self::value);
    }

    fn map(&mut self, map: &Map) {
        self.write("(| ");
        self.list(self.evaluator.ordered_entries(map), ", ", |this, (key, value)| {
            this.list([key, value], " => ", Self::value)
        });
        self.write(if map.entries().len() == 0 { "|)" } else { " |)" });
    }

    fn sequence(&mut self, sequence: &Value) {
        let (mut elements, mut next) = (Vec::new(), Some(sequence.clone()));
        while let Some(Value::Sequence(chunk, offset)) = next.as_ref().and_then(Value::peek) {
            let room = self.bounds.length.saturating_sub(elements.len());
            elements.extend(chunk.elements.iter_from(offset as usize).take(room + 1).cloned());
            next = chunk.rest.clone();
            if room == 0 {
                break;
            }
        }
        let character = |element: &Value| if let Some(Value::Char(c)) = element.peek() { Some(c) } else { None };
        match elements.iter().map(character).collect::<Option<Vec<char>>>() {
            Some(text) if !text.is_empty() && next.is_none() => self.write(&quoted('"', text)),
            _ => self.values("<", &elements, if next.is_some() { ", ...>" } else { ">" }),
        }
    }

    fn set(&mut self, set: &Value) {
        let Some(kind) = set.set_kind() else { return self.integers(&set.ranges().unwrap_or_default()) };
        match kind {
            // Each range takes a byte at least, so no more of them can be shown.
            SetKind::Ranges(ranges) => {
                self.integers(&ranges.iter().take(self.bounds.length).copied().collect::<Vec<_>>())
            }
            SetKind::Listed(_) => {
                self.values("{", self.evaluator.in_script_order(set).into_iter().flat_map(|all| all.iter()), "}")
            }
            SetKind::Marked(marks) => self.marked(set, marks),
            SetKind::Characters => self.write("Char"),
            SetKind::Processes => self.write("Proc"),
            SetKind::Tuples(factors) => self.values("(", factors, ")"),
            SetKind::Dotted(factors) => self.list(factors, ".", Self::value),
            SetKind::Subsets(universe) => self.values("Set(", [universe], ")"),
            SetKind::Sequences(alphabet) => self.values("Seq(", [alphabet], ")"),
            SetKind::Maps(keys, values) => self.values("Map(", [keys, values], ")"),
            SetKind::Combined(Operation::Union, left, right) => self.values("union(", [left, right], ")"),
            SetKind::Combined(Operation::Inter, left, right) => self.values("inter(", [left, right], ")"),
            SetKind::Combined(Operation::Diff, left, right) => self.values("diff(", [left, right], ")"),
        }
    }

    fn integers(&mut self, ranges: &[Range]) {
        let most = if self.bounds == Bounds::FULL { LISTED_INTEGERS } else { BRIEFLY_LISTED_INTEGERS };
        let longest = ranges.iter().map(|range| range.1.abs_diff(range.0)).max().unwrap_or(0);
        match ranges {
            _ if longest < most || (ranges.len() > 1 && longest < LISTED_INTEGERS) => {
                self.write("{");
                self.list(ranges.iter().flat_map(|range| range.0..=range.1).map(Value::Int), ", ", |this, n| {
                    this.value(&n)
                });
                self.write("}");
            }
            [(i64::MIN, i64::MAX)] => self.write("Int"),
            [(i64::MIN, last)] => self.values("diff(Int, ", [&set::range(last + 1, i64::MAX)], ")"),
            [(first, last)] => {
                self.write("{");
                self.write(&if *last == i64::MAX { format!("{first}..}}") } else { format!("{first}..{last}}}") });
            }
            _ => {
                self.write("Union({");
                self.list(ranges, ", ", |this, range| this.integers(&[*range]));
                self.write("})");
            }
        }
    }

    fn marked(&mut self, set: &Value, marks: &PrefixMarks) {
        if self.evaluator.all_events.as_ref() == Some(set) {
            return self.write("Events");
        }
        let dots = &self.evaluator.dots;
        let is_marked = |prefix: &&DotId| marks.find(|mark| mark.0.cmp(prefix)).is_some();
        let mut layers: Vec<Vec<Value>> = Vec::new();
        for &(prefix, _) in marks.iter() {
            let layer = dots.prefixes(prefix)[1..].iter().filter(is_marked).count();
            layers.resize(layers.len().max(layer + 1), Vec::new());
            layers[layer].push(Value::Dot(prefix));
        }
        self.layers(&mut layers);
    }

    /// Each layer of marks makes exceptions to the one before it.
    fn layers(&mut self, layers: &mut [Vec<Value>]) {
        let [outer, inner @ ..] = layers else { return };
        outer.sort_by(|a, b| self.evaluator.order(a, b));
        if inner.is_empty() {
            return self.values("{|", &*outer, "|}");
        }
        self.values("diff({|", &*outer, "|}, ");
        with_stack(|| self.layers(inner));
        self.write(")");
    }
}
