//! Type inference: Hindley-Milner over groups of mutually recursive definitions, with CSP_M's classes and dots.
//!
//! As in FDR, definitions at the top level are polymorphic, and those of a `let` are not unless annotated. Dots are
//! where the two differ. FDR guesses how many fields a value of unknown type fills; here the question waits until the
//! types are known (see [`dots`]), so whatever a guess would have accepted is accepted.

mod annotation;
mod builtin;
mod checker;
mod declaration;
mod display;
mod dots;
mod expression;
mod flavours;
pub mod identities;
mod message;
mod order;
mod pattern;
mod process;
mod scheme;
mod store;
#[cfg(test)]
mod tests;
mod unify;

use foldhash::HashMap;

use crate::diagnostic::Diagnostic;
use crate::names::{DefinitionId, DefinitionKind, ExprId, Program, Query};
use checker::{Inference, Tables};
use store::{Form, Ty, TypeArena};

const PHASE: &str = "checking the script's types";

/// What later stages need to know of a well-typed program.
#[derive(Clone, Debug, Default)]
pub struct Types {
    store: TypeArena,
    tables: Tables,
    processes: Vec<bool>,
    warnings: Vec<Diagnostic>,
    print_faults: HashMap<ExprId, Diagnostic>,
}

/// The type of an expression at the top level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpressionType {
    /// As an annotation would write it.
    pub text: String,
    pub is_process: bool,
}

/// Checks every definition and assertion, used or not. The errors are in the order of the text.
pub fn check(program: &Program) -> Result<Types, Vec<Diagnostic>> {
    let mut types = Types { store: TypeArena::with_primitives(), ..Types::default() };
    let mut checker = Inference::new(program, &mut types.store, &mut types.tables);
    for group in order::groups(program) {
        checker.check_group(&group);
    }
    for query in &program.queries {
        if let Query::Assertion(assertion) = query {
            checker.check_assertion(assertion);
        }
    }
    types.warnings = checker.finish()?;
    types.check_prints(program);
    types.note_processes(program);
    Ok(types)
}

impl Types {
    /// Whether the definition's value, or its result after all its groups of arguments, is a process whatever the
    /// arguments are.
    pub fn is_process(&self, definition: DefinitionId) -> bool {
        self.processes.get(definition.index()).is_some_and(|&is_process| is_process)
    }

    /// Whether the definition is a set of events, or of the values of a datatype.
    pub fn is_set_of_constructed(&self, definition: DefinitionId) -> bool {
        let set = self.tables.definitions[definition.index()].filter(|&ty| self.store.form(ty) == Form::Set);
        set.is_some_and(|set| matches!(self.store.form(self.store.children(set)[0]), Form::Event | Form::Datatype(_)))
    }

    /// Faults that FDR4 would refuse, and that need not stop the script from loading.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Why the expression of a `print` is ill-typed, if it is. That does not stop a script from loading.
    pub fn print_fault(&self, expr: ExprId) -> Option<&Diagnostic> {
        self.print_faults.get(&expr)
    }

    /// Checks an expression that was added to the program after [`check`], with the definitions in its `let`s.
    pub fn add_expression(&mut self, program: &Program, expr: ExprId) -> Result<ExpressionType, Vec<Diagnostic>> {
        let mut checker = Inference::new(program, &mut self.store, &mut self.tables);
        let (ty, relations) = checker.infer_alone(expr);
        checker.finish()?;
        self.note_processes(program);
        let text = display::scheme(&self.store, program, ty, &relations);
        Ok(ExpressionType { text, is_process: self.store.form(ty) == Form::Proc })
    }

    fn check_prints(&mut self, program: &Program) {
        let mut checker = Inference::new(program, &mut self.store, &mut self.tables);
        for query in &program.queries {
            if let Query::Print(print) = query
                && let Ok(expr) = print.expr
            {
                checker.infer_alone(expr);
                if let Err(mut errors) = checker.finish() {
                    self.print_faults.insert(expr, errors.swap_remove(0));
                }
            }
        }
    }

    fn note_processes(&mut self, program: &Program) {
        let is_process = |id: DefinitionId| {
            let groups = match &program[id].kind {
                DefinitionKind::Function(clauses) => clauses[0].groups.len(),
                _ => 0,
            };
            let result = self.tables.definitions[id.index()].and_then(|ty| self.result_after(groups, ty));
            result.is_some_and(|ty| self.store.form(ty) == Form::Proc)
        };
        self.processes = program.definition_ids().map(is_process).collect();
    }

    fn result_after(&self, groups: usize, function: Ty) -> Option<Ty> {
        (0..groups).try_fold(function, |ty, _| self.store.children(ty).last().copied())
    }
}
