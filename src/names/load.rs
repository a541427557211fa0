//! Loading a script, and adding to one that is loaded.

use super::resolve::Resolver;
use super::scope::{Entity, ScopeId, Scopes};
use super::{Builtin, ExprId, Import, Name, NameIndex, Program};
use crate::diagnostic::Diagnostic;
use crate::source::Sources;
use crate::syntax::tree::Tree;
use crate::syntax::{self, Loader, Origin};

/// What a program keeps so that more can be resolved in its top-level scope.
#[derive(Clone, Debug, Default)]
pub(super) struct Environment {
    /// Kept only for the modules in it, of which later text may make instances.
    tree: Tree,
    scopes: Scopes,
    top: ScopeId,
    /// The top level as the script itself declares it. It is empty until that has loaded.
    own: ScopeId,
}

/// Parses and resolves a script. Each override is a name and an expression that replaces the constant of that name.
pub fn load(
    script: Origin,
    loader: &dyn Loader,
    overrides: &[(String, String)],
) -> (Sources, Result<Program, Vec<Diagnostic>>) {
    let (mut sources, mut program) = (Sources::default(), Program::default());
    program.environment.scopes.add(None, String::new());
    let result = program.add_script(&mut sources, script, loader, overrides);
    program.environment.own = program.environment.top;
    (sources, result.map(|()| program))
}

/// All that could be made of a script that may have errors. It may be evaluated only if it has none.
pub struct PartialProgram {
    pub sources: Sources,
    pub program: Program,
    pub index: NameIndex,
    pub errors: Vec<Diagnostic>,
    /// Whether text is missing that might declare anything. Errors of names and types cannot then be trusted.
    pub has_gaps: bool,
}

/// As [`load`], but it goes on past errors. `cursor` finds the place, if any, for [`NameIndex::alternatives`].
pub fn load_partly(
    script: Origin,
    loader: &dyn Loader,
    cursor: impl FnOnce(&Sources) -> Option<u32>,
) -> PartialProgram {
    let (mut sources, mut program, mut environment) = (Sources::default(), Program::default(), Environment::default());
    let Environment { tree, scopes, top, own } = &mut environment;
    let mut parsed = syntax::parse_partly(tree, &mut sources, script, loader);
    *top = scopes.add(None, String::new());
    *own = *top;
    let index = NameIndex { cursor: cursor(&sources), ..NameIndex::default() };
    let (index, errors) =
        Resolver::new(tree, &sources, &mut program, scopes, *top).indexed(&parsed.declarations, index);
    // A program that was cut off at a limit has ids that lead nowhere.
    let (program, index, is_cut_off) = match index {
        Some(index) => (Program { environment, ..program }, index, false),
        None => (Program::default(), NameIndex::default(), true),
    };
    parsed.errors.extend(errors.into_iter().filter(|_| !parsed.has_gaps));
    PartialProgram { sources, program, index, errors: parsed.errors, has_gaps: parsed.has_gaps || is_cut_off }
}

/// Loads a script that includes nothing. Messages call it `script.csp`.
#[cfg(test)]
pub fn load_text(text: &str) -> (Sources, Result<Program, Vec<Diagnostic>>) {
    load(Origin::Text { name: "script.csp", text }, &syntax::NoFiles, &[])
}

impl Program {
    /// Resolves an expression in the top-level scope. Messages call its text `name`. An error changes nothing.
    pub fn add_expression(&mut self, sources: &mut Sources, name: &str, text: &str) -> Result<ExprId, Vec<Diagnostic>> {
        self.extend(|program, Environment { tree, scopes, top, .. }| {
            let node = syntax::parse_expression(tree, sources, name, text)?;
            Resolver::new(tree, sources, program, scopes, *top).expression(node)
        })
    }

    /// Adds declarations, which may hide earlier ones from whatever is added after them. An error changes nothing.
    pub fn add_script(
        &mut self,
        sources: &mut Sources,
        script: Origin,
        loader: &dyn Loader,
        overrides: &[(String, String)],
    ) -> Result<(), Vec<Diagnostic>> {
        self.extend(|program, Environment { tree, scopes, top, own }| {
            let declarations = syntax::parse_script(tree, sources, script, loader)?;
            let mut replacements = Vec::new();
            for (name, text) in overrides {
                let value = syntax::parse_expression(tree, sources, &format!("-D {name}"), text)?;
                replacements.push((name.as_str(), value));
            }
            let scope = scopes.add(Some(*top), String::new());
            Resolver::new(tree, sources, program, scopes, scope).script(&declarations, &replacements, *own)?;
            *top = scope;
            Ok(())
        })
    }

    /// After a failure the environment keeps some syntax and scopes, but nothing leads to them.
    fn extend<T>(
        &mut self,
        add: impl FnOnce(&mut Program, &mut Environment) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, Vec<Diagnostic>> {
        let (extent, mut environment) = (self.extent(), std::mem::take(&mut self.environment));
        let result = add(self, &mut environment).inspect_err(|_| self.truncate(extent));
        if !environment.scopes.has_modules() {
            environment.tree = Tree::default();
        }
        self.environment = environment;
        self.mentions.take();
        result
    }

    /// What a name, which may be qualified, means at the top level.
    pub fn lookup(&self, name: &str) -> Option<Name> {
        match self.environment.scopes.find(self.environment.top, name) {
            Ok(Entity::Value(value)) => Some(value),
            Ok(Entity::Module(_)) => None,
            Err(_) => Builtin::named(name).filter(|builtin| builtin.import() == Import::None).map(Name::Builtin),
        }
    }

    /// What the script itself declares a name to be, whatever has hidden that since.
    pub(super) fn lookup_in_script(&self, name: &str) -> Option<Name> {
        let Environment { scopes, own, .. } = &self.environment;
        if let Ok(Entity::Value(value)) = scopes.find(*own, name) { Some(value) } else { None }
    }

    /// Every name that [`Program::lookup`] knows, sorted.
    pub fn names_in_scope(&self) -> Vec<String> {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name().to_owned());
        let mut names = self.environment.scopes.value_names(self.environment.top);
        names.extend(builtins);
        names.retain(|name| self.lookup(name).is_some());
        names.sort_unstable();
        names.dedup();
        names
    }
}
