//! The terms that offers have lately led to, by hash. It only makes guesses, which must be checked.
//!
//! A search mostly leads to states of the levels in hand. Those are few enough for a table that stays in the
//! processor's cache and needs no probing, whereas the index of all terms has them scattered, at the ends of its runs.

use crate::intrinsics::prefetch;
use crate::term::TermId;

const MOST_SLOTS: usize = 1 << 15;
/// Until then there is about one slot for this many terms.
const TERMS_PER_SLOT: usize = 4;

pub struct RecentTerms {
    /// A power of two of them. The low bits of a hash choose one, which holds its high bits.
    slots: Vec<(u32, TermId)>,
}

impl Default for RecentTerms {
    fn default() -> Self {
        RecentTerms { slots: vec![(0, TermId::TERMINATED)] }
    }
}

impl RecentTerms {
    #[inline(always)]
    fn place(&self, hash: u64) -> usize {
        hash as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.slots, self.place(hash));
    }

    #[inline(always)]
    pub fn get(&self, hash: u64) -> Option<TermId> {
        let (tag, term) = self.slots[self.place(hash)];
        (tag == (hash >> 32) as u32).then_some(term)
    }

    #[inline(always)]
    pub fn set(&mut self, hash: u64, term: TermId) {
        let place = self.place(hash);
        self.slots[place] = ((hash >> 32) as u32, term);
    }

    /// Each guess is copied to both of the slots that it may now have.
    #[inline]
    pub fn grow_for(&mut self, terms: usize) {
        if self.slots.len() < MOST_SLOTS.min(terms / TERMS_PER_SLOT) {
            self.slots.extend_from_within(..);
        }
    }
}
