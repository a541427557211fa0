//! How a command ends.

use super::output;
use crate::check::Verdict;
use crate::diagnostic::{Diagnostic, catch_panic};
use crate::limits::Stopped;
use crate::script::LoadError;
use crate::source::Sources;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Failed = 1,
    Error = 2,
    Inconclusive = 3,
    /// What a shell reports for a program that SIGINT ended.
    Abandoned = 130,
    /// What a shell reports for a program that SIGPIPE ended.
    ClosedPipe = 141,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Status {
        match verdict {
            Verdict::Passed => Status::Success,
            Verdict::Failed => Status::Failed,
            Verdict::Inconclusive => Status::Inconclusive,
            Verdict::Error => Status::Error,
        }
    }
}

/// Why a command could not go on.
#[derive(Debug)]
pub enum Failure {
    /// A fault in the call, in a script or in tcsp.
    Error(LoadError),
    /// A limit was reached while a script was loading.
    Stopped(Stopped),
    /// Nobody is reading the output any more.
    ClosedPipe,
}

impl Failure {
    /// A fault that has no place in a script.
    pub fn new(message: impl Into<String>) -> Failure {
        Failure::at(&Sources::default(), Diagnostic::error(message))
    }

    pub fn at(sources: &Sources, diagnostic: Diagnostic) -> Failure {
        Failure::Error(LoadError { sources: sources.clone(), diagnostics: vec![diagnostic] })
    }

    /// Does `work`, and fails if it panics.
    pub fn on_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        catch_panic(work).map_err(|fault| Failure::at(&Sources::default(), fault))?
    }

    /// Tells the user.
    pub fn report(self) -> Status {
        match self {
            Failure::Error(error) => {
                output::diagnose(&error.sources, &error.diagnostics);
                Status::Error
            }
            Failure::Stopped(stopped) => {
                output::log(&format!("inconclusive: {stopped}\n"));
                Status::Inconclusive
            }
            Failure::ClosedPipe => Status::ClosedPipe,
        }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Failure {
        Failure::Error(error)
    }
}

impl From<Stopped> for Failure {
    fn from(stopped: Stopped) -> Failure {
        Failure::Stopped(stopped)
    }
}
