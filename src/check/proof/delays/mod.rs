//! Open delays: the condition on them under which a timed assertion holds.
//!
//! The script is evaluated for a whole convex *cell* of their values at once. A comparison that the cell does not settle
//! splits it, and each half is evaluated afresh. That is also how an assumption becomes a union of cells.
//!
//! Values that reach a delay which makes no sense are left out, but only where a second search of them, in which such a
//! delay ends the path, shows that nothing fails.

mod condition;
mod samples;

use std::collections::VecDeque;
use std::time::Duration;

use self::condition::{Derived, SearchedRegions, has_point};
use super::{Conclusion, Findings, Instances};
use crate::check::{Options, question};
use crate::compile::{Compiler, Expander, Style};
use crate::diagnostic::Diagnostic;
use crate::engine::Statistics;
use crate::engine::parameters::{BrokenDelays, OpenProblem, Regions};
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::names::{Builtin, Claim, ExprId, ExprKind, Name, Property};
use crate::polyhedra::Polyhedron;
use crate::syntax::CspModel;

/// A counter that is compared with an open constant would split cells for ever.
const MOST_SPLITS: usize = 128;
/// One part in this many of a time limit is kept from the search.
const SPARE_TIME: u32 = 10;
/// The time allowed for putting into words what was known at Ctrl-C, or when memory ran out.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// Once a failure is known, the second search can only shorten the condition. It gets this, and as much as the first took.
const SHORTENING_WORK: u64 = 1 << 16;

const PHASE: &str = "the regions of the open delays";

pub fn prove(instances: &Instances, findings: &mut Findings) -> Result<Conclusion> {
    admit(instances)?;
    let (domain, mut searched) = (domain(instances)?, SearchedRegions::default());
    if !watched(&instances.limits, || has_point(&domain))? {
        return Ok(Conclusion::Undecided("no whole numbers were found that satisfy the assumption".into()));
    }
    let stop = match search(instances, &domain, &mut searched, &mut findings.statistics) {
        Ok(()) => None,
        Err(stop @ (Error::Fuel | Error::Limit(Limit::Capacity | Limit::Time(_), _))) => Some(stop),
        Err(limit @ Error::Limit(..)) => {
            let limits = Limits::new(Some(LAST_WORDS), None, Default::default());
            watched(&limits, || Derived::new(domain, searched))
                .into_iter()
                .for_each(|derived| derived.report(findings));
            return Err(limit);
        }
        Err(error) => return Err(as_refusal(instances, error)),
    };
    let derived = watched(&instances.limits, || Derived::new(domain, searched))?;
    derived.report(findings);
    conclude(instances, &derived, findings)?.map_or_else(|| undecided(instances, &derived, stop), Ok)
}

/// With a time limit, the user has said how long to go on. Some of that is kept for confirming a failure.
fn search(
    instances: &Instances,
    domain: &[Polyhedron],
    searched: &mut SearchedRegions,
    statistics: &mut Statistics,
) -> Result<()> {
    let Options { timeout, thresholds, progress, .. } = instances.options;
    let (parameters, limits) = (instances.constants.len(), instances.limits.with_time_to_spare(SPARE_TIME));
    let derive =
        |cells: &[Polyhedron], broken_delays, most_work, regions: &mut Regions, statistics: &mut Statistics| {
            let ending = each_cell(instances, cells.into(), |compiler, domain| {
                compiler.evaluator.set_limits(limits.clone());
                let ending = question::problem(compiler, instances.assertion).and_then(|problem| {
                    let open =
                        OpenProblem { problem: &problem, parameters, domain, progress, broken_delays, most_work };
                    regions.derive(open, &mut Expander::new(compiler), statistics)
                });
                ending.map_err(|error| met_in(instances, regions.erring.as_ref().unwrap_or(domain), error))
            });
            // A cell that was not reached lies in no region, and so is undecided.
            ending.map(|_is_whole| ())
        };
    let SearchedRegions { regions, past_broken_delays } = searched;
    let most_work = if timeout.is_some() { u64::MAX } else { thresholds.proof_work };
    derive(domain, BrokenDelays::Reported, most_work, regions, statistics)?;
    if regions.failing.is_empty() {
        return derive(&regions.malformed, BrokenDelays::DeadEnds, most_work, past_broken_delays, statistics);
    }
    let most_work = most_work.min(2 * statistics.transitions + SHORTENING_WORK);
    let ending = derive(&regions.malformed, BrokenDelays::DeadEnds, most_work, past_broken_delays, statistics);
    ending.or_else(|error| if error.is_final() { Err(error) } else { Ok(()) })
}

/// Says of an error in the script, which only the values of `region` may reach, at which of them it is met.
fn met_in(instances: &Instances, region: &Polyhedron, error: Error) -> Error {
    if !matches!(error, Error::Script(_)) || region.rows().is_empty() {
        return error;
    }
    match watched(&instances.limits, || region.least_point(instances.constants.len())) {
        Ok(Some(point)) => instances.met_at(&point, error),
        _ => error,
    }
}

/// What the search cannot handle is an error here, since there is no other engine to ask.
fn as_refusal(instances: &Instances, error: Error) -> Error {
    use Builtin::{Chase, ChaseNoCache, Deter, FailureWatchdog, TraceWatchdog};
    let (program, process) = (&instances.program, process(instances));
    let changes_meaning = |&id: &ExprId| {
        matches!(
            program[id].kind,
            ExprKind::Name(Name::Builtin(Chase | ChaseNoCache | Deter | TraceWatchdog | FailureWatchdog))
        )
    };
    let (reason, place) = match &error {
        Error::Imprecise { prefix, .. } => ("the time of this prefix is not just compared with a few numbers", *prefix),
        Error::Unsupported(reason) => (&**reason, program.reached(process).find(changes_meaning).unwrap_or(process)),
        _ => return error,
    };
    Diagnostic::error(format!("the delays of this process cannot be left open: {reason}"))
        .at(program[place].span)
        .into()
}

/// The implementation, or the process that is to respond.
fn process(instances: &Instances) -> ExprId {
    question::sides(&instances.assertion.claim).last().expect("the claim is about a process")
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

fn undecided(instances: &Instances, derived: &Derived, stop: Option<Error>) -> Result<Conclusion> {
    let reason = "the search found no answer for some values";
    match stop {
        _ if derived.is_complete() && derived.failing.is_empty() => {
            Err(samples::broken_delay(instances, derived)?.into())
        }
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
