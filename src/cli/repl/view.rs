//! What the stepper shows: the present state, and the path to it.

use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::probe::Probe;
use super::session::say;
use crate::cli::CliError;
use crate::cli::output::Output;
use crate::event::Event;
use crate::report::counterexample::{ALERT, PLAIN, time_and_event};
use crate::report::table::{Cell, table, titled_table};
use crate::report::words::{BOLD, DIM, indent, paint};
use crate::semantics::Moves;
use crate::witness::explain::enabled::{DelayLimit, EnabledMove};
use crate::witness::explain::naming::{NameCache, clipped};
use crate::witness::explain::specification::Allowance;
use crate::witness::explain::summary::{listed, set, units};

const NUMBER: Style = AnsiColor::Cyan.on_default().bold();
const TIME: Style = AnsiColor::Blue.on_default();

/// The most lines of a list, and characters of a state, in a brief view.
const BRIEF_ROWS: usize = 20;
const BRIEF_STATE: usize = 100;
const BRIEF_PROCESS: usize = 240;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Brief,
    Whole,
}

impl Verbosity {
    fn limit(self, brief: usize) -> usize {
        if self == Verbosity::Brief { brief } else { usize::MAX }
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

fn label(transition: &EnabledMove) -> String {
    match &transition.delays {
        Some(delays) if delays.start() < delays.end() => {
            format!("τ (will wait {} to {})", delays.start(), delays.end())
        }
        _ => transition.action.to_string(),
    }
}

impl Probe {
    /// Shows the present state. The state is printed first, so that it appears even if its transitions have an error.
    pub(super) fn show(&mut self, verbosity: Verbosity) -> Result<(), CliError> {
        self.transitions.clear();
        say(&(self.heading() + &self.state(verbosity)))?;
        let moves = self.stepper.moves(self.checker.compiler())?;
        self.transitions = self.stepper.transitions(self.checker.compiler(), &moves);
        let allowance = self.allowance()?;
        let text = self.choices(&moves, allowance.as_ref(), verbosity)? + &self.time(&moves)?;
        say(&(text + &self.specification(allowance) + &self.next_step_note()))
    }

    fn heading(&mut self) -> String {
        let position = self.stepper.position();
        let step = match &self.debugged {
            Some(debugged) if self.stepper.steps_shared_with(&debugged.frames) >= position => {
                format!("Step {position} of {}", debugged.frames.len() - 1)
            }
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

    fn state(&mut self, verbosity: Verbosity) -> String {
        let compiler = self.checker.compiler();
        let process = clipped(&self.stepper.process_text(compiler), verbosity.limit(BRIEF_PROCESS));
        let components = self.stepper.components(compiler);
        let total = if self.stepper.is_composite() { components.len() } else { 0 };
        let row = |(name, state): (&str, String)| {
            vec![Cell::left(DIM, format!("  {name}:")), Cell::left(DIM, clipped(&state, verbosity.limit(BRIEF_STATE)))]
        };
        let rows: Vec<_> = components.take(total.min(verbosity.limit(BRIEF_ROWS))).map(row).collect();
        indent(&line(PLAIN, &process), 2) + &list(&rows, total)
    }

    fn choices(
        &mut self,
        moves: &Moves,
        allowance: Option<&Allowance>,
        verbosity: Verbosity,
    ) -> Result<String, CliError> {
        let mut rows = Vec::new();
        for (transition, number) in self.transitions.iter().zip(1..).take(verbosity.limit(BRIEF_ROWS)) {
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
                Cell::left(DIM, clipped(&effects.join(", "), verbosity.limit(BRIEF_STATE))),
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
    pub(super) fn mention(&self, transitions: &[EnabledMove]) -> String {
        let phrase = |transition: &EnabledMove| self.attributed(label(transition), &transition.components);
        listed(transitions.iter().map(phrase).collect::<indexmap::IndexSet<_>>(), "or")
    }

    /// Why time cannot pass.
    pub(super) fn why_no_delay(&self, delay_limit: &DelayLimit) -> String {
        match delay_limit {
            DelayLimit::Preempted(due) => format!("{} must happen first", self.mention(due)),
            _ if self.stepper.has_terminated() => "the process has terminated".into(),
            DelayLimit::Stopped(names) if self.stepper.is_composite() && !names.is_empty() => {
                format!("the clock is held by {}", listed(names, "and"))
            }
            _ => "the process holds the clock".into(),
        }
    }

    fn time(&mut self, moves: &Moves) -> Result<String, CliError> {
        if !self.timed || self.stepper.has_terminated() {
            return Ok(String::new());
        }
        let sentence = match self.stepper.delay_limit(self.checker.compiler(), moves)? {
            DelayLimit::Open => "Time can pass, with no deadline.".into(),
            DelayLimit::Until { units: amount, due, goes_on } => match (due.is_empty(), goes_on) {
                (false, false) => {
                    format!("Up to {} can pass, and then {} falls due.", units(amount), self.mention(&due))
                }
                (true, false) => format!("Up to {} can pass, and then the clock is held.", units(amount)),
                (false, true) => {
                    format!("Time can pass, and after {}, {} is possible.", units(amount), self.mention(&due))
                }
                (true, true) => format!("Time can pass, and after {}, less is on offer.", units(amount)),
            },
            barred => format!("Time cannot pass: {}.", self.why_no_delay(&barred)),
        };
        Ok(line(TIME, &sentence))
    }

    fn allowance(&mut self) -> Result<Option<Allowance>, CliError> {
        let path = self.stepper.path();
        let specification = self.debugged.as_mut().and_then(|debugged| debugged.specification.as_mut());
        Ok(specification.map(|specification| specification.allowance(self.checker.compiler(), path)).transpose()?)
    }

    fn specification(&mut self, allowance: Option<Allowance>) -> String {
        let specification = self.debugged.as_ref().and_then(|debugged| debugged.specification.as_ref());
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
                let names = NameCache::default().events(self.checker.compiler(), &events);
                let events = if names.is_empty() { "no event".into() } else { set(&names) };
                line(PLAIN, &format!("The specification allows {events}{time}."))
            }
        }
    }

    /// Where the counterexample goes from here.
    fn next_step_note(&mut self) -> String {
        let Some(debugged) = &self.debugged else { return String::new() };
        let (shared, position) = (self.stepper.steps_shared_with(&debugged.frames), self.stepper.position());
        if position + 1 == debugged.frames.len() && shared >= position {
            return line(ALERT, &debugged.found.summary);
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
        let mut rows = Vec::new();
        for position in steps.start.max(1)..=steps.end {
            let frame = self.stepper.frames()[position].clone();
            let Some(arrival) = &frame.arrival else { continue };
            let (action, components) = self.stepper.describe(self.checker.compiler(), arrival);
            let [time, event] = time_and_event(frame.time, &action);
            let mark = Cell::left(NUMBER, if position == self.stepper.position() { ">" } else { "" });
            let components = Cell::left(PLAIN, clipped(&components.join(", "), BRIEF_STATE));
            rows.push([mark, Cell::right(DIM, position.to_string()), time, event, components]);
        }
        let headings = ["", "step", "time", "event", "components"];
        let shown = [true, true, self.timed, true, self.stepper.is_composite()];
        titled_table(headings, shown, rows, Output::Standard.colour()).unwrap_or("No step has been taken.\n".into())
    }
}
