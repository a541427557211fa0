//! A sweep for other programs: CSV and JSON.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::Serialize;

use super::{Latency, Point, Subject, Sweep, one_line};
use crate::diagnostic::harmless;
use crate::report::json::{VERSION, values};
use crate::report::stream::{LazyArray, json_line, object};
use crate::report::verdict_name;

/// A row for each point. With several assertions, each has a column of its own. Then each bounded response has one,
/// and each fixed constant.
pub fn csv(sweep: &Sweep) -> impl Display {
    let assertions = if sweep.subject.assertions.len() > 1 { &sweep.subject.assertions[..] } else { &[] };
    let mut header = sweep.subject.swept.clone();
    header.extend(["verdict", "visited_states", "seconds", "problem"].map(String::from));
    header.extend(assertions.iter().map(|(line, text)| format!("line {line}: {}", one_line(text))));
    let responses = &sweep.subject.responses;
    header.extend(responses.iter().map(|&response| sweep.subject.latency_column(response)));
    let row = move |point: &Point| {
        let mut row = point.values.clone();
        let seconds = format!("{:.6}", point.elapsed.as_secs_f64());
        let problem = point.problem.clone().unwrap_or_default();
        row.extend([verdict_name(point.verdict).into(), point.states.to_string(), seconds, problem]);
        row.extend((0..assertions.len()).map(|index| verdict_name(point.verdict_on(index)).into()));
        row.extend(responses.iter().map(|&response| Latency::cell(point.latency_on(response))));
        row
    };
    spreadsheet(&sweep.subject, header, &sweep.points, row)
}

/// The header, and a row of the same length for each item, each followed by the fixed constants.
pub(super) fn spreadsheet<T>(
    subject: &Subject,
    header: Vec<String>,
    items: &[T],
    row: impl Fn(&T) -> Vec<String>,
) -> impl Display {
    fmt::from_fn(move |f| {
        let (names, values): (Vec<_>, Vec<_>) = subject.fixed.iter().cloned().unzip();
        let rows = items.iter().map(|item| [row(item), values.clone()].concat());
        [[header.clone(), names].concat()].into_iter().chain(rows).try_for_each(|cells| {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(cells.iter().map(|cell| inert(cell).into_owned())).or(Err(fmt::Error))?;
            f.write_str(&String::from_utf8_lossy(&writer.into_inner().or(Err(fmt::Error))?))
        })
    })
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(cell: &str) -> Cow<'_, str> {
    match cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<i64>().is_err() {
        true => format!("'{}", harmless(cell)).into(),
        false => harmless(cell),
    }
}

pub fn json(sweep: &Sweep) -> impl Display {
    let points = LazyArray::new(sweep.points.iter().map(|each| point(&sweep.subject, each)));
    json_line(object! { #[serde(flatten)] head: head(&sweep.subject), points: points })
}

/// The fields with which the JSON of a sweep and of a bisection both start.
pub(super) fn head(subject: &Subject) -> impl Serialize {
    object! {
        version: VERSION,
        file: &subject.file,
        assertions: Vec::from_iter(subject.assertions.iter().map(|(line, text)| object! { line: line, assertion: text })),
        constants: &subject.swept,
        fixed: values(subject.fixed.iter().map(|(name, value)| (name, value))),
    }
}

pub(super) fn point<'a>(subject: &'a Subject, point: &'a Point) -> impl Serialize {
    object! {
        values: values(subject.swept.iter().zip(&point.values)),
        verdict: verdict_name(point.verdict),
        verdicts: Vec::from_iter((0..subject.assertions.len()).map(|index| verdict_name(point.verdict_on(index)))),
        worst_latency: if let [only] = subject.responses[..] { point.latency_on(only) } else { None },
        worst_latencies: Vec::from_iter((0..subject.assertions.len()).map(|index| point.latency_on(index))),
        problem: &point.problem,
        visited_states: point.states,
        seconds: point.elapsed.as_secs_f64(),
    }
}
