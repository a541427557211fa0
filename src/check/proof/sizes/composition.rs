//! The operators above the family, and which processes they make take part in an event.

use std::mem::discriminant;

use crate::compile::Compiler;
use crate::engine::views::{EventRole, Participants, ViewRule};
use crate::error::Result;
use crate::eval::{Evaluator, Family};
use crate::event::Event;
use crate::semantics::Moves;
use crate::stack::with_stack;
use crate::term::{Operator, Term, TermId};

/// An operator above the family. Its other operands are fixed processes.
struct EnclosingOperator {
    operator: Operator,
    arity: u32,
    /// The operand in which the family lies.
    inner: u32,
    /// The position of its first fixed process.
    first: usize,
}

impl EnclosingOperator {
    fn position(&self, operand: u32) -> usize {
        self.first + (operand - u32::from(operand > self.inner)) as usize
    }
}

/// Processes are numbered as in a view: the specification is 0, then come the fixed ones, and then the members.
pub struct Composition {
    /// The outermost first.
    levels: Vec<EnclosingOperator>,
    pub fixed: Vec<TermId>,
    pub family: Family,
}

impl Composition {
    /// That of a head-normal term, if a family lies beneath operators that last and only synchronise or hide.
    pub fn of(evaluator: &Evaluator, mut term: TermId) -> Option<Composition> {
        let (mut levels, mut fixed) = (Vec::new(), Vec::new());
        for inner in path_to_family(evaluator, term)?.into_iter().rev() {
            let Term::Operator(operator, operands) = evaluator.term(term) else { return None };
            levels.push(EnclosingOperator {
                operator: *operator,
                arity: operands.len() as u32,
                inner: inner as u32,
                first: fixed.len() + 1,
            });
            fixed.extend(operands[..inner].iter().chain(&operands[inner + 1..]));
            term = operands[inner];
        }
        let family = evaluator.family_at(term).filter(|family| !family.members.is_empty())?.clone();
        Some(Composition { levels, fixed, family })
    }

    /// The fixed processes and the members of an ordinary term of this form, which may be another evaluator's.
    pub fn processes(&self, evaluator: &Evaluator, mut term: TermId) -> Option<Vec<TermId>> {
        let mut processes = Vec::new();
        for level in &self.levels {
            let (Term::Operator(operator, operands), inner) = (evaluator.term(term), level.inner as usize) else {
                return None;
            };
            if discriminant(operator) != discriminant(&level.operator) || operands.len() != level.arity as usize {
                return None;
            }
            processes.extend(operands[..inner].iter().chain(&operands[inner + 1..]));
            term = operands[inner];
        }
        let Term::Operator(_, members) = evaluator.term(term) else { return None };
        processes.extend(members);
        Some(processes)
    }

    /// The processes that take part in a move of such a term, each with its own move.
    pub fn movers(&self, moves: &Moves, index: u32) -> Vec<(usize, u32)> {
        let (mut movers, mut inner) = (Vec::new(), Some(index));
        for level in &self.levels {
            for &(operand, part) in inner.take().map_or(&[][..], |index| moves.parts(index)) {
                if operand == level.inner { inner = Some(part) } else { movers.push((level.position(operand), part)) }
            }
        }
        let members = inner.into_iter().flat_map(|index| moves.parts(index));
        movers.extend(members.map(|&(member, part)| (1 + self.fixed.len() + member as usize, part)));
        movers
    }

    /// The rules for a τ of one process, or for an event whose identities are the first `named`.
    pub fn rules(&self, compiler: &mut Compiler, event: Event, named: usize) -> Result<Vec<ViewRule>> {
        let role = match event {
            Event::TAU => EventRole::Hidden,
            Event::TIME => EventRole::Time,
            _ => EventRole::Visible,
        };
        let unit = ViewRule { fixed: Vec::new(), members: Participants::Nobody, role, is_urgent: false };
        let participants = self.participants(&mut compiler.evaluator, event, named)?;
        let mut rules = Vec::from_iter(participants.map(|members| ViewRule { members, ..unit.clone() }));
        for level in self.levels.iter().rev() {
            rules = enclose(compiler, level, event, &unit, rules)?;
            for rule in &mut rules {
                let seen = if rule.role == EventRole::Hidden { Event::TAU } else { event };
                rule.is_urgent |= !compiler.raised_flags(level.operator, seen)?.is_empty();
            }
        }
        Ok(rules)
    }

    /// `None` if the family cannot perform the event.
    fn participants(&self, evaluator: &mut Evaluator, event: Event, named: usize) -> Result<Option<Participants>> {
        let Family { shared, members, .. } = &self.family;
        let is_for_all = matches!(event, Event::TICK | Event::TIME)
            || shared.map_or(Ok(false), |set| evaluator.contains(set, event))?;
        if event == Event::TAU || !is_for_all && members[0].alphabet.is_none() {
            return Ok(Some(Participants::AnyOne));
        }
        let (mut pinned, mut unpinned) = (Vec::new(), Vec::new());
        for member in members {
            let takes_part = is_for_all || member.alphabet.map_or(Ok(false), |set| evaluator.contains(set, event))?;
            if member.identity.is_none() { pinned.push(takes_part) } else { unpinned.push(takes_part) }
        }
        let is_possible = pinned.contains(&true) || unpinned.contains(&true);
        Ok(is_possible.then(|| Participants::Each { pinned, named: unpinned[..named].into(), others: unpinned[named] }))
    }
}

/// The rules of an operator, from those of the operand that has the family. `unit` has nobody in it.
fn enclose(
    compiler: &mut Compiler,
    level: &EnclosingOperator,
    event: Event,
    unit: &ViewRule,
    inner: Vec<ViewRule>,
) -> Result<Vec<ViewRule>> {
    let (mut rules, visible): (Vec<_>, Vec<_>) = inner.into_iter().partition(|rule| rule.role == EventRole::Hidden);
    for operand in 0..level.arity {
        for firing in compiler.fire(level.operator, operand, event)? {
            let party: Vec<u32> =
                firing.party.members(operand, event, level.arity as usize).map(|member| member.0).collect();
            let bases = if party.contains(&level.inner) { &visible[..] } else { std::slice::from_ref(unit) };
            for mut rule in bases.iter().filter(|_| party[0] == operand).cloned() {
                rule.fixed
                    .extend(party.iter().filter(|&&other| other != level.inner).map(|&other| level.position(other)));
                rule.role = if firing.event == Event::TAU { EventRole::Hidden } else { rule.role };
                rules.push(rule);
            }
        }
    }
    Ok(rules)
}

/// The operands that lead to the first family, the innermost first.
fn path_to_family(evaluator: &Evaluator, term: TermId) -> Option<Vec<usize>> {
    use Operator::{Alphabetised, Hide, MaximalProgress, Parallel, Project, Urgent};
    match evaluator.term(term) {
        Term::Operator(
            Parallel(..) | Alphabetised(..) | Hide(_) | Project(_) | Urgent(..) | MaximalProgress,
            operands,
        ) => operands.iter().enumerate().find_map(|(index, &operand)| {
            let mut path = with_stack(|| path_to_family(evaluator, operand))?;
            path.push(index);
            Some(path)
        }),
        _ => evaluator.family_at(term).map(|_| Vec::new()),
    }
}
