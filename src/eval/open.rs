//! Keeps the identity of a process from showing the value of an open constant.
//!
//! Processes can be members of sets and keys of maps, and can be shown. `P(N)` and `P(7)` are then told apart, which is
//! wrong where `N` is 7. A process counts as plain whatever it holds, so while a constant is open it must be searched.

use super::Evaluator;
use super::error::{Cause, EvalError, Fallible};
use super::value::Value;
use crate::diagnostic::Diagnostic;
use crate::names::DefinitionId;
use crate::stack::with_stack;
use crate::term::{Term, TermId};

impl Evaluator {
    pub(super) fn guard_processes(&mut self) {
        self.closed_terms.get_or_insert_default();
    }

    /// Makes any use of `constant` fail with `error`. Nothing may have been evaluated yet.
    pub fn bind_failure(&mut self, constant: DefinitionId, error: Diagnostic) {
        let id = self.intern_error(error.into());
        self.guard_processes();
        self.bind_constant(constant, Value::Failed(id));
    }

    /// `value` is plain.
    #[cold]
    pub(super) fn refuse_open_processes(&mut self, value: &Value) -> Fallible<()> {
        if !self.holds_open(value)? {
            return Ok(());
        }
        Err(EvalError::new(Cause::Inadmissible(
            "this process holds a constant that is left open, so it cannot be told from another",
            "it cannot be in a set, be a key or be shown; put such processes in a sequence, or draw their arguments from the set",
        )))
    }

    fn holds_open(&mut self, value: &Value) -> Fallible<bool> {
        self.spend(1, "a value")?;
        let parts: Vec<Value> = match value {
            // What is delayed, or has failed, might have a value at each point.
            Value::Linear(_) | Value::Elapsed(_) | Value::Thunk(_) | Value::Failed(_) => return Ok(true),
            Value::Process(term) => return self.term_holds_open(*term),
            Value::Tuple(row) | Value::Function(row, ..) => row.items.to_vec(),
            Value::Map(map) => map.parts().cloned().collect(),
            Value::Sequence(chunk, offset) => {
                chunk.elements.iter_from(*offset as usize).chain(&chunk.rest).cloned().collect()
            }
            _ => return Ok(false),
        };
        self.any_holds_open(&parts)
    }

    fn any_holds_open(&mut self, values: &[Value]) -> Fallible<bool> {
        with_stack(|| values.iter().try_fold(false, |found, value| Ok(found || self.holds_open(value)?)))
    }

    fn term_holds_open(&mut self, term: TermId) -> Fallible<bool> {
        let parts: Vec<Value> = match self.term(term) {
            _ if self.closed_terms.iter().any(|closed| closed.contains(&term)) => return Ok(false),
            Term::Wait { remaining: ..0, .. } | Term::WaitBetween { hi: ..0, .. } | Term::Error(_) => return Ok(true),
            Term::Wait { then: inner, .. } | Term::Compress(_, inner) => vec![Value::Process(*inner)],
            Term::Call(closure) | Term::Menu(closure, _) | Term::TimedMenu(closure, ..) => {
                self.inputs(closure).collect()
            }
            Term::InternalChoice(operands) | Term::Operator(_, operands) => {
                operands.iter().copied().map(Value::Process).collect()
            }
            _ => Vec::new(),
        };
        let holds = self.any_holds_open(&parts)?;
        self.closed_terms.iter_mut().for_each(|closed| closed.extend((!holds).then_some(term)));
        Ok(holds)
    }
}
