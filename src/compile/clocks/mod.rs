//! Compiles a timed process to a model with clocks: a network of timed automata. `docs/zones.md` gives the arguments.
//!
//! Each running timer is a clock. The leaves and rules are those of any model, and the edges of the leaves gain guards.

mod bounds;
mod location;
mod process;
mod timers;

use std::sync::Arc;

use hashbrown::HashMap;

pub use self::process::{CLOCKED, TimedProcess, runs};
pub use self::timers::{InertRun, MarkedStep, TimerStepper, map_timers};

use self::location::{GuardedEdge, Locator};
use self::process::Features;
use super::build::{IsExit, LeafMaker};
use super::{Compiler, ModelSource, Side};
use crate::error::Result;
use crate::event::Event;
use crate::lts::Edge;
use crate::model::{Clock, ClockRows, ClockedEdge, Expiries, LeafId, Model, NodeKind, Table};
use crate::term::{Context, EventSet, TermId};

/// A location costs far more than a plain state, so a large leaf is sooner left to be expanded on demand.
const MOST_FUEL: u64 = 1 << 17;

/// What the compiler keeps of a model with clocks.
pub struct Clocked {
    pub process: TimedProcess,
    pub expiries: Expiries,
    pub leaves: Vec<ClockedLeaf>,
    responses: Option<EventSet>,
}

pub struct ClockedLeaf {
    pub stepper: TimerStepper,
    pub start: InertRun,
    expiries: Expiries,
    /// Whether each event that it has shown can stop time where the leaf stands.
    urgent: HashMap<Event, bool>,
}

impl ClockedLeaf {
    /// Gives rows of clocks to the states of `table` that have none.
    fn add_rows(&self, table: &Table, rows: &mut ClockRows, depth: u32) {
        for state in rows.state_count() as u32..table.state_count() as u32 {
            rows.push(depth);
            for &timer in self.stepper.timers(table.term(state)) {
                rows[state].clocks.push(Clock { timer, has_lower: true, has_upper: true });
            }
        }
    }

    fn expand(
        &mut self,
        compiler: &mut Compiler,
        (table, rows): (&mut Table, &mut ClockRows),
        state: u32,
        is_exit: &mut IsExit,
    ) -> Result<()> {
        let mut locator = Locator { compiler, stepper: &mut self.stepper, is_exit, expiries: self.expiries };
        let location = locator.location(table.term(state))?;
        let (mut plain, mut edges) = (Vec::with_capacity(location.edges.len()), Vec::new());
        let has_clocks = !rows[state].clocks.is_empty();
        for GuardedEdge { event, target, guard, sources, is_strict } in location.edges {
            let edge = Edge { event, target: table.add_state(target) };
            plain.push(edge);
            if has_clocks || !sources.is_empty() || is_strict {
                edges.push(ClockedEdge { edge, guard, sources, is_strict });
            }
        }
        edges.sort_unstable();
        edges.dedup();
        table.set_edges(state, &mut plain)?;
        self.add_rows(table, rows, rows.depth(state) + 1);
        if !(edges.is_empty() && location.halts.is_empty()) {
            (rows[state].edges, rows[state].halts) = (edges.into(), location.halts.into());
        }
        Ok(())
    }
}

type Made = (Arc<Table>, ClockRows, ClockedLeaf);

struct Maker {
    features: Features,
    expiries: Expiries,
    made: HashMap<*const Table, Made>,
}

impl Maker {
    fn make(&self, compiler: &mut Compiler, term: TermId, fuel: u64, is_exit: &mut IsExit) -> Result<Made> {
        let mut stepper = TimerStepper::new(self.features);
        let start = stepper.start(compiler, term, is_exit)?;
        let (mut table, mut rows) = (Table::new(start.end(), self.features.context()), ClockRows::default());
        let mut leaf = ClockedLeaf { stepper, start, expiries: self.expiries, urgent: HashMap::new() };
        leaf.add_rows(&table, &mut rows, 0);
        compiler.in_advance(&mut table, Some(fuel), |compiler, table, state| {
            if leaf.stepper.is_exit(table.term(state)) {
                Ok(())
            } else {
                leaf.expand(compiler, (table, &mut rows), state, is_exit)
            }
        })?;
        Ok((Arc::new(table), rows, leaf))
    }
}

