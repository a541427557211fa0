//! The result of checking one assertion, as plain data.

use std::sync::Arc;
use std::time::Duration;

use super::proof::Method;
use super::{Coverage, EngineKind};
use crate::diagnostic::Diagnostic;
use crate::engine::Statistics;
use crate::polyhedra::Polyhedron;
use crate::source::Span;
use crate::witness::explain::Counterexample;

/// For the assertion as written: an `assert not` that holds has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The whole search was made, or a negated assertion's counterexample was found.
    Passed,
    /// The assertion is false.
    Failed,
    /// A limit was reached first.
    Inconclusive,
    /// Evaluation failed.
    Error,
}

/// What came of one assertion.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Where the assertion is written.
    pub span: Span,
    /// The verdict, after any `not`.
    pub verdict: Verdict,
    /// The semantic model in words, such as `stable failures` or `timewise traces`.
    pub model: &'static str,
    /// Whether the processes were read as timed ones, so that a counterexample has times.
    pub timed: bool,
    /// The engine that was used.
    pub engine: EngineKind,
    /// The size of the search, as far as it went.
    pub statistics: Statistics,
    /// The exact number of states, in decimal digits, if decision diagrams found them all.
    pub represented_states: Option<String>,
    /// Compilation included.
    pub elapsed: Duration,
    /// Present when the check under any `not` failed.
    pub counterexample: Option<Counterexample>,
    /// The faults in the script, for [`Verdict::Error`].
    pub errors: Vec<Diagnostic>,
    /// The limit that was reached and what was growing, for [`Verdict::Inconclusive`].
    pub reason: Option<String>,
    /// Sentences that qualify the verdict, such as the worst latency or that time can stop.
    pub notes: Vec<String>,
    /// The longest time for which a response can be pending, when a bounded response holds and its trigger happens.
    /// For one that is late, it is given if little more work finds it.
    pub worst_latency: Option<i64>,
    /// What is known of the constants that the assertion leaves open. The notes say the same in words.
    pub open: OpenConstants,
    /// Present if [`Options::coverage`](crate::Options::coverage) asks for it, and a process was checked without an error.
    pub coverage: Option<Arc<Coverage>>,
}

/// What came of `:[for any]`.
#[derive(Clone, Debug, Default)]
pub struct OpenConstants {
    /// In the order written. There are none without that option.
    pub names: Vec<String>,
    /// A value for each name, at which the counterexample is a run.
    pub fails_at: Option<Vec<i64>>,
    /// For open delays: when the claim under any `not` holds, as an expression of CSP_M.
    pub condition: Option<String>,
    /// The regions behind that, for a drawing. Each union hides what it covers of those before.
    pub(crate) regions: Option<Vec<(Standing, Vec<Polyhedron>)>>,
    /// The method whose search the statistics describe, unless they are those of an ordinary check.
    pub(crate) searched_by: Option<Method>,
}

/// What is known of some values of the open delays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    Holds,
    Fails,
    Undecided,
    /// They are not assumed, or a delay makes no sense there.
    Excluded,
}

impl Outcome {
    /// That of an assertion for which no search has been made.
    pub(crate) fn new(span: Span, verdict: Verdict) -> Outcome {
        Outcome {
            span,
            verdict,
            model: "",
            timed: false,
            engine: EngineKind::Discrete,
            statistics: Statistics::default(),
            represented_states: None,
            elapsed: Duration::ZERO,
            counterexample: None,
            errors: Vec::new(),
            reason: None,
            notes: Vec::new(),
            worst_latency: None,
            open: OpenConstants::default(),
            coverage: None,
        }
    }

    /// The name of the engine or the method of proof whose statistics these are, and what it counts.
    pub(crate) fn searcher(&self) -> (&'static str, &'static str) {
        let engine = self.engine.description();
        self.open.searched_by.map_or((engine.name, engine.unit), Method::name_and_unit)
    }
}
