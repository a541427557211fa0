//! Narrows a search for loops down to what one store can hold, where the states lie on disk or on several processes.
//!
//! A node that no other leads to lies on no cycle. So each counts the edges into it, and those with none are peeled off,
//! layer by layer (Barnat, Brim and Chaloupka, "Parallel breadth-first search LTL model-checking", 2003). Edges travel as
//! messages to the owners of their targets, where they are sorted and merged with the nodes. What is left has every
//! cycle whole. Each process gathers it, and searches it as a single one would search all states.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::breadth_first::outgoing_parts;
use super::disk::{ExternalSort, Repeats, RunWriter, SortedRows, Storage, Tape};
use super::out_of;
use super::partition::{self, Partition, Sending};
use super::store::{Inbox, LevelRecords, StateStore};
use super::visited::Visited;
use crate::error::Result;
use crate::limits::resident_bytes;
use crate::machine::Width;

/// A node is a state, its depth above the most delays on a path to it, and the number of edges into it.
const NODE_WORDS: usize = 2;
/// A message is a target, and the most delays on a path that ends in this edge.
const MESSAGE_WORDS: usize = 1;
/// In the count of a node that is never to be peeled.
const PINNED: u64 = 1 << 62;
/// A round reads all nodes. One that peels fewer than one in this many is the last, if the others fit in memory.
const SLOW_SHARE: u64 = 256;
/// A gathered node takes about so many bytes besides its state, with those of the search among them.
const NODE_BYTES: u64 = 96;
/// The words of rows that a thread takes at a time, and that each takes between two exchanges.
const BLOCK_WORDS: usize = 1 << 10;
const BATCH_WORDS: usize = 1 << 15;

/// What a state is to a search for loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Membership {
    Outside,
    Node,
    /// A node that matters though it may lie on no cycle.
    Pinned,
}

/// The edges of one node.
pub struct EdgeSink<'m> {
    messages: &'m mut Vec<u64>,
    delays: u64,
}

impl EdgeSink<'_> {
    #[inline]
    pub fn push(&mut self, target: &[u64], is_delay: bool) {
        self.messages.extend_from_slice(target);
        self.messages.push(self.delays + u64::from(is_delay));
    }
}

/// The states and transitions among which a fault is sought.
pub trait LoopGraph: Sync {
    type Buffers: Default + Send;

    /// Lists the edges of a node. They may lead to states that are none.
    fn list(&self, state: &[u64], buffers: &mut Self::Buffers, edges: EdgeSink) -> Result<Membership>;
}

/// The nodes that were not peeled off.
pub struct Residue<W> {
    pub store: StateStore<W>,
    /// Those that a path with delays leads to from the others, each a state and then the most such delays.
    pub delayed: Vec<u64>,
    /// The most delays on any path among the others, if there are any.
    pub latency: Option<u32>,
}

pub fn residue<W: Width>(visited: &mut Visited<W>, graph: &impl LoopGraph) -> Result<Residue<W>> {
    let (words, storage) = (visited.width.words(), visited.storage.clone());
    let mut peeling = Peeling {
        graph,
        words,
        partition: visited.partition.clone(),
        messages: ExternalSort::new((words, MESSAGE_WORDS), Repeats::Kept, storage.shards()),
        layer: Tape::new(&storage, words + NODE_WORDS),
        storage,
        listers: Vec::new(),
        nodes: Vec::new(),
        latency: None,
    };
    let residue = peeling.select(visited).and_then(|()| {
        peeling.peel(visited.thresholds.gathered_states)?;
        peeling.gather(visited.empty_store())
    });
    visited.report(residue)
}

struct Peeling<'g, 'a, G: LoopGraph> {
    graph: &'g G,
    words: usize,
    storage: Storage,
    partition: Option<Partition<'a>>,
    listers: Vec<EdgeLister<G::Buffers>>,
    /// By shard.
    nodes: Vec<SortedRows>,
    messages: ExternalSort,
    /// The nodes that are to be peeled off next. They are no longer among the others.
    layer: Tape,
    latency: Option<u32>,
}

/// One thread's buffers.
#[derive(Default)]
struct EdgeLister<B> {
    buffers: B,
    nodes: Vec<u64>,
    messages: Vec<u64>,
    outboxes: Vec<Vec<u64>>,
}

