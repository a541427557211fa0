//! Time, memory and interruption: the three reasons for which work stops early.
//!
//! Every phase polls one [`Limits`], so a limit holds wherever the time or the memory goes. Work that has no way to
//! return an error, such as a generated parser or the comparison in a sort, runs under [`Limits::watch`] instead.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::threads::Threads;

/// Reading the resident size is a system call, so it is done no more often than this.
const MEMORY_POLL_MILLIS: u64 = 5;

/// The steps of watched work between two polls. It is a few milliseconds, in which a small script loads.
const WATCH_INTERVAL: usize = 1 << 15;

thread_local! {
    static WATCHING: RefCell<Option<Limits>> = const { RefCell::new(None) };
    static STEPS_LEFT: Cell<usize> = const { Cell::new(WATCH_INTERVAL) };
}

/// The limit that stopped some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    /// The time allowed ran out.
    Time(Duration),
    /// The process would have needed more than this many bytes.
    Memory(u64),
    /// The disk could not take or give back what it was asked to, for this reason.
    Disk(ErrorKind),
    /// The caller asked to stop.
    Interrupt,
    /// Something reached the largest size that tcsp can handle.
    Capacity,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Limit::Time(time) => write!(f, "the time limit of {} s was reached", time.as_secs_f64()),
            Limit::Memory(bytes) => write!(f, "the memory limit of {} MiB was reached", bytes >> 20),
            Limit::Disk(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge) => {
                write!(f, "the disk is full")
            }
            Limit::Disk(kind) => write!(f, "the disk could not be used: {kind}"),
            Limit::Interrupt => write!(f, "interrupted"),
            Limit::Capacity => write!(f, "a built-in limit on size was reached"),
        }
    }
}

/// Why watched work was abandoned, and what it was doing.
#[derive(Clone, Copy, Debug)]
pub struct Stopped {
    pub limit: Limit,
    pub phase: &'static str,
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} while {}", self.limit, self.phase)
    }
}

/// Counts steps of `phase`. Under [`Limits::watch`] it does not return once a limit has been reached.
#[inline]
pub fn checkpoint(steps: usize, phase: &'static str) {
    let left = STEPS_LEFT.get().checked_sub(steps);
    STEPS_LEFT.set(left.unwrap_or(WATCH_INTERVAL));
    if left.is_none() && cfg!(panic = "unwind") {
        poll_watched(phase);
    }
}

#[cold]
fn poll_watched(phase: &'static str) {
    if let Some(limit) = WATCHING.with_borrow(|limits| limits.as_ref()?.poll().err()) {
        // This is no panic: it does not call the hook.
        resume_unwind(Box::new(Stopped { limit, phase }));
    }
}

/// The limits on one piece of work. The clock starts when the value is made; clones share it.
#[derive(Clone, Debug)]
pub struct Limits {
    started: Instant,
    timeout: Option<Duration>,
    max_memory: Option<u64>,
    interrupt: Arc<AtomicBool>,
    next_memory_poll: Arc<AtomicU64>,
    /// The work that meters may still count.
    allowance: Option<Arc<AtomicI64>>,
    /// Those that the work may use.
    pub threads: Arc<Threads>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits::new(None, None, Arc::default())
    }
}

impl Limits {
    /// `max_memory` bounds the resident size of the whole process. Work stops once `interrupt` is set.
    pub fn new(timeout: Option<Duration>, max_memory: Option<u64>, interrupt: Arc<AtomicBool>) -> Self {
        let next_memory_poll = Arc::new(AtomicU64::new(MEMORY_POLL_MILLIS));
        let threads = Arc::new(Threads::new(1));
        Limits { started: Instant::now(), timeout, max_memory, interrupt, next_memory_poll, allowance: None, threads }
    }

    pub fn with_threads(self, threads: Arc<Threads>) -> Self {
        Limits { threads, ..self }
    }

    /// Does `work` under these limits, and one on what its [`Meter`]s count, past which they report
    /// [`Limit::Capacity`]. Also gives what they counted, up to one more than the `most`.
    pub fn metered<T>(&self, most: u64, work: impl FnOnce(&Limits) -> T) -> (T, u64) {
        let most = most.min(i64::MAX as u64) as i64;
        let left = Arc::new(AtomicI64::new(most));
        let result = work(&Limits { allowance: Some(left.clone()), ..self.clone() });
        (result, most.abs_diff(left.load(Relaxed).max(-1)))
    }

