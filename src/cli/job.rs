//! Answering the queries of one script, one at a time, so that the work can be shown as it goes or set aside.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::arguments::OpenOptions;
use super::target::{self, ScriptTarget};
use crate::check::{Checker, Options};
use crate::diagnostic::catch_panic;
use crate::distributed::{Cluster, ClusterChecker};
use crate::engine::{Phase, Statistics};
use crate::limits::{Limit, release_memory};
use crate::names::Query;
use crate::report::{Answered, Checked, Override, Printed, ScriptReport};
use crate::script::{LoadError, Script};

/// Memory is measured, which takes a system call, only after a query longer than this. A shorter one takes little.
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
    pub fn new(target: &ScriptTarget, overrides: &[(String, String)], options: &Options) -> Job {
        Job::with_open_constants(target, overrides, &OpenOptions::default(), options)
    }

    pub fn with_open_constants(
        target: &ScriptTarget,
        overrides: &[(String, String)],
        open: &OpenOptions,
        options: &Options,
    ) -> Job {
        let mut job = Job::load(&target.name, options, || {
            let script = target.load(overrides)?.leave_open(&open.any, &open.assume)?;
            Ok((target.select(&script)?, script))
        });
        job.report.overrides = overrides.iter().map(|given| Override::new(given, job.script.as_ref())).collect();
        job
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

    /// Leaves out the queries that are not `wanted`.
    pub fn only(mut self, wanted: impl Fn(&Query) -> bool) -> Job {
        self.queries.retain(|&index| self.script.as_ref().is_some_and(|script| wanted(&script.queries()[index])));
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
    pub fn finish(self, options: &Options) -> ScriptReport {
        JobRunner::new(options).finish(self)
    }

    /// Accepts the answer to the next query, and moves on.
    pub fn record(&mut self, entry: Answered) {
        self.queries.pop();
        self.report.entries.push(entry);
    }
}

/// Answers the queries of one job, and keeps the compiled work that they share.
pub struct JobRunner<'a> {
    options: &'a Options,
    checker: Option<Checker>,
    /// With one, the queries go to a checker of its own.
    cluster: Option<(&'a Cluster, Option<ClusterChecker>)>,
}

impl<'a> JobRunner<'a> {
    pub fn new(options: &'a Options) -> JobRunner<'a> {
        JobRunner::on(None, options)
    }

    pub fn on(cluster: Option<&'a Cluster>, options: &'a Options) -> JobRunner<'a> {
        JobRunner { options, checker: None, cluster: cluster.map(|cluster| (cluster, None)) }
    }

    /// Answers all that is left of a job.
    pub fn finish(mut self, mut job: Job) -> ScriptReport {
        while let Some(entry) = self.answer(&mut job) {
            job.record(entry);
        }
        job.report
    }

    /// For a process that is about to end. To free a large model piece by piece can take seconds, but any workers must be
    /// told.
    pub fn abandon(mut self) {
        self.cluster = None;
        std::mem::forget(self);
    }

    /// What the user should know before the next query is searched.
    pub fn advice(&mut self, job: &Job) -> Option<String> {
        let Query::Assertion(assertion) = job.pending().next()? else { return None };
        // The check asks for the same advice, and reports any panic as its own error.
        catch_panic(|| self.checker(job.script.as_ref()?).advice(assertion)).ok()?
    }

    /// The answer to the next query, if there is one. After Ctrl-C assertions are inconclusive and prints are left out.
    pub fn answer(&mut self, job: &mut Job) -> Option<Answered> {
        loop {
            while self.is_interrupted() && matches!(job.pending().next(), Some(Query::Print(_))) {
                job.queries.pop();
            }
            match self.attempt(job)? {
                Answered::Print(Printed { value: Err(_), .. }) if self.is_interrupted() => {}
                entry => return Some(entry),
            }
        }
    }

    /// Whatever comes of the next query, if there is one.
    pub fn attempt(&mut self, job: &Job) -> Option<Answered> {
        let (script, started) = (job.script.as_ref()?, Instant::now());
        let entry = match job.pending().next()? {
            Query::Assertion(assertion) => {
                let outcome = match self.cluster_checker(script) {
                    Some(checker) => checker.check(assertion),
                    None => self.checker(script).check(assertion),
                };
                Answered::Assertion(Box::new(Checked::new(script, assertion, outcome)))
            }
            Query::Print(print) => {
                let value = match self.cluster_checker(script) {
                    Some(checker) => checker.show(print),
                    None => script.printed(print).and_then(|expr| self.checker(script).show(expr)),
                };
                Answered::Print(Printed { span: print.span, text: print.text.clone(), value })
            }
        };
        self.options.progress.set(Phase::Compiling, Statistics::default());
        if started.elapsed() > QUICK {
            self.make_room();
        }
        Some(entry)
    }

    fn checker(&mut self, script: &Script) -> &mut Checker {
        self.checker.get_or_insert_with(|| script.checker(self.options.clone()))
    }

    fn cluster_checker(&mut self, script: &Script) -> Option<&mut ClusterChecker> {
        let (cluster, checker) = self.cluster.as_mut()?;
        Some(checker.get_or_insert_with(|| cluster.checker(script, self.options.clone())))
    }

    fn is_interrupted(&self) -> bool {
        self.options.interrupt.load(Relaxed)
    }

    /// Drops the checker's compiled work if memory is getting short, so that a later assertion does not run out for it.
    fn make_room(&mut self) {
        if !self.is_interrupted() && self.options.is_short_of_memory() {
            self.checker = None;
            release_memory();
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
