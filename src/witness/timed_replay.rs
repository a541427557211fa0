//! Replays a timed path of a model with clocks on the term semantics, in long strides.
//!
//! The expiries and inert τs that the model leaves out are put back. The model only guides: it
//! says which term should come next, and a step counts once the term semantics has derived it.

use hashbrown::HashMap;

use super::Run;
use super::replay::term_of;
use super::timers::{LeafMove, TimerId, Timetable, TimetabledMove};
use crate::compile::Compiler;
use crate::compile::clocks::{Clocked, InertRun, MarkedStep, TimerStepper};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{FRESH, Lasso, LeafId, Model};
use crate::property::Violation;
use crate::semantics::Moves;
use crate::term::TermId;

/// A marked term, and which timers of the run are its own.
#[derive(Clone)]
struct MarkedTerm {
    term: TermId,
    timers: Vec<TimerId>,
}

impl MarkedTerm {
    fn expiry(&self, compiler: &mut Compiler, stepper: &mut TimerStepper, timer: TimerId) -> Result<InertRun> {
        let number = self.timers.iter().position(|&other| other == timer).expect("the timer is running");
        stepper.expire(compiler, self.term, number as u16, &mut |_, _| false)
    }
}

/// Each step of an inert run, with the place to which it leads.
type Places = Vec<(MarkedStep, MarkedTerm)>;

/// Those of an inert run, given the timers at its end. An inert τ stops no timer.
fn places(inert_run: InertRun, mut timers: Vec<TimerId>) -> Places {
    let mut places = Vec::new();
    for marked in inert_run.0.into_iter().rev() {
        let survivors = timers.iter().zip(&marked.sources).filter(|(_, source)| **source != FRESH);
        let earlier = survivors.map(|(&timer, _)| timer).collect();
        let place = MarkedTerm { term: marked.term, timers: std::mem::replace(&mut timers, earlier) };
        places.push((marked, place));
    }
    places.reverse();
    places
}

struct TimedReplay<'a> {
    compiler: &'a mut Compiler,
    model: &'a Model,
    clocked: &'a mut Clocked,
    dues: &'a [Option<i128>],
    /// Those that have expired here. The model may still have them running.
    expired: Vec<bool>,
    now: i64,
    state: Vec<u32>,
    places: Vec<MarkedTerm>,
    moves: Moves,
    run: Run,
}

/// The run of a path, and the step at which its loop starts.
pub fn replay(
    compiler: &mut Compiler,
    model: &Model,
    clocked: &mut Clocked,
    (Lasso { stem, cycle: lap, period }, fault): (&Lasso, &Violation),
) -> Result<(Run, usize)> {
    // A delay is picked by a look at later laps, and the picks may take two laps for each clock to repeat.
    let clocks: usize = model.clocks.iter().filter_map(|rows| rows.iter().map(|row| row.clocks.len()).max()).sum();
    let later = (0..2 * clocks as i128 + 4).flat_map(|count| lap.iter().map(move |step| (step, count * period)));
    let Timetable { transitions, dues } = Timetable::new(model, stem.iter().map(|step| (step, 0)).chain(later))?;
    let run = Run::new(clocked.process.around(compiler, clocked.process.core), clocked.process.features.context());
    let places = vec![MarkedTerm { term: TermId::TERMINATED, timers: Vec::new() }; clocked.leaves.len()];
    let state = model.initial();
    let mut replay = TimedReplay {
        compiler,
        model,
        clocked,
        dues: &dues,
        expired: vec![false; dues.len()],
        now: 0,
        state,
        places,
        moves: Moves::default(),
        run,
    };
    let (last, earlier) = transitions[..stem.len()].split_last().expect("a path begins with the time before any move");
    earlier.iter().try_for_each(|transition| replay.take(transition))?;
    if fault.lies_in_last_step() && last.until == replay.now {
        // No search has been past the offending event, so the inert τs after it may not even evaluate.
        replay.perform(last)?;
    } else {
        replay.take(last)?;
    }
    let (mut ends, mut laps) = (HashMap::new(), transitions[stem.len()..].chunks(lap.len().max(1)));
    loop {
        if let Some(start) = ends.insert(replay.run.end(), replay.run.steps.len()) {
            return Ok((replay.run, start));
        }
        let transitions = if lap.is_empty() { &[] } else { laps.next().expect("a loop of the zone graph closes") };
        transitions.iter().try_for_each(|transition| replay.take(transition))?;
    }
}

