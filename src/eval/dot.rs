//! Dotted values, shared in a trie.
//!
//! A node is its parent with one more field, and a field may itself be a node, so `c.A.0` is `c` with the field
//! `A.0`. Only the last field can be unfinished. Every dot that has been evaluated is kept as an edge, so a field
//! is checked against its declaration once and `c.x` then costs one lookup.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Evaluator;
use super::error::{Cause, EvalError, Fallible};
use super::value::Value;
use crate::event::Event;
use crate::ids::{ids, indexed};
use crate::names::{ConstructorId, Program};
use crate::stack::with_stack;
use crate::term::Word;

ids!(DotId);

impl DotId {
    /// The root of the dotted values that have no constructor at their head, such as `1.true`. It is not a value.
    pub const LIST: DotId = DotId(0);
}

pub type Fields = SmallVec<[Value; 8]>;
pub type FieldWords = SmallVec<[Word; 16]>;
pub type Prefixes = SmallVec<[DotId; 8]>;

#[derive(Clone, Copy)]
pub struct Dot {
    pub parent: DotId,
    pub last: Word,
    pub head: Option<ConstructorId>,
    /// The number of fields begun.
    pub length: u32,
    /// Whether a constructor has all its fields.
    pub complete: bool,
    /// Whether the last field is unfinished.
    pub open: bool,
    /// Whether a value lies outside its field: see [`super::unchecked`].
    pub outside: bool,
    has_open_child: bool,
    /// τ unless this has been used as an event.
    pub event: Event,
}

impl Dot {
    fn root(head: Option<ConstructorId>, complete: bool) -> Dot {
        let (parent, last, event) = (DotId::LIST, Word::default(), Event::TAU);
        Dot { parent, last, head, length: 0, complete, open: false, outside: false, has_open_child: false, event }
    }

    /// The last field, if it is unfinished.
    pub fn open_field(&self) -> Option<DotId> {
        self.last.as_dot().filter(|_| self.open)
    }
}

pub struct Dots {
    nodes: Vec<Dot>,
    edges: HashMap<(DotId, Word), DotId>,
    roots: Vec<DotId>,
    events: Vec<DotId>,
}

impl Default for Dots {
    fn default() -> Dots {
        let events = vec![DotId::LIST; Event::FIRST_DECLARED as usize];
        Dots { nodes: vec![Dot::root(None, false)], edges: HashMap::new(), roots: Vec::new(), events }
    }
}

indexed!(Dots { DotId => nodes: Dot });

impl Dots {
    /// Adds the constructors that are not here yet.
    pub fn declare(&mut self, program: &Program) {
        for constructor in program.constructor_ids().skip(self.roots.len()) {
            let root = self.push(Dot::root(Some(constructor), program[constructor].fields.is_empty()));
            self.roots.push(root);
        }
    }

    pub fn root(&self, constructor: ConstructorId) -> DotId {
        self.roots[constructor.index()]
    }

    pub fn is_nearly_full(&self) -> bool {
        self.nodes.len() > (Word::CAPACITY - (1 << 24)) as usize
    }

    /// The event of a channel with all its fields.
    pub fn event(&mut self, id: DotId) -> Event {
        let event = &mut self.nodes[id.index()].event;
        if *event == Event::TAU {
            *event = Event(self.events.len() as u32);
            self.events.push(id);
        }
        *event
    }

    pub fn of_event(&self, event: Event) -> DotId {
        self.events[event.index()]
    }

    /// The value itself and every value in the trie that it extends, longest first. One outside a field extends none.
    pub fn prefixes(&self, id: DotId) -> Prefixes {
        let mut prefixes = Prefixes::new();
        self.find_prefix(id, |prefix| {
            prefixes.push(prefix);
            None::<()>
        });
        prefixes
    }

    /// The first answer that `ask` gives for one of the [`Self::prefixes`].
    #[inline]
    pub fn find_prefix<T>(&self, mut id: DotId, mut ask: impl FnMut(DotId) -> Option<T>) -> Option<T> {
        loop {
            let (answer, Dot { parent, last, length, outside, .. }) = (ask(id), self[id]);
            if answer.is_some() || length == 0 || outside {
                return answer;
            }
            if let Some(field) = last.as_dot().filter(|&field| self[parent].has_open_child && self[field].length > 0) {
                let unfinished = with_stack(|| self.prefixes(field));
                let answer = unfinished[1..].iter().find_map(|&part| ask(self.edge(parent, Word::dot(part))?));
                if answer.is_some() {
                    return answer;
                }
            }
            id = parent;
        }
    }

    /// Pushes the fields after the first `skipped`, last first.
    #[inline]
    pub fn push_fields(&self, mut id: DotId, skipped: u32, reversed: &mut FieldWords) {
        while self[id].length > skipped {
            reversed.push(self[id].last);
            id = self[id].parent;
        }
    }

    #[inline]
    fn edge(&self, prefix: DotId, part: Word) -> Option<DotId> {
        self.edges.get(&(prefix, part)).copied()
    }

