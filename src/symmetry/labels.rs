//! Events as their parts, so that values can be exchanged in them. An image need not be an event that exists.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::compile::Expander;
use crate::error::Result;
use crate::event::{AtomId, Event, EventParts, Occurrence, PositionId};
use crate::ids::ids;

ids!(LabelId);

/// Two values, and the positions in which they change places.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exchange {
    /// Ascending.
    pub positions: Vec<PositionId>,
    pub atoms: [AtomId; 2],
}

#[derive(Default)]
pub struct LabelTable {
    parts: IndexSet<EventParts, RandomState>,
    events: Vec<Option<Event>>,
    by_event: Vec<Option<LabelId>>,
}

/// The entry of a table that grows as it is used.
pub fn entry<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        table.resize_with(index + 1, T::default);
    }
    &mut table[index]
}

impl Exchange {
    pub fn image(&self, occurrence: Occurrence) -> AtomId {
        match self.atoms.iter().position(|&atom| atom == occurrence.atom) {
            Some(which) if self.positions.binary_search(&occurrence.position).is_ok() => self.atoms[1 - which],
            _ => occurrence.atom,
        }
    }
}

impl LabelTable {
    #[inline]
    pub fn of(&mut self, event: Event, expander: &mut Expander) -> Result<LabelId> {
        if let Some(known) = self.known(event) {
            return Ok(known);
        }
        let label = self.number(expander.event_parts(event)?);
        *entry(&mut self.events, label.index()) = Some(event);
        Ok(*entry(&mut self.by_event, event.index()).insert(label))
    }

    #[inline]
    pub fn known(&self, event: Event) -> Option<LabelId> {
        *self.by_event.get(event.index())?
    }

    pub fn number(&mut self, parts: EventParts) -> LabelId {
        LabelId(self.parts.insert_full(parts).0 as u32)
    }

    pub fn parts(&self, label: LabelId) -> &EventParts {
        &self.parts[label.index()]
    }

    /// The event, if one with these parts has been met.
    pub fn event(&self, label: LabelId) -> Option<Event> {
        *self.events.get(label.index())?
    }

    pub fn event_with(&self, parts: &EventParts) -> Option<Event> {
        self.event(LabelId(self.parts.get_index_of(parts)? as u32))
    }

    /// The parts of a label, with each atom replaced.
    pub fn mapped(&self, label: LabelId, map: impl Fn(Occurrence) -> AtomId) -> EventParts {
        let EventParts { shape, occurrences } = self.parts(label);
        EventParts::new(*shape, occurrences.iter().map(|&each| Occurrence { atom: map(each), ..each }).collect())
    }
}
