//! Compiled expressions, in which every variable is a slot of a frame.
//!
//! A frame holds what the code captures, then its arguments, then the variables that it binds. A delayed part of
//! the code keeps the same slots, so it can run in place or later in a frame of its own.

use std::cell::OnceCell;
use std::ops::{Deref, Index, IndexMut};
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::compare::Comparison;
use super::deep;
use super::field::Extent;
use super::set::Operation;
use super::value::Value;
use crate::event::Event;
use crate::names::{Builtin, ConstructorId, DefinitionId, ExprId, Name};
use crate::source::Span;
use crate::term::{CodeId, Tock, Word};

pub type Slot = u32;

/// The part of the script for which a piece of code stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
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
pub enum Yield {
    Value,
    Call,
    Menu(Tock),
    TimedMenu(Tock),
}

pub struct Code {
    pub origin: Origin,
    pub captures: Rc<[Name]>,
    /// The number of arguments in each group.
    pub groups: SmallVec<[usize; 2]>,
    /// The number of captured values and arguments.
    pub input_count: usize,
    pub yields: Yield,
    pub body: Option<Rc<Body<Node>>>,
    pub menu: Option<Rc<Body<Branch>>>,
    /// The value of a definition that has no inputs.
    pub constant: Option<Value>,
}

#[derive(Default)]
pub struct Codes {
    pub all: Vec<Code>,
    pub by_origin: HashMap<Origin, CodeId>,
}

impl Index<CodeId> for Codes {
    type Output = Code;

    fn index(&self, id: CodeId) -> &Code {
        &self.all[id.index()]
    }
}

impl IndexMut<CodeId> for Codes {
    fn index_mut(&mut self, id: CodeId) -> &mut Code {
        &mut self.all[id.index()]
    }
}

pub struct Body<T> {
    pub frame_size: Slot,
    pub clauses: Box<[Clause<T>]>,
    pub table: Option<ClauseTable>,
}

impl<T> Body<T> {
    pub fn new(frame_size: Slot, clauses: Box<[Clause<T>]>) -> Body<T> {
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

    fn new<T>(clauses: &[Clause<T>]) -> Option<ClauseTable> {
        let slot = clauses.get(Self::LEAST_LENGTH)?.patterns.first()?.0;
        let key = |clause: &Clause<T>| match clause.patterns.first()? {
            (tested, Pattern::Literal(value)) if *tested == slot && !value.is_set() => Word::inline(value),
            _ => None,
        };
        let keys: Vec<Word> = clauses.iter().map_while(key).collect();
        let (length, first) = (keys.len(), keys.into_iter().enumerate().rev().map(|(at, key)| (key, at)).collect());
        (length >= Self::LEAST_LENGTH).then_some(ClauseTable { slot, first, length })
    }
}

pub struct Clause<T> {
    /// The arguments whose patterns are more than a variable.
    pub patterns: Box<[(Slot, Pattern)]>,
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
        deep(|| self.0 = None);
    }
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub span: Span,
    /// Whether the [`scalar`](super::scalar) path is worth trying.
    pub scalar: bool,
}

impl Node {
    pub fn new(op: Op, span: Span) -> Node {
        Node { scalar: op.may_be_scalar(), op, span }
    }
}

pub type Nodes = Box<[Node]>;

#[derive(Debug)]
#[repr(u8)]
pub enum Op {
    Constant(Value),
    Slot(Slot),
    /// A definition with no inputs.
    Global(CodeId),
    /// A recursive local value, computed once for each set of captured values.
    Shared(CodeId, Nodes),
    /// An expression with no free variables, and its value once known.
    Once(Box<Node>, OnceCell<Value>),
    Deep(Deep<Node>),
    Delay(Rc<Delayed>),
    Fail(String),
    Not(Box<Node>),
    Arithmetic(Arithmetic, Box<[Node; 2]>),
    Compare(Comparison, Box<[Node; 2]>),
    Append(Box<[Node; 2]>),
    Combine(Operation, Box<[Node; 2]>),
    Singleton(Box<Node>),
    Dot(Nodes),
    /// A dot that begins with the name of a channel or a constructor.
    Construct(Nodes),
    If(Box<[Node; 3]>),
    Let(Bindings, Box<Node>),
    /// A value whose parts are delayed.
    Build(Shape, Nodes),
    /// Code that yields a value, with all its inputs, delayed.
    Call(CodeId, Nodes),
    /// Code that yields a process, with all its inputs.
    Suspend(CodeId, Nodes),
    Apply(Box<Node>, Nodes),
    Builtin(Box<Invocation>, Nodes),
    Set(Box<Gathering>),
    Comprehension(Rc<Comprehension>),
    /// Keys and values in turn.
    Map(Nodes),
    /// The tuple of the slots that the pattern binds.
    Destructure(Box<(Pattern, Node)>, Box<[Slot]>),
    Select(Box<Node>, usize),
    Product(Product, Nodes),
    Process(Box<Process>),
}

