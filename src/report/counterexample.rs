//! A counterexample as text: what went wrong, the steps that lead there, and where each component ends.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::table::{Cell, table, titled_table};
use super::words::{BOLD, DIM, counted, paint, place};
use crate::diagnostic::Colour;
use crate::source::{Sources, Span};
use crate::witness::explain::naming::clipped;
use crate::witness::explain::summary::{fitting, listed, set, units};
use crate::witness::explain::{Action, Bearing, Component, Counterexample, Fault, Internal, RunEnd, Step};

pub(crate) const ALERT: Style = AnsiColor::Red.on_default().bold();
pub(super) const REMARK: Style = AnsiColor::Yellow.on_default();
pub(crate) const PLAIN: Style = Style::new();

/// A stretch with no visible event keeps this many rows at each end.
const QUIET_ROWS: usize = 8;
/// A whole run keeps this many rows at each end.
const RUN_ROWS: usize = 100;
const FEW_COMPONENTS: usize = 12;
const COMPONENTS_SHOWN: usize = 24;
const STATE_WIDTH: usize = 72;
const SOURCE_WIDTH: usize = 110;

/// A line of the table of steps.
#[derive(Clone)]
struct StepRow {
    /// One step or several alike, unless the row is a fold, which only counts them.
    steps: Range<usize>,
    is_fold: bool,
}

/// Safe for a terminal. Ends with a line end.
pub fn render(found: &Counterexample, sources: &Sources, colour: Colour) -> String {
    let summary = paint(colour, BOLD, &found.summary) + "\n";
    let source = found.span.map(|span| excerpt(sources, span, (ALERT, ""), colour)).unwrap_or_default();
    let components = if found.is_outline() { String::new() } else { components(found, colour) };
    let sections = [summary, steps(found, colour), source, components];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The note beside a step that plays a part in the fault, such as `not allowed`.
pub(super) fn remark(found: &Counterexample, index: usize) -> Option<&'static str> {
    let Step { bearing, range, .. } = &found.steps[index];
    landmark(found, index).or((*bearing == Bearing::Decisive && range.is_some()).then_some("this delay matters"))
}

/// The remark on a step at which the fault points.
fn landmark(found: &Counterexample, index: usize) -> Option<&'static str> {
    let (is_last, is_trigger) = (index + 1 == found.steps.len(), found.fault.trigger() == Some(index));
    match found.fault {
        _ if is_last && found.fault.ends_in(RunEnd::Event) => Some("not allowed"),
        _ if is_trigger && found.loop_start == Some(index) => Some("asks for a response, and the loop starts"),
        _ if is_trigger => Some("asks for a response"),
        Fault::LateResponse { .. } if is_last => Some("too late"),
        Fault::Trace { .. } | Fault::RefusalTrace(_) if is_last => Some("not allowed"),
        _ if found.loop_start == Some(index) => Some(if is_last { "repeats for ever" } else { "the loop starts" }),
        _ if found.loop_start.is_some() && is_last => Some("and the loop starts again"),
        _ => None,
    }
}

/// Whether a step is left out. The τ that ends a `WAIT` or the left side of `;` adds nothing to what the times show.
pub(super) fn is_routine(found: &Counterexample, index: usize) -> bool {
    let Step { action, bearing, .. } = &found.steps[index];
    (*action == Action::Internal(Internal::Sequence) || bearing.is_minor()) && remark(found, index).is_none()
}

/// A sentence that counts the incidental choices and the repeats, if there are any.
fn omissions(found: &Counterexample) -> Option<String> {
    let omitted = (0..found.steps.len()).filter(|&index| is_routine(found, index));
    let count = |bearing| omitted.clone().filter(|&index| found.steps[index].bearing == bearing).count() as u64;
    let (choices, repeats) = (count(Bearing::Incidental), count(Bearing::Repeat));
    let phrases = [
        (choices > 0).then(|| counted(choices, "choice") + " on which the fault does not depend"),
        (repeats > 0).then(|| counted(repeats, "repeat") + " of a hidden step"),
    ];
    (choices + repeats > 0).then(|| format!("Not shown: {}.", listed(phrases.into_iter().flatten(), "and")))
}

