//! Rows in order, on a tape, with an index in memory.

use super::{Storage, Tape};
use crate::error::Result;
use crate::machine::Width;

/// The index has about this many times the rows of a block. So both grow only as the root of the run's length.
const INDEX_FACTOR: u64 = 64;

pub struct SortedRun {
    pub(super) tape: Tape,
    rows: u64,
    /// The first row of each block, and where the block begins.
    firsts: Vec<u64>,
    offsets: Vec<u64>,
}

impl SortedRun {
    pub fn rows(&self) -> u64 {
        self.rows
    }
}

pub struct RunWriter {
    run: SortedRun,
    block_words: usize,
    /// Fewer than make a block.
    rows: Vec<u64>,
}

impl RunWriter {
    /// For up to about so many `rows`, each of so many `words`.
    pub fn new(storage: &Storage, words: usize, rows: u64) -> RunWriter {
        let block_rows = storage.block_words.div_ceil(words).max((rows / INDEX_FACTOR).isqrt() as usize);
        let run = SortedRun { tape: Tape::new(storage, words), rows: 0, firsts: Vec::new(), offsets: Vec::new() };
        RunWriter { run, block_words: block_rows * words, rows: Vec::new() }
    }

    /// They must come after all rows so far.
    pub fn write(&mut self, mut rows: &[u64]) -> Result<()> {
        while let Some((head, rest)) = rows.split_at_checked(self.block_words - self.rows.len()) {
            self.rows.extend_from_slice(head);
            self.end_block()?;
            rows = rest;
        }
        self.rows.extend_from_slice(rows);
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        let (words, run) = (self.run.tape.words(), &mut self.run);
        let Some(first) = self.rows.get(..words) else { return Ok(()) };
        run.firsts.extend_from_slice(first);
        run.offsets.push(run.tape.end());
        run.rows += (self.rows.len() / words) as u64;
        run.tape.append(&self.rows).map(|()| self.rows.clear())
    }

    pub fn finish(mut self) -> Result<SortedRun> {
        self.end_block()?;
        self.run.tape.shrink();
        Ok(self.run)
    }
}

/// Looks rows up in a run, in ascending order. It reads only the blocks in which they would be.
pub struct RunCursor<'r> {
    run: &'r mut SortedRun,
    /// The block after the one in `rows`, and the first word there that is still to be looked at.
    next: usize,
    at: usize,
    rows: Vec<u64>,
}

impl<'r> RunCursor<'r> {
    pub fn new(run: &'r mut SortedRun) -> Self {
        RunCursor { run, next: 0, at: 0, rows: Vec::new() }
    }

    /// Drops those of `rows` that are in the run. All must come after those of earlier calls.
    pub fn subtract_from(&mut self, rows: &mut Vec<u64>) -> Result<()> {
        with_width!(self.run.tape.words(), |width| self.subtract(width, rows))
    }

    #[inline(never)]
    fn subtract<W: Width>(&mut self, width: W, rows: &mut Vec<u64>) -> Result<()> {
        let (words, mut kept) = (width.words(), 0);
        for start in (0..rows.len()).step_by(words) {
            let is_held = self.holds(width, &rows[start..start + words])?;
            rows.copy_within(start..start + words, kept);
            kept += words * usize::from(!is_held);
        }
        rows.truncate(kept);
        Ok(())
    }

    #[inline(always)]
    fn holds<W: Width>(&mut self, width: W, row: &[u64]) -> Result<bool> {
        let words = width.words();
        if self.begins_by(width, self.next, row) {
            self.load(row)?;
        }
        // Strides of several rows, and then of one, take fewer wrong branches than either alone.
        for stride in [8 * words, words] {
            while self.rows.get(self.at + stride - words..self.at + stride).is_some_and(|other| other < row) {
                self.at += stride;
            }
        }
        Ok(self.rows.get(self.at..self.at + words) == Some(row))
    }

    #[inline(always)]
    fn begins_by<W: Width>(&self, width: W, block: usize, row: &[u64]) -> bool {
        let start = block * width.words();
        self.run.firsts.get(start..start + width.words()).is_some_and(|first| first <= row)
    }

    /// Reads the last block that begins by `row`. The next one does.
    #[inline(never)]
    fn load(&mut self, row: &[u64]) -> Result<()> {
        let (mut block, mut stride) = (self.next, 1);
        while stride > 0 {
            let fits = self.begins_by(row.len(), block + stride, row);
            (block, stride) = if fits { (block + stride, stride * 2) } else { (block, stride / 2) };
        }
        (self.next, self.at) = (block + 1, 0);
        self.run.tape.read(&mut (self.run.offsets[block]..u64::MAX), &mut self.rows).map(drop)
    }
}
