//! `tcsp lint`: loads scripts, and says nothing unless something is wrong.

use std::path::PathBuf;

use clap::Args;

use super::arguments::Overrides;
use super::target::{self, ScriptTarget};
use super::{CliError, Status, output, system};
use crate::check::{Options, Verdict};
use crate::diagnostic::{Diagnostic, Severity, harmless};
use crate::report::Tally;
use crate::script::LoadError;
use crate::source::Sources;
use crate::syntax::{self, FileSystem};

#[derive(Debug, Args)]
pub struct LintArgs {
    /// A script, a folder for every .csp and .cspm below it, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only parse: leave names and types unchecked
    #[arg(long, conflicts_with = "definitions")]
    syntax_only: bool,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(arguments: &LintArgs) -> Result<Status, CliError> {
    let options = Options { max_memory: system::default_memory_limit(), ..Options::default() };
    let lint = |target: &ScriptTarget| match target::within(&options, || examine(target, arguments)) {
        Ok(examined) => {
            let (sources, diagnostics) = examined.unwrap_or_else(|error| (error.sources, error.diagnostics));
            output::diagnose(&sources, &diagnostics);
            let is_faulty = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
            if is_faulty { Verdict::Error } else { Verdict::Passed }
        }
        Err(stopped) => {
            output::log(&format!("inconclusive: {}: {stopped}\n", harmless(&target.name)));
            Verdict::Inconclusive
        }
    };
    Ok(ScriptTarget::all(&arguments.paths).iter().map(lint).collect::<Tally>().verdict().into())
}

fn examine(target: &ScriptTarget, arguments: &LintArgs) -> Result<(Sources, Vec<Diagnostic>), LoadError> {
    if arguments.syntax_only {
        return Ok(syntax::check(target.origin()?, &FileSystem));
    }
    let script = target.load(&arguments.overrides.definitions)?;
    Ok((script.sources().clone(), script.lint()))
}
