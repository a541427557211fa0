//! From text to a syntax tree. Knows nothing of what a name refers to.

mod loader;
mod operator;

pub use loader::{FileSystem, Loader, NoFiles, Script, decode};
pub use operator::{BinaryOperator, ChainOperator, Collection, Literal, Model, UnaryOperator};