fn rows(found: &Counterexample) -> Vec<StepRow> {
    let is_plain = |index| remark(found, index).is_none();
    // A last delay is one row, though a step that is left out has cut it in two.
    let resumes = |from: usize, index: usize| {
        index + 1 == found.steps.len()
            && found.loop_start.is_none()
            && matches!(found.steps[index].action, Action::Delay(_))
            && found.steps[from..index].iter().any(|step| step.bearing.is_minor())
    };
    let mut rows: Vec<StepRow> = Vec::new();
    for index in (0..found.steps.len()).filter(|&index| !is_routine(found, index)) {
        match rows.last_mut() {
            Some(StepRow { steps: alike, .. })
                if (is_plain(index) || resumes(alike.start, index))
                    && is_plain(alike.start)
                    && are_alike(&found.steps[alike.start], &found.steps[index]) =>
            {
                alike.end = index + 1
            }
            _ => rows.push(StepRow { steps: index..index + 1, is_fold: false }),
        }
    }
    let is_quiet = |row: &StepRow| {
        let Step { action, bearing, .. } = &found.steps[row.steps.start];
        is_plain(row.steps.end - 1) && action.visible().is_none() && *bearing != Bearing::Decisive
    };
    let picks_delay = |row: &StepRow| found.steps[row.steps.start].range.is_some();
    let stretches = rows.chunk_by(|left, right| is_quiet(left) && is_quiet(right));
    let rows: Vec<StepRow> = stretches.flat_map(|stretch| folded(stretch, QUIET_ROWS, picks_delay)).collect();
    let sections = rows.chunk_by(|_, right| landmark(found, right.steps.end - 1).is_none());
    sections.flat_map(|section| folded(section, RUN_ROWS, |row| !is_plain(row.steps.end - 1))).collect()
}

fn are_alike(first: &Step, second: &Step) -> bool {
    let is_same = first.action == second.action
        || matches!((&first.action, &second.action), (Action::Delay(_), Action::Delay(_)));
    let components = first.parts.iter().map(|part| part.component);
    is_same
        && (&first.offers, &first.range, first.bearing) == (&second.offers, &second.range, second.bearing)
        && components.eq(second.parts.iter().map(|part| part.component))
}

/// Keeps `kept` rows at each end, and the notable ones between unless there are more than that of them.
fn folded(rows: &[StepRow], kept: usize, is_notable: impl Fn(&StepRow) -> bool) -> Vec<StepRow> {
    if rows.len() <= 3 * kept {
        return rows.to_vec();
    }
    let tail = rows.len() - kept;
    let mut notable = Vec::from_iter((kept..tail).filter(|&index| is_notable(&rows[index])));
    if notable.len() > kept {
        notable.clear();
    }
    let (mut shown, mut from) = (rows[..kept].to_vec(), kept);
    for next in notable.into_iter().chain(tail..rows.len()) {
        if next > from + 1 {
            shown.push(StepRow { steps: rows[from].steps.start..rows[next].steps.start, is_fold: true });
            from = next;
        }
        shown.extend_from_slice(&rows[from..=next]);
        from = next + 1;
    }
    shown
}

fn steps(found: &Counterexample, colour: Colour) -> String {
    let shown = [found.timed, true, found.components.len() > 1, true];
    let cells =
        |row: StepRow| if row.is_fold { fold_cells(&found.steps[row.steps]) } else { step_cells(found, row.steps) };
    let rows = rows(found).into_iter().map(cells).collect();
    let omissions = omissions(found).map(|sentence| paint(colour, DIM, &sentence) + "\n");
    titled_table(["time", "event", "components", ""], shown, rows, colour).unwrap_or_default()
        + &omissions.unwrap_or_default()
}

/// The cells for a step that begins at `time`. A delay shows no time, and what the environment cannot see is dim.
pub fn time_and_event(time: i64, action: &Action) -> [Cell; 2] {
    let time = if matches!(action, Action::Delay(_)) { String::new() } else { time.to_string() };
    [Cell::right(PLAIN, time), Cell::left(if action.visible().is_some() { PLAIN } else { DIM }, action.to_string())]
}

fn step_cells(found: &Counterexample, range: Range<usize>) -> [Cell; 4] {
    let (step, remark) = (&found.steps[range.end - 1], remark(found, range.end - 1));
    let start = found.steps[range.start].time;
    let count =
        range.clone().filter(|&other| found.steps[other].action == step.action && !is_routine(found, other)).count();
    let [time, Cell { style, .. }] = time_and_event(start, &step.action);
    let event = match &step.action {
        Action::Delay(_) => Action::Delay(step.end_time() - start).to_string(),
        _ if count > 1 => format!("{} ×{count}", step.label()),
        _ => step.label(),
    };
    let event = Cell::left(if found.offending_step() == Some(range.end - 1) { ALERT } else { style }, event);
    let offering = step.offers.iter().map(|offers| format!("offering {}", set(offers)));
    let notes: Vec<String> = offering.chain(remark.map(|remark| format!("← {remark}"))).collect();
    let emphasis = if landmark(found, range.end - 1).is_some() { ALERT } else { REMARK };
    let notes = Cell::left(if remark.is_some() { emphasis } else { DIM }, notes.join("  "));
    [time, event, Cell::left(PLAIN, participants(found, step)), notes]
}

