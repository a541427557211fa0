//! A second checker, written to be evidently right and to share nothing with tcsp.
//!
//! It has its own small syntax tree, which it prints as CSP_M. A state is a closed term of that tree, transitions come
//! from the operators' rules by substitution, and each assertion is decided from its definition on whole graphs.

mod chase;
mod context;
pub mod data;
pub mod generate;
mod graph;
pub mod ltl;
mod print;
mod properties;
mod refinement;
pub mod response;
mod rules;
mod scope;
pub mod shrink;
pub mod syntax;
mod unfold;
pub mod verdict;

/// Why the reference gives no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecided {
    /// The assertion has an error, or too many states. Nothing can be asked of tcsp.
    Unfit,
    /// Its processes are small, so tcsp must give a verdict, but the reference cannot say which.
    Open,
}
