//! Patterns. Compiling one gives each of its variables a slot.

use super::CodeGenerator;
use super::expression::literal;
use crate::eval::code::{Deep, DotPart, Matcher, Nested};
use crate::eval::value::Value;
use crate::names::{Name, PatternId, PatternKind};
use crate::stack::with_stack;

impl CodeGenerator<'_> {
    pub(super) fn pattern(&mut self, id: PatternId) -> Matcher {
        let nested = match &self.program[id].kind {
            PatternKind::Wildcard => return Matcher::Any,
            PatternKind::Variable(variable) => return Matcher::Bind(self.bind(Name::Variable(*variable))),
            PatternKind::Literal(value) => return Matcher::Literal(literal(value)),
            PatternKind::Constructor(id) => return Matcher::Literal(Value::Dot(self.evaluator.dots.root(*id))),
            PatternKind::Set(None) => return Matcher::Literal(Value::EMPTY_SET),
            PatternKind::Set(Some(member)) => Nested::Singleton(self.inner(*member)),
            PatternKind::Tuple(parts) => Nested::Tuple(self.patterns(parts)),
            PatternKind::Sequence(parts) => Nested::Sequence(self.patterns(parts), None),
            PatternKind::Concatenation { front, middle, back } => {
                Nested::Sequence(self.patterns(front), Some((self.inner(*middle), self.patterns(back))))
            }
            PatternKind::Dot(parts) => Nested::Dot(parts.iter().map(|&part| self.dot_part(part)).collect()),
            PatternKind::Both(first, second) => Nested::Both(self.inner(*first), self.inner(*second)),
        };
        Matcher::Nested(Deep::new(nested))
    }

    fn inner(&mut self, id: PatternId) -> Matcher {
        with_stack(|| self.pattern(id))
    }

    fn patterns(&mut self, ids: &[PatternId]) -> Box<[Matcher]> {
        ids.iter().map(|&id| self.inner(id)).collect()
    }

    fn dot_part(&mut self, id: PatternId) -> DotPart {
        match self.program[id].kind {
            PatternKind::Constructor(constructor) => DotPart::Constructor(constructor),
            _ => DotPart::Components(self.inner(id), self.width(id)),
        }
    }

    /// The number of components that a pattern takes when others follow it.
    fn width(&self, id: PatternId) -> usize {
        match &self.program[id].kind {
            PatternKind::Both(first, second) => with_stack(|| self.width(*first).max(self.width(*second))),
            PatternKind::Dot(parts) if !matches!(self.program[parts[0]].kind, PatternKind::Constructor(_)) => {
                parts.len()
            }
            _ => 1,
        }
    }
}
