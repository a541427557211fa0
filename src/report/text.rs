//! Results for a person to read in a terminal.

use std::fmt::{self, Display};
use std::time::Duration;

use super::counterexample::PLAIN;
use super::stream::{indented, printable};
use super::table::{Cell, table};
use super::words::{
    BOLD, DIM, counted, counted_digits, duration, grouped, indent, padding, paint, place, settings, verdict_style,
    verdict_word,
};
use super::{Answered, Checked, Printed, ScriptReport, Tally, counterexample, coverage, verdict_name};
use crate::check::{EngineKind, Outcome, Verdict};
use crate::diagnostic::{Colour, harmless};
use crate::source::Sources;

/// The column at which the text beside a verdict starts.
const MARGIN: usize = 8;

/// Which counterexamples to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Those of assertions that failed.
    Failures,
    /// Also those by which an `assert not` passed.
    Everything,
}

/// Writes results as text. Errors are not part of it: they go to another stream.
#[derive(Clone, Copy, Debug)]
pub struct TextFormat {
    pub colour: Colour,
    pub detail: Detail,
}

impl TextFormat {
    pub fn entry(&self, sources: &Sources, entry: &Answered) -> impl Display {
        fmt::from_fn(move |f| match entry {
            Answered::Assertion(checked) => f.write_str(&self.assertion(sources, checked)),
            Answered::Print(Printed { text, value: Ok(value), .. }) => {
                let label = paint(self.colour, BOLD, &format!("{:MARGIN$}", "print"));
                write!(f, "{label}{}{}", hanging(text), indented(printable(value), MARGIN))
            }
            Answered::Print(printed) => f.write_str(&self.heading(Verdict::Error, &format!("print {}", printed.text))),
        })
    }

    pub fn assertion(&self, sources: &Sources, checked: &Checked) -> String {
        let outcome = &checked.outcome;
        let mut body =
            paint(self.colour, DIM, &format!("{} · {}", place(sources, outcome.span), figures(outcome))) + "\n";
        for sentence in outcome.reason.as_deref().into_iter().chain(checked.notes()) {
            body += &format!("{}\n", harmless(sentence));
        }
        let mut text = self.heading(outcome.verdict, &checked.text) + &indent(&body, MARGIN);
        if let Some(found) = outcome.counterexample.as_ref()
            && (outcome.verdict == Verdict::Failed || self.detail == Detail::Everything)
        {
            text += &format!("\n{}\n", indent(&counterexample::render(found, sources, self.colour), MARGIN));
        }
        text.extend(coverage::render(outcome, sources, self.colour).map(|coverage| indent(&coverage, MARGIN)));
        text
    }

    /// The figures of one check, a line for each that it has.
    pub fn statistics(&self, Checked { text, outcome, .. }: &Checked) -> String {
        let ((engine, noun), size) = (outcome.searcher(), outcome.statistics);
        let count = |count: u64| (count > 0).then(|| grouped(count));
        let rows = [
            ("model", Some(outcome.model.to_owned())),
            ("engine", count(size.states).map(|_| engine.to_owned())),
            (&format!("{noun}s"), count(size.states)),
            ("transitions", count(size.transitions)),
            ("depth", count(size.depth)),
            ("standing for", outcome.represented_states.as_deref().map(|digits| counted_digits(digits, "state"))),
            ("counterexample", outcome.counterexample.as_ref().map(|found| counted(found.steps.len() as u64, "step"))),
            ("stopped", outcome.reason.clone()),
            ("time", Some(duration(outcome.elapsed))),
        ];
        let row = |(name, value): (&str, Option<String>)| Some(vec![Cell::left(DIM, name), Cell::left(PLAIN, value?)]);
        let rows = table(&Vec::from_iter(rows.into_iter().filter_map(row)), self.colour);
        self.heading(outcome.verdict, text) + &indent(&rows, MARGIN)
    }

    /// The line that states the overrides, if there are any.
    pub fn overrides(&self, overrides: &[(String, String)]) -> String {
        let (label, pairs) = (format!("{:MARGIN$}", "with"), overrides.iter().map(|(name, value)| (name, value)));
        if overrides.is_empty() { String::new() } else { paint(self.colour, BOLD, &label) + &hanging(&settings(pairs)) }
    }

    pub fn heading(&self, verdict: Verdict, subject: &str) -> String {
        let label = verdict_word(verdict, self.colour);
        let gap = MARGIN.saturating_sub(verdict_name(verdict).len()).max(2);
        format!("{label}{:gap$}{}", "", hanging(subject))
    }

    /// One line for a script of a suite, with its name padded to `width`.
    pub fn script_line(&self, report: &ScriptReport, width: usize) -> String {
        let tally = report.tally();
        let counts = match tally.total() {
            _ if !report.errors.is_empty() => "not checked".to_owned(),
            0 => "no assertions".to_owned(),
            _ => format!("{} in {}", counts(tally, Colour::Plain), duration(report.elapsed())),
        };
        let verdict = tally.verdict();
        let word = if tally.total() == 0 { "" } else { verdict_name(verdict) };
        let label = paint(self.colour, verdict_style(verdict), &format!("{word:12}"));
        let file = harmless(&report.file).replace('\n', "?");
        format!("{label}  {file}{}  {}\n", padding(&file, width), paint(self.colour, DIM, &counts))
    }

    /// The last line. `scripts` is how many there were.
    pub fn summary(&self, tally: Tally, scripts: usize, elapsed: Duration) -> String {
        let suite = if scripts > 1 { format!("{}: ", counted(scripts as u64, "script")) } else { String::new() };
        match tally.total() {
            0 => format!("{suite}no assertions to check\n"),
            _ => format!("{suite}{} in {}\n", counts(tally, self.colour), duration(elapsed)),
        }
    }
}

/// `3 passed, 1 failed`, without the verdicts that were not given.
pub fn counts(tally: Tally, colour: Colour) -> String {
    let words = |verdict| match (verdict, tally.count(verdict) as u64) {
        (Verdict::Error, count) => counted(count, "error"),
        (_, count) => format!("{} {}", grouped(count), verdict_name(verdict)),
    };
    tally.given().map(|verdict| paint(colour, verdict_style(verdict), &words(verdict))).collect::<Vec<_>>().join(", ")
}

pub(super) fn figures(outcome: &Outcome) -> String {
    let (_, noun) = outcome.searcher();
    let size = match outcome.statistics {
        size if size.states == 0 => String::new(),
        size if outcome.engine == EngineKind::Diagrams && outcome.open.searched_by.is_none() => {
            let states =
                outcome.represented_states.as_deref().map(|digits| format!("{} in ", counted_digits(digits, "state")));
            format!("{}{} · ", states.unwrap_or_default(), counted(size.states, noun))
        }
        size => format!("{}, {} · ", counted(size.states, noun), counted(size.transitions, "transition")),
    };
    let model = if outcome.model.is_empty() { String::new() } else { format!("{} · ", outcome.model) };
    format!("{model}{size}{}", duration(outcome.elapsed))
}

/// `text` with its later lines under its first, which starts at the margin.
fn hanging(text: &str) -> String {
    format!("{}\n", indent(&harmless(text), MARGIN).trim())
}
