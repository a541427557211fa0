//! Open delays: finds the values of some constants, the *parameters*, at which a timed assertion holds.
//!
//! It searches the automaton of the zone engine with polyhedra over parameters and clocks in place of zones, after Alur,
//! Henzinger and Vardi (1993). The question is undecidable, so some values may be left over. `docs/proofs.md` has the method.

mod automaton;
mod cutting;
mod laps;
mod recheck;
mod search;
mod store;
#[cfg(test)]
mod tests;
mod traps;

use self::automaton::OpenAutomaton;
use self::cutting::Cutter;
use super::{Progress, Statistics};
use crate::compile::Expander;
use crate::error::{Error, Result};
use crate::polyhedra::{LinearForm, Polyhedron, difference};
use crate::property::Problem;

type Interned<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// What is known of the values of the parameters. Any that lie in none of these are undecided.
#[derive(Clone, Default)]
pub struct Regions {
    pub holding: Vec<Polyhedron>,
    pub failing: Vec<Polyhedron>,
    /// Where the process reaches a negative delay, or a range of delays that is empty.
    pub malformed: Vec<Polyhedron>,
    /// The rows that those delays break.
    pub requirements: Vec<LinearForm>,
}

/// The values that a problem is asked about. The evaluator has been told them too.
#[derive(Clone, Copy)]
pub struct OpenProblem<'a> {
    pub problem: &'a Problem,
    pub parameters: usize,
    pub domain: &'a Polyhedron,
    pub progress: &'a Progress,
    /// Past this it begins no new search, and ends in [`Error::Fuel`].
    pub most_transitions: u64,
}

impl Regions {
    fn append(&mut self, other: Regions) {
        self.holding.extend(other.holding);
        self.failing.extend(other.failing);
        self.malformed.extend(other.malformed);
        self.requirements.extend(other.requirements);
    }

    /// Adds what can be found out about a problem. That stands even if it ends in an error.
    pub fn derive(&mut self, open: OpenProblem, expander: &mut Expander, statistics: &mut Statistics) -> Result<()> {
        loop {
            match self.attempt(open, expander, statistics) {
                Err(Error::Imprecise { prefix, needs }) if expander.split_elapsed(prefix, needs)? => {}
                ending => return ending,
            }
        }
    }

    fn attempt(&mut self, open: OpenProblem, expander: &mut Expander, statistics: &mut Statistics) -> Result<()> {
        let mut automaton = OpenAutomaton::new(expander, open.problem, open.parameters)?;
        let well_formed = open.domain.and(automaton.well_formed(expander)?.rows()).minimised()?;
        let others = difference(open.domain, &well_formed, usize::MAX)?.into_iter().flatten();
        let parts = well_formed.into_iter().map(|part| (part, true)).chain(others.map(|part| (part, false)));
        let first_polyhedra = expander.thresholds().first_polyhedra;
        for (part, is_well_formed) in parts {
            let (mut cutter, limits) = (Cutter::new(part, is_well_formed, first_polyhedra), expander.limits().clone());
            let ending = limits.watch(|| cutter.run((&mut automaton, expander), open, statistics));
            self.append(cutter.finish());
            ending.map_err(|stopped| Error::Limit(stopped.limit, "the polyhedra of the search".into()))??;
        }
        Ok(())
    }
}
