//! Why work on a well-typed script stops before it has an answer.

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::limits::Limit;
use crate::names::ExprId;
use crate::polyhedra::{LinearForm, Overflow};
use crate::source::Span;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Error {
    /// The script is at fault.
    Script(Arc<Diagnostic>),
    /// A limit was reached, with words for what was growing.
    Limit(Limit, Arc<str>),
    /// The answer depends on more than the lower bound known for the `u` of this prefix.
    /// `needs` is the least bound that would decide it, if any would.
    Imprecise { prefix: ExprId, needs: Option<i64> },
    /// The answer depends on whether this row holds of the open delays.
    Undecided(Arc<LinearForm>),
    /// The engine in use cannot check this, for the reason given. That is no fault of the script.
    Unsupported(Arc<str>),
    /// The allowance for speculative work ran out.
    Fuel,
    /// A compression has used up the work allowed for it so far. It goes on when it is next needed.
    Postponed,
}

impl Error {
    /// The error of having reached the largest size that tcsp can handle.
    pub fn too_many(what: &str) -> Error {
        Error::Limit(Limit::Capacity, what.into())
    }

    pub fn time_overflow() -> Error {
        Error::too_many("a time, which does not fit in 64 bits")
    }

    /// Whether time or memory ran out, or the caller asked to stop.
    pub fn is_final(&self) -> bool {
        matches!(self, Error::Limit(limit, _) if *limit != Limit::Capacity)
    }

    /// Whether memory ran out. Another way of checking may still fit, once the one that failed is dropped.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Error::Limit(Limit::Memory(_), _))
    }

    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Error::Script(diagnostic) => Diagnostic::clone(diagnostic),
            Error::Limit(limit, growing) => Diagnostic::error(format!("{limit} (growing: {growing})")),
            Error::Imprecise { .. } => {
                Diagnostic::error("the time of a timed prefix was not counted far enough to go on")
            }
            Error::Undecided(_) => Diagnostic::error("this depends on the value of an open delay"),
            Error::Unsupported(reason) => Diagnostic::error(&**reason),
            Error::Fuel | Error::Postponed => Diagnostic::error("it would be too much work"),
        }
    }

    /// Its diagnostic, placed at `span` if it has no place of its own.
    pub fn located(&self, span: Span) -> Diagnostic {
        let diagnostic = self.diagnostic();
        if diagnostic.span().is_some() { diagnostic } else { diagnostic.at(span) }
    }
}

impl From<Overflow> for Error {
    fn from(_: Overflow) -> Error {
        Error::too_many("a coefficient of the open delays, which does not fit in 64 bits")
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Script(diagnostic.into())
    }
}
