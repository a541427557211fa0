//! Replays a path of the zone graph on the term semantics, in long strides.
//!
//! The expiries and inert τs that the automaton leaves out are put back. The automaton only guides: it
//! says which term should come next, and a step counts once the term semantics has derived it.

use hashbrown::HashMap;

use super::automaton::Automaton;
use super::leaves::Clocked;
use super::overflow;
use super::plan::{Part, Plan, TimerId, Turn};
use super::process::READING;
use super::schedule::{Path, Schedule, schedule};
use super::timers::{FRESH, Hop, Stepper, Trail};
use crate::eval::{Result, TermId};
use crate::event::Event;
use crate::machine::LeafId;
use crate::process::{Moves, Run, Semantics};

/// A marked term, and which timers of the run are its own.
#[derive(Clone)]
struct Place {
    term: TermId,
    timers: Vec<TimerId>,
}

impl Place {
    fn expiry(&self, semantics: &mut Semantics, stepper: &mut Stepper, timer: TimerId) -> Result<Trail> {
        let number = self.timers.iter().position(|&other| other == timer).expect("the timer is running");
        stepper.expire(semantics, self.term, number as u16, &mut |_, _| false)
    }
}

/// Each hop of a trail with the place to which it leads, given the timers at the end. An inert τ stops no timer.
fn places(trail: Trail, mut timers: Vec<TimerId>) -> Vec<(Hop, Place)> {
    let mut places = Vec::new();
    for hop in trail.0.into_iter().rev() {
        let survivors = timers.iter().zip(&hop.sources).filter(|(_, source)| **source != FRESH);
        let earlier = survivors.map(|(&timer, _)| timer).collect();
        let place = Place { term: hop.term, timers: std::mem::replace(&mut timers, earlier) };
        places.push((hop, place));
    }
    places.reverse();
    places
}

struct Replay<'a> {
    semantics: &'a mut Semantics,
    clocked: &'a mut Clocked,
    dues: &'a [Option<i128>],
    /// Those that have expired here. The automaton may still have them running.
    expired: Vec<bool>,
    now: i64,
    state: Vec<u64>,
    places: Vec<Place>,
    moves: Moves,
    run: Run,
}

/// The run of a path, and the step at which its loop starts.
pub fn replay(semantics: &mut Semantics, automaton: &mut Automaton, path: &Path) -> Result<(Run, usize)> {
    let Schedule { stem, lap, period } = schedule(automaton, path, semantics.evaluator.limits())?;
    // A delay is picked by a look at later laps, and the picks may take some laps to settle.
    let laps = lap.last().map_or(0, |(leg, _)| 2 * automaton.timing(leg.state).horizons.len() + 2);
    let later = (0..laps as i128).flat_map(|count| lap.iter().map(move |&(leg, end)| (leg, end + count * period)));
    let Plan { turns, dues } = Plan::new(automaton, stem.iter().copied().chain(later))?;
    let clocked = &mut automaton.clocked;
    let run = Run::new(clocked.process.around(semantics, clocked.process.core), READING);
    let places = vec![Place { term: TermId::TERMINATED, timers: Vec::new() }; clocked.leaves.len()];
    let state = clocked.machine.initial();
    let mut replay = Replay {
        semantics,
        clocked,
        dues: &dues,
        expired: vec![false; dues.len()],
        now: 0,
        state,
        places,
        moves: Moves::default(),
        run,
    };
    turns[..stem.len()].iter().try_for_each(|turn| replay.turn(turn))?;
    let (mut ends, mut laps) = (HashMap::new(), turns[stem.len()..].chunks(lap.len().max(1)));
    loop {
        if let Some(start) = ends.insert(replay.run.end(), replay.run.steps.len()) {
            return Ok((replay.run, start));
        }
        let turns = if lap.is_empty() { &[] } else { laps.next().expect("a loop of the zone graph closes") };
        turns.iter().try_for_each(|turn| replay.turn(turn))?;
    }
}

