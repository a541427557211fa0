//! Evaluates a formula on one word, straight from the definitions. It shares nothing with the automata.
//!
//! The word is a stem and a loop. Its letters may be unknown, so the logic is Kleene's, with a third value between the
//! two. A formula that is false in it is false whatever those letters are.

use super::{Connective, Formula, FormulaId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    False,
    Unknown,
    True,
}

impl From<bool> for Truth {
    fn from(value: bool) -> Truth {
        if value { Truth::True } else { Truth::False }
    }
}

impl std::ops::Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        if self == Truth::Unknown { self } else { Truth::from(self == Truth::False) }
    }
}

pub struct LassoWord {
    /// For each letter that is known, which atoms hold of it. There is at least one letter.
    pub letters: Vec<Option<Vec<bool>>>,
    /// The letters from this one on repeat for ever.
    pub loop_start: usize,
}

/// The value of each subformula at each letter of a word.
pub(super) struct WordValues<'a> {
    word: &'a LassoWord,
    values: Vec<Vec<Truth>>,
}

impl<'a> WordValues<'a> {
    pub fn new(formula: &Formula, word: &'a LassoWord) -> Self {
        let mut valuation = WordValues { word, values: Vec::new() };
        for connective in formula.connectives() {
            valuation.values.push(valuation.values_of(connective));
        }
        valuation
    }

    pub fn get(&self, id: FormulaId, position: usize) -> Truth {
        self.values[id.index()][position]
    }

    pub fn next(&self, position: usize) -> usize {
        if position + 1 == self.word.letters.len() { self.word.loop_start } else { position + 1 }
    }

    /// The positions from one on, in order, until each has come.
    pub fn onwards(&self, position: usize) -> impl Iterator<Item = usize> {
        (position..self.word.letters.len()).chain(self.word.loop_start..position)
    }

    fn values_of(&self, connective: Connective) -> Vec<Truth> {
        let each = |value: &dyn Fn(usize) -> Truth| (0..self.word.letters.len()).map(value).collect();
        let get = |id, at| self.get(id, at);
        let until = |left, right| move |at, later: Truth| get(right, at).max(get(left, at).min(later));
        match connective {
            Connective::Constant(value) => each(&|_| value.into()),
            Connective::Atom(atom) => {
                each(&|at| self.word.letters[at].as_ref().map_or(Truth::Unknown, |letter| letter[atom].into()))
            }
            Connective::Not(operand) => each(&|at| !get(operand, at)),
            Connective::And(left, right) => each(&|at| get(left, at).min(get(right, at))),
            Connective::Or(left, right) => each(&|at| get(left, at).max(get(right, at))),
            Connective::Implies(left, right) => each(&|at| (!get(left, at)).max(get(right, at))),
            Connective::Next(operand) => each(&|at| get(operand, self.next(at))),
            Connective::Finally(operand) => self.fixed_point(Truth::False, |at, later| get(operand, at).max(later)),
            Connective::Globally(operand) => self.fixed_point(Truth::True, |at, later| get(operand, at).min(later)),
            Connective::Until(left, right) => self.fixed_point(Truth::False, until(left, right)),
            Connective::WeakUntil(left, right) => self.fixed_point(Truth::True, until(left, right)),
            Connective::Release(left, right) => {
                self.fixed_point(Truth::True, |at, later| get(right, at).min(get(left, at).max(later)))
            }
        }
    }

    /// Going backwards, one lap settles the start of the loop, and a second all the rest.
    fn fixed_point(&self, first_guess: Truth, unfold: impl Fn(usize, Truth) -> Truth) -> Vec<Truth> {
        let length = self.word.letters.len();
        let mut values = vec![first_guess; length];
        for position in (self.word.loop_start..length).rev().chain((0..length).rev()) {
            values[position] = unfold(position, values[self.next(position)]);
        }
        values
    }
}
