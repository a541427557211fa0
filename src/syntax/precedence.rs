//! How tightly each operator binds, and the operator-precedence parser that groups a run of them accordingly.

use super::builder::Builder;
use super::tree::{AstId, Infix, PrefixOperator};
use super::{Arithmetic, BinaryOperator, ChainOperator, ProcessOperator, ReplicatedOperator, UnaryOperator};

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
        match self {
            Self::Concatenate => Level::Concatenation,
            Self::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => Level::Sum,
            Self::Arithmetic(_) => Level::Product,
            Self::Compare(_) => Level::Comparison,
            Self::And => Level::And,
            Self::Or => Level::Or,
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

impl<E, L> ProcessOperator<E, L> {
    pub fn level(&self) -> Level {
        match self {
            Self::Sequential => Level::Sequential,
            Self::SlidingChoice | Self::Timeout(_) => Level::Timeout,
            Self::Interrupt | Self::TimedInterrupt(_) | Self::SynchronisingInterrupt(_) => Level::Interrupt,
            Self::SynchronisingChoice(_) => Level::ExternalChoice,
            Self::Exception(_) | Self::Parallel(_) | Self::Alphabetised(..) | Self::Linked(_) => Level::Parallel,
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
            Infix::Compose(operator) => operator.level(),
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
    Prefix(u32, PrefixOperator),
    Infix(AstId, Infix),
}

impl Waiting {
    fn ended_by(&self) -> Level {
        match self {
            Waiting::Infix(_, infix) => infix.level().ended_by(),
            Waiting::Prefix(_, PrefixOperator::Unary(operator)) => operator.level(),
            // FDR gives this form the level of the `]` that stands before its body.
            Waiting::Prefix(_, PrefixOperator::Replicated(ReplicatedOperator::Alphabetised(_), _)) => Level::Parallel,
            Waiting::Prefix(..) => Level::Open,
        }
    }
}

/// The operators of one expression whose right operands are not yet complete, innermost last.
#[derive(Default)]
pub struct OperatorStack(Vec<Waiting>);

impl OperatorStack {
    pub fn prefix(mut self, start: u32, prefix: PrefixOperator) -> Self {
        self.0.push(Waiting::Prefix(start, prefix));
        self
    }

    pub fn infix(mut self, builder: &mut Builder, left: AstId, infix: Infix) -> Self {
        let left = self.reduce(builder, left, infix.level());
        self.0.push(Waiting::Infix(left, infix));
        self
    }

    pub fn finish(mut self, builder: &mut Builder, last: AstId) -> AstId {
        self.reduce(builder, last, Level::Open)
    }

    /// Applies every waiting operator whose right operand an operator of level `next` ends.
    fn reduce(&mut self, builder: &mut Builder, mut operand: AstId, next: Level) -> AstId {
        while let Some(waiting) = self.0.pop_if(|waiting| next <= waiting.ended_by()) {
            operand = match waiting {
                Waiting::Prefix(start, prefix) => builder.prefix(start, prefix, operand),
                Waiting::Infix(left, infix) => builder.infix(left, infix, operand),
            };
        }
        operand
    }
}
