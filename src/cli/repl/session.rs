//! The script at the prompt, and the commands that work on it.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use clap::ValueEnum;
use indexmap::IndexMap;

use super::command::{self, COMMANDS, ReplCommand, STEPS};
use super::editor::Vocabulary;
use super::probe::{Probe, Reply};
use crate::check::{Checker, Options, Verdict};
use crate::cli::output::{self, Output};
use crate::cli::progress::ProgressLine;
use crate::cli::{CliError, target};
use crate::diagnostic::{Diagnostic, Severity, harmless};
use crate::limits::release_memory;
use crate::names::{Assertion, DefinitionKind, ExprId, Name, Query};
use crate::report::graph::{self, GraphFormat, GraphOptions, TimeView};
use crate::report::text::{Detail, TextFormat};
use crate::report::{Checked, Tally, counterexample, sides};
use crate::script::{Origin, Script};
use crate::syntax::{self, FileSystem, Input};
use crate::types::ExpressionType;
use crate::witness::explain::Counterexample;

pub struct ReplSession {
    script: Script,
    /// As it was given, or absolute once the current folder has changed.
    path: Option<PathBuf>,
    /// When each file of the script had last been changed, as it was loaded.
    stamps: Vec<(PathBuf, Option<SystemTime>)>,
    overrides: Vec<(String, String)>,
    /// The inputs that gave values to the script's constants, in order. Like `overrides`, they outlast a reload.
    given: Vec<String>,
    options: Options,
    /// The number of the last assertion to fail.
    last_failure: Option<usize>,
    /// Its counterexample, with the checker that owns its terms, until a stepper takes them.
    found: Option<(Checker, Counterexample)>,
    /// What `:statistics` says of each assertion that has been checked, by its number, the latest last.
    statistics: IndexMap<usize, String>,
    pub probe: Option<Probe>,
    pub has_quit: bool,
}

pub fn say(text: &str) -> Result<(), CliError> {
    Output::Standard.write(text)
}

fn say_line(text: &str) -> Result<(), CliError> {
    say(&format!("{}\n", harmless(text)))
}

fn typed(text: &str) -> Origin<'_> {
    Origin::Text { name: "<input>", text }
}

/// What kind of input this is, and its text. As in FDR, `let` may go before definitions.
pub fn classify(input: &str) -> (Input, &str) {
    match (syntax::classify(input), input.strip_prefix("let ")) {
        (Input::Unfinished, Some(rest)) if syntax::check(typed(rest), &FileSystem).1.is_empty() => {
            (Input::Declarations, rest)
        }
        (kind, _) => (kind, input),
    }
}

