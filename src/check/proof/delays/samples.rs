//! Ordinary checks at single points of the regions: for the counterexample, and as one more test of the answer.

use itertools::Itertools;

use super::{Derived, watched};
use crate::check::proof::{Instance, Instances};
use crate::check::question;
use crate::error::{Error, Result};
use crate::names::{Assertion, Claim, Property};
use crate::polyhedra::{Checked, LinearForm, Polyhedron};

/// The work allowed for a check that only tests the answer, and how many there are of each kind.
const SAMPLE_WORK: u64 = 1 << 20;
const MOST_SAMPLES: usize = 16;

/// The least point of each member of a union that satisfies some rows, the least of all first.
fn least_points(instances: &Instances, union: &[Polyhedron], rows: &[LinearForm]) -> Result<Vec<Vec<i64>>> {
    let points = union.iter().filter_map(|member| member.and(rows).least_point(instances.constants.len()).transpose());
    let mut points = watched(&instances.limits, || points.collect::<Checked<Vec<_>>>())?;
    points.sort_by_cached_key(|point| (point.iter().sum::<i64>(), point.clone()));
    points.dedup();
    Ok(points)
}

fn confirm(instances: &Instances, instance: &Instance, holds: bool) {
    let values = instances.equations(&instance.values);
    assert!(instance.holds() == holds, "the ordinary check with {values} contradicts the derived condition");
}

/// A check that may be left out: it is too much work, or there are values at which the script is at fault.
fn sample(instances: &Instances, values: &[i64]) -> Result<Option<Box<Instance>>> {
    instances.check(values, SAMPLE_WORK).or_else(|error| if error.is_final() { Err(error) } else { Ok(None) })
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
        sample(instances, &point)?.inspect(|instance| confirm(instances, instance, holds));
    }
    Ok(())
}

/// A warning, if time can stop at the least point of some proved piece. Delays of 0 are the usual cause.
pub fn stopped_clock(instances: &Instances, derived: &Derived) -> Result<Option<String>> {
    let process = question::sides(&instances.assertion.claim).last().expect("the claim is about a process");
    let claim = Claim::Property { process, property: Property::TimelockFree, model: None };
    let (assertion, limits) = (&Assertion { claim, ..instances.assertion.clone() }, instances.limits.clone());
    let Instances { program, types, options, threads, .. } = instances;
    let timelock = Instances::new(assertion, program.clone(), types.clone(), options, threads, limits)?;
    for point in least_points(instances, &derived.holding, &[])?.into_iter().take(MOST_SAMPLES) {
        if sample(&timelock, &point)?.is_some_and(|instance| !instance.holds()) {
            let values = instances.equations(&point);
            return Ok(Some(format!(
                "time can stop with {values}, which may be why it holds there; `:[timelock free]` shows where"
            )));
        }
    }
    Ok(None)
}

/// The ordinary check at the least failing point. One at which the script is also at fault is passed over if possible.
pub fn counterexample(instances: &Instances, derived: &Derived) -> Result<Option<Box<Instance>>> {
    let mut ending = Ok(None);
    let sensible = least_points(instances, &derived.failing, derived.given.rows())?;
    for point in sensible.into_iter().chain(least_points(instances, &derived.failing, &[])?).unique() {
        match instances.decide(&point) {
            Ok(instance) => return Ok(Some(instance).inspect(|instance| confirm(instances, instance, false))),
            Err(error @ Error::Script(_)) => ending = ending.and(Err(error)),
            Err(error) => return Err(error),
        }
    }
    ending
}
