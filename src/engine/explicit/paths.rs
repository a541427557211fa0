//! From the end of a search to an answer: paths of packed states become paths of the model.

use super::product::{Product, Scratch};
use super::symmetry::PathLifter;
use crate::compile::Expander;
use crate::engine::{Answer, Evidence, Refutation, unreduced};
use crate::error::Result;
use crate::event::Event;
use crate::machine::Successors;
use crate::model::{Lasso, Transition};
use crate::property::{Flaw, Violation};

/// Each step's event and target.
pub type Path = Vec<(Event, Vec<u64>)>;

pub enum Found {
    /// The path from the initial state to one with the flaw.
    Flaw(Path, Flaw),
    /// Such a path, and any cycle at its end.
    Lasso(Path, Path, Violation),
}

impl<'a> Product<'a> {
    /// The answer of a whole search, which used these buffers.
    pub fn holds<'s>(
        mut self,
        expander: &mut Expander,
        scratches: impl Iterator<Item = &'s Scratch>,
    ) -> Result<Answer<'a>> {
        if !self.confirm_symmetry(expander)? {
            return super::start(self.widen(expander)?, expander);
        }
        let (mut stopped_clock, mut worst_latency, mut overlapping_triggers) = (false, None, false);
        for scratch in scratches {
            stopped_clock |= scratch.stopped && self.task.problem.subject.timed;
            worst_latency = worst_latency.max(scratch.latency.map(i64::from));
            overlapping_triggers |= scratch.overlapping_triggers;
        }
        self.share_tables(expander);
        let notes = self.notes(expander);
        Ok(Answer::Holds(Evidence { stopped_clock, worst_latency, overlapping_triggers, notes, ..Evidence::bare() }))
    }

    fn notes(&self, expander: &Expander) -> Vec<String> {
        self.unreduced.map(unreduced).into_iter().chain(self.symmetry.note(expander)).collect()
    }

    pub fn conclude(
        mut self,
        expander: &mut Expander,
        found: Result<Found>,
        is_depth_first: bool,
    ) -> Result<Answer<'a>> {
        if !self.confirm_symmetry(expander)? {
            return super::start(self.widen(expander)?, expander);
        }
        if matches!(found, Ok(Found::Flaw(_, Flaw::Success))) {
            return self.holds(expander, std::iter::empty());
        }
        self.share_tables(expander);
        let how = match self.unreduced {
            None if self.task.problem.reduce => Some("under partial order reduction"),
            _ => is_depth_first.then_some("depth-first"),
        };
        let shorter = how.map(|how| format!("found {how}, so there may be a shorter counterexample"));
        let (path, notes) = (
            found.and_then(|found| self.lasso(expander, found)),
            self.notes(expander).into_iter().chain(shorter).collect(),
        );
        Ok(Answer::Fails(Box::new(Refutation {
            problem: self.task.problem.clone(),
            path,
            model: self.machine.model,
            source: self.source,
            language: None,
            notes,
        })))
    }

    fn lasso(&self, expander: &mut Expander, found: Found) -> Result<(Lasso, Violation)> {
        let mut lifter = PathLifter::new(self);
        let (stem, cycle, fault) = match found {
            Found::Lasso(stem, cycle, fault) => (lifter.follow(&stem), lifter.unroll(&cycle)?, fault),
            Found::Flaw(stem, flaw) => {
                let (mut stem, mut cycle, mut successors) = (lifter.follow(&stem), Path::new(), Successors::default());
                let state = &lifter.stored;
                self.successors(state.len(), state, &mut successors, &mut Default::default());
                let last = flaw.transition().and_then(|position| successors.iter(state.len()).nth(position));
                if matches!(flaw, Flaw::IdleRefusal(_)) { &mut cycle } else { &mut stem }
                    .extend(last.map(|(event, target)| (lifter.event(event), lifter.state(target))));
                let events: Vec<_> = successors.events.iter().map(|&event| lifter.event(event)).collect();
                let (flaw, at) = (
                    flaw.map_event(|event| lifter.event(event)),
                    self.machine.layout.monitor.get(&lifter.state(state)),
                );
                (stem, cycle, self.monitor.fault(expander, flaw, at, &events)?)
            }
        };
        let (mut state, mut scratch) = (self.machine.initial(), Successors::default());
        let mut transitions = |path: Path| {
            path.into_iter().map(|step| self.transition(&mut state, step, &mut scratch)).collect::<Result<_>>()
        };
        Ok((Lasso { stem: transitions(stem)?, cycle: transitions(cycle)?, period: 0 }, fault))
    }

    /// Moves `state` on to `target`, in which the search's own fields are ignored, and says who does what on the way.
    fn transition(
        &self,
        state: &mut Vec<u64>,
        (event, mut target): (Event, Vec<u64>),
        scratch: &mut Successors,
    ) -> Result<Transition> {
        let layout = &self.machine.layout;
        [layout.monitor, layout.stopwatch, layout.reduction].iter().for_each(|field| field.set(&mut target, 0));
        let moves = self.machine.detailed_moves(state, scratch, Some(event))?;
        let transition = moves
            .into_iter()
            .find(|candidate| self.machine.target(state, candidate) == target)
            .expect("the lookup tables and the triggers agree");
        *state = target;
        Ok(transition)
    }
}
