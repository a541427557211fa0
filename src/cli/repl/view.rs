//! What the stepper shows: the present state, and the path to it.

use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::probe::{Outcome, Probe};
use super::session::say;
use crate::cli::output::Output;
use crate::event::Event;
use crate::report::counterexample::{ALERT, PLAIN};
use crate::report::table::{Cell, table};
use crate::report::words::{BOLD, DIM, indent, paint};
use crate::semantics::Moves;
use crate::witness::explain::Action;
use crate::witness::explain::naming::{Namer, clipped};
use crate::witness::explain::outlook::{Passage, Transition};
use crate::witness::explain::specification::Allowance;
use crate::witness::explain::summary::{listed, set, units};

const NUMBER: Style = AnsiColor::Cyan.on_default().bold();
const TIME: Style = AnsiColor::Blue.on_default();

/// The most lines of a list, and characters of a state, in a brief view.
const BRIEF_ROWS: usize = 20;
const BRIEF_STATE: usize = 100;
const BRIEF_PROCESS: usize = 240;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Brief,
    Whole,
}

impl Extent {
    fn limit(self, brief: usize) -> usize {
        if self == Extent::Brief { brief } else { usize::MAX }
    }
}

fn line(style: Style, text: &str) -> String {
    paint(Output::Standard.colour(), style, text) + "\n"
}

/// `rows`, which are the first of `total`, as an indented table.
fn list(rows: &[Vec<Cell>], total: usize) -> String {
    let rest = match total - rows.len() {
        0 => String::new(),
        more => line(DIM, &format!("and {more} more, which `show all` lists")),
    };
    indent(&(table(rows, Output::Standard.colour()) + &rest), 2)
}

fn label(transition: &Transition) -> String {
    match &transition.delays {
        Some(delays) if delays.start() < delays.end() => {
            format!("τ (will wait {} to {})", delays.start(), delays.end())
        }
        _ => transition.action.to_string(),
    }
}

impl Probe {
    /// Shows the present state. What can be said of it is said before any error in working out its transitions.
    pub(super) fn show(&mut self, extent: Extent) -> Outcome {
        self.transitions.clear();
        say(&(self.heading() + &self.state(extent)))?;
        let moves = self.stepper.moves(self.checker.compiler())?;
        self.transitions = self.stepper.transitions(self.checker.compiler(), &moves);
        let allowance = self.allowance()?;
        let text = self.choices(&moves, allowance.as_ref(), extent)? + &self.time(&moves)?;
        Ok(say(&(text + &self.specification(allowance) + &self.guidance()))?)
    }

    fn heading(&mut self) -> String {
        let position = self.stepper.position();
        let step = match &self.guide {
            Some(guide) if self.is_on_course() => format!("Step {position} of {}", guide.frames.len() - 1),
            _ => format!("Step {position}"),
        };
        let clock = if self.timed { format!(", time {}", self.stepper.here().time) } else { String::new() };
        let arrival = self.arrival(position).map_or(String::new(), |arrival| format!(": {arrival}"));
        line(BOLD, &format!("{step}{clock}{arrival}"))
    }

    /// The step that leads to a position of the path.
    fn arrival(&mut self, position: usize) -> Option<String> {
        let arrival = self.stepper.frames().get(position)?.arrival.clone()?;
        let (action, components) = self.stepper.describe(self.checker.compiler(), &arrival);
        Some(self.attributed(action.to_string(), &components))
    }

    fn attributed(&self, action: String, components: &[String]) -> String {
        if self.stepper.is_composite() && !components.is_empty() {
            format!("{action} by {}", listed(components, "and"))
        } else {
            action
        }
    }

    fn is_on_course(&self) -> bool {
        self.guide
            .as_ref()
            .is_some_and(|guide| self.stepper.steps_shared_with(&guide.frames) >= self.stepper.position())
    }

    fn state(&mut self, extent: Extent) -> String {
        let compiler = self.checker.compiler();
        let process = clipped(&self.stepper.process_text(compiler), extent.limit(BRIEF_PROCESS));
        let components = self.stepper.components(compiler);
        let total = if self.stepper.is_composite() { components.len() } else { 0 };
        let row = |(name, state): (&str, String)| {
            vec![Cell::left(DIM, format!("  {name}:")), Cell::left(DIM, clipped(&state, extent.limit(BRIEF_STATE)))]
        };
        let rows: Vec<_> = components.take(total.min(extent.limit(BRIEF_ROWS))).map(row).collect();
        indent(&line(PLAIN, &process), 2) + &list(&rows, total)
    }

    fn choices(&mut self, moves: &Moves, allowance: Option<&Allowance>, extent: Extent) -> Outcome<String> {
        let mut rows = Vec::new();
        for (transition, number) in self.transitions.iter().zip(1..).take(extent.limit(BRIEF_ROWS)) {
            let targets = self.stepper.preview(self.checker.compiler(), moves, transition)?;
            let effect = |(name, target): (&String, _)| match self.stepper.is_composite() {
                true => format!("{name} ⇒ {target}"),
                false => format!("⇒ {target}"),
            };
            let effects: Vec<String> = transition.components.iter().zip(&targets).map(effect).collect();
            let is_forbidden = transition.event.is_visible()
                && matches!(allowance, Some(Allowance::Events(events)) if !events.contains(&transition.event));
            rows.push(vec![
                Cell::right(NUMBER, format!("{number})")),
                Cell::left(if transition.action.is_hidden() { PLAIN } else { BOLD }, label(transition)),
                Cell::left(DIM, clipped(&effects.join(", "), extent.limit(BRIEF_STATE))),
                Cell::left(ALERT, if is_forbidden { "← not allowed" } else { "" }),
            ]);
        }
        Ok(match self.transitions.len() {
            0 if self.stepper.has_terminated() => line(PLAIN, "The process has terminated."),
            0 if self.timed => line(PLAIN, "No event is possible now."),
            0 => line(PLAIN, "No event is possible: this is a deadlock."),
            total => list(&rows, total),
        })
    }

