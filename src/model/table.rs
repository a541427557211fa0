//! The transition table of one term, filled in as far as it is needed.

use std::num::NonZeroU64;
use std::ops::Range;

use hashbrown::HashMap;

use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::Limits;
use crate::lts::{self, Edge, Lts};
use crate::term::{Context, TermId};

const PAGE: usize = 8;
const NO_STATE: u32 = u32::MAX;

/// State 0 is always the terminated process, which is also how a model marks a leaf that is not running.
#[derive(Clone, Debug)]
pub struct Table {
    pub context: Context,
    pub initial: u32,
    /// For each state, one term that it stands for.
    terms: Vec<TermId>,
    /// The state of each term, in pages. Terms made together are numbered together, so this spares cache misses.
    states: HashMap<u32, [u32; PAGE]>,
    rows: Vec<Option<TableRow>>,
    edges: Vec<Edge>,
    /// Whether no expansion can add a state or an edge. The states that have no row then fail, or were left out.
    closed: bool,
}

#[derive(Clone, Copy, Debug)]
struct TableRow {
    start: u32,
    end: u32,
    /// Holds the [`event_bit`] of each edge, so that most events that are not on offer need no search.
    events: NonZeroU64,
}

#[inline]
fn event_bit(event: Event) -> u64 {
    1 << (event.0.wrapping_mul(0x9E37_79B9) >> 26)
}

impl Table {
    /// A table in which only the terminated state has its row.
    pub fn new(head_normal: TermId, context: Context) -> Table {
        let (terms, states) = (Vec::new(), HashMap::new());
        let mut table =
            Table { context, initial: 0, terms, states, rows: Vec::new(), edges: Vec::new(), closed: false };
        table.add_state(TermId::TERMINATED);
        table.rows[0] = Some(TableRow { start: 0, end: 0, events: NonZeroU64::MIN });
        table.initial = table.add_state(head_normal);
        table
    }

    pub fn state_count(&self) -> usize {
        self.terms.len()
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn term(&self, state: u32) -> TermId {
        self.terms[state as usize]
    }

    pub fn state(&self, term: TermId) -> Option<u32> {
        self.states
            .get(&(term.0 / PAGE as u32))
            .map(|page| page[term.index() % PAGE])
            .filter(|&state| state != NO_STATE)
    }

    #[inline]
    pub fn is_expanded(&self, state: u32) -> bool {
        self.rows[state as usize].is_some()
    }

    pub fn unexpanded(&self) -> impl Iterator<Item = u32> {
        (0..self.state_count() as u32).filter(|&state| !self.is_expanded(state))
    }

    /// Sorted by event. Empty until the state is expanded.
    #[inline]
    pub fn edges(&self, state: u32) -> &[Edge] {
        self.rows[state as usize].map_or(&[], |row| &self.edges[row.start as usize..row.end as usize])
    }

    #[inline]
    pub fn edges_by(&self, state: u32, event: Event) -> &[Edge] {
        let edges = self.edges(state);
        let edges = &edges[edges.partition_point(|edge| edge.event < event)..];
        &edges[..edges.iter().take_while(|edge| edge.event == event).count()]
    }

    /// Where [`Table::edges_by`] lie among [`Table::all_edges`].
    #[inline]
    pub fn edge_range(&self, state: u32, event: Event) -> Range<u32> {
        let Some(row) = self.rows[state as usize].filter(|row| row.events.get() & event_bit(event) != 0) else {
            return 0..0;
        };
        let edges = self.edges(state);
        let start = edges.partition_point(|edge| edge.event < event);
        let count = edges[start..].iter().take_while(|edge| edge.event == event).count();
        row.start + start as u32..row.start + (start + count) as u32
    }

    #[inline]
    pub fn offers(&self, state: u32, event: Event) -> bool {
        self.rows[state as usize].is_some_and(|row| row.events.get() & event_bit(event) != 0)
            && self.edges(state).binary_search_by_key(&event, |edge| edge.event).is_ok()
    }

    /// The edges of all expanded states, in no set order.
    pub fn all_edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The state of `term`, which is added without a row if it is new.
    pub fn add_state(&mut self, term: TermId) -> u32 {
        let state = &mut self.states.entry(term.0 / PAGE as u32).or_insert([NO_STATE; PAGE])[term.index() % PAGE];
        if *state == NO_STATE {
            *state = self.terms.len() as u32;
            self.terms.push(term);
            self.rows.push(None);
        }
        *state
    }

    /// Gives a state its row. `edges` may come in any order, and is left empty.
    pub fn set_edges(&mut self, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        edges.sort_unstable();
        edges.dedup();
        let start = self.edges.len() as u32;
        let end = u32::try_from(self.edges.len() + edges.len())
            .map_err(|_| Error::too_many("the transitions of a component"))?;
        let events = edges.iter().fold(NonZeroU64::MIN, |events, edge| events | event_bit(edge.event));
        self.edges.append(edges);
        self.rows[state as usize] = Some(TableRow { start, end, events });
        Ok(())
    }

    /// Takes its row away from a state again.
    pub fn forget(&mut self, state: u32) {
        self.rows[state as usize] = None;
    }

    /// Declares that no state will be added.
    pub fn close(&mut self) {
        self.closed = true;
    }

    /// Merges the strongly bisimilar states of a closed table.
    /// The terminated state, and each state without a row, is kept apart from all others.
    pub fn minimise(&mut self, limits: &Limits) -> Result<()> {
        debug_assert!(self.closed);
        let (mut graph, mut row) = (Lts::default(), Vec::new());
        let mut partition = Vec::with_capacity(self.state_count());
        let mut apart = 1;
        for state in 0..self.state_count() as u32 {
            row.extend_from_slice(self.edges(state));
            graph.push_state(&mut row);
            apart += u32::from(!self.is_expanded(state));
            partition.push(if self.is_expanded(state) { state.min(1) } else { apart });
        }
        let classes = lts::strong_classes(&graph, &partition, limits)
            .map_err(|limit| Error::Limit(limit, "the states of a component".into()))?;
        let (terms, rows) = (std::mem::take(&mut self.terms), std::mem::take(&mut self.rows));
        self.edges.clear();
        for (state, &class) in classes.iter().enumerate() {
            if class as usize == self.terms.len() {
                self.terms.push(terms[state]);
                self.rows.push(None);
                if rows[state].is_some() {
                    let edges = graph.edges(state as u32).iter();
                    row.extend(edges.map(|edge| Edge { event: edge.event, target: classes[edge.target as usize] }));
                    self.set_edges(class, &mut row)?;
                }
            }
        }
        let known = self.states.values_mut().flatten().filter(|state| **state != NO_STATE);
        known.for_each(|state| *state = classes[*state as usize]);
        self.initial = classes[self.initial as usize];
        Ok(())
    }
}
