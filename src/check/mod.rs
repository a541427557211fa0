//! Checks assertions: turns each into a problem, has the engines answer it, and words the outcome.
//!
//! This module prints nothing and knows nothing of files.

mod checker;
mod coverage;
mod driver;
mod growth;
mod lateness;
mod options;
mod outcome;
mod proof;
mod question;
mod race;
mod tocks;
mod vacuity;

pub use checker::Checker;
pub use coverage::{Coverage, CoverageGap, CoverageShare, SiteKind};
pub use driver::EngineKind;
pub use options::Options;
pub use outcome::{OpenConstants, Outcome, Standing, Verdict};
