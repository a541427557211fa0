//! The search for a shortest counterexample, once a fault is known: it finds the states again, with their distances.
//!
//! Saturation does that however deep the fault is, but it has to find all states first. A breadth-first search does not,
//! so the two take turns.

use itertools::Itertools;

use super::divergence::Divergent;
use super::encoding::MONITOR_LEVEL;
use super::exploration::{Strategy, SymbolicExploration};
use super::faults::{Symptom, Symptomatic};
use super::forest::Diagram;
use super::operations::{Budgeted, Operations, within_budget};
use super::product::SymbolicProduct;
use super::reachability::first_turn;
use super::turns::ExplorationTurns;
use super::weight::Distance;
use crate::compile::Expander;
use crate::engine::{Answer, Evidence, Phase, Refutation, Search, Statistics, Task};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::machine::Successors;
use crate::model::{FieldId, Lasso};
use crate::property::{Flaw, Violation};

/// The search gives up on the shortest run at this many times the work that it took to find the fault.
const PATIENCE_FACTOR: u64 = 64;
/// A run is listed if its steps, times the variables, are no more than this.
const MOST_LISTED: u128 = 1 << 24;
const MOST_NAMED_COMPONENTS: usize = 256;

pub struct KnownFault {
    pub symptom: Symptom,
    /// One state that has it, in the machine's form.
    pub state: Vec<u64>,
    /// For a missing event, the monitor's value there.
    pub furthest: Option<u32>,
    /// The order of the variables in which it was found.
    pub order: Vec<FieldId>,
}

pub struct ShortestRun<'a> {
    task: Task<'a>,
    product: SymbolicProduct,
    fault: KnownFault,
    turns: ExplorationTurns<Distance>,
    /// The work at which any run will do.
    patience: u64,
}

/// The nearest fault of a set of states.
struct NearestFault {
    found: Symptomatic<Distance>,
    /// For a divergence, its states backwards.
    cycle: Vec<Vec<u32>>,
}

enum RunOutcome {
    Listed(Lasso, Violation),
    /// Its length, and its last state.
    TooLong(u128, Symptom, Vec<u64>),
    /// The trace that is asked for is nearer than any error.
    Success,
}

impl<'a> ShortestRun<'a> {
    pub fn new(task: Task<'a>, product: SymbolicProduct, expander: &Expander, fault: KnownFault, work: u64) -> Self {
        let exploration = |strategy| SymbolicExploration::new(&product, expander, fault.order.clone(), strategy);
        let explorations = [Strategy::Saturation, Strategy::BreadthFirst].map(exploration).into();
        let turns = ExplorationTurns::new(explorations, first_turn(&product, expander), work);
        let patience = work.saturating_mul(PATIENCE_FACTOR).max(expander.thresholds().shortest_run_work);
        ShortestRun { task, product, fault, turns, patience }
    }

    /// `None` if the budget is spent first.
    fn search(
        &mut self,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Option<(RunOutcome, Option<&'static str>)>> {
        while self.turns.work() < self.patience {
            let Some((exploration, work)) = self.turns.next(budget) else { return Ok(None) };
            exploration.advance(&mut self.product, expander, work, false)?;
            if exploration.is_complete || exploration.strategy == Strategy::BreadthFirst {
                let reached = exploration.reached;
                let mut operations = exploration.operations(&mut self.product, expander, work);
                if let Some(Some(nearest)) = within_budget(operations.nearest_fault(reached, self.fault.furthest))? {
                    let outcome = operations.outcome(reached, nearest);
                    self.turns.report(self.task, Phase::Explaining, statistics);
                    return outcome.map(|outcome| Some((outcome, None)));
                }
            }
            self.turns.report(self.task, Phase::Explaining, statistics);
        }
        // The distances of a saturation that has paused are those of real runs, though not of the shortest.
        let exploration = &mut self.turns.explorations[0];
        let reached = exploration.reached;
        let mut operations = exploration.operations(&mut self.product, expander, self.patience);
        let nearest = within_budget(operations.nearest_fault(reached, self.fault.furthest))?.flatten();
        let note = "the distances of the states were not all found, so there may be a shorter counterexample";
        let outcome = operations.outcome(reached, nearest.ok_or(Error::too_many("the search for a run to the fault"))?);
        outcome.map(|outcome| Some((outcome, Some(note))))
    }

    fn refute(self, path: Result<(Lasso, Violation)>, notes: Vec<String>) -> Answer<'a> {
        let SymbolicProduct { problem, machine, source, .. } = self.product;
        Answer::Fails(Box::new(Refutation { problem, path, model: machine.model, source, language: None, notes }))
    }

