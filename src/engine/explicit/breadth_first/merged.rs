//! The sorted states of all processes, as one sorted stream that each of them reads.

use crate::engine::explicit::disk::SortedRows;
use crate::engine::explicit::partition::StatePartition;
use crate::error::Result;

/// A process sends more of its states when the others hold fewer words of them than this.
const QUEUED_WORDS: usize = 1 << 12;

pub struct MergedStates<'a> {
    partition: Option<StatePartition<'a>>,
    words: usize,
    own: SortedRows,
    queues: Vec<StateQueue>,
}

/// What has come from one process, and has not been handed on.
#[derive(Clone, Default)]
struct StateQueue {
    states: Vec<u64>,
    is_last: bool,
}

impl StateQueue {
    fn is_due(&self) -> bool {
        !self.is_last && self.states.len() < QUEUED_WORDS
    }
}

impl<'a> MergedStates<'a> {
    pub fn new(partition: Option<StatePartition<'a>>, words: usize, own: SortedRows) -> Self {
        let queues = vec![StateQueue::default(); partition.as_ref().map_or(0, StatePartition::processes)];
        MergedStates { partition, words, own, queues }
    }

    /// Appends the next few states, and says whether there were any.
    pub fn append_to(&mut self, out: &mut Vec<u64>) -> Result<bool> {
        let Some(partition) = &self.partition else {
            return Ok(self.own.next_rows()?.inspect(|states| out.extend_from_slice(states)).is_some());
        };
        if self.queues.iter().any(StateQueue::is_due) {
            let own = if self.queues[partition.index()].is_due() { self.own.next_rows()? } else { None };
            for (queue, mut part) in self.queues.iter_mut().zip(partition.gather_words(own.unwrap_or_default())?) {
                queue.is_last |= queue.is_due() && part.is_empty();
                queue.states.append(&mut part);
            }
        }
        let taken = self.take_least();
        let mut states: Vec<&[u64]> = taken.chunks_exact(self.words).collect();
        states.sort_unstable();
        out.extend(states.into_iter().flatten());
        Ok(!taken.is_empty())
    }

    /// The states that come before all that have yet to arrive.
    fn take_least(&mut self) -> Vec<u64> {
        let (words, open) = (self.words, self.queues.iter().filter(|queue| !queue.is_last));
        let bound = open.map(|queue| &queue.states[queue.states.len() - words..]).min().map(<[u64]>::to_vec);
        let is_least = |state: &&[u64]| bound.as_deref().is_none_or(|bound| *state <= bound);
        let mut taken = Vec::new();
        for StateQueue { states, .. } in &mut self.queues {
            let count = states.chunks_exact(words).take_while(is_least).count();
            taken.extend(states.drain(..count * words));
        }
        taken
    }
}
