//! Open delays: the condition on them under which a timed assertion holds.
//!
//! The script is evaluated for a whole convex *cell* of their values at once. A comparison that the cell does not settle
//! splits it, and each half is evaluated afresh. That is also how an assumption becomes a union of cells.

mod condition;
mod samples;

use std::collections::VecDeque;
use std::time::Duration;

use self::condition::Derived;
use super::{Conclusion, Findings, Instances};
use crate::check::{Options, question};
use crate::compile::{Compiler, Expander, Style};
use crate::diagnostic::Diagnostic;
use crate::engine::parameters::{OpenProblem, Regions};
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::names::{Claim, Property};
use crate::polyhedra::Polyhedron;
use crate::syntax::CspModel;

/// A counter that is compared with an open constant would split cells for ever.
const MOST_SPLITS: usize = 128;
/// One part in this many of a time limit is kept from the search.
const SPARE_TIME: u32 = 10;
/// The time allowed for putting into words what was known at Ctrl-C, or when memory ran out.
const LAST_WORDS: Duration = Duration::from_millis(500);

const PHASE: &str = "the regions of the open delays";

pub fn prove(instances: &Instances, findings: &mut Findings) -> Result<Conclusion> {
    admit(instances)?;
    let (domain, mut regions) = (domain(instances)?, Regions::default());
    let stop = match search(instances, &domain, &mut regions, findings) {
        Ok(_) => None,
        Err(stop @ (Error::Fuel | Error::Limit(Limit::Capacity | Limit::Time(_), _))) => Some(stop),
        Err(limit @ Error::Limit(..)) => {
            let limits = Limits::new(Some(LAST_WORDS), None, Default::default());
            watched(&limits, || Derived::new(domain, regions)).into_iter().for_each(|derived| derived.report(findings));
            return Err(limit);
        }
        Err(Error::Unsupported(reason)) => {
            return Err(Diagnostic::error(format!("the delays of this process cannot be left open: {reason}")).into());
        }
        Err(error) => return Err(error),
    };
    let derived = watched(&instances.limits, || Derived::new(domain, regions))?;
    derived.report(findings);
    conclude(instances, &derived, findings)?.map_or_else(|| undecided(&derived, stop), Ok)
}

/// With a time limit, the user has said how long to go on. Some of that is kept for confirming a failure.
fn search(
    instances: &Instances,
    domain: &[Polyhedron],
    regions: &mut Regions,
    findings: &mut Findings,
) -> Result<bool> {
    let Options { timeout, thresholds, progress, .. } = instances.options;
    let (parameters, limits) = (instances.constants.len(), instances.limits.with_time_to_spare(SPARE_TIME));
    let most_transitions = if timeout.is_some() { u64::MAX } else { thresholds.proof_work };
    each_cell(instances, domain.into(), |compiler, domain| {
        compiler.evaluator.set_limits(limits.clone());
        let problem = &question::problem(compiler, instances.assertion)?;
        let open = OpenProblem { problem, parameters, domain, progress, most_transitions };
        regions.derive(open, &mut Expander::new(compiler), &mut findings.statistics)
    })
}

fn watched<T, E: Into<Error>>(limits: &Limits, work: impl FnOnce() -> std::result::Result<T, E>) -> Result<T> {
    limits.watch(work).map_err(|stopped| Error::Limit(stopped.limit, PHASE.into()))?.map_err(Into::into)
}

fn conclude(instances: &Instances, derived: &Derived, findings: &mut Findings) -> Result<Option<Conclusion>> {
    let failure = samples::counterexample(instances, derived)?;
    if derived.is_complete() {
        samples::cross_check(instances, derived)?;
        findings.sentences.extend(samples::stopped_clock(instances, derived)?);
    }
    if let Some(failure) = failure {
        findings.sentences.push(format!("the counterexample is for {}", instances.equations(&failure.values)));
        return Ok(Some(Conclusion::As(failure)));
    }
    let is_proved = derived.is_complete() && derived.failing.is_empty() && !derived.holding.is_empty();
    Ok(is_proved.then_some(Conclusion::Holds))
}

