//! Looks for an endless run that is fair, lets time go on, and breaks a formula.
//!
//! A zone that is merely included in another may be running out of time, so loops are sought in a graph whose nodes are
//! exact zones, with the [laps](super::endless) marked. That graph can be far larger than that of the search. So the
//! same question is first asked of the discrete states, and exact zones are listed only where it leaves a doubt.

use indexmap::IndexSet;
use itertools::Itertools;

use super::automaton::{Automaton, TimedMove, ZoneStepper};
use super::endless::{EndlessRun, LapZone, awaited_from};
use super::loops::Loops;
use super::matrix::{Bound, Zone};
use super::schedule::{TimedEdge, ZonePath};
use super::search::ZoneStop;
use crate::error::Result;
use crate::event::Event;
use crate::lts::Edge;
use crate::model::TimerSet;
use crate::property::{FairParts, FairRunSearch, LtlMonitor, RunGraph, Tail};

/// The exact zones are searched each time that they have grown by this factor.
const GROWTH: usize = 4;
/// In mid-search, no more are listed than so many for each zone that has been stored.
const MID_SEARCH_FACTOR: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
struct ExactZone<T> {
    state: u32,
    entries: Vec<T>,
    awaited: TimerSet,
    /// If so, its only edge starts the next lap, and stands for the passing of time.
    ends_lap: bool,
}

/// How an exact zone was first reached.
#[derive(Clone, Copy)]
enum ExactArrival {
    /// It is that of this node of the search.
    Stored(u32),
    /// By the edge with this number, from this zone.
    Edge(usize, u32),
}

struct ExactGraph<'a, T> {
    automaton: &'a Automaton,
    monitor: &'a LtlMonitor,
    zones: IndexSet<ExactZone<T>, foldhash::fast::RandomState>,
    arrivals: Vec<ExactArrival>,
    /// Its nodes are the zones that have been expanded.
    graph: RunGraph,
    /// For each of its edges, the move if it is one.
    moves: Vec<Option<TimedEdge>>,
    stepper: ZoneStepper<T>,
}

/// The edges that show what a state offers, as far as fairness asks.
fn offers(automaton: &Automaton, monitor: &LtlMonitor, state: u32) -> impl Iterator<Item = Edge> {
    let events = automaton.offered(state).filter(|&event| !monitor.conditions.of(event).is_empty());
    events.dedup().map(|event| Edge { event, target: RunGraph::OUTSIDE })
}

impl<T: Bound> Loops<'_, T> {
    /// Expiries must be steps.
    pub fn fair_run(&self, monitor: &LtlMonitor, tail: Tail) -> std::result::Result<Option<ZonePath>, ZoneStop> {
        let (automaton, limits) = (self.automaton, self.limits);
        let follows = |step: &TimedMove| tail == Tail::Eventful || self.is_silent(step);
        let doubtful = self.doubtful_states(monitor, tail, follows)?;
        let on_cycles = Vec::from_iter((0..automaton.states.count() as u32).map(|state| doubtful.of(state).is_some()));
        let run = EndlessRun {
            follows: &|state, step| follows(step) && doubtful.of(state) == doubtful.of(step.target),
            may_delay: &|state| tail == Tail::Eventful || automaton.offered(state).next().is_none(),
            needs_time: true,
            on_cycles: &on_cycles,
        };
        let most =
            if self.graph.is_finished() { usize::MAX } else { self.graph.node_count() as usize * MID_SEARCH_FACTOR };
        let (zones, arrivals, graph, moves) = Default::default();
        let mut exact = ExactGraph { automaton, monitor, zones, arrivals, graph, moves, stepper: ZoneStepper::new() };
        let mut roots = self.graph.zones(automaton, 0).filter(|&(_, state, _)| on_cycles[state as usize]);
        let (mut due, mut is_whole) = (GROWTH, false);
        while !is_whole && exact.graph.node_count() < most {
            while exact.graph.node_count() < due.min(most) && !is_whole {
                if exact.graph.node_count() < exact.zones.len() {
                    exact.expand(&run)?;
                    exact.graph.check(limits)?;
                } else if let Some((node, state, zone)) = roots.next() {
                    let root =
                        ExactZone { state, entries: zone.entries.to_vec(), awaited: TimerSet::new(), ends_lap: false };
                    exact.number(root, ExactArrival::Stored(node))?;
                } else {
                    is_whole = true;
                }
            }
            let search = FairRunSearch { graph: &exact.graph, monitor, tail, needs_time: true, limits };
            let parts = search.fair_parts()?;
            if let Some(start) = parts.nodes().next() {
                return Ok(Some(self.path_into(&exact, start, &search.lap(&parts, start)?)));
            }
            due *= GROWTH;
        }
        Ok(None)
    }

    /// Where there would be such a run, if a move that some zone allows were always possible.
    fn doubtful_states(
        &self,
        monitor: &LtlMonitor,
        tail: Tail,
        follows: impl Fn(&TimedMove) -> bool,
    ) -> Result<FairParts> {
        let (automaton, parts, mut graph) = (self.automaton, monitor.parts(tail), RunGraph::default());
        let part =
            |state| automaton.is_described(state).then(|| parts[automaton.monitor_state(state) as usize]).flatten();
        let stored = self.graph.zones(automaton, 0).filter(|&(_, state, _)| part(state).is_some());
        let zones = stored.map(|(_, state, zone)| (state, zone)).into_group_map();
        for state in 0..automaton.states.count() as u32 {
            let Some(zones) = zones.get(&state) else {
                graph.push(0, std::iter::empty());
                continue;
            };
            let is_taken = |step: &&TimedMove| {
                follows(step)
                    && part(step.target) == part(state)
                    && zones.iter().any(|&zone| automaton.allows(zone, step))
            };
            let taken = automaton.moves(state).iter().filter(is_taken);
            let edges = taken.map(|step| Edge { event: step.event, target: step.target });
            graph.push(automaton.monitor_state(state), edges.chain(offers(automaton, monitor, state)));
        }
        FairRunSearch { graph: &graph, monitor, tail, needs_time: false, limits: self.limits }.fair_parts()
    }

    fn path_into(&self, exact: &ExactGraph<T>, start: u32, lap: &[usize]) -> ZonePath {
        let (mut zone, mut stem) = (start, Vec::new());
        let mut path = loop {
            match exact.arrivals[zone as usize] {
                ExactArrival::Stored(node) => break self.graph.path_to(node),
                ExactArrival::Edge(number, source) => {
                    stem.extend(exact.moves[number]);
                    zone = source;
                }
            }
        };
        path.edges.extend(stem.into_iter().rev());
        ZonePath { cycle: lap.iter().filter_map(|&number| exact.moves[number]).collect(), needs_time: true, ..path }
    }
}

