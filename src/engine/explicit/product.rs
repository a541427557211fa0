//! A machine and a monitor, as the one transition system that a search sees.

use std::ops::Range;

use super::acceptances::AcceptancesLast;
use super::space::{Onward, Space, SpaceBuffers, Unreduced};
use super::store::hash;
use super::stubborn::Stubborn;
use crate::compile::{Expander, Explorer, ModelSource};
use crate::engine::Task;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::Limits;
use crate::machine::{Layout, Machine, Room, Successors, Width, bits_for};
use crate::model::{Model, Rule, Yield};
use crate::property::{BuchiRow, Cycle, EventMarks, Flaw, Halt, Monitor, MonitorState, Offers, Preserved, Reaction};
use crate::symmetry::{Sorter, SymmetryReduction};

/// A field whose values are found on demand grows by this many bits at a time.
const GROWTH_BITS: u32 = 8;

pub struct Product<'a> {
    pub task: Task<'a>,
    pub machine: Machine,
    pub source: ModelSource,
    pub monitor: Monitor<Explorer>,
    pub cycle: Option<Cycle>,
    /// Whether the reading of the monitor's stopwatch is part of the state. If not, it stays at 0.
    pub counts_time: bool,
    /// `None` for all states, so that the hot loop has no indirect call.
    reduced: Option<Box<dyn Space>>,
    /// Why partial order reduction is not used, though it was asked for.
    pub unreduced: Option<&'static str>,
    pub symmetry: SymmetryReduction,
    open_bits: u32,
    /// Whether some rule gives an event that the cycle follows, among so many.
    looping_rule: (bool, usize),
}

/// One thread's buffers, and what it has noticed.
#[derive(Default)]
pub struct Scratch {
    pub successors: Successors,
    marks: EventMarks,
    buffers: SpaceBuffers,
    pub sorter: Sorter,
    /// Whether some unterminated state had no transition at all.
    pub stopped: bool,
    /// The greatest state of the monitor.
    pub furthest: u32,
    /// The most that its stopwatch has shown.
    pub latency: Option<u32>,
    /// Whether a trigger that does not answer has come while the stopwatch ran.
    pub overlapping_triggers: bool,
}

impl Scratch {
    /// What choosing among transitions has cost, in explicit transitions.
    pub fn reduction_work(&self) -> u64 {
        self.buffers.dependencies.work
    }

    pub fn reduction_work_mut(&mut self) -> &mut u64 {
        &mut self.buffers.dependencies.work
    }
}

impl<'a> Product<'a> {
    pub fn new(
        task: Task<'a>,
        expander: &mut Expander,
        compiled: (Model, ModelSource),
        monitor: Monitor<Explorer>,
    ) -> Result<Self> {
        let (thresholds, symmetry) = (expander.thresholds(), super::symmetry::reduction(task, expander));
        Product::with_bits(task, expander, compiled, (monitor, symmetry), thresholds.open_field_bits)
    }

    /// The same product, for a search that starts again since a field is too narrow, or since its symmetry has failed.
    pub fn widen(mut self, expander: &mut Expander) -> Result<Self> {
        if !self.symmetry.has_failed() {
            if self.open_bits == u32::BITS {
                return Err(Error::too_many("the states of a component"));
            }
            self.open_bits = u32::BITS.min(self.open_bits + GROWTH_BITS);
        }
        self.renew(expander)
    }

    /// The same product laid out afresh, for a search that starts again.
    pub fn renew(self, expander: &mut Expander) -> Result<Self> {
        let compiled = (self.machine.model, self.source);
        Product::with_bits(self.task, expander, compiled, (self.monitor, self.symmetry), self.open_bits)
    }

    /// Whether its monitor can only show that the process is deterministic. A flaw then calls for a finer one.
    pub fn is_provisional(&self) -> bool {
        match &self.monitor {
            Monitor::Refinement(normaliser, _) => normaliser.specification.is_resolved(),
            monitor => matches!(monitor, Monitor::Branching),
        }
    }

