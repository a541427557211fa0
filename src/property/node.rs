//! A node of a normal form, laid out for the search that reads it in every state.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use crate::event::Event;
use crate::lts::Edge;

const FEW_EDGES: usize = 4;
const FEW_ACCEPTANCES: usize = 16;
/// Stands for the target of an event that a node does not allow.
pub const NO_NODE: u32 = u32::MAX;

/// One bit for each acceptance of a node.
type AcceptanceSet = SmallVec<[u64; 1]>;

/// What a search reads in every state comes first, and shares a cache line.
#[repr(C, align(64))]
pub struct NormalNode {
    pub divergent: bool,
    /// Sorted by event, with one edge for each.
    pub edges: SmallVec<[Edge; FEW_EDGES]>,
    /// The same by event number, from the first edge's to one past the last's, where that is not much larger.
    window: Box<[u32]>,
    /// What each stable state offers, sorted. Only the minimal sets, where the model cannot see the others.
    pub acceptances: Vec<Vec<Event>>,
    /// Where those are many: the first event of each, or τ for the empty one, with its place. Ascending.
    by_first_event: Box<[(Event, u32)]>,
    pub(super) views: Vec<(AcceptanceSet, u32)>,
}

impl NormalNode {
    pub(super) fn new(edges: SmallVec<[Edge; FEW_EDGES]>, acceptances: Vec<Vec<Event>>, divergent: bool) -> NormalNode {
        let mut window = Vec::new();
        if let (Some(first), Some(last)) = (edges.first(), edges.last())
            && edges.len() > FEW_EDGES
            && last.event.index() - first.event.index() < 8 * edges.len() + 16
        {
            window.resize(last.event.index() - first.event.index() + 2, NO_NODE);
            edges.iter().for_each(|edge| window[edge.event.index() - first.event.index()] = edge.target);
        }
        let indexed = acceptances.iter().filter(|_| acceptances.len() > FEW_ACCEPTANCES);
        let mut by_first_event: Box<[_]> =
            indexed.map(|events| events.first().copied().unwrap_or(Event::TAU)).zip(0..).collect();
        by_first_event.sort_unstable();
        NormalNode { edges, window: window.into(), acceptances, by_first_event, divergent, views: Vec::new() }
    }

    /// The node that follows, or [`NO_NODE`]. The event is hard to predict, so nothing here branches on it.
    #[inline(always)]
    pub fn after(&self, event: Event) -> u32 {
        if let Some(last) = self.window.len().checked_sub(1) {
            return self.window[event.index().wrapping_sub(self.edges[0].event.index()).min(last)];
        }
        let at = self.edges.partition_point(|edge| edge.event < event).min(self.edges.len().wrapping_sub(1));
        self.edges.get(at).map_or(NO_NODE, |edge| select_unpredictable(edge.event == event, edge.target, NO_NODE))
    }

    /// Whether an acceptance that is `wanted` lies within some `events`, for which `offers` is the test.
    #[inline]
    pub fn has_acceptance(
        &self,
        (events, offers): (&[Event], impl Fn(Event) -> bool),
        wanted: impl Fn(&[Event]) -> bool,
    ) -> bool {
        let fits = |acceptance: &Vec<Event>| acceptance.iter().all(|&event| offers(event)) && wanted(acceptance);
        if self.by_first_event.len() <= events.len() {
            return self.acceptances.iter().any(fits);
        }
        [Event::TAU].iter().chain(events).any(|&event| {
            let later = &self.by_first_event[self.by_first_event.partition_point(|&(first, _)| first < event)..];
            later
                .iter()
                .take_while(|&&(first, _)| first == event)
                .any(|&(_, place)| fits(&self.acceptances[place as usize]))
        })
    }

    /// Each view that has been made, after the least offers that select it.
    pub fn known_views(&self) -> Vec<(Vec<Event>, u32)> {
        let offers = |selection: &AcceptanceSet| {
            let selected =
                self.acceptances.iter().enumerate().filter(|(at, _)| selection[at / 64] >> (at % 64) & 1 == 1);
            super::visible(selected.flat_map(|(_, acceptance)| acceptance.iter().copied()))
        };
        self.views.iter().map(|(selection, view)| (offers(selection), *view)).collect()
    }

    pub(super) fn selection(&self, offers: impl Fn(Event) -> bool) -> AcceptanceSet {
        let mut selection = AcceptanceSet::from_elem(0, self.acceptances.len().div_ceil(64));
        for (index, acceptance) in self.acceptances.iter().enumerate() {
            selection[index / 64] |= u64::from(acceptance.iter().all(|&event| offers(event))) << (index % 64);
        }
        selection
    }
}
