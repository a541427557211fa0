//! Resolved definitions, channels, annotations and assertions. Modules and `Timed` sections are flattened away.

use super::{ConstructorId, DefinitionId, ExprId, PatternId, SectionId, TypeId, TypeVariableId, VariableId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::{Constraint, CspModel, PartialOrderMode, TypeOperator};

/// A variable of patterns, or of types. Each place that binds one makes a new one.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// For display, qualified by modules and instances: `M::f`. Not unique.
    pub name: String,
    /// The defined name, where it is first written.
    pub span: Span,
    pub kind: DefinitionKind,
    pub annotation: Option<Scheme>,
    /// Whether it belongs to a `let`, and so may use variables.
    pub local: bool,
    /// Whether it belongs to a parameterised module that has no instance. It is checked, and never evaluated.
    pub template: bool,
    pub section: Option<SectionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DefinitionKind {
    /// `x = e`. Also an instance's argument, and the duration function of a `Timed` section.
    Value(ExprId),
    /// One clause or more, all of one shape. The first that matches wins.
    Function(Vec<Clause>),
    /// `pattern = e` as a whole. No name refers to it; each variable of the pattern has a `Part`.
    Pattern(PatternId, ExprId),
    /// The value that `variable` takes in the `Pattern` definition `whole`.
    Part {
        whole: DefinitionId,
        variable: VariableId,
    },
    /// The set of all complete values of the constructors.
    Datatype(Vec<ConstructorId>),
    Subtype(Vec<SubtypeClause>),
    /// The set that a type expression denotes. There, a tuple or a dot of sets stands for their product.
    Nametype(ExprId),
    /// A parameter of a template, or a stand-in for something faulty: some value of one unknown type.
    Parameter,
}

/// `f(p, q)(r) = body`
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub groups: Vec<Vec<PatternId>>,
    pub body: ExprId,
    pub span: Span,
}

/// `B.T1.T2` in a subtype. Fields left off take all their values.
#[derive(Clone, Debug, PartialEq)]
pub struct SubtypeClause {
    pub constructor: ConstructorId,
    pub fields: Vec<ExprId>,
    pub span: Span,
}

/// A channel, or a constructor of a datatype.
#[derive(Clone, Debug, PartialEq)]
pub struct Constructor {
    /// For display, qualified by modules and instances.
    pub name: String,
    pub span: Span,
    /// `None` for a channel.
    pub datatype: Option<DefinitionId>,
    /// The type expressions between the dots, as written. Channels declared together share them.
    pub fields: Vec<ExprId>,
    pub annotation: Option<Scheme>,
    /// As for a [`Definition`]. The events of such a channel are not in `Events`.
    pub template: bool,
    /// Whether its declaration has an error, so that nothing is known of its type.
    pub is_unread: bool,
}

/// What the definition of a duration function is called. It is a keyword, so no other definition has this name.
pub(super) const DURATION_NAME: &str = "Timed";

/// `Timed(f) { ... }`
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// A nameless definition of `f`, local if the section is in a `let`. Without one, every event takes one unit.
    pub duration: Option<DefinitionId>,
    /// The channel that `tock` names here. It has no fields.
    pub tock: ConstructorId,
    /// The word `Timed`.
    pub span: Span,
}

/// `(Eq a, Set b) => type`
#[derive(Clone, Debug, PartialEq)]
pub struct Scheme {
    /// The variables that this annotation introduces. Any other comes from an enclosing definition's annotation.
    pub variables: Vec<TypeVariableId>,
    pub constraints: Vec<(Constraint, TypeVariableId)>,
    pub body: TypeId,
    pub span: Span,
}

/// A type as an annotation writes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int,
    Bool,
    Char,
    Event,
    Proc,
    Variable(TypeVariableId),
    /// The type of the members of a datatype, subtype or nametype.
    Named(DefinitionId),
    Compound(TypeOperator, Vec<TypeId>),
}

/// Something that a script asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Assertion(Assertion),
    Print(Print),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Print {
    /// From the word `print` on.
    pub span: Span,
    /// What follows the word `print`.
    pub text: String,
    /// As in FDR, a fault here belongs to this statement and does not stop the script from loading.
    pub expr: Result<ExprId, Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    /// From the word `assert` on.
    pub span: Span,
    pub negated: bool,
    pub claim: Claim,
    pub options: AssertionOptions,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Refinement {
        specification: ExprId,
        model: CspModel,
        implementation: ExprId,
    },
    /// `model` is `None` unless one is written.
    Property {
        process: ExprId,
        property: Property,
        model: Option<CspModel>,
    },
    /// `assert b`, as FDR2 has it.
    Boolean(ExprId),
    /// `assert e :[symmetric]: T`, from a research branch of FDR. It loads, and checking it is an error.
    Symmetric(ExprId, Vec<ExprId>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    DeadlockFree,
    DivergenceFree,
    Deterministic,
    /// The expression is a sequence of events.
    HasTrace(ExprId),
    TimelockFree,
    ZenoFree,
    /// `(A, B)` or `(A, B, d)`
    BoundedResponse {
        triggers: ExprId,
        responses: ExprId,
        bound: Option<ExprId>,
    },
    /// `|= LTL: "..."`
    Temporal(Box<crate::syntax::Temporal<ExprId>>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AssertionOptions {
    /// `:[tau priority over]: S`
    pub tau_priority: Option<ExprId>,
    pub partial_order: Option<PartialOrderMode>,
    /// Where `:[symmetry reduce]` is written. Its argument is not kept.
    pub symmetry: Option<Span>,
    /// `:[for any]: A, B`. Each is the name of a top-level constant.
    pub any: Vec<ExprId>,
    /// `:[assuming]: b`. All of them are assumed.
    pub assuming: Vec<ExprId>,
}
