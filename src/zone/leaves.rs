//! A machine whose leaves have clocks. Its tables hold the edges; guards and resets lie beside them.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::location::Locator;
use super::process::{Process, READING, admit_operator};
use super::timers::{FRESH, Leave, Sources, Stepper, Timer, TimerSet, Trail, unless_faulty};
use crate::eval::{Error, EventSet, Result, TermId, Tock};
use crate::event::Event;
use crate::lts::Edge;
use crate::machine::{LeafId, LeafMaker, Machine, Network, NodeKind, Room, build_network_with};
use crate::process::{Reading, Semantics, Table};

/// A location costs far more than a plain state, so a large leaf is sooner left to be expanded on demand.
const MOST_FUEL: u64 = 1 << 17;

/// How the expiry of a timer is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiries {
    /// As a guard where possible, and a zone stands for all that it simulates. That keeps only what is reachable.
    Folded,
    /// As a step, and a zone holds exactly the values that the clocks can have.
    Steps,
}

/// A running timer, and which of its bounds can still matter (the L and U of Behrmann et al., 2006).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Clock {
    pub timer: Timer,
    /// Some edge waits for it, so a greater value may allow more.
    pub enables: bool,
    /// It can stop time, so a smaller value may allow more.
    pub presses: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ClockedEdge {
    pub edge: Edge,
    pub guard: TimerSet,
    pub sources: Sources,
}

/// What a state of a leaf has besides its row in the table.
#[derive(Default)]
pub struct Row {
    pub clocks: SmallVec<[Clock; 1]>,
    /// Sorted by edge. A state without clocks lists only the edges that start one.
    edges: Box<[ClockedEdge]>,
    pub halts: Box<[TimerSet]>,
    /// How many edges led to it when it was first found.
    pub depth: u32,
}

impl Row {
    /// The ways of taking an edge of the table; none if it has nothing to do with clocks.
    pub fn variants(&self, edge: Edge) -> &[ClockedEdge] {
        let edges = &self.edges[self.edges.partition_point(|other| other.edge < edge)..];
        &edges[..edges.iter().take_while(|other| other.edge == edge).count()]
    }
}

pub struct ClockedLeaf {
    pub stepper: Stepper,
    pub start: Trail,
    pub rows: Vec<Row>,
    /// Whether each event that it has shown can stop time where the leaf stands.
    urgent: HashMap<Event, bool>,
}

impl ClockedLeaf {
    fn add_rows(&mut self, table: &Table, depth: u32) {
        for state in self.rows.len()..table.state_count() {
            let timers = self.stepper.timers(table.term(state as u32)).iter();
            let clocks = timers.map(|&timer| Clock { timer, enables: true, presses: true }).collect();
            self.rows.push(Row { clocks, depth, ..Row::default() });
        }
    }

    fn expand(
        &mut self,
        semantics: &mut Semantics,
        table: &mut Table,
        state: u32,
        expiries: Expiries,
        leave: &mut Leave,
    ) -> Result<()> {
        let location =
            Locator { semantics, stepper: &mut self.stepper, leave, expiries }.location(table.term(state))?;
        let mut edges: Vec<_> = location
            .edges
            .into_iter()
            .map(|edge| ClockedEdge {
                edge: Edge { event: edge.event, target: table.add_state(edge.target) },
                guard: edge.guard,
                sources: edge.sources,
            })
            .collect();
        edges.sort_unstable();
        edges.dedup();
        table.set_edges(state, &mut edges.iter().map(|edge| edge.edge).collect())?;
        self.add_rows(table, self.rows[state as usize].depth + 1);
        let row = &mut self.rows[state as usize];
        edges.retain(|edge| !row.clocks.is_empty() || !edge.sources.is_empty());
        (row.edges, row.halts) = (edges.into(), location.halts.into());
        Ok(())
    }

