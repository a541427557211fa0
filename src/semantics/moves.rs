//! The transitions of a term, each with the derivation that says which subterms made it.
//!
//! Listing the moves builds no term. A target is built only when it is asked for, so following one
//! move of a wide network costs no more than the network is wide, and a delay of any length, or a
//! `WAIT_BETWEEN` of any width, is a single move with an amount.

use std::ops::{Range, RangeInclusive};

use smallvec::SmallVec;

use super::operator::{Firing, Party, Then};
use super::{Ready, Semantics, Wanted};
use crate::error::{Error, Result};
use crate::eval::Offer;
use crate::event::Event;
use crate::names::ExprId;
use crate::stack::with_stack;
use crate::term::{Context, Operands, Operator, Term, TermId};

/// Limits are polled once in this many moves.
const POLL_INTERVAL: usize = 1 << 10;
const SPENT_BETWEEN_POLLS: usize = 256;

#[derive(Clone, Debug)]
pub struct Move {
    pub source: TermId,
    pub event: Event,
    /// The event under its last name: `event` itself, or for a τ the event that was hidden, if one was.
    pub cause: Event,
    pub derivation: Derivation,
}

#[derive(Clone, Debug)]
pub enum Derivation {
    /// `prefix` is where the event is written, if it is.
    Axiom { target: TermId, prefix: Option<ExprId> },
    /// A timer counts down, or a `u` up, by any amount from 1 to `most`.
    Count { most: i64 },
    /// A `WAIT_BETWEEN` picks its delay, which is the amount.
    Choose { lo: i64, hi: i64 },
    /// An operator fires; see [`Moves::parts`].
    Firing { parts: Range<u32>, then: Then },
}

/// The moves of one term, with those of its subterms. Moves are named by their index here.
#[derive(Default)]
pub struct Moves {
    all: Vec<Move>,
    /// Pairs of an operand's position and its move.
    parts: Vec<(u32, u32)>,
    /// A stack of the moves of subterms that are not yet combined. In the end, the moves of the whole.
    open: Vec<u32>,
    pub(super) offers: Vec<Offer>,
    /// The number of moves derived so far, for all terms.
    work: usize,
    polled: usize,
    /// How many operators enclose the subterm in hand, and the most that any did.
    depth: (usize, usize),
}

impl Moves {
    /// The moves of the whole term.
    pub fn indices(&self) -> &[u32] {
        &self.open
    }

    pub fn get(&self, index: u32) -> &Move {
        &self.all[index as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Move)> {
        self.open.iter().map(|&index| (index, self.get(index)))
    }

    /// The operands that take part in a move, by position, each with its own move.
    pub fn parts(&self, index: u32) -> &[(u32, u32)] {
        match &self.get(index).derivation {
            Derivation::Firing { parts, .. } => &self.parts[parts.start as usize..parts.end as usize],
            _ => &[],
        }
    }

    /// The operand whose τ a move only passes on, by position, with its own move.
    pub fn inner_tau(&self, index: u32) -> Option<(u32, u32)> {
        let &[part] = self.parts(index) else { return None };
        (self.get(part.1).event == Event::TAU).then_some(part)
    }

    /// The move of the innermost subterm that makes a τ.
    pub fn tau_origin(&self, mut index: u32) -> &Move {
        while let Some((_, inner)) = self.inner_tau(index) {
            index = inner;
        }
        self.get(index)
    }

    /// Whether the term or any active subterm can perform `event`, even if an operator above does not let it.
    pub fn occurs_within(&self, event: Event) -> bool {
        self.all.iter().any(|step| step.event == event)
    }

    /// How deeply the active operators of the term are nested.
    pub fn nesting(&self) -> usize {
        self.depth.1
    }

    /// The delays among which a τ chooses, if it is that of a `WAIT_BETWEEN`.
    pub fn choices(&self, mut index: u32) -> Option<RangeInclusive<i64>> {
        loop {
            match (self.get(index), self.parts(index)) {
                (Move { derivation: Derivation::Choose { lo, hi }, .. }, _) => return Some(*lo..=*hi),
                (Move { cause: Event::TAU, .. }, &[(_, inner)]) => index = inner,
                _ => return None,
            }
        }
    }

    /// How many times an evolution can be repeated before anything but a counter changes; `i64::MAX` for ever.
    pub fn stride(&self, index: u32) -> i64 {
        let step = self.get(index);
        match step.derivation {
            Derivation::Axiom { target, .. } if target == step.source => i64::MAX,
            Derivation::Count { most } => most,
            Derivation::Firing { then: Then::Stay, .. } => {
                with_stack(|| self.parts(index).iter().map(|&(_, part)| self.stride(part)).min().unwrap_or(1))
            }
            _ => 1,
        }
    }

    /// Whether the subterm in hand is an operand, and so likely to be stepped again in other states.
    pub(super) fn is_nested(&self) -> bool {
        self.depth.0 > 0
    }

    pub(super) fn push(&mut self, source: TermId, event: Event, derivation: Derivation) {
        self.push_move(Move { source, event, cause: event, derivation });
    }

    pub(super) fn push_offers(&mut self, source: TermId, offers: &[Offer]) {
        self.open.extend(self.all.len() as u32..(self.all.len() + offers.len()) as u32);
        self.all.extend(offers.iter().map(|&Offer { event, next, prefix }| Move {
            source,
            event,
            cause: event,
            derivation: Derivation::Axiom { target: next, prefix: Some(prefix) },
        }));
        self.work += offers.len();
    }

    fn push_move(&mut self, step: Move) {
        self.open.push(self.all.len() as u32);
        self.all.push(step);
        self.work += 1;
    }

    /// The part of `range`, which is sorted by event, that holds moves by `event`.
    fn with_event(&self, range: &Range<usize>, event: Event) -> Range<usize> {
        let moves = &self.open[range.clone()];
        let start = moves.partition_point(|&index| self.get(index).event < event);
        let count = moves[start..].iter().take_while(|&&index| self.get(index).event == event).count();
        range.start + start..range.start + start + count
    }
}

impl Semantics {
    /// Replaces `moves` by those of a head-normal term that are `wanted`.
    pub fn try_moves(
        &mut self,
        term: TermId,
        context: Context,
        wanted: &mut Wanted,
        moves: &mut Moves,
    ) -> Result<Ready<()>> {
        moves.all.clear();
        moves.parts.clear();
        moves.open.clear();
        moves.depth = (0, 0);
        let derived = self.derive(term, context, wanted, moves).and_then(|()| self.poll(moves));
        self.note_nesting(term, moves.nesting());
        self.or_needs(derived)
    }

