//! A counterexample as FDR divides it: a behaviour of the implementation, and one of the specification beside it.
//!
//! All the traces of one counterexample have the same length, padded where a machine takes no part in a step.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use super::RefinesView;
use crate::names::{Claim, Property};
use crate::report::Checked;
use crate::report::stream::LazyArray;
use crate::witness::explain::{self, Action, Fault, Step, Text};

/// An index into [`EventNumbers`].
pub type EventId = usize;
pub const NO_EVENT: EventId = 0;
const TAU: EventId = 1;

/// The numbers of the events of one script, given out as its counterexamples are written.
pub struct EventNumbers {
    names: RefCell<IndexSet<Text>>,
    /// Those that were asked for since this was last serialised.
    used: RefCell<BTreeSet<EventId>>,
}

impl Default for EventNumbers {
    fn default() -> EventNumbers {
        EventNumbers { names: RefCell::new(["0", "τ", "✓"].map(Text::from).into()), used: RefCell::default() }
    }
}

/// FDR's `event_map`.
impl Serialize for EventNumbers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.used.take().into_iter().map(|id| (id, self.name(id).to_string())))
    }
}

impl EventNumbers {
    pub fn name(&self, id: EventId) -> Text {
        self.names.borrow()[id].clone()
    }

    fn id(&self, name: &str) -> EventId {
        let mut names = self.names.borrow_mut();
        self.mention(names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.into()).0))
    }

    fn mention(&self, id: EventId) -> EventId {
        self.used.borrow_mut().insert(id);
        id
    }

    fn ids(&self, names: &[Text]) -> Vec<EventId> {
        names.iter().map(|name| self.id(name)).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum CounterexampleKind {
    Trace,
    Failure,
    #[strum(to_string = "Divergence")]
    RefinementDivergence,
    Deadlock,
    Divergence,
    Determinism,
}

#[derive(Serialize)]
pub struct Behaviours<'a> {
    #[serde(rename = "type")]
    pub kind: CounterexampleKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specification_behaviour: Option<Behaviour<'a>>,
    pub implementation_behaviour: Behaviour<'a>,
}

#[derive(Serialize)]
pub struct Behaviour<'a> {
    pub machine_name: String,
    #[serde(flatten)]
    pub ending: Ending,
    pub trace: Vec<EventId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revealed_trace: Option<Vec<EventId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states: Option<LazyArray<'a, Cow<'a, str>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initials: Option<Vec<EventId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acceptances: Option<Vec<Vec<EventId>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_behaviours: Option<LazyArray<'a, Behaviour<'a>>>,
}

/// What a machine does at the end of its trace.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Ending {
    Trace { error_event: EventId },
    MinAcceptance { acceptance: Vec<EventId> },
    Loop { loop_start: usize },
}

impl Behaviour<'_> {
    fn new(machine_name: String, ending: Ending, trace: Vec<EventId>) -> Self {
        let (revealed_trace, states, initials, acceptances, child_behaviours) = Default::default();
        Behaviour { machine_name, ending, trace, revealed_trace, states, initials, acceptances, child_behaviours }
    }
}

/// The counterexample of a check, if it has one and the view wants it.
pub fn divide<'a>(checked: &'a Checked, view: RefinesView, events: &'a EventNumbers) -> Option<Behaviours<'a>> {
    let found = checked.outcome.counterexample.as_ref().filter(|_| !view.brief)?;
    let offence = found.offending_step().filter(|_| found.fault != Fault::Termination);
    let (steps, offence) = found.steps.split_at(offence.unwrap_or(found.steps.len()));
    let builder = BehaviourBuilder { checked, found, steps, offence: offence.first(), events };
    let (implementation_behaviour, specification_behaviour) = (builder.implementation(view), builder.specification());
    Some(Behaviours { kind: builder.kind(), specification_behaviour, implementation_behaviour })
}

#[derive(Clone, Copy)]
struct BehaviourBuilder<'a> {
    checked: &'a Checked,
    found: &'a explain::Counterexample,
    /// The run up to the `offence`, which is the step that the specification cannot follow.
    steps: &'a [Step],
    offence: Option<&'a Step>,
    events: &'a EventNumbers,
}

impl<'a> BehaviourBuilder<'a> {
    /// The step as the environment sees it. FDR has no delays, so one becomes an event that no script can declare.
    /// In a check that is not timed, a delay is a run of hidden tocks.
    fn seen(&self, step: &Step) -> EventId {
        match (&step.action, step.action.visible()) {
            (Action::Delay(units), _) if self.checked.outcome.timed => self.events.id(&format!("delay({units})")),
            (_, Some(event)) => self.events.id(event),
            (_, None) => self.events.mention(TAU),
        }
    }

    fn revealed(&self, step: &Step) -> EventId {
        if let Action::Hidden(event) = &step.action { self.events.id(event) } else { self.seen(step) }
    }

    fn of_component(&self, step: &Step, component: usize) -> EventId {
        match step.parts.iter().find(|part| part.component == component) {
            Some(part) => self.events.id(&part.event),
            None if matches!(step.action, Action::Delay(_)) => self.seen(step),
            None => self.events.mention(NO_EVENT),
        }
    }

