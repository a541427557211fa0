//! A set of packed states, numbered in the order in which they were added.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Width;

pub struct Numbering {
    width: usize,
    words: Vec<u64>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Numbering {
    /// For states of `width` words.
    pub fn new(width: usize) -> Numbering {
        Numbering { width, words: Vec::new(), numbers: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// Whether so many numbers are in use that the search must stop before they run out.
    pub fn is_full(&self) -> bool {
        self.count() > u32::MAX as usize / 2
    }

    #[inline]
    pub fn state(&self, number: u32) -> &[u64] {
        &self.words[number as usize * self.width..][..self.width]
    }

    /// The number of `state`, which is added if it is new.
    #[inline(always)]
    pub fn number<W: Width>(&mut self, width: W, state: &[u64]) -> u32 {
        let (next, hasher) = (self.count() as u32, &self.hasher);
        let at = |number: u32| &self.words[number as usize * width.words()..][..width.words()];
        let is_state = |&number: &u32| at(number) == &state[..width.words()];
        let number = *self
            .numbers
            .entry(hasher.hash_one(state), is_state, |&other| hasher.hash_one(at(other)))
            .or_insert(next)
            .get();
        if number == next {
            self.words.extend_from_slice(state);
        }
        number
    }
}
