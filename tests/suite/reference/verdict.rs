//! Deciding an assertion: how each side is read, and which definition applies.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::Context;
use super::data::Events;
use super::graph::Graph;
use super::response::{Response, Waiting};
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

    pub fn has_chase(&self, side: &Process) -> bool {
        self.mentions(std::slice::from_ref(side), |node| node.operator == Operator::Chase)
    }

    /// Whether the assertion is checked over events and delays.
    pub fn is_timed(&self, assertion: &Assertion) -> bool {
        use Claim::*;
        matches!(assertion.claim, Refines(Model::TW | Model::FW) | TimelockFree | ZenoFree | BoundedResponse(..))
            || assertion.sides.iter().any(|side| self.style(side) == Style::Timed)
            || matches!(assertion.claim, Ltl(_)) && self.style(&assertion.sides[0]) == Style::Tock
    }
}

/// One side of an assertion, and how it is read.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Reading {
    process: Process,
    timed: bool,
    context: Context,
}

struct Explored {
    graph: Graph,
    /// Whether a `chase` was left open. The graph then ignores every `chase`, and only shows that the side is small.
    is_open: bool,
}

/// Decides the assertions of one script, and keeps the graphs that they share.
pub struct Judge<'a> {
    script: &'a Script,
    graphs: HashMap<Reading, Result<Rc<Explored>, Undecided>>,
    /// For the argument of a compression, timed or not, whether it is small.
    arguments: HashMap<(Process, bool), bool>,
}

impl<'a> Judge<'a> {
    pub fn new(script: &'a Script) -> Self {
        Judge { script, graphs: HashMap::new(), arguments: HashMap::new() }
    }

    pub fn holds(&mut self, assertion: &Assertion) -> Result<bool, Undecided> {
        let timed = self.script.is_timed(assertion);
        if self.is_refused(assertion) {
            return Err(Undecided::Unfit);
        }
        let (last, first) = (self.side(assertion, assertion.sides.len() - 1)?, self.side(assertion, 0)?);
        let (specification, graph) = (&first.graph, &last.graph);
        let holds = match assertion.claim {
            Claim::Refines(Model::TW) => refinement::refines_timewise_traces(specification, graph),
            Claim::Refines(Model::FW) => refinement::refines_timewise_failures(specification, graph),
            Claim::Refines(model) => refinement::refines(model, timed, specification, graph),
            Claim::DeadlockFree(model) => Ok(properties::deadlock_free(model, graph)),
            Claim::DivergenceFree => Ok(properties::divergence_free(graph)),
            Claim::Deterministic(model) => properties::deterministic(model, graph),
            Claim::HasTrace(_, ref trace) if timed => {
                properties::has_trace(Model::T, trace, &graph.relabelled(Label::Time, Label::Tau))
            }
            Claim::HasTrace(model, ref trace) => properties::has_trace(model.unwrap_or(Model::FD), trace, graph),
            Claim::TimelockFree => Ok(properties::timelock_free(graph)),
            Claim::Ltl(ref ltl) => ltl.holds(graph, timed),
            Claim::ZenoFree => Ok(properties::zeno_free(graph)),
            Claim::BoundedResponse(ref requests, ref responses, bound) => {
                Response { requests, responses, graph }.holds(bound)
            }
        }?;
        if first.is_open || last.is_open { Err(Undecided::Open) } else { Ok(holds != assertion.negated) }
    }

    /// For a bounded response.
    pub fn waiting(&mut self, assertion: &Assertion) -> Result<Waiting, Undecided> {
        let Claim::BoundedResponse(requests, responses, _) = &assertion.claim else { return Err(Undecided::Unfit) };
        let side = self.side(assertion, 0)?;
        if side.is_open { Err(Undecided::Open) } else { Response { requests, responses, graph: &side.graph }.waiting() }
    }

    /// Whether tcsp must give a verdict.
    pub fn is_fit(&mut self, assertion: &Assertion) -> bool {
        self.holds(assertion) != Err(Undecided::Unfit)
    }

    /// The number of states of the process that is checked, as the reference counts them.
    pub fn size(&mut self, assertion: &Assertion) -> Result<usize, Undecided> {
        Ok(self.side(assertion, assertion.sides.len() - 1)?.graph.edges.len())
    }