    fn kind(&self) -> CounterexampleKind {
        let claim = &self.checked.assertion.claim;
        let property = if let Claim::Property { property, .. } = claim { Some(property) } else { None };
        match (property, &self.found.fault) {
            (Some(Property::DeadlockFree | Property::TimelockFree), _) => CounterexampleKind::Deadlock,
            (Some(Property::DivergenceFree | Property::ZenoFree), _) => CounterexampleKind::Divergence,
            (Some(Property::Deterministic), _) => CounterexampleKind::Determinism,
            (_, Fault::Divergence) => CounterexampleKind::RefinementDivergence,
            (_, Fault::RefusedEvent(_)) => CounterexampleKind::Failure,
            (Some(_), _) | (_, Fault::Trace { .. } | Fault::RefusalTrace(_)) => CounterexampleKind::Trace,
            (None, _) => CounterexampleKind::Failure,
        }
    }

    fn implementation(&self, view: RefinesView) -> Behaviour<'a> {
        let trace = self.steps.iter().map(|step| self.seen(step)).collect();
        let mut behaviour = Behaviour::new(self.checked.subject.clone(), self.ending(), trace);
        if view.reveal_taus {
            behaviour.revealed_trace = Some(self.steps.iter().map(|step| self.revealed(step)).collect());
        }
        if self.found.components.len() == 1 && !self.found.is_outline() {
            behaviour.states = Some(self.states(0));
        }
        if view.divide && !self.found.is_outline() {
            let known = self.found.components.len();
            let (builder, ending) = (*self, behaviour.ending.clone());
            behaviour.child_behaviours =
                Some(LazyArray::new((0..known).map(move |index| builder.component(index, &ending))));
        }
        behaviour
    }

    fn ending(&self) -> Ending {
        if let Some(loop_start) = self.found.loop_start {
            return Ending::Loop { loop_start };
        }
        match (&self.found.fault, self.offence) {
            (_, Some(step)) => Ending::Trace { error_event: self.seen(step) },
            (Fault::MissingEvent { event }, _) => Ending::Trace { error_event: self.events.id(event) },
            (Fault::LateResponse { .. } | Fault::NoResponse { .. } | Fault::Ltl(_), _) => self.plain_ending(),
            (fault, _) => Ending::MinAcceptance { acceptance: self.events.ids(fault.offers().unwrap_or_default()) },
        }
    }

    fn plain_ending(&self) -> Ending {
        Ending::Trace { error_event: self.events.mention(NO_EVENT) }
    }

    fn component(&self, index: usize, whole: &Ending) -> Behaviour<'a> {
        let component = &self.found.components[index];
        let ending = match (whole, self.offence) {
            (Ending::Trace { .. }, Some(step)) => Ending::Trace { error_event: self.of_component(step, index) },
            (Ending::Trace { .. }, None) => self.plain_ending(),
            (Ending::MinAcceptance { .. }, _) => {
                Ending::MinAcceptance { acceptance: self.events.ids(&component.offers) }
            }
            (Ending::Loop { .. }, _) => whole.clone(),
        };
        let trace = self.steps.iter().map(|step| self.of_component(step, index)).collect();
        Behaviour { states: Some(self.states(index)), ..Behaviour::new(component.name.clone(), ending, trace) }
    }

    /// One more than there are steps.
    fn states(&self, index: usize) -> LazyArray<'a, Cow<'a, str>> {
        let name = |state: &'a Option<Text>| state.as_deref().unwrap_or(UNNAMED);
        let after = move |step: &'a Step| {
            step.changes.iter().find(|change| change.component == index).map_or(UNCHANGED, |change| name(&change.state))
        };
        let first = name(&self.found.components[index].first_state);
        LazyArray::new([first].into_iter().chain(self.steps.iter().map(after)).map(Cow::from))
    }

    fn specification(&self) -> Option<Behaviour<'a>> {
        let name = match (&self.checked.specification, &self.checked.assertion.claim) {
            (Some(specification), _) => format!("normal({specification})"),
            (_, Claim::Property { property: Property::Deterministic | Property::HasTrace(_), .. }) => {
                self.checked.subject.clone()
            }
            _ => return None,
        };
        let ending = match &self.found.fault {
            Fault::Nondeterminism(state) => Ending::Trace { error_event: self.events.id(&state.event) },
            _ => self.plain_ending(),
        };
        let follow =
            |step: &Step| if step.action.is_hidden() { self.events.mention(NO_EVENT) } else { self.seen(step) };
        let trace = self.steps.iter().map(follow).collect();
        let states = self.steps.iter().map(|step| if step.action.is_hidden() { UNCHANGED } else { UNNAMED }.into());
        let states = Some(LazyArray::new([name.clone().into()].into_iter().chain(states)));
        let fault = &self.found.fault;
        let initials = if let Fault::Trace { allows } = fault { Some(self.events.ids(allows)) } else { None };
        let acceptances =
            fault.refusal().map(|refusal| refusal.acceptances.iter().map(|set| self.events.ids(set)).collect());
        Some(Behaviour { states, initials, acceptances, ..Behaviour::new(name, ending, trace) })
    }
}

const UNNAMED: &str = "<unnamed>";
const UNCHANGED: &str = "<unchanged>";
