//! Polymorphism. Only definitions at the top level are generalised, so every variable left in a finished type is
//! generic, and each use takes a fresh copy of the type and of the dots that still wait on it.

use foldhash::{HashMap, HashSet};

use super::dots::DotRelation;
use super::store::{Form, Ty, TypeArena, Tys};
use crate::source::Span;
use crate::stack::with_stack;

/// The most relations that one type carries. Without a limit they could double with each definition. Dropping one
/// can let a faulty script through, to be stopped when it is evaluated. It also hides a flow, so the inference of
/// [flavours](super::flavours) then gives up.
const RELATION_LIMIT: usize = 32;

/// A new node takes memory for good, so it counts as this many steps.
const STEPS_PER_COPY: usize = 4;

/// The relations that still waited at the end of a group of definitions.
pub struct Unsolved {
    relations: Vec<(DotRelation, Tys)>,
    by_variable: HashMap<Ty, Vec<usize>>,
}

impl Unsolved {
    pub fn take(store: &mut TypeArena) -> Unsolved {
        let mut unsolved = Unsolved { relations: Vec::new(), by_variable: HashMap::default() };
        for relation in store.queue.take() {
            let variables = store.free_variables(relation.types());
            for &variable in &variables {
                unsolved.by_variable.entry(variable).or_default().push(unsolved.relations.len());
            }
            unsolved.relations.push((relation, variables));
        }
        unsolved
    }

    /// Whether a guess at the widths of fields, as FDR makes, might fix a variable that is left open here.
    pub fn may_need_a_guess(&self, store: &TypeArena) -> bool {
        self.relations.iter().any(|(relation, _)| {
            !store.is_variable(relation.result) || relation.types().any(|ty| store.form(ty) == Form::Partial)
        })
    }

    /// Logs the relations as lost, since nothing may ever try them again.
    pub fn abandon(self, store: &mut TypeArena) {
        let places = self.relations.iter().map(|(relation, _)| relation.used_at.unwrap_or(relation.span));
        store.record(|log| log.lost.extend(places));
    }

    /// The relations that share a variable with `ty`, directly or not, and whether that is all of them.
    /// For flavours every relation is relevant: a use of one definition of a group may run the text of any.
    pub fn relevant_to(&self, store: &mut TypeArena, ty: Ty) -> (Vec<DotRelation>, bool) {
        if store.log.is_some() {
            let relations = self.relations.iter().take(RELATION_LIMIT).map(|(relation, _)| relation.clone());
            return (relations.collect(), self.relations.len() <= RELATION_LIMIT);
        }
        let mut variables = store.free_variables([ty]);
        let mut chosen: Vec<usize> = Vec::new();
        let mut met = HashSet::default();
        let mut all = true;
        while let Some(variable) = variables.pop() {
            let Some(indices) = self.by_variable.get(&variable).filter(|_| met.insert(variable)) else { continue };
            for &index in indices {
                if chosen.len() == RELATION_LIMIT {
                    all = false;
                    break;
                }
                if !chosen.contains(&index) {
                    chosen.push(index);
                    variables.extend_from_slice(&self.relations[index].1);
                }
            }
        }
        chosen.sort_unstable();
        (chosen.into_iter().map(|index| self.relations[index].0.clone()).collect(), all)
    }
}

impl TypeArena {
    /// A copy of `ty` with fresh variables, for the use at `used_at`. Copies of the relations go on the queue.
    pub fn instantiate(&mut self, ty: Ty, relations: &[DotRelation], used_at: Span) -> Ty {
        if relations.is_empty() && self.is_ground(ty) {
            return ty;
        }
        let mut copies = HashMap::default();
        for relation in relations {
            let mut relation = DotRelation { used_at: Some(used_at), ..relation.clone() };
            for part in &mut relation.parts {
                part.ty = self.copy(part.ty, &mut copies);
            }
            relation.result = self.copy(relation.result, &mut copies);
            self.queue.add(relation);
        }
        self.copy(ty, &mut copies)
    }

    fn copy(&mut self, ty: Ty, copies: &mut HashMap<Ty, Ty>) -> Ty {
        let ty = self.compress(ty);
        if self.is_ground(ty) {
            return ty;
        }
        if let Some(&copy) = copies.get(&ty) {
            return copy;
        }
        let children = self.children(ty);
        if !self.spend(STEPS_PER_COPY + children.len()) {
            return Ty::ANY;
        }
        let copy = match self.form(ty) {
            Form::Variable | Form::Rigid(_) => {
                let variable = self.variable();
                *self.classes_mut(variable) = self.classes(ty);
                self.record(|log| log.instances.entry(ty).or_default().push(variable));
                variable
            }
            form => {
                let children: Tys = with_stack(|| children.iter().map(|&child| self.copy(child, copies)).collect());
                self.make(form, &children)
            }
        };
        copies.insert(ty, copy);
        copy
    }
}
