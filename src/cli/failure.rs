//! How a command ends.

use super::output;
use crate::check::Verdict;
use crate::diagnostic::{Diagnostic, catch_panic};
use crate::error::Error;
use crate::limits::Stopped;
use crate::names::ExprId;
use crate::script::{LoadError, Script};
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
pub enum CliError {
    /// A fault in the call, in a script or in tcsp.
    Error(LoadError),
    /// Evaluation failed, and the caller that knows the script has yet to [place](CliError::placed) the error.
    Evaluation(Error),
    /// A limit was reached while a script was loading.
    Stopped(Stopped),
    /// Nobody is reading the output any more.
    ClosedPipe,
}

impl CliError {
    /// A fault that has no place in a script.
    pub fn new(message: impl Into<String>) -> CliError {
        CliError::at(&Sources::default(), Diagnostic::error(message))
    }

    pub fn at(sources: &Sources, diagnostic: Diagnostic) -> CliError {
        CliError::Error(LoadError { sources: sources.clone(), diagnostics: vec![diagnostic] })
    }

    /// Gives an error of evaluation its source lines: those of `expr`, unless it has a place of its own.
    pub fn placed(self, script: &Script, expr: ExprId) -> CliError {
        let CliError::Evaluation(error) = self else { return self };
        CliError::at(script.sources(), error.located(script.program()[expr].span))
    }

    /// Does `work`, and fails if it panics.
    pub fn on_panic<T>(work: impl FnOnce() -> Result<T, CliError>) -> Result<T, CliError> {
        catch_panic(work).map_err(|fault| CliError::at(&Sources::default(), fault))?
    }

    /// Tells the user.
    pub fn report(self) -> Status {
        match self {
            CliError::Error(error) => {
                output::diagnose(&error.sources, &error.diagnostics);
                Status::Error
            }
            CliError::Evaluation(error) => CliError::new(error.diagnostic().message).report(),
            CliError::Stopped(stopped) => {
                output::log(&format!("inconclusive: {stopped}\n"));
                Status::Inconclusive
            }
            CliError::ClosedPipe => Status::ClosedPipe,
        }
    }
}

impl From<LoadError> for CliError {
    fn from(error: LoadError) -> CliError {
        CliError::Error(error)
    }
}

impl From<Error> for CliError {
    fn from(error: Error) -> CliError {
        CliError::Evaluation(error)
    }
}
