//! Results as text, JSON, XML, pages and plots. Everything here returns strings, and nothing prints.

pub mod counterexample;
pub mod graph;
pub mod html;
pub mod json;
pub mod junit;
mod markup;
pub mod refines;
mod results;
pub mod sweep;
pub(crate) mod table;
pub mod text;
pub mod words;

pub use results::*;
