//! The syntax tree. It lives in arenas, so that no depth of nesting needs any stack to build or to drop.

use std::ops::Index;
use std::sync::Arc;

pub use super::attribute::{Attribute, AttributeKind};
use super::{BinaryOperator, ChainOperator, Collection, Constraint, Literal, Model, UnaryOperator};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    pub(super) types: Vec<TypeNode>,
    pub(super) declarations: Vec<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeNodeId(pub(super) u32);

/// Declarations are ordered by where they end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeclarationId(pub(super) u32);

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Index<TypeNodeId> for Tree {
    type Output = TypeNode;

    fn index(&self, id: TypeNodeId) -> &TypeNode {
        &self.types[id.0 as usize]
    }
}

impl Index<DeclarationId> for Tree {
    type Output = Declaration;

    fn index(&self, id: DeclarationId) -> &Declaration {
        &self.declarations[id.0 as usize]
    }
}

/// What the parser was asked to read.
pub enum Root {
    Script(Vec<DeclarationId>),
    Expression(NodeId),
}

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
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
    pub bracketed: bool,
    /// Whether a pattern, a prefix or a generator has given it a meaning that it lacks as an expression.
    pub claimed: bool,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Name(Identifier),
    Literal(Literal),
    Wildcard,
    Tuple(Vec<NodeId>),
    Collection(Collection, Head, Vec<Statement>),
    Productions(Vec<NodeId>, Vec<Statement>),
    Map(Vec<(NodeId, NodeId)>),
    Apply(NodeId, Vec<NodeId>),
    Rename(NodeId, Box<Pairs>),
    Prefix(Prefix, NodeId),
    /// Any operator but those of the next three kinds, which are kept flat.
    Infix(Infix, NodeId, NodeId),
    Dot(Vec<NodeId>),
    Chain(ChainOperator, Vec<NodeId>),
    /// The `c?x!y` of a prefix.
    Communication(NodeId, Vec<Field>),
}

#[derive(Clone, Debug)]
pub enum Head {
    Items(Vec<NodeId>),
    Range(NodeId, Option<NodeId>),
}

#[derive(Clone, Copy, Debug)]
pub enum Statement {
    Generator(NodeId, NodeId),
    Guard(NodeId),
}

#[derive(Clone, Debug, Default)]
pub struct Pairs {
    pub pairs: Vec<(NodeId, NodeId)>,
    pub statements: Vec<Statement>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub kind: FieldKind,
    pub content: NodeId,
    pub restriction: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Output,
    Input,
    Nondeterministic,
}

/// All of a construct but the operand that ends it.
#[derive(Clone, Debug)]
pub enum Prefix {
    Unary(UnaryOperator),
    If(NodeId, NodeId),
    Let(Vec<DeclarationId>),
    Lambda(Vec<NodeId>),
    Replicated(Replicator, Vec<Statement>),
}

#[derive(Clone, Debug)]
pub enum Replicator {
    Chain(ChainOperator),
    Sequential,
    SynchronisingChoice(NodeId),
    Parallel(NodeId),
    Alphabetised(NodeId),
    Linked(Box<Pairs>),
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
        delay: Option<NodeId>,
    },
    Guard,
    Chain(ChainOperator),
    Sequential,
    Timeout(Option<NodeId>),
    Interrupt(Option<NodeId>),
    SynchronisingInterrupt(NodeId),
    SynchronisingChoice(NodeId),
    Parallel(NodeId),
    Exception(NodeId),
    Alphabetised(NodeId, NodeId),
    Linked(Box<Pairs>),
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
    Set(TypeNodeId),
    Sequence(TypeNodeId),
    /// With one element, just brackets.
    Tuple(Vec<TypeNodeId>),
    Map(TypeNodeId, TypeNodeId),
    Function(Vec<TypeNodeId>, TypeNodeId),
    Dot(TypeNodeId, TypeNodeId),
    Dotable(TypeNodeId, TypeNodeId),
    Extendable(TypeNodeId, TypeNodeId),
}

#[derive(Clone, Debug)]
pub struct Scheme {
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
    Binding(NodeId, NodeId),
    Clause(Clause),
    Annotation(Vec<Identifier>, Scheme),
    Channels(Vec<Identifier>, Vec<NodeId>),
    Datatype(Identifier, Vec<Variant>),
    Subtype(Identifier, Vec<Variant>),
    Nametype(Identifier, NodeId),
    /// `transparent` or `external`.
    Import(Vec<Identifier>),
    Module(Module),
    Instance {
        name: Identifier,
        module: Identifier,
        arguments: Vec<NodeId>,
    },
    Timed {
        word: Span,
        duration: Option<NodeId>,
        body: Vec<DeclarationId>,
    },
    Assertion(Assertion),
    /// The text after the word, and what it parsed to.
    Print(String, Result<NodeId, Box<crate::diagnostic::Diagnostic>>),
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub name: Identifier,
    pub groups: Vec<Vec<NodeId>>,
    pub body: NodeId,
}

/// One alternative of a datatype or subtype.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Identifier,
    pub fields: Vec<NodeId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub name: Identifier,
    pub parameters: Vec<NodeId>,
    pub private: Vec<DeclarationId>,
    pub public: Vec<DeclarationId>,
}

/// At most one of `refinement` and `property` is present.
#[derive(Clone, Debug)]
pub struct Assertion {
    pub negated: bool,
    pub subject: NodeId,
    pub refinement: Option<(Model, NodeId)>,
    pub property: Option<Attribute>,
    pub options: Vec<Attribute>,
}

/// Where a list of declarations stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    TopLevel,
    Module,
    Let,
}
