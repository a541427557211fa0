//! A counterexample as FDR divides it: a behaviour of the implementation, and one of the specification beside it.
//!
//! All the traces of one counterexample have the same length, padded where a machine takes no part in a step.

use indexmap::IndexSet;
use serde::Serialize;

use super::View;
use crate::explain::{self, Action, Fault, Step, Text};
use crate::names::{Claim, Property};
use crate::report::Checked;

/// An index into [`Events`].
pub type EventId = usize;
pub const NO_EVENT: EventId = 0;
const TAU: EventId = 1;

/// The numbers of the events of one script, in the order in which counterexamples mention them.
#[derive(Debug)]
pub struct Events {
    names: IndexSet<String>,
    /// Those that were asked for since this was last emptied.
    pub used: IndexSet<EventId>,
    /// Whether the present check is a timed one. In any other, a delay is a run of hidden tocks.
    timed: bool,
}

impl Default for Events {
    fn default() -> Events {
        Events { names: ["0", "τ", "✓"].map(String::from).into(), used: IndexSet::new(), timed: false }
    }
}

impl Events {
    pub fn name(&self, id: EventId) -> &str {
        &self.names[id]
    }

    fn id(&mut self, name: &str) -> EventId {
        let id = self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.to_owned()).0);
        self.mention(id)
    }

    fn mention(&mut self, id: EventId) -> EventId {
        self.used.insert(id);
        id
    }

    fn ids(&mut self, names: &[Text]) -> Vec<EventId> {
        names.iter().map(|name| self.id(name)).collect()
    }

    /// The step as the environment sees it. FDR has no delays, so one becomes an event that no script can declare.
    fn seen(&mut self, step: &Step) -> EventId {
        match (&step.action, step.action.visible()) {
            (Action::Delay(units), _) if self.timed => self.id(&format!("delay({units})")),
            (_, Some(event)) => self.id(event),
            (_, None) => self.mention(TAU),
        }
    }

    fn revealed(&mut self, step: &Step) -> EventId {
        if let Action::Hidden(event) = &step.action { self.id(event) } else { self.seen(step) }
    }

    fn of_component(&mut self, step: &Step, component: usize) -> EventId {
        match step.parts.iter().find(|part| part.component == component) {
            Some(part) => self.id(&part.event),
            None if matches!(step.action, Action::Delay(_)) => self.seen(step),
            None => self.mention(NO_EVENT),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Trace,
    Failure,
    RefinementDivergence,
    Deadlock,
    Divergence,
    Determinism,
}

#[derive(Debug, Serialize)]
pub struct Counterexample {
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specification_behaviour: Option<Behaviour>,
    pub implementation_behaviour: Behaviour,
}

#[derive(Debug, Serialize)]
pub struct Behaviour {
    pub machine_name: String,
    #[serde(flatten)]
    pub ending: Ending,
    pub trace: Vec<EventId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revealed_trace: Option<Vec<EventId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initials: Option<Vec<EventId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acceptances: Option<Vec<Vec<EventId>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_behaviours: Option<Vec<Behaviour>>,
}

/// What a machine does at the end of its trace.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Ending {
    Trace { error_event: EventId },
    MinAcceptance { acceptance: Vec<EventId> },
    Loop { loop_start: usize },
}

impl Behaviour {
    fn new(machine_name: String, ending: Ending, trace: Vec<EventId>) -> Behaviour {
        let (revealed_trace, states, initials, acceptances, child_behaviours) = Default::default();
        Behaviour { machine_name, ending, trace, revealed_trace, states, initials, acceptances, child_behaviours }
    }
}

/// The counterexample of a check, if it has one and the view wants it.
pub fn divide(checked: &Checked, view: View, events: &mut Events) -> Option<Counterexample> {
    let found = checked.outcome.counterexample.as_ref().filter(|_| !view.brief)?;
    events.timed = checked.outcome.timed;
    let offence = found.offending_step().filter(|_| found.fault != Fault::Termination);
    let (steps, offence) = found.steps.split_at(offence.unwrap_or(found.steps.len()));
    let mut division = Division { checked, found, steps, offence: offence.first(), events };
    let implementation_behaviour = division.implementation(view);
    Some(Counterexample {
        kind: division.kind(),
        specification_behaviour: division.specification(),
        implementation_behaviour,
    })
}

struct Division<'a> {
    checked: &'a Checked,
    found: &'a explain::Counterexample,
    /// The run up to the `offence`, which is the step that the specification cannot follow.
    steps: &'a [Step],
    offence: Option<&'a Step>,
    events: &'a mut Events,
}

