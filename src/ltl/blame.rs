//! Finds the part of a formula that a word breaks, and says in words how.

use super::word::{Truth, WordValues};
use super::{Connective, Formula, FormulaId, LassoWord};

#[derive(Debug, PartialEq, Eq)]
pub struct Blame {
    /// The conjunct that is false, without any assumption before it.
    pub promise: String,
    /// A clause, such as "`[ack]` never holds".
    pub lapse: String,
    /// The letter at which the left side of a response holds, and the right side does not.
    pub trigger: Option<usize>,
}

/// A subformula that does not have the value `wanted` at a position.
#[derive(Clone, Copy)]
struct Suspect {
    id: FormulaId,
    position: usize,
    wanted: bool,
}

struct Inquiry<'a> {
    formula: &'a Formula,
    values: WordValues<'a>,
}

impl Formula {
    /// `None` unless the formula is false of the word, whatever its unknown letters are.
    pub fn blame(&self, word: &LassoWord) -> Option<Blame> {
        let inquiry = Inquiry { formula: self, values: WordValues::new(self, word) };
        let mut suspect = inquiry.suspect(self.root, 0, true)?;
        while matches!(self[suspect.id], Connective::And(..) | Connective::Implies(..)) {
            suspect = inquiry.narrow(suspect)?;
        }
        let (promise, mut trigger) = (self.text(suspect.id).to_owned(), None);
        while let Some(inner) = inquiry.narrow(suspect) {
            if matches!(self[suspect.id], Connective::Implies(..)) {
                trigger = Some(suspect.position);
            }
            suspect = inner;
        }
        let lapse = inquiry.lapse(suspect, if suspect.position > trigger.unwrap_or(0) { " in the end" } else { "" });
        Some(Blame { promise, lapse, trigger })
    }
}

impl Inquiry<'_> {
    fn suspect(&self, id: FormulaId, position: usize, wanted: bool) -> Option<Suspect> {
        (self.values.get(id, position) == Truth::from(!wanted)).then_some(Suspect { id, position, wanted })
    }

    /// An operand whose value is enough to explain that of the whole.
    fn narrow(&self, Suspect { id, position, wanted }: Suspect) -> Option<Suspect> {
        let first = |operand| self.values.onwards(position).find_map(|later| self.suspect(operand, later, wanted));
        match (self.formula[id], wanted) {
            (Connective::Not(operand), _) => self.suspect(operand, position, !wanted),
            (Connective::And(left, right), true) | (Connective::Or(left, right), false) => {
                self.suspect(left, position, wanted).or_else(|| self.suspect(right, position, wanted))
            }
            (Connective::Implies(_, right), true) => self.suspect(right, position, true),
            (Connective::Next(operand), _) => self.suspect(operand, self.values.next(position), wanted),
            (Connective::Globally(operand) | Connective::Release(_, operand), true)
            | (Connective::Finally(operand), false) => first(operand),
            _ => None,
        }
    }

    /// `when` qualifies what is so only from some later letter on.
    fn lapse(&self, Suspect { id, position, wanted }: Suspect, when: &str) -> String {
        let text = |id| self.formula.text(id);
        let never_holds = |id| self.values.onwards(position).all(|later| self.suspect(id, later, true).is_some());
        match (self.formula[id], wanted) {
            (Connective::Finally(operand), true) => match self.formula[operand] {
                Connective::Globally(inner) => format!("`{}` is false again and again", text(inner)),
                _ => format!("`{}` never holds{when}", text(operand)),
            },
            (Connective::Until(_, right), true) if never_holds(right) => format!("`{}` never holds{when}", text(right)),
            (Connective::Until(left, right) | Connective::WeakUntil(left, right), true) => {
                format!("`{}` ends before `{}` holds", text(left), text(right))
            }
            (Connective::Globally(operand), false) => format!("`{}` holds for ever{when}", text(operand)),
            (_, true) => format!("`{}` does not hold where it must", text(id)),
            (_, false) => format!("`{}` holds where it must not", text(id)),
        }
    }
}
