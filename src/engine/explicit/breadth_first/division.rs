//! When a search is divided among the processes of a cluster, and what they tell each other after each level.

use serde::{Deserialize, Serialize};

use super::Frontier;
use crate::engine::explicit::disk::Tape;
use crate::engine::explicit::partition::StatePartition;
use crate::engine::explicit::product::{Product, Scratch};
use crate::engine::explicit::store::hash;
use crate::error::Result;
use crate::machine::Width;
use crate::property::Flaw;

/// How one process stands after a level.
#[derive(Serialize, Deserialize)]
struct LevelSummary {
    size: u64,
    flawed: Option<(Flaw, Vec<u64>)>,
    transitions: u64,
    reduction_work: u64,
    stopped: bool,
    furthest: u32,
    latency: Option<u32>,
    overlapping_triggers: bool,
}

impl<W: Width> Frontier<'_, W> {
    /// Each level costs the cluster two barriers. So until the levels are wide, every process searches all of them.
    pub(super) fn divide_if_wide(&mut self, product: &Product) -> Result<()> {
        let (visited, depth) = (&self.visited, self.depth());
        let Some(peers) = self.task.peers.filter(|peers| visited.partition.is_none() && !peers.has_left()) else {
            return Ok(());
        };
        if self.statistics.states / (depth as u64 + 1) < visited.thresholds.divided_level {
            return Ok(());
        }
        let mut partition = StatePartition::new(peers, visited.storage.limits.clone(), depth);
        let (words, mut own, mut sum) = (visited.width.words(), Vec::new(), 0u64);
        let mut tape = Tape::new(&visited.storage, words);
        let kept = self.visited.drain(std::mem::take(&mut self.level), &mut |states| {
            sum = states.chunks_exact(words).fold(sum, |sum, state| sum.wrapping_add(hash(state.iter().copied())));
            partition.select(states, words, &mut own);
            tape.extend(&own)
        });
        partition.agree_on([sum, self.statistics.states, self.statistics.transitions, product.digest()]);
        // The first process alone keeps the counts so far, which all have.
        for worker in self.workers.iter_mut().filter(|_| peers.index > 0) {
            (worker.transitions, *worker.scratch.reduction_work_mut()) = (0, 0);
        }
        (self.level, self.visited.partition) = (tape.into(), Some(partition));
        kept
    }

    /// Given this process's part of the next level, the size of all of it, and the least flawed state of the last.
    pub(super) fn total(&mut self, size: u64, product: &Product) -> Result<(u64, Option<Vec<u64>>)> {
        let flawed = self.workers.iter_mut().filter_map(|worker| worker.flawed.take()).min();
        self.statistics.transitions = self.workers.iter().map(|worker| worker.transitions).sum();
        let Some(partition) = &mut self.visited.partition else { return Ok((size, flawed.map(|(_, state)| state))) };
        let own = || self.workers.iter().map(|worker| &worker.scratch);
        let summary = LevelSummary {
            size,
            flawed,
            transitions: self.statistics.transitions,
            reduction_work: own().map(Scratch::reduction_work).sum(),
            stopped: own().any(|scratch| scratch.stopped),
            furthest: own().map(|scratch| scratch.furthest).max().unwrap_or(0),
            latency: own().filter_map(|scratch| scratch.latency).max(),
            overlapping_triggers: own().any(|scratch| scratch.overlapping_triggers),
        };
        let (all, remote) = (partition.gather(&summary)?, &mut self.remote);
        for other in &all {
            (remote.furthest, remote.latency) =
                (remote.furthest.max(other.furthest), remote.latency.max(other.latency));
            remote.stopped |= other.stopped;
            remote.overlapping_triggers |= other.overlapping_triggers;
        }
        *remote.reduction_work_mut() = all.iter().map(|it| it.reduction_work).sum::<u64>() - summary.reduction_work;
        self.statistics.transitions = all.iter().map(|it| it.transitions).sum();
        let size = all.iter().map(|it| it.size).sum();
        let flawed = all.into_iter().filter_map(|it| it.flawed).min().map(|(_, state)| state);
        partition.agree_on([size, self.statistics.transitions]);
        if size == 0 || flawed.is_some() {
            partition.agree_on([product.digest()]);
            partition.gather(&())?;
        }
        Ok((size, flawed))
    }
}
