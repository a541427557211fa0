//! A transition system in compressed sparse rows.

use crate::event::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    pub event: Event,
    pub target: u32,
}

/// States are numbered from 0, which is the initial one. Each state's edges are sorted and distinct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lts {
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Default for Lts {
    fn default() -> Self {
        Lts { starts: vec![0], edges: Vec::new() }
    }
}

impl Lts {
    /// Adds the next state. `edges` may come in any order, and is left empty for reuse.
    pub fn push_state(&mut self, edges: &mut Vec<Edge>) {
        edges.sort_unstable();
        edges.dedup();
        self.edges.append(edges);
        self.starts.push(self.edges.len());
    }

    pub fn state_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub fn edges(&self, state: u32) -> &[Edge] {
        &self.edges[self.starts[state as usize]..self.starts[state as usize + 1]]
    }
}
