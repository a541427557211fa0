//! Proofs for any number of processes.
//!
//! Once the script is [admitted](crate::types::identities), searches for [views](crate::engine::views) take turns with
//! ordinary checks at sizes 1, 2, 3 and on, on a budget that doubles. A set of views settles all sizes from some least
//! one, and is believed only when it has been seen to [`cover`] real states, and some [`samples`] agree.

mod attempts;
mod composition;
mod cover;
mod renaming;
mod samples;
mod shapes;
mod steps;
mod subject;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use itertools::Itertools;

use self::attempts::Views;
use self::subject::AdmittedClaim;
use super::ranges::describe;
use super::{Conclusion, Findings, Instance, Instances, ranges};
use crate::error::Result;

const FIRST_BUDGET: u64 = 1 << 16;
/// The last turn is this many times the usual allowance for a proof, since a family has far more states than a queue.
const WORK_FACTOR: u64 = 8;
/// The work, for each process, that an ordinary check is taken to need before it visits a state.
const SETTING_UP: u64 = 1 << 13;

pub fn prove(instances: &Instances, findings: &mut Findings) -> Result<Conclusion> {
    let subject = AdmittedClaim::admit(instances)?;
    let assumed = ranges::assumed(instances, 1)?.into_iter().flatten().collect_vec();
    let mut sizes = Sizes { instances, next: Some(*assumed[0].start()), assumed };
    let (mut views, mut budget) = (Views::begin(&subject)?, FIRST_BUDGET);
    loop {
        views = views.advance(&subject, budget, findings)?;
        let last = if let Views::Prove { from, .. } = views { from - 1 } else { i64::MAX };
        if let Some(failure) = sizes.check_up_to(last, budget, findings)? {
            findings.sentences.insert(0, format!("fails at {}", instances.equations(&failure.values)));
            return Ok(Conclusion::As(failure));
        }
        let Some(next) = sizes.next.filter(|&next| next <= last) else {
            findings.sentences = vec![format!("proved for {}, {}", sizes.up_to(i64::MAX), views.means())];
            return Ok(Conclusion::Holds);
        };
        // With a time limit, the user has said how long to go on.
        if instances.options.timeout.is_none() && budget / WORK_FACTOR >= instances.options.thresholds.proof_work {
            return Ok(Conclusion::Undecided(views.obstacle(subject.name(), next)));
        }
        budget = budget.saturating_mul(2);
    }
}

/// The ordinary checks.
struct Sizes<'a> {
    instances: &'a Instances<'a>,
    assumed: Vec<RangeInclusive<i64>>,
    /// The least of those that is not known to hold.
    next: Option<i64>,
}

impl Sizes<'_> {
    /// Goes on for about `budget`, and gives the check that fails, if one does.
    fn check_up_to(&mut self, last: i64, budget: u64, findings: &mut Findings) -> Result<Option<Box<Instance>>> {
        let mut spent = 0u64;
        while let Some(size) = self.next.filter(|&size| size <= last) {
            spent = spent.saturating_add(SETTING_UP.saturating_mul(size as u64));
            let Some(instance) =
                (spent <= budget).then(|| self.instances.check(&[size], budget)).transpose()?.flatten()
            else {
                break;
            };
            if !instance.holds() {
                return Ok(Some(instance));
            }
            spent += instance.record.statistics.transitions;
            self.next =
                self.assumed.iter().find(|range| *range.end() > size).map(|range| (size + 1).max(*range.start()));
            findings.sentences = vec![format!("holds for {}", self.up_to(size))];
        }
        Ok(None)
    }

    /// The sizes that are assumed, as far as `last`, in words.
    fn up_to(&self, last: i64) -> String {
        let ranges = self.assumed.iter().map(|range| *range.start()..=last.min(*range.end()));
        ranges.filter(|range| !range.is_empty()).map(|range| describe(self.instances, &[range])).join(", and ")
    }
}
