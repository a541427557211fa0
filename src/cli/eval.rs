//! `tcsp eval`: the value of one expression.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{LimitOptions, Overrides};
use super::output::Output;
use super::target::{self, ScriptTarget};
use super::{CliError, Status};
use crate::diagnostic::harmless;

#[derive(Debug, Args)]
pub struct EvalArgs {
    /// The script whose definitions are in scope, or - for standard input
    file: PathBuf,
    /// An expression of CSP_M
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    budget: LimitOptions,
}

pub fn run(EvalArgs { file, expression, overrides, budget }: &EvalArgs) -> Result<Status, CliError> {
    let (target, options) = (ScriptTarget::script(file), budget.options());
    let (script, expr) = target::require(&options, || target.load_with(&overrides.definitions, expression))?;
    let value = script.checker(options).show(expr).map_err(|fault| CliError::at(script.sources(), fault))?;
    Output::Standard.write(&format_args!("{}\n", harmless(&value)))?;
    Ok(Status::Success)
}
