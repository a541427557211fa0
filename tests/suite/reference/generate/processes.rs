//! Random processes, whose recursion is guarded and nearly always has finitely many states.

use fastrand::Rng;

use super::{Dialect, Generator};
use crate::reference::data::{Function, Value, Variable};
use crate::reference::syntax::Operator::{self, *};
use crate::reference::syntax::{LONGEST_ELAPSED, Process};

pub const COMPRESSIONS: [&str; 10] = [
    "sbisim",
    "dbisim",
    "wbisim",
    "tau_loop_factor",
    "diamond",
    "normal",
    "explicate",
    "lazyenumerate",
    "lazynorm",
    "model_compress",
];

/// Definitions come in layers of this many, which may call one another and the layers below.
const LAYER: usize = 2;

/// A family of operators that a script may or may not use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prefix,
    External,
    Internal,
    Sequence,
    Condition,
    Parallel,
    Replicated,
    Hide,
    Rename,
    Interrupt,
    Exception,
    Sliding,
    Synchronising,
    Div,
    Run,
    Chaos,
    Link,
    Project,
    Priority,
    Compress,
    Wait,
    Delayed,
    Timeout,
    TimedInterrupt,
    Timestop,
    Urgent,
    Elapsed,
}

impl Kind {
    pub fn selection(rng: &mut Rng, dialect: Dialect) -> Vec<Kind> {
        use Kind::*;
        let mut kinds = vec![Prefix, Prefix, Prefix, Prefix, External, External, Internal];
        let mut allow = |optional: &[Kind], percent| kinds.extend(optional.iter().filter(|_| rng.u8(0..100) < percent));
        if dialect == Dialect::Networks {
            allow(&[Div, Sliding, External, Prefix], 40);
            return kinds;
        }
        allow(&[Sequence, Condition, Parallel, Replicated, Hide, Rename], 60);
        allow(&[Interrupt, Exception, Sliding, Synchronising], 35);
        allow(&[Div, Priority], 20);
        if dialect != Dialect::Portable {
            allow(&[Run, Chaos, Project, Compress], 20);
        }
        match dialect {
            Dialect::Untimed => allow(&[Link, Compress], 35),
            Dialect::Timed => allow(&[Link], 25),
            Dialect::Networks | Dialect::Sections | Dialect::Portable => {}
        }
        if dialect != Dialect::Untimed {
            allow(&[Wait, Wait], 100);
        }
        if matches!(dialect, Dialect::Timed | Dialect::Portable) {
            allow(&[Delayed, Timeout, Timeout, TimedInterrupt], 60);
            allow(&[Timestop, Urgent, Elapsed], 25);
        }
        // What priority makes of CHAOS depends on the graph chosen for it, which the language leaves open.
        if kinds.contains(&Priority) {
            kinds.retain(|&kind| kind != Chaos);
        }
        kinds
    }
}

/// What may be written at some point of a script.
#[derive(Clone)]
pub struct Place {
    pub scope: Vec<Variable>,
    /// The definitions below these numbers may be called: here, after a τ, after an event, and beneath an operator
    /// that stays.
    callable: usize,
    after_tau: usize,
    guarded: usize,
    nested: usize,
}

impl Place {
    pub fn body_of(name: usize, parameters: &[Variable]) -> Self {
        let layer = name - name % LAYER;
        Place {
            scope: parameters.to_vec(),
            callable: name,
            after_tau: layer + LAYER,
            guarded: layer + LAYER,
            nested: layer,
        }
    }

    pub fn outside(definitions: usize) -> Self {
        Place {
            scope: Vec::new(),
            callable: definitions,
            after_tau: definitions,
            guarded: definitions,
            nested: definitions,
        }
    }

    fn guarded(&self) -> Self {
        Place { callable: self.guarded, after_tau: self.guarded, ..self.clone() }
    }

    fn after_tau(&self) -> Self {
        Place { callable: self.after_tau, ..self.clone() }
    }

    /// A choice stays until an event resolves it.
    fn in_choice(&self) -> Self {
        Place { callable: self.nested, after_tau: self.nested, ..self.clone() }
    }

    fn nested(&self) -> Self {
        Place { guarded: self.nested, ..self.in_choice() }
    }

    fn binding(&self, variable: Variable) -> Self {
        Place { scope: [&self.scope[..], &[variable]].concat(), ..self.clone() }
    }
}

