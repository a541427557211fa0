//! One thread's part in expanding a level: successors go to the store, or to the process that owns them.

use crate::engine::explicit::out_of;
use crate::engine::explicit::partition::StatePartition;
use crate::engine::explicit::product::{Product, Scratch};
use crate::engine::explicit::store::{Decoder, Inbox, LevelRecords, StateStore};
use crate::error::Result;
use crate::limits::Limits;
use crate::machine::Width;
use crate::property::{Flaw, Halt};

/// Successors are moved to the inbox whenever there are this many words of them.
const POST_WORDS: usize = 1024;

/// What the workers share while they fill a level.
pub struct Round<'a, W> {
    pub width: W,
    pub product: &'a Product<'a>,
    pub store: &'a StateStore<W>,
    pub partition: Option<&'a StatePartition<'a>>,
    pub limits: &'a Limits,
    pub depth: u32,
    pub inbox_words: usize,
}

#[derive(Default)]
pub struct LevelWorker {
    pub scratch: Scratch,
    decoder: Decoder,
    pub inbox: Inbox,
    /// For each process, the successors that are to be sent to it.
    pub outboxes: Vec<Vec<u64>>,
    /// Its share of the next level.
    pub found: LevelRecords,
    pub unready: Vec<u64>,
    pub flawed: Option<(Flaw, Vec<u64>)>,
    pub transitions: u64,
}

impl LevelWorker {
    pub fn expand_records<W: Width>(&mut self, round: &Round<W>, records: &[u64]) -> Result<()> {
        let mut decoder = std::mem::take(&mut self.decoder);
        let result = self.expand_states(round, round.store.decode(records, &mut decoder));
        self.decoder = decoder;
        result
    }

    #[inline(never)]
    pub fn expand_states<W: Width>(&mut self, round: &Round<W>, states: &[u64]) -> Result<()> {
        let Round { width, product, .. } = *round;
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

    /// Takes in states that another process has found.
    pub fn accept<W: Width>(&mut self, round: &Round<W>, states: &[u64]) -> Result<()> {
        round.store.post(&mut self.inbox, states).map_err(out_of)?;
        self.insert_if_full(round)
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

    /// Moves the successors to the inbox and the outboxes.
    fn post<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        let successors = &mut self.scratch.successors;
        successors.check()?;
        self.transitions += successors.events.len() as u64;
        if let Some(partition) = round.partition {
            partition.split((round.width, round.width), &successors.targets, &mut self.outboxes);
            let own = &mut self.outboxes[partition.index()];
            round.store.post(&mut self.inbox, own).map_err(out_of)?;
            own.clear();
        } else {
            round.store.post(&mut self.inbox, &successors.targets).map_err(out_of)?;
        }
        if successors.targets.len() > 16 * POST_WORDS {
            round.limits.poll().map_err(out_of)?;
        }
        successors.clear();
        self.insert_if_full(round)
    }

    fn insert_if_full<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        if self.inbox.words() >= round.inbox_words { self.insert(round) } else { Ok(()) }
    }

    fn insert<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        round.store.absorb(&mut self.inbox, &mut self.found, round.depth).map_err(out_of)
    }

    /// Whether it has successors that are neither in the store nor in an outbox.
    pub fn holds_states(&self) -> bool {
        self.inbox.words() > 0 || !self.scratch.successors.events.is_empty()
    }

    pub fn finish<W: Width>(&mut self, round: &Round<W>) -> Result<()> {
        self.post(round)?;
        self.insert(round)
    }
}

/// Empties the outboxes of all threads into one part for each process.
pub fn outgoing_parts<'w>(outboxes: impl Iterator<Item = &'w mut Vec<Vec<u64>>>) -> Vec<Vec<u64>> {
    let mut parts = Vec::<Vec<u64>>::new();
    for outboxes in outboxes {
        parts.resize(parts.len().max(outboxes.len()), Vec::new());
        for (part, outbox) in parts.iter_mut().zip(outboxes).filter(|(_, outbox)| !outbox.is_empty()) {
            if part.is_empty() {
                *part = std::mem::replace(outbox, Vec::with_capacity(outbox.len() + outbox.len() / 4));
            } else {
                part.append(outbox);
            }
        }
    }
    parts
}
