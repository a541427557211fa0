//! The breadth-first search, one level at a time, on any number of threads.
//!
//! Threads only read the product. A state that is not ready is put aside, prepared afterwards on the
//! calling thread, and then tried again. Those states are prepared in sorted order, and the least
//! flawed state of a level is the one reported, so nothing depends on timing or the number of threads.
//! Only the last level is kept as a list. The store knows the depth of every state, and a path is rebuilt from that.

use super::out_of;
use super::paths::Path;
use super::predecessors::PredecessorSearch;
use super::product::{Product, Scratch};
use super::store::{ALL_DEPTHS, Block, Decoder, Inbox, LevelRecords, StateStore};
use crate::compile::Expander;
use crate::engine::{Phase, Statistics, Task};
use crate::error::Result;
use crate::limits::{Limit, Limits};
use crate::machine::Width;
use crate::property::{Flaw, Halt};
use crate::thresholds::Thresholds;

/// Successors are moved to the inbox whenever there are this many words of them.
const POST_WORDS: usize = 1024;
/// The inboxes together hold no more records than the store does, within these bounds in words for each. The greater
/// is a little under a power of two, as the room of a bin is one.
const INBOX_WORDS: (usize, usize) = (1 << 14, 7 << 15);

pub struct Frontier<'a, W> {
    pub width: W,
    pub store: StateStore<W>,
    task: Task<'a>,
    thresholds: Thresholds,
    pub limits: Limits,
    pub statistics: Statistics,
    /// The last level, which has not been expanded.
    blocks: Vec<Block>,
    /// The number of states in each level.
    pub sizes: Vec<u64>,
    workers: Vec<LevelWorker>,
}

/// What came of expanding one level.
pub enum LevelEnd {
    More,
    Last,
    /// A field is too narrow, and the search must start again.
    Outgrown,
    /// The state is in the last level.
    Flawed(Flaw, Vec<u64>),
}

/// What the workers share while they fill a level.
struct Round<'a, W> {
    width: W,
    store: &'a StateStore<W>,
    limits: &'a Limits,
    depth: u32,
    inbox_words: usize,
}

#[derive(Default)]
struct LevelWorker {
    scratch: Scratch,
    decoder: Decoder,
    inbox: Inbox,
    /// Its share of the next level.
    found: LevelRecords,
    unready: Vec<u64>,
    flawed: Option<(Flaw, Vec<u64>)>,
    transitions: u64,
}

impl LevelWorker {
    fn expand_block<W: Width>(&mut self, round: &Round<W>, product: &Product, records: &[u64]) -> Result<()> {
        let mut decoder = std::mem::take(&mut self.decoder);
        let result = self.expand_states(round, product, round.store.decode(records, &mut decoder));
        self.decoder = decoder;
        result
    }

    fn expand_states<W: Width>(&mut self, round: &Round<W>, product: &Product, states: &[u64]) -> Result<()> {
        let width = round.width;
        for state in states.chunks_exact(width.words()) {
            if let Err(halt) = product.expand(width, state, &mut self.scratch) {
                self.note(halt, state);
            }
            if self.scratch.successors.targets.len() >= POST_WORDS {
                self.post(round)?;
            }
        }
        round.limits.poll().map_err(out_of)
    }

    #[cold]
    fn note(&mut self, halt: Halt, state: &[u64]) {
        match halt {
            Halt::Unready => self.unready.extend_from_slice(state),
            Halt::Flaw(flaw) => {
                if self.flawed.as_ref().is_none_or(|(least, other)| (flaw, state) < (*least, other)) {
                    self.flawed = Some((flaw, state.to_vec()));
                }
            }
        }
    }

    /// Moves the successors to the inbox, and empties that if it is full.
    fn post<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        let successors = &mut self.scratch.successors;
        successors.check()?;
        self.transitions += successors.events.len() as u64;
        round.store.post(&mut self.inbox, &successors.targets).map_err(out_of)?;
        if successors.targets.len() > 16 * POST_WORDS {
            round.limits.poll().map_err(out_of)?;
        }
        successors.clear();
        if self.inbox.words() >= round.inbox_words { self.insert(round) } else { Ok(()) }
    }

    fn insert<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        round.store.absorb(&mut self.inbox, &mut self.found, round.depth).map_err(out_of)
    }

    fn finish<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        self.post(round)?;
        self.insert(round)
    }
}

impl<'a, W: Width> Frontier<'a, W> {
    pub fn new(width: W, product: &Product<'a>, expander: &Expander) -> Result<Self> {
        let (task, thresholds, limits) = (product.task, expander.thresholds(), expander.limits().clone());
        let store = StateStore::new(width, task.threads.count, &thresholds, limits.clone());
        let mut workers: Vec<_> = (0..task.threads.count).map(|_| LevelWorker::default()).collect();
        let (LevelWorker { inbox, found, .. }, mut blocks) = (&mut workers[0], Vec::new());
        store.expect(inbox, 1);
        store.post(inbox, &product.machine.initial()).map_err(out_of)?;
        store.absorb(inbox, found, 0).map_err(out_of)?;
        found.drain_into(&mut blocks, width.words());
        let statistics = Statistics { states: 1, ..Statistics::default() };
        Ok(Frontier { width, store, task, thresholds, limits, statistics, blocks, sizes: vec![1], workers })
    }