impl TimedReplay<'_> {
    fn take(&mut self, transition: &TimetabledMove) -> Result<()> {
        self.perform(transition)?.into_iter().try_for_each(|(leaf, inert_run)| self.follow(leaf, inert_run))?;
        self.rest(transition.until)
    }

    /// Takes the step of the transition itself, and gives the inert run that each leaf has begun.
    fn perform(&mut self, transition: &TimetabledMove) -> Result<Vec<(LeafId, Places)>> {
        let mut inert_runs = Vec::new();
        for part in &transition.parts {
            inert_runs.push((part.leaf, self.inert_run(part)?));
        }
        let movers: Vec<_> = inert_runs.iter().map(|(leaf, _)| self.concrete(*leaf)).collect::<Result<_>>()?;
        // A leaf that the move stops, or starts afresh, does not go on along its own inert run.
        inert_runs.retain(|(leaf, _)| {
            self.model.leaf_state(*leaf, &transition.target) != 0
                && transition.started.iter().all(|(other, _)| other != leaf)
        });
        for (leaf, timers) in &transition.started {
            inert_runs.push((*leaf, places(self.clocked.leaves[leaf.index()].start.clone(), timers.clone())));
        }
        self.state.clone_from(&transition.target);
        inert_runs.iter().for_each(|(leaf, inert_run)| self.places[leaf.index()] = inert_run[0].1.clone());
        if transition.event != Event::EXPIRY {
            let picker = inert_runs.iter().find(|(_, inert_run)| inert_run[0].0.picks);
            let amount = picker.map_or(Ok(1), |(_, inert_run)| self.amount(&inert_run[0]))?;
            self.step(transition.event, amount, &movers)?;
        }
        Ok(inert_runs)
    }

    /// Lets the timers that a part needs expire, and finds its own step from there.
    fn inert_run(&mut self, part: &LeafMove) -> Result<Places> {
        let mut own_expiry = None;
        for &timer in &part.expired {
            if !self.expired[timer] && !self.expire(part.leaf, timer)? {
                own_expiry = Some(timer);
            }
        }
        let (from, stepper) = (&self.places[part.leaf.index()], &mut self.clocked.leaves[part.leaf.index()].stepper);
        let mut goal = MarkedTerm { term: part.target, timers: part.timers.clone() };
        while let Some(&timer) = goal.timers.iter().find(|&&timer| self.expired[timer]) {
            goal.term = goal.expiry(self.compiler, stepper, timer)?.end();
            goal.timers.retain(|&other| other != timer);
        }
        let candidates = match own_expiry {
            Some(timer) => vec![(Event::EXPIRY, from.expiry(self.compiler, stepper, timer)?)],
            None if part.event == Event::EXPIRY => {
                let sources = (0..from.timers.len() as u16).collect();
                return Ok(vec![(MarkedStep { term: from.term, sources, picks: false }, from.clone())]);
            }
            None => {
                let (steps, _) = stepper.steps(self.compiler, from.term, &mut |_, _| false)?;
                steps.into_iter().map(|step| (step.event, step.run)).collect()
            }
        };
        let source =
            |timer: &TimerId| from.timers.iter().position(|other| other == timer).map_or(FRESH, |at| at as u16);
        let fits = |(event, inert_run): &(Event, InertRun)| {
            *event == part.event
                && inert_run.end() == goal.term
                && inert_run.sources().into_iter().eq(goal.timers.iter().map(source))
        };
        let (_, inert_run) = candidates.into_iter().find(fits).expect("an edge of a leaf is a transition of its term");
        Ok(places(inert_run, goal.timers))
    }

    /// Lets a timer expire, unless that must be a move of the model: it starts a timer, or leaves the leaf.
    fn expire(&mut self, leaf: LeafId, timer: TimerId) -> Result<bool> {
        let (place, stepper) = (&self.places[leaf.index()], &mut self.clocked.leaves[leaf.index()].stepper);
        let inert_run = place.expiry(self.compiler, stepper, timer)?;
        if inert_run.sources().contains(&FRESH) || stepper.is_exit(inert_run.end()) {
            return Ok(false);
        }
        self.expired[timer] = true;
        let timers = place.timers.iter().copied().filter(|&other| other != timer).collect();
        self.follow(leaf, places(inert_run, timers)).map(|()| true)
    }

    /// Takes the inert τs of an inert run whose first step has been made.
    fn follow(&mut self, leaf: LeafId, inert_run: Places) -> Result<()> {
        for (number, step) in inert_run.into_iter().enumerate() {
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
        self.model.network.leaf_ids().filter(|&leaf| self.model.leaf_state(leaf, &self.state) != 0).collect()
    }

    fn time_left(&self, timer: TimerId) -> Result<Option<i64>> {
        self.dues[timer]
            .map(|due| i64::try_from(due - i128::from(self.now)).map_err(|_| Error::time_overflow()))
            .transpose()
    }

    /// The amount of a step that picks a delay. A `CHAOS` that never offers anything stops instead, in one step.
    fn amount(&self, (marked, place): &(MarkedStep, MarkedTerm)) -> Result<i64> {
        let Some(fresh) = marked.sources.iter().position(|&source| source == FRESH) else { return Ok(0) };
        Ok(self.time_left(place.timers[fresh])?.unwrap_or(1))
    }

    fn concrete(&mut self, leaf: LeafId) -> Result<TermId> {
        let MarkedTerm { term, timers } = &self.places[leaf.index()];
        let left: Vec<_> = timers.iter().map(|&timer| self.time_left(timer)).collect::<Result<_>>()?;
        TimerStepper::concretise(self.compiler, *term, &left)
    }

    /// Extends the run by the transition that leads to where the leaves now are.
    fn step(&mut self, event: Event, amount: i64, movers: &[TermId]) -> Result<()> {
        let mut terms = vec![TermId::TERMINATED; self.places.len()];
        for leaf in self.running() {
            terms[leaf.index()] = self.concrete(leaf)?;
        }
        let event = if self.model.unobserved.contains(&event) { Event::TAU } else { event };
        let core = term_of(self.compiler, self.model, &self.state, &terms);
        let target = self.clocked.process.around(self.compiler, core);
        let taken = self.compiler.extend_run(&mut self.run, &mut self.moves, (event, amount, target), movers)?;
        assert!(taken, "a transition of the timed automaton is not one of the process");
        Ok(())
    }
}
