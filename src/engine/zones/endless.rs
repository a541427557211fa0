//! Looks for an endless run that keeps to some moves, and lets time pass only in some states.
//!
//! The graph is that of those moves between zones, with expiries as steps, from every reachable zone. A run is cut into
//! *laps*. A lap closes a loop if it ends in a zone that includes the end of an earlier lap on the path: one that is
//! merely included might be running out of time. It is safe to drop a zone that lies within another of the same lap, or
//! within one from which no such run has been found.
//!
//! If time need not pass, every move is a lap. Otherwise a lap ends where time may pass, once all the timers that were
//! running at its start have ended. That needs no extra clock (Herbreteau, Srivathsan and Walukiewicz, 2012): if laps
//! take no time, every timer is at 0 at their ends, and a unit of delay fits in. A timer of one unit is the exception,
//! since a move may need it not to have run out. Where one is running, the lap ends only when it has.

use hashbrown::HashMap;

use super::automaton::{Automaton, TimedMove, ZoneStepper};
use super::loops::Loops;
use super::matrix::{Bound, LuBounds, Zone, reaches};
use super::out_of;
use super::schedule::{TimedEdge, ZonePath};
use super::search::ZoneStop;
use crate::model::TimerSet;

/// The kind of run that is wanted.
pub struct EndlessRun<'a> {
    pub follows: &'a dyn Fn(u32, &TimedMove) -> bool,
    pub may_delay: &'a dyn Fn(u32) -> bool,
    pub needs_time: bool,
    /// For each state, whether it lies on a cycle of the moves followed, whatever the clocks.
    pub on_cycles: &'a [bool],
}

pub struct LapZone<T> {
    pub edge: TimedEdge,
    pub entries: Vec<T>,
    /// The timers that have yet to end in this lap.
    pub awaited: TimerSet,
    pub ends_lap: bool,
}

/// The timers that must end in a lap which begins in this state.
pub fn awaited_from(automaton: &Automaton, state: u32) -> TimerSet {
    automaton.timing(state).unexpired().iter().map(|&(timer, _)| timer).collect()
}

/// A zone on the path, with the successors that are yet to be visited.
struct PathZone<T> {
    zone: LapZone<T>,
    successors: Vec<LapZone<T>>,
}

/// The zones that have been visited in one lap, by state, each with the timers that it awaits.
type Lap<T> = HashMap<u32, Vec<(TimerSet, Vec<T>)>>;

struct LapSearch<'a, T> {
    automaton: &'a Automaton,
    run: &'a EndlessRun<'a>,
    path: Vec<PathZone<T>>,
    /// One for the root of the path, and one for each later zone on it that ends a lap.
    laps: Vec<Lap<T>>,
    /// For each state, the places on the path at which a lap ends in it.
    lap_ends: HashMap<u32, Vec<usize>>,
    /// For each state, the entries of the zones that have no such run.
    finished: HashMap<u32, Vec<T>>,
    stepper: ZoneStepper<T>,
    threshold: Vec<T>,
}

impl<T: Bound> Loops<'_, T> {
    /// A path into such a run, which starts from one of these nodes.
    pub fn endless_run(
        &self,
        run: &EndlessRun,
        nodes: impl Iterator<Item = u32>,
    ) -> Result<Option<ZonePath>, ZoneStop> {
        let (automaton, (path, laps, lap_ends, finished, threshold)) = (self.automaton, Default::default());
        let mut search =
            LapSearch { automaton, run, path, laps, lap_ends, finished, stepper: ZoneStepper::new(), threshold };
        for node in nodes {
            let Some((state, zone)) = self.graph.zone(automaton, node) else { continue };
            if automaton.timing(state).may_wait_for_ever() && (run.may_delay)(state) {
                return Ok(Some(self.graph.path_to(node).staying()));
            }
            if !run.on_cycles[state as usize] {
                continue;
            }
            let edge = TimedEdge { step: TimedEdge::STAY, state, invariant: None };
            let root =
                LapZone { edge, entries: zone.entries.to_vec(), awaited: TimerSet::new(), ends_lap: !run.needs_time };
            let mut next = Some(root);
            while let Some(zone) = next {
                self.limits.poll().map_err(out_of)?;
                if let Some(start) = search.closes_loop(&zone) {
                    let mut path = self.graph.path_to(node);
                    let edges = |zones: &[PathZone<T>]| zones.iter().map(|it| it.zone.edge).collect::<Vec<_>>();
                    path.edges.extend(edges(&search.path[1..=start]));
                    let cycle = [edges(&search.path[start + 1..]), vec![zone.edge]].concat();
                    return Ok(Some(ZonePath { cycle, needs_time: run.needs_time, ..path }));
                }
                search.enter(zone)?;
                next = search.next();
            }
        }
        Ok(None)
    }
}

