//! All the terms, by id. Those that have not been read for a while are packed.
//!
//! A large component makes millions of terms, and mostly reads only the latest. Nearly all are one of a few *templates*
//! with some words filled in, and those words take a quarter of the room. A page of terms is unpacked when it is read.
//! Pages are put away only as new ones are begun, so however terms are read, unpacking costs a constant for each.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;

use super::IndexSet;
use crate::intrinsics::prefetch;
use crate::term::{INLINE_WORDS, Term, TermId};

const PAGE: usize = 32;
/// This many pages may stay unpacked.
const OPEN_PAGES: usize = 1 << 10;
/// Past that, each new page puts this many away.
const PUT_AWAY: usize = 8;
/// There may be this many templates, and one more for each page.
const FREE_TEMPLATES: usize = 256;

type TermPage = Box<[Term; PAGE]>;

#[derive(Default)]
pub struct TermPages {
    count: usize,
    /// The last is filled up with terminated processes.
    pages: Vec<OnceCell<TermPage>>,
    /// For each page that has been packed: where its words begin, and how many each term has after its template.
    packed: Vec<Option<(u32, u8)>>,
    words: Vec<u32>,
    templates: IndexSet<Term>,
    /// The full pages that are unpacked and may be put away, the oldest first.
    open: RefCell<VecDeque<u32>>,
}

/// Exchanges `words` with the parts in which terms of one template differ. `None` if those are too many.
#[inline]
fn exchange(term: &mut Term, words: &mut [u32; INLINE_WORDS]) -> Option<()> {
    match term {
        Term::Call(closure) | Term::Menu(closure, _) | Term::TimedMenu(closure, ..) => {
            closure.words.iter_mut().zip(words).for_each(|(own, word)| std::mem::swap(&mut own.0, word));
        }
        Term::Operator(_, operands) | Term::InternalChoice(operands) => {
            let words = words.get_mut(..operands.len())?;
            operands.iter_mut().zip(words).for_each(|(own, word)| std::mem::swap(&mut own.0, word));
        }
        Term::Wait { then: TermId(own), .. } | Term::Graph { state: own, .. } => std::mem::swap(own, &mut words[0]),
        _ => {}
    }
    Some(())
}

impl TermPages {
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn get(&self, id: TermId) -> &Term {
        let page = id.index() / PAGE;
        &self.pages[page].get_or_init(|| self.unpack(page))[id.index() % PAGE]
    }

