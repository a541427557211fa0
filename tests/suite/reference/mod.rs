//! A second checker, written to be evidently right and to share nothing with tcsp.
//!
//! It has its own small syntax tree, which it prints as CSP_M. A state is a closed term of that tree, transitions come
//! from the operators' rules by substitution, and each assertion is decided from its definition on whole graphs.

pub mod data;
pub mod generate;
mod graph;
mod print;
mod properties;
mod refinement;
mod rules;
pub mod shrink;
pub mod syntax;
mod unfold;
pub mod verdict;

/// The reference gives no verdict: the script has an error or too many states, or the language leaves the case open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecided;
