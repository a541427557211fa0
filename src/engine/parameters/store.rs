//! The polyhedra of one search, each stored once, and what has been worked out about them.
//!
//! States that differ only in their data have the same polyhedra and the same moves, so most answers are looked up.

use std::rc::Rc;

use hashbrown::HashMap;

use super::Interned;
use super::automaton::{OpenAutomaton, OpenTiming, OpenTransfer};
use crate::model::FRESH;
use crate::polyhedra::{Checked, LinearForm, Polyhedron, Tableau};

/// Between two eliminations, a polyhedron with more rows than this loses those that are redundant.
const MANY_ROWS: usize = 96;

/// A polyhedron, by its number in the store.
pub type Shape = usize;

/// Taking a move into a state, each by its number in the automaton.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Passage {
    pub transfer: usize,
    pub timing: usize,
}

struct Solved {
    tableau: Tableau,
    solution: Vec<i64>,
}

#[derive(Default)]
pub struct ShapeStore {
    shapes: Interned<Rc<Polyhedron>>,
    solved: Vec<Solved>,
    meetings: HashMap<(Shape, usize), bool>,
    successors: HashMap<(Shape, Passage), Shape>,
    inclusions: HashMap<(Shape, Shape), bool>,
}

impl Solved {
    /// A quick look at one solution, which mostly shows that a row is not implied.
    fn breaks(&self, row: &LinearForm) -> bool {
        let terms = row.columns().iter().zip(&self.solution).map(|(&a, &x)| i128::from(a) * i128::from(x));
        terms.fold(0, i128::saturating_add) <= -i128::from(self.solution[0])
    }
}

impl ShapeStore {
    pub fn get(&self, shape: Shape) -> &Rc<Polyhedron> {
        &self.shapes[shape]
    }

    /// One that is empty keeps its rows, which show why.
    pub fn add(&mut self, polyhedron: Polyhedron) -> Checked<Shape> {
        let least = polyhedron.minimised()?.unwrap_or(polyhedron);
        if let Some(known) = self.shapes.get_index_of(&least) {
            return Ok(known);
        }
        let tableau = least.tableau()?;
        self.solved.push(Solved { solution: tableau.solution()?, tableau });
        Ok(self.shapes.insert_full(least.into()).0)
    }

    pub fn is_empty(&self, shape: Shape) -> bool {
        !self.solved[shape].tableau.is_feasible()
    }

    pub fn meets(&self, shape: Shape, rows: &[LinearForm]) -> Checked<bool> {
        Ok(rows.is_empty() || self.solved[shape].tableau.with(rows)?.is_feasible())
    }

    pub fn implies(&self, shape: Shape, row: &LinearForm) -> Checked<bool> {
        Ok(!self.solved[shape].breaks(row) && self.solved[shape].tableau.implies(row)?)
    }

    /// Whether those of its points that satisfy some rows lie within a region.
    pub fn lies_within(&self, shape: Shape, rows: &[LinearForm], region: &Polyhedron) -> Checked<bool> {
        let narrowed = (!rows.is_empty()).then(|| self.solved[shape].tableau.with(rows)).transpose()?;
        let tableau = narrowed.as_ref().unwrap_or(&self.solved[shape].tableau);
        region.rows().iter().try_fold(true, |all, row| Ok(all && tableau.implies(row)?))
    }

    pub fn allows(&mut self, automaton: &OpenAutomaton, shape: Shape, transfer: usize) -> Checked<bool> {
        if let Some(&known) = self.meetings.get(&(shape, transfer)) {
            return Ok(known);
        }
        let meets = self.meets(shape, &automaton.transfers[transfer].guard)?;
        self.meetings.insert((shape, transfer), meets);
        Ok(meets)
    }

    /// `inner` must not be empty.
    pub fn includes(&mut self, outer: Shape, inner: Shape) -> Checked<bool> {
        let (rows, solved) = (self.shapes[outer].rows(), &self.solved[inner]);
        if outer == inner || rows.iter().any(|row| solved.breaks(row)) {
            return Ok(outer == inner);
        }
        if let Some(&known) = self.inclusions.get(&(outer, inner)) {
            return Ok(known);
        }
        let mut others = rows.iter().filter(|row| !self.shapes[inner].rows().contains(row));
        let includes = others.try_fold(true, |all, row| Ok(all && solved.tableau.implies(row)?))?;
        self.inclusions.insert((outer, inner), includes);
        Ok(includes)
    }

    pub fn successor(&mut self, automaton: &OpenAutomaton, shape: Shape, passage: Passage) -> Checked<Shape> {
        if let Some(&known) = self.successors.get(&(shape, passage)) {
            return Ok(known);
        }
        let (transfer, timing) = (&automaton.transfers[passage.transfer], &automaton.timings[passage.timing]);
        let successor = self.add(successor(self.get(shape), automaton.column(0), transfer, timing)?)?;
        self.successors.insert((shape, passage), successor);
        Ok(successor)
    }
}

/// The values after a move, and then any delay. The clocks begin at column `first`.
pub fn successor(
    before: &Polyhedron,
    first: usize,
    transfer: &OpenTransfer,
    timing: &OpenTiming,
) -> Checked<Polyhedron> {
    let mut kept = before.and(&transfer.guard);
    let end = kept.rows().iter().map(|row| row.columns().len()).max().unwrap_or(0);
    for column in (first..end).filter(|&column| !transfer.sources.contains(&((column - first) as u16))) {
        kept = kept.eliminate(column)?;
        if kept.rows().len() > MANY_ROWS {
            kept = kept.minimised()?.unwrap_or(kept);
        }
    }
    let renamed = |row: &LinearForm| {
        let clocks =
            transfer.sources.iter().map(|&source| if source == FRESH { 0 } else { row.get(first + source as usize) });
        LinearForm::new((0..first).map(|column| row.get(column)).chain(clocks).collect())
    };
    let counted = timing.counted();
    let fresh = counted.clone().filter(|&timer| transfer.sources[timer] == FRESH);
    let entered =
        kept.rows().iter().map(renamed).chain(fresh.map(|timer| LinearForm::default().with(first + timer, -1)));
    let Some(invariant) = &timing.invariant else { return Ok(entered.collect()) };
    // Each clock was less by the delay, which is one more variable.
    let delay = first + timing.clocks.len();
    let earlier = entered.chain(counted.map(|timer| LinearForm::variable(first + timer))).map(|row| {
        let rate: i64 = row.columns().iter().skip(first).sum();
        row.with(delay, -rate)
    });
    Ok(earlier.collect::<Polyhedron>().eliminate(delay)?.and(invariant))
}
