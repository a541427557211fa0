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
use crate::names::{Builtin, DefinitionId, DefinitionKind, ExprId, Name, Program, Query};
use crate::source::Span;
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
    let (types, errors) = check_partly(program, Soundness::Whole);
    if errors.is_empty() { Ok(types) } else { Err(errors) }
}

/// Whether a program has had errors in an earlier phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Soundness {
    Whole,
    /// It holds stand-ins, which leave open the types that they would have fixed.
    Patched,
}

/// As [`check`], with the types of all that is not at fault. They are only for display, unless there is no error.
pub fn check_partly(program: &Program, soundness: Soundness) -> (Types, Vec<Diagnostic>) {
    let mut types = Types { store: TypeArena::with_primitives(), ..Types::default() };
    let mut checker = Inference::new(program, &mut types.store, &mut types.tables);
    checker.dropped_relations = soundness == Soundness::Patched;
    for group in order::groups(program) {
        checker.check_group(&group);
    }
    for query in &program.queries {
        if let Query::Assertion(assertion) = query {
            checker.check_assertion(assertion);
        }
    }
    let errors = checker.finish().map(|warnings| types.warnings = warnings).err().unwrap_or_default();
    if errors.is_empty() {
        types.check_prints(program);
    }
    types.note_processes(program);
    (types, errors)
}

fn describe_builtin(builtin: Builtin) -> String {
    let (program, mut store, mut tables) = (Program::default(), TypeArena::with_primitives(), Tables::default());
    let ty = Inference::new(&program, &mut store, &mut tables).builtin_type(builtin, Span::default());
    let relations = store.queue.take();
    display::scheme(&store, &program, ty, &relations.into_iter().collect::<Vec<_>>())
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

    /// The type of a name as an annotation would write it, if anything is known of it.
    pub fn describe(&self, program: &Program, name: Name) -> Option<String> {
        let (ty, relations) = match name {
            Name::Variable(id) => (self.tables.variables[id.index()]?, None),
            Name::Constructor(id) => (self.tables.constructors[id.index()]?, None),
            Name::Definition(id) => (self.tables.definitions[id.index()]?, self.tables.generalised.get(&id)),
            Name::Builtin(builtin) => return Some(describe_builtin(builtin)),
        };
        let is_known = self.store.form(ty) != Form::Any;
        is_known.then(|| display::scheme(&self.store, program, ty, relations.map_or(&[], Vec::as_slice)))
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
