//! A view of the store for reading, in which each state has a number: its slot.
//!
//! Slots depend on timing and on the number of threads, so nothing that is reported may depend on their order.

use std::ops::Range;

use super::dictionary::hash;
use super::inbox::scramble;
use super::shard::Shard;
use super::tree::Keys;
use super::{ALL_DEPTHS, Decoder, Encoding, read};
use crate::limits::{Limit, Limits};
use crate::machine::Width;

/// The slots of each shard start at a multiple of this, and a piece has so many.
const PIECE: usize = 1 << 12;

pub struct Slots<'a, W> {
    width: W,
    encoding: &'a Encoding,
    /// Each with the number of its first slot.
    shards: Vec<(usize, &'a Shard)>,
    count: usize,
}

/// The buffers for finding states.
#[derive(Default)]
pub struct Lookups {
    keys: Keys,
    /// For each state its record, or its hash if it is kept whole.
    clues: Vec<Option<u64>>,
}

impl<'a, W: Width> Slots<'a, W> {
    pub(super) fn new(width: W, encoding: &'a Encoding, shards: impl Iterator<Item = &'a Shard>) -> Self {
        let mut count = 0;
        let place = |shard: &'a Shard| {
            let first = count;
            count += shard.slots().next_multiple_of(PIECE);
            (first, shard)
        };
        let shards = shards.map(place).collect();
        Slots { width, encoding, shards, count }
    }

    pub fn pieces(&self) -> usize {
        self.count / PIECE
    }

    /// Those of a state.
    pub fn words(&self) -> usize {
        self.width.words()
    }

    pub fn decode<'b>(&self, records: &'b [u64], decoder: &'b mut Decoder) -> &'b [u64] {
        self.encoding.decode(records, decoder)
    }

    /// The shard that has `slot`, and the slot's number there.
    fn shard(&self, slot: usize) -> (&'a Shard, usize) {
        let (first, shard) = self.shards[self.shards.partition_point(|&(first, _)| first <= slot) - 1];
        (shard, slot - first)
    }

    /// Visits each state of one piece in order, with its slot and its record.
    pub fn piece(&self, piece: usize, mut visit: impl FnMut(usize, &[u64])) {
        let (shard, first) = self.shard(piece * PIECE);
        shard.scan(self.width, first..first + PIECE, ALL_DEPTHS, |slot, record, _| {
            visit(piece * PIECE + slot - first, record)
        });
    }

    /// The records of the levels at `depths`. It reads the whole store.
    pub fn levels(&self, depths: Range<u32>, limits: &Limits) -> Result<Vec<Vec<u64>>, Limit> {
        let mut levels = vec![Vec::new(); depths.len()];
        for (_, shard) in &self.shards {
            shard.scan(self.width, 0..shard.slots(), depths.clone(), |_, record, depth| {
                levels[(depth - depths.start) as usize].extend_from_slice(record)
            });
            limits.poll()?;
        }
        Ok(levels)
    }

    /// Shows `visit` the records of one level, in batches of at least so many `words` but for the last.
    pub fn scan_level<E>(
        &self,
        depth: u32,
        words: usize,
        mut visit: impl FnMut(&[u64]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut records = Vec::new();
        for (shard, first) in (0..self.pieces()).map(|piece| self.shard(piece * PIECE)) {
            shard.scan(self.width, first..first + PIECE, depth..depth + 1, |_, record, _| {
                records.extend_from_slice(record)
            });
            if records.len() >= words {
                visit(&records)?;
                records.clear();
            }
        }
        visit(&records)
    }

    /// The depth and the state in a slot that is in use.
    pub fn get<'b>(&'b self, slot: usize, decoder: &'b mut Decoder) -> (u32, &'b [u64]) {
        match self.shard(slot) {
            (Shard::Whole(states, depths), slot) => (depths[slot], states.vector(self.width, slot)),
            (Shard::Keys(table), slot) => {
                let (record, depth) = table.entry(slot);
                (depth, self.encoding.decode_keys(&[record], decoder))
            }
        }
    }

    /// The slot of each of `states`, if it is stored.
    pub fn find<'b>(&'b self, states: &'b [u64], lookups: &'b mut Lookups) -> impl Iterator<Item = Option<usize>> {
        let (Lookups { keys, clues }, each) = (lookups, states.chunks_exact(self.width.words()));
        clues.clear();
        match self.encoding {
            Encoding::Word => clues.extend(states.iter().map(|&key| Some(scramble(key)))),
            Encoding::Whole => clues.extend(each.clone().map(|state| Some(hash(state.iter().copied())))),
            Encoding::Compressed(tree) => {
                read(tree).encode(states, keys);
                clues.extend(keys.iter().map(|key| key.map(scramble)));
            }
        }
        let shard = |clue: u64| self.shards[clue as usize & (self.shards.len() - 1)];
        clues.iter().flatten().for_each(|&clue| match shard(clue).1 {
            Shard::Keys(table) => table.prefetch(clue),
            Shard::Whole(states, _) => states.prefetch(clue),
        });
        clues.iter().zip(each).map(move |(&clue, state)| {
            let (first, shard) = shard(clue?);
            let slot = match shard {
                Shard::Keys(table) => table.find(clue?),
                Shard::Whole(states, _) => states.find(self.width, clue?, state.iter().copied()),
            };
            Some(first + slot?)
        })
    }
}
