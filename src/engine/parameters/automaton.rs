//! The timed automaton with its guards and invariants as rows.
//!
//! The variables are the parameters, and then a clock for each timer of the state in hand. Every row has at most one
//! clock of each sign, with coefficient 1. So fixing the parameters leaves a system of differences, and eliminating a
//! clock is exact on integers.

use std::rc::Rc;

use hashbrown::HashSet;

use super::Interned;
use crate::compile::Expander;
use crate::engine::{LazyAutomaton, LazyMove, LazyState};
use crate::error::Result;
use crate::model::Timer;
use crate::polyhedra::{Exact, LinearForm, Polyhedron};
use crate::property::{Goal, Problem};

/// A state is kept for good, and so counts as this many transitions. A new timing brings new polyhedra too.
const STATE_WORK: u64 = 8;
const TIMING_WORK: u64 = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum OpenClock {
    Timer {
        earliest: LinearForm,
        latest: LinearForm,
    },
    Stopwatch {
        bound: LinearForm,
    },
    /// That of `CHAOS`, whose value never matters. No row mentions it.
    Endless,
}

/// All that a discrete state has to do with time. Many states have the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenTiming {
    pub clocks: Vec<OpenClock>,
    /// `None` if no time can pass.
    pub invariant: Option<Vec<LinearForm>>,
    /// Rows on the parameters: that no delay is negative, and no range is empty.
    pub requirements: Vec<LinearForm>,
    /// That a response is late, if one is pending.
    pub late: Option<LinearForm>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenTransfer {
    pub guard: Vec<LinearForm>,
    pub sources: Vec<u16>,
}

pub struct OpenMove {
    pub transfer: usize,
    pub plain: LazyMove,
}

pub struct OpenState {
    pub timing: usize,
    pub moves: Vec<OpenMove>,
}

pub struct OpenAutomaton {
    lazy: LazyAutomaton,
    pub parameters: usize,
    /// That of a response.
    bound: Option<LinearForm>,
    states: Vec<Option<Rc<OpenState>>>,
    pub timings: Interned<OpenTiming>,
    pub transfers: Interned<OpenTransfer>,
}

impl OpenClock {
    fn of(timer: Timer, expander: &Expander) -> OpenClock {
        if timer.is_endless() {
            return OpenClock::Endless;
        }
        OpenClock::Timer { earliest: expander.delay_form(timer.earliest), latest: expander.delay_form(timer.latest) }
    }

    /// The most that it shows in a run with no fault.
    pub fn most(&self) -> Option<&LinearForm> {
        match self {
            OpenClock::Timer { latest: most, .. } | OpenClock::Stopwatch { bound: most } => Some(most),
            OpenClock::Endless => None,
        }
    }
}

impl OpenTiming {
    /// The timers whose clocks matter.
    pub fn counted(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.clocks.len()).filter(|&timer| self.clocks[timer] != OpenClock::Endless)
    }
}

impl OpenAutomaton {
    pub fn new(expander: &mut Expander, problem: &Problem, parameters: usize) -> Result<OpenAutomaton> {
        let bound = if let Goal::BoundedResponse { bound, .. } = problem.goal { bound } else { None };
        let (lazy, bound) = (LazyAutomaton::new(expander, problem)?, bound.map(|bound| expander.delay_form(bound)));
        let (states, timings, transfers) = Default::default();
        Ok(OpenAutomaton { lazy, parameters, bound, states, timings, transfers })
    }

    /// That of making it, so far.
    pub fn work(&self) -> u64 {
        STATE_WORK * self.states.len() as u64 + TIMING_WORK * self.timings.len() as u64
    }

    pub fn column(&self, timer: usize) -> usize {
        self.parameters + 1 + timer
    }

    /// Where every delay that is known so far makes sense, whether or not it is ever reached.
    pub fn well_formed(&self, expander: &Expander) -> Exact<Polyhedron> {
        let timers: HashSet<Timer> = self.lazy.timers().collect();
        self.requirements(&timers.into_iter().map(|timer| OpenClock::of(timer, expander)).collect::<Vec<_>>())
    }

    fn requirements(&self, clocks: &[OpenClock]) -> Exact<Polyhedron> {
        let mut rows = Vec::from_iter(self.bound.clone());
        for clock in clocks {
            if let OpenClock::Timer { earliest, latest } = clock {
                rows.extend([earliest.clone(), latest.minus(earliest)?]);
            }
        }
        Ok(rows.into_iter().collect())
    }

    pub fn known_state(&self, state: u32) -> Option<&Rc<OpenState>> {
        self.states.get(state as usize)?.as_ref()
    }

    /// This is where a fault of the script shows that it has been reached.
    pub fn state(&mut self, expander: &mut Expander, state: u32) -> Result<Rc<OpenState>> {
        if let Some(known) = self.known_state(state) {
            return Ok(known.clone());
        }
        let lazy = self.lazy.state(expander, state)?;
        let timing = self.timing(expander, &lazy)?;
        let moves = lazy.moves.into_iter().map(|plain| self.open_move(&timing.clocks, plain)).collect::<Exact<_>>()?;
        let described = Rc::new(OpenState { timing: self.timings.insert_full(timing).0, moves });
        self.states.resize(self.states.len().max(state as usize + 1), None);
        Ok(self.states[state as usize].insert(described).clone())
    }

    fn timing(&self, expander: &Expander, state: &LazyState) -> Exact<OpenTiming> {
        let mut clocks: Vec<_> = state.timers.iter().map(|&timer| OpenClock::of(timer, expander)).collect();
        let mut late = None;
        if let Some((stopwatch, bound)) = state.stopwatch.zip(self.bound.clone()) {
            clocks[stopwatch as usize] = OpenClock::Stopwatch { bound };
            late = Some(self.within(&clocks, stopwatch).negation()?);
        }
        let rows = |timers: &Vec<u16>| timers.iter().map(|&timer| self.within(&clocks, timer)).collect();
        let (invariant, requirements) = (state.invariant.as_ref().map(rows), self.requirements(&clocks)?.rows().into());
        Ok(OpenTiming { clocks, invariant, requirements, late })
    }

    /// That a clock shows no more than its most.
    pub fn within(&self, clocks: &[OpenClock], timer: u16) -> LinearForm {
        let most = clocks[timer as usize].most();
        most.map_or_else(LinearForm::default, |most| most.clone().with(self.column(timer.into()), -1))
    }

    fn open_move(&mut self, clocks: &[OpenClock], plain: LazyMove) -> Exact<OpenMove> {
        let mut guard: Vec<_> =
            plain.unexpired.iter().map(|&timer| self.within(clocks, timer).plus(-1)).collect::<Exact<_>>()?;
        for &timer in &plain.awaited {
            if let OpenClock::Timer { earliest, .. } = &clocks[timer as usize] {
                guard.push(earliest.times(-1)?.with(self.column(timer.into()), 1));
            }
        }
        let transfer = self.transfers.insert_full(OpenTransfer { guard, sources: plain.sources.clone() }).0;
        Ok(OpenMove { transfer, plain })
    }

    /// The way into the initial state, from values of the parameters alone.
    pub fn start(&mut self, expander: &mut Expander) -> Result<usize> {
        let timing = self.state(expander, 0)?.timing;
        let sources = vec![crate::model::FRESH; self.timings[timing].clocks.len()];
        Ok(self.transfers.insert_full(OpenTransfer { guard: Vec::new(), sources }).0)
    }
}
