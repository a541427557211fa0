//! The visited states of a search that has outgrown memory, each with its depth.
//!
//! Duplicates are found late, once a level, by merging its candidates with the runs so far (Stern and Dill, "Using magnetic
//! disk instead of main memory in the Murphi verifier", 1998). Runs of like length are merged, so there are only a few.

use std::ops::Range;

use super::{ExternalSort, RunCursor, RunWriter, SortedRows, SortedRun, Storage, WithDepth};
use crate::error::Result;
use crate::machine::Width;

/// Each run is more than this many times as long as the next.
const LENGTH_FACTOR: u64 = 2;

pub struct Archive<W> {
    width: W,
    /// For each shard, the oldest first.
    shards: Vec<Vec<Stratum>>,
    /// The states that may be new at the next depth.
    candidates: ExternalSort<W>,
}

/// The states of one shard at some depths.
struct Stratum {
    depths: Range<u32>,
    run: SortedRun,
}

impl<W: Width> Archive<W> {
    /// `visited` has the states so far, which all lie before the depth `end`.
    pub fn new(
        mut visited: ExternalSort<WithDepth<W>>,
        end: u32,
        (width, candidates): (W, ExternalSort<W>),
        storage: &Storage,
    ) -> Result<Self> {
        let stratum = |rows: SortedRows<_>| Ok(vec![Stratum { depths: 0..end, run: rows.into_run(storage)? }]);
        Ok(Archive { width, shards: storage.each(visited.finish(storage)?, stratum)?, candidates })
    }

    pub fn propose(&mut self, states: &[u64], storage: &Storage) -> Result<()> {
        self.candidates.push(states, storage)
    }

    /// Gives `depth` to the candidates that are new, and returns those.
    pub fn settle(&mut self, depth: u32, storage: &Storage) -> Result<Vec<SortedRows<W>>> {
        let (width, candidates) = (self.width, self.candidates.finish(storage)?);
        storage.each(self.shards.iter_mut().zip(candidates), |(strata, candidates)| {
            let (level, run) = subtract(width, candidates, (strata, depth), storage)?;
            strata.push(Stratum { depths: depth..depth + 1, run });
            compact(WithDepth(width), strata, storage)?;
            Ok(SortedRows::of_run(width, level))
        })
    }

    /// Shows `visit` the states at `depths`, each with its depth, a few at a time.
    pub fn scan(&mut self, depths: Range<u32>, visit: &mut dyn FnMut(&[u64]) -> Result<()>) -> Result<()> {
        let (words, mut rows, mut wanted) = (WithDepth(self.width).words(), Vec::new(), Vec::new());
        let overlaps = |stratum: &&mut Stratum| stratum.depths.start < depths.end && depths.start < stratum.depths.end;
        for Stratum { run, .. } in self.shards.iter_mut().flatten().filter(overlaps) {
            for block in 0..run.blocks() {
                run.read(block, words, &mut rows)?;
                wanted.clear();
                let rows = rows.chunks_exact(words).filter(|row| depths.contains(&(row[words - 1] as u32)));
                rows.for_each(|row| wanted.extend_from_slice(row));
                visit(&wanted)?;
            }
        }
        Ok(())
    }
}

/// The candidates that no stratum has: bare, and with their `depth`.
fn subtract<W: Width>(
    width: W,
    mut candidates: SortedRows<W>,
    (strata, depth): (&mut [Stratum], u32),
    storage: &Storage,
) -> Result<(SortedRun, SortedRun)> {
    let [mut bare, mut deep] = [0, 1].map(|more| RunWriter::new(storage, width.words() + more, candidates.most()));
    // Most duplicates are recent.
    let mut cursors: Vec<_> = strata.iter_mut().rev().map(|stratum| RunCursor::new(width, &mut stratum.run)).collect();
    let (mut fresh, mut rows) = (Vec::new(), Vec::new());
    while let Some(states) = candidates.next()? {
        states.clone_into(&mut fresh);
        cursors.iter_mut().try_for_each(|cursor| cursor.retain((&mut fresh, width), false))?;
        rows.clear();
        for state in fresh.chunks_exact(width.words()) {
            rows.extend_from_slice(state);
            rows.push(depth.into());
        }
        bare.write(&fresh)?;
        deep.write(&rows)?;
        storage.poll()?;
    }
    Ok((bare.finish()?, deep.finish()?))
}

fn compact<W: Width>(width: W, strata: &mut Vec<Stratum>, storage: &Storage) -> Result<()> {
    let mut first = strata.len() - 1;
    let mut len = strata[first].run.len();
    while first > 0 && strata[first - 1].run.len() <= len * LENGTH_FACTOR {
        first -= 1;
        len += strata[first].run.len();
    }
    if let [oldest, .., newest] = &strata[first..] {
        let depths = oldest.depths.start..newest.depths.end;
        let runs = strata.drain(first..).map(|stratum| SortedRows::of_run(width, stratum.run));
        let run = SortedRows::merge(width, runs).into_run(storage)?;
        strata.push(Stratum { depths, run });
    }
    Ok(())
}
