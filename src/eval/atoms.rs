//! Takes an event apart into a shape and the *atoms* in it, the values that a symmetry might permute.
//!
//! An atom is an integer, a truth value, a character or a constructor with no fields. Each lies in a *position*, such as
//! the second field of a channel, or the members of a set in its first. A shape with its atoms determines the event.

use itertools::Itertools;

use super::dot::{DotId, FieldWords};
use super::error::Fallible;
use super::value::Value;
use super::{Evaluator, IndexSet};
use crate::error::Result;
use crate::event::{AtomId, Event, EventParts, Occurrence, PositionId};
use crate::names::ConstructorId;
use crate::stack::with_stack;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Container {
    Dot(Option<ConstructorId>),
    Tuple,
    Sequence,
    Set,
}

/// A shape is a list of these, in preorder.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ShapePart {
    Atom,
    Holding(Container, usize),
    Opaque(Value),
}

#[derive(Default)]
pub(super) struct Atoms {
    values: IndexSet<Value>,
    shapes: IndexSet<Vec<ShapePart>>,
    /// Each with the position of its container, and its place there. All members of a collection have place 0.
    positions: IndexSet<(Option<PositionId>, Container, usize)>,
}

#[derive(Default)]
struct Dissection {
    shape: Vec<ShapePart>,
    occurrences: Vec<Occurrence>,
    /// How many sequences enclose the value in hand.
    sequences: usize,
}

impl Evaluator {
    pub fn event_parts(&mut self, event: Event) -> Result<EventParts> {
        if !event.is_declared() {
            return Ok(EventParts { shape: event.0, occurrences: Box::default() });
        }
        let mut parts = Dissection::default();
        self.dissect_dot(self.dots.of_event(event), None, &mut parts)?;
        let shape = Event::FIRST_DECLARED + self.atoms.shapes.insert_full(parts.shape).0 as u32;
        Ok(EventParts::new(shape, parts.occurrences.into()))
    }

    fn is_atom(&self, value: &Value) -> bool {
        match *value {
            Value::Dot(id) => self.dots[id].length == 0,
            _ => matches!(value, Value::Int(_) | Value::Bool(_) | Value::Char(_)),
        }
    }

    fn dissect_dot(&mut self, id: DotId, at: Option<PositionId>, parts: &mut Dissection) -> Fallible<()> {
        let mut reversed = FieldWords::new();
        self.dots.push_fields(id, 0, &mut reversed);
        let fields = reversed.iter().rev().map(|&word| self.value(word)).collect();
        self.dissect_all(Container::Dot(self.dots[id].head), fields, at, parts)
    }

    fn dissect_all(
        &mut self,
        whole: Container,
        items: Vec<Value>,
        at: Option<PositionId>,
        parts: &mut Dissection,
    ) -> Fallible<()> {
        parts.shape.push(ShapePart::Holding(whole, items.len()));
        parts.sequences += usize::from(whole == Container::Sequence);
        for (place, item) in items.iter().enumerate() {
            let place = if matches!(whole, Container::Sequence | Container::Set) { 0 } else { place };
            let position = PositionId(self.atoms.positions.insert_full((at, whole, place)).0 as u32);
            match self.force(item)? {
                atom if self.is_atom(&atom) => {
                    let atom = AtomId(self.atoms.values.insert_full(atom).0 as u32);
                    parts.shape.push(ShapePart::Atom);
                    parts.occurrences.push(Occurrence { position, atom, is_in_set: whole == Container::Set });
                }
                compound => with_stack(|| self.dissect(compound, position, parts))?,
            }
        }
        parts.sequences -= usize::from(whole == Container::Sequence);
        Ok(())
    }

    fn dissect(&mut self, value: Value, at: PositionId, parts: &mut Dissection) -> Fallible<()> {
        let contents = match &value {
            &Value::Dot(id) => return self.dissect_dot(id, Some(at), parts),
            Value::Tuple(row) => Some((Container::Tuple, row.items.to_vec())),
            Value::Sequence(..) => Some((Container::Sequence, self.elements(&value)?)),
            // The members of one set are known by their position, which sets in a sequence would share.
            _ if value.is_set() && parts.sequences == 0 => {
                let members = self.ordered(&value)?.collect_vec();
                members.iter().all(|member| self.is_atom(member)).then_some((Container::Set, members))
            }
            _ => None,
        };
        let Some((whole, items)) = contents else {
            parts.shape.push(ShapePart::Opaque(value));
            return Ok(());
        };
        self.dissect_all(whole, items, Some(at), parts)
    }

    /// Each as CSP_M, in ascending order.
    pub fn atom_names(&self, atoms: &[AtomId]) -> Vec<String> {
        atoms.iter().map(|atom| &self.atoms.values[atom.index()]).sorted().map(|value| self.brief(value)).collect()
    }

    pub fn channel_of_position(&self, mut position: PositionId) -> &str {
        loop {
            match self.atoms.positions[position.index()] {
                (Some(outer), ..) => position = outer,
                (None, Container::Dot(Some(channel)), _) => return &self.program[channel].name,
                _ => unreachable!("an event begins with a channel"),
            }
        }
    }
}
