//! The breadth-first search, one level at a time, on any number of threads and processes.
//!
//! Threads only read the product. A state that is not ready is put aside, prepared afterwards on the
//! calling thread, and then tried again. Those states are prepared in sorted order, and the least
//! flawed state of a level is the one reported, so nothing depends on timing or the number of threads.
//! With a disk or a cluster a level is expanded in slices, between which states are moved out or sent on.

mod division;
mod expansion;
mod merged;
mod preparation;
mod spilling;

pub use self::expansion::outgoing_parts;
use self::expansion::{LevelWorker, Round};
use self::preparation::UnreadyStates;
use self::spilling::CacheSize;
use super::disk::Storage;
use super::out_of;
use super::partition::Sending;
use super::paths::Path;
use super::predecessors::PredecessorSearch;
use super::product::{Product, Scratch};
use super::store::{ALL_DEPTHS, Block, LevelRecords};
use super::visited::{LevelSlice, PendingStates, Visited};
use crate::compile::Expander;
use crate::engine::{Phase, Statistics, Task};
use crate::error::Result;
use crate::limits::Limit;
use crate::machine::Width;
use crate::property::{Flaw, Halt};

/// The inboxes together hold no more records than the store does, within these bounds in words for each. The greater
/// is a little under a power of two, as the room of a bin is one.
const INBOX_WORDS: (usize, usize) = (1 << 14, 7 << 15);
/// A thread takes this many times more of the states that have arrived than of those that it must expand.
const ARRIVED_FACTOR: usize = 4;
/// With no disk, a slice is this many times smaller than an inbox, since a packet is copied several times on its way.
const PACKETS_PER_INBOX: usize = 4;

pub struct Frontier<'a, W> {
    pub visited: Visited<'a, W>,
    task: Task<'a>,
    pub statistics: Statistics,
    /// The last level, which has not been expanded.
    level: PendingStates,
    workers: Vec<LevelWorker>,
    unready: UnreadyStates,
    /// What the other processes have noticed.
    remote: Scratch,
    cache: CacheSize,
}

/// What came of expanding one level.
pub enum LevelEnd {
    More,
    Last,
    /// A field is too narrow, and the search must start again.
    Outgrown,
    /// The state is in the level before the last.
    Flawed(Flaw, Vec<u64>),
}

impl<'a, W: Width> Frontier<'a, W> {
    pub fn new(width: W, product: &Product<'a>, expander: &Expander) -> Result<Self> {
        let (task, thresholds) = (product.task, expander.thresholds());
        let visited = Visited::new(width, Storage::new(task.disk, &thresholds, expander.limits().clone()), thresholds);
        let mut workers: Vec<_> = (0..task.threads.count).map(|_| LevelWorker::default()).collect();
        let (LevelWorker { inbox, found, .. }, mut blocks) = (&mut workers[0], Vec::new());
        visited.store.add(inbox, &product.machine.initial(), found, 0).map_err(out_of)?;
        found.drain_into(&mut blocks, width.words());
        Ok(Frontier {
            visited,
            task,
            statistics: Statistics { states: 1, ..Statistics::default() },
            level: PendingStates::Records(blocks),
            workers,
            unready: UnreadyStates::new(width.words()),
            remote: Scratch::default(),
            cache: CacheSize::default(),
        })
    }

    /// Expands the last level.
    pub fn step(&mut self, expander: &mut Expander, product: &mut Product) -> Result<LevelEnd> {
        let end = self.divide_if_wide(product).and_then(|()| self.expand_level(expander, product));
        self.visited.report(end)
    }

    fn expand_level(&mut self, expander: &mut Expander, product: &mut Product) -> Result<LevelEnd> {
        let level = std::mem::take(&mut self.level);
        if self.expand(level, product)? {
            let Some(prepared) = self.unready.prepare(&mut self.visited, expander, product)? else {
                return Ok(LevelEnd::Outgrown);
            };
            assert!(!self.expand(prepared, product)?, "a prepared state is ready");
        }
        let own_size = self.close_level()?;
        let (size, flawed) = self.total(own_size, product)?;
        self.statistics.depth += 1;
        if let Some(state) = flawed {
            // A flaw may name a transition by its position, and to prepare other states can change their order.
            let Err(Halt::Flaw(flaw)) = product.expand(state.len(), &state, &mut Scratch::default()) else {
                unreachable!("a state keeps its flaw")
            };
            // The new level is stored too, and a loop with a shorter stem may pass through it.
            self.visited.sizes.push(size);
            return Ok(LevelEnd::Flawed(flaw, state));
        }
        if size == 0 {
            return Ok(LevelEnd::Last);
        }
        self.visited.sizes.push(size);
        self.statistics.states += size;
        Ok(LevelEnd::More)
    }

