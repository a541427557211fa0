//! Works out, for one discrete state, its moves with their guards and resets, and when time may pass.
//!
//! A *deadline* is a set of timers: once all have run out, an urgent move is certainly possible, or a component refuses
//! time. Time passes while no deadline is due. That is a disjunction, so a state may have several invariants.

use std::ops::Range;

use smallvec::SmallVec;

use super::automaton::Automaton;
use super::matrix::LuBounds;
use super::priority::Bar;
use super::symmetry::carry_timers;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{Act, ClockedEdge, Expiries, FRESH, LeafId, Timer, TimerSet, Transition, Ways, Yield};
use crate::property::Reaction;
use crate::symmetry::Sorter;

/// One state may have this many moves, or ways of letting time pass.
pub const MAX_MOVES: usize = 1_000_000;
pub const MAX_INVARIANTS: usize = 1 << 12;

/// The monitor's state after a move that it forbids.
pub const FORBIDDEN: u32 = u32::MAX;
/// The same after a move that it does not care to follow.
pub const IGNORED: u32 = u32::MAX - 1;

/// Timers, each with a value.
pub type TimerBounds = SmallVec<[(u16, i64); 2]>;

/// What a move asks of the clocks, and does to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transfer {
    /// The timers that must have expired, each with its earliest time.
    pub guard: TimerBounds,
    /// The timers that must not have, each with its greatest value.
    pub limits: Box<[(u16, i64)]>,
    pub sources: SmallVec<[u16; 16]>,
    /// Whether the move answers a deadline: it is urgent, or the one that is left when time stops.
    pub forced: bool,
}

/// All that a discrete state has to do with time. Many states have the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timing {
    /// Those of the leaves in order, then that of any [bar](super::priority), and last the monitor's stopwatch if it runs.
    pub timers: Vec<Timer>,
    /// One for each clock, so one more than there are timers.
    pub lu_bounds: Vec<LuBounds>,
    /// Time may pass as long as the timers of any one of these stay within their values.
    pub invariants: Vec<TimerBounds>,
    /// The deadlines at which no move need be possible.
    pub stops: Vec<TimerSet>,
    pub terminated: bool,
}

impl Timing {
    /// The greatest value of each timer at which it has not run out.
    pub fn unexpired(&self) -> TimerBounds {
        let bounded = (0..).zip(&self.timers).filter(|(_, timer)| !timer.is_endless());
        bounded.map(|(number, timer)| (number, timer.latest - 1)).collect()
    }

    pub fn may_wait_for_ever(&self) -> bool {
        self.invariants.iter().any(|invariant| invariant.is_empty())
    }
}

#[derive(Clone)]
pub struct DraftMove {
    pub event: Event,
    pub target: SmallVec<[u64; 3]>,
    pub transfer: Transfer,
    /// Where its acts are among those of the draft.
    pub acts: Range<u32>,
}

#[derive(Default)]
pub struct Draft {
    pub timing: Timing,
    pub moves: Vec<DraftMove>,
    pub acts: Vec<Act>,
}

/// One way in which a rule holds: its acts, and for each that concerns the clocks of a leaf, the edge taken.
pub struct Way<'a> {
    pub acts: &'a [Act],
    pub edges: &'a [Option<&'a ClockedEdge>],
    /// Whether the expiry of a timer might take it away.
    pub is_strict: bool,
}

impl Way<'_> {
    pub fn transition(&self, event: Event, until: i128) -> Transition {
        let clocked = self.edges.iter().map(|edge| edge.cloned()).collect();
        Transition { event, acts: self.acts.to_vec(), clocked, until }
    }
}

impl Automaton {
    /// The state of the monitor after `event`, from one that is prepared.
    #[inline]
    pub(super) fn monitor_after(&self, at: u32, event: Event) -> u32 {
        if self.machine.model.unobserved.contains(&event) {
            return at;
        }
        match self.monitor.state(at).expect("the monitor is prepared").after(event) {
            Reaction::Become(next) => next,
            Reaction::Ignore => IGNORED,
            Reaction::Forbid | Reaction::ForbidAfterRefusal => FORBIDDEN,
        }
    }

