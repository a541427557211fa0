//! The nodes of one process, in sorted runs, which take in their messages by a merge.

use std::sync::{Mutex, PoisonError};

use super::NODE_WORDS;
use crate::engine::explicit::disk::{RunWriter, SortedRows, Storage, Tape};
use crate::error::Result;

/// What nodes make of their messages, and which of them then form the layer.
#[derive(Clone, Copy)]
pub enum Receipt {
    /// Each message is an edge into the node. Those with none move to the layer.
    CountUp,
    /// Each is one edge fewer.
    CountDown,
    /// All are copied to the layer.
    ClearMarks,
    /// Those that gain a mark are copied to the layer.
    Mark,
    /// All move to the layer.
    Release,
}

impl Receipt {
    /// Says whether the node stays in the table, and whether it is in the layer.
    #[inline]
    fn apply(self, (state, node): (&mut [u64], &mut [u64]), messages: &mut SortedRows) -> Result<[bool; 2]> {
        let (depth, before) = (node[0] >> u32::BITS << u32::BITS, node[1]);
        messages.take_through(state, |message| match self {
            Receipt::CountUp => node[1] += 1,
            Receipt::CountDown => (node[0], node[1]) = (node[0].max(depth | message[0]), node[1] - 1),
            _ => node[1] |= message[0],
        })?;
        Ok(match self {
            Receipt::CountUp | Receipt::CountDown => [node[1] > 0, node[1] == 0],
            Receipt::ClearMarks => {
                node[1] = 0;
                [true, true]
            }
            Receipt::Mark => [true, node[1] != before],
            Receipt::Release => [false, true],
        })
    }
}

pub struct NodeTable {
    words: usize,
    storage: Storage,
    shards: Vec<SortedRows>,
    /// The nodes whose edges are to be listed next, and the most delays on a path to any of them.
    layer: Tape,
    layer_delays: Option<u32>,
}

impl NodeTable {
    /// For states of so many `words`.
    pub fn new(shards: Vec<SortedRows>, words: usize, storage: &Storage) -> NodeTable {
        let layer = Tape::new(storage, words + NODE_WORDS);
        NodeTable { words, storage: storage.clone(), shards, layer, layer_delays: None }
    }

    pub fn layer_delays(&self) -> Option<u32> {
        self.layer_delays
    }

    /// Gives the numbers of nodes in the table, and in the layer, which must be empty to begin with.
    pub fn receive(&mut self, messages: Vec<SortedRows>, receipt: Receipt) -> Result<(u64, u64)> {
        let (words, storage) = (self.words, &self.storage);
        let layer = Mutex::new((&mut self.layer, &mut self.layer_delays, 0));
        let add_to_layer = |rows: &[u64]| {
            let (tape, delays, count) = &mut *layer.lock().unwrap_or_else(PoisonError::into_inner);
            **delays = (**delays).max(rows.chunks_exact(words + NODE_WORDS).map(|row| row[words] as u32).max());
            *count += (rows.len() / (words + NODE_WORDS)) as u64;
            tape.extend(rows)
        };
        self.shards =
            storage.each(std::mem::take(&mut self.shards).into_iter().zip(messages), |(mut nodes, mut messages)| {
                let mut writer = RunWriter::new(storage, words + NODE_WORDS, nodes.most());
                let (mut rows, mut parts) = (Vec::new(), [Vec::new(), Vec::new()]);
                while let Some(next) = nodes.next_rows()? {
                    next.clone_into(&mut rows);
                    for row in rows.chunks_exact_mut(words + NODE_WORDS) {
                        let places = receipt.apply(row.split_at_mut(words), &mut messages)?;
                        parts
                            .iter_mut()
                            .zip(places)
                            .filter(|(_, is_in)| *is_in)
                            .for_each(|(part, _)| part.extend_from_slice(row));
                    }
                    writer.write(&parts[0]).and_then(|()| add_to_layer(&parts[1])).and_then(|()| storage.poll())?;
                    parts.iter_mut().for_each(Vec::clear);
                }
                writer.finish().map(SortedRows::from)
            })?;
        Ok((
            self.shards.iter().map(SortedRows::most).sum(),
            layer.into_inner().unwrap_or_else(PoisonError::into_inner).2,
        ))
    }

    /// Shows `visit` the rows of the layer, a few at a time, and empties it.
    pub fn drain_layer(&mut self, visit: &mut dyn FnMut(&[u64]) -> Result<()>) -> Result<()> {
        let mut layer = std::mem::replace(&mut self.layer, Tape::new(&self.storage, self.words + NODE_WORDS));
        self.layer_delays = None;
        layer.scan(0..layer.end(), visit)
    }

    /// The same for all rows.
    pub fn drain(mut self, visit: &mut dyn FnMut(&[u64]) -> Result<()>) -> Result<()> {
        self.drain_layer(visit)?;
        for mut shard in self.shards {
            while let Some(rows) = shard.next_rows()? {
                visit(rows)?;
            }
        }
        Ok(())
    }
}
