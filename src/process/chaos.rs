//! The transitions of `CHAOS(A)`, which may stably offer any subset of `A`.
//!
//! A state for every subset would be exponential, so each reading gets only those that its context can tell from the
//! rest. An event on offer matters to the context in two ways: it is performed, or it raises a flag of a priority
//! operator. So any subset acts as a smaller one does, made of the event performed and one event for each flag.

use itertools::Itertools;
use smallvec::smallvec;

use super::moves::{Derivation, Moves};
use super::{Fidelity, Reading, Semantics, Time};
use crate::eval::{EventSet, Operator, Result, Term, TermId};
use crate::event::Event;

impl Semantics {
    pub(super) fn chaos(&mut self, term: TermId, set: EventSet, reading: Reading, moves: &mut Moves) -> Result<()> {
        let mut step = |event, target| moves.push(term, event, Derivation::Axiom { target, prefix: None });
        if reading.fidelity > Fidelity::Traces {
            step(reading.acceptance_label(), self.evaluator.intern(Term::Stop(None)));
        }
        if reading.fidelity == Fidelity::Structure {
            moves.push(term, Event::TAU, Derivation::Choose { lo: 0, hi: i64::MAX });
            return Ok(());
        }
        if reading.time == Time::Untimed {
            self.evaluator.members(set)?.iter().for_each(|&event| step(event, term));
        } else {
            let (offer, unit) = (self.offer_once(set, term), self.wait(1, None));
            let again = self.evaluator.intern(Term::Operator(Operator::Sequence, smallvec![unit, term]));
            step(Event::TAU, self.timeout(offer, 0, again));
        }
        for subset in self.stable_offers(set, reading)? {
            let offer = self.offer_once(subset, term);
            step(Event::TAU, if reading.time == Time::Untimed { offer } else { self.timeout(offer, 1, term) });
        }
        Ok(())
    }

    /// The non-empty subsets of `set` that the context can tell apart.
    fn stable_offers(&mut self, set: EventSet, reading: Reading) -> Result<Vec<EventSet>> {
        let untimed = reading.time == Time::Untimed;
        if reading.fidelity <= Fidelity::Failures || !untimed && !reading.isolates_events {
            return Ok(Vec::new());
        }
        // A timed check records what is refused as a `tock` is performed, so then the `tock` is one event more.
        let tocks = self.evaluator.tocks_in(set)?;
        let size = (usize::from(reading.blockers) + usize::from(!tocks.is_empty())).max(1);
        let events =
            if reading.isolates_events || reading.blockers > 0 { self.evaluator.members(set)? } else { tocks.into() };
        let mut subsets = Vec::new();
        for subset in (1..=size).flat_map(|size| events.iter().copied().combinations(size)) {
            subsets.push(self.evaluator.set_of(&subset));
            self.spend(subset.len())?;
        }
        Ok(subsets)
    }

    /// `[] x : set @ x -> then`.
    pub(super) fn offer_once(&mut self, set: EventSet, then: TermId) -> TermId {
        let run = self.evaluator.intern(Term::Run(set));
        self.evaluator.intern(Term::Operator(Operator::Exception(set), smallvec![run, then]))
    }

    /// `first [>{delay} then`.
    fn timeout(&mut self, first: TermId, delay: i64, then: TermId) -> TermId {
        let timer = self.wait(delay, None);
        self.evaluator.intern(Term::Operator(Operator::Timeout(None), smallvec![first, timer, then]))
    }
}
