//! The `plain` and `colour` formats.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::RefinesView;
use super::behaviour::{self, Behaviour, Behaviours, Ending, EventId, EventNumbers, NO_EVENT};
use crate::check::Verdict;
use crate::diagnostic::{Colour, harmless};
use crate::limits::resident_bytes;
use crate::report::stream::{indented, printable};
use crate::report::words::{grouped, indent};
use crate::report::{Answered, Checked};

#[derive(Clone, Copy, Debug)]
pub struct Plain {
    pub view: RefinesView,
    pub colour: Colour,
    /// Whether `Log:` has anything under it.
    pub log: bool,
}

impl Plain {
    /// Errors are not part of it: they go to another stream.
    pub fn entry(&self, entry: &Answered) -> impl Display {
        fmt::from_fn(move |f| match entry {
            Answered::Assertion(checked) if self.view.brief => {
                writeln!(f, "{}: {}", harmless(&checked.normal_text), self.verdict(checked.outcome.verdict))
            }
            Answered::Assertion(checked) => self.assertion(f, checked),
            Answered::Print(printed) => {
                writeln!(f, "{}: {}", harmless(&printed.text), harmless(printed.value.as_deref().unwrap_or("Error")))
            }
        })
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

    fn assertion(&self, f: &mut Formatter, checked: &Checked) -> fmt::Result {
        let outcome = &checked.outcome;
        let figures = format!(
            "Visited States: {}\nVisited Transitions: {}\nVisited Plys: {}\nEstimated Total Storage: {}MB\n",
            grouped(outcome.statistics.states),
            grouped(outcome.statistics.transitions),
            grouped(outcome.statistics.depth),
            grouped(resident_bytes() / 1_000_000),
        );
        // Without a log, FDR puts the result where the log would be.
        let log = match self.log {
            true => indent(&harmless(&[&outcome.notes[..], &["Finished".into()]].concat().join("\n")), 8),
            false => " ".repeat(4),
        };
        let (text, verdict) = (harmless(&checked.normal_text), self.verdict(outcome.verdict));
        write!(f, "{text}:\n    Log:\n{log}    Result: {verdict}\n{}", indented(figures, 8))?;
        let events = EventNumbers::default();
        let Some(found) = behaviour::divide(checked, self.view, &events) else { return Ok(()) };
        write!(f, "{}", indented(printable(fmt::from_fn(|f| counterexample(f, &found, &events))), 8))
    }
}

fn counterexample(f: &mut Formatter, found: &Behaviours, events: &EventNumbers) -> fmt::Result {
    section(f, format!("Counterexample ({} Counterexample)", found.kind), |f| {
        let mut heading = "Machine Debug:";
        if let Some(behaviour) = &found.specification_behaviour {
            section(f, "Specification Debug:", |f| lines(f, behaviour, events))?;
            heading = "Implementation Debug:";
        }
        section(f, heading, |f| machine(f, &found.implementation_behaviour, events))
    })
}

fn machine(f: &mut Formatter, behaviour: &Behaviour, events: &EventNumbers) -> fmt::Result {
    let kind = match behaviour.ending {
        Ending::Trace { .. } => "Trace",
        Ending::MinAcceptance { .. } => "Failure",
        Ending::Loop { .. } => "Loop",
    };
    section(f, format!("{} ({kind} Behaviour):", behaviour.machine_name), |f| lines(f, behaviour, events))
}

fn lines<'a>(f: &mut Formatter, behaviour: &'a Behaviour, events: &EventNumbers) -> fmt::Result {
    let list = |ids: &'a [EventId]| ids.iter().filter(|&&id| id != NO_EVENT).map(|&id| events.name(id)).format(", ");
    writeln!(f, "Trace: <{}>", list(&behaviour.trace))?;
    if let Some(revealed) = &behaviour.revealed_trace {
        writeln!(f, "Unhidden trace: <{}>", list(revealed))?;
    }
    match &behaviour.ending {
        Ending::Trace { error_event: NO_EVENT } => {}
        Ending::Trace { error_event } => writeln!(f, "Error Event: {}", events.name(*error_event))?,
        Ending::MinAcceptance { acceptance } => writeln!(f, "Min Acceptance: {{{}}}", list(acceptance))?,
        Ending::Loop { loop_start } => writeln!(f, "Repeats: <{}>", list(&behaviour.trace[*loop_start..]))?,
    }
    if let Some(initials) = &behaviour.initials {
        writeln!(f, "Available Events: {{{}}}", list(initials))?;
    }
    if let Some(acceptances) = &behaviour.acceptances {
        let sets = acceptances.iter().map(|set| format!("{{{}}}", list(set)));
        writeln!(f, "Min Acceptances: {{{}}}", sets.format(", "))?;
    }
    let Some(children) = &behaviour.child_behaviours else { return Ok(()) };
    section(f, "Component Behaviours:", |f| children.take().try_for_each(|child| machine(f, &child, events)))
}

fn section(f: &mut Formatter, heading: impl Display, body: impl Fn(&mut Formatter) -> fmt::Result) -> fmt::Result {
    write!(f, "{heading}\n{}", indented(fmt::from_fn(body), 4))
}
