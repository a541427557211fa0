//! The commands, and the options that several of them share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use super::{check, eval, graph, lint, lsp, refines, repl, sweep, system, worker};
use crate::check::{EngineKind, Options};
use crate::engine::SearchOrder;
use crate::symmetry::Symmetry;

/// A refinement checker for CSP_M and Timed CSP
///
/// The exit status is 2 for any error in a script or in the call, else 1 if an assertion failed, else 3 if one is
/// inconclusive because a limit was reached, else 0.
#[derive(Debug, Parser)]
#[command(name = "tcsp", bin_name = "tcsp", version, max_term_width = 120)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check assertions and evaluate prints
    Check(check::CheckArgs),
    /// Parse and type-check scripts
    Lint(lint::LintArgs),
    /// Print a value or a process as CSP_M
    Eval(eval::EvalArgs),
    /// Evaluate, step through processes and walk counterexamples, at a prompt
    Repl(repl::ReplArgs),
    /// Write the transition system of a process
    Graph(graph::GraphArgs),
    /// Check at every point of a grid of constants
    Sweep(sweep::SweepArgs),
    /// Check with the flags, output and exit status that callers of `refines` expect
    Refines(refines::RefinesArgs),
    /// Lend this machine to checks that name it in --workers
    Worker(worker::WorkerArgs),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp(lsp::LspArgs),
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

#[derive(Clone, Debug, Default, Args)]
pub struct OpenOptions {
    /// Prove each assertion for every value of these top-level constants
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub any: Vec<String>,
    /// Consider only the values of the open constants for which this is true
    #[arg(long, value_name = "EXPR")]
    pub assume: Vec<String>,
}

#[derive(Debug, Default, Args)]
pub struct LimitOptions {
    /// Give up on an assertion or expression after this long, compilation included
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Give up at this much memory, such as 500M or 8G [default: 80% of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<u64>,
}

impl LimitOptions {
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
pub struct SearchOptions {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZeroUsize>,
    /// Keep the states that do not fit in memory in this folder, while the check runs
    #[arg(long, value_name = "FOLDER", value_parser = scratch_folder)]
    pub disk: Option<PathBuf>,
    /// How to search timed processes
    #[arg(long, default_value = "auto", value_parser = one_of(engines()))]
    pub engine: EngineChoice,
    /// The order in which to visit states
    #[arg(long, default_value = "auto", value_name = "ORDER", value_parser = one_of(ORDERS.into()))]
    pub search: SearchOrder,
    /// When to search only one of the states that differ by a permutation of values
    #[arg(long, default_value = "auto", value_name = "WHEN", value_parser = one_of(SYMMETRIES.into()))]
    pub symmetry: Symmetry,
    #[command(flatten)]
    pub budget: LimitOptions,
}

/// `None` leaves the choice to the driver. The alias keeps clap from reading it as an option that was left out.
type EngineChoice = Option<EngineKind>;

const ORDERS: [(&str, &str, SearchOrder); 3] = [
    ("auto", "Breadth first, with a brief look ahead once the search is large", SearchOrder::Auto),
    ("breadth", "Breadth first alone, for a shortest counterexample", SearchOrder::Breadth),
    ("depth", "Depth first, for a fault that lies deep", SearchOrder::Depth),
];

const SYMMETRIES: [(&str, &str, Symmetry); 3] = [
    ("auto", "Once a search is large, if it pays", Symmetry::Auto),
    ("on", "From the start, saying why if there is none", Symmetry::On),
    ("off", "Never, even under :[symmetry reduce]", Symmetry::Off),
];

fn engines() -> Vec<(&'static str, &'static str, EngineChoice)> {
    let named = EngineKind::ALL.iter().map(|&kind| (kind.description().name, kind.description().summary, Some(kind)));
    [("auto", "Whichever should be faster", None)].into_iter().chain(named).collect()
}

/// Parses the name of one of `choices`, each of which is a name, its help and its value.
fn one_of<T: Copy + Send + Sync + 'static>(choices: Vec<(&'static str, &'static str, T)>) -> impl TypedValueParser {
    let names = PossibleValuesParser::new(choices.iter().map(|&(name, help, _)| PossibleValue::new(name).help(help)));
    names.map(move |name| choices.iter().find(|choice| choice.0 == name).expect("clap has checked the name").2)
}

impl SearchOptions {
    /// As [`LimitOptions::options`].
    pub fn options(&self) -> Options {
        let options = self.budget.options();
        let threads = self.threads.map_or(options.threads, usize::from);
        Options {
            threads,
            disk: self.disk.clone(),
            engine: self.engine,
            search: self.search,
            symmetry: self.symmetry,
            ..options
        }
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

/// A search may run for hours before it needs the folder, so that is tried at once.
pub fn scratch_folder(text: &str) -> Result<PathBuf, String> {
    let tried = std::fs::create_dir_all(text).and_then(|()| tempfile::tempfile_in(text));
    tried.map(|_| text.into()).map_err(|error| format!("cannot write files there: {}", error.kind()))
}

fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0, such as 30 or 0.5".into())
}

/// `K`, `M`, `G` and `T` are powers of 1024, as is usual for memory.
pub fn size(text: &str) -> Result<u64, String> {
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
        CommandLine::command().debug_assert();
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
