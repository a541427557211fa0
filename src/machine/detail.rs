//! The transitions of a packed state together with who makes them. Slow, and for engines that need to know.

use super::Machine;
use super::network::LeafId;
use super::rules::{Part, PartId, Yield};
use crate::eval::{Error, Result};
use crate::event::Event;
use crate::limits::Limit;
use crate::lts::Edge;
use crate::process::with_stack;

/// More transitions than this from one rule in one state are not listed in detail.
const MAX_WAYS: usize = 1 << 20;

/// One thing that happens in a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// A leaf takes an edge of its table.
    Move(LeafId, Edge),
    /// A [`Part::Write`], which starts or stops leaves.
    Write(PartId),
}

#[derive(Clone, Debug)]
pub struct DetailedMove {
    pub event: Event,
    /// In the order in which they take effect.
    pub acts: Vec<Act>,
    pub target: Vec<u64>,
}

/// Buffers for [`Machine::visit_ways`].
#[derive(Default)]
pub struct Ways {
    acts: Vec<Act>,
    pending: Vec<PartId>,
}

type Visit<'a> = dyn FnMut(&Yield, &[Act]) -> Result<()> + 'a;

impl Machine {
    /// The transitions of a state that [`Machine::is_ready`], by the events that are `wanted`.
    pub fn detailed_moves(&self, state: &[u64], wanted: impl Fn(Event) -> bool) -> Result<Vec<DetailedMove>> {
        let (mut flagged, mut moves) = (Vec::new(), Vec::new());
        self.raise_flags(self.layout.words, state, &mut flagged);
        let mut options = |id, atom: &Part| match *atom {
            Part::Move(leaf, event) => {
                let edges = self.network[leaf].table.edges_by(self.leaf_state(leaf, state), event);
                edges.iter().map(|&edge| Some(Act::Move(leaf, edge))).collect()
            }
            Part::Write(..) => vec![Some(Act::Write(id))],
            _ => self.holds(id, &flagged).then_some(None).into_iter().collect(),
        };
        for (leaf, triggers) in self.network.leaf_ids().zip(&self.stages[self.stages.len() - 1].triggers) {
            for trigger in triggers.row(self.leaf_state(leaf, state)) {
                let rule = &self.rules.rules[trigger.rule as usize];
                let Yield::Transition(event) = rule.yields else { continue };
                if !wanted(event) || !self.holds(rule.rest, &flagged) {
                    continue;
                }
                let ways = self.rules.alternatives(rule.rest, MAX_WAYS, &mut options);
                for way in ways.ok_or_else(|| Error::Limit(Limit::Capacity, "the transitions of one state".into()))? {
                    let own = Act::Move(leaf, Edge { event: rule.label, target: trigger.target });
                    let acts: Vec<Act> = [own].into_iter().chain(way.into_iter().flatten()).collect();
                    let mut target = state.to_vec();
                    acts.iter().for_each(|&act| self.perform(act, &mut target));
                    moves.push(DetailedMove { event, acts, target });
                }
            }
        }
        Ok(moves)
    }

    /// Calls `visit` on each way in which a rule or a probe holds, allocating nothing. No flag counts as raised.
    pub fn visit_ways(&self, state: &[u64], ways: &mut Ways, visit: &mut Visit) -> Result<()> {
        for stage in &self.stages {
            for (leaf, triggers) in self.network.leaf_ids().zip(&stage.triggers) {
                for trigger in triggers.row(self.leaf_state(leaf, state)) {
                    let rule = &self.rules.rules[trigger.rule as usize];
                    if self.holds(rule.rest, state) {
                        ways.acts.clear();
                        ways.acts.push(Act::Move(leaf, Edge { event: rule.label, target: trigger.target }));
                        ways.pending.clear();
                        ways.pending.push(rule.rest);
                        with_stack(|| self.complete(state, ways, &rule.yields, visit))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Visits each way of adding the pending parts to the acts, and leaves both as they were.
    fn complete(&self, state: &[u64], ways: &mut Ways, yields: &Yield, visit: &mut Visit) -> Result<()> {
        let Some(part) = ways.pending.pop() else { return visit(yields, &ways.acts) };
        let (acts, pending) = (ways.acts.len(), ways.pending.len());
        let mut go_on = |ways: &mut Ways, act: Option<Act>, parts: &[PartId]| {
            ways.acts.extend(act);
            ways.pending.extend(parts.iter().rev());
            let result = with_stack(|| self.complete(state, ways, yields, visit));
            ways.acts.truncate(acts);
            ways.pending.truncate(pending);
            result
        };
        match &self.rules[part] {
            &Part::Move(leaf, event) => {
                let edges = self.network[leaf].table.edges_by(self.leaf_state(leaf, state), event);
                edges.iter().try_for_each(|&edge| go_on(ways, Some(Act::Move(leaf, edge)), &[]))?;
            }
            &Part::Is(field, value) if self.layout[field].get(state) != value => {}
            Part::Is(..) => go_on(ways, None, &[])?,
            Part::Write(..) => go_on(ways, Some(Act::Write(part)), &[])?,
            Part::All(parts) => go_on(ways, None, parts)?,
            Part::Any(parts) => {
                let mut possible = parts.iter().filter(|&&part| self.holds(part, state));
                possible.try_for_each(|&part| go_on(ways, None, &[part]))?;
            }
        }
        ways.pending.push(part);
        Ok(())
    }

    pub fn perform(&self, act: Act, state: &mut [u64]) {
        match act {
            Act::Move(leaf, edge) => self.enter(leaf, edge.target, state),
            Act::Write(part) => {
                if let Part::Write(_, patch) = &self.rules[part] {
                    patch.apply(state);
                }
            }
        }
    }

    /// The leaves that `act` starts afresh.
    pub fn started(&self, act: Act) -> Vec<LeafId> {
        let writes = match act {
            Act::Move(leaf, edge) => self.network[leaf].exit(edge.target).map(|next| self.network.start(next)),
            Act::Write(part) => match &self.rules[part] {
                Part::Write(writes, _) => Some(writes.clone()),
                _ => None,
            },
        };
        let running = writes.into_iter().flatten().filter(|&(_, value)| value != 0);
        running.filter_map(|(field, _)| self.network.leaf_of(field)).collect()
    }
}
