//! The second pass over a scope, which resolves the right sides.

use super::Resolver;
use super::declare::{Pending, RightSide, Undeclared};
use crate::diagnostic::Diagnostic;
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::{self, AstId, Variant};

impl<'a> Resolver<'a> {
    /// Bodies see the type variables of annotations, and a section looks at the fields of `tock`, so those go first.
    pub(super) fn define_all(&mut self, mut tasks: Undeclared<'a>) {
        tasks.sort_by_key(|task| !matches!(task.1, Pending::Annotation(..) | Pending::Fields(..)));
        for (context, task) in tasks {
            self.within(context, |this| this.define(task));
        }
    }

    fn define(&mut self, task: Pending<'a>) {
        match task {
            Pending::Binding(..) => unreachable!("`declare_bindings` has replaced every binding"),
            Pending::Value(id, source) => self.define_as(id, |this| this.value_kind(id, source)),
            Pending::Pattern(id, pattern, source) => {
                self.define_as(id, |this| DefinitionKind::Pattern(pattern, this.source(source)));
            }
            Pending::Function(id, clauses) => {
                clauses[1..]
                    .iter()
                    .for_each(|clause| self.note(clause.0.name.span, Referent::Value(Name::Definition(id))));
                self.define_as(id, |this| DefinitionKind::Function(this.clauses(&clauses)))
            }
            Pending::Subtype(id, variants) => self.define_as(id, |this| {
                DefinitionKind::Subtype(variants.iter().filter_map(|variant| this.subtype_clause(variant)).collect())
            }),
            Pending::Nametype(id, set) => {
                self.define_as(id, |this| DefinitionKind::Nametype(this.expr(this.overridden(id, set))));
            }
            Pending::Fields(constructors, fields) => {
                let fields = self.exprs(fields);
                for id in constructors {
                    if self.spend(fields.len() / 16, self.program[id].span) {
                        self.program[id].fields = fields.clone();
                    }
                }
            }
            Pending::Annotation(names, scheme, span) => names.iter().for_each(|name| self.annotate(name, scheme, span)),
            Pending::Tock(section) => self.find_tock(section),
            Pending::Query(id) => self.query(id),
            Pending::Unread(unread) => unread.text.iter().for_each(|&text| self.note_doubtful(text)),
        }
    }

    fn define_as(&mut self, id: DefinitionId, resolve: impl FnOnce(&mut Self) -> DefinitionKind) {
        let mark = self.type_variables.mark();
        for &variable in self.program[id].annotation.iter().flat_map(|scheme| &scheme.variables) {
            self.type_variables.push(self.program[variable].name.as_str().into(), variable);
        }
        self.program[id].kind = resolve(self);
        self.type_variables.restore(mark);
    }

    fn overridden(&self, id: DefinitionId, written: AstId) -> AstId {
        self.overrides.get(&id).copied().unwrap_or(written)
    }

    fn value_kind(&mut self, id: DefinitionId, source: RightSide) -> DefinitionKind {
        match source {
            RightSide::Written(node, context) => {
                DefinitionKind::Value(self.source(RightSide::Written(self.overridden(id, node), context)))
            }
            RightSide::Unknown(_) => DefinitionKind::Parameter,
        }
    }

    fn source(&mut self, source: RightSide) -> ExprId {
        match source {
            RightSide::Written(node, context) => self.within(context, |this| this.expr(node)),
            RightSide::Unknown(span) => {
                let parameter = self.add_definition("_", span);
                self.add_expr(ExprKind::Name(Name::Definition(parameter)), span)
            }
        }
    }

    fn clauses(&mut self, clauses: &[(&tree::AstClause, Span)]) -> Vec<Clause> {
        let first = clauses[0].0;
        let shape = |clause: &tree::AstClause| clause.groups.iter().map(Vec::len).collect::<Vec<_>>();
        if let Some(odd) = clauses.iter().find(|other| shape(other.0) != shape(first)) {
            let message = format!("the clauses of `{}` take different numbers of arguments", first.name.text);
            self.report(Diagnostic::error(message).at(odd.0.name.span).label(first.name.span, "the first clause"));
        }
        let resolve = |&(clause, span): &(&tree::AstClause, Span)| {
            self.scoped(|this| {
                let groups = clause.groups.iter().map(|group| this.bind_patterns(group)).collect();
                Clause { groups, body: this.expr(clause.body), span }
            })
        };
        let resolved: Vec<_> = clauses.iter().map(resolve).collect();
        resolved.into_iter().filter(|clause| clause.groups.iter().map(Vec::len).eq(shape(first))).collect()
    }

    fn subtype_clause(&mut self, variant: &Variant) -> Option<SubtypeClause> {
        let fields = self.exprs(&variant.fields);
        Some(SubtypeClause { constructor: self.constructor(&variant.name)?, fields, span: variant.span })
    }

    fn find_tock(&mut self, section: SectionId) {
        match self.find_constructor("tock").filter(|&id| self.program.is_tock(id)) {
            Some(tock) => self.program[section].tock = tock,
            None => {
                let error = Diagnostic::error("a `Timed` section needs `tock` to be a channel with no fields");
                self.report(error.at(self.program[section].span).note("add `channel tock` to the script"));
            }
        }
    }
}
