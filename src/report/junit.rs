//! Results for a CI system: JUnit XML, with a test suite for each script and a test case for each assertion.
//!
//! An inconclusive check is an `error` and not `skipped`, which CI systems show as success.

use std::time::Duration;

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::markup::is_barred;
use super::words::settings;
use super::{Checked, ScriptReport, counterexample, coverage};
use crate::check::Verdict;
use crate::diagnostic::{Colour, Diagnostic};
use crate::source::{Sources, Span};

/// The text of a counterexample is folded to a few hundred lines, so this report is small enough to build whole.
pub fn render(reports: &[ScriptReport]) -> String {
    let mut all = Report::new("tcsp");
    all.set_time(reports.iter().map(ScriptReport::elapsed).sum()).add_test_suites(reports.iter().map(suite));
    all.to_string().expect("writing to memory succeeds")
}

fn suite(report: &ScriptReport) -> TestSuite {
    let (sources, mut suite) = (&report.sources, TestSuite::new(legal(&report.file)));
    suite.add_properties(report.settings().map(|(name, value)| (legal(&format!("-D {name}")), legal(value))));
    // Few CI systems show properties, so each case says the same.
    let with = (!report.overrides.is_empty()).then(|| format!("with {}", settings(report.settings())));
    let mut add = |name: &str, span: Option<Span>, time, status, notes: &[String]| {
        let notes = [with.as_slice(), notes].concat();
        let mut case = TestCase::new(legal(name), status);
        case.set_classname(legal(&report.file)).set_time(time);
        if let Some(span) = span {
            case.extra.insert("file".into(), legal(sources.file(span).name()).into());
            case.extra.insert("line".into(), sources.start(span).line.to_string().into());
        }
        case.system_out = (!notes.is_empty()).then(|| legal(&notes.join("\n")).into());
        suite.add_test_case(case);
    };
    if !report.errors.is_empty() {
        add("load", None, Duration::ZERO, errors(sources, &report.errors), &[]);
    }
    for checked @ Checked { text, outcome, .. } in report.assertions() {
        let status = match outcome.verdict {
            Verdict::Passed => TestCaseStatus::success(),
            Verdict::Failed => {
                let found =
                    outcome.counterexample.as_ref().map(|found| counterexample::render(found, sources, Colour::Plain));
                problem(
                    NonSuccessKind::Failure,
                    "failed",
                    "the assertion does not hold",
                    &found.unwrap_or_else(|| checked.notes().join("\n")),
                )
            }
            Verdict::Inconclusive => {
                problem(NonSuccessKind::Error, "inconclusive", outcome.reason.as_deref().unwrap_or(""), "")
            }
            Verdict::Error => errors(sources, &outcome.errors),
        };
        let notes = checked.notes().map(String::from).chain(coverage::render(outcome, sources, Colour::Plain));
        add(text, Some(outcome.span), outcome.elapsed, status, &notes.collect_vec());
    }
    for printed in report.prints() {
        if let Err(fault) = &printed.value {
            let status = errors(sources, std::slice::from_ref(fault));
            add(&format!("print {}", printed.text), Some(printed.span), Duration::ZERO, status, &[]);
        }
    }
    suite.set_time(report.elapsed());
    suite
}

fn errors(sources: &Sources, errors: &[Diagnostic]) -> TestCaseStatus {
    let details: String = errors.iter().map(|error| error.render(sources, Colour::Plain)).collect();
    problem(NonSuccessKind::Error, "error", errors.first().map_or("", |error| &error.message), &details)
}

fn problem(element: NonSuccessKind, kind: &str, message: &str, details: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(element);
    status.set_type(kind).set_message(legal(message)).set_description(legal(details));
    status
}

/// `quick_junit` lets through some characters that XML cannot hold, and drops tabs and whatever follows an escape.
fn legal(text: &str) -> String {
    text.replace(is_barred, "\u{fffd}").replace('\t', " ")
}
