//! The breadth-first search, one level at a time, on any number of threads.
//!
//! Threads only read the product. A state that is not ready is put aside, prepared afterwards on the
//! calling thread, and then tried again. Those states are prepared in sorted order, and the least
//! flawed state of a level is the one reported, so nothing depends on timing or the number of threads.
//! No parent pointers are kept: a path is rebuilt by expanding the stored levels once more.

use super::out_of;
use super::paths::Path;
use super::product::{Product, Scratch};
use super::store::{Inbox, StateStore};
use crate::compile::Expander;
use crate::engine::{Phase, Statistics, Task};
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::machine::Width;
use crate::property::{Flaw, Halt};

/// Successors are moved to the inbox whenever there are this many words of them.
const POST_WORDS: usize = 1024;
/// The inboxes together hold no more than the stored states do, within these bounds in words.
const INBOX_WORDS: (usize, usize) = (1 << 14, 1 << 20);

/// A level is a list of blocks, which threads take one at a time.
type Block = Box<[u64]>;

/// A thread's buffers, and the least predecessor that it has found, with its event.
type Finder = (Scratch, Option<(Vec<u64>, Event)>);

pub struct Frontier<'a, W> {
    pub width: W,
    pub store: StateStore,
    task: Task<'a>,
    pub limits: Limits,
    pub statistics: Statistics,
    blocks: Vec<Block>,
    /// The first block of each level. The last level is the one not yet expanded.
    levels: Vec<usize>,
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

#[derive(Default)]
struct LevelWorker {
    scratch: Scratch,
    inbox: Inbox,
    inbox_words: usize,
    block_words: usize,
    first_shard: usize,
    fresh: Vec<u64>,
    blocks: Vec<Block>,
    unready: Vec<u64>,
    flawed: Option<(Flaw, Vec<u64>)>,
    transitions: u64,
}

impl LevelWorker {
    fn expand_block<W: Width>(
        &mut self,
        width: W,
        product: &Product,
        block: &[u64],
        store: &StateStore,
        limits: &Limits,
    ) -> Result<()> {
        for state in block.chunks_exact(width.words()) {
            if let Err(halt) = product.expand(width, state, &mut self.scratch) {
                self.note(halt, state);
            }
            if self.scratch.successors.targets.len() >= POST_WORDS {
                self.post(width, store, limits)?;
            }
        }
        limits.poll().map_err(out_of)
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
    fn post<W: Width>(&mut self, width: W, store: &StateStore, limits: &Limits) -> Result<()> {
        let successors = &mut self.scratch.successors;
        successors.check()?;
        self.transitions += successors.events.len() as u64;
        self.inbox.post(width, &successors.targets);
        if successors.targets.len() > 16 * POST_WORDS {
            limits.poll().map_err(out_of)?;
        }
        successors.clear();
        if self.inbox.words() >= self.inbox_words { self.insert(width, store, limits) } else { Ok(()) }
    }

    fn insert<W: Width>(&mut self, width: W, store: &StateStore, limits: &Limits) -> Result<()> {
        let size = self.block_words.next_multiple_of(width.words());
        let take = |fresh: &mut Vec<u64>| {
            if fresh.len() >= size {
                self.blocks.extend(fresh.chunks_exact(size).map(Block::from));
                fresh.drain(..fresh.len() / size * size);
            }
        };
        store.absorb(width, &mut self.inbox, self.first_shard, &mut self.fresh, limits, take).map_err(out_of)
    }

    fn finish<W: Width>(&mut self, width: W, store: &StateStore, limits: &Limits) -> Result<()> {
        self.post(width, store, limits)?;
        self.insert(width, store, limits)?;
        if !self.fresh.is_empty() {
            self.blocks.push(Block::from(&self.fresh[..]));
            self.fresh.clear();
        }
        Ok(())
    }
}

impl<'a, W: Width> Frontier<'a, W> {
    pub fn new(width: W, product: &Product<'a>, expander: &Expander) -> Result<Self> {
        let (task, limits) = (product.task, expander.limits().clone());
        let (store, initial) = (StateStore::new(task.threads.count), product.machine.initial());
        store.insert(width, &initial, &limits).map_err(out_of)?;
        // Threads that start at different shards seldom wait for each other.
        let block_words = expander.thresholds().block_words;
        let worker = |number: usize| LevelWorker { first_shard: number * 8, block_words, ..LevelWorker::default() };
        let workers = (0..task.threads.count).map(worker).collect();
        let statistics = Statistics { states: 1, ..Statistics::default() };
        Ok(Frontier { width, store, task, limits, statistics, blocks: vec![initial.into()], levels: vec![0], workers })
    }

