//! Divides a convex part of the parameters' values into regions, by cutting and restarting.
//!
//! One search of all the values seldom ends. So each search stops at its first fault, the region of that fault is cut
//! away, and what is left is searched afresh in convex pieces, the cheapest first.

use hashbrown::HashMap;

use super::Regions;
use super::automaton::OpenAutomaton;
use super::recheck::is_proof;
use super::search::{Allowance, Finding, PieceSearch};
use crate::compile::Expander;
use crate::engine::{Phase, Progress, Statistics};
use crate::error::{Error, Result};
use crate::polyhedra::{Checked, Polyhedron, difference, enlarge};

const FIRST_POLYHEDRA: usize = 400;
const GROWTH: usize = 4;
/// Widening is put off for twice as many laps each time that it leaves a doubt, up to this.
const MOST_LAPS: usize = 4;
/// A last search does without it, and so may never end. It stores no more than this.
const UNWIDENED: Allowance = Allowance { polyhedra: 1500, laps: usize::MAX };

/// The true condition need not be a finite union of polyhedra. These bound the effort to write it as one.
const MOST_REGIONS: usize = 64;
const MOST_CUTS: usize = 512;
const MOST_PIECES: usize = 1024;
const MOST_DOUBTS: usize = 4;

/// How a piece is to be searched next.
#[derive(Clone)]
struct PiecePlan {
    allowance: Allowance,
    /// Where the last search saw a fault that may not be real.
    doubt: Option<Polyhedron>,
}

pub struct Cutter {
    part: Polyhedron,
    is_well_formed: bool,
    pub regions: Regions,
    /// Regions that are given up.
    doubts: Vec<Polyhedron>,
    plans: HashMap<Polyhedron, PiecePlan>,
    cuts: usize,
}

impl Cutter {
    pub fn new(part: Polyhedron, is_well_formed: bool) -> Cutter {
        let (regions, doubts, plans) = Default::default();
        Cutter { part, is_well_formed, regions, doubts, plans, cuts: 0 }
    }

    /// Whatever stops it, its regions are right as far as they go.
    pub fn run(
        &mut self,
        (automaton, expander): (&mut OpenAutomaton, &mut Expander),
        (statistics, progress): (&mut Statistics, &Progress),
    ) -> Result<()> {
        let mut pieces = self.pieces()?;
        while let Some(index) = (0..pieces.len()).min_by_key(|&index| self.plan(&pieces[index]).allowance) {
            let (piece, plan) = (&pieces[index], self.plan(&pieces[index]));
            let start = automaton.start(expander)?;
            let mut search = PieceSearch::new(automaton, piece, plan.allowance);
            let finding = search.run(expander, self.is_well_formed, statistics)?;
            progress.set(Phase::Searching, *statistics);
            if std::env::var_os("TRACE").is_some() {
                let n: Vec<String> = (0..30).map(|i| format!("p{i}")).collect();
                let t = |p: &Polyhedron| p.rows().iter().map(|r| r.inequality(&n)).collect::<Vec<_>>().join(", ");
                eprintln!(
                    "{:?} {} pieces, wf {} {:?} nodes {} [{}] => {}",
                    expander.limits().elapsed(),
                    pieces.len(),
                    self.is_well_formed,
                    plan.allowance,
                    search.nodes.len(),
                    t(piece),
                    match &finding {
                        Finding::Holds => "holds".into(),
                        Finding::OutOfBudget => "budget".into(),
                        Finding::Fails(r) => format!("FAILS {}", t(r)),
                        Finding::Doubtful(r) => format!("doubt {}", t(r)),
                        Finding::Malformed(r, _) => format!("malformed {}", t(r)),
                    }
                );
            }
            if matches!(finding, Finding::Holds) {
                assert!(is_proof(&search, start)?, "a proof for open delays did not pass its second check");
                self.regions.holding.push(pieces.remove(index));
            } else if self.learn(piece, plan, finding)? {
                pieces = self.pieces()?;
            }
        }
        Ok(())
    }

    fn plan(&self, piece: &Polyhedron) -> PiecePlan {
        let first = PiecePlan { allowance: Allowance { polyhedra: FIRST_POLYHEDRA, laps: 1 }, doubt: None };
        self.plans.get(piece).cloned().unwrap_or(first)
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
        Ok(pieces.iter().filter_map(|piece| piece.inhabited().transpose()).collect::<Checked<_>>()?)
    }

    /// Says whether a region has been cut away.
    fn learn(
        &mut self,
        piece: &Polyhedron,
        PiecePlan { allowance, doubt }: PiecePlan,
        finding: Finding,
    ) -> Checked<bool> {
        let (union, region) = match finding {
            Finding::Fails(region) => (&mut self.regions.failing, region),
            Finding::Malformed(region, requirement) => {
                self.regions.requirements.push(requirement);
                (&mut self.regions.malformed, region)
            }
            Finding::Doubtful(region) if allowance != UNWIDENED => {
                let longer = Allowance { laps: allowance.laps * 2, ..allowance };
                let allowance = if longer.laps > MOST_LAPS { UNWIDENED } else { longer };
                self.plans.insert(piece.clone(), PiecePlan { allowance, doubt: Some(region) });
                return Ok(false);
            }
            _ if allowance != UNWIDENED => {
                let allowance = Allowance { polyhedra: allowance.polyhedra.saturating_mul(GROWTH), ..allowance };
                self.plans.insert(piece.clone(), PiecePlan { allowance, doubt });
                return Ok(false);
            }
            _ => {
                self.doubts.extend(doubt);
                return Ok(true);
            }
        };
        self.cuts += 1;
        union.push(region);
        enlarge(union, std::slice::from_ref(&self.part))?;
        Ok(true)
    }

    /// Its regions, each within its part.
    pub fn finish(mut self) -> Regions {
        for region in self.regions.failing.iter_mut().chain(&mut self.regions.malformed) {
            *region = region.and(self.part.rows());
        }
        self.regions
    }
}
