//! The second pass over a scope, which resolves the right sides.

use super::Resolver;
use super::declare::{Source, Task, Tasks};
use crate::diagnostic::Diagnostic;
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::{self, NodeId, Variant};

impl<'a> Resolver<'a> {
    /// Bodies see the type variables of annotations, and a section looks at the fields of `tock`, so those go first.
    pub(super) fn define_all(&mut self, mut tasks: Tasks<'a>) {
        tasks.sort_by_key(|task| !matches!(task.1, Task::Annotation(..) | Task::Fields(..)));
        for (context, task) in tasks {
            self.within(context, |this| this.define(task));
        }
    }

    fn define(&mut self, task: Task<'a>) {
        match task {
            Task::Binding(..) => unreachable!("`declare_bindings` has replaced every binding"),
            Task::Value(id, source) => self.define_as(id, |this| this.value_kind(id, source)),
            Task::Pattern(id, pattern, source) => {
                self.define_as(id, |this| DefinitionKind::Pattern(pattern, this.source(source)));
            }
            Task::Function(id, clauses) => self.define_as(id, |this| DefinitionKind::Function(this.clauses(&clauses))),
            Task::Subtype(id, variants) => self.define_as(id, |this| {
                DefinitionKind::Subtype(variants.iter().filter_map(|variant| this.subtype_clause(variant)).collect())
            }),
            Task::Nametype(id, set) => {
                self.define_as(id, |this| DefinitionKind::Nametype(this.expr(this.overridden(id, set))));
            }
            Task::Fields(constructors, fields) => {
                let fields = self.exprs(fields);
                for id in constructors {
                    if self.spend(fields.len() / 16, self.program[id].span) {
                        self.program.constructors[id.index()].fields = fields.clone();
                    }
                }
            }
            Task::Annotation(names, scheme, span) => names.iter().for_each(|name| self.annotate(name, scheme, span)),
            Task::Tock(section) => self.find_tock(section),
            Task::Query(id) => self.query(id),
        }
    }

    fn define_as(&mut self, id: DefinitionId, resolve: impl FnOnce(&mut Self) -> DefinitionKind) {
        let mark = self.type_variables.mark();
        for &variable in self.program[id].annotation.iter().flat_map(|scheme| &scheme.variables) {
            self.type_variables.push(self.program[variable].name.as_str().into(), variable);
        }
        self.program.definitions[id.index()].kind = resolve(self);
        self.type_variables.restore(mark);
    }

    fn overridden(&self, id: DefinitionId, written: NodeId) -> NodeId {
        self.overrides.get(&id).copied().unwrap_or(written)
    }

    fn value_kind(&mut self, id: DefinitionId, source: Source) -> DefinitionKind {
        match source {
            Source::Written(node, context) => {
                DefinitionKind::Value(self.source(Source::Written(self.overridden(id, node), context)))
            }
            Source::Unknown(_) => DefinitionKind::Parameter,
        }
    }

    fn source(&mut self, source: Source) -> ExprId {
        match source {
            Source::Written(node, context) => self.within(context, |this| this.expr(node)),
            Source::Unknown(span) => {
                let parameter = self.add_definition("_", span);
                self.add_expr(ExprKind::Name(Name::Definition(parameter)), span)
            }
        }
    }

    fn clauses(&mut self, clauses: &[(&tree::Clause, Span)]) -> Vec<Clause> {
        let first = clauses[0].0;
        let shape = |clause: &tree::Clause| clause.groups.iter().map(Vec::len).collect::<Vec<_>>();
        if let Some(odd) = clauses.iter().find(|other| shape(other.0) != shape(first)) {
            let message = format!("the clauses of `{}` take different numbers of arguments", first.name.text);
            self.report(Diagnostic::error(message).at(odd.0.name.span).label(first.name.span, "the first clause"));
        }
        let resolve = |&(clause, span): &(&tree::Clause, Span)| {
            self.scoped(|this| {
                let groups = clause.groups.iter().map(|group| this.bind_patterns(group)).collect();
                Clause { groups, body: this.expr(clause.body), span }
            })
        };
        clauses.iter().map(resolve).collect()
    }

    fn subtype_clause(&mut self, variant: &Variant) -> Option<SubtypeClause> {
        let fields = self.exprs(&variant.fields);
        Some(SubtypeClause { constructor: self.constructor(&variant.name)?, fields, span: variant.span })
    }

    fn find_tock(&mut self, section: SectionId) {
        let is_bare_channel =
            |id: &ConstructorId| self.program[*id].datatype.is_none() && self.program[*id].fields.is_empty();
        match self.find_constructor("tock").filter(is_bare_channel) {
            Some(tock) => self.program.sections[section.index()].tock = tock,
            None => {
                let error = Diagnostic::error("a `Timed` section needs `tock` to be a channel with no fields");
                self.report(error.at(self.program[section].span).note("add `channel tock` to the script"));
            }
        }
    }
}
