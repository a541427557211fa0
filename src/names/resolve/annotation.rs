//! Resolves type annotations. A name that is not a type's is a type variable.

use super::{Resolver, push};
use crate::names::scope::{Entity, LookupError};
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::{self, Identifier, TypeKind, TypeNodeId};

impl Resolver<'_> {
    pub(super) fn annotate(&mut self, name: &Identifier, written: &tree::AstScheme, span: Span) {
        let scheme = Some(self.scheme(written, span));
        let entity = self.bound_here(&name.text).map(|binding| binding.entity);
        self.note_name(name, entity);
        match entity {
            Some(Entity::Value(Name::Definition(id))) => self.program[id].annotation = scheme,
            Some(Entity::Value(Name::Constructor(id))) => self.program[id].annotation = scheme,
            _ => self.fail(name.span, format!("`{}` has a type annotation but no definition beside it", name.text)),
        }
    }

    fn scheme(&mut self, written: &tree::AstScheme, span: Span) -> Scheme {
        let (mark, first) = (self.type_variables.mark(), self.program.type_variables.len() as u32);
        let body = self.type_of(written.body);
        let mut constraints = Vec::new();
        for (constraint, name) in &written.constraints {
            match self.type_variables.get_since(mark, &name.text) {
                Some(variable) => {
                    self.note(name.span, Referent::TypeVariable(variable));
                    constraints.push((*constraint, variable));
                }
                None => self
                    .fail(name.span, format!("`{}` is not a type variable that this annotation introduces", name.text)),
            }
        }
        self.type_variables.restore(mark);
        let variables = (first..self.program.type_variables.len() as u32).map(TypeVariableId).collect();
        Scheme { variables, constraints, body, span }
    }

    fn type_of(&mut self, id: TypeNodeId) -> TypeId {
        let node = &self.tree[id];
        self.nested(node.span, |this| this.type_kind(&node.kind)).unwrap_or(TypeId(u32::MAX))
    }

    fn type_kind(&mut self, kind: &TypeKind) -> TypeId {
        let resolved = match kind {
            TypeKind::Name(name) => self.named_type(name),
            TypeKind::Compound(TypeOperator::Tuple, parts) if parts.len() == 1 => return self.type_of(parts[0]),
            TypeKind::Compound(operator, parts) => {
                Type::Compound(*operator, parts.iter().map(|&part| self.type_of(part)).collect())
            }
        };
        TypeId(push(&mut self.program.types, resolved))
    }

    fn named_type(&mut self, name: &Identifier) -> Type {
        // A value, such as a module's parameter, does not hide a type of the same name.
        let declared = self.scopes.meanings(self.context.scope, &name.text).find_map(|entity| match entity {
            Entity::Value(Name::Definition(id)) if self.is_type(id) => Some(id),
            _ => None,
        });
        self.note_use(name, declared.map(|id| Entity::Value(Name::Definition(id))));
        match (declared, &*name.text) {
            (Some(id), _) => Type::Named(id),
            (_, "Int") => Type::Int,
            (_, "Bool") => Type::Bool,
            (_, "Char") => Type::Char,
            (_, "Event") => Type::Event,
            (_, "Proc") => Type::Proc,
            _ if name.is_qualified() => {
                if !matches!(self.find(&name.text), Err(LookupError::Faulty)) {
                    self.fail(name.span, format!("`{}` is not a type", name.text));
                }
                Type::Named(self.unknown(name.span))
            }
            _ => {
                let variable = self.type_variable(name);
                self.note(name.span, Referent::TypeVariable(variable));
                Type::Variable(variable)
            }
        }
    }

    fn is_type(&self, id: DefinitionId) -> bool {
        matches!(
            self.program[id].kind,
            DefinitionKind::Datatype(_) | DefinitionKind::Subtype(_) | DefinitionKind::Nametype(_)
        )
    }

    fn type_variable(&mut self, name: &Identifier) -> TypeVariableId {
        self.type_variables.get(&name.text).unwrap_or_else(|| {
            let variable = Variable { name: name.text.to_string(), span: name.span };
            let id = TypeVariableId(push(&mut self.program.type_variables, variable));
            self.type_variables.push(name.text.clone(), id);
            id
        })
    }
}
