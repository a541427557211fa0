//! Results as one page that needs nothing else: a table of verdicts, and a sequence chart of each counterexample.
//!
//! The verdicts and the text of each counterexample are plain HTML. A chart is drawn by `chart.js` from the data in
//! [`ChartData`], and every string there reaches the page as a text node, never as markup.

mod chart;

use std::fmt::{self, Display, Formatter};

use self::chart::ChartData;
use super::markup::escape;
use super::region::RegionPlot;
use super::stream::{json_line, replaced};
use super::text::{counts, figures};
use super::words::place;
use super::{Answered, Checked, Printed, ScriptReport, Tally, counterexample, verdict_name};
use crate::check::Verdict;
use crate::diagnostic::{Colour, Diagnostic};
use crate::source::Sources;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("chart.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn render(reports: &[ScriptReport]) -> impl Display {
    fmt::from_fn(|f| page(f, reports))
}

fn page(f: &mut Formatter, reports: &[ScriptReport]) -> fmt::Result {
    let tally: Tally = reports.iter().flat_map(ScriptReport::verdicts).collect();
    let subject = escape(match reports {
        [only] => only.file.clone(),
        _ => format!("{} scripts", reports.len()),
    });
    let counts = if tally.total() == 0 { "no assertions".into() } else { counts(tally, Colour::Plain) };
    let (verdict, version) = (verdict_name(tally.verdict()), env!("CARGO_PKG_VERSION"));
    let (rows, charts) = (fmt::from_fn(|f| rows(f, reports)), fmt::from_fn(|f| charts(f, reports)));
    write!(
        f,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{subject}: {counts}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{subject}</h1><span class="badge {verdict}">{counts}</span><span class="maker">tcsp {version}</span></header>
<main>
<table class="verdicts">
<thead><tr><th>Verdict</th><th>Assertion</th><th>Place</th><th>Search</th></tr></thead>
<tbody>
{rows}</tbody>
</table>
{charts}</main>
<script type="module">
{SCRIPT}</script>
</body>
</html>
"#
    )
}

/// The table of verdicts. An assertion links to its chart by number.
fn rows(f: &mut Formatter, reports: &[ScriptReport]) -> fmt::Result {
    let mut charts = 0;
    for report @ ScriptReport { sources, errors, warnings, .. } in reports {
        if reports.len() > 1 {
            writeln!(f, "<tr><th colspan=\"4\" class=\"file\">{}</th></tr>", escape(&report.file))?;
        }
        if !errors.is_empty() {
            let subject = format!("The script was not checked.{}", messages(sources, errors));
            row(f, &badge(Verdict::Error), subject, "", "")?;
        }
        if !warnings.is_empty() {
            row(f, "<span class=\"badge\">warning</span>", messages(sources, warnings), "", "")?;
        }
        for entry in &report.entries {
            match entry {
                Answered::Assertion(checked) => assertion(f, sources, checked, &mut charts)?,
                Answered::Print(printed) => print(f, sources, printed)?,
            }
        }
    }
    Ok(())
}

/// `verdict` and `subject` are markup; the others are text.
fn row(f: &mut Formatter, verdict: &str, subject: impl Display, place: &str, figures: &str) -> fmt::Result {
    let (place, figures) = (escape(place), escape(figures));
    writeln!(
        f,
        r#"<tr><td>{verdict}</td><td>{subject}</td><td class="place">{place}</td><td class="figures">{figures}</td></tr>"#
    )
}

fn assertion(f: &mut Formatter, sources: &Sources, checked: &Checked, charts: &mut usize) -> fmt::Result {
    let outcome = &checked.outcome;
    let mut subject = format!("<code>{}</code>", escape(&checked.text));
    if outcome.counterexample.is_some() {
        *charts += 1;
        subject = format!("<a href=\"#counterexample-{charts}\">{subject}</a>");
    }
    for sentence in outcome.reason.iter().chain(&outcome.notes) {
        subject += &format!("<p class=\"note\">{}</p>", escape(sentence));
    }
    subject.extend(RegionPlot::new(outcome).map(|region| region.element().to_string()));
    subject += &messages(sources, &outcome.errors);
    row(f, &badge(outcome.verdict), subject, &place(sources, outcome.span), &figures(outcome))
}

fn print(f: &mut Formatter, sources: &Sources, printed: &Printed) -> fmt::Result {
    let (verdict, value): (String, &dyn Display) = match &printed.value {
        Ok(value) => ("<span class=\"badge\">print</span>".into(), &format_args!("<pre>{}</pre>", escape(value))),
        Err(error) => (badge(Verdict::Error), &messages(sources, std::slice::from_ref(error))),
    };
    row(f, &verdict, format_args!("<code>{}</code>{value}", escape(&printed.text)), &place(sources, printed.span), "")
}

fn charts(f: &mut Formatter, reports: &[ScriptReport]) -> fmt::Result {
    let checks = reports.iter().flat_map(|report| report.assertions().map(|checked| (&report.sources, checked)));
    let failures = checks.filter(|(_, checked)| checked.outcome.counterexample.is_some());
    failures.zip(1..).try_for_each(|((sources, checked), number)| chart(f, number, sources, checked))
}

fn badge(verdict: Verdict) -> String {
    format!("<span class=\"badge {0}\">{0}</span>", verdict_name(verdict))
}

fn messages(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let message = |diagnostic: &Diagnostic| {
        format!("<pre>{}</pre>", escape(diagnostic.render(sources, Colour::Plain).trim_end()))
    };
    diagnostics.iter().map(message).collect()
}

/// The counterexample by which an `assert not` passes is folded away.
fn chart(f: &mut Formatter, number: usize, sources: &Sources, checked: &Checked) -> fmt::Result {
    let (verdict, Some(found)) = (checked.outcome.verdict, &checked.outcome.counterexample) else { return Ok(()) };
    // Inside a script element only `<` can begin markup, and JSON has another way to write it.
    let chart = ChartData::new(found, sources);
    let data = replaced(json_line(chart.data()), |character| (character == '<').then_some("\\u003c"));
    write!(
        f,
        r#"<details class="counterexample" id="counterexample-{number}"{}>
<summary>{}<h2><code>{}</code></h2></summary>
<p class="fault">{}</p>
<pre class="plain">{}</pre>
<script type="application/json">{data}</script>
</details>
"#,
        if verdict == Verdict::Failed { " open" } else { "" },
        badge(verdict),
        escape(&checked.text),
        escape(&found.summary),
        escape(counterexample::render(found, sources, Colour::Plain)),
    )
}
