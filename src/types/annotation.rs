//! The types that annotations write.

use foldhash::HashMap;

use super::checker::Checker;
use super::dots::{Part, Parts};
use super::message::Reason;
use super::store::{Form, Ty, Tys, deeper};
use crate::diagnostic::Diagnostic;
use crate::names::{Scheme, Type, TypeId, TypeVariableId};
use crate::source::Span;

/// One reading of an annotation: what its own variables stand for, and where faults are reported.
struct Reading {
    variables: HashMap<TypeVariableId, Ty>,
    span: Span,
    /// Whether this is the one reading made for the annotated definition itself.
    is_definition: bool,
}

impl Checker<'_> {
    /// The annotated type with fresh variables, for a use at `span`.
    pub fn annotation_for_use(&mut self, scheme: &Scheme, span: Span) -> Ty {
        let variables = scheme.variables.iter().map(|&id| (id, self.store.variable())).collect();
        self.read_scheme(scheme, &Reading { variables, span, is_definition: false })
    }

    /// The annotated type with rigid variables, for the definition itself to live up to.
    pub fn annotation_for_body(&mut self, scheme: &Scheme) -> Ty {
        let variables = scheme.variables.iter().map(|&id| (id, self.rigid(id))).collect();
        self.read_scheme(scheme, &Reading { variables, span: scheme.span, is_definition: true })
    }

    fn rigid(&mut self, id: TypeVariableId) -> Ty {
        *self.tables.rigid.entry(id).or_insert_with(|| self.store.make(Form::Rigid(id), &[]))
    }

    fn read_scheme(&mut self, scheme: &Scheme, reading: &Reading) -> Ty {
        for (class, id) in &scheme.constraints {
            if let Some(&variable) = reading.variables.get(id) {
                self.store.classes_mut(variable).set(*class, true);
            }
        }
        self.read(scheme.body, reading)
    }

    fn read(&mut self, id: TypeId, reading: &Reading) -> Ty {
        if !self.store.spend(2) {
            return Ty::ANY;
        }
        deeper(|| match self.program[id] {
            Type::Int => Ty::INT,
            Type::Bool => Ty::BOOL,
            Type::Char => Ty::CHAR,
            Type::Event => Ty::EVENT,
            Type::Proc => Ty::PROC,
            Type::Variable(id) => reading.variables.get(&id).copied().unwrap_or_else(|| self.rigid(id)),
            Type::Named(id) => {
                let set = self.inferred_type(id, reading.span);
                self.element_type(Form::Set, set, self.program[id].span, Reason::Rule("its name is used as a type"))
            }
            Type::Set(element) => self.read_compound(Form::Set, [element], reading),
            Type::Sequence(element) => self.read_compound(Form::Sequence, [element], reading),
            Type::Tuple(ref parts) => self.read_compound(Form::Tuple, parts.iter().copied(), reading),
            Type::Map(key, value) => self.read_compound(Form::Map, [key, value], reading),
            Type::Function(ref parameters, result) => {
                self.read_compound(Form::Function, parameters.iter().copied().chain([result]), reading)
            }
            Type::Dot(..) => self.read_dots(id, reading),
            Type::Dotable(..) => self.read_partial(id, reading),
            Type::Extendable(fields, result) => {
                if !matches!(self.program[fields], Type::Variable(_)) && reading.is_definition {
                    self.report(|_| {
                        Diagnostic::error("only a type variable may stand before `=>*`")
                            .at(reading.span)
                            .note("`a =>* Event` means an event after any fields; `Int => Event` names the field")
                    });
                }
                let (ty, result) = (self.store.variable(), self.read(result, reading));
                self.yields(ty, result, reading.span);
                ty
            }
        })
    }

    fn read_compound(&mut self, form: Form, children: impl IntoIterator<Item = TypeId>, reading: &Reading) -> Ty {
        let children: Tys = children.into_iter().map(|child| self.read(child, reading)).collect();
        self.store.make(form, &children)
    }

    fn read_dots(&mut self, mut id: TypeId, reading: &Reading) -> Ty {
        let mut parts = Parts::new();
        while let Type::Dot(first, rest) = self.program[id] {
            parts.push(Part::value(self.read(first, reading), reading.span));
            id = rest;
        }
        parts.push(Part::value(self.read(id, reading), reading.span));
        self.dot(parts, reading.span)
    }

    fn read_partial(&mut self, mut id: TypeId, reading: &Reading) -> Ty {
        let mut fields = Parts::new();
        while let Type::Dotable(field, rest) = self.program[id] {
            fields.push(Part::value(self.read(field, reading), reading.span));
            id = rest;
        }
        // `a => b =>* c` is a value that needs some fields, and nothing more is kept of it.
        let (fields, result) = match self.program[id] {
            Type::Extendable(_, result) => (self.store.variable(), result),
            _ => (self.dot(fields, reading.span), id),
        };
        let result = self.read(result, reading);
        self.store.make(Form::Partial, &[fields, result])
    }
}