    /// The same limits, except that the time runs out early, by one part in `share`.
    pub fn with_time_to_spare(&self, share: u32) -> Limits {
        let spare = self.timeout.unwrap_or_default() / share;
        Limits { started: self.started.checked_sub(spare).unwrap_or(self.started), ..self.clone() }
    }

    pub fn max_memory(&self) -> Option<u64> {
        self.max_memory
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Costs a read of the clock, so hot loops call it every thousand or so iterations.
    pub fn poll(&self) -> Result<(), Limit> {
        if self.interrupt.load(Relaxed) {
            return Err(Limit::Interrupt);
        }
        let elapsed = self.elapsed();
        if let Some(timeout) = self.timeout.filter(|timeout| elapsed > *timeout) {
            return Err(Limit::Time(timeout));
        }
        let now = elapsed.as_millis() as u64;
        if now >= self.next_memory_poll.load(Relaxed) {
            self.check_memory(0)?;
            self.next_memory_poll.store(now + MEMORY_POLL_MILLIS, Relaxed);
        }
        Ok(())
    }

    /// Runs `work`, and unwinds it from a [`checkpoint`] if a limit is reached. Whatever it was changing may be left
    /// half made, so it should change nothing that is kept.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> Result<T, Stopped> {
        let outer = WATCHING.replace(Some(self.clone()));
        STEPS_LEFT.set(WATCH_INTERVAL);
        let result = catch_unwind(AssertUnwindSafe(work));
        WATCHING.set(outer);
        result.map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Asks whether `bytes` more would fit, ahead of an allocation too large to be left to the next poll.
    pub fn reserve(&self, bytes: usize) -> Result<(), Limit> {
        if bytes < 1 << 20 { Ok(()) } else { self.check_memory(bytes as u64) }
    }

    fn check_memory(&self, extra: u64) -> Result<(), Limit> {
        let Some(max) = self.max_memory else { return Ok(()) };
        let fits = || resident_bytes().saturating_add(extra) <= max;
        if fits() {
            return Ok(());
        }
        release_memory();
        if fits() { Ok(()) } else { Err(Limit::Memory(max)) }
    }
}

/// Polls the limits in proportion to the work done, so that a tiny job never reads the clock.
pub struct Meter<'a> {
    limits: &'a Limits,
    unpolled: usize,
}

impl<'a> Meter<'a> {
    const WORK_BETWEEN_POLLS: usize = 1 << 14;

    pub fn new(limits: &'a Limits) -> Self {
        Meter { limits, unpolled: 0 }
    }

    /// Counts one step that touched `work` states or edges.
    pub fn spend(&mut self, work: usize) -> Result<(), Limit> {
        self.unpolled += work + 1;
        if self.unpolled < Self::WORK_BETWEEN_POLLS {
            return Ok(());
        }
        let work = std::mem::take(&mut self.unpolled) as i64;
        match &self.limits.allowance {
            Some(left) if left.fetch_sub(work, Relaxed) < work => Err(Limit::Capacity),
            _ => self.limits.poll(),
        }
    }

    /// What `work` makes of each item, in order, on the threads that the limits allow. What is counted does not depend
    /// on how many those are. See [`Threads::map`].
    pub fn map<B: Default + Send, I: Sync, R: Send>(
        &mut self,
        buffers: &mut Vec<B>,
        items: &[I],
        work: impl Fn(&mut B, &I, &mut Meter) -> Result<R, Limit> + Sync,
    ) -> Result<Vec<R>, Limit> {
        let limits = self.limits;
        let results = limits.threads.map(buffers, items, |buffer, item| {
            let mut meter = Meter::new(limits);
            work(buffer, item, &mut meter).map(|result| (result, meter.unpolled))
        })?;
        results.into_iter().map(|(result, unpolled)| self.spend(unpolled).map(|()| result)).collect()
    }
}

/// Returns freed memory to the system at once. The memory limit is on the resident size, which would still count it.
pub fn release_memory() {
    mimalloc::collect(true);
}

/// The resident size of this process.
pub fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}