impl Generator {
    fn uses(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// A process of about `size` operators.
    pub fn process(&mut self, size: usize, place: &Place) -> Process {
        if size == 0 {
            return self.leaf(place);
        }
        let kind = self.pick(&self.kinds.clone());
        match kind {
            Kind::Prefix | Kind::Delayed | Kind::Elapsed => self.prefixed(kind, size - 1, place),
            Kind::Wait => {
                let wait = self.wait(&place.scope);
                Sequence.of([wait, self.process(size - 1, &place.after_tau())])
            }
            Kind::Condition => self.conditional(size - 1, place),
            Kind::Replicated => self.replicated(size - 1, place),
            _ => match self.operator(kind, &place.scope) {
                Some((operator, 1)) => operator.of([self.process(size - 1, &place.nested())]),
                Some((operator, _)) => self.binary(operator, size - 1, place),
                None => self.process(size, place),
            },
        }
    }

    fn leaf(&mut self, place: &Place) -> Process {
        let operator = match self.rng.u8(0..20) {
            _ if self.perpetual && place.callable > 0 => return self.call(place),
            _ if self.perpetual && place.guarded > 0 => return self.prefixed(Kind::Prefix, 0, place),
            0 if self.uses(Kind::Div) => Div,
            1 if self.uses(Kind::Run) => Run(self.events(&place.scope)),
            2 | 3 if self.uses(Kind::Chaos) => Chaos(self.few_events(&place.scope)),
            4 | 5 if self.uses(Kind::Timestop) => Timestop,
            6 if self.uses(Kind::Wait) => return self.wait(&place.scope),
            7 => Stop,
            8..11 => Skip,
            _ if place.callable > 0 => return self.call(place),
            11..16 => return self.prefixed(Kind::Prefix, 0, place),
            _ => self.pick(&[Stop, Skip, Skip]),
        };
        operator.of([])
    }

    /// Later definitions are preferred, as they are the ones that recurse.
    fn call(&mut self, place: &Place) -> Process {
        let callable = place.callable.min(self.arities.len());
        let name = self.rng.usize(0..callable).max(self.rng.usize(0..callable));
        Call(name, (0..self.arities[name]).map(|_| self.value(&place.scope)).collect()).of([])
    }

    fn wait(&mut self, scope: &[Variable]) -> Process {
        let least = self.delay(scope);
        if self.dialect == Dialect::Sections || !self.chance(3) {
            return Wait(least).of([]);
        }
        let most = Value::binary(Function::Plus, least.clone(), Value::Number(self.rng.i64(0..3)));
        WaitBetween(least, most).of([])
    }

    fn prefixed(&mut self, kind: Kind, size: usize, place: &Place) -> Process {
        let mut after = place.guarded();
        let mut prefix = self.prefix(&mut after.scope);
        if kind == Kind::Delayed || kind == Kind::Elapsed && self.chance(4) {
            prefix.delay = Some(self.delay(&after.scope));
        }
        if kind != Kind::Elapsed {
            return Prefix(prefix).of([self.process(size, &after)]);
        }
        let elapsed = self.variable();
        prefix.elapsed = Some((elapsed, 0));
        let soon =
            Value::binary(Function::Less, Value::Variable(elapsed), Value::Number(self.rng.i64(1..=LONGEST_ELAPSED)));
        let branches = [self.process(size.div_ceil(2), &after.binding(elapsed)), self.process(size / 2, &after)];
        Prefix(prefix).of([If(soon).of(branches)])
    }

    fn conditional(&mut self, size: usize, place: &Place) -> Process {
        match self.rng.u8(0..4) {
            0 => {
                let variable = self.variable();
                Let(variable, self.value(&place.scope)).of([self.process(size, &place.binding(variable))])
            }
            1 => Guard(self.condition(&place.scope)).of([self.process(size, place)]),
            _ => {
                let operator = If(self.condition(&place.scope));
                self.binary(operator, size, place)
            }
        }
    }

    /// An operator of this kind that binds nothing, with its number of operands.
    fn operator(&mut self, kind: Kind, scope: &[Variable]) -> Option<(Operator, usize)> {
        Some(match kind {
            Kind::Hide => (Hide(self.events(scope)), 1),
            Kind::Project => (Project(self.events(scope)), 1),
            Kind::Rename => (Rename(self.renaming(scope)), 1),
            Kind::Priority => (Prioritise(self.priority()), 1),
            Kind::Urgent => (Urgent(self.events(scope)), 1),
            Kind::Compress => (Compress(self.pick(&COMPRESSIONS)), 1),
            Kind::External => (ExternalChoice(None), 2),
            Kind::Internal => (InternalChoice, 2),
            Kind::Sequence => (Sequence, 2),
            Kind::Parallel => (self.parallel(scope), 2),
            Kind::Link => (Link(self.links(scope)), 2),
            Kind::Interrupt => (Interrupt(None), 2),
            Kind::Exception => (Exception(self.events(scope)), 2),
            Kind::Sliding => (SlidingChoice, 2),
            Kind::Synchronising if self.rng.bool() => (ExternalChoice(Some(self.events(scope))), 2),
            Kind::Synchronising => (Interrupt(Some(self.events(scope))), 2),
            Kind::Timeout => (Timeout(self.delay(scope)), 2),
            Kind::TimedInterrupt => (TimedInterrupt(self.delay(scope)), 2),
            _ => return None,
        })
    }

    fn parallel(&mut self, scope: &[Variable]) -> Operator {
        match self.rng.u8(0..5) {
            0 => Parallel(None),
            1 => Alphabetised(self.most_events(scope), self.most_events(scope)),
            2 if self.uses(Kind::Link) => Link(self.links(scope)),
            _ => Parallel(Some(self.events(scope))),
        }
    }

    fn binary(&mut self, operator: Operator, size: usize, place: &Place) -> Process {
        let [left, right] = operand_places(&operator, place);
        let share = self.rng.usize(0..=size);
        operator.of([self.process(share, &left), self.process(size - share, &right)])
    }

    fn replicated(&mut self, size: usize, place: &Place) -> Process {
        let variable = self.variable();
        let inner = place.binding(variable);
        let operator = match self.rng.u8(0..8) {
            0 | 1 => ExternalChoice(self.uses(Kind::Synchronising).then(|| self.events(&place.scope))),
            2 => InternalChoice,
            3 => Sequence,
            4 => Alphabetised(self.most_events(&inner.scope), self.alphabet()),
            _ => self.parallel(&place.scope),
        };
        // With no operands a parallel composition is SKIP, but STOP in a section.
        let may_be_empty = !matches!(operator, InternalChoice | Link(_)) && self.dialect != Dialect::Portable;
        let domain = if may_be_empty { self.domain(&place.scope) } else { self.inhabited_domain(&place.scope) };
        let [inner, _] = operand_places(&operator, &inner);
        Replicated(variable, domain, Box::new(operator)).of([self.process(size.min(3), &inner)])
    }

    /// The body of a definition that recurses through parallel, until its first parameter, `count`, is 0.
    pub fn spawner(&mut self, name: usize, count: Variable, place: &Place) -> Process {
        let place = place.nested();
        let mut arguments = vec![Value::binary(Function::Minus, Value::Variable(count), Value::Number(1))];
        arguments.extend((1..self.arities[name]).map(|_| self.value(&place.scope)));
        let mut spawn = self.parallel(&place.scope).of([self.process(2, &place), Call(name, arguments).of([])]);
        if self.rng.bool() {
            spawn = Prefix(self.prefix(&mut place.scope.clone())).of([spawn]);
        }
        If(Value::binary(Function::Equal, Value::Variable(count), Value::Number(0)))
            .of([self.process(1, &place), spawn])
    }

    /// Two or three components in parallel, beneath up to three other operators.
    pub fn network(&mut self, place: &Place) -> Process {
        let mut network = self.call(place);
        for _ in 0..self.rng.usize(1..3) {
            let component = if self.chance(3) { self.process(2, place) } else { self.call(place) };
            network = self.parallel(&[]).of([network, component]);
        }
        for _ in 0..self.rng.usize(0..4) {
            let kind = if self.chance(4) { Kind::Hide } else { self.pick(&self.kinds.clone()) };
            network = match self.operator(kind, &[]) {
                Some((operator, 1)) => operator.of([network]),
                Some((operator, _)) if self.chance(4) => operator.of([self.process(1, place), network]),
                Some((operator, _)) => operator.of([network, self.process(1, place)]),
                None => network,
            };
        }
        network
    }
}

fn operand_places(operator: &Operator, place: &Place) -> [Place; 2] {
    match operator {
        If(_) | InternalChoice => [place.clone(), place.clone()],
        ExternalChoice(None) => [place.in_choice(), place.in_choice()],
        Timeout(_) | SlidingChoice => [place.in_choice(), place.after_tau()],
        Sequence | TimedInterrupt(_) => [place.nested(), place.after_tau()],
        Exception(_) => [place.nested(), place.guarded()],
        Interrupt(None) => [place.nested(), place.in_choice()],
        _ => [place.nested(), place.nested()],
    }
}
