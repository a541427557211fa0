//! Results as one page that needs nothing else: a table of verdicts, and a sequence chart of each counterexample.
//!
//! The verdicts and the text of each counterexample are plain HTML. A chart is drawn by `chart.js` from the data in
//! [`story`], and every string there reaches the page as a text node, never as markup.

mod story;

use super::markup::escape;
use super::text::{counts, figures};
use super::words::place;
use super::{Checked, Entry, Printed, ScriptReport, Tally, counterexample, verdict_name};
use crate::check::Verdict;
use crate::diagnostic::{Colour, Diagnostic};
use crate::explain::Counterexample;
use crate::source::Sources;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("chart.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn render(reports: &[ScriptReport]) -> String {
    let mut tally = Tally::default();
    reports.iter().for_each(|report| tally += report.tally());
    let subject = match reports {
        [only] => escape(&only.file).to_string(),
        _ => format!("{} scripts", reports.len()),
    };
    let counts = if tally.total() == 0 { "no assertions".into() } else { counts(tally, Colour::Plain) };
    let mut page = Page::default();
    for report in reports {
        page.script(report, reports.len() > 1);
    }
    let (Page { rows, charts }, version) = (page, env!("CARGO_PKG_VERSION"));
    let (verdict, charts) = (verdict_name(tally.verdict()), charts.concat());
    format!(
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

#[derive(Default)]
struct Page {
    rows: String,
    charts: Vec<String>,
}

impl Page {
    fn script(&mut self, report: &ScriptReport, is_one_of_many: bool) {
        let sources = &report.sources;
        if is_one_of_many {
            self.rows += &format!("<tr><th colspan=\"4\" class=\"file\">{}</th></tr>\n", escape(&report.file));
        }
        if !report.errors.is_empty() {
            let subject = format!("The script was not checked.{}", messages(sources, &report.errors));
            self.row(&badge(Verdict::Error), &subject, "", "");
        }
        if !report.warnings.is_empty() {
            self.row("<span class=\"badge\">warning</span>", &messages(sources, &report.warnings), "", "");
        }
        for entry in &report.entries {
            match entry {
                Entry::Assertion(checked) => self.assertion(sources, checked),
                Entry::Print(printed) => self.print(sources, printed),
            }
        }
    }

    /// `verdict` and `subject` are markup; the others are text.
    fn row(&mut self, verdict: &str, subject: &str, place: &str, figures: &str) {
        self.rows += &format!(
            "<tr><td>{verdict}</td><td>{subject}</td><td class=\"place\">{}</td><td class=\"figures\">{}</td></tr>\n",
            escape(place),
            escape(figures)
        );
    }

    fn assertion(&mut self, sources: &Sources, checked: &Checked) {
        let outcome = &checked.outcome;
        let mut subject = format!("<code>{}</code>", escape(&checked.text));
        if let Some(told) = &outcome.counterexample {
            let id = format!("counterexample-{}", self.charts.len() + 1);
            subject = format!("<a href=\"#{id}\">{subject}</a>");
            self.charts.push(chart(&id, sources, checked, told));
        }
        for sentence in outcome.reason.iter().chain(&outcome.notes) {
            subject += &format!("<p class=\"note\">{}</p>", escape(sentence));
        }
        subject += &messages(sources, &outcome.errors);
        self.row(&badge(outcome.verdict), &subject, &place(sources, outcome.span), &figures(outcome));
    }

    fn print(&mut self, sources: &Sources, printed: &Printed) {
        let (verdict, value) = match &printed.value {
            Ok(value) => ("<span class=\"badge\">print</span>".into(), format!("<pre>{}</pre>", escape(value))),
            Err(error) => (badge(Verdict::Error), messages(sources, std::slice::from_ref(error))),
        };
        self.row(
            &verdict,
            &format!("<code>{}</code>{value}", escape(&printed.text)),
            &place(sources, printed.span),
            "",
        );
    }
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
fn chart(id: &str, sources: &Sources, checked: &Checked, told: &Counterexample) -> String {
    let verdict = checked.outcome.verdict;
    // Inside a script element only `<` can begin markup, and JSON has another way to write it.
    let data = story::tell(told, sources).to_string().replace('<', "\\u003c");
    format!(
        r#"<details class="counterexample" id="{id}"{}>
<summary>{}<h2><code>{}</code></h2></summary>
<p class="fault">{}</p>
<pre class="plain">{}</pre>
<script type="application/json">{data}</script>
</details>
"#,
        if verdict == Verdict::Failed { " open" } else { "" },
        badge(verdict),
        escape(&checked.text),
        escape(&told.summary),
        escape(&counterexample::render(told, sources, Colour::Plain)),
    )
}
