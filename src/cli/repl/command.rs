//! The commands of the prompt and of the stepper: one table for each, which serves look-up, completion and help.

use anstyle::Style;

use crate::cli::Failure;
use crate::diagnostic::Colour;
use crate::report::table::{Cell, table};
use crate::report::words::BOLD;
use crate::witness::explain::summary::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Load,
    Reload,
    ChangeFolder,
    Type,
    Processes,
    Assertions,
    Run,
    Counterexample,
    Debug,
    Probe,
    Graph,
    Help,
    Version,
    Quit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Wait,
    Next,
    Back,
    Forward,
    Goto,
    Start,
    End,
    Random,
    Show,
    Trace,
    Save,
    Explain,
    Rejoin,
    Help,
    Done,
}

pub struct Entry<T> {
    pub command: T,
    pub name: &'static str,
    arguments: &'static str,
    help: &'static str,
}

const fn entry<T>(command: T, name: &'static str, arguments: &'static str, help: &'static str) -> Entry<T> {
    Entry { command, name, arguments, help }
}

pub const COMMANDS: &[Entry<Command>] = &[
    entry(Command::Load, "load", "FILE", "Load a script, dropping whatever was typed"),
    entry(Command::Reload, "reload", "", "Load the same script again, keeping the values given to its constants"),
    entry(Command::ChangeFolder, "cd", "FOLDER", "Change the current folder"),
    entry(Command::Type, "type", "EXPR", "Show the type of an expression"),
    entry(Command::Processes, "processes", "[false]", "List processes; with `false`, only those with no parameters"),
    entry(Command::Assertions, "assertions", "", "List the assertions, numbered from 0"),
    entry(Command::Run, "run", "[N]", "Check assertion N, or all of them"),
    entry(Command::Counterexample, "counterexample", "[N]", "Explain why assertion N, or the last to fail, fails"),
    entry(Command::Debug, "debug", "[N]", "Step through that counterexample"),
    entry(Command::Probe, "probe", "PROCESS", "Step through a process"),
    entry(Command::Graph, "graph", "PROCESS [> FILE]", "List its states, or write them to a .svg, .dot or .aut file"),
    entry(Command::Help, "help", "[COMMAND]", "Show this, or the line for one command"),
    entry(Command::Version, "version", "", "Show the version"),
    entry(Command::Quit, "quit", "", "Leave"),
];

pub const STEPS: &[Entry<Step>] = &[
    entry(Step::Wait, "wait", "D", "Let D units of time pass"),
    entry(Step::Next, "next", "", "Let time pass until the next deadline"),
    entry(Step::Back, "back", "[N]", "Go back one step, or N"),
    entry(Step::Forward, "forward", "[N]", "Go forward again, or along the counterexample; so does Enter"),
    entry(Step::Goto, "goto", "N", "Go to step N"),
    entry(Step::Start, "start", "", "Go to the start"),
    entry(Step::End, "end", "", "Go to the last step"),
    entry(Step::Random, "random", "[STEPS [SEED]]", "Take 10 steps, or STEPS, at random"),
    entry(Step::Show, "show", "[all]", "Show the present state again; with `all`, leave nothing out"),
    entry(Step::Trace, "trace", "", "List the steps"),
    entry(Step::Save, "save", "[FILE]", "Add the trace as a `has trace` assertion, and append it to FILE"),
    entry(Step::Explain, "explain", "", "Explain the counterexample again"),
    entry(Step::Rejoin, "rejoin", "", "Return to where you branched off the counterexample"),
    entry(Step::Help, "help", "", "Show this"),
    entry(Step::Done, "done", "", "Return to the main prompt; so does Ctrl-D"),
];

/// What can be typed that is not a command.
const INPUTS: [(&str, &str); 4] = [
    ("EXPR", "Evaluate an expression"),
    ("NAME = EXPR", "Define a name, or replace a constant of the script; any declaration will do"),
    ("assert ...", "Add an assertion to the list"),
    (":{ ... :}", "Enter several lines as one, such as the clauses of a function"),
];
const STEP_INPUTS: [(&str, &str); 3] = [
    ("N", "Take transition N"),
    ("N D", "Take transition N, where a WAIT_BETWEEN picks the delay D"),
    ("EVENT", "Take the transition by this event, hidden or not; `tau` and `tick` stand for τ and ✓"),
];

/// The first word, and the rest.
pub fn split(input: &str) -> (&str, &str) {
    input.split_once(char::is_whitespace).map_or((input, ""), |(word, rest)| (word, rest.trim()))
}

/// The entries that `word` names in full, or else begins.
pub fn matching<T>(entries: &'static [Entry<T>], word: &str) -> Vec<&'static Entry<T>> {
    match entries.iter().find(|entry| entry.name == word) {
        Some(exact) => vec![exact],
        None => entries.iter().filter(|entry| !word.is_empty() && entry.name.starts_with(word)).collect(),
    }
}

/// `mark` is what goes before a name: a colon, or nothing.
pub fn find<T>(entries: &'static [Entry<T>], mark: &str, word: &str) -> Result<&'static Entry<T>, Failure> {
    match matching(entries, word)[..] {
        [only] => Ok(only),
        [] => Err(Failure::new(format!("there is no command `{mark}{word}`; `{mark}help` lists them"))),
        ref several => {
            let names = listed(several.iter().map(|entry| format!("`{mark}{}`", entry.name)), "or");
            Err(Failure::new(format!("`{mark}{word}` could be {names}")))
        }
    }
}

impl<T> Entry<T> {
    fn usage(&self, mark: &str) -> String {
        format!("{mark}{} {}", self.name, self.arguments).trim_end().to_owned()
    }

    /// Fails if an argument is missing, or is given to a command that takes none.
    pub fn admit(&self, mark: &str, argument: &str) -> Result<(), Failure> {
        let fits = self.arguments.starts_with('[') || self.arguments.is_empty() == argument.is_empty();
        if fits { Ok(()) } else { Err(Failure::new(format!("expected `{}`", self.usage(mark)))) }
    }

    fn row(&self, mark: &str) -> Vec<Cell> {
        row(&self.usage(mark), self.help)
    }
}

fn row(usage: &str, help: &str) -> Vec<Cell> {
    vec![Cell::left(BOLD, usage), Cell::left(Style::new(), help)]
}

fn overview<T>(inputs: &[(&str, &str)], entries: &[Entry<T>], mark: &str, colour: Colour) -> String {
    let inputs = inputs.iter().map(|(usage, help)| row(usage, help));
    table(&inputs.chain(entries.iter().map(|entry| entry.row(mark))).collect::<Vec<_>>(), colour)
}

pub fn help(topic: &str, colour: Colour) -> Result<String, Failure> {
    if topic.is_empty() {
        return Ok(
            overview(&INPUTS, COMMANDS, ":", colour) + "Commands may be shortened. Tab completes; Ctrl-C interrupts.\n"
        );
    }
    let entry = find(COMMANDS, ":", topic.trim_start_matches(':'))?;
    let steps = matches!(entry.command, Command::Probe | Command::Debug).then(|| format!("\n{}", step_help(colour)));
    Ok(table(&[entry.row(":")], colour) + &steps.unwrap_or_default())
}

pub fn step_help(colour: Colour) -> String {
    overview(&STEP_INPUTS, STEPS, "", colour)
        + "Commands may be shortened. Where an event has the same name, write `:back` for the command.\n"
}