impl Replay<'_> {
    fn turn(&mut self, turn: &Turn) -> Result<()> {
        let mut trails = Vec::new();
        for part in &turn.parts {
            trails.push((part.leaf, self.trail(part)?));
        }
        let movers: Vec<_> = trails.iter().map(|(leaf, _)| self.concrete(*leaf)).collect::<Result<_>>()?;
        // A leaf that the move stops, or starts afresh, does not go on along its own trail.
        trails.retain(|(leaf, _)| {
            self.clocked.machine.leaf_state(*leaf, &turn.target) != 0
                && turn.started.iter().all(|(other, _)| other != leaf)
        });
        for (leaf, timers) in &turn.started {
            trails.push((*leaf, places(self.clocked.leaves[leaf.index()].start.clone(), timers.clone())));
        }
        self.state.clone_from(&turn.target);
        trails.iter().for_each(|(leaf, trail)| self.places[leaf.index()] = trail[0].1.clone());
        if turn.event != Event::EXPIRY {
            let picker = trails.iter().find(|(_, trail)| trail[0].0.picks);
            let amount = picker.map_or(Ok(1), |(_, trail)| self.amount(&trail[0]))?;
            self.step(turn.event, amount, &movers)?;
        }
        trails.into_iter().try_for_each(|(leaf, trail)| self.follow(leaf, trail))?;
        self.rest(turn.until)
    }

    /// Lets the timers that a part needs expire, and finds its own step from there.
    fn trail(&mut self, part: &Part) -> Result<Vec<(Hop, Place)>> {
        let mut own_expiry = None;
        for &timer in &part.expired {
            if !self.expired[timer] && !self.expire(part.leaf, timer)? {
                own_expiry = Some(timer);
            }
        }
        let (from, stepper) = (&self.places[part.leaf.index()], &mut self.clocked.leaves[part.leaf.index()].stepper);
        let mut goal = Place { term: part.target, timers: part.timers.clone() };
        while let Some(&timer) = goal.timers.iter().find(|&&timer| self.expired[timer]) {
            goal.term = goal.expiry(self.semantics, stepper, timer)?.end();
            goal.timers.retain(|&other| other != timer);
        }
        let candidates = match own_expiry {
            Some(timer) => vec![(Event::EXPIRY, from.expiry(self.semantics, stepper, timer)?)],
            None if part.event == Event::EXPIRY => {
                let sources = (0..from.timers.len() as u16).collect();
                return Ok(vec![(Hop { term: from.term, sources, picks: false }, from.clone())]);
            }
            None => stepper.steps(self.semantics, from.term, &mut |_, _| false)?.0,
        };
        let source =
            |timer: &TimerId| from.timers.iter().position(|other| other == timer).map_or(FRESH, |at| at as u16);
        let fits = |(event, trail): &(Event, Trail)| {
            *event == part.event
                && trail.end() == goal.term
                && trail.sources().into_iter().eq(goal.timers.iter().map(source))
        };
        let (_, trail) = candidates.into_iter().find(fits).expect("an edge of a leaf is a transition of its term");
        Ok(places(trail, goal.timers))
    }

    /// Lets a timer expire, unless that must be a move of the machine: it starts a timer, or leaves the leaf.
    fn expire(&mut self, leaf: LeafId, timer: TimerId) -> Result<bool> {
        let (place, stepper) = (&self.places[leaf.index()], &mut self.clocked.leaves[leaf.index()].stepper);
        let trail = place.expiry(self.semantics, stepper, timer)?;
        if trail.sources().contains(&FRESH) || stepper.is_exit(trail.end()) {
            return Ok(false);
        }
        self.expired[timer] = true;
        let timers = place.timers.iter().copied().filter(|&other| other != timer).collect();
        self.follow(leaf, places(trail, timers)).map(|()| true)
    }

    /// Takes the inert τs of a trail whose first hop has been made.
    fn follow(&mut self, leaf: LeafId, trail: Vec<(Hop, Place)>) -> Result<()> {
        for (number, step) in trail.into_iter().enumerate() {
            let (mover, amount) = (self.concrete(leaf)?, if step.0.picks { self.amount(&step)? } else { 1 });
            self.places[leaf.index()] = step.1;
            if number > 0 {
                self.step(Event::TAU, amount, &[mover])?;
            }
        }
        Ok(())
    }

    fn rest(&mut self, until: i64) -> Result<()> {
        while self.now < until {
            let mut next = i128::from(until);
            for leaf in self.running() {
                for timer in self.places[leaf.index()].timers.clone() {
                    match self.dues[timer] {
                        Some(due) if due > self.now.into() => next = next.min(due),
                        Some(_) => assert!(self.expire(leaf, timer)?, "time passes an expiry that is a step"),
                        None => {}
                    }
                }
            }
            let units = next as i64 - std::mem::replace(&mut self.now, next as i64);
            self.step(Event::TIME, units, &[])?;
        }
        Ok(())
    }

    fn running(&self) -> Vec<LeafId> {
        let machine = &self.clocked.machine;
        machine.network.leaf_ids().filter(|&leaf| machine.leaf_state(leaf, &self.state) != 0).collect()
    }

    fn time_left(&self, timer: TimerId) -> Result<Option<i64>> {
        self.dues[timer].map(|due| i64::try_from(due - i128::from(self.now)).map_err(|_| overflow())).transpose()
    }

    /// The amount of a hop that picks a delay. A `CHAOS` that never offers anything stops instead, in one step.
    fn amount(&self, (hop, place): &(Hop, Place)) -> Result<i64> {
        let Some(fresh) = hop.sources.iter().position(|&source| source == FRESH) else { return Ok(0) };
        Ok(self.time_left(place.timers[fresh])?.unwrap_or(1))
    }

    fn concrete(&mut self, leaf: LeafId) -> Result<TermId> {
        let Place { term, timers } = &self.places[leaf.index()];
        let left: Vec<_> = timers.iter().map(|&timer| self.time_left(timer)).collect::<Result<_>>()?;
        Stepper::concretise(self.semantics, *term, &left)
    }

    /// Extends the run by the transition that leads to where the leaves now are.
    fn step(&mut self, mut event: Event, amount: i64, movers: &[TermId]) -> Result<()> {
        let mut terms = vec![TermId::TERMINATED; self.places.len()];
        for leaf in self.running() {
            terms[leaf.index()] = self.concrete(leaf)?;
        }
        for &set in &self.clocked.process.hidden {
            event = if self.semantics.evaluator.contains(set, event)? { Event::TAU } else { event };
        }
        let core = self.clocked.machine.term_of(self.semantics, &self.state, &terms);
        let target = self.clocked.process.around(self.semantics, core);
        let taken = self.semantics.extend_run(&mut self.run, &mut self.moves, (event, amount, target), movers)?;
        assert!(taken, "a transition of the timed automaton is not one of the process");
        Ok(())
    }
}