    /// What is wrong in a state, and where each component is.
    fn describe(&self, expander: &Expander, symptom: &Symptom, state: &[u64]) -> String {
        let what = match symptom {
            Symptom::Flaw(Flaw::Deadlock) => "a deadlock",
            Symptom::Flaw(Flaw::Trace(_)) => "an event that the specification does not allow",
            Symptom::Flaw(_) => "a refusal that is not allowed",
            Symptom::Divergence => "a divergence",
            Symptom::MissingEvent | Symptom::Error(_) => "the longest possible part of the trace",
        };
        let (machine, network) = (&self.product.machine, &self.product.model().network);
        let states = network.leaf_ids().map(|leaf| (leaf, machine.leaf_state(leaf, state)));
        let running = states.filter(|&(_, at)| at != 0).map(|(leaf, at)| network[leaf].table.term(at)).collect_vec();
        let named = running.iter().take(MOST_NAMED_COMPONENTS).map(|&term| expander.state_name(term)).join(", ");
        match running.len() {
            0 => format!("{what}, when all components have terminated"),
            1..=MOST_NAMED_COMPONENTS => format!("{what}, with the components at {named}"),
            count => format!("{what}, with the components at {named} and {} more", count - MOST_NAMED_COMPONENTS),
        }
    }
}

impl<'a> Search<'a> for ShortestRun<'a> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        match (self.search(expander, statistics, budget), &self.fault.symptom) {
            (Ok(None), _) => Ok(Answer::OutOfBudget(self)),
            (Ok(Some((RunOutcome::Success, _))), _) => Ok(Answer::Holds(Evidence::bare())),
            (Ok(Some((RunOutcome::Listed(lasso, fault), note))), _) => {
                Ok(self.refute(Ok((lasso, fault)), note.into_iter().map(String::from).collect()))
            }
            (Ok(Some((RunOutcome::TooLong(steps, symptom, state), note))), _) => {
                let run = format!("it has {steps} steps, and ends in {}", self.describe(expander, &symptom, &state));
                let notes = [run].into_iter().chain(note.map(String::from)).collect();
                Ok(self.refute(Err(Error::Unsupported("it is too long to list".into())), notes))
            }
            (Err(error @ Error::Limit(..)), Symptom::Error(known)) if !error.is_final() => Err(known.clone()),
            (Err(error @ Error::Limit(..)), symptom) if !matches!(symptom, Symptom::Error(_)) => {
                let run = format!("some run ends in {}", self.describe(expander, symptom, &self.fault.state));
                Ok(self.refute(Err(error), vec![run]))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn is_promising(&self) -> bool {
        true
    }
}

impl Operations<'_, '_, Distance> {
    fn nearest_fault(&mut self, reached: Diagram<Distance>, furthest: Option<u32>) -> Budgeted<Option<NearestFault>> {
        let flawed = self.nearest_symptom(reached, furthest)?;
        // A loop could pass through a state with an error, and a missing event is only sought where there is no loop.
        if !matches!(flawed, Some(Symptomatic { symptom: Symptom::Error(_) | Symptom::MissingEvent, .. })) {
            let rival = flawed.as_ref().map_or(Diagram::empty(), |flawed| flawed.states);
            if let Some(Divergent { state, cycle }) = self.nearest_loop(reached, rival)? {
                return Ok(Some(NearestFault {
                    found: Symptomatic { symptom: Symptom::Divergence, states: state },
                    cycle,
                }));
            }
        }
        Ok(flawed.map(|found| NearestFault { found, cycle: Vec::new() }))
    }

    fn outcome(
        &mut self,
        reached: Diagram<Distance>,
        NearestFault { found, cycle }: NearestFault,
    ) -> Result<RunOutcome> {
        let (last, Distance(steps)) = (self.forest.nearest(found.states.node), found.states.weight);
        let flaw = match found.symptom {
            Symptom::Error(error) => return Err(error),
            Symptom::Flaw(Flaw::Success) => return Ok(RunOutcome::Success),
            symptom if steps.saturating_mul(last.len() as u128) > MOST_LISTED => {
                return Ok(RunOutcome::TooLong(steps, symptom, self.packed(&last)));
            }
            Symptom::Flaw(flaw) => Some(flaw),
            Symptom::MissingEvent | Symptom::Divergence => None,
        };
        self.until = u64::MAX;
        let run = within_budget(self.run_to(reached, last.clone(), Distance(steps)))?;
        let (stem, before_last) = run.expect("there is no budget");
        let judged = before_last.filter(|_| matches!(flaw, Some(Flaw::Trace(_)))).unwrap_or(last);
        let (at, state, mut successors) =
            (judged[MONITOR_LEVEL as usize] - 1, self.packed(&judged), Successors::default());
        let fault = match flaw {
            Some(flaw) => {
                self.product.machine.successors(state.len(), &state, &mut successors);
                successors.check()?;
                self.product.monitor.fault(self.expander, flaw, at, &successors.events)?
            }
            None if cycle.is_empty() => self.product.monitor.missing_event(at).expect("the trace goes further"),
            None => Violation::Divergence,
        };
        let taus = cycle.iter().rev().tuple_windows().map(|(from, to)| self.transition(from, to, Some(Event::TAU)));
        Ok(RunOutcome::Listed(Lasso { stem, cycle: taus.collect::<Result<_>>()?, period: 0 }, fault))
    }
}
