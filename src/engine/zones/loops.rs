//! The faults that take no time: divergences, and states from which time cannot go on.
//!
//! Within one instant no clock changes. So which timers can expire in it is known without any zone,
//! and these are questions about the discrete states that a search has reached.

use indexmap::IndexSet;

use super::automaton::{Automaton, TimedMove};
use super::endless::EndlessRun;
use super::matrix::Bound;
use super::schedule::ZonePath;
use super::search::{ZoneGraph, ZoneStop};
use crate::error::Result;
use crate::limits::Limits;
use crate::model::{Expiries, FRESH, TimerSet};
use crate::property::Cycle;

pub struct Loops<'a, T> {
    pub automaton: &'a Automaton,
    pub graph: &'a ZoneGraph<T>,
    pub cycle: Cycle,
    pub limits: &'a Limits,
}

impl<T: Bound> Loops<'_, T> {
    pub fn is_silent(&self, step: &TimedMove) -> bool {
        !step.event.is_visible()
    }

    /// Whether time or a response is awaited in a state.
    fn is_watched(&self, state: u32) -> bool {
        if self.cycle == Cycle::Timelock {
            !self.automaton.is_terminated(state)
        } else {
            self.automaton.stopwatch(state).is_some()
        }
    }

    /// For each state, whether it lies on a cycle of `wanted` moves.
    pub fn on_cycles(&self, wanted: impl Fn(u32, &TimedMove) -> bool) -> Result<Vec<bool>> {
        let mut on_cycles = vec![false; self.automaton.states.count()];
        let successors = |state, targets: &mut Vec<u32>| {
            let moves = self.automaton.moves(state).iter().filter(|step| wanted(state, step));
            targets.extend(moves.map(|step| step.target).filter(|&target| self.automaton.is_described(target)));
            Ok(false)
        };
        Cycle::Zeno.find((on_cycles.len(), 0..on_cycles.len() as u32), self.limits, successors, |component| {
            component.members.iter().for_each(|&state| on_cycles[state as usize] = true);
        })?;
        Ok(on_cycles)
    }

    /// A path into a loop that takes no time: of τs, or for zeno freedom of any moves.
    pub fn loop_at_once(&self) -> Result<Option<ZonePath>> {
        let automaton = self.automaton;
        let loops =
            |step: &TimedMove| automaton.is_immediate(step) && (self.cycle == Cycle::Zeno || self.is_silent(step));
        let on_cycles = self.on_cycles(|_, step| loops(step))?;
        // A move may need that no timer has run out. If one has, the loop is met again after its expiry.
        let ending =
            |state| if automaton.expiries == Expiries::Steps { automaton.unexpired(state) } else { Vec::new() };
        let found = self
            .graph
            .zones(automaton, 0)
            .find(|&(_, state, zone)| on_cycles[state as usize] && zone.meets(&ending(state)));
        Ok(found.map(|(node, state, _)| ZonePath {
            ending: ending(state),
            cycle: automaton.shortest_cycle(state, loops),
            ..self.graph.path_to(node)
        }))
    }

    /// A path into an endless run of τs and delays, with nothing on offer whenever time passes.
    pub fn silence(&self) -> std::result::Result<Option<ZonePath>, ZoneStop> {
        let (follows, may_delay) =
            (&|_, step: &_| self.is_silent(step), &|state| self.automaton.offered(state).next().is_none());
        let run = EndlessRun { follows, may_delay, needs_time: false, on_cycles: &self.silent_cycles()? };
        self.endless_run(&run, 0..self.graph.node_count())
    }

    /// Whether the moves that answer deadlines might go on for ever at one instant.
    /// If not, and every deadline has an answer, time can always go on.
    pub fn may_loop_at_once(&self) -> Result<bool> {
        let loops = |state, step: &TimedMove| {
            self.automaton.transfer(step).forced
                && self.automaton.is_immediate(step)
                && self.is_watched(state)
                && !self.automaton.monitor.answers(step.event)
        };
        Ok(self.on_cycles(loops)?.contains(&true))
    }

    /// For each state, whether it lies on a cycle with no visible event, whatever the clocks.
    pub fn silent_cycles(&self) -> Result<Vec<bool>> {
        self.on_cycles(|_, step| self.is_silent(step))
    }

    /// A path to a valuation, in a state that is wanted, from which neither a delay nor an unwatched state can be reached.
    ///
    /// Expiries must be steps. The valuation has no timer that has run out, so at that instant only the
    /// open delays that start later can expire. The search is over pairs of a state and the set of those.
    pub fn trap(&self, is_wanted: impl Fn(u32) -> bool) -> Result<Option<ZonePath>> {
        let automaton = self.automaton;
        let is_exit = |state| {
            !automaton.is_described(state) || !self.is_watched(state) || !automaton.timing(state).invariants.is_empty()
        };
        let (mut pairs, mut suspects) = (IndexSet::<(u32, TimerSet)>::new(), Vec::new());
        for (node, state, zone) in self.graph.zones(automaton, 0) {
            if !is_exit(state)
                && is_wanted(state)
                && zone.meets(&automaton.unexpired(state))
                && pairs.insert((state, TimerSet::new()))
            {
                suspects.push((node, state));
            }
        }
        let successors = |pair: u32, targets: &mut Vec<u32>| {
            let ((state, expirable), mut answers) = (pairs[pair as usize].clone(), false);
            for step in automaton.moves(state).iter().filter(|_| !is_exit(state)) {
                let Some(expirable) = expirable_after(automaton, step, &expirable) else { continue };
                // A response that asks again leads to a state that is watched too.
                answers |= automaton.monitor.answers(step.event);
                targets.push(pairs.insert_full((step.target, expirable)).0 as u32);
            }
            Ok(answers || is_exit(state))
        };
        // The end of a trap shows best what holds time up.
        let mut trapped = Vec::new();
        self.cycle.find((suspects.len(), 0..suspects.len() as u32), self.limits, successors, |component| {
            trapped.extend(
                component
                    .members
                    .iter()
                    .filter_map(|&pair| Some((!component.is_terminal, *suspects.get(pair as usize)?))),
            );
        })?;
        Ok(trapped
            .into_iter()
            .min()
            .map(|(_, (node, state))| ZonePath { ending: automaton.unexpired(state), ..self.graph.path_to(node) }))
    }
}

/// The timers that may expire at once after a move, given those before it. `None` if the move needs another.
fn expirable_after(automaton: &Automaton, step: &TimedMove, expirable: &TimerSet) -> Option<TimerSet> {
    let transfer = automaton.transfer(step);
    if !transfer.guard.iter().all(|(timer, _)| expirable.contains(timer)) {
        return None;
    }
    let timers = if automaton.is_described(step.target) { &automaton.timing(step.target).timers[..] } else { &[] };
    let timers = (0..).zip(timers.iter().zip(&transfer.sources));
    let expirable =
        timers.filter(|(_, (timer, source))| timer.earliest == 0 && (**source == FRESH || expirable.contains(source)));
    Some(expirable.map(|(number, _)| number).collect())
}
