//! Looks for an endless run of τs and delays in which nothing is on offer whenever time passes.
//!
//! The graph is that of the silent moves between zones, with expiries as steps, from every reachable zone. A move closes
//! a loop if it leads to a zone that includes one on the path: one that is merely included might be running out of time.
//! It is safe to drop a zone that lies within one from which no such run has been found.

use hashbrown::HashMap;

use super::automaton::{Automaton, ZoneStepper};
use super::loops::Loops;
use super::matrix::{Bound, Zone, reaches};
use super::schedule::{TimedEdge, ZonePath};
use super::search::ZoneStop;
use crate::property::Cycle;

struct SilentZone<T> {
    edge: TimedEdge,
    /// An earlier visit, unless this is a root.
    parent: Option<u32>,
    entries: Vec<T>,
}

struct SilentZones<'a, T> {
    automaton: &'a Automaton,
    /// The states that lie on a cycle of silent moves, whatever the clocks. The first search has reached all their zones.
    on_silent_cycle: Vec<bool>,
    visits: Vec<SilentZone<T>>,
    /// The path to the zone that was last expanded.
    path: Vec<u32>,
    /// For each state, its zones on the path, and the entries of those that have left it.
    by_state: HashMap<u32, (Vec<u32>, Vec<T>)>,
    stepper: ZoneStepper<T>,
    threshold: Vec<T>,
    /// The move that closes a loop, with the visit to which it leads back. Nothing is expanded after it.
    closing: Option<(TimedEdge, u32)>,
    is_outgrown: bool,
}

pub fn silence<T: Bound>(loops: &Loops<T>) -> Result<Option<ZonePath>, ZoneStop> {
    let (automaton, on_silent_cycle, (path, by_state, threshold)) =
        (loops.automaton, loops.silent_cycles()?, Default::default());
    let roots: Vec<_> =
        loops.graph.zones(automaton, 0).filter(|&(_, state, _)| on_silent_cycle[state as usize]).collect();
    let root = |&(_, state, zone): &(u32, u32, Zone<T>)| SilentZone {
        edge: TimedEdge { step: 0, state, invariant: None },
        parent: None,
        entries: zone.entries.to_vec(),
    };
    let visits: Vec<_> = roots.iter().map(root).collect();
    let (count, stepper, mut is_cyclic) = (visits.len(), ZoneStepper::new(), false);
    let mut zones = SilentZones {
        automaton,
        on_silent_cycle,
        visits,
        path,
        by_state,
        stepper,
        threshold,
        closing: None,
        is_outgrown: false,
    };
    let successors = |visit, targets: &mut Vec<u32>| {
        zones.expand(visit, targets);
        Ok(false)
    };
    Cycle::Silence.find((count, 0..count as u32), loops.limits, successors, |_| is_cyclic = true)?;
    let Some((last, start)) = zones.closing.filter(|_| is_cyclic) else {
        return if zones.is_outgrown { Err(ZoneStop::Outgrown) } else { Ok(None) };
    };
    let (stem, cycle) = zones.path.split_at(zones.path.partition_point(|&visit| visit <= start));
    let edge = |&visit: &u32| zones.visits[visit as usize].edge;
    let mut path = loops.graph.path_to(roots[stem[0] as usize].0);
    path.edges.extend(stem[1..].iter().map(edge));
    Ok(Some(ZonePath { cycle: cycle.iter().map(edge).chain([last]).collect(), ..path }))
}

impl<T: Bound> SilentZones<'_, T> {
    /// The search is depth first, so this first takes off the path every visit after the parent, as finished.
    fn expand(&mut self, visit: u32, targets: &mut Vec<u32>) {
        if self.closing.is_some() || self.is_outgrown {
            return;
        }
        let (automaton, &SilentZone { edge: TimedEdge { state, .. }, parent, .. }) =
            (self.automaton, &self.visits[visit as usize]);
        while let Some(left) = self.path.pop_if(|last| Some(*last) != parent) {
            let SilentZone { edge, entries, .. } = &mut self.visits[left as usize];
            let (open, finished) = self.by_state.entry(edge.state).or_default();
            open.pop();
            finished.extend(std::mem::take(entries));
        }
        let (entries, lu_bounds) =
            (std::mem::take(&mut self.visits[visit as usize].entries), &automaton.timing(state).lu_bounds);
        let (zone, (open, finished)) =
            (Zone { entries: &entries, size: lu_bounds.len() }, self.by_state.entry(state).or_default());
        zone.threshold(lu_bounds, &mut self.threshold);
        if finished.chunks_exact(entries.len()).any(|other| reaches(other, &self.threshold)) {
            return;
        }
        open.push(visit);
        self.path.push(visit);
        self.visits[visit as usize].entries.clone_from(&entries);
        for (index, step) in (0..).zip(automaton.moves(state)) {
            if !step.event.is_visible()
                && self.on_silent_cycle[step.target as usize]
                && automaton.allows(zone, step)
                && self.closing.is_none()
            {
                self.stepper.take(automaton, zone, step);
                targets.extend(self.enter(visit, index, step.target));
            }
        }
    }

    /// The visit that the move just taken leads to.
    fn enter(&mut self, parent: u32, step: u32, state: u32) -> Option<u32> {
        let (automaton, timing, mut next) = (self.automaton, self.automaton.timing(state), None);
        let offers =
            automaton.moves(state).iter().any(|step| step.event.is_visible() && !automaton.is_optional(state, step));
        // With expiries as steps, a state has one invariant at most, and it covers the zone that enters.
        self.stepper.stay(timing, !offers, |invariant, zone| {
            next = Some((TimedEdge { step, state, invariant }, zone.entries.to_vec()))
        });
        let (edge, entries) = next?;
        let zone = Zone { entries: &entries, size: timing.lu_bounds.len() };
        self.is_outgrown |= !zone.fits();
        let is_included = |visit: &&u32| {
            Zone { entries: &self.visits[**visit as usize].entries, ..zone }.is_simulated_by(zone, &timing.lu_bounds)
        };
        let mut open = self.by_state.get(&state).into_iter().flat_map(|(open, _)| open).rev();
        if let Some(&start) = open.find(is_included).filter(|_| !self.is_outgrown) {
            self.closing = Some((edge, start));
            return Some(start);
        }
        self.visits.push(SilentZone { edge, parent: Some(parent), entries });
        Some(self.visits.len() as u32 - 1)
    }
}
