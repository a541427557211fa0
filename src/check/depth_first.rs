//! A depth-first search, for deadlocks under partial order reduction.
//!
//! A reduced graph is thin but deep, and a deadlock lies at its far end. Going breadth-first would
//! visit all of it on the way.

use super::observer::{Flaw, Halt};
use super::product::{Product, Scratch};
use super::search::{Path, out_of};
use super::store::Store;
use super::{Options, Phase, Statistics};
use crate::eval::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::machine::Successors;

const POLL_INTERVAL: u64 = 64;

/// The path to some flawed state of a product whose states are all ready.
pub fn find_flaw(
    product: &Product,
    options: &Options,
    limits: &Limits,
    statistics: &mut Statistics,
) -> Result<Option<(Path, Flaw)>> {
    let (words, store) = (product.machine.layout.words, Store::new(1));
    let (mut scratch, mut path) = (Scratch::default(), Successors::default());
    // The transitions still to be followed, and the length of the path to the source of each.
    let (mut depths, pending) = (vec![0], &mut scratch.successors);
    pending.push(Event::TAU, &product.machine.initial());
    *statistics = Statistics::default();
    while let Some(depth) = depths.pop() {
        let state = scratch.successors.targets.split_off(depths.len() * words);
        let event = scratch.successors.events.pop().unwrap_or(Event::TAU);
        if !store.insert(words, &state, limits).map_err(out_of)? {
            continue;
        }
        path.truncate(words, depth);
        path.push(event, &state);
        statistics.states += 1;
        statistics.depth = statistics.depth.max(depth as u64 + 1);
        match product.expand(words, &state, &mut scratch) {
            Ok(()) => scratch.successors.check()?,
            Err(Halt::Flaw(flaw)) => {
                return Ok(Some((
                    path.iter(words).skip(1).map(|(event, state)| (event, state.to_vec())).collect(),
                    flaw,
                )));
            }
            Err(Halt::Unready) => unreachable!("a reduced machine is complete"),
        }
        statistics.transitions += (scratch.successors.events.len() - depths.len()) as u64;
        depths.resize(scratch.successors.events.len(), depth + 1);
        if statistics.states.is_multiple_of(POLL_INTERVAL) {
            options.progress.set(Phase::Searching, *statistics);
            limits.poll().map_err(out_of)?;
        }
    }
    Ok(None)
}
