//! Finds loops of τs, by taking away states that have no τ to, or none from, those that are left.
//!
//! That takes as many rounds as half the longest chain of τs, so only the rules that the leaves leave in doubt are used.

use super::forest::Diagram;
use super::operations::{Budgeted, Operations};
use super::relations::Relation;
use super::runs::PredecessorFinder;
use super::sets::Valuation;
use super::weight::{Distance, Weight};
use crate::error::Result;

/// A state on a loop of τs.
pub struct Divergent {
    /// Just that state, with its distance from the start.
    pub state: Diagram<Distance>,
    /// The states of a shortest loop, backwards from that one to itself.
    pub cycle: Vec<Valuation>,
}

impl<W: Weight> Operations<'_, '_, W> {
    /// The τs that might lie on a loop which would be a fault. All states in question must be ready.
    pub fn looping_taus(&mut self) -> Result<Relation> {
        if !self.product.problem.divergences {
            return Ok(Relation::NEVER);
        }
        let (rules, work) = self.product.looping_rules(self.expander)?;
        self.forest.spend(work as usize)?;
        Ok(self.encoding.transitions_by(self.product, &rules))
    }

    /// The states of `set` that lie on a loop within it, or between two. It collects garbage.
    pub fn trim(&mut self, mut set: Diagram<W>, taus: Relation) -> Budgeted<Diagram<W>> {
        loop {
            self.tidy(&[set])?;
            let sources = self.leading_to(set, taus, set.node)?;
            let targets = self.image(sources, taus)?;
            let left = self.intersection(sources, targets.node)?;
            if std::mem::replace(&mut set, left) == left {
                return Ok(set);
            }
        }
    }
}

impl Operations<'_, '_, Distance> {
    /// The nearest state on a loop within `set`, if it is nearer than the `rival` states. It collects garbage, but not those.
    pub fn nearest_loop(&mut self, set: Diagram<Distance>, rival: Diagram<Distance>) -> Budgeted<Option<Divergent>> {
        self.kept.push(rival.node);
        let (taus, mut left) = (self.looping_taus()?, set);
        loop {
            left = self.trim(left, taus)?;
            if left.is_empty() || !rival.is_empty() && rival.weight <= left.weight {
                return Ok(None);
            }
            let state = self.forest.singleton(&self.forest.nearest(left.node))?;
            if let Some(cycle) = self.cycle_through(state, taus, left)? {
                return Ok(Some(Divergent { state: state.plus(left.weight), cycle }));
            }
            left = self.forest.difference(left, state.node)?;
        }
    }

    /// Searches breadth first from `start`, `within` some states, until it comes back.
    fn cycle_through(
        &mut self,
        start: Diagram<Distance>,
        taus: Relation,
        within: Diagram<Distance>,
    ) -> Budgeted<Option<Vec<Valuation>>> {
        let mut seen = start;
        loop {
            self.tidy(&[start, within, seen])?;
            let targets = self.image(seen, taus)?;
            if !self.intersection(start, targets.node)?.is_empty() {
                let mut predecessors = PredecessorFinder::new(seen, taus);
                let mut cycle = vec![self.forest.nearest(start.node)];
                while cycle.len() == 1 || cycle.last() != cycle.first() {
                    cycle.push(predecessors.nearest(self, &cycle[cycle.len() - 1])?.1);
                }
                return Ok(Some(cycle));
            }
            let more = self.intersection(targets.plus(Distance::STEP), within.node)?;
            let wider = self.forest.union(seen, more)?;
            if std::mem::replace(&mut seen, wider) == wider {
                return Ok(None);
            }
        }
    }
}
