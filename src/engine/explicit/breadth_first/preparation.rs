//! The states of a level that were not ready. Every process prepares those of all, in sorted order.

use crate::compile::Expander;
use crate::engine::explicit::disk::{ExternalSort, Repeats, Storage, Tape};
use crate::engine::explicit::partition::{self, MergedStates};
use crate::engine::explicit::product::{Product, Scratch};
use crate::engine::explicit::store::hash;
use crate::engine::explicit::visited::{Pending, Visited};
use crate::error::Result;
use crate::machine::{Field, Width};

/// The limits are looked at once for so many states.
const POLL_INTERVAL: usize = 256;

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
    ) -> Result<Option<Pending>> {
        let nodes = partition::gather(visited.partition.as_ref(), std::mem::take(&mut self.nodes))?;
        product.monitor.prepare_each(expander, nodes.into_iter().flatten())?;
        let mut sorted = self.states.finish(&visited.storage)?.remove(0);
        let (words, mut tape) = (self.words, Tape::new(&visited.storage, self.words));
        let Some(partition) = &mut visited.partition else {
            while let Some(states) = sorted.next_rows()? {
                if !prepare_all(states, expander, product)? {
                    return Ok(None);
                }
                tape.extend(states)?;
            }
            return Ok(Some(tape.into()));
        };
        let (mut merged, mut own) = (MergedStates::new(partition.clone(), words, sorted), Vec::new());
        while let states @ [_, ..] = &merged.next_states()?[..] {
            if !prepare_all(states, expander, product)? {
                return Ok(None);
            }
            partition.agree_on([successors_digest(product, &states[states.len() - words..])]);
            partition.select(states, words, &mut own);
            tape.extend(&own)?;
        }
        Ok(Some(tape.into()))
    }
}

/// Says whether all fields still fit.
fn prepare_all(states: &[u64], expander: &mut Expander, product: &mut Product) -> Result<bool> {
    for (count, state) in (1usize..).zip(states.chunks_exact(product.machine.layout.words)) {
        if !product.prepare(expander, state)? {
            return Ok(false);
        }
        if count.is_multiple_of(POLL_INTERVAL) {
            expander.spend(0)?;
        }
    }
    Ok(true)
}

/// It shows how the newest states of the leaves and of the monitor are numbered.
fn successors_digest(product: &Product, state: &[u64]) -> u64 {
    let mut scratch = Scratch::default();
    let _ = product.expand(state.len(), state, &mut scratch);
    hash(scratch.successors.targets.into_iter())
}
