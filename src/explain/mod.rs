//! Turns a failing run into an account that a person can follow.
//!
//! ```text
//! explain::explain(&mut Semantics, Witness) -> eval::Result<Counterexample>
//! report::counterexample::render(&Counterexample, &Sources, Colour) -> String   lines indented by two spaces
//! report::html::render(&[html::Script { name: &str, sources: &Sources, errors: &[Diagnostic], outcomes: &[Outcome] }]) -> String
//! report::graph::{Format::{Dot, Svg, Aut}, render(&mut Checker, ExprId, Format) -> Result<String, Diagnostic>}
//! repl::run(script: Option<&Path>, overrides: &[(String, String)], Options, Colour) -> std::io::Result<()>
//! ```

mod counterexample;

pub use counterexample::*;
