//! Values, events and sets of them.

/// Every field of every channel ranges over `0..FIELD_SIZE`.
pub const FIELD_SIZE: i64 = 3;

/// The name and the number of fields of each channel. `k.Box` wraps its field in a constructor.
const CHANNELS: [(&str, usize); 8] =
    [("a", 0), ("b", 0), ("c", 0), ("d", 1), ("e", 1), ("k.Box", 1), ("p", 2), ("tock", 0)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel(pub usize);

impl Channel {
    pub const TOCK: Channel = Channel(7);

    pub fn all() -> impl Iterator<Item = Channel> {
        (0..CHANNELS.len()).map(Channel)
    }

    pub fn name(self) -> &'static str {
        CHANNELS[self.0].0
    }

    pub fn arity(self) -> usize {
        CHANNELS[self.0].1
    }

    pub fn events(self) -> impl Iterator<Item = Event> {
        let count = FIELD_SIZE.pow(self.arity() as u32);
        (0..count).map(move |number| Event { channel: self, padded: [number % FIELD_SIZE, number / FIELD_SIZE] })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    pub channel: Channel,
    padded: [i64; 2],
}

impl Event {
    pub const TOCK: Event = Event { channel: Channel::TOCK, padded: [0, 0] };

    pub fn fields(&self) -> &[i64] {
        &self.padded[..self.channel.arity()]
    }
}

/// No binder reuses the variable of one that encloses it, so substitution never captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Plus,
    Minus,
    Times,
    Modulo,
    Less,
    Equal,
    Unequal,
    And,
    Or,
}

/// An integer, or a condition, which evaluates to 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Number(i64),
    Variable(Variable),
    Binary(Function, Box<[Value; 2]>),
}

impl Value {
    pub fn binary(function: Function, left: Value, right: Value) -> Value {
        Value::Binary(function, Box::new([left, right]))
    }

    pub fn evaluate(&self) -> i64 {
        match self {
            Value::Number(number) => *number,
            Value::Variable(variable) => panic!("{variable:?} is not bound"),
            Value::Binary(function, operands) => {
                let [left, right] = operands.each_ref().map(Value::evaluate);
                match function {
                    Function::Plus => left + right,
                    Function::Minus => left - right,
                    Function::Times | Function::And => left * right,
                    Function::Modulo => left.rem_euclid(right),
                    Function::Less => i64::from(left < right),
                    Function::Equal => i64::from(left == right),
                    Function::Unequal => i64::from(left != right),
                    Function::Or => left.max(right),
                }
            }
        }
    }
}

/// A set of field values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Range(Value, Value),
    Listed(Vec<Value>),
    Except(Value),
}

impl Domain {
    pub fn members(&self) -> Vec<i64> {
        let holds = |&number: &i64| match self {
            Domain::Range(low, high) => (low.evaluate()..=high.evaluate()).contains(&number),
            Domain::Listed(values) => values.iter().any(|value| value.evaluate() == number),
            Domain::Except(value) => value.evaluate() != number,
        };
        (0..FIELD_SIZE).filter(holds).collect()
    }
}

/// A channel with some or all of its fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stem {
    pub channel: Channel,
    pub fields: Vec<Value>,
}

impl Stem {
    pub fn missing(&self) -> usize {
        self.channel.arity() - self.fields.len()
    }

    pub fn begins(&self, event: Event) -> bool {
        self.channel == event.channel && self.fields.iter().zip(event.fields()).all(|(own, &f)| own.evaluate() == f)
    }

    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.channel.events().filter(|&event| self.begins(event))
    }
}

/// A renaming or a link. The stems of a pair lack equally many fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Relation(pub Vec<(Stem, Stem)>);

impl Relation {
    pub fn images(&self, event: Event) -> Vec<Event> {
        let image = |(from, to): &(Stem, Stem)| {
            to.events().find(|image| image.fields()[to.fields.len()..] == event.fields()[from.fields.len()..])
        };
        self.0.iter().filter(|(from, _)| from.begins(event)).filter_map(image).collect()
    }

    pub fn has_image(&self, event: Event) -> bool {
        self.0.iter().any(|(_, to)| to.begins(event))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Events {
    /// Stands only in scripts that do not declare `tock`.
    All,
    Beginning(Vec<Stem>),
    Union(Box<[Events; 2]>),
    Difference(Box<[Events; 2]>),
}

impl Events {
    pub const NONE: Events = Events::Beginning(Vec::new());

    pub fn of(channels: impl IntoIterator<Item = Channel>) -> Events {
        Events::Beginning(channels.into_iter().map(|channel| Stem { channel, fields: Vec::new() }).collect())
    }

    pub fn union(self, other: Events) -> Events {
        Events::Union(Box::new([self, other]))
    }

    pub fn without(self, other: Events) -> Events {
        Events::Difference(Box::new([self, other]))
    }

    pub fn contains(&self, event: Event) -> bool {
        match self {
            Events::All => event != Event::TOCK,
            Events::Beginning(stems) => stems.iter().any(|stem| stem.begins(event)),
            Events::Union(sets) => sets[0].contains(event) || sets[1].contains(event),
            Events::Difference(sets) => sets[0].contains(event) && !sets[1].contains(event),
        }
    }

    pub fn members(&self) -> Vec<Event> {
        Channel::all().flat_map(Channel::events).filter(|&event| self.contains(event)).collect()
    }
}

/// Syntax in which variables occur.
pub trait Open: Clone {
    /// Visits the numbers and variables.
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value));

    fn with(&self, variable: Variable, number: i64) -> Self {
        let mut closed = self.clone();
        closed.each_atom(&mut |atom| {
            if *atom == Value::Variable(variable) {
                *atom = Value::Number(number);
            }
        });
        closed
    }
}

impl<T: Open> Open for Vec<T> {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        self.iter_mut().for_each(|item| item.each_atom(visit));
    }
}

impl<T: Open> Open for Option<T> {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        self.iter_mut().for_each(|item| item.each_atom(visit));
    }
}

impl Open for Value {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Value::Binary(_, operands) => operands.iter_mut().for_each(|operand| operand.each_atom(visit)),
            atom => visit(atom),
        }
    }
}

impl Open for Domain {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Domain::Range(low, high) => [low, high].into_iter().for_each(|bound| bound.each_atom(visit)),
            Domain::Listed(values) => values.each_atom(visit),
            Domain::Except(value) => value.each_atom(visit),
        }
    }
}

impl Open for Relation {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        self.0.iter_mut().flat_map(|(from, to)| [from, to]).for_each(|stem| stem.fields.each_atom(visit));
    }
}

impl Open for Events {
    fn each_atom(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Events::All => {}
            Events::Beginning(stems) => stems.iter_mut().for_each(|stem| stem.fields.each_atom(visit)),
            Events::Union(sets) | Events::Difference(sets) => sets.iter_mut().for_each(|set| set.each_atom(visit)),
        }
    }
}
