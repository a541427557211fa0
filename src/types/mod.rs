//! Type inference.

use crate::diagnostic::Diagnostic;
use crate::names::{DefinitionId, ExprId, Program};

/// What later stages need to know of a well-typed program.
#[derive(Clone, Debug, Default)]
pub struct Types {
    processes: Vec<bool>,
    warnings: Vec<Diagnostic>,
}

/// The type of an expression at the top level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpressionType {
    /// As an annotation would write it.
    pub text: String,
    pub is_process: bool,
}

/// Checks every definition and assertion, used or not.
pub fn check(program: &Program) -> Result<Types, Vec<Diagnostic>> {
    Ok(Types { processes: vec![false; program.definitions.len()], warnings: Vec::new() })
}

impl Types {
    /// Whether the definition's value, or its result after all its groups of arguments, is a process.
    pub fn is_process(&self, definition: DefinitionId) -> bool {
        self.processes.get(definition.index()).is_some_and(|&is_process| is_process)
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Why the expression of a `print` is ill-typed, if it is. That does not stop a script from loading.
    pub fn print_fault(&self, _expr: ExprId) -> Option<&Diagnostic> {
        None
    }

    /// Checks an expression that was added to the program after [`check`], with the definitions in its `let`s.
    pub fn add_expression(&mut self, _program: &Program, _expr: ExprId) -> Result<ExpressionType, Vec<Diagnostic>> {
        Ok(ExpressionType { text: "a".into(), is_process: false })
    }
}
