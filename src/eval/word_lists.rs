//! Interned lists of words, end to end, with no block of memory for each.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::hash_index::HashIndex;
use crate::term::Word;

pub struct WordLists {
    words: Vec<Word>,
    /// Where each list begins, and where the last one ends.
    starts: Vec<usize>,
    index: HashIndex,
}

impl Default for WordLists {
    fn default() -> Self {
        WordLists { words: Vec::new(), starts: vec![0], index: HashIndex::default() }
    }
}

fn hash(list: &[Word]) -> u64 {
    FixedState::default().hash_one(list)
}

impl WordLists {
    pub fn count(&self) -> usize {
        self.index.count()
    }

    #[inline]
    pub fn list(&self, number: u32) -> &[Word] {
        &self.words[self.starts[number as usize]..self.starts[number as usize + 1]]
    }

    /// The number of a list, which is added if it is new.
    pub fn number(&mut self, list: &[Word]) -> u32 {
        let (next, hashed) = (self.count() as u32, hash(list));
        self.index.find(hashed, |number| self.list(number) == list).unwrap_or_else(|| {
            let hashes = self.starts.windows(2).map(|ends| hash(&self.words[ends[0]..ends[1]]));
            self.index.insert(next, hashed, || (0..).zip(hashes));
            self.words.extend_from_slice(list);
            self.starts.push(self.words.len());
            next
        })
    }
}
