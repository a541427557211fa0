//! Looks for an endless run of τs and delays in which nothing is on offer whenever time passes.
//!
//! This is a depth-first search from every reachable zone, with expiries as steps. A zone closes a loop
//! only if it includes one on the stack: one that is merely included might be running out of time.
//! It is safe to drop a zone that lies within one from which no such run has been found.

use hashbrown::HashMap;

use super::automaton::{Automaton, Successors};
use super::matrix::{Bound, Zone, reaches};
use super::out_of;
use super::schedule::{Leg, Path};
use super::search::{Halt, Search};
use crate::limits::Limits;

struct Frame<T> {
    leg: Leg,
    entries: Vec<T>,
    next_move: u32,
}

struct Finder<'a, T> {
    automaton: &'a Automaton,
    /// The states from which a cycle of silent moves can be reached, whatever the clocks.
    promising: Vec<bool>,
    stack: Vec<Frame<T>>,
    /// For each state, where it is on the stack.
    open: HashMap<u32, Vec<usize>>,
    finished: HashMap<u32, Vec<T>>,
    successors: Successors<T>,
    threshold: Vec<T>,
}

pub fn silence<T: Bound>(automaton: &Automaton, search: &Search<T>, limits: &Limits) -> Result<Option<Path>, Halt> {
    let (stack, open, finished, threshold) = Default::default();
    let promising = promising(automaton);
    let mut finder = Finder { automaton, promising, stack, open, finished, successors: Successors::new(), threshold };
    let mut work = 0u32;
    for (node, state, zone) in search.zones(automaton, 0) {
        finder.push(Leg { step: 0, state, pause: None }, zone.entries.to_vec());
        while !finder.stack.is_empty() {
            work = work.wrapping_add(1);
            if work.is_multiple_of(256) {
                limits.poll().map_err(out_of)?;
            }
            if let Some((start, last)) = finder.advance()? {
                let (mut path, legs) = (search.path_to(node), finder.stack.iter().map(|frame| frame.leg));
                path.legs.extend(legs.clone().take(start + 1).skip(1));
                path.cycle = legs.skip(start + 1).chain([last]).collect();
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
}

fn promising(automaton: &Automaton) -> Vec<bool> {
    let targets = |state| automaton.moves(state).iter().filter(|step| !step.event.is_visible()).map(|step| step.target);
    let components = crate::lts::components(automaton.state_count(), targets);
    let mut order: Vec<u32> = (0..components.len() as u32).collect();
    order.sort_unstable_by_key(|&state| components[state as usize]);
    let mut promising = vec![false; order.len()];
    for state in order {
        let leads_on =
            |target: u32| components[target as usize] == components[state as usize] || promising[target as usize];
        promising[state as usize] = targets(state).any(leads_on);
    }
    promising
}

impl<T: Bound> Finder<'_, T> {
    fn push(&mut self, leg: Leg, entries: Vec<T>) {
        if !self.promising[leg.state as usize] {
            return;
        }
        let horizons = &self.automaton.timing(leg.state).horizons;
        Zone { entries: &entries, size: horizons.len() }.threshold(horizons, &mut self.threshold);
        let mut finished = self.finished.get(&leg.state).into_iter().flat_map(|all| all.chunks_exact(entries.len()));
        if !finished.any(|other| reaches(other, &self.threshold)) {
            self.open.entry(leg.state).or_default().push(self.stack.len());
            self.stack.push(Frame { leg, entries, next_move: 0 });
        }
    }

    /// Tries the next move of the top zone. If it closes a loop, gives where on the stack that starts, and its last leg.
    fn advance(&mut self) -> Result<Option<(usize, Leg)>, Halt> {
        let automaton = self.automaton;
        let Some(Frame { leg, entries, next_move }) = self.stack.last_mut() else { return Ok(None) };
        let index = std::mem::replace(next_move, *next_move + 1);
        let Some(step) = automaton.moves(leg.state).get(index as usize) else {
            self.finished.entry(leg.state).or_default().append(entries);
            self.open.entry(leg.state).or_default().pop();
            self.stack.pop();
            return Ok(None);
        };
        let zone = Zone { entries, size: automaton.timing(leg.state).horizons.len() };
        if step.event.is_visible() || !self.promising[step.target as usize] || !automaton.allows(zone, step) {
            return Ok(None);
        }
        let (state, timing, mut next) = (step.target, automaton.timing(step.target), None);
        let offers =
            automaton.moves(state).iter().any(|step| step.event.is_visible() && !automaton.is_optional(state, step));
        self.successors.take(automaton, zone, step);
        // With expiries as steps, a state has one pause at most, and it covers the zone that enters.
        self.successors.stay(timing, !offers, |pause, zone| next = Some((pause, zone.entries.to_vec())));
        let Some((pause, entries)) = next else { return Ok(None) };
        let (leg, zone) = (Leg { step: index, state, pause }, Zone { entries: &entries, size: timing.horizons.len() });
        if !zone.fits() {
            return Err(Halt::Outgrown);
        }
        let included = |&depth: &usize| {
            Zone { entries: &self.stack[depth].entries, ..zone }.is_simulated_by(zone, &timing.horizons)
        };
        if let Some(start) = self.open.get(&state).into_iter().flatten().rev().copied().find(included) {
            return Ok(Some((start, leg)));
        }
        self.push(leg, entries);
        Ok(None)
    }
}
