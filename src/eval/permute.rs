//! Renames the [`reserved`](super::reserved) identities of a term, in its closures, sets and relations too.
//!
//! Operands stay in their order. An admitted script expands no operator over all the identities but its family, so a
//! term is unchanged by a permutation that moves none of the identities that it was given.

use hashbrown::HashMap;
use itertools::Itertools;

use super::Evaluator;
use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::reserved::{FIRST_RESERVED, as_reserved};
use super::set::{self, Range, SetKind};
use super::value::{Items, Value, try_map_items};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::stack::with_stack;
use crate::term::{Closure, EventSet, Operands, Operator, Relation, Term, TermId, Word};

/// A permutation of the reserved identities. It remembers its results, and so belongs to one evaluator.
pub struct Permutation {
    images: Vec<usize>,
    terms: HashMap<TermId, TermId>,
    words: HashMap<Word, Word>,
    dots: HashMap<DotId, DotId>,
    event_sets: HashMap<EventSet, EventSet>,
}

impl Permutation {
    /// There must be an image for each identity.
    pub fn new(images: Vec<usize>) -> Permutation {
        debug_assert!(images.iter().copied().sorted().eq(0..images.len()));
        let (terms, words, dots, event_sets) = Default::default();
        Permutation { images, terms, words, dots, event_sets }
    }

    fn integer(&self, number: i64) -> i64 {
        as_reserved(number)
            .and_then(|index| self.images.get(index))
            .map_or(number, |&image| FIRST_RESERVED + image as i64)
    }

    fn ranges(&self, ranges: &[Range]) -> Value {
        let last_reserved = FIRST_RESERVED + self.images.len() as i64 - 1;
        let pieces = |&(first, last): &Range| {
            let moved = (first.max(FIRST_RESERVED)..=last.min(last_reserved)).map(|number| self.integer(number));
            let others = [(first, last.min(FIRST_RESERVED - 1)), (first.max(last_reserved + 1), last)];
            moved.map(|image| (image, image)).chain(others.into_iter().filter(|(first, last)| first <= last))
        };
        set::from_ranges(ranges.iter().flat_map(pieces).sorted())
    }
}

fn unsupported(what: &str) -> EvalError {
    Error::Unsupported(format!("a state holds {what}").into()).into()
}

impl Evaluator {
    pub fn permute(&mut self, term: TermId, by: &mut Permutation) -> Result<TermId> {
        Ok(self.permute_term(term, by)?)
    }

    pub fn permute_event(&mut self, event: Event, by: &mut Permutation) -> Result<Event> {
        if !event.is_declared() {
            return Ok(event);
        }
        let image = self.permute_dot(self.dots.of_event(event), by)?;
        Ok(self.dots.event(image))
    }

    fn permute_term(&mut self, term: TermId, by: &mut Permutation) -> Fallible<TermId> {
        if let Some(&known) = by.terms.get(&term) {
            return Ok(known);
        }
        if let Some(family) = self.family_at(term) {
            return Err(family.misplaced.clone().into());
        }
        self.spend(1, "the states of a process")?;
        let image = with_stack(|| self.permute_parts(self.term(term).clone(), by))?;
        let image = self.intern(image);
        by.terms.insert(term, image);
        Ok(image)
    }

    fn permute_parts(&mut self, term: Term, by: &mut Permutation) -> Fallible<Term> {
        Ok(match term {
            Term::Terminated | Term::Stop(_) | Term::Skip(_) | Term::Div | Term::Timestop => term,
            // Only the words of an error can differ.
            Term::WaitBetween { .. } | Term::Error(_) => term,
            Term::Run(set) => Term::Run(self.permute_events(set, by)?),
            Term::Chaos(set) => Term::Chaos(self.permute_events(set, by)?),
            Term::Call(closure) => Term::Call(self.permute_closure(&closure, by)?),
            Term::Menu(closure, tock) => Term::Menu(self.permute_closure(&closure, by)?, tock),
            Term::Wait { remaining, then, clock, tock } => {
                Term::Wait { remaining, then: self.permute_term(then, by)?, clock, tock }
            }
            Term::InternalChoice(operands) => Term::InternalChoice(self.permute_operands(&operands, by)?),
            Term::Operator(operator, operands) => {
                Term::Operator(self.permute_operator(operator, by)?, self.permute_operands(&operands, by)?)
            }
            Term::Compress(compression, operand) if !compression.changes_meaning() => {
                Term::Compress(compression, self.permute_term(operand, by)?)
            }
            Term::Compress(..) | Term::Graph { .. } => return Err(unsupported("a compressed process")),
            Term::TimedMenu(..) => return Err(unsupported("a timed prefix")),
        })
    }

    fn permute_operands(&mut self, operands: &[TermId], by: &mut Permutation) -> Fallible<Operands> {
        operands.iter().map(|&operand| self.permute_term(operand, by)).collect()
    }

    fn permute_operator(&mut self, operator: Operator, by: &mut Permutation) -> Fallible<Operator> {
        use Operator::*;
        let mut events = |set| self.permute_events(set, by);
        Ok(match operator {
            Sequence | Timeout(_) | TimedInterrupt(_) | Until(_) | MaximalProgress => operator,
            ExternalChoice(set, tock) => ExternalChoice(set.map(events).transpose()?, tock),
            Interrupt(set, tock) => Interrupt(set.map(events).transpose()?, tock),
            Parallel(set, tock) => Parallel(set.map(events).transpose()?, tock),
            Exception(set) => Exception(events(set)?),
            Hide(set) => Hide(events(set)?),
            Project(set) => Project(events(set)?),
            Urgent(set, tock) => Urgent(events(set)?, tock),
            Alphabetised(list, tock) => {
                let sets = self.sets(list).iter().map(|&set| self.permute_events(set, by)).try_collect()?;
                Alphabetised(self.set_list(sets), tock)
            }
            Rename(relation) => Rename(self.permute_relation(relation, by)?),
            Link(relation) => Link(self.permute_relation(relation, by)?),
            Prioritise(_) | TockAsTime(..) => return Err(unsupported("an order of priority")),
        })
    }