    /// The same machine against one resolution of its choices, or failing that against its normal form.
    pub fn with_finer_monitor(mut self, expander: &mut Expander) -> Result<Self> {
        let resolves = matches!(self.monitor, Monitor::Branching);
        self.share_tables(expander);
        drop(self.monitor);
        let monitor = Monitor::new(self.task.problem, expander, |expander, side| {
            let explorer = expander.explorer(side)?;
            Ok(if resolves { explorer.resolved() } else { explorer })
        })?;
        self.symmetry.forget();
        let (compiled, bits) = ((self.machine.model, self.source), expander.thresholds().open_field_bits);
        Product::with_bits(self.task, expander, compiled, (monitor, self.symmetry), bits)
    }

    fn with_bits(
        task: Task<'a>,
        expander: &mut Expander,
        (model, source): (Model, ModelSource),
        (mut monitor, symmetry): (Monitor<Explorer>, SymmetryReduction),
        least: u32,
    ) -> Result<Self> {
        let (thresholds, (greatest, is_final)) = (expander.thresholds(), monitor.greatest_state());
        let room = |bits: u32| Room {
            open_leaf_bits: bits,
            monitor_bits: if is_final { bits_for(greatest) } else { bits_for(2 * greatest + 2).clamp(bits, u32::BITS) },
            stopwatch_bits: bits_for(monitor.bound().unwrap_or(0) as u64).min(u32::BITS),
        };
        let words = |bits| Layout::new(&model.network, room(bits), thresholds.word_bits).words;
        let sizes = (least..=u32::BITS.min(least + thresholds.spare_field_bits)).step_by(GROWTH_BITS as usize);
        let open_bits = sizes.filter(|&bits| words(bits) <= words(least)).max().unwrap_or(least);
        let machine = Machine::new(model, room(open_bits), thresholds);
        monitor.learn(expander, &machine.model.rules)?;
        let cycle = task.problem.cycle().filter(|_| !matches!(monitor, Monitor::Branching));
        let mut product = Product {
            task,
            machine,
            source,
            counts_time: monitor.bound().is_some(),
            monitor,
            cycle,
            reduced: None,
            unreduced: None,
            symmetry: symmetry.afresh(),
            open_bits,
            looping_rule: (false, 0),
        };
        product.reduce(expander.limits(), thresholds.picking_leaves)?;
        Ok(product)
    }

    fn reduce(&mut self, limits: &Limits, picking_leaves: usize) -> Result<()> {
        let mut needed = self.task.problem.depends_on();
        if self.task.problem.reduce && self.monitor.ltl().is_some() {
            self.unreduced = Some("it does not keep the runs that a formula speaks of");
        } else if self.task.problem.reduce {
            let looping = self.machine.model.looping_rules(|event| event == Event::TAU, limits)?;
            if self.cycle.is_some() && !looping.is_empty() {
                needed = needed.max(Preserved::FinalOffers);
            }
            match Stubborn::new(&self.machine, needed, &looping) {
                Ok(space) => self.reduced = Some(Box::new(space)),
                Err(reason) => self.unreduced = Some(reason),
            }
        }
        if self.reduced.is_none() {
            let space = AcceptancesLast::new(Unreduced, &self.machine.model.network, picking_leaves)
                .filter(|space| space.preserves() >= needed);
            self.reduced = space.map(|space| Box::new(space) as _);
        }
        assert!(self.preserves() >= needed, "a reduction keeps what the problem depends on");
        Ok(())
    }

    /// The work of one transition. Its target is written out and looked up, which for two words costs hardly more
    /// than for one.
    pub fn transition_cost(&self) -> u64 {
        self.machine.layout.words.max(2) as u64 - 1
    }

    pub fn is_reduced(&self) -> bool {
        self.task.problem.reduce && self.unreduced.is_none()
    }

