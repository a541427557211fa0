//! The states that a breadth-first search has visited, level by level, wherever they lie.
//!
//! They begin in one [`StateStore`]. If memory runs short and there is a disk, they move to an [`Archive`], and the store
//! is from then on only a cache of recent states, which spares the archive most duplicates. In a cluster a process has
//! only its own part of them. None of this shows in any result, so the move to disk may depend on free memory.

use std::ops::Range;

use super::disk::{Archive, Storage, Tape};
use super::out_of;
use super::partition::{self, StatePartition};
use super::store::{Block, Decoder, StateStore};
use crate::error::Result;
use crate::limits::{release_memory, resident_bytes};
use crate::machine::Width;
use crate::thresholds::Thresholds;

/// The store may grow until the process has so many eighths of its memory. The rest is for sorting and merging.
const STORE_EIGHTHS: u64 = 5;
/// Listing levels reads the whole store, so they are listed together, up to this share of the states.
const LISTED_SHARE: u64 = 8;
/// The records that are decoded at a time.
const CHUNK: usize = 256;

/// States that await their expansion.
pub enum PendingStates {
    Records(Vec<Block>),
    /// On the archive's tape.
    Archived(Range<u64>),
    Taped(Box<Tape>, Range<u64>),
}

impl Default for PendingStates {
    fn default() -> PendingStates {
        PendingStates::Records(Vec::new())
    }
}

impl From<Tape> for PendingStates {
    fn from(tape: Tape) -> PendingStates {
        let span = 0..tape.end();
        PendingStates::Taped(Box::new(tape), span)
    }
}

impl PendingStates {
    pub fn is_empty(&self) -> bool {
        match self {
            PendingStates::Records(blocks) => blocks.is_empty(),
            PendingStates::Archived(span) | PendingStates::Taped(_, span) => span.is_empty(),
        }
    }
}

/// Some of a level, to be expanded together.
#[derive(Default)]
pub struct LevelSlice {
    pub blocks: Vec<Block>,
    pub states: Vec<u64>,
}

/// A level that is ready to be [scanned](Visited::scan).
pub struct ListedLevel {
    pub depth: usize,
    /// `None` if it is read from where it lies.
    records: Option<Vec<u64>>,
}

pub struct Visited<'a, W> {
    pub width: W,
    pub store: StateStore<W>,
    /// How many states the store has.
    pub stored: u64,
    pub archive: Option<Archive>,
    pub partition: Option<StatePartition<'a>>,
    /// The number of states in each level, on all processes together.
    pub sizes: Vec<u64>,
    pub storage: Storage,
    pub thresholds: Thresholds,
}

