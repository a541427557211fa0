//! Deciding an assertion: how each side is read, and which definition applies.

use std::collections::HashMap;
use std::rc::Rc;

use super::data::Events;
use super::graph::Graph;
use super::rules::{Label, Rules};
use super::syntax::{Assertion, Claim, Model, Operator, Priority, Process, Script};
use super::{Undecided, properties, refinement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Untimed,
    Timed,
    Tock,
}

impl Script {
    /// Generated scripts mention `tock` only in a side that also names a definition of a section.
    pub fn style(&self, side: &Process) -> Style {
        let side = std::slice::from_ref(side);
        if self.mentions(side, |node| node.in_section) {
            Style::Tock
        } else if self.mentions(side, |node| node.operator.is_timed()) {
            Style::Timed
        } else {
            Style::Untimed
        }
    }

    /// Whether the assertion is checked over events and delays.
    pub fn is_timed(&self, assertion: &Assertion) -> bool {
        use Claim::*;
        matches!(assertion.claim, Refines(Model::TW | Model::FW) | TimelockFree | ZenoFree | BoundedResponse(..))
            || assertion.sides.iter().any(|side| self.style(side) == Style::Timed)
    }
}

/// Decides the assertions of one script, and keeps the graphs that they share.
pub struct Judge<'a> {
    script: &'a Script,
    graphs: HashMap<(Process, bool), Result<Rc<Graph>, Undecided>>,
}

impl<'a> Judge<'a> {
    pub fn new(script: &'a Script) -> Self {
        Judge { script, graphs: HashMap::new() }
    }

    pub fn holds(&mut self, assertion: &Assertion) -> Result<bool, Undecided> {
        let timed = self.script.is_timed(assertion);
        let graph = &*self.graph(assertion, assertion.sides.len() - 1, timed)?;
        let holds = match assertion.claim {
            Claim::Refines(Model::V | Model::VD | Model::R | Model::RD) | Claim::Deterministic(_) if timed => {
                Err(Undecided)
            }
            Claim::Refines(Model::TW) => refinement::refines_timewise_traces(&*self.graph(assertion, 0, true)?, graph),
            Claim::Refines(Model::FW) if self.script.style(&assertion.sides[0]) != Style::Untimed => Err(Undecided),
            Claim::Refines(Model::FW) => {
                refinement::refines_timewise_failures(&*self.graph(assertion, 0, false)?, graph)
            }
            Claim::Refines(model) => refinement::refines(model, timed, &*self.graph(assertion, 0, timed)?, graph),
            Claim::DeadlockFree(model) => Ok(properties::deadlock_free(model, graph)),
            Claim::DivergenceFree => Ok(properties::divergence_free(graph)),
            Claim::Deterministic(model) => properties::deterministic(model, graph),
            Claim::HasTrace(None | Some(Model::T), ref trace) if timed => {
                properties::has_trace(Model::T, trace, &graph.relabelled(Label::Time, Label::Tau))
            }
            Claim::HasTrace(..) if timed => Err(Undecided),
            Claim::HasTrace(model, ref trace) => properties::has_trace(model.unwrap_or(Model::FD), trace, graph),
            Claim::TimelockFree => Ok(properties::timelock_free(graph)),
            Claim::ZenoFree => Ok(properties::zeno_free(graph)),
            Claim::BoundedResponse(ref from, ref to, bound) => properties::responds(from, to, bound, graph),
        };
        Ok(holds? != assertion.negated)
    }

    /// The number of states of the process that is checked, as the reference counts them.
    pub fn size(&mut self, assertion: &Assertion) -> Result<usize, Undecided> {
        Ok(self.graph(assertion, assertion.sides.len() - 1, self.script.is_timed(assertion))?.edges.len())
    }

    fn graph(&mut self, assertion: &Assertion, side: usize, timed: bool) -> Result<Rc<Graph>, Undecided> {
        let mut side = assertion.sides[side].clone();
        if let Some(set) = &assertion.tau_priority {
            side = Operator::Prioritise(Priority::Levels(vec![Events::NONE, set.clone()])).of([side]);
        }
        let script = self.script;
        self.graphs
            .entry((side, timed))
            .or_insert_with_key(|(side, _)| explore(script, side, timed).map(Rc::new))
            .clone()
    }
}

fn explore(script: &Script, side: &Process, timed: bool) -> Result<Graph, Undecided> {
    if timed && script.style(side) == Style::Tock {
        let prompt = Operator::Prioritise(Priority::Timed).of([side.clone()]);
        return Ok(Graph::explore(&Rules::new(script, false), &prompt)?.relabelled(Label::TOCK, Label::Time));
    }
    Graph::explore(&Rules::new(script, timed), side)
}
