//! Checks a proof a second time: its polyhedra hold the start, are closed under every move, and allow no fault.
//!
//! Nothing is eliminated or widened here. A row holds after a move if it holds before with the new values put in.
//! Nor is the simplex method trusted: it only proposes weights, under which some rows must add up to a contradiction.

use hashbrown::HashSet;

use super::automaton::{OpenAutomaton, OpenTiming, OpenTransfer};
use super::search::{DelayWatch, MoveResult, PieceSearch, Treatment};
use super::store::{Passage, PolyhedronId};
use crate::model::FRESH;
use crate::polyhedra::{Exact, LinearForm, Overflow, Polyhedron, Tableau};

/// Rows that are known to hold of some integers, none of which is negative.
#[derive(Clone)]
struct Facts {
    rows: Vec<LinearForm>,
    tableau: Tableau,
}

impl Facts {
    fn new(rows: Vec<LinearForm>) -> Exact<Facts> {
        Ok(Facts { tableau: Tableau::new(&rows)?, rows })
    }

    fn add(&mut self, row: LinearForm) -> Exact<()> {
        self.tableau.add(&row)?;
        self.rows.push(row);
        Ok(())
    }

    fn exclude(&self, more: &[LinearForm]) -> Exact<bool> {
        let Some(weights) = self.tableau.with(more)?.refutation() else { return Ok(false) };
        let mut sum = LinearForm::default();
        for &(number, weight) in &weights {
            sum = sum.combine(1, weight, self.rows.get(number).unwrap_or_else(|| &more[number - self.rows.len()]))?;
        }
        let is_negative = sum.get(0) < 0 && sum.coefficients().iter().all(|&entry| entry <= 0);
        Ok(is_negative && weights.iter().all(|&(_, weight)| weight >= 0))
    }

    fn entail(&self, rows: &[LinearForm]) -> Exact<bool> {
        rows.iter().try_fold(true, |all, row| Ok(all && (self.rows.contains(row) || self.exclude(&[row.negation()?])?)))
    }

