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

pub mod check;
#[doc(hidden)]
pub mod cli;
mod components;
pub mod diagnostic;
pub mod eval;
pub mod event;
pub mod explain;
pub mod limits;
pub mod lts;
pub mod machine;
pub mod names;
pub mod process;
mod repl;
pub mod report;
pub mod script;
pub mod source;
pub mod syntax;
mod threads;
pub mod types;
mod zone;

pub use check::{Checker, Engine, Options, Outcome, Phase, Progress, Statistics, Verdict};
pub use diagnostic::{Colour, Diagnostic};
pub use explain::Counterexample;
pub use names::{Assertion, Print, Query};
pub use script::{LoadError, Origin, Script};
pub use source::{Sources, Span};
