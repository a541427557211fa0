//! Results for a CI system: JUnit XML, with a test suite for each script and a test case for each assertion.
//!
//! An inconclusive check is an `error` and not `skipped`, which CI systems show as success.

use std::time::Duration;

use super::markup::escape;
use super::{Checked, ScriptReport, Tally, counterexample};
use crate::check::Verdict;
use crate::diagnostic::{Colour, Diagnostic};
use crate::source::{Sources, Span};

pub fn render(reports: &[ScriptReport]) -> String {
    let tally = reports.iter().map(ScriptReport::tally).sum();
    let totals = totals(tally, reports.iter().map(ScriptReport::elapsed).sum());
    let suites: String = reports.iter().map(suite).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tcsp\" {totals}>\n{suites}</testsuites>\n")
}

fn totals(tally: Tally, time: Duration) -> String {
    let (tests, failures, errors) = (tally.total(), tally.failed, tally.errors + tally.inconclusive);
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{:.3}""#, time.as_secs_f64())
}

fn suite(report: &ScriptReport) -> String {
    let sources = &report.sources;
    let mut cases = String::new();
    if !report.errors.is_empty() {
        cases += &case(report, "load", None, Duration::ZERO, &errors(sources, &report.errors));
    }
    for Checked { text, outcome, .. } in report.assertions() {
        let found = outcome.counterexample.as_ref();
        let body = match outcome.verdict {
            Verdict::Passed => String::new(),
            Verdict::Failed => {
                let explanation = found.map(|found| counterexample::render(found, sources, Colour::Plain));
                problem("failure", "failed", "the assertion does not hold", &explanation.unwrap_or_default())
            }
            Verdict::Inconclusive => problem("error", "inconclusive", outcome.reason.as_deref().unwrap_or(""), ""),
            Verdict::Error => errors(sources, &outcome.errors),
        };
        cases += &case(report, text, Some(outcome.span), outcome.elapsed, &(body + &notes(&outcome.notes)));
    }
    for printed in report.prints() {
        if let Err(fault) = &printed.value {
            let body = errors(sources, std::slice::from_ref(fault));
            cases += &case(report, &format!("print {}", printed.text), Some(printed.span), Duration::ZERO, &body);
        }
    }
    let totals = totals(report.tally(), report.elapsed());
    format!("  <testsuite name=\"{}\" {totals}>\n{cases}  </testsuite>\n", escape(&report.file))
}

fn case(report: &ScriptReport, name: &str, span: Option<Span>, time: Duration, body: &str) -> String {
    let place = span.map_or(String::new(), |span| {
        format!(r#" file="{}" line="{}""#, escape(report.sources.file(span).name()), report.sources.start(span).line)
    });
    let (name, class, time) = (escape(name), escape(&report.file), time.as_secs_f64());
    let start = format!(r#"    <testcase name="{name}" classname="{class}"{place} time="{time:.3}""#);
    if body.is_empty() { format!("{start}/>\n") } else { format!("{start}>\n{body}    </testcase>\n") }
}

fn errors(sources: &Sources, errors: &[Diagnostic]) -> String {
    let details: String = errors.iter().map(|error| error.render(sources, Colour::Plain)).collect();
    problem("error", "error", errors.first().map_or("", |error| &error.message), &details)
}

fn problem(element: &str, kind: &str, message: &str, details: &str) -> String {
    format!("      <{element} type=\"{kind}\" message=\"{}\">{}</{element}>\n", escape(message), escape(details))
}

fn notes(notes: &[String]) -> String {
    match notes {
        [] => String::new(),
        _ => format!("      <system-out>{}</system-out>\n", escape(&notes.join("\n"))),
    }
}
