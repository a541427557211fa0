//! `tcsp graph`: the transition system of one process.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::arguments::{LimitOptions, Overrides};
use super::output::Output;
use super::progress::ProgressLine;
use super::target::{self, ScriptTarget};
use super::{CliError, Status};
use crate::report::graph::{self, GraphFormat, GraphOptions, TimeView};

#[derive(Debug, Args)]
pub struct GraphArgs {
    /// The script whose definitions are in scope, or - for standard input
    file: PathBuf,
    /// A process, as any expression of CSP_M
    process: String,
    /// How to write it [default: dot, or what the extension of --output says]
    #[arg(long, value_enum)]
    format: Option<GraphFormat>,
    /// How to draw the time of a timed process [default: clocks, but units for aut]
    #[arg(long, value_enum)]
    time: Option<TimeView>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Refuse a process with more states [default: 300 for svg, 1000 for text, 10000 for dot, 10000000 for aut]
    #[arg(long, value_name = "N")]
    max_states: Option<NonZeroUsize>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    budget: LimitOptions,
}

pub fn run(arguments: &GraphArgs) -> Result<Status, CliError> {
    let GraphArgs { file, process, format, time, output, max_states, overrides, budget } = arguments;
    let format = format.or(output.as_deref().and_then(GraphFormat::of_path)).unwrap_or_default();
    let max_states = max_states.map_or(format.default_limit(), usize::from);
    let wanted = GraphOptions { format, time: *time, max_states, overrides: &overrides.definitions };
    let mut output = Output::new(output.as_deref())?;
    let (target, options) = (ScriptTarget::script(file), budget.options());
    let (script, process) = target::require(&options, || target.load_with(&overrides.definitions, process))?;
    output.protect(script.sources())?;
    let meter = ProgressLine::new(|| "exploring".into());
    let text = graph::render(&mut script.checker(options), process, wanted);
    drop(meter);
    output.write(&text.map_err(|fault| CliError::at(script.sources(), fault))?)?;
    output.finish()?;
    Ok(Status::Success)
}
