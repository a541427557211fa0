//! The region that is derived for two open delays, beside a sweep of them or in place of one.

use itertools::Itertools;

use super::Grid;
use crate::check::{Options, Verdict};
use crate::cli::CliError;
use crate::cli::output::Output;
use crate::names::Query;
use crate::report::ScriptReport;
use crate::report::region::RegionPlot;
use crate::report::words::settings;
use crate::script::LoadError;

/// Checks the first assertion that leaves two constants open, and among them all that are swept.
fn derive(grid: &Grid, options: &Options) -> Option<ScriptReport> {
    let job = grid.open_job(&vec![0; grid.axes.len()], options);
    let program = job.script.as_ref()?.program();
    let span = job.pending().find_map(|query| {
        let Query::Assertion(assertion) = query else { return None };
        let names = program.open_names(assertion).collect_vec();
        (names.len() == 2 && grid.axes.iter().all(|axis| names.contains(&&*axis.name))).then_some(assertion.span)
    })?;
    Some(job.only(|query| matches!(query, Query::Assertion(assertion) if assertion.span == span)).finish(options))
}

/// With the axes of the sweep, as far as their values are written as numbers.
pub fn of_grid(grid: &Grid, options: &Options) -> Option<RegionPlot> {
    let [across, _] = &grid.axes[..] else { return None };
    let mut plot = RegionPlot::new(&derive(grid, options)?.assertions().next()?.outcome)?.across(&across.name);
    for axis in &grid.axes {
        axis.bounds().into_iter().for_each(|range| plot.set_range(&axis.name, range));
    }
    Some(plot)
}

pub fn write(grid: &Grid, options: &Options, output: &mut Output) -> Result<Verdict, CliError> {
    let nothing = || {
        CliError::new(
            "nothing to sweep: give a range such as -D N=1..5, or a timed assertion that leaves just two delays open",
        )
    };
    let report = derive(grid, options).ok_or_else(nothing)?;
    let outcome = &report.assertions().next().ok_or_else(nothing)?.outcome;
    if !outcome.errors.is_empty() {
        return Err(LoadError { sources: report.sources.clone(), diagnostics: outcome.errors.clone() }.into());
    }
    output.write(&RegionPlot::new(outcome).ok_or_else(nothing)?.with_settings(settings(report.settings())).file())?;
    Ok(outcome.verdict)
}
