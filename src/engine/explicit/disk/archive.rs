//! The visited states of a search that has outgrown memory.
//!
//! Duplicates are found late, once a level, by merging its candidates with the runs so far (Stern and Dill, "Using magnetic
//! disk instead of main memory in the Murphi verifier", 1998). Runs of like length are merged, so there are only a few.
//! Each state is also on a tape of the levels, from which it is expanded, and from which paths are rebuilt.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::{ExternalSort, Repeats, RunCursor, RunWriter, SortedRows, SortedRun, Storage, Tape};
use crate::error::Result;

/// Each run is more than this many times as long as the next.
const LENGTH_FACTOR: u64 = 2;

pub struct Archive {
    /// For each shard, the oldest first.
    shards: Vec<Vec<SortedRun>>,
    /// The states that may be new at the next depth.
    candidates: ExternalSort,
    pub tape: Tape,
    /// Where each level lies on the tape.
    levels: Vec<Range<u64>>,
}

impl Archive {
    /// The states so far are to be [kept](Archive::keep), and then [sealed](Archive::seal).
    pub fn new(words: usize, depths: usize, storage: &Storage) -> Archive {
        let candidates = ExternalSort::new((words, 0), Repeats::Dropped, storage.shards());
        Archive { shards: Vec::new(), candidates, tape: Tape::new(storage, words), levels: vec![0..0; depths] }
    }

    /// The states of one depth must come in a row.
    pub fn keep(&mut self, depth: usize, states: &[u64], storage: &Storage) -> Result<()> {
        let start = if self.levels[depth].is_empty() { self.tape.end() } else { self.levels[depth].start };
        self.tape.extend(states)?;
        self.levels[depth] = start..self.tape.end();
        self.propose(states, storage)
    }

    pub fn seal(&mut self, storage: &Storage) -> Result<()> {
        self.shards = storage.each(self.candidates.finish(storage)?, |rows| Ok(vec![rows.into_run(storage)?]))?;
        Ok(())
    }

    pub fn propose(&mut self, states: &[u64], storage: &Storage) -> Result<()> {
        self.candidates.push(states, storage)
    }

    /// Makes the candidates that are new the next level, and counts them.
    pub fn settle(&mut self, storage: &Storage) -> Result<u64> {
        let (start, words, candidates) = (self.tape.end(), self.tape.words(), self.candidates.finish(storage)?);
        let tape = Mutex::new(&mut self.tape);
        let counts = storage.each(self.shards.iter_mut().zip(candidates), |(runs, candidates)| {
            let mut writer = RunWriter::new(storage, words, candidates.most());
            subtract(candidates, runs, &mut |fresh| {
                tape.lock().unwrap_or_else(PoisonError::into_inner).extend(fresh)?;
                writer.write(fresh).and_then(|()| storage.poll())
            })?;
            let run = writer.finish()?;
            let count = run.rows();
            add_run(runs, run, storage).map(|()| count)
        })?;
        self.levels.push(start..self.tape.end());
        Ok(counts.into_iter().sum())
    }

    pub fn level(&self, depth: usize) -> Range<u64> {
        self.levels[depth].clone()
    }
}

/// Shows `visit` the candidates that no run has, a few at a time.
fn subtract(
    mut candidates: SortedRows,
    runs: &mut [SortedRun],
    visit: &mut dyn FnMut(&[u64]) -> Result<()>,
) -> Result<()> {
    // Most duplicates are recent.
    let (mut cursors, mut fresh) = (Vec::from_iter(runs.iter_mut().rev().map(RunCursor::new)), Vec::new());
    while let Some(states) = candidates.next_rows()? {
        states.clone_into(&mut fresh);
        cursors.iter_mut().try_for_each(|cursor| cursor.subtract_from(&mut fresh))?;
        visit(&fresh)?;
    }
    Ok(())
}

fn add_run(runs: &mut Vec<SortedRun>, run: SortedRun, storage: &Storage) -> Result<()> {
    let (mut first, mut rows) = (runs.len(), run.rows());
    while first > 0 && runs[first - 1].rows() <= rows * LENGTH_FACTOR {
        first -= 1;
        rows += runs[first].rows();
    }
    let merged = match first == runs.len() {
        true => run,
        false => SortedRows::from(run).merge(runs.drain(first..), Repeats::Dropped).into_run(storage)?,
    };
    runs.extend((rows > 0).then_some(merged));
    Ok(())
}
