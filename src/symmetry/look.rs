//! One look for a group, on a ration of work.

use super::counterparts::Surveyed;
use super::group::{GroupProof, SymmetryGroup};
use super::obstacle::{Attempted, Hindrance};
use super::reader::{MonitoredModel, RowReader, Vocabularies};
use super::sorts::{SortSearch, Sought};
use crate::error::{Error, Result};
use crate::property::Specification;

/// Unasked, a search spends one part in this many of its work on finding whether there is any symmetry.
const SEARCH_SHARE: u64 = 32;
/// It may always spend this much, which takes under a millisecond.
const LEAST_FUEL: u64 = 1 << 15;
/// That takes at least this much for each edge and rule, so no look is begun with less.
const LEAST_COST: u64 = 24;
/// An edge of a component that is expanded on demand takes about this much.
const SURVEY_COST: u64 = 128;
/// Once there is a symmetry, finding all of it may take this many times more.
const FOUND_FACTOR: u64 = 64;
/// The steps of the evaluator that are allowed when symmetry is asked for.
const ASKED_FUEL: u64 = 1 << 28;

pub enum LookResult {
    Group(Box<SymmetryGroup>),
    /// With the reason.
    Nothing(String),
    /// A look with more work might find something.
    TooSoon,
}

/// `edges` is how much to survey of the components that are expanded on demand.
pub fn asked<S: Specification>(system: &mut MonitoredModel<S>, edges: usize) -> Result<LookResult> {
    Ok(match group(system, ASKED_FUEL, edges)? {
        LookResult::TooSoon => LookResult::Nothing("the process is too large to be analysed".into()),
        found => found,
    })
}

/// For a search that has done so much `work`, in explicit transitions.
pub fn unasked<S: Specification>(system: &mut MonitoredModel<S>, work: u64, edges: usize) -> Result<LookResult> {
    let fuel = LEAST_FUEL.max(work / SEARCH_SHARE);
    if fuel / LEAST_COST < system.size() {
        return Ok(LookResult::TooSoon);
    }
    let affordable = |fuel: u64| edges.min((fuel / SURVEY_COST) as usize);
    let first = rationed(system, fuel, &mut Vocabularies::default(), |reader| {
        let surveyed = Surveyed::new(reader, affordable(fuel))?;
        let is_whole = surveyed.parts.iter().all(|part| part.is_whole || part.states.is_empty());
        Ok((!SortSearch::run(reader, &surveyed, Sought::OneExchange)?.sorts.is_empty(), is_whole))
    })?;
    match first {
        Ok((true, _)) => group(system, fuel * FOUND_FACTOR, affordable(fuel * FOUND_FACTOR)),
        Ok((false, is_whole)) if is_whole || affordable(fuel) == edges => Ok(LookResult::Nothing(String::new())),
        Ok((false, _)) => Ok(LookResult::TooSoon),
        Err(other) => Ok(other),
    }
}

fn group<S: Specification>(system: &mut MonitoredModel<S>, fuel: u64, edges: usize) -> Result<LookResult> {
    let mut known = Vocabularies::default();
    let found = rationed(system, fuel, &mut known, |reader| {
        let surveyed = Surveyed::new(reader, edges)?;
        let search = SortSearch::run(reader, &surveyed, Sought::AllSorts)?;
        if search.sorts.is_empty() {
            return search.explain(reader).map(Err);
        }
        GroupProof::new(reader, &surveyed, search.sorts).map(Ok)
    })?;
    Ok(match found {
        Ok(Ok(proof)) => LookResult::Group(Box::new(SymmetryGroup { known, proof })),
        Ok(Err(reason)) => LookResult::Nothing(reason),
        Err(other) => other,
    })
}

/// What `work` gives, or else the result of a look that it has ended.
fn rationed<S: Specification, T>(
    MonitoredModel { expander, source, machine, monitor }: &mut MonitoredModel<S>,
    fuel: u64,
    known: &mut Vocabularies,
    work: impl FnOnce(&mut RowReader<S>) -> Attempted<T>,
) -> Result<std::result::Result<T, LookResult>> {
    let done = expander.rationed(fuel, |expander| {
        work(&mut RowReader::new(&mut MonitoredModel { expander, source, machine, monitor }, known))
    });
    Ok(Err(match done {
        Ok(done) => return Ok(Ok(done)),
        Err(Hindrance::Unprovable(reason)) => LookResult::Nothing(reason.into()),
        Err(Hindrance::Asymmetry(_)) => LookResult::Nothing("its exchanges do not agree with one another".into()),
        // A compression that is waiting for more work has the search begun again, as does its own ration running out.
        Err(Hindrance::Error(error)) if error.is_final() || error == Error::Postponed => return Err(error),
        Err(Hindrance::Error(Error::Fuel)) => expander.spend(1).map(|()| LookResult::TooSoon)?,
        Err(Hindrance::Error(error)) => LookResult::Nothing(error.diagnostic().message),
    }))
}
