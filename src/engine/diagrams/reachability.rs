//! The search that gives the verdict: it finds the reachable states, and looks at them whenever it pauses.

use super::exploration::{Strategy, SymbolicExploration};
use super::faults::{Symptom, Symptomatic};
use super::forest::Diagram;
use super::operations::{Budgeted, Operations, within_budget};
use super::orders::orders;
use super::product::SymbolicProduct;
use super::shortest::{KnownFault, ShortestRun};
use super::turns::ExplorationTurns;
use crate::compile::Expander;
use crate::engine::{Answer, Evidence, Phase, Search, Statistics, Task};
use crate::error::Result;
use crate::model::FieldId;
use crate::property::Flaw;

/// A search that has found a number of states with this many bits has found more than could ever be listed.
const UNLISTABLE_BITS: u64 = 48;
/// A first turn allows this much work for each part of the rules, which have to be encoded in it.
const WORK_PER_RULE_PART: u64 = 16;
/// A look at a set that is still growing gets one part in this many of a turn.
const LOOK_SHARE: u64 = 4;

pub struct SymbolicReachability<'a> {
    task: Task<'a>,
    product: SymbolicProduct,
    turns: ExplorationTurns<()>,
}

enum Diagnosis {
    /// Nothing so far.
    Pending,
    Found(KnownFault),
    Holds {
        stopped_clock: bool,
    },
}

pub fn first_turn(product: &SymbolicProduct, expander: &Expander) -> u64 {
    let least = expander.thresholds().first_diagram_turn;
    least + least.min(WORK_PER_RULE_PART) * product.model().rules.size() as u64
}

impl<'a> SymbolicReachability<'a> {
    pub fn new(task: Task<'a>, product: SymbolicProduct, expander: &mut Expander) -> Result<Self> {
        let (orders, work) = orders(product.model(), expander)?;
        let shallow = (orders[0].clone(), Strategy::BreadthFirst);
        let ways = orders.into_iter().map(|order| (order, Strategy::Saturation)).chain([shallow]);
        let explorations = ways.map(|(order, strategy)| SymbolicExploration::new(&product, expander, order, strategy));
        let turns = ExplorationTurns::new(explorations.collect(), first_turn(&product, expander), work);
        Ok(SymbolicReachability { task, product, turns })
    }

    /// Takes one turn, unless the budget is spent.
    fn step(&mut self, expander: &mut Expander, budget: u64) -> Result<Option<Diagnosis>> {
        let Some((exploration, work)) = self.turns.next(budget) else { return Ok(None) };
        exploration.advance(&mut self.product, expander, work)?;
        let (reached, is_complete, order) = (exploration.reached, exploration.is_complete, exploration.order.clone());
        let work = if is_complete || self.product.is_alerted { work } else { work / LOOK_SHARE };
        let mut operations = exploration.operations(&mut self.product, expander, work);
        let diagnosis = within_budget(operations.diagnose(reached, is_complete, order))?;
        Ok(Some(diagnosis.unwrap_or(Diagnosis::Pending)))
    }
}

impl<'a> Search<'a> for SymbolicReachability<'a> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        loop {
            let diagnosis = self.step(expander, budget);
            self.turns.report(self.task, Phase::Searching, statistics);
            match diagnosis? {
                None => return Ok(Answer::OutOfBudget(self)),
                Some(Diagnosis::Pending) => {}
                Some(Diagnosis::Holds { stopped_clock }) => {
                    let represented_states = Some(self.turns.leader().census.states.to_string());
                    return Ok(Answer::Holds(Evidence { stopped_clock, represented_states, ..Evidence::bare() }));
                }
                Some(Diagnosis::Found(KnownFault { symptom: Symptom::Flaw(Flaw::Success), .. })) => {
                    return Ok(Answer::Holds(Evidence::bare()));
                }
                Some(Diagnosis::Found(fault)) => {
                    let search = ShortestRun::new(self.task, self.product, expander, fault, self.turns.work());
                    return Ok(Answer::Restart(Box::new(search)));
                }
            }
        }
    }

    fn is_promising(&self) -> bool {
        self.turns.leader().census.states.bits() > UNLISTABLE_BITS
    }
}

impl Operations<'_, '_, ()> {
    fn diagnose(&mut self, reached: Diagram<()>, is_complete: bool, order: Vec<FieldId>) -> Budgeted<Diagnosis> {
        let (found, furthest) = match self.any_symptom(reached)? {
            Some(found) => (found, None),
            None if !is_complete => return Ok(Diagnosis::Pending),
            None => {
                let furthest = self.monitor_values(reached)?.into_iter().max();
                let furthest = furthest.filter(|value| self.product.monitor.missing_event(value - 1).is_some());
                if furthest.is_none() {
                    let stopped_clock = self.product.problem.subject.timed && self.can_stop(reached)?;
                    return Ok(Diagnosis::Holds { stopped_clock });
                }
                (self.nearest_symptom(reached, furthest)?.expect("some state got that far"), furthest)
            }
        };
        let state = self.packed(&self.forest.nearest(found.states.node));
        Ok(Diagnosis::Found(KnownFault { symptom: found.symptom, state, furthest, order }))
    }

    fn any_symptom(&mut self, reached: Diagram<()>) -> Budgeted<Option<Symptomatic<()>>> {
        if let Some(found) = self.nearest_symptom(reached, None)? {
            return Ok(Some(found));
        }
        let taus = self.looping_taus()?;
        let states = self.trim(reached, taus)?;
        Ok((!states.is_empty()).then_some(Symptomatic { symptom: Symptom::Divergence, states }))
    }
}
