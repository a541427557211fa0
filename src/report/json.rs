//! Results for a program to read: one JSON object a script, on one line.

use std::fmt::Display;

use serde::Serialize;

use super::stream::{LazyArray, json_line};
use super::{Checked, Printed, ScriptReport, engine_name, verdict_name};
use crate::diagnostic::Diagnostic;
use crate::explain::{self, Action, Fault, Text};
use crate::source::Sources;

/// Rises when a field is removed or changes its meaning.
pub const VERSION: u32 = 1;

#[derive(Serialize)]
struct Script<'a> {
    version: u32,
    file: &'a str,
    errors: Vec<Message>,
    warnings: Vec<Message>,
    results: LazyArray<'a, Assertion<'a>>,
    prints: Vec<Print<'a>>,
}

#[derive(Serialize)]
struct Assertion<'a> {
    file: &'a str,
    line: usize,
    assertion: &'a str,
    negated: bool,
    model: &'a str,
    timed: bool,
    engine: &'a str,
    verdict: &'a str,
    reason: Option<&'a str>,
    errors: Vec<Message>,
    notes: &'a [String],
    visited_states: u64,
    visited_transitions: u64,
    depth: u64,
    seconds: f64,
    worst_latency: Option<i64>,
    counterexample: Option<Counterexample<'a>>,
}

#[derive(Serialize)]
struct Counterexample<'a> {
    kind: &'a str,
    summary: &'a str,
    location: Option<String>,
    trace: LazyArray<'a, &'a str>,
    end_time: i64,
    loop_start: Option<usize>,
    #[serde(flatten)]
    particulars: Particulars<'a>,
    steps: LazyArray<'a, Step<'a>>,
    components: LazyArray<'a, Component<'a>>,
}

/// What only some kinds of fault have.
#[derive(Default, Serialize)]
struct Particulars<'a> {
    event: Option<&'a str>,
    allows: Option<Vec<&'a str>>,
    offers: Option<Vec<&'a str>>,
    acceptances: Option<Vec<Vec<&'a str>>>,
    trigger: Option<usize>,
}

#[derive(Serialize)]
struct Step<'a> {
    time: i64,
    kind: &'a str,
    event: Option<&'a str>,
    delay: i64,
    components: Vec<&'a str>,
}

#[derive(Serialize)]
struct Component<'a> {
    name: &'a str,
    state: Option<&'a str>,
    offers: Vec<&'a str>,
}

#[derive(Serialize)]
struct Print<'a> {
    file: &'a str,
    line: usize,
    expression: &'a str,
    value: Option<&'a str>,
    errors: Vec<Message>,
}

/// An error or a warning.
#[derive(Serialize)]
struct Message {
    message: String,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    notes: Vec<String>,
}

pub fn render(report: &ScriptReport) -> impl Display {
    let sources = &report.sources;
    json_line(Script {
        version: VERSION,
        file: &report.file,
        errors: messages(sources, &report.errors),
        warnings: messages(sources, &report.warnings),
        results: LazyArray::new(report.assertions().map(|checked| assertion(sources, checked))),
        prints: report.prints().map(|printed| print(sources, printed)).collect(),
    })
}

fn assertion<'a>(sources: &'a Sources, checked: &'a Checked) -> Assertion<'a> {
    let outcome = &checked.outcome;
    Assertion {
        file: sources.file(outcome.span).name(),
        line: sources.start(outcome.span).line,
        assertion: &checked.text,
        negated: checked.assertion.negated,
        model: outcome.model,
        timed: outcome.timed,
        engine: engine_name(outcome.engine),
        verdict: verdict_name(outcome.verdict),
        reason: outcome.reason.as_deref(),
        errors: messages(sources, &outcome.errors),
        notes: &outcome.notes,
        visited_states: outcome.statistics.states,
        visited_transitions: outcome.statistics.transitions,
        depth: outcome.statistics.depth,
        seconds: outcome.elapsed.as_secs_f64(),
        worst_latency: outcome.worst_latency,
        counterexample: outcome.counterexample.as_ref().map(|found| counterexample(sources, found)),
    }
}

fn counterexample<'a>(sources: &Sources, found: &'a explain::Counterexample) -> Counterexample<'a> {
    let component = |component: &'a explain::Component| Component {
        name: &component.name,
        state: component.last_state.as_deref(),
        offers: texts(&component.offers),
    };
    Counterexample {
        kind: found.fault.kind(),
        summary: &found.summary,
        location: found.span.map(|span| sources.describe(span)),
        trace: LazyArray::new(found.trace()),
        end_time: found.end_time(),
        loop_start: found.loop_start,
        particulars: particulars(found),
        steps: LazyArray::new(found.steps.iter().map(|each| step(found, each))),
        components: LazyArray::new(found.components.iter().map(component)),
    }
}

fn particulars(found: &explain::Counterexample) -> Particulars<'_> {
    let event = found.offending_step().and_then(|step| found.steps[step].action.visible());
    let common = Particulars { event, ..Particulars::default() };
    match &found.fault {
        Fault::Trace { allows } => Particulars { allows: Some(texts(allows)), ..common },
        Fault::Refusal(refusal) | Fault::RefusalTrace(refusal) | Fault::TimewiseRefusal(refusal) => {
            let acceptances = refusal.acceptances.iter().map(|events| texts(events)).collect();
            Particulars { offers: Some(texts(&refusal.offers)), acceptances: Some(acceptances), ..common }
        }
        Fault::Revival(state) | Fault::Nondeterminism(state) | Fault::RefusedEvent(state) => {
            Particulars { offers: Some(texts(&state.offers)), event: Some(&state.event), ..common }
        }
        Fault::MissingEvent { event } => Particulars { event: Some(event), ..common },
        Fault::LateResponse { trigger, .. } | Fault::NoResponse { trigger } => {
            Particulars { trigger: Some(*trigger), ..common }
        }
        Fault::Divergence | Fault::Deadlock | Fault::Termination | Fault::Silence | Fault::Timelock | Fault::Zeno => {
            common
        }
    }
}

fn step<'a>(found: &'a explain::Counterexample, step: &'a explain::Step) -> Step<'a> {
    let (kind, event) = match &step.action {
        Action::Visible(_) | Action::Termination => ("visible", step.action.visible()),
        Action::Hidden(event) => ("hidden", Some(&**event)),
        Action::Internal(_) => ("internal", None),
        Action::Delay(_) => ("delay", None),
    };
    let components = step.parts.iter().map(|part| found.components[part.component].name.as_str()).collect();
    Step { time: step.time, kind, event, delay: step.end_time() - step.time, components }
}

fn texts(events: &[Text]) -> Vec<&str> {
    events.iter().map(|event| &**event).collect()
}

fn print<'a>(sources: &'a Sources, printed: &'a Printed) -> Print<'a> {
    Print {
        file: sources.file(printed.span).name(),
        line: sources.start(printed.span).line,
        expression: &printed.text,
        value: printed.value.as_deref().ok(),
        errors: messages(sources, printed.value.as_ref().err()),
    }
}

fn messages<'a>(sources: &Sources, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<Message> {
    let message = |diagnostic: &Diagnostic| {
        let span = diagnostic.span();
        let labels = diagnostic.labels.iter().map(|label| &label.message).filter(|words| !words.is_empty());
        Message {
            message: diagnostic.message.clone(),
            file: span.map(|span| sources.file(span).name().to_owned()),
            line: span.map(|span| sources.start(span).line),
            column: span.map(|span| sources.start(span).column),
            notes: labels.chain(&diagnostic.notes).cloned().collect(),
        }
    };
    diagnostics.into_iter().map(message).collect()
}
