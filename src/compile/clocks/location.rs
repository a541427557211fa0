//! The edges of one location of a leaf, with expiries folded into guards where that is exact.
//!
//! An expiry that starts no timer need not be a step: the location simply gains the edges of the
//! expired term, each guarded by the timer's earliest time. An expiry only ever adds event
//! transitions, so the location's own edges stay valid after it.

use hashbrown::HashSet;

use super::process::unsupported;
use super::timers::{MarkedStep, TimerStepper, compose, run_sources, unless_faulty};
use crate::compile::Compiler;
use crate::compile::build::IsExit;
use crate::error::Result;
use crate::event::Event;
use crate::model::{Expiries, FRESH, TimerSet, TimerSources};
use crate::term::TermId;

/// Folding looks at every subset of a location's timers, and those of `CHAOS` have to be folded.
const MAX_ENDLESS: usize = 6;
/// Few locations have more edges, so their list seldom has to grow.
const USUAL_EDGES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GuardedEdge {
    pub event: Event,
    pub target: TermId,
    /// The timers that must have expired. None of them survives.
    pub guard: TimerSet,
    pub sources: TimerSources,
    pub is_strict: bool,
}

#[derive(Default)]
pub struct Location {
    pub edges: Vec<GuardedEdge>,
    /// The leaf lets no time pass once all the timers of one of these sets have expired.
    pub halts: Vec<TimerSet>,
}

fn with(mut timers: TimerSet, timer: u16) -> TimerSet {
    timers.push(timer);
    timers.sort_unstable();
    timers
}

pub struct Locator<'a, 'b> {
    pub compiler: &'a mut Compiler,
    pub stepper: &'a mut TimerStepper,
    pub is_exit: &'a mut IsExit<'b>,
    pub expiries: Expiries,
}

impl Locator<'_, '_> {
    pub fn location(&mut self, term: TermId) -> Result<Location> {
        let timers = self.stepper.timers(term).to_vec();
        if timers.iter().filter(|timer| timer.is_endless()).count() > MAX_ENDLESS {
            return Err(unsupported(&format!("one component runs more than {MAX_ENDLESS} copies of `CHAOS`")));
        }
        let edge = |event, run: &[MarkedStep], guard, is_strict| GuardedEdge {
            event,
            target: run[run.len() - 1].term,
            guard,
            sources: run_sources(run),
            is_strict,
        };
        let mut edges = Vec::with_capacity(USUAL_EDGES);
        let evolves = self.stepper.visit_steps(self.compiler, term, self.is_exit, |event, run, is_strict| {
            edges.push(edge(event, run, TimerSet::new(), is_strict));
        })?;
        let mut halts = if evolves { Vec::new() } else { vec![TimerSet::new()] };
        let mut folded = TimerSet::new();
        for (number, timer) in (0..).zip(&timers) {
            let expiry = edge(
                Event::EXPIRY,
                &self.stepper.expire(self.compiler, term, number, self.is_exit)?.0,
                with(TimerSet::new(), number),
                false,
            );
            let folds = self.expiries == Expiries::Folded && timers.len() <= self.compiler.thresholds.guarded_timers;
            let after = if timer.is_endless() {
                Some(self.location(expiry.target)?)
            } else if folds && !expiry.sources.contains(&FRESH) && !self.stepper.is_exit(expiry.target) {
                unless_faulty(self.location(expiry.target))?
            } else {
                None
            };
            let Some(after) = after else {
                edges.push(expiry);
                continue;
            };
            let guarded =
                |guard: &TimerSet| with(guard.iter().map(|&timer| expiry.sources[timer as usize]).collect(), number);
            halts.extend(after.halts.iter().map(guarded));
            edges.extend(after.edges.into_iter().map(|edge| GuardedEdge {
                guard: guarded(&edge.guard),
                sources: compose(&expiry.sources, &edge.sources),
                ..edge
            }));
            folded.push(number);
        }
        if !folded.is_empty() {
            let repeats = self.repeats(&edges, &folded)?;
            edges.retain(|edge| !repeats.contains(edge));
        }
        Ok(Location { edges, halts })
    }

    /// What `edges` become once one more timer has expired. Those add nothing: the timer can as well expire afterwards.
    fn repeats(&mut self, edges: &[GuardedEdge], folded: &[u16]) -> Result<HashSet<GuardedEdge>> {
        let mut repeats = HashSet::new();
        for &timer in folded {
            for edge in edges.iter().filter(|edge| !edge.guard.contains(&timer)) {
                let mut repeat = GuardedEdge { guard: with(edge.guard.clone(), timer), ..edge.clone() };
                if let Some(survivor) = edge.sources.iter().position(|&source| source == timer) {
                    let expiry = self.stepper.expire(self.compiler, edge.target, survivor as u16, self.is_exit)?;
                    (repeat.target, repeat.sources) = (expiry.end(), compose(&edge.sources, &expiry.sources()));
                }
                repeats.insert(repeat);
            }
        }
        Ok(repeats)
    }
}
