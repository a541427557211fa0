//! Interned terms, and the closures inside them.
//!
//! A closure holds each value as one word, so that finding a state costs one short hash and no pointer chasing.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::dot::DotId;
use super::error::Fallible;
use super::recent::RecentTerms;
use super::terms::TermPages;
use super::value::{Value, map_items};
use super::word_lists::WordLists;
use super::{Evaluator, IndexSet, Offer};
use crate::hash_index::HashIndex;
use crate::term::{Closure, CodeId, INLINE_WORDS, Term, TermId, Word};

/// So many values are kept as they are, which makes them quickest to read. Later ones are packed if they can be.
pub(super) const WHOLE_VALUES: usize = 1 << 12;
/// A longer sequence may share its parts with others, and costs too much to unpack.
const MOST_PACKED_ITEMS: usize = 16;
/// So many values are remembered as they were unpacked, since the inputs of a closure are mostly passed on to the next.
const UNPACKED_VALUES: usize = 4;

impl Word {
    const TAG_BITS: u32 = 3;
    /// One more than the greatest payload.
    pub const CAPACITY: u32 = 1 << (32 - Word::TAG_BITS);
    /// Added to an integer, so that small negative ones fit too.
    const BIAS: i64 = Word::CAPACITY as i64 / 2;

    const INT: u32 = 0;
    const BOOL: u32 = 1;
    const DOT: u32 = 2;
    const PROCESS: u32 = 3;
    const BITS: u32 = 4;
    const TABLE: u32 = 5;
    /// A tuple or a sequence of inline values, as a list of words. The last of those says which.
    const PACKED: u32 = 7;

    const TUPLE: Word = Word(0);
    const SEQUENCE: Word = Word(1);

    #[inline]
    fn new(tag: u32, payload: u32) -> Word {
        debug_assert!(payload < Word::CAPACITY);
        Word(payload << Word::TAG_BITS | tag)
    }

    #[inline]
    pub fn small(integer: u32) -> Word {
        Word::new(Word::INT, integer + Word::BIAS as u32)
    }

    pub fn dot(id: DotId) -> Word {
        Word::new(Word::DOT, id.0)
    }

    pub fn as_dot(self) -> Option<DotId> {
        (self.tag() == Word::DOT).then_some(DotId(self.payload()))
    }

    #[inline]
    pub fn inline(value: &Value) -> Option<Word> {
        let (tag, payload) = match *value {
            Value::Int(n) => (Word::INT, n.wrapping_add(Word::BIAS) as u64),
            Value::Bool(b) => (Word::BOOL, u64::from(b)),
            Value::Dot(id) => (Word::DOT, u64::from(id.0)),
            Value::Process(id) => (Word::PROCESS, u64::from(id.0)),
            Value::Bits(bits) => (Word::BITS, bits),
            _ => return None,
        };
        (payload < u64::from(Word::CAPACITY)).then(|| Word::new(tag, payload as u32))
    }

    fn tag(self) -> u32 {
        self.0 & ((1 << Word::TAG_BITS) - 1)
    }

    fn payload(self) -> u32 {
        self.0 >> Word::TAG_BITS
    }
}

impl Closure {
    /// For code that has no inputs.
    pub(super) fn empty(code: CodeId) -> Closure {
        Closure { code, words: Default::default() }
    }
}

impl std::hash::Hash for Closure {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [Word(a), Word(b), Word(c), Word(d), Word(e)] = self.words;
        let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        state.write_u64(pair(a, b));
        state.write_u64(pair(c, d));
        state.write_u64(pair(e, self.code.0));
    }
}

#[derive(Default)]
pub struct Interner {
    values: IndexSet<Value>,
    /// Packed values, and the inputs of long closures.
    lists: WordLists,
    /// Some values that were unpacked lately, each with its list and at the place that follows from that.
    unpacked: RefCell<[Option<(u32, Value)>; UNPACKED_VALUES]>,
    terms: TermPages,
    index: HashIndex,
    recent: RecentTerms,
    /// The terms that are in the index, which are all but the appended ones. The last run begins at `last_run`.
    earlier_runs: Vec<Range<u32>>,
    last_run: u32,
}

/// What follows the offer of this index.
pub struct Continuation {
    closure: Closure,
    offer: usize,
    hash: u64,
}

