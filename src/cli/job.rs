//! Answering the queries of one script, one at a time, so that the work can be shown as it goes or set aside.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::system;
use super::target::{self, Target};
use crate::check::{Checker, Options};
use crate::diagnostic::catch_panic;
use crate::engine::{Phase, Statistics};
use crate::limits::{Limit, resident_bytes};
use crate::names::Query;
use crate::report::{Checked, Entry, Printed, ScriptReport};
use crate::script::{LoadError, Script};

/// A query that ends sooner cannot have taken enough memory for it to be worth a system call to ask.
const QUICK: Duration = Duration::from_millis(20);

/// A script that is being checked.
#[derive(Debug)]
pub struct Job {
    /// The results so far.
    pub report: ScriptReport,
    pub script: Option<Script>,
    /// The limit that was reached before the script had loaded.
    pub stopped_by: Option<Limit>,
    /// The indices of the queries that are left, the next one last.
    queries: Vec<usize>,
}

impl Job {
    /// A script that does not load gives a job that is done, with the errors or the limit in its report.
    pub fn new(target: &Target, overrides: &[(String, String)], options: &Options) -> Job {
        Job::load(&target.name, options, || {
            target.load(overrides).and_then(|script| Ok((target.select(&script)?, script)))
        })
    }

    fn load(name: &str, options: &Options, load: impl FnOnce() -> Result<(Vec<usize>, Script), LoadError>) -> Job {
        let report = ScriptReport { file: name.to_owned(), ..ScriptReport::default() };
        let (mut job, started) = (Job { report, script: None, stopped_by: None, queries: Vec::new() }, Instant::now());
        let own_fault = |fault| Ok(Err(LoadError { sources: Default::default(), diagnostics: vec![fault] }));
        match catch_panic(|| target::within(options, load)).unwrap_or_else(own_fault) {
            Ok(Ok((queries, script))) => {
                (job.report.sources, job.report.warnings) = (script.sources().clone(), script.warnings().to_vec());
                (job.script, job.queries) = (Some(script), queries.into_iter().rev().collect());
            }
            Ok(Err(error)) => (job.report.sources, job.report.errors) = (error.sources, error.diagnostics),
            Err(stopped) => {
                job.report.stop_loading(stopped.to_string(), started.elapsed());
                job.stopped_by = Some(stopped.limit);
            }
        }
        job
    }

    pub fn without_queries(self) -> Job {
        Job { queries: Vec::new(), ..self }
    }

    pub fn without_prints(mut self) -> Job {
        if let Some(script) = &self.script {
            self.queries.retain(|&index| matches!(script.queries()[index], Query::Assertion(_)));
        }
        self
    }

    /// The queries that are left, in order.
    pub fn pending(&self) -> impl Iterator<Item = &Query> {
        self.script.iter().flat_map(|script| self.queries.iter().rev().map(|&index| &script.queries()[index]))
    }

    /// Whether there is more to do, or more might be done with the whole memory and no interruption.
    pub fn is_cut_short(&self) -> bool {
        !self.queries.is_empty() || matches!(self.stopped_by, Some(Limit::Memory(_) | Limit::Interrupt))
    }

    /// Answers all that is left.
    pub fn finish(mut self, options: &Options) -> ScriptReport {
        let mut runner = JobRunner::new(options);
        while let Some(entry) = runner.answer(&mut self) {
            self.record(entry);
        }
        self.report
    }

    /// Accepts the answer to the next query, and moves on.
    pub fn record(&mut self, entry: Entry) {
        self.queries.pop();
        self.report.entries.push(entry);
    }
}

/// Answers the queries of one job, and keeps the compiled work that they share.
pub struct JobRunner<'a> {
    options: &'a Options,
    checker: Option<Checker>,
}

impl<'a> JobRunner<'a> {
    pub fn new(options: &'a Options) -> JobRunner<'a> {
        JobRunner { options, checker: None }
    }

    /// What the user should know before the next query is searched.
    pub fn advice(&mut self, job: &Job) -> Option<String> {
        let Query::Assertion(assertion) = job.pending().next()? else { return None };
        // The check asks for the same advice, and reports any panic as its own error.
        catch_panic(|| self.checker(job.script.as_ref()?).advice(assertion)).ok()?
    }

    /// The answer to the next query, if there is one. After Ctrl-C assertions are inconclusive and prints are left out.
    pub fn answer(&mut self, job: &mut Job) -> Option<Entry> {
        loop {
            while self.is_interrupted() && matches!(job.pending().next(), Some(Query::Print(_))) {
                job.queries.pop();
            }
            match self.attempt(job)? {
                Entry::Print(Printed { value: Err(_), .. }) if self.is_interrupted() => {}
                entry => return Some(entry),
            }
        }
    }

    /// Whatever comes of the next query, if there is one.
    pub fn attempt(&mut self, job: &Job) -> Option<Entry> {
        let started = Instant::now();
        let entry = self.evaluate(job.script.as_ref()?, job.pending().next()?);
        self.options.progress.set(Phase::Compiling, Statistics::default());
        if started.elapsed() > QUICK {
            self.make_room();
        }
        Some(entry)
    }

    fn evaluate(&mut self, script: &Script, query: &Query) -> Entry {
        match query {
            Query::Assertion(assertion) => {
                let outcome = self.checker(script).check(assertion);
                Entry::Assertion(Box::new(Checked::new(script.program(), assertion, outcome)))
            }
            Query::Print(print) => {
                let value = script.printed(print).and_then(|expr| self.checker(script).show(expr));
                Entry::Print(Printed { span: print.span, text: print.text.clone(), value })
            }
        }
    }

    fn checker(&mut self, script: &Script) -> &mut Checker {
        self.checker.get_or_insert_with(|| script.checker(self.options.clone()))
    }

    fn is_interrupted(&self) -> bool {
        self.options.interrupt.load(Relaxed)
    }

    /// What a checker keeps for later assertions must not be the reason why one of them runs out of memory.
    fn make_room(&mut self) {
        if !self.is_interrupted() && self.options.max_memory.is_some_and(|limit| resident_bytes() > limit / 4) {
            self.checker = None;
            system::release_memory();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_while_loading_is_an_error_of_that_script() {
        let report = Job::load("a.csp", &Options::default(), || panic!("no such node")).finish(&Options::default());
        assert_eq!((&*report.file, report.tally().count(crate::Verdict::Error)), ("a.csp", 1));
        assert!(report.errors[0].message.ends_with("not in your script: no such node"));
    }
}