    /// As [`TermPages::get`], but it leaves a packed page as it is.
    #[inline]
    pub fn peek(&self, id: TermId) -> Cow<'_, Term> {
        match self.pages[id.index() / PAGE].get() {
            Some(page) => Cow::Borrowed(&page[id.index() % PAGE]),
            None => Cow::Owned(self.unpacked(id.index())),
        }
    }

    #[inline]
    pub fn prefetch(&self, id: TermId) {
        if let Some(page) = self.pages[id.index() / PAGE].get() {
            // A term may lie across two cache lines, and the second is then that of the next.
            prefetch(&page[..], id.index() % PAGE);
            prefetch(&page[..], id.index() % PAGE + 1);
        }
    }

    #[inline]
    pub fn push(&mut self, term: Term) -> TermId {
        if self.count.is_multiple_of(PAGE) {
            self.begin_page();
        }
        let page = self.pages[self.count / PAGE].get_mut().expect("the last page is never put away");
        page[self.count % PAGE] = term;
        self.count += 1;
        TermId(self.count as u32 - 1)
    }

    #[cold]
    fn begin_page(&mut self) {
        let open = self.open.get_mut();
        open.extend((self.pages.len() as u32).checked_sub(1));
        for _ in 0..open.len().saturating_sub(OPEN_PAGES).min(PUT_AWAY) {
            let page = self.open.get_mut().pop_front().expect("there are too many") as usize;
            self.packed[page] = self.packed[page].or_else(|| self.pack(page));
            self.packed[page].and_then(|_| self.pages[page].take());
        }
        self.pages.push(Box::new([const { Term::Terminated }; PAGE]).into());
        self.packed.push(None);
    }

    /// `None` if its terms are too wide or too various. The page then stays as it is for good.
    fn pack(&mut self, page: usize) -> Option<(u32, u8)> {
        let (mut packed, mut last) = ([(0, [0; INLINE_WORDS]); PAGE], 0);
        for (term, (number, words)) in self.pages[page].get()?.iter().zip(&mut packed) {
            let mut template = term.clone();
            exchange(&mut template, words)?;
            if self.templates.get_index(last) != Some(&template) {
                let has_room = self.templates.len() < FREE_TEMPLATES + self.pages.len();
                let known = self.templates.get_index_of(&template);
                last = known.or_else(|| has_room.then(|| self.templates.insert_full(template).0))?;
            }
            *number = last as u32;
        }
        let width =
            (0..INLINE_WORDS).rfind(|&at| packed.iter().any(|(_, words)| words[at] != 0)).map_or(0, |at| at + 1);
        let start = u32::try_from(self.words.len() / PAGE).ok()?;
        for (number, words) in &packed {
            self.words.push(*number);
            self.words.extend(words[..width].iter().copied());
        }
        Some((start, width as u8))
    }

    #[cold]
    fn unpack(&self, page: usize) -> TermPage {
        self.open.borrow_mut().push_back(page as u32);
        Box::new(std::array::from_fn(|at| self.unpacked(page * PAGE + at)))
    }

    fn unpacked(&self, index: usize) -> Term {
        let (start, width) = self.packed[index / PAGE].expect("a page is packed before it is put away");
        let stride = 1 + usize::from(width);
        let own = &self.words[start as usize * PAGE + index % PAGE * stride..][..stride];
        let (mut term, mut words) = (self.templates[own[0] as usize].clone(), [0; INLINE_WORDS]);
        words.iter_mut().zip(&own[1..]).for_each(|(word, own)| *word = *own);
        exchange(&mut term, &mut words);
        term
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::event::Event;
    use crate::term::{Closure, CodeId, Elapsed, Operator, Word};

    /// Stretches of terms differ in how wide and how various they are.
    fn term(index: usize) -> Term {
        let (mut rng, stretch) = (Rng::with_seed(index as u64), index / 1000);
        let words = std::array::from_fn(|at| Word(if at < stretch % 6 { rng.u32(..) } else { 0 }));
        let (closure, tock) = (Closure { code: CodeId(rng.u32(..3)), words }, rng.bool().then_some(Event(9)));
        let operands = (0..=rng.usize(..=stretch % 7)).map(|_| TermId(rng.u32(..))).collect();
        let remaining = if stretch % 11 == 0 { rng.i64(1..) } else { 3 };
        match rng.u8(..8) {
            0 => Term::Call(closure),
            1 => Term::Menu(closure, tock),
            2 => Term::TimedMenu(closure, Elapsed::Exactly(remaining), tock),
            3 => Term::Operator(Operator::Parallel(None, tock), operands),
            4 => Term::InternalChoice(operands),
            5 => Term::Wait { remaining, then: TermId(rng.u32(..)), clock: None, tock },
            6 => Term::Graph { graph: 1, state: rng.u32(..) },
            _ => Term::Stop(tock),
        }
    }

    #[test]
    fn terms_are_the_same_after_being_packed_and_unpacked() {
        let (mut terms, mut rng, count) = (TermPages::default(), Rng::with_seed(0), 4 * OPEN_PAGES * PAGE + 5);
        for index in 0..count {
            assert_eq!(terms.push(term(index)).index(), index);
            if index % 10 == 0 {
                let earlier = rng.usize(..=index);
                assert_eq!(*terms.get(TermId(earlier as u32)), term(earlier));
            }
        }
        assert!(terms.pages.iter().filter(|page| page.get().is_none()).count() > OPEN_PAGES);
        assert!(terms.packed[..OPEN_PAGES].contains(&None));
        for (id, expected) in (0..count).map(|index| (TermId(index as u32), term(index))) {
            assert_eq!((terms.peek(id).into_owned(), terms.get(id)), (expected.clone(), &expected));
        }
    }
}
