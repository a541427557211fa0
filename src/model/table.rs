//! The transition table of one term, filled in as far as it is needed.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::initials::{Initials, InitialsId};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::Limits;
use crate::lts::{self, Edge, Lts};
use crate::term::{Context, TermId, TermMap};

/// State 0 is always the terminated process, which is also how a model marks a leaf that is not running.
#[derive(Clone, Debug)]
pub struct Table {
    pub context: Context,
    pub initial: u32,
    /// For each state, one term that it stands for.
    terms: Vec<TermId>,
    states: TermMap,
    rows: Vec<TableRow>,
    edges: Vec<Edge>,
    initials: Initials,
    /// The events of each *symbolic input* of some states, ascending. A row has no edge by any of them.
    inputs: HashMap<u32, Box<[Arc<[Event]>]>>,
    /// Where the edges by such an event are, once a partner has asked for them.
    input_edges: HashMap<(u32, Event), Range<u32>>,
    /// Whether no expansion can add a state or an edge. The states that have no row then fail, or were left out.
    closed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct TableRow {
    /// Where its edges begin among [`Table::all_edges`].
    pub start: u32,
    pub initials: InitialsId,
}

const UNEXPANDED: TableRow = TableRow { start: 0, initials: InitialsId::UNKNOWN };

fn too_many_edges() -> Error {
    Error::too_many("the transitions of a component")
}

impl Table {
    /// A table in which only the terminated state has its row.
    pub fn new(head_normal: TermId, context: Context) -> Table {
        let (terms, states, rows, edges, initials, inputs, input_edges) = Default::default();
        let (initial, closed) = (0, false);
        let mut table = Table { context, initial, terms, states, rows, edges, initials, inputs, input_edges, closed };
        table.add_state(TermId::TERMINATED);
        table.set_edges(0, &mut Vec::new()).expect("there is room for no edges");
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
        self.states.get(term)
    }

    #[inline]
    pub fn row(&self, state: u32) -> TableRow {
        self.rows[state as usize]
    }

    pub fn initials(&self) -> &Initials {
        &self.initials
    }

    #[inline]
    pub fn is_expanded(&self, state: u32) -> bool {
        self.row(state).initials != InitialsId::UNKNOWN
    }

    pub fn unexpanded(&self) -> impl Iterator<Item = u32> {
        (0..self.state_count() as u32).filter(|&state| !self.is_expanded(state))
    }

    /// Sorted by event, and without those of symbolic inputs. Empty until the state is expanded.
    #[inline]
    pub fn edges(&self, state: u32) -> &[Edge] {
        let row = self.row(state);
        &self.edges[row.start as usize..][..self.initials.len(row.initials) as usize]
    }

    #[inline]
    pub fn edges_by(&self, state: u32, event: Event) -> &[Edge] {
        let range = self.edge_range(state, event);
        &self.edges[range.start as usize..range.end as usize]
    }

    /// Where the edges by `event` lie among [`Table::all_edges`], unless the state [`Table::lacks_edges`] by it.
    #[inline]
    pub fn edge_range(&self, state: u32, event: Event) -> Range<u32> {
        let row = self.row(state);
        let positions = self.initials.positions(row.initials, event);
        if positions.is_empty() && self.has_inputs() {
            return self.input_edges.get(&(state, event)).cloned().unwrap_or_default();
        }
        row.start + positions.start..row.start + positions.end
    }

    #[inline]
    pub fn offers(&self, state: u32, event: Event) -> bool {
        !self.initials.positions(self.row(state).initials, event).is_empty()
            || self.has_inputs() && self.is_input(state, event)
    }

    /// Whether any state has a symbolic input.
    #[inline]
    pub fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    pub fn has_inputs_in(&self, state: u32) -> bool {
        self.inputs.contains_key(&state)
    }

    fn is_input(&self, state: u32, event: Event) -> bool {
        self.inputs.get(&state).is_some_and(|inputs| inputs.iter().any(|events| events.binary_search(&event).is_ok()))
    }