    /// Finds which bounds matter in `states`, which have just been expanded: a least fixed point over their edges.
    fn relax(&mut self, states: &[u32]) {
        for &state in states {
            let Row { clocks, edges, halts, .. } = &mut self.rows[state as usize];
            for (number, clock) in (0..).zip(clocks) {
                let mut waiting = edges.iter().filter(|edge| edge.guard.contains(&number)).peekable();
                clock.enables = waiting.peek().is_some();
                clock.presses = waiting.any(|edge| self.urgent[&edge.edge.event])
                    || halts.iter().any(|halt| halt.contains(&number));
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &state in states.iter().rev() {
                let row = &self.rows[state as usize];
                let mut clocks = row.clocks.clone();
                for edge in &row.edges {
                    let later = self.rows[edge.edge.target as usize].clocks.iter().zip(&edge.sources);
                    for (later, &source) in later.filter(|(_, source)| **source != FRESH) {
                        clocks[source as usize].enables |= later.enables;
                        clocks[source as usize].presses |= later.presses;
                    }
                }
                changed |= clocks != row.clocks;
                self.rows[state as usize].clocks = clocks;
            }
        }
    }
}

struct Maker {
    tock: Tock,
    expiries: Expiries,
    made: HashMap<*const Table, (Arc<Table>, ClockedLeaf)>,
}

impl Maker {
    fn look_ahead(
        &self,
        semantics: &mut Semantics,
        term: TermId,
        fuel: u64,
        leave: &mut Leave,
    ) -> Result<(Table, ClockedLeaf)> {
        let mut stepper = Stepper::new(self.tock);
        let start = stepper.start(semantics, term, leave)?;
        let mut table = Table::new(start.end(), READING);
        let mut leaf = ClockedLeaf { stepper, start, rows: Vec::new(), urgent: HashMap::new() };
        leaf.add_rows(&table, 0);
        let outer_fuel = semantics.evaluator.set_fuel(Some(fuel));
        let (mut state, mut result) = (1, Ok(None));
        while result.is_ok() && (state as usize) < table.state_count() {
            if !leaf.stepper.is_exit(table.term(state)) {
                result = unless_faulty(leaf.expand(semantics, &mut table, state, self.expiries, leave));
            }
            state += 1;
        }
        semantics.evaluator.set_fuel(outer_fuel);
        match result {
            Ok(_) => table.close(),
            Err(Error::Fuel) => {}
            Err(error) => return Err(error),
        }
        Ok((table, leaf))
    }
}

impl LeafMaker for Maker {
    fn table(
        &mut self,
        semantics: &mut Semantics,
        term: TermId,
        _: Reading,
        fuel: Option<u64>,
        leave: &mut dyn FnMut(&Semantics, TermId) -> bool,
    ) -> Result<Arc<Table>> {
        let fuel = fuel.map_or(MOST_FUEL, |fuel| fuel.min(MOST_FUEL));
        let (mut table, mut leaf) = self.look_ahead(semantics, term, fuel, leave)?;
        // The machine takes over only from a closed table. An open one must be able to go on by itself.
        if !table.is_closed() && leaf.stepper.has_exits() {
            (table, leaf) = self.look_ahead(semantics, term, 0, &mut |_, _| false)?;
        } else if leaf.stepper.has_racing_exits() {
            (table, leaf) = self.look_ahead(semantics, term, fuel, &mut |_, _| false)?;
        }
        let table = Arc::new(table);
        self.made.insert(Arc::as_ptr(&table), (table.clone(), leaf));
        Ok(table)
    }