impl<W: Width> Visited<'_, W> {
    /// With an empty store, and a first level of one state.
    pub fn new(width: W, storage: Storage, thresholds: Thresholds) -> Self {
        let store = StateStore::new(width, storage.limits.threads.count, &thresholds, storage.limits.clone());
        Visited { width, store, stored: 1, archive: None, partition: None, sizes: vec![1], storage, thresholds }
    }

    pub fn empty_store(&self) -> StateStore<W> {
        Visited::new(self.width, self.storage.clone(), self.thresholds).store
    }

    /// Whether the store has all states.
    pub fn is_in_one_store(&self) -> bool {
        self.archive.is_none() && self.partition.is_none()
    }

    /// Whether the store should go to disk before so many `bytes` more are taken.
    pub fn is_short_of(&self, bytes: u64) -> bool {
        self.storage.has_disk() && self.stored >= self.thresholds.spilled_states
            || self.has_passed(STORE_EIGHTHS, bytes)
    }

    /// Whether a cache that has stopped growing must give its room back, since other things have not.
    pub fn is_very_short(&self) -> bool {
        self.has_passed(STORE_EIGHTHS + 1, 0)
    }

    fn has_passed(&self, eighths: u64, bytes: u64) -> bool {
        let is_over = |max: u64| resident_bytes().saturating_add(bytes) > max / 8 * eighths;
        self.storage.has_disk() && self.storage.limits.max_memory().is_some_and(is_over)
    }

    /// Takes about so many `words` of states.
    pub fn take(&mut self, pending: &mut PendingStates, words: usize) -> Result<LevelSlice> {
        let (tape, span) = match pending {
            PendingStates::Records(blocks) => {
                let left = blocks.len().saturating_sub(words.div_ceil(self.thresholds.block_words));
                return Ok(LevelSlice { blocks: blocks.split_off(left), states: Vec::new() });
            }
            PendingStates::Archived(span) => (&mut self.archive.as_mut().expect("the level is archived").tape, span),
            PendingStates::Taped(tape, span) => (&mut **tape, span),
        };
        let (mut states, mut rows) = (Vec::new(), Vec::new());
        while states.len() < words && tape.read(span, &mut rows)? {
            states.extend_from_slice(&rows);
        }
        Ok(LevelSlice { blocks: Vec::new(), states })
    }

    /// Shows `visit` all the states, a few at a time.
    pub fn drain(&mut self, mut pending: PendingStates, visit: &mut dyn FnMut(&[u64]) -> Result<()>) -> Result<()> {
        let mut decoder = Decoder::default();
        while !pending.is_empty() {
            let LevelSlice { blocks, states } = self.take(&mut pending, 1)?;
            blocks
                .iter()
                .try_for_each(|block| block.consume(|records| visit(self.store.decode(records, &mut decoder))))?;
            visit(&states)?;
        }
        Ok(())
    }

    /// Moves all whole levels to the archive, if they are not there yet. `pending` then no longer needs the store.
    pub fn archive(&mut self, pending: &mut PendingStates) -> Result<()> {
        if self.archive.is_some() {
            return Ok(());
        }
        let (words, storage) = (self.width.words(), self.storage.clone());
        if let PendingStates::Records(_) = pending {
            let mut tape = Tape::new(&storage, words);
            self.drain(std::mem::take(pending), &mut |states| tape.extend(states))?;
            *pending = tape.into();
        }
        let mut archive = Archive::new(words, self.sizes.len(), &storage);
        self.scan_levels(&mut |depth, states| archive.keep(depth, states, &storage))?;
        archive.seal(&storage)?;
        self.archive = Some(archive);
        Ok(())
    }

    /// Hands the archive some states that the store had not seen.
    pub fn propose(&mut self, found: PendingStates) -> Result<()> {
        let (mut archive, storage) = (self.archive.take().expect("there is an archive"), self.storage.clone());
        let result = self.drain(found, &mut |states| archive.propose(states, &storage));
        self.archive = Some(archive);
        result
    }

    pub fn drop_cache(&mut self) {
        (self.store, self.stored) = (self.empty_store(), 0);
        release_memory();
    }

    /// At least one of the levels before `end`, the last first.
    pub fn list_before(&mut self, end: usize) -> Result<Vec<ListedLevel>> {
        let affordable =
            if self.storage.has_disk() { self.storage.sort_words / self.store.record_words() } else { usize::MAX };
        let (most, mut listed) = ((self.stored / LISTED_SHARE).min(affordable as u64), 0);
        let fits = |size: &&u64| {
            listed += **size;
            listed <= most
        };
        let count = if self.archive.is_some() { 0 } else { self.sizes[..end].iter().rev().take_while(fits).count() };
        if count == 0 {
            return Ok(vec![ListedLevel { depth: end - 1, records: None }]);
        }
        let levels =
            self.store.slots().levels((end - count) as u32..end as u32, &self.storage.limits).map_err(out_of)?;
        Ok((0..end)
            .rev()
            .zip(levels.into_iter().rev())
            .map(|(depth, records)| ListedLevel { depth, records: Some(records) })
            .collect())
    }

    /// Shows `visit` the states that this process has of a level, a few at a time.
    pub fn scan(&mut self, level: &ListedLevel, visit: &mut dyn FnMut(&[u64]) -> Result<()>) -> Result<()> {
        if let Some(archive) = &mut self.archive {
            return archive.tape.scan(archive.level(level.depth), visit);
        }
        let (mut decoder, chunk) = (Decoder::default(), CHUNK * self.store.record_words());
        match &level.records {
            Some(records) => {
                records.chunks(chunk).try_for_each(|records| visit(self.store.decode(records, &mut decoder)))
            }
            None => {
                let slots = self.store.slots();
                slots.scan_level(level.depth as u32, chunk, |records| visit(slots.decode(records, &mut decoder)))
            }
        }
    }

    /// The same for every level, the last first.
    fn scan_levels(&mut self, visit: &mut dyn FnMut(usize, &[u64]) -> Result<()>) -> Result<()> {
        let (mut end, storage) = (self.sizes.len(), self.storage.clone());
        while end > 0 {
            for level in self.list_before(end)? {
                self.scan(&level, &mut |states| storage.poll().and_then(|()| visit(level.depth, states)))?;
                end = level.depth;
            }
        }
        Ok(())
    }

    /// The same, but each state is seen by just one process.
    pub fn scan_own(&mut self, visit: &mut dyn FnMut(usize, &[u64]) -> Result<()>) -> Result<()> {
        let (partition, words, mut own) = (self.partition.clone(), self.width.words(), Vec::new());
        self.scan_levels(&mut |depth, states| match &partition {
            Some(partition) if depth <= partition.shared_depth => {
                partition.select(states, words, &mut own);
                visit(depth, &own)
            }
            _ => visit(depth, states),
        })
    }

    /// The least state that is `wanted` in the first level that has one, with its depth.
    pub fn first(&mut self, wanted: &dyn Fn(&[u64]) -> bool) -> Result<Option<(usize, Vec<u64>)>> {
        let (mut first, words) = (None::<(usize, Vec<u64>)>, self.width.words());
        let own = self.scan_own(&mut |depth, states| {
            let least = states.chunks_exact(words).filter(|state| wanted(state)).min();
            first = first.take().into_iter().chain(least.map(|state| (depth, state.to_vec()))).min();
            Ok(())
        });
        let all = own.and_then(|()| partition::gather(self.partition.as_ref(), first));
        Ok(self.report(all)?.into_iter().flatten().min())
    }

    /// See [`StatePartition::report`].
    pub fn report<T>(&self, result: Result<T>) -> Result<T> {
        match &self.partition {
            Some(partition) => partition.report(result),
            None => result,
        }
    }
}
