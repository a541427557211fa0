//! A node whose edges are still being found. Operations only ever descend, so each level has one at a time.

use std::collections::VecDeque;

use super::forest::{Diagram, DiagramEdge, DiagramNodeId, Forest};
use super::weight::Weight;
use crate::error::Result;

const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub struct NodeDraft<W> {
    edges: Vec<DiagramEdge<W>>,
    /// By value, the place of its edge.
    places: Vec<u32>,
    /// The places of the edges that have changed since they were last taken, and for each edge whether it is there.
    changed: VecDeque<u32>,
    is_changed: Vec<bool>,
    /// The node from which it is being made, and the child from which rules are being fired. Neither is garbage.
    source: Option<DiagramNodeId>,
    taken: Option<DiagramNodeId>,
}

impl<W: Weight> NodeDraft<W> {
    pub fn begin(&mut self, source: DiagramNodeId) {
        debug_assert!(self.source.is_none() && self.edges.is_empty());
        self.source = Some(source);
    }

    pub fn nodes(&self) -> impl Iterator<Item = DiagramNodeId> {
        self.edges.iter().map(|edge| edge.child.node).chain(self.source).chain(self.taken)
    }

    /// Adds the states of `child` under `value`.
    #[inline]
    pub fn add(&mut self, forest: &mut Forest<W>, value: u32, child: Diagram<W>) -> Result<()> {
        if child.is_empty() {
            return Ok(());
        } else if self.places.len() <= value as usize {
            self.places.resize(value as usize + 1, ABSENT);
        }
        if self.places[value as usize] == ABSENT {
            self.places[value as usize] = self.edges.len() as u32;
            self.edges.push(DiagramEdge { value, child: Diagram::empty() });
            self.is_changed.push(false);
        }
        let place = self.places[value as usize];
        let own = &mut self.edges[place as usize].child;
        let union = forest.union(*own, child)?;
        if std::mem::replace(own, union) != union && !std::mem::replace(&mut self.is_changed[place as usize], true) {
            self.changed.push_back(place);
        }
        Ok(())
    }

    /// An edge that has changed since it was last taken.
    #[inline]
    pub fn take_changed(&mut self) -> Option<DiagramEdge<W>> {
        let place = self.changed.pop_front()? as usize;
        (self.is_changed[place], self.taken) = (false, Some(self.edges[place].child.node));
        Some(self.edges[place])
    }

    pub fn diagram(&mut self, forest: &mut Forest<W>, level: u32) -> Result<Diagram<W>> {
        self.edges.sort_unstable_by_key(|edge| edge.value);
        forest.diagram(level, &mut self.edges)
    }

    pub fn clear(&mut self) {
        self.edges.drain(..).for_each(|edge| self.places[edge.value as usize] = ABSENT);
        self.changed.clear();
        self.is_changed.clear();
        (self.source, self.taken) = (None, None);
    }
}
