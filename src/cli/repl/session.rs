//! The script at the prompt, and the commands that work on it.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::command::{self, COMMANDS, Command, STEPS};
use super::editor::Vocabulary;
use super::probe::{Probe, Reply};
use crate::check::{Checker, Options, Verdict};
use crate::cli::output::{self, Output};
use crate::cli::progress::Meter;
use crate::cli::{Failure, system, target};
use crate::diagnostic::{Diagnostic, Severity, harmless};
use crate::names::{Assertion, DefinitionKind, ExprId, Name, Query};
use crate::report::graph::{self, Format};
use crate::report::text::{Detail, TextFormat};
use crate::report::{Checked, Tally, counterexample};
use crate::script::{LoadError, Origin, Script};
use crate::syntax::{self, FileSystem, Input};
use crate::types::ExpressionType;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Quit,
}

pub struct Session {
    script: Script,
    /// As it was given, or absolute once the current folder has changed.
    path: Option<PathBuf>,
    /// When each file of the script had last been changed, as it was loaded.
    stamps: Vec<(PathBuf, Option<SystemTime>)>,
    overrides: Vec<(String, String)>,
    /// The inputs that gave values to the script's constants, in order. Like `overrides`, they outlast a reload.
    given: Vec<String>,
    options: Options,
    last_failure: Option<Failed>,
    probe: Option<Probe>,
}

/// An assertion that has a counterexample.
struct Failed {
    number: usize,
    /// With the checker in which its terms have their meaning, until a stepper takes that.
    found: Option<(Checker, Checked)>,
}

pub fn say(text: &str) -> Result<(), Failure> {
    Output::Standard.write(text)
}

