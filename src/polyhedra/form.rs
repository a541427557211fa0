//! Linear forms with integer coefficients.

use itertools::Itertools;

use super::{Exact, Overflow};

/// `c0 + c1·x1 + c2·x2 + ...`. As a *row* of a polyhedron it says that this is at least 0.
///
/// Column 0 is the constant. No zero comes last, so equal forms are equal as data, whatever the number of variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LinearForm(Vec<i64>);

pub(super) fn gcd(numbers: &[i64]) -> i64 {
    let mut common = 0;
    for number in numbers {
        let mut other = number.unsigned_abs();
        while other != 0 {
            (common, other) = (other, common % other);
        }
        if common == 1 {
            break;
        }
    }
    common.try_into().unwrap_or(1)
}

/// `a·x + b·y`
#[inline]
pub(super) fn weighted(a: i64, x: i64, b: i64, y: i64) -> Exact<i64> {
    a.checked_mul(x).zip(b.checked_mul(y)).and_then(|(left, right)| left.checked_add(right)).ok_or(Overflow)
}

impl LinearForm {
    pub fn new(mut columns: Vec<i64>) -> LinearForm {
        columns.truncate(columns.iter().rposition(|&entry| entry != 0).map_or(0, |last| last + 1));
        LinearForm(columns)
    }

    pub fn constant(value: i64) -> LinearForm {
        LinearForm::new(vec![value])
    }

    pub fn variable(column: usize) -> LinearForm {
        LinearForm::default().with(column, 1)
    }

    pub fn columns(&self) -> &[i64] {
        &self.0
    }

    pub fn coefficients(&self) -> &[i64] {
        self.0.get(1..).unwrap_or_default()
    }

    pub fn get(&self, column: usize) -> i64 {
        self.0.get(column).copied().unwrap_or(0)
    }

    pub fn with(mut self, column: usize, entry: i64) -> LinearForm {
        self.0.resize(self.0.len().max(column + 1), 0);
        self.0[column] = entry;
        LinearForm::new(self.0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.coefficients().is_empty().then(|| self.get(0))
    }

    /// `a·self + b·other`
    pub fn combine(&self, a: i64, b: i64, other: &LinearForm) -> Exact<LinearForm> {
        let mut columns = vec![0; self.0.len().max(other.0.len())];
        for (column, entry) in columns.iter_mut().enumerate() {
            *entry = weighted(a, self.get(column), b, other.get(column))?;
        }
        Ok(LinearForm::new(columns))
    }

    pub fn minus(&self, other: &LinearForm) -> Exact<LinearForm> {
        self.combine(1, -1, other)
    }

    pub fn times(&self, factor: i64) -> Exact<LinearForm> {
        self.combine(factor, 0, self)
    }

    pub fn plus(&self, constant: i64) -> Exact<LinearForm> {
        Ok(self.clone().with(0, self.get(0).checked_add(constant).ok_or(Overflow)?))
    }

    /// The row that holds at just the integer points where this one does not.
    pub fn negation(&self) -> Exact<LinearForm> {
        self.times(-1)?.plus(-1)
    }

    /// The row with the same integer points whose coefficients have no common factor.
    pub fn tightened(mut self) -> LinearForm {
        let factor = gcd(self.coefficients());
        if factor > 1 {
            self.0.iter_mut().for_each(|entry| *entry = entry.div_euclid(factor));
        }
        self
    }

    /// Whether it holds as a row just because no variable is negative.
    pub fn is_trivial(&self) -> bool {
        self.0.iter().all(|&entry| entry >= 0)
    }

    /// Its value where the variables have these values, and any others are 0.
    pub fn at(&self, point: &[i64]) -> Exact<i64> {
        self.coefficients().iter().zip(point).try_fold(self.get(0), |sum, (&a, &x)| weighted(1, sum, a, x))
    }

    /// As CSP_M, with what is added before what is subtracted.
    pub fn text(&self, names: &[impl AsRef<str>]) -> String {
        let (added, subtracted) = (self.terms(names, 1), self.terms(names, -1));
        let first = if added.is_empty() { "0".into() } else { added.join(" + ") };
        [first].into_iter().chain(subtracted).join(" - ")
    }

    /// As a comparison in CSP_M, with no subtraction.
    pub fn inequality(&self, names: &[impl AsRef<str>]) -> String {
        let has_variables = |sign| self.coefficients().iter().any(|entry| entry.signum() == sign);
        match self.plus(1) {
            Ok(strict) if self.get(0) != 0 || !has_variables(1) => strict.sides(names).join(" < "),
            _ => self.sides(names).join(" <= "),
        }
    }

    /// That it is 0, in CSP_M.
    pub fn equation(&self, names: &[impl AsRef<str>]) -> String {
        let mut sides = self.sides(names);
        sides.sort_by_key(|side| side.parse::<u64>().is_ok());
        sides.join(" == ")
    }

    fn sides(&self, names: &[impl AsRef<str>]) -> [String; 2] {
        [-1, 1]
            .map(|sign| Some(self.terms(names, sign).join(" + ")).filter(|sum| !sum.is_empty()).unwrap_or("0".into()))
    }

    /// The terms that have this sign, without it.
    fn terms(&self, names: &[impl AsRef<str>], sign: i64) -> Vec<String> {
        let term = |column: usize| match (column, self.get(column).unsigned_abs()) {
            (0, size) => size.to_string(),
            (_, 1) => names[column - 1].as_ref().into(),
            (_, size) => format!("{size} * {}", names[column - 1].as_ref()),
        };
        (1..self.0.len()).chain([0]).filter(|&column| self.get(column).signum() == sign).map(term).collect()
    }
}
