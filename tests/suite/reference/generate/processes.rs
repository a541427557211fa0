//! Random processes, whose recursion is guarded and nearly always has finitely many states.

use super::Generator;
use super::kinds::Kind;
use super::place::{Place, operand_places};
use crate::reference::data::{Domain, Function, Value, Variable};
use crate::reference::syntax::Operator::{self, *};
use crate::reference::syntax::{self, LONGEST_ELAPSED, NORMAL_FORMS, Process, QUOTIENTS};

impl Generator {
    pub(super) fn uses(&self, kind: Kind) -> bool {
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
            Kind::Late => self.late(size - 1, place),
            Kind::Stack => {
                let operand = self.operand(size - 1, place);
                self.stack(operand, &place.scope)
            }
            Kind::Chaos if size <= 2 => Chaos(self.few_events(&place.scope)).of([]),
            _ => match self.operator(kind, &place.scope) {
                Some((operator, 1)) => operator.of([self.operand(size - 1, place)]),
                Some((operator, _)) => self.binary(operator, size - 1, place),
                None => self.process(size, place),
            },
        }
    }

    /// The operand of an operator that has one. It often starts with a τ, which some of those operators can see.
    fn operand(&mut self, size: usize, place: &Place) -> Process {
        let place = place.nested();
        let first = match self.rng.u8(0..6) {
            0 | 1 if self.uses(Kind::Wait) => self.wait(&place.scope),
            2 => Skip.of([]),
            _ => return self.process(size, &place),
        };
        Sequence.of([first, self.prefixed(Kind::Prefix, size.saturating_sub(1), &place)])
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
        if !self.chance(3) {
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
            Kind::Priority if self.in_section && self.chance(4) => (Prioritise(syntax::Priority::Timed), 1),
            Kind::Priority => (Prioritise(self.priority()), 1),
            Kind::Urgent if self.rng.bool() => (Urgent(self.alphabet()), 1),
            Kind::Urgent => (Urgent(self.events(scope)), 1),
            Kind::Compress => (self.compression(), 1),
            Kind::Chase => (Chase, 1),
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

    pub(super) fn compression(&mut self) -> Operator {
        Compress(self.pick(&[&QUOTIENTS[..], &NORMAL_FORMS].concat()))
    }

    /// `process` beneath two or three operators that have no other operand, if the script uses any.
    pub(super) fn stack(&mut self, mut process: Process, scope: &[Variable]) -> Process {
        let kinds: Vec<_> = self.kinds.iter().copied().filter(|kind| kind.has_one_operand()).collect();
        for _ in 0..self.rng.usize(2..4) {
            if let Some((operator, _)) = self.rng.choice(&kinds).and_then(|&kind| self.operator(kind, scope)) {
                process = operator.of([process]);
            }
        }
        process
    }

    /// A parallel operator that starts after a wait, an event or a τ, on the left of an operator that may end it.
    fn late(&mut self, size: usize, place: &Place) -> Process {
        let mut enders = vec![Kind::Sequence, Kind::Interrupt, Kind::Sliding, Kind::Exception, Kind::External];
        if self.uses(Kind::Wait) {
            enders.extend([Kind::Timeout, Kind::Timeout, Kind::TimedInterrupt, Kind::TimedInterrupt]);
        }
        let kind = self.pick(&enders);
        let (mut ender, _) = self.operator(kind, &place.scope).expect("each of these kinds has an operator");
        let start = self.rng.i64(1..3);
        if let Timeout(delay) | TimedInterrupt(delay) = &mut ender {
            *delay = Value::Number(start + self.rng.i64(0..3));
        }
        let (nested, [_, right]) = (place.nested(), operand_places(&ender, place));
        let parallel = self.parallel(&place.scope).of([(); 2].map(|()| self.process(1 + size / 3, &nested)));
        let late = match self.rng.u8(0..5) {
            0 => Prefix(self.prefix(&mut place.scope.clone())).of([parallel]),
            1..4 if self.uses(Kind::Wait) => Sequence.of([Wait(Value::Number(start)).of([]), parallel]),
            _ => Sequence.of([self.process(1, &nested), parallel]),
        };
        ender.of([late, self.process(size / 3, &right)])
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
        let domain = match operator {
            InternalChoice | Link(_) => self.inhabited_domain(&place.scope),
            _ if self.chance(8) => Domain::Listed(Vec::new()),
            _ => self.domain(&place.scope),
        };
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