fn participants(found: &Counterexample, step: &Step) -> String {
    let names: Vec<&str> = step.parts.iter().map(|part| &*found.components[part.component].name).collect();
    match names.split_at(fitting(&names, STATE_WIDTH)) {
        (all, []) => all.join(", "),
        (first, rest) => format!("{} and {} more", first.join(", "), rest.len()),
    }
}

fn fold_cells(steps: &[Step]) -> [Cell; 4] {
    let count = |wanted: fn(&Action) -> bool| steps.iter().filter(|step| wanted(&step.action)).count() as u64;
    let (visible, hidden) = (count(|action| action.visible().is_some()), count(Action::is_hidden));
    let time = steps.last().map_or(0, |last| last.end_time() - steps[0].time);
    let phrases = [
        (visible > 0).then(|| counted(visible, "event")),
        (hidden > 0).then(|| counted(hidden, "hidden step")),
        (time > 0).then(|| units(time) + " of time"),
    ];
    let text = format!("⋮ {}", listed(phrases.into_iter().flatten(), "and"));
    [Cell::right(DIM, ""), Cell::left(DIM, text), Cell::left(DIM, ""), Cell::left(DIM, "")]
}

/// The line on which `span` starts, with its place, and a mark under the span that `words` follow.
pub(super) fn excerpt(sources: &Sources, span: Span, (style, words): (Style, &str), colour: Colour) -> String {
    let file = sources.file(span);
    let range = file.range(span);
    let line = file.line_range(file.line_index(range.start));
    let cut = |range: Range<usize>| file.text()[range].trim_end_matches(['\r', '\n']).replace('\t', " ");
    let end = range.end.min(line.end);
    let mut before = cut(line.start..range.start).trim_start().to_owned();
    if before.width() >= SOURCE_WIDTH / 2 + 20 {
        let starts = before.char_indices().rev().map(|(at, _)| at);
        let kept = starts.take_while(|&at| before[at..].width() <= SOURCE_WIDTH / 2).last();
        before.replace_range(..kept.unwrap_or(0), "…");
    }
    let marked = clipped(&cut(range.start..end), SOURCE_WIDTH.saturating_sub(before.width()));
    let line = clipped(&format!("{before}{marked}{}", cut(end..line.end)), SOURCE_WIDTH);
    let marks = " ".repeat(before.width()) + &"^".repeat(marked.width().max(1));
    let rows = [
        (DIM, place(sources, span)),
        (PLAIN, format!("  {line}")),
        (style, format!("  {marks} {words}").trim_end().to_owned()),
    ];
    table(&rows.map(|(style, text)| vec![Cell::left(style, text)]), colour)
}

/// Of many components, only those that bear on the fault are shown, and the latest to act first.
fn shown_components(found: &Counterexample) -> Vec<&Component> {
    let mut last_active = vec![0; found.components.len()];
    for (step, position) in found.steps.iter().zip(1..) {
        step.parts.iter().for_each(|part| last_active[part.component] = position);
    }
    let mut living: Vec<usize> =
        (0..last_active.len()).filter(|&index| found.components[index].last_state.is_some()).collect();
    if living.len() > FEW_COMPONENTS {
        living.retain(|&index| last_active[index] > 0 || !found.remarks(&found.components[index]).is_empty());
    }
    living.sort_by_key(|&index| {
        let component = &found.components[index];
        std::cmp::Reverse((component.stops_time || component.is_due, !component.waits.is_empty(), last_active[index]))
    });
    living.truncate(COMPONENTS_SHOWN);
    living.sort_unstable();
    living.into_iter().map(|index| &found.components[index]).collect()
}

fn components(found: &Counterexample, colour: Colour) -> String {
    let state = |component: &Component| clipped(component.last_state.as_deref().unwrap_or_default(), STATE_WIDTH);
    if let [only] = &found.components[..] {
        return table(&[vec![Cell::left(DIM, "ends as"), Cell::left(PLAIN, state(only))]], colour);
    }
    let mut rows = vec![vec![Cell::left(DIM, "component"), Cell::left(DIM, "ends as")]];
    let shown = shown_components(found);
    for component in &shown {
        rows.push(vec![Cell::left(BOLD, &component.name), Cell::left(PLAIN, state(component))]);
        let row = |remark| vec![Cell::left(PLAIN, ""), Cell::left(REMARK, format!("└ {remark}"))];
        rows.extend(found.remarks(component).into_iter().map(row));
    }
    let others = found.components.iter().filter(|component| component.last_state.is_some()).count() - shown.len();
    if others > 0 {
        rows.push(vec![Cell::left(DIM, format!("and {others} more"))]);
    }
    table(&rows, colour)
}
