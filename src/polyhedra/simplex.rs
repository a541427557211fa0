//! Whether some rows have a rational solution in which no variable is negative.
//!
//! This is the dual simplex method with no objective, and with Bland's rule, so that it ends. Each line of the tableau
//! has a denominator of its own, so that there are no fractions and a pivot leaves most lines alone.

use super::form::{LinearForm, gcd, weighted};
use super::{Exact, Overflow};
use crate::limits::checkpoint;

/// An unknown below this is the variable of that column. From it on, they are the values of the rows in order.
const FIRST_ROW: u32 = 1 << 24;

/// A line is `[d, c, a1, a2, ...]`, and says that `d` times its basic unknown is `c + a1·n1 + a2·n2 + ...`, with `d > 0`.
/// The present solution is that in which every nonbasic `n` is 0.
#[derive(Clone, Default)]
pub struct Tableau {
    lines: Vec<i64>,
    basic: Vec<u32>,
    nonbasic: Vec<u32>,
    row_count: u32,
    /// A line that is negative whatever the nonbasic unknowns are.
    conflict: Option<usize>,
}

fn reduce(line: &mut [i64]) {
    let factor = gcd(line);
    if factor > 1 {
        line.iter_mut().for_each(|entry| *entry /= factor);
    }
}

/// Adds `weight` times the unknown that `other` defines to `line`.
fn substitute(line: &mut [i64], weight: i64, other: &[i64]) -> Exact<()> {
    line[0] = line[0].checked_mul(other[0]).ok_or(Overflow)?;
    for (entry, &added) in line[1..].iter_mut().zip(&other[1..]) {
        *entry = weighted(other[0], *entry, weight, added)?;
    }
    reduce(line);
    Ok(())
}

impl Tableau {
    pub fn new(rows: &[LinearForm]) -> Exact<Tableau> {
        let mut tableau = Tableau::default();
        tableau.widen(rows.iter().map(|row| row.coefficients().len()).max().unwrap_or(0));
        rows.iter().try_for_each(|row| tableau.push(row))?;
        tableau.solve().map(|()| tableau)
    }

    pub fn is_feasible(&self) -> bool {
        self.conflict.is_none()
    }

    pub fn add(&mut self, row: &LinearForm) -> Exact<()> {
        self.push(row)?;
        self.solve()
    }

    pub fn with(&self, rows: &[LinearForm]) -> Exact<Tableau> {
        let mut tableau = self.clone();
        rows.iter().try_for_each(|row| tableau.push(row))?;
        tableau.solve().map(|()| tableau)
    }

    /// Whether no solution has `row <= -1`. If so, every integer solution satisfies it.
    pub fn implies(&self, row: &LinearForm) -> Exact<bool> {
        if !self.is_feasible() {
            return Ok(true);
        }
        if row.coefficients().len() <= self.nonbasic.len() {
            let line = self.express(row)?;
            if line[1] <= -line[0] || line[2..].iter().all(|&entry| entry >= 0) {
                return Ok(line[1] > -line[0]);
            }
        }
        Ok(!self.with(&[row.negation()?])?.is_feasible())
    }

    /// The present solution: a denominator, and then the numerator of each variable.
    pub fn solution(&self) -> Exact<Vec<i64>> {
        let mut point = vec![0; self.nonbasic.len() + 1];
        point[0] = 1;
        for (index, &unknown) in self.basic.iter().enumerate().filter(|(_, unknown)| **unknown < FIRST_ROW) {
            let line = self.line(index);
            let numerator = line[1].checked_mul(point[0]).ok_or(Overflow)?;
            point.iter_mut().try_for_each(|entry| weighted(*entry, line[0], 0, 0).map(|scaled| *entry = scaled))?;
            point[unknown as usize] = numerator;
            reduce(&mut point);
        }
        Ok(point)
    }

    /// Why there is no solution, after Farkas: rows by number, with weights under which their sum is always negative.
    pub fn refutation(&self) -> Option<Vec<(usize, i64)>> {
        let (index, line) = self.conflict.map(|index| (index, self.line(index)))?;
        let weights = self.nonbasic.iter().zip(&line[2..]).map(|(&unknown, entry)| (unknown, entry.saturating_neg()));
        let weights = weights.chain([(self.basic[index], line[0])]);
        Some(weights.filter_map(|(unknown, weight)| Some((unknown.checked_sub(FIRST_ROW)? as usize, weight))).collect())
    }

    /// Drops the row of this number if the others imply it, and says whether it has. There must be a solution.
    pub fn drop_if_redundant(&mut self, number: usize) -> Exact<bool> {
        let unknown = FIRST_ROW + number as u32;
        let Some(index) = self.basic.iter().position(|&basic| basic == unknown) else {
            return self.drop_nonbasic_if_redundant(unknown);
        };
        if self.line(index)[2..].iter().any(|&entry| entry < 0) && self.negated(index)?.is_feasible() {
            return Ok(false);
        }
        self.remove(index);
        Ok(true)
    }

