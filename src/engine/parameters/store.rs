//! The polyhedra of one search, each stored once, and what has been worked out about them.
//!
//! States that differ only in their data have the same polyhedra and the same moves, so most answers are looked up.

use std::rc::Rc;

use hashbrown::HashMap;

use super::Interned;
use super::automaton::{OpenAutomaton, OpenTiming, OpenTransfer};
use crate::ids::ids;
use crate::model::FRESH;
use crate::polyhedra::{Exact, LinearForm, Overflow, Polyhedron, Tableau};

/// Between two eliminations, a polyhedron with more rows than this loses those that are redundant.
const MANY_ROWS: usize = 96;

ids!(
    /// A polyhedron, by its number in the store.
    PolyhedronId
);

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
pub struct PolyhedronStore {
    polyhedra: Interned<Rc<Polyhedron>>,
    solved: Vec<Solved>,
    meetings: HashMap<(PolyhedronId, usize), bool>,
    successors: HashMap<(PolyhedronId, Passage), PolyhedronId>,
    inclusions: HashMap<(PolyhedronId, PolyhedronId), bool>,
}

impl Solved {
    /// A quick look at one solution, which mostly shows that a row is not implied.
    fn breaks(&self, row: &LinearForm) -> bool {
        let terms = row.columns().iter().zip(&self.solution).map(|(&a, &x)| i128::from(a) * i128::from(x));
        terms.fold(0, i128::saturating_add) <= -i128::from(self.solution[0])
    }
}

impl PolyhedronStore {
    pub fn get(&self, polyhedron: PolyhedronId) -> &Rc<Polyhedron> {
        &self.polyhedra[polyhedron.index()]
    }

    /// One that is empty keeps its rows, which show why.
    pub fn add(&mut self, polyhedron: Polyhedron) -> Exact<PolyhedronId> {
        let least = polyhedron.minimised()?.unwrap_or(polyhedron);
        if let Some(known) = self.polyhedra.get_index_of(&least) {
            return Ok(PolyhedronId(known as u32));
        }
        let tableau = least.tableau()?;
        self.solved.push(Solved { solution: tableau.solution()?, tableau });
        Ok(PolyhedronId(self.polyhedra.insert_full(least.into()).0 as u32))
    }

    /// Those of its points that satisfy some rows.
    pub fn narrowed(&mut self, polyhedron: PolyhedronId, rows: &[LinearForm]) -> Exact<PolyhedronId> {
        let is_within =
            rows.iter().try_fold(true, |all, row| Ok::<_, Overflow>(all && self.implies(polyhedron, row)?))?;
        if is_within { Ok(polyhedron) } else { self.add(self.get(polyhedron).and(rows)) }
    }

    pub fn is_empty(&self, polyhedron: PolyhedronId) -> bool {
        !self.solved[polyhedron.index()].tableau.is_feasible()
    }

    pub fn meets(&self, polyhedron: PolyhedronId, rows: &[LinearForm]) -> Exact<bool> {
        Ok(rows.is_empty() || self.solved[polyhedron.index()].tableau.with(rows)?.is_feasible())
    }

    pub fn implies(&self, polyhedron: PolyhedronId, row: &LinearForm) -> Exact<bool> {
        Ok(!self.solved[polyhedron.index()].breaks(row) && self.solved[polyhedron.index()].tableau.implies(row)?)
    }

    /// Whether those of its points that satisfy some rows lie within a region.
    pub fn lies_within(&self, polyhedron: PolyhedronId, rows: &[LinearForm], region: &Polyhedron) -> Exact<bool> {
        let narrowed = (!rows.is_empty()).then(|| self.solved[polyhedron.index()].tableau.with(rows)).transpose()?;
        let tableau = narrowed.as_ref().unwrap_or(&self.solved[polyhedron.index()].tableau);
        region.rows().iter().try_fold(true, |all, row| Ok(all && tableau.implies(row)?))
    }

    pub fn allows(&mut self, automaton: &OpenAutomaton, polyhedron: PolyhedronId, transfer: usize) -> Exact<bool> {
        if let Some(&known) = self.meetings.get(&(polyhedron, transfer)) {
            return Ok(known);
        }
        let meets = self.meets(polyhedron, &automaton.transfers[transfer].guard)?;
        self.meetings.insert((polyhedron, transfer), meets);
        Ok(meets)
    }

    /// `inner` must not be empty.
    pub fn includes(&mut self, outer: PolyhedronId, inner: PolyhedronId) -> Exact<bool> {
        let (rows, solved) = (self.polyhedra[outer.index()].rows(), &self.solved[inner.index()]);
        if outer == inner || rows.iter().any(|row| solved.breaks(row)) {
            return Ok(outer == inner);
        }
        if let Some(&known) = self.inclusions.get(&(outer, inner)) {
            return Ok(known);
        }
        let mut others = rows.iter().filter(|row| !self.polyhedra[inner.index()].rows().contains(row));
        let includes = others.try_fold(true, |all, row| Ok(all && solved.tableau.implies(row)?))?;
        self.inclusions.insert((outer, inner), includes);
        Ok(includes)
    }

    pub fn successor(
        &mut self,
        automaton: &OpenAutomaton,
        polyhedron: PolyhedronId,
        passage: Passage,
    ) -> Exact<PolyhedronId> {
        if let Some(&known) = self.successors.get(&(polyhedron, passage)) {
            return Ok(known);
        }
        let (transfer, timing) = (&automaton.transfers[passage.transfer], &automaton.timings[passage.timing]);
        let successor = self.add(successor(self.get(polyhedron), automaton.column(0), transfer, timing)?)?;
        self.successors.insert((polyhedron, passage), successor);
        Ok(successor)
    }
}

/// The values after a move, and then any delay. The clocks begin at column `first`.
pub fn successor(before: &Polyhedron, first: usize, transfer: &OpenTransfer, timing: &OpenTiming) -> Exact<Polyhedron> {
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
