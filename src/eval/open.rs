//! Keeps the identity of a process from showing the value of an open constant, or of a `u` that is known only roughly.
//!
//! Processes can be members of sets and keys of maps, and can be shown. `P(N)` and `P(7)` are then told apart, which is
//! wrong where `N` is 7. A process counts as plain whatever it holds, so while there are such values it must be
//! searched.

use std::cell::Cell;

use hashbrown::{HashMap, HashSet};

use super::Evaluator;
use super::elapsed::ElapsedRange;
use super::error::{Cause, EvalError, Fallible};
use super::value::{Value, ValueForm};
use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::names::DefinitionId;
use crate::stack::with_stack;
use crate::term::{ErrorId, Term, TermId};

#[derive(Default)]
pub(super) struct ProcessGuard {
    has_open_constant: bool,
    /// The terms that have been searched, and hold no such value.
    closed_terms: HashSet<TermId>,
    /// A rough `u` that has been printed since the last error was stored, and the errors whose text may so hold one.
    pub printed: Cell<Option<ElapsedRange>>,
    rough_errors: HashMap<ErrorId, ElapsedRange>,
}

impl ProcessGuard {
    /// Errors are told apart by their text, which names the arguments of the calls that led to them.
    pub fn note_error(&mut self, id: ErrorId) {
        self.rough_errors.extend(self.printed.take().map(|range| (id, range)));
    }
}

impl Evaluator {
    /// Notes that a constant is open. Nothing may have been evaluated yet.
    pub(super) fn guard_processes(&mut self) {
        self.process_guard.get_or_insert_default().has_open_constant = true;
    }

    /// Makes any use of `constant` fail with `error`. Nothing may have been evaluated yet.
    pub fn bind_failure(&mut self, constant: DefinitionId, error: Diagnostic) {
        let id = self.intern_error(error.into());
        self.guard_processes();
        self.bind_constant(constant, Value::Failed(id));
    }

    /// Fails if `value` holds something that stands for several values. A rough `u` fails as imprecise, so that it is
    /// counted further.
    pub(super) fn refuse_open_processes(&mut self, value: &Value) -> Fallible<()> {
        self.spend(1, "a value")?;
        let parts: Vec<Value> = match value {
            // What is delayed, or has failed, might have a value at each point.
            Value::Linear(_) | Value::Elapsed(_) | Value::Thunk(_) | Value::Failed(_) if self.has_open_constant() => {
                return Err(holds_open_constant());
            }
            Value::Elapsed(range) => return Err(range.imprecise()),
            Value::Failed(id) if let error @ Error::Imprecise { .. } = self.error(*id) => return Err(error.into()),
            Value::Failed(id) if let Some(range) = self.rough_error(*id) => return Err(range.imprecise()),
            // The rest of a sequence may wait for an exact `u`, and then have an end.
            Value::Thunk(_) => match self.force(value) {
                Err(fault) if fault.is_imprecise() => return Err(fault),
                rest => return rest.map(drop).or_else(|fault| self.defer(fault).map(drop)),
            },
            _ if value.form() == ValueForm::Plain && !may_hold_processes(value) => return Ok(()),
            Value::Process(term) => return self.refuse_open_term(*term),
            Value::Tuple(row) | Value::Function(row, ..) => row.items.to_vec(),
            Value::Map(map) => map.parts().cloned().collect(),
            Value::Sequence(chunk, offset) => {
                chunk.elements.iter_from(*offset as usize).chain(&chunk.rest).cloned().collect()
            }
            _ => return Ok(()),
        };
        self.refuse_any_open(&parts)
    }

    fn rough_error(&self, id: ErrorId) -> Option<ElapsedRange> {
        self.process_guard.as_ref()?.rough_errors.get(&id).copied()
    }

    fn has_open_constant(&self) -> bool {
        self.process_guard.as_ref().is_some_and(|guard| guard.has_open_constant)
    }

    fn refuse_any_open(&mut self, values: &[Value]) -> Fallible<()> {
        with_stack(|| values.iter().try_for_each(|value| self.refuse_open_processes(value)))
    }

    fn refuse_open_term(&mut self, term: TermId) -> Fallible<()> {
        let parts: Vec<Value> = match self.term(term) {
            _ if self.process_guard.iter().any(|guard| guard.closed_terms.contains(&term)) => return Ok(()),
            Term::Wait { remaining: ..0, .. } | Term::WaitBetween { hi: ..0, .. } => return Err(holds_open_constant()),
            Term::Error(id) => vec![Value::Failed(*id)],
            Term::Wait { then: inner, .. } | Term::Compress(_, inner) => vec![Value::Process(*inner)],
            Term::Call(closure) | Term::Menu(closure, _) | Term::TimedMenu(closure, ..) => {
                self.inputs(closure).collect()
            }
            Term::InternalChoice(operands) | Term::Operator(_, operands) => {
                operands.iter().copied().map(Value::Process).collect()
            }
            _ => Vec::new(),
        };
        self.refuse_any_open(&parts)?;
        self.process_guard.get_or_insert_default().closed_terms.insert(term);
        Ok(())
    }
}

/// Whether its type allows that. The members of a collection have one type, so the first speaks for them all.
fn may_hold_processes(value: &Value) -> bool {
    match value {
        Value::Process(_) | Value::Function(..) => true,
        Value::Tuple(row) => row.items.iter().any(may_hold_processes),
        Value::Map(map) => map.parts().next().is_none() || map.parts().take(2).any(may_hold_processes),
        Value::Sequence(chunk, offset) => {
            chunk.elements.iter_from(*offset as usize).next().is_none_or(may_hold_processes)
        }
        _ => false,
    }
}

fn holds_open_constant() -> EvalError {
    EvalError::new(Cause::Inadmissible(
        "this process holds a constant that is left open, so it cannot be told from another",
        "it cannot be in a set, be a key or be shown; put such processes in a sequence, or draw their arguments from the set",
    ))
}