    fn drop_nonbasic_if_redundant(&mut self, unknown: u32) -> Exact<bool> {
        let column = self.nonbasic.iter().position(|&nonbasic| nonbasic == unknown).expect("the row is still there");
        let lines = || (0..self.basic.len()).map(|index| (index, self.line(index)));
        // The unknown is lowered to -1, unless a line stops it sooner.
        let Some((index, _)) = lines().find(|(_, line)| line[1] < line[column + 2]) else { return Ok(false) };
        let mut others = self.clone();
        others.pivot(index, column)?;
        if others.negated(index)?.is_feasible() {
            return Ok(false);
        }
        others.remove(index);
        others.solve()?;
        *self = others;
        Ok(true)
    }

    /// With the row whose value this line gives replaced by its negation.
    fn negated(&self, index: usize) -> Exact<Tableau> {
        let (mut tableau, stride) = (self.clone(), self.stride());
        let line = &mut tableau.lines[index * stride..][..stride];
        line[1..].iter_mut().try_for_each(|entry| weighted(-1, *entry, 0, 0).map(|negated| *entry = negated))?;
        line[1] = line[1].checked_sub(line[0]).ok_or(Overflow)?;
        tableau.solve().map(|()| tableau)
    }

    fn remove(&mut self, index: usize) {
        self.lines.drain(index * self.stride()..(index + 1) * self.stride());
        self.basic.remove(index);
    }

    fn stride(&self) -> usize {
        self.nonbasic.len() + 2
    }

    fn line(&self, index: usize) -> &[i64] {
        &self.lines[index * self.stride()..][..self.stride()]
    }

    fn widen(&mut self, variables: usize) {
        let (known, stride) = (self.nonbasic.len(), self.stride());
        if variables > known {
            let zeros = std::iter::repeat_n(0, variables - known);
            self.lines = self.lines.chunks(stride).flat_map(|line| line.iter().copied().chain(zeros.clone())).collect();
            self.nonbasic.extend(known as u32 + 1..=variables as u32);
        }
    }

    /// The line that gives the value of a row.
    fn express(&self, row: &LinearForm) -> Exact<Vec<i64>> {
        let mut line = Vec::with_capacity(self.stride());
        line.extend([1, row.get(0)]);
        line.extend(self.nonbasic.iter().map(|&unknown| row.get(unknown as usize)));
        for (index, &unknown) in self.basic.iter().enumerate().filter(|(_, unknown)| row.get(**unknown as usize) != 0) {
            let weight = row.get(unknown as usize).checked_mul(line[0]).ok_or(Overflow)?;
            substitute(&mut line, weight, self.line(index))?;
        }
        Ok(line)
    }

    fn push(&mut self, row: &LinearForm) -> Exact<()> {
        self.widen(row.coefficients().len());
        self.lines.extend(self.express(row)?);
        self.basic.push(FIRST_ROW + self.row_count);
        self.row_count += 1;
        Ok(())
    }

    fn solve(&mut self) -> Exact<()> {
        while self.conflict.is_none() {
            checkpoint(self.basic.len() + 1, "comparing polyhedra");
            let negative = (0..self.basic.len()).filter(|&index| self.line(index)[1] < 0);
            let Some(index) = negative.min_by_key(|&index| self.basic[index]) else { break };
            let raising = (0..self.nonbasic.len()).filter(|&column| self.line(index)[column + 2] > 0);
            match raising.min_by_key(|&column| self.nonbasic[column]) {
                Some(column) => self.pivot(index, column)?,
                None => self.conflict = Some(index),
            }
        }
        Ok(())
    }

    /// Swaps a basic unknown with a nonbasic one, whose coefficient in its line must be positive.
    fn pivot(&mut self, index: usize, column: usize) -> Exact<()> {
        let (stride, at) = (self.stride(), column + 2);
        let (before, rest) = self.lines.split_at_mut(index * stride);
        let (solved, after) = rest.split_at_mut(stride);
        solved.swap(0, at);
        for place in (1..stride).filter(|&place| place != at) {
            solved[place] = solved[place].checked_neg().ok_or(Overflow)?;
        }
        for line in before.chunks_mut(stride).chain(after.chunks_mut(stride)).filter(|line| line[at] != 0) {
            let weight = std::mem::take(&mut line[at]);
            substitute(line, weight, solved)?;
        }
        std::mem::swap(&mut self.basic[index], &mut self.nonbasic[column]);
        Ok(())
    }
}
