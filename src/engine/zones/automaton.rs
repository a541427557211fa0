//! The timed automaton of a machine and a monitor, built as far as a search needs it.
//!
//! The moves of a discrete state are worked out once, and then serve for all its zones. The clocks rule many moves out, so
//! a search can put off giving a target its number, and its memory, until some zone allows the move.

mod drafts;
mod precedents;

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use self::drafts::DraftChunk;
use self::precedents::Precedents;
use super::describe::{Timing, Transfer};
use super::language::SpecificationGraph;
use super::matrix::{Bound, Zone};
use super::priority::Priorities;
use super::schedule::{Condition, TimedEdge};
use super::{ClockedModel, out_of};
use crate::compile::{AHEAD, Expander, ModelSource};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::{Limit, Limits};
use crate::lts;
use crate::machine::{Machine, Numbering, Room};
use crate::model::{ClockRow, Expiries, LeafId, TimerSet};
use crate::property::Monitor;
use crate::symmetry::SymmetryReduction;
use crate::threads::Threads;

/// The target of a move that no zone has allowed yet. It is never described.
const UNNUMBERED: u32 = u32::MAX;
/// This many targets are looked up together.
const PREFETCHED: usize = 64;

#[derive(Clone, Copy)]
pub struct TimedMove {
    pub event: Event,
    pub target: u32,
    transfer: u32,
}

/// One of the moves of a state.
pub struct MovePlace {
    state: u32,
    place: usize,
}

/// Where the description of a state is kept.
#[derive(Clone, Copy)]
struct Described {
    timing: u32,
    moves: (u32, u32),
}

const UNDESCRIBED: Described = Described { timing: u32::MAX, moves: (0, 0) };

/// State 0 is the initial one.
pub struct Automaton {
    pub machine: Machine,
    pub source: ModelSource,
    pub monitor: Monitor<SpecificationGraph>,
    pub symmetry: SymmetryReduction,
    pub expiries: Expiries,
    pub(super) priorities: Priorities,
    /// The words of the machine, and then any that `priorities` add.
    pub states: Numbering,
    descriptions: Vec<Described>,
    moves: Vec<TimedMove>,
    /// The targets of the last moves, from this one on, until they are numbered or dropped.
    held: (usize, Vec<u64>),
    timings: IndexSet<Timing, RandomState>,
    transfers: IndexSet<Transfer, RandomState>,
    precedents: Precedents,
    /// The largest constant of any state described so far.
    pub largest: i128,
}

impl Automaton {
    pub fn new(
        expander: &mut Expander,
        model: ClockedModel,
        monitor: Monitor<SpecificationGraph>,
        threads: &Threads,
    ) -> Result<Automaton> {
        let mut automaton = Automaton::undescribed(expander, model, monitor, SymmetryReduction::default());
        automaton.describe(expander, &[0], threads).map(|()| automaton)
    }

    /// One whose initial state is yet to be described.
    pub fn undescribed(
        expander: &Expander,
        (model, source): ClockedModel,
        monitor: Monitor<SpecificationGraph>,
        mut symmetry: SymmetryReduction,
    ) -> Automaton {
        let machine = Machine::new(model, Room { monitor_bits: u32::BITS, ..Room::AMPLE }, expander.thresholds());
        let clocked = source.clocked.as_ref().expect("the model has clocks");
        let (expiries, priorities) = (clocked.expiries, Priorities::new(&machine, clocked.process.features.priority));
        if clocked.process.features.priority {
            symmetry = symmetry.ruled_out("zones cannot combine it with priority");
        }
        let (initial, (moves, timings, transfers)) = (priorities.initial(&machine), Default::default());
        let mut states = Numbering::new(initial.len());
        states.number(initial.len(), &initial);
        Automaton {
            machine,
            source,
            monitor,
            symmetry,
            expiries,
            priorities,
            states,
            descriptions: vec![UNDESCRIBED],
            moves,
            held: (0, Vec::new()),
            timings,
            transfers,
            precedents: Precedents::new(Vec::new(), initial.len()),
            largest: 0,
        }
    }

    /// The state of the monitor.
    pub fn monitor_state(&self, state: u32) -> u32 {
        self.machine.layout.monitor.get(self.states.state(state))
    }

    /// Whether the monitor has any interest in what happens after a delay.
    #[inline]
    pub fn follows_time(&self, state: u32) -> bool {
        self.monitor.ltl().is_none_or(|monitor| !monitor.buchi.is_sink(self.monitor_state(state)))
    }

    /// Whether a run that ends in this state has the fault that is sought. That depends on the monitor only for LTL.
    pub fn may_end_in(&self, state: u32) -> bool {
        self.monitor.ltl().is_none_or(|monitor| monitor.buchi.accepts_blanks(self.monitor_state(state)))
    }

    /// The clocks of a leaf in a packed state.
    #[inline(always)]
    pub fn row(&self, leaf: LeafId, state: &[u64]) -> &ClockRow {
        &self.machine.model.clocks[leaf.index()][self.machine.leaf_state(leaf, state)]
    }

    #[inline]
    pub fn is_described(&self, state: u32) -> bool {
        self.descriptions.get(state as usize).is_some_and(|description| description.timing != UNDESCRIBED.timing)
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
        let (machine, state) = (&self.machine, self.states.state(state));
        let depth = |leaf: LeafId| machine.model.clocks[leaf.index()].depth(machine.leaf_state(leaf, state));
        machine.model.network.leaf_ids().map(depth).fold(0, u32::saturating_add)
    }