    /// Lets the monitor work ahead of a search of so many `transitions`, and says whether the product must be renewed.
    pub fn work_ahead(&mut self, expander: &mut Expander, transitions: u64) -> Result<bool> {
        if self.is_provisional() {
            return Ok(false);
        }
        let is_renumbered = self.monitor.work_ahead(expander, transitions)?;
        if is_renumbered {
            self.symmetry.forget();
        }
        Ok(is_renumbered || !self.catch_up(expander)?)
    }

    /// Whether the rules so far could make a cycle that is a fault, or there is a trap to look for.
    pub fn may_loop(&mut self) -> bool {
        let (Some(cycle), (found, seen)) = (self.cycle, &mut self.looping_rule) else { return false };
        let rules = &self.machine.model.rules.rules;
        let is_followed = |rule: &Rule| matches!(rule.yields, Yield::Transition(event) if cycle.follows(event));
        *found |= rules[std::mem::replace(seen, rules.len())..].iter().any(is_followed);
        *found || cycle.needs_no_loop()
    }

    /// Frees rows that a search which has expanded so many `states` is unlikely to need again.
    /// It must [`Product::restore`] them before it looks back.
    pub fn evict(&mut self, expander: &mut Expander, states: u64) {
        if !self.machine.is_complete() && !self.may_loop() && self.symmetry.group().is_none() {
            expander.evict(&mut self.source, &mut self.machine, states);
        }
    }

    pub fn restore(&mut self, expander: &mut Expander) -> Result<()> {
        expander.restore(&mut self.source, &mut self.machine)
    }

    pub fn preserves(&self) -> Preserved {
        self.reduced.as_ref().map_or(Preserved::AllOffers, |space| space.preserves())
    }

    /// Whether the leaves alone leave open that there is such a fault.
    pub fn may_have(&self, cycle: Option<Cycle>, limits: &Limits) -> Result<bool> {
        let Some(cycle) = cycle else { return Ok(false) };
        Ok(cycle.needs_no_loop() || !self.machine.model.looping_rules(|event| cycle.follows(event), limits)?.is_empty())
    }

    /// Appends the transitions of a ready state, before the monitor has seen them.
    #[inline(always)]
    pub fn successors<W: Width>(
        &self,
        width: W,
        state: &[u64],
        out: &mut Successors,
        buffers: &mut SpaceBuffers,
    ) -> Onward {
        let Some(space) = &self.reduced else {
            self.machine.successors(width, state, out);
            return Onward::Follow;
        };
        space.successors(&self.machine, state, out, buffers)
    }

    /// Appends the transitions of `state` to the scratch's. After a halt it has appended none.
    #[inline(always)]
    pub fn expand<W: Width>(&self, width: W, state: &[u64], scratch: &mut Scratch) -> std::result::Result<(), Halt> {
        let (group, first) = (self.symmetry.group(), scratch.successors.events.len());
        if group.is_some_and(|group| !group.is_ready(&self.machine.layout, state)) {
            return Err(Halt::Unready);
        }
        self.expand_in_full(width, state, scratch).map(|()| self.represent(width, scratch, first))
    }

    /// Replaces the targets from number `first` on by the representatives of their orbits.
    #[inline(always)]
    pub fn represent<W: Width>(&self, width: W, scratch: &mut Scratch, first: usize) {
        let Some(group) = self.symmetry.group() else { return };
        for target in scratch.successors.targets[first * width.words()..].chunks_exact_mut(width.words()) {
            group.represent(&self.machine.layout, target, &mut scratch.sorter);
        }
    }

    /// As [`Product::expand`], but no symmetry is applied to the targets.
    #[inline(always)]
    pub fn expand_in_full<W: Width>(
        &self,
        width: W,
        state: &[u64],
        scratch: &mut Scratch,
    ) -> std::result::Result<(), Halt> {
        let at = self.machine.layout.monitor.get(state);
        scratch.furthest = scratch.furthest.max(at);
        if self.monitor.is_satisfied(at) {
            return Ok(());
        }
        if !self.machine.is_ready(state) || self.monitor.state(at).is_none() {
            return Err(Halt::Unready);
        }
        let first = scratch.successors.events.len();
        let onward = self.successors(width, state, &mut scratch.successors, &mut scratch.buffers);
        if scratch.successors.events.len() == first && !scratch.stopped {
            scratch.stopped = !self.machine.is_terminated(state);
        }
        let observed = self.observe(width, state, scratch, first);
        if observed.is_err() || onward == Onward::Stop {
            scratch.successors.truncate(width, first);
        }
        observed
    }

