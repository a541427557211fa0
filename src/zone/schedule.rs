//! Gives the moves of a path through the zone graph the earliest whole-number times that make it a run.
//!
//! A clock's value is the difference of two of those times, so this is a system of difference
//! constraints, solved after Bellman and Ford. A loop must also bring every clock back to its value.
//! Some rational period does that, whose denominator is at most the number of clocks (it is a mean
//! weight of a cycle of constraints); so the loop is unrolled until a whole number does.

use super::automaton::Automaton;
use super::out_of;
use super::timers::FRESH;
use crate::eval::Result;
use crate::limits::Limits;

/// Timers, each with its least value and any greatest.
pub type Condition = Vec<(u16, i64, Option<i64>)>;

/// A move, and the time spent in the state to which it leads. The first leg of a path has no move.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    /// The index of the move among those of the state before.
    pub step: u32,
    pub state: u32,
    /// Which of the state's pauses bounds the time spent in it. `None` if no time passes.
    pub pause: Option<u16>,
}

#[derive(Clone, Debug, Default)]
pub struct Path {
    pub(super) legs: Vec<Leg>,
    /// What must hold at the end of the legs.
    pub(super) ending: Condition,
    /// Legs that follow, and can be repeated for ever.
    pub(super) cycle: Vec<Leg>,
}

impl Path {
    pub fn ending_with(self, ending: Condition) -> Path {
        Path { ending, ..self }
    }

    /// The state before the last move.
    pub fn last_but_one(&self) -> u32 {
        self.legs[self.legs.len() - 2].state
    }
}

/// Legs, each with the time at which it ends.
pub struct Schedule {
    pub stem: Vec<(Leg, i128)>,
    /// The first lap. Each later one is `period` after the one before.
    pub lap: Vec<(Leg, i128)>,
    pub period: i128,
}

/// Instant `later` is at least `gap`, and so many `periods`, after instant `earlier`.
#[derive(Clone, Copy)]
struct Constraint {
    earlier: usize,
    later: usize,
    gap: i64,
    periods: i8,
}

/// Instant 0 is the start, and instant `k` is the end of the `k`th leg.
struct System<'a> {
    automaton: &'a Automaton,
    constraints: Vec<Constraint>,
    now: usize,
    state: u32,
    /// The instant at which each running timer started.
    starts: Vec<usize>,
}

impl System<'_> {
    fn require(&mut self, earlier: usize, later: usize, gap: i64, periods: i8) {
        self.constraints.push(Constraint { earlier, later, gap, periods });
    }

    fn bound(&mut self, timer: u16, least: i64, most: Option<i64>) {
        let start = self.starts[timer as usize];
        self.require(start, self.now, least, 0);
        most.into_iter().for_each(|most| self.require(self.now, start, -most, 0));
    }

    fn add(&mut self, leg: Leg) {
        let automaton = self.automaton;
        if self.now > 0 {
            let transfer = automaton.transfer(&automaton.moves(self.state)[leg.step as usize]);
            transfer.guard.iter().for_each(|&(timer, least)| self.bound(timer, least, None));
            let start = |&source: &u16| if source == FRESH { self.now } else { self.starts[source as usize] };
            self.starts = transfer.sources.iter().map(start).collect();
        }
        (self.now, self.state) = (self.now + 1, leg.state);
        self.require(self.now - 1, self.now, 0, 0);
        match leg.pause {
            None => self.require(self.now, self.now - 1, 0, 0),
            Some(pause) => {
                let pause = &automaton.timing(leg.state).pauses[pause as usize];
                pause.iter().for_each(|&(timer, most)| self.bound(timer, 0, Some(most)));
            }
        }
    }

    /// Adds legs that come back to the same state, with every clock as it was.
    fn add_lap(&mut self, legs: &[Leg]) {
        let (before, starts) = (self.now, self.starts.clone());
        legs.iter().for_each(|&leg| self.add(leg));
        if legs.iter().all(|leg| leg.pause.is_none()) {
            return;
        }
        let timers = self.automaton.timing(self.state).timers.iter().zip(starts.into_iter().zip(self.starts.clone()));
        let instants = timers.filter(|(timer, _)| !timer.is_endless()).map(|(_, instants)| instants);
        for (first, second) in instants.chain([(before, self.now)]) {
            self.require(first, second, 0, 1);
            self.require(second, first, 0, -1);
        }
    }

    /// The times and the shortest period. Each cycle that cannot be met says how long the period must at least be.
    fn solve(&self, limits: &Limits) -> Result<Option<(Vec<i128>, i128)>> {
        let mut period = 0;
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
                let least =
                    times[constraint.earlier] + i128::from(constraint.gap) + i128::from(constraint.periods) * period;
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
fn cycle_of(reasons: &[Option<&Constraint>]) -> Option<(i128, i128)> {
    let mut walks = vec![usize::MAX; reasons.len()];
    for walk in 0..reasons.len() {
        let mut instant = walk;
        while let (usize::MAX, Some(reason)) = (walks[instant], reasons[instant]) {
            walks[instant] = walk;
            instant = reason.earlier;
        }
        if walks[instant] == walk {
            let next = |reason: &&Constraint| reasons[reason.earlier].filter(|_| reason.earlier != instant);
            let add = |(gap, periods), reason: &Constraint| {
                (gap + i128::from(reason.gap), periods + i128::from(reason.periods))
            };
            return Some(std::iter::successors(reasons[instant], next).fold((0, 0), add));
        }
    }
    None
}

pub fn schedule(automaton: &Automaton, path: &Path, limits: &Limits) -> Result<Schedule> {
    let clocks = path.cycle.last().map_or(0, |leg| automaton.timing(leg.state).horizons.len());
    for laps in 1..=clocks + 1 {
        let starts = vec![0; automaton.timing(0).timers.len()];
        let mut system = System { automaton, constraints: Vec::new(), now: 0, state: 0, starts };
        path.legs.iter().for_each(|&leg| system.add(leg));
        path.ending.iter().for_each(|&(timer, least, most)| system.bound(timer, least, most));
        let lap = path.cycle.repeat(laps);
        system.add_lap(&lap);
        if let Some((times, period)) = system.solve(limits)? {
            let mut legs = path.legs.iter().chain(&lap).copied().zip(times.into_iter().skip(1));
            return Ok(Schedule { stem: legs.by_ref().take(path.legs.len()).collect(), lap: legs.collect(), period });
        }
    }
    panic!("a path of the zone graph has no run")
}
