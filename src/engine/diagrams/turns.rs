//! Shares out the work among several explorations, of which any one may be far faster than the rest.
//!
//! The one that has found most states gets the most. None is ever given up, so a poor guess costs a constant factor.

use super::EDGE_COST;
use super::exploration::SymbolicExploration;
use super::weight::Weight;
use crate::engine::{Phase, Statistics, Task};

/// Each exploration gets half the work of the one that has found more, down to a share that is so often halved.
const MOST_HALVINGS: usize = 3;

pub struct ExplorationTurns<W> {
    pub explorations: Vec<SymbolicExploration<W>>,
    /// The work of a first turn. Each later one is as long as all that its exploration has had.
    first_turn: u64,
    /// That which is not counted by any of the explorations.
    other_work: u64,
}

impl<W: Weight> ExplorationTurns<W> {
    pub fn new(explorations: Vec<SymbolicExploration<W>>, first_turn: u64, earlier_work: u64) -> Self {
        ExplorationTurns { explorations, first_turn, other_work: earlier_work }
    }

    pub fn work(&self) -> u64 {
        self.other_work + self.explorations.iter().map(SymbolicExploration::work).sum::<u64>()
    }

    /// The exploration whose turn it is, and its work, unless the `budget` is spent.
    pub fn next(&mut self, budget: u64) -> Option<(&mut SymbolicExploration<W>, u64)> {
        let (work, explorations) = (self.work(), &mut self.explorations);
        let left = (budget / EDGE_COST).checked_sub(work)?;
        if let Some(complete) = explorations.iter().position(|exploration| exploration.is_complete) {
            *explorations = vec![explorations.swap_remove(complete)];
            self.other_work = work - explorations[0].work();
        }
        let mut ranking: Vec<usize> = (0..explorations.len()).collect();
        ranking.sort_by(|&a, &b| explorations[b].census.states.cmp(&explorations[a].census.states));
        let weighed = |&(rank, &number): &(usize, &usize)| explorations[number].work() << rank.min(MOST_HALVINGS);
        let (_, &number) = ranking.iter().enumerate().min_by_key(weighed)?;
        let exploration = &mut explorations[number];
        let turn = exploration.work().max(self.first_turn).min(left).max(1);
        Some((exploration, turn))
    }

    pub fn leader(&self) -> &SymbolicExploration<W> {
        let key = |exploration: &&SymbolicExploration<W>| (exploration.is_complete, exploration.census.states.clone());
        self.explorations.iter().max_by_key(key).expect("there is an exploration")
    }

    pub fn report(&self, task: Task, phase: Phase, statistics: &mut Statistics) {
        *statistics = Statistics { states: self.leader().census.nodes, transitions: self.work(), depth: 0 };
        task.progress.set(phase, *statistics);
    }
}
