//! A counterexample as plain data: everything that a report says of a failure, with no term or event number left.

use std::ops::RangeInclusive;

pub use crate::property::{Breach, Fault, Offered, Refusal, RunEnd, Text};
use crate::source::Span;
use crate::witness::Witness;

/// A run of the implementation, told component by component, and what is wrong with it.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// What is wrong at the end of the run.
    pub fault: Fault,
    /// The same in a sentence or two, ending with a full stop.
    pub summary: String,
    /// Whether time can pass in the run. If not, every time is 0; `tock` is an ordinary event.
    pub timed: bool,
    /// The sequential processes that make up the implementation, in the order written. There is at least one.
    pub components: Vec<Component>,
    /// The run. For [`Fault::Trace`] and [`Fault::RefusalTrace`] the last step is the offending one.
    pub steps: Vec<Step>,
    /// The steps from this one to the end can repeat for ever.
    pub loop_start: Option<usize>,
    /// Where the offending event is written, or else the event for which the first stuck component waits.
    pub span: Option<Span>,
    /// `None` in an outline.
    pub(crate) witness: Option<Witness>,
}

/// One transition, or one stretch of time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The clock when the step begins.
    pub time: i64,
    /// What happens.
    pub action: Action,
    /// The components that take part. A delay lists none, since it belongs to all.
    pub parts: Vec<Part>,
    /// The components that start, end or change state. The others stay as they were.
    pub changes: Vec<Change>,
    /// In a run that fails by what it refuses on the way: what is on offer during a delay, or, under refusal
    /// testing, in the stable state before an event.
    pub offers: Option<Vec<Text>>,
    /// The delays among which a `WAIT_BETWEEN` picks in this step.
    pub range: Option<RangeInclusive<i64>>,
    /// Whether the fault depends on it. This is worked out only for the hidden steps of a timed run, before any loop.
    pub bearing: Bearing,
}

/// What a step has to do with the fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bearing {
    /// It was not tried, or trying it took too long.
    #[default]
    Unknown,
    /// A choice, with another option of which no run was found that has the same events and fault.
    Decisive,
    /// A choice whose other options, as far as they were tried, give the same events and fault.
    Incidental,
    /// A hidden step that only repeats what its components last did. The fault may still need it.
    Repeat,
}

impl Bearing {
    /// Whether a brief account can do without the step.
    pub(crate) fn is_minor(self) -> bool {
        matches!(self, Bearing::Incidental | Bearing::Repeat)
    }
}

/// What a step is to the process as a whole.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// An event that the environment sees.
    Visible(Text),
    /// A τ that is this event, hidden.
    Hidden(Text),
    /// A τ that never had a name.
    Internal(Internal),
    /// ✓.
    #[strum(to_string = "visible")]
    Termination,
    /// This many units pass.
    Delay(i64),
}

/// The origin of a τ that is not a hidden event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Internal {
    /// `|~|`, `$` or `CHAOS` is resolved.
    Choice,
    /// A `WAIT_BETWEEN` picks this delay.
    Duration(i64),
    /// The left side of `;` ends, as a `WAIT` before it does.
    Sequence,
    /// `[>` gives up on its left side.
    Timeout,
    /// `/\{d}` fires.
    Interrupt,
    /// `DIV`, or a step inside a compressed process.
    Other,
}

/// One component's share in a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// An index into [`Counterexample::components`].
    pub component: usize,
    /// The event as the component performs it, before any renaming or hiding around it. May be `τ` or `✓`.
    pub event: Text,
    /// Where the component's prefix is written.
    pub span: Option<Span>,
}

/// A component's state after a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// An index into [`Counterexample::components`].
    pub component: usize,
    /// `None` when the component is gone: it was discarded, or has split into others.
    pub state: Option<Text>,
}

/// A sequential process within the implementation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Component {
    /// As the script has it, such as `PHIL(3)`. No two components have the same name.
    pub name: String,
    /// Its state before the first step, unless it starts later. A state is a name or CSP_M, cut short if long.
    pub first_state: Option<Text>,
    /// Its state after the last step, unless it is gone by then.
    pub last_state: Option<Text>,
    /// The events, ✓ included, that it offers after the last step.
    pub offers: Vec<Text>,
    /// Why some of those cannot happen. Given only where the fault is a refusal.
    pub waits: Vec<Wait>,
    /// How many of its last offers were not looked into for `waits`, after that had been begun.
    pub unexamined: usize,
    /// Whether it is why time cannot pass, where that is the fault.
    pub stops_time: bool,
    /// Whether it had a τ due at the instant of the offending event, and so lost a race to it.
    pub is_due: bool,
}

/// An event that a component offers and cannot perform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    /// The event as the component offers it.
    pub event: Text,
    /// Where the component's prefix is written.
    pub span: Option<Span>,
    /// What stands in the way.
    pub obstacle: Obstacle,
}

/// Why an event on offer cannot happen.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// These components would have to join in, and do not offer it now.
    RefusedBy(Vec<usize>),
    /// No partner offers it now. These might in other states, of which they have too many to tell.
    PerhapsRefusedBy(Vec<usize>),
    /// This process would have to join in, and offers it in none of its states.
    NeverOfferedBy(String),
    /// The component's alphabet in a parallel composition lacks it.
    OutsideAlphabet,
}

impl Action {
    /// The event that the environment sees, if it sees one.
    pub fn visible(&self) -> Option<&str> {
        match self {
            Action::Visible(event) => Some(event),
            Action::Termination => Some("✓"),
            _ => None,
        }
    }

    /// The event, even if it is hidden.
    pub(crate) fn name(&self) -> Option<&str> {
        if let Action::Hidden(event) = self { Some(event) } else { self.visible() }
    }

    /// Whether this resolves an internal choice, or picks a delay.
    pub(crate) fn is_choice(&self) -> bool {
        matches!(self, Action::Internal(Internal::Choice | Internal::Duration(_)))
    }

    /// Whether this is a τ, named or not.
    pub fn is_hidden(&self) -> bool {
        matches!(self, Action::Hidden(_) | Action::Internal(_))
    }
}

impl Step {
    /// The clock when the step is over.
    pub fn end_time(&self) -> i64 {
        if let Action::Delay(units) = self.action { self.time.saturating_add(units) } else { self.time }
    }
}

impl Counterexample {
    /// Whether a limit cut the explanation short, leaving only the steps and the fault. The one component then stands
    /// for the whole process, and nothing is known of its states or its parts in the steps.
    pub fn is_outline(&self) -> bool {
        self.witness.is_none()
    }

    /// The visible events of the run, in order.
    pub fn trace(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| step.action.visible())
    }

    /// The clock at the end of the run.
    pub fn end_time(&self) -> i64 {
        self.steps.last().map_or(0, Step::end_time)
    }

    /// The index of the step that the specification cannot follow, if the fault lies in a step.
    pub fn offending_step(&self) -> Option<usize> {
        self.steps.len().checked_sub(1).filter(|_| self.fault.lies_in_last_step())
    }
}
