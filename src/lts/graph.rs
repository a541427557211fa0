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
        edges.sort_unstable_by_key(|edge| edge.packed());
        edges.dedup();
        self.edges.append(edges);
        self.starts.push(self.edges.len());
    }

    /// With one edge for each visible event. Where there were several, it leads to a new state with a τ to each target.
    pub fn with_choices_as_taus(&self) -> Lts {
        let (mut graph, mut choices, mut edges) = (Lts::default(), Vec::new(), Vec::new());
        for state in self.states() {
            for same in self.edges(state).chunk_by(|left, right| left.event == right.event) {
                if same.len() == 1 || same[0].event == Event::TAU {
                    edges.extend_from_slice(same);
                } else {
                    edges.push(Edge { event: same[0].event, target: (self.state_count() + choices.len()) as u32 });
                    choices.push(same);
                }
            }
            graph.push_state(&mut edges);
        }
        for choice in choices {
            graph.push_state(&mut choice.iter().map(|edge| Edge::tau(edge.target)).collect());
        }
        graph
    }

    /// This graph with each event replaced.
    pub fn relabelled(&self, label: impl Fn(Event) -> Event) -> Lts {
        let (mut graph, mut row) = (Lts::default(), Vec::new());
        for state in self.states() {
            row.extend(self.edges(state).iter().map(|edge| Edge { event: label(edge.event), ..*edge }));
            graph.push_state(&mut row);
        }
        graph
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

    pub fn states(&self) -> std::ops::Range<u32> {
        0..self.state_count() as u32
    }

    /// The edges of `state` that are not τ.
    pub fn visible_edges(&self, state: u32) -> &[Edge] {
        let edges = self.edges(state);
        &edges[edges.partition_point(|edge| edge.event == Event::TAU)..]
    }

    pub fn tau_successors(&self, state: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        self.edges(state).iter().take_while(|edge| edge.event == Event::TAU).map(|edge| edge.target)
    }

    pub fn is_stable(&self, state: u32) -> bool {
        self.tau_successors(state).next().is_none()
    }

    pub fn has_edge(&self, state: u32, edge: Edge) -> bool {
        self.edges(state).binary_search(&edge).is_ok()
    }
}

impl Edge {
    pub fn tau(target: u32) -> Self {
        Edge { event: Event::TAU, target }
    }

    /// One number, in the order of the edges, which is quicker to compare.
    #[inline]
    pub fn packed(self) -> u64 {
        u64::from(self.event.0) << 32 | u64::from(self.target)
    }

    /// This edge, leading to the class of its target.
    pub fn to_class(self, classes: &[u32]) -> Self {
        Edge { event: self.event, target: classes[self.target as usize] }
    }
}
