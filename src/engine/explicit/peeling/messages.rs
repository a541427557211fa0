//! Edges as messages, which travel to the owners of their targets and are sorted there.

use super::{LoopGraph, Membership, NODE_WORDS};
use crate::engine::explicit::breadth_first::outgoing_parts;
use crate::engine::explicit::disk::{ExternalSort, Repeats, SortedRows, Storage};
use crate::engine::explicit::partition::{Sending, StatePartition};
use crate::error::Result;

/// A message is a target, and then the marks or else the most delays on a path that ends in its edge.
const MESSAGE_WORDS: usize = 1;
/// The count of a node that is never to be peeled off.
const PINNED: u64 = 1 << 62;
/// The words of rows that a thread takes at a time, and that each takes between two exchanges.
const BLOCK_WORDS: usize = 1 << 10;
const BATCH_WORDS: usize = 1 << 15;

/// Why the edges of some rows are listed.
#[derive(Clone, Copy)]
pub enum EdgePass {
    /// To be counted, for those rows that are nodes. They must have the marks that they need of any word of obligations.
    Choose(Option<usize>),
    Peel,
    /// To spread the marks for this word of obligations.
    Mark(usize),
}

pub struct Messenger<'a, 'g, G: LoopGraph> {
    graph: &'g G,
    words: usize,
    storage: Storage,
    partition: Option<StatePartition<'a>>,
    /// Rows whose edges are yet to be listed.
    batch: Vec<u64>,
    listers: Vec<EdgeLister<G::Buffers>>,
    nodes: ExternalSort,
    messages: ExternalSort,
}

/// One thread's buffers.
#[derive(Default)]
struct EdgeLister<B> {
    buffers: B,
    nodes: Vec<u64>,
    messages: Vec<u64>,
    outboxes: Vec<Vec<u64>>,
}

impl<'a, 'g, G: LoopGraph> Messenger<'a, 'g, G> {
    pub fn new(graph: &'g G, words: usize, storage: &Storage, partition: Option<StatePartition<'a>>) -> Self {
        let [nodes, messages] =
            [NODE_WORDS, MESSAGE_WORDS].map(|more| ExternalSort::new((words, more), Repeats::Kept, storage.shards()));
        let (storage, batch, listers) = (storage.clone(), Vec::new(), Vec::new());
        Messenger { graph, words, storage, partition, batch, listers, nodes, messages }
    }

    pub fn send(&mut self, rows: &[u64], pass: EdgePass) -> Result<()> {
        self.batch.extend_from_slice(rows);
        if self.batch.len() >= BATCH_WORDS.min(self.storage.sort_words) * self.storage.limits.threads.count {
            self.list(pass)?;
            self.deliver(Sending::More)?;
        }
        Ok(())
    }

    /// Waits until the messages of all processes have come.
    pub fn flush(&mut self, pass: EdgePass) -> Result<()> {
        self.list(pass)?;
        while !self.deliver(Sending::Done(false))? {}
        Ok(())
    }

    /// The rows that have been chosen, by shard.
    pub fn take_nodes(&mut self) -> Result<Vec<SortedRows>> {
        self.nodes.finish(&self.storage)
    }

    pub fn take_messages(&mut self) -> Result<Vec<SortedRows>> {
        self.messages.finish(&self.storage)
    }

    fn list(&mut self, pass: EdgePass) -> Result<()> {
        let Messenger { graph, words, ref storage, ref partition, .. } = *self;
        let blocks = Vec::from_iter(self.batch.chunks(BLOCK_WORDS.next_multiple_of(words + NODE_WORDS)));
        storage.limits.threads.map(&mut self.listers, &blocks, |lister, block| {
            block.chunks_exact(words + NODE_WORDS).try_for_each(|row| lister.list(graph, row.split_at(words), pass))?;
            if let Some(partition) = partition {
                partition.split((words + MESSAGE_WORDS, words), &lister.messages, &mut lister.outboxes);
                lister.messages.clear();
            }
            storage.poll()
        })?;
        self.batch.clear();
        for EdgeLister { nodes, messages, .. } in &mut self.listers {
            self.nodes.push(nodes, storage).map(|()| nodes.clear())?;
            self.messages.push(messages, storage).map(|()| messages.clear())?;
        }
        Ok(())
    }

    /// Exchanges messages with any other processes, and says whether all have come.
    fn deliver(&mut self, sending: Sending) -> Result<bool> {
        let Some(partition) = &self.partition else { return Ok(true) };
        let parts = outgoing_parts(self.listers.iter_mut().map(|lister| &mut lister.outboxes));
        let (arrived, end) = partition.exchange(parts, sending)?;
        arrived.iter().try_for_each(|messages| self.messages.push(messages, &self.storage)).map(|()| end.is_some())
    }
}

impl<B> EdgeLister<B> {
    fn list(
        &mut self,
        graph: &impl LoopGraph<Buffers = B>,
        (state, node): (&[u64], &[u64]),
        pass: EdgePass,
    ) -> Result<()> {
        let (EdgeLister { buffers, nodes, messages, .. }, delays, marks) = (self, u64::from(node[0] as u32), node[1]);
        let mut send = |target: &[u64], word: u64| {
            messages.extend_from_slice(target);
            messages.push(word);
        };
        match pass {
            EdgePass::Mark(word) => {
                _ = graph.list_marked(word, state, buffers, |target, met| send(target, marks | met))
            }
            EdgePass::Choose(Some(word)) if graph.list_marked(word, state, buffers, |_, _| {}) & !marks != 0 => {}
            EdgePass::Choose(_) | EdgePass::Peel => {
                let membership =
                    graph.list(state, buffers, |target, is_delay| send(target, delays + u64::from(is_delay)))?;
                if matches!(pass, EdgePass::Choose(_)) && membership != Membership::Outside {
                    nodes.extend_from_slice(state);
                    nodes.extend([node[0], if membership == Membership::Pinned { PINNED } else { 0 }]);
                }
            }
        }
        Ok(())
    }
}
