//! `tcsp sweep`: the same checks at every point of a grid of constants.

mod axis;
mod bisect;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};

use super::arguments::Search;
use super::job::Job;
use super::output::{self, Output};
use super::target::Target;
use super::{Failure, Status, batch};
use crate::check::Options;
use crate::names::Query;
use crate::report::sweep::{self, Constant, Point, Subject, Sweep};
use crate::report::words::grouped;
use crate::script::LoadError;
use axis::Axis;

/// The results of all points are kept until the end.
const MOST_POINTS: usize = 1_000_000;

#[derive(Debug, Args)]
pub struct Arguments {
    /// A script, or SCRIPT:LINE for one assertion. A point passes if all the assertions do
    #[arg(value_name = "FILE[:LINE]")]
    file: PathBuf,
    /// A constant and its values: LO..HI, LO..HI:STEP, a list A,B,C, or one value that stays fixed
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUES", required = true, value_parser = Axis::parse)]
    axes: Vec<Axis>,
    /// Find where the verdict changes along this constant, by halving [default: the last one swept]
    #[arg(long, value_name = "NAME")]
    bisect: Option<Option<String>>,
    /// How to write the results
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write the results to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A map for a terminal
    Text,
    /// A row for each point
    Csv,
    /// One object
    Json,
    /// A plot of one or two constants
    Svg,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let started = Instant::now();
    let grid = Grid::new(arguments)?;
    let mut output = Output::new(arguments.output.as_deref())?;
    let options = arguments.search.options();
    let subject = grid.subject(&output, &options)?;
    let verdict = match &arguments.bisect {
        None => {
            let sweep = grid.sweep(subject, &options)?;
            match arguments.format {
                Format::Text => output.write(&sweep::map(&sweep, output.colour(), started.elapsed())),
                Format::Csv => output.write(&sweep::csv(&sweep)),
                Format::Json => output.write(&sweep::json(&sweep)),
                Format::Svg => output.write(&sweep::plot(&sweep)),
            }?;
            sweep.tally().verdict()
        }
        Some(name) => {
            let bisection = bisect::run(&grid, name.as_deref(), subject, &options)?;
            match arguments.format {
                Format::Csv => output.write(&bisection.csv()),
                Format::Json => output.write(&bisection.json()),
                Format::Text | Format::Svg => output.write(&bisection.text(output.colour(), started.elapsed())),
            }?;
            bisection.verdict()
        }
    };
    output.finish()?;
    Ok(verdict.into())
}

/// A script and the constants to vary. A point is an index into the values of each axis.
struct Grid {
    target: Target,
    axes: Vec<Axis>,
    fixed: Vec<(String, String)>,
}

impl Grid {
    fn new(arguments: &Arguments) -> Result<Grid, Failure> {
        let mut names = HashSet::new();
        if let Some(twice) = arguments.axes.iter().find(|axis| !names.insert(&axis.name)) {
            return Err(Failure::new(format!("-D gives `{}` twice", twice.name)));
        }
        let (axes, fixed): (Vec<_>, Vec<_>) = arguments.axes.iter().cloned().partition(Axis::is_swept);
        if axes.is_empty() {
            return Err(Failure::new("nothing to sweep: give a range such as -D N=1..5, or a list such as -D N=1,2,4"));
        }
        if arguments.format == Format::Svg && (axes.len() > 2 || arguments.bisect.is_some()) {
            return Err(Failure::new(
                "a plot shows a whole grid of one or two constants: use --format text, csv or json",
            ));
        }
        let fixed = fixed.iter().map(|axis| (axis.name.clone(), axis.value(0))).collect();
        Ok(Grid { target: Target::selection(&arguments.file), axes, fixed })
    }

    fn values(&self, point: &[usize]) -> Vec<String> {
        self.axes.iter().zip(point).map(|(axis, &index)| axis.value(index)).collect()
    }

    fn job(&self, point: &[usize], options: &Options) -> Job {
        let swept = self.axes.iter().map(|axis| axis.name.clone()).zip(self.values(point));
        Job::new(&self.target, &swept.chain(self.fixed.iter().cloned()).collect::<Vec<_>>(), options).without_prints()
    }

    /// Loads the first point, so that a fault which all would share is reported once.
    fn subject(&self, output: &Output, options: &Options) -> Result<Subject, Failure> {
        let job = self.job(&vec![0; self.axes.len()], options);
        output.protect(&job.report.sources)?;
        let swept = self.axes.iter().map(|axis| axis.name.clone()).collect();
        let subject =
            |assertions| Subject { file: self.target.name.clone(), assertions, swept, fixed: self.fixed.clone() };
        if job.stopped_by.is_some() {
            return Ok(subject(Vec::new()));
        }
        let Some(script) = &job.script else {
            return Err(LoadError { sources: job.report.sources, diagnostics: job.report.errors }.into());
        };
        output::diagnose(script.sources(), script.warnings());
        let describe = |query: &Query| match query {
            Query::Assertion(assertion) => Some((script.line(assertion.span), script.describe(assertion))),
            Query::Print(_) => None,
        };
        let assertions: Vec<_> = job.pending().filter_map(describe).collect();
        if assertions.is_empty() {
            return Err(Failure::new(format!("there are no assertions to check in {}", self.target.name)));
        }
        Ok(subject(assertions))
    }

    fn check(&self, points: &[Vec<usize>], options: &Options) -> Result<Vec<Point>, Failure> {
        let mut results: Vec<_> = points.iter().map(|point| Point::unvisited(self.values(point))).collect();
        let load = |number: usize, options: &Options| self.job(&points[number], options);
        batch::run(points.len(), "point", options, load, |number, report| {
            results[number].record(&report);
            Ok(())
        })?;
        Ok(results)
    }

    fn sweep(&self, subject: Subject, options: &Options) -> Result<Sweep, Failure> {
        let points = self.check(&product(self.axes.iter().map(Axis::count))?, options)?;
        let constant = |axis: &Axis| Constant {
            name: axis.name.clone(),
            values: (0..axis.count()).map(|index| axis.value(index)).collect(),
        };
        Ok(Sweep { subject, constants: self.axes.iter().map(constant).collect(), points })
    }
}

/// Every list of indices below these counts, with the last varying fastest.
fn product(counts: impl Iterator<Item = usize> + Clone) -> Result<Vec<Vec<usize>>, Failure> {
    if counts.clone().try_fold(1, usize::checked_mul).is_none_or(|size| size > MOST_POINTS) {
        let most = grouped(MOST_POINTS as u64);
        return Err(Failure::new(format!(
            "the grid has more than {most} points: use a step (LO..HI:STEP) or --bisect"
        )));
    }
    let extend = |points: Vec<Vec<usize>>, count| {
        points.iter().flat_map(|point| (0..count).map(move |index| [point, &[index][..]].concat())).collect()
    };
    Ok(counts.fold(vec![Vec::new()], extend))
}