    /// The head-normal term to which a move leads. `amount` is the delay chosen, if the move has
    /// [`Moves::choices`], and otherwise the number of repetitions, from 1 to [`Moves::stride`].
    #[inline(always)]
    pub fn try_target(&mut self, moves: &Moves, index: u32, amount: i64, context: Context) -> Result<Ready<TermId>> {
        if let Some(target) = self.plain_target(moves, index) {
            return Ok(Ok(target));
        }
        let target = self.reach(moves, index, amount, context);
        self.or_needs(target)
    }

    /// The target of a move, if that takes no work. Nearly all moves of a large sequential process are of this kind.
    #[inline(always)]
    pub fn plain_target(&self, moves: &Moves, index: u32) -> Option<TermId> {
        let &Move { event, derivation: Derivation::Axiom { target, .. }, .. } = moves.get(index) else { return None };
        (event != Event::TICK && self.is_atomic(target)).then_some(target)
    }

    fn reach(&mut self, moves: &Moves, index: u32, amount: i64, context: Context) -> Result<TermId> {
        let step = moves.get(index);
        match step.derivation {
            _ if step.event == Event::TICK => Ok(TermId::TERMINATED),
            Derivation::Axiom { target, .. } => self.state_of(target, context),
            Derivation::Count { .. } | Derivation::Choose { .. } => {
                let advanced = self.advance(step.source, amount);
                self.state_of(advanced, context)
            }
            Derivation::Firing { then, .. } => with_stack(|| self.fired(moves, index, then, amount, context)),
        }
    }

    fn fired(&mut self, moves: &Moves, index: u32, then: Then, amount: i64, context: Context) -> Result<TermId> {
        let Term::Operator(operator, operands) = self.evaluator.term(moves.get(index).source) else {
            unreachable!("only operators fire")
        };
        let (operator, parts) = (*operator, moves.parts(index));
        if let Then::Become(survivor) = then {
            return match parts.iter().find(|(operand, _)| *operand == survivor) {
                Some(&(_, part)) => self.reach(moves, part, amount, context),
                None => self.state_of(operands[survivor as usize], context),
            };
        }
        let (mut operands, inner) = (operands.clone(), self.operand_context(operator, context)?);
        for &(operand, part) in parts {
            operands[operand as usize] = self.reach(moves, part, amount, inner)?;
        }
        Ok(self.compose(operator, operands))
    }

    fn derive(&mut self, term: TermId, context: Context, wanted: &mut Wanted, moves: &mut Moves) -> Result<()> {
        if let Wanted::Movers(movers) = wanted {
            let own = &movers[movers.partition_point(|mover| mover.0 < term)..];
            if own.first().is_some_and(|mover| mover.0 == term) || self.is_atomic(term) {
                let mut events = own.iter().take_while(|mover| mover.0 == term).map(|mover| mover.1);
                return events.try_for_each(|event| self.derive_only(term, context, event, moves));
            }
        }
        match self.evaluator.term(term) {
            Term::Operator(operator, operands) => {
                let active = Operands::from_slice(&operands[..operator.active(operands.len())]);
                let operator = *operator;
                with_stack(|| self.derive_firings((term, context), operator, &active, wanted, moves))
            }
            _ => self.axioms(term, context, wanted, moves),
        }
    }

    fn derive_only(&mut self, term: TermId, context: Context, event: Event, moves: &mut Moves) -> Result<()> {
        let start = moves.open.len();
        self.derive(term, context, &mut Wanted::Event(event), moves)?;
        let all = &moves.all;
        moves.open.extract_if(start.., |&mut index| all[index as usize].event != event).for_each(drop);
        Ok(())
    }

