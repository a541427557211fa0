//! The commands, and the options that several of them share.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::{check, eval, graph, lint, refines, repl, sweep, system};
use crate::check::{EngineKind, Options};
use crate::engine::SearchOrder;

/// A refinement checker for CSP_M and Timed CSP
///
/// The exit status is 2 for any error in a script or in the call, else 1 if an assertion failed, else 3 if one is
/// inconclusive because a limit was reached, else 0.
#[derive(Debug, Parser)]
#[command(name = "tcsp", bin_name = "tcsp", version, max_term_width = 120)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check assertions and evaluate prints
    Check(check::Arguments),
    /// Parse and type-check scripts
    Lint(lint::Arguments),
    /// Print a value or a process as CSP_M
    Eval(eval::Arguments),
    /// Evaluate, step through processes and walk counterexamples, at a prompt
    Repl(repl::Arguments),
    /// Write the transition system of a process
    Graph(graph::Arguments),
    /// Check at every point of a grid of constants
    Sweep(sweep::Arguments),
    /// Check with the flags, output and exit status that callers of `refines` expect
    Refines(refines::Arguments),
    /// Print a completion script for a shell
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

#[derive(Debug, Args)]
pub struct Overrides {
    /// Replace the definition of a top-level constant
    #[arg(short = 'D', long = "define", value_name = "NAME=EXPR", value_parser = definition)]
    pub definitions: Vec<(String, String)>,
}

#[derive(Debug, Default, Args)]
pub struct Budget {
    /// Give up on an assertion or expression after this long, compilation included
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Give up at this much memory, such as 500M or 8G [default: 80% of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<u64>,
}

impl Budget {
    /// Options with these limits, which Ctrl-C interrupts from now on.
    pub fn options(&self) -> Options {
        Options {
            timeout: self.timeout,
            max_memory: self.max_memory.or_else(system::default_memory_limit),
            interrupt: system::catch_interrupts(),
            ..Options::default()
        }
    }
}

#[derive(Debug, Default, Args)]
pub struct Search {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZeroUsize>,
    /// How to search timed processes
    #[arg(long, default_value = "auto", value_parser = engine_choice())]
    pub engine: EngineChoice,
    /// The order in which to visit states
    #[arg(long, value_enum, default_value_t, value_name = "ORDER")]
    pub search: OrderChoice,
    #[command(flatten)]
    pub budget: Budget,
}

/// `None` leaves the choice to the driver.
#[derive(Clone, Copy, Debug, Default)]
pub struct EngineChoice(pub Option<EngineKind>);

fn engine_choice() -> impl TypedValueParser<Value = EngineChoice> {
    let engines = EngineKind::ALL.iter().map(|kind| kind.description());
    let values =
        [("auto", "Whichever should be faster")].into_iter().chain(engines.map(|engine| (engine.name, engine.summary)));
    let named =
        |name: String| EngineChoice(EngineKind::ALL.iter().copied().find(|kind| kind.description().name == name));
    PossibleValuesParser::new(values.map(|(name, help)| PossibleValue::new(name).help(help))).map(named)
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum OrderChoice {
    /// Breadth first, with a brief look ahead once the search is large
    #[default]
    Auto,
    /// Breadth first alone, for a shortest counterexample
    Breadth,
    /// Depth first, for a fault that lies deep
    Depth,
}

impl Search {
    /// As [`Budget::options`].
    pub fn options(&self) -> Options {
        let options = self.budget.options();
        let search = match self.search {
            OrderChoice::Auto => SearchOrder::Auto,
            OrderChoice::Breadth => SearchOrder::Breadth,
            OrderChoice::Depth => SearchOrder::Depth,
        };
        Options { threads: self.threads.map_or(options.threads, usize::from), engine: self.engine.0, search, ..options }
    }
}

pub fn definition(text: &str) -> Result<(String, String), String> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.into(), value.into())),
        _ => Err("expected a name and a value, such as N=3".into()),
    }
}

/// Each thread has buffers and a stack of its own, so a slip of the finger must not ask for millions.
const MOST_THREADS: usize = 1024;

pub fn threads(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_THREADS);
    count.ok_or(format!("expected a number from 1 to {MOST_THREADS}"))
}

fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0, such as 30 or 0.5".into())
}

/// `K`, `M`, `G` and `T` are powers of 1024, as is usual for memory.
fn size(text: &str) -> Result<u64, String> {
    let binary = if text.ends_with(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']) { "iB" } else { "" };
    match format!("{text}{binary}").parse() {
        Ok(bytesize::ByteSize(bytes)) if bytes >= bytesize::MB => Ok(bytes),
        _ => Err("expected a size of at least 1M, such as 500M or 8G".into()),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_definitions_are_consistent() {
        Arguments::command().debug_assert();
    }

    #[test]
    fn sizes_have_units() {
        assert_eq!(size("500M"), Ok(500 << 20));
        assert_eq!(size("1.5g"), Ok(3 << 29));
        assert_eq!(size("2 GiB"), Ok(2 << 30));
        assert_eq!(size("2GB"), Ok(2_000_000_000));
        assert_eq!(size("8000000"), Ok(8_000_000));
        for wrong in ["", "8", "-1G", "G", "lots"] {
            assert!(size(wrong).is_err(), "{wrong}");
        }
    }
}
