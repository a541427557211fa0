//! The questions that are about traces, as monitors for the zone engine.

use hashbrown::HashMap;

use crate::check::normaliser::Normaliser;
use crate::check::question::{Comparison, Goal, Question};
use crate::eval::{EventSet, Result, Term};
use crate::event::Event;
use crate::machine::{Machine, Yield};
use crate::process::Semantics;
use crate::zone::{Monitor, Reaction};

/// The state of a response's monitor while one is pending.
const PENDING: u32 = 1;

pub struct Watcher {
    pub kind: Kind,
    /// First those of `kind`, and then the hidden ones.
    sets: Vec<EventSet>,
    own_sets: usize,
    /// For each event that the machine has shown, the last of the sets that holds it.
    classes: HashMap<Event, Option<usize>>,
    rules_seen: usize,
}

pub enum Kind {
    Idle,
    /// Refinement of `RUN` or `CHAOS`, whose set may be too large to list.
    Confined(EventSet),
    /// Its state is a node of the normal form.
    Refinement(Box<Normaliser>),
    /// Its state is the number of events that have happened. The last raises the alarm.
    Trace(Vec<Event>),
    /// The sets are the triggers and the responses.
    Response {
        bound: i64,
    },
}

impl Watcher {
    /// The events of `hidden` are not seen.
    pub fn new(semantics: &mut Semantics, question: &Question, hidden: &[EventSet]) -> Result<Watcher> {
        let (kind, mut sets) = match question.goal {
            Goal::Refinement(side, _) => {
                let (term, reading) = question.language.unwrap_or((side.term, side.reading));
                let term = semantics.settle(term, reading)?;
                if let Term::Run(set) | Term::Chaos(set) = *semantics.evaluator.term(term) {
                    (Kind::Confined(set), vec![set])
                } else {
                    let normaliser = Normaliser::new(semantics, term, reading, Comparison::TimewiseTraces, false)?;
                    (Kind::Refinement(Box::new(normaliser)), Vec::new())
                }
            }
            Goal::HasTrace { ref trace, .. } => (Kind::Trace(trace.clone()), Vec::new()),
            Goal::BoundedResponse { triggers, responses, bound } => {
                (Kind::Response { bound }, vec![triggers, responses])
            }
            _ => (Kind::Idle, Vec::new()),
        };
        let own_sets = sets.len();
        sets.extend(hidden);
        Ok(Watcher { kind, sets, own_sets, classes: HashMap::new(), rules_seen: 0 })
    }

    /// The events that the machine has shown and that the monitor's own first set holds.
    pub fn first_class(&self) -> impl Iterator<Item = Event> {
        self.classes.iter().filter(|(_, class)| **class == Some(0)).map(|(&event, _)| event)
    }
}

impl Monitor for Watcher {
    fn prepare(&mut self, semantics: &mut Semantics, machine: &Machine, at: u32) -> Result<()> {
        if let Kind::Refinement(normaliser) = &mut self.kind {
            normaliser.expand(semantics, at)?;
        }
        for rule in machine.rules.rules[self.rules_seen..].iter().filter(|_| !self.sets.is_empty()) {
            let Yield::Transition(event) = rule.yields else { continue };
            let holders = self.sets.iter().map(|&set| semantics.evaluator.contains(set, event));
            self.classes.insert(event, holders.collect::<Result<Vec<bool>>>()?.iter().rposition(|&holds| holds));
        }
        self.rules_seen = machine.rules.rules.len();
        Ok(())
    }

    fn react(&self, at: u32, event: Event) -> Reaction {
        match (&self.kind, self.classes.get(&event).copied().flatten()) {
            (_, Some(class)) if class >= self.own_sets => Reaction::Become(at),
            (Kind::Confined(_), None) => Reaction::Alarm,
            (Kind::Refinement(normaliser), _) => {
                normaliser.node(at).and_then(|node| node.after(event)).map_or(Reaction::Alarm, Reaction::Become)
            }
            (Kind::Trace(trace), _) => match trace[at as usize..] {
                [last] if last == event => Reaction::Alarm,
                [next, ..] if next == event => Reaction::Become(at + 1),
                _ => Reaction::Ignore,
            },
            (Kind::Response { .. }, Some(class)) => Reaction::Become(if class == 0 { PENDING } else { 0 }),
            _ => Reaction::Become(at),
        }
    }

    fn stopwatch(&self, at: u32) -> Option<i64> {
        if let (Kind::Response { bound }, PENDING) = (&self.kind, at) { Some(*bound) } else { None }
    }
}
