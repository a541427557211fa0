//! Results as one page that needs nothing else: the problems, a sequence chart of each counterexample, any coverage,
//! and last, folded away, all that passed.
//!
//! The verdicts and the text of each counterexample are plain HTML. A chart is drawn by `chart.js` from the data in
//! [`ChartData`], and every string there reaches the page as a text node, never as markup.

mod chart;
mod coverage;
mod verdicts;

use std::fmt::{self, Display, Formatter};

use self::chart::ChartData;
use self::verdicts::{PageEntry, badge, page_entries};
use super::markup::escape;
use super::stream::{json_line, replaced};
use super::text::counts;
use super::words::{counted, place, settings};
use super::{Answered, ScriptReport, Tally, counterexample, verdict_name};
use crate::check::Verdict;
use crate::diagnostic::Colour;

const STYLE: &str = include_str!("report.css");
const SCRIPTS: [&str; 2] = [include_str!("chart.js"), include_str!("links.js")];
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
    let (overrides, main, [chart, links]) = (overrides(reports), fmt::from_fn(|f| main(f, reports)), SCRIPTS);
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
<header><h1>{subject}</h1><span class="badge {verdict}">{counts}</span>{overrides}<span class="maker">tcsp {version}</span></header>
<main>
{main}</main>
<script type="module">
{chart}</script>
<script type="module">
{links}</script>
</body>
</html>
"#
    )
}

/// The scripts of a suite all have the same.
fn overrides(reports: &[ScriptReport]) -> String {
    let given = reports.first().filter(|report| !report.overrides.is_empty());
    let element = |text| format!("<span class=\"overrides\">with <code>{}</code></span>", escape(text));
    given.map(|report| element(settings(report.settings()))).unwrap_or_default()
}

fn main(f: &mut Formatter, reports: &[ScriptReport]) -> fmt::Result {
    let entries = page_entries(reports);
    let (problems, others): (Vec<_>, Vec<_>) = entries.iter().partition(|it| it.entry.is_problem());
    verdicts::problems(f, reports, &problems)?;
    problems.iter().try_for_each(|entry| chart(f, entry))?;
    entries.iter().try_for_each(|entry| coverage::section(f, entry))?;
    let warnings = reports.iter().map(|report| report.warnings.len()).sum::<usize>();
    let passes = others.iter().filter(|it| matches!(it.entry, Answered::Assertion(_))).count();
    let counts = [(others.len() - passes, "print"), (warnings, "warning")].into_iter().filter(|&(count, _)| count > 0);
    let phrases = counts.map(|(count, noun)| counted(count as u64, noun));
    let summary =
        Vec::from_iter((passes > 0).then(|| format!("{passes} passed")).into_iter().chain(phrases)).join(", ");
    if summary.is_empty() {
        return Ok(());
    }
    let is_all_there_is = reports.iter().flat_map(ScriptReport::verdicts).all(|verdict| verdict == Verdict::Passed);
    writeln!(f, "<details id=\"passed\"{}><summary><h2>{summary}</h2></summary>", open(is_all_there_is))?;
    verdicts::others(f, reports, &others)?;
    others.iter().try_for_each(|entry| chart(f, entry))?;
    writeln!(f, "</details>")
}

fn open(is_open: bool) -> &'static str {
    if is_open { " open" } else { "" }
}

/// The counterexample by which an `assert not` passes is folded away. The stage has its height before it has its chart,
/// so that nothing moves as charts are drawn.
fn chart(f: &mut Formatter, &PageEntry { report, entry, chart, .. }: &PageEntry) -> fmt::Result {
    let (Answered::Assertion(checked), Some(number)) = (entry, chart) else { return Ok(()) };
    let (verdict, Some(found)) = (checked.outcome.verdict, &checked.outcome.counterexample) else { return Ok(()) };
    // Inside a script element only `<` can begin markup, and JSON has another way to write it.
    let chart = ChartData::new(found, report);
    let data = replaced(json_line(chart.data()), |character| (character == '<').then_some("\\u003c"));
    write!(
        f,
        r#"<details class="counterexample" id="counterexample-{number}"{}>
<summary>{}<h2><code>{}</code></h2> <span class="place">{}</span></summary>
<p class="fault">{}</p>
<div class="stage" style="--steps: {}"><pre class="plain">{}</pre></div>
<script type="application/json">{data}</script>
</details>
"#,
        open(verdict == Verdict::Failed),
        badge(verdict),
        escape(&checked.text),
        escape(place(&report.sources, checked.outcome.span)),
        escape(&found.summary),
        found.steps.len(),
        escape(counterexample::render(found, &report.sources, Colour::Plain)),
    )
}
