//! Divides a convex part of the parameters' values into regions, by cutting and restarting.
//!
//! One search of all the values seldom ends. So each search stops soon after its first fault, the failing regions are cut
//! away, and what is left is searched afresh in convex pieces, the cheapest first.

use hashbrown::HashMap;

use super::automaton::OpenAutomaton;
use super::recheck::is_proof;
use super::search::{DelayWatch, Finding, PieceSearch, SearchAllowance};
use super::{OpenProblem, Regions};
use crate::compile::Expander;
use crate::engine::{Phase, Statistics};
use crate::error::{Error, Result};
use crate::polyhedra::{Exact, Polyhedron, difference, enlarge};

const GROWTH: usize = 4;
/// Widening is put off for twice as many laps each time that it leaves a doubt, up to this.
const MOST_LAPS: usize = 4;
/// A last search does without it, and so may never end. It stores no more than this.
const UNWIDENED: SearchAllowance = SearchAllowance { polyhedra: 1500, laps: usize::MAX };

/// The true condition need not be a finite union of polyhedra. These bound the effort to write it as one.
const MOST_REGIONS: usize = 64;
const MOST_CUTS: usize = 512;
const MOST_PIECES: usize = 1024;
const MOST_DOUBTS: usize = 4;
const MOST_UNWIDENED_SEARCHES: usize = 24;

/// How a piece is to be searched next.
#[derive(Clone)]
struct PiecePlan {
    allowance: SearchAllowance,
    /// Where the last search saw a fault that may not be real.
    doubt: Option<Polyhedron>,
}

impl PiecePlan {
    /// What to try after a search that has left this doubt, or else has run out of budget. `Err` gives a region up.
    fn next(self, doubt: Option<Polyhedron>) -> std::result::Result<PiecePlan, Option<Polyhedron>> {
        let SearchAllowance { polyhedra, laps } = self.allowance;
        let allowance = match doubt {
            _ if self.allowance == UNWIDENED => return Err(self.doubt),
            None => SearchAllowance { polyhedra: polyhedra.saturating_mul(GROWTH), laps },
            Some(_) if laps >= MOST_LAPS => UNWIDENED,
            Some(_) => SearchAllowance { polyhedra, laps: laps * 2 },
        };
        Ok(PiecePlan { allowance, doubt: doubt.or(self.doubt) })
    }
}

pub struct Cutter {
    part: Polyhedron,
    watch: DelayWatch,
    first_polyhedra: usize,
    regions: Regions,
    /// Regions that are given up.
    doubts: Vec<Polyhedron>,
    plans: HashMap<Polyhedron, PiecePlan>,
    cuts: usize,
    unwidened_searches: usize,
}

impl Cutter {
    pub fn new(part: Polyhedron, watch: DelayWatch, first_polyhedra: usize) -> Cutter {
        let (regions, doubts, plans) = Default::default();
        Cutter { part, watch, first_polyhedra, regions, doubts, plans, cuts: 0, unwidened_searches: 0 }
    }

    /// Whatever stops it, its regions are right as far as they go.
    pub fn run(
        &mut self,
        (automaton, expander): (&mut OpenAutomaton, &mut Expander),
        open: OpenProblem,
        statistics: &mut Statistics,
    ) -> Result<()> {
        let mut pieces = self.pieces()?;
        while let Some(index) = (0..pieces.len()).min_by_key(|&index| self.plan(&pieces[index]).allowance) {
            let (piece, plan) = (&pieces[index], self.plan(&pieces[index]));
            if statistics.transitions + automaton.work() > open.most_work {
                return Err(Error::Fuel);
            }
            self.unwidened_searches += usize::from(plan.allowance == UNWIDENED);
            if self.unwidened_searches > MOST_UNWIDENED_SEARCHES {
                break;
            }
            let start = automaton.start(expander)?;
            let mut search = PieceSearch::new(automaton, piece, plan.allowance, self.watch);
            let finding = search.run(expander, open.most_work, statistics);
            self.regions.erring = search.erring.take();
            let finding = finding?;
            open.progress.set(Phase::Searching, *statistics);
            if matches!(finding, Finding::Holds) {
                assert!(is_proof(&search, start)?, "a proof for open delays did not pass its second check");
                self.regions.holding.push(pieces.remove(index));
            } else if self.learn(piece, finding)? {
                pieces = self.pieces()?;
            }
        }
        Ok(())
    }

    fn plan(&self, piece: &Polyhedron) -> PiecePlan {
        let allowance = SearchAllowance { polyhedra: self.first_polyhedra, laps: 1 };
        self.plans.get(piece).cloned().unwrap_or(PiecePlan { allowance, doubt: None })
    }

    /// What is still to be searched.
    fn pieces(&self) -> Result<Vec<Polyhedron>> {
        let Regions { holding, failing, malformed, .. } = &self.regions;
        if self.cuts > MOST_CUTS || failing.len() + malformed.len() > MOST_REGIONS || self.doubts.len() > MOST_DOUBTS {
            return Ok(Vec::new());
        }
        let known = malformed.iter().chain(failing).chain(&self.doubts).chain(holding);
        let pieces =
            difference(&self.part, known, MOST_PIECES)?.ok_or_else(|| Error::too_many("the pieces of a region"))?;
        Ok(pieces.iter().filter_map(|piece| piece.inhabited().transpose()).collect::<Exact<_>>()?)
    }

    /// Says whether a region has been cut away.
    fn learn(&mut self, piece: &Polyhedron, finding: Finding) -> Exact<bool> {
        let (union, regions) = match finding {
            Finding::Fails(regions) => (&mut self.regions.failing, regions),
            Finding::Malformed(region, requirement) => {
                self.regions.requirements.push(requirement);
                (&mut self.regions.malformed, vec![region])
            }
            Finding::Doubtful(region) => return Ok(self.replan(piece, Some(region))),
            Finding::OutOfBudget | Finding::Holds => return Ok(self.replan(piece, None)),
        };
        self.cuts += 1;
        union.extend(regions);
        enlarge(union, std::slice::from_ref(&self.part))?;
        Ok(true)
    }

    fn replan(&mut self, piece: &Polyhedron, doubt: Option<Polyhedron>) -> bool {
        let next = self.plan(piece).next(doubt);
        let gives_up = next.is_err();
        match next {
            Ok(plan) => _ = self.plans.insert(piece.clone(), plan),
            Err(region) => self.doubts.push(region.unwrap_or_else(|| piece.clone())),
        }
        gives_up
    }

    /// Its regions, each within its part.
    pub fn finish(mut self) -> Regions {
        for region in self.regions.failing.iter_mut().chain(&mut self.regions.malformed) {
            *region = region.and(self.part.rows());
        }
        self.regions
    }
}
