//! A model and a monitor, as variables whose values are made ready when they are first reached.

use indexmap::IndexMap;
use smallvec::SmallVec;

use crate::compile::{Expander, Explorer, ModelSource};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::lts::Edge;
use crate::machine::{Machine, Room};
use crate::model::{FieldId, LeafId, Model};
use crate::property::{Goal, Monitor, Problem, Reaction};

/// The monitor's value after an event that it forbids. Any other is one more than its state.
pub const FORBIDDEN: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DiagramVariable {
    Monitor,
    Leaf(LeafId),
    Mode(FieldId),
}

pub struct SymbolicProduct {
    pub problem: Problem,
    /// It gives rows, and the detail of a counterexample. No state is stored in its form.
    pub machine: Machine,
    pub source: ModelSource,
    pub monitor: Monitor<Explorer>,
    /// Whether the monitor may have a value that is not [live](Self::is_live), and from which nothing is to be searched.
    pub may_halt: bool,
    /// The values that could not be made ready. They have no transitions.
    pub errors: IndexMap<(DiagramVariable, u32), Error>,
    /// Whether a value has just been met that may settle the check.
    pub is_alerted: bool,
    /// Whether the search is for a run to a fault, and so need not stop for such a value.
    pub is_fault_known: bool,
    /// See [`Model::looping_rules`]. It is forgotten when a leaf gains a row.
    looping_rules: Option<Vec<usize>>,
}

impl SymbolicProduct {
    pub fn new(problem: Problem, expander: &mut Expander) -> Result<Self> {
        if let Goal::Refinement(specification, _) = problem.goal {
            expander.unfold(problem.subject).and_then(|()| expander.unfold(specification))?;
        }
        let (model, source) = expander.model(problem.subject)?;
        let mut monitor = Monitor::new(&problem, expander, |expander, side| expander.explorer(side))?;
        monitor.learn(expander, &model.rules)?;
        let may_halt = match monitor.greatest_state() {
            (greatest, true) => (0..=greatest as u32).any(|at| monitor.is_satisfied(at)),
            _ => problem.divergences,
        };
        Ok(SymbolicProduct {
            machine: Machine::new(model, Room::AMPLE, expander.thresholds()),
            errors: IndexMap::new(),
            is_alerted: false,
            is_fault_known: false,
            looping_rules: None,
            problem,
            source,
            monitor,
            may_halt,
        })
    }

    pub fn model(&self) -> &Model {
        &self.machine.model
    }

    /// Whether every value is ready.
    pub fn is_complete(&self) -> bool {
        self.machine.is_complete() && self.monitor.greatest_state().1
    }

    pub fn field(&self, variable: DiagramVariable) -> Option<FieldId> {
        match variable {
            DiagramVariable::Monitor => None,
            DiagramVariable::Leaf(leaf) => Some(self.model().network[leaf].field),
            DiagramVariable::Mode(field) => Some(field),
        }
    }

    /// Whether what the process does still matters when the monitor has this value.
    pub fn is_live(&self, value: u32) -> bool {
        value != FORBIDDEN && !self.monitor.is_satisfied(value - 1)
    }

    /// Makes a value ready. That may add rules, but only ones that need this value.
    ///
    /// An error is kept for later, since it counts only if no fault is nearer.
    #[inline]
    pub fn prepare(&mut self, expander: &mut Expander, variable: DiagramVariable, value: u32) -> Result<()> {
        let is_ready = match variable {
            DiagramVariable::Monitor => {
                self.is_alerted |= value == FORBIDDEN || self.monitor.has_succeeded(value - 1);
                value == FORBIDDEN || self.monitor.state(value - 1).is_some()
            }
            DiagramVariable::Leaf(leaf) => self.model().network[leaf].table.is_expanded(value),
            DiagramVariable::Mode(_) => true,
        };
        if is_ready { Ok(()) } else { self.expand(expander, variable, value) }
    }

    fn expand(&mut self, expander: &mut Expander, variable: DiagramVariable, value: u32) -> Result<()> {
        if self.errors.contains_key(&(variable, value)) {
            return Ok(());
        }
        let expanded = match variable {
            DiagramVariable::Leaf(leaf) => {
                self.looping_rules = None;
                expander.list_row(&mut self.source, &mut self.machine, leaf, value)
            }
            _ => self.monitor.prepare(expander, value - 1),
        };
        match expanded {
            Err(error @ (Error::Script(_) | Error::Limit(..))) if !error.is_final() => {
                self.errors.insert((variable, value), error);
                self.is_alerted = true;
            }
            other => other?,
        }
        self.monitor.learn(expander, &self.machine.model.rules)
    }

    /// The edges of a leaf's state. Other variables have none.
    pub fn row(&self, variable: DiagramVariable, value: u32) -> &[Edge] {
        if let DiagramVariable::Leaf(leaf) = variable { self.model().network[leaf].table.edges(value) } else { &[] }
    }

    /// The values to which `event` leads, without the exits of a leaf.
    pub fn targets(&self, variable: DiagramVariable, value: u32, event: Event) -> SmallVec<[u32; 2]> {
        let DiagramVariable::Leaf(leaf) = variable else { return self.observe(value, event).into_iter().collect() };
        let leaf = &self.model().network[leaf];
        let targets = leaf.table.edges_by(value, event).iter().map(|edge| edge.target);
        targets.filter(|&target| leaf.exit(target).is_none()).collect()
    }

    /// The monitor's next value, unless what follows is of no interest.
    pub fn observe(&self, value: u32, event: Event) -> Option<u32> {
        match self.is_live(value).then(|| self.monitor.state(value - 1))??.after(event) {
            Reaction::Become(next) => Some(next + 1),
            Reaction::Ignore => None,
            Reaction::Forbid | Reaction::ForbidAfterRefusal => Some(FORBIDDEN),
        }
    }

    /// Whether the monitor, wherever it is live, neither changes on `event` nor prevents it.
    pub fn is_unobserved(&self, event: Event) -> bool {
        let (greatest, is_final) = self.monitor.greatest_state();
        let mut live = (1..=greatest as u32 + 1).filter(|&value| self.is_live(value));
        event == Event::TAU || is_final && live.all(|value| self.observe(value, event) == Some(value))
    }

    /// Turns to the search for a run. That does not stop at a forbidden event, so it must not go on from one: the
    /// distances of a state before and after it can differ in exponentially many ways.
    pub fn know_of_fault(&mut self) {
        self.is_fault_known = true;
        self.may_halt |= matches!(self.monitor, Monitor::Alphabet(_) | Monitor::Refinement(..));
    }

    /// The rules that might lie on a loop of τs, with the work of finding them.
    pub fn looping_rules(&mut self, expander: &Expander) -> Result<(Vec<usize>, u64)> {
        if let Some(rules) = &self.looping_rules {
            return Ok((rules.clone(), 0));
        }
        let is_tau = |event| event == Event::TAU;
        let (rules, work) = expander.limits().metered(u64::MAX, |limits| self.model().looping_rules(is_tau, limits));
        Ok((self.looping_rules.insert(rules?).clone(), work))
    }
}
