//! From text to a syntax tree. Knows nothing of what a name refers to.
//!
//! `scanner` lexes and follows includes, `layout` decides the tokens that depend on context, and the parser generated
//! from `grammar/cspm.lalrpop` builds the [`tree`] through `builder`. Nothing here recurses on the depth of a script.

mod attribute;
mod builder;
mod construct;
mod declaration;
mod error;
mod layout;
mod loader;
mod operator;
mod parser;
mod pattern;
mod precedence;
mod scanner;
mod temporal;
mod token;
pub(crate) mod tree;

pub use construct::*;
#[cfg(test)]
pub use loader::NoFiles;
pub use loader::{FileSystem, Loader, Origin, decode};
pub use operator::*;
pub use parser::{Input, check, classify, is_unfinished};
pub(crate) use parser::{level_of, parse_expression, parse_script};
pub use precedence::Level;
pub use scanner::scan;
pub use temporal::Temporal;
