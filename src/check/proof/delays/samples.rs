//! Ordinary checks at single points of the regions: for the counterexample, and as one more test of the answer.

use itertools::Itertools;

use super::{Derived, process, watched};
use crate::check::proof::{Instance, Instances};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::names::{Assertion, Claim, Property};
use crate::polyhedra::{Exact, LinearForm, Polyhedron};

/// The work allowed for a check that only tests the answer, and how many there are of each kind.
const SAMPLE_WORK: u64 = 1 << 20;
const MOST_SAMPLES: usize = 16;

/// The least point of each member of a union that satisfies some rows, the least of all first.
fn least_points(instances: &Instances, union: &[Polyhedron], rows: &[LinearForm]) -> Result<Vec<Vec<i64>>> {
    let points = union.iter().filter_map(|member| member.and(rows).least_point(instances.constants.len()).transpose());
    let mut points = watched(&instances.limits, || points.collect::<Exact<Vec<_>>>())?;
    points.sort_by_cached_key(|point| (point.iter().sum::<i64>(), point.clone()));
    points.dedup();
    Ok(points)
}

fn confirm(instances: &Instances, instance: &Instance, holds: bool) {
    let values = instances.equations(&instance.values);
    assert!(instance.holds() == holds, "the ordinary check with {values} contradicts the derived condition");
}

/// Checks a point of each proved piece, and one on each side of each inequality of the condition.
pub fn cross_check(instances: &Instances, derived: &Derived) -> Result<()> {
    let mut samples = Vec::new();
    for row in derived.short.holding.iter().flat_map(Polyhedron::rows).unique().take(MOST_SAMPLES) {
        for (union, side, holds) in [(&derived.holding, row.clone(), true), (&derived.failing, row.negation()?, false)]
        {
            let nearest = least_points(instances, union, &[side.times(-1)?, side])?;
            samples.extend(nearest.into_iter().take(1).map(|point| (point, holds)));
        }
    }
    samples.extend(
        least_points(instances, &derived.holding, &[])?.into_iter().take(MOST_SAMPLES).map(|point| (point, true)),
    );
    for (point, holds) in samples.into_iter().unique() {
        instances.sample(&point, SAMPLE_WORK)?.inspect(|instance| confirm(instances, instance, holds));
    }
    Ok(())
}

/// A warning, if time can stop at the least point of some proved piece. Delays of 0 are the usual cause.
pub fn stopped_clock(instances: &Instances, derived: &Derived) -> Result<Option<String>> {
    let claim = Claim::Property { process: process(instances), property: Property::TimelockFree, model: None };
    let (assertion, limits) = (&Assertion { claim, ..instances.assertion.clone() }, instances.limits.clone());
    let Instances { program, types, options, threads, .. } = instances;
    let timelock = Instances::new(assertion, program.clone(), types.clone(), options, threads, limits)?;
    for point in least_points(instances, &derived.holding, &[])?.into_iter().take(MOST_SAMPLES) {
        if timelock.sample(&point, SAMPLE_WORK)?.is_some_and(|instance| !instance.holds()) {
            let values = instances.equations(&point);
            return Ok(Some(format!(
                "time can stop with {values}, which may be why it holds there; `:[timelock free]` shows where"
            )));
        }
    }
    Ok(None)
}

/// The ordinary check at the least failing point. Where the script is also at fault, the check may meet that first.
/// Such a point is passed over if possible, and otherwise its error is the answer.
pub fn counterexample(instances: &Instances, derived: &Derived) -> Result<Option<Box<Instance>>> {
    let mut ending = Ok(None);
    let sensible = least_points(instances, &derived.failing, derived.given.rows())?;
    for point in sensible.into_iter().chain(least_points(instances, &derived.failing, &[])?).unique() {
        match instances.decide(&point) {
            Ok(instance) => return Ok(Some(instance).inspect(|instance| confirm(instances, instance, false))),
            Err(error @ Error::Script(_)) => ending = ending.and(Err(error)),
            Err(Error::Limit(limit, growing)) => {
                let values = instances.equations(&point);
                let growing = format!("{growing}, in the ordinary check that was to confirm the failure with {values}");
                return Err(Error::Limit(limit, growing.into()));
            }
            Err(error) => return Err(error),
        }
    }
    ending
}

/// The error of a delay that makes no sense for any values. An ordinary check finds its place.
pub fn broken_delay(instances: &Instances, derived: &Derived) -> Result<Diagnostic> {
    let fault = "for all values of the open constants, this reaches a negative delay or an empty range of delays";
    let point = least_points(instances, &derived.domain, &[])?.into_iter().next();
    match point.map(|point| instances.check(&point, SAMPLE_WORK)) {
        Some(Err(Error::Script(error))) => Ok(Diagnostic::clone(&error).note(fault)),
        Some(Err(error)) if error.is_final() => Err(error),
        _ => Ok(Diagnostic::error(fault).at(instances.program[process(instances)].span)),
    }
}
