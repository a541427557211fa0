//! Patterns are parsed as expressions. This decides which expressions are patterns.

use super::builder::Builder;
use super::tree::{AstId, AstKind, Identifier, Infix, PrefixOperator, Tree};
use super::{BinaryOperator, Collection, Head, Literal, UnaryOperator};

impl Tree {
    /// The patterns directly inside a pattern, or what is wrong with it.
    fn subpatterns(&self, id: AstId) -> Result<Vec<AstId>, &'static str> {
        match &self[id].kind {
            AstKind::Name(_) | AstKind::Literal(_) | AstKind::Wildcard => Ok(Vec::new()),
            AstKind::Prefix(PrefixOperator::Unary(UnaryOperator::Negate), operand) => match self[*operand].kind {
                AstKind::Literal(Literal::Int(_)) => Ok(Vec::new()),
                _ => Err("in a pattern, `-` can stand only before a number"),
            },
            AstKind::Tuple(parts) | AstKind::Dot(parts) => Ok(parts.clone()),
            AstKind::Collection(kind, Head::Items(items), statements) if statements.is_empty() => {
                if *kind == Collection::Set && items.len() > 1 {
                    return Err("a set pattern has at most one element");
                }
                Ok(items.clone())
            }
            AstKind::Infix(Infix::Both, left, right) => Ok(vec![*left, *right]),
            AstKind::Infix(Infix::Binary(BinaryOperator::Concatenate), ..) => {
                let parts = self.concatenated(id);
                if parts.iter().filter(|&&part| !self.has_known_length(part)).count() > 1 {
                    return Err("at most one part of a `^` pattern may be of unknown length");
                }
                Ok(parts)
            }
            _ => Err("a pattern is needed here, and this is not one"),
        }
    }

    /// The operands of a run of `^`, however it is bracketed.
    pub fn concatenated(&self, id: AstId) -> Vec<AstId> {
        self.flatten(id, |kind| match *kind {
            AstKind::Infix(Infix::Binary(BinaryOperator::Concatenate), left, right) => Some(vec![left, right]),
            _ => None,
        })
    }

    /// The operands of a run of dots, however it is bracketed.
    pub fn dotted(&self, id: AstId) -> Vec<AstId> {
        self.flatten(id, |kind| if let AstKind::Dot(parts) = kind { Some(parts.clone()) } else { None })
    }

    fn flatten(&self, id: AstId, operands: impl Fn(&AstKind) -> Option<Vec<AstId>>) -> Vec<AstId> {
        let (mut parts, mut pending) = (Vec::new(), vec![id]);
        while let Some(next) = pending.pop() {
            match operands(&self[next].kind) {
                Some(operands) => pending.extend(operands.into_iter().rev()),
                None => parts.push(next),
            }
        }
        parts
    }

    fn has_known_length(&self, id: AstId) -> bool {
        matches!(self[id].kind, AstKind::Collection(Collection::Sequence, ..) | AstKind::Literal(Literal::String(_)))
    }

    /// The names written in a pattern.
    pub(super) fn pattern_names(&self, id: AstId) -> Vec<&Identifier> {
        let (mut names, mut pending) = (Vec::new(), vec![id]);
        while let Some(next) = pending.pop() {
            match &self[next].kind {
                AstKind::Name(name) => names.push(name),
                _ => pending.extend(self.subpatterns(next).unwrap_or_default()),
            }
        }
        names
    }
}

impl Builder<'_> {
    /// Checks that a node is a pattern, and claims it as one.
    pub(super) fn pattern(&mut self, id: AstId) {
        let mut pending = vec![id];
        while let Some(next) = pending.pop() {
            self.tree[next].claimed = true;
            match self.tree.subpatterns(next) {
                Ok(parts) => pending.extend(parts),
                Err(fault) => self.fail(self.tree[next].span, fault),
            }
        }
    }

    pub fn patterns(&mut self, ids: Vec<AstId>) -> Vec<AstId> {
        ids.iter().for_each(|&id| self.pattern(id));
        ids
    }
}