    /// Whether a symbolic input of `state` offers `event`, and where that leads is not yet known.
    pub fn lacks_edges(&self, state: u32, event: Event) -> bool {
        self.is_input(state, event) && !self.input_edges.contains_key(&(state, event))
    }

    /// The edges of all expanded states, in no set order.
    pub fn all_edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The state of `term`, which is added without a row if it is new.
    #[inline]
    pub fn add_state(&mut self, term: TermId) -> u32 {
        self.states.get_or_insert_with(term, || {
            self.terms.push(term);
            self.rows.push(UNEXPANDED);
            self.terms.len() as u32 - 1
        })
    }

    /// Gives a state its row. `edges` may come in any order, and is left empty.
    pub fn set_edges(&mut self, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        let range = self.append(edges)?;
        let initials = self.initials.number(&self.edges[range.start as usize..]).ok_or_else(too_many_edges)?;
        self.rows[state as usize] = TableRow { start: range.start, initials };
        Ok(())
    }

    /// Says which symbolic inputs a state has. Its row must have no edge by their events.
    pub fn set_inputs(&mut self, state: u32, inputs: Box<[Arc<[Event]>]>) {
        if !inputs.is_empty() {
            self.inputs.insert(state, inputs);
        } else if self.has_inputs() && self.inputs.remove(&state).is_some() && !self.has_inputs() {
            self.input_edges = HashMap::new();
        }
    }

    /// The states that have any, ascending.
    pub fn states_with_inputs(&self) -> Vec<u32> {
        self.inputs.keys().copied().sorted_unstable().collect()
    }

    /// Gives a state all its edges by one event of a symbolic input.
    pub fn set_input_edges(&mut self, state: u32, event: Event, edges: &mut Vec<Edge>) -> Result<()> {
        let range = self.append(edges)?;
        self.input_edges.insert((state, event), range);
        Ok(())
    }

    fn append(&mut self, edges: &mut Vec<Edge>) -> Result<Range<u32>> {
        edges.sort_unstable_by_key(|edge| edge.packed());
        edges.dedup();
        let start = self.edges.len() as u32;
        let end = u32::try_from(self.edges.len() + edges.len()).map_err(|_| too_many_edges())?;
        self.edges.append(edges);
        Ok(start..end)
    }

    /// Takes its row away from a state again.
    pub fn forget(&mut self, state: u32) {
        self.rows[state as usize] = UNEXPANDED;
        self.inputs.remove(&state);
    }

    /// Frees all edges. `expanded` must hold every state that has any, and those are left without a row.
    pub fn evict(&mut self, expanded: &[u32]) {
        debug_assert!(!self.closed && !self.has_inputs());
        expanded.iter().for_each(|&state| self.rows[state as usize] = UNEXPANDED);
        let used = self.edges.len();
        self.edges.clear();
        self.edges.shrink_to(2 * used);
        self.rows[0].start = 0;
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
        let (mut partition, mut apart) = (Vec::with_capacity(self.state_count()), 1);
        for state in 0..self.state_count() as u32 {
            row.extend_from_slice(self.edges(state));
            graph.push_state(&mut row);
            apart += u32::from(!self.is_expanded(state));
            partition.push(if self.is_expanded(state) { state.min(1) } else { apart });
        }
        let classes = lts::strong_classes(&graph, &partition, limits)
            .map_err(|limit| Error::Limit(limit, "the states of a component".into()))?;
        if classes.last() == Some(&(self.state_count() as u32 - 1)) {
            return Ok(());
        }
        let (terms, rows) = (std::mem::take(&mut self.terms), std::mem::take(&mut self.rows));
        (self.edges, self.initials) = Default::default();
        for (state, &class) in classes.iter().enumerate() {
            if class as usize == self.terms.len() {
                self.terms.push(terms[state]);
                self.rows.push(UNEXPANDED);
                if rows[state].initials != InitialsId::UNKNOWN {
                    row.extend(graph.edges(state as u32).iter().map(|edge| edge.to_class(&classes)));
                    self.set_edges(class, &mut row)?;
                }
            }
        }
        self.states.numbers_mut().for_each(|state| *state = classes[*state as usize]);
        self.initial = classes[self.initial as usize];
        Ok(())
    }
}
