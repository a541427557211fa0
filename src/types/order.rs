//! The order of checking: groups of mutually recursive declarations, each after all that it uses.

use crate::components::components;
use crate::limits::checkpoint;
use crate::names::{
    ConstructorId, DefinitionId, DefinitionKind, ExprKind, Name, Part, PatternKind, Program, Scheme, Type, TypeId,
};

/// A declaration at the top level. A datatype includes its constructors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    Definition(DefinitionId),
    Channel(ConstructorId),
}

pub fn groups(program: &Program) -> Vec<Vec<Declaration>> {
    let definitions = program.definition_ids().map(|id| (!program[id].local).then_some(Declaration::Definition(id)));
    let channels =
        program.constructor_ids().map(|id| program[id].datatype.is_none().then_some(Declaration::Channel(id)));
    let mut nodes: Vec<_> = definitions.chain(channels).collect();
    let mut edges: Vec<_> = nodes.iter().map(|node| node.map_or(Vec::new(), |node| Uses::of(program, node))).collect();
    edges.extend(program.definition_ids().map(|id| Uses::of_annotation(program, id)));
    nodes.resize(edges.len(), None);
    let component = components(nodes.len(), |node| edges[node as usize].iter().copied());
    let mut groups = vec![Vec::new(); nodes.len()];
    for (node, component) in nodes.into_iter().zip(component) {
        groups[component as usize].extend(node);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// What a declaration uses, as nodes. Definitions are numbered first, then channels, then definitions' annotations.
struct Uses<'a> {
    program: &'a Program,
    nodes: Vec<u32>,
}

impl<'a> Uses<'a> {
    fn of(program: &'a Program, declaration: Declaration) -> Vec<u32> {
        let mut uses = Uses { program, nodes: Vec::new() };
        match declaration {
            Declaration::Definition(id) => uses.search(Part::Definition(id)),
            Declaration::Channel(id) => uses.search_constructor(id),
        }
        uses.nodes
    }

    fn of_annotation(program: &'a Program, id: DefinitionId) -> Vec<u32> {
        let mut uses = Uses { program, nodes: Vec::new() };
        uses.search_annotation(program[id].annotation.as_ref());
        uses.nodes
    }

    fn search(&mut self, root: Part) {
        let program = self.program;
        program.walk(root, |part| {
            checkpoint(1, super::PHASE);
            match part {
                Part::Definition(id) => self.search_heading(id),
                Part::Expr(id) => match program[id].kind {
                    // The body of an annotated definition has no bearing on its users.
                    ExprKind::Name(Name::Definition(id)) if program[id].annotation.is_some() => {
                        self.nodes.push((program.definitions.len() + program.constructors.len()) as u32 + id.0);
                    }
                    ExprKind::Name(Name::Definition(id)) => self.add_definition(id),
                    ExprKind::Name(Name::Constructor(id)) => self.add_constructor(id),
                    _ => {}
                },
                Part::Pattern(id) => {
                    if let PatternKind::Constructor(id) = program[id].kind {
                        self.add_constructor(id);
                    }
                }
                Part::Binder(_) => {}
            }
            true
        });
    }

    /// What a definition uses outside its expressions and patterns.
    fn search_heading(&mut self, id: DefinitionId) {
        let definition = &self.program[id];
        self.search_annotation(definition.annotation.as_ref());
        match &definition.kind {
            DefinitionKind::Part { whole, .. } => self.add_definition(*whole),
            DefinitionKind::Datatype(constructors) => constructors.iter().for_each(|&id| self.search_constructor(id)),
            DefinitionKind::Subtype(clauses) => {
                clauses.iter().for_each(|clause| self.add_constructor(clause.constructor))
            }
            _ => {}
        }
    }

    fn search_constructor(&mut self, id: ConstructorId) {
        let constructor = &self.program[id];
        self.search_annotation(constructor.annotation.as_ref());
        constructor.fields.iter().for_each(|&field| self.search(Part::Expr(field)));
    }

    fn search_annotation(&mut self, annotation: Option<&Scheme>) {
        let mut pending: Vec<TypeId> = annotation.iter().map(|scheme| scheme.body).collect();
        while let Some(id) = pending.pop() {
            match &self.program[id] {
                Type::Int | Type::Bool | Type::Char | Type::Event | Type::Proc | Type::Variable(_) => {}
                Type::Named(id) => self.add_definition(*id),
                Type::Set(element) | Type::Sequence(element) => pending.push(*element),
                Type::Tuple(parts) => pending.extend(parts),
                Type::Function(parameters, result) => pending.extend(parameters.iter().chain([result])),
                Type::Map(left, right)
                | Type::Dot(left, right)
                | Type::Dotable(left, right)
                | Type::Extendable(left, right) => pending.extend([left, right]),
            }
        }
    }

    fn add_definition(&mut self, id: DefinitionId) {
        if !self.program[id].local {
            self.nodes.push(id.0);
        }
    }

    fn add_constructor(&mut self, id: ConstructorId) {
        let channel = self.program.definitions.len() as u32 + id.0;
        self.nodes.push(self.program[id].datatype.map_or(channel, |datatype| datatype.0));
    }
}
