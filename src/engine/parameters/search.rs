//! The breadth-first search of one convex piece of the parameters' values, as far as its first faults.
//!
//! Every integer point of an *exact* polyhedron is reachable, so a fault in one is real. A widened polyhedron and its
//! descendants are inexact: they serve only to show that there is no fault. So an inexact one never covers an exact one.

use hashbrown::HashMap;

use super::automaton::{OpenAutomaton, OpenMove};
use super::store::{Passage, PolyhedronId, PolyhedronStore};
use crate::compile::Expander;
use crate::engine::Statistics;
use crate::error::{Error, Result};
use crate::polyhedra::{Exact, LinearForm, Polyhedron, is_covered};

/// A search ends once it has found this many failing regions.
const MOST_FAULTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SearchAllowance {
    pub polyhedra: usize,
    /// How many times a path may come back to a state before it is widened.
    pub laps: usize,
}

/// How a search treats delays that make no sense.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DelayWatch {
    /// Every delay that is known makes sense in the piece. A new one that does not ends the search.
    Unexpected,
    /// Some do not, so the search looks past a fault for one, which cuts more away.
    Sought,
    /// A move is possible only at the values at which the delays after it make sense.
    DeadEnds,
}

/// Each region is one of the parameters alone.
pub enum Finding {
    Holds,
    Fails(Vec<Polyhedron>),
    /// A delay is reached that breaks this requirement.
    Malformed(Polyhedron, LinearForm),
    /// There was a fault, but only in an inexact polyhedron.
    Doubtful(Polyhedron),
    OutOfBudget,
}

/// The values after a move, and a node that holds them all. It has none if they are empty.
#[derive(Clone, Copy)]
pub struct MoveResult {
    pub polyhedron: PolyhedronId,
    pub node: Option<usize>,
}

pub enum Treatment {
    Waiting,
    CoveredBy(usize),
    /// For each move of its state, what comes of it if it is possible.
    Expanded(Vec<Option<MoveResult>>),
}

pub struct PolyhedronNode {
    pub state: u32,
    pub polyhedron: PolyhedronId,
    pub is_exact: bool,
    /// The node before it, and the way from there.
    pub parent: Option<(usize, Passage)>,
    pub treatment: Treatment,
}

pub struct PieceSearch<'a> {
    pub automaton: &'a mut OpenAutomaton,
    pub piece: &'a Polyhedron,
    pub allowance: SearchAllowance,
    pub watch: DelayWatch,
    pub store: PolyhedronStore,
    pub nodes: Vec<PolyhedronNode>,
    /// The nodes of each state that are not covered.
    pub kept: HashMap<u32, Vec<usize>>,
    pub start: Option<MoveResult>,
    /// The values that reach the error in the script by which the search has ended.
    pub erring: Option<Polyhedron>,
    failing: Vec<Polyhedron>,
    /// The first of each of these kinds.
    malformed: Option<(Polyhedron, LinearForm)>,
    doubtful: Option<Polyhedron>,
}

impl<'a> PieceSearch<'a> {
    pub fn new(
        automaton: &'a mut OpenAutomaton,
        piece: &'a Polyhedron,
        allowance: SearchAllowance,
        watch: DelayWatch,
    ) -> Self {
        let (store, nodes, kept, start, erring, failing, malformed, doubtful) = Default::default();
        PieceSearch {
            automaton,
            piece,
            allowance,
            watch,
            store,
            nodes,
            kept,
            start,
            erring,
            failing,
            malformed,
            doubtful,
        }
    }

