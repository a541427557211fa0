//! `tcsp sweep`: the same checks at every point of a grid of constants.

mod axis;
mod bisect;
mod region;

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::arguments::{OpenOptions, SearchOptions};
use super::job::Job;
use super::output::{self, Output};
use super::target::ScriptTarget;
use super::{CliError, Status, batch};
use crate::check::Options;
use crate::names::{Assertion, Claim, Property, Query};
use crate::report::sweep::{self, Point, Subject, Sweep};
use crate::report::words::grouped;
use crate::script::LoadError;
use axis::Axis;

/// The results of all points are kept until the end.
const MOST_POINTS: usize = 1_000_000;

#[derive(Debug, Args)]
pub struct SweepArgs {
    /// A script, or SCRIPT:LINE for one assertion. A point passes if all the assertions do
    #[arg(value_name = "FILE[:LINE]")]
    file: PathBuf,
    /// A constant and its values: LO..HI, LO..HI:STEP, a list A,B,C, or one value that stays fixed
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUES", value_parser = Axis::parse)]
    axes: Vec<Axis>,
    /// Find where the verdict changes along this constant, by halving [default: the last one swept]
    #[arg(long, value_name = "NAME")]
    bisect: Option<Option<String>>,
    /// How to write the results [default: text, or what the extension of --output says]
    #[arg(long, value_enum)]
    format: Option<SweepFormat>,
    /// Write the results to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    open: OpenOptions,
    #[command(flatten)]
    search: SearchOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum SweepFormat {
    /// A map for a terminal
    Text,
    /// A row for each point
    Csv,
    /// One object
    Json,
    /// A plot of one or two constants
    Svg,
}

impl SweepArgs {
    fn format(&self) -> SweepFormat {
        let extensions = [("csv", SweepFormat::Csv), ("json", SweepFormat::Json), ("svg", SweepFormat::Svg)];
        self.format.or(output::format_of(self.output.as_deref(), &extensions)).unwrap_or(SweepFormat::Text)
    }
}

pub fn run(arguments: &SweepArgs) -> Result<Status, CliError> {
    let started = Instant::now();
    let grid = Grid::new(arguments)?;
    let mut output = Output::new(arguments.output.as_deref())?;
    let mut options = arguments.search.options();
    // A sweep shows no counterexample.
    options.thresholds.variant_work = 0;
    let subject = grid.subject(&output, &options)?;
    let verdict = match &arguments.bisect {
        None if grid.axes.is_empty() => region::write(&grid, &options, &mut output)?,
        None => {
            let mut sweep = grid.sweep(subject, &options)?;
            sweep.region = (arguments.format() == SweepFormat::Svg).then(|| region::of_grid(&grid, &options)).flatten();
            match arguments.format() {
                SweepFormat::Text => output.write(&sweep::map(&sweep, output.colour(), started.elapsed())),
                SweepFormat::Csv => output.write(&sweep::csv(&sweep)),
                SweepFormat::Json => output.write(&sweep::json(&sweep)),
                SweepFormat::Svg => output.write(&sweep::plot(&sweep)),
            }?;
            sweep.tally().verdict()
        }
        Some(name) => {
            let bisection = bisect::run(&grid, name.as_deref(), subject, &options)?;
            match arguments.format() {
                SweepFormat::Csv => output.write(&bisection.csv()),
                SweepFormat::Json => output.write(&bisection.json()),
                SweepFormat::Text | SweepFormat::Svg => {
                    output.write(&bisection.text(output.colour(), started.elapsed()))
                }
            }?;
            bisection.verdict()
        }
    };
    output.finish()?;
    Ok(verdict.into())
}

/// A script and the constants to vary. A point is an index into the values of each axis.
struct Grid {
    target: ScriptTarget,
    axes: Vec<Axis>,
    fixed: Vec<(String, String)>,
    open: OpenOptions,
}

impl Grid {
    fn new(arguments: &SweepArgs) -> Result<Grid, CliError> {
        if let Some(twice) = arguments.axes.iter().duplicates_by(|axis| &axis.name).next() {
            return Err(CliError::new(format!("-D gives `{}` twice", twice.name)));
        }
        let (axes, fixed): (Vec<_>, Vec<_>) = arguments.axes.iter().cloned().partition(Axis::is_swept);
        if axes.is_empty() && arguments.format() != SweepFormat::Svg {
            return Err(CliError::new(
                "nothing to sweep: give a range such as -D N=1..5, or a list such as -D N=1,2,4",
            ));
        }
        if arguments.format() == SweepFormat::Svg && (axes.len() > 2 || arguments.bisect.is_some()) {
            return Err(CliError::new(
                "a plot shows a whole grid of one or two constants: use --format text, csv or json",
            ));
        }
        let fixed = fixed.iter().map(|axis| (axis.name.clone(), axis.value(0))).collect();
        Ok(Grid { target: ScriptTarget::selection(&arguments.file), axes, fixed, open: arguments.open.clone() })
    }