impl Interner {
    /// Whether ids are about to run out. The margin is far more than is used between two polls.
    pub fn is_nearly_full(&self) -> bool {
        self.values.len().max(self.lists.count()).max(self.terms.count() / 8) > (Word::CAPACITY - (1 << 24)) as usize
    }
}

/// The rest of a call or a menu follows from its closure, so that alone is hashed.
#[inline]
fn digest(term: &Term) -> u64 {
    match term {
        Term::Call(closure) | Term::Menu(closure, _) => hash(closure),
        _ => hash(term),
    }
}

#[inline(always)]
#[expect(clippy::manual_hash_one, reason = "that would be a call, and the content would go through memory")]
fn hash(content: &impl std::hash::Hash) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    content.hash(&mut hasher);
    hasher.finish()
}

/// Whether two values that can be packed are one in memory.
#[inline]
fn is_same_block(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Tuple(left), Value::Tuple(right)) => Rc::ptr_eq(left, right),
        (Value::Sequence(left, 0), Value::Sequence(right, 0)) => Rc::ptr_eq(left, right),
        _ => false,
    }
}

/// The words of a value that can be packed.
fn packed(value: &Value) -> Option<SmallVec<[Word; 32]>> {
    let (items, kind) = match value {
        Value::Tuple(row) => (&row.items[..], Word::TUPLE),
        Value::Sequence(chunk, 0) if chunk.rest.is_none() => (chunk.elements.as_array()?, Word::SEQUENCE),
        _ => return None,
    };
    let mut words =
        SmallVec::from_buf_and_len([kind; 32], (items.len() <= MOST_PACKED_ITEMS).then_some(items.len() + 1)?);
    for (word, item) in words.iter_mut().zip(items) {
        *word = Word::inline(item)?;
    }
    Some(words)
}

impl Evaluator {
    #[inline]
    pub fn term(&self, id: TermId) -> &Term {
        self.store.terms.get(id)
    }

    /// Ids are dense, from [`TermId::TERMINATED`].
    #[cfg(test)]
    pub fn term_count(&self) -> usize {
        self.store.terms.count()
    }

    pub fn intern(&mut self, term: Term) -> TermId {
        let (Interner { terms, index, earlier_runs, last_run, .. }, hash) = (&mut self.store, digest(&term));
        TermId(index.find(hash, |id| *terms.peek(TermId(id)) == term).unwrap_or_else(|| {
            let id = terms.count() as u32;
            let earlier = || earlier_runs.iter().cloned().flatten().chain(*last_run..id);
            index.insert(id, hash, || earlier().map(|id| (id, digest(&terms.peek(TermId(id))))));
            terms.push(term);
            id
        }))
    }

    /// Numbers some terms consecutively, and gives the first. They must be new, and are not found by interning them.
    pub fn append_terms(&mut self, terms: impl Iterator<Item = Term>) -> TermId {
        let (first, store) = (self.store.terms.count() as u32, &mut self.store);
        terms.for_each(|term| _ = store.terms.push(term));
        store.earlier_runs.push(std::mem::replace(&mut store.last_run, store.terms.count() as u32)..first);
        TermId(first)
    }

    /// Leaves it to [`Evaluator::suspend_all`] to give the offer of this index the term of `closure`.
    #[inline(always)]
    pub(super) fn suspend_later(&mut self, closure: Closure, offer: usize) {
        let hash = hash(&closure);
        self.store.recent.prefetch(hash);
        self.waiting.push(Continuation { closure, offer, hash });
    }

    /// Gives each of these offers the term of its closure. Finding a term means waiting for memory twice, so the
    /// work is done in stages, in which the waits overlap.
    pub(super) fn suspend_all(&mut self, waiting: &[Continuation], offers: &mut [Offer]) {
        let Interner { terms, index, recent, .. } = &mut self.store;
        recent.grow_for(terms.count());
        let mut missed = SmallVec::<[&Continuation; 64]>::new();
        for next in waiting {
            if let Some(likely) = recent.get(next.hash) {
                terms.prefetch(likely);
                offers[next.offer].next = likely;
            } else {
                index.prefetch(next.hash);
                missed.push(next);
            }
        }
        for next in missed {
            let likely = index.find(next.hash, |_| true).map_or(TermId::TERMINATED, TermId);
            terms.prefetch(likely);
            offers[next.offer].next = likely;
        }
        for Continuation { closure, offer, hash } in waiting {
            let next = &mut offers[*offer].next;
            if !matches!(self.term(*next), Term::Call(found) | Term::Menu(found, _) if found == closure) {
                *next = self.suspend(closure.clone());
            }
            self.store.recent.set(*hash, *next);
        }
    }

