//! Binding and finding names, and what to say when that fails.

use super::Resolver;
use crate::diagnostic::{Diagnostic, ERROR_LIMIT};
use crate::names::scope::{Binding, Entity, LookupError};
use crate::names::{Builtin, ConstructorId, Import, Name};
use crate::source::Span;
use crate::syntax::tree::Identifier;

impl Resolver<'_> {
    /// Binds a name in the scope whose declarations are being read.
    pub(super) fn bind(&mut self, name: &Identifier, entity: Entity) {
        let binding = Binding { entity, span: name.span, exported: self.context.exported };
        if self.context.local {
            return self.bind_local(name, binding);
        }
        self.note_name(name, Some(entity));
        if let Some(earlier) = self.scopes.bind(self.context.scope, &name.text, binding) {
            self.report_clash(name, entity, earlier);
        }
    }

    pub(super) fn bind_local(&mut self, name: &Identifier, binding: Binding) {
        self.note_name(name, Some(binding.entity));
        match self.locals.get_since(self.group, &name.text) {
            Some(earlier) => self.report_clash(name, binding.entity, earlier),
            None => self.locals.push(name.text.clone(), binding),
        }
    }

    /// What the scope whose declarations are being read has itself bound to a name.
    pub(super) fn bound_here(&self, name: &str) -> Option<Binding> {
        if self.context.local {
            self.locals.get_since(self.group, name)
        } else {
            self.scopes.get(self.context.scope, name)
        }
    }

    fn report_clash(&mut self, name: &Identifier, entity: Entity, other: Binding) {
        let verb = match entity {
            // Files that are included together often import the same function.
            Entity::Value(Name::Builtin(_)) if entity == other.entity => return,
            Entity::Value(Name::Variable(_)) => "bound",
            _ => "defined",
        };
        let (first, second) = (name.span.min(other.span), name.span.max(other.span));
        let mut error = Diagnostic::error(format!("`{}` is {verb} twice", name.text)).at(second);
        error = error.label(first, format!("first {verb} here"));
        if [first, second].iter().all(|&span| self.is_followed_by_arguments(span)) {
            error = error.note("the clauses of a function must stand together, in one file");
        }
        self.report(error);
    }

    fn is_followed_by_arguments(&self, span: Span) -> bool {
        let file = self.sources.file(span);
        file.text()[file.range(span).end..].starts_with('(')
    }

    pub(super) fn find<'n>(&self, name: &'n str) -> Result<Entity, LookupError<'n>> {
        if let Some(binding) = self.locals.get(name) {
            return Ok(binding.entity);
        }
        self.scopes.find(self.context.scope, name).or_else(|miss| {
            let builtin = Builtin::named(name).filter(|&builtin| self.is_always_in_scope(builtin));
            builtin.map(|builtin| Entity::Value(Name::Builtin(builtin))).ok_or(miss)
        })
    }

    fn is_always_in_scope(&self, builtin: Builtin) -> bool {
        builtin.import() == Import::None && (builtin != Builtin::TimedPriority || self.context.section.is_some())
    }

    pub(super) fn find_constructor(&self, name: &str) -> Option<ConstructorId> {
        match self.find(name) {
            Ok(Entity::Value(Name::Constructor(id))) => Some(id),
            _ => None,
        }
    }

    /// The value that a name stands for. If there is none, that is reported.
    pub(super) fn value(&mut self, name: &Identifier) -> Option<Name> {
        let found = self.find(&name.text);
        self.note_use(name, found.as_ref().ok().copied());
        match found {
            Ok(Entity::Value(value)) => return Some(value),
            Ok(Entity::Module(_)) => self.fail(name.span, format!("`{}` is a module, not a value", name.text)),
            Err(miss) => self.report_miss(name, miss),
        }
        None
    }

    pub(super) fn constructor(&mut self, name: &Identifier) -> Option<ConstructorId> {
        match self.value(name)? {
            Name::Constructor(id) => return Some(id),
            _ => self.fail(name.span, format!("`{}` is not a constructor or a channel", name.text)),
        }
        None
    }

    pub(super) fn report_miss(&mut self, name: &Identifier, miss: LookupError) {
        let text = &*name.text;
        let error = |message: String| Diagnostic::error(message).at(name.span);
        let error = match miss {
            LookupError::Faulty => return,
            LookupError::Unknown => {
                let mut error = error(format!("`{text}` is not defined"));
                error.notes.extend(self.advice(text));
                error
            }
            LookupError::UnknownModule(module) => {
                let error = error(format!("`{module}` is not a module"));
                error.note("a type annotation needs a space beside its `::`")
            }
            LookupError::Parameterised(module) => error(format!("the module `{module}` has parameters"))
                .note(format!("reach its members through `instance Name = {module}(...)`")),
            LookupError::Private(span) => {
                error(format!("`{text}` is private to its module")).label(span, "before `exports`")
            }
            LookupError::NoMember(members, member) => {
                let mut error = error(format!("`{text}` is not defined"));
                error.notes.extend(self.suggest(member, self.scopes.exports(members).map(|export| export.0)));
                error
            }
        };
        self.report(error);
    }

    fn advice(&self, name: &str) -> Option<String> {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        let declared = self.scopes.visible(self.context.scope).map(|entry| entry.0);
        match Builtin::named(name).map(Builtin::import) {
            Some(Import::Transparent) => Some(format!("add `transparent {name}` to the script")),
            Some(Import::External) => Some(format!("add `external {name}` to the script")),
            Some(Import::None) => Some("it is in scope only inside a `Timed` section".to_owned()),
            None if name == "tock" => Some("add `channel tock` to the script".to_owned()),
            None => self.suggest(name, self.locals.names().chain(declared).chain(builtins)),
        }
    }

    /// Proposes the nearest candidate, if one is near. Each search reads them all, so only the first errors get one.
    pub(super) fn suggest<'c>(&self, name: &str, candidates: impl Iterator<Item = &'c str>) -> Option<String> {
        const LONGEST: usize = 100;
        if self.searches.replace(self.searches.get() + 1) > ERROR_LIMIT || name.len() > LONGEST {
            return None;
        }
        let tolerance = name.len() / 3;
        let distance = |other: &str| strsim::osa_distance(&name.to_ascii_lowercase(), &other.to_ascii_lowercase());
        let candidates = candidates.inspect(|_| crate::limits::checkpoint(1, super::PHASE));
        let close = candidates.filter(|other| other.len().abs_diff(name.len()) <= tolerance);
        let (distance, _, nearest) =
            close.map(|other| (distance(other), strsim::osa_distance(name, other), other)).min()?;
        (distance <= tolerance).then(|| format!("did you mean `{nearest}`?"))
    }
}
