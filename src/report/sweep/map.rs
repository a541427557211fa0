//! A sweep in a terminal: a list for one constant, a map for two, and a map for each value of any others.

use std::time::Duration;

use super::{Point, Subject, Sweep, label_stride, one_line, settings, widest};
use crate::check::Verdict;
use crate::diagnostic::{Colour, harmless};
use crate::report::text::counts;
use crate::report::words::{BOLD, DIM, counted, duration, padding, paint, verdict_style, verdict_word};
use crate::report::{Tally, verdict_name};

/// A map wider than this has narrow columns, and labels on only some of them.
const WIDTH: usize = 100;
/// How many errors and limits are spelt out.
const PROBLEMS: usize = 5;

pub fn map(sweep: &Sweep, colour: Colour, elapsed: Duration) -> String {
    let body = if sweep.values.len() == 1 { runs(sweep, colour) } else { planes(sweep, colour) };
    let (tally, points) = (sweep.tally(), counted(sweep.points.len() as u64, "point"));
    let summary = format!("{points}: {} in {}\n", counts(tally, colour), duration(elapsed));
    let problems = problems(&sweep.subject.swept, sweep.points.iter(), colour);
    let parts = [heading(&sweep.subject, colour), body, by_assertion(sweep, colour), problems, summary];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub(super) fn heading(subject: &Subject, colour: Colour) -> String {
    format!("{}\n{}\n", paint(colour, BOLD, &subject.title()), paint(colour, DIM, &subject.subtitle()))
}

pub(super) fn symbol(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "✓",
        Verdict::Failed => "×",
        Verdict::Inconclusive => "?",
        Verdict::Error => "!",
    }
}

/// A line for each stretch of values with one verdict.
fn runs(sweep: &Sweep, colour: Colour) -> String {
    let runs: Vec<_> = sweep.points.chunk_by(|left, right| left.verdict == right.verdict).collect();
    let values = |run: &&[Point]| match run {
        [first, second, _, .., last] => format!("{}, {}, ..., {}", first.values[0], second.values[0], last.values[0]),
        _ => run.iter().map(|point| point.values[0].as_str()).collect::<Vec<_>>().join(", "),
    };
    let labels: Vec<_> = runs.iter().map(values).collect();
    let width = widest(&labels);
    let line = |(label, run): (&String, &&[Point])| {
        let setting = format!("{} = {label}{}", sweep.subject.swept[0], padding(label, width));
        format!("  {}  {}\n", harmless(&setting), verdict_word(run[0].verdict, colour))
    };
    labels.iter().zip(&runs).map(line).collect()
}

fn planes(sweep: &Sweep, colour: Colour) -> String {
    let (across, up) = (&sweep.values[0], &sweep.values[1]);
    let count = sweep.points.len() / (across.len() * up.len());
    let mut text = String::new();
    for plane in 0..count {
        if count > 1 {
            let others = settings(sweep.subject.swept.iter().zip(&sweep.points[plane].values).skip(2));
            text += &format!("{}\n", paint(colour, BOLD, &others));
        }
        let verdict = |x: usize, y: usize| sweep.points[(x * up.len() + y) * count + plane].verdict;
        text += &(grid(sweep, verdict, colour) + "\n");
    }
    let key =
        |verdict| format!("  {} {}", paint(colour, verdict_style(verdict), symbol(verdict)), verdict_name(verdict));
    text.extend(sweep.tally().given().map(key));
    text + "\n"
}

fn grid(sweep: &Sweep, verdict: impl Fn(usize, usize) -> Verdict, colour: Colour) -> String {
    let (names, across, up) = (&sweep.subject.swept, &sweep.values[0], &sweep.values[1]);
    let (margin, label) = (widest(up) + 2, widest(across) + 1);
    let columns = across.len();
    let cell = [label, 2].into_iter().find(|cell| margin + cell * columns <= WIDTH).unwrap_or(1);
    let mut text = format!("  {}\n", harmless(&names[1]));
    for (y, value) in up.iter().enumerate().rev() {
        let mark = |x| paint(colour, verdict_style(verdict(x, y)), &format!("{:cell$}", symbol(verdict(x, y))));
        let row: String = (0..columns).map(mark).collect();
        text += &format!("{}{} │ {}\n", padding(value, margin), harmless(value), row.trim_end());
    }
    let stride = label_stride(label, cell);
    let span = stride * cell;
    let ticks: String = (0..columns * cell).map(|at| if at % span == 0 && stride > 1 { '┬' } else { '─' }).collect();
    let labels: String = across.iter().step_by(stride).map(|value| value.clone() + &padding(value, span)).collect();
    text + &harmless(&format!("{:margin$} └─{ticks} {}\n{:margin$}   {}\n", "", names[0], "", labels.trim_end()))
}

/// With several assertions, the map alone does not say which of them failed.
fn by_assertion(sweep: &Sweep, colour: Colour) -> String {
    let line = |(index, (line, text)): (usize, &(usize, String))| {
        let tally: Tally = sweep.points.iter().map(|point| point.verdict_on(index)).collect();
        format!("  line {line}: {}\n      {}\n", harmless(&one_line(text)), counts(tally, colour))
    };
    match &sweep.subject.assertions[..] {
        [_] => String::new(),
        several => several.iter().enumerate().map(line).collect(),
    }
}

/// The first few errors and limits, errors first.
pub(super) fn problems<'a>(names: &[String], points: impl Iterator<Item = &'a Point>, colour: Colour) -> String {
    let mut points: Vec<_> = points.filter_map(|point| Some((point, point.problem.as_ref()?))).collect();
    points.sort_by_key(|(point, _)| point.verdict != Verdict::Error);
    let line = |(point, problem): &(&Point, &String)| {
        let verdict = if point.verdict == Verdict::Error { Verdict::Error } else { Verdict::Inconclusive };
        let rest = format!("at {}: {problem}", settings(names.iter().zip(&point.values)));
        format!("  {} {}\n", verdict_word(verdict, colour), harmless(&rest))
    };
    let text: String = points.iter().take(PROBLEMS).map(line).collect();
    match points.len().saturating_sub(PROBLEMS) {
        0 => text,
        more => format!("{text}  and {more} more, which --format csv lists\n"),
    }
}
