//! The timed automaton of a machine and a monitor, built as far as a search needs it.
//!
//! The moves of a discrete state are worked out once, and then serve for all its zones.

use std::any::Any;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::describe::{ALARMED, Describer, Draft, IGNORED, Timing, Transfer, Words};
use super::leaves::Clocked;
use super::matrix::{Bound, Zone};
use super::out_of;
use super::schedule::Condition;
use super::timers::TimerSet;
use crate::eval::Result;
use crate::event::Event;
use crate::limits::Limit;
use crate::machine::Machine;
use crate::process::Semantics;
use crate::threads::share;

/// Threads take this many states at a time.
const CHUNK: usize = 32;

/// What a monitor makes of a visible event.
pub enum Reaction {
    Become(u32),
    /// What follows is of no interest.
    Ignore,
    /// This is what the search is for.
    Alarm,
}

/// A deterministic observer of visible events. Its states are numbers, and it starts at 0.
pub trait Monitor: Any + Sync {
    /// Gets ready to react in state `at` to any event that the machine has shown.
    fn prepare(&mut self, semantics: &mut Semantics, machine: &Machine, at: u32) -> Result<()>;

    fn react(&self, at: u32, event: Event) -> Reaction;

    /// If a stopwatch runs in this state, up to what time it must be exact. An event that stops it is urgent.
    fn stopwatch(&self, _at: u32) -> Option<i64> {
        None
    }
}

/// The monitor that sees nothing.
pub struct Unobserved;

impl Monitor for Unobserved {
    fn prepare(&mut self, _: &mut Semantics, _: &Machine, _: u32) -> Result<()> {
        Ok(())
    }

    fn react(&self, at: u32, _: Event) -> Reaction {
        Reaction::Become(at)
    }
}

#[derive(Clone, Copy)]
pub struct Move {
    pub event: Event,
    pub target: u32,
    transfer: u32,
}

#[derive(Clone, Copy)]
struct Description {
    timing: u32,
    moves: (u32, u32),
    progress: u32,
}

/// What came of some chunks of states, each with its number.
type Drafts = Vec<(usize, Result<Vec<Draft>>)>;

/// State 0 is the initial one.
pub struct Automaton {
    pub clocked: Clocked,
    monitor: Box<dyn Monitor>,
    states: IndexSet<Words, RandomState>,
    descriptions: Vec<Option<Description>>,
    moves: Vec<Move>,
    timings: IndexSet<Timing, RandomState>,
    transfers: IndexSet<Transfer, RandomState>,
    describers: Vec<(Describer, Drafts)>,
    /// The largest constant of any state described so far.
    pub(super) largest: i128,
}

impl Automaton {
    pub fn new(
        semantics: &mut Semantics,
        clocked: Clocked,
        monitor: Box<dyn Monitor>,
        threads: usize,
    ) -> Result<Automaton> {
        let mut automaton = Automaton {
            states: IndexSet::from_iter([Words::from_vec(clocked.machine.initial())]),
            clocked,
            monitor,
            descriptions: vec![None],
            moves: Vec::new(),
            timings: IndexSet::default(),
            transfers: IndexSet::default(),
            describers: (0..threads.max(1)).map(|_| Default::default()).collect(),
            largest: 0,
        };
        automaton.describe(semantics, &[0])?;
        Ok(automaton)
    }

    pub fn monitor(&self) -> &dyn Monitor {
        &*self.monitor
    }

    pub(super) fn state_count(&self) -> usize {
        self.states.len()
    }

    pub(super) fn threads(&self) -> usize {
        self.describers.len()
    }

    pub(super) fn words(&self, state: u32) -> &[u64] {
        &self.states[state as usize]
    }

    /// The state of the monitor.
    pub fn observed(&self, state: u32) -> u32 {
        self.clocked.machine.layout.observer.get(self.words(state))
    }

    pub(super) fn is_alarmed(&self, state: u32) -> bool {
        self.observed(state) == ALARMED
    }

    pub(super) fn is_ignored(&self, state: u32) -> bool {
        self.observed(state) == IGNORED
    }

    #[inline]
    pub(super) fn is_described(&self, state: u32) -> bool {
        self.descriptions[state as usize].is_some()
    }

    pub fn is_terminated(&self, state: u32) -> bool {
        self.timing(state).terminated
    }

    /// The number of the monitor's stopwatch among the timers, if it is running.
    pub fn stopwatch(&self, state: u32) -> Option<u16> {
        self.monitor.stopwatch(self.observed(state)).map(|_| self.timing(state).timers.len() as u16 - 1)
    }

    #[inline]
    pub(super) fn timing(&self, state: u32) -> &Timing {
        &self.timings[self.descriptions[state as usize].expect("the state is described").timing as usize]
    }

    /// How far the leaves have come, all told.
    pub(super) fn progress(&self, state: u32) -> u32 {
        self.descriptions[state as usize].map_or(0, |description| description.progress)
    }

    /// Empty until the state is described.
    #[inline]
    pub(super) fn moves(&self, state: u32) -> &[Move] {
        self.descriptions[state as usize]
            .map_or(&[], |Description { moves, .. }| &self.moves[moves.0 as usize..moves.1 as usize])
    }

    #[inline]
    pub(super) fn transfer(&self, step: &Move) -> &Transfer {
        &self.transfers[step.transfer as usize]
    }

    #[inline]
    pub(super) fn allows<T: Bound>(&self, zone: Zone<T>, step: &Move) -> bool {
        self.transfer(step).guard.iter().all(|&(timer, least)| zone.most(timer) >= T::from_constant(least))
    }