    fn derive_firings(
        &mut self,
        (term, context): (TermId, Context),
        operator: Operator,
        active: &[TermId],
        wanted: &mut Wanted,
        moves: &mut Moves,
    ) -> Result<()> {
        let base = moves.open.len();
        moves.depth = (moves.depth.0 + 1, moves.depth.1.max(moves.depth.0 + 1));
        let mut ranges = SmallVec::<[Range<usize>; 4]>::new();
        let (inner, passes) = (self.operand_context(operator, context)?, wanted.passes(operator));
        for &operand in active {
            let start = moves.open.len();
            self.derive(operand, inner, &mut wanted.of_operand(passes), moves)?;
            if active.len() > 1 {
                let all = &moves.all;
                moves.open[start..].sort_by_key(|&index| all[index as usize].event);
            }
            ranges.push(start..moves.open.len());
        }
        let end = moves.open.len();
        let raised = self.flags(operator, moves, base)?;
        for (operand, range) in (0..).zip(&ranges) {
            for position in range.clone() {
                let own = moves.open[position];
                let event = moves.get(own).event;
                if !raised.is_empty() && self.blocking_flag(operator, event)?.is_some_and(|flag| raised[flag as usize])
                {
                    continue;
                }
                for firing in self.fire(operator, operand, event)? {
                    self.combine(term, &firing, (operand, own), &ranges, moves)?;
                }
            }
        }
        moves.open.drain(base..end);
        moves.depth.0 -= 1;
        Ok(())
    }

    /// The state of each flag of `operator`, given that its operand has the open moves from `base` on.
    fn flags(&mut self, operator: Operator, moves: &Moves, base: usize) -> Result<SmallVec<[bool; 8]>> {
        let mut raised = SmallVec::from_elem(false, self.flag_count(operator) as usize);
        if !raised.is_empty() {
            for &index in &moves.open[base..] {
                self.raised_flags(operator, moves.get(index).event)?
                    .iter()
                    .for_each(|&flag| raised[flag as usize] = true);
            }
        }
        Ok(raised)
    }

    /// Adds a move for each way in which the rest of the party can join `own`.
    /// Only the party's first member does so, or each move would be found once for every member.
    fn combine(
        &mut self,
        term: TermId,
        firing: &Firing,
        own: (u32, u32),
        ranges: &[Range<usize>],
        moves: &mut Moves,
    ) -> Result<()> {
        let &Move { event, cause, .. } = moves.get(own.1);
        let mut members = firing.party.members(own.0, event, ranges.len());
        if members.next().is_none_or(|(first, _)| first != own.0) {
            return Ok(());
        }
        let mut partners = SmallVec::<[(u32, Range<usize>, usize); 2]>::new();
        for (operand, event) in members {
            let options = moves.with_event(&ranges[operand as usize], event);
            if options.is_empty() {
                return Ok(());
            }
            partners.push((operand, options.clone(), options.start));
        }
        let cause = if firing.event == Event::TAU { cause } else { firing.event };
        loop {
            let start = moves.parts.len() as u32;
            moves.parts.push(own);
            moves.parts.extend(partners.iter().map(|(operand, _, at)| (*operand, moves.open[*at])));
            let derivation = Derivation::Firing { parts: start..moves.parts.len() as u32, then: firing.then };
            moves.push_move(Move { source: term, event: firing.event, cause, derivation });
            if firing.party != Party::Alone {
                self.poll(moves)?;
            }
            let Some(turn) = partners.iter().position(|(_, options, at)| at + 1 < options.end) else { return Ok(()) };
            partners[turn].2 += 1;
            partners[..turn].iter_mut().for_each(|(_, options, at)| *at = options.start);
        }
    }

    fn poll(&mut self, moves: &mut Moves) -> Result<()> {
        if moves.work - moves.polled < POLL_INTERVAL {
            return Ok(());
        }
        if moves.parts.len().max(moves.all.len()) > u32::MAX as usize / 2 {
            return Err(Error::too_many("the transitions of one state"));
        }
        let work = moves.work - std::mem::replace(&mut moves.polled, moves.work);
        self.spend(work)
    }

    /// Charges `work` to the evaluator's fuel, if it has an allowance, and polls the limits.
    pub fn spend(&mut self, work: usize) -> Result<()> {
        if let Some(fuel) = self.evaluator.set_fuel(None) {
            self.evaluator.set_fuel(Some(fuel.saturating_sub(work as u64)));
            if fuel <= work as u64 {
                return Err(Error::Fuel);
            }
        }
        // To read the clock costs as much as a few steps. No work at all asks for it outright.
        self.unpolled += work;
        if work > 0 && self.unpolled < SPENT_BETWEEN_POLLS {
            return Ok(());
        }
        self.unpolled = 0;
        self.evaluator.limits().poll().map_err(|limit| Error::Limit(limit, "the states of a process".into()))
    }
}
