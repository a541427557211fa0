//! A refinement checker for CSP_M and Timed CSP.

pub mod check;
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

pub use check::{Checker, Engine, Options, Outcome, Verdict};
pub use script::Script;
