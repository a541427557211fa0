//! Processes, assertions and scripts.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::data::{Channel, Domain, Event, Events, Open, Relation, Value, Variable};

/// Scripts depend on the `u` of a timed prefix only while it is below this.
pub const LONGEST_ELAPSED: i64 = 3;

/// The compressions that keep the τs of their argument, as far as `chase` can tell.
pub const QUOTIENTS: [&str; 6] = ["sbisim", "dbisim", "wbisim", "tau_loop_factor", "explicate", "lazyenumerate"];
/// Those that leave none.
pub const NORMAL_FORMS: [&str; 4] = ["diamond", "normal", "lazynorm", "model_compress"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    pub operator: Operator,
    pub operands: Rc<Vec<Process>>,
    /// Whether the operator was written inside a `Timed` section.
    pub in_section: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Stop,
    Skip,
    Div,
    Timestop,
    Run(Events),
    Chaos(Events),
    Wait(Value),
    WaitBetween(Value, Value),
    Call(usize, Vec<Value>),

    Prefix(Prefix),
    Guard(Value),
    Let(Variable, Value),
    /// The binary operator, or its alphabets or links, may use the variable.
    Replicated(Variable, Domain, Box<Operator>),
    Hide(Events),
    Project(Events),
    Rename(Relation),
    Prioritise(Priority),
    Urgent(Events),
    /// A function that keeps the meaning of its argument.
    Compress(&'static str),
    Chase,

    If(Value),
    InternalChoice,
    /// `[]`, or `[+ A +]`.
    ExternalChoice(Option<Events>),
    Sequence,
    /// `/\`, or `/+ A +\`.
    Interrupt(Option<Events>),
    Exception(Events),
    SlidingChoice,
    Timeout(Value),
    TimedInterrupt(Value),
    /// `|||`, or `[| A |]`.
    Parallel(Option<Events>),
    /// Replicated, it has only the first alphabet.
    Alphabetised(Events, Events),
    Link(Relation),

    /// Arises only in states: what follows ✓.
    Terminated,
    /// Arises only in states: this many `tock`s, and then the operand.
    Pause(i64),
    /// Arises only in states: the operand, whose τs `chase` does not follow.
    Unchased,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prefix {
    pub channel: Channel,
    pub fields: Vec<Field>,
    /// `@u`, with the time so far.
    pub elapsed: Option<(Variable, i64)>,
    pub delay: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Dot(Value),
    Output(Value),
    Input(Variable, Option<Domain>),
    /// The `.y` of `?x.y`.
    FurtherInput(Variable),
    /// `?1`, or `?_`.
    Pattern(Option<i64>),
    /// `$x`.
    Choose(Variable, Option<Domain>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Priority {
    Levels(Vec<Events>),
    /// `prioritisepo`. No event is above an earlier one.
    Order {
        events: Vec<Event>,
        above: Vec<(Event, Event)>,
        maximal: Vec<Event>,
    },
    /// `timed_priority`.
    Timed,
}

impl Operator {
    /// A process outside any section.
    pub fn of(self, operands: impl Into<Vec<Process>>) -> Process {
        Process { operator: self, operands: Rc::new(operands.into()), in_section: false }
    }

    pub fn prefix(channel: Channel, fields: Vec<Field>) -> Operator {
        Operator::Prefix(Prefix { channel, fields, elapsed: None, delay: None })
    }

    pub fn event(event: Event) -> Operator {
        Operator::prefix(event.channel, event.fields().iter().map(|&field| Field::Dot(Value::Number(field))).collect())
    }

    pub fn is_timed(&self) -> bool {
        use Operator::*;
        match self {
            Timestop | Wait(_) | WaitBetween(..) | Urgent(_) | Timeout(_) | TimedInterrupt(_) => true,
            Prefix(prefix) => prefix.elapsed.is_some() || prefix.delay.is_some(),
            _ => false,
        }
    }
}

impl Process {
    /// Another process written in the same place.
    pub fn beside(&self, operator: Operator, operands: impl Into<Vec<Process>>) -> Process {
        Process { operator, operands: Rc::new(operands.into()), in_section: self.in_section }
    }

    /// This process with another operator.
    pub fn under(&self, operator: Operator) -> Process {
        Process { operator, ..self.clone() }
    }

    pub fn operands_mut(&mut self) -> &mut Vec<Process> {
        Rc::make_mut(&mut self.operands)
    }

    /// This process and all within it, each before its operands.
    pub fn nodes(&self) -> Vec<&Process> {
        std::iter::once(self).chain(self.operands.iter().flat_map(Process::nodes)).collect()
    }

    /// The node at this position of [`Process::nodes`].
    pub fn node_mut(&mut self, mut position: usize) -> &mut Process {
        if position == 0 {
            return self;
        }
        position -= 1;
        for operand in self.operands_mut() {
            match position.checked_sub(operand.nodes().len()) {
                Some(rest) => position = rest,
                None => return operand.node_mut(position),
            }
        }
        panic!("the process has no such node")
    }

    /// Visits each node after its operands.
    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Process)) {
        self.operands_mut().iter_mut().for_each(|operand| operand.rewrite(visit));
        visit(self);
    }
}

impl Open for Process {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        self.operator.each_atom(visit);
        self.operands_mut().each_atom(visit);
    }
}

impl Open for Operator {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        use Operator::*;
        match self {
            Stop | Skip | Div | Timestop | InternalChoice | Sequence | SlidingChoice | Terminated | Pause(_) => {}
            Compress(_) | Chase | Unchased | Prioritise(Priority::Order { .. } | Priority::Timed) => {}
            Run(set) | Chaos(set) | Hide(set) | Project(set) | Urgent(set) | Exception(set) => set.each_atom(visit),
            ExternalChoice(set) | Interrupt(set) | Parallel(set) => set.each_atom(visit),
            Wait(value) | Guard(value) | Let(_, value) | If(value) | Timeout(value) | TimedInterrupt(value) => {
                value.each_atom(visit);
            }
            Rename(relation) | Link(relation) => relation.each_atom(visit),
            WaitBetween(low, high) => [low, high].into_iter().for_each(|bound| bound.each_atom(visit)),
            Alphabetised(left, right) => [left, right].into_iter().for_each(|set| set.each_atom(visit)),
            Prioritise(Priority::Levels(levels)) => levels.each_atom(visit),
            Call(_, arguments) => arguments.each_atom(visit),
            Prefix(prefix) => {
                prefix.fields.each_atom(visit);
                prefix.delay.each_atom(visit);
            }
            Replicated(_, domain, operator) => {
                domain.each_atom(visit);
                operator.each_atom(visit);
            }
        }
    }
}