/// Whether some declarations replaced a constant of the script, which a note among their `messages` says.
fn replaces(messages: &[Diagnostic]) -> bool {
    messages.iter().any(|message| message.severity == Severity::Note)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// A path as Tab completes it, or in quotes.
pub fn path_argument(argument: &str) -> PathBuf {
    let text = argument.trim_matches('"').replace("\\ ", " ");
    match (text.strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}

impl ReplSession {
    pub fn new(overrides: Vec<(String, String)>, options: Options) -> Result<ReplSession, CliError> {
        let script = Script::from_text("")?;
        let (path, stamps, given, last_failure, found, statistics, probe, has_quit) = Default::default();
        Ok(ReplSession {
            script,
            path,
            stamps,
            overrides,
            given,
            options,
            last_failure,
            found,
            statistics,
            probe,
            has_quit,
        })
    }

    /// A star says that the script has changed on disk.
    pub fn prompt(&self) -> String {
        let name = self.path.as_deref().and_then(Path::file_name).map_or("tcsp".into(), |name| name.to_string_lossy());
        let is_stale = self.stamps.iter().any(|(path, stamp)| modified(path) != *stamp);
        match &self.probe {
            Some(probe) => format!("{}> ", probe.title()),
            None => format!("{}{}> ", name.replace(char::is_control, "?"), if is_stale { "*" } else { "" }),
        }
    }

    pub fn vocabulary(&self) -> Vocabulary {
        let commands = STEPS.iter().map(|entry| entry.name.to_owned());
        let steps = self.probe.as_ref().map(|probe| probe.enabled().map(str::to_owned).chain(commands).collect());
        Vocabulary { names: self.script.program().names_in_scope(), steps }
    }

    /// A script that fails to load leaves the old one in place, but is the one that `:reload` tries.
    pub fn load(&mut self, path: PathBuf) -> Result<(), CliError> {
        let loaded = target::require(&self.options, || Script::load(Origin::Path(&path), &self.overrides));
        if loaded.is_ok() || path.is_file() {
            self.path = Some(path);
            self.given.clear();
        }
        self.script = loaded?;
        let paths = self.script.sources().files().iter().filter_map(|file| std::path::absolute(file.name()).ok());
        self.stamps = paths.map(|path| (path.clone(), modified(&path))).collect();
        (self.last_failure, self.found, self.probe) = (None, None, None);
        self.statistics.clear();
        output::diagnose(self.script.sources(), self.script.warnings());
        Ok(())
    }

    fn reload(&mut self) -> Result<(), CliError> {
        let (path, given) =
            (self.path.clone().ok_or_else(|| CliError::new("no script has been loaded"))?, self.given.clone());
        self.load(path).inspect_err(|_| self.given.clone_from(&given))?;
        for text in given {
            let message = match target::require(&self.options, || self.script.with_declarations(typed(&text))) {
                Ok((script, messages)) if replaces(&messages) => {
                    self.script = script;
                    self.given.push(text.clone());
                    Diagnostic::new(Severity::Note, format!("`{text}` still holds; `:load` would drop it"))
                }
                _ => Diagnostic::warning(format!("`{text}` could not be applied again, and has been dropped")),
            };
            output::diagnose(self.script.sources(), &[message]);
        }
        Ok(())
    }

    pub fn obey(&mut self, input: &str) -> Result<(), CliError> {
        let (word, argument) = command::split(input.strip_prefix(':').unwrap_or(input));
        let is_step = !input.starts_with(':') || STEPS.iter().any(|entry| entry.name == word);
        match &mut self.probe {
            Some(probe) if is_step => match probe.obey(input)? {
                Reply::Stay => {}
                Reply::Done => self.probe = None,
                Reply::Unknown => self.evaluate_aside(input)?,
                Reply::Assert(assertion) => self.declare(&assertion)?,
            },
            _ if input.starts_with(':') => {
                let entry = command::find(COMMANDS, ":", if word == "?" { "help" } else { word })?;
                entry.admit(":", argument)?;
                return self.command(entry.command, argument);
            }
            _ if input.is_empty() => {}
            _ if ["help", "quit", "exit"].contains(&input) && self.script.program().lookup(input).is_none() => {
                return self.command(if input == "help" { ReplCommand::Help } else { ReplCommand::Quit }, "");
            }
            _ => self.enter(input)?,
        }
        Ok(())
    }

    fn command(&mut self, command: ReplCommand, argument: &str) -> Result<(), CliError> {
        match command {
            ReplCommand::Load => self.load(path_argument(argument)),
            ReplCommand::Reload => self.reload(),
            ReplCommand::ChangeFolder => self.change_folder(&path_argument(argument)),
            ReplCommand::Type => say_line(&format!("{argument} :: {}", self.read(argument)?.2.text)),
            ReplCommand::Processes => self.list_processes(argument),
            ReplCommand::Assertions if self.script.assertions().next().is_none() => say("There are no assertions.\n"),
            ReplCommand::Assertions => self.list_assertions(0),
            ReplCommand::Run => self.run(argument),
            ReplCommand::Counterexample => self.explain(argument),
            ReplCommand::Debug => self.debug(argument),
            ReplCommand::Statistics => self.show_statistics(argument),
            ReplCommand::Probe => self.start_probe(argument),
            ReplCommand::Graph => self.graph(argument),
            ReplCommand::Help => say(&command::help(argument)?),
            ReplCommand::Version => say_line(concat!("tcsp ", env!("CARGO_PKG_VERSION"))),
            ReplCommand::Quit => {
                self.has_quit = true;
                Ok(())
            }
        }
    }

    fn enter(&mut self, input: &str) -> Result<(), CliError> {
        match classify(input) {
            (Input::Declarations, text) => self.declare(text),
            (Input::Unfinished, text) if !syntax::is_unfinished(&format!("({text}")) => self.declare(text),
            (_, text) => {
                let (script, expr, _) = self.read(text)?;
                self.print(&script, expr)
            }
        }
    }

    /// While stepping, an expression is evaluated too, unless it is an event, which was surely meant to be taken.
    fn evaluate_aside(&self, input: &str) -> Result<(), CliError> {
        match self.read(input) {
            Err(stopped @ CliError::Stopped(_)) => Err(stopped),
            Ok((script, expr, found)) if !found.text.ends_with("Event") => self.print(&script, expr),
            _ => {
                Err(CliError::new(format!("`{input}` is not a command, and no such event is possible now; try `help`")))
            }
        }
    }

    /// An expression, in a copy of the script.
    fn read(&self, text: &str) -> Result<(Script, ExprId, ExpressionType), CliError> {
        let mut script = self.script.clone();
        let (expr, found) = target::require(&self.options, || script.add_typed(text))?;
        Ok((script, expr, found))
    }

    fn print(&self, script: &Script, expr: ExprId) -> Result<(), CliError> {
        let shown = self.metered(|| script.checker(self.options.clone()).show(expr));
        say_line(&shown.map_err(|diagnostic| CliError::at(script.sources(), diagnostic))?)
    }

    fn metered<T>(&self, work: impl FnOnce() -> T) -> T {
        release_memory();
        let _meter = ProgressLine::of_check(self.options.progress.clone());
        work()
    }

    fn declare(&mut self, text: &str) -> Result<(), CliError> {
        let before = self.script.clone();
        let (script, messages) = target::require(&self.options, || before.with_declarations(typed(text)))?;
        self.script = script;
        if replaces(&messages) {
            self.given.push(text.to_owned());
            (self.last_failure, self.found) = (None, None);
            self.statistics.clear();
        }
        let mut warnings = self.script.warnings().to_vec();
        warnings.retain(|warning| !before.warnings().contains(warning));
        output::diagnose(self.script.sources(), &[warnings, messages].concat());
        self.list_assertions(before.assertions().count())?;
        for query in &self.script.queries()[before.queries().len()..] {
            if let Query::Print(print) = query {
                let expr = self.script.printed(print).map_err(|fault| CliError::at(self.script.sources(), fault))?;
                self.print(&self.script, expr)?;
            }
        }
        Ok(())
    }

    fn change_folder(&mut self, folder: &Path) -> Result<(), CliError> {
        let path = self.path.as_ref().and_then(|path| std::path::absolute(path).ok());
        let refusal = |error| CliError::new(format!("cannot change to {}: {error}", folder.display()));
        std::env::set_current_dir(folder).map_err(refusal)?;
        self.path = path;
        Ok(())
    }

    fn list_processes(&self, argument: &str) -> Result<(), CliError> {
        let with_functions = match argument {
            "" | "true" => true,
            "false" => false,
            _ => return Err(CliError::new("expected `:processes` or `:processes false`")),
        };
        let program = self.script.program();
        let is_listed = |name: &String| match program.lookup(name) {
            Some(Name::Definition(id)) if self.script.types().is_process(id) => {
                with_functions || !matches!(program[id].kind, DefinitionKind::Function(_))
            }
            _ => false,
        };
        program.names_in_scope().into_iter().filter(is_listed).try_for_each(|name| say_line(&name))
    }

    fn list_assertions(&self, first: usize) -> Result<(), CliError> {
        let mut numbered = self.script.assertions().enumerate().skip(first);
        numbered.try_for_each(|(number, assertion)| say_line(&format!("{number}: {}", self.script.describe(assertion))))
    }

    fn assertion(&self, argument: &str) -> Result<(usize, Assertion), CliError> {
        let number = if argument.is_empty() { self.last_failure } else { argument.parse().ok() };
        let found = number.and_then(|number| Some((number, self.script.assertions().nth(number)?.clone())));
        found.ok_or_else(|| match self.script.assertions().count() {
            0 => CliError::new("there are no assertions"),
            count => CliError::new(format!("expected the number of an assertion, from 0 to {}", count - 1)),
        })
    }

    /// Checks an assertion, and keeps any counterexample. The result is shown if it has none, or if `shows_failure`.
    fn check(&mut self, number: usize, assertion: &Assertion, shows_failure: bool) -> Result<Verdict, CliError> {
        let mut checker = self.script.checker(self.options.clone());
        let checked = Checked::new(&self.script, assertion, self.metered(|| checker.check(assertion)));
        self.statistics.shift_remove(&number);
        self.statistics.insert(number, self.style().statistics(&checked));
        if shows_failure || checked.outcome.counterexample.is_none() {
            say(&self.style().assertion(self.script.sources(), &checked))?;
            output::diagnose(self.script.sources(), &checked.outcome.errors);
        }
        if let Some(counterexample) = checked.outcome.counterexample {
            (self.last_failure, self.found) = (Some(number), Some((checker, counterexample)));
        }
        Ok(checked.outcome.verdict)
    }

    fn style(&self) -> TextFormat {
        TextFormat { colour: Output::Standard.colour(), detail: Detail::Failures }
    }

    fn run(&mut self, argument: &str) -> Result<(), CliError> {
        if !argument.is_empty() {
            let (number, assertion) = self.assertion(argument)?;
            return self.check(number, &assertion, true).map(drop);
        }
        let (started, mut verdicts) = (Instant::now(), Vec::new());
        for (number, assertion) in self.script.clone().assertions().enumerate() {
            verdicts.push(self.check(number, assertion, true)?);
            if self.options.interrupt.load(std::sync::atomic::Ordering::Relaxed) {
                break;
            }
        }
        say(&self.style().summary(Tally::from_iter(verdicts), 1, started.elapsed()))
    }

    fn show_statistics(&mut self, argument: &str) -> Result<(), CliError> {
        if argument.is_empty() {
            let nothing = || CliError::new("nothing has been checked yet; give the number of an assertion");
            return say(self.statistics.last().ok_or_else(nothing)?.1);
        }
        let (number, assertion) = self.assertion(argument)?;
        if !self.statistics.contains_key(&number) {
            let outcome = self.metered(|| self.script.checker(self.options.clone()).check(&assertion));
            output::diagnose(self.script.sources(), &outcome.errors);
            self.statistics.insert(number, self.style().statistics(&Checked::new(&self.script, &assertion, outcome)));
        }
        say(&self.statistics[&number])
    }

    /// Takes the counterexample to an assertion, which is checked unless it was the last to fail.
    fn take_failure(&mut self, argument: &str) -> Result<(Assertion, (Checker, Counterexample)), CliError> {
        let (number, assertion) = self.assertion(argument)?;
        if self.last_failure != Some(number) || self.found.is_none() {
            self.check(number, &assertion, false)?;
        }
        let found = self.found.take_if(|_| self.last_failure == Some(number));
        Ok((assertion, found.ok_or_else(|| CliError::new(format!("assertion {number} has no counterexample")))?))
    }

    fn explain(&mut self, argument: &str) -> Result<(), CliError> {
        let (_, found) = self.take_failure(argument)?;
        say(&counterexample::render(&self.found.insert(found).1, self.script.sources(), Output::Standard.colour()))
    }

    fn debug(&mut self, argument: &str) -> Result<(), CliError> {
        let (assertion, (checker, found)) = self.take_failure(argument)?;
        self.probe = Some(Probe::of_counterexample(self.script.clone(), checker, sides(&assertion).0, found)?);
        Ok(())
    }

    fn start_probe(&mut self, text: &str) -> Result<(), CliError> {
        let (script, process, _) = self.read(text)?;
        let checker = script.checker(self.options.clone());
        self.probe = Some(Probe::of_process(script, checker, process)?);
        Ok(())
    }

    fn graph(&self, argument: &str) -> Result<(), CliError> {
        let (time, argument) = match command::split(argument) {
            ("--time", rest) => {
                let (view, process) = command::split(rest);
                let unknown = |_| CliError::new("expected `--time clocks` or `--time units`");
                (Some(TimeView::from_str(view, false).map_err(unknown)?), process)
            }
            _ => (None, argument),
        };
        let redirected = argument.rsplit_once(" > ").map(|(text, file)| (text, path_argument(file.trim())));
        let (text, path, format) = match redirected.map(|(text, path)| (text, GraphFormat::of_path(&path), path)) {
            Some((text, Some(format), path)) => (text, Some(path), format),
            _ => (argument, None, GraphFormat::Text),
        };
        let mut output = Output::new(path.as_deref())?;
        output.protect(self.script.sources())?;
        let (script, process, _) = self.read(text)?;
        let mut checker = script.checker(self.options.clone());
        let wanted = GraphOptions { format, time, max_states: format.default_limit(), overrides: &[] };
        let drawn = self.metered(|| graph::render(&mut checker, process, wanted));
        output.write(&drawn.map_err(|diagnostic| CliError::at(script.sources(), diagnostic))?)?;
        output.finish()?;
        path.map_or(Ok(()), |path| say_line(&format!("Wrote {}.", path.display())))
    }
}
