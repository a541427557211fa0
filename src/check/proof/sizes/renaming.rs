//! Renaming terms and events so that those which differ only in their identities coincide.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::eval::{Evaluator, Permutation};
use crate::event::Event;
use crate::term::TermId;

/// The permutations of one evaluator's identities, which are counted from 0.
pub struct Renamer {
    count: usize,
    permutations: HashMap<Vec<usize>, Permutation>,
    supports: HashMap<TermId, Vec<usize>>,
}

impl Renamer {
    pub fn new(count: usize) -> Renamer {
        Renamer { count, permutations: HashMap::new(), supports: HashMap::new() }
    }

    /// A permutation that takes each of `from` to its partner in `to`.
    fn taking(&mut self, from: &[usize], to: &[usize]) -> &mut Permutation {
        let mut free = (0..self.count).filter(|identity| !to.contains(identity));
        let mut image =
            |identity| from.iter().position(|&moved| moved == identity).map(|at| to[at]).or_else(|| free.next());
        let images = (0..self.count).filter_map(&mut image).collect();
        self.permutations.entry(images).or_insert_with_key(|images| Permutation::new(images.clone()))
    }

    pub fn term(&mut self, evaluator: &mut Evaluator, term: TermId, from: &[usize], to: &[usize]) -> Result<TermId> {
        evaluator.permute(term, self.taking(from, to))
    }

    /// The event of the same kind that has the first identities, and the event's own.
    pub fn event(&mut self, evaluator: &mut Evaluator, event: Event) -> Result<(Event, Vec<usize>)> {
        let identities = evaluator.identities_of(event);
        let first = (0..identities.len()).collect_vec();
        Ok((evaluator.permute_event(event, self.taking(&identities, &first))?, identities))
    }

    /// The identities on which a term depends, ascending: those that cannot be swapped for a spare one. That of
    /// `diff(Id, {i})` is `i`. They must be among those `given` to it, which leave at least two spare.
    pub fn support(&mut self, evaluator: &mut Evaluator, term: TermId, given: &[usize]) -> Result<Vec<usize>> {
        let support = match self.supports.get(&term) {
            Some(known) => Some(known.clone()),
            None => self.find_support(evaluator, term, given)?,
        };
        let support = support.filter(|support| support.iter().all(|identity| given.contains(identity)));
        let support =
            support.ok_or_else(|| Error::Unsupported("a state holds an identity that it was not given".into()))?;
        Ok(self.supports.entry(term).or_insert(support).clone())
    }

    fn find_support(&mut self, evaluator: &mut Evaluator, term: TermId, given: &[usize]) -> Result<Option<Vec<usize>>> {
        let spare = (0..self.count).filter(|identity| !given.contains(identity)).collect_vec();
        let mut changes = |cycle: &[usize]| {
            let (from, to) = ([given, &spare].concat(), |identity: &usize| {
                cycle.iter().position(|other| other == identity).map_or(*identity, |at| cycle[(at + 1) % cycle.len()])
            });
            self.term(evaluator, term, &from, &from.iter().map(to).collect_vec()).map(|image| image != term)
        };
        // These two generate every permutation of the spare identities.
        if changes(&spare[..2])? || changes(&spare)? {
            return Ok(None);
        }
        let held = given.iter().map(|&identity| Ok(changes(&[identity, spare[0]])?.then_some(identity)));
        held.flatten_ok().try_collect().map(Some)
    }
}
