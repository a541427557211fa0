//! Fills in the index of names, if one is wanted.

use super::Resolver;
use crate::names::scope::Entity;
use crate::names::{Builtin, NameIndex, Referent, WrittenName};
use crate::source::Span;
use crate::syntax::names_in;
use crate::syntax::tree::Identifier;

impl Resolver<'_> {
    fn referent(&self, entity: Entity) -> Referent {
        match entity {
            Entity::Value(name) => Referent::Value(name),
            Entity::Module(id) => Referent::Module(self.scopes.module_name(id)),
        }
    }

    pub(super) fn note(&mut self, span: Span, referent: Referent) {
        if let Some(index) = &mut self.index {
            index.occurrences.push(WrittenName { span, referent });
        }
    }

    /// Notes a name with its qualifiers. Those may be known even where the name is not.
    pub(super) fn note_name(&mut self, name: &Identifier, entity: Option<Entity>) {
        if self.index.is_none() {
            return;
        }
        let mut start = name.span.start;
        for (end, _) in name.text.match_indices("::") {
            let Some(module) = self.scopes.find_module(self.context.scope, &name.text[..end]) else { return };
            let end = name.span.start + end as u32;
            self.note(Span::new(start, end), self.referent(Entity::Module(module)));
            start = end + "::".len() as u32;
        }
        if let Some(entity) = entity {
            self.note(Span::new(start, name.span.end), self.referent(entity));
        }
    }

    /// As [`Resolver::note_name`], in a place where any name in scope could stand.
    pub(super) fn note_use(&mut self, name: &Identifier, entity: Option<Entity>) {
        self.note_name(name, entity);
        self.offer_alternatives(name);
    }

    /// Notes the names in some text as if each were a use in the present scope.
    pub(super) fn note_loosely(&mut self, text: Span) {
        let names = if self.index.is_some() { names_in(self.sources, text) } else { Vec::new() };
        for (position, name) in names.iter().enumerate() {
            self.note_name(name, self.find(&name.text).ok());
            // The variables that the text has bound so far are among its earlier words.
            if self.offer_alternatives(name) && !name.is_qualified() {
                let words = names[..position].iter().filter(|word| !word.is_qualified());
                self.index
                    .as_mut()
                    .expect("it has a cursor")
                    .alternatives
                    .extend(words.map(|word| (word.text.to_string(), None)));
            }
        }
    }

    /// Notes text that cannot be resolved, with a guess at its names.
    pub(super) fn note_doubtful(&mut self, text: Span) {
        self.note_loosely(text);
        self.index.iter_mut().for_each(|index| index.doubtful.push(text));
    }

    /// Lists what is in scope if the cursor is in this name, and says whether it did.
    pub(super) fn offer_alternatives(&mut self, name: &Identifier) -> bool {
        let Some(NameIndex { cursor: Some(cursor), .. }) = self.index else { return false };
        if !name.span.contains(cursor) {
            return false;
        }
        let found = match name.text[..(cursor - name.span.start) as usize].rsplit_once("::") {
            Some((module, _)) => self.members(module),
            None => self.visible(),
        };
        let alternatives = found.into_iter().map(|(name, entity)| (name.to_owned(), Some(self.referent(entity))));
        let alternatives = alternatives.collect();
        self.index.as_mut().expect("it has a cursor").alternatives = alternatives;
        true
    }

    fn members(&self, module: &str) -> Vec<(&str, Entity)> {
        let members = self.scopes.find_module(self.context.scope, module).and_then(|id| self.scopes.members(id));
        members.into_iter().flat_map(|members| self.scopes.exports(members)).collect()
    }

    fn visible(&self) -> Vec<(&str, Entity)> {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        let names = self.locals.names().chain(self.scopes.visible(self.context.scope).map(|entry| entry.0));
        names.chain(builtins).filter_map(|name| Some((name, self.find(name).ok()?))).collect()
    }
}
