//! Inputs that stay symbolic: their events are known, but what follows one is worked out only when it is asked for.
//!
//! `CELL(v) = write?w -> CELL(w)` then costs nothing for the values that no partner writes. This applies to an input
//! that ends its prefix and matches anything. Its events do not depend on the state, so they are listed only once.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::Evaluator;
use super::code::{FieldStep, Matcher};
use super::dot::DotId;
use super::error::Fallible;
use super::field::InputWidth;
use super::generator::Order;
use super::value::{Value, ValueForm};
use crate::event::Event;
use crate::ids::ids;

ids!(InputId);

/// Which offers of a menu are wanted.
pub enum Listing<'a> {
    All,
    Only(Event),
    /// All but those of some inputs, which are named instead.
    Symbolic(&'a mut SymbolicInputs),
}

#[derive(Default)]
pub struct SymbolicInputs {
    /// An input of fewer values is listed, and so is one of `listed`.
    pub least_width: usize,
    pub listed: HashSet<InputId>,
    /// Those that were left out.
    pub found: Vec<InputId>,
}

struct InputValues {
    /// Ascending.
    events: Arc<[Event]>,
    /// For each event, the value taken and the whole dotted value.
    values: Box<[(Value, DotId)]>,
}

/// What an input draws from, after its prefix.
#[derive(PartialEq, Eq, Hash)]
enum Domain {
    Field(InputWidth),
    Set(Value),
}

#[derive(Default)]
pub(super) struct Inputs {
    /// `None` for a set that has been met only once. Many are met only once, since they depend on the state.
    ids: HashMap<(DotId, Domain), Option<InputId>>,
    /// Those of buffers, by their pairs. The value taken is the event that is given later.
    of_buffers: HashMap<Value, Option<InputId>>,
    all: Vec<InputValues>,
}

impl FieldStep {
    /// The pattern of an input that takes every value.
    pub(super) fn irrefutable(&self) -> Option<&Matcher> {
        match self {
            FieldStep::Input(pattern @ (Matcher::Any | Matcher::Bind(_)), ..)
            | FieldStep::Restricted(pattern @ (Matcher::Any | Matcher::Bind(_)), _) => Some(pattern),
            _ => None,
        }
    }
}

impl Evaluator {
    pub fn input_events(&self, input: InputId) -> &Arc<[Event]> {
        &self.inputs.all[input.index()].events
    }

    /// The value that an input takes in `event`, with the whole dotted value, if it has that event.
    pub(super) fn input_value(&self, input: InputId, event: Event) -> Option<(Value, DotId)> {
        let InputValues { events, values } = &self.inputs.all[input.index()];
        events.binary_search(&event).ok().map(|at| values[at].clone())
    }

    /// The input that `step` makes after `begun`, if it has `least_width` values or more and can stay symbolic.
    pub(super) fn input(&mut self, step: &FieldStep, begun: DotId, least_width: usize) -> Fallible<Option<InputId>> {
        let domain = match step {
            &FieldStep::Input(_, width, _) if !self.dots[begun].complete => Domain::Field(width),
            FieldStep::Restricted(_, set) => match self.eval_set(set)? {
                set if set.form() == ValueForm::Lazy => return Ok(None),
                set if self.size(&set)?.is_at_most(least_width.saturating_sub(1) as u64) => return Ok(None),
                set => Domain::Set(set),
            },
            _ => return Ok(None),
        };
        let key = (begun, domain);
        let id = match (self.inputs.ids.get(&key), step) {
            (Some(&Some(id)), _) => id,
            (None, FieldStep::Restricted(..)) => return Ok(*self.inputs.ids.entry(key).or_insert(None)),
            // Listing it in the usual way finds any error again, and says where it is.
            _ => match self.add_input(step, begun) {
                Ok(id) => *self.inputs.ids.entry(key).or_default().insert(id),
                Err(fault) => return self.defer(fault).map(|_| None),
            },
        };
        Ok(Some(id).filter(|&id| self.input_events(id).len() >= least_width))
    }

    /// The same for the first events of a buffer's `pairs`.
    pub(super) fn buffer_input(&mut self, pairs: &Value, least_width: usize) -> Fallible<Option<InputId>> {
        if !self.inputs.of_buffers.contains_key(pairs) {
            let choice =
                |[taken, given]: [Value; 2]| if let Value::Dot(taken) = taken { Some((given, taken)) } else { None };
            let choices = self.as_pairs(pairs)?.into_iter().map(choice).collect::<Option<Vec<_>>>();
            let added = choices.map(|choices| self.add_choices(choices)).transpose();
            let id = added.or_else(|fault| self.defer(fault).map(|_| None))?;
            self.inputs.of_buffers.insert(pairs.clone(), id);
        }
        Ok(self.inputs.of_buffers[pairs].filter(|&id| self.input_events(id).len() >= least_width))
    }

    fn add_input(&mut self, step: &FieldStep, begun: DotId) -> Fallible<InputId> {
        let choices = match step {
            &FieldStep::Input(_, width, _) => self.choices(begun, width)?.to_vec(),
            FieldStep::Restricted(_, set) => {
                let members = self.draw(set, Order::Script)?;
                members.map(|member| Ok((member.clone(), self.extend_by(begun, &member)?))).collect::<Fallible<_>>()?
            }
            _ => unreachable!("it is an input"),
        };
        self.add_choices(choices)
    }

    fn add_choices(&mut self, choices: Vec<(Value, DotId)>) -> Fallible<InputId> {
        self.spend(choices.len(), "the offers of a prefix")?;
        let with_event = |choice: (Value, DotId)| Ok((self.dot_event(choice.1)?, choice));
        let mut offers = choices.into_iter().map(with_event).collect::<Fallible<Vec<_>>>()?;
        offers.sort_by_key(|offer| offer.0);
        let (events, values): (Vec<_>, Vec<_>) = offers.into_iter().unzip();
        self.inputs.all.push(InputValues { events: events.into(), values: values.into() });
        Ok(InputId(self.inputs.all.len() as u32 - 1))
    }
}
