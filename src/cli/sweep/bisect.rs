//! Finds two neighbouring values of one constant that have different verdicts, by halving.
//!
//! There is one search for each combination of the other constants. They advance in rounds, so that the points of a
//! round can be checked side by side.

use super::{Grid, product};
use crate::check::Options;
use crate::cli::Failure;
use crate::report::sweep::{Bisection, Boundary, Point, Subject};

pub(super) fn run(grid: &Grid, name: Option<&str>, subject: Subject, options: &Options) -> Result<Bisection, Failure> {
    let along = match name {
        None => grid.axes.len() - 1,
        Some(name) => grid.axes.iter().position(|axis| axis.name == name).ok_or_else(|| {
            Failure::new(format!("--bisect names `{name}`, but no -D gives it a range or a list of values"))
        })?,
    };
    let counts = grid.axes.iter().enumerate().map(|(index, axis)| if index == along { 1 } else { axis.count() });
    let (lines, last) = (product(counts)?, grid.axes[along].count() - 1);
    let point = |line: usize, index: usize| [&lines[line][..along], &[index], &lines[line][along + 1..]].concat();

    let ends: Vec<_> = (0..lines.len()).flat_map(|line| [point(line, 0), point(line, last)]).collect();
    let mut checked = ends.len();
    let interval = |ends: &[Point]| Interval {
        low: 0,
        high: last,
        boundary: Boundary { low: ends[0].clone(), high: ends[1].clone(), obstacle: None },
    };
    let mut intervals: Vec<_> = grid.check(&ends, options)?.chunks(2).map(interval).collect();
    loop {
        let open: Vec<_> = (0..lines.len()).filter_map(|line| Some((line, intervals[line].middle()?))).collect();
        if open.is_empty() {
            break;
        }
        let points: Vec<_> = open.iter().map(|&(line, middle)| point(line, middle)).collect();
        checked += points.len();
        for ((line, middle), result) in open.into_iter().zip(grid.check(&points, options)?) {
            intervals[line].narrow(middle, result);
        }
    }
    let boundaries = intervals.into_iter().map(|interval| interval.boundary).collect();
    Ok(Bisection { subject, along, boundaries, checked })
}

/// The indices of the values at the two sides of `boundary`.
struct Interval {
    low: usize,
    high: usize,
    boundary: Boundary,
}

impl Interval {
    /// The next value to check, unless the search is over.
    fn middle(&self) -> Option<usize> {
        let is_open = self.high - self.low > 1 && self.boundary.changes() && self.boundary.undecided().is_none();
        is_open.then(|| self.low.midpoint(self.high))
    }

    fn narrow(&mut self, middle: usize, result: Point) {
        if result.verdict == self.boundary.low.verdict {
            (self.low, self.boundary.low) = (middle, result);
        } else if result.verdict == self.boundary.high.verdict {
            (self.high, self.boundary.high) = (middle, result);
        } else {
            self.boundary.obstacle = Some(result);
        }
    }
}