    /// Whether a move is that of a `CHAOS`, which need never offer it.
    pub(super) fn is_optional(&self, state: u32, step: &Move) -> bool {
        self.transfer(step).guard.iter().any(|&(timer, _)| self.timing(state).timers[timer as usize].is_endless())
    }

    /// Whether no move is ever sure to become possible.
    pub fn is_idle(&self, state: u32) -> bool {
        self.moves(state).iter().all(|step| self.is_optional(state, step))
    }

    /// Whether the state has a deadline at which no move need be possible.
    pub fn may_stop(&self, state: u32) -> bool {
        !self.timing(state).stops.is_empty()
    }

    /// That none of `timers` has run out.
    pub(super) fn unexpired(&self, state: u32, timers: impl Iterator<Item = u16>) -> Condition {
        let timers = timers.map(|number| (number, self.timing(state).timers[number as usize]));
        timers
            .filter(|(_, timer)| !timer.is_endless())
            .map(|(number, timer)| (number, 0, Some(timer.latest - 1)))
            .collect()
    }

    /// A condition, which some valuation of the zone meets, under which neither a move nor a delay is possible.
    pub fn stopped<T: Bound>(&self, state: u32, zone: Zone<T>) -> Option<Condition> {
        let timing = self.timing(state);
        let condition = |stop: &TimerSet| {
            let needed = self.moves(state).iter().filter(|step| !self.is_optional(state, step));
            let awaited =
                needed.filter_map(|step| self.transfer(step).guard.iter().find(|(timer, _)| !stop.contains(timer)));
            let mut condition = self.unexpired(state, awaited.map(|&(timer, _)| timer));
            condition.extend(stop.iter().map(|&timer| (timer, timing.timers[timer as usize].earliest, None)));
            condition
        };
        timing.stops.iter().map(condition).find(|condition| zone.meets(condition))
    }

    /// Works out the moves of states that have been reached, each of which is new.
    pub(super) fn describe(&mut self, semantics: &mut Semantics, states: &[u32]) -> Result<()> {
        for &state in states {
            let words = &self.states[state as usize];
            self.clocked.prepare(semantics, words)?;
            self.monitor.prepare(semantics, &self.clocked.machine, self.clocked.machine.layout.observer.get(words))?;
        }
        let (chunks, limits): (Vec<_>, _) = (states.chunks(CHUNK).collect(), semantics.evaluator.limits());
        let work = |(describer, drafts): &mut (Describer, Vec<_>), chunk: usize| {
            let describe =
                |&state: &u32| describer.describe(&self.clocked, &*self.monitor, &self.states[state as usize]);
            drafts.push((chunk, chunks[chunk].iter().map(describe).collect()));
            limits.poll().map_err(out_of)
        };
        share(&mut self.describers, chunks.len(), work, |_| Ok(()))?;
        let mut drafts: Vec<_> = self.describers.iter_mut().flat_map(|(_, drafts)| drafts.drain(..)).collect();
        drafts.sort_unstable_by_key(|(chunk, _)| *chunk);
        for (chunk, drafts) in drafts {
            chunks[chunk].iter().zip(drafts?).try_for_each(|(&state, draft)| self.adopt(state, draft))?;
        }
        Ok(())
    }

    fn adopt(&mut self, state: u32, Draft { timing, moves, progress }: Draft) -> Result<()> {
        if self.moves.len() + moves.len() >= u32::MAX as usize / 2 {
            return Err(out_of(Limit::Capacity));
        }
        let latest = timing.timers.iter().filter(|timer| !timer.is_endless()).map(|timer| timer.latest.into());
        self.largest = latest.chain(timing.horizons.iter().map(|horizon| horizon.lower)).fold(self.largest, i128::max);
        let start = self.moves.len() as u32;
        for step in moves {
            let (target, transfer) =
                (self.states.insert_full(step.target).0, self.transfers.insert_full(step.transfer).0);
            self.moves.push(Move { event: step.event, target: target as u32, transfer: transfer as u32 });
        }
        self.descriptions.resize(self.states.len(), None);
        let timing = self.timings.insert_full(timing).0 as u32;
        self.descriptions[state as usize] =
            Some(Description { timing, progress, moves: (start, self.moves.len() as u32) });
        Ok(())
    }
}

/// Buffers for finding the successors of zones.
pub struct Successors<T> {
    entered: Vec<T>,
    delayed: Vec<T>,
}

impl<T: Bound> Successors<T> {
    pub fn new() -> Self {
        Successors { entered: Vec::new(), delayed: Vec::new() }
    }

    /// Starts all the clocks of the initial state.
    pub fn start(&mut self, automaton: &Automaton) {
        self.entered = vec![T::ZERO; automaton.timing(0).horizons.len().pow(2)];
    }

    /// Takes a move that the zone allows.
    #[inline]
    pub fn take(&mut self, automaton: &Automaton, zone: Zone<T>, step: &Move) {
        let Transfer { guard, sources, .. } = automaton.transfer(step);
        zone.step(guard, sources, &mut self.entered);
    }

    /// Visits the zones that cover the time spent in the state just entered, each with its pause if time passes in it.
    #[inline]
    pub fn stay(&mut self, timing: &Timing, may_pause: bool, mut visit: impl FnMut(Option<u16>, Zone<T>)) {
        let (entered, mut covered) = (Zone { entries: &self.entered, size: timing.horizons.len() }, false);
        for (number, pause) in (0..).zip(&timing.pauses).filter(|_| may_pause) {
            if entered.delay(pause, &mut self.delayed) {
                covered |= pause.iter().all(|&(timer, most)| entered.most(timer) <= T::from_constant(most));
                visit(Some(number), Zone { entries: &self.delayed, ..entered });
            }
        }
        if !covered {
            visit(None, entered);
        }
    }
}
