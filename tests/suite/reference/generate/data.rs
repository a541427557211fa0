//! Random values, events, sets and prefixes, over the variables in `scope`.

use fastrand::Rng;

use super::kinds::Kind;
use super::{Dialect, Generator};
use crate::reference::data::{Channel, Domain, Event, Events, FIELD_SIZE, Function, Relation, Stem, Value, Variable};
use crate::reference::syntax::{Field, Prefix, Priority};

/// Two to four channels, more of them plain than not.
pub fn channels(rng: &mut Rng) -> Vec<Channel> {
    let mut channels = vec![Channel(0)];
    let count = rng.usize(2..5);
    while channels.len() < count {
        let channel = Channel(if rng.bool() { rng.usize(0..3) } else { rng.usize(0..Channel::TOCK.0) });
        if !channels.contains(&channel) {
            channels.push(channel);
        }
    }
    channels
}

impl Generator {
    /// A value that fits a field.
    pub fn value(&mut self, scope: &[Variable]) -> Value {
        if scope.is_empty() || self.chance(4) {
            return Value::Number(self.rng.i64(0..FIELD_SIZE));
        }
        let variable = Value::Variable(self.pick(scope));
        if !self.chance(3) {
            return variable;
        }
        let function = self.pick(&[Function::Plus, Function::Minus, Function::Times]);
        let other = if self.rng.bool() { Value::Number(1) } else { self.value(scope) };
        Value::binary(Function::Modulo, Value::binary(function, variable, other), Value::Number(FIELD_SIZE))
    }

    pub fn delay(&mut self, scope: &[Variable]) -> Value {
        match self.rng.u8(0..60) {
            // Long enough for tcsp to prefer zones.
            0 => Value::Number(25),
            1..20 => self.value(scope),
            _ => Value::Number(self.pick(&[0, 1, 1, 1, 2, 2, 3, 4])),
        }
    }

    pub fn condition(&mut self, scope: &[Variable]) -> Value {
        match self.pick(&[
            Function::Less,
            Function::Equal,
            Function::Unequal,
            Function::Unequal,
            Function::And,
            Function::Or,
        ]) {
            function @ (Function::And | Function::Or) if self.rng.bool() => {
                Value::binary(function, self.condition(scope), self.condition(scope))
            }
            Function::And | Function::Or => self.condition(scope),
            function => Value::binary(function, self.value(scope), self.value(scope)),
        }
    }

    /// Never empty.
    pub fn inhabited_domain(&mut self, scope: &[Variable]) -> Domain {
        match self.rng.u8(0..3) {
            0 => Domain::Range(Value::Number(0), self.value(scope)),
            1 => Domain::Listed(vec![self.value(scope), self.value(scope)]),
            _ => Domain::Except(self.value(scope)),
        }
    }

    pub fn domain(&mut self, scope: &[Variable]) -> Domain {
        if self.chance(4) { Domain::Range(self.value(scope), self.value(scope)) } else { self.inhabited_domain(scope) }
    }

    fn channel(&mut self) -> Channel {
        let tock = self.dialect == Dialect::Sections && self.chance(12);
        if tock { Channel::TOCK } else { self.pick(&self.channels.clone()) }
    }

    fn stem(&mut self, channel: Channel, missing: usize, scope: &[Variable]) -> Stem {
        Stem { channel, fields: (missing..channel.arity()).map(|_| self.value(scope)).collect() }
    }

    pub fn event(&mut self) -> Event {
        let events: Vec<_> = self.channel().events().collect();
        self.pick(&events)
    }

