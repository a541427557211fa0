//! One thread's states on their way to the store, as records in bins.
//!
//! The low bits of a bin's number are those of its shard. The others confine it to a part of that shard, which spares
//! the page tables.

use super::dictionary::hash;
use super::tree::{Keys, StateTree};
use crate::machine::Width;

/// More bins would not fit the cache while they fill.
pub const BIN_BITS: u32 = 8;

/// Spreads keys evenly over their low bits, and leaves the others alone, so a short key stays short. It is one round
/// of a Feistel network, and so its own inverse.
#[inline(always)]
pub fn scramble(key: u64) -> u64 {
    key ^ (key >> BIN_BITS).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - BIN_BITS)
}

#[derive(Default)]
pub struct Inbox {
    /// The number in use is a power of two.
    pub(super) bins: Vec<Vec<u64>>,
    pub(super) in_use: usize,
    /// How many words have come since it was last emptied.
    pub(super) words: usize,
    /// States with a part that the tree has no number for yet.
    pub(super) strangers: Vec<u64>,
    /// States with a part whose number is too large for a key. They wait for another representation.
    pub misfits: Vec<u64>,
    keys: Keys,
}

impl Inbox {
    pub fn words(&self) -> usize {
        self.words
    }

    #[inline(always)]
    pub(super) fn post_keys(&mut self, keys: &[u64]) {
        let bins = &mut self.bins[..self.in_use];
        let mask = bins.len() - 1;
        keys.iter().map(|&key| scramble(key)).for_each(|record| bins[record as usize & mask].push(record));
        self.words += keys.len();
    }

    #[inline(always)]
    pub(super) fn post_whole<W: Width>(&mut self, width: W, states: &[u64]) {
        for state in states.chunks_exact(width.words()).map(|state| &state[..width.words()]) {
            self.bins[hash(state.iter().copied()) as usize & (self.in_use - 1)].extend_from_slice(state);
        }
        self.words += states.len();
    }

    /// Those of `states` that have no key become strangers.
    pub(super) fn post_compressed<W: Width>(&mut self, width: W, tree: &StateTree, states: &[u64]) {
        tree.encode(states, &mut self.keys);
        for (key, state) in self.keys.iter().zip(states.chunks_exact(width.words())) {
            match key.map(scramble) {
                Some(record) => self.bins[record as usize & (self.in_use - 1)].push(record),
                None => self.strangers.extend_from_slice(state),
            }
        }
        self.words += states.len() / width.words();
    }
}