impl<G: LoopGraph> Peeling<'_, '_, G> {
    /// Finds the nodes, and sends a message along each of their edges.
    fn select<W: Width>(&mut self, visited: &mut Visited<W>) -> Result<()> {
        let (words, mut batch) = (self.words, Vec::new());
        let mut nodes = ExternalSort::new((words, NODE_WORDS), Repeats::Dropped, self.storage.shards());
        visited.scan_own(&mut |depth, states| {
            for state in states.chunks_exact(words) {
                batch.extend_from_slice(state);
                batch.extend([(depth as u64) << u32::BITS, 0]);
            }
            self.send_if_full(&mut batch, Some(&mut nodes))
        })?;
        self.send_last(&batch, Some(&mut nodes))?;
        self.nodes = nodes.finish(&self.storage)?;
        Ok(())
    }

    /// Goes on until no more than the `few` nodes are left, or there is no more to gain.
    fn peel(&mut self, few: u64) -> Result<()> {
        let mut count_in: fn(&mut [u64], u64) = |node, _| node[1] += 1;
        loop {
            let (left, layer) = self.receive(count_in)?;
            let limit = self.storage.limits.max_memory().unwrap_or(u64::MAX);
            let all = partition::gather(self.partition.as_ref(), (left, layer, limit.saturating_sub(resident_bytes())))?;
            let (left, layer, room) =
                all.into_iter().fold((0, 0, u64::MAX), |sum, own| (sum.0 + own.0, sum.1 + own.1, sum.2.min(own.2)));
            let fits = (left + layer).saturating_mul((self.words * size_of::<u64>()) as u64 + NODE_BYTES) <= room / 2;
            if left + layer <= few || layer == 0 || layer * SLOW_SHARE < left && fits {
                return Ok(());
            }
            self.send_layer()?;
            count_in = |node, delays| {
                node[0] = node[0].max(node[0] >> u32::BITS << u32::BITS | delays);
                node[1] -= 1;
            };
        }
    }

    fn send_layer(&mut self) -> Result<()> {
        let (words, mut batch) = (self.words, Vec::new());
        let mut layer = std::mem::replace(&mut self.layer, Tape::new(&self.storage, words + NODE_WORDS));
        layer.scan(0..layer.end(), &mut |nodes| {
            self.latency = self.latency.max(nodes.chunks_exact(words + NODE_WORDS).map(|node| node[words] as u32).max());
            batch.extend_from_slice(nodes);
            self.send_if_full(&mut batch, None)
        })?;
        self.send_last(&batch, None)
    }

    fn send_if_full(&mut self, batch: &mut Vec<u64>, nodes: Option<&mut ExternalSort>) -> Result<()> {
        if batch.len() >= BATCH_WORDS.min(self.storage.sort_words) * self.storage.limits.threads.count {
            self.list(batch, nodes)?;
            self.deliver(Sending::More)?;
            batch.clear();
        }
        Ok(())
    }

    fn send_last(&mut self, batch: &[u64], nodes: Option<&mut ExternalSort>) -> Result<()> {
        self.list(batch, nodes)?;
        while !self.deliver(Sending::Done(false))? {}
        Ok(())
    }

