//! How a search is to go, and how far it has come.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// How much a search visited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Pairs of a specification node and an implementation state, or zones.
    pub states: u64,
    /// Transitions followed.
    pub transitions: u64,
    /// Breadth-first levels.
    pub depth: u64,
}

impl Statistics {
    /// Adds what a search on the side visited.
    pub(crate) fn include(&mut self, other: Statistics) {
        self.states += other.states;
        self.transitions += other.transitions;
    }
}

/// The order in which a search visits states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum SearchOrder {
    /// Breadth first, with a brief look ahead each time that a large search has grown fourfold.
    #[default]
    Auto,
    /// Breadth first alone, so that a counterexample has as few steps as can be.
    Breadth,
    /// Depth first, on one thread, for faults that lie deep.
    Depth,
}

/// What a check is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Evaluating, compressing and building machines.
    #[default]
    Compiling,
    /// Visiting states.
    Searching,
    /// Looking for divergences and other loops among the states visited.
    FindingCycles,
    /// Rebuilding and replaying a counterexample.
    Explaining,
}

/// The state of the check that is running.
#[derive(Debug, Default)]
pub struct Progress {
    search: Mutex<(Phase, Statistics)>,
    workers: AtomicUsize,
    worker_bytes: AtomicU64,
}

impl Progress {
    /// The phase, and the figures so far.
    pub fn get(&self) -> (Phase, Statistics) {
        *self.search.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many workers share the check, and the bytes of memory that they use between them.
    pub fn workers(&self) -> (usize, u64) {
        (self.workers.load(Relaxed), self.worker_bytes.load(Relaxed))
    }

    pub(crate) fn set_workers(&self, count: usize, bytes: u64) {
        self.workers.store(count, Relaxed);
        self.worker_bytes.store(bytes, Relaxed);
    }

    pub(crate) fn set(&self, phase: Phase, statistics: Statistics) {
        *self.search.lock().unwrap_or_else(PoisonError::into_inner) = (phase, statistics);
    }
}
