//! Timed traces, timed failures and timed failures-divergences on zones, exactly, for any specification.
//!
//! The discrete engine visits pairs of a state of the implementation and a set of states of the specification. A node
//! here stands for many such pairs. It has *anchors*, which are clocks started at earlier steps of the implementation. One
//! zone relates them to the implementation's timers, and each *member* relates them to those of one state of the
//! specification. Fix the anchors, and the members give exactly the specification's set.
//!
//! The search ends, since each node that is stored adds one of finitely many discrete pairs. But in dense time the
//! problem is undecidable (Alur and Dill, 1994), so for some processes the cost must grow with the delays.

mod antichain;
mod effort;
mod members;
mod path;
mod side;
mod simplify;
mod successors;

use self::antichain::{Antichain, PairZone, StoredPairZone};
use self::effort::Effort;
use self::members::{Member, MemberStepper};
use self::side::ClockedSide;
use self::successors::{PairFault, Sides, expand};
use super::{Attempt, ClockedModel};
use crate::compile::Expander;
use crate::engine::zones::matrix::Zone;
use crate::engine::{Answer, Evidence, Phase, Refutation, Search, Statistics};
use crate::error::{Error, Result};
use crate::property::{Comparison, Goal};

pub struct RefinementSearch<'a> {
    attempt: Attempt<'a>,
    sides: Sides,
    antichain: Antichain,
    /// Nodes are expanded in the order in which they were stored, and this one is next.
    next: u32,
    work: u64,
    evidence: Evidence,
}

impl<'a> RefinementSearch<'a> {
    pub(super) fn start(
        attempt: Attempt<'a>,
        expander: &mut Expander,
        [implementation, specification]: [ClockedModel; 2],
    ) -> Result<Answer<'a>> {
        let problem = attempt.task.problem;
        let sides = Sides {
            implementation: ClockedSide::new(expander, implementation)?,
            specification: ClockedSide::new(expander, specification)?,
            refusals: matches!(problem.goal, Goal::Refinement(_, Comparison::TimedFailures)),
            divergences: problem.divergences,
        };
        let (antichain, mut evidence) = (Antichain::new(expander.thresholds().zones_per_block), attempt.evidence());
        let symmetry = super::symmetry::reduction(attempt.task, expander);
        evidence
            .notes
            .extend(symmetry.ruled_out("zones cannot permute a specification whose times are compared").note(expander));
        Ok(Answer::Restart(Box::new(RefinementSearch { attempt, sides, antichain, next: 0, work: 0, evidence })))
    }

    fn store(
        &mut self,
        expander: &mut Expander,
        pairs: PairZone,
        parent: Option<(u32, u32)>,
        effort: &mut Effort,
    ) -> Result<()> {
        let specification = &mut self.sides.specification;
        let mut closure =
            MemberStepper { specification, expander, effort, anchors: pairs.anchors }.closure(&pairs.members, None)?;
        closure.sort_by_key(|member| member.state);
        let depth = parent.map_or(1, |(parent, _)| self.antichain.nodes[parent as usize].depth + 1);
        let node = StoredPairZone { pairs, closure, parent, depth };
        self.antichain.insert(&self.sides.implementation.automaton, node, effort)
    }

    /// Searches until it finds a fault or has finished. It can be called again after an error: a node that was being
    /// expanded is expanded afresh, and the successors that it has already stored subsume their copies.
    fn search(
        &mut self,
        expander: &mut Expander,
        statistics: &mut Statistics,
        effort: &mut Effort,
    ) -> Result<Option<PairFault>> {
        if self.antichain.nodes.is_empty() {
            let members = vec![Member { state: 0, zone: self.sides.specification.initial_zone() }];
            let pairs = PairZone { state: 0, anchors: 0, zone: self.sides.implementation.initial_zone(), members };
            self.store(expander, pairs, None, effort)?;
        }
        while let Some(node) = self.antichain.nodes.get(self.next as usize) {
            if !node.is_subsumed() {
                let PairZone { state, anchors, ref zone, .. } = node.pairs;
                let timers = zone.select(anchors + 1..=zone.clocks());
                self.evidence.stopped_clock |=
                    self.sides.implementation.automaton.stopped(state, Zone::of(&timers)).is_some();
                statistics.depth = statistics.depth.max(node.depth);
                let expansion = expand(&mut self.sides, expander, &node.pairs, effort)?;
                statistics.states += 1;
                let successors = match expansion {
                    Ok(successors) => successors,
                    Err(breach) => return Ok(Some(breach)),
                };
                for (place, successor) in (0..).zip(successors) {
                    statistics.transitions += 1;
                    self.store(expander, successor.pairs, Some((self.next, place)), effort)?;
                }
                self.attempt.task.progress.set(Phase::Searching, *statistics);
            }
            self.next += 1;
        }
        Ok(None)
    }

    fn refute(mut self, expander: &mut Expander, breach: PairFault) -> Answer<'a> {
        let path = path::lasso(&mut self.sides, expander, &self.antichain, (self.next, &breach));
        let automaton = self.sides.implementation.automaton;
        Answer::Fails(Box::new(Refutation {
            problem: self.attempt.task.problem.clone(),
            path: path.map(|lasso| (lasso, breach.fault)),
            model: automaton.machine.model,
            source: automaton.source,
            language: None,
            notes: self.evidence.notes,
        }))
    }
}

impl<'a> Search<'a> for RefinementSearch<'a> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        let mut effort = Effort::new(expander.limits().clone(), self.work, budget);
        let result = self.search(expander, statistics, &mut effort);
        self.work = effort.done;
        match result {
            Ok(None) => Ok(Answer::Holds(self.evidence)),
            Ok(Some(breach)) => Ok(self.refute(expander, breach)),
            Err(Error::Fuel) if effort.is_spent() => Ok(Answer::OutOfBudget(self)),
            Err(error) => self.attempt.recover(expander, error),
        }
    }
}
