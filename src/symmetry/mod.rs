//! Symmetry reduction: a search visits one of the states that differ only by a permutation of values (Ip and Dill,
//! "Better verification through symmetry", 1996).
//!
//! Nothing is declared, and nothing is taken from the script's text. Sets of values are guessed from the events of the
//! compiled model, and an exchange of two is used only once it is proved to map leaves to leaves, rules to rules and the
//! monitor to itself. Components that are expanded on demand are proved as the search comes to their states. If that
//! fails, the search starts again without the exchange.
//!
//! The reduced graph is bisimilar to the whole one, up to the names of events. So it keeps every fault of a state, its
//! depth, and every condition on cycles that does not gather events along them.

mod cases;
mod counterparts;
mod group;
mod labels;
mod lifting;
mod obstacle;
mod orbits;
mod profiles;
mod reader;
mod sorts;
mod survey;
mod transposition;

use self::counterparts::Surveyed;
use self::group::GroupProof;
pub use self::group::SymmetryGroup;
pub use self::lifting::{LONGEST_LOOP, Lifting, endless_unrolling};
use self::obstacle::{Attempted, Hindrance};
pub use self::orbits::Sorter;
pub use self::reader::MonitoredModel;
use self::reader::{RowReader, Vocabularies};
use self::sorts::{SortSearch, Sought};
use crate::compile::Expander;
use crate::error::{Error, Result};
use crate::property::Specification;
use crate::thresholds::Thresholds;

/// Unasked, a search spends one part in this many of its work on finding whether there is any symmetry.
const SEARCH_SHARE: u64 = 32;
/// That takes at least this much for each edge and rule, so no look is begun with less.
const LEAST_COST: u64 = 24;
/// Once there is, finding all of it may take this many times more.
const FOUND_FACTOR: u64 = 64;
/// The next look comes when the search has grown by this factor.
const GROWTH: u64 = 3;
/// The steps of the evaluator that are allowed when symmetry is asked for.
const ASKED_FUEL: u64 = 1 << 28;
/// After a symmetry has failed in mid-search, this many times more is surveyed. That is tried only so often.
const SURVEY_FACTOR: usize = 8;
const MOST_FAILURES: u32 = 3;

/// Why no engine reduces a check of timewise failures.
pub const GATHERS_OFFERS: &str = "`[FW=` gathers offers along a loop, where they would be permuted";

/// When a search visits only one of the states that differ by a permutation of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symmetry {
    /// Once a search is large, and only if that pays. `:[symmetry reduce]` makes this [`Symmetry::On`].
    #[default]
    Auto,
    /// From the start. The result says why, if there is none.
    On,
    /// Never.
    Off,
}

/// Hashes two words into one. It is used only for guesses, and for keys that are checked to be distinct.
#[inline(always)]
fn mix(first: u64, second: u64) -> u64 {
    let product = u128::from(first ^ 0x9E37_79B9_7F4A_7C15) * u128::from(second ^ 0xD1B5_4A32_D192_ED03);
    product as u64 ^ (product >> 64) as u64
}

/// The symmetry that a search uses, or when it will next look for one.
#[derive(Default)]
pub struct SymmetryReduction {
    group: Option<Box<SymmetryGroup>>,
    is_asked: bool,
    /// The work of the search at which to look, and the most that it has done at a look.
    next_look: Option<u64>,
    work: u64,
    surveyed_edges: usize,
    failures: u32,
    /// Why there is none.
    reason: Option<String>,
    /// Whether the group that the search used has failed, so that it must start again.
    has_failed: bool,
}

impl SymmetryReduction {
    pub fn new(symmetry: Symmetry, thresholds: &Thresholds) -> SymmetryReduction {
        let is_asked = symmetry == Symmetry::On;
        let next_look = (symmetry != Symmetry::Off).then_some(if is_asked { 0 } else { thresholds.symmetry_work });
        SymmetryReduction { is_asked, next_look, surveyed_edges: thresholds.surveyed_edges, ..Default::default() }
    }

    /// The same, for a search that cannot use any, for this reason.
    pub fn ruled_out(self, reason: &str) -> SymmetryReduction {
        SymmetryReduction { next_look: None, reason: Some(reason.into()), ..self }
    }

    #[inline(always)]
    pub fn group(&self) -> Option<&SymmetryGroup> {
        self.group.as_deref()
    }

    pub fn is_asked(&self) -> bool {
        self.is_asked
    }

    /// Whether a search that has done so much `work`, in explicit transitions, should [look](Self::look).
    #[inline]
    pub fn is_due(&self, work: u64) -> bool {
        work >= self.next_look()
    }

    #[inline]
    pub fn next_look(&self) -> u64 {
        self.next_look.unwrap_or(u64::MAX)
    }

