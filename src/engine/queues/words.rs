//! The contents of buffers, interned as a trie. To add a letter or to drop the first then costs about one lookup.

use hashbrown::HashMap;

use crate::ids::ids;

ids!(LetterId, WordId);

impl WordId {
    pub const EMPTY: WordId = WordId(0);
}

#[derive(Clone, Copy)]
struct WordNode {
    /// The word without its last letter.
    init: WordId,
    first: LetterId,
    last: LetterId,
    length: u32,
    /// The word without its first letter, once that has been asked for.
    tail: Option<WordId>,
}

pub struct Words {
    nodes: Vec<WordNode>,
    children: HashMap<(WordId, LetterId), WordId>,
}

impl Words {
    pub fn new() -> Words {
        let empty = WordNode { init: WordId::EMPTY, first: LetterId(0), last: LetterId(0), length: 0, tail: None };
        Words { nodes: vec![empty], children: HashMap::new() }
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn length(&self, word: WordId) -> u64 {
        self.nodes[word.index()].length.into()
    }

    pub fn first(&self, word: WordId) -> Option<LetterId> {
        (word != WordId::EMPTY).then(|| self.nodes[word.index()].first)
    }

    /// A word that is not empty, without its last letter.
    pub fn init(&self, word: WordId) -> WordId {
        self.nodes[word.index()].init
    }

    pub fn append(&mut self, word: WordId, last: LetterId) -> WordId {
        let node = WordNode {
            init: word,
            first: self.first(word).unwrap_or(last),
            last,
            length: self.nodes[word.index()].length + 1,
            tail: (word == WordId::EMPTY).then_some(WordId::EMPTY),
        };
        *self.children.entry((word, last)).or_insert_with(|| {
            self.nodes.push(node);
            WordId(self.nodes.len() as u32 - 1)
        })
    }

    /// A word that is not empty, without its first letter.
    #[inline]
    pub fn tail(&mut self, word: WordId) -> WordId {
        self.nodes[word.index()].tail.unwrap_or_else(|| self.find_tail(word))
    }

    fn find_tail(&mut self, mut word: WordId) -> WordId {
        let mut pending = Vec::new();
        let known = loop {
            match self.nodes[word.index()].tail {
                Some(tail) => break tail,
                None => pending.push(word),
            }
            word = self.init(word);
        };
        pending.into_iter().rev().fold(known, |shorter, word| {
            let tail = self.append(shorter, self.nodes[word.index()].last);
            self.nodes[word.index()].tail = Some(tail);
            tail
        })
    }

    pub fn spell(&self, mut word: WordId) -> Vec<LetterId> {
        let mut letters = vec![LetterId(0); self.length(word) as usize];
        for letter in letters.iter_mut().rev() {
            (*letter, word) = (self.nodes[word.index()].last, self.init(word));
        }
        letters
    }
}
