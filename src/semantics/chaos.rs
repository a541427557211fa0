//! The transitions of `CHAOS(A)`, which may stably offer any subset of `A`.
//!
//! A state for every subset would be exponential, so each context gets only those that its context can tell from the
//! rest. An event on offer matters to the context in two ways: it is performed, or it raises a flag of a priority
//! operator. So any subset acts as a smaller one does, made of the event performed and one event for each flag.

use itertools::Itertools;
use smallvec::smallvec;

use super::Semantics;
use super::moves::{Derivation, Moves};
use crate::error::Result;
use crate::event::Event;
use crate::term::{Context, Equivalence, EventSet, Operator, Term, TermId, Time};

impl Semantics {
    pub(super) fn chaos(&mut self, term: TermId, set: EventSet, context: Context, moves: &mut Moves) -> Result<()> {
        let mut step = |event, target| moves.push(term, event, Derivation::Axiom { target, prefix: None });
        if context.equivalence > Equivalence::Traces {
            step(context.pick, self.evaluator.intern(Term::Stop(None)));
        }
        if context.equivalence == Equivalence::Structure && !context.has_fairness {
            moves.push(term, Event::TAU, Derivation::Choose { lo: 0, hi: i64::MAX });
            return Ok(());
        }
        if context.time == Time::Untimed {
            self.evaluator.members(set)?.iter().for_each(|&event| step(event, term));
        } else {
            let (offer, unit) = (self.offer_once(set, term), self.wait(1, None));
            let again = self.evaluator.intern(Term::Operator(Operator::Sequence, smallvec![unit, term]));
            step(Event::TAU, self.timeout(offer, 0, again));
        }
        for subset in self.stable_offers(set, context)? {
            let offer = self.offer_once(subset, term);
            step(context.pick, if context.time == Time::Untimed { offer } else { self.timeout(offer, 1, term) });
        }
        Ok(())
    }

    /// The non-empty subsets of `set` that the context can tell apart.
    fn stable_offers(&mut self, set: EventSet, context: Context) -> Result<Vec<EventSet>> {
        let untimed = context.time == Time::Untimed;
        if context.equivalence <= Equivalence::Failures || !untimed && !context.isolates_events {
            return Ok(Vec::new());
        }
        // A timed check records what is refused as a `tock` is performed, so then the `tock` is one event more.
        let tocks = self.evaluator.tocks_in(set)?;
        let size = (usize::from(context.blockers) + usize::from(!tocks.is_empty())).max(1);
        let events =
            if context.isolates_events || context.blockers > 0 { self.evaluator.members(set)? } else { tocks.into() };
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
