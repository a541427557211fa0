//! The types of patterns, and so of the variables that they bind.

use foldhash::HashSet;

use super::checker::Inference;
use super::dots::{DotRule, TypedPart, TypedParts};
use super::message::Reason;
use super::store::{Form, Ty, Tys};
use crate::names::{Constraint, DefinitionKind, ExprKind, Name, PatternId, PatternKind, Program, VariableId};
use crate::source::Span;
use crate::stack::with_stack;

fn used_variables(program: &Program) -> HashSet<VariableId> {
    let in_exprs = program.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Name(Name::Variable(id)) => Some(id),
        _ => None,
    });
    let defined = program.definitions.iter().filter_map(|definition| match definition.kind {
        DefinitionKind::Part { variable, .. } => Some(variable),
        _ => None,
    });
    in_exprs.chain(defined).collect()
}

impl Inference<'_> {
    /// Makes a pattern match values of type `expected`.
    pub fn check_pattern(&mut self, pattern: PatternId, expected: Ty, reason: Reason) {
        self.check_pattern_by(DotRule::Dot, pattern, expected, reason);
    }

    /// As [`Inference::check_pattern`], for the left side of a definition.
    pub fn check_parameter(&mut self, pattern: PatternId, expected: Ty, reason: Reason) {
        self.check_pattern_by(DotRule::Parameter, pattern, expected, reason);
    }

    /// The parts between the dots of a pattern, or else the pattern itself.
    pub fn pattern_parts(&mut self, pattern: PatternId) -> TypedParts {
        let parts = match &self.program[pattern].kind {
            PatternKind::Dot(parts) => parts,
            _ => std::slice::from_ref(&pattern),
        };
        let part = |&part: &PatternId| {
            let ty = self.store.variable();
            self.check_pattern(part, ty, Reason::Plain);
            // `(x.y) @@ z` is as wide as its sides, and not one component.
            TypedPart {
                ty,
                span: self.program[part].span,
                matches: !matches!(self.program[part].kind, PatternKind::Both(..)),
            }
        };
        parts.iter().map(part).collect()
    }

    fn check_pattern_by(&mut self, rule: DotRule, pattern: PatternId, expected: Ty, reason: Reason) {
        let span = self.program[pattern].span;
        self.store.record(|log| log.patterns.push((pattern, expected)));
        let check_all = |checker: &mut Self, patterns: &[PatternId], ty: Ty| {
            patterns.iter().for_each(|&pattern| checker.check_pattern_by(rule, pattern, ty, reason));
        };
        with_stack(|| match &self.program[pattern].kind {
            PatternKind::Wildcard => {}
            PatternKind::Literal(literal) => {
                let found = self.literal_type(literal);
                self.expect(expected, found, span, reason);
            }
            PatternKind::Variable(id) => match self.tables.variables[id.index()] {
                Some(used_as) => _ = self.expect(used_as, expected, span, Reason::Uses),
                None => self.tables.variables[id.index()] = Some(expected),
            },
            PatternKind::Constructor(id) => {
                let name = Name::Constructor(*id);
                let found = self.name_type(name, span);
                self.expect_of(Some(name), expected, found, span, reason);
            }
            PatternKind::Tuple(parts) => {
                let types = self.take_apart(Form::Tuple, parts.len(), expected, span, reason);
                parts.iter().zip(types).for_each(|(&part, ty)| check_all(self, &[part], ty));
            }
            PatternKind::Sequence(elements) => {
                let element = self.take_apart(Form::Sequence, 1, expected, span, reason)[0];
                check_all(self, elements, element);
            }
            PatternKind::Concatenation { front, middle, back } => {
                let element = self.take_apart(Form::Sequence, 1, expected, span, reason)[0];
                let sequence = self.store.make(Form::Sequence, &[element]);
                check_all(self, front, element);
                check_all(self, &[*middle], sequence);
                check_all(self, back, element);
            }
            PatternKind::Set(only) => {
                let element = self.take_apart(Form::Set, 1, expected, span, reason)[0];
                // Whether a set has just one element depends on telling its elements apart.
                self.require(if only.is_some() { Constraint::Eq } else { Constraint::Set }, element, span);
                check_all(self, only.as_slice(), element);
            }
            PatternKind::Dot(parts) if self.is_unused_split(parts, expected) => {
                self.warn(|checker| checker.unused_split(expected, span));
                parts.iter().for_each(|&part| self.check_pattern(part, Ty::ANY, reason));
            }
            PatternKind::Dot(_) => {
                let parts = self.pattern_parts(pattern);
                self.relate(rule, parts, expected, span);
            }
            PatternKind::Both(left, right) => check_all(self, &[*left, *right], expected),
        })
    }

    /// Whether the parts try to take an event or a datatype's value apart without naming how it begins, and bind
    /// nothing that is used. No type depends on such a pattern, so it need not stop a script.
    fn is_unused_split(&mut self, parts: &[PatternId], ty: Ty) -> bool {
        matches!(self.store.form(ty), Form::Event | Form::Datatype(_))
            && parts.iter().all(|&part| match self.program[part].kind {
                PatternKind::Wildcard => true,
                PatternKind::Variable(id) => {
                    !self.used_variables.get_or_insert_with(|| used_variables(self.program)).contains(&id)
                }
                _ => false,
            })
    }

    /// The types of the `count` children of `ty`, which the pattern at `span` needs to be of the given form.
    fn take_apart(&mut self, form: Form, count: usize, ty: Ty, span: Span, reason: Reason) -> Tys {
        let children = self.store.children(ty);
        if self.store.form(ty) == form && children.len() == count {
            return children;
        }
        let children = self.store.variables(count);
        let found = self.store.make(form, &children);
        let known = self.store.form(ty) != Form::Any && self.expect(ty, found, span, reason);
        if known { children } else { smallvec::smallvec![Ty::ANY; count] }
    }
}