    /// Says whether some state was not ready, on any process.
    fn expand(&mut self, mut pending: PendingStates, product: &Product) -> Result<bool> {
        let mut arrived = Vec::new();
        loop {
            let slice = self.visited.take(&mut pending, self.slice_words())?;
            // The store must be whole whenever it might go to disk. Otherwise inboxes fill over several slices.
            let finishes = pending.is_empty() || self.visited.storage.has_disk();
            self.expand_slice(slice, std::mem::take(&mut arrived), product, finishes)?;
            self.spill_if_short(&mut pending)?;
            let sending = if pending.is_empty() { Sending::Done(!self.unready.is_empty()) } else { Sending::More };
            let end;
            (arrived, end) = match (&self.visited.partition, sending) {
                (None, Sending::More) => continue,
                (None, Sending::Done(has_unready)) => return Ok(has_unready),
                (Some(partition), _) => {
                    partition.exchange(outgoing_parts(self.workers.iter_mut().map(|it| &mut it.outboxes)), sending)?
                }
            };
            if let Some(has_unready) = end {
                self.expand_slice(LevelSlice::default(), arrived, product, true)?;
                return self.spill_if_short(&mut pending).map(|()| has_unready);
            }
        }
    }

    /// The words of the states that are expanded together.
    fn slice_words(&self) -> usize {
        let Visited { storage, thresholds, partition, .. } = &self.visited;
        let words = match (storage.has_disk(), partition) {
            (true, _) => thresholds.slice_words,
            (false, Some(_)) => thresholds.slice_words.div_ceil(PACKETS_PER_INBOX),
            (false, None) => return usize::MAX,
        };
        (words * self.workers.len()).min(storage.sort_words).div_ceil(self.fan_out())
    }

    fn fan_out(&self) -> usize {
        let expanded = self.statistics.states - self.visited.sizes[self.depth()];
        (self.statistics.transitions / expanded.max(1) + 1) as usize
    }

    /// Has the workers expand a slice between them, and store what has `arrived` from other processes.
    /// If it `finishes`, they hold nothing back.
    fn expand_slice(
        &mut self,
        slice: LevelSlice,
        arrived: Vec<Vec<u64>>,
        product: &Product,
        finishes: bool,
    ) -> Result<()> {
        let (LevelSlice { blocks, states }, block_words) = (slice, self.block_states() * self.visited.width.words());
        let arrived: Vec<_> = arrived.iter().flat_map(|states| states.chunks(block_words * ARRIVED_FACTOR)).collect();
        let states: Vec<_> = states.chunks(block_words).collect();
        let own = blocks.len() + states.len();
        self.share(product, (own + arrived.len(), finishes), |worker, round, index| match index {
            _ if index < blocks.len() => blocks[index].consume(|records| worker.expand_records(round, records)),
            _ if index < own => worker.expand_states(round, states[index - blocks.len()]),
            _ => worker.accept(round, arrived[index - own]),
        })?;
        let (field, storage) = (product.machine.layout.monitor, &self.visited.storage);
        self.workers.iter_mut().try_for_each(|worker| self.unready.take_in(&mut worker.unready, field, storage))
    }

