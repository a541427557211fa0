//! Sorts more rows than fit in memory, and drops repeats.
//!
//! Rows are divided into shards by the hash of their states. So each thread can sort and merge on its own, and two sorts
//! with as many shards put a state in the same one.

use super::{SortedRows, SortedRun, Storage};
use crate::engine::explicit::store::hash;
use crate::error::Result;
use crate::machine::Width;

/// When a shard has this many runs, the shorter half are merged.
const MOST_RUNS: usize = 12;

pub struct ExternalSort<W> {
    width: W,
    state_words: usize,
    shards: Vec<SortShard>,
    buffered_words: usize,
}

#[derive(Default)]
struct SortShard {
    buffer: Vec<u64>,
    runs: Vec<SortedRun>,
}

impl<W: Width> ExternalSort<W> {
    /// For rows of this `width`, each of which begins with a state of so many words.
    pub fn new(width: W, state_words: usize, shards: usize) -> Self {
        let shards = std::iter::repeat_with(SortShard::default).take(shards).collect();
        ExternalSort { width, state_words, shards, buffered_words: 0 }
    }

    pub fn push(&mut self, rows: &[u64], storage: &Storage) -> Result<()> {
        let (width, count) = (self.width, self.shards.len() as u64);
        if let [only] = &mut self.shards[..] {
            only.buffer.extend_from_slice(rows);
        } else {
            for row in rows.chunks_exact(width.words()) {
                let shard = (u64::from(hash(row[..self.state_words].iter().copied()) as u32) * count) >> u32::BITS;
                self.shards[shard as usize].buffer.extend_from_slice(&row[..width.words()]);
            }
        }
        self.buffered_words += rows.len();
        if self.buffered_words >= storage.sort_words {
            self.buffered_words = 0;
            storage.each(&mut self.shards, |shard| shard.spill(width, storage))?;
        }
        Ok(())
    }

    /// The rows of each shard. It is left empty.
    pub fn finish(&mut self, storage: &Storage) -> Result<Vec<SortedRows<W>>> {
        let width = self.width;
        self.buffered_words = 0;
        storage.each(&mut self.shards, |shard| {
            let last = shard.sorted(width);
            Ok(SortedRows::merge(width, shard.runs.drain(..).map(|run| SortedRows::of_run(width, run)).chain([last])))
        })
    }
}

impl SortShard {
    fn spill<W: Width>(&mut self, width: W, storage: &Storage) -> Result<()> {
        if !self.buffer.is_empty() {
            let run = self.sorted(width).into_run(storage)?;
            self.runs.push(run);
        }
        if self.runs.len() >= MOST_RUNS {
            self.runs.sort_unstable_by_key(|run| std::cmp::Reverse(run.len()));
            let shorter = self.runs.drain(MOST_RUNS / 2..).map(|run| SortedRows::of_run(width, run));
            let merged = SortedRows::merge(width, shorter).into_run(storage)?;
            self.runs.push(merged);
        }
        Ok(())
    }

    fn sorted<W: Width>(&mut self, width: W) -> SortedRows<W> {
        let rows = std::mem::take(&mut self.buffer);
        SortedRows::in_memory(width, sort(rows, width.words()))
    }
}

fn sort(rows: Vec<u64>, words: usize) -> Vec<u64> {
    match words {
        1 => {
            let mut rows = rows;
            rows.sort_unstable();
            rows.dedup();
            rows
        }
        2 => sort_in_place::<2>(rows),
        3 => sort_in_place::<3>(rows),
        _ => {
            let mut each: Vec<&[u64]> = rows.chunks_exact(words).collect();
            each.sort_unstable();
            each.dedup();
            each.concat()
        }
    }
}

fn sort_in_place<const WORDS: usize>(mut words: Vec<u64>) -> Vec<u64> {
    let (rows, mut kept) = (words.as_chunks_mut::<WORDS>().0, 0);
    rows.sort_unstable();
    for index in 0..rows.len() {
        if kept == 0 || rows[kept - 1] != rows[index] {
            rows[kept] = rows[index];
            kept += 1;
        }
    }
    words.truncate(kept * WORDS);
    words
}
