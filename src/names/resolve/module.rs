//! Modules and instances, which are flattened into the program.

use super::Resolver;
use super::declare::{BYTES_PER_PART, Pending, RightSide, Undeclared};
use crate::diagnostic::Diagnostic;
use crate::names::scope::{Enclosing, Entity, Module, ModuleId, ScopeId};
use crate::syntax::tree::{self, AstId, DeclarationId, DeclarationKind, Identifier};

/// A name is looked up through each enclosing module in turn, so their number is kept small.
const MODULE_DEPTH_LIMIT: usize = 100;

/// What a scope counts for against the size limit, beside its members.
const COPY_COST: usize = 80;

impl<'a> Resolver<'a> {
    pub(super) fn declare_module(
        &mut self,
        id: DeclarationId,
        syntax: &'a tree::AstModule,
        tasks: &mut Undeclared<'a>,
    ) {
        let context = self.context;
        let module = self.scopes.add_module(Module {
            name: syntax.name.span,
            declaration: Some(id),
            context,
            members: None,
            instantiated: false,
        });
        self.bind(&syntax.name, Entity::Module(module));
        if syntax.parameters.is_empty() {
            self.scopes.module(module).members = Some(self.copy(syntax, &syntax.name, context, Vec::new(), tasks));
        } else {
            self.parameterised.push(module);
        }
    }

    pub(super) fn declare_instance(
        &mut self,
        id: DeclarationId,
        name: &Identifier,
        target: &Identifier,
        arguments: &[AstId],
        tasks: &mut Undeclared<'a>,
    ) {
        let Some((module, syntax)) = self.module_to_copy(id, target) else { return self.abandon_instance(id, name) };
        let (needed, given) = (syntax.parameters.len(), arguments.len());
        if needed != given {
            let plural = if needed == 1 { "" } else { "s" };
            let message = format!("the module `{}` takes {needed} argument{plural}, not {given}", target.text);
            self.report(Diagnostic::error(message).at(self.tree[id].span).label(syntax.name.span, "declared here"));
            return self.abandon_instance(id, name);
        }
        let original = self.scopes.module(module);
        original.instantiated |= !self.context.template;
        let context = Enclosing { template: self.context.template, ..original.context };
        let arguments = arguments.iter().map(|&argument| RightSide::Written(argument, self.context)).collect();
        let members = Some(self.copy(syntax, name, context, arguments, tasks));
        let instance =
            self.scopes.add_module(Module { name: name.span, declaration: None, context, members, instantiated: true });
        self.bind(name, Entity::Module(instance));
    }

    fn abandon_instance(&mut self, id: DeclarationId, name: &Identifier) {
        self.declare_unknown_module(name);
        self.note_doubtful(self.tree[id].span);
    }

    /// A module must end before its instance begins, which also rules out a module that contains a copy of itself.
    fn module_to_copy(
        &mut self,
        instance: DeclarationId,
        name: &Identifier,
    ) -> Option<(ModuleId, &'a tree::AstModule)> {
        let found = self.scopes.find_module(self.context.scope, &name.text);
        self.note_use(name, found.map(Entity::Module));
        match self.scopes.find(self.context.scope, &name.text) {
            Err(miss) if name.is_qualified() => {
                self.report_miss(name, miss);
                return None;
            }
            _ if found.is_some_and(|module| self.scopes.is_faulty(module)) => return None,
            _ => {}
        }
        if let Some(module) = found
            && let Some(declaration) = self.scopes.module(module).declaration.filter(|&module| module < instance)
        {
            return Some((module, self.module_syntax(declaration)));
        }
        self.fail(name.span, format!("`{}` is not a module declared before this instance", name.text));
        None
    }

    fn module_syntax(&self, id: DeclarationId) -> &'a tree::AstModule {
        match &self.tree[id].kind {
            DeclarationKind::Module(module) => module,
            _ => unreachable!("only the declaration of a module is recorded as one"),
        }
    }

    /// Makes a copy of each parameterised module that has none yet, so that its faults are still found.
    pub(super) fn declare_templates(&mut self, tasks: &mut Undeclared<'a>) {
        while let Some(id) = self.parameterised.pop() {
            let Module { declaration: Some(declaration), context, instantiated: false, .. } = *self.scopes.module(id)
            else {
                continue;
            };
            let syntax = self.module_syntax(declaration);
            let arguments = syntax.parameters.iter().map(|&node| RightSide::Unknown(self.tree[node].span)).collect();
            let context = Enclosing { template: true, ..context };
            self.within(context, |this| this.copy(syntax, &syntax.name, context, arguments, tasks));
        }
    }

    /// Declares a module's members afresh, qualified by `name`. `around` is where the module is written.
    fn copy(
        &mut self,
        syntax: &'a tree::AstModule,
        name: &Identifier,
        around: Enclosing,
        arguments: Vec<RightSide>,
        tasks: &mut Undeclared<'a>,
    ) -> ScopeId {
        let qualifier = self.scopes.qualify(self.context.scope, &name.text) + "::";
        self.spend(COPY_COST + qualifier.len() / BYTES_PER_PART, name.span);
        let scope = self.scopes.add(Some(around.scope), qualifier);
        if self.scopes.module_depth(scope) > MODULE_DEPTH_LIMIT {
            self.fail(name.span, format!("modules and instances may nest at most {MODULE_DEPTH_LIMIT} deep"));
            return scope;
        }
        let private = Enclosing { scope, exported: false, ..around };
        let parameters = syntax.parameters.iter().zip(arguments);
        let outside_sections = Enclosing { section: None, ..private };
        tasks.extend(parameters.map(|(&pattern, source)| (outside_sections, Pending::Binding(pattern, source))));
        self.within(private, |this| this.declare_all(&syntax.private, tasks));
        self.within(Enclosing { exported: true, ..private }, |this| this.declare_all(&syntax.public, tasks));
        scope
    }
}
