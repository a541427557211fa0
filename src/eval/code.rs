//! Compiled expressions, in which every variable is a slot of a frame.
//!
//! A frame holds what the code captures, then its arguments, then the variables that it binds. A delayed part of
//! the code keeps the same slots, so it can run in place or later in a frame of its own.

use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::field::InputWidth;
use super::set::Operation;
use super::value::Value;
use crate::event::Event;
use crate::ids::indexed;
use crate::names::{Builtin, ConstructorId, DefinitionId, ExprId, Name};
use crate::source::Span;
use crate::stack::with_stack;
use crate::syntax::{Arithmetic, Comparator, Head, PairsOf, ProcessOperator, ReplicatedOperator, StatementOf};
use crate::term::{CodeId, Tock, Word};

pub type Slot = u32;

/// The part of the script for which a piece of code stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodeFor {
    Definition(DefinitionId),
    Lambda(ExprId),
    /// An expression at the top level, or an operand that is put off.
    Expression(ExprId),
    /// A field of a channel or a constructor.
    Type(ExprId),
    /// A choice of prefixes with no name.
    Menu(ExprId),
    /// What follows the `$` fields of a prefix. Its argument is the event so far.
    Chosen(ExprId),
    Builtin(Invocation),
    /// A buffer. Its arguments are those of the built-in, then the outputs that it holds.
    Buffer(Invocation),
    /// `loop(P)`
    Loop(Invocation),
}

/// A built-in, and where it is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Invocation {
    pub builtin: Builtin,
    pub tock: Tock,
    pub site: ExprId,
}

/// What code gives once it has all its arguments. Only for a value does it run at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Value,
    Call,
    Menu(Tock),
    TimedMenu(Tock),
}

pub struct Code {
    pub origin: CodeFor,
    pub captures: Rc<[Name]>,
    /// The number of arguments in each group.
    pub groups: SmallVec<[usize; 2]>,
    /// The number of captured values and arguments.
    pub input_count: usize,
    pub yields: Returns,
    pub body: Option<Rc<Body<Ir>>>,
    pub menu: Option<Rc<Body<Branch>>>,
    /// The value of a definition that has no inputs.
    pub constant: Option<Value>,
}

#[derive(Default)]
pub struct Codes {
    pub all: Vec<Code>,
    pub by_origin: HashMap<CodeFor, CodeId>,
}

indexed!(Codes { CodeId => all: Code });

pub struct Body<T> {
    pub frame_size: Slot,
    pub clauses: Box<[CodeClause<T>]>,
    pub table: Option<ClauseTable>,
}

impl<T> Body<T> {
    pub fn new(frame_size: Slot, clauses: Box<[CodeClause<T>]>) -> Body<T> {
        Body { frame_size, table: ClauseTable::new(&clauses), clauses }
    }
}

/// For a function written as a long table: where to start, given the argument that its leading clauses test first.
pub struct ClauseTable {
    pub slot: Slot,
    pub first: HashMap<Word, usize>,
    /// The number of leading clauses.
    pub length: usize,
}

impl ClauseTable {
    const LEAST_LENGTH: usize = 8;

    fn new<T>(clauses: &[CodeClause<T>]) -> Option<ClauseTable> {
        let slot = clauses.get(Self::LEAST_LENGTH)?.patterns.first()?.0;
        let key = |clause: &CodeClause<T>| match clause.patterns.first()? {
            (tested, Matcher::Literal(value)) if *tested == slot && !value.is_set() => Word::inline(value),
            _ => None,
        };
        let keys: Vec<Word> = clauses.iter().map_while(key).collect();
        let (length, first) = (keys.len(), keys.into_iter().enumerate().rev().map(|(at, key)| (key, at)).collect());
        (length >= Self::LEAST_LENGTH).then_some(ClauseTable { slot, first, length })
    }
}

pub struct CodeClause<T> {
    /// The arguments whose patterns are more than a variable.
    pub patterns: Box<[(Slot, Matcher)]>,
    pub result: T,
}

/// A subtree that may need a fresh stack, to run or to be dropped.
#[derive(Debug)]
pub struct Deep<T>(Option<Box<T>>);

impl<T> Deep<T> {
    pub fn new(tree: T) -> Deep<T> {
        Deep(Some(Box::new(tree)))
    }
}

impl<T> Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().expect("only dropping empties a subtree")
    }
}

impl<T> Drop for Deep<T> {
    fn drop(&mut self) {
        with_stack(|| self.0 = None);
    }
}

#[derive(Debug)]
pub struct Ir {
    pub op: Op,
    pub span: Span,
    /// Whether the [`scalar`](super::scalar) path is worth trying.
    pub scalar: bool,
}

impl Ir {
    pub fn new(op: Op, span: Span) -> Ir {
        Ir { scalar: op.may_be_scalar(), op, span }
    }
}

pub type IrList = Box<[Ir]>;

