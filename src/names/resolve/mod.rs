//! Copies the syntax tree into a [`Program`], resolving names on the way.
//!
//! Declarations are mutually recursive, so a scope is handled in two passes: `declare` gives every name an id and leaves
//! tasks, which `define` then carries out. An instance is one more pass over its module's syntax.

mod annotation;
mod assertion;
mod declare;
mod define;
mod expression;
mod lookup;
mod module;
mod pattern;
mod process;
mod record;
mod unknown;

use std::cell::Cell;

use hashbrown::{HashMap, HashSet};

use super::scope::{Binding, Enclosing, Mark, ModuleId, ScopeId, ScopeStack, Scopes};
use super::{DefinitionId, ExprId, NESTING_LIMIT, NameIndex, Program, SIZE_LIMIT, TypeVariableId};
use crate::diagnostic::{self, Diagnostic};
use crate::limits::checkpoint;
use crate::source::{Sources, Span};
use crate::syntax::tree::{AstId, DeclarationId, Tree};

const PHASE: &str = "resolving the script's names";

/// More than are shown, because each copy of a module repeats its errors.
const ERRORS_KEPT: usize = 1000;

pub struct Resolver<'a> {
    tree: &'a Tree,
    sources: &'a Sources,
    program: &'a mut Program,
    scopes: &'a mut Scopes,
    context: Enclosing,
    locals: ScopeStack<Binding>,
    /// Where the local names that may not be bound twice begin.
    group: Mark,
    type_variables: ScopeStack<TypeVariableId>,
    overrides: HashMap<DefinitionId, AstId>,
    /// Parameterised modules that may turn out to have no instance.
    parameterised: Vec<ModuleId>,
    depth: usize,
    /// How many parts have been made, which instances can make far more than the script has characters.
    size: usize,
    errors: Vec<Diagnostic>,
    /// How many times a near name has been searched for.
    searches: Cell<usize>,
    /// The stand-ins for what is faulty.
    unknowns: HashSet<DefinitionId>,
    index: Option<NameIndex>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        tree: &'a Tree,
        sources: &'a Sources,
        program: &'a mut Program,
        scopes: &'a mut Scopes,
        scope: ScopeId,
    ) -> Self {
        Resolver {
            tree,
            sources,
            program,
            scopes,
            context: Enclosing { scope, ..Enclosing::default() },
            locals: ScopeStack::default(),
            group: Mark::default(),
            type_variables: ScopeStack::default(),
            overrides: HashMap::new(),
            parameterised: Vec::new(),
            depth: 0,
            size: 0,
            errors: Vec::new(),
            searches: Cell::new(0),
            unknowns: HashSet::new(),
            index: None,
        }
    }

    /// Each override is a `-D NAME=EXPR`. `loaded` is the top level of the script that is being added to.
    pub fn script(
        mut self,
        declarations: &[DeclarationId],
        overrides: &[(&str, AstId)],
        loaded: ScopeId,
    ) -> Result<(), Vec<Diagnostic>> {
        let mut tasks = self.declare_script(declarations);
        overrides.iter().for_each(|&(name, value)| self.replace(name, value, &mut tasks));
        tasks.iter_mut().for_each(|task| self.inherit_section(&mut task.1, loaded));
        self.define_all(tasks);
        self.finish(())
    }

    /// Resolves a script whatever its errors, and fills in `index`. That is lost if a limit on size is passed.
    pub fn indexed(mut self, declarations: &[DeclarationId], index: NameIndex) -> (Option<NameIndex>, Vec<Diagnostic>) {
        self.index = Some(index);
        let tasks = self.declare_script(declarations);
        self.define_all(tasks);
        let mut index = self.index.filter(|_| self.size <= SIZE_LIMIT);
        index.iter_mut().for_each(|index| index.complete(&self.tree.repeats));
        (index, diagnostic::in_order(self.errors))
    }

    fn declare_script(&mut self, declarations: &[DeclarationId]) -> declare::Undeclared<'a> {
        let mut tasks = Vec::new();
        self.declare_all(declarations, &mut tasks);
        self.declare_templates(&mut tasks);
        self.declare_bindings(tasks)
    }

    pub fn expression(mut self, node: AstId) -> Result<ExprId, Vec<Diagnostic>> {
        let id = self.expr(node);
        self.finish(id)
    }

    fn finish<T>(self, result: T) -> Result<T, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(result) } else { Err(diagnostic::in_order(self.errors)) }
    }

    fn fail(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(message).at(span));
    }

    /// Once the size limit has cut declarations out, further errors would mislead.
    fn report(&mut self, error: Diagnostic) {
        if self.size <= SIZE_LIMIT && self.errors.len() < ERRORS_KEPT {
            self.errors.push(error);
        }
    }

    /// Counts `cost` against the size limit, and says whether it fitted.
    fn spend(&mut self, cost: usize, span: Span) -> bool {
        checkpoint(cost, PHASE);
        if self.size + cost > SIZE_LIMIT {
            self.fail(span, format!("the script, with its instances, has more than {SIZE_LIMIT} parts"));
        }
        self.size += cost;
        self.size <= SIZE_LIMIT
    }

    /// Takes one step down the tree, unless that would pass a limit.
    fn nested<T>(&mut self, span: Span, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == NESTING_LIMIT {
            let error = Diagnostic::error(format!("this is nested more than {NESTING_LIMIT} deep"));
            self.report(error.at(Span::new(span.start, span.start)).note("split it into several definitions"));
            self.size = SIZE_LIMIT + 1;
        }
        if !self.spend(1, span) {
            return None;
        }
        self.depth += 1;
        let result = crate::stack::with_stack(|| step(self));
        self.depth -= 1;
        Some(result)
    }

    /// Runs `step` with a fresh group of local names, which ends with it.
    fn scoped<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.locals.mark();
        let outer = std::mem::replace(&mut self.group, mark);
        let result = step(self);
        self.locals.restore(mark);
        self.group = outer;
        result
    }

    fn within<T>(&mut self, context: Enclosing, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = step(self);
        self.context = outer;
        result
    }
}

/// Appends to an arena and gives the index.
fn push<T>(arena: &mut Vec<T>, item: T) -> u32 {
    arena.push(item);
    arena.len() as u32 - 1
}
