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
use self::search::DelayWatch;
use super::{Progress, Statistics};
use crate::compile::Expander;
use crate::error::{Error, Result};
use crate::polyhedra::{Exact, LinearForm, Polyhedron, difference};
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
    /// Values that reach the error in the script by which a search has ended, if that was past the start.
    pub erring: Option<Polyhedron>,
}

/// What comes of a move that starts a delay which makes no sense.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BrokenDelays {
    /// The values that reach it are malformed, whether or not they fail on some other path.
    Reported,
    /// The path ends before it. To hold then means that no other path has a fault.
    DeadEnds,
}

/// The values that a problem is asked about. The evaluator has been told them too.
#[derive(Clone, Copy)]
pub struct OpenProblem<'a> {
    pub problem: &'a Problem,
    pub parameters: usize,
    pub domain: &'a Polyhedron,
    pub progress: &'a Progress,
    pub broken_delays: BrokenDelays,
    /// Past this much work, counted in transitions, it ends in [`Error::Fuel`].
    pub most_work: u64,
}

impl Regions {
    fn append(&mut self, other: Regions) {
        self.holding.extend(other.holding);
        self.failing.extend(other.failing);
        self.malformed.extend(other.malformed);
        self.requirements.extend(other.requirements);
        self.erring = other.erring;
    }

    /// Adds what can be found out about a problem. That stands even if it ends in an error, which is
    /// [`Error::Imprecise`] if the `u` of a timed prefix cannot be split into ranges.
    pub fn derive(&mut self, open: OpenProblem, expander: &mut Expander, statistics: &mut Statistics) -> Result<()> {
        loop {
            match self.attempt(open, expander, statistics) {
                Err(Error::Imprecise { prefix, needs }) if expander.split_elapsed(prefix, needs) == Ok(true) => {}
                ending => return ending,
            }
        }
    }

    fn attempt(&mut self, open: OpenProblem, expander: &mut Expander, statistics: &mut Statistics) -> Result<()> {
        if open.broken_delays == BrokenDelays::DeadEnds {
            expander.expect_dead_ends();
        }
        let mut automaton = OpenAutomaton::new(expander, open.problem, open.parameters)?;
        let parts = match open.broken_delays {
            BrokenDelays::Reported => by_well_formedness(open.domain, &automaton.well_formed(expander)?)?,
            BrokenDelays::DeadEnds => vec![(open.domain.clone(), DelayWatch::DeadEnds)],
        };
        let first_polyhedra = expander.thresholds().first_polyhedra;
        for (part, watch) in parts {
            let (mut cutter, limits) = (Cutter::new(part, watch, first_polyhedra), expander.limits().clone());
            let ending = limits.watch(|| cutter.run((&mut automaton, expander), open, statistics));
            self.append(cutter.finish());
            ending.map_err(|stopped| Error::Limit(stopped.limit, "the polyhedra of the search".into()))??;
        }
        Ok(())
    }
}

/// The part of a domain that is `well_formed`, and then the others.
fn by_well_formedness(domain: &Polyhedron, well_formed: &Polyhedron) -> Exact<Vec<(Polyhedron, DelayWatch)>> {
    let well_formed = domain.and(well_formed.rows()).minimised()?;
    let others = difference(domain, &well_formed, usize::MAX)?.into_iter().flatten();
    let first = well_formed.into_iter().map(|part| (part, DelayWatch::Unexpected));
    Ok(first.chain(others.map(|part| (part, DelayWatch::Sought))).collect())
}
