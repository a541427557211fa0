//! Events, and the sets of them that operators hold.

use std::rc::Rc;

use hashbrown::HashMap;

use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::set::{self, Size};
use super::value::Value;
use super::{Evaluator, IndexSet};
use crate::error::Result;
use crate::event::Event;
use crate::names::ConstructorId;
use crate::source::Span;
use crate::term::{EventSet, Priority, PriorityId, SetList};

/// A set with no more members than this is searched afresh each time, which costs less than room for the answers.
const SEARCHED_SIZE: u64 = 4;

struct InternedSet {
    /// The set as it was first written.
    value: Value,
    span: Option<Span>,
    size: Size,
    /// Two bits for each event: whether it has been asked about, and the answer.
    answers: Vec<u64>,
    members: Option<Rc<[Event]>>,
}

#[derive(Default)]
pub struct EventSets {
    entries: Vec<InternedSet>,
    /// A small set is here both as written and as listed, so that equal ones get the same id.
    ids: HashMap<Value, EventSet>,
    lists: IndexSet<Rc<[EventSet]>>,
    priorities: IndexSet<Rc<Priority>>,
    tocks: Option<Rc<[Event]>>,
}

impl Evaluator {
    #[inline(always)]
    pub(super) fn dot_event(&mut self, id: DotId) -> Fallible<Event> {
        match self.dots[id].event {
            event if event != Event::TAU && !self.dots[id].outside => Ok(event),
            _ => self.as_event(&Value::Dot(id)),
        }
    }

    /// An event that may be performed.
    pub(super) fn as_event(&mut self, value: &Value) -> Fallible<Event> {
        value.as_dot().map_or(Ok(()), |id| self.check_fields(id))?;
        self.as_mentioned_event(value)
    }

    /// An event that is named, as in an alphabet, but not performed. Its values may lie outside their fields.
    pub(super) fn as_mentioned_event(&mut self, value: &Value) -> Fallible<Event> {
        let on_channel = |id: &_| self.dots[*id].head.is_some_and(|head| self.program[head].datatype.is_none());
        match value.as_dot().filter(on_channel) {
            Some(id) if self.dots[id].complete => Ok(self.dots.event(id)),
            Some(_) => Err(EvalError::script(format!("{} is not a whole event: it lacks a field", self.brief(value)))),
            None => Err(self.mismatch("an event", value)),
        }
    }

    pub(super) fn as_event_set(&mut self, value: &Value, span: Option<Span>) -> Fallible<EventSet> {
        if let Some(id) = self.event_sets.ids.get(value) {
            return Ok(*id);
        }
        let (size, listed) = (self.size(value)?, self.listed_if_small(value.clone())?);
        let id = self.add_event_set(listed, value.clone(), span, size);
        self.event_sets.ids.insert(value.clone(), id);
        Ok(id)
    }

    /// See [`Evaluator::completions`]. A symbolic set has only whole events.
    pub(super) fn as_completions(&mut self, value: &Value, span: Span) -> Fallible<EventSet> {
        let members = match value {
            Value::Dot(_) => vec![value.clone()],
            _ if value.is_explicit_set() => self.unordered(value)?.collect(),
            _ => return self.as_event_set(value, Some(span)),
        };
        let prefix = |member: &Value| member.as_dot().ok_or_else(|| self.mismatch("an event", member));
        let prefixes = members.iter().map(prefix).collect::<Fallible<Vec<_>>>()?;
        prefixes.iter().try_for_each(|&prefix| self.check_fields(prefix))?;
        let events = self.union_of_productions(prefixes)?;
        self.as_event_set(&events, Some(span))
    }

    fn add_event_set(&mut self, key: Value, value: Value, span: Option<Span>, size: Size) -> EventSet {
        let EventSets { entries, ids, .. } = &mut self.event_sets;
        *ids.entry(key).or_insert_with(|| {
            entries.push(InternedSet { value, span, size, answers: Vec::new(), members: None });
            EventSet(entries.len() as u32 - 1)
        })
    }

    pub(super) fn event_set_value(&self, set: EventSet) -> &Value {
        &self.event_sets.entries[set.index()].value
    }

    /// False for an event that no script declares.
    #[inline]
    pub fn contains(&mut self, set: EventSet, event: Event) -> Result<bool> {
        let answers = &self.event_sets.entries[set.index()].answers;
        match answers.get(event.index() / 32).map_or(0, |word| word >> (event.index() % 32 * 2) & 3) {
            0 => self.look_up(set, event),
            answer => Ok(answer == 3),
        }
    }

