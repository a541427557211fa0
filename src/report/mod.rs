//! Results as text, JSON, XML, pages and plots. Nothing here prints: a report is a value that can be displayed.

pub mod counterexample;
mod coverage;
pub mod graph;
pub mod html;
pub mod json;
pub mod junit;
mod markup;
pub mod refines;
pub mod region;
mod results;
pub mod stream;
pub mod sweep;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub mod text;
pub mod words;

pub use results::*;
