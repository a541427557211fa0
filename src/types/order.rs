//! The order of checking: groups of mutually recursive declarations, each after all that it uses.

use foldhash::HashSet;

use crate::components::components;
use crate::limits::checkpoint;
use crate::names::{
    Child, ConstructorId, DefinitionId, DefinitionKind, ExprId, ExprKind, Name, PatternKind, Program, Scheme, Type,
    TypeId,
};

/// A declaration at the top level. A datatype includes its constructors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TopLevel {
    Definition(DefinitionId),
    Channel(ConstructorId),
}

pub fn groups(program: &Program) -> Vec<Vec<TopLevel>> {
    let definitions = program.definition_ids().map(|id| (!program[id].local).then_some(TopLevel::Definition(id)));
    let channels = program.constructor_ids().map(|id| program[id].datatype.is_none().then_some(TopLevel::Channel(id)));
    let mut nodes: Vec<_> = definitions.chain(channels).collect();
    let uses = |node: &Option<TopLevel>| match *node {
        Some(TopLevel::Definition(id)) => Uses::of(program, |uses| uses.search(Child::Definition(id))),
        Some(TopLevel::Channel(id)) => Uses::of(program, |uses| uses.search_constructor(id)),
        None => Vec::new(),
    };
    let annotation_uses = |id: DefinitionId| Uses::of(program, |uses| uses.search_annotation(&program[id].annotation));
    let edges: Vec<_> = nodes.iter().map(uses).chain(program.definition_ids().map(annotation_uses)).collect();
    nodes.resize(edges.len(), None);
    let component = components(nodes.len(), |node| edges[node as usize].iter().copied());
    let mut groups = vec![Vec::new(); nodes.len()];
    for (node, component) in nodes.into_iter().zip(component) {
        groups[component as usize].extend(node);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// The groups that `roots` and `channels` use, directly or not. The program must have no annotations.
pub fn groups_used_by(program: &Program, roots: &[ExprId], channels: &[ConstructorId]) -> Vec<Vec<TopLevel>> {
    let mut uses = Uses { program, nodes: Vec::new() };
    roots.iter().for_each(|&root| uses.search(Child::Expr(root)));
    channels.iter().for_each(|&channel| uses.add_constructor(channel));
    let mut used = HashSet::default();
    while let Some(node) = uses.nodes.pop() {
        let declaration = match node.checked_sub(program.definitions.len() as u32) {
            None => TopLevel::Definition(DefinitionId(node)),
            Some(channel) => TopLevel::Channel(ConstructorId(channel)),
        };
        match declaration {
            _ if !used.insert(declaration) => {}
            TopLevel::Definition(id) => uses.search(Child::Definition(id)),
            TopLevel::Channel(id) => uses.search_constructor(id),
        }
    }
    groups(program).into_iter().filter(|group| used.contains(&group[0])).collect()
}

/// What a declaration uses, as nodes. Definitions are numbered first, then channels, then definitions' annotations.
struct Uses<'a> {
    program: &'a Program,
    nodes: Vec<u32>,
}

impl<'a> Uses<'a> {
    fn of(program: &'a Program, search: impl FnOnce(&mut Self)) -> Vec<u32> {
        let mut uses = Uses { program, nodes: Vec::new() };
        search(&mut uses);
        uses.nodes
    }

    fn search(&mut self, root: Child) {
        let program = self.program;
        program.walk(root, |part| {
            checkpoint(1, super::PHASE);
            match part {
                Child::Definition(id) => self.search_heading(id),
                Child::Expr(id) => match program[id].kind {
                    // The body of an annotated definition has no bearing on its users.
                    ExprKind::Name(Name::Definition(id)) if program[id].annotation.is_some() => {
                        self.nodes.push((program.definitions.len() + program.constructors.len()) as u32 + id.0);
                    }
                    ExprKind::Name(Name::Definition(id)) => self.add_definition(id),
                    ExprKind::Name(Name::Constructor(id)) => self.add_constructor(id),
                    _ => {}
                },
                Child::Pattern(id) => {
                    if let PatternKind::Constructor(id) = program[id].kind {
                        self.add_constructor(id);
                    }
                }
                Child::Binder(_) => {}
            }
        });
    }

    /// What a definition uses outside its expressions and patterns.
    fn search_heading(&mut self, id: DefinitionId) {
        let definition = &self.program[id];
        self.search_annotation(&definition.annotation);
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
        self.search_annotation(&constructor.annotation);
        constructor.fields.iter().for_each(|&field| self.search(Child::Expr(field)));
    }

    fn search_annotation(&mut self, annotation: &Option<Scheme>) {
        let mut pending: Vec<TypeId> = annotation.iter().map(|scheme| scheme.body).collect();
        while let Some(id) = pending.pop() {
            match &self.program[id] {
                Type::Int | Type::Bool | Type::Char | Type::Event | Type::Proc | Type::Variable(_) => {}
                Type::Named(id) => self.add_definition(*id),
                Type::Compound(_, parts) => pending.extend(parts),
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
