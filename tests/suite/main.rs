//! The integration tests, in one binary so that they are linked once.

mod case_studies;
mod differential;
mod documents;
mod drawings;
mod page;
mod reference;
mod regressions;
#[cfg(unix)]
mod terminal;
