//! Symbol tables: a tree of scopes for the top level and modules, and a stack for the local names of expressions.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Name, SectionId};
use crate::source::Span;
use crate::syntax::tree::DeclarationId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScopeId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleId(usize);

/// Values and modules share one space of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entity {
    Value(Name),
    Module(ModuleId),
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub entity: Entity,
    pub span: Span,
    pub exported: bool,
}

/// The scope, the `Timed` section and the kind of block around a declaration or an expression.
#[derive(Clone, Copy, Debug, Default)]
pub struct Enclosing {
    pub scope: ScopeId,
    pub section: Option<SectionId>,
    pub exported: bool,
    /// Inside a `let`.
    pub local: bool,
    /// Inside a parameterised module that has no instance.
    pub template: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Module {
    pub name: Span,
    /// What an instance of it would copy. An instance has none.
    pub declaration: Option<DeclarationId>,
    pub context: Enclosing,
    /// A parameterised module has no members of its own. A faulty one has neither these nor a declaration.
    pub members: Option<ScopeId>,
    pub instantiated: bool,
}

#[derive(Clone, Debug)]
struct Scope {
    parent: Option<ScopeId>,
    /// `M::N::`
    qualifier: String,
    bindings: HashMap<Arc<str>, Binding>,
}

/// Why a name was not found.
pub enum LookupError<'n> {
    Unknown,
    UnknownModule(&'n str),
    /// The module, which needs an instance.
    Parameterised(&'n str),
    Private(Span),
    /// It would be a member of a module whose fault has been reported.
    Faulty,
    /// The module's members, and the name that is not among them.
    NoMember(ScopeId, &'n str),
}

/// The top level, every module, and each batch of declarations added later.
#[derive(Clone, Debug, Default)]
pub struct Scopes {
    scopes: Vec<Scope>,
    modules: Vec<Module>,
}

impl Scopes {
    pub fn add(&mut self, parent: Option<ScopeId>, qualifier: String) -> ScopeId {
        self.scopes.push(Scope { parent, qualifier, bindings: HashMap::new() });
        ScopeId(self.scopes.len() - 1)
    }

    pub fn add_module(&mut self, module: Module) -> ModuleId {
        self.modules.push(module);
        ModuleId(self.modules.len() - 1)
    }

    pub fn has_modules(&self) -> bool {
        !self.modules.is_empty()
    }

    pub fn module(&mut self, id: ModuleId) -> &mut Module {
        &mut self.modules[id.0]
    }

    pub fn module_name(&self, id: ModuleId) -> Span {
        self.modules[id.0].name
    }

    pub fn members(&self, id: ModuleId) -> Option<ScopeId> {
        self.modules[id.0].members
    }

    pub fn is_faulty(&self, id: ModuleId) -> bool {
        matches!(self.modules[id.0], Module { declaration: None, members: None, .. })
    }

    /// The module that a name, which may be qualified, means where only a module will do.
    pub fn find_module(&self, scope: ScopeId, name: &str) -> Option<ModuleId> {
        let found = if name.contains(':') { self.find(scope, name).ok() } else { self.nearest_module(scope, name) };
        if let Some(Entity::Module(id)) = found { Some(id) } else { None }
    }

    pub fn qualify(&self, scope: ScopeId, name: &str) -> String {
        format!("{}{name}", self.scopes[scope.0].qualifier)
    }

    /// How many modules and instances qualify the names in a scope.
    pub fn module_depth(&self, scope: ScopeId) -> usize {
        self.scopes[scope.0].qualifier.matches("::").count()
    }

    /// Returns the binding that the scope already has, if any, and then keeps that one.
    pub fn bind(&mut self, scope: ScopeId, name: &Arc<str>, binding: Binding) -> Option<Binding> {
        self.scopes[scope.0].bindings.try_insert(name.clone(), binding).err().map(|taken| *taken.entry.get())
    }

    /// Looks in this scope alone.
    pub fn get(&self, scope: ScopeId, name: &str) -> Option<Binding> {
        self.scopes[scope.0].bindings.get(name).copied()
    }

    fn chain(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[scope.0]), |scope| scope.parent.map(|parent| &self.scopes[parent.0]))
    }

    fn candidates(&self, scope: ScopeId, name: &str) -> impl Iterator<Item = Entity> {
        self.chain(scope).filter_map(move |scope| scope.bindings.get(name)).map(|binding| binding.entity)
    }

    /// Finds a name that may be qualified.
    pub fn find<'n>(&self, scope: ScopeId, name: &'n str) -> Result<Entity, LookupError<'n>> {
        let Some((mut qualifier, rest)) = name.split_once("::") else {
            return self.candidates(scope, name).next().ok_or(LookupError::Unknown);
        };
        let mut entity = self.nearest_module(scope, qualifier).ok_or(LookupError::UnknownModule(qualifier))?;
        for member in rest.split("::") {
            let Entity::Module(module) = entity else { return Err(LookupError::UnknownModule(qualifier)) };
            let why = if self.is_faulty(module) { LookupError::Faulty } else { LookupError::Parameterised(qualifier) };
            let members = self.members(module).ok_or(why)?;
            let binding = self.get(members, member).ok_or(LookupError::NoMember(members, member))?;
            if !binding.exported {
                return Err(LookupError::Private(binding.span));
            }
            (entity, qualifier) = (binding.entity, member);
        }
        Ok(entity)
    }

    /// Where only a module will do, a value of the same name does not hide it.
    fn nearest_module(&self, scope: ScopeId, name: &str) -> Option<Entity> {
        self.candidates(scope, name).find(|entity| matches!(entity, Entity::Module(_)))
    }

    /// All that a name may mean, the nearest first.
    pub fn meanings<'s>(&'s self, scope: ScopeId, name: &'s str) -> impl Iterator<Item = Entity> {
        self.find(scope, name).ok().into_iter().chain(self.candidates(scope, name).skip(1))
    }

    /// The unqualified names visible from a scope.
    pub fn visible(&self, scope: ScopeId) -> impl Iterator<Item = (&str, Entity)> {
        self.chain(scope).flat_map(|scope| &scope.bindings).map(|(name, binding)| (&**name, binding.entity))
    }

    pub fn exports(&self, scope: ScopeId) -> impl Iterator<Item = (&str, Entity)> {
        let exported = self.scopes[scope.0].bindings.iter().filter(|(_, binding)| binding.exported);
        exported.map(|(name, binding)| (&**name, binding.entity))
    }

    /// Every way to name a value from a scope, qualified names included.
    pub fn value_names(&self, scope: ScopeId) -> Vec<String> {
        let mut pending: Vec<_> = self.visible(scope).map(|(name, entity)| (name.to_owned(), entity)).collect();
        let mut names = Vec::new();
        while let Some((name, entity)) = pending.pop() {
            match entity {
                Entity::Value(_) => names.push(name),
                Entity::Module(module) => {
                    let members = self.modules[module.0].members.into_iter().flat_map(|members| self.exports(members));
                    pending.extend(members.map(|(member, entity)| (format!("{name}::{member}"), entity)));
                }
            }
        }
        names
    }
}

