//! LTL with fairness: an automaton for the words that break a formula, and the search for a fair run that it accepts.
//!
//! Fairness is never part of the formula. It is a condition on strongly connected components, so each one costs little.

mod buchi;
mod fairness;
mod laps;
mod marks;
mod obligations;
mod runs;

pub use self::buchi::{Buchi, BuchiRow};
pub use self::fairness::Conditions;
pub use self::runs::{FairParts, FairRunSearch, RunGraph, Tail};

pub use self::marks::LapMarks;
use crate::compile::Expander;
use crate::error::Result;
use crate::event::Event;
use crate::ltl::Ltl;
use crate::model::{Rules, Yield};
use crate::term::EventSet;

pub struct LtlMonitor {
    pub buchi: Buchi,
    pub conditions: Conditions,
    atoms: Vec<EventSet>,
    rules_seen: usize,
}

impl LtlMonitor {
    pub fn new(ltl: &Ltl<EventSet>, timed: bool) -> LtlMonitor {
        let (buchi, conditions) = (Buchi::new(&ltl.formula, timed), Conditions::new(&ltl.fairness));
        LtlMonitor { buchi, conditions, atoms: ltl.atoms.clone(), rules_seen: 0 }
    }

    /// Gets ready for the events of these rules.
    pub fn learn(&mut self, expander: &mut Expander, rules: &Rules) -> Result<()> {
        for rule in &rules.rules[self.rules_seen..] {
            if let Yield::Transition(event) = rule.yields
                && event.is_declared()
                && !self.buchi.knows(event)
            {
                self.learn_event(expander, event)?;
            }
            self.rules_seen += 1;
        }
        Ok(())
    }

    /// For each state of the automaton so far, the component in which a run with this tail could stay, if it lies in one.
    pub fn parts(&self, tail: Tail) -> Vec<Option<u32>> {
        match tail {
            Tail::Eventful => self.buchi.accepting_components(),
            Tail::Silent => {
                (0..self.buchi.state_count()).map(|at| self.buchi.accepts_blanks(at).then_some(at)).collect()
            }
        }
    }

    /// Whether some edge by an event lies within one of those `parts`.
    pub fn can_stay(&self, parts: &[Option<u32>], event: Event) -> bool {
        let stays = |(at, part): (u32, &Option<u32>)| {
            let mut edges = self.buchi.row(at).into_iter().flat_map(|row| row.edges(event));
            part.is_some() && edges.any(|edge| parts[edge.target as usize] == *part)
        };
        (0..).zip(parts).any(stays)
    }

    /// What the automaton puts off, as it goes by an event from one of its states to the `next`.
    fn postponed(&self, at: u32, event: Event, next: u32) -> u64 {
        let edges = self.buchi.row(at).expect("the state has edges").edges(event);
        edges.iter().find(|edge| edge.target == next).map_or(u64::MAX, |edge| edge.postponed)
    }

    fn learn_event(&mut self, expander: &mut Expander, event: Event) -> Result<()> {
        let letter = self.atoms.iter().map(|&atom| expander.contains(atom, event)).collect::<Result<_>>()?;
        self.conditions.learn(expander, event)?;
        self.buchi.learn(expander, event, letter)
    }
}
