//! From an engine's refutation to a counterexample: its path is replayed on the terms, its fault confirmed there, and
//! the run explained.
//!
//! The verdict stands whatever happens here. If a limit is reached, the counterexample is as much as has been made of it.

mod breach;
mod causes;
mod confirm;
pub mod explain;
mod follow;
mod pattern;
mod replay;
mod run;
mod timed_follow;
mod timed_replay;
mod timers;
mod variants;

pub(crate) use replay::term_of;
pub use run::{Run, RunAction};

use smallvec::smallvec;

use self::explain::{Bearing, Counterexample};
use crate::compile::clocks::TimedProcess;
use crate::compile::{Compiler, ModelSource};
use crate::engine::Refutation;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::Limit;
use crate::model::{Lasso, Model};
use crate::property::{Comparison, Goal, Problem, Violation};
use crate::semantics::{Graph, GraphBody};
use crate::term::{Compression, Context, Operator, Term, TermId, Time};

/// A replayed run, and what is wrong at its end.
#[derive(Clone, Debug)]
pub struct Witness {
    pub run: Run,
    pub fault: Violation,
    /// The step at which the loop starts, if the fault is one.
    pub loop_start: usize,
    /// The implementation as the assertion writes it: not head-normal, and without what the check wraps around it.
    pub subject: TermId,
    /// The head-normal specification of a refinement, and how it is read.
    pub specification: Option<(TermId, Context)>,
    /// Whether the specification is compared with the times struck out.
    pub timewise: bool,
    /// That of each step on the fault. Empty if the run is untimed.
    pub bearings: Vec<Bearing>,
}

#[derive(Default)]
pub struct Rebuilt {
    pub counterexample: Option<Counterexample>,
    /// What was left undone, and why.
    pub notes: Vec<String>,
    /// Whether a limit was reached, so that what has been computed may be half made.
    pub met_limit: bool,
}

impl Rebuilt {
    /// The value of some work, or else a note that says what is missing without it.
    fn note<T>(&mut self, missing: &str, result: Result<T>) -> Option<T> {
        let note = |error: Error| {
            self.met_limit |= matches!(error, Error::Limit(..));
            let cause = match error {
                Error::Limit(limit, _) if limit != Limit::Capacity => limit.to_string(),
                other => other.diagnostic().message,
            };
            self.notes.push(format!("{missing}: {cause}"));
        };
        result.map_err(note).ok()
    }
}

pub fn rebuild(compiler: &mut Compiler, refutation: Refutation) -> Rebuilt {
    let mut rebuilt = Rebuilt::default();
    rebuilt.counterexample = counterexample(compiler, refutation, &mut rebuilt);
    rebuilt
}

fn counterexample(compiler: &mut Compiler, refutation: Refutation, rebuilt: &mut Rebuilt) -> Option<Counterexample> {
    const LOST: &str = "the counterexample was not rebuilt, and so not confirmed";
    let Refutation { mut problem, path, model, mut source, language, .. } = refutation;
    if let Some(clocked) = source.clocked.as_ref().filter(|clocked| clocked.process.is_tock_style()) {
        rebuilt.note(LOST, read_tocks_as_time(compiler, &clocked.process, &mut problem))?;
    }
    let (lasso, fault) = rebuilt.note(LOST, path)?;
    let (mut actions, outlined_start) = rebuilt.note(LOST, actions(&model, &lasso))?;
    let outlined = rebuilt.note(LOST, complete(compiler, &problem, &actions, outlined_start, fault.clone()))?;
    let replayed = replay(compiler, &model, &mut source, (&lasso, &fault)).and_then(|(run, start)| {
        let actions: Vec<_> = run.steps.iter().map(|step| step.action).collect();
        Ok((complete(compiler, &problem, &actions, start, fault)?, run, start))
    });
    drop((model, source, lasso));
    let Some((mut fault, mut run, loop_start)) =
        rebuilt.note("the counterexample was not confirmed or explained", replayed)
    else {
        return Some(explain::outline(compiler, (&actions, outlined_start), &outlined, problem.subject.timed));
    };
    let confirmed = confirm::confirm(compiler, &problem, (&mut run, loop_start), &mut fault);
    rebuilt.note("the run was replayed, but its fault was not confirmed", confirmed);
    actions = run.steps.iter().map(|step| step.action).collect();
    let weighed = problem.subject.timed.then(|| causes::weigh(compiler, &problem, (&run, loop_start), &fault));
    let bearings =
        rebuilt.note("the choices that matter were not found", weighed.transpose()).flatten().unwrap_or_default();
    let explained = specification(compiler, &problem, language.map(GraphBody::Partial)).and_then(|specification| {
        let timewise = matches!(problem.goal, Goal::Refinement(_, comparison) if comparison.is_timewise());
        let (fault, subject) = (fault.clone(), problem.subject.written);
        explain::explain(compiler, Witness { run, fault, loop_start, subject, specification, timewise, bearings })
    });
    let Some((counterexample, is_open)) = rebuilt.note("the counterexample was not explained", explained) else {
        return Some(explain::outline(compiler, (&actions, loop_start), &fault, problem.subject.timed));
    };
    if !is_open {
        rebuilt.note::<()>("the steps inside a compressed component were not confirmed or shown", Err(Error::Fuel));
    }
    rebuilt.note("the explanation may lack detail", compiler.spend(0));
    Some(counterexample)
}

