//! States in sorted, compressed runs, which lie on disk if the user has named a folder for them.
//!
//! Everything here reads and writes in order, and needs only a bounded amount of memory. A *row* is a state, and then
//! any words that say something of it. The files have no names, so the system removes them however the process ends.

/// Has `body` unrolled for the common numbers of `words`.
macro_rules! with_width {
    ($words:expr, |$width:ident| $body:expr) => {
        match $words {
            1 => {
                let $width = crate::machine::Fixed::<1>;
                $body
            }
            2 => {
                let $width = crate::machine::Fixed::<2>;
                $body
            }
            $width => $body,
        }
    };
}

mod archive;
mod coding;
mod run;
mod sort;
mod stream;
mod tape;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::{Arc, Mutex};

pub use self::archive::Archive;
pub use self::run::{RunCursor, RunWriter, SortedRun};
pub use self::sort::ExternalSort;
pub use self::stream::{Repeats, SortedRows};
pub use self::tape::Tape;
use super::out_of;
use crate::error::Result;
use crate::limits::Limits;
use crate::thresholds::Thresholds;

/// A sort may have one part in this many of the memory.
const SORT_SHARE: u64 = 16;
/// Each shard has a few dozen files open.
const MOST_SHARDS: usize = 16;
/// About so many words are handed on at a time.
const CHUNK_WORDS: usize = 1 << 12;

/// Where runs go, and what may be spent on making them.
#[derive(Clone)]
pub struct Storage {
    /// With none, runs stay in memory.
    folder: Option<Arc<Path>>,
    pub limits: Limits,
    block_words: usize,
    /// The words that are sorted at a time.
    pub sort_words: usize,
}

impl Storage {
    pub fn new(folder: Option<&Path>, thresholds: &Thresholds, limits: Limits) -> Self {
        let affordable = limits.max_memory().map_or(u64::MAX, |bytes| bytes / SORT_SHARE / size_of::<u64>() as u64);
        let sort_words = affordable.min(thresholds.sort_words as u64) as usize;
        Storage { folder: folder.map(Arc::from), limits, block_words: thresholds.block_words, sort_words }
    }

    pub fn has_disk(&self) -> bool {
        self.folder.is_some()
    }

    /// Into how many parts states are divided, so that the threads can sort and merge them.
    pub fn shards(&self) -> usize {
        match self.limits.threads.count {
            1 => 1,
            threads => (2 * threads).min(MOST_SHARDS),
        }
    }

    pub fn poll(&self) -> Result<()> {
        self.limits.poll().map_err(out_of)
    }

    /// What `work` makes of each shard, on all threads.
    pub fn each<T: Send, R: Send>(
        &self,
        shards: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let shards: Vec<_> = shards.into_iter().map(|shard| Mutex::new(Some(shard))).collect();
        let take = |shard: &Mutex<Option<T>>| shard.lock().ok()?.take();
        let work = |(): &mut (), shard: &Mutex<Option<T>>| work(take(shard).expect("a shard is taken once"));
        self.limits.threads.map(&mut Vec::new(), &shards, work)
    }
}