    /// Repeats the last of `moves` for each further edge that the automaton of a formula has from state `at`.
    #[inline]
    fn branch(&self, at: u32, is_strict: bool, moves: &mut Vec<DraftMove>) -> Result<()> {
        let (Some(monitor), last) = (self.monitor.ltl(), moves.len() - 1) else { return Ok(()) };
        let event = moves[last].event;
        // A state then no longer says what is on offer: that changes when a timer runs out, and not when it expires.
        if is_strict && self.priorities.exist && !monitor.conditions.of(event).is_empty() {
            return Err(Error::Unsupported("it assumes fairness for an event that priority can block".into()));
        }
        for next in monitor.buchi.row(at).expect("the monitor is prepared").other_targets(event) {
            let mut step = moves[last].clone();
            self.machine.layout.monitor.set(&mut step.target, next);
            moves.push(step);
        }
        Ok(())
    }

    /// Visits the ways of a prepared state in a fixed order.
    pub(super) fn visit_ways(
        &self,
        state: &[u64],
        ways: &mut (Ways, Vec<Act>),
        mut visit: impl FnMut(&Yield, Way) -> Result<()>,
    ) -> Result<()> {
        self.machine.visit_ways(
            &self.priorities.with_flags(&self.machine, state, ways)?,
            ways,
            |yields| !self.priorities.is_probe(yields),
            |yields, acts, is_blockable| {
                let variants = |act: usize| match acts[act] {
                    Act::Move(leaf, edge) => self.row(leaf, state).variants(edge),
                    Act::Write(_) => &[],
                };
                let (mut edges, mut choices) = (SmallVec::<[_; 4]>::new(), Vec::new());
                for (act, variants) in (0..acts.len()).map(variants).enumerate() {
                    edges.push(variants.first());
                    choices.extend((variants.len() > 1).then_some((act, variants, 0)));
                }
                loop {
                    let is_strict = is_blockable || edges.iter().flatten().any(|edge| edge.is_strict);
                    visit(yields, Way { acts, edges: &edges, is_strict })?;
                    let Some(turn) = choices.iter().position(|(_, variants, pick)| pick + 1 < variants.len()) else {
                        return Ok(());
                    };
                    choices[turn].2 += 1;
                    choices[..turn].iter_mut().for_each(|(_, _, pick)| *pick = 0);
                    choices.iter().for_each(|&(act, variants, pick)| edges[act] = variants.get(pick));
                }
            },
        )
    }
}

#[derive(Clone, Copy)]
enum Fate {
    Rests,
    /// It makes the act of this number.
    Moves(usize),
    Starts,
}

/// One thread's buffers.
#[derive(Default)]
pub struct StateDescriber {
    ways: (Ways, Vec<Act>),
    /// For each leaf, the number of its first timer; and last, how many there are.
    offsets: Vec<u16>,
    fates: Vec<Fate>,
    /// For each leaf, where its timers end after the last move.
    ends: Vec<u16>,
    sorter: Sorter,
    deadlines: Vec<TimerSet>,
}

fn too_many(what: &str) -> Error {
    Error::too_many(&format!("the {what} of one state"))
}