/// Restates a problem as clocks have read it, whether or not the assertion took its tocks for time.
fn read_tocks_as_time(compiler: &mut Compiler, process: &TimedProcess, problem: &mut Problem) -> Result<()> {
    if let (Goal::Refinement(side, comparison), false) = (&mut problem.goal, problem.subject.timed) {
        match side.tock {
            Some(tock) if !process.hides_tocks(compiler)? => {
                side.term =
                    compiler.evaluator.intern(Term::Operator(Operator::TockAsTime(tock, None), smallvec![side.term]));
            }
            _ => *comparison = Comparison::TimewiseTraces,
        }
    }
    (problem.subject.written, problem.subject.timed) = (process.core, true);
    Ok(())
}

/// The run of a path, and the step at which its loop starts.
fn replay(
    compiler: &mut Compiler,
    model: &Model,
    source: &mut ModelSource,
    (lasso, fault): (&Lasso, &Violation),
) -> Result<(Run, usize)> {
    match &mut source.clocked {
        Some(clocked) => timed_replay::replay(compiler, model, clocked, (lasso, fault)),
        None => replay::replay(compiler, model, lasso),
    }
}

/// What a path does, as far as the model alone can tell, and the action at which its cycle starts.
fn actions(model: &Model, lasso: &Lasso) -> Result<(Vec<RunAction>, usize)> {
    let (mut actions, mut start, mut now) = (Vec::new(), 0, 0);
    for (number, step) in (1..).zip(lasso.stem.iter().chain(&lasso.cycle)) {
        let (cause, until) = (step.event, i64::try_from(step.until).map_err(|_| Error::time_overflow())?);
        match cause {
            Event::EXPIRY => {}
            Event::TIME => actions.push(RunAction::Delay(1)),
            _ => actions.push(RunAction::Event {
                event: if model.unobserved.contains(&cause) { Event::TAU } else { cause },
                cause,
            }),
        }
        actions.extend((until > now).then_some(RunAction::Delay(until - now)));
        (now, start) = (until, if number == lasso.stem.len() { actions.len() } else { start });
    }
    Ok((actions, start))
}

/// Fills in what a fault says of the steps of a run, whose loop starts at `start`.
fn complete(
    compiler: &mut Compiler,
    problem: &Problem,
    actions: &[RunAction],
    start: usize,
    mut fault: Violation,
) -> Result<Violation> {
    let events = || actions.iter().map(|action| action.event());
    match &mut fault {
        Violation::Deadlock if events().any(|event| event == Event::TICK) => fault = Violation::Termination,
        Violation::Silence if events().skip(start).all(|event| event != Event::TIME) => fault = Violation::Divergence,
        Violation::LateResponse { trigger, .. }
        | Violation::EndlessResponse { trigger }
        | Violation::NoResponse { trigger } => {
            *trigger = confirm::pending_since(compiler, problem, events())?.unwrap_or(0);
        }
        Violation::Ltl(found) => {
            let Goal::Ltl(ltl) = &problem.goal else { unreachable!("only a formula can be broken") };
            breach::complete(compiler, (ltl, problem.subject.timed), (actions, start), found)?;
        }
        _ => {}
    }
    Ok(fault)
}

/// The specification to show beside the run. An engine's `language` spares counting out its delays.
fn specification(
    compiler: &mut Compiler,
    problem: &Problem,
    language: Option<GraphBody>,
) -> Result<Option<(TermId, Context)>> {
    let Goal::Refinement(side, _) = problem.goal else { return Ok(None) };
    let Some(body) = language else {
        return Ok(Some((compiler.head_normal_form(side.term, side.context)?, side.context)));
    };
    let graph = Graph { compression: Compression::LazyEnumerate, source: side.term, context: side.context, body };
    Ok(Some((compiler.add_graph(graph).1, Context::new(Time::Untimed, side.context.equivalence))))
}
