//! `tcsp repl`: the prompt.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Overrides, Search};
use super::{Failure, Status};
use crate::repl::{self, Settings};

#[derive(Debug, Args)]
pub struct Arguments {
    /// A script to load
    file: Option<PathBuf>,
    /// Show piped input after prompts, so that the output reads as a session
    #[arg(long)]
    echo: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    search: Search,
}

pub fn run(Arguments { file, echo, overrides, search }: Arguments) -> Result<Status, Failure> {
    repl::run(Settings { script: file, overrides: overrides.definitions, options: search.options(), echo })?;
    Ok(Status::Success)
}
