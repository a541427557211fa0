//! From a syntax tree to a [`Program`], in which every name says what it refers to.
//!
//! Entry points that go with these types:
//!
//! ```text
//! load(Script, &dyn Loader, overrides: &[(String, String)]) -> (Sources, Result<Program, Vec<Diagnostic>>)
//! load_text(&str) -> (Sources, Result<Program, Vec<Diagnostic>>)
//! syntax::check(Script, &dyn Loader) -> (Sources, Vec<Diagnostic>)
//! syntax::is_unfinished(&str) -> bool
//! Program::add_expression(&mut self, &mut Sources, name, text) -> Result<ExprId, Vec<Diagnostic>>
//! Program::add_declarations(&mut self, &mut Sources, Script, &dyn Loader) -> Result<(), Vec<Diagnostic>>
//! Program::lookup(&self, "M::x") -> Option<Name>
//! Program::names_in_scope(&self) -> Vec<String>
//! Program::children(&self, ExprId) -> Vec<ExprId>
//! Program::free_names(&self, ExprId) -> Vec<Name>             used here and bound outside
//! Program::free_variables(&self, ExprId) -> Vec<VariableId>   also through local definitions and durations
//! Program::mentions(&self, ExprId) -> Mentions                an Option<Span> for each kind
//! Program::show(&self, ExprId) -> String
//! Program::show_with(&self, ExprId, &mut dyn FnMut(Name) -> Option<String>) -> String
//! Program::show_assertion(&self, &Assertion) -> String
//! ```
//!
//! Trees are at most [`NESTING_LIMIT`] deep, which is too deep for a plain stack: recurse under `stacker`.

mod builtin;
mod declaration;
mod expr;
mod program;

pub use crate::syntax::{BinaryOperator, ChainOperator, Collection, Literal, Model, UnaryOperator};
pub use builtin::{Builtin, Import};
pub use declaration::*;
pub use expr::*;
pub use program::*;

/// The greatest depth of an expression, a pattern, a type or a nest of modules.
pub const NESTING_LIMIT: usize = 20_000;
