//! Shared, sparse, quasi-reduced multi-valued decision diagrams, with a weight on each edge.
//!
//! Every path passes through every level, from the top down to 1, and spells out one state. With distances for weights
//! these are the EV+MDDs of Ciardo and Siminiceanu ("Using edge-valued decision diagrams for symbolic generation of
//! shortest paths", 2002): the least weight among a node's edges is zero, which makes the form canonical.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};
use smallvec::SmallVec;

use super::relations::Relation;
use super::weight::Weight;
use crate::error::{Error, Result};
use crate::ids::ids;
use crate::limits::{Limit, Limits};
use crate::stack::with_stack;

const WORK_BETWEEN_POLLS: u64 = 1 << 12;
/// Garbage is collected when the forest is this many times as large as the last collection left it.
const GROWTH_FACTOR: usize = 4;

ids!(DiagramNodeId);

impl DiagramNodeId {
    /// No state. It belongs to every level, and no edge leads to it.
    pub const EMPTY: DiagramNodeId = DiagramNodeId(0);
    /// The end of every path, at level 0.
    pub const END: DiagramNodeId = DiagramNodeId(1);
}

/// A set of states. `weight` is the least of any of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Diagram<W> {
    pub weight: W,
    pub node: DiagramNodeId,
}

impl<W: Weight> Diagram<W> {
    pub fn of(node: DiagramNodeId) -> Self {
        Diagram { weight: W::default(), node }
    }

    pub fn empty() -> Self {
        Diagram::of(DiagramNodeId::EMPTY)
    }

    pub fn is_empty(self) -> bool {
        self.node == DiagramNodeId::EMPTY
    }

    pub fn plus(self, weight: W) -> Self {
        if self.is_empty() { self } else { Diagram { weight: self.weight.plus(weight), ..self } }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DiagramEdge<W> {
    pub value: u32,
    pub child: Diagram<W>,
}

pub type DiagramEdges<W> = SmallVec<[DiagramEdge<W>; 8]>;

#[derive(Clone, Copy, Default)]
struct DiagramNode<W> {
    start: u32,
    len: u32,
    level: u32,
    /// The greatest weight of any of its states.
    greatest: W,
    /// Whether no rule that lies wholly at or below its level adds a state to it, or lowers a weight.
    is_saturated: bool,
}

/// An operation on one node, by which its result is remembered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DiagramOperation {
    Fire(Relation),
    Image(Relation),
    Without(Relation),
    LeadingTo(Relation, DiagramNodeId),
    Difference(DiagramNodeId),
}

pub struct Forest<W> {
    nodes: Vec<DiagramNode<W>>,
    edges: Vec<DiagramEdge<W>>,
    unique: HashTable<DiagramNodeId>,
    free: Vec<DiagramNodeId>,
    unions: HashMap<(DiagramNodeId, Diagram<W>), DiagramNodeId>,
    pub results: HashMap<(DiagramOperation, DiagramNodeId), Diagram<W>>,
    /// The least size at which garbage is collected, and the size at which it next will be.
    least_size: usize,
    next_collection: usize,
    /// In edges visited.
    pub work: u64,
    next_poll: u64,
    limits: Limits,
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the decision diagrams".into())
}

fn hash<W: Weight>(edges: &[DiagramEdge<W>]) -> u64 {
    FixedState::default().hash_one(edges)
}

impl<W> DiagramNode<W> {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl<W: Weight> Forest<W> {
    pub fn new(limits: &Limits, least_size: usize) -> Self {
        let (edges, unique, free, unions, results, work, next_poll) = Default::default();
        let nodes = vec![DiagramNode { is_saturated: true, ..DiagramNode::default() }; 2];
        let (next_collection, limits) = (least_size, limits.clone());
        Forest { nodes, edges, unique, free, unions, results, least_size, next_collection, work, next_poll, limits }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work as u64;
        if self.work < self.next_poll {
            return Ok(());
        }
        self.next_poll = self.work + WORK_BETWEEN_POLLS;
        self.limits.poll().map_err(out_of)
    }

    #[inline]
    pub fn level(&self, node: DiagramNodeId) -> u32 {
        self.nodes[node.index()].level
    }

    /// Ascending by value.
    #[inline]
    pub fn edges(&self, node: DiagramNodeId) -> &[DiagramEdge<W>] {
        &self.edges[self.nodes[node.index()].range()]
    }

    #[inline]
    pub fn child(&self, node: DiagramNodeId, value: u32) -> Diagram<W> {
        let edges = self.edges(node);
        edges.binary_search_by_key(&value, |edge| edge.value).map_or(Diagram::empty(), |at| edges[at].child)
    }

    #[inline]
    pub fn is_saturated(&self, node: DiagramNodeId) -> bool {
        self.nodes[node.index()].is_saturated
    }

    pub fn mark_saturated(&mut self, node: DiagramNodeId) {
        self.nodes[node.index()].is_saturated = true;
    }

