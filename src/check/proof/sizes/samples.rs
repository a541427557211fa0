//! Ordinary checks at some of the sizes that views have proved.
//!
//! The [`cover`](super::cover) has reserved identities, so it cannot see a number that should have been pinned and was
//! not. These checks have real numbers, and go just past those that the script writes.

use itertools::Itertools;

use crate::check::proof::Instances;
use crate::error::{Error, Result};
use crate::names::{ExprKind, Literal, PatternKind};

/// The work allowed for each.
const WORK: u64 = 1 << 16;
/// How many sizes are taken from the script's numbers, and the largest that is worth setting up.
const MOST_SIZES: usize = 3;
const LARGEST_SIZE: i64 = 16;

/// Fails with [`Error::Unsupported`] if a check contradicts a proof for every size `from` this one.
pub fn check(instances: &Instances, from: i64) -> Result<()> {
    let from = from.max(1);
    let beyond =
        written_numbers(instances).filter(|number| (from..LARGEST_SIZE).contains(number)).map(|number| number + 1);
    for size in [from].into_iter().chain(beyond.unique().k_largest(MOST_SIZES).rev()) {
        if instances.sample(&[size], WORK)?.is_some_and(|instance| !instance.holds()) {
            let size = instances.equations(&[size]);
            return Err(Error::Unsupported(
                format!("the views miss a failure at {size}, which is a fault in tcsp").into(),
            ));
        }
    }
    Ok(())
}

fn written_numbers(Instances { program, assertion, .. }: &Instances) -> impl Iterator<Item = i64> {
    let exprs = assertion.expressions().into_iter().flat_map(|root| program.reached(root));
    let values = exprs.filter_map(|id| {
        if let ExprKind::Literal(Literal::Int(number)) = program[id].kind { Some(number) } else { None }
    });
    let matched = program.patterns.iter().filter_map(|pattern| {
        if let PatternKind::Literal(Literal::Int(number)) = pattern.kind { Some(number) } else { None }
    });
    values.chain(matched)
}