    /// Empty until the state is described.
    #[inline]
    pub fn moves(&self, state: u32) -> &[TimedMove] {
        &self.moves[self.places(state)]
    }

    /// Where the moves of a state are among all.
    #[inline]
    fn places(&self, state: u32) -> Range<usize> {
        let (start, end) = self.descriptions.get(state as usize).unwrap_or(&UNDESCRIBED).moves;
        start as usize..end as usize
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
        self.describe_without_targets(expander, states, threads)?;
        self.number_targets(self.unnumbered(states.iter().copied()), expander.limits(), threads)
    }

    /// The same, but their targets have no numbers until [`Automaton::number_targets`].
    pub fn describe_without_targets(
        &mut self,
        expander: &mut Expander,
        states: &[u32],
        threads: &Threads,
    ) -> Result<()> {
        for (count, &state) in states.iter().enumerate() {
            if count.is_multiple_of(AHEAD) && !self.machine.is_complete() {
                let coming = states[count..].iter().map(|&state| self.states.state(state));
                expander.look_ahead(&mut self.source, &self.machine, coming);
            }
            if self
                .symmetry
                .group()
                .is_some_and(|group| !group.is_ready(&self.machine.layout, self.states.state(state)))
            {
                let words = self.states.state(state).to_vec();
                if !self.with_symmetry(expander, |symmetry, system| symmetry.prepare(system, &words))? {
                    return Err(Error::Unsupported("its symmetry has failed".into()));
                }
            }
            expander.prepare(&mut self.source, &mut self.machine, self.states.state(state))?;
            self.monitor.prepare(expander, self.monitor_state(state))?;
        }
        self.monitor.learn(expander, &self.machine.model.rules)?;
        self.precedents.review(&self.machine, expander.thresholds().states_per_initials);
        let (novel, followers) = self.seek_precedents(states);
        self.drafts(&novel, expander.limits(), threads)?.into_iter().try_for_each(|chunk| self.adopt(chunk))?;
        followers.into_iter().try_for_each(|follower| self.follow(follower))
    }

    /// The moves of these states whose targets have no numbers.
    pub fn unnumbered(&self, states: impl Iterator<Item = u32>) -> Vec<MovePlace> {
        states.flat_map(|state| self.unnumbered_if(state, |_| true)).collect()
    }

    #[inline]
    pub fn unnumbered_if(&self, state: u32, wanted: impl Fn(&TimedMove) -> bool) -> impl Iterator<Item = MovePlace> {
        let is_wanted = move |&place: &usize| self.moves[place].target == UNNUMBERED && wanted(&self.moves[place]);
        self.places(state).filter(is_wanted).map(move |place| MovePlace { state, place })
    }

    /// Numbers the targets of some moves, and drops the others that are held. A state whose targets were dropped
    /// earlier is worked out again, and all of them are numbered, so that this happens only once.
    pub fn number_targets(&mut self, moves: Vec<MovePlace>, limits: &Limits, threads: &Threads) -> Result<()> {
        let (width, (first, held)) = (self.states.width(), &mut self.held);
        let (mut places, mut targets, mut again) = (Vec::new(), Vec::new(), Vec::new());
        for MovePlace { state, place } in moves {
            if let Some(index) = place.checked_sub(*first) {
                places.push(place);
                targets.extend(held[index * width..][..width].iter().copied());
            } else {
                again.push(state);
            }
        }
        held.clear();
        *first = self.moves.len();
        again.sort_unstable();
        again.dedup();
        places.extend(again.iter().flat_map(|&state| self.places(state)));
        self.drafts(&again, limits, threads)?.iter().for_each(|chunk| targets.extend(&chunk.targets));
        assert_eq!(places.len() * width, targets.len(), "a state has the same moves each time");
        for (places, targets) in places.chunks(PREFETCHED).zip(targets.chunks(PREFETCHED * width)) {
            self.states.prefetch(width, targets);
            for (&place, target) in places.iter().zip(targets.chunks_exact(width)) {
                self.moves[place].target = self.states.number(width, target);
            }
        }
        self.descriptions.resize(self.states.count(), UNDESCRIBED);
        Ok(())
    }

    /// Fails unless so many more moves can be numbered.
    fn expect_room(&self, moves: usize) -> Result<()> {
        if self.moves.len() + moves < u32::MAX as usize / 2 { Ok(()) } else { Err(out_of(Limit::Capacity)) }
    }

    fn adopt(&mut self, mut chunk: DraftChunk) -> Result<()> {
        self.expect_room(chunk.moves.len())?;
        for (place, timing) in chunk.timings {
            let latest = timing.timers.iter().filter(|timer| !timer.is_endless()).map(|timer| timer.latest.into());
            self.largest = latest.fold(self.largest, i128::max);
            chunk.states[place].1.timing = self.timings.insert_full(timing).0 as u32;
        }
        for (place, transfer) in chunk.transfers {
            chunk.moves[place].transfer = self.transfers.insert_full(transfer).0 as u32;
        }
        let first = self.moves.len() as u32;
        self.moves.extend(chunk.moves);
        self.held.1.extend(chunk.targets);
        for (state, Described { timing, moves: (start, end) }) in chunk.states {
            self.descriptions[state as usize] = Described { timing, moves: (first + start, first + end) };
        }
        self.precedents.extend(chunk.precedents);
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
