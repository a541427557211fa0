//! `tcsp refines`: FDR's command line, so that programs which drive FDR can drive tcsp.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Arg, ArgAction, Args, ValueEnum};

use super::arguments::{self, SearchOptions};
use super::job::{Job, JobRunner};
use super::output::{self, Output};
use super::target::ScriptTarget;
use super::{CliError, Status};
use crate::check::{Options, Verdict};
use crate::diagnostic::{Colour, harmless};
use crate::names::Query;
use crate::report::refines::{self, Json, Plain, RefinesView};
use crate::report::{Answered, Tally};

/// Tuning that cannot change a verdict, and that takes any value.
const TUNING: [&str; 8] = [
    "refinement-desired-counterexample-count",
    "refinement-storage-file-path",
    "refinement-storage-file-cache-size",
    "refinement-storage-file-checksum",
    "refinement-storage-file-compressor",
    "refinement-storage-compressor",
    "refinement-explorer-storage-type",
    "cspm-evaluator-heap-size",
];

/// Tuning that cannot change a verdict, and that is on or off.
const SWITCHES: [&str; 8] = [
    "refinement-track-history",
    "refinement-cluster-homogeneous",
    "compiler-check-for-immediate-recursions",
    "compiler-recursive-high-level",
    "compiler-reuse-machines",
    "cspm-profiling-active",
    "cspm-profiling-flatten-recursion",
    "cspm-evaluator-record-stack-traces",
];

const UNSUPPORTED: [&str; 3] = ["archive", "remote", "remote-path"];

#[derive(Debug, Args)]
#[command(infer_long_args = true, args_override_self = true, args = other_flags())]
pub struct RefinesArgs {
    /// A script, or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "version")]
    files: Vec<PathBuf>,
    /// How to write the results [default: colour on a terminal, else plain]
    #[arg(short, long, value_enum)]
    format: Option<RefinesFormat>,
    /// Write no log
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    view: RefinesView,
    /// Only load and type-check
    #[arg(short, long)]
    typecheck: bool,
    /// Print the version
    #[arg(short, long)]
    version: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = arguments::threads)]
    refinement_bfs_workers: Option<NonZeroUsize>,
    /// As for `check`. It has no long form, which would make `--d` ambiguous.
    #[arg(short = 'D', value_name = "NAME=EXPR", value_parser = arguments::definition)]
    #[arg(help = "Replace the definition of a top-level constant")]
    definitions: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum RefinesFormat {
    Colour,
    Plain,
    Json,
    FramedJson,
}

/// The flags whose values are not used.
fn other_flags() -> Vec<Arg> {
    let flag = |name: &'static str| Arg::new(name).long(name).hide(true).action(ArgAction::Set);
    let refuse = |_: &str| Err::<String, _>("tcsp does not have this option");
    let only_on = |value: &str| match value.to_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Ok(true),
        _ => Err("tcsp always checks that values lie in their types"),
    };
    let mut flags = Vec::from(TUNING.map(flag));
    flags.extend(SWITCHES.map(|name| flag(name).value_parser(BoolishValueParser::new())));
    flags.extend(UNSUPPORTED.map(|name| flag(name).value_parser(refuse)));
    flags.push(flag("compiler-leaf-compression").value_parser(PossibleValuesParser::new(["none", "sbisim", "wbisim"])));
    flags.push(flag("cspm-runtime-range-checks").value_parser(only_on));
    flags
}

pub fn run(arguments: &RefinesArgs) -> Result<Status, CliError> {
    if arguments.version {
        Output::Standard.write(&format!("{}\n", refines::NAME))?;
        return Ok(Status::Success);
    }
    let targets: Vec<_> = arguments.files.iter().map(|file| ScriptTarget::script(file)).collect();
    let options = SearchOptions { threads: arguments.refinement_bfs_workers, ..SearchOptions::default() }.options();
    let jobs = targets.iter().map(|target| Job::new(target, &arguments.definitions, &options));
    let jobs = jobs.map(|job| job.only(|_| !arguments.typecheck));
    let colour = match arguments.format {
        Some(RefinesFormat::Json | RefinesFormat::FramedJson) => return write_json(jobs, &options, arguments),
        Some(RefinesFormat::Colour) => Colour::Ansi,
        Some(RefinesFormat::Plain) => Colour::Plain,
        None => Output::Standard.colour(),
    };
    write_plain(jobs, &options, Plain { view: arguments.view, colour, log: !arguments.quiet })
}

/// Failed assertions and faulty scripts are in the output, and not in the status.
fn write_json(jobs: impl Iterator<Item = Job>, options: &Options, arguments: &RefinesArgs) -> Result<Status, CliError> {
    let framed = arguments.format == Some(RefinesFormat::FramedJson);
    for mut job in jobs {
        let (mut runner, json) = (JobRunner::new(options), Json { view: arguments.view, events: Default::default() });
        loop {
            if let (Some(script), Some(Query::Assertion(next)), false) =
                (&job.script, job.pending().next(), arguments.quiet)
            {
                output::log(&format!("Checking {}\n", harmless(&script.describe(next))));
            }
            let Some(entry) = runner.answer(&mut job) else { break };
            if framed {
                Output::Standard.write(&json.object(&job.report, std::slice::from_ref(&entry)))?;
            }
            job.record(entry);
        }
        if !framed || job.script.is_none() || job.report.entries.is_empty() {
            Output::Standard.write(&json.object(&job.report, &job.report.entries))?;
        }
    }
    Ok(Status::Success)
}

/// A failed assertion is in the output alone. Errors and limits are in the status too, since their text lacks `Failed`.
fn write_plain(jobs: impl Iterator<Item = Job>, options: &Options, plain: Plain) -> Result<Status, CliError> {
    if plain.log {
        Output::Standard.write(&format!("Welcome to {}\n", refines::NAME))?;
    }
    let mut verdicts = Vec::new();
    for mut job in jobs {
        let log =
            |messages: Vec<String>| messages.iter().for_each(|text| output::log(&format!("{}\n", harmless(text))));
        log(refines::messages(&job.report.sources, job.report.warnings.iter().chain(&job.report.errors)));
        let write = |job: &Job, entry: &Answered| {
            Output::Standard.write(&plain.entry(entry)).map(|()| log(refines::errors(&job.report.sources, entry)))
        };
        job.report.entries.iter().try_for_each(|entry| write(&job, entry))?;
        let mut runner = JobRunner::new(options);
        while let Some(entry) = runner.answer(&mut job) {
            write(&job, &entry)?;
            job.record(entry);
        }
        verdicts.extend(job.report.tally().given().filter(|&verdict| verdict != Verdict::Failed));
    }
    Ok(Tally::from_iter(verdicts).verdict().into())
}
