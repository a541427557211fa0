//! Resolved expressions and patterns. Brackets are gone, and every name says what it refers to.

use super::*;
use crate::source::Span;
use crate::syntax::{FieldOf, PairsOf, StatementOf};

pub type Statement = StatementOf<ExprId, PatternId>;
pub type Pairs = PairsOf<ExprId, PatternId>;
pub type PrefixField = FieldOf<ExprId, PatternId>;
pub type Composer = ProcessOperator<ExprId, Box<Pairs>>;
pub type Replicator = ReplicatedOperator<ExprId, Box<Pairs>>;

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    /// Bound by a pattern, or by the `@u` of a timed prefix.
    Variable(VariableId),
    /// Defined at the top level, in a module or in a `let`.
    Definition(DefinitionId),
    /// A channel, or a constructor of a datatype.
    Constructor(ConstructorId),
    Builtin(Builtin),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The innermost `Timed` section in which this is written.
    pub section: Option<SectionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Name(Name),
    Unary(UnaryOperator, ExprId),
    Binary(BinaryOperator, ExprId, ExprId),
    /// `a.b.c`, with two parts or more. A part is itself a `Dot` only where it was bracketed.
    Dot(Vec<ExprId>),
    /// `f(a, b)`: one group of arguments.
    Apply(ExprId, Vec<ExprId>),
    /// `\ p, q @ e`
    Lambda(Vec<PatternId>, ExprId),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// The definitions are mutually recursive. The list includes the nameless ones, and may be empty.
    Let(Vec<DefinitionId>, ExprId),
    Tuple(Vec<ExprId>),
    /// A literal, a range or a comprehension. The head is emitted once for each binding of the statements, and so
    /// exactly once if there are none.
    Collection {
        kind: Collection,
        head: Head<ExprId>,
        statements: Vec<Statement>,
    },
    /// `{| c, d.i | statements |}`
    Productions {
        items: Vec<ExprId>,
        statements: Vec<Statement>,
    },
    /// `(| k => v |)`
    Map(Vec<(ExprId, ExprId)>),
    Prefix(Box<Prefix>),
    /// `b & P`
    Guard(ExprId, ExprId),
    /// Two operands or more.
    Chain(ChainOperator, Vec<ExprId>),
    /// `P op Q`
    Compose(Composer, ExprId, ExprId),
    /// `P \ A`
    Hide(ExprId, ExprId),
    /// `P |\ A`
    Project(ExprId, ExprId),
    /// `P [[a <- b | statements]]`
    Rename(ExprId, Box<Pairs>),
    /// `op statements @ body`
    Replicated {
        operator: Replicator,
        statements: Vec<Statement>,
        body: ExprId,
    },
}

/// `event fields @timer ->{delay} then`. Each part sees the variables bound to its left.
#[derive(Clone, Debug, PartialEq)]
pub struct Prefix {
    pub event: ExprId,
    pub fields: Vec<PrefixField>,
    pub timer: Option<VariableId>,
    pub delay: Option<ExprId>,
    pub then: ExprId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PatternKind {
    Wildcard,
    /// Includes negative numbers, `True` and `False`.
    Literal(Literal),
    Variable(VariableId),
    Constructor(ConstructorId),
    Tuple(Vec<PatternId>),
    /// `<p, q>`
    Sequence(Vec<PatternId>),
    /// `<p> ^ middle ^ <q>`: elements at either end, and the part of unknown length between them.
    Concatenation {
        front: Vec<PatternId>,
        middle: PatternId,
        back: Vec<PatternId>,
    },
    /// `{}` or `{p}`
    Set(Option<PatternId>),
    /// `p.q.r`, with two parts or more, none of them a `Dot`.
    Dot(Vec<PatternId>),
    /// `p @@ q`
    Both(PatternId, PatternId),
}
