//! Checks assertions: what each one asks, the search that answers it, and the counterexample.
//!
//! An assertion becomes a [`question::Question`]. The discrete engine answers one by a single
//! breadth-first [`search`] over the states of a machine, each paired with the state of an
//! [`observer`] that embodies the semantic model. Faults that lie in loops are found afterwards, among
//! the stored states. This module prints nothing and knows nothing of files.

mod checker;
mod confirm;
mod depth_first;
mod discrete;
mod growth;
mod loops;
mod normaliser;
mod observer;
mod options;
mod outcome;
mod product;
mod question;
mod search;
mod store;
mod witness;
mod zones;

pub use checker::Checker;
pub(crate) use checker::located;
pub use options::{Options, Phase, Progress, SearchOrder};
pub use outcome::{Engine, Outcome, Statistics, Verdict};
pub use witness::{Fault, Witness};
