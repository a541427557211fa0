//! Why a symmetry was not proved, and the words for that.

use super::labels::Exchange;
use super::reader::{LocalValue, MonitoredModel};
use crate::error::Error;
use crate::event::Event;
use crate::property::Specification;

pub type Attempted<T> = Result<T, Hindrance>;

pub enum Hindrance {
    /// This does not map to what it should.
    Asymmetry(Culprit),
    /// Whatever the exchange, the proof cannot be made, for the reason given.
    Unprovable(&'static str),
    Error(Error),
}

#[derive(Clone, Copy, Debug)]
pub enum Culprit {
    /// No component is to the exchanged values what this one is to the others.
    Component(u32),
    /// This state and its counterpart differ, in this event if that is known.
    State(LocalValue, Option<Event>),
    /// The operators above this component, or the sets of the assertion, treat this event of it specially.
    Rule(u32, Option<Event>),
}

impl From<Error> for Hindrance {
    fn from(error: Error) -> Hindrance {
        Hindrance::Error(error)
    }
}

impl From<Culprit> for Hindrance {
    fn from(culprit: Culprit) -> Hindrance {
        Hindrance::Asymmetry(culprit)
    }
}

impl<S: Specification> MonitoredModel<'_, '_, S> {
    fn name(&self, component: u32) -> String {
        match self.leaf(component) {
            Some(leaf) => self.expander.component_name(self.machine.model.network[leaf].term),
            None if component == self.monitor_component() => "the specification".into(),
            None => "an operator above the components".into(),
        }
    }

    pub fn explain(&self, exchange: &Exchange, culprit: Culprit) -> String {
        let event = |event: Option<Event>| {
            event.map_or("its events".into(), |event| format!("`{}`", self.expander.event_name(event)))
        };
        let cause = match culprit {
            Culprit::Component(component) => format!("{} then matches no component", self.name(component)),
            Culprit::State(local, at) => {
                format!("{} then differs from its counterpart in {}", self.name(local.component), event(at))
            }
            Culprit::Rule(component, at) => format!(
                "the assertion, or an operator above {}, then treats {} otherwise",
                self.name(component),
                event(at)
            ),
        };
        format!("{} cannot change places, since {cause}", self.expander.atom_names(&exchange.atoms).join(" and "))
    }
}