    #[inline]
    pub(super) fn word(&mut self, storable: &Value) -> Word {
        Word::inline(storable).unwrap_or_else(|| self.table_word(storable))
    }

    /// Values are only ever added, so one that is packed once is packed each time.
    fn table_word(&mut self, storable: &Value) -> Word {
        let Interner { values, lists, unpacked, .. } = &mut self.store;
        if let Some((list, _)) = unpacked.get_mut().iter().flatten().find(|(_, value)| is_same_block(value, storable)) {
            return Word::new(Word::PACKED, *list);
        }
        if let Some(index) = values.get_index_of(storable) {
            return Word::new(Word::TABLE, index as u32);
        }
        match (values.len() >= WHOLE_VALUES).then(|| packed(storable)).flatten() {
            Some(words) => Word::new(Word::PACKED, lists.number(&words)),
            None => Word::new(Word::TABLE, values.insert_full(storable.clone()).0 as u32),
        }
    }

    #[inline(never)]
    fn unpacked(&self, list: u32) -> Value {
        let (&kind, words) = self.store.lists.list(list).split_last().expect("a packed value ends with its kind");
        let items = map_items(words, |&word| self.value(word));
        let value = if kind == Word::TUPLE { Value::tuple(items) } else { Value::sequence(items) };
        self.store.unpacked.borrow_mut()[list as usize % UNPACKED_VALUES] = Some((list, value.clone()));
        value
    }

    #[inline]
    pub(super) fn value(&self, word: Word) -> Value {
        let payload = word.payload();
        match word.tag() {
            Word::INT => Value::Int(i64::from(payload) - Word::BIAS),
            Word::BOOL => Value::Bool(payload != 0),
            Word::DOT => Value::Dot(DotId(payload)),
            Word::PROCESS => Value::Process(TermId(payload)),
            Word::BITS => Value::Bits(u64::from(payload)),
            Word::PACKED => self.unpacked(payload),
            _ => self.store.values[payload as usize].clone(),
        }
    }

    /// The closure whose inputs are `input(0)` and on, up to `count`.
    #[inline(always)]
    pub(super) fn closure(
        &mut self,
        code: CodeId,
        count: usize,
        mut input: impl FnMut(&mut Self, usize) -> Fallible<Word>,
    ) -> Fallible<Closure> {
        if count > INLINE_WORDS {
            return self.long_closure(code, count, &mut input);
        }
        // The words are gathered in registers. Stored one by one, they would stall the first copy of the closure.
        let (mut first_four, mut fifth) = ([0u64; 2], Word(0));
        for index in 0..count {
            match (index, input(self, index)?) {
                (0 | 1, Word(word)) => first_four[0] |= u64::from(word) << (32 * index),
                (2 | 3, Word(word)) => first_four[1] |= u64::from(word) << (32 * (index - 2)),
                (_, word) => fifth = word,
            }
        }
        let word = |index: usize| Word((first_four[index / 2] >> (32 * (index % 2))) as u32);
        Ok(Closure { code, words: [word(0), word(1), word(2), word(3), fifth] })
    }

    #[inline(never)]
    fn long_closure(
        &mut self,
        code: CodeId,
        count: usize,
        input: &mut impl FnMut(&mut Self, usize) -> Fallible<Word>,
    ) -> Fallible<Closure> {
        let words = (0..count).map(|index| input(self, index)).collect::<Fallible<SmallVec<[Word; 16]>>>()?;
        let mut closure = Closure::empty(code);
        closure.words[0] = Word(self.store.lists.number(&words));
        Ok(closure)
    }

    /// The captured values of a closure, and then its arguments.
    #[inline]
    pub(super) fn inputs<'a>(&'a self, closure: &'a Closure) -> impl ExactSizeIterator<Item = Value> {
        let words = match self.codes[closure.code].input_count {
            count @ 0..=INLINE_WORDS => &closure.words[..count],
            _ => self.store.lists.list(closure.words[0].0),
        };
        words.iter().map(|&word| self.value(word))
    }
}
