//! Coverage on a page: the lines of source around each gap, with the gaps marked.

use std::fmt::{self, Formatter};

use itertools::Itertools;

use super::verdicts::PageEntry;
use crate::check::{Coverage, CoverageGap};
use crate::report::markup::escape;
use crate::report::words::place;
use crate::report::{Answered, ScriptReport, coverage};
use crate::source::File;

/// The lines that are shown on each side of a gap.
const CONTEXT: usize = 2;

/// Nothing, unless the entry is the first to have a coverage that is not full.
pub fn section(f: &mut Formatter, &PageEntry { report, entry, coverage: number, .. }: &PageEntry) -> fmt::Result {
    let (Answered::Assertion(checked), Some((number, true))) = (entry, number) else { return Ok(()) };
    let (sources, Some(measured)) = (&report.sources, &checked.outcome.coverage) else { return Ok(()) };
    write!(
        f,
        r#"<details class="coverage" id="coverage-{number}" open>
<summary><span class="badge inconclusive">coverage</span><h2><code>{}</code></h2> <span class="place">{}</span></summary>
<p class="fault">{}</p>
"#,
        escape(&checked.subject),
        escape(place(sources, checked.outcome.span)),
        escape(coverage::sentence(measured)),
    )?;
    for gaps in measured.gaps.chunk_by(|left, right| sources.file_index(left.span) == sources.file_index(right.span)) {
        listing(f, report, measured, gaps)?;
    }
    writeln!(f, "</details>")
}

/// The gaps are all in one file.
fn listing(f: &mut Formatter, report: &ScriptReport, measured: &Coverage, gaps: &[CoverageGap]) -> fmt::Result {
    let file = report.sources.file(gaps[0].span);
    let by_line = gaps.iter().into_group_map_by(|gap| file.line_index(file.range(gap.span).start));
    let shown = by_line.keys().flat_map(|&line| line.saturating_sub(CONTEXT)..=line + CONTEXT).sorted().dedup();
    writeln!(f, "<div class=\"excerpt\"><h3>{}</h3>", escape(file.name()))?;
    let mut next = None;
    for index in shown.filter(|&index| !file.line_range(index).is_empty()) {
        let own = by_line.get(&index).map_or(&[][..], Vec::as_slice);
        let gap = if next.replace(index + 1).is_some_and(|next| next != index) { " gap" } else { "" };
        let (class, text) = (if own.is_empty() { "" } else { " marked" }, marked_line(file, index, own));
        write!(f, "<div class=\"line{class}{gap}\"><span class=\"number\">{}</span><span>{text}", index + 1)?;
        let verdicts = own.iter().map(|gap| coverage::verdict(measured, gap).to_owned()).unique();
        for words in verdicts.chain(report.replacement_on(file, index + 1)) {
            write!(f, " <span class=\"aside\">{}</span>", escape(words))?;
        }
        writeln!(f, "</span></div>")?;
    }
    writeln!(f, "</div>")
}

/// A gap of several lines is marked on its first.
fn marked_line(file: &File, index: usize, gaps: &[&CoverageGap]) -> String {
    let (text, line) = (file.text(), file.line_range(index));
    let (mut markup, mut from, last) = (String::new(), line.start, line.start + text[line].trim_end().len());
    for range in gaps.iter().map(|gap| file.range(gap.span)) {
        let [start, end] = [range.start, range.end].map(|at| at.clamp(from, last));
        markup += &format!("{}<mark>{}</mark>", escape(&text[from..start]), escape(&text[start..end]));
        from = end;
    }
    format!("{markup}{}", escape(&text[from..last]))
}
