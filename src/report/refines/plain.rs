//! The `plain` and `colour` formats.

use super::View;
use super::behaviour::{self, Behaviour, Counterexample, Ending, EventId, Events, Kind, NO_EVENT};
use crate::check::Verdict;
use crate::diagnostic::{Colour, harmless};
use crate::limits::resident_bytes;
use crate::report::words::{grouped, indent};
use crate::report::{Checked, Entry};

#[derive(Clone, Copy, Debug)]
pub struct Plain {
    pub view: View,
    pub colour: Colour,
    /// Whether `Log:` has anything under it.
    pub log: bool,
}

impl Plain {
    /// Errors are not part of it: they go to another stream.
    pub fn entry(&self, entry: &Entry) -> String {
        match entry {
            Entry::Assertion(checked) if self.view.brief => {
                format!("{}: {}\n", harmless(&checked.text), self.verdict(checked.outcome.verdict))
            }
            Entry::Assertion(checked) => self.assertion(checked),
            Entry::Print(printed) => {
                harmless(&format!("{}: {}\n", printed.text, printed.value.as_deref().unwrap_or("Error"))).into_owned()
            }
        }
    }

    fn verdict(&self, verdict: Verdict) -> String {
        let (word, code) = match verdict {
            Verdict::Passed => ("Passed", 32),
            Verdict::Failed => ("Failed", 31),
            Verdict::Inconclusive => ("Inconclusive", 33),
            Verdict::Error => ("Error", 31),
        };
        if self.colour == Colour::Ansi { format!("\x1b[{code}m{word}\x1b[m") } else { word.to_owned() }
    }

    fn assertion(&self, checked: &Checked) -> String {
        let outcome = &checked.outcome;
        let mut body = format!(
            "Visited States: {}\nVisited Transitions: {}\nVisited Plys: {}\nEstimated Total Storage: {}MB\n",
            grouped(outcome.statistics.states),
            grouped(outcome.statistics.transitions),
            grouped(outcome.statistics.depth),
            grouped(resident_bytes() / 1_000_000),
        );
        let mut events = Events::default();
        if let Some(found) = behaviour::divide(checked, self.view, &mut events) {
            body += &counterexample(&found, &events);
        }
        // Without a log, FDR puts the result where the log would be.
        let log = match self.log {
            true => indent(&harmless(&[&outcome.notes[..], &["Finished".into()]].concat().join("\n")), 8),
            false => " ".repeat(4),
        };
        let (text, verdict) = (harmless(&checked.text), self.verdict(outcome.verdict));
        format!("{text}:\n    Log:\n{log}    Result: {verdict}\n{}", indent(&harmless(&body), 8))
    }
}

fn counterexample(found: &Counterexample, events: &Events) -> String {
    let kind = match found.kind {
        Kind::Trace => "Trace",
        Kind::Failure => "Failure",
        Kind::RefinementDivergence | Kind::Divergence => "Divergence",
        Kind::Deadlock => "Deadlock",
        Kind::Determinism => "Determinism",
    };
    let implementation = machine(&found.implementation_behaviour, events);
    let sides = match &found.specification_behaviour {
        Some(behaviour) => {
            section("Specification Debug:", &lines(behaviour, events))
                + &section("Implementation Debug:", &implementation)
        }
        None => section("Machine Debug:", &implementation),
    };
    section(&format!("Counterexample ({kind} Counterexample)"), &sides)
}

fn machine(behaviour: &Behaviour, events: &Events) -> String {
    let kind = match behaviour.ending {
        Ending::Trace { .. } => "Trace",
        Ending::MinAcceptance { .. } => "Failure",
        Ending::Loop { .. } => "Loop",
    };
    section(&format!("{} ({kind} Behaviour):", behaviour.machine_name), &lines(behaviour, events))
}

fn lines(behaviour: &Behaviour, events: &Events) -> String {
    let list = |ids: &[EventId]| {
        ids.iter().filter(|&&id| id != NO_EVENT).map(|&id| events.name(id)).collect::<Vec<_>>().join(", ")
    };
    let mut text = format!("Trace: <{}>\n", list(&behaviour.trace));
    if let Some(revealed) = &behaviour.revealed_trace {
        text += &format!("Unhidden trace: <{}>\n", list(revealed));
    }
    text += &match &behaviour.ending {
        Ending::Trace { error_event: NO_EVENT } => String::new(),
        Ending::Trace { error_event } => format!("Error Event: {}\n", events.name(*error_event)),
        Ending::MinAcceptance { acceptance } => format!("Min Acceptance: {{{}}}\n", list(acceptance)),
        Ending::Loop { loop_start } => format!("Repeats: <{}>\n", list(&behaviour.trace[*loop_start..])),
    };
    if let Some(initials) = &behaviour.initials {
        text += &format!("Available Events: {{{}}}\n", list(initials));
    }
    if let Some(acceptances) = &behaviour.acceptances {
        let sets: Vec<_> = acceptances.iter().map(|set| format!("{{{}}}", list(set))).collect();
        text += &format!("Min Acceptances: {{{}}}\n", sets.join(", "));
    }
    if let Some(children) = &behaviour.child_behaviours {
        let machines: String = children.iter().map(|child| machine(child, events)).collect();
        text += &section("Component Behaviours:", &machines);
    }
    text
}

fn section(heading: &str, body: &str) -> String {
    format!("{heading}\n{}", indent(body, 4))
}