impl LeafMaker for Maker {
    const MERGES_SMALL_NETWORKS: bool = false;
    const RESTARTS_SWITCHES: bool = false;

    fn table(
        &mut self,
        compiler: &mut Compiler,
        (term, _): (TermId, Context),
        fuel: Option<u64>,
        is_exit: &mut IsExit,
    ) -> Result<Arc<Table>> {
        let fuel = fuel.map_or(MOST_FUEL, |fuel| fuel.min(MOST_FUEL));
        let mut made = self.make(compiler, term, fuel, is_exit)?;
        // Only a closed table hands over to another node. An open one must be able to go on by itself.
        if !made.0.is_closed() && made.2.stepper.has_exits() {
            made = self.make(compiler, term, 0, &mut |_, _| false)?;
        } else if made.2.stepper.has_racing_exits() {
            made = self.make(compiler, term, fuel, &mut |_, _| false)?;
        }
        let table = made.0.clone();
        self.made.insert(Arc::as_ptr(&table), made);
        Ok(table)
    }

    fn hands_over(&self, table: &Arc<Table>, term: TermId) -> bool {
        self.made[&Arc::as_ptr(table)].2.stepper.is_exit(term)
    }
}

impl Compiler {
    /// `responses` are the events that a monitor may make urgent. Expiries are folded only if that is asked for and exact.
    pub(super) fn clocked_model(
        &mut self,
        side: Side,
        expiries: Expiries,
        responses: Option<EventSet>,
    ) -> Result<(Model, ModelSource)> {
        let mut process = TimedProcess::new(self, side)?;
        let expiries = process.choose_expiries(self, expiries);
        let mut maker = Maker { features: process.features, expiries, made: HashMap::new() };
        let network = self.network(process.core, process.features.context(), &mut maker)?;
        for node in &network.nodes {
            if let NodeKind::Operator(operator) = node.kind {
                process::admit_operator(self, operator, process.features)?;
            }
        }
        let made = network
            .leaves
            .iter()
            .map(|leaf| maker.made.remove(&Arc::as_ptr(&leaf.table)).expect("each leaf has a table of its own"));
        let (clocks, leaves) = made.map(|(_, rows, leaf)| (rows, leaf)).unzip();
        let (mut model, mut source) =
            self.with_rules(network, Some(Clocked { process, expiries, leaves, responses }))?;
        model.clocks = clocks;
        for leaf in model.network.leaf_ids() {
            let table = &model.network[leaf].table;
            let expanded: Vec<u32> =
                (0..table.state_count() as u32).filter(|&state| table.is_expanded(state)).collect();
            source.clocked.iter_mut().try_for_each(|clocked| clocked.relax(self, &mut model, leaf, &expanded))?;
        }
        Ok((model, source))
    }
}

impl Clocked {
    pub(super) fn expand(
        &mut self,
        compiler: &mut Compiler,
        model: &mut Model,
        leaf: LeafId,
        state: u32,
    ) -> Result<()> {
        let own = (Arc::make_mut(&mut model.network.leaves[leaf.index()].table), &mut model.clocks[leaf.index()]);
        self.leaves[leaf.index()].expand(compiler, own, state, &mut |_, _| false)?;
        self.relax(compiler, model, leaf, &[state])
    }

    fn relax(&mut self, compiler: &mut Compiler, model: &mut Model, leaf: LeafId, states: &[u32]) -> Result<()> {
        let (ClockedLeaf { expiries, urgent, .. }, rows) =
            (&mut self.leaves[leaf.index()], &mut model.clocks[leaf.index()]);
        if *expiries == Expiries::Steps || states.iter().all(|&state| rows[state].clocks.is_empty()) {
            return Ok(());
        }
        for edge in states.iter().flat_map(|&state| &rows[state].edges).filter(|edge| !edge.guard.is_empty()) {
            let event = edge.edge.event;
            if !urgent.contains_key(&event) {
                urgent.insert(event, bounds::may_be_urgent(compiler, &model.network, leaf, event, self.responses)?);
            }
        }
        bounds::relax(rows, states, urgent);
        Ok(())
    }
}
