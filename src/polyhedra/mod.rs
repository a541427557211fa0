//! Convex polyhedra in exact arithmetic, each standing for its integer points with no negative coordinate.
//!
//! So the negation of `r >= 0` is `r <= -1`, and a row may be divided by the common factor of its coefficients.
//! Questions are decided over the rationals, which errs on one side only: what is found empty is empty, and what is
//! found included is included. Long work heeds the limits through [`checkpoint`](crate::limits::checkpoint).

mod form;
mod points;
mod simplex;
#[cfg(test)]
mod tests;
mod unions;

pub use form::LinearForm;
pub use simplex::Tableau;
pub use unions::{difference, enlarge, is_covered};

/// A number does not fit in 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Overflow;

pub type Exact<T> = Result<T, Overflow>;

/// Its rows are tightened and sorted, and no two have the same coefficients. The default has every point.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polyhedron {
    rows: Vec<LinearForm>,
}

impl FromIterator<LinearForm> for Polyhedron {
    fn from_iter<I: IntoIterator<Item = LinearForm>>(rows: I) -> Polyhedron {
        let mut rows: Vec<_> = rows.into_iter().map(LinearForm::tightened).filter(|row| !row.is_trivial()).collect();
        rows.sort_unstable_by(|a, b| (a.coefficients(), a.get(0)).cmp(&(b.coefficients(), b.get(0))));
        rows.dedup_by(|looser, kept| looser.coefficients() == kept.coefficients());
        Polyhedron { rows }
    }
}

impl Polyhedron {
    pub fn rows(&self) -> &[LinearForm] {
        &self.rows
    }

    pub fn and(&self, rows: &[LinearForm]) -> Polyhedron {
        self.rows.iter().chain(rows).cloned().collect()
    }

    pub fn without(&self, row: &LinearForm) -> Polyhedron {
        Polyhedron { rows: self.rows.iter().filter(|&other| other != row).cloned().collect() }
    }

    pub fn tableau(&self) -> Exact<Tableau> {
        Tableau::new(&self.rows)
    }

    /// With no row that the others imply. `None` if it is empty.
    pub fn minimised(&self) -> Exact<Option<Polyhedron>> {
        let (mut tableau, mut rows) = (self.tableau()?, self.rows.clone());
        if !tableau.is_feasible() {
            return Ok(None);
        }
        for number in (0..rows.len()).rev() {
            if tableau.drop_if_redundant(number)? {
                rows.remove(number);
            }
        }
        Ok(Some(Polyhedron { rows }))
    }

    /// Forgets a variable, after Fourier and Motzkin. That is exact on integers if its coefficients are 1, 0 or -1.
    pub fn eliminate(&self, column: usize) -> Exact<Polyhedron> {
        let (not_negative, with_sign) = (LinearForm::variable(column), |sign| {
            self.rows.iter().filter(move |row: &&LinearForm| row.get(column).signum() == sign)
        });
        let mut rows: Vec<_> = with_sign(0).cloned().collect();
        for upper in with_sign(-1) {
            for lower in with_sign(1).chain([&not_negative]) {
                rows.push(upper.combine(lower.get(column), upper.get(column).checked_neg().ok_or(Overflow)?, lower)?);
            }
        }
        Ok(rows.into_iter().collect())
    }

    /// Its shadow on the first so many variables. `None` if it is empty.
    pub fn project(&self, variables: usize) -> Exact<Option<Polyhedron>> {
        let mut shadow = self.minimised()?;
        while let Some(whole) = &shadow
            && let Some(last) = whole.rows.iter().map(|row| row.coefficients().len()).max()
            && last > variables
        {
            shadow = whole.eliminate(last)?.minimised()?;
        }
        Ok(shadow)
    }
}
