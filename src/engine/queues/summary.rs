//! A regular set of contents of one buffer, and what sending and receiving make of it.
//!
//! At precision `k`, a word of at most `k` letters is held exactly. A longer one is held by its first and last `k`
//! letters and by its *windows*, the runs of `k + 1` adjacent letters, each with a bound on how often it occurs. With no
//! bounds these are the strictly locally testable languages (McNaughton and Papert, "Counter-Free Automata", 1971).
//!
//! Soundness rests on one fact: if a word is in a summary, what a step makes of it is in one of that step's results.

use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};

use super::words::{LetterId, WordId, Words};

/// The bound of a window that may occur more often than is counted.
pub const MANY: u32 = u32::MAX;

/// Ascending, each with its bound, which is at least 1. An exact word has none.
#[derive(Clone, Default)]
pub struct Windows(Option<Rc<Vec<(WordId, u32)>>>);

/// The part of a summary by which states are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ends {
    /// The whole of an exact word, or the beginning of a long one.
    pub head: WordId,
    /// The end of a long word. It is empty for an exact one.
    pub last: WordId,
}

#[derive(Clone)]
pub struct Summary {
    pub ends: Ends,
    pub windows: Windows,
}

impl Windows {
    pub fn new(bounds: Vec<(WordId, u32)>) -> Windows {
        Windows((!bounds.is_empty()).then(|| Rc::new(bounds)))
    }

    pub fn bounds(&self) -> &[(WordId, u32)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Takes the larger bound of each window, and says whether that changed anything.
    pub fn join(&mut self, other: &Windows) -> bool {
        if std::ptr::eq(self.bounds(), other.bounds()) || self.covers(other) {
            return false;
        }
        *self = match other.covers(self) {
            true => other.clone(),
            false => Windows::new(self.beside(other).map(|pair| *pair.reduce(Ord::max)).collect()),
        };
        true
    }

    fn covers(&self, other: &Windows) -> bool {
        self.beside(other).all(|pair| pair.as_ref().left() >= pair.as_ref().right())
    }

    fn beside<'a>(&'a self, other: &'a Windows) -> impl Iterator<Item = EitherOrBoth<&'a (WordId, u32)>> {
        self.bounds().iter().merge_join_by(other.bounds(), |left, right| left.0.cmp(&right.0))
    }
}

impl Ends {
    pub fn is_exact(self) -> bool {
        self.last == WordId::EMPTY
    }

    pub fn pack(self) -> u64 {
        u64::from(self.head.0) << 32 | u64::from(self.last.0)
    }

    pub fn unpack(packed: u64) -> Ends {
        Ends { head: WordId((packed >> 32) as u32), last: WordId(packed as u32) }
    }
}

impl Summary {
    pub fn exact(word: WordId) -> Summary {
        Summary { ends: Ends { head: word, last: WordId::EMPTY }, windows: Windows::default() }
    }
}

/// The steps of summaries at one precision.
pub struct Summaries {
    pub words: Words,
    /// The `k`, at least 1. A window is counted as far, too.
    pub precision: u32,
    /// The windows that have been looked at.
    pub work: u64,
    /// By word, for trimming: the last search that reached it.
    reached: Vec<u64>,
    searches: u64,
}

impl Summaries {
    pub fn new(precision: u32) -> Summaries {
        Summaries { words: Words::new(), precision, work: 0, reached: Vec::new(), searches: 0 }
    }

    pub fn send(&mut self, Summary { ends, windows }: &Summary, letter: LetterId) -> Summary {
        let window = self.words.append(if ends.is_exact() { ends.head } else { ends.last }, letter);
        if self.words.length(window) <= self.precision.into() {
            return Summary::exact(window);
        }
        let ends = Ends { head: ends.head, last: self.words.tail(window) };
        let place = windows.bounds().binary_search_by_key(&window, |bounded| bounded.0);
        if place.is_ok_and(|place| windows.bounds()[place].1 == MANY) {
            return Summary { ends, windows: windows.clone() };
        }
        let mut bounds = windows.bounds().to_vec();
        match place {
            Ok(place) if bounds[place].1 < self.precision => bounds[place].1 += 1,
            Ok(place) => bounds[place].1 = MANY,
            Err(place) => bounds.insert(place, (window, 1)),
        }
        Summary { ends, windows: Windows::new(bounds) }
    }

    /// Appends what may be left once the first letter, which there must be, has been taken.
    pub fn receive(&mut self, Summary { ends, windows }: &Summary, results: &mut Vec<Summary>) {
        if ends.is_exact() {
            return results.push(Summary::exact(self.words.tail(ends.head)));
        }
        for (place, &(window, bound)) in windows.bounds().iter().enumerate() {
            if self.words.init(window) != ends.head {
                continue;
            }
            let (ends, mut bounds) = (Ends { head: self.words.tail(window), ..*ends }, windows.bounds().to_vec());
            match bound {
                MANY => {}
                1 => _ = bounds.remove(place),
                _ => bounds[place].1 -= 1,
            }
            if ends.head == ends.last {
                results.push(Summary::exact(ends.head));
            }
            self.trim(&mut bounds, ends);
            if !bounds.is_empty() {
                results.push(Summary { ends, windows: Windows::new(bounds) });
            }
        }
    }

    /// A window is an edge from its first `k` letters to its last `k`. This keeps those on a path between the ends.
    fn trim(&mut self, bounds: &mut Vec<(WordId, u32)>, ends: Ends) {
        self.keep_reachable(bounds, ends.head, |words, window| (words.init(window), words.tail(window)));
        // Windows are numbered about in the order in which they were sent, so this way few passes are needed.
        bounds.reverse();
        self.keep_reachable(bounds, ends.last, |words, window| (words.tail(window), words.init(window)));
        bounds.reverse();
    }

    fn keep_reachable(
        &mut self,
        bounds: &mut Vec<(WordId, u32)>,
        start: WordId,
        edge: impl Fn(&mut Words, WordId) -> (WordId, WordId),
    ) {
        // The tail of each window was made when it was sent, so no word is added here.
        self.reached.resize(self.words.count(), 0);
        self.searches += 1;
        self.reached[start.index()] = self.searches;
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            self.work += bounds.len() as u64;
            for &(window, _) in bounds.iter() {
                let (from, to) = edge(&mut self.words, window);
                if self.reached[from.index()] == self.searches {
                    has_grown |= std::mem::replace(&mut self.reached[to.index()], self.searches) != self.searches;
                }
            }
        }
        bounds.retain(|&(window, _)| self.reached[edge(&mut self.words, window).0.index()] == self.searches);
    }
}