impl<T: Bound> LapSearch<'_, T> {
    /// A stopwatch grows in every lap, and no move depends on it.
    fn lu_bounds(&self, state: u32) -> Vec<LuBounds> {
        let mut bounds = self.automaton.timing(state).lu_bounds.clone();
        self.automaton.stopwatch(state).into_iter().for_each(|timer| bounds[timer as usize + 1].lower = 0);
        bounds
    }

    /// The place on the path to which a zone leads back.
    fn closes_loop(&self, new: &LapZone<T>) -> Option<usize> {
        let places = self.lap_ends.get(&new.edge.state).filter(|_| new.ends_lap)?;
        let lu_bounds = self.lu_bounds(new.edge.state);
        let zone = |entries| Zone { entries, size: lu_bounds.len() };
        let is_included =
            |&place: &usize| zone(&self.path[place].zone.entries).is_simulated_by(zone(&new.entries), &lu_bounds);
        places.iter().rev().copied().find(is_included)
    }

    /// Puts a zone on the path, unless it can be dropped.
    fn enter(&mut self, mut new: LapZone<T>) -> Result<(), ZoneStop> {
        let (state, lu_bounds) = (new.edge.state, self.lu_bounds(new.edge.state));
        let zone = Zone { entries: &new.entries, size: lu_bounds.len() };
        if !zone.fits() {
            return Err(ZoneStop::Outgrown);
        }
        zone.threshold(&lu_bounds, &mut self.threshold);
        let includes = |entries: &[T]| reaches(entries, &self.threshold);
        let mut in_lap =
            self.laps.last().filter(|_| !new.ends_lap).and_then(|lap| lap.get(&state)).into_iter().flatten();
        if self.finished.get(&state).is_some_and(|zones| zones.chunks_exact(new.entries.len()).any(includes))
            || in_lap
                .any(|(awaited, entries)| awaited.iter().all(|timer| new.awaited.contains(timer)) && includes(entries))
        {
            return Ok(());
        }
        if new.ends_lap {
            self.lap_ends.entry(state).or_default().push(self.path.len());
            new.awaited = awaited_from(self.automaton, state);
        }
        if new.ends_lap || self.path.is_empty() {
            self.laps.push(Lap::new());
        }
        let lap = self.laps.last_mut().expect("the root has a lap");
        lap.entry(state).or_default().push((new.awaited.clone(), new.entries.clone()));
        let successors = self.run.successors(self.automaton, &mut self.stepper, &new);
        self.path.push(PathZone { zone: new, successors });
        Ok(())
    }

    /// The next zone to visit, depth first. Those that have no more successors leave the path.
    fn next(&mut self) -> Option<LapZone<T>> {
        while let Some(PathZone { zone, .. }) = self.path.pop_if(|last| last.successors.is_empty()) {
            if zone.ends_lap {
                self.lap_ends.entry(zone.edge.state).or_default().pop();
            }
            if zone.ends_lap || self.path.is_empty() {
                for (state, zones) in self.laps.pop().into_iter().flatten() {
                    self.finished.entry(state).or_default().extend(zones.into_iter().flat_map(|(_, entries)| entries));
                }
            }
        }
        self.path.last_mut()?.successors.pop()
    }
}

impl EndlessRun<'_> {
    /// The last is to be visited first.
    pub fn successors<T: Bound>(
        &self,
        automaton: &Automaton,
        stepper: &mut ZoneStepper<T>,
        from: &LapZone<T>,
    ) -> Vec<LapZone<T>> {
        let mut successors = Vec::new();
        let zone = Zone { entries: &from.entries, size: automaton.timing(from.edge.state).lu_bounds.len() };
        for (index, step) in automaton.moves(from.edge.state).iter().enumerate().rev() {
            if !(self.on_cycles[step.target as usize]
                && (self.follows)(from.edge.state, step)
                && automaton.allows(zone, step))
            {
                continue;
            }
            let (timing, sources) = (automaton.timing(step.target), &automaton.transfer(step).sources);
            let awaited =
                (0..).zip(sources).filter(|(_, source)| from.awaited.contains(source)).map(|(timer, _)| timer);
            let awaited: TimerSet = awaited.collect();
            stepper.take(automaton, zone, step);
            stepper.stay(timing, (self.may_delay)(step.target), |invariant, zone| {
                let edge = TimedEdge { step: index as u32, state: step.target, invariant };
                let mut add =
                    |entries, ends_lap| successors.push(LapZone { edge, entries, awaited: awaited.clone(), ends_lap });
                let may_end = invariant.is_some() && awaited.is_empty();
                let one_unit = (0..).zip(&timing.timers).find(|(_, timer)| timer.latest == 1).filter(|_| may_end);
                add(zone.entries.to_vec(), !self.needs_time || may_end && one_unit.is_none());
                // Another timer may have run out, and stop time first.
                if let Some((timer, _)) = one_unit.filter(|&(timer, _)| self.needs_time && zone.most(timer).into() > 0)
                {
                    let (same, mut ended): (Vec<u16>, _) = ((0..timing.timers.len() as u16).collect(), Vec::new());
                    zone.step(&[(timer, 1)], &same, &mut ended);
                    add(ended, true);
                }
            });
        }
        successors
    }
}
