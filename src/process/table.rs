//! The transition table of one term, filled in as far as it is needed.

use std::num::NonZeroU64;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Moves, Reading, Semantics};
use crate::eval::{Error, Result, TermId};
use crate::event::Event;
use crate::limits::Limit;
use crate::lts::{self, Edge, Lts};

/// A state costs as much as it is deep, so one that nests for ever would use up time long before memory.
const MAX_NESTING: usize = 25_000;
const PAGE: usize = 8;
const NO_STATE: u32 = u32::MAX;

/// State 0 is always the terminated process, which is also how a machine marks a leaf that is not running.
#[derive(Clone, Debug)]
pub struct Table {
    pub reading: Reading,
    pub initial: u32,
    /// For each state, one term that it stands for.
    terms: Vec<TermId>,
    /// The state of each term, in pages. Terms made together are numbered together, so this spares cache misses.
    states: HashMap<u32, [u32; PAGE]>,
    rows: Vec<Option<Row>>,
    edges: Vec<Edge>,
    /// Whether no expansion can add a state or an edge. The states that have no row then fail, or were left out.
    closed: bool,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    start: u32,
    end: u32,
    /// Holds the [`event_bit`] of each edge, so that most events that are not on offer need no search.
    events: NonZeroU64,
}

#[inline]
fn event_bit(event: Event) -> u64 {
    1 << (event.0.wrapping_mul(0x9E37_79B9) >> 26)
}

/// Buffers for expanding states.
#[derive(Default)]
pub struct Workspace {
    moves: Moves,
    transitions: Vec<(Event, TermId)>,
    edges: Vec<Edge>,
}

impl Table {
    /// A table in which only the terminated state has its row.
    pub fn new(settled: TermId, reading: Reading) -> Table {
        let (terms, states) = (Vec::new(), HashMap::new());
        let mut table =
            Table { reading, initial: 0, terms, states, rows: Vec::new(), edges: Vec::new(), closed: false };
        table.add_state(TermId::TERMINATED);
        table.rows[0] = Some(Row { start: 0, end: 0, events: NonZeroU64::MIN });
        table.initial = table.add_state(settled);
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
            .map_err(|_| Error::Limit(Limit::Capacity, "the transitions of a component".into()))?;
        let events = edges.iter().fold(NonZeroU64::MIN, |events, edge| events | event_bit(edge.event));
        self.edges.append(edges);
        self.rows[state as usize] = Some(Row { start, end, events });
        Ok(())
    }

    /// Takes its row away from a state again.
    pub fn forget(&mut self, state: u32) {
        self.rows[state as usize] = None;
    }

    pub fn expand(&mut self, semantics: &mut Semantics, state: u32, workspace: &mut Workspace) -> Result<()> {
        let Workspace { moves, transitions, edges } = workspace;
        transitions.clear();
        semantics.transitions(self.term(state), self.reading, moves, transitions)?;
        if moves.nesting() > MAX_NESTING {
            return Err(Error::Limit(
                Limit::Capacity,
                "the nesting of a process that recurses through an operator".into(),
            ));
        }
        edges.extend(transitions.iter().map(|&(event, target)| Edge { event, target: self.add_state(target) }));
        self.set_edges(state, edges)
    }

    /// Expands states, other than those to `leave`, until there are no more or `fuel` runs out.
    ///
    /// The whole process may never reach them, so a state whose evaluation fails just stays without a row.
    pub fn look_ahead(
        &mut self,
        semantics: &mut Semantics,
        fuel: Option<u64>,
        mut leave: impl FnMut(&Semantics, TermId) -> bool,
    ) -> Result<()> {
        let outer_fuel = semantics.evaluator.set_fuel(fuel);
        let mut workspace = Workspace::default();
        let mut expand_all = || {
            let mut state = 0;
            while (state as usize) < self.state_count() {
                if !self.is_expanded(state) && !leave(semantics, self.term(state)) {
                    match self.expand(semantics, state, &mut workspace) {
                        Err(Error::Script(_) | Error::Imprecise { .. }) => {}
                        other => other?,
                    }
                }
                state += 1;
            }
            Ok(())
        };
        let result = expand_all();
        semantics.evaluator.set_fuel(outer_fuel);
        self.closed = result.is_ok();
        result.or_else(|error| if matches!(error, Error::Fuel) { Ok(()) } else { Err(error) })
    }

    /// Declares that no state will be added. For tables that are filled by [`Table::set_edges`].
    pub fn close(&mut self) {
        self.closed = true;
    }

    /// Merges the strongly bisimilar states of a closed table.
    /// The terminated state, and each state without a row, is kept apart from all others.
    pub fn minimise(&mut self, semantics: &Semantics) -> Result<()> {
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
        let classes = lts::strong_classes(&graph, &partition, semantics.evaluator.limits())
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

impl Semantics {
    /// The table of a term that an earlier machine left for later ones.
    pub fn shared_table(&self, term: TermId, reading: Reading) -> Option<Arc<Table>> {
        self.tables.get(&(term, reading)).cloned()
    }

    pub fn share_table(&mut self, term: TermId, table: Arc<Table>) {
        self.tables.insert((term, table.reading), table);
    }
}
