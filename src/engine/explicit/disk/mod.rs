//! States in sorted, compressed runs, which lie on disk if the user has named a folder for them.
//!
//! Everything here reads and writes in order, and needs only a bounded amount of memory. A *row* is a state, or a state
//! and then its depth. The files have no names, so the system removes them however the process ends.

mod archive;
mod coding;
mod run;
mod sort;
mod stream;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;
use std::sync::Mutex;

use tempfile::SpooledTempFile;

pub use self::archive::Archive;
pub use self::run::{RunCursor, RunWriter, SortedRun};
pub use self::sort::ExternalSort;
pub use self::stream::SortedRows;
use super::out_of;
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::machine::Width;
use crate::threads::Threads;
use crate::thresholds::Thresholds;

/// A run stays in memory until it has so many bytes for each word of a block.
const SPOOLED_BYTES: usize = 64;
/// A sort may have one part in this many of the memory.
const SORT_SHARE: u64 = 12;
/// Each shard has a dozen or so files open.
const MOST_SHARDS: usize = 16;

/// The width of a state with its depth.
#[derive(Clone, Copy)]
pub struct WithDepth<W>(pub W);

impl<W: Width> Width for WithDepth<W> {
    #[inline(always)]
    fn words(self) -> usize {
        self.0.words() + 1
    }
}

/// Where runs go, and what may be spent on making them.
#[derive(Clone)]
pub struct Storage<'a> {
    /// With none, runs stay in memory.
    pub folder: Option<&'a Path>,
    threads: &'a Threads,
    limits: Limits,
    block_words: usize,
    /// The words that are sorted at a time.
    pub sort_words: usize,
}

impl<'a> Storage<'a> {
    pub fn new(folder: Option<&'a Path>, threads: &'a Threads, thresholds: &Thresholds, limits: Limits) -> Self {
        let affordable = limits.max_memory().map_or(u64::MAX, |bytes| bytes / SORT_SHARE / size_of::<u64>() as u64);
        let sort_words = affordable.min(thresholds.sort_words as u64) as usize;
        Storage { folder, threads, limits, block_words: thresholds.block_words, sort_words }
    }

    /// Into how many parts states are divided, so that the threads can sort and merge them.
    pub fn shards(&self) -> usize {
        if self.threads.count == 1 { 1 } else { (2 * self.threads.count).min(MOST_SHARDS) }
    }

    fn file(&self) -> SpooledTempFile {
        match self.folder {
            Some(folder) => tempfile::spooled_tempfile_in(self.block_words * SPOOLED_BYTES, folder),
            None => tempfile::spooled_tempfile(usize::MAX),
        }
    }

    fn poll(&self) -> Result<()> {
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
        self.threads.map(&mut Vec::new(), &shards, |(), shard| work(take(shard).expect("a shard is taken once")))
    }
}

fn disk_error(error: io::Error) -> Error {
    out_of(Limit::Disk(error.kind()))
}