    /// `most_work` is for this search and all before it.
    pub fn run(&mut self, expander: &mut Expander, most_work: u64, statistics: &mut Statistics) -> Result<Finding> {
        let (whole, transfer) = (self.store.add(self.piece.clone())?, self.automaton.start(expander)?);
        self.start = self.arrive(expander, (None, whole), transfer, 0)?;
        let (mut next, mut end, heeds_faults) = (0, self.allowance.polyhedra, self.watch != DelayWatch::Sought);
        while next < self.nodes.len().min(end) && self.malformed.is_none() && self.failing.len() < MOST_FAULTS {
            if statistics.transitions + self.automaton.work() > most_work {
                break;
            }
            let (PolyhedronNode { is_exact, polyhedron, treatment, .. }, had_failed) =
                (&self.nodes[next], !self.failing.is_empty());
            let is_wanted = matches!(treatment, Treatment::Waiting) && (*is_exact || self.may_hold());
            if is_wanted && !(heeds_faults && self.is_known_to_fail(*polyhedron, &[])?) {
                statistics.states += 1;
                statistics.transitions += self.expand(expander, next)?;
            }
            next += 1;
            // Other faults mostly lie near the first, and a restart would pay again for the way there.
            if heeds_faults && !had_failed && !self.failing.is_empty() {
                end = next * 2;
            }
        }
        self.finding(next == self.nodes.len())
    }

    /// Whether those points of a polyhedron that satisfy some rows lie within one failing region.
    fn is_known_to_fail(&self, polyhedron: PolyhedronId, rows: &[LinearForm]) -> Exact<bool> {
        self.failing.iter().try_fold(false, |any, region| Ok(any || self.store.lies_within(polyhedron, rows, region)?))
    }

    fn may_hold(&self) -> bool {
        self.doubtful.is_none() && self.failing.is_empty()
    }

    fn finding(&mut self, is_finished: bool) -> Result<Finding> {
        if self.may_hold() && self.malformed.is_none() {
            self.seek_traps()?;
        }
        Ok(match (self.malformed.take(), self.doubtful.take()) {
            (Some((region, requirement)), ..) => Finding::Malformed(region, requirement),
            _ if !self.failing.is_empty() => Finding::Fails(std::mem::take(&mut self.failing)),
            _ if !is_finished => Finding::OutOfBudget,
            (.., Some(region)) => Finding::Doubtful(region),
            _ => Finding::Holds,
        })
    }

    /// The values of the parameters at which some integer point of a polyhedron satisfies these rows too, if any may.
    fn shadow(&self, polyhedron: PolyhedronId, rows: &[LinearForm]) -> Exact<Option<Polyhedron>> {
        if !self.store.meets(polyhedron, rows)? {
            return Ok(None);
        }
        self.store.get(polyhedron).and(rows).project(self.automaton.parameters)
    }

    /// Notes a fault at those points of a node that satisfy some rows, and says whether there are any.
    pub fn alarm(&mut self, node: usize, rows: &[LinearForm]) -> Exact<bool> {
        let PolyhedronNode { polyhedron, is_exact, .. } = self.nodes[node];
        if !self.store.meets(polyhedron, rows)? {
            return Ok(false);
        }
        let is_known = if is_exact { self.is_known_to_fail(polyhedron, rows)? } else { !self.may_hold() };
        if is_known {
            return Ok(true);
        }
        let Some(region) = self.shadow(polyhedron, rows)? else { return Ok(false) };
        if is_exact {
            self.add_failing(region)?;
        } else {
            self.doubtful = Some(region);
        }
        Ok(true)
    }

    /// It takes the place of those that it includes, as each lap of a loop may find a larger one.
    fn add_failing(&mut self, region: Polyhedron) -> Exact<()> {
        for older in std::mem::take(&mut self.failing) {
            if !is_covered(&older, [&region])? {
                self.failing.push(older);
            }
        }
        self.failing.push(region);
        Ok(())
    }

    /// Gives the number of transitions.
    fn expand(&mut self, expander: &mut Expander, node: usize) -> Result<u64> {
        expander.spend(1)?;
        let state = self.automaton.state(expander, self.nodes[node].state)?;
        if let Some(late) = self.automaton.timings[state.timing].late.clone()
            && self.alarm(node, &[late])?
        {
            return Ok(0);
        }
        let arrivals: Vec<_> = state.moves.iter().map(|step| self.take(expander, node, step)).collect::<Result<_>>()?;
        let count = arrivals.iter().flatten().count();
        if let treatment @ Treatment::Waiting = &mut self.nodes[node].treatment {
            *treatment = Treatment::Expanded(arrivals);
        }
        Ok(count as u64)
    }

