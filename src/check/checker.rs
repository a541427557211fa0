//! Takes an assertion to its outcome.

use std::sync::Arc;

use super::coverage::{CoverageScope, Coverages};
use super::driver::{self, Decision, Record};
use super::lateness::{self, Lateness};
use super::proof::{self, Conclusion, Findings, Instance, Instances};
use super::{Options, Outcome, Verdict, question, tocks, vacuity};
use crate::compile::{Compiler, Side, Style};
use crate::diagnostic::{Diagnostic, catch_panic};
use crate::engine::{Evidence, Phase, Refutation, Statistics, Task};
use crate::error::{Error, Result};
use crate::eval::Evaluator;
use crate::limits::Limit;
use crate::names::{Assertion, AssertionOptions, Claim, ExprId, Program, Property};
use crate::property::{Goal, Problem};
use crate::source::Sources;
use crate::symmetry::Symmetry;
use crate::term::{Context, Equivalence, TermId};
use crate::threads::Threads;
use crate::types::Types;
use crate::witness::{self, Rebuilt};

/// While `u` keeps mattering, each search is a few times the one before. One that is this much larger has another cause.
const RESTART_GROWTH: u64 = 64;

const DISK_ADVICE: &str = "with `--disk FOLDER`, the states of a search that do not fit in memory go to disk";

/// Checks the assertions of one script, which share whatever they evaluate and compile.
pub struct Checker {
    compiler: Compiler,
    types: Arc<Types>,
    /// For the lines that a reason names.
    sources: Sources,
    options: Options,
    threads: Arc<Threads>,
    /// Whether what has been computed must be dropped before more is asked: it is too large, or half made.
    spent: bool,
    coverages: Coverages,
}

pub(super) fn new_compiler(program: Arc<Program>, types: Arc<Types>, options: &Options) -> Compiler {
    Compiler::new(Evaluator::new(program, types), options.thresholds)
}

impl Checker {
    /// Nothing is evaluated until it is needed, so this is cheap.
    pub(crate) fn new(program: Arc<Program>, types: Arc<Types>, sources: Sources, options: Options) -> Checker {
        Checker {
            compiler: new_compiler(program, types.clone(), &options),
            threads: Arc::new(Threads::new(options.usable_threads())),
            types,
            sources,
            options,
            spent: false,
            coverages: Coverages::default(),
        }
    }

    /// The semantics in which the terms of the last counterexample have their meaning.
    pub(crate) fn compiler(&mut self) -> &mut Compiler {
        &mut self.compiler
    }

    /// Starts the clock of the time limit afresh.
    pub(crate) fn restart_limits(&mut self) {
        self.compiler.evaluator.set_limits(self.options.start_limits().with_threads(self.threads.clone()));
    }

    /// Whether its compiled work is just what it would be with no limits, and so is kept for the next query.
    pub(crate) fn is_unspent(&self) -> bool {
        !self.spent && !self.compiler.has_met_limit
    }

    fn begin(&mut self) {
        if std::mem::take(&mut self.spent) || self.compiler.has_met_limit {
            self.compiler = new_compiler(self.compiler.evaluator.program().clone(), self.types.clone(), &self.options);
        }
        self.options.progress.set(Phase::Compiling, Statistics::default());
        (self.compiler.deepest, self.compiler.note_for_limit) = Default::default();
        self.compiler.sources.get_or_insert_with(|| self.sources.clone());
        self.restart_limits();
    }

    /// A sentence to show before checking, when the assertion is probably not the one meant.
    pub fn advice(&self, assertion: &Assertion) -> Option<String> {
        question::advice(self.compiler.evaluator.program(), &assertion.claim)
    }

    /// The value of an expression, as CSP_M.
    pub fn show(&mut self, expr: ExprId) -> std::result::Result<String, Diagnostic> {
        self.begin();
        let shown = self.guarded(|this| this.compiler.evaluator.show(expr));
        shown.map_err(|error| error.located(self.compiler.evaluator.program()[expr].span))
    }

