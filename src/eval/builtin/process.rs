//! The built-in functions that give processes.

use std::collections::{BTreeMap, BTreeSet};

use crate::eval::Evaluator;
use crate::eval::code::{CodeFor, Invocation};
use crate::eval::error::{EvalError, Fallible};
use crate::eval::value::Value;
use crate::event::Event;
use crate::names::Builtin::{self, *};
use crate::term::{Compression, EventSet, Operator, Priority, Term, TermId};

/// The compression that a function of one process stands for.
pub fn compression(builtin: Builtin) -> Option<Compression> {
    Some(match builtin {
        Sbisim => Compression::StrongBisimulation,
        Dbisim => Compression::DelayBisimulation,
        Wbisim => Compression::WeakBisimulation,
        TauLoopFactor => Compression::TauLoopFactor,
        Diamond => Compression::Diamond,
        Normal | Normalise | LazyNorm => Compression::Normal,
        Explicate => Compression::Explicate,
        LazyEnumerate => Compression::LazyEnumerate,
        ModelCompress => Compression::ModelCompress,
        Chase | ChaseNoCache => Compression::Chase,
        Deter => Compression::Deter,
        _ => return None,
    })
}

impl Evaluator {
    pub(super) fn process_builtin(&mut self, invocation: Invocation, arguments: &[Value]) -> Fallible<TermId> {
        let (Invocation { builtin, tock, .. }, first) = (invocation, &arguments[0]);
        let events = |this: &mut Self, set: &Value| this.as_event_set(set, Some(this.program[invocation.site].span));
        if matches!(builtin, Run | Chaos) {
            self.check_members(first)?;
        }
        let term = match builtin {
            Run => Term::Run(events(self, first)?),
            Chaos => Term::Chaos(events(self, first)?),
            Wait => {
                let skip = self.intern(Term::Skip(tock));
                return self.wait(first, skip, tock);
            }
            WaitBetween if arguments.iter().any(Value::is_linear) => {
                Term::WaitBetween { lo: self.as_open_delay(first)?, hi: self.as_open_delay(&arguments[1])?, tock }
            }
            WaitBetween => match (self.as_int(first)?, self.as_int(&arguments[1])?) {
                (lo, hi) if 0 <= lo && lo <= hi => Term::WaitBetween { lo, hi, tock },
                (lo, hi) => return Err(EvalError::script(format!("WAIT_BETWEEN({lo}, {hi}) needs 0 <= lo <= hi"))),
            },
            Urgent => {
                let operator = Operator::Urgent(events(self, first)?, tock);
                return self.as_process(&arguments[1]).map(|process| self.operator(operator, &[process]));
            }
            Buffer | WeakBuffer | SignalBuffer => return self.buffer(invocation, arguments),
            Loop => {
                let code = self.code(CodeFor::Loop(invocation));
                return self.suspend_with(code, arguments);
            }
            TraceWatchdog | FailureWatchdog => {
                let watchdog =
                    if builtin == TraceWatchdog { Compression::TraceWatchdog } else { Compression::FailureWatchdog };
                Term::Compress(
                    watchdog(events(self, &arguments[1])?, self.as_event(&arguments[2])?),
                    self.as_process(first)?,
                )
            }
            _ => match compression(builtin) {
                Some(compression) => Term::Compress(compression, self.as_process(first)?),
                None => return self.prioritise(invocation, arguments),
            },
        };
        Ok(self.intern(term))
    }

    fn prioritise(&mut self, invocation: Invocation, arguments: &[Value]) -> Fallible<TermId> {
        let priority = match &arguments[1..] {
            [] => {
                let missing = || EvalError::script("`timed_priority` needs a channel `tock` with no fields");
                let tock = invocation.tock.or_else(|| self.tock()).ok_or_else(missing)?;
                Priority::Levels(Box::new([self.set_of(&[]), self.set_of(&[tock])]))
            }
            [events, order, maximal] => self.partial_order_priority(events, order, maximal)?,
            [levels, ..] => Priority::Levels(self.levels(invocation, levels)?),
        };
        let (priority, process) = (self.intern_priority(priority), self.as_process(&arguments[0])?);
        Ok(self.operator(Operator::Prioritise(priority), &[process]))
    }

    fn levels(&mut self, invocation: Invocation, levels: &Value) -> Fallible<Box<[EventSet]>> {
        let (levels, span) = (self.elements(levels)?, self.program[invocation.site].span);
        if levels.is_empty() {
            return Err(EvalError::script("`prioritise` needs at least one set of events"));
        }
        levels.iter().map(|level| self.force(level).and_then(|set| self.as_event_set(&set, Some(span)))).collect()
    }

    fn partial_order_priority(&mut self, events: &Value, order: &Value, maximal: &Value) -> Fallible<Priority> {
        let mut directly_above: BTreeMap<Event, Vec<Event>> =
            self.list_events(events)?.into_iter().map(|event| (event, Vec::new())).collect();
        let maximal: BTreeSet<Event> = self.list_events(maximal)?.into_iter().collect();
        let pairs = self.event_pairs(order)?;
        let refuse = |this: &Self, event, problem| {
            EvalError::script(format!("in `prioritisepo`, {} {problem}", this.event_name(event)))
        };
        if let Some(stray) = pairs.iter().flatten().chain(&maximal).find(|event| !directly_above.contains_key(event)) {
            return Err(refuse(self, *stray, "is not among the events to be ordered"));
        }
        for [high, low] in pairs {
            directly_above.entry(low).or_default().push(high);
        }
        let mut blocked = Vec::new();
        for &event in directly_above.keys() {
            let above = all_above(&directly_above, event);
            self.reserve(above.len(), "an order of priority")?;
            match maximal.contains(&event) {
                _ if above.contains(&event) => return Err(refuse(self, event, "is above itself")),
                true if !above.is_empty() => {
                    return Err(refuse(self, event, "is given as maximal, but is below another event"));
                }
                true => {}
                false => blocked.push((event, above.into_iter().collect())),
            }
        }
        Ok(Priority::Order(blocked.into()))
    }

    pub(super) fn event_pairs(&mut self, set: &Value) -> Fallible<Vec<[Event; 2]>> {
        self.as_pairs(set)?
            .iter()
            .map(|[a, b]| Ok([self.as_mentioned_event(a)?, self.as_mentioned_event(b)?]))
            .collect()
    }
}

fn all_above(directly_above: &BTreeMap<Event, Vec<Event>>, event: Event) -> BTreeSet<Event> {
    let (mut above, mut waiting) = (BTreeSet::new(), vec![event]);
    while let Some(next) = waiting.pop() {
        waiting.extend(directly_above[&next].iter().filter(|&&higher| above.insert(higher)));
    }
    above
}
