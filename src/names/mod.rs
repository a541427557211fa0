//! From a syntax tree to a [`Program`], in which every name says what it refers to. Knows nothing of types or values.
//!
//! Trees are at most [`NESTING_LIMIT`] deep, which is too deep for a plain stack: recurse under `stacker`.

mod builtin;
mod declaration;
mod expr;
mod growth;
mod load;
mod mentions;
mod program;
mod recursion;
mod redefine;
mod resolve;
mod scope;
mod show;
#[cfg(test)]
mod tests;
mod walk;

pub use crate::syntax::{
    BinaryOperator, ChainOperator, Collection, Constraint, Literal, PartialOrderMode, UnaryOperator,
};
pub use builtin::{Builtin, Import};
pub use declaration::*;
pub use expr::*;
pub use load::load;
#[cfg(test)]
pub use load::load_text;
pub use mentions::Mentions;
pub use program::*;
pub use recursion::Enclosure;
pub use walk::Part;

/// The greatest depth of an expression, a pattern or a type.
pub const NESTING_LIMIT: usize = 20_000;

/// The greatest size of a script with its instances copied out, in parts that each take about an expression's memory.
pub const SIZE_LIMIT: usize = 8_000_000;

/// Runs one step of a recursion over a tree, on a new stack if this one is nearly full.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 2 << 20, step)
}
