//! Where the verdict changes along one constant.

use std::fmt::Display;
use std::time::Duration;

use super::data::{self, spreadsheet};
use super::map::{heading, problems};
use super::{Latency, Point, Subject, settings};
use crate::check::Verdict;
use crate::diagnostic::{Colour, harmless};
use crate::report::stream::{LazyArray, json_line, object};
use crate::report::words::{counted, duration, verdict_word};
use crate::report::{Tally, verdict_name};

#[derive(Clone, Debug)]
pub struct Bisection {
    pub subject: Subject,
    /// The index of the swept constant that was halved.
    pub along: usize,
    /// One for each combination of the others.
    pub boundaries: Vec<Boundary>,
    /// How many points it took.
    pub checked: usize,
}

/// The two nearest points with different verdicts, or the two ends if those do not differ.
#[derive(Clone, Debug)]
pub struct Boundary {
    pub low: Point,
    pub high: Point,
    /// A point between them that neither passed nor failed, and so ended the search.
    pub obstacle: Option<Point>,
}

impl Boundary {
    pub fn changes(&self) -> bool {
        self.low.verdict != self.high.verdict
    }

    /// A point that neither passed nor failed, if there is one.
    pub fn undecided(&self) -> Option<&Point> {
        let points = [&self.low, &self.high].into_iter().chain(&self.obstacle);
        let undecided = points.filter(|point| matches!(point.verdict, Verdict::Inconclusive | Verdict::Error));
        undecided.min_by_key(|point| point.verdict != Verdict::Error)
    }

    fn result(&self) -> &'static str {
        match self.undecided() {
            Some(point) => verdict_name(point.verdict),
            None if self.changes() => "found",
            None => "no change",
        }
    }
}

impl Bisection {
    /// On the search, not on the assertions: it has passed if it found a change, and met no error or limit.
    pub fn verdict(&self) -> Verdict {
        let undecided: Tally = self.undecided().map(|point| point.verdict).collect();
        match undecided.total() {
            0 if self.boundaries.iter().any(Boundary::changes) => Verdict::Passed,
            0 => Verdict::Failed,
            _ => undecided.verdict(),
        }
    }

    fn undecided(&self) -> impl Iterator<Item = &Point> {
        self.boundaries.iter().filter_map(Boundary::undecided)
    }

    /// The items for every constant but the one that was halved.
    fn others<'a>(&self, items: &'a [String]) -> impl Iterator<Item = &'a String> + use<'a> {
        items[..self.along].iter().chain(&items[self.along + 1..])
    }

    pub fn text(&self, colour: Colour, elapsed: Duration) -> String {
        let lines: String = self.boundaries.iter().map(|boundary| self.sentence(boundary, colour)).collect();
        let problems = problems(&self.subject.swept, self.undecided(), colour);
        let (points, time) = (counted(self.checked as u64, "point"), duration(elapsed));
        let summary = format!("{points} checked in {time}; the values that were skipped may have either verdict\n");
        format!("{}\n{lines}{problems}\n{summary}", heading(&self.subject, colour))
    }

    fn sentence(&self, boundary: &Boundary, colour: Colour) -> String {
        let side = |point: &Point| {
            let setting = format!("{} = {}", self.subject.swept[self.along], point.values[self.along]);
            let latency = self.subject.latency_phrase(point).map_or(String::new(), |phrase| format!(" ({phrase})"));
            format!("{} at {}{latency}", verdict_word(point.verdict, colour), harmless(&setting))
        };
        let others = settings(self.others(&self.subject.swept).zip(self.others(&boundary.low.values)));
        let remark = match boundary.undecided() {
            Some(_) => " (the search stopped here)",
            None if boundary.changes() => "",
            None => " (no change found)",
        };
        let colon = if others.is_empty() { "" } else { ": " };
        format!("  {}{colon}{}, {}{remark}\n", harmless(&others), side(&boundary.low), side(&boundary.high))
    }

    pub fn csv(&self) -> impl Display {
        let name = &self.subject.swept[self.along];
        let columns =
            ["result", &format!("low {name}"), "low verdict", &format!("high {name}"), "high verdict", "problem"];
        let mut header: Vec<_> = self.others(&self.subject.swept).cloned().chain(columns.map(String::from)).collect();
        for &response in &self.subject.responses {
            header.extend(["low", "high"].map(|side| format!("{side} {}", self.subject.latency_column(response))));
        }
        let row = |boundary: &Boundary| {
            let mut row: Vec<_> = self.others(&boundary.low.values).cloned().collect();
            row.push(boundary.result().into());
            for point in [&boundary.low, &boundary.high] {
                row.extend([point.values[self.along].clone(), verdict_name(point.verdict).into()]);
            }
            row.push(boundary.undecided().and_then(|point| point.problem.clone()).unwrap_or_default());
            for &response in &self.subject.responses {
                row.extend([&boundary.low, &boundary.high].map(|point| Latency::cell(point.latency_on(response))));
            }
            row
        };
        spreadsheet(&self.subject, header, &self.boundaries, row)
    }

    pub fn json(&self) -> impl Display {
        let point = |point| data::point(&self.subject, point);
        let sides = self.boundaries.iter().map(move |boundary @ Boundary { low, high, obstacle }| {
            object! { result: boundary.result(), low: point(low), high: point(high), obstacle: obstacle.as_ref().map(point) }
        });
        json_line(object! {
            #[serde(flatten)] head: data::head(&self.subject),
            bisected: &self.subject.swept[self.along],
            boundaries: LazyArray::new(sides),
        })
    }
}
