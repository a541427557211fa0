//! A counterexample as the data from which `chart.js` draws it. The types are stated there.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use crate::diagnostic::harmless;
use crate::report::ScriptReport;
use crate::report::counterexample::{is_routine, remark};
use crate::report::stream::{LazyArray, object};
use crate::source::{Sources, Span};
use crate::witness::explain::abridge::abridged;
use crate::witness::explain::summary::set;
use crate::witness::explain::{Component, Counterexample, Step};

/// The lines of source that are kept on each side of an event.
const CONTEXT: usize = 12;
/// A line of source is cut after this many characters.
const LINE_LENGTH: usize = 400;
/// The name of a lane has about this many characters at most.
const LANE_LENGTH: usize = 20;

pub struct ChartData<'a> {
    found: &'a Counterexample,
    report: &'a ScriptReport,
    sources: &'a Sources,
    /// Each is written once, and referred to by its index.
    spans: IndexSet<Span>,
    states: IndexSet<&'a str>,
}

impl<'a> ChartData<'a> {
    pub fn new(found: &'a Counterexample, report: &'a ScriptReport) -> Self {
        let (components, steps) = (found.components.iter(), found.steps.iter());
        let waits = components.clone().flat_map(|component| &component.waits).map(|wait| wait.span);
        let parts = steps.clone().flat_map(|step| &step.parts).map(|part| part.span);
        let changes = steps.flat_map(|step| &step.changes).map(|change| &change.state);
        let states = components.map(|component| &component.first_state).chain(changes).filter_map(Option::as_deref);
        ChartData {
            found,
            report,
            sources: &report.sources,
            spans: waits.chain(parts).chain([found.span]).flatten().collect(),
            states: states.collect(),
        }
    }

    pub fn data(&self) -> impl Serialize {
        let found = self.found;
        let names = found.components.iter().map(|component| harmless(&component.name)).collect_vec();
        object! {
            timed: found.timed,
            #[serde(rename = "endTime")] end_time: found.end_time().to_string(),
            #[serde(rename = "loopStart")] loop_start: found.loop_start,
            offending: found.offending_step(),
            place: self.span(found.span),
            components: LazyArray::new(found.components.iter().map(|component| self.component(component))),
            lanes: abridged(&names, LANE_LENGTH),
            steps: LazyArray::new(found.steps.iter().enumerate().map(|(index, step)| self.step(index, step))),
            states: LazyArray::new(self.states.iter().map(|state| harmless(state))),
            places: LazyArray::new(self.spans.iter().map(|&span| self.place(span))),
            files: self.files(),
        }
    }

    fn span(&self, span: Option<Span>) -> Option<usize> {
        self.spans.get_index_of(&span?)
    }

    fn state(&self, state: Option<&str>) -> Option<usize> {
        self.states.get_index_of(state?)
    }

    fn component(&self, component: &Component) -> impl Serialize {
        let notes = self.found.remarks(component).into_iter();
        object! {
            name: harmless(&component.name),
            first: self.state(component.first_state.as_deref()),
            notes: Vec::from_iter(notes.map(|note| harmless(&note).into_owned())),
            places: Vec::from_iter(component.waits.iter().filter_map(|wait| self.span(wait.span)).unique()),
        }
    }

    /// Times are text, since JavaScript's numbers have fewer bits than a clock.
    fn step(&self, index: usize, step: &Step) -> impl Serialize {
        let kind = if is_routine(self.found, index) { "routine" } else { (&step.action).into() };
        let offering = step.offers.iter().map(|offers| format!(", offering {}", set(offers)));
        let changes = step.changes.iter().map(|change| (change.component, self.state(change.state.as_deref())));
        object! {
            changes: Vec::from_iter(changes),
            kind: kind,
            time: step.end_time().to_string(),
            label: harmless(&(step.label() + &offering.collect::<String>())).into_owned(),
            remark: remark(self.found, index),
            parts: Vec::from_iter(step.parts.iter().map(|part| part.component)),
            places: Vec::from_iter(step.parts.iter().filter_map(|part| self.span(part.span))),
        }
    }

    /// Columns count characters from 0, and the end is that of the first line at most.
    fn place(&self, span: Span) -> impl Serialize {
        let (start, end) = (self.sources.start(span), self.sources.end(span));
        let until = if end.line == start.line { end.column - 1 } else { LINE_LENGTH };
        object! { file: self.sources.file_index(span), line: start.line, from: start.column - 1, until: until }
    }

    /// Only the lines near events, so that a page grows with the run and not with the script.
    fn files(&self) -> impl Serialize {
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
        let file = |(index, lines): (usize, BTreeMap<usize, String>)| {
            let file = &self.sources.files()[index];
            let replacement =
                |&line: &usize| Some((line, harmless(&self.report.replacement_on(file, line)?).into_owned()));
            let replaced = BTreeMap::from_iter(lines.keys().filter_map(replacement));
            (index, object! { name: harmless(file.name()), lines: lines, replaced: replaced })
        };
        BTreeMap::from_iter(excerpts.into_iter().map(file))
    }
}
