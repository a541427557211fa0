//! Gives the moves of a path through the zone graph the earliest whole-number times that make it a run.
//!
//! A clock's value is the difference of two of those times, so this is a system of difference
//! constraints, solved after Bellman and Ford. A loop must also bring every clock back to its value.
//! Some rational period does that, whose denominator is at most the number of clocks (it is a mean
//! weight of a cycle of constraints); so the loop is unrolled until a whole number does.

use itertools::Itertools;

use super::automaton::Automaton;
use super::out_of;
use super::symmetry::EdgeLifter;
use crate::error::Result;
use crate::limits::Limits;
use crate::model::{FRESH, Lasso};
use crate::symmetry::{LONGEST_LOOP, endless_unrolling};

/// How many places are tried for starting a loop early.
const EARLY_VISITS: usize = 8;

/// Timers, each with its least value and any greatest.
pub type Condition = Vec<(u16, i128, Option<i64>)>;

/// A move, and the time spent in the state to which it leads. The first edge of a path has no move.
#[derive(Clone, Copy, Debug)]
pub struct TimedEdge {
    /// The index of the move among those of the state before.
    pub step: u32,
    pub state: u32,
    /// Which of the state's invariants bounds the time spent in it. `None` if no time passes.
    pub invariant: Option<u16>,
}

impl TimedEdge {
    /// The `step` of an edge that makes no move, and only lets more time pass.
    pub const STAY: u32 = u32::MAX;
}

#[derive(Clone, Debug, Default)]
pub struct ZonePath {
    pub edges: Vec<TimedEdge>,
    /// What must hold at the end of the edges.
    pub ending: Condition,
    /// Edges that follow, and can be repeated for ever.
    pub cycle: Vec<TimedEdge>,
    /// Whether time must pass on them.
    pub needs_time: bool,
}

impl ZonePath {
    pub fn ending_with(self, ending: Condition) -> ZonePath {
        ZonePath { ending, ..self }
    }

    /// The same path, after which time passes for ever.
    pub fn staying(self) -> ZonePath {
        let cycle = self.edges.last().map(|&last| TimedEdge { step: TimedEdge::STAY, invariant: Some(0), ..last });
        ZonePath { cycle: cycle.into_iter().collect(), needs_time: true, ..self }
    }
}

/// Instant `later` is at least `gap`, and so many `periods`, after instant `earlier`.
#[derive(Clone, Copy)]
struct Difference {
    earlier: usize,
    later: usize,
    gap: i128,
    periods: i8,
}

/// Instant 0 is the start, and instant `k` is the end of the `k`th edge.
struct System<'a> {
    automaton: &'a Automaton,
    constraints: Vec<Difference>,
    now: usize,
    state: u32,
    /// The instant at which each running timer started.
    starts: Vec<usize>,
}

impl System<'_> {
    fn require(&mut self, earlier: usize, later: usize, gap: i128, periods: i8) {
        self.constraints.push(Difference { earlier, later, gap, periods });
    }

    fn bound(&mut self, timer: u16, least: i128, most: Option<i64>) {
        let start = self.starts[timer as usize];
        self.require(start, self.now, least, 0);
        most.into_iter().for_each(|most| self.require(self.now, start, (-most).into(), 0));
    }

    fn add(&mut self, edge: TimedEdge) {
        let automaton = self.automaton;
        if self.now > 0 && edge.step != TimedEdge::STAY {
            let transfer = automaton.transfer(&automaton.moves(self.state)[edge.step as usize]);
            transfer.guard.iter().for_each(|&(timer, least)| self.bound(timer, least.into(), None));
            transfer.limits.iter().for_each(|&(timer, most)| self.bound(timer, 0, Some(most)));
            let start = |&source: &u16| if source == FRESH { self.now } else { self.starts[source as usize] };
            self.starts = transfer.sources.iter().map(start).collect();
        }
        (self.now, self.state) = (self.now + 1, edge.state);
        self.require(self.now - 1, self.now, 0, 0);
        match edge.invariant {
            None => self.require(self.now, self.now - 1, 0, 0),
            Some(invariant) => {
                let invariant = &automaton.timing(edge.state).invariants[invariant as usize];
                invariant.iter().for_each(|&(timer, most)| self.bound(timer, 0, Some(most)));
            }
        }
    }

    /// Adds edges that come back to the same state, with every clock as it was.
    fn add_lap(&mut self, edges: &[TimedEdge]) {
        let (before, starts) = (self.now, self.starts.clone());
        edges.iter().for_each(|&edge| self.add(edge));
        if edges.iter().all(|edge| edge.invariant.is_none()) {
            return;
        }
        let timers = self.automaton.timing(self.state).timers.iter().zip(starts.into_iter().zip(self.starts.clone()));
        let instants = timers.filter(|(timer, _)| !timer.is_endless()).map(|(_, instants)| instants);
        for (first, second) in instants.chain([(before, self.now)]) {
            self.require(first, second, 0, 1);
            self.require(second, first, 0, -1);
        }
    }

    /// The times and the shortest period from `period` up. Each cycle that cannot be met says how long the period must at least be.
    fn solve(&self, mut period: i128, limits: &Limits) -> Result<Option<(Vec<i128>, i128)>> {
        loop {
            match self.earliest(period, limits)? {
                Ok(times) => return Ok(Some((times.iter().map(|time| time - times[0]).collect(), period))),
                Err((gap, periods @ ..0)) => period = (gap - periods - 1) / -periods,
                Err(_) => return Ok(None),
            }
        }
    }

    /// The least solution, or else the total gap and periods of a cycle that demands more time than it has.
    fn earliest(&self, period: i128, limits: &Limits) -> Result<std::result::Result<Vec<i128>, (i128, i128)>> {
        let (mut times, mut reasons) = (vec![0; self.now + 1], vec![None; self.now + 1]);
        loop {
            let mut changed = false;
            for constraint in self.constraints.iter().chain(self.constraints.iter().rev()) {
                let least = times[constraint.earlier] + constraint.gap + i128::from(constraint.periods) * period;
                if times[constraint.later] < least {
                    (times[constraint.later], reasons[constraint.later], changed) = (least, Some(constraint), true);
                }
            }
            if !changed {
                return Ok(Ok(times));
            }
            if let Some(cycle) = cycle_of(&reasons) {
                return Ok(Err(cycle));
            }
            limits.poll().map_err(out_of)?;
        }
    }
}

