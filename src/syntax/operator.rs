//! The closed sets of literals, operators and semantic models, which every stage shares.

use strum::{Display, EnumString, IntoStaticStr};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Int(i64),
    Bool(bool),
    Char(char),
    /// A sequence of characters.
    String(Box<str>),
}

/// Puts text between quotes, with the escapes that a literal needs.
pub fn quoted(quote: char, characters: impl IntoIterator<Item = char>) -> String {
    let mut text = String::from(quote);
    for c in characters {
        match c {
            '\n' | '\r' | '\t' | '\\' => text.extend(c.escape_default()),
            _ if c == quote => text.extend(['\\', c]),
            _ => text.push(c),
        }
    }
    text.push(quote);
    text
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
pub enum UnaryOperator {
    #[strum(serialize = "-")]
    Negate,
    #[strum(serialize = "not ")]
    Not,
    #[strum(serialize = "#")]
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOperator {
    #[strum(transparent)]
    Arithmetic(Arithmetic),
    #[strum(transparent)]
    Compare(Comparator),
    #[strum(serialize = "^")]
    Concatenate,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum Arithmetic {
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Modulo,
}

impl Arithmetic {
    /// `None` for an overflow or a division by zero. Division rounds towards minus infinity.
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let rounded_up = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
        match self {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Subtract => a.checked_sub(b),
            Arithmetic::Multiply => a.checked_mul(b),
            Arithmetic::Divide => a.checked_div(b).map(|quotient| quotient - i64::from(rounded_up())),
            Arithmetic::Modulo => (b != 0).then(|| a.wrapping_rem(b) + if rounded_up() { b } else { 0 }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum Comparator {
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
}

impl Comparator {
    pub fn is_equality(self) -> bool {
        matches!(self, Comparator::Equal | Comparator::NotEqual)
    }
}

/// The associative process operators, whose chains are kept flat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, Display)]
pub enum ChainOperator {
    #[strum(serialize = "[]")]
    ExternalChoice,
    #[strum(serialize = "|~|")]
    InternalChoice,
    #[strum(serialize = "|||")]
    Interleave,
}

/// What makes a type from others in an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeOperator {
    Set,
    Sequence,
    Tuple,
    Map,
    /// Its parts are the parameters and then the result.
    Function,
    /// `a.b`
    Dot,
    /// `a => b`
    Dotable,
    /// `a =>* b`
    Extendable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    Set,
    Sequence,
}

/// A semantic model. It displays as an assertion names it: the `FD` of `[FD=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
pub enum CspModel {
    #[strum(serialize = "T")]
    Traces,
    #[strum(serialize = "F")]
    Failures,
    #[strum(serialize = "FD")]
    FailuresDivergences,
    #[strum(serialize = "V")]
    Revivals,
    #[strum(serialize = "VD")]
    RevivalsDivergences,
    #[strum(serialize = "R")]
    RefusalTesting,
    #[strum(serialize = "RD")]
    RefusalTestingDivergences,
    #[strum(serialize = "TW")]
    TimewiseTraces,
    #[strum(serialize = "FW")]
    TimewiseFailures,
}

/// A class of types, as in `Eq a => ...`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
pub enum Constraint {
    Eq,
    Ord,
    Set,
    #[strum(serialize = "Complete", serialize = "Inputable")]
    Complete,
    Yieldable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartialOrderMode {
    Precise,
    Hybrid,
    Fast,
}