    /// As [`Checker::show`], or `None` if that would take more than about `steps` steps of the evaluator.
    pub(crate) fn show_within(&mut self, expr: ExprId, steps: u64) -> Option<std::result::Result<String, Diagnostic>> {
        self.begin();
        self.compiler.evaluator.set_fuel(Some(steps));
        let shown = self.guarded(|this| this.compiler.evaluator.show(expr));
        self.compiler.evaluator.set_fuel(None);
        match shown {
            Err(Error::Fuel | Error::Limit(..)) => None,
            shown => Some(shown.map_err(|error| error.diagnostic())),
        }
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

    /// A process, under maximal progress if it is timed, with all its choices spelt out.
    pub(crate) fn side(&mut self, expr: ExprId) -> Result<Side> {
        self.begin();
        let timed = question::style(self.compiler.evaluator.program(), expr)? == Style::Timed;
        question::side(&mut self.compiler, expr, Equivalence::Failures, timed, None)
    }

    /// The initial state of [`Checker::side`].
    pub(crate) fn process(&mut self, expr: ExprId) -> Result<(TermId, Context)> {
        let side = self.side(expr)?;
        Ok((self.compiler.head_normal_form(side.term, side.context)?, side.context))
    }

    /// Checks one assertion. An error, a limit or a bug of ours here does not affect the next.
    pub fn check(&mut self, assertion: &Assertion) -> Outcome {
        let (model, timed) =
            catch_panic(|| question::model_of(self.compiler.evaluator.program(), &assertion.claim)).unwrap_or_default();
        let mut outcome = Outcome { model, timed, ..Outcome::new(assertion.span, Verdict::Error) };
        if self.options.interrupt.load(std::sync::atomic::Ordering::Relaxed) {
            let reason = Some("interrupted before it began".into());
            return Outcome { verdict: Verdict::Inconclusive, reason, ..outcome };
        }
        self.begin();
        self.compiler.forget_constants();
        let mut record = Record::new(outcome.engine);
        outcome.notes.splice(..0, self.advice(assertion));
        let holds = self.guarded(|this| match &assertion.options {
            AssertionOptions { any, assuming, .. } if any.is_empty() && assuming.is_empty() => {
                this.decide(assertion, &mut record, &mut outcome).map(Some)
            }
            _ => this.prove(assertion, &mut record, &mut outcome),
        });
        (outcome.engine, outcome.statistics) = (record.engine, record.statistics);
        let has_seen_all = holds == Ok(Some(true))
            && !matches!(assertion.claim, Claim::Property { property: Property::HasTrace(_), .. });
        match holds {
            Ok(Some(holds)) if holds != assertion.negated => outcome.verdict = Verdict::Passed,
            Ok(Some(_)) => outcome.verdict = Verdict::Failed,
            Ok(None) => outcome.verdict = Verdict::Inconclusive,
            Err(Error::Limit(limit, growing)) => {
                outcome.verdict = Verdict::Inconclusive;
                outcome.reason = Some(self.reason(assertion, limit, &growing, &record));
                outcome.notes.extend(self.compiler.note_for_limit.take());
                let could_spill = matches!(limit, Limit::Memory(_)) && record.engine.description().uses_disk;
                outcome.notes.extend((could_spill && self.options.disk.is_none()).then(|| DISK_ADVICE.into()));
            }
            Err(error) => outcome.errors.push(error.located(assertion.span)),
        }
        outcome.elapsed = self.compiler.evaluator.limits().elapsed();
        if self.options.coverage && outcome.verdict != Verdict::Error {
            let Checker { compiler, types, sources, options, threads, coverages, .. } = self;
            let program = compiler.evaluator.program();
            let budget = (!has_seen_all && options.timeout.is_none()).then_some(options.thresholds.coverage_work);
            let scope = CoverageScope { program, types, sources, options, threads, budget };
            outcome.coverage = coverages.of(assertion, &scope);
        }
        outcome
    }

    fn reason(&self, assertion: &Assertion, limit: Limit, growing: &str, record: &Record) -> String {
        let (mut reason, evaluator) = (format!("{limit} (growing: {growing})"), &self.compiler.evaluator);
        if let Some(culprit) = super::growth::culprit(&self.compiler, &self.sources) {
            reason += &format!("; {culprit}");
        }
        let is_to_blame = |&(prefix, states): &(ExprId, u64)| {
            let is_bounded = |side| evaluator.program().is_always_timed_out(side, prefix);
            record.statistics.states < states * RESTART_GROWTH && !question::sides(&assertion.claim).all(is_bounded)
        };
        if let Some((prefix, _)) = record.recount.filter(is_to_blame) {
            let (name, _) = evaluator.timed_variable(prefix);
            let max_constant = self.compiler.max_constant(prefix);
            reason += &format!(
                "; the time `{name}` of a timed prefix had been counted up to {max_constant}, and may never stop mattering"
            );
        }
        reason
    }

    /// As [`Checker::decide`], for all values of the open constants. With no answer, the outcome has the reason.
    fn prove(&mut self, assertion: &Assertion, record: &mut Record, outcome: &mut Outcome) -> Result<Option<bool>> {
        let evaluator = &self.compiler.evaluator;
        let (program, limits) = (evaluator.program().clone(), evaluator.limits().clone());
        let instances = Instances::new(assertion, program, self.types.clone(), &self.options, &self.threads, limits)?;
        let mut findings = Findings::new(&instances);
        let conclusion = proof::prove(&instances, &mut findings);
        (outcome.open, record.statistics) = (findings.open, findings.statistics);
        let subject = if assertion.negated { "without its `not`: " } else { "" };
        if matches!(conclusion, Err(Error::Script(_))) {
            findings.sentences.clear();
            (outcome.open.condition, outcome.open.regions) = (None, None);
        }
        outcome.notes.extend(findings.sentences.iter().map(|sentence| format!("{subject}{sentence}")));
        match conclusion? {
            Conclusion::Holds => Ok(Some(true)),
            Conclusion::Independent => {
                (self.compiler, self.spent) = (instances.compiler_without_values(), true);
                self.decide(assertion, record, outcome).map(Some)
            }
            Conclusion::Undecided(reason) => {
                outcome.reason = Some(reason);
                Ok(None)
            }
            Conclusion::As(instance) => {
                let Instance { values, compiler, problem, decision, record: own } = *instance;
                outcome.open.fails_at = matches!(decision, Decision::Fails(_)).then_some(values);
                outcome.open.searched_by = None;
                // A counterexample's terms have their meaning there, but no other assertion may see its constants.
                (self.compiler, self.spent, *record) = (compiler, true, own);
                Ok(Some(self.conclude(&problem, decision, record, outcome)))
            }
        }
    }

    /// Whether the claim holds, before any `not`.
    fn decide(&mut self, assertion: &Assertion, record: &mut Record, outcome: &mut Outcome) -> Result<bool> {
        if let Claim::Boolean(expr) = assertion.claim {
            return self.compiler.evaluator.boolean(expr);
        }
        let problem = &question::problem(&mut self.compiler, assertion)?;
        let task = task(problem, &self.options, &self.threads);
        let decision = driver::decide(&mut self.compiler, task, self.options.engine, u64::MAX, record);
        self.compiler.drop_postponed();
        Ok(self.conclude(problem, decision?, record, outcome))
    }

    /// Gives the outcome the notes and the counterexample of a decision, and says whether the claim holds.
    fn conclude(&mut self, problem: &Problem, decision: Decision, record: &mut Record, outcome: &mut Outcome) -> bool {
        let holds = match decision {
            Decision::Holds(evidence) => {
                outcome.worst_latency = evidence.worst_latency;
                outcome.represented_states.clone_from(&evidence.represented_states);
                outcome.notes.extend(notes(problem, evidence));
                outcome.notes.extend(self.emptiness(problem, record));
                true
            }
            Decision::Fails(refutation) => {
                let unbounded = lateness::without_bound(problem, &refutation);
                let has_delays = tocks::are_delays(&mut self.compiler, &refutation).unwrap_or(false);
                let listable = has_delays && self.options.engine.is_none() && tocks::can_be_listed(&refutation);
                let mut rebuilt = self.rebuild(*refutation, record);
                outcome.timed |= has_delays && !(listable && self.count_tocks(problem, record, &mut rebuilt));
                // What a limit has left half made is not to be searched again.
                if let Some(unbounded) = unbounded.filter(|_| !rebuilt.met_limit || rebuilt.counterexample.is_none()) {
                    outcome.worst_latency = self.measure_lateness(&unbounded, record, &mut rebuilt);
                }
                outcome.counterexample = rebuilt.counterexample;
                outcome.notes.extend(rebuilt.notes.into_iter().chain(outcome.worst_latency.map(latency_note)));
                false
            }
        };
        outcome.notes.extend(vacuity::tock_note(&mut self.compiler.evaluator, problem));
        outcome.notes.extend(problem.depends_on_the_unit().then(|| "checked in whole time units".into()));
        holds
    }

    /// A note on the first premise of a formula that is never met. The verdict is settled, so an error only ends the search.
    fn emptiness(&mut self, problem: &Problem, record: &Record) -> Option<String> {
        for (denial, note) in vacuity::questions(problem) {
            let task = task(&denial, &self.options, &self.threads);
            let decision = driver::follow_up(&mut self.compiler, task, self.options.engine, record);
            self.compiler.drop_postponed();
            self.spent |= decision.is_err();
            if let Decision::Holds(_) = decision.ok()? {
                return Some(note);
            }
        }
        None
    }

    fn rebuild(&mut self, mut refutation: Refutation, record: &Record) -> Rebuilt {
        self.options.progress.set(Phase::Explaining, record.statistics);
        let notes = std::mem::take(&mut refutation.notes);
        let mut rebuilt = witness::rebuild(&mut self.compiler, refutation);
        rebuilt.notes.extend(notes);
        self.spent |= rebuilt.met_limit;
        rebuilt
    }

    /// Replaces a `timed` counterexample by one with tocks, and says whether it has. A limit does not cost the first.
    fn count_tocks(&mut self, problem: &Problem, record: &mut Record, timed: &mut Rebuilt) -> bool {
        let counted = tocks::count(&mut self.compiler, task(problem, &self.options, &self.threads));
        self.compiler.drop_postponed();
        self.spent |= counted.is_err();
        let Ok((refutation, counted)) = counted else { return false };
        let listed = self.rebuild(*refutation, &counted);
        let is_whole = !listed.met_limit;
        if is_whole {
            (*timed, *record) = (listed, counted);
        }
        is_whole
    }

    /// The worst latency of a `late` response, if it is found. A loop that puts the response off for ever replaces `late`.
    /// That has been rebuilt first, so that a limit which is reached here does not cost it.
    fn measure_lateness(&mut self, unbounded: &Problem, record: &Record, late: &mut Rebuilt) -> Option<i64> {
        let task = task(unbounded, &self.options, &self.threads);
        let lateness = lateness::measure(&mut self.compiler, task, self.options.engine, record);
        self.compiler.drop_postponed();
        match lateness {
            Ok(Lateness::Worst(latency)) => return Some(latency),
            Ok(Lateness::Endless(refutation)) => {
                let endless = self.rebuild(*refutation, record);
                if !endless.met_limit {
                    *late = endless;
                }
            }
            Ok(Lateness::Other) => {}
            // Its leaves may have been starved of fuel, or its times counted further than any other check needs.
            Err(_) => self.spent = true,
        }
        None
    }
}

pub(super) fn task<'a>(problem: &'a Problem, options: &'a Options, threads: &'a Threads) -> Task<'a> {
    let is_asked = problem.asks_for_symmetry && options.symmetry == Symmetry::Auto;
    let symmetry = if is_asked { Symmetry::On } else { options.symmetry };
    Task {
        problem,
        order: options.search,
        symmetry,
        threads,
        progress: &options.progress,
        disk: options.disk.as_deref(),
        peers: options.cluster.0.as_deref(),
        is_forced: options.engine.is_some(),
    }
}

