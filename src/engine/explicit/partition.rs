//! A search that is divided among the processes of a cluster. Each state belongs to the one that its hash names.
//!
//! All processes make the same search until it is wide enough to divide, and go on doing the same in all but the states
//! that they store and expand. In particular each prepares every state that any finds unready, in one order. So they
//! agree on the numbers in a packed state without a word about them. Every round carries a digest of what they must have
//! in common, and so a process that has strayed ends the check.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::out_of;
use super::store::hash;
use crate::cluster::Peers;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::machine::Width;

/// A process may send so many rounds before it waits for the first of them. That bounds what is in flight.
const LAG: usize = 4;
/// It has nothing in common with the hashes of the store, whose tables would otherwise fill unevenly.
const OWNER_FACTOR: u64 = 0xC2B2_AE3D_27D4_EB4F;

/// What a process says of itself in a round of [`StatePartition::exchange`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sending {
    More,
    /// With a flag that all are to see.
    Done(bool),
}

/// The kinds of round, which must not be taken for each other.
enum RoundKind {
    Exchange,
    Gather,
    Words,
}

#[derive(Clone)]
pub struct StatePartition<'a> {
    peers: &'a Peers,
    limits: Limits,
    /// Every process has the whole of this level, and of those before it.
    pub shared_depth: usize,
    digest: u64,
}

impl<'a> StatePartition<'a> {
    pub fn new(peers: &'a Peers, limits: Limits, shared_depth: usize) -> Self {
        StatePartition { peers, limits, shared_depth, digest: 0 }
    }

    pub fn processes(&self) -> usize {
        self.peers.count()
    }

    pub fn index(&self) -> usize {
        self.peers.index
    }

    /// No later round counts unless all processes have come here with the same `facts`.
    pub fn agree_on(&mut self, facts: impl IntoIterator<Item = u64>) {
        self.digest = hash([self.digest].into_iter().chain(facts));
    }

    fn tag(&self, kind: RoundKind) -> u64 {
        self.digest.wrapping_add(kind as u64)
    }

    /// The others cannot go on without this process, so they are told of a limit that it has met.
    pub fn report<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| {
            if let Error::Limit(limit, _) = error {
                self.peers.leave(*limit, &error.diagnostic().message);
            }
        })
    }

    #[inline(always)]
    fn owner(state: &[u64], processes: usize) -> usize {
        let mix = |mixed: u64, word: &u64| (mixed.rotate_left(u32::BITS) ^ word).wrapping_mul(OWNER_FACTOR);
        (((state.iter().fold(0, mix) >> u32::BITS) * processes as u64) >> u32::BITS) as usize
    }

    /// Makes `own` those of `states` that belong to this process.
    pub fn select(&self, states: &[u64], words: usize, own: &mut Vec<u64>) {
        own.clear();
        own.extend(
            states.chunks_exact(words).filter(|state| Self::owner(state, self.processes()) == self.index()).flatten(),
        );
    }

    /// Appends each of `rows` to the part for the owner of its state, which is its first so many words.
    #[inline(never)]
    pub fn split<W: Width>(&self, (width, state_words): (W, W), rows: &[u64], parts: &mut Vec<Vec<u64>>) {
        let processes = self.processes();
        parts.resize(processes, Vec::new());
        for row in rows.chunks_exact(width.words()).map(|row| &row[..width.words()]) {
            parts[Self::owner(&row[..state_words.words()], processes)].extend_from_slice(row);
        }
    }

    /// Sends each process its part, and gives some that have come. Once all are done and nothing is in flight, it also
    /// says whether any has raised its flag. Until then it must be called again.
    pub fn exchange(&self, mut parts: Vec<Vec<u64>>, own: Sending) -> Result<(Vec<Vec<u64>>, Option<bool>)> {
        let (tag, processes) = (self.tag(RoundKind::Exchange), self.processes());
        let (status, lag) = if let Sending::Done(flag) = own { (1 + u64::from(flag), 0) } else { (0, LAG) };
        parts.resize(processes, Vec::new());
        parts.iter_mut().for_each(|part| part.push(status));
        self.peers.send(tag, parts);
        // Every process waits for the first round in which all are done, so none sends one after it.
        let mut arrived = self.peers.receive(tag, lag, &self.limits).map_err(out_of)?;
        let statuses: Vec<u64> = arrived.iter_mut().filter_map(Vec::pop).collect();
        let last = statuses.rchunks(processes).next().filter(|last| !last.contains(&0));
        Ok((arrived, last.map(|last| last.contains(&2))))
    }

    /// The words of each process, the first process's first.
    pub fn gather_words(&self, own: &[u64]) -> Result<Vec<Vec<u64>>> {
        self.peers.send(self.tag(RoundKind::Words), vec![own.to_vec(); self.processes()]);
        self.peers.receive(self.tag(RoundKind::Words), 0, &self.limits).map_err(out_of)
    }

    /// The same for any value.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        self.peers.gather(self.tag(RoundKind::Gather), own, &self.limits).map_err(out_of)
    }
}

/// The value of each process, of which there may be only this one.
pub fn gather<T: Serialize + DeserializeOwned>(partition: Option<&StatePartition>, own: T) -> Result<Vec<T>> {
    partition.map_or(Ok(None), |partition| partition.gather(&own).map(Some)).map(|all| all.unwrap_or_else(|| vec![own]))
}