impl StateDescriber {
    /// Replaces `draft` by that of `state`.
    pub fn describe(&mut self, automaton: &Automaton, state: &[u64], draft: &mut Draft) -> Result<()> {
        let field = automaton.machine.layout.monitor;
        let (at, monitor) = (field.get(state), &automaton.monitor);
        let Draft { timing, moves, acts } = draft;
        let mut deadlines = self.clocks(automaton, state, timing)?;
        let bar = automaton.priorities.bar(state, timing);
        let stopwatch = monitor.is_timing(at).then(|| {
            let lower = monitor.bound().map_or(i128::MAX, |bound| i128::from(bound) + 1);
            timing.timers.push(Timer::ENDLESS);
            timing.lu_bounds.push(LuBounds { lower, upper: -1 });
            timing.timers.len() as u16 - 1
        });
        let mut ways = std::mem::take(&mut self.ways);
        moves.clear();
        acts.clear();
        automaton.visit_ways(state, &mut ways, |yields, way| {
            let guard = self.guard(&way);
            let &Yield::Transition(event) = yields else {
                deadlines.push(guard);
                return Ok(());
            };
            let next = automaton.monitor_after(at, event);
            let (mut target, timed) = (SmallVec::from_slice(state), monitor.is_timing(next));
            way.acts.iter().for_each(|&act| automaton.machine.perform(act, &mut target));
            field.set(&mut target, next);
            let mut sources = self.sources(automaton, &way, &target);
            if let Some(group) = automaton.symmetry.group().filter(|_| next < IGNORED) {
                group.represent(&automaton.machine.layout, &mut target, &mut self.sorter);
                carry_timers(&automaton.machine.model, &self.sorter, &self.ends, &mut sources);
            }
            automaton.priorities.carry_bar((timing, bar), way.is_strict, (&mut target, &mut sources))?;
            let answers = monitor.answers(event);
            sources.extend(timed.then_some(stopwatch.filter(|_| !answers).unwrap_or(FRESH)));
            let forced = !event.is_declared() || stopwatch.is_some() && answers;
            let mut bounds = TimerBounds::new();
            guard.iter().for_each(|&timer| bounds.push((timer, timing.timers[timer as usize].earliest)));
            let barring = bar.filter(|bar| event == Event::EXPIRY && guard.iter().any(|&timer| bar.holds_back(timer)));
            bounds.extend(barring.map(Bar::end));
            deadlines.extend((forced && barring.is_none()).then_some(guard));
            let limits = if way.is_strict { timing.unexpired().into_vec().into() } else { Box::default() };
            let (transfer, first_act) = (Transfer { guard: bounds, limits, sources, forced }, acts.len() as u32);
            acts.extend(way.acts.iter().copied());
            moves.push(DraftMove { event, target, transfer, acts: first_act..acts.len() as u32 });
            automaton.branch(at, way.is_strict, moves)?;
            if moves.len().max(deadlines.len()) > MAX_MOVES { Err(too_many("transitions")) } else { Ok(()) }
        })?;
        self.ways = ways;
        if let Some(bar) = bar {
            deadlines.push([bar.end().0].into_iter().collect());
            moves.push(bar.lifting(state, timing));
        }
        if !timing.terminated {
            deadlines.retain(|deadline| !deadline.iter().any(|&timer| timing.timers[timer as usize].is_endless()));
            deadlines.sort_unstable_by(|left, right| (left.len(), left).cmp(&(right.len(), right)));
            deadlines.dedup();
            add_invariants(&deadlines, &timing.timers, &mut timing.invariants)?;
            timing.stops.extend(deadlines.drain(..).filter(|deadline| !answer(deadline, moves)));
        }
        self.deadlines = deadlines;
        Ok(())
    }

    /// Starts `timing` afresh with the clocks of the leaves, and gives the deadlines at which a leaf refuses time.
    fn clocks(&mut self, automaton: &Automaton, state: &[u64], timing: &mut Timing) -> Result<Vec<TimerSet>> {
        let mut deadlines = std::mem::take(&mut self.deadlines);
        deadlines.clear();
        timing.timers.clear();
        timing.lu_bounds.clear();
        timing.invariants.clear();
        timing.stops.clear();
        timing.terminated = automaton.machine.is_terminated(state);
        timing.lu_bounds.push(LuBounds::ORIGIN);
        self.offsets.clear();
        for leaf in automaton.machine.model.network.leaf_ids() {
            let (row, offset) = (automaton.row(leaf, state), timing.timers.len() as u16);
            self.offsets.push(offset);
            deadlines.extend(row.halts.iter().map(|halt| halt.iter().map(|timer| offset + timer).collect()));
            for clock in &row.clocks {
                let Timer { earliest, latest } = clock.timer;
                let finite = |matters: bool| matters && !clock.timer.is_endless();
                let lower = if automaton.expiries == Expiries::Steps { latest } else { earliest };
                timing.timers.push(clock.timer);
                timing.lu_bounds.push(LuBounds {
                    lower: if finite(clock.has_lower) { lower.into() } else { 0 },
                    upper: if finite(clock.has_upper) { latest - 1 } else { -1 },
                });
            }
            if timing.timers.len() > FRESH as usize / 16 {
                return Err(too_many("timers"));
            }
        }
        self.offsets.push(timing.timers.len() as u16);
        Ok(deadlines)
    }