    fn is_refused(&self, assertion: &Assertion) -> bool {
        match assertion.claim {
            Claim::Refines(Model::FW) => self.script.style(&assertion.sides[0]) != Style::Untimed,
            Claim::Refines(model) if model.sees_branching() => self.script.is_timed(assertion),
            Claim::Deterministic(_) | Claim::HasTrace(Some(Model::F | Model::FD), _) => self.script.is_timed(assertion),
            _ => assertion.has_fairness() && self.has_other_unstable_states(assertion),
        }
    }

    /// Fairness sees unstable states. Those of `CHAOS` are laid down only for a timed process without priority, and those
    /// beneath `chase` not at all.
    fn has_other_unstable_states(&self, assertion: &Assertion) -> bool {
        let mentions = |wanted: fn(&Process) -> bool| self.script.mentions(&assertion.sides, wanted);
        let is_plainly_timed = self.script.style(&assertion.sides[0]) == Style::Timed
            && assertion.tau_priority.is_none()
            && !mentions(|node| matches!(node.operator, Operator::Prioritise(_)));
        self.script.has_chase(&assertion.sides[0])
            || !is_plainly_timed && mentions(|node| matches!(node.operator, Operator::Chaos(_)))
    }

    /// A compression takes the whole graph of its argument, however little of it the context allows, and may do so
    /// before it is known to be reached. That includes the delays which maximal progress would remove.
    fn require_small_arguments(&mut self, side: &Process, timed: bool) -> Result<(), Undecided> {
        let script = self.script;
        let is_small = |argument: &Process| {
            let graph = Graph::explore_alone(&Rules::new(script, timed).without_chase(), argument);
            graph.is_ok_and(|graph| graph.has_small_normal_form())
        };
        let bodies = script.named_by([side]).into_iter().map(|name| &script.definitions[name].body);
        let nodes = bodies.chain([side]).flat_map(Process::nodes);
        for node in nodes.filter(|node| matches!(node.operator, Operator::Compress(_))) {
            let entry = self.arguments.entry((node.operands[0].clone(), timed));
            if !*entry.or_insert_with_key(|(argument, _)| argument.instances().iter().all(is_small)) {
                return Err(Undecided::Unfit);
            }
        }
        Ok(())
    }

    fn side(&mut self, assertion: &Assertion, side: usize) -> Result<Rc<Explored>, Undecided> {
        let script = self.script;
        let timed = script.is_timed(assertion) && !(side == 0 && matches!(assertion.claim, Claim::Refines(Model::FW)));
        let mut process = assertion.sides[side].clone();
        self.require_small_arguments(&process, timed && script.style(&process) != Style::Tock)?;
        if let Some(set) = &assertion.tau_priority {
            process = Operator::Prioritise(Priority::Levels(vec![Events::NONE, set.clone()])).of([process]);
        }
        // Only `chase` asks, so without it all the models share one graph.
        let sees_branching =
            matches!(assertion.claim, Claim::Refines(model) if model.sees_branching()) && script.has_chase(&process);
        let reading = Reading { process, timed, context: Context { sees_branching, ..Context::default() } };
        self.graphs.entry(reading).or_insert_with_key(|reading| explore(script, reading).map(Rc::new)).clone()
    }
}

fn explore(script: &Script, Reading { process, timed, context }: &Reading) -> Result<Explored, Undecided> {
    if *timed && script.style(process) == Style::Tock {
        let process = Operator::Prioritise(Priority::Timed).of([process.clone()]);
        let Explored { graph, is_open } = explore(script, &Reading { process, timed: false, context: *context })?;
        return Ok(Explored { graph: graph.relabelled(Label::TOCK, Label::Time), is_open });
    }
    if *timed && script.has_chase(process) {
        return Err(Undecided::Unfit);
    }
    match Graph::explore(&Rules::new(script, *timed), process, *context) {
        Err(Undecided::Open) => {
            let graph = Graph::explore(&Rules::new(script, *timed).without_chase(), process, *context)?;
            Ok(Explored { graph, is_open: true })
        }
        graph => Ok(Explored { graph: graph?, is_open: false }),
    }
}
