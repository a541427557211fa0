//! Reading lines: from a terminal, with history and completion, or from a pipe.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Helper, Highlighter, Hinter, Validator};

use super::command::{self, COMMANDS, ReplCommand};
use crate::cli::CliError;
use crate::cli::output::Output;
use crate::diagnostic::harmless;

const HISTORY_LENGTH: usize = 2000;

pub enum Line {
    Text(String),
    /// Ctrl-C.
    Cancelled,
    End,
}

/// What Tab can complete, besides the names of commands and files.
#[derive(Default, Helper, Highlighter, Hinter, Validator)]
pub struct Vocabulary {
    /// Those in scope.
    pub names: Vec<String>,
    /// In a stepper, its commands and the enabled events. Each is a whole input.
    pub steps: Option<Vec<String>>,
}

pub enum Editor {
    Terminal { lines: Box<rustyline::Editor<Vocabulary, FileHistory>>, history: Option<PathBuf> },
    Pipe { echo: bool },
}

fn unreadable(error: impl std::fmt::Display) -> CliError {
    CliError::new(format!("cannot read the input: {error}"))
}

impl Editor {
    pub fn new(echo: bool) -> Result<Editor, CliError> {
        if !io::stdin().is_terminal() {
            return Ok(Editor::Pipe { echo });
        }
        let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LENGTH);
        let mut lines = rustyline::Editor::with_config(config.map_err(unreadable)?.build()).map_err(unreadable)?;
        let folder = dirs::state_dir().or_else(dirs::data_local_dir).map(|folder| folder.join("tcsp"));
        let history =
            folder.filter(|folder| std::fs::create_dir_all(folder).is_ok()).map(|folder| folder.join("history"));
        // There is no history the first time, and a prompt without one still works.
        history.iter().for_each(|path| drop(lines.load_history(path)));
        Ok(Editor::Terminal { lines: Box::new(lines), history })
    }

    pub fn offer(&mut self, vocabulary: Vocabulary) {
        if let Editor::Terminal { lines, .. } = self {
            lines.set_helper(Some(vocabulary));
        }
    }

    /// Written at once, so that it outlasts a session that is killed.
    pub fn remember(&mut self, input: &str) {
        if let Editor::Terminal { lines, history } = self
            && lines.add_history_entry(input.trim()).is_ok_and(|is_new| is_new)
        {
            history.iter().for_each(|path| drop(lines.append_history(path)));
        }
    }

    pub fn read(&mut self, prompt: &str) -> Result<Line, CliError> {
        match self {
            Editor::Terminal { lines, .. } => match lines.readline(prompt) {
                Ok(text) => Ok(Line::Text(text)),
                Err(ReadlineError::Interrupted) => Ok(Line::Cancelled),
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => Ok(Line::Cancelled),
                Err(ReadlineError::Eof) => Ok(Line::End),
                Err(error) => Err(unreadable(error)),
            },
            Editor::Pipe { echo } => {
                let mut bytes = Vec::new();
                if io::stdin().lock().read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
                    return Ok(Line::End);
                }
                let text = String::from_utf8_lossy(&bytes).trim_end().to_owned();
                if *echo {
                    Output::Standard.write(&format!("{}\n", format!("{prompt}{}", harmless(&text)).trim_end()))?;
                }
                Ok(Line::Text(text))
            }
        }
    }
}

impl Vocabulary {
    /// Where the word that ends `line` starts, and the ways to finish it.
    fn completions(&self, line: &str) -> (usize, Vec<String>) {
        let commands = || COMMANDS.iter().map(|entry| format!(":{}", entry.name)).collect();
        let is_in_name = |c: char| c.is_alphanumeric() || "_':".contains(c);
        let (start, mut words): (usize, Vec<String>) = match &self.steps {
            _ if line.starts_with(':') && !line.contains(' ') => (0, commands()),
            Some(steps) if !line.starts_with(':') => (0, steps.clone()),
            _ => {
                let word = &line[line.trim_end_matches(is_in_name).len()..];
                let is_lone_colon =
                    |&(at, _): &(usize, &str)| !word[..at].ends_with(':') && !word[at + 1..].starts_with(':');
                let skipped = word.rmatch_indices(':').find(is_lone_colon).map_or(0, |(at, _)| at + 1);
                (line.len() - word.len() + skipped, self.names.clone())
            }
        };
        words.retain(|word| word.starts_with(&line[start..]));
        words.sort_unstable();
        words.dedup();
        (start, words)
    }
}

impl Completer for Vocabulary {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, context: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let named = line[..position].strip_prefix(':').and_then(|rest| rest.split_once(' '));
        let entries = named.map(|(word, _)| command::matching(COMMANDS, word)).unwrap_or_default();
        if entries.iter().any(|entry| matches!(entry.command, ReplCommand::Load | ReplCommand::ChangeFolder)) {
            let (start, mut files) = FilenameCompleter::new().complete(line, position, context)?;
            files.retain(|file| !file.replacement.contains(char::is_control));
            return Ok((start, files));
        }
        let (start, words) = self.completions(&line[..position]);
        let pair = |word: &String| Pair { display: harmless(word).into(), replacement: harmless(word).into() };
        Ok((start, words.iter().map(pair).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_names_and_events_are_completed() {
        let mut vocabulary = Vocabulary { names: vec!["M::go".into(), "Main".into(), "card".into()], steps: None };
        assert_eq!(vocabulary.completions(":re"), (0, vec![":reload".into()]));
        assert_eq!(vocabulary.completions(":probe M"), (7, vec!["M::go".into(), "Main".into()]));
        assert_eq!(vocabulary.completions("é+c?x:ca"), (7, vec!["card".into()]));
        vocabulary.steps = Some(vec!["c.1".into(), "back".into()]);
        assert_eq!(vocabulary.completions("c."), (0, vec!["c.1".into()]));
        assert_eq!(vocabulary.completions(":type c"), (6, vec!["card".into()]));
    }
}
