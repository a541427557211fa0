//! `tcsp eval`: the value of one expression.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Budget, Overrides};
use super::output::Output;
use super::{Failure, Status, target};
use crate::diagnostic::harmless;

#[derive(Debug, Args)]
pub struct Arguments {
    /// The script whose definitions are in scope, or - for standard input
    file: PathBuf,
    /// An expression of CSP_M
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let mut script = target::load(&arguments.file, &arguments.overrides.definitions)?;
    let expr = script.add_expression(&arguments.expression)?;
    let value = script.checker(arguments.budget.options()).show(expr);
    let value = value.map_err(|fault| Failure::at(script.sources(), fault))?;
    Output::Standard.write(&format_args!("{}\n", harmless(&value)))?;
    Ok(Status::Success)
}