fn say_line(text: &str) -> Result<(), Failure> {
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

/// Whether declarations of which this was said replace a constant of the script.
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

impl Session {
    pub fn new(overrides: Vec<(String, String)>, options: Options) -> Result<Session, Failure> {
        let script = Script::from_text("")?;
        Ok(Session {
            script,
            path: None,
            stamps: Vec::new(),
            overrides,
            given: Vec::new(),
            options,
            last_failure: None,
            probe: None,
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

    pub fn is_stepping(&self) -> bool {
        self.probe.is_some()
    }

    pub fn vocabulary(&self) -> Vocabulary {
        let commands = STEPS.iter().map(|entry| entry.name.to_owned());
        let steps = self.probe.as_ref().map(|probe| probe.enabled().map(str::to_owned).chain(commands).collect());
        Vocabulary { names: self.script.program().names_in_scope(), steps }
    }

    /// Leaves the stepper if there is one, and otherwise the session.
    pub fn leave(&mut self) -> Flow {
        if self.probe.take().is_some() { Flow::Continue } else { Flow::Quit }
    }

    /// A script that fails to load leaves the old one in place, but is the one that `:reload` tries.
    pub fn load(&mut self, path: PathBuf) -> Result<(), Failure> {
        let loaded = self.limited(|| Script::load(Origin::Path(&path), &self.overrides));
        if loaded.is_ok() || path.is_file() {
            self.path = Some(path);
            self.given.clear();
        }
        self.script = loaded?;
        let paths = self.script.sources().files().iter().filter_map(|file| std::path::absolute(file.name()).ok());
        self.stamps = paths.map(|path| (path.clone(), modified(&path))).collect();
        (self.last_failure, self.probe) = (None, None);
        output::diagnose(self.script.sources(), self.script.warnings());
        Ok(())
    }

    fn reload(&mut self) -> Result<(), Failure> {
        let (path, given) =
            (self.path.clone().ok_or_else(|| Failure::new("no script has been loaded"))?, self.given.clone());
        self.load(path).inspect_err(|_| self.given.clone_from(&given))?;
        for text in given {
            let message = match self.limited(|| self.script.with_declarations(typed(&text))) {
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

    pub fn obey(&mut self, input: &str) -> Result<Flow, Failure> {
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
                return self.command(if input == "help" { Command::Help } else { Command::Quit }, "");
            }
            _ => self.enter(input)?,
        }
        Ok(Flow::Continue)
    }

    fn command(&mut self, command: Command, argument: &str) -> Result<Flow, Failure> {
        match command {
            Command::Load => self.load(path_argument(argument)),
            Command::Reload => self.reload(),
            Command::ChangeFolder => self.change_folder(&path_argument(argument)),
            Command::Type => say_line(&format!("{argument} :: {}", self.read(argument)?.2.text)),
            Command::Processes => self.list_processes(argument),
            Command::Assertions if self.script.assertions().next().is_none() => say("There are no assertions.\n"),
            Command::Assertions => self.list_assertions(0),
            Command::Run => self.run(argument),
            Command::Counterexample => self.explain(argument),
            Command::Debug => self.debug(argument),
            Command::Probe => self.start_probe(argument),
            Command::Graph => self.graph(argument),
            Command::Help => say(&command::help(argument, Output::Standard.colour())?),
            Command::Version => say_line(concat!("tcsp ", env!("CARGO_PKG_VERSION"))),
            Command::Quit => return Ok(Flow::Quit),
        }?;
        Ok(Flow::Continue)
    }

    fn enter(&mut self, input: &str) -> Result<(), Failure> {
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
    fn evaluate_aside(&self, input: &str) -> Result<(), Failure> {
        match self.read(input) {
            Err(stopped @ Failure::Stopped(_)) => Err(stopped),
            Ok((script, expr, found)) if !found.text.ends_with("Event") => self.print(&script, expr),
            _ => {
                Err(Failure::new(format!("`{input}` is not a command, and no such event is possible now; try `help`")))
            }
        }
    }

    fn limited<T>(&self, load: impl FnOnce() -> Result<T, LoadError>) -> Result<T, Failure> {
        Ok(target::within(&self.options, load)??)
    }

    /// An expression, in a copy of the script.
    fn read(&self, text: &str) -> Result<(Script, ExprId, ExpressionType), Failure> {
        let mut script = self.script.clone();
        let (expr, found) = self.limited(|| script.add_typed(text))?;
        Ok((script, expr, found))
    }

    fn print(&self, script: &Script, expr: ExprId) -> Result<(), Failure> {
        let shown = self.metered(|| script.checker(self.options.clone()).show(expr));
        say_line(&shown.map_err(|diagnostic| Failure::at(script.sources(), diagnostic))?)
    }

    fn metered<T>(&self, work: impl FnOnce() -> T) -> T {
        system::release_memory();
        let _meter = Meter::of_check(self.options.progress.clone());
        work()
    }

    fn declare(&mut self, text: &str) -> Result<(), Failure> {
        let before = self.script.clone();
        let (script, messages) = self.limited(|| before.with_declarations(typed(text)))?;
        self.script = script;
        if replaces(&messages) {
            self.given.push(text.to_owned());
            self.last_failure = None;
        }
        let mut warnings = self.script.warnings().to_vec();
        warnings.retain(|warning| !before.warnings().contains(warning));
        output::diagnose(self.script.sources(), &[warnings, messages].concat());
        self.list_assertions(before.assertions().count())?;
        for query in &self.script.queries()[before.queries().len()..] {
            if let Query::Print(print) = query {
                let expr = self.script.printed(print).map_err(|fault| Failure::at(self.script.sources(), fault))?;
                self.print(&self.script, expr)?;
            }
        }
        Ok(())
    }

    fn change_folder(&mut self, folder: &Path) -> Result<(), Failure> {
        let path = self.path.as_ref().and_then(|path| std::path::absolute(path).ok());
        let refusal = |error| Failure::new(format!("cannot change to {}: {error}", folder.display()));
        std::env::set_current_dir(folder).map_err(refusal)?;
        self.path = path;
        Ok(())
    }

    fn list_processes(&self, argument: &str) -> Result<(), Failure> {
        let with_functions = match argument {
            "" | "true" => true,
            "false" => false,
            _ => return Err(Failure::new("expected `:processes` or `:processes false`")),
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

    fn list_assertions(&self, first: usize) -> Result<(), Failure> {
        let mut numbered = self.script.assertions().enumerate().skip(first);
        numbered.try_for_each(|(number, assertion)| say_line(&format!("{number}: {}", self.script.describe(assertion))))
    }

    fn assertion(&self, argument: &str) -> Result<(usize, Assertion), Failure> {
        let number = match (argument, &self.last_failure) {
            ("", Some(failed)) => Some(failed.number),
            _ => argument.parse().ok(),
        };
        let found = number.and_then(|number| Some((number, self.script.assertions().nth(number)?.clone())));
        found.ok_or_else(|| match self.script.assertions().count() {
            0 => Failure::new("there are no assertions"),
            count => Failure::new(format!("expected the number of an assertion, from 0 to {}", count - 1)),
        })
    }

    fn check(&self, assertion: &Assertion) -> (Checker, Checked) {
        let mut checker = self.script.checker(self.options.clone());
        let outcome = self.metered(|| checker.check(assertion));
        (checker, Checked::new(self.script.program(), assertion, outcome))
    }

    fn report(&self, checked: &Checked) -> Result<(), Failure> {
        say(&self.style().assertion(self.script.sources(), checked))?;
        output::diagnose(self.script.sources(), &checked.outcome.errors);
        Ok(())
    }

    fn style(&self) -> TextFormat {
        TextFormat { colour: Output::Standard.colour(), detail: Detail::Failures }
    }

    fn run(&mut self, argument: &str) -> Result<(), Failure> {
        if !argument.is_empty() {
            let (number, assertion) = self.assertion(argument)?;
            return self.run_one(number, &assertion).map(drop);
        }
        let (started, mut verdicts) = (Instant::now(), Vec::new());
        for (number, assertion) in self.script.clone().assertions().enumerate() {
            verdicts.push(self.run_one(number, assertion)?);
            if self.options.interrupt.load(std::sync::atomic::Ordering::Relaxed) {
                break;
            }
        }
        say(&self.style().summary(Tally::from_iter(verdicts), 1, started.elapsed()))
    }

    fn run_one(&mut self, number: usize, assertion: &Assertion) -> Result<Verdict, Failure> {
        let (checker, checked) = self.check(assertion);
        self.report(&checked)?;
        let verdict = checked.outcome.verdict;
        if checked.outcome.counterexample.is_some() {
            self.last_failure = Some(Failed { number, found: Some((checker, checked)) });
        }
        Ok(verdict)
    }

    /// The counterexample to an assertion, which is checked unless it was the last to fail.
    fn failure(&mut self, argument: &str) -> Result<(Assertion, &mut Failed), Failure> {
        let (number, assertion) = self.assertion(argument)?;
        let failed = match self.last_failure.take_if(|failed| failed.number == number && failed.found.is_some()) {
            Some(failed) => failed,
            None => match self.check(&assertion) {
                (_, checked) if checked.outcome.counterexample.is_none() => {
                    self.report(&checked)?;
                    return Err(Failure::new(format!("assertion {number} has no counterexample")));
                }
                found => Failed { number, found: Some(found) },
            },
        };
        Ok((assertion, self.last_failure.insert(failed)))
    }

    fn explain(&mut self, argument: &str) -> Result<(), Failure> {
        let sources = self.script.sources().clone();
        let (_, Failed { found, .. }) = self.failure(argument)?;
        let mut told = found.iter().filter_map(|(_, checked)| checked.outcome.counterexample.as_ref());
        told.try_for_each(|told| say(&counterexample::render(told, &sources, Output::Standard.colour())))
    }

    fn debug(&mut self, argument: &str) -> Result<(), Failure> {
        let (assertion, Failed { found, .. }) = self.failure(argument)?;
        let found = found.take().and_then(|(checker, checked)| Some((checker, checked.outcome.counterexample?)));
        let (checker, told) = found.expect("a failure has a counterexample");
        self.probe = Some(Probe::of_counterexample(self.script.clone(), checker, &assertion, told)?);
        Ok(())
    }

    fn start_probe(&mut self, text: &str) -> Result<(), Failure> {
        let (script, process, _) = self.read(text)?;
        let checker = script.checker(self.options.clone());
        self.probe = Some(Probe::of_process(script, checker, process)?);
        Ok(())
    }

    fn graph(&self, argument: &str) -> Result<(), Failure> {
        let redirected = argument.rsplit_once(" > ").map(|(text, file)| (text, path_argument(file.trim())));
        let (text, path, format) = match redirected.map(|(text, path)| (text, Format::of_path(&path), path)) {
            Some((text, Some(format), path)) => (text, Some(path), format),
            _ => (argument, None, Format::Text),
        };
        let mut output = Output::new(path.as_deref())?;
        output.protect(self.script.sources())?;
        let (script, process, _) = self.read(text)?;
        let mut checker = script.checker(self.options.clone());
        let drawn = self.metered(|| graph::render(&mut checker, process, format, format.default_limit()));
        output.write(&drawn.map_err(|diagnostic| Failure::at(script.sources(), diagnostic))?)?;
        output.finish()?;
        path.map_or(Ok(()), |path| say_line(&format!("Wrote {}.", path.display())))
    }
}
