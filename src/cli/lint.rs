//! `tcsp lint`: loads scripts, and says nothing unless something is wrong.

use std::path::PathBuf;

use clap::Args;

use super::arguments::Overrides;
use super::target::Target;
use super::{Failure, Status, output};
use crate::diagnostic::{Diagnostic, Severity};
use crate::names::Query;
use crate::script::LoadError;
use crate::source::Sources;
use crate::syntax::{self, FileSystem};

#[derive(Debug, Args)]
pub struct Arguments {
    /// A script, a folder for every .csp and .cspm below it, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only parse: leave names and types unchecked
    #[arg(long, conflicts_with = "definitions")]
    syntax_only: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let mut status = Status::Success;
    for target in Target::all(&arguments.paths) {
        let (sources, diagnostics) =
            examine(&target, arguments).unwrap_or_else(|error| (error.sources, error.diagnostics));
        output::diagnose(&sources, &diagnostics);
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            status = Status::Error;
        }
    }
    Ok(status)
}

fn examine(target: &Target, arguments: &Arguments) -> Result<(Sources, Vec<Diagnostic>), LoadError> {
    if arguments.syntax_only {
        return Ok(syntax::check(target.origin()?, &FileSystem));
    }
    let script = target.load(&arguments.overrides.definitions)?;
    // A faulty `print` does not stop a script from loading.
    let faulty_prints = script.queries().iter().filter_map(|query| match query {
        Query::Print(print) => script.printed(print).err(),
        Query::Assertion(_) => None,
    });
    let warnings = faulty_prints.map(|fault| Diagnostic { severity: Severity::Warning, ..fault });
    Ok((script.sources().clone(), script.warnings().iter().cloned().chain(warnings).collect()))
}
