//! Finds the *sorts*: sets of values that can be permuted freely, each in some positions of events.
//!
//! Exchanging the first value of a set with each of the others generates all its permutations. So those are the
//! exchanges that are proved, and a value for which the proof fails, such as a nil, is left out.

use hashbrown::{HashMap, HashSet};

use super::counterparts::Surveyed;
use super::labels::Exchange;
use super::obstacle::{Attempted, Culprit, Hindrance};
use super::profiles::Profiles;
use super::reader::RowReader;
use super::transposition::Transposition;
use crate::event::{AtomId, PositionId};
use crate::property::Specification;

/// A larger set is not permuted: its proof takes the square of its size, and each transition would take its size.
const LARGEST_SORT: usize = 1 << 10;
/// A value is given up as the first of a sort after so many failures with no success. In a ring all look alike.
const PARTNERS_TRIED: usize = 3;
/// A class is given up after so many values have been.
const FIRSTS_TRIED: usize = 3;

pub struct Sort {
    pub positions: Vec<PositionId>,
    pub atoms: Vec<AtomId>,
    /// The exchange of the first atom with each of the others.
    pub generators: Vec<Transposition>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    /// Just enough to show that there is a symmetry.
    OneExchange,
    AllSorts,
}

/// In which positions an exchange is tried.
#[derive(Clone, Copy)]
enum Extent {
    /// Those that the profiles show to be needed, so that independent sorts stay apart.
    Least,
    /// All that the profiles allow. They cannot see that a value comes out again long after it went in.
    Greatest,
}

pub struct SortSearch<'s> {
    surveyed: &'s Surveyed,
    profiles: Profiles,
    sought: Sought,
    pub sorts: Vec<Sort>,
    /// The values of the sorts, and those that no state remembers, each with a position.
    taken: HashSet<(PositionId, AtomId)>,
    refuted: HashMap<Exchange, Culprit>,
    first_refuted: Option<Exchange>,
}

impl<'s> SortSearch<'s> {
    pub fn run<S: Specification>(reader: &mut RowReader<S>, surveyed: &'s Surveyed, sought: Sought) -> Attempted<Self> {
        let (profiles, (sorts, taken, refuted, first_refuted)) = (Profiles::new(reader, surveyed)?, Default::default());
        let mut this = SortSearch { surveyed, profiles, sought, sorts, taken, refuted, first_refuted };
        let classes = this.profiles.classes();
        for extent in [Extent::Least, Extent::Greatest] {
            for (position, atoms) in classes.iter().filter(|(_, atoms)| atoms.len() <= LARGEST_SORT) {
                this.split(reader, *position, atoms, extent)?;
            }
        }
        Ok(this)
    }

    fn is_satisfied(&self) -> bool {
        self.sought == Sought::OneExchange && !self.sorts.is_empty()
    }

    /// Makes sorts of the values that are alike in one position.
    fn split<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        position: PositionId,
        class: &[AtomId],
        extent: Extent,
    ) -> Attempted<()> {
        let (mut left, mut failures) = (class.to_vec(), 0);
        while failures < FIRSTS_TRIED && !self.is_satisfied() {
            left.retain(|&atom| !self.taken.contains(&(position, atom)));
            let [first, _, ..] = left[..] else { break };
            match self.grow(reader, position, &left, extent)? {
                Some(sort) => {
                    self.taken
                        .extend(sort.positions.iter().flat_map(|&at| sort.atoms.iter().map(move |&atom| (at, atom))));
                    self.sorts.extend((!sort.generators[0].is_trivial()).then_some(sort));
                }
                None => failures += 1,
            }
            left.retain(|&atom| atom != first);
        }
        Ok(())
    }

    /// The sort of the first of `atoms`, if it has a second value.
    fn grow<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        position: PositionId,
        atoms: &[AtomId],
        extent: Extent,
    ) -> Attempted<Option<Sort>> {
        let mut sort = None::<Sort>;
        for (tried, &atom) in atoms[1..].iter().enumerate() {
            let pair = [atoms[0], atom];
            let positions = match (&sort, extent) {
                (Some(sort), _) => sort.positions.clone(),
                (None, _) if tried == PARTNERS_TRIED => break,
                (None, Extent::Least) => self.profiles.needed_with(position, pair),
                (None, Extent::Greatest) => {
                    self.profiles.allowing(pair).into_iter().filter(|&at| self.are_free(at, pair)).collect()
                }
            };
            reader.spend(positions.len())?;
            if !positions.iter().all(|&at| self.profiles.are_alike(at, pair) && self.are_free(at, pair)) {
                continue;
            }
            let Some(generator) = self.prove(reader, Exchange { positions: positions.clone(), atoms: pair })? else {
                continue;
            };
            if sort.is_none() && generator.is_trivial() {
                return Ok(Some(Sort { positions, atoms: atoms.to_vec(), generators: vec![generator] }));
            }
            let sort = sort.get_or_insert(Sort { positions, atoms: vec![atoms[0]], generators: Vec::new() });
            sort.atoms.push(atom);
            sort.generators.push(generator);
            if self.sought == Sought::OneExchange {
                break;
            }
        }
        Ok(sort)
    }

    fn are_free(&self, position: PositionId, atoms: [AtomId; 2]) -> bool {
        !atoms.iter().any(|&atom| self.taken.contains(&(position, atom)))
    }

    fn prove<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        exchange: Exchange,
    ) -> Attempted<Option<Transposition>> {
        if self.refuted.contains_key(&exchange) {
            return Ok(None);
        }
        match self.surveyed.prove(reader, exchange.clone()) {
            Err(Hindrance::Asymmetry(culprit)) => {
                self.first_refuted.get_or_insert_with(|| exchange.clone());
                self.refuted.insert(exchange, culprit);
                Ok(None)
            }
            proved => proved.map(Some),
        }
    }

    /// Why there is no sort, in words: what is wrong with the likeliest exchange.
    pub fn explain<S: Specification>(mut self, reader: &mut RowReader<S>) -> Attempted<String> {
        if let Some((position, atoms)) = self.profiles.widest().filter(|_| self.first_refuted.is_none()) {
            if atoms.len() > LARGEST_SORT {
                return Ok(format!("no set of more than {LARGEST_SORT} values is permuted, and no other is symmetric"));
            }
            // The first value is the likeliest to be special on purpose.
            let atoms = [atoms[atoms.len() - 2], atoms[atoms.len() - 1]];
            self.prove(reader, Exchange { positions: self.profiles.needed_with(position, atoms), atoms })?;
        }
        let Some(exchange) = &self.first_refuted else {
            return Ok("no state depends on values that its events could exchange".into());
        };
        let culprit = self.surveyed.blame(reader, exchange, self.refuted[exchange])?;
        Ok(reader.system.explain(exchange, culprit))
    }
}
