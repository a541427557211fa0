//! Formulas in negation normal form, and what each asks of the rest of a word once a letter has been read.
//!
//! This is the tableau of Couvreur, "On-the-fly verification of linear temporal logic" (1999). It departs from that in
//! unfolding a formula for one letter at a time. Few letters occur, as only one event happens at once, and a
//! conjunction of many `G F` then has one edge for each and not one for every subset.

use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::ltl::{Connective, Formula, FormulaId};
use crate::stack::with_stack;

/// The most ways in which one formula may go on after one letter.
const MOST_ALTERNATIVES: usize = 1 << 12;

crate::ids::ids!(ObligationId);

const TRUE: ObligationId = ObligationId(0);
pub const FALSE: ObligationId = ObligationId(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LtlObligation {
    Constant(bool),
    /// An atom, and the value that it must have.
    Literal(usize, bool),
    And(ObligationId, ObligationId),
    Or(ObligationId, ObligationId),
    Next(ObligationId),
    Until(ObligationId, ObligationId),
    Release(ObligationId, ObligationId),
}

/// One way to go on.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alternative {
    /// Ascending.
    pub next: Vec<ObligationId>,
    /// A bit for each `U` that is put off. A run is accepted if it puts none off for ever.
    pub postponed: u64,
}

pub struct Obligations {
    /// Operands come first.
    all: IndexSet<LtlObligation>,
    /// The `U`s, in the order of their bits.
    eventualities: IndexSet<ObligationId>,
    /// By obligation and number of letter.
    unfolded: HashMap<(ObligationId, usize), Vec<Alternative>>,
    /// How many alternatives have been compared.
    pub work: usize,
}

fn too_complex() -> Error {
    Error::too_many("the ways to read the formula")
}

impl Obligations {
    /// With those of the formula's negation.
    pub fn new(formula: &Formula) -> (Obligations, Vec<ObligationId>) {
        let all = [LtlObligation::Constant(true), LtlObligation::Constant(false)].into_iter().collect();
        let mut this = Obligations { all, eventualities: IndexSet::new(), unfolded: HashMap::new(), work: 0 };
        let negation = this.of(formula, formula.root, false);
        let initial = this.conjuncts(negation);
        (this, initial)
    }

    /// That a subformula has this `value`.
    fn of(&mut self, formula: &Formula, id: FormulaId, value: bool) -> ObligationId {
        use LtlObligation::*;
        type Binary = fn(ObligationId, ObligationId) -> LtlObligation;
        let (and, or, until, release): (Binary, Binary, Binary, Binary) =
            if value { (And, Or, Until, Release) } else { (Or, And, Release, Until) };
        let constant = |constant: bool| if constant == value { TRUE } else { FALSE };
        let mut of = |id, value| with_stack(|| self.of(formula, id, value));
        let obligation = match formula[id] {
            Connective::Constant(known) => return constant(known),
            Connective::Atom(atom) => Literal(atom, value),
            Connective::Not(operand) => return of(operand, !value),
            Connective::And(left, right) => and(of(left, value), of(right, value)),
            Connective::Or(left, right) => or(of(left, value), of(right, value)),
            Connective::Implies(left, right) => or(of(left, !value), of(right, value)),
            Connective::Next(operand) => Next(of(operand, value)),
            Connective::Finally(operand) => until(constant(true), of(operand, value)),
            Connective::Globally(operand) => release(constant(false), of(operand, value)),
            Connective::Until(left, right) => until(of(left, value), of(right, value)),
            Connective::Release(left, right) => release(of(left, value), of(right, value)),
            Connective::WeakUntil(left, right) => {
                let (left, right) = (of(left, value), of(right, value));
                release(right, self.intern(or(left, right)))
            }
        };
        self.intern(obligation)
    }

    fn intern(&mut self, obligation: LtlObligation) -> ObligationId {
        use LtlObligation::*;
        match obligation {
            And(FALSE, _) | And(_, FALSE) => FALSE,
            Or(TRUE, _) | Or(_, TRUE) => TRUE,
            And(TRUE, only) | And(only, TRUE) | Or(FALSE, only) | Or(only, FALSE) => only,
            Next(known @ (TRUE | FALSE)) | Until(_, known @ (TRUE | FALSE)) | Release(_, known @ (TRUE | FALSE)) => {
                known
            }
            _ => ObligationId(self.all.insert_full(obligation).0 as u32),
        }
    }

    /// Ascending.
    fn conjuncts(&self, id: ObligationId) -> Vec<ObligationId> {
        let (mut pending, mut conjuncts) = (vec![id], Vec::new());
        while let Some(id) = pending.pop() {
            match self.all[id.index()] {
                LtlObligation::And(left, right) => pending.extend([left, right]),
                _ => conjuncts.extend((id != TRUE).then_some(id)),
            }
        }
        conjuncts.into_iter().sorted_unstable().dedup().collect()
    }

    /// How many obligations can be among those of a state, given the `initial` ones.
    pub fn lasting(&self, initial: &[ObligationId]) -> usize {
        let lasting = (0..).zip(&self.all).flat_map(|(id, obligation)| match *obligation {
            LtlObligation::Until(..) | LtlObligation::Release(..) => vec![ObligationId(id)],
            LtlObligation::Next(operand) => self.conjuncts(operand),
            _ => Vec::new(),
        });
        lasting.chain(initial.iter().copied()).unique().count()
    }