    /// Shows the monitor the transitions from number `first` on. It finds a flaw, or else their targets get its next
    /// state, and those that are of no interest are dropped.
    #[inline(always)]
    fn observe<W: Width>(
        &self,
        width: W,
        state: &[u64],
        scratch: &mut Scratch,
        first: usize,
    ) -> std::result::Result<(), Halt> {
        let (field, out) = (self.machine.layout.monitor, &mut scratch.successors);
        let idling = || out.iter(width).skip(first).position(|(event, target)| event == Event::TIME && target == state);
        let (at, events) = (field.get(state), &out.events[first..]);
        let monitor = self.monitor.judge(at, Offers { events, idling, marks: &mut scratch.marks })?;
        let all = first..out.events.len();
        // The common kinds of monitor each get a loop of their own, which does not ask for the kind again.
        match monitor {
            MonitorState::Unchanging => Ok(()),
            MonitorState::Alphabet(_) => {
                let forbidden = events.iter().position(|&event| monitor.after(event) == Reaction::Forbid);
                forbidden.map_or(Ok(()), |position| Err(Halt::Flaw(Flaw::Trace(position))))
            }
            MonitorState::Node { at, node, view: None, comparison } => {
                self.react(width, MonitorState::Node { at, node, view: None, comparison }, out, all)
            }
            MonitorState::Ltl(row) => {
                self.branch(width, state, row, out, first);
                self.react(width, MonitorState::Ltl(row), out, all)
            }
            _ => {
                self.react(width, monitor, out, all)?;
                if self.monitor.is_timing(at) { self.keep_time(state, scratch, first) } else { Ok(()) }
            }
        }
    }

    /// Gives the targets of some transitions the monitor's next state, and drops those that it ignores.
    #[inline(always)]
    fn react<W: Width>(
        &self,
        width: W,
        monitor: MonitorState,
        out: &mut Successors,
        transitions: Range<usize>,
    ) -> std::result::Result<(), Halt> {
        let (field, first, mut ignores) = (self.machine.layout.monitor, transitions.start, false);
        let targets = out.targets[first * width.words()..].chunks_exact_mut(width.words());
        for (position, (&event, target)) in out.events[transitions].iter().zip(targets).enumerate() {
            match monitor.after(event) {
                Reaction::Become(next) => field.set(target, next),
                Reaction::Ignore => ignores = true,
                Reaction::Forbid => return Err(Halt::Flaw(Flaw::Trace(position))),
                Reaction::ForbidAfterRefusal => return Err(Halt::Flaw(Flaw::RefusalTrace(position))),
            }
        }
        if ignores {
            out.retain(width, first, |event, _| monitor.after(event) != Reaction::Ignore);
        }
        Ok(())
    }

    /// Repeats each transition from number `first` on for every further edge that the automaton of a formula has by its
    /// event. In a sink a delay leads nowhere, since it is enough to show that time can pass.
    #[inline(always)]
    fn branch<W: Width>(&self, width: W, state: &[u64], row: BuchiRow, out: &mut Successors, first: usize) {
        let (field, words) = (self.machine.layout.monitor, width.words());
        for index in first..out.events.len() {
            let (event, place) = (out.events[index], index * words..(index + 1) * words);
            if row.is_sink && event == Event::TIME {
                out.targets[place.clone()].copy_from_slice(state);
            }
            for next in row.other_targets(event) {
                let copy = out.targets.len();
                out.events.push(event);
                out.targets.extend_from_within(place.clone());
                field.set(&mut out.targets[copy..], next);
            }
        }
    }

