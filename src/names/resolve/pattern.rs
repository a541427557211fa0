//! Converts the nodes that the parser has accepted as patterns.

use super::declare::BYTES_PER_PART;
use super::{Resolver, push};
use crate::names::scope::{Binding, Entity};
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::{self, AstId, AstKind, Identifier, Infix};

/// The variables that a pattern binds.
type Variables<'a> = Vec<(&'a Identifier, VariableId)>;

impl<'a> Resolver<'a> {
    pub(super) fn add_variable(&mut self, name: &Identifier) -> VariableId {
        self.spend(name.text.len() / BYTES_PER_PART, name.span);
        VariableId(push(&mut self.program.variables, Variable { name: name.text.to_string(), span: name.span }))
    }

    pub(super) fn bind_variable(&mut self, name: &Identifier, variable: VariableId) {
        let entity = Entity::Value(Name::Variable(variable));
        self.bind_local(name, Binding { entity, span: name.span, exported: false });
    }

    /// Resolves a pattern and brings its variables into scope.
    pub(super) fn bind_pattern(&mut self, id: AstId) -> PatternId {
        let mut variables = Vec::new();
        let pattern = self.pattern(id, &mut variables);
        variables.into_iter().for_each(|(name, variable)| self.bind_variable(name, variable));
        pattern
    }

    pub(super) fn bind_patterns(&mut self, ids: &[AstId]) -> Vec<PatternId> {
        ids.iter().map(|&id| self.bind_pattern(id)).collect()
    }

    fn add_pattern(&mut self, kind: PatternKind, span: Span) -> PatternId {
        PatternId(push(&mut self.program.patterns, Pattern { kind, span }))
    }

    pub(super) fn pattern(&mut self, id: AstId, variables: &mut Variables<'a>) -> PatternId {
        let span = self.tree[id].span;
        match self.nested(span, |this| this.pattern_kind(id, variables)) {
            Some(kind) => self.add_pattern(kind, span),
            None => PatternId(u32::MAX),
        }
    }

    fn patterns(&mut self, ids: &[AstId], variables: &mut Variables<'a>) -> Vec<PatternId> {
        ids.iter().map(|&id| self.pattern(id, variables)).collect()
    }

    fn pattern_kind(&mut self, id: AstId, variables: &mut Variables<'a>) -> PatternKind {
        let tree = self.tree;
        match &tree[id].kind {
            AstKind::Wildcard => PatternKind::Wildcard,
            AstKind::Name(name) => self.name_pattern(name, variables),
            AstKind::Literal(literal) => PatternKind::Literal(self.literal(literal, tree[id].span)),
            AstKind::Prefix(_, operand) => match tree[*operand].kind {
                AstKind::Literal(Literal::Int(magnitude)) => PatternKind::Literal(Literal::Int(-magnitude)),
                _ => unreachable!("the parser lets a pattern negate only a number"),
            },
            AstKind::Tuple(items) => PatternKind::Tuple(self.patterns(items, variables)),
            AstKind::Dot(_) => PatternKind::Dot(self.patterns(&tree.dotted(id), variables)),
            AstKind::Collection(Collection::Sequence, Head::Items(items), _) => {
                PatternKind::Sequence(self.patterns(items, variables))
            }
            AstKind::Collection(Collection::Set, Head::Items(items), _) => {
                PatternKind::Set(self.patterns(items, variables).pop())
            }
            AstKind::Infix(Infix::Both, left, right) => {
                PatternKind::Both(self.pattern(*left, variables), self.pattern(*right, variables))
            }
            AstKind::Infix(..) => self.concatenation(id, variables),
            _ => unreachable!("the parser refuses this as a pattern"),
        }
    }

    fn name_pattern(&mut self, name: &'a Identifier, variables: &mut Variables<'a>) -> PatternKind {
        if name.is_qualified() {
            let constructor = self.constructor(name).unwrap_or_else(|| self.unknown_constructor(name));
            return PatternKind::Constructor(constructor);
        }
        self.offer_alternatives(name);
        match self.find(&name.text) {
            Ok(entity @ Entity::Value(Name::Constructor(id))) => {
                self.note_name(name, Some(entity));
                PatternKind::Constructor(id)
            }
            Ok(Entity::Value(Name::Builtin(Builtin::True))) => PatternKind::Literal(Literal::Bool(true)),
            Ok(Entity::Value(Name::Builtin(Builtin::False))) => PatternKind::Literal(Literal::Bool(false)),
            _ => {
                let variable = self.add_variable(name);
                variables.push((name, variable));
                PatternKind::Variable(variable)
            }
        }
    }

    fn concatenation(&mut self, id: AstId, variables: &mut Variables<'a>) -> PatternKind {
        let (mut front, mut middle, mut back) = (Vec::new(), None, Vec::new());
        for part in self.tree.concatenated(id) {
            let end = if middle.is_none() { &mut front } else { &mut back };
            let tree::Ast { kind, span, .. } = &self.tree[part];
            match kind {
                AstKind::Collection(Collection::Sequence, Head::Items(items), _) => {
                    end.extend(self.patterns(items, variables));
                }
                AstKind::Literal(Literal::String(text)) => {
                    if self.spend(text.len(), *span) {
                        end.extend(
                            text.chars().map(|c| self.add_pattern(PatternKind::Literal(Literal::Char(c)), *span)),
                        );
                    }
                }
                _ => middle = Some(self.pattern(part, variables)),
            }
        }
        match middle {
            Some(middle) => PatternKind::Concatenation { front, middle, back },
            None => PatternKind::Sequence(front),
        }
    }
}
