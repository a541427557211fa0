//! The integration tests, in one binary so that they are linked once.

mod automata;
mod beyond_memory;
mod capacities;
mod case_studies;
mod cli;
mod coverage;
mod delays;
mod diagrams;
mod differential;
mod documents;
mod drawings;
mod engine;
mod fast_paths;
mod front_limits;
mod growth;
mod interactions;
mod layers;
mod liveness;
mod lsp;
mod open_constants;
#[cfg(unix)]
mod page;
mod program;
mod prompt_constants;
mod reference;
mod refines;
mod regressions;
#[cfg(target_os = "linux")]
mod reports;
mod responses;
mod specs;
mod sweep;
mod symmetry;
#[cfg(unix)]
mod terminal;
mod timed_runs;
mod unchecked_dots;
mod wording;
mod zones;
