//! Explicit labelled transition systems, and the algorithms that compress them.
//!
//! This module knows nothing of scripts, terms or machines. A state is stable when it has no τ. Every other label,
//! ✓ and time included, is an ordinary event that can be seen and refused.

mod branching;
mod cycles;
mod graph;
mod labelled;
mod normal;
mod partition;
mod refinement;
mod strong;
mod subsets;
mod support;
#[cfg(test)]
mod tests;
mod watchdog;
mod weak;

pub use crate::components::components;
pub use branching::{branching_quotient, tau_loop_factor};
pub use cycles::shortest_cycle;
pub use graph::{Edge, Lts};
pub use labelled::minimal_sets;
pub use normal::{Keep, deter, diamond, model_compress, normal};
pub use strong::{quotient, sbisim, strong_classes};
pub use subsets::{EdgesOf, Naming, OpenSubset, Subsets, taus};
pub use watchdog::watchdog;
pub use weak::{dbisim, wbisim};
