//! A set of packed states, numbered in the order in which they were added.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

use super::Width;
use crate::hash_index::HashIndex;
use crate::intrinsics::prefetch;

pub struct Numbering {
    width: usize,
    words: Vec<u64>,
    numbers: HashIndex,
}

#[inline(always)]
fn hash(state: &[u64]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    state.iter().for_each(|&word| hasher.write_u64(word));
    hasher.finish()
}

impl Numbering {
    /// For states of `width` words.
    pub fn new(width: usize) -> Numbering {
        Numbering { width, words: Vec::new(), numbers: HashIndex::default() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn count(&self) -> usize {
        self.numbers.count()
    }

    /// Whether so many numbers are in use that the search must stop before they run out.
    pub fn is_full(&self) -> bool {
        self.count() > u32::MAX as usize / 2
    }

    #[inline]
    pub fn state(&self, number: u32) -> &[u64] {
        &self.words[number as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn find(&self, state: &[u64]) -> Option<u32> {
        self.find_hashed(state, hash(state))
    }

    #[inline(always)]
    fn find_hashed(&self, state: &[u64], hash: u64) -> Option<u32> {
        let at = |number: u32| &self.words[number as usize * state.len()..][..state.len()];
        self.numbers.find(hash, |number| at(number).iter().zip(state).all(|(known, word)| known == word))
    }

    /// Brings into the cache what finding these states will read, so that the waits for memory overlap.
    #[inline]
    pub fn prefetch<W: Width>(&self, width: W, states: &[u64]) {
        let hashes = states.chunks_exact(width.words()).map(hash);
        hashes.clone().for_each(|hash| self.numbers.prefetch(hash));
        let likely = hashes.filter_map(|hash| self.numbers.find(hash, |_| true));
        likely.for_each(|number| prefetch(&self.words, number as usize * width.words()));
    }

    /// The number of `state`, which is added if it is new.
    #[inline(always)]
    pub fn number<W: Width>(&mut self, width: W, state: &[u64]) -> u32 {
        let (next, state) = (self.count() as u32, &state[..width.words()]);
        let hashed = hash(state);
        self.find_hashed(state, hashed).unwrap_or_else(|| {
            self.numbers.insert(next, hashed, || (0..).zip(self.words.chunks_exact(width.words()).map(hash)));
            self.words.extend_from_slice(state);
            next
        })
    }
}
