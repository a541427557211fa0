//! From a syntax tree to a [`Program`], in which every name says what it refers to. Knows nothing of types or values.
//!
//! Trees are at most [`NESTING_LIMIT`] deep, which is too deep for a plain stack: recurse under `with_stack`.

mod builtin;
mod declaration;
mod expr;
mod growth;
mod index;
mod load;
mod mentions;
mod menu;
mod open;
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
    Arithmetic, BinaryOperator, ChainOperator, Collection, Comparator, Constraint, Head, Literal, PartialOrderMode,
    ProcessOperator, ReplicatedOperator, TypeOperator, UnaryOperator,
};
pub use builtin::{Builtin, Import};
pub use declaration::*;
pub use expr::*;
pub use index::{NameIndex, Referent, WrittenName};
#[cfg(test)]
pub use load::load_text;
pub use load::{PartialProgram, load, load_partly};
pub use mentions::Mentions;
pub use menu::MenuPart;
pub use program::*;
pub use recursion::Enclosure;
pub use walk::Child;

/// The greatest depth of an expression, a pattern or a type.
pub const NESTING_LIMIT: usize = 20_000;

/// The greatest size of a script with its instances copied out, in parts that each take about an expression's memory.
pub const SIZE_LIMIT: usize = 8_000_000;
