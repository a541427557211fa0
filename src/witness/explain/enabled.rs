//! What can happen next in a stepper: the transitions, and how long time can pass.

use std::ops::RangeInclusive;

use hashbrown::HashSet;

use super::history::labels;
use super::obstacle::ObstacleFinder;
use super::stepper::Stepper;
use super::tree::{MoveTaken, TreeId, written_target};
use super::{Action, Text, within_fuel};
use crate::compile::Compiler;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::semantics::{Move, Moves};

/// An event transition of the present state.
pub struct EnabledMove {
    /// Among the state's [`Moves`].
    pub index: u32,
    pub event: Event,
    pub action: Action,
    /// The delays of a `WAIT_BETWEEN`, one of which must be picked to take this transition.
    pub delays: Option<RangeInclusive<i64>>,
    pub components: Vec<String>,
}

/// How long time can pass.
pub enum DelayLimit {
    /// Not at all, because one of these τs or a ✓ must happen first.
    Preempted(Vec<EnabledMove>),
    /// Not at all, because these components refuse it or offer an urgent event.
    Stopped(Vec<String>),
    /// Nothing changes for so many units. Then these become possible, and time may or may not go on.
    Until { units: i64, due: Vec<EnabledMove>, goes_on: bool },
    /// Time can pass, and no change is in sight.
    Open,
}

impl EnabledMove {
    /// The name by which it can be chosen.
    pub fn name(&self) -> &str {
        self.action.name().unwrap_or("τ")
    }
}

impl Stepper {
    /// The transitions among the present state's `moves`: visible events in the order declared, then τs.
    pub fn transitions(&mut self, compiler: &Compiler, moves: &Moves) -> Vec<EnabledMove> {
        self.transitions_of(compiler, self.here().node, moves)
    }

    /// The state in which a transition leaves each component that takes part. Where the script writes that
    /// state out, it is not evaluated.
    pub fn preview(&mut self, compiler: &mut Compiler, moves: &Moves, transition: &EnabledMove) -> Result<Vec<Text>> {
        let amount = transition.delays.as_ref().map_or(1, |delays| *delays.start());
        let mut states = Vec::new();
        for part in self.tree.parts(self.here().node, moves, transition.index) {
            let target = match written_target(compiler, moves, part.index) {
                Some(written) => written,
                None => compiler.target(moves, part.index, amount, self.tree[part.node].site.context)?,
            };
            states.push(self.namer.state(compiler, target));
        }
        Ok(states)
    }

    /// `moves` are those of the present state.
    pub fn delay_limit(&mut self, compiler: &mut Compiler, moves: &Moves) -> Result<DelayLimit> {
        let node = self.here().node;
        if moves.iter().any(|(_, step)| step.event == Event::TIME) {
            return match within_fuel(compiler, |compiler| self.next_change(compiler, moves)) {
                // A fault that lies ahead is reported on reaching it.
                Err(Error::Fuel | Error::Script(_)) => Ok(DelayLimit::Open),
                delay_limit => delay_limit,
            };
        }
        let mut due = self.transitions(compiler, moves);
        due.retain(|transition| !transition.event.is_declared());
        if !due.is_empty() {
            return Ok(DelayLimit::Preempted(due));
        }
        let stoppers = ObstacleFinder::new(compiler, &self.tree).time_stoppers(node)?;
        Ok(DelayLimit::Stopped(stoppers.into_iter().map(|component| self.name(component).to_owned()).collect()))
    }

    fn next_change(&mut self, compiler: &mut Compiler, now: &Moves) -> Result<DelayLimit> {
        let (before, mut seen, mut moves) = (labels(now), HashSet::new(), Moves::default());
        let (mut node, mut units) = (self.here().node, 0);
        while seen.insert(self.tree[node].term)
            && let Some((next, passed)) = self.stride(compiler, node, i64::MAX - units, &mut moves)?
            && passed < i64::MAX - units
        {
            (node, units) = (next, units + passed);
            self.list(compiler, node, &mut moves)?;
            let after = labels(&moves);
            if after != before {
                self.name_new_components(compiler);
                let mut due = self.transitions_of(compiler, node, &moves);
                due.retain(|transition| before.binary_search(&transition.event).is_err());
                return Ok(DelayLimit::Until { units, due, goes_on: after.contains(&Event::TIME) });
            }
        }
        Ok(DelayLimit::Open)
    }

    fn transitions_of(&mut self, compiler: &Compiler, node: TreeId, moves: &Moves) -> Vec<EnabledMove> {
        let mut listed: Vec<_> = moves.iter().filter(|(_, step)| step.event != Event::TIME).collect();
        listed.sort_by(|(_, left), (_, right)| {
            let rank = |step: &Move| (step.event == Event::TAU, !step.cause.is_declared());
            rank(left).cmp(&rank(right)).then_with(|| compiler.evaluator.compare_events(left.cause, right.cause))
        });
        let transition = |(index, step): (u32, &Move)| {
            let delays = moves.choices(index);
            let amount = delays.as_ref().map_or(1, |all| *all.start());
            let arrival = self.arrival(compiler, node, MoveTaken { moves, index, amount });
            let (action, components) = self.describe(compiler, &arrival);
            EnabledMove { index, event: step.event, action, delays, components }
        };
        listed.into_iter().map(transition).collect()
    }
}
