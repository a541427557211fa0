//! The closed sets of literals, operators and semantic models, which every stage shares.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Int(i64),
    Bool(bool),
    Char(char),
    /// A sequence of characters.
    String(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Negate,
    Not,
    /// `#s`
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    /// `s ^ t`
    Concatenate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}

/// The associative process operators, whose chains are kept flat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChainOperator {
    /// `[]`
    ExternalChoice,
    /// `|~|`
    InternalChoice,
    /// `|||`
    Interleave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    Set,
    Sequence,
}

/// A semantic model, as an assertion names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    Traces,
    Failures,
    FailuresDivergences,
    Revivals,
    RevivalsDivergences,
    RefusalTesting,
    RefusalTestingDivergences,
    TimewiseTraces,
    TimewiseFailures,
}

impl Model {
    const LETTERS: [(Model, &str); 9] = [
        (Model::Traces, "T"),
        (Model::Failures, "F"),
        (Model::FailuresDivergences, "FD"),
        (Model::Revivals, "V"),
        (Model::RevivalsDivergences, "VD"),
        (Model::RefusalTesting, "R"),
        (Model::RefusalTestingDivergences, "RD"),
        (Model::TimewiseTraces, "TW"),
        (Model::TimewiseFailures, "FW"),
    ];

    /// The `FD` of `[FD=`.
    pub fn letters(self) -> &'static str {
        Self::LETTERS[self as usize].1
    }

    pub fn from_letters(letters: &str) -> Option<Model> {
        Self::LETTERS.iter().find(|entry| entry.1 == letters).map(|entry| entry.0)
    }
}

/// A class of types, as in `Eq a => ...`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    Eq,
    Ord,
    Set,
    Complete,
    Yieldable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartialOrderMode {
    Precise,
    Hybrid,
    Fast,
}
