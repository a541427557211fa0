//! A counterexample as the data from which `chart.js` draws it. The types are stated there.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::diagnostic::harmless;
use crate::explain::summary::set;
use crate::explain::{Action, Component, Counterexample, Step};
use crate::report::counterexample::{is_routine, remark};
use crate::source::{Sources, Span};

/// The lines of source that are kept on each side of an event.
const CONTEXT: usize = 12;
/// A line of source is cut after this many characters.
const LINE_LENGTH: usize = 400;

struct Teller<'a> {
    told: &'a Counterexample,
    sources: &'a Sources,
    /// Each is written once, and referred to by its index.
    spans: IndexSet<Span>,
    states: IndexSet<&'a str>,
}

pub fn tell(told: &Counterexample, sources: &Sources) -> Value {
    let mut teller = Teller { told, sources, spans: IndexSet::new(), states: IndexSet::new() };
    let components: Vec<Value> = told.components.iter().map(|component| teller.component(component)).collect();
    let steps: Vec<Value> = told.steps.iter().enumerate().map(|(index, step)| teller.step(index, step)).collect();
    json!({
        "timed": told.timed,
        "endTime": told.end_time().to_string(),
        "loopStart": told.loop_start,
        "offending": told.offending_step(),
        "place": teller.span(told.span),
        "components": components,
        "steps": steps,
        "states": Vec::from_iter(teller.states.iter().map(|state| harmless(state))),
        "places": Vec::from_iter(teller.spans.iter().map(|&span| teller.place(span))),
        "files": teller.files(),
    })
}

impl<'a> Teller<'a> {
    fn span(&mut self, span: Option<Span>) -> Option<usize> {
        span.map(|span| self.spans.insert_full(span).0)
    }

    fn state(&mut self, state: Option<&'a str>) -> Option<usize> {
        state.map(|state| self.states.insert_full(state).0)
    }

    fn component(&mut self, component: &'a Component) -> Value {
        let notes = self.told.remarks(component).into_iter();
        json!({
            "name": harmless(&component.name),
            "first": self.state(component.first_state.as_deref()),
            "notes": Vec::from_iter(notes.map(|note| harmless(&note).into_owned())),
            "places": Vec::from_iter(component.waits.iter().filter_map(|wait| self.span(wait.span))),
        })
    }

    /// Times are text, since JavaScript's numbers have fewer bits than a clock.
    fn step(&mut self, index: usize, step: &'a Step) -> Value {
        let kind = match step.action {
            Action::Visible(_) | Action::Termination => "visible",
            Action::Hidden(_) => "hidden",
            Action::Internal(_) if is_routine(self.told, index) => "routine",
            Action::Internal(_) => "internal",
            Action::Delay(_) => "delay",
        };
        let offering = step.offers.iter().map(|offers| format!(", offering {}", set(offers)));
        let changes = step.changes.iter().map(|change| (change.component, self.state(change.state.as_deref())));
        json!({
            "changes": Vec::from_iter(changes),
            "kind": kind,
            "time": step.end_time().to_string(),
            "label": harmless(&(step.action.to_string() + &offering.collect::<String>())),
            "remark": remark(self.told, index),
            "parts": Vec::from_iter(step.parts.iter().map(|part| part.component)),
            "places": Vec::from_iter(step.parts.iter().filter_map(|part| self.span(part.span))),
        })
    }

    /// Columns count characters from 0, and the end is that of the first line at most.
    fn place(&self, span: Span) -> Value {
        let (start, end) = (self.sources.start(span), self.sources.end(span));
        let until = if end.line == start.line { end.column - 1 } else { LINE_LENGTH };
        json!({ "file": self.sources.file_index(span), "line": start.line, "from": start.column - 1, "until": until })
    }

    /// Only the lines near events, so that a page grows with the run and not with the script.
    fn files(&self) -> Value {
        let mut excerpts: BTreeMap<usize, BTreeMap<usize, String>> = BTreeMap::new();
        for &span in &self.spans {
            let (file, middle) = (self.sources.file(span), self.sources.start(span).line);
            let lines = excerpts.entry(self.sources.file_index(span)).or_default();
            for number in middle.saturating_sub(CONTEXT).max(1)..=middle + CONTEXT {
                let line = &file.text()[file.line_range(number - 1)];
                if !line.is_empty() {
                    let shown = |c: char| if c.is_control() && c != '\t' { '?' } else { c };
                    lines
                        .entry(number)
                        .or_insert_with(|| line.trim_end().chars().take(LINE_LENGTH).map(shown).collect());
                }
            }
        }
        let file = |(index, lines): (usize, _)| {
            (index.to_string(), json!({ "name": harmless(self.sources.files()[index].name()), "lines": lines }))
        };
        Value::Object(excerpts.into_iter().map(file).collect())
    }
}