    fn merges_small_networks(&self) -> bool {
        false
    }
}

/// A process compiled for zones.
pub struct Clocked {
    pub machine: Machine,
    pub(super) process: Process,
    pub(super) leaves: Vec<ClockedLeaf>,
    pub(super) expiries: Expiries,
    responses: Option<EventSet>,
}

impl Clocked {
    /// `responses` are the events that a monitor may make urgent.
    pub fn new(
        semantics: &mut Semantics,
        process: &Process,
        expiries: Expiries,
        responses: Option<EventSet>,
    ) -> Result<Clocked> {
        let mut maker = Maker { tock: process.tock, expiries, made: HashMap::new() };
        let network = build_network_with(semantics, process.core, READING, &mut maker)?;
        for node in &network.nodes {
            if let NodeKind::Operator(operator) = node.kind {
                admit_operator(semantics, operator, process.tock)?;
            }
        }
        let made = network.leaves.iter().map(|leaf| maker.made.remove(&Arc::as_ptr(&leaf.table)));
        let leaves = made.map(|made| made.expect("each leaf has a table of its own").1).collect();
        let machine = Machine::new(semantics, network, Room { observer_bits: 32, ..Room::ample() })?;
        let mut clocked = Clocked { machine, process: process.clone(), leaves, expiries, responses };
        for leaf in clocked.machine.network.leaf_ids() {
            let table = &clocked.machine.network[leaf].table;
            let expanded: Vec<u32> =
                (0..table.state_count() as u32).filter(|&state| table.is_expanded(state)).collect();
            clocked.relax(semantics, leaf, &expanded)?;
        }
        Ok(clocked)
    }

    /// For each leaf, the longest delay that it is known to have.
    pub fn longest_delays(&self) -> impl Iterator<Item = i64> {
        self.leaves.iter().map(|leaf| {
            let timers = leaf.rows.iter().flat_map(|row| &row.clocks).map(|clock| clock.timer);
            timers.filter(|timer| !timer.is_endless()).map(|timer| timer.latest).max().unwrap_or(0)
        })
    }

    #[inline]
    pub(super) fn row(&self, leaf: LeafId, state: &[u64]) -> &Row {
        &self.leaves[leaf.index()].rows[self.machine.leaf_state(leaf, state) as usize]
    }

    /// Expands the leaf states in `state`. This is where a fault in the script shows that it has been reached.
    pub(super) fn prepare(&mut self, semantics: &mut Semantics, state: &[u64]) -> Result<()> {
        if self.machine.is_ready(state) {
            return Ok(());
        }
        for leaf in self.machine.network.leaf_ids() {
            let at = self.machine.leaf_state(leaf, state);
            if !self.machine.network[leaf].table.is_expanded(at) {
                self.machine.prepare_with(semantics, (leaf, at), |semantics, table| {
                    self.leaves[leaf.index()].expand(semantics, table, at, self.expiries, &mut |_, _| false)
                })?;
                self.relax(semantics, leaf, &[at])?;
            }
        }
        Ok(())
    }

    fn relax(&mut self, semantics: &mut Semantics, leaf: LeafId, states: &[u32]) -> Result<()> {
        let ClockedLeaf { rows, urgent, .. } = &mut self.leaves[leaf.index()];
        if self.expiries == Expiries::Steps || states.iter().all(|&state| rows[state as usize].clocks.is_empty()) {
            return Ok(());
        }
        for edge in states.iter().flat_map(|&state| &rows[state as usize].edges).filter(|edge| !edge.guard.is_empty()) {
            let event = edge.edge.event;
            if !urgent.contains_key(&event) {
                urgent.insert(event, may_be_urgent(semantics, &self.machine.network, leaf, event, self.responses)?);
            }
        }
        self.leaves[leaf.index()].relax(states);
        Ok(())
    }
}

/// Whether an event of a leaf can stop time, under any name that it has on its way to the top.
fn may_be_urgent(
    semantics: &mut Semantics,
    network: &Network,
    leaf: LeafId,
    event: Event,
    responses: Option<EventSet>,
) -> Result<bool> {
    let (mut node, mut events) = (network[leaf].node, vec![event]);
    while let Some((parent, operand)) = network[node].parent {
        node = parent;
        let NodeKind::Operator(operator) = network[node].kind else { continue };
        if operand as usize >= operator.active(network[node].children.len()) {
            continue;
        }
        for event in std::mem::take(&mut events) {
            if !semantics.raised_flags(operator, event)?.is_empty() {
                return Ok(true);
            }
            events.extend(semantics.fire(operator, operand, event)?.iter().map(|firing| firing.event));
        }
        events.sort_unstable();
        events.dedup();
    }
    for event in events {
        if !event.is_declared() || responses.map_or(Ok(false), |set| semantics.evaluator.contains(set, event))? {
            return Ok(true);
        }
    }
    Ok(false)
}
