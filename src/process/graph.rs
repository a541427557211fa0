//! Processes that are given by a transition system and no longer by syntax: computed compressions.

use super::{Reading, Semantics};
use crate::eval::{Compression, Result, Term, TermId};
use crate::lts::{Edge, Lts};

/// Computes a compression of a term, and returns the settled term that stands for the result.
pub type Compressor = fn(&mut Semantics, Compression, TermId, Reading) -> Result<TermId>;

/// A transition system whose states are found as they are asked for. State 0 is the initial one.
pub trait LazyGraph {
    fn edges(&mut self, semantics: &mut Semantics, state: u32) -> Result<Vec<Edge>>;
}

pub enum GraphBody {
    Explicit(Lts),
    /// Empty only while it is being asked for edges.
    Lazy(Option<Box<dyn LazyGraph>>),
}

pub struct Graph {
    pub compression: Compression,
    /// The term that was compressed, not yet settled, and how it was read.
    pub source: TermId,
    pub reading: Reading,
    pub body: GraphBody,
}

impl Semantics {
    /// Keeps a graph, and returns its initial state.
    pub fn add_graph(&mut self, graph: Graph) -> TermId {
        self.graphs.push(graph);
        self.evaluator.intern(Term::Graph { graph: self.graphs.len() as u32 - 1, state: 0 })
    }

    pub fn graph(&self, graph: u32) -> &Graph {
        &self.graphs[graph as usize]
    }

    /// A compression is worth its cost even when it is met while a leaf is expanded in advance, so it uses no fuel then.
    pub(super) fn compress(&mut self, compression: Compression, term: TermId, reading: Reading) -> Result<TermId> {
        if self.charges_compressions {
            return (self.compressor)(self, compression, term, reading);
        }
        let fuel = self.evaluator.set_fuel(None);
        let compressed = (self.compressor)(self, compression, term, reading);
        self.evaluator.set_fuel(fuel);
        compressed
    }

    pub(super) fn graph_edges(&mut self, graph: u32, state: u32) -> Result<Vec<Edge>> {
        let mut lazy = match &mut self.graphs[graph as usize].body {
            GraphBody::Explicit(lts) => return Ok(lts.edges(state).to_vec()),
            GraphBody::Lazy(lazy) => lazy.take().ok_or_else(recursive_graph)?,
        };
        let edges = lazy.edges(self, state);
        self.graphs[graph as usize].body = GraphBody::Lazy(Some(lazy));
        edges
    }
}

fn recursive_graph() -> crate::eval::Error {
    let message = "a process recurses through `chase`, so its transitions depend on themselves";
    crate::eval::Error::Script(crate::diagnostic::Diagnostic::error(message).into())
}
