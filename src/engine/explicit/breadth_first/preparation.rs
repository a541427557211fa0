//! The states of a level that were not ready. Every process prepares those of all, in sorted order.

use super::merged::MergedStates;
use crate::compile::{AHEAD, Expander};
use crate::engine::explicit::disk::{ExternalSort, Repeats, Storage, Tape};
use crate::engine::explicit::partition;
use crate::engine::explicit::product::{Product, Scratch};
use crate::engine::explicit::store::hash;
use crate::engine::explicit::visited::{PendingStates, Visited};
use crate::error::Result;
use crate::machine::{Field, Width};

/// States are prepared so many at a time, however they arrive, since a batch decides in what order things are numbered.
const BATCH: usize = 256;

pub struct UnreadyStates {
    words: usize,
    states: ExternalSort,
    /// Their states of the monitor, with some repeats.
    nodes: Vec<u32>,
}

impl UnreadyStates {
    pub fn new(words: usize) -> UnreadyStates {
        UnreadyStates { words, states: ExternalSort::new((words, 0), Repeats::Dropped, 1), nodes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    pub fn take_in(&mut self, states: &mut Vec<u64>, monitor: Field, storage: &Storage) -> Result<()> {
        let (states, mut nodes) = (std::mem::take(states), Vec::new());
        nodes.extend(states.chunks_exact(self.words).map(|state| monitor.get(state)));
        nodes.sort_unstable();
        nodes.dedup();
        self.nodes.append(&mut nodes);
        self.states.push(&states, storage)
    }

    /// Gives those of this process, now ready, or `None` if a field no longer fits.
    pub fn prepare<W: Width>(
        &mut self,
        visited: &mut Visited<W>,
        expander: &mut Expander,
        product: &mut Product,
    ) -> Result<Option<PendingStates>> {
        let nodes = partition::gather(visited.partition.as_ref(), std::mem::take(&mut self.nodes))?;
        product.monitor.prepare_each(expander, nodes.into_iter().flatten())?;
        let (words, sorted) = (self.words, self.states.finish(&visited.storage)?.remove(0));
        let mut merged = MergedStates::new(visited.partition.clone(), words, sorted);
        let (mut tape, mut states, mut own) = (Tape::new(&visited.storage, words), Vec::new(), Vec::new());
        loop {
            let has_more = merged.append_to(&mut states)?;
            let whole = if has_more { states.len() - states.len() % (BATCH * words) } else { states.len() };
            for batch in states[..whole].chunks(BATCH * words) {
                if !prepare_all(batch, expander, product)? {
                    return Ok(None);
                }
                let Some(partition) = &mut visited.partition else {
                    tape.extend(batch)?;
                    continue;
                };
                partition.agree_on([successors_digest(product, &batch[batch.len() - words..])]);
                partition.select(batch, words, &mut own);
                tape.extend(&own)?;
            }
            states.drain(..whole);
            if !has_more {
                return Ok(Some(tape.into()));
            }
        }
    }
}

/// Says whether all fields still fit.
fn prepare_all(states: &[u64], expander: &mut Expander, product: &mut Product) -> Result<bool> {
    let words = product.machine.layout.words;
    for coming in states.chunks(AHEAD * words).map(|states| states.chunks_exact(words)) {
        expander.look_ahead(&mut product.source, &product.machine, coming.clone());
        for state in coming {
            if !product.prepare(expander, state)? {
                return Ok(false);
            }
        }
    }
    if states.len() == BATCH * words { expander.spend(0).map(|()| true) } else { Ok(true) }
}

/// It shows how the newest states of the leaves and of the monitor are numbered.
fn successors_digest(product: &Product, state: &[u64]) -> u64 {
    let mut scratch = Scratch::default();
    let _ = product.expand(state.len(), state, &mut scratch);
    hash(scratch.successors.targets.into_iter())
}