    /// Expands the last level.
    pub fn step(&mut self, expander: &mut Expander, product: &mut Product) -> Result<LevelEnd> {
        let (words, end) = (self.width.words(), self.blocks.len());
        self.expand(product, None)?;
        let unready: Vec<u64> =
            self.workers.iter_mut().flat_map(|worker| std::mem::take(&mut worker.unready)).collect();
        if !unready.is_empty() {
            let mut states: Vec<&[u64]> = unready.chunks_exact(words).collect();
            states.sort_unstable();
            for (count, state) in states.iter().enumerate() {
                if !product.prepare(expander, state)? {
                    return Ok(LevelEnd::Outgrown);
                }
                if count % 256 == 255 {
                    expander.spend(0)?;
                }
            }
            let retry: Vec<Block> = states
                .chunks(self.workers[0].block_words.div_ceil(words))
                .map(|states| states.concat().into())
                .collect();
            self.expand(product, Some(&retry))?;
            assert!(self.workers.iter().all(|worker| worker.unready.is_empty()), "a prepared state is ready");
        }
        self.statistics.depth += 1;
        self.statistics.transitions = self.workers.iter().map(|worker| worker.transitions).sum();
        if let Some((flaw, state)) = self.workers.iter_mut().filter_map(|worker| worker.flawed.take()).min() {
            return Ok(LevelEnd::Flawed(flaw, state));
        }
        self.workers.iter_mut().for_each(|worker| self.blocks.append(&mut worker.blocks));
        if self.blocks.len() == end {
            return Ok(LevelEnd::Last);
        }
        self.levels.push(end);
        self.statistics.states += self.blocks[end..].iter().map(|block| (block.len() / words) as u64).sum::<u64>();
        Ok(LevelEnd::More)
    }

    /// Expands `blocks`, or by default the last level.
    fn expand(&mut self, product: &Product, blocks: Option<&[Block]>) -> Result<()> {
        let Frontier { width, ref store, task, ref limits, statistics, .. } = *self;
        let blocks = blocks.unwrap_or(&self.blocks[self.levels[self.levels.len() - 1]..]);
        let (threads, block_words) = (self.workers.len(), self.workers[0].block_words);
        let inbox_words = (statistics.states as usize * width.words() / threads).clamp(INBOX_WORDS.0, INBOX_WORDS.1);
        let fan_out = (statistics.transitions / statistics.states + 1) as usize;
        let expected = (blocks.len().saturating_sub(1) * block_words).saturating_mul(fan_out) / threads;
        for worker in &mut self.workers {
            worker.inbox_words = inbox_words;
            worker.inbox.expect(store, expected.min(inbox_words));
        }
        let work = |worker: &mut LevelWorker, index: usize| {
            // A level may hold a single state, so small ones are not each reported.
            if (index + statistics.depth as usize).is_multiple_of(256) || statistics.depth < 256 && index == 0 {
                let found = worker.blocks.len() * threads * block_words / width.words();
                task.progress
                    .set(Phase::Searching, Statistics { states: statistics.states + found as u64, ..statistics });
            }
            worker.expand_block(width, product, &blocks[index], store, limits)
        };
        task.threads.share(&mut self.workers, blocks.len(), work, |worker| worker.finish(width, store, limits))
    }

    pub fn scratches(&self) -> impl Iterator<Item = &Scratch> {
        self.workers.iter().map(|worker| &worker.scratch)
    }

    /// The depth of the last level.
    pub fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    /// The stored states, apart from the store, so that both can be borrowed at once.
    pub fn split(&mut self) -> (Levels<'_, W>, &mut StateStore) {
        (Levels { width: self.width, blocks: &self.blocks, levels: &self.levels }, &mut self.store)
    }

    /// A shortest path to `state`, which is at `depth`.
    pub fn path_to(&mut self, product: &Product, mut state: Vec<u64>, depth: usize) -> Result<Path> {
        self.task.progress.set(Phase::Explaining, self.statistics);
        let mut finders: Vec<Finder> = self.workers.iter().map(|_| Default::default()).collect();
        let (width, mut path) = (self.width, Path::new());
        let levels = Levels { width, blocks: &self.blocks, levels: &self.levels };
        for blocks in (0..depth).rev().map(|depth| levels.blocks(depth)) {
            let look = |(scratch, least): &mut Finder, index: usize| {
                for source in blocks[index].chunks_exact(width.words()) {
                    if least.as_ref().is_some_and(|(least, _)| source > &least[..]) {
                        continue;
                    }
                    scratch.successors.clear();
                    let _ = product.expand(width, source, scratch);
                    let mut targets = scratch.successors.targets.chunks_exact(width.words());
                    if let Some(position) = targets.position(|target| target[..width.words()] == state[..width.words()])
                    {
                        *least = Some((source.to_vec(), scratch.successors.events[position]));
                    }
                }
                self.limits.poll().map_err(out_of)
            };
            self.task.threads.share(&mut finders, blocks.len(), look, |_| Ok(()))?;
            let least = finders.iter_mut().filter_map(|(_, least)| least.take()).min();
            let (source, event) = least.expect("a state has a predecessor in the level before");
            path.push((event, std::mem::replace(&mut state, source)));
        }
        path.reverse();
        Ok(path)
    }
}

pub struct Levels<'a, W> {
    width: W,
    blocks: &'a [Block],
    levels: &'a [usize],
}

impl<'a, W: Width> Levels<'a, W> {
    fn blocks(&self, depth: usize) -> &'a [Block] {
        &self.blocks[self.levels[depth]..self.levels.get(depth + 1).copied().unwrap_or(self.blocks.len())]
    }

    /// The least state that is `wanted` in the first level that has one, with its depth.
    pub fn first(&self, wanted: impl Fn(&[u64]) -> bool) -> Option<(Vec<u64>, usize)> {
        (0..self.levels.len()).find_map(|depth| {
            let states = self.blocks(depth).iter().flat_map(|block| block.chunks_exact(self.width.words()));
            Some((states.filter(|state| wanted(state)).min()?.to_vec(), depth))
        })
    }
}
