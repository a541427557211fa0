//! What a caller can set for a check, and watch while it runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::EngineKind;
use crate::cluster::Peers;
use crate::engine::{Progress, SearchOrder};
use crate::limits::{Limits, resident_bytes};
use crate::symmetry::Symmetry;
use crate::thresholds::Thresholds;

/// A thread's own buffers and heap are then a small part of the memory.
const THREAD_BYTES: u64 = 48 << 20;

/// Settings for checking. None of them changes a verdict, except to make it inconclusive.
#[derive(Clone, Debug)]
pub struct Options {
    /// At least 1.
    pub threads: usize,
    /// For each assertion, compilation included.
    pub timeout: Option<Duration>,
    /// In bytes, for the whole process.
    pub max_memory: Option<u64>,
    /// A folder in which the discrete engine keeps the states that do not fit in `max_memory`. Its files have no names.
    pub disk: Option<PathBuf>,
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
    #[doc(hidden)]
    pub cluster: ClusterPeers,
    /// Set this from another thread to stop promptly.
    pub interrupt: Arc<AtomicBool>,
    /// Read this from another thread to see how a check is going.
    pub progress: Arc<Progress>,
}

/// The other processes that make the same checks. Only the library itself connects to any.
#[derive(Clone, Debug, Default)]
pub struct ClusterPeers(pub(crate) Option<Arc<Peers>>);

impl Default for Options {
    fn default() -> Self {
        Options {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            timeout: None,
            max_memory: None,
            disk: None,
            engine: None,
            search: SearchOrder::Auto,
            symmetry: Symmetry::Auto,
            coverage: false,
            thresholds: Thresholds::default(),
            cluster: ClusterPeers::default(),
            interrupt: Arc::default(),
            progress: Arc::default(),
        }
    }
}

impl Options {
    /// With a disk, a check must fit however little memory it has, and so has no more threads than that can serve.
    pub(crate) fn usable_threads(&self) -> usize {
        let affordable = self.max_memory.filter(|_| self.disk.is_some()).map_or(u64::MAX, |bytes| bytes / THREAD_BYTES);
        affordable.min(self.threads as u64) as usize
    }

    /// Whether compiled work is better dropped, so that a later query does not run out of memory for it.
    pub(crate) fn is_short_of_memory(&self) -> bool {
        self.max_memory.is_some_and(|limit| resident_bytes() > limit / 4)
    }

    /// Limits whose clock starts now.
    pub(crate) fn start_limits(&self) -> Limits {
        Limits::new(self.timeout, self.max_memory, self.interrupt.clone())
    }
}
