//! Narrows a search for loops down to what one store can hold, where the states lie on disk or on several processes.
//!
//! A node that no other leads to lies on no cycle. So each counts the edges into it, and those with none are peeled off,
//! layer by layer. If too many are left and a cycle has obligations, such as fairness, each edge's marks for those that it
//! meets are spread along all paths. A node that lacks one is dropped, and peeling goes on. This is OWCTY (Černá and
//! Pelánek, "Distributed explicit fair cycle detection", 2003). What is left has every faulty cycle whole. Each process
//! gathers it, and searches it as a single one would search all states.

mod messages;
mod residue;
mod table;

use self::messages::{EdgePass, Messenger};
pub use self::residue::Residue;
use self::table::{NodeTable, Receipt};
use super::partition;
use super::visited::Visited;
use crate::error::Result;
use crate::limits::resident_bytes;
use crate::machine::Width;

/// A node is a state, its depth above the most delays on a path to it, and the number of edges into it or else its marks.
const NODE_WORDS: usize = 2;
/// A round reads all nodes. One that peels fewer than one in this many is the last, if the others fit in memory.
const SLOW_SHARE: u64 = 256;
/// A gathered node takes about so many bytes besides its state, with those of the search among them.
const NODE_BYTES: u64 = 96;

/// What a state is to a search for loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Membership {
    Outside,
    Node,
    /// A node that matters though it may lie on no cycle.
    Pinned,
}

/// The states and transitions among which a fault is sought. An edge may lead to a state that is no node.
pub trait LoopGraph: Sync {
    type Buffers: Default + Send;

    /// Shows `edge` each target of a node, and whether a delay leads there that is to be counted.
    fn list(&self, state: &[u64], buffers: &mut Self::Buffers, edge: impl FnMut(&[u64], bool)) -> Result<Membership>;

    /// The obligations of a faulty cycle are taken a word at a time, and fill so many.
    fn obligation_words(&self) -> usize {
        0
    }

    /// Shows `edge` each target of a node, with the obligations that the edge meets, of those in one word.
    /// Gives those that some edge of any faulty cycle through the node must meet.
    fn list_marked(&self, _word: usize, _state: &[u64], _: &mut Self::Buffers, _edge: impl FnMut(&[u64], u64)) -> u64 {
        0
    }
}

pub fn residue<W: Width>(visited: &mut Visited<W>, graph: &impl LoopGraph) -> Result<Residue<W>> {
    let residue = Peeling::new(visited, graph).and_then(|mut peeling| {
        peeling.narrow(graph.obligation_words())?;
        Residue::gather(peeling.table, peeling.latency, peeling.visited)
    });
    visited.report(residue)
}

struct Peeling<'v, 'a, 'g, W, G: LoopGraph> {
    visited: &'v Visited<'a, W>,
    messenger: Messenger<'a, 'g, G>,
    table: NodeTable,
    /// The most delays on any path among the nodes that have been peeled off.
    latency: Option<u32>,
}

/// The nodes of all processes together.
struct NodeCounts {
    /// Those of the layer are counted too.
    nodes: u64,
    layer: u64,
    /// Whether every process has the memory to gather them.
    fits: bool,
}

impl<'v, 'a, 'g, W: Width, G: LoopGraph> Peeling<'v, 'a, 'g, W, G> {
    /// Finds the nodes, and sends a message along each of their edges.
    fn new(visited: &'v mut Visited<'a, W>, graph: &'g G) -> Result<Self> {
        let mut messenger = Messenger::new(graph, visited.width.words(), &visited.storage, visited.partition.clone());
        let (words, mut rows) = (visited.width.words(), Vec::new());
        visited.scan_own(&mut |depth, states| {
            rows.clear();
            for state in states.chunks_exact(words) {
                rows.extend(state.iter().copied().chain([(depth as u64) << u32::BITS, 0]));
            }
            messenger.send(&rows, EdgePass::Choose(None))
        })?;
        messenger.flush(EdgePass::Choose(None))?;
        let table = NodeTable::new(messenger.take_nodes()?, words, &visited.storage);
        Ok(Peeling { visited, messenger, table, latency: None })
    }

    /// Goes on until the nodes fit in memory, or no word of obligations drops any.
    fn narrow(&mut self, obligation_words: usize) -> Result<()> {
        let (mut counts, mut idle) = (self.peel()?, 0);
        for word in (0..obligation_words).cycle() {
            if counts.fits || idle == obligation_words {
                break;
            }
            self.drop_unmarked(word)?;
            let before = std::mem::replace(&mut counts, self.peel()?).nodes;
            idle = if counts.nodes == before { idle + 1 } else { 0 };
        }
        Ok(())
    }

    /// Goes on until few nodes are left, or there is little more to gain.
    fn peel(&mut self) -> Result<NodeCounts> {
        let mut counts = self.receive(Receipt::CountUp)?;
        let few = self.visited.thresholds.gathered_states;
        while counts.layer > 0 && !(counts.fits && (counts.nodes <= few || counts.layer * SLOW_SHARE < counts.nodes)) {
            self.latency = self.latency.max(self.table.layer_delays());
            self.send_layer(EdgePass::Peel)?;
            counts = self.receive(Receipt::CountDown)?;
        }
        Ok(counts)
    }

    /// It leaves the messages with which peeling begins.
    fn drop_unmarked(&mut self, word: usize) -> Result<()> {
        let mut receipt = Receipt::ClearMarks;
        while self.receive(std::mem::replace(&mut receipt, Receipt::Mark))?.layer > 0 {
            self.send_layer(EdgePass::Mark(word))?;
        }
        self.receive(Receipt::Release)?;
        self.send_layer(EdgePass::Choose(Some(word)))?;
        self.table = NodeTable::new(self.messenger.take_nodes()?, self.visited.width.words(), &self.visited.storage);
        Ok(())
    }

    fn send_layer(&mut self, pass: EdgePass) -> Result<()> {
        self.table.drain_layer(&mut |rows| self.messenger.send(rows, pass))?;
        self.messenger.flush(pass)
    }

    fn receive(&mut self, receipt: Receipt) -> Result<NodeCounts> {
        let Visited { width, storage, partition, thresholds, .. } = self.visited;
        let (staying, layer) = self.table.receive(self.messenger.take_messages()?, receipt)?;
        let room = storage.limits.max_memory().unwrap_or(u64::MAX).saturating_sub(resident_bytes());
        let all = partition::gather(partition.as_ref(), [staying + layer, layer, room])?;
        let [nodes, layer] = [0, 1].map(|column| all.iter().map(|own| own[column]).sum::<u64>());
        let bytes = nodes.saturating_mul((width.words() * size_of::<u64>()) as u64 + NODE_BYTES);
        let fits = nodes <= thresholds.most_gathered_states && all.iter().all(|&[.., room]| bytes <= room / 2);
        Ok(NodeCounts { nodes, layer, fits })
    }
}
