//! What an expression is as a part of a *menu*: a tree of `[]`, guards, `if` and `let` that ends in prefixes.

use smallvec::{SmallVec, smallvec};

use super::{Builtin, ChainOperator, ExprId, ExprKind, Name, Prefix, PrefixField, Program, ReplicatedOperator};

pub enum MenuPart<'a> {
    Stop,
    /// One that neither reads the time nor chooses a field.
    Prefix(&'a Prefix),
    /// It becomes at most one of these.
    Conditional(SmallVec<[ExprId; 2]>),
    Choice(&'a [ExprId]),
    /// It has no place in a menu.
    Other,
}

impl Program {
    pub fn menu_part(&self, expr: ExprId) -> MenuPart<'_> {
        let is_chosen = |field: &PrefixField| matches!(field, PrefixField::Nondeterministic(..));
        match &self[expr].kind {
            ExprKind::Name(Name::Builtin(Builtin::Stop)) => MenuPart::Stop,
            ExprKind::Prefix(prefix) if prefix.timer.is_none() && !prefix.fields.iter().any(is_chosen) => {
                MenuPart::Prefix(prefix)
            }
            ExprKind::Guard(_, body) | ExprKind::Let(_, body) => MenuPart::Conditional(smallvec![*body]),
            ExprKind::If { then, otherwise, .. } => MenuPart::Conditional(smallvec![*then, *otherwise]),
            ExprKind::Chain(ChainOperator::ExternalChoice, operands) => MenuPart::Choice(operands),
            ExprKind::Replicated {
                operator: ReplicatedOperator::Chain(ChainOperator::ExternalChoice), body, ..
            } => MenuPart::Choice(std::slice::from_ref(body)),
            _ => MenuPart::Other,
        }
    }
}
