//! The distinct lists of events among the rows of a table.
//!
//! A large component has far fewer of these than it has states, and which rules a state takes part in follows from its
//! list alone. So rules are derived, indexed and tabulated once for each list.

use std::ops::Range;

use smallvec::SmallVec;

use crate::event::Event;
use crate::hash_index::HashIndex;
use crate::ids::ids;
use crate::intrinsics::prefetch;
use crate::lts::Edge;

/// So many lists stay in the processor's cache by themselves.
const CACHED_LISTS: usize = 256;

ids!(
    /// The events of a row, ascending, with one for each edge.
    InitialsId
);

impl InitialsId {
    /// Those of a state that has no row yet. They are empty, but no row has this number.
    pub const UNKNOWN: InitialsId = InitialsId(0);
}

#[derive(Clone, Debug)]
pub struct Initials {
    lists: Vec<EventList>,
    events: Vec<Event>,
    numbers: HashIndex,
}

#[derive(Clone, Copy, Debug, Default)]
struct EventList {
    start: u32,
    len: u32,
    /// Holds the [`event_bit`] of each event, so that most of those that are absent need no search.
    filter: u64,
}

#[inline]
fn event_bit(event: Event) -> u64 {
    1 << (event.0.wrapping_mul(0x9E37_79B9) >> 26)
}

/// It does not depend on the order of the events, so it is known before they are sorted.
#[inline]
fn hash(events: impl Iterator<Item = Event>) -> u64 {
    let scatter = |event: Event| {
        let spread = (u64::from(event.0) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (spread ^ spread >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
    };
    events.map(scatter).fold(0, u64::wrapping_add)
}

impl Default for Initials {
    fn default() -> Initials {
        Initials { lists: vec![EventList::default()], events: Vec::new(), numbers: HashIndex::default() }
    }
}

impl Initials {
    /// One more than the greatest number.
    pub fn count(&self) -> usize {
        self.lists.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = InitialsId> + use<> {
        (1..self.count() as u32).map(InitialsId)
    }

    /// The events of all the lists, one list after another.
    pub fn all_events(&self) -> &[Event] {
        &self.events
    }

    #[inline]
    pub fn len(&self, id: InitialsId) -> u32 {
        self.lists[id.index()].len
    }

    #[inline]
    pub fn events(&self, id: InitialsId) -> &[Event] {
        let list = self.lists[id.index()];
        &self.events[list.start as usize..][..list.len as usize]
    }

    /// Where in the list `event` is.
    #[inline]
    pub fn positions(&self, id: InitialsId, event: Event) -> Range<u32> {
        if self.lists[id.index()].filter & event_bit(event) == 0 {
            return 0..0;
        }
        let events = self.events(id);
        let start = events.partition_point(|&other| other < event);
        start as u32..(start + events[start..].iter().take_while(|&&other| other == event).count()) as u32
    }

    /// Brings into the cache what numbering these lists will read, so that the waits for memory overlap.
    pub fn prefetch(&self, lists: impl Iterator<Item = impl Iterator<Item = Event>>) {
        if self.count() <= CACHED_LISTS {
            return;
        }
        let hashes: SmallVec<[u64; 16]> = lists.map(hash).inspect(|&hash| self.numbers.prefetch(hash)).collect();
        let likely = hashes.iter().filter_map(|&hash| self.numbers.find(hash, |_| true)).map(|id| id as usize);
        let likely: SmallVec<[usize; 16]> = likely.inspect(|&id| prefetch(&self.lists, id)).collect();
        for EventList { start, len, .. } in likely.into_iter().map(|id| self.lists[id]) {
            prefetch(&self.events, start as usize);
            prefetch(&self.events, (start + len.saturating_sub(1)) as usize);
        }
    }

    /// The number of the events of these sorted edges. `None` if there is no room for more.
    pub fn number(&mut self, edges: &[Edge]) -> Option<InitialsId> {
        let wanted = || edges.iter().map(|edge| edge.event);
        let hashed = hash(wanted());
        let differences = |events: &[Event]| events.iter().zip(edges).fold(0, |all, (a, b)| all | a.0 ^ b.event.0);
        let is_wanted = |id| self.len(id) as usize == edges.len() && differences(self.events(id)) == 0;
        if let Some(id) = self.numbers.find(hashed, |id| is_wanted(InitialsId(id))) {
            return Some(InitialsId(id));
        }
        u32::try_from(self.events.len() + edges.len()).ok()?;
        let (id, start) = (InitialsId(self.count() as u32), self.events.len() as u32);
        let filter = wanted().fold(0, |filter, event| filter | event_bit(event));
        self.lists.push(EventList { start, len: edges.len() as u32, filter });
        self.events.extend(wanted());
        let mut numbers = std::mem::take(&mut self.numbers);
        numbers.insert(id.0, hashed, || (1..id.0).map(|id| (id, hash(self.events(InitialsId(id)).iter().copied()))));
        self.numbers = numbers;
        Some(id)
    }
}
