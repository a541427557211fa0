//! The timed automaton of a machine and a monitor, built as far as a search needs it.
//!
//! The moves of a discrete state are worked out once, and then serve for all its zones.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::describe::{Draft, StateDescriber, Timing, Transfer};
use super::language::SpecificationGraph;
use super::matrix::{Bound, Zone};
use super::priority::Priorities;
use super::schedule::{Condition, TimedEdge};
use super::{ClockedModel, out_of};
use crate::compile::{Expander, ModelSource};
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limit;
use crate::lts;
use crate::machine::{Machine, Numbering, Room};
use crate::model::{ClockRow, Expiries, LeafId, TimerSet};
use crate::property::Monitor;
use crate::threads::Threads;

/// Threads take this many states at a time.
const CHUNK: usize = 32;

#[derive(Clone, Copy)]
pub struct TimedMove {
    pub event: Event,
    pub target: u32,
    transfer: u32,
}

/// Where the description of a state is kept.
#[derive(Clone, Copy)]
struct Described {
    timing: u32,
    moves: (u32, u32),
    progress: u32,
}

const UNDESCRIBED: Described = Described { timing: u32::MAX, moves: (0, 0), progress: 0 };

/// The descriptions of a chunk of states. The few timings and transfers that are new are numbered by `adopt`.
#[derive(Default)]
struct DraftChunk {
    /// Their moves are counted from the first of the chunk.
    states: Vec<Described>,
    moves: Vec<TimedMove>,
    /// Those of the moves, one after another.
    targets: Vec<u64>,
    /// Each with the place of the state or the move that has it.
    timings: Vec<(usize, Timing)>,
    transfers: Vec<(usize, Transfer)>,
}

#[derive(Default)]
struct DraftWorker {
    describer: StateDescriber,
    draft: Draft,
    /// Each with its number.
    chunks: Vec<(usize, Result<DraftChunk>)>,
}

/// The number of an item, if it is `known`. If not it is noted as `new`.
#[inline]
fn number_of<T: Clone + Eq + Hash>(
    known: &IndexSet<T, RandomState>,
    item: (usize, &T),
    new: &mut Vec<(usize, T)>,
) -> u32 {
    known.get_index_of(item.1).unwrap_or_else(|| {
        new.push((item.0, item.1.clone()));
        0
    }) as u32
}

impl DraftWorker {
    fn describe(&mut self, automaton: &Automaton, states: &[u32]) -> Result<DraftChunk> {
        let mut chunk = DraftChunk::default();
        for &state in states {
            self.describer.describe(automaton, automaton.states.state(state), &mut self.draft)?;
            let (Draft { timing, moves, progress }, start) = (&self.draft, chunk.moves.len() as u32);
            for step in moves {
                let transfer =
                    number_of(&automaton.transfers, (chunk.moves.len(), &step.transfer), &mut chunk.transfers);
                chunk.moves.push(TimedMove { event: step.event, target: 0, transfer });
                chunk.targets.extend(step.target.iter().copied());
            }
            let timing = number_of(&automaton.timings, (chunk.states.len(), timing), &mut chunk.timings);
            chunk.states.push(Described { timing, moves: (start, chunk.moves.len() as u32), progress: *progress });
        }
        Ok(chunk)
    }
}

/// State 0 is the initial one.
pub struct Automaton {
    pub machine: Machine,
    pub source: ModelSource,
    pub monitor: Monitor<SpecificationGraph>,
    pub expiries: Expiries,
    pub(super) priorities: Priorities,
    /// The words of the machine, and then any that `priorities` add.
    pub states: Numbering,
    descriptions: Vec<Described>,
    moves: Vec<TimedMove>,
    timings: IndexSet<Timing, RandomState>,
    transfers: IndexSet<Transfer, RandomState>,
    /// The largest constant of any state described so far.
    pub largest: i128,
}

impl Automaton {
    pub fn new(
        expander: &mut Expander,
        (model, source): ClockedModel,
        monitor: Monitor<SpecificationGraph>,
        threads: &Threads,
    ) -> Result<Automaton> {
        let machine = Machine::new(model, Room { monitor_bits: u32::BITS, ..Room::AMPLE }, expander.thresholds());
        let clocked = source.clocked.as_ref().expect("the model has clocks");
        let (expiries, priorities) = (clocked.expiries, Priorities::new(&machine, clocked.process.features.priority));
        let (initial, (moves, timings, transfers)) = (priorities.initial(&machine), Default::default());
        let mut states = Numbering::new(initial.len());
        states.number(initial.len(), &initial);
        let mut automaton = Automaton {
            machine,
            source,
            monitor,
            expiries,
            priorities,
            states,
            descriptions: vec![UNDESCRIBED],
            moves,
            timings,
            transfers,
            largest: 0,
        };
        automaton.describe(expander, &[0], threads)?;
        Ok(automaton)
    }

