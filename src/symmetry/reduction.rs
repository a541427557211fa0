//! Where a search stands with symmetry: yet to look, using a group, or without one.

use super::Symmetry;
use super::group::{GroupProof, SymmetryGroup};
use super::look::{self, LookResult};
use super::obstacle::{Attempted, Hindrance};
use super::reader::{MonitoredModel, RowReader};
use crate::compile::Expander;
use crate::error::Result;
use crate::property::{Cycle, Specification};
use crate::thresholds::Thresholds;

/// The next look comes when the search has grown by this factor.
const GROWTH: u64 = 3;
/// After a group has failed in mid-search, this many times more is surveyed. That is tried only so often.
const SURVEY_FACTOR: usize = 8;
const MOST_FAILURES: u32 = 3;

#[derive(Default)]
enum SymmetryStanding {
    #[default]
    Off,
    /// It looks once it has done so much work.
    Waiting(u64),
    Using(Box<SymmetryGroup>),
    /// The stored states are the representatives of a false group, so nothing may come of them. The search must begin again,
    /// and then stands as this says.
    Failed(Box<SymmetryStanding>),
    /// None was found beside this monitor, for this reason.
    Absent(String),
    /// None may be used, whatever changes.
    RuledOut(String),
}

#[derive(Default)]
pub struct SymmetryReduction {
    standing: SymmetryStanding,
    is_asked: bool,
    /// The most that the search had done at a look.
    work: u64,
    surveyed_edges: usize,
    failures: u32,
    generators: u64,
}

impl SymmetryReduction {
    pub fn new(symmetry: Symmetry, thresholds: &Thresholds) -> SymmetryReduction {
        let standing = match symmetry {
            Symmetry::Auto => SymmetryStanding::Waiting(thresholds.symmetry_work),
            Symmetry::On => SymmetryStanding::Waiting(0),
            Symmetry::Off => SymmetryStanding::Off,
        };
        let (is_asked, surveyed_edges) = (symmetry == Symmetry::On, thresholds.surveyed_edges);
        SymmetryReduction { standing, is_asked, work: 0, surveyed_edges, failures: 0, generators: 0 }
    }

    /// The same, for a search that cannot use any, for this reason.
    pub fn ruled_out(self, reason: &str) -> SymmetryReduction {
        SymmetryReduction { standing: SymmetryStanding::RuledOut(reason.into()), ..self }
    }

    /// Rules it out if no engine can find this kind of loop among representatives.
    pub fn for_cycle(self, cycle: Option<Cycle>) -> SymmetryReduction {
        match cycle {
            Some(Cycle::Refusal) => self.ruled_out("`[FW=` gathers offers along a loop, where they would be permuted"),
            Some(Cycle::Ltl) => self.ruled_out("a formula follows events along a loop, where they would be permuted"),
            _ => self,
        }
    }

    /// The same, for a search that begins with no stored state.
    pub fn afresh(self) -> SymmetryReduction {
        let standing = match self.standing {
            SymmetryStanding::Failed(next) => *next,
            other => other,
        };
        SymmetryReduction { standing, ..self }
    }

    #[inline(always)]
    pub fn group(&self) -> Option<&SymmetryGroup> {
        if let SymmetryStanding::Using(group) = &self.standing { Some(group) } else { None }
    }

    /// Whether the search must begin [afresh](Self::afresh) before it does anything else.
    pub fn has_failed(&self) -> bool {
        matches!(self.standing, SymmetryStanding::Failed(_))
    }

    pub fn is_asked(&self) -> bool {
        self.is_asked
    }

    /// The work, in explicit transitions, from which the search should [look](Self::look).
    #[inline]
    pub fn next_look(&self) -> u64 {
        if let SymmetryStanding::Waiting(work) = self.standing { work } else { u64::MAX }
    }

    pub fn is_due(&self, work: u64) -> bool {
        matches!(self.standing, SymmetryStanding::Waiting(due) if work >= due)
    }

