//! Rows that are used once are not kept.
//!
//! Where a search has about one state for each state of a leaf, as it has for a large sequential process, that leaf's
//! rows are most of its memory and are never read again. So they are evicted. The leaf's states keep their numbers,
//! and a row that is wanted after all is made again.

use std::sync::Arc;

use super::{Compiler, ModelSource};
use crate::error::Result;
use crate::machine::Machine;
use crate::model::{LeafId, Model, Table};

/// Once a leaf has been evicted it keeps this many times fewer edges, which then stay in the processor's cache.
const LATER_SHARE: usize = 32;

/// The rows of one leaf that is expanded on demand.
#[derive(Default)]
pub(super) struct RowCache {
    /// Once there has been an eviction, the states that have got a row since.
    kept: Vec<u32>,
    /// For each state, whether its row has ever been evicted.
    was_evicted: Vec<bool>,
    /// How many rows have been made on demand, and how many of those not for the first time.
    made: u64,
    remade: u64,
}

impl RowCache {
    pub fn note(&mut self, state: u32) {
        self.made += 1;
        self.remade += u64::from(self.was_evicted.get(state as usize) == Some(&true));
        self.kept.extend((!self.was_evicted.is_empty()).then_some(state));
    }

    fn evict(&mut self, table: &mut Table) {
        if self.was_evicted.is_empty() {
            self.kept = (1..table.state_count() as u32).filter(|&state| table.is_expanded(state)).collect();
        }
        self.was_evicted.resize(table.state_count(), false);
        table.evict(&self.kept);
        self.kept.drain(..).for_each(|state| self.was_evicted[state as usize] = true);
    }
}

impl Compiler {
    /// Evicts the rows that seem to be used only once, by a search that has expanded so many `states`.
    pub(super) fn evict(&mut self, source: &mut ModelSource, machine: &mut Machine, states: u64) {
        // A machine asks whether a row is there only of the leaves that lacked one when it was made.
        for leaf in machine.open_leaves().to_vec() {
            let Some(own) = source.leaves.get_mut(&leaf) else { continue };
            let (cache, table) = (&mut own.cache, &mut machine.model.network.leaves[leaf.index()].table);
            let is_used_once = states <= 4 * cache.made && cache.remade * 4 <= cache.made;
            let kept_edges = self.thresholds.kept_edges / if cache.was_evicted.is_empty() { 1 } else { LATER_SHARE };
            let is_large = table.all_edges().len() > kept_edges;
            if is_used_once && is_large && !table.is_closed() && !table.has_inputs() {
                // A row that is made again must be as whole as it was.
                own.inputs.is_listed = true;
                cache.evict(Arc::make_mut(table));
            }
        }
    }

    /// Makes every evicted row again, for a search that must look back.
    pub(super) fn restore(&mut self, source: &mut ModelSource, model: &mut Model) -> Result<()> {
        let mut leaves: Vec<LeafId> = source.leaves.keys().copied().collect();
        leaves.sort_unstable();
        for leaf in leaves {
            for state in 0..source.leaves[&leaf].cache.was_evicted.len() as u32 {
                if source.leaves[&leaf].cache.was_evicted[state as usize]
                    && !model.network[leaf].table.is_expanded(state)
                {
                    self.expand(source, model, leaf, state)?;
                }
            }
        }
        Ok(())
    }
}
