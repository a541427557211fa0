//! The types that annotations write.

use foldhash::HashMap;

use super::checker::Inference;
use super::dots::{TypedPart, TypedParts};
use super::message::Reason;
use super::store::{Form, Ty, Tys};
use crate::diagnostic::Diagnostic;
use crate::names::{Scheme, Type, TypeId, TypeOperator, TypeVariableId};
use crate::source::Span;
use crate::stack::with_stack;

/// One instantiation of an annotation: what its own variables stand for, and where faults are reported.
struct Instantiation {
    variables: HashMap<TypeVariableId, Ty>,
    span: Span,
    /// Whether this is the one made for the annotated definition itself.
    is_definition: bool,
}

impl Inference<'_> {
    /// The annotated type with fresh variables, for a use at `span`.
    pub fn annotation_for_use(&mut self, scheme: &Scheme, span: Span) -> Ty {
        let variables = scheme.variables.iter().map(|&id| (id, self.store.variable())).collect();
        self.read_scheme(scheme, &Instantiation { variables, span, is_definition: false })
    }

    /// The annotated type with rigid variables, for the definition itself to be checked against.
    pub fn annotation_for_body(&mut self, scheme: &Scheme) -> Ty {
        let variables = scheme.variables.iter().map(|&id| (id, self.rigid(id))).collect();
        self.read_scheme(scheme, &Instantiation { variables, span: scheme.span, is_definition: true })
    }

    fn rigid(&mut self, id: TypeVariableId) -> Ty {
        *self.tables.rigid.entry(id).or_insert_with(|| self.store.make(Form::Rigid(id), &[]))
    }

    fn read_scheme(&mut self, scheme: &Scheme, instance: &Instantiation) -> Ty {
        for (class, id) in &scheme.constraints {
            if let Some(&variable) = instance.variables.get(id) {
                self.store.classes_mut(variable).set(*class, true);
            }
        }
        self.read(scheme.body, instance)
    }

    fn read(&mut self, id: TypeId, instance: &Instantiation) -> Ty {
        if !self.store.spend(2) {
            return Ty::ANY;
        }
        with_stack(|| match self.program[id] {
            Type::Int => Ty::INT,
            Type::Bool => Ty::BOOL,
            Type::Char => Ty::CHAR,
            Type::Event => Ty::EVENT,
            Type::Proc => Ty::PROC,
            Type::Variable(id) => instance.variables.get(&id).copied().unwrap_or_else(|| self.rigid(id)),
            Type::Named(id) => {
                let set = self.inferred_type(id, instance.span);
                self.element_type(Form::Set, set, self.program[id].span, Reason::Rule("its name is used as a type"))
            }
            Type::Compound(operator, ref parts) => self.read_compound(id, operator, parts, instance),
        })
    }

    fn read_compound(&mut self, id: TypeId, operator: TypeOperator, parts: &[TypeId], instance: &Instantiation) -> Ty {
        let form = match operator {
            TypeOperator::Set => Form::Set,
            TypeOperator::Sequence => Form::Sequence,
            TypeOperator::Tuple => Form::Tuple,
            TypeOperator::Map => Form::Map,
            TypeOperator::Function => Form::Function,
            TypeOperator::Dot | TypeOperator::Dotable => return self.read_run(id, operator, instance),
            TypeOperator::Extendable => return self.read_extendable(parts[0], parts[1], instance),
        };
        let children: Tys = parts.iter().map(|&part| self.read(part, instance)).collect();
        self.store.make(form, &children)
    }

    fn read_extendable(&mut self, fields: TypeId, result: TypeId, instance: &Instantiation) -> Ty {
        if !matches!(self.program[fields], Type::Variable(_)) && instance.is_definition {
            self.report(|_| {
                Diagnostic::error("only a type variable may stand before `=>*`")
                    .at(instance.span)
                    .note("`a =>* Event` means an event after any fields; `Int => Event` names the field")
            });
        }
        let (ty, result) = (self.store.variable(), self.read(result, instance));
        self.yields(ty, result, instance.span);
        ty
    }

    /// `a.b.c` or `a => b => c`, both of which nest to the right.
    fn read_run(&mut self, mut id: TypeId, operator: TypeOperator, instance: &Instantiation) -> Ty {
        let mut fields = TypedParts::new();
        while let Type::Compound(next, parts) = &self.program[id]
            && *next == operator
        {
            fields.push(TypedPart::value(self.read(parts[0], instance), instance.span));
            id = parts[1];
        }
        if operator == TypeOperator::Dot {
            fields.push(TypedPart::value(self.read(id, instance), instance.span));
            return self.dot(fields, instance.span);
        }
        // `a => b =>* c` is a value that needs some fields, and nothing more is kept of it.
        let (fields, result) = match &self.program[id] {
            Type::Compound(TypeOperator::Extendable, parts) => (self.store.variable(), parts[1]),
            _ => (self.dot(fields, instance.span), id),
        };
        let result = self.read(result, instance);
        self.store.make(Form::Partial, &[fields, result])
    }
}
