//! Takes an assertion to its outcome.

use std::sync::Arc;

use super::confirm::confirm;
use super::question::{self, Comparison, Goal, Question, Side, Style};
use super::witness::Finding;
use super::{Engine, Options, Outcome, Phase, Statistics, Verdict, discrete, zones};
use crate::diagnostic::Diagnostic;
use crate::eval::{Error, Evaluator, Result, TermId};
use crate::explain::explain;
use crate::limits::Limit;
use crate::machine;
use crate::names::{Assertion, Claim, ExprId, Program};
use crate::process::{Fidelity, Reading, Semantics};
use crate::source::Sources;
use crate::types::Types;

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
        let shown = self.semantics.evaluator.show(expr);
        self.spent = matches!(shown, Err(Error::Limit(..)));
        shown.map_err(|error| located(&error, self.semantics.evaluator.program()[expr].span))
    }

    /// The initial state of a process, under maximal progress if it is timed, with all its choices spelt out.
    pub(crate) fn process(&mut self, expr: ExprId) -> Result<(TermId, Reading)> {
        self.begin();
        let timed = question::style(self.semantics.evaluator.program(), expr)? == Style::Timed;
        let side = Side::new(&mut self.semantics, expr, Fidelity::Failures, timed, None)?;
        Ok((self.semantics.settle(side.term, side.reading)?, side.reading))
    }

    /// Checks one assertion. An error or a limit here does not affect the next.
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
            notes: self.advice(assertion).into_iter().collect(),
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
        let mut counted = None;
        let holds = loop {
            match self.decide(assertion, &mut outcome) {
                Err(Error::Imprecise { prefix, needs }) => {
                    self.semantics.extend_horizon(prefix, needs);
                    counted = Some(prefix);
                }
                decided => break decided,
            }
        };
        match holds {
            Ok(holds) => outcome.verdict = if holds != assertion.negated { Verdict::Passed } else { Verdict::Failed },
            Err(Error::Limit(limit, growing)) => {
                self.spent = true;
                outcome.verdict = Verdict::Inconclusive;
                outcome.reason = Some(self.reason(limit, &growing, counted));
            }
            Err(error) => outcome.errors.push(located(&error, assertion.span)),
        }
        outcome.elapsed = self.semantics.evaluator.limits().elapsed();
        outcome
    }

    /// `counted` is the timed prefix whose `u` was last found to matter for longer than it had been counted.
    fn reason(&self, limit: Limit, growing: &str, counted: Option<ExprId>) -> String {
        let mut reason = format!("{limit} (growing: {growing})");
        if let Some(culprit) = super::growth::culprit(&self.semantics, &self.sources) {
            reason += &format!("; {culprit}");
        }
        if let Some(prefix) = counted {
            let (name, _) = self.semantics.evaluator.timed_variable(prefix);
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
        if let Some((run, fault)) = finding.failure {
            self.options.progress.set(Phase::Explaining, outcome.statistics);
            let witness = confirm(&mut self.semantics, &question, run, fault)?;
            outcome.counterexample = Some(explain(&mut self.semantics, witness)?);
        }
        outcome.notes.extend(notes);
        outcome.worst_latency = finding.worst_latency;
        Ok(holds)
    }
}

fn notes(question: &Question, finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if question.reduce && !finding.reduced {
        let reason = finding.unreduced.unwrap_or("it is not sound with time");
        notes.push(format!("partial order reduction was not applied: {reason}"));
    }
    if finding.failure.is_some() && (finding.reduced || finding.depth_first) {
        let how = if finding.reduced { "under partial order reduction" } else { "depth-first, as a limit drew near" };
        notes.push(format!("found {how}, so there may be a shorter counterexample"));
    }
    if finding.stopped_clock {
        notes.push(
            "time can stop in this process, which may be why the check holds; `:[timelock free]` shows where".into(),
        );
    }
    match question.goal {
        Goal::BoundedResponse { .. } if finding.failure.is_none() => notes.push(match finding.worst_latency {
            Some(latency) => format!("the worst latency is {latency}"),
            None => "the trigger never happens, so no response is ever due".into(),
        }),
        Goal::Refinement(_, Comparison::Traces | Comparison::TimedFailures) if question.timed => {
            notes.push("checked in whole time units".into());
        }
        _ if question.timed
            && question.subject.mentions.timed_prefix.or(question.subject.mentions.priority).is_some() =>
        {
            notes.push("checked in whole time units".into());
        }
        _ => {}
    }
    notes
}

/// An error as a diagnostic, placed at `span` if it has no place of its own.
pub(crate) fn located(error: &Error, span: crate::source::Span) -> Diagnostic {
    let diagnostic = match error {
        Error::Script(diagnostic) => Diagnostic::clone(diagnostic),
        Error::Limit(limit, growing) => Diagnostic::error(format!("{limit} (growing: {growing})")),
        Error::Imprecise { .. } => Diagnostic::error("the time of a timed prefix was not counted far enough to go on"),
        Error::Fuel => unreachable!("whoever sets an allowance handles its end"),
    };
    if diagnostic.span().is_some() { diagnostic } else { diagnostic.at(span) }
}
