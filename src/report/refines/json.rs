//! The `json` and `framed_json` formats. Fields are in FDR's order, and flags are the integers 0 and 1.

use std::collections::BTreeMap;

use serde::Serialize;

use super::behaviour::{self, Counterexample, EventId, Events};
use super::{NAME, View, errors, location, messages};
use crate::check::Verdict;
use crate::report::{Checked, Entry, ScriptReport, json};

#[derive(Serialize)]
struct File<'a> {
    copyright_notice: &'a str,
    license_type: &'a str,
    results: Vec<Assertion<'a>>,
    print_statement_results: Vec<Print<'a>>,
    file_name: &'a str,
    event_map: BTreeMap<EventId, &'a str>,
    warnings: Vec<String>,
    errors: Vec<String>,
}

#[derive(Serialize)]
struct Assertion<'a> {
    assertion_string: &'a str,
    errors: Vec<String>,
    #[serde(flatten)]
    decided: Option<Decided>,
}

#[derive(Serialize)]
struct Decided {
    is_negated: u8,
    result: u8,
    visited_states: u64,
    visited_transitions: u64,
    visited_plys: u64,
    counterexamples: Vec<Counterexample>,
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
#[derive(Debug)]
pub struct Json {
    view: View,
    events: Events,
}

impl Json {
    pub fn new(view: View) -> Json {
        Json { view, events: Events::default() }
    }

    /// One line, with these of the report's results.
    pub fn object(&mut self, report: &ScriptReport, entries: &[Entry]) -> String {
        let sources = &report.sources;
        let (mut results, mut print_statement_results) = (Vec::new(), Vec::new());
        self.events.used.clear();
        for entry in entries {
            let errors = errors(sources, entry);
            match entry {
                Entry::Assertion(checked) => {
                    let decided = errors.is_empty().then(|| self.decided(checked));
                    results.push(Assertion { assertion_string: &checked.text, errors, decided });
                }
                Entry::Print(printed) => print_statement_results.push(Print {
                    print_statement: &printed.text,
                    location: location(sources, printed.span),
                    errors,
                    result: printed.value.as_deref().ok(),
                }),
            }
        }
        json::line(&File {
            copyright_notice: NAME,
            license_type: "No licence key is needed",
            results,
            print_statement_results,
            file_name: &report.file,
            event_map: self.events.used.iter().map(|&id| (id, self.events.name(id))).collect(),
            warnings: messages(sources, &report.warnings),
            errors: messages(sources, &report.errors),
        })
    }

    fn decided(&mut self, checked: &Checked) -> Decided {
        let statistics = checked.outcome.statistics;
        Decided {
            is_negated: checked.assertion.negated.into(),
            result: (checked.outcome.verdict == Verdict::Passed).into(),
            visited_states: statistics.states,
            visited_transitions: statistics.transitions,
            visited_plys: statistics.depth,
            counterexamples: Vec::from_iter(behaviour::divide(checked, self.view, &mut self.events)),
        }
    }
}
