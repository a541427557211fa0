//! Counting what was compared, to show that the random scripts ask real questions.

use std::collections::BTreeMap;

use crate::reference::syntax::{Assertion, Claim};

#[derive(Debug, Default)]
pub struct Tally {
    /// How often each kind of claim was false, and true.
    verdicts: BTreeMap<String, [u64; 2]>,
    /// How many of those verdicts the reference left to tcsp.
    pub open: u64,
    pub checks: usize,
}

impl Tally {
    pub fn count(&mut self, assertion: &Assertion, holds: bool) {
        let kind = match &assertion.claim {
            Claim::HasTrace(..) => "HasTrace".to_owned(),
            Claim::BoundedResponse(_, _, None) => "UnboundedResponse".to_owned(),
            Claim::BoundedResponse(..) => "BoundedResponse".to_owned(),
            Claim::Ltl(_) => if assertion.has_fairness() { "FairLtl" } else { "Ltl" }.to_owned(),
            claim => format!("{claim:?}"),
        };
        self.verdicts.entry(kind).or_default()[usize::from(holds != assertion.negated)] += 1;
    }

    pub fn cases(&self) -> u64 {
        self.verdicts.values().flatten().sum()
    }

    /// Each verdict makes up a quarter of all cases, and a hundredth of those of each kind. The true shares are well
    /// above these, and a sample too small to show its share is not judged, so the seeds do not matter.
    pub fn assert_balanced(&self) {
        let held: u64 = self.verdicts.values().map(|counts| counts[1]).sum();
        let is_balanced = |held: u64, all: u64, share: u64| all < 500 || share * held.min(all - held) >= all;
        assert!(is_balanced(held, self.cases(), 4), "{held} of {} hold", self.cases());
        assert!(self.cases() < 500 || 4 * self.open <= self.cases(), "{} of {} are open", self.open, self.cases());
        for (kind, &[failed, held]) in &self.verdicts {
            assert!(is_balanced(held, failed + held, 100), "{kind}: {held} hold, {failed} fail");
        }
    }
}
