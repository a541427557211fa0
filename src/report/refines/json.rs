//! The `json` and `framed_json` formats. Fields are in FDR's order, and flags are the integers 0 and 1.

use std::fmt::Display;

use serde::Serialize;

use super::behaviour::{self, Counterexample, Events};
use super::{NAME, View, errors, location, messages};
use crate::check::Verdict;
use crate::report::stream::{LazyArray, json_line};
use crate::report::{Checked, Entry, ScriptReport};

#[derive(Serialize)]
struct File<'a> {
    copyright_notice: &'a str,
    license_type: &'a str,
    results: LazyArray<'a, Assertion<'a>>,
    print_statement_results: Vec<Print<'a>>,
    file_name: &'a str,
    /// It must follow the results, which fill it in as they are written.
    event_map: &'a Events,
    warnings: Vec<String>,
    errors: Vec<String>,
}

#[derive(Serialize)]
struct Assertion<'a> {
    assertion_string: &'a str,
    errors: Vec<String>,
    #[serde(flatten)]
    decided: Option<Decided<'a>>,
}

#[derive(Serialize)]
struct Decided<'a> {
    is_negated: u8,
    result: u8,
    visited_states: u64,
    visited_transitions: u64,
    visited_plys: u64,
    counterexamples: Vec<Counterexample<'a>>,
}

#[derive(Serialize)]
struct Print<'a> {
    print_statement: &'a str,
    location: String,
    errors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a str>,
}

/// Writes the objects of one script. An event has the same number in all of them.
pub struct Json {
    view: View,
    events: Events,
}

impl Json {
    pub fn new(view: View) -> Json {
        Json { view, events: Events::default() }
    }

    /// One line, with these of the report's results.
    pub fn object<'a>(&'a self, report: &'a ScriptReport, entries: &'a [Entry]) -> impl Display {
        let sources = &report.sources;
        let assertion = |entry: &'a Entry| {
            let Entry::Assertion(checked) = entry else { return None };
            let errors = errors(sources, entry);
            let decided = errors.is_empty().then(|| self.decided(checked));
            Some(Assertion { assertion_string: &checked.text, errors, decided })
        };
        let print = |entry: &'a Entry| {
            let Entry::Print(printed) = entry else { return None };
            let (location, errors) = (location(sources, printed.span), errors(sources, entry));
            Some(Print { print_statement: &printed.text, location, errors, result: printed.value.as_deref().ok() })
        };
        json_line(File {
            copyright_notice: NAME,
            license_type: "No licence key is needed",
            results: LazyArray::new(entries.iter().filter_map(assertion)),
            print_statement_results: entries.iter().filter_map(print).collect(),
            file_name: &report.file,
            event_map: &self.events,
            warnings: messages(sources, &report.warnings),
            errors: messages(sources, &report.errors),
        })
    }

    fn decided<'a>(&'a self, checked: &'a Checked) -> Decided<'a> {
        let statistics = checked.outcome.statistics;
        Decided {
            is_negated: checked.assertion.negated.into(),
            result: (checked.outcome.verdict == Verdict::Passed).into(),
            visited_states: statistics.states,
            visited_transitions: statistics.transitions,
            visited_plys: statistics.depth,
            counterexamples: Vec::from_iter(behaviour::divide(checked, self.view, &self.events)),
        }
    }
}
