//! From a diagram of distances to a run of the model: walks back from a state, always to its nearest predecessor.

use hashbrown::HashMap;

use super::encoding::MONITOR_LEVEL;
use super::forest::{Diagram, DiagramEdge, DiagramNodeId};
use super::operations::{Budgeted, Operations, within_budget};
use super::relations::Relation;
use super::sets::Valuation;
use super::weight::{Distance, Weight};
use crate::error::Result;
use crate::event::Event;
use crate::machine::Successors;
use crate::model::Transition;
use crate::stack::with_stack;

/// What is left to match of a predecessor: the rest of its path, and of the relation.
type UnmatchedPart = (DiagramNodeId, Relation);

/// One way to go on from a [`UnmatchedPart`].
#[derive(Clone, Copy)]
struct PredecessorChoice {
    /// The value that the target must have at this level.
    target: u32,
    edge: DiagramEdge<Distance>,
    rest: Relation,
}

/// No garbage may be collected while it is in use.
pub struct PredecessorFinder {
    among: Diagram<Distance>,
    relation: Relation,
    /// Ascending by target, so that a step does not cost the size of a large leaf.
    choices: HashMap<UnmatchedPart, Vec<PredecessorChoice>>,
    /// For the present target: the least weight of a match, and how it begins.
    best: HashMap<UnmatchedPart, Option<(Distance, u32, UnmatchedPart)>>,
}

impl PredecessorFinder {
    pub fn new(among: Diagram<Distance>, relation: Relation) -> Self {
        PredecessorFinder { among, relation, choices: HashMap::new(), best: HashMap::new() }
    }

    /// The nearest predecessor of a state that has one, with its distance.
    pub fn nearest(
        &mut self,
        operations: &mut Operations<Distance>,
        target: &[u32],
    ) -> Budgeted<(Distance, Valuation)> {
        self.best.clear();
        let found = self.solve(operations, (self.among, self.relation), target)?;
        let (distance, mut remainder) = found.expect("a state that was reached by a transition has a predecessor");
        let mut state = target.to_vec();
        while let Some(&Some((_, value, next))) = self.best.get(&remainder) {
            state[operations.forest.level(remainder.0) as usize] = value;
            remainder = next;
        }
        Ok((distance, state))
    }

    /// The least weight of a match, and the remainder under which it is recorded.
    fn solve(
        &mut self,
        operations: &mut Operations<Distance>,
        (set, relation): (Diagram<Distance>, Relation),
        target: &[u32],
    ) -> Budgeted<Option<(Distance, UnmatchedPart)>> {
        let remainder = (set.node, relation);
        if set.is_empty() || set.node == DiagramNodeId::END {
            return Ok((!set.is_empty()).then_some((set.weight, remainder)));
        } else if let Some((blocker, rest)) = operations.encoding.relations.guarded(relation) {
            let free = operations.without(set, blocker)?;
            return self.solve(operations, (free, rest), target);
        }
        if !self.best.contains_key(&remainder) {
            let (value, mut best) = (target[operations.forest.level(set.node) as usize], None);
            for PredecessorChoice { edge, rest, .. } in self.choices(operations, remainder, value)? {
                let found = with_stack(|| self.solve(operations, (edge.child, rest), target))?;
                best = best
                    .into_iter()
                    .chain(found.map(|(weight, next)| (weight, edge.value, next)))
                    .min_by_key(|it| it.0);
            }
            self.best.insert(remainder, best);
        }
        Ok(self.best[&remainder].map(|(weight, ..)| (weight.plus(set.weight), remainder)))
    }

    fn choices(
        &mut self,
        operations: &mut Operations<Distance>,
        remainder @ (node, relation): UnmatchedPart,
        target: u32,
    ) -> Result<smallvec::SmallVec<[PredecessorChoice; 4]>> {
        if !self.choices.contains_key(&remainder) {
            let mut choices = Vec::new();
            for edge in operations.forest.edges(node).to_vec() {
                let branches = operations.branches(relation, operations.forest.level(node), edge.value)?;
                choices.extend(branches.map(|it| PredecessorChoice {
                    target: it.written.unwrap_or(edge.value),
                    edge,
                    rest: it.rest,
                }));
            }
            choices.sort_by_key(|choice| choice.target);
            self.choices.insert(remainder, choices);
        }
        operations.forest.spend(1)?;
        let choices = &self.choices[&remainder];
        let first = choices.partition_point(|choice| choice.target < target);
        Ok(choices[first..].iter().copied().take_while(|choice| choice.target == target).collect())
    }
}

impl Operations<'_, '_, Distance> {
    /// The run to a `state` at this `distance` in `reached`, or the `most` steps at its end, and the state before the last
    /// of them. It heeds no budget.
    pub fn run_to(
        &mut self,
        reached: Diagram<Distance>,
        mut state: Valuation,
        mut distance: Distance,
        most: usize,
    ) -> Result<(Vec<Transition>, Option<Valuation>)> {
        self.until = u64::MAX;
        let mut predecessors = PredecessorFinder::new(reached, self.encoding.transitions(self.product));
        let (mut run, mut before_last) = (Vec::new(), None);
        while distance > Distance::default() && run.len() < most {
            let (nearer, source) = within_budget(predecessors.nearest(self, &state))?.expect("there is no budget");
            assert!(nearer < distance, "a state is farther than the one from which it was reached");
            run.push(self.transition(&source, &state, None)?);
            before_last.get_or_insert_with(|| source.clone());
            (distance, state) = (nearer, source);
        }
        run.reverse();
        Ok((run, before_last))
    }

    /// The machine's own account of a step, by the `wanted` event or by any.
    pub fn transition(&self, source: &[u32], target: &[u32], wanted: Option<Event>) -> Result<Transition> {
        let (machine, monitor) = (&self.product.machine, |state: &[u32]| state[MONITOR_LEVEL as usize]);
        let (from, to) = (self.packed(source), self.packed(target));
        let is_it = |step: &Transition| {
            self.product.observe(monitor(source), step.event) == Some(monitor(target))
                && machine.target(&from, step) == to
        };
        let moves = machine.detailed_moves(&from, &mut Successors::default(), wanted)?;
        Ok(moves.into_iter().find(is_it).expect("the relations and the rules agree"))
    }
}
