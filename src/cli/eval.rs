//! `tcsp eval`: the value of one expression.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Budget, Overrides};
use super::output::Output;
use super::target::{self, Target};
use super::{Failure, Status};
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
    let (target, options) = (Target::script(&arguments.file), arguments.budget.options());
    let (script, expr) = target::load(&target, &arguments.overrides.definitions, &arguments.expression, &options)?;
    let value = script.checker(options).show(expr);
    let value = value.map_err(|fault| Failure::at(script.sources(), fault))?;
    Output::Standard.write(&format_args!("{}\n", harmless(&value)))?;
    Ok(Status::Success)
}
