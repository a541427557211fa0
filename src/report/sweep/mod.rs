//! The results of a sweep, as plain data and in each format.

mod bisection;
mod data;
mod latency;
mod map;
mod plot;

pub use bisection::{Bisection, Boundary};
pub use data::{csv, json};
pub use map::map;
pub use plot::plot;

use std::time::Duration;

use self::latency::Latency;
use super::region::RegionPlot;
use super::words::{brief, counted, settings, widest};
use super::{ScriptReport, Tally};
use crate::check::Verdict;
use crate::limits::Limit;

/// What is checked at each point.
#[derive(Clone, Debug)]
pub struct Subject {
    pub file: String,
    /// The line and the text of each.
    pub assertions: Vec<(usize, String)>,
    /// The positions among those of the bounded responses.
    pub responses: Vec<usize>,
    /// The names of the constants that are varied.
    pub swept: Vec<String>,
    /// The constants that are replaced, but not varied.
    pub fixed: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Sweep {
    pub subject: Subject,
    /// The values of each swept constant, as CSP_M. There is at least one such constant.
    pub values: Vec<Vec<String>>,
    /// One for each combination of values, with the last constant varying fastest.
    pub points: Vec<Point>,
    /// What is derived for all values, if an assertion leaves just the two swept constants open.
    pub region: Option<RegionPlot>,
}

/// What came of one choice of values.
#[derive(Clone, Debug)]
pub struct Point {
    /// For each swept constant, the position of its value here among all its values.
    pub indices: Vec<usize>,
    pub values: Vec<String>,
    /// On all the assertions together.
    pub verdict: Verdict,
    /// On each of them. Empty if none was checked.
    verdicts: Vec<Verdict>,
    /// For each of them too.
    latencies: Vec<Option<Latency>>,
    /// The first error, or else the first limit that was reached.
    pub problem: Option<String>,
    pub states: u64,
    pub elapsed: Duration,
}

impl Point {
    /// A point stays like this if Ctrl-C comes before its turn.
    pub fn unvisited(indices: Vec<usize>, values: Vec<String>) -> Point {
        let (verdict, problem) = (Verdict::Inconclusive, Some(Limit::Interrupt.to_string()));
        Point {
            indices,
            values,
            verdict,
            verdicts: Vec::new(),
            latencies: Vec::new(),
            problem,
            states: 0,
            elapsed: Duration::ZERO,
        }
    }

    pub fn record(&mut self, report: &ScriptReport) {
        let outcomes = || report.assertions().map(|checked| &checked.outcome);
        let error = report.errors.iter().chain(outcomes().flat_map(|outcome| &outcome.errors)).next();
        let limit = || outcomes().find_map(|outcome| outcome.reason.clone());
        self.verdict = report.tally().verdict();
        self.verdicts = outcomes().map(|outcome| outcome.verdict).collect();
        self.latencies = outcomes().map(Latency::of).collect();
        self.problem = error.map(|error| brief(&report.sources, error)).or_else(limit);
        self.states = outcomes().map(|outcome| outcome.statistics.states).sum();
        self.elapsed = report.elapsed();
    }

    /// The verdict on one of [`Subject::assertions`].
    pub fn verdict_on(&self, assertion: usize) -> Verdict {
        self.verdicts.get(assertion).copied().unwrap_or(self.verdict)
    }

    fn latency_on(&self, assertion: usize) -> Option<Latency> {
        self.latencies.get(assertion).copied().flatten()
    }
}

impl Sweep {
    pub fn tally(&self) -> Tally {
        self.points.iter().map(|point| point.verdict).collect()
    }

    /// Those that are known, of one of [`Subject::responses`].
    fn latencies(&self, response: usize) -> impl Iterator<Item = Latency> {
        self.points.iter().filter_map(move |point| point.latency_on(response))
    }

    /// The characters of the widest of them, as a cell shows it.
    fn latency_length(&self, response: usize) -> usize {
        self.latencies(response).filter_map(Latency::units).max().map_or(1, |most| most.to_string().len())
    }
}

impl Subject {
    /// What is checked, on one line.
    fn title(&self) -> String {
        match &self.assertions[..] {
            [] => "All assertions".into(),
            [(_, text)] => one_line(text),
            all => format!("All {}", counted(all.len() as u64, "assertion")),
        }
    }

    /// Where it is written, and the fixed constants.
    fn subtitle(&self) -> String {
        let line = if let [(line, _)] = &self.assertions[..] { format!(":{line}") } else { String::new() };
        let fixed = settings(self.fixed.iter().map(|(name, value)| (name, value)));
        format!("{}{line}{}{fixed}", self.file, if fixed.is_empty() { "" } else { " with " })
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The least of 1, 2, 5, 10, 20, ... by which to step through cells so that labels `label` wide do not meet.
pub(super) fn label_stride(label: usize, cell: usize) -> usize {
    let strides = (0..).flat_map(|power| [1, 2, 5].map(|digit| 10_usize.saturating_pow(power).saturating_mul(digit)));
    strides
        .into_iter()
        .find(|stride| stride.saturating_mul(cell) >= label)
        .expect("the last stride is the greatest number")
}
