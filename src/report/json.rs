//! Results for a program to read: one JSON object a script, on one line.

use std::collections::BTreeMap;
use std::fmt::Display;

use indexmap::IndexMap;
use serde::Serialize;

use super::stream::{LazyArray, json_line, object};
use super::{Checked, Printed, ScriptReport, verdict_name};
use crate::check::{Coverage, CoverageGap, SiteKind};
use crate::diagnostic::Diagnostic;
use crate::source::Sources;
use crate::witness::explain::{Action, Bearing, Component, Counterexample, Fault, Internal, Step};

/// Rises when a field is removed or changes its meaning.
pub const VERSION: u32 = 1;

pub fn render(report: &ScriptReport) -> impl Display {
    let sources = &report.sources;
    json_line(object! {
        version: VERSION,
        file: &report.file,
        overrides: values(report.settings()),
        errors: messages(sources, &report.errors),
        warnings: messages(sources, &report.warnings),
        results: LazyArray::new(report.assertions().map(|checked| assertion(sources, checked))),
        prints: LazyArray::new(report.prints().map(|printed| print(sources, printed))),
    })
}

fn assertion<'a>(sources: &'a Sources, checked: &'a Checked) -> impl Serialize {
    let outcome = &checked.outcome;
    object! {
        file: sources.file(outcome.span).name(),
        line: sources.start(outcome.span).line,
        assertion: &checked.text,
        negated: checked.assertion.negated,
        model: outcome.model,
        timed: outcome.timed,
        engine: outcome.searcher().0,
        verdict: verdict_name(outcome.verdict),
        reason: &outcome.reason,
        errors: messages(sources, &outcome.errors),
        notes: Vec::from_iter(checked.notes()),
        visited_states: outcome.statistics.states,
        visited_transitions: outcome.statistics.transitions,
        represented_states: &outcome.represented_states,
        depth: outcome.statistics.depth,
        seconds: outcome.elapsed.as_secs_f64(),
        worst_latency: outcome.worst_latency,
        any: &outcome.open.names,
        fails_at: outcome.open.fails_at.as_ref().map(|values| BTreeMap::from_iter(outcome.open.names.iter().zip(values))),
        condition: &outcome.open.condition,
        counterexample: outcome.counterexample.as_ref().map(|found| counterexample(sources, found)),
        coverage: outcome.coverage.as_ref().map(|measured| coverage(sources, measured)),
    }
}

fn coverage<'a>(sources: &'a Sources, coverage: &'a Coverage) -> impl Serialize {
    let share = |kind| object! { taken: coverage.share(kind).taken, total: coverage.share(kind).total };
    let gap = |&CoverageGap { kind, span }: &CoverageGap| {
        let (start, end) = (sources.start(span), sources.end(span));
        object! {
            kind: <&str>::from(kind),
            file: sources.file(span).name(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            text: sources.snippet(span),
        }
    };
    let gaps = |is_wanted: bool| Vec::from_iter(coverage.gaps.iter().filter(|_| is_wanted).map(gap));
    object! {
        complete: coverage.reason.is_none(),
        reason: &coverage.reason,
        engine: coverage.engine.description().name,
        visited_states: coverage.states,
        events: share(SiteKind::Event),
        branches: share(SiteKind::Branch),
        timeouts: share(SiteKind::Timeout),
        never_taken: gaps(coverage.reason.is_none()),
        not_seen: gaps(coverage.reason.is_some()),
    }
}

fn counterexample<'a>(sources: &Sources, found: &'a Counterexample) -> impl Serialize {
    let component = |component: &'a Component| {
        object! { name: &component.name, state: &component.last_state, offers: &component.offers }
    };
    let offending = || found.steps[found.offending_step()?].action.visible();
    object! {
        kind: found.fault.kind(),
        summary: &found.summary,
        location: found.span.map(|span| sources.describe(span)),
        trace: LazyArray::new(found.trace()),
        end_time: found.end_time(),
        loop_start: found.loop_start,
        event: found.fault.event().map(|event| &**event).or_else(offending),
        allows: if let Fault::Trace { allows } = &found.fault { Some(allows) } else { None },
        offers: found.fault.offers(),
        acceptances: found.fault.refusal().map(|refusal| &refusal.acceptances),
        trigger: found.fault.trigger(),
        promise: found.fault.breach().map(|breach| &breach.promise),
        fairness: found.neglect().map(|neglect| neglect.condition()),
        steps: LazyArray::new(found.steps.iter().map(|each| step(found, each))),
        components: LazyArray::new(found.components.iter().map(component)),
    }
}

fn step(found: &Counterexample, step: &Step) -> impl Serialize {
    let (kind, event) = (<&str>::from(&step.action), step.action.name());
    let components = Vec::from_iter(step.parts.iter().map(|part| &found.components[part.component].name));
    let pick = match (&step.action, &step.range) {
        (&Action::Internal(Internal::Duration(delay)), Some(range)) => {
            Some(object! { delay: delay, least: *range.start(), most: *range.end() })
        }
        _ => None,
    };
    let matters = match step.bearing {
        Bearing::Decisive => Some(true),
        Bearing::Incidental => Some(false),
        Bearing::Unknown | Bearing::Repeat => None,
    };
    object! {
        time: step.time,
        kind: kind,
        event: event,
        delay: step.end_time() - step.time,
        components: components,
        pick: pick,
        matters: matters,
    }
}

fn print(sources: &Sources, printed: &Printed) -> impl Serialize {
    object! {
        file: sources.file(printed.span).name(),
        line: sources.start(printed.span).line,
        expression: &printed.text,
        value: printed.value.as_deref().ok(),
        errors: messages(sources, printed.value.as_ref().err()),
    }
}

fn messages<'a>(sources: &Sources, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> impl Serialize {
    let message = |diagnostic: &'a Diagnostic| {
        let span = diagnostic.span();
        object! {
            message: &diagnostic.message,
            file: span.map(|span| sources.file(span).name()),
            line: span.map(|span| sources.start(span).line),
            column: span.map(|span| sources.start(span).column),
            notes: Vec::from_iter(diagnostic.details()),
        }
    };
    Vec::from_iter(diagnostics.into_iter().map(message))
}

/// An object from names to values, in which an integer is a number and anything else is its text.
pub(super) fn values<'a>(
    settings: impl Iterator<Item = (&'a String, &'a String)>,
) -> IndexMap<&'a String, serde_json::Value> {
    let value = |text: &str| text.parse::<i64>().map_or_else(|_| text.into(), serde_json::Value::from);
    settings.map(|(name, text)| (name, value(text))).collect()
}
