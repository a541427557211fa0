//! Where results and messages go. A file of results appears whole or not at all, and never in place of a script.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use tempfile::{NamedTempFile, SpooledTempFile};

use super::{CliError, progress, target};
use crate::diagnostic::{Colour, Diagnostic};
use crate::source::Sources;

/// Results of more bytes than this wait on disk, and not in memory.
const HELD_IN_MEMORY: usize = 1 << 20;

/// The destination of a command's results.
#[derive(Debug)]
pub enum Output {
    Standard,
    /// The text waits for [`Output::finish`] in a file with no name, so that a killed process leaves nothing behind.
    File {
        path: PathBuf,
        text: SpooledTempFile,
    },
}

impl Output {
    /// Standard output unless there is a path. A path that cannot be written is refused now, before any long check.
    pub fn new(path: Option<&Path>) -> Result<Output, CliError> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else { return Ok(Output::Standard) };
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if path.exists() && (target::is_script(path) || target::is_script(&real)) {
            return Err(refusal(path));
        }
        if path.is_dir() {
            return Err(cannot_write(path, &io::ErrorKind::IsADirectory.into()));
        }
        let mut folder = std::env::temp_dir();
        if !is_special(path) {
            let trial = draft(&real).map_err(|error| cannot_write(path, &error.kind().into()))?;
            folder = trial.path().with_file_name(".");
        }
        Ok(Output::File { path: path.to_owned(), text: tempfile::spooled_tempfile_in(HELD_IN_MEMORY, folder) })
    }

    /// Fails if the results would replace one of these files.
    pub fn protect(&self, sources: &Sources) -> Result<(), CliError> {
        let Output::File { path, .. } = self else { return Ok(()) };
        let Ok(real) = path.canonicalize() else { return Ok(()) };
        let is_output = |name: &str| fs::canonicalize(name).is_ok_and(|source| source == real);
        if sources.files().iter().any(|file| is_output(file.name())) { Err(refusal(path)) } else { Ok(()) }
    }

    pub fn is_standard(&self) -> bool {
        matches!(self, Output::Standard)
    }

    pub fn colour(&self) -> Colour {
        match self {
            Output::Standard => colour(AutoStream::choice(&io::stdout())),
            Output::File { .. } => Colour::Plain,
        }
    }

    pub fn write(&mut self, more: &(impl Display + ?Sized)) -> Result<(), CliError> {
        let send = |to: &mut dyn Write, path: &Path| {
            let mut buffered = BufWriter::new(to);
            write!(buffered, "{more}").and_then(|()| buffered.flush()).map_err(|error| cannot_write(path, &error))
        };
        match self {
            Output::Standard => progress::suspend(|| send(&mut io::stdout(), Path::new("standard output"))),
            Output::File { path, text } => send(text, path),
        }
    }

    pub fn finish(self) -> Result<(), CliError> {
        match self {
            Output::Standard => Ok(()),
            Output::File { path, text } => replace(&path, text).map_err(|error| cannot_write(&path, &error)),
        }
    }
}

/// The one of `formats` that is listed with the extension of `path`.
pub fn format_of<F: Copy>(path: Option<&Path>, formats: &[(&str, F)]) -> Option<F> {
    let extension = path?.extension()?;
    formats.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name)).map(|&(_, format)| format)
}

/// Writes to standard error. If that fails there is nowhere left to say so.
pub fn log(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Shows messages on standard error, beside their source lines.
pub fn diagnose(sources: &Sources, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        progress::suspend(|| log(&diagnostic.render(sources, colour(AutoStream::choice(&io::stderr())))));
    }
}

fn colour(choice: ColorChoice) -> Colour {
    if choice == ColorChoice::Never { Colour::Plain } else { Colour::Ansi }
}

/// A device or a pipe is written to, not replaced.
fn is_special(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

fn replace(path: &Path, mut text: SpooledTempFile) -> io::Result<()> {
    text.rewind()?;
    if is_special(path) {
        return io::copy(&mut text, &mut File::create(path)?).map(drop);
    }
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut draft = draft(&real)?;
    if let Ok(old) = fs::metadata(&real) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    io::copy(&mut text, draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&real)?;
    Ok(())
}

/// A file beside `path`, so that renaming it is one step, with the permissions of any new file.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    tempfile::Builder::new().prefix(".tcsp").make_in(folder, |path| File::create_new(path))
}

fn refusal(path: &Path) -> CliError {
    CliError::new(format!("--output would overwrite the script {}", path.display()))
}

fn cannot_write(path: &Path, error: &io::Error) -> CliError {
    match error.kind() {
        io::ErrorKind::BrokenPipe => CliError::ClosedPipe,
        _ => CliError::new(format!("cannot write to {}: {error}", path.display())),
    }
}
