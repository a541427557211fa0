//! Many jobs on all cores: the scripts of a suite, or the points of a sweep.
//!
//! Most checks are small and cannot keep several threads busy, so jobs run side by side, each in a lane of its own.
//! Two kinds are set aside and finished alone afterwards: one that reached the memory limit, which is for the whole
//! process and may have been reached by another job, and one that turns out to be big while other lanes stand idle.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::job::{Job, JobRunner};
use super::progress::{self, ProgressLine, Rate};
use super::{CliError, system};
use crate::check::{Options, Verdict};
use crate::engine::Phase;
use crate::limits::{Limit, release_memory};
use crate::report::words::{counted, grouped};
use crate::report::{Answered, ScriptReport};

/// How often the lanes are looked at, and so how soon they learn of Ctrl-C.
const PERIOD: Duration = Duration::from_millis(20);
/// A search that has this many states within [`YOUNG`] is wide enough to share among threads.
const BIG: u64 = 1_000_000;
/// Only a search younger than this is started again on all threads, so that little work is thrown away.
const YOUNG: Duration = Duration::from_secs(2);

/// Runs jobs `0..count`, and hands each report to `done` with its number, in no set order.
/// After Ctrl-C the jobs that were not begun are left out. `noun` is what the progress line calls a job.
pub fn run(
    count: usize,
    noun: &'static str,
    options: &Options,
    load: impl Fn(usize, &Options) -> Job + Sync,
    mut done: impl FnMut(usize, ScriptReport) -> Result<(), CliError>,
) -> Result<(), CliError> {
    let finished = Arc::new(AtomicUsize::new(0));
    let _meter = meter(count, noun, finished.clone(), options);
    let mut done = |number, report| {
        finished.fetch_add(1, Relaxed);
        done(number, report)
    };
    let lanes = options.threads.min(count);
    if lanes <= 1 {
        let mut numbers = (0..count).take_while(|_| !options.interrupt.load(Relaxed));
        return numbers.try_for_each(|number| done(number, load(number, options).finish(options)));
    }
    let lanes = (0..lanes).map(|_| Lane::new(options, options.threads / lanes)).collect();
    let batch = Batch { count, options, lanes, next: AtomicUsize::new(0), abandoned: AtomicBool::new(false) };
    let mut set_aside = batch.side_by_side(&load, &mut done)?;
    set_aside.sort_by_key(|(number, _)| *number);
    set_aside.into_iter().try_for_each(|(number, job)| {
        release_memory();
        let job = if job.stopped_by.is_some() { load(number, options) } else { job };
        done(number, job.finish(options))
    })
}

fn meter(count: usize, noun: &'static str, finished: Arc<AtomicUsize>, options: &Options) -> ProgressLine {
    let (alone, mut rate) = (options.progress.clone(), Rate::default());
    ProgressLine::new(move || {
        let jobs = format!("{} of {}", grouped(finished.load(Relaxed) as u64), counted(count as u64, noun));
        match alone.get().1.states {
            0 => jobs,
            _ => format!("{jobs} · {}", progress::describe(&alone, &mut rate)),
        }
    })
}

/// A job that a lane has finished or set aside, with its number; or a panic that belongs to no one query.
type Returned = Result<(usize, Job), CliError>;

struct Batch<'a> {
    count: usize,
    options: &'a Options,
    lanes: Vec<Lane>,
    next: AtomicUsize,
    /// Set when the reports can no longer be written.
    abandoned: AtomicBool,
}

impl Batch<'_> {
    /// Returns the jobs that were set aside.
    fn side_by_side(
        &self,
        load: &(impl Fn(usize, &Options) -> Job + Sync),
        done: &mut impl FnMut(usize, ScriptReport) -> Result<(), CliError>,
    ) -> Result<Vec<(usize, Job)>, CliError> {
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let started =
                self.lanes.iter().zip(std::iter::repeat_n(sender, self.lanes.len())).try_for_each(|(lane, sender)| {
                    system::spawn(scope, move || self.work(lane, load, &sender)).map(drop)
                });
            let set_aside = started.and_then(|()| CliError::on_panic(|| self.supervise(&receiver, done)));
            self.abandoned.store(true, Relaxed);
            self.lanes.iter().for_each(Lane::stop);
            set_aside
        })
    }

    fn work(&self, lane: &Lane, load: impl Fn(usize, &Options) -> Job, results: &Sender<Returned>) {
        loop {
            lane.options.interrupt.store(false, Relaxed);
            let number = self.next.fetch_add(1, Relaxed);
            if number >= self.count || self.is_stopping() {
                *lane.start() = None;
                return;
            }
            // The receiver is gone only when the batch is abandoned.
            let _ = results.send(CliError::on_panic(|| Ok((number, lane.advance(load(number, &lane.options), self)))));
        }
    }

    fn supervise(
        &self,
        results: &Receiver<Returned>,
        done: &mut impl FnMut(usize, ScriptReport) -> Result<(), CliError>,
    ) -> Result<Vec<(usize, Job)>, CliError> {
        let mut set_aside = Vec::new();
        loop {
            match results.recv_timeout(PERIOD) {
                Ok(Err(panic)) => return Err(panic),
                Ok(Ok((number, job))) if job.is_cut_short() => set_aside.push((number, job)),
                Ok(Ok((number, job))) => done(number, job.report)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(set_aside),
            }
            let busy = self.lanes.iter().filter(|lane| lane.start().is_some()).count();
            let has_room = self.next.load(Relaxed) > self.count && 2 * busy <= self.lanes.len();
            self.lanes.iter().filter(|lane| self.is_stopping() || has_room && lane.is_big()).for_each(Lane::stop);
        }
    }

    /// Whether an answer that has `taken` so long may have been cut short by the other lanes.
    fn might_end_otherwise(&self, entry: &Answered, taken: Duration) -> bool {
        let is_in_time = |taken| self.options.timeout.is_none_or(|timeout| taken < timeout);
        let Answered::Assertion(checked) = entry else { return entry.is_problem() && is_in_time(taken) };
        let is_open = checked.outcome.verdict == Verdict::Inconclusive;
        let Some(coverage) = &checked.outcome.coverage else { return is_open && is_in_time(taken) };
        // The time of coverage is not that of the check. After Ctrl-C, a second attempt would only lose the verdict.
        let is_crowded_out = matches!(coverage.limit, Some(Limit::Memory(_) | Limit::Interrupt)) && !self.is_stopping();
        is_open && is_in_time(checked.outcome.elapsed) || is_crowded_out
    }

    fn is_stopping(&self) -> bool {
        self.options.interrupt.load(Relaxed) || self.abandoned.load(Relaxed)
    }
}

