//! Sorts more rows than fit in memory.
//!
//! Rows are divided into shards by the hash of their states. So each thread can sort and merge on its own, and two sorts
//! with as many shards put a state in the same one.

use super::{Repeats, RunWriter, SortedRows, SortedRun, Storage};
use crate::engine::explicit::store::hash;
use crate::error::Result;
use crate::machine::Width;

/// When a shard has this many runs, the shorter half are merged.
const MOST_RUNS: usize = 16;

/// What the rows of a sort are like.
#[derive(Clone, Copy)]
struct RowShape {
    words: usize,
    state_words: usize,
    repeats: Repeats,
}

pub struct ExternalSort {
    shape: RowShape,
    shards: Vec<SortShard>,
    buffered_words: usize,
}

#[derive(Default)]
struct SortShard {
    buffer: Vec<u64>,
    runs: Vec<SortedRun>,
}

impl ExternalSort {
    /// For rows that are a state of so many words, and then so many `more`.
    pub fn new((state_words, more): (usize, usize), repeats: Repeats, shards: usize) -> Self {
        let shards = std::iter::repeat_with(SortShard::default).take(shards).collect();
        ExternalSort { shape: RowShape { words: state_words + more, state_words, repeats }, shards, buffered_words: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.buffered_words == 0 && self.shards.iter().all(|shard| shard.runs.is_empty())
    }

    pub fn push(&mut self, rows: &[u64], storage: &Storage) -> Result<()> {
        match &mut self.shards[..] {
            [only] => only.buffer.extend_from_slice(rows),
            _ => with_width!(self.shape.words, |width| self.distribute(width, rows)),
        }
        self.buffered_words += rows.len();
        if self.buffered_words >= storage.sort_words {
            self.buffered_words = 0;
            storage.each(&mut self.shards, |shard| shard.spill(self.shape, storage))?;
        }
        Ok(())
    }

    fn distribute<W: Width>(&mut self, width: W, rows: &[u64]) {
        let (count, state_words) = (self.shards.len() as u64, self.shape.state_words);
        for row in rows.chunks_exact(width.words()).map(|row| &row[..width.words()]) {
            let shard = (u64::from(hash(row.iter().copied().take(state_words)) as u32) * count) >> u32::BITS;
            self.shards[shard as usize].buffer.extend_from_slice(row);
        }
    }

    /// The rows of each shard. It is left empty.
    pub fn finish(&mut self, storage: &Storage) -> Result<Vec<SortedRows>> {
        let shape = self.shape;
        self.buffered_words = 0;
        storage.each(&mut self.shards, |shard| Ok(shard.sorted(shape).merge(shard.runs.drain(..), shape.repeats)))
    }
}

impl SortShard {
    fn spill(&mut self, shape: RowShape, storage: &Storage) -> Result<()> {
        if !self.buffer.is_empty() {
            sort(&mut self.buffer, shape);
            let mut writer = RunWriter::new(storage, shape.words, (self.buffer.len() / shape.words) as u64);
            writer.write(&self.buffer)?;
            self.runs.push(writer.finish()?);
            self.buffer.clear();
        }
        if self.runs.len() >= MOST_RUNS {
            self.runs.sort_unstable_by_key(|run| std::cmp::Reverse(run.rows()));
            let (none, shorter) = (SortedRows::in_memory(shape.words, Vec::new()), self.runs.drain(MOST_RUNS / 2..));
            let merged = none.merge(shorter, shape.repeats).into_run(storage)?;
            self.runs.push(merged);
        }
        Ok(())
    }

    fn sorted(&mut self, shape: RowShape) -> SortedRows {
        sort(&mut self.buffer, shape);
        SortedRows::in_memory(shape.words, std::mem::take(&mut self.buffer))
    }
}

fn sort(rows: &mut Vec<u64>, RowShape { words, repeats, .. }: RowShape) {
    let len = match words {
        1 => sort_in_place(rows, repeats),
        2 => sort_in_place(rows.as_chunks_mut::<2>().0, repeats),
        3 => sort_in_place(rows.as_chunks_mut::<3>().0, repeats),
        _ => {
            let mut each: Vec<&[u64]> = rows.chunks_exact(words).collect();
            let len = sort_in_place(&mut each, repeats);
            *rows = each[..len].concat();
            len
        }
    };
    rows.truncate(len * words);
}

/// Says how many rows are left, at the front.
fn sort_in_place<Row: Ord + Copy>(rows: &mut [Row], repeats: Repeats) -> usize {
    rows.sort_unstable();
    let mut kept = 0;
    for index in 0..rows.len() {
        if kept == 0 || repeats == Repeats::Kept || rows[kept - 1] != rows[index] {
            rows[kept] = rows[index];
            kept += 1;
        }
    }
    kept
}
