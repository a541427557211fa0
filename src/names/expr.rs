//! Resolved expressions and patterns. Brackets are gone, and every name says what it refers to.

use super::{Builtin, ConstructorId, DefinitionId, ExprId, PatternId, SectionId, VariableId};
use crate::source::Span;
use crate::syntax::{BinaryOperator, ChainOperator, Collection, Literal, UnaryOperator};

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
        head: Head,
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
    Compose(ProcessOperator, ExprId, ExprId),
    /// `P \ A`
    Hide(ExprId, ExprId),
    /// `P |\ A`
    Project(ExprId, ExprId),
    /// `P [[a <- b | statements]]`
    Rename(ExprId, Box<Pairs>),
    /// `op statements @ body`
    Replicated {
        operator: ReplicatedOperator,
        statements: Vec<Statement>,
        body: ExprId,
    },
}

/// What stands before the `|` of a set or sequence.
#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Items(Vec<ExprId>),
    /// `m..n`, or the endless `m..`.
    Range(ExprId, Option<ExprId>),
}

/// A generator's variables are visible in the statements after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statement {
    /// `p <- e` or `p : e`
    Generator(PatternId, ExprId),
    Guard(ExprId),
}

/// The `a <- b` of a renaming or the `a <-> b` of a link. The statements scope over the pairs alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairs {
    pub pairs: Vec<(ExprId, ExprId)>,
    pub statements: Vec<Statement>,
}

/// `event fields @timer ->{delay} then`. Each part sees the variables bound to its left.
#[derive(Clone, Debug, PartialEq)]
pub struct Prefix {
    pub event: ExprId,
    pub fields: Vec<Field>,
    pub timer: Option<VariableId>,
    pub delay: Option<ExprId>,
    pub then: ExprId,
}

/// A dot stays inside its field: `c?x.y` is one input with a dotted pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    /// `!e`
    Output(ExprId),
    /// `?p` or `?p:S`
    Input(PatternId, Option<ExprId>),
    /// `$p` or `$p:S`
    Nondeterministic(PatternId, Option<ExprId>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProcessOperator {
    /// `;`
    Sequential,
    /// `[>`
    SlidingChoice,
    /// `[>{d}`
    Timeout(ExprId),
    /// `/\`
    Interrupt,
    /// `/\{d}`
    TimedInterrupt(ExprId),
    /// `[+ A +]`
    SynchronisingChoice(ExprId),
    /// `/+ A +\`
    SynchronisingInterrupt(ExprId),
    /// `[| A |>`
    Exception(ExprId),
    /// `[| A |]`
    Parallel(ExprId),
    /// `[A || B]`
    Alphabetised(ExprId, ExprId),
    /// `[a <-> b]`
    Linked(Box<Pairs>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReplicatedOperator {
    Chain(ChainOperator),
    /// `;`, which draws from sequences.
    Sequential,
    /// `[+ A +]`. The set cannot see the bound variables.
    SynchronisingChoice(ExprId),
    /// `[| A |]`. The set cannot see the bound variables.
    Parallel(ExprId),
    /// `|| statements @ [A] P`. The alphabet sees the bound variables.
    Alphabetised(ExprId),
    /// `[a <-> b]`, which draws from sequences. The links see the bound variables.
    Linked(Box<Pairs>),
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
