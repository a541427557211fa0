//! Process terms: what evaluating a process yields.
//!
//! The evaluator interns them, so a state is a [`TermId`] and equal states have equal ids. They are lazy:
//! a [`Term::Call`] is unfolded, and a [`Term::Menu`] listed, only when a transition is wanted.

mod context;
mod map;

pub use context::{Compressions, Context, Equivalence, Time};
pub use map::TermMap;
use smallvec::SmallVec;

use crate::event::Event;
use crate::ids::ids;
use crate::names::ExprId;

// Each stands for something that the evaluator has interned.
ids!(TermId, EventSet, SetList, Relation, PriorityId, ErrorId, CodeId);

impl TermId {
    /// The id of [`Term::Terminated`].
    pub const TERMINATED: TermId = TermId(0);
}

/// An evaluated value in 32 bits: a tag, and either the value itself or its place in a table of the evaluator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(pub u32);

pub const INLINE_WORDS: usize = 5;

/// A piece of the script with the values that it uses. The code says how many there are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure {
    pub code: CodeId,
    /// The values, or if there are too many, their place in a table of the evaluator.
    pub words: [Word; INLINE_WORDS],
}

/// The `tock` of the `Timed` section in which a construct was written, or `None` outside one.
pub type Tock = Option<Event>;

pub type Operands = SmallVec<[TermId; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// What follows ✓: no transition, and no evolution.
    Terminated,
    Stop(Tock),
    Skip(Tock),
    Div,
    Timestop,
    Run(EventSet),
    Chaos(EventSet),
    /// A named process with its arguments, not yet unfolded.
    Call(Closure),
    /// A choice of prefixes, possibly guarded, with the values of the variables that they use.
    Menu(Closure, Tock),
    /// `a@u -> P`, with the time for which it has been on offer.
    TimedMenu(Closure, Elapsed, Tock),
    /// The only timer: `then`, after `remaining > 0` units and with no τ between. `WAIT(d)` is this before `SKIP`.
    /// `clock` is `None` except in a location of the zone engine, where `remaining` is the whole delay.
    Wait {
        /// A negative number stands for an [open delay](crate::eval::Evaluator::delay_form), and is never counted down.
        remaining: i64,
        then: TermId,
        clock: Option<u32>,
        tock: Tock,
    },
    /// `0 <= lo <= hi`, or else both are negative and stand for open delays.
    WaitBetween {
        lo: i64,
        hi: i64,
        tock: Tock,
    },
    /// At least one operand.
    InternalChoice(Operands),
    Operator(Operator, Operands),
    /// A compression that has not been computed yet.
    Compress(Compression, TermId),
    /// A state of a computed compression. The semantics numbers the graphs.
    Graph {
        graph: u32,
        state: u32,
    },
    /// A process whose evaluation failed. It is an error only to a check that reaches it.
    Error(ErrorId),
}

/// The value of `u` in a timed prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elapsed {
    Exactly(i64),
    /// Stands for every value from this one up. Evaluation that could tell two of them apart fails.
    AtLeast(i64),
    /// The same for a range that ends, which the evaluator has stored. Only found in an [`Operator::Until`].
    Within(Word),
}

/// An operator whose transitions follow from those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// `[]`, or `[+ A +]` when there is a set. At least two operands.
    ExternalChoice(Option<EventSet>, Tock),
    /// `[P, Q]` is `P ; Q`.
    Sequence,
    /// `[P, Q]` is `P /\ Q`, or `P /+ A +\ Q` when there is a set.
    Interrupt(Option<EventSet>, Tock),
    /// `[P, Q]` is `P [| A |> Q`.
    Exception(EventSet),
    /// `[P, WAIT(d), Q]` is `P [>{d} Q`. The untimed `P [> Q` is `[P, Skip(None), Q]` with no `tock`, in a section too.
    Timeout(Tock),
    /// `[P, WAIT(d), Q]` is `P /\{d} Q`.
    TimedInterrupt(Tock),
    /// `[P, W]` is the timed prefix `P` for as long as its `u` stays in one range, which the timer `W` counts down.
    /// Then it is what `W` has become, with no τ between. This is how zones read `a@u -> P`.
    Until(Tock),
    Hide(EventSet),
    /// `P |\ A`.
    Project(EventSet),
    Rename(Relation),
    /// `[| A |]`, or `|||` when there is no set. At least two operands.
    Parallel(Option<EventSet>, Tock),
    /// One alphabet for each operand, of which there is at least one.
    Alphabetised(SetList, Tock),
    /// `[P, Q]`, where the relation takes events of `P` to the events of `Q` that they meet.
    Link(Relation),
    /// `prioritise`, `prioritisepo` and `timed_priority`.
    Prioritise(PriorityId),
    Urgent(EventSet, Tock),
    /// No evolution while τ or ✓ is possible. A check puts this around a whole timed process.
    MaximalProgress,
    /// Reads this `tock` as one unit of evolution. A check puts this around a whole tock-style process.
    /// The set holds the other channels called `tock` that the process mentions, which must not get this far.
    TockAsTime(Event, Option<EventSet>),
}

/// An order of priority, already validated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Priority {
    /// An event of a later set is blocked by τ, ✓ and the events of earlier sets. Never empty.
    Levels(Box<[EventSet]>),
    /// Each event that can be blocked, ascending, with all the events above it, ascending. τ and ✓ block them all.
    Order(Box<[(Event, Box<[Event]>)]>),
}

/// The functions from processes to processes that work on a transition system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compression {
    Explicate,
    LazyEnumerate,
    StrongBisimulation,
    DelayBisimulation,
    WeakBisimulation,
    TauLoopFactor,
    Diamond,
    /// `normal`, `normalise` and `lazynorm`.
    Normal,
    ModelCompress,
    Chase,
    Deter,
    TraceWatchdog(EventSet, Event),
    FailureWatchdog(EventSet, Event),
    /// Changes nothing, and is gone once its operand starts. It names a branch whose coverage is measured.
    Marker(ExprId),
}

impl Compression {
    pub fn changes_meaning(self) -> bool {
        use Compression::{Chase, Deter, FailureWatchdog, TraceWatchdog};
        matches!(self, Chase | Deter | TraceWatchdog(..) | FailureWatchdog(..))
    }
}