    /// Looks for a group. The search may use one only from its start, and must otherwise [decline](Self::decline) it.
    /// Either way the model and the monitor may have grown.
    pub fn look<S: Specification>(&mut self, system: &mut MonitoredModel<S>, work: u64) -> Result<()> {
        self.work = self.work.max(work);
        let found = match self.is_asked {
            true => look::asked(system, self.surveyed_edges)?,
            false => look::unasked(system, self.work, self.surveyed_edges)?,
        };
        self.standing = match found {
            LookResult::Group(group) => SymmetryStanding::Using(group),
            LookResult::Nothing(reason) => SymmetryStanding::Absent(reason),
            LookResult::TooSoon => self.later(),
        };
        self.generators = self.group().map_or(self.generators, SymmetryGroup::generators);
        Ok(())
    }

    /// How many generators the last group that was found had, or 0.
    pub fn generators(&self) -> u64 {
        self.generators
    }

    /// Leaves out a look that is due.
    pub fn put_off(&mut self, work: u64) {
        self.work = self.work.max(work);
        self.standing = self.later();
    }

    fn later(&self) -> SymmetryStanding {
        SymmetryStanding::Waiting(self.work.saturating_mul(GROWTH).max(1))
    }

    /// Leaves a group that no stored state rests on until the search is larger.
    pub fn decline(&mut self) {
        if self.group().is_some() {
            self.standing = self.later();
        }
    }

    /// For a search that begins again since its monitor is another, or has numbered its states anew.
    pub fn forget(&mut self) {
        if matches!(self.standing, SymmetryStanding::Using(_) | SymmetryStanding::Absent(_)) {
            self.standing =
                SymmetryStanding::Waiting(if self.is_asked || self.group().is_some() { 0 } else { self.work });
        }
    }

    /// Makes `state` ready for the group, and says whether that still holds.
    pub fn prepare<S: Specification>(&mut self, system: &mut MonitoredModel<S>, state: &[u64]) -> Result<bool> {
        self.extend(system, |proof, reader| proof.prepare(reader, state))
    }

    /// Says whether the group holds for all that has been searched. No verdict may be given without it.
    pub fn confirm<S: Specification>(&mut self, system: &mut MonitoredModel<S>) -> Result<bool> {
        self.extend(system, |proof, reader| proof.compare_rules(reader))
    }

    fn extend<S: Specification>(
        &mut self,
        system: &mut MonitoredModel<S>,
        extend: impl FnOnce(&mut GroupProof, &mut RowReader<S>) -> Attempted<()>,
    ) -> Result<bool> {
        let SymmetryStanding::Using(group) = &mut self.standing else { return Ok(!self.has_failed()) };
        let SymmetryGroup { known, proof } = &mut **group;
        let (reason, may_retry) = match extend(proof, &mut RowReader::new(system, known)) {
            Ok(()) => return Ok(true),
            // A proof of rows can be taken up again, but one that has made views and not paired them cannot.
            Err(Hindrance::Error(error)) if error.is_final() || !system.monitor.records_refusals() => {
                return Err(error);
            }
            Err(Hindrance::Error(error)) => (error.diagnostic().message, true),
            Err(Hindrance::Unprovable(reason)) => (reason.into(), false),
            Err(Hindrance::Asymmetry(culprit)) => (system.explain(&proof.tested, culprit), true),
        };
        (self.failures, self.surveyed_edges) = (self.failures + 1, self.surveyed_edges.max(1) * SURVEY_FACTOR);
        let next = match may_retry && self.failures < MOST_FAILURES {
            true if self.is_asked => SymmetryStanding::Waiting(0),
            true => self.later(),
            false => SymmetryStanding::RuledOut(reason),
        };
        self.standing = SymmetryStanding::Failed(Box::new(next));
        Ok(false)
    }

    /// Has the note shown even if the search that is about to begin reaches a limit.
    pub fn announce(&self, expander: &mut Expander) {
        self.note(expander).into_iter().for_each(|note| expander.note_for_limit(note));
    }

    /// The sentence for a verdict.
    pub fn note(&self, expander: &Expander) -> Option<String> {
        match &self.standing {
            SymmetryStanding::Using(group) => Some(format!("reduced by symmetry in {}", group.describe(expander))),
            SymmetryStanding::Absent(reason) | SymmetryStanding::RuledOut(reason) if self.is_asked => {
                Some(format!("symmetry reduction was not applied: {reason}"))
            }
            _ => None,
        }
    }
}
