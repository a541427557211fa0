//! The set of visited states, each with its depth: exact, compact, and shared by the threads.
//!
//! A state travels and is stored as a *record*. Where it can be, that is a key of one word, which a [quotient table]
//! keeps in four to nine bytes. A state of one word is its own key. A wider one is its own record until the search is
//! large, and then gets a key by [tree compression] if that pays. No level is kept once it has been expanded, since
//! the depths say which states it had.
//!
//! A search is bound by the latency of this memory, and of the page tables before it. So states are gathered in an
//! [`Inbox`], sorted roughly by where they belong, and inserted a shard at a time with their buckets prefetched. One
//! lock for each such batch is all the synchronisation there is, but for the tree's.
//!
//! [quotient table]: quotient
//! [tree compression]: tree

mod bucket;
mod conversion;
mod cuts;
mod dictionary;
mod geometry;
mod inbox;
mod level;
mod memory;
mod quotient;
mod shard;
mod slots;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, TryLockError};

use self::dictionary::Dictionary;
pub use self::dictionary::hash;
use self::geometry::TablePlace;
pub use self::inbox::Inbox;
use self::inbox::{BIN_BITS, scramble};
pub use self::level::{Block, LevelRecords};
use self::quotient::QuotientTable;
use self::shard::Shard;
pub use self::slots::{Lookups, Slots};
use self::tree::StateTree;
use crate::limits::{Limit, Limits};
use crate::machine::Width;
use crate::thresholds::Thresholds;

/// No state is deeper.
pub const ALL_DEPTHS: Range<u32> = 0..u32::MAX;

const SHARDS_PER_THREAD: usize = 8;
const LEAST_SHARDS: usize = 16;
/// Smaller bins would not keep the prefetcher busy.
const BIN_WORDS: usize = 512;
/// Learning stops all threads that use the tree, so it waits for this many words of states.
const STRANGER_WORDS: usize = 1 << 12;

/// How states become records.
enum Encoding {
    Word,
    Whole,
    Compressed(RwLock<StateTree>),
}

pub struct StateStore<W> {
    width: W,
    encoding: Encoding,
    shards: Vec<Mutex<Shard>>,
    limits: Limits,
    /// The number of states from which the encoding may be chosen again.
    next_choice: u64,
    key_bits: u32,
}

/// Turns records back into states.
#[derive(Default)]
pub struct Decoder {
    keys: Vec<u64>,
    states: Vec<u64>,
}

impl Encoding {
    fn shards(&self, count: usize) -> Vec<Mutex<Shard>> {
        let shard = |shard| match self {
            Encoding::Whole => Shard::Whole(Dictionary::default(), Vec::new()),
            _ => Shard::Keys(QuotientTable::new(TablePlace { shard, shard_bits: count.ilog2(), tier: 0 })),
        };
        (0..count as u64).map(shard).map(Mutex::new).collect()
    }

    fn record_words(&self, words: usize) -> usize {
        if matches!(self, Encoding::Whole) { words } else { 1 }
    }

    fn decode<'a>(&self, records: &'a [u64], decoder: &'a mut Decoder) -> &'a [u64] {
        if matches!(self, Encoding::Whole) { records } else { self.decode_keys(records, decoder) }
    }

    fn decode_keys<'a>(&self, records: &[u64], decoder: &'a mut Decoder) -> &'a [u64] {
        decoder.keys.clear();
        decoder.keys.extend(records.iter().map(|&record| scramble(record)));
        let Encoding::Compressed(tree) = self else { return &decoder.keys };
        read(tree).decode(&decoder.keys, &mut decoder.states);
        &decoder.states
    }
}

/// A panic ends the whole check, so nothing that it left half done is believed.
fn unpoisoned<T>(result: Result<T, PoisonError<T>>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}

fn read(tree: &RwLock<StateTree>) -> RwLockReadGuard<'_, StateTree> {
    unpoisoned(tree.read())
}

impl<W: Width> StateStore<W> {
    pub fn new(width: W, threads: usize, thresholds: &Thresholds, limits: Limits) -> Self {
        let encoding = if width.words() == 1 { Encoding::Word } else { Encoding::Whole };
        let shards =
            encoding.shards((threads * SHARDS_PER_THREAD).next_power_of_two().clamp(LEAST_SHARDS, 1 << BIN_BITS));
        let (next_choice, key_bits) = (thresholds.tree_compression_states, thresholds.tree_key_bits);
        StateStore { width, encoding, shards, limits, next_choice, key_bits }
    }