fn latency_note(latency: i64) -> String {
    format!("the worst latency is {latency}")
}

fn notes(problem: &Problem, evidence: Evidence) -> Vec<String> {
    let Evidence { stopped_clock, worst_latency, overlapping_triggers, mut notes, .. } = evidence;
    if stopped_clock {
        notes.push(
            "time can stop in this process, which may be why the check holds; `:[timelock free]` shows where".into(),
        );
    }
    if matches!(problem.goal, Goal::BoundedResponse { .. }) {
        notes.push(match worst_latency {
            Some(latency) => latency_note(latency),
            None => "the trigger never happens, so no response is ever due".into(),
        });
    }
    if overlapping_triggers {
        notes.push("a second trigger can come while a response is pending, and one answer then serves both".into());
    }
    notes
}

#[cfg(test)]
mod tests {
    use crate::{Options, Script, Verdict};

    #[test]
    fn a_panic_is_an_error_that_leaves_the_next_assertion_alone() {
        let script = Script::from_text("assert STOP [T= STOP").unwrap();
        let mut checker = script.checker(Options::default());
        let error = checker.guarded::<()>(|_| panic!("on purpose")).unwrap_err().diagnostic();
        assert!(error.message.contains("a fault in tcsp") && error.message.contains("on purpose") && checker.spent);
        assert_eq!(checker.check(script.assertions().next().unwrap()).verdict, Verdict::Passed);
    }
}
