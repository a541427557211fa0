//! Interned terms, and the closures inside them.
//!
//! A closure holds each value as one word, so that finding a state costs one short hash and no pointer chasing.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::code::CodeId;
use super::dot::DotId;
use super::term::Term;
use super::value::Value;
use super::{Evaluator, IndexSet, TermId};

/// A settled value in 32 bits: a tag, and either the value itself or its place in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(u32);

pub type Words = SmallVec<[Word; 8]>;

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

    fn new(tag: u32, payload: u32) -> Word {
        debug_assert!(payload < Word::CAPACITY);
        Word(payload << Word::TAG_BITS | tag)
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

const INLINE_WORDS: usize = 5;

/// A piece of the script with the values that it uses. The code says how many there are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure {
    pub(super) code: CodeId,
    /// The values, or if there are too many, their place in [`Store::long_closures`].
    words: [Word; INLINE_WORDS],
}

impl std::hash::Hash for Closure {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let [a, b, c, d, e] = self.words.map(|word| u64::from(word.0));
        state.write_u64(a << 32 | b);
        state.write_u64(c << 32 | d);
        state.write_u64(e << 32 | u64::from(self.code.0));
    }
}

#[derive(Default)]
pub struct Store {
    values: IndexSet<Value>,
    long_closures: IndexSet<Box<[Word]>>,
    terms: Vec<Term>,
    /// Each term's id beside its hash, so that growing the table does not visit the terms.
    index: HashTable<(TermId, u32)>,
}

impl Store {
    /// Whether ids are about to run out. The margin is far more than is used between two polls.
    pub fn is_nearly_full(&self) -> bool {
        self.values.len().max(self.terms.len() / 8) > (Word::CAPACITY - (1 << 24)) as usize
    }
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Evaluator {
    pub fn term(&self, id: TermId) -> &Term {
        &self.store.terms[id.index()]
    }

    /// Ids are dense, from [`TermId::TERMINATED`].
    pub fn term_count(&self) -> usize {
        self.store.terms.len()
    }

    pub fn intern(&mut self, term: Term) -> TermId {
        let Store { terms, index, .. } = &mut self.store;
        let hash = (FixedState::default().hash_one(&term) >> 32) as u32;
        if let Some(entry) = index.find(spread(hash), |entry| entry.1 == hash && terms[entry.0.index()] == term) {
            return entry.0;
        }
        let id = TermId(terms.len() as u32);
        terms.push(term);
        index.insert_unique(spread(hash), (id, hash), |entry| spread(entry.1));
        id
    }

    #[inline]
    pub(super) fn word(&mut self, settled: &Value) -> Word {
        Word::inline(settled).unwrap_or_else(|| self.table_word(settled))
    }

    fn table_word(&mut self, settled: &Value) -> Word {
        let values = &mut self.store.values;
        let index = values.get_index_of(settled).unwrap_or_else(|| values.insert_full(settled.clone()).0);
        Word::new(Word::TABLE, index as u32)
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
            _ => self.store.values[payload as usize].clone(),
        }
    }

    #[inline]
    pub(super) fn closure(&mut self, code: CodeId, inputs: &[Word]) -> Closure {
        if inputs.len() <= INLINE_WORDS {
            return Closure { code, words: std::array::from_fn(|i| inputs.get(i).copied().unwrap_or_default()) };
        }
        let table = &mut self.store.long_closures;
        let index = table.get_index_of(inputs).unwrap_or_else(|| table.insert_full(inputs.into()).0);
        Closure { code, words: [Word(index as u32); INLINE_WORDS] }
    }

    /// The captured values of a closure, and then its arguments.
    pub(super) fn inputs(&self, closure: &Closure) -> Words {
        match self.codes[closure.code].input_count {
            count @ 0..=INLINE_WORDS => Words::from_slice(&closure.words[..count]),
            _ => Words::from_slice(&self.store.long_closures[closure.words[0].0 as usize]),
        }
    }
}