    /// At most three events.
    pub fn few_events(&mut self, scope: &[Variable]) -> Events {
        let channels: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.channel()).collect();
        Events::Beginning(channels.into_iter().map(|channel| self.stem(channel, 0, scope)).collect())
    }

    pub fn events(&mut self, scope: &[Variable]) -> Events {
        match self.rng.u8(0..16) {
            0 => Events::NONE,
            1 => self.events(scope).union(self.events(scope)),
            2 | 3 => self.alphabet().without(self.events(scope)),
            4 => self.alphabet(),
            _ => Events::Beginning((0..self.rng.usize(1..3)).map(|_| self.any_stem(scope)).collect()),
        }
    }

    fn any_stem(&mut self, scope: &[Variable]) -> Stem {
        let channel = self.channel();
        let missing = if self.rng.bool() { channel.arity() } else { self.rng.usize(0..=channel.arity()) };
        self.stem(channel, missing, scope)
    }

    /// Every event that the script's processes can do, but `tock`.
    pub fn alphabet(&mut self) -> Events {
        if self.script.event_times.is_none() && self.chance(3) {
            Events::All
        } else {
            Events::of(self.channels.clone())
        }
    }

    /// A set that leaves out few events, as the alphabet of a component should.
    pub fn most_events(&mut self, scope: &[Variable]) -> Events {
        if self.chance(3) { self.events(scope) } else { self.alphabet().without(self.few_events(scope)) }
    }

    fn pair(&mut self, from: Channel, to: Channel, scope: &[Variable]) -> (Stem, Stem) {
        let most = from.arity().min(to.arity());
        let missing = if self.chance(4) { self.rng.usize(0..=most) } else { most };
        (self.stem(from, missing, scope), self.stem(to, missing, scope))
    }

    pub fn renaming(&mut self, scope: &[Variable]) -> Relation {
        let channels: Vec<_> = (0..self.rng.usize(1..4)).map(|_| (self.channel(), self.channel())).collect();
        Relation(channels.into_iter().map(|(from, to)| self.pair(from, to, scope)).collect())
    }

    /// No event occurs twice on one side.
    pub fn links(&mut self, scope: &[Variable]) -> Relation {
        let channels: Vec<_> = self.shuffled_channels().into_iter().zip(self.shuffled_channels()).collect();
        let count = self.rng.usize(1..3);
        Relation(channels[..count].iter().map(|&(from, to)| self.pair(from, to, scope)).collect())
    }

    pub fn shuffled_channels(&mut self) -> Vec<Channel> {
        let mut channels = self.channels.clone();
        self.rng.shuffle(&mut channels);
        channels
    }

    pub fn priority(&mut self) -> Priority {
        let channels = self.shuffled_channels();
        if self.chance(3) {
            let events: Vec<_> = channels.iter().filter_map(|channel| channel.events().next()).collect();
            let pairs = events
                .iter()
                .enumerate()
                .flat_map(|(index, &high)| events[index + 1..].iter().map(move |&low| (high, low)));
            let above: Vec<_> = pairs.filter(|_| self.rng.bool()).collect();
            let maximal =
                events.iter().copied().filter(|&e| above.iter().all(|pair| pair.1 != e) && self.rng.bool()).collect();
            return Priority::Order { events, above, maximal };
        }
        let listed = &channels[..self.rng.usize(1..=channels.len())];
        let first = self.rng.bool().then_some(Events::NONE);
        Priority::Levels(first.into_iter().chain(listed.iter().map(|&channel| Events::of([channel]))).collect())
    }

    /// An untimed prefix. The variables that it binds are added to `scope`.
    pub fn prefix(&mut self, scope: &mut Vec<Variable>) -> Prefix {
        let channel = self.channel();
        let mut fields = Vec::new();
        for _ in 0..channel.arity() {
            let field = self.field(fields.last(), scope);
            if let Field::Input(variable, _) | Field::FurtherInput(variable) | Field::Choose(variable, _) = field {
                scope.push(variable);
            }
            fields.push(field);
        }
        Prefix { channel, fields, elapsed: None, delay: None }
    }

    fn field(&mut self, previous: Option<&Field>, scope: &[Variable]) -> Field {
        let may_choose = self.uses(Kind::Choose) && matches!(previous, None | Some(Field::Dot(_) | Field::Choose(..)));
        match (self.rng.u8(0..12), previous) {
            (0..3, None | Some(Field::Dot(_) | Field::Output(_))) => Field::Dot(self.value(scope)),
            (0..3, Some(Field::Input(_, None))) => Field::FurtherInput(self.variable()),
            (0..5, _) => Field::Output(self.value(scope)),
            (5, _) => Field::Pattern(self.rng.bool().then(|| self.rng.i64(0..FIELD_SIZE))),
            (6, _) if may_choose => {
                Field::Choose(self.variable(), self.rng.bool().then(|| self.inhabited_domain(scope)))
            }
            (7 | 8, _) => Field::Input(self.variable(), Some(self.domain(scope))),
            _ => Field::Input(self.variable(), None),
        }
    }
}
