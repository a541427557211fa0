//! The model of a process whose buffers have open capacities.
//!
//! Each such buffer is a leaf of one state that offers all its events. Whoever searches the model keeps the contents,
//! and leaves out the moves that they forbid. A buffer that is not a leaf of its own fails when it is stepped.

use std::sync::Arc;

use super::build::{IsExit, LeafMaker, SharedTables};
use super::{Compiler, ModelSource, Side};
use crate::error::Result;
use crate::eval::OpenBuffer;
use crate::event::Event;
use crate::lts::Edge;
use crate::model::{LeafId, Model, Network, NodeId, NodeKind, Table};
use crate::names::DefinitionId;
use crate::term::{Compressions, Context, Equivalence, Operator, TermId, Time};

pub struct BufferedModel {
    pub model: Model,
    pub source: ModelSource,
    pub buffers: Vec<BufferLeaf>,
}

pub struct BufferLeaf {
    pub leaf: LeafId,
    /// The position of its capacity among the open constants.
    pub constant: usize,
    /// Each event that it takes, with the one that it later gives.
    pub pairs: Vec<[Event; 2]>,
}

struct StatelessBuffers;

impl LeafMaker for StatelessBuffers {
    const MERGES_SMALL_NETWORKS: bool = SharedTables::MERGES_SMALL_NETWORKS;
    const RESTARTS_SWITCHES: bool = SharedTables::RESTARTS_SWITCHES;

    fn table(
        &mut self,
        compiler: &mut Compiler,
        start @ (term, context): (TermId, Context),
        fuel: Option<u64>,
        is_exit: &mut IsExit,
    ) -> Result<Arc<Table>> {
        let Some(buffer) = compiler.evaluator.open_buffer(term)? else {
            return SharedTables.table(compiler, start, fuel, is_exit);
        };
        let mut table = Table::new(term, context);
        let mut loops = buffer.pairs.iter().flatten().map(|&event| Edge { event, target: table.initial }).collect();
        table.set_edges(table.initial, &mut loops)?;
        table.close();
        Ok(Arc::new(table))
    }
}

impl Compiler {
    /// The model of the traces of an untimed side. `constants` must have been bound as capacities.
    pub fn buffered_model(&mut self, side: Side, constants: &[DefinitionId]) -> Result<BufferedModel> {
        let context =
            Context { compressions: Compressions::Ignored, ..Context::new(Time::Untimed, Equivalence::Traces) };
        let term = self.head_normal_form(side.term, context)?;
        let network = self.network(term, context, &mut StatelessBuffers)?;
        let mut buffers = Vec::new();
        for leaf in network.leaf_ids() {
            let Some(OpenBuffer { capacity, pairs, site }) = self.evaluator.open_buffer(network[leaf].term)? else {
                continue;
            };
            if !is_in_static_context(&network, leaf) {
                return Err(OpenBuffer::misplaced(self.evaluator.program()[site].span));
            }
            let constant = constants.iter().position(|&open| open == capacity).expect("only these are bound");
            buffers.push(BufferLeaf { leaf, constant, pairs });
        }
        let (model, source) = self.with_rules(network, None)?;
        Ok(BufferedModel { model, source, buffers })
    }
}

/// Whether the operators above a leaf never start or stop it, and give it no fewer traces for having more.
fn is_in_static_context(network: &Network, leaf: LeafId) -> bool {
    let parent = |node: NodeId| Some(network[node].parent?.0);
    std::iter::successors(parent(network[leaf].node), |&node| parent(node)).all(|node| match network[node].kind {
        NodeKind::Operator(Operator::Hide(_) | Operator::Project(_) | Operator::Rename(_)) => true,
        NodeKind::Operator(operator) => operator.is_parallel(),
        _ => false,
    })
}
