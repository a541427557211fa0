//! Processes that are given by a transition system and no longer by syntax: computed compressions.

use hashbrown::HashMap;

use super::Semantics;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::lts::{Edge, Lts};
use crate::term::{Compression, Compressions, Context, Equivalence, Term, TermId, Time};

/// What must be supplied before a term can be stepped.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    /// What a [`Term::Compress`] stands for, with the compression that is sound in its context.
    Compression { term: TermId, context: Context, compression: Compression, source: TermId },
    /// The edges of one state of a partial graph.
    Row { graph: u32, state: u32 },
}

/// A result, or else what is needed before it is asked for again.
pub type Ready<T> = std::result::Result<T, Vec<Need>>;

/// State 0 is the initial one.
pub enum GraphBody {
    Whole(Lts),
    Partial(HashMap<u32, Box<[Edge]>>),
}

pub struct Graph {
    pub compression: Compression,
    /// The term that was compressed, not yet head-normal, and how it was read.
    pub source: TermId,
    pub context: Context,
    pub body: GraphBody,
}

impl Semantics {
    /// Keeps a graph, and returns its number and its initial state.
    pub fn add_graph(&mut self, graph: Graph) -> (u32, TermId) {
        let number = self.graphs.len() as u32;
        let count = if let GraphBody::Whole(lts) = &graph.body { lts.state_count() as u32 } else { 1 };
        let first = self.evaluator.append_terms((0..count).map(|state| Term::Graph { graph: number, state }));
        self.graphs.push((graph, first));
        (number, first)
    }

    /// The term of a state. Those of a whole graph are consecutive.
    pub(super) fn graph_term(&mut self, graph: u32, state: u32) -> TermId {
        match self.graphs[graph as usize] {
            (Graph { body: GraphBody::Partial(_), .. }, _) if state != 0 => {
                self.evaluator.intern(Term::Graph { graph, state })
            }
            (_, first) => TermId(first.0 + state),
        }
    }

    pub fn graph(&self, graph: u32) -> &Graph {
        &self.graphs[graph as usize].0
    }

    pub fn supply_row(&mut self, graph: u32, state: u32, edges: Vec<Edge>) {
        if let GraphBody::Partial(rows) = &mut self.graphs[graph as usize].0.body {
            rows.insert(state, edges.into());
        }
    }

    /// Work goes on past a need, so that a thousand of them are found in one pass. Its result is then thrown away.
    pub(super) fn or_needs<T>(&mut self, result: Result<T>) -> Result<Ready<T>> {
        if self.needs.is_empty() { result.map(Ok) } else { Ok(Err(std::mem::take(&mut self.needs))) }
    }

    pub(super) fn graph_edges(&mut self, graph: u32, state: u32) -> Vec<Edge> {
        let edges = match &self.graphs[graph as usize].0.body {
            GraphBody::Whole(lts) => Some(lts.edges(state).to_vec()),
            GraphBody::Partial(rows) => rows.get(&state).map(|edges| edges.to_vec()),
        };
        self.needs.extend(edges.is_none().then_some(Need::Row { graph, state }));
        edges.unwrap_or_default()
    }
}

/// The compression to use in place of the one asked for, or `None` to use the argument as it is.
pub(super) fn sound(asked: Compression, context: Context) -> Result<Option<Compression>> {
    use Compression::{DelayBisimulation, Diamond, LazyEnumerate, ModelCompress, Normal, TauLoopFactor};
    if asked.changes_meaning() && context.equivalence == Equivalence::Structure {
        return Err(Error::Unsupported("it uses `chase`, `deter` or a watchdog".into()));
    }
    if asked.changes_meaning() && context.time != Time::Untimed {
        let diagnostic = Diagnostic::error("`chase`, `deter` and the watchdogs cannot be applied to a timed process")
            .note("they would not keep its timed meaning; `sbisim`, `dbisim` and `wbisim` do");
        return Err(diagnostic.into());
    }
    let (removes_taus, coarse) =
        (matches!(asked, Diamond | Normal | ModelCompress), context.equivalence <= Equivalence::Failures);
    Ok(match context.compressions {
        _ if asked.changes_meaning() => Some(asked),
        _ if matches!(asked, Compression::Marker(_)) => None,
        Compressions::Ignored => None,
        // Priority can see that a normal form merges states.
        Compressions::Chased if context.pick == Event::UNCHASED => {
            removes_taus.then_some(Compression::StrongBisimulation)
        }
        // The normal form is the only graph without τs that is the same however the states are numbered.
        Compressions::Chased => removes_taus.then_some(Normal),
        _ if asked == LazyEnumerate || context.equivalence == Equivalence::Structure => None,
        _ if context.equivalence == Equivalence::Steps => Some(Compression::StrongBisimulation),
        _ if (removes_taus || asked == TauLoopFactor) && !coarse => Some(DelayBisimulation),
        Compressions::Computed | Compressions::Small => Some(asked),
    })
}