    /// Some transitions, in a sentence.
    pub(super) fn mention(&self, transitions: &[Transition]) -> String {
        let phrase = |transition: &Transition| self.attributed(label(transition), &transition.components);
        listed(transitions.iter().map(phrase).collect::<indexmap::IndexSet<_>>(), "or")
    }

    /// Why time cannot pass.
    pub(super) fn hindrance(&self, passage: &Passage) -> String {
        match passage {
            Passage::Preempted(due) => format!("{} must happen first", self.mention(due)),
            _ if self.stepper.has_terminated() => "the process has terminated".into(),
            Passage::Stopped(names) if self.stepper.is_composite() && !names.is_empty() => {
                format!("the clock is held by {}", listed(names, "and"))
            }
            _ => "the process holds the clock".into(),
        }
    }

    fn time(&mut self, moves: &Moves) -> Outcome<String> {
        if !self.timed || self.stepper.has_terminated() {
            return Ok(String::new());
        }
        let sentence = match self.stepper.passage(self.checker.compiler(), moves)? {
            Passage::Open => "Time can pass, with no deadline.".into(),
            Passage::Until { units: amount, due, goes_on } => match (due.is_empty(), goes_on) {
                (false, false) => {
                    format!("Up to {} can pass, and then {} falls due.", units(amount), self.mention(&due))
                }
                (true, false) => format!("Up to {} can pass, and then the clock is held.", units(amount)),
                (false, true) => {
                    format!("Time can pass, and after {}, {} is possible.", units(amount), self.mention(&due))
                }
                (true, true) => format!("Time can pass, and after {}, less is on offer.", units(amount)),
            },
            barred => format!("Time cannot pass: {}.", self.hindrance(&barred)),
        };
        Ok(line(TIME, &sentence))
    }

    fn allowance(&mut self) -> Outcome<Option<Allowance>> {
        let path = &self.stepper.frames()[..=self.stepper.position()];
        let specification = self.guide.as_mut().and_then(|guide| guide.specification.as_mut());
        Ok(specification.map(|specification| specification.allowance(self.checker.compiler(), path)).transpose()?)
    }

    fn specification(&mut self, allowance: Option<Allowance>) -> String {
        let specification = self.guide.as_ref().and_then(|guide| guide.specification.as_ref());
        let watches_time = self.timed && specification.is_some_and(|specification| specification.watches_time());
        match allowance {
            None => String::new(),
            Some(Allowance::Unknown) => line(DIM, "The specification has too many states to follow here."),
            Some(Allowance::LostAt(step)) => line(ALERT, &format!("The specification does not allow step {step}.")),
            Some(Allowance::Events(mut events)) => {
                let time = match events.contains(&Event::TIME) {
                    _ if !watches_time => "",
                    true => ", and lets time pass",
                    false => ", and lets no time pass",
                };
                events.retain(|event| event.is_visible());
                let names = Namer::default().events(self.checker.compiler(), &events);
                let events = if names.is_empty() { "no event".into() } else { set(&names) };
                line(PLAIN, &format!("The specification allows {events}{time}."))
            }
        }
    }

    /// Where the counterexample goes from here.
    fn guidance(&mut self) -> String {
        let Some(guide) = &self.guide else { return String::new() };
        let (shared, position) = (self.stepper.steps_shared_with(&guide.frames), self.stepper.position());
        if position + 1 == guide.frames.len() && shared >= position {
            return line(ALERT, &guide.told.summary);
        }
        match self.arrival(position + 1) {
            Some(next) if shared > position => line(DIM, &format!("Next: {next}.")),
            _ => {
                line(DIM, &format!("This path leaves the counterexample after step {shared}; `rejoin` returns to it."))
            }
        }
    }

    /// The steps from `steps.start` to `steps.end` inclusive, with a mark at the present one.
    pub(super) fn trace(&mut self, steps: Range<usize>) -> String {
        let heading =
            [Cell::left(DIM, ""), Cell::right(DIM, "step"), Cell::right(DIM, "time"), Cell::left(DIM, "event")];
        let mut rows = vec![heading.into_iter().chain([Cell::left(DIM, "components")]).collect::<Vec<_>>()];
        for position in steps.start.max(1)..=steps.end {
            let frame = self.stepper.frames()[position].clone();
            let Some(arrival) = &frame.arrival else { continue };
            let (action, components) = self.stepper.describe(self.checker.compiler(), arrival);
            rows.push(vec![
                Cell::left(NUMBER, if position == self.stepper.position() { ">" } else { "" }),
                Cell::right(DIM, position.to_string()),
                Cell::right(
                    PLAIN,
                    if matches!(action, Action::Delay(_)) { String::new() } else { frame.time.to_string() },
                ),
                Cell::left(if action.visible().is_some() { PLAIN } else { DIM }, action.to_string()),
                Cell::left(PLAIN, clipped(&components.join(", "), BRIEF_STATE)),
            ]);
        }
        for row in &mut rows {
            row.truncate(if self.stepper.is_composite() { 5 } else { 4 });
            if !self.timed {
                row.remove(2);
            }
        }
        if rows.len() == 1 { "No step has been taken.\n".into() } else { table(&rows, Output::Standard.colour()) }
    }
}
