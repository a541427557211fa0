//! Definitions, channels and datatypes, one recursive group at a time.

use super::checker::Inference;
use super::dots::{TypedPart, TypedParts};
use super::message::Reason;
use super::order::TopLevel;
use super::scheme::Unsolved;
use super::store::{Form, Ty, Tys};
use crate::diagnostic::Diagnostic;
use crate::names::{
    Clause, Constraint, ConstructorId, DefinitionId, DefinitionKind, ExprId, ExprKind, Name, SubtypeClause,
};
use crate::source::Span;
use crate::stack::with_stack;

impl Inference<'_> {
    pub fn check_group(&mut self, group: &[TopLevel]) {
        let program = self.program;
        let (mut definitions, mut constructors) = (Vec::new(), Vec::new());
        for &declaration in group {
            match declaration {
                TopLevel::Definition(id) => definitions.push(id),
                TopLevel::Channel(id) => constructors.push(id),
            }
        }
        definitions.sort_by_key(|&id| program[id].span);
        let span = definitions.first().map_or_else(|| program[constructors[0]].span, |&id| program[id].span);
        let errors_before = self.error_count;

        for &id in &constructors {
            self.declare_constructor(id, Ty::EVENT);
        }
        for &id in &definitions {
            if let DefinitionKind::Datatype(members) = &program[id].kind {
                self.declare_datatype(id, members);
                constructors.extend(members);
            }
        }
        definitions.iter().for_each(|&id| self.declare(id));
        constructors.iter().for_each(|&id| self.check_constructor(id));
        definitions.iter().for_each(|&id| self.check_definition(id));

        let unsolved = self.close(span);
        let is_certain = !self.dropped_relations && self.error_count == 0 && !unsolved.may_need_a_guess(self.store);
        constructors.iter().for_each(|&id| self.close_constructor(id, is_certain));
        let faulty = self.error_count > errors_before;
        definitions.iter().for_each(|&id| self.generalise(id, &unsolved, faulty));
        // Each use of a definition tries the relations again, but the use of a constructor does not.
        if !constructors.is_empty() {
            unsolved.abandon(self.store);
        }
        self.note_exhaustion(span);
    }

    pub fn check_local(&mut self, definitions: &[DefinitionId]) {
        definitions.iter().for_each(|&id| self.declare(id));
        definitions.iter().for_each(|&id| self.check_definition(id));
    }

    /// A faulty definition is given a type that fits every use, so that its users are not blamed for it.
    fn generalise(&mut self, id: DefinitionId, unsolved: &Unsolved, faulty: bool) {
        if faulty && !matches!(self.program[id].kind, DefinitionKind::Datatype(_)) {
            self.tables.definitions[id.index()] = Some(Ty::ANY);
        }
        let ty = self.definition_type(id);
        let (relations, all) = unsolved.relevant_to(self.store, ty);
        if !all {
            self.note_dropped_relations(self.program[id].span);
        }
        self.tables.generalised.insert(id, relations);
    }

    fn declare_datatype(&mut self, id: DefinitionId, constructors: &[ConstructorId]) {
        let datatype = self.store.make(Form::Datatype(id), &[]);
        self.tables.definitions[id.index()] = Some(self.store.make(Form::Set, &[datatype]));
        let fields = constructors.iter().filter_map(|&id| self.declare_constructor(id, datatype)).collect();
        self.store.datatype_fields.insert(id, fields);
    }

    /// Gives the variable that stands for the fields, if there are any.
    fn declare_constructor(&mut self, id: ConstructorId, result: Ty) -> Option<Ty> {
        let fields = (!self.program[id].fields.is_empty()).then(|| self.store.variable());
        let ty = fields.map_or(result, |fields| self.store.make(Form::Partial, &[fields, result]));
        self.tables.constructors[id.index()] = Some(if self.program[id].is_unread { Ty::ANY } else { ty });
        fields
    }

    fn check_constructor(&mut self, id: ConstructorId) {
        let constructor = &self.program[id];
        let ty = self.name_type(Name::Constructor(id), constructor.span);
        if let Some(&declared) = self.store.children(ty).first() {
            let fields = self.member_types(&constructor.fields);
            for field in &fields {
                self.require(Constraint::Complete, field.ty, field.span);
                if constructor.datatype.is_none() {
                    self.require(Constraint::Eq, field.ty, field.span);
                }
            }
            let span = fields[0].span.to(fields[fields.len() - 1].span);
            let found = self.dot(fields, span);
            self.expect(declared, found, span, Reason::Uses);
        }
        if let Some(scheme) = &constructor.annotation {
            let annotated = self.annotation_for_body(scheme);
            self.expect(annotated, ty, constructor.span, Reason::Annotation(scheme.span));
        }
    }

    /// A constructor is never polymorphic, so any variable left in its type becomes `Any`: an error if `is_certain`.
    fn close_constructor(&mut self, id: ConstructorId, is_certain: bool) {
        let constructor = &self.program[id];
        let ty = self.name_type(Name::Constructor(id), constructor.span);
        let open = self.store.free_variables([ty]);
        if !open.is_empty() && is_certain && !constructor.template {
            self.report(|checker| {
                Diagnostic::error(format!("the fields of `{}` have no definite type", constructor.name))
                    .label(constructor.span, format!("this has type `{}`", checker.show(ty)))
                    .note("an empty set does not show what its members would be: annotate it, as in `S :: {Int}`")
            });
        }
        open.into_iter().for_each(|variable| self.store.abandon(variable));
    }

    /// Gives a definition the type that its annotation and parameters imply, for uses that are checked before its body.
    fn declare(&mut self, id: DefinitionId) {
        let definition = &self.program[id];
        let (ty, span) = (self.definition_type(id), definition.span);
        let reason = self.reason_for(id);
        if let Some(scheme) = &definition.annotation {
            let annotated = self.annotation_for_body(scheme);
            self.expect(annotated, ty, span, reason);
        }
        let outline = match &definition.kind {
            DefinitionKind::Function(clauses) => {
                let result = self.store.variable();
                clauses[0].groups.iter().rev().fold(result, |result, group| {
                    let parameters = self.store.variables(group.len());
                    self.store.function(&parameters, result)
                })
            }
            DefinitionKind::Part { whole, variable } if self.tables.generalised.contains_key(whole) => {
                let (whole_type, ty) = (self.definition_type(*whole), self.variable_type(*variable));
                if self.store.form(whole_type) == Form::Any { Ty::ANY } else { self.instance(*whole, ty, span) }
            }
            DefinitionKind::Part { variable, .. } => self.variable_type(*variable),
            DefinitionKind::Parameter => Ty::ANY,
            _ if self.durations.contains(&id) => self.store.function(&[Ty::EVENT], Ty::INT),
            _ => return,
        };
        if !self.expect(ty, outline, span, reason) {
            self.tables.definitions[id.index()] = Some(outline);
        }
    }

    fn reason_for(&self, id: DefinitionId) -> Reason {
        match &self.program[id].annotation {
            Some(scheme) => Reason::Annotation(scheme.span),
            None if self.durations.contains(&id) => {
                Reason::Rule("a `Timed` section needs the time that each event takes")
            }
            None => Reason::Uses,
        }
    }

    fn check_definition(&mut self, id: DefinitionId) {
        let definition = &self.program[id];
        let (ty, reason) = (self.definition_type(id), self.reason_for(id));
        let members = match &definition.kind {
            DefinitionKind::Value(expr) => return self.check(*expr, ty, reason),
            DefinitionKind::Function(clauses) => return self.check_clauses(clauses, ty, reason),
            DefinitionKind::Pattern(pattern, expr) => {
                self.check(*expr, ty, reason);
                return self.check_parameter(*pattern, ty, Reason::Matched(self.program[*expr].span));
            }
            DefinitionKind::Subtype(clauses) => self.subtype_members(clauses),
            DefinitionKind::Nametype(expr) => {
                let members = self.member_type(*expr);
                self.require(Constraint::Complete, members, self.program[*expr].span);
                members
            }
            DefinitionKind::Part { .. } | DefinitionKind::Datatype(_) | DefinitionKind::Parameter => return,
        };
        let set = self.store.make(Form::Set, &[members]);
        self.expect(ty, set, definition.span, reason);
    }

    fn check_clauses(&mut self, clauses: &[Clause], function: Ty, mut reason: Reason) {
        for clause in clauses {
            let mut ty = function;
            for group in &clause.groups {
                let signature = self.store.children(ty);
                let at = |index: usize| signature.get(index).copied().unwrap_or(Ty::ANY);
                for (index, &pattern) in group.iter().enumerate() {
                    self.check_parameter(pattern, at(index), reason);
                }
                ty = at(group.len());
            }
            self.check(clause.body, ty, reason);
            if matches!(reason, Reason::Uses) {
                reason = Reason::Like(clause.span, "the first clause");
            }
        }
    }

    fn subtype_members(&mut self, clauses: &[SubtypeClause]) -> Ty {
        let datatype = self.store.variable();
        for clause in clauses {
            let mut parts = self.member_types(&clause.fields);
            let constructor = self.name_type(Name::Constructor(clause.constructor), clause.span);
            parts.insert(0, TypedPart::value(constructor, clause.span));
            let ty = self.dot(parts, clause.span);
            self.yields(constructor, datatype, clause.span);
            self.yields(ty, datatype, clause.span);
        }
        datatype
    }

    fn member_types(&mut self, exprs: &[ExprId]) -> TypedParts {
        exprs.iter().map(|&expr| TypedPart::value(self.member_type(expr), self.program[expr].span)).collect()
    }

    /// The type of the members of the set that a type expression denotes.
    fn member_type(&mut self, expr: ExprId) -> Ty {
        let span = self.program[expr].span;
        with_stack(|| match &self.program[expr].kind {
            ExprKind::Dot(parts) => {
                let parts = self.member_types(parts);
                self.dot(parts, span)
            }
            ExprKind::Tuple(parts) => {
                let parts: Tys = parts.iter().map(|&part| self.member_type(part)).collect();
                self.store.make(Form::Tuple, &parts)
            }
            _ => {
                let ty = self.infer(expr);
                self.product_members(ty, span)
            }
        })
    }

    /// A name may stand for a tuple or a dot of sets, which is their product too.
    fn product_members(&mut self, ty: Ty, span: Span) -> Ty {
        let form = self.store.form(ty);
        if !matches!(form, Form::Tuple | Form::Dotted) {
            return self.element_type(Form::Set, ty, span, Reason::Rule("a field is given as the set of its values"));
        }
        let factors = self.store.children(ty);
        if !self.store.spend(8 * factors.len()) {
            return Ty::ANY;
        }
        let members: Tys = with_stack(|| factors.iter().map(|&factor| self.product_members(factor, span)).collect());
        match form {
            Form::Tuple => self.store.make(form, &members),
            _ => self.dot(members.into_iter().map(|ty| TypedPart::value(ty, span)).collect(), span),
        }
    }
}
