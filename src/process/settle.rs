//! Brings terms to the form in which they are states.
//!
//! A settled term has no call or uncomputed compression in an active position. Unfolding a name
//! takes no τ, so a name and its body must be one state. A few laws that preserve strong
//! bisimilarity are applied as well, to keep recursion through choice and hiding finite.

use std::sync::Arc;

use super::{Reading, Semantics};
use crate::diagnostic::Diagnostic;
use crate::eval::{Error, Operands, Operator, Result, Term, TermId};

/// A process may unfold this many names and operators, one within another, before its first action.
const MAX_DEPTH: u32 = 250_000;

#[derive(Clone, Copy)]
pub(super) enum Mark {
    Unfolding,
    Settled(TermId),
}

/// Runs `work` with room on the stack. Terms can be nested as deeply as a search is long.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, work)
}

impl Semantics {
    /// The state that `term` stands for. A fault in the script gives a state that fails when it is stepped.
    pub fn settle(&mut self, term: TermId, reading: Reading) -> Result<TermId> {
        if !matches!(self.evaluator.term(term), Term::Call(_) | Term::Operator(..) | Term::Compress(..)) {
            return Ok(term);
        }
        match self.try_settle(term, reading) {
            Err(error @ (Error::Script(_) | Error::Imprecise { .. })) => Ok(self.evaluator.error_term(error)),
            settled => settled,
        }
    }

    fn try_settle(&mut self, term: TermId, reading: Reading) -> Result<TermId> {
        if !matches!(self.evaluator.term(term), Term::Call(_) | Term::Operator(..) | Term::Compress(..)) {
            return Ok(term);
        }
        if let Some(&Mark::Settled(settled)) = self.settled.get(&(term, reading)) {
            return Ok(settled);
        }
        let settled = self.guarded(term, reading, |this| this.unfold(term, reading))?;
        self.settled.insert((term, reading), Mark::Settled(settled));
        Ok(settled)
    }

    /// Does `work` on `term`, and fails if that comes back to `term` or never ends.
    fn guarded<T>(&mut self, term: TermId, reading: Reading, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let earlier = self.settled.insert((term, reading), Mark::Unfolding);
        if matches!(earlier, Some(Mark::Unfolding)) {
            return Err(self.unguarded(term, "reaches itself again with no action between"));
        }
        self.settle_depth += 1;
        let result = if self.settle_depth > MAX_DEPTH && matches!(self.evaluator.term(term), Term::Call(_)) {
            Err(self.unguarded(term, &format!("is still unfolding, {MAX_DEPTH} levels deep, with no action so far")))
        } else {
            with_stack(|| work(self))
        };
        self.settle_depth -= 1;
        match earlier {
            Some(mark) => self.settled.insert((term, reading), mark),
            None => self.settled.remove(&(term, reading)),
        };
        result
    }

    fn unguarded(&mut self, term: TermId, what: &str) -> Error {
        let name = self.evaluator.call_name(term).map_or("a process".into(), |name| format!("`{name}`"));
        let mut diagnostic = Diagnostic::error(format!("unguarded recursion: {name} {what}"))
            .note("a recursive call must follow an event, a delay, `|~|`, or the left side of `;` or `[>`");
        if let Some(span) = self.evaluator.definition_span(term) {
            diagnostic = diagnostic.label(span, "defined here");
        }
        Error::Script(Arc::new(diagnostic))
    }

    fn unfold(&mut self, term: TermId, reading: Reading) -> Result<TermId> {
        match self.evaluator.term(term).clone() {
            Term::Call(_) => {
                let body = self.evaluator.unfold(term)?;
                let settled = self.try_settle(body, reading)?;
                if !matches!(self.evaluator.term(settled), Term::Stop(_) | Term::Skip(_)) {
                    self.names.entry(settled).or_insert(term);
                }
                Ok(settled)
            }
            Term::Operator(operator @ Operator::ExternalChoice(..), operands) => {
                let mut branches = Operands::new();
                operands.iter().try_for_each(|&operand| self.gather(operator, operand, reading, &mut branches))?;
                Ok(self.compose(operator, branches))
            }
            Term::Operator(operator, mut operands) => {
                let (active, inner) = (operator.active(operands.len()), self.operand_reading(operator, reading)?);
                for operand in &mut operands[..active] {
                    *operand = self.try_settle(*operand, inner)?;
                }
                Ok(self.compose(operator, operands))
            }
            Term::Compress(compression, operand) => self.compress(compression, operand, reading),
            _ => Ok(term),
        }
    }

    /// Collects the branches of nested choices without building the inner ones, which would be quadratic.
    fn gather(&mut self, choice: Operator, term: TermId, reading: Reading, branches: &mut Operands) -> Result<()> {
        match self.evaluator.term(term) {
            Term::Call(_) if !matches!(self.settled.get(&(term, reading)), Some(Mark::Settled(_))) => {
                self.guarded(term, reading, |this| {
                    let body = this.evaluator.unfold(term)?;
                    this.gather(choice, body, reading, branches)
                })
            }
            Term::Operator(operator, operands) if *operator == choice => {
                let operands = operands.clone();
                with_stack(|| operands.iter().try_for_each(|&operand| self.gather(choice, operand, reading, branches)))
            }
            _ => self.try_settle(term, reading).map(|settled| branches.push(settled)),
        }
    }

    /// The settled term of `operator` over operands of which the active ones are settled.
    pub fn compose(&mut self, operator: Operator, operands: Operands) -> TermId {
        match operator {
            Operator::ExternalChoice(..) => self.compose_choice(operator, &operands),
            _ if operands.len() == 1 && self.absorbs(operands[0], operator) => operands[0],
            _ => self.evaluator.intern(Term::Operator(operator, operands)),
        }
    }

    /// Choice is associative, and offering the same prefixes twice is offering them once.
    /// Other branches may not be merged: `P [] P` can offer more at once than `P` can.
    fn compose_choice(&mut self, choice: Operator, operands: &[TermId]) -> TermId {
        let mut branches = Operands::new();
        for &operand in operands {
            match self.evaluator.term(operand) {
                Term::Operator(operator, inner) if *operator == choice => branches.extend_from_slice(inner),
                _ => branches.push(operand),
            }
        }
        if matches!(choice, Operator::ExternalChoice(None, _)) {
            let mut seen = hashbrown::HashSet::new();
            let is_inert = |term: &Term| matches!(term, Term::Menu(..) | Term::Stop(_) | Term::Skip(_));
            branches.retain(|branch| !is_inert(self.evaluator.term(*branch)) || seen.insert(*branch));
        }
        match branches[..] {
            [only] => only,
            _ => self.evaluator.intern(Term::Operator(choice, branches)),
        }
    }

    /// Whether applying `operator` to `term` would change nothing, because that has been done already.
    fn absorbs(&self, mut term: TermId, operator: Operator) -> bool {
        let hides = |operator| matches!(operator, Operator::Hide(_) | Operator::Project(_));
        if !hides(operator) && !operator.is_priority() {
            return false;
        }
        while let Term::Operator(inner, operands) = self.evaluator.term(term) {
            if *inner == operator {
                return true;
            }
            if !(hides(operator) && hides(*inner)) {
                break;
            }
            term = operands[0];
        }
        false
    }
}
