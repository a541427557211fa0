//! The transitions of a packed state together with who makes them. Slower, and for those that need to know.

use super::Machine;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::lts::Edge;
use crate::model::{Act, RulePart, Transition, Ways, Yield};

/// More transitions than this from one state are not listed in detail.
const MAX_WAYS: usize = 1 << 20;

impl Machine {
    /// The transitions of a state that [`Machine::is_ready`], by the events that are `wanted`, each with its target.
    pub fn detailed_moves(&self, state: &[u64], wanted: impl Fn(Event) -> bool) -> Result<Vec<(Transition, Vec<u64>)>> {
        let (mut flagged, mut moves) = (Vec::new(), Vec::new());
        self.raise_flags(self.layout.words, state, &mut flagged);
        let wanted = |yields: &Yield| matches!(*yields, Yield::Transition(event) if wanted(event));
        self.visit_ways(&flagged, &mut Default::default(), wanted, |yields, acts| {
            let (mut target, &Yield::Transition(event)) = (state.to_vec(), yields) else { return Ok(()) };
            acts.iter().for_each(|&act| self.perform(act, &mut target));
            moves.push((Transition { event, acts: acts.to_vec(), clocked: Vec::new(), until: 0 }, target));
            if moves.len() > MAX_WAYS { Err(Error::too_many("the transitions of one state")) } else { Ok(()) }
        })?;
        Ok(moves)
    }

    /// Calls `visit` on each way in which a `wanted` rule or probe holds, in a fixed order, with the flags as they are.
    pub fn visit_ways(
        &self,
        state: &[u64],
        (ways, acts): &mut (Ways, Vec<Act>),
        wanted: impl Fn(&Yield) -> bool,
        mut visit: impl FnMut(&Yield, &[Act]) -> Result<()>,
    ) -> Result<()> {
        let (network, rules) = (&self.model.network, &self.model.rules);
        let options = |atom: &RulePart| match *atom {
            RulePart::Move(leaf, event) => network[leaf].table.edge_range(self.leaf_state(leaf, state), event),
            RulePart::Is(field, value) => 0..u32::from(self.layout[field].get(state) == value),
            _ => 0..1,
        };
        for (leaf, triggers) in
            self.model.triggers.iter().flat_map(|triggers| network.leaf_ids().zip(&triggers.by_leaf))
        {
            for trigger in triggers.row(self.leaf_state(leaf, state)) {
                let rule = &rules.rules[trigger.rule as usize];
                if !wanted(&rule.yields) {
                    continue;
                }
                rules.for_each_way(rule.rest, ways, &options, &mut |way| {
                    acts.clear();
                    acts.push(Act::Move(leaf, Edge { event: rule.label, target: trigger.target }));
                    acts.extend(way.iter().filter_map(|&(part, option)| match rules[part] {
                        RulePart::Move(leaf, _) => {
                            Some(Act::Move(leaf, network[leaf].table.all_edges()[option as usize]))
                        }
                        RulePart::Write(number) => Some(Act::Write(number)),
                        _ => None,
                    }));
                    visit(&rule.yields, acts)
                })?;
            }
        }
        Ok(())
    }

    pub fn perform(&self, act: Act, state: &mut [u64]) {
        match act {
            Act::Move(leaf, edge) => self.enter(leaf, edge.target, state),
            Act::Write(number) => self.patches[number as usize].apply(state),
        }
    }
}
