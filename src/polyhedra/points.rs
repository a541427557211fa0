//! Integer points, by branch and bound.

use std::collections::VecDeque;

use super::{Exact, LinearForm, Polyhedron, Tableau};

/// An unbounded polyhedron with no integer point may branch for ever.
const MOST_BRANCHES: usize = 256;

enum PointSearch {
    Found(Vec<i64>),
    Empty,
    GaveUp,
}

fn search(tableau: Tableau) -> Exact<PointSearch> {
    let mut waiting = VecDeque::from([tableau]);
    for _ in 0..MOST_BRANCHES {
        waiting.retain(Tableau::is_feasible);
        let Some(tableau) = waiting.pop_front() else { return Ok(PointSearch::Empty) };
        let point = tableau.solution()?;
        let Some(column) = (1..point.len()).find(|&column| point[column] % point[0] != 0) else {
            return Ok(PointSearch::Found(point[1..].iter().map(|numerator| numerator / point[0]).collect()));
        };
        let above = LinearForm::variable(column).plus(-1 - point[column] / point[0])?;
        waiting.extend([tableau.with(&[above.negation()?])?, tableau.with(&[above])?]);
    }
    Ok(PointSearch::GaveUp)
}

impl Polyhedron {
    /// False only if it has no integer point.
    pub fn may_have_point(&self) -> Exact<bool> {
        Ok(!matches!(search(self.tableau()?)?, PointSearch::Empty))
    }

    /// True only if it has one.
    pub fn is_known_to_have_point(&self) -> Exact<bool> {
        Ok(matches!(search(self.tableau()?)?, PointSearch::Found(_)))
    }

    /// With no row to spare, unless it is known to have no integer point.
    pub fn inhabited(&self) -> Exact<Option<Polyhedron>> {
        if self.may_have_point()? { self.minimised() } else { Ok(None) }
    }

    /// The sum of the coordinates of its least point, by which to put regions in order.
    pub fn least_sum(&self) -> Option<i64> {
        let variables = self.rows.iter().map(|row| row.coefficients().len()).max().unwrap_or(0);
        Some(self.least_point(variables).ok()??.iter().sum())
    }

    /// An integer point in so many variables, with the least sum that is found.
    pub fn least_point(&self, variables: usize) -> Exact<Option<Vec<i64>>> {
        let (tableau, sum) = (self.tableau()?, LinearForm::new(vec![1; variables + 1]).with(0, 0));
        let PointSearch::Found(mut point) = search(tableau.clone())? else { return Ok(None) };
        let mut least = 0;
        while let gap @ 1.. = sum.at(&point)? - least {
            let middle = least + gap / 2;
            match search(tableau.with(&[sum.times(-1)?.plus(middle)?])?)? {
                PointSearch::Found(smaller) => point = smaller,
                PointSearch::Empty | PointSearch::GaveUp => least = middle + 1,
            }
        }
        point.resize(variables, 0);
        Ok(Some(point))
    }
}
