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
use super::sets::Valuation;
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
/// A run is listed if it has no more steps than this, or if its steps times the variables are within the next.
const ALWAYS_LISTED_STEPS: u128 = 1 << 16;
const MOST_LISTED_VALUES: u128 = 1 << 24;
const MOST_NAMED_COMPONENTS: usize = 64;
const MAYBE_LONGER: &str = "the distances of the states were not all found, so there may be a shorter counterexample";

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
    notes: Vec<String>,
}

/// The nearest fault of a set of states.
struct NearestFault {
    found: Symptomatic<Distance>,
    /// For a divergence, its states backwards.
    cycle: Vec<Valuation>,
}

enum RunOutcome {
    Listed(Lasso, Violation),
    /// For a forbidden event, `state` is the one before that.
    TooLong {
        steps: u128,
        symptom: Symptom,
        state: Vec<u64>,
        forbidden: Option<Event>,
    },
    /// The trace that is asked for is nearer than any error.
    Success,
}

impl<'a> ShortestRun<'a> {
    pub fn new(
        task: Task<'a>,
        mut product: SymbolicProduct,
        expander: &Expander,
        fault: KnownFault,
        work: u64,
    ) -> Self {
        product.know_of_fault();
        let exploration = |strategy| SymbolicExploration::new(&product, expander, fault.order.clone(), strategy);
        let explorations = [Strategy::Saturation, Strategy::BreadthFirst].map(exploration).into();
        let turns = ExplorationTurns::new(explorations, first_turn(&product, expander), work);
        let patience = work.saturating_mul(PATIENCE_FACTOR).max(expander.thresholds().shortest_run_work);
        ShortestRun { task, product, fault, turns, patience, notes: Vec::new() }
    }

    /// `None` if the budget is spent first.
    fn search(
        &mut self,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Option<RunOutcome>> {
        while self.turns.work() < self.patience {
            let Some((exploration, work)) = self.turns.next(budget) else { return Ok(None) };
            exploration.advance(&mut self.product, expander, work)?;
            if exploration.is_complete || exploration.strategy == Strategy::BreadthFirst {
                let reached = exploration.reached;
                let mut operations = exploration.operations(&mut self.product, expander, work);
                if let Some(Some(nearest)) = within_budget(operations.nearest_fault(reached, self.fault.furthest))? {
                    let outcome = operations.outcome(reached, nearest);
                    self.turns.report(self.task, Phase::Explaining, statistics);
                    return outcome.map(Some);
                }
            }
            self.turns.report(self.task, Phase::Explaining, statistics);
        }
        // The distances of a saturation that has paused are those of real runs, though not of the shortest.
        let exploration = &mut self.turns.explorations[0];
        let reached = exploration.reached;
        let mut operations = exploration.operations(&mut self.product, expander, self.patience);
        let nearest = within_budget(operations.nearest_fault(reached, self.fault.furthest))?.flatten();
        let nearest = nearest.ok_or(Error::too_many("the search for a run to the fault"))?;
        self.notes.push(MAYBE_LONGER.into());
        operations.outcome(reached, nearest).map(Some)
    }

    fn refute(self, path: Result<(Lasso, Violation)>) -> Answer<'a> {
        let SymbolicProduct { problem, machine, source, .. } = self.product;
        Answer::Fails(Box::new(Refutation {
            problem,
            path,
            model: machine.model,
            source,
            language: None,
            notes: self.notes,
        }))
    }

    /// Where each component is, in words.
    fn components(&self, expander: &Expander, state: &[u64]) -> String {
        let (machine, network) = (&self.product.machine, &self.product.model().network);
        let states = network.leaf_ids().map(|leaf| (leaf, machine.leaf_state(leaf, state)));
        let running = states.filter(|&(_, at)| at != 0).map(|(leaf, at)| network[leaf].table.term(at)).collect_vec();
        let named = running.iter().take(MOST_NAMED_COMPONENTS).map(|&term| expander.state_name(term)).join(", ");
        match running.len() {
            0 => "when all components have terminated".into(),
            1..=MOST_NAMED_COMPONENTS => format!("with the components at {named}"),
            count => format!("with the components at {named} and {} more", count - MOST_NAMED_COMPONENTS),
        }
    }
}

fn in_words(symptom: &Symptom) -> &'static str {
    match symptom {
        Symptom::Flaw(Flaw::Deadlock) => "a deadlock",
        Symptom::Flaw(Flaw::Trace(_)) => "an event that the specification does not allow",
        Symptom::Flaw(_) => "a refusal that is not allowed",
        Symptom::Divergence => "a divergence",
        Symptom::MissingEvent | Symptom::Error(_) => "the longest possible part of the trace",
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
            (Ok(Some(RunOutcome::Success)), _) => Ok(Answer::Holds(Evidence::bare())),
            (Ok(Some(RunOutcome::Listed(lasso, fault))), _) => Ok(self.refute(Ok((lasso, fault)))),
            (Ok(Some(RunOutcome::TooLong { steps, symptom, state, forbidden })), _) => {
                let what = forbidden.map_or(in_words(&symptom).into(), |event| {
                    format!("{}, which the specification does not allow", expander.event_name(event))
                });
                let components = self.components(expander, &state);
                self.notes.insert(0, format!("it has {steps} steps, and ends in {what}, {components}"));
                Ok(self.refute(Err(Error::Unsupported("it is too long to list".into()))))
            }
            (Err(error @ Error::Limit(..)), Symptom::Error(known)) if !error.is_final() => Err(known.clone()),
            (Err(error @ Error::Limit(..)), symptom) if !matches!(symptom, Symptom::Error(_)) => {
                let components = self.components(expander, &self.fault.state);
                self.notes = vec![format!("some run ends in {}, {components}", in_words(symptom))];
                Ok(self.refute(Err(error)))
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
        // A missing event is only sought where there is no loop.
        if !matches!(flawed, Some(Symptomatic { symptom: Symptom::MissingEvent, .. })) {
            let rival = flawed.as_ref().map_or(Diagram::empty(), |flawed| flawed.states);
            let whole = self.free_of_errors(reached)?;
            if let Some(Divergent { state, cycle }) = self.nearest_loop(whole, rival)? {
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
            symptom if steps > ALWAYS_LISTED_STEPS && steps.saturating_mul(last.len() as u128) > MOST_LISTED_VALUES => {
                return self.too_long(reached, symptom, last, steps);
            }
            Symptom::Flaw(flaw) => Some(flaw),
            Symptom::MissingEvent | Symptom::Divergence => None,
        };
        let (stem, before_last) = self.run_to(reached, last.clone(), Distance(steps), usize::MAX)?;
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

    fn too_long(
        &mut self,
        reached: Diagram<Distance>,
        symptom: Symptom,
        last: Valuation,
        steps: u128,
    ) -> Result<RunOutcome> {
        let most = usize::from(matches!(symptom, Symptom::Flaw(Flaw::Trace(_))));
        let (end, before_last) = self.run_to(reached, last.clone(), Distance(steps), most)?;
        let (state, forbidden) = (self.packed(&before_last.unwrap_or(last)), end.last().map(|step| step.event));
        Ok(RunOutcome::TooLong { steps, symptom, state, forbidden })
    }
}
