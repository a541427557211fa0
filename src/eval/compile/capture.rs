//! What each closure must hold. Holding any more would keep equal states apart.
//!
//! A local definition is either *bound* or *lifted*. A value that depends on variables and not on itself is bound:
//! it gets a slot, is computed at most once, and a closure holds its value. Anything else is lifted: it is code of
//! its own, and a closure that names it holds what that code captures.

use std::convert::Infallible;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use crate::components::Tarjan;
use crate::names::{Child, DefinitionId, DefinitionKind, ExprId, ExprKind, Name, Program, VariableId};
use crate::stack::with_stack;
use crate::types::Types;

/// Variables and local definitions, ascending.
pub type Names = Rc<[Name]>;

#[derive(Default)]
pub struct Captures {
    free: HashMap<ExprId, Names>,
    locals: HashMap<DefinitionId, Local>,
    /// Finds the mutually recursive local definitions, which capture the same names.
    tarjan: Tarjan,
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
pub fn binders(program: &Program, pattern: Child) -> Vec<VariableId> {
    let mut variables = Vec::new();
    program.walk(pattern, |part| {
        variables.extend(if let Child::Binder(variable) = part { Some(variable) } else { None });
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
        let names = with_stack(|| self.find_free(expr));
        self.known.free.insert(expr, names.clone());
        names
    }

    fn find_free(&mut self, expr: ExprId) -> Names {
        match &self.program[expr].kind {
            ExprKind::Name(name @ Name::Variable(_)) => Rc::new([*name]),
            ExprKind::Name(name @ Name::Definition(id)) if self.program[*id].local => Rc::new([*name]),
            ExprKind::Prefix(_) => self.free_in_prefix(expr, self.program.parts(Child::Expr(expr))),
            ExprKind::Let(definitions, body) => {
                let (outer, _) = self.reach(definitions, *body);
                self.sorted(outer)
            }
            _ => self.free_in(self.program.parts(Child::Expr(expr)), Vec::new()),
        }
    }

    /// What these parts of a prefix use, with the duration function of its section.
    pub fn free_in_prefix(&mut self, expr: ExprId, parts: Vec<Child>) -> Names {
        let duration = self.program[expr].section.and_then(|section| self.program[section].duration);
        self.free_in(parts, duration.filter(|&id| self.program[id].local).map(Name::Definition).into_iter().collect())
    }

    fn free_in(&mut self, parts: Vec<Child>, mut names: Vec<Name>) -> Names {
        let mut bound = Vec::new();
        for part in parts {
            match part {
                Child::Expr(expr) => names.extend_from_slice(&self.free(expr)),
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
            _ => self.free_in(self.program.parts(Child::Definition(id)), Vec::new()),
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
        if !self.known.locals.contains_key(&id) {
            self.classify_from(id);
        }
        self.known.locals[&id].clone()
    }

    /// Classifies `root` and all that it uses, one strongly connected component at a time.
    fn classify_from(&mut self, root: DefinitionId) {
        let (mut tarjan, mut found) = (std::mem::take(&mut self.known.tarjan), Vec::new());
        let uses = |id, targets: &mut Vec<u32>| {
            let definition = |name: &Name| if let Name::Definition(used) = name { Some(used.0) } else { None };
            targets.extend(self.free_in_definition(DefinitionId(id)).iter().filter_map(definition));
            Ok::<_, Infallible>(false)
        };
        let Ok(()) =
            tarjan.search([root.0].into_iter(), uses, |group| found.push((group.members.to_vec(), group.is_cyclic)));
        self.known.tarjan = tarjan;
        for (members, recursive) in found {
            self.classify(members.into_iter().map(DefinitionId).collect(), recursive);
        }
    }

    /// All that the members use, apart from each other, is classified already.
    fn classify(&mut self, members: Vec<DefinitionId>, recursive: bool) {
        let mut names: Vec<Name> = members.iter().flat_map(|&id| self.free_in_definition(id).to_vec()).collect();
        names.retain(|name| !matches!(name, Name::Definition(id) if !self.known.locals.contains_key(id)));
        let captures = self.expand(&names);
        for id in members {
            let is_value = !matches!(self.program[id].kind, DefinitionKind::Function(_)) && !self.types.is_process(id);
            let bound = is_value && !recursive && !captures.is_empty();
            self.known.locals.insert(id, Local { captures: captures.clone(), bound, rank: self.known.locals.len() });
        }
    }

    fn sorted(&self, mut names: Vec<Name>) -> Names {
        names.sort();
        names.dedup();
        if names.is_empty() { self.known.none.clone() } else { names.into() }
    }
}