impl Division<'_> {
    fn kind(&self) -> Kind {
        match (&self.checked.assertion.claim, &self.found.fault) {
            (Claim::Property { property, .. }, fault) => match (property, fault) {
                (Property::DeadlockFree | Property::TimelockFree, _) => Kind::Deadlock,
                (Property::DivergenceFree | Property::ZenoFree, _) => Kind::Divergence,
                (Property::Deterministic, _) => Kind::Determinism,
                (_, Fault::Divergence) => Kind::RefinementDivergence,
                (_, Fault::RefusedEvent(_)) => Kind::Failure,
                _ => Kind::Trace,
            },
            (_, Fault::Trace { .. } | Fault::RefusalTrace(_)) => Kind::Trace,
            (_, Fault::Divergence) => Kind::RefinementDivergence,
            _ => Kind::Failure,
        }
    }

    fn implementation(&mut self, view: View) -> Behaviour {
        let trace = self.steps.iter().map(|step| self.events.seen(step)).collect();
        let mut behaviour = Behaviour::new(self.checked.subject.clone(), self.ending(), trace);
        if view.reveal_taus {
            behaviour.revealed_trace = Some(self.steps.iter().map(|step| self.events.revealed(step)).collect());
        }
        if self.found.components.len() == 1 && !self.found.is_outline() {
            behaviour.states = Some(self.states(0));
        }
        if view.divide {
            let known = if self.found.is_outline() { 0 } else { self.found.components.len() };
            let children = (0..known).map(|index| self.component(index, &behaviour.ending));
            behaviour.child_behaviours = Some(children.collect());
        }
        behaviour
    }

    fn ending(&mut self) -> Ending {
        if let Some(loop_start) = self.found.loop_start {
            return Ending::Loop { loop_start };
        }
        let offers: &[Text] = match (&self.found.fault, self.offence) {
            (_, Some(step)) => return Ending::Trace { error_event: self.events.seen(step) },
            (Fault::MissingEvent { event }, _) => return Ending::Trace { error_event: self.events.id(event) },
            (Fault::LateResponse { .. } | Fault::NoResponse { .. }, _) => return self.plain_ending(),
            (Fault::Refusal(refusal), _) => &refusal.offers,
            (Fault::Revival(state) | Fault::Nondeterminism(state) | Fault::RefusedEvent(state), _) => &state.offers,
            _ => &[],
        };
        Ending::MinAcceptance { acceptance: self.events.ids(offers) }
    }

    fn plain_ending(&mut self) -> Ending {
        Ending::Trace { error_event: self.events.mention(NO_EVENT) }
    }

    fn component(&mut self, index: usize, whole: &Ending) -> Behaviour {
        let component = &self.found.components[index];
        let ending = match (whole, self.offence) {
            (Ending::Trace { .. }, Some(step)) => Ending::Trace { error_event: self.events.of_component(step, index) },
            (Ending::Trace { .. }, None) => self.plain_ending(),
            (Ending::MinAcceptance { .. }, _) => {
                Ending::MinAcceptance { acceptance: self.events.ids(&component.offers) }
            }
            (Ending::Loop { .. }, _) => whole.clone(),
        };
        let trace = self.steps.iter().map(|step| self.events.of_component(step, index)).collect();
        Behaviour { states: Some(self.states(index)), ..Behaviour::new(component.name.clone(), ending, trace) }
    }

    /// One more than there are steps.
    fn states(&self, index: usize) -> Vec<String> {
        let name = |state: &Option<Text>| state.as_deref().unwrap_or(UNNAMED).to_owned();
        let after = |step: &Step| match step.changes.iter().find(|change| change.component == index) {
            Some(change) => name(&change.state),
            None => UNCHANGED.to_owned(),
        };
        [name(&self.found.components[index].first_state)].into_iter().chain(self.steps.iter().map(after)).collect()
    }

    fn specification(&mut self) -> Option<Behaviour> {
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
            |step: &Step| if step.action.is_hidden() { self.events.mention(NO_EVENT) } else { self.events.seen(step) };
        let trace: Vec<_> = self.steps.iter().map(follow).collect();
        let states = trace.iter().map(|&event| if event == NO_EVENT { UNCHANGED } else { UNNAMED }.to_owned());
        let states = Some([name.clone()].into_iter().chain(states).collect());
        let mut behaviour = Behaviour { states, ..Behaviour::new(name, ending, trace) };
        match &self.found.fault {
            Fault::Trace { allows } => behaviour.initials = Some(self.events.ids(allows)),
            Fault::Refusal(refusal) | Fault::RefusalTrace(refusal) | Fault::TimewiseRefusal(refusal) => {
                behaviour.acceptances = Some(refusal.acceptances.iter().map(|set| self.events.ids(set)).collect());
            }
            _ => {}
        }
        Some(behaviour)
    }
}

const UNNAMED: &str = "<unnamed>";
const UNCHANGED: &str = "<unchanged>";
