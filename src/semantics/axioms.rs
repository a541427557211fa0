//! The transitions of the terms that have no active operand.

use std::rc::Rc;

use super::moves::{Derivation, Moves};
use super::{Semantics, Wanted};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::event::Event;
use crate::term::{Compressions, Context, Elapsed, Equivalence, Term, TermId, Tock};

impl Semantics {
    pub(super) fn axioms(
        &mut self,
        term: TermId,
        context: Context,
        wanted: &mut Wanted,
        moves: &mut Moves,
    ) -> Result<()> {
        let to = |target| Derivation::Axiom { target, prefix: None };
        let mut evolution = None;
        match *self.evaluator.term(term) {
            Term::Terminated | Term::Timestop => {}
            Term::Wait { tock, .. } | Term::WaitBetween { tock, .. } | Term::TimedMenu(_, _, tock)
                if context.evolution(tock).is_none() =>
            {
                let error = Diagnostic::error("this process reaches a timer, but was not taken to be timed")
                    .note("name a timed operator in the process itself, as in `WAIT(0) ; P`");
                return Err(error.into());
            }
            Term::Wait { remaining: ..0, .. } | Term::WaitBetween { hi: ..0, .. }
                if context.equivalence != Equivalence::Structure =>
            {
                return Err(Diagnostic::error("a delay of the specification cannot be left open").into());
            }
            Term::Error(error) => return Err(self.evaluator.error(error)),
            Term::Stop(tock) => evolution = Some((tock, to(term))),
            Term::Skip(tock) => {
                moves.push(term, Event::TICK, to(TermId::TERMINATED));
                evolution = Some((tock, to(term)));
            }
            Term::Div => moves.push(term, Event::TAU, to(term)),
            Term::Run(set) => {
                self.evaluator.members(set)?.iter().for_each(|&event| moves.push(term, event, to(term)));
                evolution = Some((None, to(term)));
            }
            Term::Chaos(set) => self.chaos(term, set, context, moves)?,
            Term::Menu(_, tock) => {
                self.menu(term, wanted, moves)?;
                evolution = Some((tock, to(term)));
            }
            Term::TimedMenu(_, elapsed, tock) => {
                self.menu(term, wanted, moves)?;
                let counts = matches!(elapsed, Elapsed::Exactly(_));
                evolution = Some((tock, if counts { Derivation::Count { most: i64::MAX } } else { to(term) }));
            }
            Term::Wait { remaining, tock, .. } => evolution = Some((tock, Derivation::Count { most: remaining })),
            Term::WaitBetween { lo, hi, .. } => moves.push(term, Event::TAU, Derivation::Choose { lo, hi }),
            Term::InternalChoice(ref branches) => {
                branches.iter().for_each(|&branch| moves.push(term, Event::TAU, to(branch)));
            }
            Term::Graph { graph, state } => {
                let mut edges = self.graph_edges(graph, state);
                if context.compressions == Compressions::Chased {
                    edges.sort_by(|left, right| self.evaluator.compare_events(left.event, right.event));
                }
                for edge in edges {
                    let target = self.graph_term(graph, edge.target);
                    moves.push(term, edge.event, to(target));
                }
            }
            Term::Call(_) | Term::Compress(..) | Term::Operator(..) => {
                unreachable!("the term is head-normal and atomic")
            }
        }
        if let Some((event, derivation)) = evolution.and_then(|(tock, how)| Some((context.evolution(tock)?, how))) {
            moves.push(term, event, derivation);
        }
        Ok(())
    }

    fn menu(&mut self, term: TermId, wanted: &mut Wanted, moves: &mut Moves) -> Result<()> {
        let key = match wanted {
            Wanted::All if moves.is_nested() => Some((term, None)),
            Wanted::Event(event) => Some((term, Some(*event))),
            _ => None,
        };
        if let Some(offers) = key.and_then(|key| self.offers.get(&key)) {
            moves.push_offers(term, offers);
            return Ok(());
        }
        let mut offers = std::mem::take(&mut moves.offers);
        offers.clear();
        self.evaluator.some_offers(term, wanted.listing(), &mut offers)?;
        moves.push_offers(term, &offers);
        if let Some(key) = key {
            self.offers.insert(key, Rc::from(&offers[..]));
        }
        moves.offers = offers;
        Ok(())
    }

    /// `WAIT(delay)`.
    pub fn wait(&mut self, delay: i64, tock: Tock) -> TermId {
        let skip = self.evaluator.intern(Term::Skip(tock));
        if delay == 0 {
            skip
        } else {
            self.evaluator.intern(Term::Wait { remaining: delay, then: skip, clock: None, tock })
        }
    }

    /// What a timer or a timed prefix is after `units`, or a `WAIT_BETWEEN` or `CHAOS` that has chosen so many.
    pub(super) fn advance(&mut self, term: TermId, units: i64) -> TermId {
        let advanced = match self.evaluator.term(term).clone() {
            Term::WaitBetween { tock, .. } => return self.wait(units, tock),
            Term::Chaos(set) if units == 0 => return self.offer_once(set, term),
            Term::Chaos(set) => {
                Term::Wait { remaining: units, then: self.offer_once(set, term), clock: None, tock: None }
            }
            Term::Wait { remaining, then, .. } if remaining == units => return then,
            Term::Wait { remaining, then, clock, tock } => {
                Term::Wait { remaining: remaining - units, then, clock, tock }
            }
            Term::TimedMenu(closure, Elapsed::Exactly(elapsed), tock) => {
                let max_constant = self.max_constant(self.evaluator.timed_prefix(&closure));
                let elapsed = elapsed.saturating_add(units);
                let elapsed =
                    if elapsed < max_constant { Elapsed::Exactly(elapsed) } else { Elapsed::AtLeast(max_constant) };
                Term::TimedMenu(closure, elapsed, tock)
            }
            _ => unreachable!("only these terms count or choose"),
        };
        self.evaluator.intern(advanced)
    }
}
