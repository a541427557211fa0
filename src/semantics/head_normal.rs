//! Brings terms to head normal form, in which they are states.
//!
//! A head-normal term has no call or uncomputed compression in an active position. Unfolding a name takes no τ, so a name
//! and its body must be one state. A few laws that preserve strong bisimilarity are applied as well, to keep recursion
//! through choice and hiding finite.

use super::graph::sound;
use super::unfoldings::Unfolding;
use super::{Need, Ready, Semantics};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::stack::with_stack;
use crate::term::{Context, Elapsed, Equivalence, Operands, Operator, Term, TermId};

/// A process may unfold this many names and operators, one within another, before its first action.
const MAX_DEPTH: u32 = 250_000;

impl Semantics {
    /// The state that `term` stands for. A fault in the script gives a state that fails when it is stepped.
    pub fn try_head_normal_form(&mut self, term: TermId, context: Context) -> Result<Ready<TermId>> {
        let head_normal = self.state_of(term, context);
        self.or_needs(head_normal)
    }

    pub(super) fn state_of(&mut self, term: TermId, context: Context) -> Result<TermId> {
        self.unfolded(term, context).or_else(|error| self.as_state(error))
    }

    fn as_state(&mut self, error: Error) -> Result<TermId> {
        match error {
            Error::Script(_) | Error::Imprecise { .. } | Error::Undecided(_) => Ok(self.evaluator.error_term(error)),
            _ => Err(error),
        }
    }

    /// Notes that a compression is being computed, unless it is known. Until it is supplied, to need it again is an error.
    pub fn begin_compression(&mut self, term: TermId, context: Context) -> bool {
        self.head_normal.get(term, context).is_none()
            && self.head_normal.replace(term, context, Some(Unfolding::Begun)).is_none()
    }

    /// The head-normal form of a term, if that has been worked out.
    pub fn known_head_normal_form(&self, term: TermId, context: Context) -> Option<TermId> {
        if let Some(Unfolding::Done(known)) = self.head_normal.get(term, context) { Some(known) } else { None }
    }

    pub fn supply_compression(&mut self, term: TermId, context: Context, computed: Result<TermId>) -> Result<()> {
        self.head_normal.replace(term, context, None);
        let state = computed.or_else(|error| self.as_state(error))?;
        self.head_normal.replace(term, context, Some(Unfolding::Done(state)));
        Ok(())
    }

    /// Whether a term is head-normal in every context.
    #[inline]
    pub(super) fn is_atomic(&self, term: TermId) -> bool {
        use Term::{Call, Compress, Operator, TimedMenu};
        !matches!(
            self.evaluator.term(term),
            Call(_) | Operator(..) | Compress(..) | TimedMenu(_, Elapsed::Exactly(0), _)
        )
    }

    fn unfolded(&mut self, term: TermId, context: Context) -> Result<TermId> {
        if self.is_atomic(term) {
            return Ok(term);
        }
        if let Some(head_normal) = self.known_head_normal_form(term, context) {
            return Ok(head_normal);
        }
        let head_normal = self.guarded(term, context, |this| this.unfold(term, context))?;
        if self.needs.is_empty() {
            self.head_normal.replace(term, context, Some(Unfolding::Done(head_normal)));
        }
        Ok(head_normal)
    }

    /// Does `work` on `term`, and fails if that comes back to `term` or never ends.
    fn guarded<T>(&mut self, term: TermId, context: Context, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let earlier = self.head_normal.replace(term, context, Some(Unfolding::Begun));
        if matches!(earlier, Some(Unfolding::Begun)) {
            return Err(self.unguarded(term, "reaches itself again with no action between"));
        }
        self.unfolding_depth += 1;
        let result = if self.unfolding_depth > MAX_DEPTH && matches!(self.evaluator.term(term), Term::Call(_)) {
            Err(self.unguarded(term, &format!("is still unfolding, {MAX_DEPTH} levels deep, with no action so far")))
        } else {
            with_stack(|| work(self))
        };
        self.unfolding_depth -= 1;
        self.head_normal.replace(term, context, earlier);
        result
    }

    fn unguarded(&mut self, term: TermId, what: &str) -> Error {
        let term = if matches!(self.evaluator.term(term), Term::Compress(..)) { self.unfolding } else { term };
        let name = self.evaluator.call_name(term).map_or("a process".into(), |name| format!("`{name}`"));
        let mut diagnostic = Diagnostic::error(format!("unguarded recursion: {name} {what}"))
            .note("a recursive call must follow an event, a delay, `|~|`, or the left side of `;` or `[>`");
        if let Some(span) = self.evaluator.definition_span(term) {
            diagnostic = diagnostic.label(span, "defined here");
        }
        diagnostic.into()
    }

    fn unfold(&mut self, term: TermId, context: Context) -> Result<TermId> {
        match self.evaluator.term(term).clone() {
            Term::Call(_) => {
                self.unfolding = term;
                let body = self.evaluator.unfold(term)?;
                let head_normal = self.unfolded(body, context)?;
                if !matches!(self.evaluator.term(head_normal), Term::Stop(_) | Term::Skip(_)) {
                    self.names.get_or_insert_with(head_normal, || term.0);
                }
                Ok(head_normal)
            }
            Term::Operator(operator @ Operator::ExternalChoice(..), operands) => {
                let mut branches = Operands::new();
                operands.iter().try_for_each(|&operand| self.gather(operator, operand, context, &mut branches))?;
                Ok(self.compose(operator, branches))
            }
            Term::Operator(operator, mut operands) => {
                let (active, inner) = (operator.active(operands.len()), self.operand_context(operator, context)?);
                for operand in &mut operands[..active] {
                    *operand = self.unfolded(*operand, inner)?;
                }
                Ok(self.compose(operator, operands))
            }
            Term::Compress(asked, source) => match sound(asked, context)? {
                None => self.unfolded(source, context),
                Some(compression) => {
                    self.needs.push(Need::Compression { term, context, compression, source });
                    Ok(term)
                }
            },
            Term::TimedMenu(closure, _, tock) if context.equivalence == Equivalence::Structure => {
                Ok(self.in_ranges(closure, tock))
            }
            _ => Ok(term),
        }
    }

    /// Collects the branches of nested choices without building the inner ones, which would be quadratic.
    fn gather(&mut self, choice: Operator, term: TermId, context: Context, branches: &mut Operands) -> Result<()> {
        match self.evaluator.term(term) {
            Term::Call(_) if self.known_head_normal_form(term, context).is_none() => {
                self.guarded(term, context, |this| {
                    let body = this.evaluator.unfold(term)?;
                    this.gather(choice, body, context, branches)
                })
            }
            Term::Operator(operator, operands) if *operator == choice => {
                let operands = operands.clone();
                with_stack(|| operands.iter().try_for_each(|&operand| self.gather(choice, operand, context, branches)))
            }
            _ => self.unfolded(term, context).map(|head_normal| branches.push(head_normal)),
        }
    }

    /// The head-normal term of `operator` over operands of which the active ones are head-normal.
    pub fn compose(&mut self, operator: Operator, operands: Operands) -> TermId {
        match operator {
            Operator::ExternalChoice(..) => self.compose_choice(operator, &operands),
            Operator::Until(_) if let Some(next) = self.after_range(&operands) => next,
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
        if !operator.hides() && !operator.is_priority() {
            return false;
        }
        while let Term::Operator(inner, operands) = self.evaluator.term(term) {
            if *inner == operator {
                return true;
            }
            if !(operator.hides() && inner.hides()) {
                break;
            }
            term = operands[0];
        }
        false
    }
}