impl Open for Field {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Field::Dot(value) | Field::Output(value) => value.each_atom(visit),
            Field::Input(_, domain) | Field::Choose(_, domain) => domain.each_atom(visit),
            Field::FurtherInput(_) | Field::Pattern(_) => {}
        }
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub parameters: Vec<Variable>,
    pub body: Process,
}

/// The models of refinement, named as in `[FD=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    T,
    F,
    FD,
    V,
    VD,
    R,
    RD,
    TW,
    FW,
}

impl Model {
    pub fn sees_divergence(self) -> bool {
        matches!(self, Model::FD | Model::VD | Model::RD)
    }

    /// Whether it can tell a process from its normal form.
    pub fn sees_branching(self) -> bool {
        matches!(self, Model::V | Model::VD | Model::R | Model::RD)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Refines(Model),
    DeadlockFree(Model),
    DivergenceFree,
    Deterministic(Model),
    /// Without a model it is FD, or for a timed process the trace with its times struck out.
    HasTrace(Option<Model>, Vec<Event>),
    TimelockFree,
    ZenoFree,
    BoundedResponse(Events, Events, Option<i64>),
    Ltl(super::ltl::Ltl),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    pub claim: Claim,
    /// The specification, if the claim has one, and then the process that is checked.
    pub sides: Vec<Process>,
    pub negated: bool,
    pub tau_priority: Option<Events>,
    pub partial_order: bool,
}

impl Assertion {
    pub fn has_fairness(&self) -> bool {
        matches!(&self.claim, Claim::Ltl(ltl) if !ltl.fairness.is_empty())
    }

    pub fn new(claim: Claim, sides: impl Into<Vec<Process>>) -> Self {
        Assertion { claim, sides: sides.into(), negated: false, tau_priority: None, partial_order: false }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub definitions: Vec<Definition>,
    pub assertions: Vec<Assertion>,
    /// If `tock` is declared, the time that sections give to events of `a`, and to the others.
    pub event_times: Option<[i64; 2]>,
    /// If the definitions stand in a module, which does not change their meaning.
    pub module: Option<Module>,
}

#[derive(Clone, Copy, Debug)]
pub struct Module {
    /// Whether it has a parameter, and is used through an instance.
    pub is_instance: bool,
    pub tock: Tock,
}

/// Where `tock` is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tock {
    Outside,
    Inside,
    /// Nothing uses the one outside.
    Both,
}

impl Script {
    pub fn sides(&self) -> impl Iterator<Item = &Process> {
        self.assertions.iter().flat_map(|assertion| &assertion.sides)
    }

    /// The definitions that `processes` name, directly or not.
    pub fn named_by<'a>(&'a self, processes: impl IntoIterator<Item = &'a Process>) -> BTreeSet<usize> {
        let mut named = BTreeSet::new();
        let mut pending: Vec<&Process> = processes.into_iter().collect();
        while let Some(process) = pending.pop() {
            pending.extend(process.operands.iter());
            if let Operator::Call(name, _) = process.operator
                && named.insert(name)
            {
                pending.push(&self.definitions[name].body);
            }
        }
        named
    }

    /// Whether `test` holds of a node of `processes`, or of a definition that they name.
    pub fn mentions(&self, processes: &[Process], test: impl Fn(&Process) -> bool) -> bool {
        let bodies = self.named_by(processes).into_iter().map(|name| &self.definitions[name].body);
        processes.iter().chain(bodies).flat_map(Process::nodes).any(test)
    }
}