    /// Keeps the monitor's stopwatch, which is running in `state`. It is 0 wherever it is not.
    fn keep_time(&self, state: &[u64], scratch: &mut Scratch, first: usize) -> std::result::Result<(), Halt> {
        let (stopwatch, monitor, out) = (self.machine.layout.stopwatch, &self.monitor, &mut scratch.successors);
        let (elapsed, events) = (stopwatch.get(state), &out.events[first..]);
        scratch.latency = scratch.latency.max(Some(elapsed));
        scratch.overlapping_triggers |= events.iter().any(|&event| monitor.asks(event) && !monitor.answers(event));
        let is_urgent = events.iter().any(|&event| monitor.answers(event));
        let is_counted = |event| event == Event::TIME && self.counts_time;
        match events.iter().position(|&event| is_counted(event) && !is_urgent) {
            Some(position) if monitor.bound() == Some(elapsed.into()) => {
                return Err(Halt::Flaw(Flaw::LateResponse(position)));
            }
            Some(_) if elapsed == u32::MAX => return Err(Halt::Unready),
            _ => {}
        }
        out.retain(state.len(), first, |event, target| {
            let is_kept = event != Event::TIME || !is_urgent;
            if is_kept {
                stopwatch.set(target, if monitor.answers(event) { 0 } else { elapsed + u32::from(is_counted(event)) });
            }
            is_kept
        });
        Ok(())
    }

    /// Whether `state` is ready, and what it does still matters.
    #[inline]
    pub fn is_open(&self, state: &[u64]) -> bool {
        let at = self.machine.layout.monitor.get(state);
        self.monitor.state(at).is_some()
            && !self.monitor.is_satisfied(at)
            && self.machine.is_ready(state)
            && self.symmetry.group().is_none_or(|group| group.is_ready(&self.machine.layout, state))
    }

    /// Makes `state` ready, and says whether all fields still fit. If they do not, the product must be widened.
    pub fn prepare(&mut self, expander: &mut Expander, state: &[u64]) -> Result<bool> {
        let at = self.machine.layout.monitor.get(state);
        if !self.prepare_symmetry(expander, state)? {
            return Ok(false);
        }
        self.monitor.prepare(expander, at)?;
        if !self.monitor.is_satisfied(at) {
            expander.prepare(&mut self.source, &mut self.machine, state)?;
        }
        if self.monitor.records_refusals() && self.machine.fits() && self.machine.is_ready(state) {
            let mut successors = Successors::default();
            self.machine.successors(state.len(), state, &mut successors);
            self.monitor.prepare_offers(expander, at, &successors.events)?;
            if !self.prepare_symmetry(expander, state)? {
                return Ok(false);
            }
        }
        Ok(self.catch_up(expander)? && self.machine.layout.stopwatch.get(state) < u32::MAX)
    }

    /// Takes in all that has been prepared, even by halves, and says whether the stored states still serve: all fields
    /// must fit, and any symmetry hold.
    pub fn catch_up(&mut self, expander: &mut Expander) -> Result<bool> {
        self.monitor.learn(expander, &self.machine.model.rules)?;
        Ok(!self.symmetry.has_failed()
            && self.machine.fits()
            && self.machine.layout.monitor.holds(self.monitor.greatest_state().0))
    }

    /// It differs, all but surely, between two products that give a packed state different meanings.
    pub fn digest(&self) -> u64 {
        let Model { network, rules, .. } = &self.machine.model;
        let rows = network.leaves.iter().flat_map(|leaf| {
            let edges =
                leaf.table.all_edges().iter().map(|edge| u64::from(edge.event.0) << u32::BITS | u64::from(edge.target));
            edges.chain([leaf.table.state_count() as u64])
        });
        let sizes = [rules.rules.len() as u64, self.machine.layout.words as u64, self.monitor.greatest_state().0];
        hash(rows.chain(sizes))
    }

    pub fn share_tables(&self, expander: &mut Expander) {
        expander.share_tables(&self.machine.model);
        if let Monitor::Refinement(normaliser, _) = &self.monitor {
            expander.share_tables(&normaliser.specification.machine.model);
        }
    }
}
