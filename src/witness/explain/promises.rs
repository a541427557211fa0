//! The sentences for a run that breaks a formula: which promise is not kept, and what fairness would rule the run out.

use std::cmp::Reverse;

use super::summary::{listed, repetition};
use super::{Action, Breach, Counterexample, RunEnd, Step, Text};

/// A condition of fairness lists no more events than this.
const MOST_EVENTS: usize = 8;

pub fn summary(found: &Counterexample, breach: &Breach) -> String {
    let (promise, end) = (&breach.promise, found.when(&found.steps, found.end_time()));
    let before_last = found.when(&found.steps[..found.steps.len().saturating_sub(1)], found.end_time());
    let ending = match breach.end {
        RunEnd::Event => {
            let event = found.steps.last().map_or_else(String::new, |step| step.action.to_string());
            return format!("{before_last} the process can do {event}, which breaks `{promise}`.");
        }
        RunEnd::Deadlock => format!("{end} the process is deadlocked."),
        RunEnd::Termination => format!("{before_last} the process terminates."),
        RunEnd::Timelock => format!("Time stops at {}.{}", found.end_time(), found.stoppers()),
        RunEnd::Loop if found.timed => {
            format!("From time {} on the process can {}.", found.loop_time(), repetition(found))
        }
        RunEnd::Loop => format!("{} the process can {}.", found.at_loop(), repetition(found)),
    };
    let trigger =
        breach.trigger.and_then(|step| found.steps.get(step)).map_or_else(String::new, |step| match found.timed {
            true => format!("after {} at time {}, ", step.action, step.time),
            false => format!("after {}, ", step.action),
        });
    let advice = found.neglect().map_or_else(String::new, |neglect| neglect.sentence(found));
    format!("`{promise}` is not kept: {trigger}{}. {ending}{advice}", breach.lapse)
}

/// Some events that the loop never performs, though it could.
pub(crate) struct Neglect<'a> {
    events: Vec<&'a Text>,
    /// Whether every state of the loop offers them.
    is_constant: bool,
    /// The component that offers them and takes no part in the loop, if there is one.
    idler: Option<usize>,
}

impl Neglect<'_> {
    /// The condition under which the loop is unfair.
    pub fn condition(&self) -> String {
        let events = self.events.iter().map(|event| &***event).collect::<Vec<_>>().join(", ");
        let events = if self.events.len() == 1 { events } else { format!("{{{events}}}") };
        format!("{}({events})", if self.is_constant { "WF" } else { "SF" })
    }

    fn sentence(&self, found: &Counterexample) -> String {
        let (events, how) = (listed(&self.events, "or"), if self.is_constant { "always" } else { "again and again" });
        let fact = match self.idler.map(|idler| &found.components[idler].name) {
            Some(name) => format!("{name}, which is {how} ready for {events}"),
            None => format!("{events}, which is {how} on offer"),
        };
        format!(" That loop ignores {fact}; to rule it out, assume `{}`.", self.condition())
    }
}

impl Counterexample {
    /// That of the idle component which most likely bears on the promise, or else that of the whole process.
    pub(crate) fn neglect(&self) -> Option<Neglect<'_>> {
        let breach = self.fault.breach()?;
        let kinds = [(&breach.always_offered, true), (&breach.often_offered, false)];
        let of_idler = |idler: usize| {
            kinds.into_iter().find_map(|(ignored, is_constant)| {
                let own = ignored.iter().filter(|event| self.components[idler].offers.contains(event));
                let events: Vec<_> = own.take(MOST_EVENTS).collect();
                (!events.is_empty()).then_some(Neglect { events, is_constant, idler: Some(idler) })
            })
        };
        let is_named = |event: &Text| breach.awaited.contains(event);
        let idlers = self.idlers(breach.trigger).into_iter().filter_map(of_idler);
        idlers.min_by_key(|neglect| !neglect.events.iter().copied().any(is_named)).or_else(|| {
            let all =
                kinds.into_iter().flat_map(|(ignored, is_constant)| ignored.iter().map(move |it| (it, is_constant)));
            let (event, is_constant) = all.min_by_key(|(event, _)| !is_named(event))?;
            Some(Neglect { events: vec![event], is_constant, idler: None })
        })
    }

    /// The components that take no part in the loop. Those of the trigger come first, and then those that moved last.
    fn idlers(&self, trigger: Option<usize>) -> Vec<usize> {
        let mut last_moves = vec![None; self.components.len()];
        for (index, step) in self.steps.iter().enumerate().filter(|(_, step)| !matches!(step.action, Action::Delay(_)))
        {
            step.parts.iter().for_each(|part| last_moves[part.component] = Some(index));
        }
        let has_part = |step: &Step, component| step.parts.iter().any(|part| part.component == component);
        let has_asked = |component| trigger.is_some_and(|step| has_part(&self.steps[step], component));
        let mut idlers: Vec<usize> = (0..last_moves.len()).filter(|&it| last_moves[it] < self.loop_start).collect();
        idlers.sort_by_key(|&component| Reverse((has_asked(component), last_moves[component])));
        idlers
    }
}