    /// Adds as many of the rows as follow, and says whether all do. One may need another as a lemma.
    fn derive(&mut self, mut rows: Vec<LinearForm>) -> Exact<bool> {
        loop {
            let count = rows.len();
            for row in std::mem::take(&mut rows) {
                if self.entail(std::slice::from_ref(&row))? { self.add(row)? } else { rows.push(row) }
            }
            if rows.is_empty() || rows.len() == count {
                return Ok(rows.is_empty());
            }
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Obligation {
    Node(usize),
    Inclusion(PolyhedronId, PolyhedronId),
    Step(PolyhedronId, Passage, PolyhedronId),
    Impossible(PolyhedronId, usize),
}

struct Recheck<'a> {
    search: &'a PieceSearch<'a>,
    automaton: &'a OpenAutomaton,
    met: HashSet<Obligation>,
    waiting: Vec<usize>,
}

/// Whether the nodes of a search prove that no move is forbidden and no response late, anywhere in its piece.
pub fn is_proof(search: &PieceSearch, start: usize) -> Exact<bool> {
    let mut recheck = Recheck { search, automaton: search.automaton, met: HashSet::new(), waiting: Vec::new() };
    let Some((arrival, initial)) = search.start.zip(search.automaton.known_state(0)) else { return Ok(false) };
    let passage = Passage { transfer: start, timing: initial.timing };
    let mut holds = recheck.leads_into(search.piece, passage, arrival.polyhedron)? && recheck.is_held(0, arrival)?;
    while holds && let Some(node) = recheck.waiting.pop() {
        holds = recheck.is_closed(node)?;
    }
    Ok(holds)
}

impl Recheck<'_> {
    fn facts(&self, polyhedron: PolyhedronId) -> Exact<Facts> {
        Facts::new(self.search.store.get(polyhedron).rows().into())
    }

    fn once(&mut self, obligation: Obligation, check: impl FnOnce(&Self) -> Exact<bool>) -> Exact<bool> {
        Ok(!self.met.insert(obligation) || check(self)?)
    }

    /// Whether some values of a state lie within an expanded node, which must then be closed.
    fn is_held(&mut self, state: u32, MoveResult { mut polyhedron, node }: MoveResult) -> Exact<bool> {
        let Some(mut number) = node else { return self.facts(polyhedron)?.exclude(&[]) };
        for _ in 0..self.search.nodes.len() {
            let node = &self.search.nodes[number];
            let includes = |this: &Self| this.facts(polyhedron)?.entail(this.search.store.get(node.polyhedron).rows());
            if node.state != state
                || polyhedron != node.polyhedron
                    && !self.once(Obligation::Inclusion(node.polyhedron, polyhedron), includes)?
            {
                break;
            }
            let Treatment::CoveredBy(cover) = node.treatment else {
                self.waiting.extend(self.met.insert(Obligation::Node(number)).then_some(number));
                return Ok(true);
            };
            (polyhedron, number) = (node.polyhedron, cover);
        }
        Ok(false)
    }

    fn is_closed(&mut self, number: usize) -> Exact<bool> {
        let node = &self.search.nodes[number];
        let (Treatment::Expanded(arrivals), Some(state)) = (&node.treatment, self.automaton.known_state(node.state))
        else {
            return Ok(false);
        };
        let mut holds = arrivals.len() == state.moves.len();
        if let Some(late) = &self.automaton.timings[state.timing].late {
            holds &= self.is_impossible(node.polyhedron, std::slice::from_ref(late))?;
        }
        for (step, arrival) in state.moves.iter().zip(arrivals) {
            let target =
                step.plain.target.and_then(|target| Some((target, self.automaton.known_state(target)?.timing)));
            holds &= match arrival.zip(target) {
                Some((arrival, (target, timing))) => {
                    let passage = Passage { transfer: step.transfer, timing };
                    let leads = |this: &Self| {
                        this.leads_into(this.search.store.get(node.polyhedron), passage, arrival.polyhedron)
                    };
                    self.once(Obligation::Step(node.polyhedron, passage, arrival.polyhedron), leads)?
                        && self.is_held(target, arrival)?
                }
                None => self.once(Obligation::Impossible(node.polyhedron, step.transfer), |this| {
                    this.is_impossible(node.polyhedron, &this.automaton.transfers[step.transfer].guard)
                })?,
            };
        }
        Ok(holds)
    }

    fn is_impossible(&self, polyhedron: PolyhedronId, rows: &[LinearForm]) -> Exact<bool> {
        let facts = self.facts(polyhedron)?;
        Ok(facts.exclude(rows)? || self.has_no_integers(&facts, rows)?)
    }

    /// Rows with a rational solution may have no integer one. Elimination then suggests the lemmas that show it.
    fn has_no_integers(&self, facts: &Facts, rows: &[LinearForm]) -> Exact<bool> {
        let mut facts = Facts::new([&facts.rows, rows].concat())?;
        let mut shadow: Polyhedron = facts.rows.iter().cloned().collect();
        loop {
            facts.derive(shadow.rows().into())?;
            let last = shadow.rows().iter().map(|row| row.coefficients().len()).max().unwrap_or(0);
            match shadow.minimised()? {
                Some(least) if last > self.automaton.parameters => shadow = least.eliminate(last)?,
                _ => return facts.exclude(&[]),
            }
        }
    }

    /// Whether a move starts only delays that make sense, and ends within `after` however long it then waits.
    /// Where other delays are dead ends, the first part is assumed.
    fn leads_into(&self, before: &Polyhedron, passage: Passage, after: PolyhedronId) -> Exact<bool> {
        let OpenTransfer { guard, sources } = &self.automaton.transfers[passage.transfer];
        let OpenTiming { invariant, requirements, .. } = &self.automaton.timings[passage.timing];
        let (mut facts, first) = (Facts::new([before.rows(), guard].concat())?, self.automaton.column(0));
        for requirement in requirements {
            if self.search.watch == DelayWatch::DeadEnds {
                facts.add(requirement.clone())?;
            } else if !facts.entail(std::slice::from_ref(requirement))?
                && !self.has_no_integers(&facts, &[requirement.negation()?])?
            {
                return Ok(false);
            }
        }
        let survivors = sources.iter().filter(|&&source| source != FRESH).map(|&source| first + source as usize + 1);
        let delay = facts.rows.iter().map(|row| row.columns().len()).chain(survivors).fold(first, usize::max);
        let in_old_values = |row: &LinearForm| {
            let mut old = LinearForm::new((0..first).map(|column| row.get(column)).collect());
            for (timer, &source) in sources.iter().enumerate().filter(|(timer, _)| row.get(first + timer) != 0) {
                let columns =
                    [(source != FRESH).then(|| first + source as usize), invariant.is_some().then_some(delay)];
                for column in columns.into_iter().flatten() {
                    old = old.combine(1, row.get(first + timer), &LinearForm::variable(column))?;
                }
            }
            Ok::<_, Overflow>(old)
        };
        invariant.iter().flatten().try_for_each(|row| facts.add(in_old_values(row)?))?;
        facts.derive(self.search.store.get(after).rows().iter().map(in_old_values).collect::<Exact<_>>()?)
    }
}
