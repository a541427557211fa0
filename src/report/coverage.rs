//! Coverage in words, and as text beside the source.

use super::counterexample::{REMARK, excerpt};
use super::words::{DIM, grouped, paint, place};
use crate::check::{Coverage, CoverageGap, Outcome, SiteKind};
use crate::diagnostic::Colour;
use crate::source::Sources;
use crate::witness::explain::summary::listed;

/// Text shows this many gaps of one process, the timeouts before any other.
const GAPS_SHOWN: usize = 40;

/// `takes 7 of 9 events and 0 of 1 timeout`, and why that is not all that is to be said, if it is not.
pub fn sentence(coverage: &Coverage) -> String {
    let kinds =
        [(SiteKind::Event, "event", "s"), (SiteKind::Branch, "branch", "es"), (SiteKind::Timeout, "timeout", "s")];
    let phrase = |(kind, noun, plural)| {
        let share = Some(coverage.share(kind)).filter(|share| share.total > 0)?;
        let plural = if share.total == 1 { "" } else { plural };
        Some(format!("{} of {} {noun}{plural}", grouped(share.taken as u64), grouped(share.total as u64)))
    };
    let phrases: Vec<String> = kinds.into_iter().filter_map(phrase).collect();
    let scope = if coverage.is_for_given_values { "with the constants as given, " } else { "" };
    match &coverage.reason {
        None if phrases.is_empty() => "the process has no events, branches or timeouts in the script".into(),
        None => format!("{scope}the process takes {}", listed(phrases, "and")),
        Some(reason) => format!("incomplete, with {} seen so far: {reason}", listed(phrases, "and")),
    }
}

/// What is said beside a gap. Only a whole search can say "never".
pub fn verdict(coverage: &Coverage, gap: &CoverageGap) -> &'static str {
    match (gap.kind, coverage.reason.is_none()) {
        (SiteKind::Event, true) => "this event never happens",
        (SiteKind::Branch, true) => "this branch is never taken",
        (SiteKind::Timeout, true) => "this timeout never fires",
        (_, false) => "not seen before the search stopped",
    }
}

/// `None` unless coverage was measured. What several assertions share is shown with the first.
pub fn render(outcome: &Outcome, sources: &Sources, colour: Colour) -> Option<String> {
    let coverage = outcome.coverage.as_ref()?;
    if coverage.assertion != outcome.span && !coverage.gaps.is_empty() {
        return Some(paint(colour, DIM, &format!("coverage: as for {}", place(sources, coverage.assertion))) + "\n");
    }
    let style = if coverage.gaps.is_empty() && coverage.reason.is_none() { DIM } else { REMARK };
    let mut text = paint(colour, style, &format!("coverage: {}", sentence(coverage))) + "\n";
    let mut shown = Vec::from_iter(&coverage.gaps);
    shown.sort_by_key(|gap| gap.kind != SiteKind::Timeout);
    let others = shown.drain(GAPS_SHOWN.min(shown.len())..).len();
    for gap in &shown {
        text += &format!("\n{}", excerpt(sources, gap.span, (REMARK, verdict(coverage, gap)), colour));
    }
    text.extend((others > 0).then(|| format!("\nand {others} more, which --format html and json list\n")));
    Some(if shown.is_empty() { text } else { text + "\n" })
}