/// The total gap and periods of a cycle among the constraints that last raised each instant.
fn cycle_of(reasons: &[Option<&Difference>]) -> Option<(i128, i128)> {
    let mut walks = vec![usize::MAX; reasons.len()];
    for walk in 0..reasons.len() {
        let mut instant = walk;
        while let (usize::MAX, Some(reason)) = (walks[instant], reasons[instant]) {
            walks[instant] = walk;
            instant = reason.earlier;
        }
        if walks[instant] == walk {
            let next = |reason: &&Difference| reasons[reason.earlier].filter(|_| reason.earlier != instant);
            let add = |(gap, periods), reason: &Difference| (gap + reason.gap, periods + i128::from(reason.periods));
            return Some(std::iter::successors(reasons[instant], next).fold((0, 0), add));
        }
    }
    None
}

/// The states of a loop in which time passes, given the `lasso` that was made of its `path`.
pub fn delaying_states<'a>(path: &'a ZonePath, lasso: &'a Lasso) -> impl Iterator<Item = u32> {
    let ends = lasso.stem.last().into_iter().chain(&lasso.cycle).map(|transition| transition.until);
    let stays = path.cycle.iter().cycle().zip(ends.tuple_windows());
    stays.filter(|(_, (start, end))| start < end).map(|(edge, _)| edge.state)
}

/// The path of the model, with times.
///
/// A zone that leads to a loop is replaced by a larger one in every lap, so the path may go round before its cycle does.
/// It is cut at one of its first visits to the cycle, if the cycle can be timed from there.
pub fn lasso(automaton: &Automaton, path: &ZonePath, limits: &Limits) -> Result<Lasso> {
    let start = path.cycle.last().filter(|_| path.needs_time).map(|edge| edge.state);
    let visits = (1..path.edges.len()).filter(|&length| Some(path.edges[length - 1].state) == start);
    for length in visits.take(EARLY_VISITS).chain([path.edges.len()]) {
        if let Some(lasso) = scheduled(automaton, &path.edges[..length], path, limits)? {
            return Ok(lasso);
        }
    }
    panic!("a path of the zone graph has no run")
}

/// A run of `path` with `stem` in place of its edges, if there is one.
fn scheduled(automaton: &Automaton, stem: &[TimedEdge], path: &ZonePath, limits: &Limits) -> Result<Option<Lasso>> {
    let clocks = path.cycle.last().map_or(0, |edge| automaton.timing(edge.state).lu_bounds.len());
    for laps in 1..=clocks + 2 {
        let starts = vec![0; automaton.timing(0).timers.len()];
        let mut system = System { automaton, constraints: Vec::new(), now: 0, state: 0, starts };
        stem.iter().for_each(|&edge| system.add(edge));
        path.ending.iter().for_each(|&(timer, least, most)| system.bound(timer, least, most));
        let lap = path.cycle.repeat(laps);
        system.add_lap(&lap);
        if let Some((times, period)) = system.solve(path.needs_time.into(), limits)? {
            let edges = stem.iter().chain(&lap).copied().zip(times[1..].iter().copied());
            return timed_lasso(automaton, edges, stem.len(), period).map(Some);
        }
    }
    Ok(None)
}

/// The path of the model, given each edge with the time at which it ends, and how many come before any loop.
pub fn timed_lasso(
    automaton: &Automaton,
    edges: impl Iterator<Item = (TimedEdge, i128)>,
    stem: usize,
    period: i128,
) -> Result<Lasso> {
    let (edges, mut lifter) = (edges.collect_vec(), EdgeLifter::new(automaton));
    let (first, lap) = edges.split_at(stem);
    let stem = first.iter().map(|&(edge, until)| lifter.follow(edge, until)).try_collect()?;
    let (start, mut lasso) = (lifter.permutation(), Lasso { stem, ..Lasso::default() });
    // Under symmetry a lap may end in a permutation of its start. Some power of that is the identity.
    while lasso.cycle.len() <= LONGEST_LOOP.max(lap.len()) {
        for &(edge, until) in lap {
            lasso.cycle.push(lifter.follow(edge, until + lasso.period)?);
        }
        lasso.period += period;
        if lifter.permutation() == start {
            return Ok(lasso);
        }
    }
    Err(endless_unrolling())
}
