//! From text to a syntax tree. Knows nothing of what a name refers to.
//!
//! `scanner` lexes and follows includes, `layout` decides the tokens that depend on context, and the parser generated
//! from `grammar/cspm.lalrpop` builds the [`tree`] through `builder`. Nothing here recurses on the depth of a script.
//! After an error, `recovery` sets the faulty declaration aside, and the parser goes on with the others.

mod attribute;
mod builder;
mod construct;
mod declaration;
mod error;
mod layout;
mod loader;
mod operator;
mod outline;
mod parser;
mod pattern;
mod precedence;
mod recovery;
mod scanner;
mod temporal;
mod token;
pub(crate) mod tree;
mod unread;

pub use construct::*;
#[cfg(test)]
pub use loader::NoFiles;
pub use loader::{FileSystem, Loader, Origin, decode};
pub use operator::*;
pub use outline::{OutlineEntry, OutlineKind, outline};
pub use parser::{Input, check, classify, files_of, is_unfinished};
pub(crate) use parser::{level_of, parse_expression, parse_partly, parse_script};
pub use precedence::Level;
pub use scanner::scan;
pub use temporal::Temporal;
pub use token::KEYWORDS;
pub use unread::{NameKind, Unread, is_plain_name, names_in};
