//! What each closure must hold. Holding any more would keep equal states apart.
//!
//! A local definition is either *bound* or *lifted*. A value that depends on variables and not on itself is bound:
//! it gets a slot, is computed at most once, and a closure holds its value. Anything else is lifted: it is code of
//! its own, and a closure that names it holds what that code captures.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use crate::eval::deep;
use crate::names::{DefinitionId, DefinitionKind, ExprId, ExprKind, Field, Name, Part, Prefix, Program, VariableId};
use crate::types::Types;

/// Variables and local definitions, ascending.
pub type Names = Rc<[Name]>;

#[derive(Default)]
pub struct Captures {
    free: HashMap<ExprId, Names>,
    locals: HashMap<DefinitionId, Local>,
    /// Local definitions whose cycle is not finished yet, with their places in that order.
    path: Vec<DefinitionId>,
    on_path: HashMap<DefinitionId, usize>,
    none: Names,
}

#[derive(Clone)]
pub struct Local {
    pub captures: Names,
    pub bound: bool,
    /// Greater than the rank of everything outside its cycle that this definition uses.
    pub rank: usize,
}

pub struct Analysis<'a> {
    pub program: &'a Program,
    pub types: &'a Types,
    pub known: &'a mut Captures,
}

/// The variables that a pattern binds, ascending.
pub fn binders(program: &Program, pattern: Part) -> Vec<VariableId> {
    let mut variables = Vec::new();
    program.walk(pattern, |part| {
        variables.extend(if let Part::Binder(variable) = part { Some(variable) } else { None });
        true
    });
    variables.sort_unstable();
    variables
}