    fn permute_events(&mut self, set: EventSet, by: &mut Permutation) -> Fallible<EventSet> {
        if let Some(&known) = by.event_sets.get(&set) {
            return Ok(known);
        }
        let image = self.permute_value(&self.event_set_value(set).clone(), by)?;
        let image = self.as_event_set(&image, None)?;
        by.event_sets.insert(set, image);
        Ok(image)
    }

    fn permute_relation(&mut self, relation: Relation, by: &mut Permutation) -> Fallible<Relation> {
        let mut pairs = self.pairs(relation).to_vec();
        for (from, to) in &mut pairs {
            (*from, *to) = (self.permute_dot(*from, by)?, self.permute_dot(*to, by)?);
        }
        self.relation_like(relation, pairs)
    }

    fn permute_closure(&mut self, closure: &Closure, by: &mut Permutation) -> Fallible<Closure> {
        let inputs = self.inputs(closure).collect_vec();
        self.closure(closure.code, inputs.len(), |this, index| {
            let word = this.word(&inputs[index]);
            if let Some(&known) = by.words.get(&word) {
                return Ok(known);
            }
            let image = this.permute_value(&inputs[index], by)?;
            let image = this.storable_word(image)?;
            by.words.insert(word, image);
            Ok(image)
        })
    }

    fn permute_value(&mut self, value: &Value, by: &mut Permutation) -> Fallible<Value> {
        self.spend(1, "a value")?;
        Ok(match value {
            Value::Bool(_) | Value::Char(_) | Value::Bits(_) | Value::Failed(_) => value.clone(),
            Value::Int(number) => Value::Int(by.integer(*number)),
            Value::Dot(id) => Value::Dot(self.permute_dot(*id, by)?),
            Value::Process(term) => Value::Process(self.permute_term(*term, by)?),
            Value::Set(set) => with_stack(|| self.permute_set(&set.kind, by))?,
            Value::Tuple(row) => Value::tuple(self.permute_all(&row.items, by)?),
            Value::Function(row, code, groups) => Value::function(self.permute_all(&row.items, by)?, *code, *groups),
            Value::Map(map) => {
                let parts = self.permute_all(&map.parts().cloned().collect_vec(), by)?;
                Value::map(parts.into_iter().tuples::<(_, _)>().sorted().collect())
            }
            Value::Sequence(chunk, 0) if chunk.rest.is_none() => {
                let elements = self.elements(value)?;
                Value::sequence(self.permute_all(&elements, by)?)
            }
            _ => return Err(unsupported("a value that has not been evaluated in full, such as an endless sequence")),
        })
    }

    fn permute_all(&mut self, values: &[Value], by: &mut Permutation) -> Fallible<Items> {
        with_stack(|| try_map_items(values, |value| self.permute_value(value, by)))
    }

    fn permute_dot(&mut self, id: DotId, by: &mut Permutation) -> Fallible<DotId> {
        let node = self.dots[id];
        match by.dots.get(&id) {
            Some(&known) => return Ok(known),
            None if node.length == 0 => return Ok(id),
            None if node.outside => return Err(unsupported("a value that is outside its field")),
            None => {}
        }
        let parent = with_stack(|| self.permute_dot(node.parent, by))?;
        let last = with_stack(|| self.permute_value(&self.value(node.last), by))?;
        let image = self.extend(parent, &last)?;
        by.dots.insert(id, image);
        Ok(image)
    }

    fn permute_set(&mut self, kind: &SetKind, by: &mut Permutation) -> Fallible<Value> {
        let mut one = |set| self.permute_value(set, by);
        let image = match kind {
            SetKind::Ranges(ranges) => return Ok(by.ranges(&ranges.to_array())),
            SetKind::Listed(members) => {
                let members = self.permute_all(&members.to_array(), by)?;
                return self.collect_set(members.into_vec());
            }
            SetKind::Marked(marks) => {
                let mark = |&(prefix, inside): &(DotId, bool)| Ok((self.permute_dot(prefix, by)?, inside));
                let marks = marks.iter().map(mark).collect::<Fallible<Vec<_>>>()?;
                return Ok(set::marked(&self.dots, marks.into_iter().sorted().collect()));
            }
            SetKind::Characters => SetKind::Characters,
            SetKind::Processes => SetKind::Processes,
            SetKind::Tuples(factors) => SetKind::Tuples(self.permute_all(factors, by)?.into_boxed_slice()),
            SetKind::Dotted(factors) => SetKind::Dotted(self.permute_all(factors, by)?.into_boxed_slice()),
            SetKind::Subsets(universe) => SetKind::Subsets(one(universe)?),
            SetKind::Sequences(alphabet) => SetKind::Sequences(one(alphabet)?),
            SetKind::Maps(keys, values) => SetKind::Maps(one(keys)?, one(values)?),
            SetKind::Combined(operation, left, right) => SetKind::Combined(*operation, one(left)?, one(right)?),
        };
        Ok(image.into())
    }
}
