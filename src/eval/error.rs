//! Why evaluation stops. An error collects its place and callers as it is returned, and gets its text at the top.

use std::sync::Arc;

use super::Evaluator;
use super::code::CodeFor;
use super::value::Value;
use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::limits::Limit;
use crate::names::ExprId;
use crate::source::Span;
use crate::term::{CodeId, ErrorId, Term, TermId};

/// The greatest number of calls, and of demands for delayed values, that may be in progress at once.
pub const RECURSION_LIMIT: u32 = 1_000_000;

/// The number of callers that an error names.
const TRAIL_LENGTH: usize = 3;

pub(super) type Fallible<T> = std::result::Result<T, EvalError>;

/// An error on its way up. It is boxed so that results stay small.
#[derive(Debug)]
pub(super) struct EvalError(Box<ErrorParts>);

#[derive(Debug)]
struct ErrorParts {
    cause: Cause,
    span: Option<Span>,
    trail: Vec<String>,
}

#[derive(Debug)]
pub(super) enum Cause {
    Script(String),
    /// A value is outside the field that is declared at this place.
    Outside(String, Span),
    /// An open constant is used in a way that no method of proof admits: how, and what would be admitted.
    Inadmissible(&'static str, &'static str),
    TooDeep,
    Limit(Limit, &'static str),
    Worded(Error),
}

impl EvalError {
    #[cold]
    pub fn new(cause: Cause) -> EvalError {
        EvalError(Box::new(ErrorParts { cause, span: None, trail: Vec::new() }))
    }

    pub fn script(message: impl Into<String>) -> EvalError {
        EvalError::new(Cause::Script(message.into()))
    }

    pub fn limit(limit: Limit, growing: &'static str) -> EvalError {
        EvalError::new(Cause::Limit(limit, growing))
    }

    pub fn imprecise(prefix: ExprId, needs: Option<i64>) -> EvalError {
        Error::Imprecise { prefix, needs }.into()
    }

    /// Gives the fault a place, unless it has a more exact one.
    #[cold]
    pub fn at(mut self, span: Span) -> EvalError {
        self.0.span.get_or_insert(span);
        self
    }

    pub fn is_imprecise(&self) -> bool {
        matches!(self.0.cause, Cause::Worded(Error::Imprecise { .. }))
    }

    /// Whether the dot just tried left its declared field, as opposed to some dot that it depended on.
    pub fn is_outside(&self) -> bool {
        matches!(self.0.cause, Cause::Outside(..)) && self.0.span.is_none()
    }
}

impl From<Error> for EvalError {
    fn from(error: Error) -> EvalError {
        EvalError::new(Cause::Worded(error))
    }
}

impl From<EvalError> for Error {
    fn from(fault: EvalError) -> Error {
        let ErrorParts { cause, span, trail } = *fault.0;
        let located = |message: String| span.into_iter().fold(Diagnostic::error(message), Diagnostic::at);
        let diagnostic = match cause {
            Cause::Worded(error) => return error,
            Cause::Limit(limit, growing) => {
                let place = trail.first().map(|caller| format!(", in {caller}")).unwrap_or_default();
                return Error::Limit(limit, format!("{growing}{place}").into());
            }
            Cause::Script(message) => located(message),
            Cause::Outside(message, declaration) => located(message).label(declaration, "the field is declared here"),
            Cause::Inadmissible(message, advice) => advice.lines().fold(located(message.into()), Diagnostic::note),
            Cause::TooDeep => located(format!("this recursion is more than {RECURSION_LIMIT} calls deep"))
                .note("it may be missing a case that ends it"),
        };
        let note = (!trail.is_empty()).then(|| format!("in {}", trail.join(", from ")));
        Error::Script(Arc::new(note.into_iter().fold(diagnostic, Diagnostic::note)))
    }
}

impl Evaluator {
    /// A process that stands for this error.
    pub fn error_term(&mut self, error: Error) -> TermId {
        let id = self.intern_error(error);
        self.intern(Term::Error(id))
    }

    pub fn error(&self, id: ErrorId) -> Error {
        self.errors[id.index()].clone()
    }

    pub(super) fn intern_error(&mut self, error: Error) -> ErrorId {
        let id = ErrorId(self.errors.insert_full(error).0 as u32);
        self.process_guard.iter_mut().for_each(|guard| guard.note_error(id));
        id
    }

    /// Stores an error, to be raised if its value is used. A limit belongs to no value, and is raised at once.
    ///
    /// Too deep a recursion is stored only near the top. Lower down, each caller would try its next argument and
    /// fail again, for exponential time.
    #[cold]
    pub(super) fn defer(&mut self, fault: EvalError) -> Fallible<ErrorId> {
        match fault.0.cause {
            Cause::Limit(..) | Cause::Worded(Error::Limit(..) | Error::Fuel) => Err(fault),
            Cause::TooDeep if self.depth > 1 => Err(fault),
            _ => Ok(self.intern_error(fault.into())),
        }
    }

    /// Adds the call in hand, of `code`, to those that the error names.
    #[cold]
    pub(super) fn name_caller(&self, mut fault: EvalError, code: CodeId) -> EvalError {
        let has_room = fault.0.trail.len() < TRAIL_LENGTH && !matches!(fault.0.cause, Cause::Worded(_));
        if has_room && matches!(self.codes[code].origin, CodeFor::Definition(_)) {
            fault.0.trail.push(self.brief_call(code, &self.stack[self.base..]));
        }
        fault
    }

    /// The fault of using `found` where `wanted` is needed.
    #[cold]
    pub(super) fn mismatch(&self, wanted: &str, found: &Value) -> EvalError {
        match found {
            Value::Elapsed(range) => range.imprecise(),
            Value::Linear(_) => self.needs_a_number(found),
            Value::Failed(id) => self.error(*id).into(),
            _ => EvalError::script(format!("expected {wanted}, but found {}", self.brief(found))),
        }
    }
}