    fn look_up(&mut self, set: EventSet, event: Event) -> Result<bool> {
        let member = Value::Dot(self.dots.of_event(event));
        let answer = event.is_declared() && self.on_event_set(set, |this, value| this.is_member(&member, value))?;
        let InternedSet { answers, size, .. } = &mut self.event_sets.entries[set.index()];
        let word = event.index() / 32;
        if word < 64 || !size.is_at_most(SEARCHED_SIZE) {
            answers.resize(answers.len().max(word + 1), 0);
            answers[word] |= (1 | u64::from(answer) << 1) << (event.index() % 32 * 2);
        }
        Ok(answer)
    }

    /// Works on the value of a set, and places any error where the set was written.
    fn on_event_set<T>(&mut self, set: EventSet, work: impl FnOnce(&mut Self, &Value) -> Fallible<T>) -> Result<T> {
        let InternedSet { value, span, .. } = &self.event_sets.entries[set.index()];
        let (value, span) = (value.clone(), *span);
        work(self, &value).map_err(|fault| span.into_iter().fold(fault, EvalError::at).into())
    }

    /// The events that exist, in the script's order. An infinite set is an error.
    pub fn members(&mut self, set: EventSet) -> Result<Rc<[Event]>> {
        if let Some(members) = &self.event_sets.entries[set.index()].members {
            return Ok(members.clone());
        }
        let mut members = self.on_event_set(set, Self::list_events)?;
        members.retain(|&event| !self.dots[self.dots.of_event(event)].outside);
        Ok(self.event_sets.entries[set.index()].members.insert(members.into()).clone())
    }

    pub(super) fn list_events(&mut self, set: &Value) -> Fallible<Vec<Event>> {
        self.ordered(set)?.map(|member| self.as_mentioned_event(&member)).collect()
    }

    /// The size, if it is finite and known without listing the set.
    pub fn size_hint(&self, set: EventSet) -> Option<usize> {
        match self.event_sets.entries[set.index()].size {
            Size::Finite(size) if size < u64::MAX => size.try_into().ok(),
            _ => None,
        }
    }

    /// The set of those events that a script can name.
    pub fn set_of(&mut self, events: &[Event]) -> EventSet {
        let declared = events.iter().filter(|event| event.is_declared());
        let value = set::of(declared.map(|&event| Value::Dot(self.dots.of_event(event))).collect());
        let size = self.size(&value).unwrap_or(Size::Unknown);
        self.add_event_set(value.clone(), value, None, size)
    }

    pub(super) fn set_list(&mut self, sets: Vec<EventSet>) -> SetList {
        SetList(self.event_sets.lists.insert_full(sets.into()).0 as u32)
    }

    pub fn sets(&self, list: SetList) -> Rc<[EventSet]> {
        self.event_sets.lists[list.index()].clone()
    }

    pub fn priority(&self, id: PriorityId) -> Rc<Priority> {
        self.event_sets.priorities[id.index()].clone()
    }

    pub fn intern_priority(&mut self, priority: Priority) -> PriorityId {
        PriorityId(self.event_sets.priorities.insert_full(priority.into()).0 as u32)
    }

    /// The channel of an event that a script declares.
    pub fn channel(&self, event: Event) -> Option<ConstructorId> {
        self.dots[self.dots.of_event(event)].head
    }

    /// The event of a channel with no fields.
    pub fn channel_event(&mut self, channel: ConstructorId) -> Event {
        self.dots.event(self.dots.root(channel))
    }

    /// The events called `tock`, in whatever module.
    pub fn tocks(&mut self) -> Rc<[Event]> {
        if self.event_sets.tocks.is_none() {
            let channels: Vec<_> = self.program.channels().filter(|&id| self.program.is_tock(id)).collect();
            self.event_sets.tocks = Some(channels.into_iter().map(|channel| self.channel_event(channel)).collect());
        }
        self.event_sets.tocks.clone().unwrap_or_default()
    }

    pub fn tocks_in(&mut self, set: EventSet) -> Result<Vec<Event>> {
        let tocks = self.tocks();
        tocks
            .iter()
            .filter_map(|&tock| self.contains(set, tock).map(|holds| holds.then_some(tock)).transpose())
            .collect()
    }

    /// The channel named `tock` at the top level, if there is one and it has no fields.
    pub fn tock(&mut self) -> Option<Event> {
        let is_tock = |&id: &ConstructorId| self.program[id].name == "tock" && self.program[id].fields.is_empty();
        let channel = self.program.channels().filter(is_tock).last()?;
        Some(self.channel_event(channel))
    }
}
