//! The values that `:[assuming]` leaves, as ranges.
//!
//! The assumption is evaluated with a whole range for each constant. Where the answer changes within one, the evaluator
//! says at which value, and the range is split there.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Instances;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::names::ExprId;

/// One for each open constant. A range with no end ends at `i64::MAX`.
pub type ConstantRanges = Vec<RangeInclusive<i64>>;

/// Those from `least` up, in ascending order. There is at least one, and no two have a point in common.
pub fn assumed(instances: &Instances, least: i64) -> Result<Vec<ConstantRanges>> {
    let (mut pending, mut assumed) =
        (vec![vec![least..=i64::MAX; instances.constants.len()]], Vec::<ConstantRanges>::new());
    let conditions = &instances.assertion.options.assuming;
    while let Some(ranges) = pending.pop() {
        match is_assumed(instances, &ranges) {
            Ok(true) => assumed.push(ranges),
            Ok(false) => {}
            Err((_, Error::Imprecise { prefix, needs: Some(at) })) => {
                let position = names(instances).position(|name| name == prefix).expect("only these are ranges");
                let (mut lower, mut upper) = (ranges.clone(), ranges);
                (lower[position], upper[position]) = (*lower[position].start()..=at - 1, at..=*upper[position].end());
                pending.extend([upper, lower]);
            }
            Err((condition, Error::Imprecise { .. })) => {
                let error = Diagnostic::error("this assumption must compare each open constant with numbers");
                let advice = "as `N >= 2 and N != 5` and `member(N, {2..9})` do, with no arithmetic on the constant";
                return Err(error.at(instances.program[condition].span).note(advice).into());
            }
            Err((_, error)) => return Err(error),
        }
    }
    if assumed.is_empty() {
        let error = Diagnostic::error(format!("no values from {least} up satisfy this assumption"));
        return Err(error.at(instances.program[conditions[0]].span).into());
    }
    Ok(assumed)
}

/// As in `every A, with every B from 2 to 5`.
pub fn describe(instances: &Instances, ranges: &[RangeInclusive<i64>]) -> String {
    let words = |(name, range): (&str, &RangeInclusive<i64>)| match (*range.start(), *range.end()) {
        (1, i64::MAX) => format!("every {name}"),
        (least, i64::MAX) => format!("every {name} from {least}"),
        (least, most) if least == most => format!("{name} = {least}"),
        (least, most) => format!("every {name} from {least} to {most}"),
    };
    instances.names().zip(ranges).map(words).join(" with ")
}

/// An expression for each constant, by which the evaluator says which is to be split.
fn names(instances: &Instances) -> impl Iterator<Item = ExprId> {
    let Instances { assertion, program, constants, .. } = instances;
    let name = move |&constant| assertion.options.any.iter().find(|&&name| program.open_constant(name) == Ok(constant));
    constants.iter().filter_map(name).copied()
}

/// An error comes with the condition that raised it.
fn is_assumed(instances: &Instances, ranges: &ConstantRanges) -> std::result::Result<bool, (ExprId, Error)> {
    let mut compiler = instances.compiler();
    for ((&constant, name), range) in instances.constants.iter().zip(names(instances)).zip(ranges) {
        compiler.evaluator.bind_range(constant, name, range.clone());
    }
    for &condition in &instances.assertion.options.assuming {
        if !compiler.evaluator.boolean(condition).map_err(|error| (condition, error))? {
            return Ok(false);
        }
    }
    Ok(true)
}
