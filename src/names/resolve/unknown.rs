//! Stand-ins for what is faulty. Each fits every use, so that a fault is reported once and not wherever it is used.
//!
//! A program that holds one is never evaluated.

use super::declare::{Pending, Undeclared};
use super::{Resolver, push};
use crate::names::scope::{Enclosing, Entity, Module};
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::Identifier;
use crate::syntax::{NameKind, Unread};

impl<'a> Resolver<'a> {
    /// A nameless definition of any type.
    pub(super) fn unknown(&mut self, span: Span) -> DefinitionId {
        let (name, kind) = ("_".to_owned(), DefinitionKind::Parameter);
        let unknown = Definition { name, span, kind, annotation: None, local: false, template: true, section: None };
        let id = DefinitionId(push(&mut self.program.definitions, unknown));
        self.unknowns.insert(id);
        id
    }

    pub(super) fn unknown_value(&mut self, span: Span) -> ExprKind {
        ExprKind::Name(Name::Definition(self.unknown(span)))
    }

    /// A constructor with any fields, which no name refers to.
    pub(super) fn unknown_constructor(&mut self, name: &Identifier) -> ConstructorId {
        let (name, span, fields) = (name.text.to_string(), name.span, Vec::new());
        let unknown =
            Constructor { name, span, datatype: None, fields, annotation: None, template: true, is_unread: true };
        ConstructorId(push(&mut self.program.constructors, unknown))
    }

    /// Declares a module that has every member.
    pub(super) fn declare_unknown_module(&mut self, name: &Identifier) {
        let module =
            Module { name: name.span, declaration: None, context: self.context, members: None, instantiated: true };
        let module = self.scopes.add_module(module);
        self.bind(name, Entity::Module(module));
    }

    /// Declares the names of faulty declarations that are of the `wanted` kinds, and that nothing else declares.
    pub(super) fn declare_unread(&mut self, tasks: &Undeclared<'a>, wanted: fn(NameKind) -> bool) {
        for (context, task) in tasks {
            if let Pending::Unread(unread) = task {
                self.declare_guesses(unread, *context, wanted);
            }
        }
    }

    pub(super) fn declare_guesses(&mut self, unread: &Unread, context: Enclosing, wanted: fn(NameKind) -> bool) {
        for (name, kind) in unread.declared.iter().filter(|name| wanted(name.1)) {
            self.within(context, |this| this.declare_guess(name, *kind));
        }
    }

    fn declare_unknown(&mut self, name: &Identifier) -> DefinitionId {
        let id = self.declare_name(name);
        self.unknowns.insert(id);
        id
    }

    fn declare_guess(&mut self, name: &Identifier, kind: NameKind) {
        match kind {
            _ if self.bound_here(&name.text).is_some() => {}
            NameKind::Value | NameKind::Function => drop(self.declare_unknown(name)),
            NameKind::Module | NameKind::Channel | NameKind::Constructor if self.context.local => {}
            NameKind::Module => self.declare_unknown_module(name),
            NameKind::Channel | NameKind::Constructor => {
                let id = self.declare_constructor(name, None);
                self.program[id].is_unread = true;
            }
            NameKind::Type => {
                let (id, set) = (self.declare_unknown(name), self.unknown_value(name.span));
                self.program[id].kind = DefinitionKind::Nametype(self.add_expr(set, name.span));
            }
        }
    }
}
