//! Fills in the rows of a model's leaves from the term semantics, in advance or on demand.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Compiler;
use super::build::SharedTables;
use super::cache::RowCache;
use super::clocks::Clocked;
use super::derive::{Derivations, Deriver};
use super::inputs::LeafInputs;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::lts::{Edge, Lts};
use crate::model::{LeafId, Model, Network, Table};
use crate::semantics::Moves;
use crate::term::{Context, TermId};

/// A state costs as much as it is deep, so one that nests for ever would use up time long before memory.
const MAX_NESTING: usize = 25_000;
/// Fuel is charged once in this many transitions of one state.
const CHARGE_INTERVAL: usize = 1 << 10;

/// What the compiler keeps of a model, in order to extend it and to replay its paths.
pub struct ModelSource {
    pub(super) derivations: Derivations,
    pub(super) buffers: RowBuffers,
    /// Those that have been expanded on demand.
    pub(super) leaves: HashMap<LeafId, OpenLeaf>,
    pub clocked: Option<Clocked>,
}

#[derive(Default)]
pub(super) struct OpenLeaf {
    pub inputs: LeafInputs,
    pub cache: RowCache,
}

#[derive(Default)]
pub(super) struct RowBuffers {
    pub moves: Moves,
    pub edges: Vec<Edge>,
}

/// The table of a whole graph, whose states are the terms from `first` on.
pub(super) fn graph_table(graph: &Lts, first: TermId, context: Context) -> Result<Table> {
    let (mut table, mut edges) = (Table::new(first, context), Vec::new());
    graph.states().for_each(|state| _ = table.add_state(TermId(first.0 + state)));
    for state in graph.states() {
        let target = |edge: &Edge| if edge.event == Event::TICK { 0 } else { edge.target + 1 };
        edges.extend(graph.edges(state).iter().map(|edge| Edge { target: target(edge), ..*edge }));
        table.set_edges(state + 1, &mut edges)?;
    }
    table.close();
    Ok(table)
}

impl Compiler {
    /// The model of a head-normal term.
    pub(super) fn model(&mut self, term: TermId, context: Context) -> Result<(Model, ModelSource)> {
        let network = self.network(term, context, &mut SharedTables)?;
        self.with_rules(network, None)
    }

    pub(super) fn with_rules(&mut self, network: Network, clocked: Option<Clocked>) -> Result<(Model, ModelSource)> {
        let mut source = ModelSource {
            derivations: Derivations::new(self, &network),
            buffers: RowBuffers::default(),
            leaves: HashMap::new(),
            clocked,
        };
        let mut model = Model::new(network);
        for leaf in model.network.leaf_ids() {
            for state in 0..model.network[leaf].table.state_count() as u32 {
                self.add_rules(&mut source, &mut model, leaf, state)?;
            }
        }
        Ok((model, source))
    }

    /// If it fails, the state is left without a row, and can be tried again.
    pub(super) fn expand(
        &mut self,
        source: &mut ModelSource,
        model: &mut Model,
        leaf: LeafId,
        state: u32,
    ) -> Result<()> {
        let expanded = match &mut source.clocked {
            Some(clocked) => clocked.expand(self, model, leaf, state),
            None => self.add_symbolic_row(source, model, leaf, state),
        };
        expanded
            .and_then(|()| self.add_rules(source, model, leaf, state))
            .map(|()| source.leaves.entry(leaf).or_default().cache.note(state))
            .inspect_err(|_| Arc::make_mut(&mut model.network.leaves[leaf.index()].table).forget(state))
    }

    #[inline]
    pub(super) fn add_rules(
        &mut self,
        source: &mut ModelSource,
        model: &mut Model,
        leaf: LeafId,
        state: u32,
    ) -> Result<()> {
        let initials = model.network[leaf].table.row(state).initials;
        if source.derivations.has_triggers(leaf, initials) {
            return Ok(());
        }
        let hidden = source.clocked.as_ref().map_or(&[][..], |clocked| &clocked.process.hidden);
        Deriver::new(self, model, &mut source.derivations, hidden).add_triggers(leaf, initials)
    }

    fn add_row(&mut self, table: &mut Table, state: u32, buffers: &mut RowBuffers) -> Result<()> {
        self.moves(table.term(state), table.context, &mut buffers.moves)?;
        self.add_edges(table, buffers, |_| true)?;
        table.set_edges(state, &mut buffers.edges)
    }

    /// Makes edges of the moves by the `wanted` events. Time passes one unit at a time.
    #[inline]
    pub(super) fn add_edges(
        &mut self,
        table: &mut Table,
        RowBuffers { moves, edges }: &mut RowBuffers,
        wanted: impl Fn(Event) -> bool,
    ) -> Result<()> {
        edges.clear();
        if moves.nesting() > MAX_NESTING {
            return Err(Error::too_many("the nesting of a process that recurses through an operator"));
        }
        for (index, step) in moves.iter().filter(|(_, step)| wanted(step.event)) {
            if let Some(TermId(target)) = self.plain_target(moves, index) {
                edges.push(Edge { event: step.event, target });
                continue;
            }
            for amount in moves.choices(index).unwrap_or(1..=1) {
                edges.push(Edge { event: step.event, target: self.target(moves, index, amount, table.context)?.0 });
                if edges.len().is_multiple_of(CHARGE_INTERVAL) {
                    self.spend(CHARGE_INTERVAL)?;
                }
            }
        }
        // The targets become states only now, so that a row which fails leaves none behind.
        edges.iter_mut().for_each(|edge| edge.target = table.add_state(TermId(edge.target)));
        Ok(())
    }

    /// Expands the states of a table that are not exits, until there are no more or `fuel` runs out.
    pub(super) fn add_rows(
        &mut self,
        table: &mut Table,
        fuel: Option<u64>,
        is_exit: &mut super::build::IsExit,
    ) -> Result<()> {
        let mut buffers = RowBuffers::default();
        self.in_advance(table, fuel, |this, table, state| {
            // Few of the contents that a large buffer could have are ever reached.
            let most = this.thresholds.buffer_contents;
            if fuel.is_some() && this.evaluator.is_larger_buffer(table.term(state), most)? {
                return Err(Error::Fuel);
            }
            if is_exit(this, table.term(state)) { Ok(()) } else { this.add_row(table, state, &mut buffers) }
        })
    }

    /// Calls `expand` on each state that has no row, and closes the table unless `fuel` runs out first.
    ///
    /// The whole process may never reach a state, so one whose expansion fails just stays without a row.
    pub(super) fn in_advance(
        &mut self,
        table: &mut Table,
        fuel: Option<u64>,
        mut expand: impl FnMut(&mut Self, &mut Table, u32) -> Result<()>,
    ) -> Result<()> {
        self.with_fuel(fuel, |this| {
            let mut state = 1;
            while (state as usize) < table.state_count() {
                match expand(this, table, state) {
                    Err(Error::Fuel) => return Ok(()),
                    Err(error @ (Error::Limit(..) | Error::Postponed)) => return Err(error),
                    _ => state += 1,
                }
            }
            table.close();
            Ok(())
        })
    }
}