    fn guard(&self, way: &Way) -> TimerSet {
        let mut guard = TimerSet::new();
        for (act, edge) in way.acts.iter().zip(way.edges) {
            if let (Act::Move(leaf, _), Some(edge)) = (act, edge) {
                edge.guard.iter().for_each(|timer| guard.push(self.offsets[leaf.index()] + timer));
            }
        }
        guard.sort_unstable();
        guard
    }

    fn sources(&mut self, automaton: &Automaton, way: &Way, target: &[u64]) -> SmallVec<[u16; 16]> {
        self.fates.clear();
        self.fates.resize(self.offsets.len(), Fate::Rests);
        for (number, &act) in way.acts.iter().enumerate() {
            if let Act::Move(leaf, _) = act {
                self.fates[leaf.index()] = Fate::Moves(number);
            }
            if !matches!(act, Act::Move(leaf, _) if automaton.machine.model.network[leaf].exits.is_empty()) {
                automaton.machine.model.started(act).iter().for_each(|leaf| self.fates[leaf.index()] = Fate::Starts);
            }
        }
        let mut sources = SmallVec::new();
        self.ends.clear();
        for (leaf, (&fate, timers)) in (0..).map(LeafId).zip(self.fates.iter().zip(self.offsets.windows(2))) {
            let (first, end) = (timers[0], timers[1]);
            match fate {
                Fate::Rests if first == end => {}
                _ if automaton.machine.leaf_state(leaf, target) == 0 => {}
                Fate::Rests => (first..end).for_each(|timer| sources.push(timer)),
                Fate::Moves(act) => {
                    let own = way.edges[act].iter().flat_map(|edge| &edge.sources);
                    own.for_each(|&source| sources.push(if source == FRESH { FRESH } else { first + source }));
                }
                Fate::Starts => automaton.row(leaf, target).clocks.iter().for_each(|_| sources.push(FRESH)),
            }
            self.ends.push(sources.len() as u16);
        }
        sources
    }
}

/// The ways of keeping one timer of each deadline from running out. The shortest deadlines come first.
fn add_invariants(deadlines: &[TimerSet], timers: &[Timer], invariants: &mut Vec<TimerBounds>) -> Result<()> {
    invariants.push(TimerBounds::new());
    for deadline in deadlines {
        let bound = |&timer: &u16| (timer, timers[timer as usize].latest);
        let Some((first, others)) = deadline.split_first() else {
            invariants.clear();
            return Ok(());
        };
        for index in 0..invariants.len() {
            if !invariants[index].iter().any(|(timer, _)| deadline.contains(timer)) {
                for other in others {
                    invariants.push(invariants[index].iter().copied().chain([bound(other)]).collect());
                }
                invariants[index].push(bound(first));
            }
        }
        if invariants.len() > MAX_INVARIANTS {
            return Err(too_many("deadlines"));
        }
    }
    Ok(())
}

/// Marks as forced a move that is sure to be possible at a deadline, and says whether there is one.
fn answer(deadline: &TimerSet, moves: &mut [DraftMove]) -> bool {
    let answers = |step: &DraftMove| step.transfer.guard.iter().all(|(timer, _)| deadline.contains(timer));
    let answer = moves.iter_mut().filter(|step| answers(step)).min_by_key(|step| !step.transfer.forced);
    answer.map(|step| step.transfer.forced = true).is_some()
}
