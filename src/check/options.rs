//! What a caller can set for a check, and watch while it runs.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::EngineKind;
use crate::engine::{Progress, SearchOrder};
use crate::limits::Limits;
use crate::symmetry::Symmetry;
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
    pub engine: Option<EngineKind>,
    /// The order in which states are visited.
    pub search: SearchOrder,
    /// When to search only one of the states that differ by a permutation of values.
    pub symmetry: Symmetry,
    /// Whether each outcome has the [coverage](crate::Coverage) of its process. That is a search of its own.
    pub coverage: bool,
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
            symmetry: Symmetry::Auto,
            coverage: false,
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
