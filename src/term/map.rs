//! A map from terms to numbers. Terms that are made together are numbered together, and are mostly wanted together.
//! So it is kept in pages, which spares both memory and cache misses.

use hashbrown::HashMap;

use super::TermId;

const PAGE: usize = 16;
const ABSENT: u32 = u32::MAX;

/// No number in it is `u32::MAX`.
#[derive(Clone, Debug, Default)]
pub struct TermMap {
    pages: Vec<[u32; PAGE]>,
    /// Where each of the first pages is. This is never larger than the pages are, and the rest are `far`.
    near: Vec<u32>,
    far: HashMap<u32, u32>,
}

impl TermMap {
    #[inline]
    fn place(&self, page: usize) -> Option<usize> {
        let place = self.near.get(page).or_else(|| self.far.get(&(page as u32)))?;
        (*place != ABSENT).then_some(*place as usize)
    }

    #[inline]
    pub fn get(&self, term: TermId) -> Option<u32> {
        Some(self.pages[self.place(term.index() / PAGE)?][term.index() % PAGE]).filter(|&number| number != ABSENT)
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, term: TermId, make: impl FnOnce() -> u32) -> u32 {
        let slot = self.slot(term);
        if *slot == ABSENT {
            *slot = make();
        }
        *slot
    }

    /// Sets or removes the number of a term, and gives the one that it had.
    pub fn replace(&mut self, term: TermId, number: Option<u32>) -> Option<u32> {
        Some(std::mem::replace(self.slot(term), number.unwrap_or(ABSENT))).filter(|&earlier| earlier != ABSENT)
    }

    pub fn numbers_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        self.pages.iter_mut().flatten().filter(|number| **number != ABSENT)
    }

    #[inline(always)]
    fn slot(&mut self, term: TermId) -> &mut u32 {
        let page = term.index() / PAGE;
        let place = self.place(page).unwrap_or_else(|| self.add_page(page));
        &mut self.pages[place][term.index() % PAGE]
    }

    #[cold]
    fn add_page(&mut self, page: usize) -> usize {
        let place = self.pages.len();
        self.pages.push([ABSENT; PAGE]);
        if page >= self.near.len() && 2 * page < PAGE * self.pages.len() {
            self.near.resize(2 * page + 1, ABSENT);
            let near = &mut self.near;
            self.far.retain(|&page, &mut place| near.get_mut(page as usize).map(|slot| *slot = place).is_none());
        }
        match self.near.get_mut(page) {
            Some(slot) => *slot = place as u32,
            None => _ = self.far.insert(page as u32, place as u32),
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_hash_map_as_far_pages_become_near() {
        let (mut map, mut expected, mut random) = (TermMap::default(), HashMap::new(), fastrand::Rng::with_seed(1));
        for number in 0..20_000 {
            let term = TermId(random.u32(..1 << (number % 22)));
            if random.bool() {
                assert_eq!(map.get_or_insert_with(term, || number), *expected.entry(term).or_insert(number));
            } else if random.bool() {
                assert_eq!(map.replace(term, Some(number)), expected.insert(term, number));
            } else {
                assert_eq!(map.replace(term, None), expected.remove(&term));
            }
        }
        assert!(!map.near.is_empty() && !map.far.is_empty());
        assert!(expected.iter().all(|(&term, &number)| map.get(term) == Some(number)));
        assert_eq!(map.numbers_mut().count(), expected.len());
    }
}
