//! A set of vectors of words, numbered in the order in which they came. It holds wide states, or parts of them.
//!
//! Each vector is stored once and stays where it is in the list. The index has half of its hash, so growing the index
//! reads no vector, and a probe seldom reads one that is not the answer.

use std::hint::select_unpredictable;

use super::bucket::ones;
use super::geometry::low_bits;
use crate::intrinsics::prefetch;
use crate::limits::{Limit, Limits};
use crate::machine::Width;

/// Vectors are looked up this many at a time, once their memory has been asked for.
pub const GROUP: usize = 64;
/// An index of up to so many slots stays in the cache, so it is kept sparse and most probes end at once.
const SPARSE_SLOTS: usize = 1 << 14;
/// A guess looks at so many slots.
const NEAR_SLOTS: usize = 4;
const NUMBER_MASK: u64 = u32::MAX as u64;

/// The high half places a vector in a dictionary, and the low half is free to choose a shard.
#[inline(always)]
pub fn hash(words: impl Iterator<Item = u64>) -> u64 {
    let fold = |word: u64, factor: u64| {
        let product = u128::from(word) * u128::from(factor);
        product as u64 ^ (product >> 64) as u64
    };
    fold(words.fold(0, |hash, word| fold(hash ^ word, 0x9E37_79B9_7F4A_7C15)), 0xD6E8_FEB8_6659_FD93)
}

#[derive(Default)]
pub struct Dictionary {
    vectors: Vec<u64>,
    /// Open addressing. A slot is zero, or the high half of a hash above one more than a number.
    index: Vec<u64>,
    len: usize,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Keeps its room.
    pub fn clear(&mut self) {
        self.vectors.clear();
        self.index.fill(0);
        self.len = 0;
    }

    #[inline(always)]
    pub fn vector<W: Width>(&self, width: W, number: usize) -> &[u64] {
        &self.vectors[number * width.words()..][..width.words()]
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.index.len() as u64) >> 32) as usize
    }

    /// The first number with this hash that is `wanted`, or else the empty slot where it belongs.
    #[inline(always)]
    fn probe(&self, hash: u64, wanted: impl Fn(usize) -> bool) -> Result<usize, usize> {
        let mut slot = self.home(hash);
        while let Some(&held) = self.index.get(slot).filter(|&&held| held != 0) {
            let number = (held & NUMBER_MASK) as usize - 1;
            if held ^ hash <= NUMBER_MASK && wanted(number) {
                return Ok(number);
            }
            slot = (slot + 1) & (self.index.len() - 1);
        }
        Err(slot)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.index, self.home(hash));
    }

    /// Whether it is too large for the cache, so that look-ups should start with [`Dictionary::guess`].
    /// One that has been cleared has no vector to guess.
    pub fn is_large(&self) -> bool {
        self.index.len() > SPARSE_SLOTS && self.len > 0
    }

    /// For each hash the number that it most likely has, if any, found without a branch. That vector is fetched.
    #[inline(always)]
    pub fn guess<W: Width>(&self, width: W, hashes: &[u64], guesses: &mut [usize]) {
        let near = |hash: u64| self.home(hash).min(self.index.len() - NEAR_SLOTS);
        for &hash in hashes {
            prefetch(&self.index, near(hash));
            prefetch(&self.index, near(hash) + NEAR_SLOTS - 1);
        }
        for (&hash, guess) in hashes.iter().zip(guesses) {
            // A slot with the same half of a hash leaves just its number.
            let slots = self.index[near(hash)..][..NEAR_SLOTS].iter().map(|held| held ^ hash & !NUMBER_MASK);
            let least = slots.fold(u64::MAX, u64::min).wrapping_sub(1);
            *guess = select_unpredictable(least < self.len as u64, least as usize, 0);
            prefetch(&self.vectors, *guess * width.words());
            prefetch(&self.vectors, (*guess + 1) * width.words() - 1);
        }
    }

    /// Whether the vector with this number is `words`.
    #[inline(always)]
    pub fn is<W: Width>(&self, width: W, number: usize, words: impl Iterator<Item = u64>) -> bool {
        self.vector(width, number).iter().zip(words).fold(0, |bits, (held, word)| bits | held ^ word) == 0
    }

    #[inline(always)]
    pub fn find<W: Width>(&self, width: W, hash: u64, words: impl Iterator<Item = u64> + Clone) -> Option<usize> {
        self.probe(hash, |number| self.is(width, number, words.clone())).ok()
    }

    /// Adds those of `vectors` that are new.
    #[inline(never)]
    pub fn insert<W: Width>(&mut self, width: W, vectors: &[u64], limits: &Limits) -> Result<(), Limit> {
        let (words, mut hashes, mut guesses) = (width.words(), [0; GROUP], [0; GROUP]);
        for group in vectors.chunks(GROUP * words) {
            let hashes = &mut hashes[..group.len() / words];
            self.make_room(hashes.len(), words, limits)?;
            for (vector, slot) in group.chunks_exact(words).zip(&mut *hashes) {
                *slot = hash(vector[..words].iter().copied());
            }
            let mut doubtful = low_bits(hashes.len() as u32);
            if self.is_large() {
                self.guess(width, hashes, &mut guesses);
                for (index, (vector, &guess)) in group.chunks_exact(words).zip(&guesses).enumerate() {
                    doubtful ^= u64::from(self.is(width, guess, vector[..words].iter().copied())) << index;
                }
            }
            for (vector, hash) in ones(doubtful).map(|index| (&group[index * words..][..words], hashes[index])) {
                let is_vector = |number| self.is(width, number, vector.iter().copied());
                if let Err(slot) = self.probe(hash, is_vector) {
                    self.vectors.extend_from_slice(vector);
                    self.len += 1;
                    self.index[slot] = hash & !NUMBER_MASK | self.len as u64;
                }
            }
        }
        Ok(())
    }

    fn make_room(&mut self, count: usize, words: usize, limits: &Limits) -> Result<(), Limit> {
        if self.vectors.capacity() - self.vectors.len() < count * words {
            limits.reserve(size_of_val(&self.vectors[..]))?;
            self.vectors.reserve(count * words);
        }
        let len = self.len + count;
        let least = (len * 4).min(SPARSE_SLOTS).max(len * 3 / 2);
        if least <= self.index.len() {
            return Ok(());
        }
        u32::try_from(least).map_err(|_| Limit::Capacity)?;
        limits.reserve(least.next_power_of_two() * size_of::<u64>())?;
        let old = std::mem::replace(&mut self.index, vec![0; least.next_power_of_two()]);
        for held in old.into_iter().filter(|&held| held != 0) {
            let (Ok(slot) | Err(slot)) = self.probe(held, |_| false);
            self.index[slot] = held;
        }
        Ok(())
    }
}
