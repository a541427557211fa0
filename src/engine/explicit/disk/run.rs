//! Distinct rows in order, in a file of blocks, with an index in memory.

use std::io::{Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use super::{Storage, coding, disk_error};
use crate::error::Result;
use crate::machine::Width;

/// The index has about this many times the rows of a block. So both grow only as the root of the run's length.
const INDEX_FACTOR: u64 = 64;
/// Blocks are written when there are this many bytes of them.
const WRITTEN_BYTES: usize = 1 << 16;

pub struct SortedRun {
    file: SpooledTempFile,
    /// Where the next read of the file would begin.
    position: u64,
    words: usize,
    len: u64,
    block_rows: usize,
    /// The first row of each block.
    firsts: Vec<u64>,
    /// Where each block begins, and the last ends.
    offsets: Vec<u64>,
    bytes: Vec<u8>,
}

impl SortedRun {
    /// The number of rows.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn blocks(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Makes `rows` the first so many `words` of each row of a block.
    pub fn read(&mut self, block: usize, words: usize, rows: &mut Vec<u64>) -> Result<()> {
        let (start, end) = (self.offsets[block], self.offsets[block + 1]);
        if std::mem::replace(&mut self.position, u64::MAX) != start {
            self.file.seek(SeekFrom::Start(start)).map_err(disk_error)?;
        }
        self.bytes.resize((end - start) as usize, 0);
        self.file.read_exact(&mut self.bytes).map_err(disk_error)?;
        self.position = end;
        let count = (self.len - (block * self.block_rows) as u64).min(self.block_rows as u64);
        coding::decode(&mut self.bytes, count as usize, words, rows);
        Ok(())
    }
}

pub struct RunWriter {
    run: SortedRun,
    /// Fewer than make a block.
    rows: Vec<u64>,
}

impl RunWriter {
    /// For up to about so many `rows`, each of so many `words`.
    pub fn new(storage: &Storage, words: usize, rows: u64) -> RunWriter {
        let block_rows = storage.block_words.div_ceil(words).max((rows / INDEX_FACTOR).isqrt() as usize);
        let (file, firsts, offsets, bytes) = (storage.file(), Vec::new(), vec![0], Vec::new());
        let run = SortedRun { file, position: u64::MAX, words, len: 0, block_rows, firsts, offsets, bytes };
        RunWriter { run, rows: Vec::new() }
    }

    /// They must come after all rows so far.
    pub fn write(&mut self, mut rows: &[u64]) -> Result<()> {
        let block_words = self.run.block_rows * self.run.words;
        while let Some((head, rest)) = rows.split_at_checked(block_words - self.rows.len()) {
            self.rows.extend_from_slice(head);
            self.end_block(WRITTEN_BYTES)?;
            rows = rest;
        }
        self.rows.extend_from_slice(rows);
        Ok(())
    }

    /// Writes the blocks so far if they have the `least` bytes.
    fn end_block(&mut self, least: usize) -> Result<()> {
        let (run, before) = (&mut self.run, self.run.bytes.len());
        if !self.rows.is_empty() {
            coding::encode(&self.rows, run.words, &mut run.bytes);
            run.firsts.extend_from_slice(&self.rows[..run.words]);
            run.offsets.push(run.offsets[run.blocks()] + (run.bytes.len() - before) as u64);
            run.len += (self.rows.len() / run.words) as u64;
            self.rows.clear();
        }
        if run.bytes.len() >= least {
            run.file.write_all(&run.bytes).map_err(disk_error)?;
            run.bytes.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<SortedRun> {
        self.end_block(0)?;
        Ok(SortedRun { bytes: Vec::new(), ..self.run })
    }
}

/// Looks states up in a run, in ascending order. It reads only the blocks in which they would be.
pub struct RunCursor<'r, W> {
    width: W,
    run: &'r mut SortedRun,
    /// The block after the one in `states`, and the first word there that is still to be looked at.
    next: usize,
    at: usize,
    states: Vec<u64>,
}

impl<'r, W: Width> RunCursor<'r, W> {
    /// The rows of the run begin with states of this `width`.
    pub fn new(width: W, run: &'r mut SortedRun) -> Self {
        RunCursor { width, run, next: 0, at: 0, states: Vec::new() }
    }

    /// Keeps the rows whose states are in the run, if they are `wanted` there, and otherwise the others. All must come
    /// after those of earlier calls.
    pub fn retain<R: Width>(&mut self, (rows, row_width): (&mut Vec<u64>, R), wanted: bool) -> Result<()> {
        let (words, mut kept) = (row_width.words(), 0);
        for start in (0..rows.len()).step_by(words) {
            let is_held = self.holds(&rows[start..start + self.width.words()])?;
            rows.copy_within(start..start + words, kept);
            kept += words * usize::from(is_held == wanted);
        }
        rows.truncate(kept);
        Ok(())
    }

    #[inline(always)]
    fn holds(&mut self, state: &[u64]) -> Result<bool> {
        let words = self.width.words();
        if self.begins_by(self.next, state) {
            self.load(state)?;
        }
        // Strides of several rows, and then of one, take fewer wrong branches than either alone.
        for stride in [8 * words, words] {
            while self.states.get(self.at + stride - words..self.at + stride).is_some_and(|other| other < state) {
                self.at += stride;
            }
        }
        Ok(self.states.get(self.at..self.at + words) == Some(state))
    }

    #[inline(always)]
    fn begins_by(&self, block: usize, state: &[u64]) -> bool {
        let start = block * self.run.words;
        self.run.firsts.get(start..start + self.width.words()).is_some_and(|first| first <= state)
    }

    /// Reads the last block that begins by `state`. The next one does.
    #[inline(never)]
    fn load(&mut self, state: &[u64]) -> Result<()> {
        let (mut block, mut stride) = (self.next, 1);
        while stride > 0 {
            let fits = self.begins_by(block + stride, state);
            (block, stride) = if fits { (block + stride, stride * 2) } else { (block, stride / 2) };
        }
        (self.next, self.at) = (block + 1, 0);
        self.run.read(block, self.width.words(), &mut self.states)
    }
}
