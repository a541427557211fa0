//! The first pass over a scope, which gives an id to everything that it declares.

use super::{Resolver, push};
use crate::diagnostic::Diagnostic;
use crate::names::scope::{Enclosing, Entity, ScopeId};
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::{self, AstId, AstKind, DeclarationId, DeclarationKind, Identifier, Variant};
use crate::syntax::{NameKind, Unread};

/// Work that must wait until every name is known.
pub(super) enum Pending<'a> {
    /// Becomes `Value` or `Pattern`, once it is known which names are constructors.
    Binding(AstId, RightSide),
    Value(DefinitionId, RightSide),
    Pattern(DefinitionId, PatternId, RightSide),
    Function(DefinitionId, Vec<(&'a tree::AstClause, Span)>),
    Fields(Vec<ConstructorId>, &'a [AstId]),
    Subtype(DefinitionId, &'a [Variant]),
    Nametype(DefinitionId, AstId),
    Annotation(&'a [Identifier], &'a tree::AstScheme, Span),
    Tock(SectionId),
    Query(DeclarationId),
    Unread(&'a Unread),
}

/// The right side of a binding.
#[derive(Clone, Copy)]
pub(super) enum RightSide {
    /// An instance's argument is written in another place than the parameter that it is bound to.
    Written(AstId, Enclosing),
    /// A parameter of a module that has no instance.
    Unknown(Span),
}

pub(super) type Undeclared<'a> = Vec<(Enclosing, Pending<'a>)>;

impl<'a> Resolver<'a> {
    pub(super) fn declare_all(&mut self, declarations: &[DeclarationId], tasks: &mut Undeclared<'a>) {
        let (tree, sources) = (self.tree, self.sources);
        let clause = |id: DeclarationId| match &tree[id].kind {
            DeclarationKind::Clause(clause) => Some((clause, tree[id].span)),
            _ => None,
        };
        let same_function = |&first: &DeclarationId, &second: &DeclarationId| {
            clause(first).zip(clause(second)).is_some_and(|(first, second)| {
                first.0.name.text == second.0.name.text && sources.file_index(first.1) == sources.file_index(second.1)
            })
        };
        // These may stand between the clauses of a function.
        let is_aside =
            |id: &DeclarationId| matches!(tree[*id].kind, DeclarationKind::Annotation(..) | DeclarationKind::Unread(_));
        let (asides, others): (Vec<_>, Vec<_>) = declarations.iter().copied().partition(is_aside);
        for &id in &asides {
            if let DeclarationKind::Unread(unread) = &tree[id].kind {
                self.declare_guesses(unread, self.context, |kind| kind == NameKind::Module);
            }
        }
        for run in others.chunk_by(same_function).chain(asides.chunks(1)) {
            let clauses = run.iter().filter_map(|&id| clause(id)).collect();
            let task = self.nested(tree[run[0]].span, |this| this.declare(run[0], clauses, tasks)).flatten();
            tasks.extend(task.map(|task| (self.context, task)));
        }
    }

    /// If the declaration is a clause, `clauses` are all those of its function.
    fn declare(
        &mut self,
        id: DeclarationId,
        clauses: Vec<(&'a tree::AstClause, Span)>,
        tasks: &mut Undeclared<'a>,
    ) -> Option<Pending<'a>> {
        let declaration = &self.tree[id];
        match &declaration.kind {
            DeclarationKind::Binding(pattern, value) => {
                return Some(Pending::Binding(*pattern, RightSide::Written(*value, self.context)));
            }
            DeclarationKind::Clause(first) => return Some(Pending::Function(self.declare_name(&first.name), clauses)),
            DeclarationKind::Annotation(names, scheme) => {
                return Some(Pending::Annotation(names, scheme, declaration.span));
            }
            DeclarationKind::Channels(names, fields) => {
                let channels = names.iter().map(|name| self.declare_constructor(name, None));
                return Some(Pending::Fields(channels.collect(), fields));
            }
            DeclarationKind::Subtype(name, variants) => {
                return Some(Pending::Subtype(self.declare_type(name), variants));
            }
            DeclarationKind::Nametype(name, set) => return Some(Pending::Nametype(self.declare_type(name), *set)),
            DeclarationKind::Assertion(_) | DeclarationKind::Print(..) => return Some(Pending::Query(id)),
            DeclarationKind::Unread(unread) => return Some(Pending::Unread(unread)),
            DeclarationKind::Datatype(name, variants) => self.declare_datatype(name, variants, tasks),
            DeclarationKind::Import(names) => names.iter().for_each(|name| self.import(name)),
            DeclarationKind::Module(module) => self.declare_module(id, module, tasks),
            DeclarationKind::Instance { name, module, arguments } => {
                self.declare_instance(id, name, module, arguments, tasks);
            }
            DeclarationKind::Timed { word, duration, body } => self.declare_section(*word, *duration, body, tasks),
        }
        None
    }

    /// Adds a definition whose kind is filled in by the second pass.
    pub(super) fn add_definition(&mut self, name: &str, span: Span) -> DefinitionId {
        let Enclosing { local, template, section, scope, .. } = self.context;
        let name = if local { name.to_owned() } else { self.scopes.qualify(scope, name) };
        self.spend(DECLARATION_COST + name.len() / BYTES_PER_PART, span);
        let kind = DefinitionKind::Parameter;
        let definition = Definition { name, span, kind, annotation: None, local, template, section };
        DefinitionId(push(&mut self.program.definitions, definition))
    }

    pub(super) fn declare_name(&mut self, name: &Identifier) -> DefinitionId {
        let id = self.add_definition(&name.text, name.span);
        self.bind(name, Entity::Value(Name::Definition(id)));
        id
    }

    /// Annotations are resolved before any right side, and must already see that this names a type.
    fn declare_type(&mut self, name: &Identifier) -> DefinitionId {
        let id = self.declare_name(name);
        self.program[id].kind = DefinitionKind::Subtype(Vec::new());
        id
    }

    pub(super) fn declare_constructor(&mut self, name: &Identifier, datatype: Option<DefinitionId>) -> ConstructorId {
        if name.is_qualified() {
            self.fail(name.span, format!("a qualified name such as `{}` cannot be declared", name.text));
        }
        let constructor = Constructor {
            name: self.scopes.qualify(self.context.scope, &name.text),
            span: name.span,
            datatype,
            fields: Vec::new(),
            annotation: None,
            template: self.context.template,
            is_unread: false,
        };
        self.spend(DECLARATION_COST + constructor.name.len() / BYTES_PER_PART, name.span);
        let id = ConstructorId(push(&mut self.program.constructors, constructor));
        self.bind(name, Entity::Value(Name::Constructor(id)));
        id
    }

    fn declare_datatype(&mut self, name: &Identifier, variants: &'a [Variant], tasks: &mut Undeclared<'a>) {
        let datatype = self.declare_name(name);
        let mut constructors = Vec::new();
        for variant in variants {
            let constructor = self.declare_constructor(&variant.name, Some(datatype));
            tasks.push((self.context, Pending::Fields(vec![constructor], &variant.fields)));
            constructors.push(constructor);
        }
        self.program[datatype].kind = DefinitionKind::Datatype(constructors);
    }

    /// Either keyword will do: which one a function needs has changed between versions of FDR.
    fn import(&mut self, name: &Identifier) {
        let importable = |builtin: &Builtin| builtin.import() != Import::None;
        if let Some(builtin) = Builtin::named(&name.text).filter(importable) {
            return self.bind(name, Entity::Value(Name::Builtin(builtin)));
        }
        let mut error = Diagnostic::error(format!("`{}` is not a transparent or external function", name.text));
        let candidates = Builtin::ALL.iter().copied().filter(importable).map(Builtin::name);
        error.notes.extend(self.suggest(&name.text, candidates));
        self.report(error.at(name.span));
    }

    fn declare_section(
        &mut self,
        word: Span,
        duration: Option<AstId>,
        body: &[DeclarationId],
        tasks: &mut Undeclared<'a>,
    ) {
        let duration = duration.map(|function| {
            let id = self.add_definition(DURATION_NAME, self.tree[function].span);
            tasks.push((self.context, Pending::Value(id, RightSide::Written(function, self.context))));
            id
        });
        // The `Tock` task fills the channel in.
        let section = Section { duration, tock: ConstructorId(u32::MAX), span: word };
        let section = SectionId(push(&mut self.program.sections, section));
        tasks.push((self.context, Pending::Tock(section)));
        self.within(Enclosing { section: Some(section), ..self.context }, |this| this.declare_all(body, tasks));
    }

    /// Declares the variables of pattern bindings, now that the constructors are known.
    pub(super) fn declare_bindings(&mut self, tasks: Undeclared<'a>) -> Undeclared<'a> {
        self.declare_unread(&tasks, |kind| matches!(kind, NameKind::Channel | NameKind::Constructor));
        let convert = |(context, task)| match task {
            Pending::Binding(pattern, source) => {
                (context, self.within(context, |this| this.declare_binding(pattern, source)))
            }
            other => (context, other),
        };
        let tasks = tasks.into_iter().map(convert).collect();
        self.declare_unread(&tasks, |_| true);
        tasks
    }

    fn declare_binding(&mut self, node: AstId, source: RightSide) -> Pending<'a> {
        let tree::Ast { kind, span, .. } = &self.tree[node];
        if let AstKind::Name(name) = kind
            && !name.is_qualified()
            && (self.find_constructor(&name.text).is_none() || self.bound_here(&name.text).is_some())
        {
            return Pending::Value(self.declare_name(name), source);
        }
        let whole = self.add_definition("_", *span);
        let mut variables = Vec::new();
        let pattern = self.pattern(node, &mut variables);
        for (name, variable) in variables {
            let part = self.declare_name(name);
            self.program[part].kind = DefinitionKind::Part { whole, variable };
        }
        Pending::Pattern(whole, pattern, source)
    }

    /// A value that is to replace a constant of a `Timed` section is read in that section, as with `-D`.
    pub(super) fn inherit_section(&mut self, task: &mut Pending, loaded: ScopeId) {
        if let Pending::Value(id, RightSide::Written(_, context @ Enclosing { section: None, .. })) = task
            && let Ok(Entity::Value(Name::Definition(own))) = self.scopes.find(loaded, &self.program[*id].name)
        {
            context.section = self.program[own].section;
            self.program[*id].section = context.section;
        }
    }

    pub(super) fn replace(&mut self, name: &str, value: AstId, tasks: &mut Undeclared<'a>) {
        let defines = |id: DefinitionId| {
            let is_it =
                |task: &Pending| matches!(*task, Pending::Value(other, _) | Pending::Nametype(other, _) if other == id);
            tasks.iter().any(|task| is_it(&task.1))
        };
        let error = Diagnostic::error(format!("`-D {name}` names no constant of the script"));
        match self.scopes.find(self.context.scope, name) {
            Ok(Entity::Value(Name::Definition(id))) if defines(id) => drop(self.overrides.insert(id, value)),
            Ok(Entity::Value(Name::Definition(id))) if matches!(self.program[id].kind, DefinitionKind::Part { .. }) => {
                tasks.push((self.context, Pending::Value(id, RightSide::Written(value, self.context))));
            }
            Ok(Entity::Value(Name::Definition(id))) => {
                self.report(error.label(self.program[id].span, "not a constant"))
            }
            _ => {
                let suggestion = self.suggest(name, self.scopes.visible(self.context.scope).map(|entry| entry.0));
                self.report(Diagnostic { notes: suggestion.into_iter().collect(), ..error });
            }
        }
    }
}

/// What a declared name counts for against the size limit, beside its text.
const DECLARATION_COST: usize = 6;
/// How much text counts as one part.
pub(super) const BYTES_PER_PART: usize = 64;
