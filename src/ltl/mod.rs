//! Formulas of linear temporal logic as plain data, and their meaning on one word.
//!
//! An atom is a number. What it stands for is up to the owner: an expression at first, and later a set of events.

mod blame;
mod word;

use std::ops::{Index, Range};
use std::sync::Arc;

pub use self::word::LassoWord;

crate::ids::ids!(FormulaId);

/// The outermost operator of a formula, with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    Constant(bool),
    Atom(usize),
    Not(FormulaId),
    And(FormulaId, FormulaId),
    Or(FormulaId, FormulaId),
    Implies(FormulaId, FormulaId),
    Next(FormulaId),
    Finally(FormulaId),
    Globally(FormulaId),
    Until(FormulaId, FormulaId),
    WeakUntil(FormulaId, FormulaId),
    Release(FormulaId, FormulaId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    text: Arc<str>,
    /// Each with its place in the text, and after its operands.
    nodes: Vec<(Connective, Range<usize>)>,
    pub root: FormulaId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Weak,
    Strong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fairness<S> {
    pub strength: Strength,
    /// `None` stands for one condition on each visible event.
    pub events: Option<S>,
}

/// A formula that is claimed of all fair runs. An `S` stands for some events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ltl<S> {
    pub formula: Formula,
    pub atoms: Vec<S>,
    pub fairness: Vec<Fairness<S>>,
}

/// The left side of an implication, without which the right side promises nothing.
pub struct Premise {
    pub text: Arc<str>,
    /// It holds exactly if the premise is never met.
    pub denial: Formula,
    pub standing: PremiseStanding,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PremiseStanding {
    /// It is about the whole run, and the whole formula depends on it.
    Assumption,
    /// It is about the whole run, and only one conjunct depends on it.
    Case,
    /// It lies beneath a `G`, and perhaps also on the right of another premise.
    Trigger { is_conditional: bool },
}

/// An operator above a premise that bears on when it is met.
#[derive(Clone, Copy)]
enum PremiseScope {
    Always,
    Given(FormulaId),
}

impl Formula {
    /// One that is yet to be given its nodes and its root.
    pub fn new(text: &str) -> Formula {
        Formula { text: text.into(), nodes: Vec::new(), root: FormulaId(0) }
    }

    pub fn add(&mut self, connective: Connective, place: Range<usize>) -> FormulaId {
        self.nodes.push((connective, place));
        FormulaId(self.nodes.len() as u32 - 1)
    }

    /// Operands come first.
    pub fn connectives(&self) -> impl ExactSizeIterator<Item = Connective> {
        self.nodes.iter().map(|node| node.0)
    }

    pub fn place(&self, id: FormulaId) -> Range<usize> {
        self.nodes[id.index()].1.clone()
    }

    pub fn text(&self, id: FormulaId) -> &str {
        &self.text[self.place(id)]
    }

    /// The number and the text of each.
    pub fn atoms(&self) -> impl Iterator<Item = (usize, &str)> {
        self.nodes.iter().filter_map(|(connective, place)| match *connective {
            Connective::Atom(atom) => Some((atom, &self.text[place.clone()])),
            _ => None,
        })
    }

    /// From left to right. A formula that is no conjunction is its own.
    pub fn conjuncts(&self, id: FormulaId) -> Vec<FormulaId> {
        let (mut pending, mut conjuncts) = (vec![id], Vec::new());
        while let Some(id) = pending.pop() {
            match self[id] {
                Connective::And(left, right) => pending.extend([right, left]),
                _ => conjuncts.push(id),
            }
        }
        conjuncts
    }

    /// Those of the implications that the formula claims, outermost first.
    pub fn premises(&self) -> Vec<Premise> {
        let (mut pending, mut premises) = (vec![(self.root, Vec::new())], Vec::new());
        while let Some((id, scopes)) = pending.pop() {
            let within = |scope| [&scopes[..], &[scope]].concat();
            match self[id] {
                Connective::And(left, right) => pending.extend([(right, scopes.clone()), (left, scopes)]),
                Connective::Globally(operand) => pending.push((operand, within(PremiseScope::Always))),
                Connective::Implies(left, right) => {
                    premises.push(self.premise(id, left, &scopes));
                    pending.push((right, within(PremiseScope::Given(left))));
                }
                _ => {}
            }
        }
        premises
    }

    fn premise(&self, implication: FormulaId, id: FormulaId, scopes: &[PremiseScope]) -> Premise {
        let mut denial = self.clone();
        denial.root = denial.add(Connective::Not(id), 0..0);
        for scope in scopes.iter().rev() {
            let connective = match *scope {
                PremiseScope::Always => Connective::Globally(denial.root),
                PremiseScope::Given(premise) => Connective::Implies(premise, denial.root),
            };
            denial.root = denial.add(connective, 0..0);
        }
        let is_conditional = scopes.iter().any(|scope| matches!(scope, PremiseScope::Given(_)));
        let standing = match scopes {
            [] if implication == self.root => PremiseStanding::Assumption,
            [] => PremiseStanding::Case,
            _ => PremiseStanding::Trigger { is_conditional },
        };
        Premise { text: self.text(id).into(), denial, standing }
    }
}

impl Index<FormulaId> for Formula {
    type Output = Connective;

    fn index(&self, id: FormulaId) -> &Connective {
        &self.nodes[id.index()].0
    }
}

impl<S: Copy> Ltl<S> {
    pub fn map<T>(&self, mut map: impl FnMut(S) -> T) -> Ltl<T> {
        let atoms = self.atoms.iter().copied().map(&mut map).collect();
        let fairness =
            self.fairness.iter().map(|it| Fairness { strength: it.strength, events: it.events.map(&mut map) });
        Ltl { formula: self.formula.clone(), atoms, fairness: fairness.collect() }
    }

    /// Those that the conditions of fairness name.
    pub fn fair_sets(&self) -> impl Iterator<Item = S> {
        self.fairness.iter().filter_map(|condition| condition.events)
    }
}
