//! The nodes that peeling has left on all processes, in one store.

use std::collections::BTreeMap;

use super::NODE_WORDS;
use super::table::NodeTable;
use crate::engine::explicit::out_of;
use crate::engine::explicit::partition::{self, Sending};
use crate::engine::explicit::store::{Inbox, LevelRecords, StateStore};
use crate::engine::explicit::visited::Visited;
use crate::error::{Error, Result};
use crate::machine::Width;

pub struct Residue<W> {
    pub store: StateStore<W>,
    /// Those that a path with delays leads to from the others, each a state and then the most such delays.
    pub delayed: Vec<u64>,
    /// The most delays on any path among the others, if there are any.
    pub latency: Option<u32>,
}

impl<W: Width> Residue<W> {
    /// Given the nodes of this process, and the latency among those that it has peeled off.
    pub(super) fn gather(table: NodeTable, latency: Option<u32>, visited: &Visited<W>) -> Result<Self> {
        let latency = partition::gather(visited.partition.as_ref(), latency)?.into_iter().flatten().max();
        let (mut residue, mut inbox) =
            (Residue { store: visited.empty_store(), delayed: Vec::new(), latency }, Inbox::default());
        let mut share = |rows: &[u64], sending| {
            let (arrived, end) = match &visited.partition {
                Some(partition) => partition.exchange(vec![rows.to_vec(); partition.processes()], sending)?,
                None => (vec![rows.to_vec()], Some(false)),
            };
            arrived.iter().try_for_each(|rows| residue.add(rows, visited.width.words(), &mut inbox))?;
            let polled = visited.storage.limits.poll();
            polled
                .map(|()| end.is_some())
                .map_err(|limit| Error::Limit(limit, "the states that may lie on a loop".into()))
        };
        table.drain(&mut |rows| share(rows, Sending::More).map(drop))?;
        while !share(&[], Sending::Done(false))? {}
        Ok(residue)
    }

    fn add(&mut self, nodes: &[u64], words: usize, inbox: &mut Inbox) -> Result<()> {
        let mut levels = BTreeMap::<u32, Vec<u64>>::new();
        for (state, node) in nodes.chunks_exact(words + NODE_WORDS).map(|row| row.split_at(words)) {
            levels.entry((node[0] >> u32::BITS) as u32).or_default().extend_from_slice(state);
            if let delays @ 1.. = node[0] as u32 {
                self.delayed.extend(state.iter().copied().chain([delays.into()]));
            }
        }
        let add =
            |(depth, states): (u32, Vec<u64>)| self.store.add(inbox, &states, &mut LevelRecords::default(), depth);
        levels.into_iter().try_for_each(add).map_err(out_of)
    }
}