    /// Has the threads list the edges of some rows. Those that are nodes are added to `nodes`.
    fn list(&mut self, batch: &[u64], mut nodes: Option<&mut ExternalSort>) -> Result<()> {
        let Peeling { graph, words, ref storage, ref partition, .. } = *self;
        let blocks = Vec::from_iter(batch.chunks(BLOCK_WORDS.next_multiple_of(words + NODE_WORDS)));
        storage.limits.threads.map(&mut self.listers, &blocks, |lister, block| {
            block.chunks_exact(words + NODE_WORDS).try_for_each(|row| lister.list(graph, row.split_at(words)))?;
            if let Some(partition) = partition {
                partition.split((words + MESSAGE_WORDS, words), &lister.messages, &mut lister.outboxes);
                lister.messages.clear();
            }
            storage.poll()
        })?;
        for lister in &mut self.listers {
            nodes.as_mut().map_or(Ok(()), |nodes| nodes.push(&lister.nodes, storage))?;
            self.messages.push(&lister.messages, storage)?;
            lister.nodes.clear();
            lister.messages.clear();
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

    /// Has each node `count_in` its messages, and moves those with no edge left into them to the layer.
    /// Gives the numbers of those that stay and of those that move.
    fn receive(&mut self, count_in: fn(&mut [u64], u64)) -> Result<(u64, u64)> {
        let (words, storage, layer) = (self.words, &self.storage, Mutex::new(&mut self.layer));
        let shards = std::mem::take(&mut self.nodes).into_iter().zip(self.messages.finish(storage)?);
        let shards = storage.each(shards, |(mut nodes, mut messages)| {
            let mut writer = RunWriter::new(storage, words + NODE_WORDS, nodes.most());
            let (mut rows, mut parts, mut moved) = (Vec::new(), [Vec::new(), Vec::new()], 0);
            while let Some(next) = nodes.next_rows()? {
                next.clone_into(&mut rows);
                for row in rows.chunks_exact_mut(words + NODE_WORDS) {
                    let (state, node) = row.split_at_mut(words);
                    messages.take_through(state, |message| count_in(node, message[0]))?;
                    parts[usize::from(node[1] == 0)].extend_from_slice(row);
                }
                writer.write(&parts[0])?;
                layer.lock().unwrap_or_else(PoisonError::into_inner).extend(&parts[1])?;
                moved += (parts[1].len() / (words + NODE_WORDS)) as u64;
                parts.iter_mut().for_each(Vec::clear);
                storage.poll()?;
            }
            Ok((SortedRows::from(writer.finish()?), moved))
        })?;
        let counts = shards.iter().fold((0, 0), |(left, layer), (nodes, moved)| (left + nodes.most(), layer + moved));
        self.nodes = shards.into_iter().map(|(nodes, _)| nodes).collect();
        Ok(counts)
    }

    /// Puts the nodes that all processes have left into `store`.
    fn gather<W: Width>(self, store: StateStore<W>) -> Result<Residue<W>> {
        let Peeling { words, storage, partition, nodes, mut layer, .. } = self;
        let latency = partition::gather(partition.as_ref(), self.latency)?.into_iter().flatten().max();
        let (mut residue, mut inbox) = (Residue { store, delayed: Vec::new(), latency }, Inbox::default());
        let mut share = |rows: &[u64], sending| {
            let (arrived, end) = match &partition {
                Some(partition) => partition.exchange(vec![rows.to_vec(); partition.processes()], sending)?,
                None => (vec![rows.to_vec()], Some(false)),
            };
            arrived.iter().try_for_each(|rows| residue.add(rows, words, &mut inbox))?;
            storage.poll().map(|()| end.is_some())
        };
        layer.scan(0..layer.end(), &mut |rows| share(rows, Sending::More).map(drop))?;
        for mut shard in nodes {
            while let Some(rows) = shard.next_rows()? {
                share(rows, Sending::More)?;
            }
        }
        while !share(&[], Sending::Done(false))? {}
        Ok(residue)
    }
}

impl<B> EdgeLister<B> {
    fn list(&mut self, graph: &impl LoopGraph<Buffers = B>, (state, node): (&[u64], &[u64])) -> Result<()> {
        let edges = EdgeSink { messages: &mut self.messages, delays: u64::from(node[0] as u32) };
        let membership = graph.list(state, &mut self.buffers, edges)?;
        if membership != Membership::Outside {
            self.nodes.extend_from_slice(state);
            self.nodes.extend([node[0], if membership == Membership::Pinned { PINNED } else { 0 }]);
        }
        Ok(())
    }
}

impl<W: Width> Residue<W> {
    fn add(&mut self, nodes: &[u64], words: usize, inbox: &mut Inbox) -> Result<()> {
        let mut levels = BTreeMap::<u32, Vec<u64>>::new();
        for (state, node) in nodes.chunks_exact(words + NODE_WORDS).map(|row| row.split_at(words)) {
            levels.entry((node[0] >> u32::BITS) as u32).or_default().extend_from_slice(state);
            if let delays @ 1.. = node[0] as u32 {
                self.delayed.extend(state.iter().copied().chain([delays.into()]));
            }
        }
        let mut add = |(depth, states): (u32, Vec<u64>)| self.store.add(inbox, &states, &mut LevelRecords::default(), depth);
        levels.into_iter().try_for_each(&mut add).map_err(out_of)
    }
}
