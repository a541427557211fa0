//! A refinement checker for CSP_M and Timed CSP.
//!
//! Load a [`Script`], make a [`Checker`] for it, and give that the script's assertions. Each has an [`Outcome`].
//! The library prints nothing, and a check that reaches a limit of its [`Options`] is inconclusive.
//!
//! ```
//! use tcsp::{Options, Script, Verdict};
//!
//! let script = Script::from_text(
//!     "channel coin, tea
//!      Machine = coin -> tea -> Machine
//!      assert Machine [T= coin -> coin -> STOP",
//! )?;
//! let mut checker = script.checker(Options::default());
//! for assertion in script.assertions() {
//!     let outcome = checker.check(assertion);
//!     assert_eq!(outcome.verdict, Verdict::Failed);
//!     assert!(outcome.counterexample.unwrap().trace().eq(["coin", "coin"]));
//! }
//! # Ok::<(), tcsp::LoadError>(())
//! ```

mod analysis;
mod check;
#[doc(hidden)]
pub mod cli;
mod cluster;
mod compile;
mod components;
mod dbm;
mod diagnostic;
mod distributed;
mod engine;
mod error;
mod eval;
mod event;
mod hash_index;
mod ids;
mod intrinsics;
mod limits;
mod ltl;
mod lts;
mod machine;
mod model;
mod names;
mod polyhedra;
mod property;
mod report;
mod script;
mod semantics;
mod source;
mod stack;
mod symmetry;
mod syntax;
mod term;
mod threads;
mod thresholds;
mod types;
mod witness;

pub use check::{Checker, EngineKind as Engine, OpenConstants, Options, Outcome, Verdict};
pub use check::{Coverage, CoverageGap, CoverageShare, SiteKind};
pub use diagnostic::{Colour, Diagnostic, Label, Severity};
pub use distributed::{Cluster, ClusterChecker, ClusterWorker, WorkerEvent};
pub use engine::{Phase, Progress, SearchOrder, Statistics};
pub use names::{Assertion, Print, Query};
pub use script::{LoadError, Origin, Script};
pub use source::{Position, Sources, Span};
pub use symmetry::Symmetry;
#[doc(hidden)]
pub use thresholds::Thresholds;
pub use witness::explain::{Counterexample, counterexample};
