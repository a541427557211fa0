//! `tcsp graph`: the transition system of one process.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::arguments::{Budget, Overrides};
use super::output::Output;
use super::progress::Meter;
use super::target::{self, Target};
use super::{Failure, Status};
use crate::report::graph::{self, Format};

#[derive(Debug, Args)]
pub struct Arguments {
    /// The script whose definitions are in scope, or - for standard input
    file: PathBuf,
    /// A process, as any expression of CSP_M
    process: String,
    /// How to write it [default: dot, or what the extension of --output says]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Refuse a process with more states [default: 300 for svg, 1000 for text, 10000 for dot, 10000000 for aut]
    #[arg(long, value_name = "N")]
    max_states: Option<NonZeroUsize>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let path = arguments.output.as_deref();
    let format = arguments.format.or(path.and_then(Format::of_path)).unwrap_or_default();
    let max_states = arguments.max_states.map_or(format.default_limit(), usize::from);
    let mut output = Output::new(path)?;
    let (target, options) = (Target::script(&arguments.file), arguments.budget.options());
    let (script, process) = target::load(&target, &arguments.overrides.definitions, &arguments.process, &options)?;
    output.protect(script.sources())?;
    let meter = Meter::new(|| "exploring".into());
    let text = graph::render(&mut script.checker(options), process, format, max_states);
    drop(meter);
    output.write(&text.map_err(|fault| Failure::at(script.sources(), fault))?)?;
    output.finish()?;
    Ok(Status::Success)
}
