//! Questions about a diagram as a set of states, and operations that involve no rule.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use num_bigint::BigUint;

use super::forest::{Diagram, DiagramEdge, DiagramEdges, DiagramNodeId, DiagramOperation, Forest};
use super::weight::Weight;
use crate::error::Result;
use crate::stack::with_stack;

/// The value at each level. That at level 0 is unused.
pub type Valuation = Vec<u32>;

/// How large a diagram is, and how many states it stands for.
#[derive(Clone, Default)]
pub struct Census {
    pub nodes: u64,
    pub edges: u64,
    pub states: BigUint,
}

impl<W: Weight> Forest<W> {
    pub fn singleton(&mut self, state: &[u32]) -> Result<Diagram<W>> {
        let mut levels = (0..).zip(state).skip(1);
        levels.try_fold(Diagram::of(DiagramNodeId::END), |child, (level, &value)| {
            self.diagram(level, &mut [DiagramEdge { value, child }])
        })
    }

    /// The first state of least weight in a diagram that is not empty.
    pub fn nearest(&self, mut node: DiagramNodeId) -> Valuation {
        let mut state = vec![0; self.level(node) as usize + 1];
        while let Some(edge) = self.edges(node).iter().min_by_key(|edge| edge.child.weight) {
            state[self.level(node) as usize] = edge.value;
            node = edge.child.node;
        }
        state
    }

    /// It goes level by level, since the counts of all levels at once could fill the memory.
    pub fn census(&mut self, set: Diagram<W>) -> Result<Census> {
        let (mut census, mut paths) = (Census::default(), IndexMap::from([(set.node, BigUint::from(1u8))]));
        while !paths.is_empty() {
            for (node, count) in std::mem::take(&mut paths) {
                for edge in self.edges(node) {
                    *paths.entry(edge.child.node).or_default() += &count;
                }
                census.nodes += 1;
                census.edges += self.edges(node).len() as u64;
                self.spend(self.edges(node).len())?;
                if node == DiagramNodeId::END {
                    census.states = count;
                }
            }
        }
        Ok(census)
    }

    /// Each level with each value that some state has there, from the top down.
    pub fn values(&mut self, set: Diagram<W>) -> Result<IndexSet<(u32, u32)>> {
        let (mut values, mut nodes) = (IndexSet::new(), IndexSet::from([set.node]));
        while !nodes.is_empty() {
            for node in std::mem::take(&mut nodes) {
                values.extend(self.edges(node).iter().map(|edge| (self.level(node), edge.value)));
                nodes.extend(self.edges(node).iter().map(|edge| edge.child.node));
                self.spend(self.edges(node).len())?;
            }
        }
        Ok(values)
    }

    /// The states whose value at `level` is `wanted`.
    pub fn select(&mut self, set: Diagram<W>, level: u32, wanted: impl Fn(u32) -> bool) -> Result<Diagram<W>> {
        self.select_remembering(set, (level, &wanted), &mut HashMap::new())
    }

    fn select_remembering(
        &mut self,
        set: Diagram<W>,
        test @ (level, wanted): (u32, &impl Fn(u32) -> bool),
        known: &mut HashMap<DiagramNodeId, Diagram<W>>,
    ) -> Result<Diagram<W>> {
        if let Some(selected) = known.get(&set.node) {
            return Ok(selected.plus(set.weight));
        }
        let is_tested = self.level(set.node) == level;
        let selected = self.map_children(set.node, |this, edge| match is_tested {
            true => Ok(if wanted(edge.value) { edge.child } else { Diagram::empty() }),
            false => this.select_remembering(edge.child, test, known),
        })?;
        known.insert(set.node, selected);
        Ok(selected.plus(set.weight))
    }

    /// The states of `set` that are not in `other`.
    pub fn difference(&mut self, set: Diagram<W>, other: DiagramNodeId) -> Result<Diagram<W>> {
        if set.is_empty() || set.node == other {
            return Ok(Diagram::empty());
        } else if other == DiagramNodeId::EMPTY {
            return Ok(set);
        }
        let key = (DiagramOperation::Difference(other), set.node);
        if let Some(left) = self.results.get(&key) {
            return Ok(left.plus(set.weight));
        }
        let left =
            self.map_children(set.node, |this, edge| this.difference(edge.child, this.child(other, edge.value).node))?;
        self.results.insert(key, left);
        Ok(left.plus(set.weight))
    }

    fn map_children(
        &mut self,
        node: DiagramNodeId,
        mut map: impl FnMut(&mut Self, DiagramEdge<W>) -> Result<Diagram<W>>,
    ) -> Result<Diagram<W>> {
        let mut edges = DiagramEdges::from_slice(self.edges(node));
        self.spend(edges.len())?;
        with_stack(|| edges.iter_mut().try_for_each(|edge| map(self, *edge).map(|child| edge.child = child)))?;
        edges.retain(|edge| !edge.child.is_empty());
        self.diagram(self.level(node), &mut edges)
    }
}
