//! Describes states on any number of threads, which only read the automaton.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::precedents::Precedent;
use super::{Automaton, Described, TimedMove, UNNUMBERED};
use crate::engine::zones::describe::{Draft, StateDescriber, Timing, Transfer};
use crate::engine::zones::out_of;
use crate::error::Result;
use crate::limits::Limits;
use crate::threads::Threads;

/// Threads take this many states at a time.
const CHUNK: usize = 32;

/// The descriptions of some states. The few timings and transfers that are new have no numbers yet.
#[derive(Default)]
pub struct DraftChunk {
    /// Their moves are counted from the first of the chunk.
    pub(super) states: Vec<(u32, Described)>,
    pub moves: Vec<TimedMove>,
    /// Those of the moves, one after another.
    pub targets: Vec<u64>,
    /// Each with the place of the state or the move that has it.
    pub timings: Vec<(usize, Timing)>,
    pub transfers: Vec<(usize, Transfer)>,
    pub precedents: Vec<Precedent>,
}

/// The number of an item, if it is `known`. If not, it is noted as `new`.
#[inline]
fn number<T: Clone + Eq + Hash>(
    item: &T,
    place: usize,
    known: &IndexSet<T, RandomState>,
    new: &mut Vec<(usize, T)>,
) -> u32 {
    known.get_index_of(item).unwrap_or_else(|| {
        new.push((place, item.clone()));
        0
    }) as u32
}

impl DraftChunk {
    fn push(&mut self, automaton: &Automaton, state: u32, draft: &Draft) {
        let start = self.moves.len() as u32;
        for step in &draft.moves {
            let transfer = number(&step.transfer, self.moves.len(), &automaton.transfers, &mut self.transfers);
            self.moves.push(TimedMove { event: step.event, target: UNNUMBERED, transfer });
            self.targets.extend(step.target.iter().copied());
        }
        let timing = number(&draft.timing, self.states.len(), &automaton.timings, &mut self.timings);
        let moves = (start, self.moves.len() as u32);
        self.states.push((state, Described { timing, moves }));
        self.precedents.extend(automaton.precedent(state, draft));
    }
}

impl Automaton {
    /// The states must have been prepared.
    pub(super) fn drafts(&self, states: &[u32], limits: &Limits, threads: &Threads) -> Result<Vec<DraftChunk>> {
        let describe = |(describer, draft): &mut (StateDescriber, Draft), states: &&[u32]| {
            let mut chunk = DraftChunk::default();
            for &state in *states {
                describer.describe(self, self.states.state(state), draft)?;
                chunk.push(self, state, draft);
            }
            limits.poll().map_err(out_of).map(|()| chunk)
        };
        threads.map(&mut Vec::new(), &states.chunks(CHUNK).collect::<Vec<_>>(), describe)
    }
}