    /// The state of the monitor.
    pub fn monitor_state(&self, state: u32) -> u32 {
        self.machine.layout.monitor.get(self.states.state(state))
    }

    /// The clocks of a leaf in a packed state.
    #[inline]
    pub fn row(&self, leaf: LeafId, state: &[u64]) -> &ClockRow {
        &self.machine.model.clocks[leaf.index()][self.machine.leaf_state(leaf, state)]
    }

    #[inline]
    pub fn is_described(&self, state: u32) -> bool {
        self.descriptions[state as usize].timing != UNDESCRIBED.timing
    }

    pub fn is_terminated(&self, state: u32) -> bool {
        self.timing(state).terminated
    }

    /// The number of the monitor's stopwatch among the timers, if it is running.
    pub fn stopwatch(&self, state: u32) -> Option<u16> {
        self.monitor.is_timing(self.monitor_state(state)).then(|| self.timing(state).timers.len() as u16 - 1)
    }

    #[inline]
    pub fn timing(&self, state: u32) -> &Timing {
        &self.timings[self.descriptions[state as usize].timing as usize]
    }

    /// How far the leaves have come, all told.
    pub fn progress(&self, state: u32) -> u32 {
        self.descriptions[state as usize].progress
    }

    /// Empty until the state is described.
    #[inline]
    pub fn moves(&self, state: u32) -> &[TimedMove] {
        let (start, end) = self.descriptions[state as usize].moves;
        &self.moves[start as usize..end as usize]
    }

    #[inline]
    pub fn transfer(&self, step: &TimedMove) -> &Transfer {
        &self.transfers[step.transfer as usize]
    }

    #[inline]
    pub fn allows<T: Bound>(&self, zone: Zone<T>, step: &TimedMove) -> bool {
        let Transfer { guard, limits, .. } = self.transfer(step);
        // A move that has limits waits for no timer, so the two can be tested apart.
        guard.iter().all(|&(timer, least)| zone.most(timer) >= T::from_constant(least)) && zone.may_be_within(limits)
    }

    /// Whether a move is possible while no timer has run out, given that any open delay may be picked to suit it.
    pub fn is_immediate(&self, step: &TimedMove) -> bool {
        self.transfer(step).guard.iter().all(|&(_, earliest)| earliest == 0)
    }

    /// Whether a move can be part of a divergence. One that waits for a timer uses it up, and so cannot.
    pub fn diverges(&self, step: &TimedMove) -> bool {
        !step.event.is_visible() && self.is_immediate(step)
    }

    /// The edges of a shortest cycle of `wanted` moves through a state that lies on one. No time passes on them.
    pub fn shortest_cycle(&self, state: u32, wanted: impl Fn(&TimedMove) -> bool) -> Vec<TimedEdge> {
        let steps = |&state: &u32| {
            let moves = (0..).zip(self.moves(state)).filter(|(_, step)| wanted(step));
            moves.map(|(index, step)| (index, step.target)).collect()
        };
        let cycle = lts::shortest_cycle(state, steps).expect("the state lies on a cycle");
        cycle.into_iter().map(|(step, state)| TimedEdge { step, state, invariant: None }).collect()
    }

    /// The events that a state is sure to offer, once any timers that they wait for have run out.
    pub fn offered(&self, state: u32) -> impl Iterator<Item = Event> {
        let moves =
            self.moves(state).iter().filter(move |step| step.event.is_visible() && !self.is_optional(state, step));
        moves.map(|step| step.event)
    }

    /// Those of the specification's node in a state.
    pub fn acceptances(&self, state: u32) -> &[Vec<Event>] {
        self.monitor.node(self.monitor_state(state)).map_or(&[], |node| &node.acceptances)
    }