/// One of the threads that take jobs in turn.
struct Lane {
    /// With an interrupt flag and a progress record of its own.
    options: Options,
    /// When its latest query began, until it has no more work.
    start: Mutex<Option<Instant>>,
}

impl Lane {
    fn new(options: &Options, threads: usize) -> Lane {
        let options = Options { threads, interrupt: Arc::default(), progress: Arc::default(), ..options.clone() };
        Lane { options, start: Mutex::new(Some(Instant::now())) }
    }

    /// Answers queries up to the first that might end otherwise if it ran alone.
    fn advance(&self, mut job: Job, batch: &Batch) -> Job {
        let mut runner = JobRunner::new(&self.options);
        loop {
            let start = Instant::now();
            *self.start() = Some(start);
            let Some(entry) = runner.attempt(&job) else { return job };
            if batch.might_end_otherwise(&entry, start.elapsed()) {
                return job;
            }
            job.record(entry);
        }
    }

    fn is_big(&self) -> bool {
        let (phase, statistics) = self.options.progress.get();
        phase == Phase::Searching && statistics.states >= BIG && self.start().is_some_and(|at| at.elapsed() < YOUNG)
    }

    fn stop(&self) {
        self.options.interrupt.store(true, Relaxed);
    }

    fn start(&self) -> MutexGuard<'_, Option<Instant>> {
        self.start.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::cli::target::ScriptTarget;

    /// The other lane is in a check that would never end, so each of these would hang if it were not stopped.
    #[test]
    fn a_panic_on_any_thread_ends_the_batch() {
        let mut endless = tempfile::NamedTempFile::new().unwrap();
        write!(endless, "channel a\nP(n) = a -> P(n + 1)\nassert P(0) :[deadlock free]").unwrap();
        let targets = [ScriptTarget::script(endless.path()), ScriptTarget::script("missing.csp".as_ref())];
        let (options, load) = (Options { threads: 2, ..Options::default() }, |number: usize, options: &Options| {
            Job::new(&targets[number], &[], options)
        });
        let in_lane = run(
            2,
            "script",
            &options,
            |number, options| if number == 0 { load(0, options) } else { panic!("a bug") },
            |_, _| Ok(()),
        );
        let in_writer = run(2, "script", &options, load, |_, _| panic!("a bug"));
        for result in [in_lane, in_writer] {
            let Err(CliError::Error(error)) = result else { panic!("{result:?}") };
            assert!(error.diagnostics[0].message.ends_with("not in your script: a bug"));
        }
    }

    #[test]
    fn coverage_costs_no_check_its_verdict_or_its_second_attempt() {
        let (hour, script) = (Duration::from_secs(3600), crate::Script::from_text("assert STOP [T= STOP").unwrap());
        let options = Options { coverage: true, timeout: Some(hour), ..Options::default() };
        let (next, abandoned) = Default::default();
        let batch = Batch { count: 1, options: &options, lanes: Vec::new(), next, abandoned };
        let assertion = script.assertions().next().unwrap();
        let outcome = script.checker(options.clone()).check(assertion);
        let is_repeated = |verdict, limit| {
            let mut outcome = crate::Outcome { verdict, ..outcome.clone() };
            Arc::make_mut(outcome.coverage.as_mut().unwrap()).limit = Some(limit);
            let checked = crate::report::Checked::new(&script, assertion, outcome);
            batch.might_end_otherwise(&Answered::Assertion(checked.into()), 2 * hour)
        };
        assert!(is_repeated(Verdict::Inconclusive, Limit::Time(hour)));
        assert!(!is_repeated(Verdict::Failed, Limit::Time(hour)));
        assert!(is_repeated(Verdict::Failed, Limit::Interrupt));
        options.interrupt.store(true, Relaxed);
        assert!(!is_repeated(Verdict::Failed, Limit::Interrupt));
    }
}