    pub fn record_words(&self) -> usize {
        self.encoding.record_words(self.width.words())
    }

    pub fn decode<'a>(&self, records: &'a [u64], decoder: &'a mut Decoder) -> &'a [u64] {
        self.encoding.decode(records, decoder)
    }

    /// Chooses the bins of an empty inbox, to which about so many `records` will come.
    pub fn expect(&self, inbox: &mut Inbox, records: usize) {
        let most = if matches!(self.encoding, Encoding::Whole) { self.shards.len() } else { 1 << BIN_BITS };
        inbox.in_use = 1 << (records / BIN_WORDS).clamp(self.shards.len(), most).ilog2();
        if inbox.bins.len() < inbox.in_use {
            inbox.bins.resize(inbox.in_use, Vec::new());
        }
    }

    #[inline]
    pub fn post(&self, inbox: &mut Inbox, states: &[u64]) -> Result<(), Limit> {
        match &self.encoding {
            Encoding::Word => inbox.post_keys(states),
            Encoding::Whole => inbox.post_whole(self.width, states),
            Encoding::Compressed(tree) => inbox.post_compressed(self.width, &read(tree), states),
        }
        if inbox.strangers.len() >= STRANGER_WORDS { self.introduce(inbox) } else { Ok(()) }
    }

    /// Has the tree learn the strangers in `inbox`, and posts them again.
    fn introduce(&self, inbox: &mut Inbox) -> Result<(), Limit> {
        if let (Encoding::Compressed(tree), false) = (&self.encoding, inbox.strangers.is_empty()) {
            let strangers = std::mem::take(&mut inbox.strangers);
            unpoisoned(tree.write()).learn(&strangers, &self.limits)?;
            inbox.post_compressed(self.width, &read(tree), &strangers);
            inbox.misfits.append(&mut inbox.strangers);
        }
        Ok(())
    }

    /// Empties `inbox` into the store, and adds the new states to `level`, which is at `depth`. A few may be held back
    /// until [`StateStore::review`].
    pub fn absorb(&self, inbox: &mut Inbox, level: &mut LevelRecords, depth: u32) -> Result<(), Limit> {
        self.introduce(inbox)?;
        let (bins, count) = (&mut inbox.bins[..inbox.in_use], self.shards.len());
        // A shard that is busy may be growing, so it is left until there is nothing else to do.
        let (mut is_left, mut waits) = (inbox.words > 0, false);
        while std::mem::take(&mut is_left) {
            let mut is_stuck = true;
            for (index, shard) in self.shards.iter().enumerate() {
                if (index..bins.len()).step_by(count).all(|bin| bins[bin].is_empty()) {
                    continue;
                }
                let mut shard = match shard.try_lock() {
                    Ok(shard) => shard,
                    Err(TryLockError::Poisoned(error)) => error.into_inner(),
                    Err(TryLockError::WouldBlock) if waits => unpoisoned(shard.lock()),
                    Err(TryLockError::WouldBlock) => {
                        is_left = true;
                        continue;
                    }
                };
                for bin in bins[index..].iter_mut().step_by(count) {
                    shard.insert(self.width, (bin, depth), &mut level.fresh, &self.limits)?;
                    bin.clear();
                }
                drop(shard);
                level.settle(self.record_words(), &self.limits)?;
                is_stuck = false;
            }
            waits = is_stuck;
        }
        inbox.words = 0;
        Ok(())
    }

    /// Stores a few `states` at once, by way of an empty inbox. See [`StateStore::absorb`].
    pub fn add(&self, inbox: &mut Inbox, states: &[u64], level: &mut LevelRecords, depth: u32) -> Result<(), Limit> {
        self.expect(inbox, 0);
        self.post(inbox, states)?;
        self.absorb(inbox, level, depth)
    }

    /// Forgets all states, and keeps the room that they had.
    pub fn clear(&mut self) {
        self.shards.iter_mut().for_each(|shard| unpoisoned(shard.get_mut()).clear());
    }

    /// A view for reading.
    pub fn slots(&mut self) -> Slots<'_, W> {
        Slots::new(self.width, &self.encoding, self.shards.iter_mut().map(|shard| &*unpoisoned(shard.get_mut())))
    }
}