impl<T: Bound> ExactGraph<'_, T> {
    fn number(&mut self, mut zone: ExactZone<T>, arrival: ExactArrival) -> std::result::Result<u32, ZoneStop> {
        // No move depends on the timer of a `CHAOS`, which would grow without end.
        let timers = &self.automaton.timing(zone.state).timers;
        let size = timers.len() + 1;
        for (clock, _) in (1..).zip(timers).filter(|(_, timer)| timer.is_endless()) {
            for other in (0..size).filter(|&other| other != clock) {
                zone.entries[clock * size + other] = T::INFINITE;
                zone.entries[other * size + clock] = zone.entries[other * size];
            }
        }
        if !(Zone { entries: &zone.entries, size }).fits() {
            return Err(ZoneStop::Outgrown);
        }
        let (number, is_new) = self.zones.insert_full(zone);
        self.arrivals.extend(is_new.then_some(arrival));
        Ok(number as u32)
    }

    /// Gives the first zone that has none its edges.
    fn expand(&mut self, run: &EndlessRun) -> std::result::Result<(), ZoneStop> {
        let (automaton, source) = (self.automaton, self.graph.node_count() as u32);
        let (zone, mut edges) = (self.zones[source as usize].clone(), Vec::new());
        let state = zone.state;
        for (event, step, target) in self.successors(run, zone) {
            edges.push(Edge { event, target: self.number(target, ExactArrival::Edge(self.moves.len(), source))? });
            self.moves.push(step);
        }
        let first = self.moves.len() - edges.len();
        edges.extend(offers(automaton, self.monitor, state));
        self.moves.resize(first + edges.len(), None);
        self.graph.push(automaton.monitor_state(state), edges.into_iter());
        Ok(())
    }

    fn successors(&mut self, run: &EndlessRun, zone: ExactZone<T>) -> Vec<(Event, Option<TimedEdge>, ExactZone<T>)> {
        let (automaton, state) = (self.automaton, zone.state);
        if zone.ends_lap {
            return vec![(
                Event::TIME,
                None,
                ExactZone { awaited: awaited_from(automaton, state), ends_lap: false, ..zone },
            )];
        }
        let edge = TimedEdge { step: TimedEdge::STAY, state, invariant: None };
        let from = LapZone { edge, entries: zone.entries, awaited: zone.awaited, ends_lap: false };
        let successor = |LapZone { edge, entries, awaited, ends_lap }| {
            let event = automaton.moves(state)[edge.step as usize].event;
            (event, Some(edge), ExactZone { state: edge.state, entries, awaited, ends_lap })
        };
        run.successors(automaton, &mut self.stepper, &from).into_iter().rev().map(successor).collect()
    }
}
