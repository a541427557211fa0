//! A depth-first search, for faults that lie too deep for a breadth-first one. Its runs are not the shortest.
//!
//! Under partial order reduction the graph is thin but deep, with its deadlocks at the far end. And a brief look ahead
//! often finds a fault that a breadth-first search would run out of memory before reaching.

use indexmap::IndexMap;

use super::observer::{Flaw, Halt};
use super::product::{Product, Scratch};
use super::search::{Path, out_of};
use super::store::Store;
use super::{Options, Phase, Statistics};
use crate::eval::Result;
use crate::event::Event;
use crate::process::Semantics;

const POLL_INTERVAL: u64 = 64;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub max_states: u64,
    pub max_depth: usize,
    /// Whether to take each state's first transition first. The order often decides whether a short search finds anything.
    pub forwards: bool,
}

impl Bounds {
    pub const NONE: Bounds = Bounds { max_states: u64::MAX, max_depth: usize::MAX, forwards: false };
}

pub enum Discovery {
    /// Within bounds, this proves nothing. Nor does it rule out a loop.
    Nothing {
        stopped_clock: bool,
    },
    Flaw(Path, Flaw),
    /// A path, and a cycle of τs at its end.
    Divergence(Path, Path),
    /// A field is too narrow, and the product must be widened.
    Outgrown,
}

pub fn search(
    semantics: &mut Semantics,
    product: &mut Product,
    options: &Options,
    bounds: Bounds,
    divergences: bool,
    statistics: &mut Statistics,
) -> Result<Discovery> {
    let (words, store, limits) = (product.machine.layout.words, Store::new(1), semantics.evaluator.limits().clone());
    // The states of the present path, each with the event that led to it.
    let mut path = IndexMap::<Vec<u64>, Event, foldhash::fast::RandomState>::default();
    let steps = |path: &indexmap::map::Slice<Vec<u64>, Event>| {
        path.iter().map(|(state, event)| (*event, state.clone())).collect::<Path>()
    };
    // The scratch holds the transitions still to be followed; this, the length of the path to each one's source.
    let (mut depths, mut scratch, mut visited) = (vec![0], Scratch::default(), 0);
    scratch.successors.push(Event::TAU, &product.machine.initial());
    while let (Some(depth), Some(event)) = (depths.pop(), scratch.successors.events.pop()) {
        let state = scratch.successors.targets.split_off(depths.len() * words);
        path.truncate(depth);
        if !store.insert(words, &state, &limits).map_err(out_of)? {
            if event == Event::TAU
                && divergences
                && let Some(start) = path.get_index_of(&state)
                && path[start + 1..].values().all(|&event| event == Event::TAU)
            {
                let cycle = steps(&path[start + 1..]).into_iter().chain([(event, state)]).collect();
                return Ok(Discovery::Divergence(steps(&path[1..=start]), cycle));
            }
            continue;
        }
        let mut expanded = product.expand(words, &state, &mut scratch);
        if expanded == Err(Halt::Unready) {
            if !product.prepare(semantics, &state, &mut Scratch::default())? {
                return Ok(Discovery::Outgrown);
            }
            expanded = product.expand(words, &state, &mut scratch);
        }
        path.insert(state, event);
        visited += 1;
        statistics.states += 1;
        statistics.depth = statistics.depth.max(depth as u64 + 1);
        match expanded {
            Ok(()) => scratch.successors.check()?,
            Err(Halt::Flaw(flaw)) => return Ok(Discovery::Flaw(steps(&path[1..]), flaw)),
            Err(Halt::Unready) => unreachable!("a prepared state is ready"),
        }
        statistics.transitions += (scratch.successors.events.len() - depths.len()) as u64;
        if bounds.forwards {
            scratch.successors.reverse(words, depths.len());
        }
        if depth < bounds.max_depth {
            depths.resize(scratch.successors.events.len(), depth + 1);
        }
        scratch.successors.truncate(words, depths.len());
        if u64::is_multiple_of(visited, POLL_INTERVAL) {
            options.progress.set(Phase::Searching, *statistics);
            limits.poll().map_err(out_of)?;
        }
        if visited >= bounds.max_states {
            break;
        }
    }
    Ok(Discovery::Nothing { stopped_clock: scratch.stopped })
}