    /// No edge leads here, so a dot that is checked never finds it.
    pub fn push_outside(&mut self, parent: DotId, last: Word, complete: bool) -> DotId {
        let Dot { head, length, .. } = self[parent];
        self.push(Dot { parent, last, length: length + 1, outside: true, ..Dot::root(head, complete) })
    }

    fn push(&mut self, node: Dot) -> DotId {
        self.nodes.push(node);
        DotId(self.nodes.len() as u32 - 1)
    }
}

impl Evaluator {
    /// `left.right`, for plain values.
    #[inline]
    pub(super) fn dot(&mut self, left: &Value, right: &Value) -> Fallible<DotId> {
        let prefix = match left {
            Value::Dot(id) => *id,
            _ => self.extend(DotId::LIST, left)?,
        };
        self.extend(prefix, right)
    }

    /// The dots of one plain value or more.
    pub(super) fn join(&mut self, parts: &[Value]) -> Fallible<Value> {
        parts[1..].iter().try_fold(parts[0].clone(), |left, right| self.dot(&left, right).map(Value::Dot))
    }

    #[inline]
    pub(super) fn extend(&mut self, prefix: DotId, part: &Value) -> Fallible<DotId> {
        let word = self.word(part);
        self.extend_by_word(prefix, word)
    }

    #[inline(always)]
    pub(super) fn extend_by_word(&mut self, prefix: DotId, word: Word) -> Fallible<DotId> {
        match self.dots.edge(prefix, word) {
            Some(id) => Ok(id),
            None => self.add_edge(prefix, word),
        }
    }

    /// As [`Self::extend`], but a value outside its field gives `None`.
    pub(super) fn try_extend(&mut self, prefix: DotId, part: &Value) -> Fallible<Option<DotId>> {
        match self.extend(prefix, part) {
            Err(fault) if fault.is_outside() => Ok(None),
            result => result.map(Some),
        }
    }

    #[inline(never)]
    fn add_edge(&mut self, prefix: DotId, word: Word) -> Fallible<DotId> {
        let part = &self.value(word);
        self.spend(1, "the table of dotted values")?;
        let node = self.dots[prefix];
        let id = if matches!(part, Value::Tuple(row) if row.items.is_empty()) {
            prefix
        } else if let Some(list) = self.as_list(part) {
            self.fields_of(list).iter().try_fold(prefix, |prefix, field| self.extend(prefix, field))?
        } else if let Some(field) = node.open_field() {
            let field = with_stack(|| self.extend(field, part))?;
            self.extend(node.parent, &Value::Dot(field))?
        } else if node.complete {
            let list = self.extend(DotId::LIST, &Value::Dot(prefix))?;
            self.extend(list, part)?
        } else {
            self.add_field(prefix, part, word)?
        };
        self.dots.edges.insert((prefix, word), id);
        Ok(id)
    }

    fn add_field(&mut self, parent: DotId, part: &Value, last: Word) -> Fallible<DotId> {
        let Dot { head, length, outside, .. } = self.dots[parent];
        let open = matches!(part, Value::Dot(id) if !self.dots[*id].complete);
        let mut complete = false;
        if let Some(constructor) = head.filter(|_| !open) {
            let fields = self.declared_fields(constructor)?;
            let field = &fields[length as usize];
            if !self.is_member(part, &field.set)? {
                let (name, value, set) = (&self.program[constructor].name, self.brief(part), self.brief(&field.set));
                let which = if fields.len() > 1 { format!("field {}", length + 1) } else { "the field".into() };
                let dotted = format!("{}.{value}", self.brief(&Value::Dot(parent)));
                let message = format!("{dotted} does not exist: {value} is not in {set}, {which} of `{name}`");
                return Err(EvalError::new(Cause::Outside(message, field.span)));
            }
            complete = length as usize + 1 == fields.len();
        }
        self.dots[parent].has_open_child |= open;
        Ok(self.dots.push(Dot { parent, last, length: length + 1, open, outside, ..Dot::root(head, complete) }))
    }

    /// The value as a dotted list with no constructor at its head.
    pub(super) fn as_list(&self, value: &Value) -> Option<DotId> {
        match value {
            Value::Dot(id) if self.dots[*id].head.is_none() => Some(*id),
            _ => None,
        }
    }

    /// The values of words that are listed last first.
    pub(super) fn unreversed(&self, reversed: &[Word]) -> Fields {
        reversed.iter().rev().map(|&word| self.value(word)).collect()
    }

    pub(super) fn fields_of(&self, id: DotId) -> Fields {
        let mut reversed = FieldWords::new();
        self.dots.push_fields(id, 0, &mut reversed);
        self.unreversed(&reversed)
    }

    /// What must be dotted on to `prefix` to give `whole`, which extends it.
    pub(super) fn remainder(&self, mut prefix: DotId, mut whole: DotId) -> Fields {
        let mut reversed = FieldWords::new();
        loop {
            let node = self.dots[prefix];
            self.dots.push_fields(whole, node.length, &mut reversed);
            while self.dots[whole].length > node.length {
                whole = self.dots[whole].parent;
            }
            let Some(inner) = node.open_field().zip(self.dots[whole].last.as_dot()) else { break };
            (prefix, whole) = inner;
        }
        self.unreversed(&reversed)
    }
}
