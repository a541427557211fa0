//! The line on a terminal that shows how long work is going.
//!
//! Nothing is started unless standard error is a terminal, and nothing is drawn for work that ends in a moment.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::engine::{Phase, Progress};
use crate::limits::resident_bytes;
use crate::report::words::{counted, grouped};

const DELAY: Duration = Duration::from_millis(400);
const PERIOD: Duration = Duration::from_millis(125);

/// There is one terminal, and all that is written to it must get the line out of its way.
static LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn line() -> MutexGuard<'static, Option<ProgressBar>> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the line off the terminal while `write` runs.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match &*line() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Shows progress until it is dropped.
#[derive(Debug)]
pub struct ProgressLine(Option<(Sender<()>, JoinHandle<()>)>);

impl ProgressLine {
    /// Shows the phase and the figures of the checks that report to `progress`.
    pub fn of_check(progress: Arc<Progress>) -> ProgressLine {
        let mut rate = Rate::default();
        ProgressLine::new(move || describe(&progress, &mut rate))
    }

    /// Shows what `describe` says, and the memory in use.
    pub fn new(describe: impl FnMut() -> String + Send + 'static) -> ProgressLine {
        if !io::stderr().is_terminal() {
            return ProgressLine(None);
        }
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            if stopped.recv_timeout(DELAY) == Err(Timeout) {
                draw(describe, || stopped.recv_timeout(PERIOD) == Err(Timeout));
            }
        });
        ProgressLine(thread.ok().map(|thread| (stop, thread)))
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn draw(mut describe: impl FnMut() -> String, mut wait: impl FnMut() -> bool) {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new_spinner().with_style(style).with_elapsed(DELAY);
    *line() = Some(bar.clone());
    loop {
        bar.set_message(format!("{} · {}", describe(), HumanBytes(resident_bytes())));
        bar.tick();
        if !wait() {
            break;
        }
    }
    bar.finish_and_clear();
    *line() = None;
}

/// The phase, states, rate and depth of a check.
pub fn describe(progress: &Progress, rate: &mut Rate) -> String {
    let (phase, statistics) = progress.get();
    let phase = match phase {
        Phase::Compiling => "compiling",
        Phase::Searching => "searching",
        Phase::FindingCycles => "finding cycles",
        Phase::Explaining => "explaining",
    };
    let rate = rate.update(statistics.states).map_or(String::new(), |rate| format!(" · {}/s", grouped(rate)));
    let workers = match progress.workers() {
        (0, _) => String::new(),
        (count, bytes) => format!(" · {} on {}", HumanBytes(bytes), counted(count as u64, "worker")),
    };
    match statistics.states {
        0 => format!("{phase}{workers}"),
        states => {
            format!("{phase} · {}{rate} · depth {}{workers}", counted(states, "state"), grouped(statistics.depth))
        }
    }
}

/// States a second, between the last two counts that differed and were a second or more apart.
#[derive(Debug, Default)]
pub struct Rate {
    mark: Option<(Instant, u64)>,
    rate: Option<u64>,
}

impl Rate {
    fn update(&mut self, states: u64) -> Option<u64> {
        let now = (Instant::now(), states);
        match self.mark {
            // Threads report out of turn, so only a large fall means that another search has begun.
            Some((then, before)) if states > before / 2 => {
                let seconds = then.elapsed().as_secs_f64();
                if states > before && (seconds >= 1.0 || self.rate.is_none()) {
                    *self = Rate { mark: Some(now), rate: Some(((states - before) as f64 / seconds) as u64) };
                }
            }
            _ => *self = Rate { mark: Some(now), rate: None },
        }
        self.rate
    }
}