/// Nested bindings with lookup in constant time, however deep they go.
pub struct ScopeStack<T> {
    /// Each binding, with the position of the one that it hides.
    stack: Vec<(Arc<str>, T, Option<usize>)>,
    innermost: HashMap<Arc<str>, usize>,
}

/// A point in a [`ScopeStack`] to return to.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize);

impl<T> Default for ScopeStack<T> {
    fn default() -> Self {
        ScopeStack { stack: Vec::new(), innermost: HashMap::new() }
    }
}

impl<T: Copy> ScopeStack<T> {
    pub fn mark(&self) -> Mark {
        Mark(self.stack.len())
    }

    pub fn push(&mut self, name: Arc<str>, value: T) {
        let hidden = self.innermost.insert(name.clone(), self.stack.len());
        self.stack.push((name, value, hidden));
    }

    pub fn get(&self, name: &str) -> Option<T> {
        self.get_since(Mark(0), name)
    }

    pub fn get_since(&self, mark: Mark, name: &str) -> Option<T> {
        self.innermost.get(name).filter(|&&index| index >= mark.0).map(|&index| self.stack[index].1)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.innermost.keys().map(|name| &**name)
    }

    pub fn restore(&mut self, mark: Mark) {
        for (name, _, hidden) in self.stack.drain(mark.0..).rev() {
            match hidden {
                Some(index) => self.innermost.insert(name, index),
                None => self.innermost.remove(&name),
            };
        }
    }
}
