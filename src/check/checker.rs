//! Takes an assertion to its outcome.

use std::sync::Arc;
use std::time::Duration;

use super::confirm::confirm;
use super::question::{self, Goal, Question, Side, Style};
use super::witness::{Failure, Finding};
use super::{Engine, Fault, Options, Outcome, Phase, Statistics, Verdict, Witness, discrete, zones};
use crate::diagnostic::{Diagnostic, catch_panic};
use crate::eval::{Error, Evaluator, Result, TermId};
use crate::explain::{Counterexample, explain, outline};
use crate::limits::Limit;
use crate::machine;
use crate::names::{Assertion, Claim, ExprId, Program};
use crate::process::{Fidelity, Reading, Run, Semantics};
use crate::source::Sources;
use crate::types::Types;

/// While `u` keeps mattering, each search costs a few times the one before. One that costs this much more has another cause.
const RESTART_GROWTH: u32 = 64;

/// Checks the assertions of one script, which share whatever they evaluate and compile.
pub struct Checker {
    semantics: Semantics,
    types: Arc<Types>,
    /// For the lines that a reason names.
    sources: Sources,
    options: Options,
    /// Whether what has been computed must be dropped before more is asked: it is too large, or half made.
    spent: bool,
}

fn new_semantics(program: Arc<Program>, types: Arc<Types>) -> Semantics {
    Semantics::new(Evaluator::new(program, types), machine::compress)
}

impl Checker {
    /// Nothing is evaluated until it is needed, so this is cheap.
    pub(crate) fn new(program: Arc<Program>, types: Arc<Types>, sources: Sources, options: Options) -> Checker {
        Checker { semantics: new_semantics(program, types.clone()), types, sources, options, spent: false }
    }

    /// The semantics in which the terms of the last counterexample have their meaning.
    pub(crate) fn semantics(&mut self) -> &mut Semantics {
        &mut self.semantics
    }

    /// Starts the clock of the time limit afresh.
    pub(crate) fn restart_limits(&mut self) {
        self.semantics.evaluator.set_limits(self.options.start_limits());
    }

    fn begin(&mut self) {
        if std::mem::take(&mut self.spent) {
            self.semantics = new_semantics(self.semantics.evaluator.program().clone(), self.types.clone());
        }
        self.semantics.thresholds = self.options.thresholds;
        self.options.progress.set(Phase::Compiling, Statistics::default());
        self.semantics.deepest = Default::default();
        self.restart_limits();
    }

    /// A sentence to show before checking, when the assertion is probably not the one meant.
    pub fn advice(&self, assertion: &Assertion) -> Option<String> {
        question::advice(self.semantics.evaluator.program(), &assertion.claim)
    }

    /// The value of an expression, as CSP_M.
    pub fn show(&mut self, expr: ExprId) -> std::result::Result<String, Diagnostic> {
        self.begin();
        let shown = self.guarded(|this| this.semantics.evaluator.show(expr));
        shown.map_err(|error| located(&error, self.semantics.evaluator.program()[expr].span))
    }

