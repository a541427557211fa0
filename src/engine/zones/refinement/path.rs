//! Gives times to the path that ends in a fault.
//!
//! The moves alone do not settle them, since the fault may lie at only some points of its node. So a point is picked
//! there, and then in each node before it one that leads to it.

use super::antichain::Antichain;
use super::effort::Effort;
use super::successors::{PairFault, PairSuccessor, Sides, expand};
use crate::compile::Expander;
use crate::dbm::FREE;
use crate::engine::zones::schedule::{TimedEdge, timed_lasso};
use crate::error::Result;
use crate::model::Lasso;
use crate::property::Violation;

pub fn lasso(
    sides: &mut Sides,
    expander: &mut Expander,
    antichain: &Antichain,
    (last, breach): (u32, &PairFault),
) -> Result<Lasso> {
    let (mut node, mut point) = (&antichain.nodes[last as usize], breach.point.clone());
    let mut effort = Effort::new(expander.limits().clone(), 0, u64::MAX);
    // From the end backwards: each move, with the state to which it leads and the time spent there.
    let (mut stays, mut stay) = (Vec::new(), 0);
    let edge = |step, state| TimedEdge { step, state, invariant: None };
    let automaton = &sides.implementation.automaton;
    stays.extend(breach.step.map(|step| (edge(step, automaton.moves(node.pairs.state)[step as usize].target), 0)));
    loop {
        let delay = point.remove(node.pairs.anchors + 1);
        stay += i128::from(delay);
        let Some((parent, place)) = node.parent else { break };
        let (state, parent) = (node.pairs.state, &antichain.nodes[parent as usize]);
        let Ok(mut successors) = expand(sides, expander, &parent.pairs, &mut effort)? else {
            unreachable!("the node has been expanded before")
        };
        let PairSuccessor { step, mut entry, sources, .. } = successors.swap_remove(place as usize);
        let mut known = sources.iter().zip(&point[1..]).filter(|(source, _)| **source != FREE);
        assert!(
            known.all(|(&source, value)| entry.fix(source, value - delay)),
            "each point of a node has a predecessor"
        );
        stays.extend(step.map(|step| (edge(step, state), std::mem::take(&mut stay))));
        (node, point) = (parent, entry.lowest_point());
    }
    stays.push((edge(0, 0), stay));
    stays.reverse();
    let (automaton, stem) = (&sides.implementation.automaton, stays.len());
    if breach.fault == Violation::Divergence {
        let cycle = automaton.shortest_cycle(stays[stem - 1].0.state, |step| automaton.diverges(step));
        stays.extend(cycle.into_iter().map(|edge| (edge, 0)));
    }
    let times = stays.iter().scan(0, |now, (_, stay)| {
        *now += stay;
        Some(*now)
    });
    timed_lasso(automaton, stays.iter().map(|(edge, _)| *edge).zip(times), stem, 0)
}
