//! How tightly each operator binds, and the operator-precedence parser that groups a run of them accordingly.

use super::builder::Builder;
use super::tree::{Infix, NodeId, Prefix, Replicator};
use super::{BinaryOperator, ChainOperator, UnaryOperator};

/// The levels of precedence, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// `if`, `let`, lambdas and replicated operators, which reach as far to the right as they can.
    Open,
    Hiding,
    Interleave,
    Parallel,
    InternalChoice,
    ExternalChoice,
    Interrupt,
    Timeout,
    Sequential,
    /// `->` and `&`
    Prefix,
    Field,
    Restriction,
    Both,
    Dot,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Length,
    Concatenation,
    /// Names, brackets, calls and renamings.
    Operand,
}

impl BinaryOperator {
    pub fn level(self) -> Level {
        use BinaryOperator::*;
        match self {
            Concatenate => Level::Concatenation,
            Multiply | Divide | Modulo => Level::Product,
            Add | Subtract => Level::Sum,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => Level::Comparison,
            And => Level::And,
            Or => Level::Or,
        }
    }
}

impl UnaryOperator {
    pub fn level(self) -> Level {
        match self {
            UnaryOperator::Length => Level::Length,
            UnaryOperator::Negate => Level::Sum,
            UnaryOperator::Not => Level::Not,
        }
    }
}

impl ChainOperator {
    pub fn level(self) -> Level {
        match self {
            ChainOperator::ExternalChoice => Level::ExternalChoice,
            ChainOperator::InternalChoice => Level::InternalChoice,
            ChainOperator::Interleave => Level::Interleave,
        }
    }
}

impl Infix {
    fn level(&self) -> Level {
        match self {
            Infix::Binary(operator) => operator.level(),
            Infix::Chain(operator) => operator.level(),
            Infix::Dot => Level::Dot,
            Infix::Both => Level::Both,
            Infix::Restrict => Level::Restriction,
            Infix::Field(_) => Level::Field,
            Infix::Arrow { .. } | Infix::Guard => Level::Prefix,
            Infix::Sequential => Level::Sequential,
            Infix::Timeout(_) => Level::Timeout,
            Infix::Interrupt(_) | Infix::SynchronisingInterrupt(_) => Level::Interrupt,
            Infix::SynchronisingChoice(_) => Level::ExternalChoice,
            Infix::Parallel(_) | Infix::Exception(_) | Infix::Alphabetised(..) | Infix::Linked(_) => Level::Parallel,
            Infix::Hide | Infix::Project => Level::Hiding,
        }
    }
}

impl Level {
    /// The tightest operator that ends the right operand of an infix operator of this level.
    pub fn ended_by(self) -> Level {
        match self {
            // Prefixes and guards group to the right. What is hidden is a set, so `P \ A ||| Q` hides only `A`.
            Level::Prefix | Level::Hiding => Level::Sequential,
            level => level,
        }
    }
}

/// An operator that waits for its right operand.
enum Waiting {
    Prefix(u32, Prefix),
    Infix(NodeId, Infix),
}

impl Waiting {
    fn ended_by(&self) -> Level {
        match self {
            Waiting::Infix(_, infix) => infix.level().ended_by(),
            Waiting::Prefix(_, Prefix::Unary(operator)) => operator.level(),
            // FDR gives this form the level of the `]` that stands before its body.
            Waiting::Prefix(_, Prefix::Replicated(Replicator::Alphabetised(_), _)) => Level::Parallel,
            Waiting::Prefix(..) => Level::Open,
        }
    }
}

/// The operators of one expression whose right operands are not yet complete, innermost last.
#[derive(Default)]
pub struct OperatorStack(Vec<Waiting>);

impl OperatorStack {
    pub fn prefix(mut self, start: u32, prefix: Prefix) -> Self {
        self.0.push(Waiting::Prefix(start, prefix));
        self
    }

    pub fn infix(mut self, builder: &mut Builder, left: NodeId, infix: Infix) -> Self {
        let left = self.reduce(builder, left, infix.level());
        self.0.push(Waiting::Infix(left, infix));
        self
    }

    pub fn finish(mut self, builder: &mut Builder, last: NodeId) -> NodeId {
        self.reduce(builder, last, Level::Open)
    }

    /// Applies every waiting operator whose right operand an operator of level `next` ends.
    fn reduce(&mut self, builder: &mut Builder, mut operand: NodeId, next: Level) -> NodeId {
        while let Some(waiting) = self.0.pop_if(|waiting| next <= waiting.ended_by()) {
            operand = match waiting {
                Waiting::Prefix(start, prefix) => builder.prefix(start, prefix, operand),
                Waiting::Infix(left, infix) => builder.infix(left, infix, operand),
            };
        }
        operand
    }
}