    /// Whether a move is that of a `CHAOS`, which need never offer it.
    pub fn is_optional(&self, state: u32, step: &TimedMove) -> bool {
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

    /// That no timer has run out.
    pub fn unexpired(&self, state: u32) -> Condition {
        self.timing(state).unexpired().into_iter().map(|(timer, most)| (timer, 0, Some(most))).collect()
    }

    /// A condition, which some valuation of the zone meets, under which neither a move nor a delay is possible.
    pub fn stopped<T: Bound>(&self, state: u32, zone: Zone<T>) -> Option<Condition> {
        let timing = self.timing(state);
        let condition = |stop: &TimerSet| {
            let needed = self.moves(state).iter().filter(|step| !self.is_optional(state, step));
            let awaited =
                needed.filter_map(|step| self.transfer(step).guard.iter().find(|(timer, _)| !stop.contains(timer)));
            let (awaited, mut condition): (TimerSet, _) =
                (awaited.map(|&(timer, _)| timer).collect(), self.unexpired(state));
            condition.retain(|(timer, ..)| awaited.contains(timer));
            condition.extend(stop.iter().map(|&timer| (timer, timing.timers[timer as usize].earliest.into(), None)));
            condition
        };
        timing.stops.iter().map(condition).find(|condition| zone.meets(condition))
    }

    /// Works out the moves of states that have been reached, each of which is new.
    pub fn describe(&mut self, expander: &mut Expander, states: &[u32], threads: &Threads) -> Result<()> {
        for &state in states {
            expander.prepare(&mut self.source, &mut self.machine, self.states.state(state))?;
            self.monitor.prepare(expander, self.monitor_state(state))?;
        }
        self.monitor.learn(expander, &self.machine.model.rules)?;
        let (chunks, limits): (Vec<_>, _) = (states.chunks(CHUNK).collect(), expander.limits());
        let mut workers: Vec<DraftWorker> = (0..threads.count.min(chunks.len())).map(|_| Default::default()).collect();
        let work = |worker: &mut DraftWorker, chunk: usize| {
            let drafts = worker.describe(self, chunks[chunk]);
            worker.chunks.push((chunk, drafts));
            limits.poll().map_err(out_of)
        };
        threads.share(&mut workers, chunks.len(), work, |_| Ok(()))?;
        let mut drafts: Vec<_> = workers.into_iter().flat_map(|worker| worker.chunks).collect();
        drafts.sort_unstable_by_key(|(chunk, _)| *chunk);
        drafts.into_iter().try_for_each(|(chunk, drafts)| self.adopt(chunks[chunk], drafts?))
    }

    fn adopt(&mut self, states: &[u32], mut chunk: DraftChunk) -> Result<()> {
        if self.moves.len() + chunk.moves.len() >= u32::MAX as usize / 2 {
            return Err(out_of(Limit::Capacity));
        }
        for (place, timing) in chunk.timings {
            let latest = timing.timers.iter().filter(|timer| !timer.is_endless()).map(|timer| timer.latest.into());
            self.largest = latest.fold(self.largest, i128::max);
            chunk.states[place].timing = self.timings.insert_full(timing).0 as u32;
        }
        for (place, transfer) in chunk.transfers {
            chunk.moves[place].transfer = self.transfers.insert_full(transfer).0 as u32;
        }
        let (first, width) = (self.moves.len() as u32, self.states.width());
        self.states.prefetch(width, &chunk.targets);
        let targets = chunk.targets.chunks_exact(width).map(|target| self.states.number(width, target));
        self.moves.extend(chunk.moves.iter().zip(targets).map(|(&step, target)| TimedMove { target, ..step }));
        self.descriptions.resize(self.states.count(), UNDESCRIBED);
        for (&state, described @ Described { moves: (start, end), .. }) in states.iter().zip(chunk.states) {
            self.descriptions[state as usize] = Described { moves: (first + start, first + end), ..described };
        }
        Ok(())
    }
}

/// Buffers for finding the successors of zones.
pub struct ZoneStepper<T> {
    entered: Vec<T>,
    delayed: Vec<T>,
}

impl<T: Bound> ZoneStepper<T> {
    pub fn new() -> Self {
        ZoneStepper { entered: Vec::new(), delayed: Vec::new() }
    }

    /// Starts all the clocks of the initial state.
    pub fn start(&mut self, automaton: &Automaton) {
        self.entered = vec![T::ZERO; automaton.timing(0).lu_bounds.len().pow(2)];
    }

    /// Takes a move that the zone allows.
    #[inline]
    pub fn take(&mut self, automaton: &Automaton, zone: Zone<T>, step: &TimedMove) {
        let Transfer { guard, limits, sources, .. } = automaton.transfer(step);
        if limits.is_empty() {
            return zone.step(guard, sources, &mut self.entered);
        }
        zone.limit(limits, &mut self.delayed);
        Zone { entries: &self.delayed, ..zone }.step(guard, sources, &mut self.entered);
    }

    /// Visits the zones that cover the time spent in the state just entered, each with its invariant if time passes in it.
    #[inline]
    pub fn stay(&mut self, timing: &Timing, may_delay: bool, mut visit: impl FnMut(Option<u16>, Zone<T>)) {
        let (entered, mut covered) = (Zone { entries: &self.entered, size: timing.lu_bounds.len() }, false);
        for (number, invariant) in (0..).zip(&timing.invariants).filter(|_| may_delay) {
            if entered.delay(invariant, &mut self.delayed) {
                covered |= invariant.iter().all(|&(timer, most)| entered.most(timer) <= T::from_constant(most));
                visit(Some(number), Zone { entries: &self.delayed, ..entered });
            }
        }
        if !covered {
            visit(None, entered);
        }
    }
}
