//! The `json` and `framed_json` formats. Fields are in FDR's order, and flags are the integers 0 and 1.

use std::fmt::Display;

use serde::Serialize;

use super::behaviour::{self, EventNumbers};
use super::{NAME, RefinesView, errors, location, messages};
use crate::check::Verdict;
use crate::report::stream::{LazyArray, json_line, object};
use crate::report::{Answered, Checked, ScriptReport};

/// Writes the objects of one script. An event has the same number in all of them.
pub struct Json {
    pub view: RefinesView,
    pub events: EventNumbers,
}

impl Json {
    /// One line, with these of the report's results.
    pub fn object<'a>(&'a self, report: &'a ScriptReport, entries: &'a [Answered]) -> impl Display {
        let sources = &report.sources;
        let assertion = |entry: &'a Answered| {
            let Answered::Assertion(checked) = entry else { return None };
            let errors = errors(sources, entry);
            let decided = errors.is_empty().then(|| self.decided(checked));
            Some(object! { assertion_string: &checked.normal_text, errors: errors, #[serde(flatten)] decided: decided })
        };
        let print = |entry: &'a Answered| {
            let Answered::Print(printed) = entry else { return None };
            Some(object! {
                print_statement: &printed.text,
                location: location(sources, printed.span),
                errors: errors(sources, entry),
                #[serde(flatten)] success: printed.value.as_ref().ok().map(|value| object! { result: value }),
            })
        };
        json_line(object! {
            copyright_notice: NAME,
            license_type: "No licence key is needed",
            results: LazyArray::new(entries.iter().filter_map(assertion)),
            print_statement_results: LazyArray::new(entries.iter().filter_map(print)),
            file_name: &report.file,
            // It must follow the results, which fill it in as they are written.
            event_map: &self.events,
            warnings: messages(sources, &report.warnings),
            errors: messages(sources, &report.errors),
        })
    }

    fn decided<'a>(&'a self, checked: &'a Checked) -> impl Serialize {
        let statistics = checked.outcome.statistics;
        object! {
            is_negated: u8::from(checked.assertion.negated),
            result: u8::from(checked.outcome.verdict == Verdict::Passed),
            visited_states: statistics.states,
            visited_transitions: statistics.transitions,
            visited_plys: statistics.depth,
            counterexamples: Vec::from_iter(behaviour::divide(checked, self.view, &self.events)),
        }
    }
}