    /// Does `work` so that neither a limit nor a bug of ours affects what is asked next.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = catch_panic(|| work(self)).unwrap_or_else(|fault| {
            self.spent = true;
            Err(Error::Script(fault.into()))
        });
        self.spent |= matches!(result, Err(Error::Limit(..)));
        result
    }

    /// The initial state of a process, under maximal progress if it is timed, with all its choices spelt out.
    pub(crate) fn process(&mut self, expr: ExprId) -> Result<(TermId, Reading)> {
        self.begin();
        let timed = question::style(self.semantics.evaluator.program(), expr)? == Style::Timed;
        let side = Side::new(&mut self.semantics, expr, Fidelity::Failures, timed, None)?;
        Ok((self.semantics.settle(side.term, side.reading)?, side.reading))
    }

    /// Checks one assertion. An error, a limit or a bug of ours here does not affect the next.
    pub fn check(&mut self, assertion: &Assertion) -> Outcome {
        let (model, timed) = question::model_of(self.semantics.evaluator.program(), &assertion.claim);
        let mut outcome = Outcome {
            span: assertion.span,
            verdict: Verdict::Error,
            model,
            timed,
            engine: Engine::Discrete,
            statistics: Statistics::default(),
            elapsed: Default::default(),
            counterexample: None,
            errors: Vec::new(),
            reason: None,
            notes: Vec::new(),
            worst_latency: None,
        };
        if self.options.interrupt.load(std::sync::atomic::Ordering::Relaxed) {
            let reason = Some("interrupted before it began".into());
            return Outcome { verdict: Verdict::Inconclusive, reason, ..outcome };
        }
        self.begin();
        if assertion.options.symmetry.is_some() {
            outcome.notes.push("symmetry reduction was not applied; the verdict is that of the full search".into());
        }
        let mut restart = None;
        let holds = self.guarded(|this| {
            outcome.notes.splice(..0, this.advice(assertion));
            loop {
                match this.decide(assertion, &mut outcome) {
                    Err(Error::Imprecise { prefix, needs }) => {
                        this.semantics.extend_horizon(prefix, needs);
                        restart = Some((prefix, this.semantics.evaluator.limits().elapsed()));
                    }
                    decided => break decided,
                }
            }
        });
        match holds {
            Ok(holds) => outcome.verdict = if holds != assertion.negated { Verdict::Passed } else { Verdict::Failed },
            Err(Error::Limit(limit, growing)) => {
                outcome.verdict = Verdict::Inconclusive;
                outcome.reason = Some(self.reason(assertion, limit, &growing, restart));
            }
            Err(error) => outcome.errors.push(located(&error, assertion.span)),
        }
        outcome.elapsed = self.semantics.evaluator.limits().elapsed();
        outcome
    }

    /// `restart` is the timed prefix whose `u` last had to be counted further, and when that was.
    fn reason(
        &self,
        assertion: &Assertion,
        limit: Limit,
        growing: &str,
        restart: Option<(ExprId, Duration)>,
    ) -> String {
        let (mut reason, evaluator) = (format!("{limit} (growing: {growing})"), &self.semantics.evaluator);
        if let Some(culprit) = super::growth::culprit(&self.semantics, &self.sources) {
            reason += &format!("; {culprit}");
        }
        let is_to_blame = |&(prefix, when): &(ExprId, Duration)| {
            let is_bounded = |side| evaluator.program().is_always_timed_out(side, prefix);
            evaluator.limits().elapsed() < when * RESTART_GROWTH && !question::sides(&assertion.claim).all(is_bounded)
        };
        if let Some((prefix, _)) = restart.filter(is_to_blame) {
            let (name, _) = evaluator.timed_variable(prefix);
            let horizon = self.semantics.horizon(prefix);
            reason += &format!(
                "; the time `{name}` of a timed prefix had been counted up to {horizon}, and may never stop mattering"
            );
        }
        reason
    }

    /// Whether the claim holds, before any `not`.
    fn decide(&mut self, assertion: &Assertion, outcome: &mut Outcome) -> Result<bool> {
        if let Claim::Boolean(expr) = assertion.claim {
            return self.semantics.evaluator.boolean(expr);
        }
        let question = Question::new(&mut self.semantics, assertion)?;
        let (question, finding) = match zones::answer(&mut self.semantics, &question, &self.options, outcome)? {
            Some(answered) => answered,
            None => {
                let finding = discrete::answer(&mut self.semantics, &question, &self.options, &mut outcome.statistics)?;
                (question, finding)
            }
        };
        let (notes, holds) = (notes(&question, &finding), finding.failure.is_none());
        if let Some(failure) = finding.failure {
            self.options.progress.set(Phase::Explaining, outcome.statistics);
            outcome.counterexample = self.counterexample(&question, failure, &mut outcome.notes);
        }
        outcome.notes.extend(notes);
        outcome.worst_latency = finding.worst_latency;
        Ok(holds)
    }

    /// As much of a counterexample as the limits allow. `notes` say what is missing.
    fn counterexample(
        &mut self,
        question: &Question,
        failure: Failure,
        notes: &mut Vec<String>,
    ) -> Option<Counterexample> {
        let (actions, fault) = match failure {
            Failure::Unknown(error) => {
                notes.push(format!(
                    "the counterexample was not rebuilt, and so not confirmed: {}",
                    self.obstacle(&error)
                ));
                return None;
            }
            Failure::Outlined(actions, fault, error) => {
                notes.push(format!("the counterexample was not confirmed or explained: {}", self.obstacle(&error)));
                (actions, fault)
            }
            Failure::Replayed(mut run, mut fault) => {
                if let Err(error) = confirm(&mut self.semantics, question, &mut run, &mut fault) {
                    notes.push(format!(
                        "the run was replayed, but its fault was not confirmed: {}",
                        self.obstacle(&error)
                    ));
                }
                let actions = run.steps.iter().map(|step| step.action).collect();
                match self.explain(question, run, fault.clone()) {
                    Ok((counterexample, is_open)) => {
                        notes.extend((!is_open).then(|| "the steps inside a compressed component were not confirmed or shown: it would be too much work".into()));
                        if let Err(limit) = self.semantics.spend(0) {
                            notes.push(format!("the explanation may lack detail: {}", self.obstacle(&limit)));
                        }
                        return Some(counterexample);
                    }
                    Err(error) => {
                        notes.push(format!("the counterexample was not explained: {}", self.obstacle(&error)))
                    }
                }
                (actions, fault)
            }
        };
        Some(outline(&self.semantics, &actions, &fault, question.timed))
    }

    fn explain(&mut self, question: &Question, run: Run, fault: Fault) -> Result<(Counterexample, bool)> {
        let (mut specification, mut timewise) = (None, false);
        if let Goal::Refinement(side, comparison) = question.goal {
            let (term, reading) = question.language.unwrap_or((side.term, side.reading));
            (specification, timewise) =
                (Some((self.semantics.settle(term, reading)?, reading)), comparison.is_timewise());
        }
        explain(&mut self.semantics, Witness { run, fault, subject: question.subject.written, specification, timewise })
    }

    /// Words for an error that cuts a counterexample short, and leaves its verdict standing.
    fn obstacle(&mut self, error: &Error) -> String {
        self.spent |= matches!(error, Error::Limit(..));
        match error {
            Error::Fuel => "following all runs with that trace would be too much work".into(),
            Error::Limit(Limit::Capacity, _) | Error::Script(_) | Error::Imprecise { .. } | Error::Unsupported(_) => {
                describe(error).message
            }
            Error::Limit(limit, _) => limit.to_string(),
        }
    }
}

