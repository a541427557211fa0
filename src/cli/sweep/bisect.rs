//! Finds two neighbouring values of one constant that have different verdicts, by halving.
//!
//! There is one search for each combination of the other constants. They advance in rounds, so that the points of a
//! round can be checked side by side.

use itertools::Itertools;

use super::{Grid, product};
use crate::check::Options;
use crate::cli::CliError;
use crate::report::sweep::{Bisection, Boundary, Point, Subject};

pub(super) fn run(grid: &Grid, name: Option<&str>, subject: Subject, options: &Options) -> Result<Bisection, CliError> {
    let along = match name {
        None => grid.axes.len() - 1,
        Some(name) => grid.axes.iter().position(|axis| axis.name == name).ok_or_else(|| {
            CliError::new(format!("--bisect names `{name}`, but no -D gives it a range or a list of values"))
        })?,
    };
    let counts = grid.axes.iter().enumerate().map(|(index, axis)| if index == along { 1 } else { axis.count });
    let (starts, last) = (product(counts)?, grid.axes[along].count - 1);
    let moved = |point: &[usize], index: usize| [&point[..along], &[index], &point[along + 1..]].concat();
    let ends = starts.iter().flat_map(|start| [moved(start, 0), moved(start, last)]).collect_vec();
    let pairs = grid.check(&ends, options)?.into_iter().tuples();
    let boundaries = pairs.map(|(low, high)| Boundary { low, high, obstacle: None }).collect();
    let mut bisection = Bisection { subject, along, boundaries, checked: ends.len() };
    let middle = |boundary: &Boundary| {
        let (low, high) = (boundary.low.indices[along], boundary.high.indices[along]);
        let is_open = high - low > 1 && boundary.changes() && boundary.undecided().is_none();
        is_open.then(|| moved(&boundary.low.indices, low.midpoint(high)))
    };
    loop {
        let open = bisection.boundaries.iter_mut().filter_map(|boundary| Some((middle(boundary)?, boundary)));
        let (points, open): (Vec<_>, Vec<_>) = open.unzip();
        if points.is_empty() {
            return Ok(bisection);
        }
        bisection.checked += points.len();
        open.into_iter().zip(grid.check(&points, options)?).for_each(|(boundary, point)| narrow(boundary, point));
    }
}

fn narrow(boundary: &mut Boundary, middle: Point) {
    match middle.verdict {
        verdict if verdict == boundary.low.verdict => boundary.low = middle,
        verdict if verdict == boundary.high.verdict => boundary.high = middle,
        _ => boundary.obstacle = Some(middle),
    }
}
