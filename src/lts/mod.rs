//! Explicit labelled transition systems, and the algorithms that compress them.
//!
//! This module knows nothing of scripts, terms or machines.

mod graph;

pub use graph::{Edge, Lts};
