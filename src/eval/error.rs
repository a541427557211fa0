//! Why evaluation stops. A fault gathers its place and its callers as it rises, and is worded once, at the top.

use std::sync::Arc;

use super::Evaluator;
use super::value::Value;
use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::limits::Limit;
use crate::names::ExprId;
use crate::source::Span;
use crate::term::{ErrorId, Term, TermId};

/// The greatest number of calls, and of demands for delayed values, that may be in progress at once.
pub const RECURSION_LIMIT: u32 = 1_000_000;

/// The number of callers that an error names.
const TRAIL_LENGTH: usize = 3;

/// What makes two errors the same.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum ErrorKey {
    Script(Arc<Diagnostic>),
    Imprecise(ExprId, Option<i64>),
    Transient(String),
}

pub(super) type Fallible<T> = std::result::Result<T, Fault>;

/// An error on its way up. It is boxed so that results stay small.
#[derive(Debug)]
pub(super) struct Fault(Box<Failure>);

#[derive(Debug)]
struct Failure {
    cause: Cause,
    span: Option<Span>,
    trail: Vec<String>,
}

#[derive(Debug)]
enum Cause {
    Script(String),
    /// A value is outside the field that is declared at this place.
    Outside(String, Span),
    TooDeep,
    Limit(Limit, &'static str),
    Worded(Error),
}

impl Fault {
    #[cold]
    fn new(cause: Cause) -> Fault {
        Fault(Box::new(Failure { cause, span: None, trail: Vec::new() }))
    }

    pub fn script(message: impl Into<String>) -> Fault {
        Fault::new(Cause::Script(message.into()))
    }

    pub fn outside(message: String, declaration: Span) -> Fault {
        Fault::new(Cause::Outside(message, declaration))
    }

    pub fn too_deep() -> Fault {
        Fault::new(Cause::TooDeep)
    }

    pub fn limit(limit: Limit, growing: &'static str) -> Fault {
        Fault::new(Cause::Limit(limit, growing))
    }

    pub fn imprecise(prefix: ExprId, needs: Option<i64>) -> Fault {
        Error::Imprecise { prefix, needs }.into()
    }

    /// Gives the fault a place, unless it has a more exact one.
    #[cold]
    pub fn at(mut self, span: Span) -> Fault {
        self.0.span.get_or_insert(span);
        self
    }

    /// Whether the dot just tried left its declared field, as opposed to some dot that it depended on.
    pub fn is_outside(&self) -> bool {
        matches!(self.0.cause, Cause::Outside(..)) && self.0.span.is_none()
    }

    pub fn wants_caller(&self) -> bool {
        self.0.trail.len() < TRAIL_LENGTH && !matches!(self.0.cause, Cause::Worded(_))
    }

    pub fn add_caller(&mut self, caller: String) {
        self.0.trail.push(caller);
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::new(Cause::Worded(error))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        let Failure { cause, span, trail } = *fault.0;
        let located = |message: String| span.into_iter().fold(Diagnostic::error(message), Diagnostic::at);
        let diagnostic = match cause {
            Cause::Worded(error) => return error,
            Cause::Limit(limit, growing) => {
                let place = trail.first().map(|caller| format!(", in {caller}")).unwrap_or_default();
                return Error::Limit(limit, format!("{growing}{place}").into());
            }
            Cause::Script(message) => located(message),
            Cause::Outside(message, declaration) => located(message).label(declaration, "the field is declared here"),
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

    fn intern_error(&mut self, error: Error) -> ErrorId {
        let key = match &error {
            Error::Script(diagnostic) => ErrorKey::Script(diagnostic.clone()),
            Error::Imprecise { prefix, needs } => ErrorKey::Imprecise(*prefix, *needs),
            Error::Limit(..) | Error::Unsupported(_) | Error::Fuel => ErrorKey::Transient(format!("{error:?}")),
        };
        ErrorId(self.errors.insert_full(key, error).0 as u32)
    }

    /// Puts a fault aside until its value is used, unless it says more about this run than about the value.
    ///
    /// Too deep a recursion is put aside only near the top. Lower down, each caller would try its next argument and
    /// fail again, for exponential time.
    #[cold]
    pub(super) fn defer(&mut self, fault: Fault) -> Fallible<ErrorId> {
        match fault.0.cause {
            Cause::Limit(..) | Cause::Worded(Error::Limit(..) | Error::Fuel) => Err(fault),
            Cause::TooDeep if self.depth > 1 => Err(fault),
            _ => Ok(self.intern_error(fault.into())),
        }
    }

    /// The fault of using `found` where `wanted` is needed.
    #[cold]
    pub(super) fn mismatch(&self, wanted: &str, found: &Value) -> Fault {
        match found {
            Value::AtLeast(prefix, _) => Fault::imprecise(*prefix, None),
            Value::Failed(id) => self.error(*id).into(),
            _ => Fault::script(format!("expected {wanted}, but found {}", self.brief(found))),
        }
    }
}