    /// The diagram with these edges, which are ascending and lead to no empty child.
    pub fn diagram(&mut self, level: u32, edges: &mut [DiagramEdge<W>]) -> Result<Diagram<W>> {
        debug_assert!(edges.is_sorted_by(|a, b| a.value < b.value));
        debug_assert!(edges.iter().all(|edge| !edge.child.is_empty() && self.level(edge.child.node) + 1 == level));
        let Some(weight) = edges.iter().map(|edge| edge.child.weight).min() else { return Ok(Diagram::empty()) };
        edges.iter_mut().for_each(|edge| edge.child.weight = edge.child.weight.minus(weight));
        self.spend(1 + edges.len())?;
        let hashed = hash(edges);
        let node = match self.unique.find(hashed, |&node| self.edges(node) == edges) {
            Some(&node) => node,
            None => self.add_node(level, edges, hashed)?,
        };
        Ok(Diagram { weight, node })
    }

    fn add_node(&mut self, level: u32, edges: &[DiagramEdge<W>], hashed: u64) -> Result<DiagramNodeId> {
        let end = u32::try_from(self.edges.len() + edges.len() + 2).map_err(|_| out_of(Limit::Capacity))? - 2;
        let greatest =
            edges.iter().map(|edge| edge.child.weight.plus(self.nodes[edge.child.node.index()].greatest)).max();
        let (len, greatest) = (edges.len() as u32, greatest.unwrap_or_default());
        if !greatest.fits() {
            return Err(Error::too_many("the length of a shortest run"));
        }
        let id = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(DiagramNode::default());
            DiagramNodeId(self.nodes.len() as u32 - 1)
        });
        self.nodes[id.index()] = DiagramNode { start: end - len, len, level, greatest, is_saturated: false };
        self.edges.extend_from_slice(edges);
        self.unique.insert_unique(hashed, id, |node| hash(&self.edges[self.nodes[node.index()].range()]));
        Ok(id)
    }

    /// The states of either, each with the lesser of its weights.
    pub fn union(&mut self, a: Diagram<W>, b: Diagram<W>) -> Result<Diagram<W>> {
        let (first, second) = if (a.weight, a.node) <= (b.weight, b.node) { (a, b) } else { (b, a) };
        if first.is_empty() {
            return Ok(second);
        } else if second.is_empty() || first.node == second.node {
            return Ok(first);
        }
        let key = (first.node, Diagram { weight: second.weight.minus(first.weight), ..second });
        let node = match self.unions.get(&key) {
            Some(&node) => node,
            None => {
                let node = with_stack(|| self.merge(key.0, key.1))?;
                self.unions.insert(key, node);
                node
            }
        };
        self.nodes[node.index()].is_saturated |= self.is_saturated(a.node) && self.is_saturated(b.node);
        Ok(Diagram { node, ..first })
    }

    fn merge(&mut self, a: DiagramNodeId, mut b: Diagram<W>) -> Result<DiagramNodeId> {
        // Each difference of weights would be worked out apart, and there can be exponentially many.
        if b.weight > self.nodes[a.index()].greatest {
            b = self.difference(b, a)?;
            if b.is_empty() {
                return Ok(a);
            }
        }
        let (mut left, mut right) = (self.nodes[a.index()].range(), self.nodes[b.node.index()].range());
        let mut edges = DiagramEdges::new();
        while let Some(value) =
            [&left, &right].iter().filter(|it| !it.is_empty()).map(|it| self.edges[it.start].value).min()
        {
            let take = |range: &mut Range<usize>| {
                let is_next = range.start < range.end && self.edges[range.start].value == value;
                range.start += usize::from(is_next);
                if is_next { self.edges[range.start - 1].child } else { Diagram::empty() }
            };
            let (own, other) = (take(&mut left), take(&mut right));
            edges.push(DiagramEdge { value, child: self.union(own, other.plus(b.weight))? });
        }
        Ok(self.diagram(self.level(a), &mut edges)?.node)
    }

    fn size(&self) -> usize {
        self.edges.len() + self.unions.len() + self.results.len()
    }

    #[inline]
    pub fn is_due_for_collection(&self) -> bool {
        self.size() >= self.next_collection
    }

    /// Frees every node that `roots` do not reach. The others keep their numbers.
    pub fn collect(&mut self, roots: impl Iterator<Item = DiagramNodeId>) -> Result<()> {
        self.spend(self.size() / GROWTH_FACTOR)?;
        let (mut is_live, mut pending) = (vec![false; self.nodes.len()], Vec::from_iter(roots));
        pending.extend([DiagramNodeId::EMPTY, DiagramNodeId::END]);
        let mut kept = Vec::new();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_live[node.index()], true) {
                let start = kept.len();
                kept.extend_from_slice(self.edges(node));
                pending.extend(kept[start..].iter().map(|edge| edge.child.node));
                self.nodes[node.index()].start = start as u32;
            }
        }
        let is_live = |node: DiagramNodeId| is_live[node.index()];
        self.edges = kept;
        self.free = (0..self.nodes.len() as u32).rev().map(DiagramNodeId).filter(|&node| !is_live(node)).collect();
        self.unique.retain(|&mut node| is_live(node));
        self.unions.retain(|&(a, b), &mut union| [a, b.node, union].into_iter().all(is_live));
        self.results.retain(|&(operation, node), result| {
            let other = match operation {
                DiagramOperation::LeadingTo(_, other) | DiagramOperation::Difference(other) => other,
                _ => node,
            };
            [node, other, result.node].into_iter().all(is_live)
        });
        self.next_collection = self.least_size.max(self.size() * GROWTH_FACTOR);
        Ok(())
    }
}