    /// Looks for a group. The search may use one only from its start, and must otherwise [decline](Self::decline) it.
    /// Either way the model and the monitor may have grown.
    pub fn look<S: Specification>(&mut self, system: &mut MonitoredModel<S>, work: u64) -> Result<()> {
        (self.work, self.next_look) = (self.work.max(work), None);
        let (share, edges) = (self.work / SEARCH_SHARE, self.surveyed_edges);
        let found = match self.is_asked {
            true => find(system, ASKED_FUEL, edges, Sought::AllSorts),
            false if share / LEAST_COST < system.size() => Err(Error::Fuel),
            false => match find(system, share, edges, Sought::OneExchange) {
                Ok(LookResult::Exchange) => find(system, share * FOUND_FACTOR, edges, Sought::AllSorts),
                other => other,
            },
        };
        // If it is the search's own ration that has run out, the search is begun again with more.
        if matches!(found, Err(Error::Fuel)) {
            system.expander.spend(1)?;
        }
        match found {
            Ok(LookResult::Group(group)) => self.group = Some(group),
            Ok(LookResult::Nothing(reason)) => self.reason = Some(reason),
            Ok(LookResult::Exchange) => unreachable!("all sorts were sought"),
            Err(error) if error.is_final() => return Err(error),
            Err(Error::Fuel) if !self.is_asked => self.decline(),
            // A compression has to be computed first, and the driver will start the search again.
            Err(Error::Postponed) if self.is_asked => return Err(Error::Postponed),
            Err(_) => self.reason = Some("the process is too large to be analysed".into()),
        }
        Ok(())
    }

    /// Leaves any group that has been found until the search is larger.
    pub fn decline(&mut self) {
        (self.group, self.next_look) = (None, Some(self.work.saturating_mul(GROWTH).max(1)));
    }

    /// Starts afresh, since the monitor is another or has numbered its states anew.
    pub fn forget(&mut self) {
        if self.group.take().is_some() || self.is_asked && self.reason.is_some() && self.failures == 0 {
            (self.next_look, self.reason) = (Some(0), None);
        }
    }

    /// Whether the search must start again, as its group has failed. It is said only once.
    pub fn take_failure(&mut self) -> bool {
        std::mem::take(&mut self.has_failed)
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
        let Some(SymmetryGroup { known, proof }) = self.group.as_deref_mut() else { return Ok(!self.has_failed) };
        let reason = match extend(proof, &mut RowReader::new(system, known)) {
            Ok(()) => return Ok(true),
            Err(Hindrance::Error(error)) => return Err(error),
            Err(Hindrance::Unprovable(reason)) => reason.into(),
            Err(Hindrance::Asymmetry(culprit)) => {
                (self.failures, self.surveyed_edges) = (self.failures + 1, self.surveyed_edges.max(1) * SURVEY_FACTOR);
                self.next_look = (self.failures < MOST_FAILURES).then_some(0);
                system.explain(&proof.tested, culprit)
            }
        };
        (self.group, self.reason, self.has_failed) = (None, Some(reason), true);
        Ok(false)
    }

    /// Has the note shown even if the search that is about to begin reaches a limit.
    pub fn announce(&self, expander: &mut Expander) {
        self.note(expander).into_iter().for_each(|note| expander.note_for_limit(note));
    }

    /// The sentence for a verdict.
    pub fn note(&self, expander: &Expander) -> Option<String> {
        match (&self.group, &self.reason) {
            (Some(group), _) => Some(format!("reduced by symmetry in {}", group.describe(expander))),
            (None, Some(reason)) if self.is_asked => Some(format!("symmetry reduction was not applied: {reason}")),
            (None, _) => None,
        }
    }
}

enum LookResult {
    Exchange,
    Group(Box<SymmetryGroup>),
    /// With the reason.
    Nothing(String),
}

fn find<S: Specification>(
    system: &mut MonitoredModel<S>,
    fuel: u64,
    edges: usize,
    sought: Sought,
) -> Result<LookResult> {
    let MonitoredModel { expander, source, machine, monitor } = system;
    let mut known = Vocabularies::default();
    let found = expander.rationed(fuel, |expander| {
        let mut system = MonitoredModel { expander, source, machine, monitor };
        let reader = &mut RowReader::new(&mut system, &mut known);
        let surveyed = Surveyed::new(reader, edges)?;
        let search = SortSearch::run(reader, &surveyed, sought)?;
        match sought {
            _ if search.sorts.is_empty() => Ok(Err(search.explain(reader)?)),
            Sought::OneExchange => Ok(Ok(None)),
            Sought::AllSorts => Ok(Ok(Some(GroupProof::new(reader, &surveyed, search.sorts)?))),
        }
    });
    match found {
        Ok(Ok(proof)) => {
            Ok(proof.map_or(LookResult::Exchange, |proof| LookResult::Group(Box::new(SymmetryGroup { known, proof }))))
        }
        Ok(Err(reason)) => Ok(LookResult::Nothing(reason)),
        Err(Hindrance::Unprovable(reason)) => Ok(LookResult::Nothing(reason.into())),
        Err(Hindrance::Asymmetry(_)) => Ok(LookResult::Nothing("its exchanges do not agree with one another".into())),
        Err(Hindrance::Error(error)) => Err(error),
    }
}
