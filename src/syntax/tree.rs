//! The syntax tree. It lives in arenas, so that no depth of nesting needs any stack to build or to drop.

use std::sync::Arc;

pub use super::attribute::{Attribute, AttributeKind};
use super::*;
use crate::ids::{ids, indexed};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Ast>,
    pub(super) types: Vec<TypeNode>,
    pub(super) declarations: Vec<Declaration>,
    /// Text that was parsed once and is written again, as the atoms of a formula may be, with where that starts.
    pub repeats: Vec<(Span, u32)>,
}

// Declarations are numbered in the order in which they end.
ids!(AstId, TypeNodeId, DeclarationId);
indexed!(Tree { AstId => nodes: Ast, TypeNodeId => types: TypeNode, DeclarationId => declarations: Declaration });

/// What the parser was asked to read: the declarations of a script, or an expression.
pub type Root = itertools::Either<Vec<DeclarationId>, AstId>;

#[derive(Clone, Debug)]
pub struct Identifier {
    /// With its qualifiers, as in `M::x`.
    pub text: Arc<str>,
    pub span: Span,
}

impl Identifier {
    pub fn is_qualified(&self) -> bool {
        self.text.contains(':')
    }
}

/// An expression or a pattern.
#[derive(Clone, Debug)]
pub struct Ast {
    pub kind: AstKind,
    pub span: Span,
    pub bracketed: bool,
    /// Whether it is part of a pattern, a prefix or a generator. Elsewhere `_`, `@@`, `:` and `c?x` are errors.
    pub claimed: bool,
}

#[derive(Clone, Debug)]
pub enum AstKind {
    Name(Identifier),
    Literal(Literal),
    Wildcard,
    Tuple(Vec<AstId>),
    Collection(Collection, Head<AstId>, Vec<StatementOf<AstId>>),
    Productions(Vec<AstId>, Vec<StatementOf<AstId>>),
    Map(Vec<(AstId, AstId)>),
    Apply(AstId, Vec<AstId>),
    Rename(AstId, Box<PairsOf<AstId>>),
    Prefix(PrefixOperator, AstId),
    /// Any operator but those of the next three kinds, which are kept flat.
    Infix(Infix, AstId, AstId),
    Dot(Vec<AstId>),
    Chain(ChainOperator, Vec<AstId>),
    /// The `c?x!y` of a prefix.
    Communication(AstId, Vec<FieldOf<AstId>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Output,
    Input,
    Nondeterministic,
}

/// A construct without its last operand, such as `-` or `if b then x else`.
#[derive(Clone, Debug)]
pub enum PrefixOperator {
    Unary(UnaryOperator),
    If(AstId, AstId),
    Let(Vec<DeclarationId>),
    Lambda(Vec<AstId>),
    Replicated(ReplicatedOperator<AstId, Box<PairsOf<AstId>>>, Vec<StatementOf<AstId>>),
}

#[derive(Clone, Debug)]
pub enum Infix {
    Binary(BinaryOperator),
    Dot,
    /// `@@`
    Both,
    /// The `:` of an input or a generator.
    Restrict,
    Field(FieldKind),
    Arrow {
        timer: Option<Identifier>,
        delay: Option<AstId>,
    },
    Guard,
    Chain(ChainOperator),
    Compose(ProcessOperator<AstId, Box<PairsOf<AstId>>>),
    Hide,
    Project,
}

#[derive(Clone, Debug)]
pub struct TypeNode {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Name(Identifier),
    /// A tuple of one part is just brackets.
    Compound(TypeOperator, Vec<TypeNodeId>),
}

#[derive(Clone, Debug)]
pub struct AstScheme {
    pub constraints: Vec<(Constraint, Identifier)>,
    pub body: TypeNodeId,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DeclarationKind {
    /// `pattern = value`
    Binding(AstId, AstId),
    Clause(AstClause),
    Annotation(Vec<Identifier>, AstScheme),
    Channels(Vec<Identifier>, Vec<AstId>),
    Datatype(Identifier, Vec<Variant>),
    Subtype(Identifier, Vec<Variant>),
    Nametype(Identifier, AstId),
    /// `transparent` or `external`.
    Import(Vec<Identifier>),
    Module(AstModule),
    Instance {
        name: Identifier,
        module: Identifier,
        arguments: Vec<AstId>,
    },
    Timed {
        word: Span,
        duration: Option<AstId>,
        body: Vec<DeclarationId>,
    },
    Assertion(AstAssertion),
    /// The text after the word, and what it parsed to.
    Print(String, Result<AstId, Box<crate::diagnostic::Diagnostic>>),
    Unread(Unread),
}

#[derive(Clone, Debug)]
pub struct AstClause {
    pub name: Identifier,
    pub groups: Vec<Vec<AstId>>,
    pub body: AstId,
}

/// One alternative of a datatype or subtype.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Identifier,
    pub fields: Vec<AstId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct AstModule {
    pub name: Identifier,
    pub parameters: Vec<AstId>,
    pub private: Vec<DeclarationId>,
    pub public: Vec<DeclarationId>,
}

#[derive(Clone, Debug)]
pub struct AstAssertion {
    pub negated: bool,
    pub subject: AstId,
    /// `None` if the subject is a condition.
    pub claim: Option<AstClaim>,
    pub options: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub enum AstClaim {
    Refinement(CspModel, AstId),
    Property(Attribute),
    /// `None` after an error.
    Temporal(Option<Box<super::Temporal<AstId>>>),
}

/// Where a list of declarations stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    TopLevel,
    Module,
    Let,
}