    /// Expands the last level.
    pub fn step(&mut self, expander: &mut Expander, product: &mut Product) -> Result<LevelEnd> {
        let blocks = std::mem::take(&mut self.blocks);
        self.expand(blocks.len(), |worker, round, index| {
            blocks[index].consume(|records| worker.expand_block(round, product, records))
        })?;
        if !self.retry(expander, product)? {
            return Ok(LevelEnd::Outgrown);
        }
        self.statistics.depth += 1;
        self.statistics.transitions = self.workers.iter().map(|worker| worker.transitions).sum();
        self.gather()?;
        if let Some((_, state)) = self.workers.iter_mut().filter_map(|worker| worker.flawed.take()).min() {
            // A flaw may name a transition by its position, and to prepare other states can change their order.
            let Err(Halt::Flaw(flaw)) = product.expand(self.width, &state, &mut Scratch::default()) else {
                unreachable!("a state keeps its flaw")
            };
            return Ok(LevelEnd::Flawed(flaw, state));
        }
        if self.blocks.is_empty() {
            return Ok(LevelEnd::Last);
        }
        let size = (self.blocks.iter().map(Block::words).sum::<usize>() / self.store.record_words()) as u64;
        self.sizes.push(size);
        self.statistics.states += size;
        Ok(LevelEnd::More)
    }

    /// Prepares and expands the states that were not ready, and says whether all fields still fit.
    fn retry(&mut self, expander: &mut Expander, product: &mut Product) -> Result<bool> {
        let unready: Vec<u64> =
            self.workers.iter_mut().flat_map(|worker| std::mem::take(&mut worker.unready)).collect();
        if unready.is_empty() {
            return Ok(true);
        }
        let mut states: Vec<&[u64]> = unready.chunks_exact(self.width.words()).collect();
        states.sort_unstable();
        product.monitor.prepare_each(expander, states.iter().map(|state| product.machine.layout.monitor.get(state)))?;
        for (count, state) in states.iter().enumerate() {
            if count.is_multiple_of(crate::compile::AHEAD) {
                expander.look_ahead(&mut product.source, &product.machine, states[count..].iter().copied());
            }
            if !product.prepare(expander, state)? {
                return Ok(false);
            }
            if count % 256 == 255 {
                expander.spend(0)?;
            }
        }
        let blocks: Vec<Vec<u64>> = states.chunks(self.block_states()).map(<[_]>::concat).collect();
        self.expand(blocks.len(), |worker, round, index| worker.expand_states(round, product, &blocks[index]))?;
        assert!(self.workers.iter().all(|worker| worker.unready.is_empty()), "a prepared state is ready");
        Ok(true)
    }

    /// Makes the workers' new states the last level.
    fn gather(&mut self) -> Result<()> {
        let words = self.block_states() * self.store.record_words();
        self.workers.iter_mut().for_each(|worker| worker.found.drain_into(&mut self.blocks, words));
        let (depth, inboxes) = (self.next_depth()?, self.workers.iter_mut().map(|worker| &mut worker.inbox));
        if self.store.review(inboxes, depth, self.statistics.states).map_err(out_of)? {
            self.blocks.clear();
            let records = self.store.slots().levels(depth..depth + 1, &self.limits).map_err(out_of)?.remove(0);
            let words = self.block_states() * self.store.record_words();
            LevelRecords::from(records).drain_into(&mut self.blocks, words);
        }
        Ok(())
    }

    fn block_states(&self) -> usize {
        self.thresholds.block_words.div_ceil(self.width.words())
    }

    fn next_depth(&self) -> Result<u32> {
        u32::try_from(self.sizes.len())
            .ok()
            .filter(|&depth| ALL_DEPTHS.contains(&depth))
            .ok_or_else(|| out_of(Limit::Capacity))
    }

    /// Has the workers `expand` so many `blocks` between them.
    fn expand(
        &mut self,
        blocks: usize,
        expand: impl Fn(&mut LevelWorker, &Round<W>, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let (depth, block_states, threads) = (self.next_depth()?, self.block_states(), self.workers.len());
        let Frontier { width, ref store, task, ref limits, statistics, .. } = *self;
        let words = store.record_words();
        let inbox_words = (statistics.states as usize * words / threads).clamp(INBOX_WORDS.0, INBOX_WORDS.1);
        let fan_out = (statistics.transitions / statistics.states + 1) as usize;
        let expected = (blocks.saturating_sub(1) * block_states).saturating_mul(fan_out) / threads;
        self.workers.iter_mut().for_each(|worker| store.expect(&mut worker.inbox, expected.min(inbox_words / words)));
        let round = Round { width, store, limits, depth, inbox_words };
        let work = |worker: &mut LevelWorker, index: usize| {
            // A level may hold a single state, so small ones are not each reported.
            if (index + statistics.depth as usize).is_multiple_of(256) || statistics.depth < 256 && index == 0 {
                let found = worker.found.words() / words * threads;
                task.progress
                    .set(Phase::Searching, Statistics { states: statistics.states + found as u64, ..statistics });
            }
            expand(worker, &round, index)
        };
        task.threads.share(&mut self.workers, blocks, work, |worker| worker.finish(&round))
    }

    pub fn scratches(&self) -> impl Iterator<Item = &Scratch> {
        self.workers.iter().map(|worker| &worker.scratch)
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
        self.sizes.len() - 1
    }

    /// A shortest path to `state`, which is at `depth`.
    pub fn path_to(&mut self, product: &Product, state: Vec<u64>, depth: usize) -> Result<Path> {
        self.task.progress.set(Phase::Explaining, self.statistics);
        let Frontier { width, ref sizes, ref thresholds, ref limits, ref mut store, .. } = *self;
        PredecessorSearch { width, product, slots: store.slots(), sizes, thresholds, limits }.path_to(state, depth)
    }
}
