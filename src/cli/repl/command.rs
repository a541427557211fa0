//! The commands of the prompt and of the stepper: one table for each, which serves look-up, completion and help.

use anstyle::Style;

use crate::cli::CliError;
use crate::cli::output::Output;
use crate::report::table::{Cell, table};
use crate::report::words::BOLD;
use crate::witness::explain::summary::listed;

pub struct Usage<T> {
    pub command: T,
    pub name: &'static str,
    arguments: &'static str,
    help: &'static str,
}

/// Declares an enum of commands, and the table that gives each its name, its arguments and its help.
macro_rules! commands {
    ($table:ident of $kind:ident: $($command:ident($name:literal, $arguments:literal, $help:literal),)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $kind { $($command),* }

        pub const $table: &[Usage<$kind>] =
            &[$(Usage { command: $kind::$command, name: $name, arguments: $arguments, help: $help }),*];
    };
}

commands! { COMMANDS of ReplCommand:
    Load("load", "FILE", "Load a script, dropping whatever was typed"),
    Reload("reload", "", "Load the same script again, keeping the values given to its constants"),
    ChangeFolder("cd", "FOLDER", "Change the current folder"),
    Type("type", "EXPR", "Show the type of an expression"),
    Processes("processes", "[false]", "List processes; with `false`, only those with no parameters"),
    Assertions("assertions", "", "List the assertions, numbered from 0"),
    Run("run", "[N]", "Check assertion N, or all of them"),
    Counterexample("counterexample", "[N]", "Explain why assertion N, or the last to fail, fails"),
    Debug("debug", "[N]", "Step through that counterexample"),
    Statistics("statistics", "[N]", "Show the size of the check of assertion N, or of the last one"),
    Probe("probe", "PROCESS", "Step through a process"),
    Graph("graph", "PROCESS [> FILE]", "List its states, or write them to a .svg, .dot or .aut file"),
    Help("help", "[COMMAND]", "Show this, or the line for one command"),
    Version("version", "", "Show the version"),
    Quit("quit", "", "Leave"),
}

commands! { STEPS of StepCommand:
    Wait("wait", "D", "Let D units of time pass"),
    Next("next", "", "Let time pass until the next deadline"),
    Back("back", "[N]", "Go back one step, or N"),
    Forward("forward", "[N]", "Go forward again, or along the counterexample; so does Enter"),
    Goto("goto", "N", "Go to step N"),
    Start("start", "", "Go to the start"),
    End("end", "", "Go to the last step"),
    Random("random", "[STEPS [SEED]]", "Take 10 steps, or STEPS, at random"),
    Show("show", "[all]", "Show the present state again; with `all`, leave nothing out"),
    Trace("trace", "", "List the steps"),
    Save("save", "[FILE]", "Add an assertion that the process has this run, and append it to FILE"),
    Explain("explain", "", "Explain the counterexample again"),
    Rejoin("rejoin", "", "Return to where you branched off the counterexample"),
    Help("help", "", "Show this"),
    Done("done", "", "Return to the main prompt; so does Ctrl-D"),
}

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
pub fn matching<T>(entries: &'static [Usage<T>], word: &str) -> Vec<&'static Usage<T>> {
    match entries.iter().find(|entry| entry.name == word) {
        Some(exact) => vec![exact],
        None => entries.iter().filter(|entry| !word.is_empty() && entry.name.starts_with(word)).collect(),
    }
}

/// `mark` is what goes before a name: a colon, or nothing.
pub fn find<T>(entries: &'static [Usage<T>], mark: &str, word: &str) -> Result<&'static Usage<T>, CliError> {
    match matching(entries, word)[..] {
        [only] => Ok(only),
        [] => Err(CliError::new(format!("there is no command `{mark}{word}`; `{mark}help` lists them"))),
        ref several => {
            let names = listed(several.iter().map(|entry| format!("`{mark}{}`", entry.name)), "or");
            Err(CliError::new(format!("`{mark}{word}` could be {names}")))
        }
    }
}

impl<T> Usage<T> {
    fn usage(&self, mark: &str) -> String {
        format!("{mark}{} {}", self.name, self.arguments).trim_end().to_owned()
    }

    /// Fails if an argument is missing, or is given to a command that takes none.
    pub fn admit(&self, mark: &str, argument: &str) -> Result<(), CliError> {
        let fits = self.arguments.starts_with('[') || self.arguments.is_empty() == argument.is_empty();
        if fits { Ok(()) } else { Err(CliError::new(format!("expected `{}`", self.usage(mark)))) }
    }
}

/// A table of the `inputs` and the `entries`, each beside its help.
fn overview<T>(inputs: &[(&str, &str)], entries: &[Usage<T>], mark: &str) -> String {
    let row = |usage: &str, help: &str| vec![Cell::left(BOLD, usage), Cell::left(Style::new(), help)];
    let commands = entries.iter().map(|entry| row(&entry.usage(mark), entry.help));
    let rows = inputs.iter().map(|(usage, help)| row(usage, help)).chain(commands);
    table(&Vec::from_iter(rows), Output::Standard.colour())
}

pub fn help(topic: &str) -> Result<String, CliError> {
    if topic.is_empty() {
        return Ok(overview(&INPUTS, COMMANDS, ":") + "Commands may be shortened. Tab completes; Ctrl-C interrupts.\n");
    }
    let entry = find(COMMANDS, ":", topic.trim_start_matches(':'))?;
    let steps = matches!(entry.command, ReplCommand::Probe | ReplCommand::Debug).then(|| format!("\n{}", step_help()));
    Ok(overview(&[], std::slice::from_ref(entry), ":") + &steps.unwrap_or_default())
}

pub fn step_help() -> String {
    overview(&STEP_INPUTS, STEPS, "")
        + "Commands may be shortened. Where an event has the same name, write `:back` for the command.\n"
}
