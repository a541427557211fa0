//! `tcsp check`: one script with its results shown as they come, or a suite of them side by side.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};
use unicode_width::UnicodeWidthStr;

use super::arguments::{OpenOptions, Overrides, SearchOptions};
use super::job::{Job, JobRunner};
use super::output::{self, Output};
use super::progress::ProgressLine;
use super::target::ScriptTarget;
use super::{CliError, Status, batch, worker};
use crate::check::{Options, Verdict};
use crate::diagnostic::{Diagnostic, Severity};
use crate::distributed::Cluster;
use crate::report::text::{Detail, TextFormat};
use crate::report::{Answered, ScriptReport, Tally, html, json, junit};
use crate::source::Sources;

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// A script, SCRIPT:LINE for one assertion, a folder for every .csp and .cspm below it, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    open: OpenOptions,
    /// How to write the results [default: text, or what the extension of --output says]
    #[arg(long, value_enum)]
    format: Option<ResultFormat>,
    /// Write the results to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show every result of a suite, and the counterexamples by which an `assert not` passed
    #[arg(short, long)]
    verbose: bool,
    /// Show the events, branches and timeouts that each checked process never takes
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    search: SearchOptions,
    /// Share each search with the `tcsp worker` at each of these, whose secret is in TCSP_CLUSTER_KEY
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',')]
    workers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum ResultFormat {
    /// For a terminal
    Text,
    /// One object a line, one for each script
    Json,
    /// XML for CI systems, with a test case for each assertion
    Junit,
    /// One page that needs no network, with a chart of each counterexample
    Html,
}

const EXTENSIONS: [(&str, ResultFormat); 5] = [
    ("html", ResultFormat::Html),
    ("htm", ResultFormat::Html),
    ("json", ResultFormat::Json),
    ("jsonl", ResultFormat::Json),
    ("xml", ResultFormat::Junit),
];

pub fn run(arguments: &CheckArgs) -> Result<Status, CliError> {
    let targets = ScriptTarget::all(&arguments.paths);
    let cluster = worker::connect(&arguments.workers)?;
    let mut writer = Writer::new(arguments, &targets)?;
    let load = |number: usize, options: &Options| {
        Job::with_open_constants(&targets[number], &arguments.overrides.definitions, &arguments.open, options)
    };
    let options = arguments.search.options();
    let options = Options { coverage: arguments.coverage, ..options };
    writer.overrides(&arguments.overrides.definitions)?;
    if targets.len() == 1 && !arguments.paths.iter().any(|path| path.is_dir()) {
        single(load(0, &options), cluster.as_ref(), &options, &mut writer)?;
    } else if let Some(cluster) = &cluster {
        let _meter = ProgressLine::of_check(options.progress.clone());
        let finish = |number| JobRunner::on(Some(cluster), &options).finish(load(number, &options));
        (0..targets.len()).try_for_each(|number| writer.script_of_suite(finish(number)))?;
        writer.details()?;
    } else {
        suite(targets.len(), load, &options, &mut writer)?;
    }
    writer.finish()
}

fn single(mut job: Job, cluster: Option<&Cluster>, options: &Options, writer: &mut Writer) -> Result<(), CliError> {
    writer.output.protect(&job.report.sources)?;
    writer.loading_messages(&job.report);
    job.report.entries.iter().try_for_each(|entry| writer.entry(&job.report.sources, entry))?;
    let _meter = ProgressLine::of_check(options.progress.clone());
    let mut runner = JobRunner::on(cluster, options);
    loop {
        let advice = runner.advice(&job).filter(|_| writer.format == ResultFormat::Text && io::stderr().is_terminal());
        let early = advice.iter().map(|advice| Diagnostic::new(Severity::Note, advice));
        output::diagnose(&job.report.sources, &Vec::from_iter(early));
        let Some(mut entry) = runner.answer(&mut job) else { break };
        // Advice cannot wait for the end of a long search, and one screen need not have it twice.
        if let Answered::Assertion(checked) = &mut entry
            && writer.output.is_standard()
            && io::stdout().is_terminal()
        {
            checked.outcome.notes.retain(|note| Some(note) != advice.as_ref());
        }
        writer.entry(&job.report.sources, &entry)?;
        job.record(entry);
    }
    runner.abandon();
    writer.keep(job.report)
}