    fn values(&self, point: &[usize]) -> Vec<String> {
        self.axes.iter().zip(point).map(|(axis, &index)| axis.value(index)).collect()
    }

    /// An assertion that leaves a swept constant open is checked for the given values.
    fn job(&self, point: &[usize], options: &Options) -> Job {
        let mut job = self.open_job(point, options);
        job.script.iter_mut().for_each(|script| script.close(|name| self.axes.iter().any(|axis| axis.name == name)));
        job
    }

    fn open_job(&self, point: &[usize], options: &Options) -> Job {
        let swept = self.axes.iter().map(|axis| axis.name.clone()).zip(self.values(point));
        let overrides = swept.chain(self.fixed.iter().cloned()).collect_vec();
        Job::with_open_constants(&self.target, &overrides, &self.open, options)
            .only(|query| matches!(query, Query::Assertion(_)))
    }

    /// Loads the first point, so that a fault which all would share is reported once.
    fn subject(&self, output: &Output, options: &Options) -> Result<Subject, CliError> {
        let job = self.job(&vec![0; self.axes.len()], options);
        output.protect(&job.report.sources)?;
        let swept = self.axes.iter().map(|axis| axis.name.clone()).collect();
        let (file, fixed) = (self.target.name.clone(), self.fixed.clone());
        let subject = |assertions, responses| Subject { file, assertions, responses, swept, fixed };
        if job.stopped_by.is_some() {
            return Ok(subject(Vec::new(), Vec::new()));
        }
        let Some(script) = &job.script else {
            return Err(LoadError { sources: job.report.sources, diagnostics: job.report.errors }.into());
        };
        output::diagnose(script.sources(), script.warnings());
        let assertions =
            job.pending().filter_map(|query| if let Query::Assertion(it) = query { Some(it) } else { None });
        let assertions: Vec<&Assertion> = assertions.collect();
        if assertions.is_empty() {
            return Err(CliError::new(format!("there are no assertions to check in {}", self.target.name)));
        }
        let describe = |assertion: &&Assertion| (script.line(assertion.span), script.describe(assertion));
        let is_response = |assertion: &&Assertion| {
            matches!(assertion.claim, Claim::Property { property: Property::BoundedResponse { .. }, .. })
        };
        Ok(subject(assertions.iter().map(describe).collect(), assertions.iter().positions(is_response).collect()))
    }

    fn check(&self, points: &[Vec<usize>], options: &Options) -> Result<Vec<Point>, CliError> {
        let mut results: Vec<_> =
            points.iter().map(|point| Point::unvisited(point.clone(), self.values(point))).collect();
        let load = |number: usize, options: &Options| self.job(&points[number], options);
        batch::run(points.len(), "point", options, load, |number, report| {
            results[number].record(&report);
            Ok(())
        })?;
        Ok(results)
    }

    fn sweep(&self, subject: Subject, options: &Options) -> Result<Sweep, CliError> {
        let points = self.check(&product(self.axes.iter().map(|axis| axis.count))?, options)?;
        let values = self.axes.iter().map(|axis| (0..axis.count).map(|index| axis.value(index)).collect()).collect();
        Ok(Sweep { subject, values, points, region: None })
    }
}

/// Every list of indices below these counts, with the last varying fastest.
fn product(counts: impl Iterator<Item = usize> + Clone) -> Result<Vec<Vec<usize>>, CliError> {
    if counts.clone().try_fold(1, usize::checked_mul).is_none_or(|size| size > MOST_POINTS) {
        let most = grouped(MOST_POINTS as u64);
        return Err(CliError::new(format!(
            "the grid has more than {most} points: use a step (LO..HI:STEP) or --bisect"
        )));
    }
    Ok(counts.map(|count| 0..count).multi_cartesian_product().collect())
}
