//! The integration tests, in one binary so that they are linked once.

mod case_studies;
mod documents;
mod drawings;
mod page;
#[cfg(unix)]
mod terminal;
