//! Rows in which wide inputs stay symbolic until a partner fixes them.
//!
//! That is done for an input by whose events the leaf leads no rule. Its row then only has to say that they are on
//! offer. If the partners go on to ask for a large share of them, the rows are listed in full after all.

use std::sync::Arc;

use hashbrown::HashSet;

use super::Compiler;
use super::derive::Deriver;
use super::rows::ModelSource;
use crate::error::Result;
use crate::eval::{InputId, SymbolicInputs};
use crate::event::Event;
use crate::model::{LeafId, Model};
use crate::semantics::Wanted;
use crate::term::Compressions;

/// An edge that is asked for costs about as much as this many that are listed.
const ASKING_COST: usize = 8;

/// What is known of the inputs of one leaf.
#[derive(Default)]
pub(super) struct LeafInputs {
    symbolic: SymbolicInputs,
    passive: HashSet<InputId>,
    /// How many offers its rows have left out, and how many of those have been asked for.
    omitted: usize,
    asked: usize,
    /// Whether all further rows are to be listed in full.
    pub is_listed: bool,
}

impl LeafInputs {
    /// `chase` ranks all the edges of a state. A closed table may gain no edge, so its missing rows must fail again.
    pub fn lists_all(&self, model: &Model, leaf: LeafId) -> bool {
        let table = &model.network[leaf].table;
        self.is_listed
            || model.network.leaves.len() == 1
            || table.context.compressions == Compressions::Chased
            || table.is_closed()
    }

    pub fn has_omitted(&self) -> bool {
        self.omitted > 0
    }

    /// Those of the next row, in which none has been found yet.
    pub fn symbolic(&mut self, least_width: usize) -> &mut SymbolicInputs {
        self.symbolic.least_width = least_width;
        self.symbolic.found.clear();
        &mut self.symbolic
    }
}

impl Compiler {
    /// Gives a state of a leaf its row, with what inputs it can left symbolic.
    pub(super) fn add_symbolic_row(
        &mut self,
        source: &mut ModelSource,
        model: &mut Model,
        leaf: LeafId,
        state: u32,
    ) -> Result<()> {
        let (term, context) = (model.network[leaf].table.term(state), model.network[leaf].table.context);
        let ModelSource { derivations, buffers, leaves, .. } = source;
        let own = &mut leaves.entry(leaf).or_default().inputs;
        let is_listed = own.lists_all(model, leaf);
        loop {
            let symbolic = own.symbolic(self.thresholds.wide_input);
            let wanted = if is_listed { Wanted::All } else { Wanted::Symbolic(symbolic) };
            self.some_moves(term, context, wanted, &mut buffers.moves)?;
            let listed = own.symbolic.listed.len();
            for &input in &own.symbolic.found {
                let events = self.evaluator.input_events(input).clone();
                if own.passive.contains(&input)
                    || Deriver::new(self, model, derivations, &[]).is_passive(leaf, &events)?
                {
                    own.passive.insert(input);
                } else {
                    own.symbolic.listed.insert(input);
                }
            }
            if own.symbolic.listed.len() == listed {
                break;
            }
        }
        let inputs: Box<[_]> =
            own.symbolic.found.iter().map(|&input| self.evaluator.input_events(input).clone()).collect();
        let table = Arc::make_mut(&mut model.network.leaves[leaf.index()].table);
        self.add_edges(table, buffers, |event| inputs.iter().all(|events| events.binary_search(&event).is_err()))?;
        table.set_edges(state, &mut buffers.edges)?;
        own.omitted += inputs.iter().map(|events| events.len()).sum::<usize>();
        table.set_inputs(state, inputs);
        Ok(())
    }

    /// Gives a state its edges by one event of a symbolic input.
    pub(super) fn add_input_edges(
        &mut self,
        source: &mut ModelSource,
        model: &mut Model,
        (leaf, state, event): (LeafId, u32, Event),
    ) -> Result<()> {
        let table = Arc::make_mut(&mut model.network.leaves[leaf.index()].table);
        if !table.lacks_edges(state, event) {
            return Ok(());
        }
        let (own, buffers) = (&mut source.leaves.entry(leaf).or_default().inputs, &mut source.buffers);
        own.asked += 1;
        own.is_listed |= own.asked > own.omitted / ASKING_COST + self.thresholds.wide_input * ASKING_COST;
        if own.is_listed {
            return table
                .states_with_inputs()
                .into_iter()
                .try_for_each(|state| self.list_row(source, model, leaf, state));
        }
        self.some_moves(table.term(state), table.context, Wanted::Event(event), &mut buffers.moves)?;
        self.add_edges(table, buffers, |other| other == event)?;
        table.set_input_edges(state, event, &mut buffers.edges)
    }

    /// Gives a state a row with no symbolic input, in place of any that it has. Other rows stay as they would be.
    pub(super) fn add_whole_row(
        &mut self,
        source: &mut ModelSource,
        model: &mut Model,
        leaf: LeafId,
        state: u32,
    ) -> Result<()> {
        let was_listed = std::mem::replace(&mut source.leaves.entry(leaf).or_default().inputs.is_listed, true);
        let added = match model.network[leaf].table.is_expanded(state) {
            true => self.list_row(source, model, leaf, state),
            false => self.expand(source, model, leaf, state),
        };
        source.leaves.entry(leaf).or_default().inputs.is_listed = was_listed;
        added
    }

    /// Replaces a symbolic row by a whole one. A state that has been searched must keep a row, even if this fails.
    fn list_row(&mut self, source: &mut ModelSource, model: &mut Model, leaf: LeafId, state: u32) -> Result<()> {
        self.add_symbolic_row(source, model, leaf, state)?;
        // Each event of the row has its rules already, so this evaluates nothing, and cannot run out of fuel.
        self.add_rules(source, model, leaf, state)
    }
}
