//! The set of visited states: exact, in sharded open-addressing tables.
//!
//! A search is bound by the latency of this memory, and of the page tables before it. So states are
//! gathered in an [`Inbox`], sorted roughly by where they belong, and inserted a shard at a time with
//! their slots prefetched. One lock for each such batch is all the synchronisation there is. Shards
//! grow one by one and by less than doubling, so that the peak stays near the size of the states.

use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

use crate::limits::{Limit, Limits};
use crate::machine::Width;

/// States are looked up this many at a time, while the slots of the next so many are fetched.
const GROUP: usize = 32;
/// Smaller bins would not keep the prefetcher busy, and more would not fit the cache while they fill.
const BIN_WORDS: usize = 512;
const MAX_BIN_BITS: u32 = 8;
const MAX_LOAD_PERCENT: usize = 80;
const HUGE_PAGE_WORDS: usize = (2 << 20) / 8;

pub struct StateStore {
    shards: Vec<Mutex<Shard>>,
    shard_bits: u32,
}

#[derive(Default)]
struct Shard {
    memory: Memory,
    capacity: usize,
    len: usize,
}

/// Zeroed words. A slot is empty while its first word is zero, which no state's is.
enum Memory {
    Heap(Vec<u64>),
    Mapped(MmapMut),
}

impl Default for Memory {
    fn default() -> Self {
        Memory::Heap(Vec::new())
    }
}

impl Memory {
    fn new(words: usize, limits: &Limits) -> Result<Memory, Limit> {
        if words < HUGE_PAGE_WORDS {
            return Ok(Memory::Heap(vec![0; words]));
        }
        limits.reserve(words * 8)?;
        let map = MmapMut::map_anon(words * 8).map_err(|_| Limit::Memory(crate::limits::resident_bytes()))?;
        // Huge pages only save time, so a system without them is no reason to stop.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Memory::Mapped(map))
    }

    #[inline]
    fn words(&self) -> &[u64] {
        match self {
            Memory::Heap(words) => words,
            Memory::Mapped(map) => bytemuck::cast_slice(map),
        }
    }

