//! Rebuilds a shortest path from the levels, since no parent pointers are kept.
//!
//! A predecessor is found by expanding states of the level before. A transition changes few bits, so those nearest in
//! Hamming distance are tried first, in ever larger rings, and seldom is more than the first ring expanded. The least
//! predecessor in the first ring that has one is taken, so the path depends only on which states each level has, and
//! not on where they lie.

use std::ops::RangeInclusive;

use super::out_of;
use super::partition::{self, StatePartition};
use super::paths::Path;
use super::product::{Product, Scratch};
use super::visited::{ListedLevel, Visited};
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::machine::Width;

/// Each ring reaches this many times as many states as the one before.
const RING_FACTOR: u64 = 8;
/// The states that a thread takes at a time, and the words of those that all take together.
const CHUNK: usize = 256;
const BATCH_WORDS: usize = 1 << 16;

/// A thread's buffers, and the least predecessor that it has found, with its event.
#[derive(Default)]
struct Finder {
    scratch: Scratch,
    least: Option<(Vec<u64>, Event)>,
}

pub struct PredecessorSearch<'v, 'a, W> {
    product: &'v Product<'v>,
    visited: &'v mut Visited<'a, W>,
    finders: Vec<Finder>,
}

impl<'v, 'a, W: Width> PredecessorSearch<'v, 'a, W> {
    pub fn new(product: &'v Product<'v>, visited: &'v mut Visited<'a, W>) -> Self {
        let finders = (0..product.task.threads.count).map(|_| Finder::default()).collect();
        PredecessorSearch { product, visited, finders }
    }

    /// A shortest path to `state`, which is at `depth`.
    pub fn path_to(mut self, mut state: Vec<u64>, mut depth: usize) -> Result<Path> {
        let mut path = Path::new();
        while depth > 0 {
            for level in self.visited.list_before(depth)? {
                let (source, event) = self.predecessor(&state, &level)?;
                path.push((event, std::mem::replace(&mut state, source)));
                depth = level.depth;
            }
        }
        path.reverse();
        Ok(path)
    }

    /// The processes to ask about a level, unless each has all of it.
    fn sharers(&self, level: &ListedLevel) -> Option<&StatePartition<'a>> {
        self.visited.partition.as_ref().filter(|partition| level.depth > partition.shared_depth)
    }

    fn predecessor(&mut self, state: &[u64], level: &ListedLevel) -> Result<(Vec<u64>, Event)> {
        let (mut inner, mut reached, mut wanted) = (0, 0, self.visited.thresholds.nearest_states as u64);
        for (outer, count) in (0..).zip(self.distances(state, level)?).filter(|&(_, count)| count > 0) {
            reached += count;
            if reached < wanted.min(self.visited.sizes[level.depth]) {
                continue;
            }
            let own = self.least(state, level, inner..=outer)?;
            if let Some(found) = partition::gather(self.sharers(level), own)?.into_iter().flatten().min() {
                return Ok(found);
            }
            (inner, wanted) = (outer + 1, reached * RING_FACTOR);
        }
        unreachable!("a state has a predecessor in the level before")
    }

    /// How many states of the level lie at each distance.
    fn distances(&mut self, state: &[u64], level: &ListedLevel) -> Result<Vec<u64>> {
        let width = self.visited.width;
        let mut counts = vec![0; FARTHEST.min(width.words() * u64::BITS as usize) + 1];
        self.visited.scan(level, &mut |states| {
            states.chunks_exact(width.words()).for_each(|other| counts[distance(width, state, other)] += 1);
            Ok(())
        })?;
        let add = |sums: Vec<u64>, counts: Vec<u64>| sums.iter().zip(counts).map(|(sum, count)| sum + count).collect();
        Ok(partition::gather(self.sharers(level), counts)?.into_iter().reduce(add).unwrap_or_default())
    }

    /// The least predecessor of `state` that this process has in a `ring` of the level.
    fn least(
        &mut self,
        state: &[u64],
        level: &ListedLevel,
        ring: RangeInclusive<usize>,
    ) -> Result<Option<(Vec<u64>, Event)>> {
        let (width, limits, mut batch) = (self.visited.width, self.visited.storage.limits.clone(), Vec::new());
        let mut try_all = |batch: &mut Vec<u64>| {
            look(width, self.product, (state, batch), &mut self.finders, &limits).map(|()| batch.clear())
        };
        self.visited.scan(level, &mut |states| {
            let is_near = |other: &&[u64]| ring.contains(&distance(width, state, other));
            batch.extend(states.chunks_exact(width.words()).filter(is_near).flatten());
            if batch.len() >= BATCH_WORDS { try_all(&mut batch) } else { Ok(()) }
        })?;
        try_all(&mut batch)?;
        Ok(self.finders.iter_mut().filter_map(|finder| finder.least.take()).min())
    }
}

/// All greater distances count as this one.
const FARTHEST: usize = 255;

#[inline(always)]
fn distance<W: Width>(width: W, state: &[u64], other: &[u64]) -> usize {
    FARTHEST.min((0..width.words()).map(|word| (other[word] ^ state[word]).count_ones() as usize).sum())
}

/// Has the finders look for predecessors of `state` among `sources`.
fn look<W: Width>(
    width: W,
    product: &Product,
    (state, sources): (&[u64], &[u64]),
    finders: &mut [Finder],
    limits: &Limits,
) -> Result<()> {
    let blocks: Vec<_> = sources.chunks(CHUNK * width.words()).collect();
    let look = |Finder { scratch, least }: &mut Finder, index: usize| {
        for source in blocks[index].chunks_exact(width.words()) {
            if least.as_ref().is_some_and(|(least, _)| source > &least[..]) {
                continue;
            }
            scratch.successors.clear();
            let _ = product.expand(width, source, scratch);
            if let Some((event, _)) = scratch.successors.iter(width).find(|&(_, target)| target == state) {
                *least = Some((source.to_vec(), event));
            }
        }
        limits.poll().map_err(out_of)
    };
    product.task.threads.share(finders, blocks.len(), look, |_| Ok(()))
}
