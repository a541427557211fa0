//! The states that one lock guards, each with its depth.

use std::ops::Range;

use super::bucket::SLOTS;
use super::dictionary::Dictionary;
use super::quotient::QuotientTable;
use crate::limits::{Limit, Limits};
use crate::machine::Width;

pub enum Shard {
    Keys(QuotientTable),
    /// A state's slot is its number in the dictionary.
    Whole(Dictionary, Vec<u32>),
}

impl Shard {
    /// Gives `depth` to those of `records` that are new, and appends them to `fresh`.
    pub fn insert<W: Width>(
        &mut self,
        width: W,
        (records, depth): (&[u64], u32),
        fresh: &mut Vec<u64>,
        limits: &Limits,
    ) -> Result<(), Limit> {
        match self {
            Shard::Keys(table) => table.insert(records, depth, fresh, limits),
            Shard::Whole(states, depths) => {
                states.insert(width, records, limits)?;
                (depths.len()..states.len()).for_each(|slot| fresh.extend_from_slice(states.vector(width, slot)));
                depths.resize(states.len(), depth);
                Ok(())
            }
        }
    }

    pub fn clear(&mut self) {
        match self {
            Shard::Keys(table) => table.clear(),
            Shard::Whole(states, depths) => {
                states.clear();
                depths.clear();
            }
        }
    }

    /// A multiple of [`SLOTS`].
    pub fn slots(&self) -> usize {
        match self {
            Shard::Keys(table) => table.slots(),
            Shard::Whole(states, _) => states.len().next_multiple_of(SLOTS),
        }
    }

    /// Visits the slot, record and depth of each state in `slots` and at `depths`. The range is bounded
    /// by multiples of [`SLOTS`].
    pub fn scan<W: Width>(
        &self,
        width: W,
        slots: Range<usize>,
        depths: Range<u32>,
        mut visit: impl FnMut(usize, &[u64], u32),
    ) {
        match self {
            Shard::Keys(table) => table.scan(slots, depths, &mut |slot, record, depth| visit(slot, &[record], depth)),
            Shard::Whole(states, all) => (slots.start..slots.end.min(all.len()))
                .filter(|&slot| depths.contains(&all[slot]))
                .for_each(|slot| visit(slot, states.vector(width, slot), all[slot])),
        }
    }
}