impl Analysis<'_> {
    /// The variables and local definitions that an expression names and does not bind.
    pub fn free(&mut self, expr: ExprId) -> Names {
        if let Some(names) = self.known.free.get(&expr) {
            return names.clone();
        }
        let names = deep(|| self.find_free(expr));
        self.known.free.insert(expr, names.clone());
        names
    }

    fn find_free(&mut self, expr: ExprId) -> Names {
        match &self.program[expr].kind {
            ExprKind::Name(name @ Name::Variable(_)) => Rc::new([*name]),
            ExprKind::Name(name @ Name::Definition(id)) if self.program[*id].local => Rc::new([*name]),
            ExprKind::Prefix(prefix) => self.free_in_prefix(expr, prefix, Some(prefix.event), &prefix.fields),
            ExprKind::Let(definitions, body) => {
                let (outer, _) = self.reach(definitions, *body);
                self.sorted(outer)
            }
            _ => self.free_in(self.program.parts(Part::Expr(expr)), Vec::new()),
        }
    }

    /// What a prefix uses from these fields on.
    pub fn free_in_prefix(&mut self, expr: ExprId, prefix: &Prefix, event: Option<ExprId>, fields: &[Field]) -> Names {
        let mut parts: Vec<Part> = event.into_iter().chain(prefix.delay).chain([prefix.then]).map(Part::Expr).collect();
        parts.extend(prefix.timer.map(Part::Binder));
        for field in fields {
            match *field {
                Field::Output(value) => parts.push(Part::Expr(value)),
                Field::Input(pattern, set) | Field::Nondeterministic(pattern, set) => {
                    parts.extend(set.map(Part::Expr).into_iter().chain([Part::Pattern(pattern)]));
                }
            }
        }
        let duration = self.program[expr].section.and_then(|section| self.program[section].duration);
        self.free_in(parts, duration.filter(|&id| self.program[id].local).map(Name::Definition).into_iter().collect())
    }

    fn free_in(&mut self, parts: Vec<Part>, mut names: Vec<Name>) -> Names {
        let mut bound = Vec::new();
        for part in parts {
            match part {
                Part::Expr(expr) => names.extend_from_slice(&self.free(expr)),
                _ => bound.extend(binders(self.program, part)),
            }
        }
        bound.sort_unstable();
        names.retain(|name| !matches!(name, Name::Variable(variable) if bound.binary_search(variable).is_ok()));
        self.sorted(names)
    }

    fn free_in_definition(&mut self, id: DefinitionId) -> Names {
        match &self.program[id].kind {
            DefinitionKind::Value(expr) | DefinitionKind::Pattern(_, expr) => self.free(*expr),
            DefinitionKind::Part { whole, .. } => Rc::new([Name::Definition(*whole)]),
            _ => self.free_in(self.program.parts(Part::Definition(id)), Vec::new()),
        }
    }

    /// For a `let`: the outer names that its body uses, directly or not, and the definitions of its own that it does.
    pub fn reach(&mut self, definitions: &[DefinitionId], body: ExprId) -> (Vec<Name>, Vec<DefinitionId>) {
        let own: HashSet<DefinitionId> = definitions.iter().copied().collect();
        let (mut waiting, mut seen) = (self.free(body).to_vec(), HashSet::new());
        let (mut outer, mut used) = (Vec::new(), Vec::new());
        while let Some(name) = waiting.pop() {
            match name {
                _ if !seen.insert(name) => {}
                Name::Definition(id) if own.contains(&id) => {
                    used.push(id);
                    waiting.extend_from_slice(&self.free_in_definition(id));
                }
                _ => outer.push(name),
            }
        }
        (outer, used)
    }

    /// The slots that code needs if it uses these names.
    pub fn expand(&mut self, names: &[Name]) -> Names {
        let mut slots = Vec::new();
        for &name in names {
            match name {
                Name::Definition(id) if !self.local(id).bound => slots.extend_from_slice(&self.local(id).captures),
                _ => slots.push(name),
            }
        }
        self.sorted(slots)
    }

    pub fn of_expression(&mut self, expr: ExprId) -> Names {
        let free = self.free(expr);
        self.expand(&free)
    }

    /// A definition at the top level counts as lifted, with nothing captured.
    pub fn local(&mut self, id: DefinitionId) -> Local {
        if !self.program[id].local {
            return Local { captures: self.known.none.clone(), bound: false, rank: 0 };
        }
        self.visit(id);
        self.known.locals[&id].clone()
    }

    /// Tarjan's search for cycles. Gives the earliest place on the path that can be reached from `id`.
    fn visit(&mut self, id: DefinitionId) -> usize {
        if self.known.locals.contains_key(&id) {
            return usize::MAX;
        }
        if let Some(&place) = self.known.on_path.get(&id) {
            return place;
        }
        let place = self.known.path.len();
        self.known.path.push(id);
        self.known.on_path.insert(id, place);
        let mut earliest = usize::MAX;
        for name in self.free_in_definition(id).iter() {
            if let Name::Definition(used) = *name {
                earliest = earliest.min(deep(|| self.visit(used)));
            }
        }
        if earliest >= place {
            self.finish_cycle(place, earliest == place);
            return usize::MAX;
        }
        earliest
    }

    fn finish_cycle(&mut self, place: usize, recursive: bool) {
        let members = self.known.path.split_off(place);
        let mut names: Vec<Name> = members.iter().flat_map(|&id| self.free_in_definition(id).to_vec()).collect();
        names.retain(|name| !matches!(name, Name::Definition(id) if self.known.on_path.contains_key(id)));
        let captures = self.expand(&names);
        for id in members {
            let is_value = !matches!(self.program[id].kind, DefinitionKind::Function(_)) && !self.types.is_process(id);
            let bound = is_value && !recursive && !captures.is_empty();
            self.known.on_path.remove(&id);
            self.known.locals.insert(id, Local { captures: captures.clone(), bound, rank: self.known.locals.len() });
        }
    }

    fn sorted(&self, mut names: Vec<Name>) -> Names {
        names.sort();
        names.dedup();
        if names.is_empty() { self.known.none.clone() } else { names.into() }
    }
}