pub type Bindings = Box<[(Slot, Node)]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Tuple,
    Sequence,
    Function(CodeId),
}

#[derive(Clone, Copy, Debug)]
pub enum Product {
    Tuples,
    Dotted,
    /// A clause of a subtype.
    Clause(ConstructorId),
}

/// The slots of its parent that a delayed part reads, and the number that it needs in all.
#[derive(Debug)]
pub struct Frame {
    pub read: Box<[Slot]>,
    pub size: Slot,
}

#[derive(Debug)]
pub struct Delayed {
    pub node: Node,
    pub frame: Frame,
}

#[derive(Debug)]
pub enum Statement {
    Generator(Pattern, Node),
    Guard(Node),
}

pub type Statements = Box<[Statement]>;

#[derive(Debug)]
pub enum Head {
    Items(Nodes),
    Range(Node, Option<Node>),
}

/// A set made from a head for each binding of the statements.
#[derive(Debug)]
pub struct Gathering {
    pub of: Gathered,
    pub statements: Statements,
    pub head: Head,
}

/// What the items of a [`Gathering`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathered {
    Members,
    Prefixes,
    /// Sets to be united. `Union({ ... })` never makes the outer set, which would have to list them.
    Sets,
}

#[derive(Debug)]
pub struct Comprehension {
    pub statements: Statements,
    pub head: Head,
    /// The first of one slot for each statement.
    pub cursors: Slot,
    pub frame: Frame,
}

#[derive(Debug)]
pub enum Pattern {
    Any,
    Bind(Slot),
    Literal(Value),
    Nested(Deep<Nested>),
}

#[derive(Debug)]
pub enum Nested {
    Tuple(Box<[Pattern]>),
    /// The front, and if the length is open, the middle and the back.
    Sequence(Box<[Pattern]>, Option<(Pattern, Box<[Pattern]>)>),
    Singleton(Pattern),
    Dot(Box<[DotPart]>),
    Both(Pattern, Pattern),
}

#[derive(Debug)]
pub enum DotPart {
    Constructor(ConstructorId),
    /// A pattern for this many components, or for all that are left if it is the last part.
    Components(Pattern, usize),
}

#[derive(Debug)]
pub enum Process {
    /// An operator on its operands, for each binding of the statements.
    Many(Many, Tock, Statements, Nodes),
    Fixed(Fixed, Tock, Nodes),
    /// The `$` fields of a prefix. The menu finds the event so far in the slot.
    Choose {
        event: Node,
        steps: Box<[Step]>,
        slot: Slot,
        menu: Node,
    },
}

#[derive(Debug)]
pub enum Many {
    External(Option<Node>),
    Internal,
    Parallel(Option<Node>),
    Sequence,
    /// One alphabet for each operand.
    Alphabetised(Nodes),
    Linked(Pairs),
}

#[derive(Debug)]
pub enum Fixed {
    Interrupt(Option<Node>),
    Exception(Node),
    Timeout(Option<Node>),
    TimedInterrupt(Node),
    Hide(Node),
    Project(Node),
    Rename(Pairs),
}

#[derive(Debug)]
pub struct Pairs {
    pub statements: Statements,
    pub pairs: Box<[[Node; 2]]>,
}

/// A part of a menu.
#[derive(Debug)]
pub enum Branch {
    /// These branches, for each binding of the statements.
    Each(Statements, Box<[Branch]>),
    If(Node, Box<[Branch; 2]>),
    Let(Bindings, Box<Branch>),
    Deep(Deep<Branch>),
    Prefix(Box<Prefix>),
    Stop,
}

#[derive(Debug)]
pub struct Prefix {
    pub expr: ExprId,
    pub event: Node,
    pub steps: Box<[Step]>,
    pub delay: Option<Node>,
    pub then: Node,
    /// In a `Timed` section: its `tock`, and the function that gives the time that each event takes.
    pub section: Option<(Event, Option<Node>)>,
}

/// One step in filling the fields of a prefix.
#[derive(Debug)]
pub enum Step {
    Output(Node),
    /// An input pattern that stands for one value.
    Select(Value, Span),
    Input(Pattern, Extent, Span),
    Restricted(Pattern, Node),
}