    #[inline]
    fn words_mut(&mut self) -> &mut [u64] {
        match self {
            Memory::Heap(words) => words,
            Memory::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

/// Only the high bits are used: the first for the shard, the rest for the slot.
#[inline(always)]
fn hash(state: &[u64]) -> u64 {
    state.iter().fold(0, |hash: u64, word| {
        let mixed = (hash.rotate_left(29) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
    })
}

#[inline(always)]
fn prefetch(words: &[u64], at: usize) {
    let address = words.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, whatever the address, and every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that cannot fault, whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    let _ = address;
}

/// The slots of one shard.
#[derive(Clone, Copy)]
struct Geometry<W> {
    width: W,
    capacity: usize,
    shard_bits: u32,
}

impl<W: Width> Geometry<W> {
    /// This keeps the order of hashes, so that growing a shard reads and writes memory in sequence.
    #[inline(always)]
    fn home(self, state: &[u64]) -> usize {
        ((u128::from(hash(&state[..self.width.words()]) << self.shard_bits) * self.capacity as u128) >> 64) as usize
    }

    /// How many slots [`Geometry::is_near`] looks at.
    #[inline(always)]
    fn window(self) -> usize {
        if self.width.words() == 1 { 4 } else { 2 }
    }

    /// Whether `state` is in one of the first slots from `home` on. A shard has more slots than that.
    #[inline(always)]
    fn is_near(self, table: &[u64], state: &[u64], home: usize) -> bool {
        let words = self.width.words();
        let slots = &table[home.min(self.capacity - self.window()) * words..][..self.window() * words];
        let differs = |slot: usize| (0..words).fold(0, |bits, word| bits | slots[slot * words + word] ^ state[word]);
        (0..self.window()).map(differs).fold(u64::MAX, u64::min) == 0
    }

    /// The slot that holds `state`, or else the empty one where it belongs.
    #[inline(always)]
    fn probe(self, table: &[u64], state: &[u64], mut slot: usize) -> Result<usize, usize> {
        let words = self.width.words();
        loop {
            let held = &table[slot * words..][..words];
            if held[0] == state[0] && held[1..] == state[1..words] {
                return Ok(slot);
            }
            if held[0] == 0 {
                return Err(slot);
            }
            slot = if slot + 1 == self.capacity { 0 } else { slot + 1 };
        }
    }
}

/// States on their way to the store, in bins by the first bits of their hashes.
#[derive(Default)]
pub struct Inbox {
    bins: Vec<Vec<u64>>,
    bits: u32,
    words: usize,
}

impl Inbox {
    /// Chooses the bins of an empty inbox, to which about `words` will come.
    pub fn expect(&mut self, store: &StateStore, words: usize) {
        self.bits = (words / BIN_WORDS).max(1).ilog2().min(MAX_BIN_BITS).max(store.shard_bits);
        if self.bins.len() < 1 << self.bits {
            self.bins.resize(1 << self.bits, Vec::new());
        }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    #[inline]
    pub fn post<W: Width>(&mut self, width: W, states: &[u64]) {
        let (bins, shift) = (&mut self.bins[..], u64::BITS - self.bits);
        for state in states.chunks_exact(width.words()) {
            let state = &state[..width.words()];
            bins[(hash(state) >> shift) as usize].extend_from_slice(state);
        }
        self.words += states.len();
    }
}

impl StateStore {
    pub fn new(threads: usize) -> StateStore {
        let count = (threads * 8).next_power_of_two().max(16);
        StateStore { shards: (0..count).map(|_| Mutex::default()).collect(), shard_bits: count.trailing_zeros() }
    }

    /// Inserts one state, and says whether it is new.
    pub fn insert<W: Width>(&self, width: W, state: &[u64], limits: &Limits) -> Result<bool, Limit> {
        let mut shard = self.lock((hash(state) >> (u64::BITS - self.shard_bits)) as usize);
        let mut fresh = Vec::new();
        self.make_room(width, &mut shard, 1, 1, limits)?;
        self.insert_batch(width, &mut shard, state, &mut fresh);
        Ok(!fresh.is_empty())
    }

    /// Empties `inbox` into the store, starting at shard `first`. The new states of each shard are appended to
    /// `fresh`, which is then handed to `take`.
    pub fn absorb<W: Width>(
        &self,
        width: W,
        inbox: &mut Inbox,
        first: usize,
        fresh: &mut Vec<u64>,
        limits: &Limits,
        mut take: impl FnMut(&mut Vec<u64>),
    ) -> Result<(), Limit> {
        let (words, per_shard) = (width.words(), 1 << (inbox.bits - self.shard_bits));
        // All bins are samples of one population, so those done so far say what share of the others is new.
        let (mut seen, mut new) = (1, 1);
        for index in (first..first + self.shards.len()).map(|index| index & (self.shards.len() - 1)) {
            let bins = &mut inbox.bins[index * per_shard..][..per_shard];
            let mut left = bins.iter().map(Vec::len).sum::<usize>() / words;
            if left == 0 {
                continue;
            }
            let mut shard = self.lock(index);
            for bin in bins {
                let (count, before) = (bin.len() / words, shard.len);
                // A bin fills only its own part of the shard, so the room must be there for the later bins too.
                let expected = if seen == 1 { count } else { (left as f64 * new as f64 / seen as f64) as usize };
                self.make_room(width, &mut shard, expected, count, limits)?;
                self.insert_batch(width, &mut shard, bin, fresh);
                (seen, new, left) = (seen + count, new + shard.len - before, left - count);
                bin.clear();
            }
            drop(shard);
            take(fresh);
        }
        inbox.words = 0;
        Ok(())
    }

    fn lock(&self, shard: usize) -> MutexGuard<'_, Shard> {
        self.shards[shard].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes room for `expected` more states at a good load, and for `most` at any load.
    #[inline]
    fn make_room<W: Width>(
        &self,
        width: W,
        shard: &mut Shard,
        expected: usize,
        most: usize,
        limits: &Limits,
    ) -> Result<(), Limit> {
        if (shard.len + expected) * 100 <= shard.capacity * MAX_LOAD_PERCENT && shard.len + most < shard.capacity {
            return Ok(());
        }
        self.grow(width, shard, shard.len + expected.max(most).max(1), limits)
    }

    #[inline(never)]
    fn insert_batch<W: Width>(&self, width: W, shard: &mut Shard, batch: &[u64], fresh: &mut Vec<u64>) {
        let words = width.words();
        let geometry = Geometry { width, capacity: shard.capacity, shard_bits: self.shard_bits };
        let (table, before) = (shard.memory.words_mut(), fresh.len());
        let mut groups = batch.chunks(GROUP * words).peekable();
        let (mut homes, mut next_homes, mut misses) = ([0; GROUP], [0; GROUP], [0; GROUP]);
        let fetch = |table: &[u64], state: &[u64]| {
            let home = geometry.home(state);
            prefetch(table, home * words);
            prefetch(table, (home + geometry.window()) * words - 1);
            home
        };
        homes.iter_mut().zip(batch.chunks_exact(words)).for_each(|(home, state)| *home = fetch(table, state));
        while let Some(group) = groups.next() {
            let (mut ahead, mut count) = (groups.peek().copied().unwrap_or_default().chunks_exact(words), 0);
            // Most states are there already, and at or near home. Finding those takes no branch.
            for (index, state) in group.chunks_exact(words).enumerate() {
                if let Some(later) = ahead.next() {
                    next_homes[index % GROUP] = fetch(table, later);
                }
                misses[count % GROUP] = index;
                count += usize::from(!geometry.is_near(table, state, homes[index % GROUP]));
            }
            for &index in &misses[..count] {
                let state = &group[index * words..][..words];
                if let Err(slot) = geometry.probe(table, state, homes[index % GROUP]) {
                    table[slot * words..][..words].copy_from_slice(state);
                    fresh.extend_from_slice(state);
                }
            }
            homes = next_homes;
        }
        shard.len += (fresh.len() - before) / words;
    }

    #[inline(never)]
    fn grow<W: Width>(&self, width: W, shard: &mut Shard, needed: usize, limits: &Limits) -> Result<(), Limit> {
        let words = width.words();
        // The larger a shard, the less it grows by: time matters most for small searches, and memory for large.
        let size = match needed * words {
            used if used * 4 < HUGE_PAGE_WORDS => used * 4,
            used if used < 3 * HUGE_PAGE_WORDS => (used * 7 / 4).next_multiple_of(HUGE_PAGE_WORDS),
            used => (used * 3 / 2).next_multiple_of(HUGE_PAGE_WORDS),
        };
        let (capacity, mut memory) = (size / words, Memory::new(size, limits)?);
        let geometry = Geometry { width, capacity, shard_bits: self.shard_bits };
        let table = memory.words_mut();
        for state in shard.memory.words()[..shard.capacity * words].chunks_exact(words).filter(|state| state[0] != 0) {
            let (Ok(slot) | Err(slot)) = geometry.probe(table, state, geometry.home(state));
            table[slot * words..][..words].copy_from_slice(state);
        }
        *shard = Shard { memory, capacity, len: shard.len };
        Ok(())
    }

    /// A view for reading, in which each state has a number: that of its slot.
    pub fn slots<W: Width>(&mut self, width: W) -> Result<Slots<'_, W>, Limit> {
        let (mut shards, mut count, shard_bits) = (Vec::new(), 0usize, self.shard_bits);
        for shard in &mut self.shards {
            let shard = &*shard.get_mut().unwrap_or_else(PoisonError::into_inner);
            let geometry = Geometry { width, capacity: shard.capacity, shard_bits };
            shards.push((count as u32, geometry, &shard.memory.words()[..shard.capacity * width.words()]));
            count += shard.capacity;
        }
        u32::try_from(count).map_err(|_| Limit::Capacity)?;
        Ok(Slots { shards, shard_bits })
    }
}

pub struct Slots<'a, W> {
    /// Each with the number of its first slot.
    shards: Vec<(u32, Geometry<W>, &'a [u64])>,
    shard_bits: u32,
}

impl<'a, W: Width> Slots<'a, W> {
    /// The words of all slots in pieces, each with the number of its first. A slot whose first word is zero is empty.
    pub fn pieces(&self, slots: usize) -> Vec<(u32, &'a [u64])> {
        let pieces = |&(first, geometry, table): &(u32, Geometry<W>, &'a [u64])| {
            (first..).step_by(slots).zip(table.chunks(slots * geometry.width.words()))
        };
        self.shards.iter().flat_map(pieces).collect()
    }

    pub fn count(&self) -> usize {
        self.shards.iter().map(|(_, geometry, _)| geometry.capacity).sum()
    }

    pub fn state(&self, slot: u32) -> &'a [u64] {
        let (first, geometry, table) = self.shards[self.shards.partition_point(|shard| shard.0 <= slot) - 1];
        &table[(slot - first) as usize * geometry.width.words()..][..geometry.width.words()]
    }

    #[inline(always)]
    fn shard(&self, state: &[u64]) -> (u32, Geometry<W>, &'a [u64]) {
        self.shards[(hash(state) >> (u64::BITS - self.shard_bits)) as usize]
    }

    #[inline(always)]
    pub fn prefetch(&self, state: &[u64]) {
        let (_, geometry, table) = self.shard(state);
        prefetch(table, geometry.home(state) * geometry.width.words());
    }

    #[inline(always)]
    pub fn find(&self, state: &[u64]) -> Option<u32> {
        let (first, geometry, table) = self.shard(state);
        (geometry.capacity > 0)
            .then(|| geometry.probe(table, state, geometry.home(state)).ok())?
            .map(|slot| first + slot as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_exactly_what_was_inserted_through_every_growth() {
        let (mut store, mut random, words) = (StateStore::new(1), fastrand::Rng::with_seed(7), 2);
        let (mut expected, mut fresh, mut inbox) = (hashbrown::HashSet::new(), Vec::new(), Inbox::default());
        for count in [1, 10, 300_000, 5, 600_000] {
            inbox.expect(&store, count * words);
            for _ in 0..count {
                let state = [random.u64(..1 << 10) << 40 | 1, random.u64(..1 << 11)];
                expected.insert(state);
                inbox.post(words, &state);
            }
            store.absorb(words, &mut inbox, count, &mut fresh, &Limits::default(), |_| {}).unwrap();
        }
        assert_eq!(fresh.len(), expected.len() * words);
        let slots = store.slots(words).unwrap();
        assert!(expected.iter().all(|state| slots.find(state).is_some_and(|slot| slots.state(slot) == state)));
        assert_eq!(slots.find(&[1, 1 << 11]), None);
    }
}
