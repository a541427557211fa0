//! When a search with a disk moves its states there.

use super::Frontier;
use crate::engine::explicit::visited::PendingStates;
use crate::error::Result;
use crate::machine::Width;

/// To read the size of the process is a system call, so that waits until the store has grown by this share of a slice.
const CHECK_SHARE: usize = 8;
/// A state that is stored whole takes about this many words besides its own.
const INDEX_WORDS: usize = 3;

/// A cache grows until memory is short. From then on it is emptied in place whenever it is nearly as full again.
#[derive(Default)]
pub struct CacheSize {
    room: Option<u64>,
    /// The size of the store from which memory is next looked at.
    next_check: u64,
}

impl<W: Width> Frontier<'_, W> {
    /// Between levels, before work that takes so many `bytes`.
    pub fn make_room(&mut self, bytes: u64) -> Result<()> {
        if !self.visited.is_short_of(bytes) {
            return Ok(());
        }
        let mut level = std::mem::take(&mut self.level);
        let spilled = self.spill(&mut level);
        self.level = level;
        self.visited.report(spilled)
    }

    /// After a slice. `pending` is the rest of its level.
    pub(super) fn spill_if_short(&mut self, pending: &mut PendingStates) -> Result<()> {
        if !self.visited.storage.has_disk() {
            return Ok(());
        }
        if self.visited.archive.is_some() {
            self.propose_found()?;
        }
        let (store, thresholds) = (&self.visited.store, &self.visited.thresholds);
        let found = self.workers.iter().map(|worker| worker.found.words() + worker.inbox.misfits.len()).sum::<usize>();
        let stored = self.visited.stored + (found / store.record_words()) as u64;
        let is_full = stored >= self.cache.room.unwrap_or(thresholds.spilled_states);
        if stored < self.cache.next_check && !is_full {
            return Ok(());
        }
        let slice_words = thresholds.slice_words.min(self.visited.storage.sort_words);
        self.cache.next_check = stored + (slice_words / CHECK_SHARE / store.record_words()) as u64;
        match (self.cache.room, self.visited.archive.is_some()) {
            (None, _) if !is_full && !self.visited.is_short_of(0) => {}
            (_, false) => self.spill(pending)?,
            (Some(_), _) if self.visited.is_very_short() => self.spill(pending)?,
            (Some(_), _) if !is_full => {}
            (room, _) => {
                self.visited.store.clear();
                (self.visited.stored, self.cache) =
                    (0, CacheSize { room: room.or(Some(stored - stored / 8)), next_check: 0 });
            }
        }
        Ok(())
    }

    /// A store that changes its encoding may need room for all its states at their full width.
    pub(super) fn spill_before_conversion(&mut self) -> Result<()> {
        let (visited, inboxes) = (&self.visited, self.workers.iter().map(|worker| &worker.inbox));
        let bytes = visited.stored * ((visited.width.words() + INDEX_WORDS) * size_of::<u64>()) as u64;
        let may_convert = visited.archive.is_none() && visited.store.may_convert(inboxes, visited.stored);
        if may_convert && visited.is_short_of(bytes) { self.spill(&mut PendingStates::default()) } else { Ok(()) }
    }

    fn spill(&mut self, pending: &mut PendingStates) -> Result<()> {
        self.visited.archive(pending)?;
        self.propose_found()?;
        self.visited.drop_cache();
        self.cache = CacheSize::default();
        Ok(())
    }

    fn propose_found(&mut self) -> Result<()> {
        let found = self.take_found();
        self.visited.stored += self.count(&found);
        self.visited.propose(PendingStates::Records(found))?;
        let (archive, storage) = (self.visited.archive.as_mut().expect("there is an archive"), &self.visited.storage);
        self.workers
            .iter_mut()
            .try_for_each(|worker| archive.propose(&std::mem::take(&mut worker.inbox.misfits), storage))
    }
}