fn notes(question: &Question, finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if question.reduce && !finding.reduced {
        let reason = finding.unreduced.unwrap_or("it is not sound with time");
        notes.push(format!("partial order reduction was not applied: {reason}"));
    }
    if finding.failure.is_some() && (finding.reduced || finding.depth_first) {
        let how = if finding.reduced { "under partial order reduction" } else { "depth-first" };
        notes.push(format!("found {how}, so there may be a shorter counterexample"));
    }
    if finding.stopped_clock {
        notes.push(
            "time can stop in this process, which may be why the check holds; `:[timelock free]` shows where".into(),
        );
    }
    if matches!(question.goal, Goal::BoundedResponse { .. }) && finding.failure.is_none() {
        notes.push(match finding.worst_latency {
            Some(latency) => format!("the worst latency is {latency}"),
            None => "the trigger never happens, so no response is ever due".into(),
        });
    }
    if question.depends_on_the_unit() {
        notes.push("checked in whole time units".into());
    }
    notes
}

fn describe(error: &Error) -> Diagnostic {
    match error {
        Error::Script(diagnostic) => Diagnostic::clone(diagnostic),
        Error::Limit(limit, growing) => Diagnostic::error(format!("{limit} (growing: {growing})")),
        Error::Imprecise { .. } => Diagnostic::error("the time of a timed prefix was not counted far enough to go on"),
        Error::Unsupported(reason) => Diagnostic::error(format!("the zone engine cannot check this: {reason}"))
            .note("`--engine discrete` counts time in whole units instead"),
        Error::Fuel => unreachable!("whoever sets an allowance handles its end"),
    }
}

/// An error as a diagnostic, placed at `span` if it has no place of its own.
pub(crate) fn located(error: &Error, span: crate::source::Span) -> Diagnostic {
    let diagnostic = describe(error);
    if diagnostic.span().is_some() { diagnostic } else { diagnostic.at(span) }
}
