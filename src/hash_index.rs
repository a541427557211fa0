//! A hash table of the numbers of items that are stored elsewhere, at four bytes a slot.
//!
//! A slot has a number in its low bits, and as much of the hash as fits above it. So a search waits for one cache line,
//! and seldom visits an item that it does not want. To grow, the table is freed and then filled again from the items.

use crate::intrinsics::prefetch;

const EMPTY: u32 = 0;
const LEAST_SLOTS: usize = 8;
/// While the table is filled, the slots of this many items are fetched together.
const FILL_BATCH: usize = 32;

#[derive(Clone, Debug)]
pub struct HashIndex {
    /// A power of two of them, probed linearly. Each holds one more than its number.
    slots: Vec<u32>,
    count: usize,
    number_mask: u32,
}

impl Default for HashIndex {
    fn default() -> Self {
        HashIndex { slots: vec![EMPTY; LEAST_SLOTS], count: 0, number_mask: LEAST_SLOTS as u32 - 1 }
    }
}

impl HashIndex {
    pub fn count(&self) -> usize {
        self.count
    }

    /// The first slot to try, and the bits above the number.
    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u32) {
        // Linear probing needs more even bits than a fast hash has.
        let mixed = (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((mixed >> (self.slots.len().leading_zeros() + 1)) as usize, mixed as u32 & !self.number_mask)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.slots, self.place(hash).0);
    }

    /// The first number that `is_wanted`, among those that may have this hash.
    #[inline(always)]
    pub fn find(&self, hash: u64, mut is_wanted: impl FnMut(u32) -> bool) -> Option<u32> {
        let (mut at, tag) = self.place(hash);
        loop {
            let slot = self.slots[at];
            let number = (slot ^ tag).wrapping_sub(1);
            if number < self.number_mask && is_wanted(number) {
                return Some(number);
            }
            if slot == EMPTY {
                return None;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// Adds a number that is greater than all so far, and less than `u32::MAX`.
    /// `earlier` lists those, each with its hash, and is called only if the table must grow.
    #[inline]
    pub fn insert<I: Iterator<Item = (u32, u64)>>(&mut self, number: u32, hash: u64, earlier: impl FnOnce() -> I) {
        self.count += 1;
        if self.count * 4 > self.slots.len() * 3 || number >= self.number_mask {
            self.rebuild(number, earlier());
        }
        self.put(number, hash);
    }

    #[cold]
    fn rebuild(&mut self, greatest: u32, mut items: impl Iterator<Item = (u32, u64)>) {
        let slots = (self.count * 4).div_ceil(3).next_power_of_two().max(LEAST_SLOTS);
        self.slots = Vec::new();
        // A zeroed page that is first read and then written would be faulted in twice.
        self.slots.resize(slots, EMPTY);
        self.number_mask = u32::MAX >> (greatest.saturating_add(1) | (slots - 1) as u32).leading_zeros();
        let mut batch = Vec::with_capacity(FILL_BATCH);
        loop {
            batch.extend(items.by_ref().take(FILL_BATCH).inspect(|&(_, hash)| self.prefetch(hash)));
            if batch.is_empty() {
                return;
            }
            batch.drain(..).for_each(|(number, hash)| self.put(number, hash));
        }
    }

    #[inline]
    fn put(&mut self, number: u32, hash: u64) {
        let (mut at, tag) = self.place(hash);
        while self.slots[at] != EMPTY {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = tag | (number + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::HashIndex;

    #[test]
    fn numbers_are_found_through_growth_gaps_and_equal_hashes() {
        for (step, distinct_hashes) in [(1, u64::MAX), (1, 7), (1000, u64::MAX), (u32::MAX / 2000, 500)] {
            let (mut index, items) = (HashIndex::default(), |count: u32| (0..count).map(move |item| item * step));
            let hash = |number: u32| u64::from(number) % distinct_hashes;
            for (count, number) in (0..).zip(items(2000)) {
                assert_eq!(index.find(hash(number), |other| other == number), None);
                index.insert(number, hash(number), || items(count).map(|number| (number, hash(number))));
            }
            assert!(items(2000).all(|number| index.find(hash(number), |other| other == number) == Some(number)));
        }
    }
}
