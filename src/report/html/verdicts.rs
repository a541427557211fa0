//! The two tables of a page: that of the problems, and that of everything else.

use std::fmt::{self, Display, Formatter};

use crate::check::Verdict;
use crate::diagnostic::{Colour, Diagnostic};
use crate::report::markup::escape;
use crate::report::region::RegionPlot;
use crate::report::text::figures;
use crate::report::words::place;
use crate::report::{Answered, Checked, Printed, ScriptReport, coverage, verdict_name};
use crate::source::{Sources, Span};

const HEAD: &str = r#"<thead><tr><th>Verdict</th><th>Assertion</th><th>Place</th><th>Search</th></tr></thead>"#;

/// An entry, with the numbers of the sections to which it links. They go by the order of the scripts.
pub struct PageEntry<'a> {
    pub report: &'a ScriptReport,
    pub entry: &'a Answered,
    pub chart: Option<usize>,
    /// With whether this is the first entry that has that coverage, and so the one that shows it.
    pub coverage: Option<(usize, bool)>,
}

pub fn page_entries(reports: &[ScriptReport]) -> Vec<PageEntry<'_>> {
    let (mut entries, mut charts, mut coverages) = (Vec::new(), 1.., indexmap::IndexSet::<(usize, Span)>::new());
    for (script, report) in reports.iter().enumerate() {
        for entry in &report.entries {
            let outcome = if let Answered::Assertion(checked) = entry { Some(&checked.outcome) } else { None };
            let chart = outcome.and_then(|outcome| outcome.counterexample.as_ref()).and_then(|_| charts.next());
            let measured = outcome.and_then(|outcome| outcome.coverage.as_ref()).filter(|it| !it.is_full());
            let coverage = measured.map(|it| coverages.insert_full((script, it.assertion)));
            entries.push(PageEntry {
                report,
                entry,
                chart,
                coverage: coverage.map(|(index, is_new)| (index + 1, is_new)),
            });
        }
    }
    entries
}

/// Scripts that did not load come first.
pub fn problems(f: &mut Formatter, reports: &[ScriptReport], entries: &[&PageEntry]) -> fmt::Result {
    let mut unloaded = reports.iter().filter(|report| !report.errors.is_empty()).peekable();
    if entries.is_empty() && unloaded.peek().is_none() {
        return Ok(());
    }
    writeln!(f, "<table class=\"verdicts\" id=\"problems\">\n{HEAD}\n<tbody>")?;
    for ScriptReport { file, sources, errors, .. } in unloaded {
        let subject = format!("The script was not checked.{}", messages(sources, errors));
        let place = errors[0].span().filter(|&span| sources.file_index(span) == 0).map(|span| place(sources, span));
        row(f, &badge(Verdict::Error), subject, place.as_ref().unwrap_or(file), "")?;
    }
    entries.iter().try_for_each(|entry| entry_row(f, entry))?;
    writeln!(f, "</tbody>\n</table>")
}

pub fn others(f: &mut Formatter, reports: &[ScriptReport], entries: &[&PageEntry]) -> fmt::Result {
    writeln!(f, "<table class=\"verdicts\">\n{HEAD}\n<tbody>")?;
    let mut entries = entries.iter().peekable();
    for report in reports {
        let is_own = |entry: &&&PageEntry| std::ptr::eq(entry.report, report);
        if reports.len() > 1 && (entries.peek().is_some_and(is_own) || !report.warnings.is_empty()) {
            writeln!(f, "<tr><th colspan=\"4\" class=\"file\">{}</th></tr>", escape(&report.file))?;
        }
        if !report.warnings.is_empty() {
            row(f, "<span class=\"badge\">warning</span>", messages(&report.sources, &report.warnings), "", "")?;
        }
        while let Some(entry) = entries.next_if(is_own) {
            entry_row(f, entry)?;
        }
    }
    writeln!(f, "</tbody>\n</table>")
}

fn entry_row(f: &mut Formatter, page_entry: &PageEntry) -> fmt::Result {
    match page_entry.entry {
        Answered::Assertion(checked) => assertion(f, page_entry, checked),
        Answered::Print(printed) => print(f, &page_entry.report.sources, printed),
    }
}

/// `verdict` and `subject` are markup; the others are text.
fn row(f: &mut Formatter, verdict: &str, subject: impl Display, place: &str, figures: &str) -> fmt::Result {
    let (place, figures) = (escape(place), escape(figures));
    writeln!(
        f,
        r#"<tr><td>{verdict}</td><td>{subject}</td><td class="place">{place}</td><td class="figures">{figures}</td></tr>"#
    )
}

fn assertion(f: &mut Formatter, entry: &PageEntry, checked: &Checked) -> fmt::Result {
    let (outcome, sources) = (&checked.outcome, &entry.report.sources);
    let mut subject = link("counterexample", entry.chart, format!("<code>{}</code>", escape(&checked.text)));
    let fault = outcome.counterexample.as_ref().filter(|_| outcome.verdict == Verdict::Failed).map(|it| &*it.summary);
    let sentences = fault.into_iter().chain(outcome.reason.as_deref()).chain(checked.notes());
    let measured = outcome.coverage.iter().map(|measured| {
        let word = link("coverage", entry.coverage.map(|(number, _)| number), "coverage".into());
        format!("{word}: {}", escape(coverage::sentence(measured)))
    });
    let notes = sentences.map(|sentence| escape(sentence).to_string()).chain(measured);
    subject.extend(notes.map(|note| format!("<p class=\"note\">{note}</p>")));
    subject.extend(RegionPlot::new(outcome).map(|region| region.element().to_string()));
    subject += &messages(sources, &outcome.errors);
    row(f, &badge(outcome.verdict), subject, &place(sources, outcome.span), &figures(outcome))
}

fn link(section: &str, number: Option<usize>, markup: String) -> String {
    number.map(|number| format!("<a href=\"#{section}-{number}\">{markup}</a>")).unwrap_or(markup)
}

fn print(f: &mut Formatter, sources: &Sources, printed: &Printed) -> fmt::Result {
    let (verdict, value): (String, &dyn Display) = match &printed.value {
        Ok(value) => ("<span class=\"badge\">print</span>".into(), &format_args!("<pre>{}</pre>", escape(value))),
        Err(error) => (badge(Verdict::Error), &messages(sources, std::slice::from_ref(error))),
    };
    row(f, &verdict, format_args!("<code>{}</code>{value}", escape(&printed.text)), &place(sources, printed.span), "")
}

pub fn badge(verdict: Verdict) -> String {
    format!("<span class=\"badge {0}\">{0}</span>", verdict_name(verdict))
}

fn messages(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let message = |diagnostic: &Diagnostic| {
        format!("<pre>{}</pre>", escape(diagnostic.render(sources, Colour::Plain).trim_end()))
    };
    diagnostics.iter().map(message).collect()
}