    /// Has the workers do so many `blocks` of work between them.
    fn share(
        &mut self,
        product: &Product,
        (blocks, finishes): (usize, bool),
        expand: impl Fn(&mut LevelWorker, &Round<W>, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let (threads, task, statistics) = (self.workers.len(), self.task, self.statistics);
        // A cache has no use for depths, and is smaller without them.
        let depth = if self.visited.archive.is_some() { 0 } else { self.next_depth()? };
        let inbox_words = self.size_inboxes(blocks, finishes);
        let Visited { width, store, storage, partition, .. } = &self.visited;
        let (limits, partition, words) = (&storage.limits, partition.as_ref(), store.record_words());
        let round = Round { width: *width, product, store, partition, limits, depth, inbox_words };
        let sharers = threads * partition.map_or(1, |partition| partition.processes());
        let work = |worker: &mut LevelWorker, index: usize| {
            // A level may hold a single state, so small ones are not each reported.
            if (index + statistics.depth as usize).is_multiple_of(256) || statistics.depth < 256 && index == 0 {
                let found = worker.found.words() / words * sharers;
                task.progress
                    .set(Phase::Searching, Statistics { states: statistics.states + found as u64, ..statistics });
            }
            expand(worker, &round, index)
        };
        let finish = |worker: &mut LevelWorker| if finishes { worker.finish(&round) } else { Ok(()) };
        task.threads.share(&mut self.workers, blocks, work, finish)?;
        // A worker that had no part in this slice may hold something from an earlier one.
        self.workers.iter_mut().filter(|worker| worker.holds_states()).try_for_each(finish)
    }

    /// Gets the empty inboxes ready for so many `blocks`, and says how many words they may hold.
    fn size_inboxes(&mut self, blocks: usize, finishes: bool) -> usize {
        let (threads, Visited { store, storage, .. }) = (self.workers.len(), &self.visited);
        let (words, most) = (store.record_words(), INBOX_WORDS.1.min(storage.sort_words / threads).max(INBOX_WORDS.0));
        let inbox_words = (self.statistics.states as usize * words / threads).clamp(INBOX_WORDS.0, most);
        let listed = (blocks.saturating_sub(1) * self.block_states()).saturating_mul(self.fan_out()) / threads;
        let expected = if finishes { listed.min(inbox_words / words) } else { inbox_words / words };
        let empty = self.workers.iter_mut().filter(|worker| worker.inbox.words() == 0);
        empty.for_each(|worker| store.expect(&mut worker.inbox, expected));
        inbox_words
    }

    /// Makes the new states the last level, and counts those of this process.
    fn close_level(&mut self) -> Result<u64> {
        self.spill_before_conversion()?;
        let (depth, Visited { archive, storage, .. }) = (self.next_depth()?, &mut self.visited);
        if let Some(archive) = archive {
            let size = archive.settle(storage)?;
            self.level = PendingStates::Archived(archive.level(depth as usize));
            return Ok(size);
        }
        let mut blocks = self.take_found();
        let Visited { store, stored, storage, .. } = &mut self.visited;
        if store.review(self.workers.iter_mut().map(|worker| &mut worker.inbox), depth, *stored).map_err(out_of)? {
            blocks.clear();
            let records = store.slots().levels(depth..depth + 1, &storage.limits).map_err(out_of)?.remove(0);
            LevelRecords::from(records)
                .drain_into(&mut blocks, self.block_states() * self.visited.store.record_words());
        }
        let size = self.count(&blocks);
        self.visited.stored += size;
        self.level = PendingStates::Records(blocks);
        Ok(size)
    }

    fn take_found(&mut self) -> Vec<Block> {
        let (words, mut blocks) = (self.block_states() * self.visited.store.record_words(), Vec::new());
        self.workers.iter_mut().for_each(|worker| worker.found.drain_into(&mut blocks, words));
        blocks
    }

    fn count(&self, blocks: &[Block]) -> u64 {
        (blocks.iter().map(Block::words).sum::<usize>() / self.visited.store.record_words()) as u64
    }

    fn block_states(&self) -> usize {
        self.visited.thresholds.block_words.div_ceil(self.visited.width.words())
    }

    fn next_depth(&self) -> Result<u32> {
        u32::try_from(self.visited.sizes.len())
            .ok()
            .filter(|&depth| ALL_DEPTHS.contains(&depth))
            .ok_or_else(|| out_of(Limit::Capacity))
    }

    /// Those of all threads, and one for the other processes.
    pub fn scratches(&self) -> impl Iterator<Item = &Scratch> {
        self.workers.iter().map(|worker| &worker.scratch).chain([&self.remote])
    }

    /// The longest time for which a response is known to stay pending.
    pub fn latency(&self) -> Option<u32> {
        self.scratches().filter_map(|scratch| scratch.latency).max()
    }

    pub fn note_latency(&mut self, latency: Option<u32>) {
        self.workers[0].scratch.latency = self.latency().max(latency);
    }

    pub fn note_stopped_clock(&mut self, is_stopped: bool) {
        self.workers[0].scratch.stopped |= is_stopped;
    }

    /// The depth of the last level.
    pub fn depth(&self) -> usize {
        self.visited.sizes.len() - 1
    }

    /// A shortest path to `state`, which is at `depth`.
    pub fn path_to(&mut self, product: &Product, state: Vec<u64>, depth: usize) -> Result<Path> {
        self.task.progress.set(Phase::Explaining, self.statistics);
        let goal = state.iter().copied().chain([depth as u64]);
        self.visited.partition.iter_mut().for_each(|partition| partition.agree_on(goal.clone()));
        let path = PredecessorSearch::new(product, &mut self.visited).path_to(state, depth);
        self.visited.report(path)
    }
}