fn undecided(derived: &Derived, stop: Option<Error>) -> Result<Conclusion> {
    let reason = "the search found no answer for some values";
    match stop {
        _ if derived.is_complete() && derived.failing.is_empty() => Err(Diagnostic::error(
            "for all values of the open constants, this reaches a negative delay or an empty range of delays",
        )
        .into()),
        Some(Error::Fuel) => Ok(Conclusion::Undecided(format!("{reason}; with `--timeout` it goes on for that long"))),
        Some(limit) => Err(limit),
        None => Ok(Conclusion::Undecided(reason.into())),
    }
}

fn admit(Instances { assertion, program, .. }: &Instances) -> Result<()> {
    let refuse = |span, message: &str, note: &str| Err(Diagnostic::error(message).at(span).note(note).into());
    match assertion.claim {
        Claim::Refinement { model: CspModel::TimewiseTraces, specification, .. } => {
            if question::style(program, specification)? != Style::Timed {
                return Ok(());
            }
            let note = "run a process beside the implementation that watches the times, and forbid its alarm";
            refuse(program[specification].span, "with open delays the specification must be untimed", note)
        }
        Claim::Property { property: Property::BoundedResponse { bound: Some(_), .. }, .. } => Ok(()),
        Claim::Property { property: Property::BoundedResponse { .. }, .. } => refuse(
            assertion.span,
            "with open delays a response needs a bound",
            "give it a constant of its own and leave that open too: the condition then shows the worst latency",
        ),
        _ => refuse(
            assertion.span,
            "delays can be left open only in `[TW=` and `:[bounded response]`",
            "`tcsp sweep` checks any assertion for a range of values",
        ),
    }
}

/// The cells in which the assumptions hold.
fn domain(instances: &Instances) -> Result<Vec<Polyhedron>> {
    let (assuming, mut domain) = (&instances.assertion.options.assuming, Vec::new());
    let is_whole = each_cell(instances, vec![Polyhedron::default()], |compiler, cell| {
        let holds =
            assuming.iter().try_fold(true, |all, &expr| Ok::<_, Error>(all && compiler.evaluator.boolean(expr)?))?;
        domain.extend(holds.then(|| cell.clone()));
        Ok(())
    })?;
    let refuse = |message: &str| Err(Diagnostic::error(message).at(instances.program[assuming[0]].span).into());
    match (is_whole, domain.is_empty()) {
        (false, _) => refuse(&format!("this assumption needs more than {MOST_SPLITS} comparisons of open delays")),
        (_, true) => refuse("no values of the open constants, from 0 up, satisfy this assumption"),
        _ => Ok(domain),
    }
}

/// Does `work` on cells that make up `domain`, and says whether it has reached them all.
/// A built-in limit in one cell is reported only after the others have had their turn.
fn each_cell(
    instances: &Instances,
    domain: Vec<Polyhedron>,
    mut work: impl FnMut(&mut Compiler, &Polyhedron) -> Result<()>,
) -> Result<bool> {
    let (mut cells, mut splits, mut ending) = (VecDeque::from(domain), 0, Ok(()));
    while let Some(cell) = cells.pop_front() {
        let mut compiler = instances.compiler();
        compiler.evaluator.open_delays(&instances.constants, &cell)?;
        match work(&mut compiler, &cell) {
            Err(Error::Undecided(row)) => {
                splits += 1;
                for half in [row.negation()?, (*row).clone()].into_iter().filter(|_| splits <= MOST_SPLITS) {
                    let half = cell.and(&[half]);
                    cells.extend(watched(&instances.limits, || half.inhabited())?);
                }
            }
            Err(error @ Error::Limit(Limit::Capacity, _)) => ending = ending.and(Err(error)),
            other => other?,
        }
    }
    ending.map(|()| splits <= MOST_SPLITS)
}