#[derive(Debug)]
#[repr(u8)]
pub enum Op {
    Constant(Value),
    Slot(Slot),
    /// A definition with no inputs.
    Global(CodeId),
    /// A recursive local value, computed once for each set of captured values.
    Shared(CodeId, IrList),
    /// An expression with no free variables, and its value once known.
    Once(Box<Ir>, OnceCell<Value>),
    Deep(Deep<Ir>),
    Delay(Rc<Delayed>),
    Fail(String),
    Not(Box<Ir>),
    Arithmetic(Arithmetic, Box<[Ir; 2]>),
    /// Arithmetic whose result must stay clear of the [`reserved`](super::reserved) range.
    Unreserved(Box<Ir>),
    Compare(Comparator, Box<[Ir; 2]>),
    Append(Box<[Ir; 2]>),
    Combine(Operation, Box<[Ir; 2]>),
    Singleton(Box<Ir>),
    Dot(IrList),
    /// A dot that begins with the name of a channel or a constructor.
    Construct(IrList),
    If(Box<[Ir; 3]>),
    Let(Bindings, Box<Ir>),
    /// A value whose parts are delayed.
    Build(Shape, IrList),
    /// Code that yields a value, with all its inputs, delayed.
    Call(CodeId, IrList),
    /// Code that yields a process, with all its inputs.
    Suspend(CodeId, IrList),
    Apply(Box<Ir>, IrList),
    Builtin(Box<Invocation>, IrList),
    Set(Box<SetComprehension>),
    Comprehension(Rc<Comprehension>),
    /// Keys and values in turn.
    Map(IrList),
    /// The tuple of the slots that the pattern binds.
    Destructure(Box<(Matcher, Ir)>, Box<[Slot]>),
    Select(Box<Ir>, usize),
    Product(SetProduct, IrList),
    Process(Box<Process>),
}

pub type Bindings = Box<[(Slot, Ir)]>;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Tuple,
    Sequence,
    Function(CodeId),
}

#[derive(Clone, Copy, Debug)]
pub enum SetProduct {
    Tuples,
    Dotted,
    /// A clause of a subtype.
    Clause(ConstructorId),
}

/// The slots of its parent that a delayed part reads, and the number that it needs in all.
#[derive(Debug)]
pub struct FrameLayout {
    pub read: Box<[Slot]>,
    pub size: Slot,
}

#[derive(Debug)]
pub struct Delayed {
    pub node: Ir,
    pub frame: FrameLayout,
}

pub type Statements = Vec<StatementOf<Ir, Matcher>>;
pub type IrPairs = PairsOf<Ir, Matcher>;

/// A set made from a head for each binding of the statements.
#[derive(Debug)]
pub struct SetComprehension {
    pub of: ItemKind,
    pub statements: Statements,
    pub head: Head<Ir>,
}

/// What the items of a [`SetComprehension`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Members,
    Prefixes,
    /// Sets to be united. `Union({ ... })` never makes the outer set, which would have to list them.
    Sets,
}

#[derive(Debug)]
pub struct Comprehension {
    pub statements: Statements,
    pub head: Head<Ir>,
    /// The first of one slot for each statement.
    pub cursors: Slot,
    pub frame: FrameLayout,
}

#[derive(Debug)]
pub enum Matcher {
    Any,
    Bind(Slot),
    Literal(Value),
    Nested(Deep<Nested>),
}

#[derive(Debug)]
pub enum Nested {
    Tuple(Box<[Matcher]>),
    /// The front, and if the length is open, the middle and the back.
    Sequence(Box<[Matcher]>, Option<(Matcher, Box<[Matcher]>)>),
    Singleton(Matcher),
    Dot(Box<[DotPart]>),
    Both(Matcher, Matcher),
}

#[derive(Debug)]
pub enum DotPart {
    Constructor(ConstructorId),
    /// A pattern for this many components, or for all that are left if it is the last part.
    Components(Matcher, usize),
}

#[derive(Debug)]
pub enum Process {
    /// An operator on its operands, for each binding of the statements.
    Many(ReplicatedOperator<Ir, IrPairs>, Tock, Statements, IrList),
    Compose(ProcessOperator<Ir, IrPairs>, Tock, [Ir; 2]),
    Hide(Ir, Ir),
    Marked(ExprId, Ir),
    Project(Ir, Ir),
    Rename(Ir, IrPairs),
    /// The `$` fields of a prefix. The menu finds the event so far in the slot.
    Choose {
        event: Ir,
        steps: Box<[FieldStep]>,
        slot: Slot,
        menu: Ir,
    },
}

/// A part of a menu.
#[derive(Debug)]
pub enum Branch {
    /// These branches, for each binding of the statements.
    Each(Statements, Box<[Branch]>),
    If(Ir, Box<[Branch; 2]>),
    Let(Bindings, Box<Branch>),
    Deep(Deep<Branch>),
    Prefix(Box<IrPrefix>),
    Stop,
}

#[derive(Debug)]
pub struct IrPrefix {
    pub expr: ExprId,
    pub event: Ir,
    pub steps: Box<[FieldStep]>,
    pub delay: Option<Ir>,
    pub then: Ir,
    /// In a `Timed` section: its `tock`, and the function that gives the time that each event takes.
    pub section: Option<(Event, Option<Ir>)>,
}

/// One step in filling the fields of a prefix.
#[derive(Debug)]
pub enum FieldStep {
    Output(Ir),
    /// An input pattern that stands for one value.
    Select(Value, Span),
    Input(Matcher, InputWidth, Span),
    Restricted(Matcher, Ir),
}
