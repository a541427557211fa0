//! Works out arithmetic and logic on the values that a state holds, so that it reads `RX(false)` and not `RX(not true)`.

use super::ExprPrinter;
use crate::names::*;

/// An expression that is deeper than this is printed as it stands.
pub(super) const DEPTH: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(super) enum KnownValue {
    #[strum(to_string = "{0}")]
    Number(i64),
    #[strum(to_string = "{0}")]
    Truth(bool),
}

use KnownValue::{Number, Truth};

impl ExprPrinter<'_, '_> {
    /// The value of operators on literals, on names that stand for them and on constants defined so.
    pub(super) fn known(&mut self, id: ExprId, depth: u32) -> Option<KnownValue> {
        match self.program[id].kind {
            ExprKind::Literal(Literal::Int(number)) => Some(Number(number)),
            ExprKind::Literal(Literal::Bool(truth)) => Some(Truth(truth)),
            ExprKind::Name(name) if !self.bound.contains(&name) => self.known_name(name, depth),
            ExprKind::Unary(operator, operand) => match (operator, self.known(operand, depth.checked_sub(1)?)?) {
                (UnaryOperator::Not, Truth(truth)) => Some(Truth(!truth)),
                (UnaryOperator::Negate, Number(number)) => number.checked_neg().map(Number),
                _ => None,
            },
            ExprKind::Binary(operator, left, right) => {
                self.known_binary(operator, [left, right], depth.checked_sub(1)?)
            }
            _ => self.known_branch(id, depth).and_then(|branch| self.known(branch, depth - 1)),
        }
    }

    /// The branch that an `if` takes.
    pub(super) fn known_branch(&mut self, id: ExprId, depth: u32) -> Option<ExprId> {
        let ExprKind::If { condition, then, otherwise } = self.program[id].kind else { return None };
        Some(if self.known(condition, depth.checked_sub(1)?)? == Truth(true) { then } else { otherwise })
    }

    fn known_name(&mut self, name: Name, depth: u32) -> Option<KnownValue> {
        match ((self.substitute)(name), name) {
            (Some(text), _) => text.parse().map(Number).or_else(|_| text.parse().map(Truth)).ok(),
            (None, Name::Definition(id)) => match self.program[id].kind {
                DefinitionKind::Value(body) => self.known(body, depth.checked_sub(1)?),
                _ => None,
            },
            _ => None,
        }
    }

    fn known_binary(&mut self, operator: BinaryOperator, [left, right]: [ExprId; 2], depth: u32) -> Option<KnownValue> {
        match (operator, self.known(left, depth)?) {
            (BinaryOperator::And, settled @ Truth(false)) | (BinaryOperator::Or, settled @ Truth(true)) => {
                Some(settled)
            }
            (BinaryOperator::And | BinaryOperator::Or, _) => self.known(right, depth),
            (BinaryOperator::Compare(comparator), left) => {
                Some(Truth(compare(comparator, left, self.known(right, depth)?)))
            }
            (BinaryOperator::Arithmetic(operator), Number(left)) => {
                let Number(right) = self.known(right, depth)? else { return None };
                let divides = matches!(operator, Arithmetic::Divide | Arithmetic::Modulo);
                operator.apply(left, right).filter(|_| !divides || left >= 0 && right > 0).map(Number)
            }
            _ => None,
        }
    }
}

fn compare(comparator: Comparator, left: KnownValue, right: KnownValue) -> bool {
    match comparator {
        Comparator::Equal => left == right,
        Comparator::NotEqual => left != right,
        Comparator::Less => left < right,
        Comparator::LessOrEqual => left <= right,
        Comparator::Greater => left > right,
        Comparator::GreaterOrEqual => left >= right,
    }
}