fn suite(
    count: usize,
    load: impl Fn(usize, &Options) -> Job + Sync,
    options: &Options,
    writer: &mut Writer,
) -> Result<(), CliError> {
    let mut early = BTreeMap::new();
    batch::run(count, "script", options, &load, |number, report| {
        early.insert(number, report);
        while let Some(report) = early.remove(&writer.reports.len()) {
            writer.script_of_suite(report)?;
        }
        Ok(())
    })?;
    // Only Ctrl-C leaves any, and then their assertions are inconclusive at once.
    for number in writer.reports.len()..count {
        writer.script_of_suite(early.remove(&number).unwrap_or_else(|| load(number, options).finish(options)))?;
    }
    writer.details()
}

/// Sends results to the output as soon as their format allows.
struct Writer {
    format: ResultFormat,
    text: TextFormat,
    verbose: bool,
    /// The length of the longest name of a script.
    width: usize,
    output: Output,
    reports: Vec<ScriptReport>,
    started: Instant,
}

impl Writer {
    fn new(arguments: &CheckArgs, targets: &[ScriptTarget]) -> Result<Writer, CliError> {
        let output = Output::new(arguments.output.as_deref())?;
        let singled_out = targets.iter().all(|target| !target.lines.is_empty());
        let detail = if arguments.verbose || singled_out { Detail::Everything } else { Detail::Failures };
        let by_extension = output::format_of(arguments.output.as_deref(), &EXTENSIONS);
        Ok(Writer {
            format: arguments.format.or(by_extension).unwrap_or(ResultFormat::Text),
            text: TextFormat { colour: output.colour(), detail },
            verbose: arguments.verbose,
            width: targets.iter().map(|target| target.name.width()).max().unwrap_or(0),
            output,
            reports: Vec::new(),
            started: Instant::now(),
        })
    }

    fn overrides(&mut self, overrides: &[(String, String)]) -> Result<(), CliError> {
        if self.format == ResultFormat::Text { self.output.write(&self.text.overrides(overrides)) } else { Ok(()) }
    }

    fn loading_messages(&self, report: &ScriptReport) {
        if self.format == ResultFormat::Text {
            output::diagnose(&report.sources, &report.warnings);
            output::diagnose(&report.sources, &report.errors);
        }
    }

    fn entry(&mut self, sources: &Sources, entry: &Answered) -> Result<(), CliError> {
        if self.format == ResultFormat::Text {
            self.output.write(&self.text.entry(sources, entry))?;
            output::diagnose(sources, entry.errors());
        }
        Ok(())
    }

    fn script_of_suite(&mut self, report: ScriptReport) -> Result<(), CliError> {
        self.output.protect(&report.sources)?;
        if self.format == ResultFormat::Text {
            self.output.write(&self.text.script_line(&report, self.width))?;
        }
        self.keep(report)
    }

    fn keep(&mut self, report: ScriptReport) -> Result<(), CliError> {
        if self.format == ResultFormat::Json {
            self.output.write(&json::render(&report))?;
        }
        self.reports.push(report);
        Ok(())
    }

    /// All that a suite's lines leave out and that needs attention.
    fn details(&mut self) -> Result<(), CliError> {
        let (reports, verbose) = (std::mem::take(&mut self.reports), self.verbose);
        for report in &reports {
            let is_shown = |entry: &&Answered| verbose || entry.is_problem() || entry.lacks_coverage();
            let shown: Vec<_> = report.entries.iter().filter(is_shown).collect();
            if self.format == ResultFormat::Text && !(shown.is_empty() && report.errors.is_empty()) {
                self.output.write("\n")?;
                if !report.errors.is_empty() {
                    // Not every error has a place that says which script it is about.
                    self.output.write(&self.text.heading(Verdict::Error, &report.file))?;
                }
                self.loading_messages(report);
                shown.into_iter().try_for_each(|entry| self.entry(&report.sources, entry))?;
            }
        }
        self.reports = reports;
        Ok(())
    }

    fn finish(mut self) -> Result<Status, CliError> {
        let tally: Tally = self.reports.iter().flat_map(ScriptReport::verdicts).collect();
        match (self.format, &self.reports[..]) {
            (ResultFormat::Text, [only]) if !only.errors.is_empty() && self.output.is_standard() => {}
            (ResultFormat::Text, reports) => {
                let gap = if matches!(reports, [only] if only.entries.is_empty()) { "" } else { "\n" };
                self.output
                    .write(&format!("{gap}{}", self.text.summary(tally, reports.len(), self.started.elapsed())))?
            }
            (ResultFormat::Json, _) => {}
            (ResultFormat::Junit, reports) => self.output.write(&junit::render(reports))?,
            (ResultFormat::Html, reports) => self.output.write(&html::render(reports))?,
        }
        self.output.finish()?;
        Ok(tally.verdict().into())
    }
}