    fn take(&mut self, expander: &mut Expander, node: usize, step: &OpenMove) -> Result<Option<MoveResult>> {
        let PolyhedronNode { polyhedron, is_exact, .. } = self.nodes[node];
        if !self.store.allows(self.automaton, polyhedron, step.transfer)? {
            return Ok(None);
        }
        match step.plain.target.map(|target| self.arrive(expander, (Some(node), polyhedron), step.transfer, target)) {
            // The state that cannot be evaluated may not be reachable.
            Some(Err(Error::Script(_) | Error::Unsupported(_))) if !is_exact => {}
            Some(Err(error @ Error::Script(_))) => {
                self.erring = self.shadow(polyhedron, &self.automaton.transfers[step.transfer].guard)?;
                return Err(error);
            }
            Some(arrival) => return arrival,
            None => {}
        }
        self.alarm(node, &self.automaton.transfers[step.transfer].guard.clone())?;
        Ok(None)
    }

    fn arrive(
        &mut self,
        expander: &mut Expander,
        (parent, mut before): (Option<usize>, PolyhedronId),
        transfer: usize,
        state: u32,
    ) -> Result<Option<MoveResult>> {
        let passage = Passage { transfer, timing: self.automaton.state(expander, state)?.timing };
        let is_exact = parent.is_none_or(|parent| self.nodes[parent].is_exact);
        if self.watch == DelayWatch::DeadEnds {
            before = self.store.narrowed(before, &self.automaton.timings[passage.timing].requirements)?;
        } else if let Some((region, requirement)) = self.broken_requirement(before, passage)? {
            if is_exact {
                self.malformed.get_or_insert((region, requirement));
            } else {
                self.doubtful.get_or_insert(region);
            }
            return Ok(None);
        }
        let polyhedron = self.store.successor(self.automaton, before, passage)?;
        let parent = parent.map(|parent| (parent, passage));
        let new = PolyhedronNode { state, polyhedron, is_exact, parent, treatment: Treatment::Waiting };
        let node = if self.store.is_empty(polyhedron) { None } else { Some(self.admit(new)?) };
        Ok(Some(MoveResult { polyhedron, node }))
    }

    fn broken_requirement(&self, before: PolyhedronId, passage: Passage) -> Exact<Option<(Polyhedron, LinearForm)>> {
        for requirement in &self.automaton.timings[passage.timing].requirements {
            if !self.store.implies(before, requirement)? {
                let guard = self.automaton.transfers[passage.transfer].guard.iter().cloned();
                if let Some(region) =
                    self.shadow(before, &guard.chain([requirement.negation()?]).collect::<Vec<_>>())?
                {
                    return Ok(Some((region, requirement.clone())));
                }
            }
        }
        Ok(None)
    }

    /// A kept node that includes this one, and is exact if it is.
    pub fn cover(&mut self, new: &PolyhedronNode) -> Exact<Option<usize>> {
        for &other in self.kept.get(&new.state).into_iter().flatten().rev() {
            let PolyhedronNode { polyhedron, is_exact, .. } = self.nodes[other];
            if is_exact >= new.is_exact && self.store.includes(polyhedron, new.polyhedron)? {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Adds a node, which is then either covered or kept in place of those that it covers.
    pub fn insert(&mut self, mut new: PolyhedronNode) -> Exact<usize> {
        let number = self.nodes.len();
        if let Some(cover) = self.cover(&new)? {
            new.treatment = Treatment::CoveredBy(cover);
        } else {
            let kept = self.kept.entry(new.state).or_default();
            for other in std::mem::take(kept) {
                let old = &mut self.nodes[other];
                if new.is_exact >= old.is_exact && self.store.includes(new.polyhedron, old.polyhedron)? {
                    old.treatment = Treatment::CoveredBy(number);
                } else {
                    kept.push(other);
                }
            }
            kept.push(number);
        }
        self.nodes.push(new);
        Ok(number)
    }
}