    /// For each obligation, whether a word of nothing but blanks meets it.
    pub fn on_blanks(&self) -> Vec<bool> {
        let mut holds: Vec<bool> = Vec::new();
        for &obligation in &self.all {
            holds.push(match obligation {
                LtlObligation::Constant(value) => value,
                LtlObligation::Literal(_, value) => !value,
                LtlObligation::And(left, right) => holds[left.index()] && holds[right.index()],
                LtlObligation::Or(left, right) => holds[left.index()] || holds[right.index()],
                LtlObligation::Next(last) | LtlObligation::Until(_, last) | LtlObligation::Release(_, last) => {
                    holds[last.index()]
                }
            });
        }
        holds
    }

    /// The ways to meet all of `state`, given the first letter with its number.
    pub fn unfold_all(&mut self, state: &[ObligationId], letter: (usize, &[bool])) -> Result<Vec<Alternative>> {
        let mut alternatives = vec![Alternative::default()];
        for &id in state {
            let own = self.unfold(id, letter)?;
            alternatives = self.both(&alternatives, &own)?;
        }
        alternatives.iter_mut().for_each(|alternative| self.drop_implied(&mut alternative.next));
        self.minimal(alternatives)
    }

    /// To unfold `a R b` is to unfold `b` too, so `b` adds nothing beside it. That keeps `G F a` to one state.
    fn drop_implied(&self, state: &mut Vec<ObligationId>) {
        let implied = |id: &ObligationId| match self.all[id.index()] {
            LtlObligation::Release(_, right) => self.conjuncts(right),
            _ => Vec::new(),
        };
        let implied: Vec<_> = state.iter().flat_map(implied).collect();
        state.retain(|id| !implied.contains(id));
    }

    fn unfold(&mut self, id: ObligationId, letter: (usize, &[bool])) -> Result<Vec<Alternative>> {
        if let Some(known) = self.unfolded.get(&(id, letter.0)) {
            return Ok(known.clone());
        }
        let alternatives = with_stack(|| self.unfold_afresh(id, letter))?;
        let alternatives = self.minimal(alternatives)?;
        self.unfolded.insert((id, letter.0), alternatives.clone());
        Ok(alternatives)
    }

    fn unfold_afresh(&mut self, id: ObligationId, letter: (usize, &[bool])) -> Result<Vec<Alternative>> {
        let only_if = |holds: bool| Vec::from_iter(holds.then(Alternative::default));
        let again = |postponed| vec![Alternative { next: vec![id], postponed }];
        match self.all[id.index()] {
            LtlObligation::Constant(value) => Ok(only_if(value)),
            LtlObligation::Literal(atom, value) => Ok(only_if(letter.1[atom] == value)),
            LtlObligation::Next(operand) => Ok(vec![Alternative { next: self.conjuncts(operand), postponed: 0 }]),
            LtlObligation::And(left, right) => {
                let (left, right) = (self.unfold(left, letter)?, self.unfold(right, letter)?);
                self.both(&left, &right)
            }
            LtlObligation::Or(left, right) => Ok([self.unfold(left, letter)?, self.unfold(right, letter)?].concat()),
            LtlObligation::Until(left, right) => {
                let number = self.eventualities.insert_full(id).0 as u32;
                let bit =
                    1u64.checked_shl(number).ok_or_else(|| Error::too_many("the eventualities of the formula"))?;
                let (left, right) = (self.unfold(left, letter)?, self.unfold(right, letter)?);
                Ok([right, self.both(&left, &again(bit))?].concat())
            }
            LtlObligation::Release(left, right) => {
                let (left, right) = (self.unfold(left, letter)?, self.unfold(right, letter)?);
                self.both(&right, &[left, again(0)].concat())
            }
        }
    }

    fn both(&mut self, left: &[Alternative], right: &[Alternative]) -> Result<Vec<Alternative>> {
        let both = |(left, right): (&Alternative, &Alternative)| Alternative {
            next: left.next.iter().merge(&right.next).dedup().copied().collect(),
            postponed: left.postponed | right.postponed,
        };
        self.minimal(left.iter().cartesian_product(right).map(both).take(MOST_ALTERNATIVES + 1).collect())
    }

    /// Drops each that asks no less than another, and puts off no less.
    fn minimal(&mut self, mut alternatives: Vec<Alternative>) -> Result<Vec<Alternative>> {
        if alternatives.len() > MOST_ALTERNATIVES {
            return Err(too_complex());
        }
        alternatives.sort_unstable_by(|a, b| (a.next.len(), a.postponed, a).cmp(&(b.next.len(), b.postponed, b)));
        let mut kept: Vec<Alternative> = Vec::new();
        for new in alternatives {
            self.work += kept.len() + 1;
            let covers = |old: &Alternative| {
                old.postponed & !new.postponed == 0 && old.next.iter().all(|id| new.next.binary_search(id).is_ok())
            };
            if !kept.iter().any(covers) {
                kept.push(new);
            }
        }
        Ok(kept)
    }
}
