//! The transitions of a packed state together with who makes them. Slower, and for those that need to know.

use super::{Machine, Successors};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{Act, LeafId, Purpose, RulePart, Transition, Trigger, Triggers, Ways, Yield};

/// More transitions than this from one state are not listed in detail.
const MAX_WAYS: usize = 1 << 20;

impl Machine {
    /// The transitions of a state that [`Machine::is_ready`], by the event that is `wanted` or by all. Their order is
    /// that of the leaves and their rows, with or without lookup tables. Only the buffers of `scratch` are used.
    pub fn detailed_moves(
        &self,
        state: &[u64],
        scratch: &mut Successors,
        wanted: Option<Event>,
    ) -> Result<Vec<Transition>> {
        let Successors { flagged, buffers, .. } = scratch;
        self.raise_flags(state.len(), state, flagged, buffers);
        let (last, flagged, rules) = (self.stages.len() - 1, &flagged[..state.len()], &self.model.rules.rules);
        let (triggers, scan) = (&self.model.triggers[last], &mut buffers.scans[last]);
        let (tables, leaders) = self.covering((&self.stages[last], triggers), state, scan);
        tables.into_iter().for_each(|tables| tables.enabled_rules(flagged, scan, wanted, &mut buffers.passed));
        let is_wanted = |trigger: &Trigger| {
            wanted.is_none_or(|event| rules[trigger.rule as usize].yields == Yield::Transition(event))
        };
        let mut triggered: Vec<(LeafId, Trigger)> = Vec::new();
        for &leaf in leaders {
            triggered.extend(
                self.triggered(triggers, leaf, state).iter().copied().filter(is_wanted).map(|trigger| (leaf, trigger)),
            );
        }
        for rule in buffers.passed.drain(..) {
            let (leaf, label) = (rules[rule as usize].leaf, rules[rule as usize].label);
            let table = &self.model.network[leaf].table;
            let positions = table.initials().positions(table.row(self.leaf_state(leaf, state)).initials, label);
            triggered.extend(positions.map(|position| (leaf, Trigger { position, rule })));
        }
        triggered.sort_unstable();
        let (mut moves, mut ways) = (Vec::new(), Default::default());
        for (_, trigger) in triggered {
            self.visit_ways_of(trigger, flagged, &mut ways, &mut |yields, acts, _| {
                let &Yield::Transition(event) = yields else { unreachable!("the last stage has no probes") };
                moves.push(Transition { event, acts: acts.to_vec(), clocked: Vec::new(), until: 0 });
                if moves.len() > MAX_WAYS { Err(Error::too_many("the transitions of one state")) } else { Ok(()) }
            })?;
        }
        Ok(moves)
    }

    #[inline]
    pub(super) fn triggered<'a>(&self, triggers: &'a Triggers, leaf: LeafId, state: &[u64]) -> &'a [Trigger] {
        triggers.by_leaf[leaf.index()].row(self.model.network[leaf].table.row(self.leaf_state(leaf, state)).initials)
    }

    /// Calls `visit` on each way in which a `wanted` rule or probe holds, in a fixed order, with the flags as they are.
    /// It is also told whether a flag could block that way.
    pub fn visit_ways(
        &self,
        state: &[u64],
        buffers: &mut (Ways, Vec<Act>),
        wanted: impl Fn(&Yield) -> bool,
        mut visit: impl FnMut(&Yield, &[Act], bool) -> Result<()>,
    ) -> Result<()> {
        for triggers in &self.model.triggers {
            for &trigger in self.model.network.leaf_ids().flat_map(|leaf| self.triggered(triggers, leaf, state)) {
                if wanted(&self.model.rules.rules[trigger.rule as usize].yields) {
                    self.visit_ways_of(trigger, state, buffers, &mut visit)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn visit_ways_of(
        &self,
        trigger: Trigger,
        state: &[u64],
        (ways, acts): &mut (Ways, Vec<Act>),
        visit: &mut impl FnMut(&Yield, &[Act], bool) -> Result<()>,
    ) -> Result<()> {
        let (network, rules) = (&self.model.network, &self.model.rules);
        let options = |atom: &RulePart| match *atom {
            RulePart::Move(leaf, event) => network[leaf].table.edge_range(self.leaf_state(leaf, state), event),
            RulePart::Is(field, value) => 0..u32::from(self.layout[field].get(state) == value),
            _ => 0..1,
        };
        let rule = &rules.rules[trigger.rule as usize];
        let leader = &network[rule.leaf];
        rules.for_each_way(rule.rest, ways, &options, &mut |way| {
            let own =
                Act::Move(rule.leaf, leader.table.edges(self.leaf_state(rule.leaf, state))[trigger.position as usize]);
            acts.clear();
            acts.extend((!leader.moves_last(rule.label)).then_some(own));
            acts.extend(way.iter().filter_map(|&(part, option)| match rules[part] {
                RulePart::Move(leaf, _) => Some(Act::Move(leaf, network[leaf].table.all_edges()[option as usize])),
                RulePart::Write(number) => Some(Act::Write(number)),
                _ => None,
            }));
            acts.extend(leader.moves_last(rule.label).then_some(own));
            let is_flag =
                |part| matches!(rules[part], RulePart::Is(field, _) if network.fields[field.index()] == Purpose::Flag);
            visit(&rule.yields, acts, way.iter().any(|&(part, _)| is_flag(part)))
        })
    }

    #[inline]
    pub fn perform(&self, act: Act, state: &mut [u64]) {
        match act {
            Act::Move(leaf, edge) => self.enter(leaf, edge.target, state),
            Act::Write(number) => self.patches[number as usize].apply(state),
        }
    }

    /// The state to which a transition of `state` leads.
    pub fn target(&self, state: &[u64], transition: &Transition) -> Vec<u64> {
        let mut target = state.to_vec();
        transition.acts.iter().for_each(|&act| self.perform(act, &mut target));
        target
    }
}
