//! What a caller can set for a check, and watch while it runs.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Engine, Statistics};
use crate::limits::Limits;
use crate::thresholds::Thresholds;

/// Settings for checking. None of them changes a verdict, except to make it inconclusive.
#[derive(Clone, Debug)]
pub struct Options {
    /// At least 1.
    pub threads: usize,
    /// For each assertion, compilation included.
    pub timeout: Option<Duration>,
    /// In bytes, for the whole process.
    pub max_memory: Option<u64>,
    /// `None` picks the engine that should be faster.
    pub engine: Option<Engine>,
    /// The order in which states are visited.
    pub search: SearchOrder,
    #[doc(hidden)]
    pub thresholds: Thresholds,
    /// Set this from another thread to stop promptly.
    pub interrupt: Arc<AtomicBool>,
    /// Read this from another thread to see how a check is going.
    pub progress: Arc<Progress>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            timeout: None,
            max_memory: None,
            engine: None,
            search: SearchOrder::Auto,
            thresholds: Thresholds::default(),
            interrupt: Arc::default(),
            progress: Arc::default(),
        }
    }
}

impl Options {
    /// Limits whose clock starts now.
    pub(crate) fn start_limits(&self) -> Limits {
        Limits::new(self.timeout, self.max_memory, self.interrupt.clone())
    }
}

/// The order in which a search visits states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SearchOrder {
    /// Breadth first, with a brief look ahead each time that a large search has grown fourfold.
    #[default]
    Auto,
    /// Breadth first alone, so that a counterexample has as few steps as can be.
    Breadth,
    /// Depth first, on one thread, for faults that lie deep.
    Depth,
}

/// What a check is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Evaluating, compressing and building machines.
    #[default]
    Compiling,
    /// Visiting states.
    Searching,
    /// Looking for divergences and other loops among the states visited.
    FindingCycles,
    /// Rebuilding and replaying a counterexample.
    Explaining,
}

/// The state of the check that is running.
#[derive(Debug, Default)]
pub struct Progress(Mutex<(Phase, Statistics)>);

impl Progress {
    /// The phase, and the figures so far.
    pub fn get(&self) -> (Phase, Statistics) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn set(&self, phase: Phase, statistics: Statistics) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = (phase, statistics);
    }
}
