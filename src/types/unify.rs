//! Making two types equal, and making a type belong to a class.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::store::{Form, Ty, TypeArena, Tys};
use crate::names::Constraint;
use crate::stack::with_stack;

/// Why two types cannot be made equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    /// The innermost parts that differ.
    Different { expected: Ty, found: Ty },
    /// A type would have to contain itself.
    Infinite,
    /// `culprit` does not belong to `class`.
    Class { class: Constraint, culprit: Ty },
}

/// Most unifications end within this many pairs. Only longer ones pay for remembering the pairs already met.
const UNREMEMBERED_PAIRS: usize = 32;

impl TypeArena {
    pub fn unify(&mut self, expected: Ty, found: Ty) -> Result<(), Clash> {
        let mut pairs: smallvec::SmallVec<[(Ty, Ty); 8]> = smallvec::smallvec![(expected, found)];
        let (mut count, mut met) = (0, None::<HashSet<(Ty, Ty)>>);
        while let Some((expected, found)) = pairs.pop() {
            let (expected, found) = (self.compress(expected), self.compress(found));
            count += 1;
            if expected == found || count > UNREMEMBERED_PAIRS && !met.get_or_insert_default().insert((expected, found))
            {
                continue;
            }
            match (self.form(expected), self.form(found)) {
                (Form::Variable, Form::Variable) => self.merge(expected, found),
                (Form::Variable, _) => self.bind(expected, found)?,
                (_, Form::Variable) => self.bind(found, expected)?,
                (Form::Any, _) | (_, Form::Any) => {}
                // There is more than one only where they have flavours.
                (Form::Int, Form::Int) => self.link(expected.max(found), expected.min(found)),
                (left, right) => {
                    let (lefts, rights) = (self.children(expected), self.children(found));
                    if left != right || lefts.len() != rights.len() {
                        return Err(Clash::Different { expected, found });
                    }
                    if !self.spend(lefts.len()) {
                        break;
                    }
                    pairs.extend(lefts.into_iter().zip(rights).rev());
                }
            }
        }
        Ok(())
    }

    /// Makes a type that is still unknown `Any`, so that it causes no further errors.
    pub fn abandon(&mut self, ty: Ty) {
        let ty = self.compress(ty);
        if matches!(self.form(ty), Form::Variable | Form::Rigid(_)) {
            self.link(ty, Ty::ANY);
            self.queue.wake(ty);
        }
    }

    fn merge(&mut self, expected: Ty, found: Ty) {
        // The relations that wait for the variable that goes are looked at again. Keeping the older of two equals
        // keeps the links short.
        let worth = |variable| (self.queue.waiting_for(variable), Reverse(variable));
        let (goes, stays) = if worth(expected) < worth(found) { (expected, found) } else { (found, expected) };
        for class in self.classes(goes).iter() {
            self.classes_mut(stays).set(class, true);
        }
        self.link(goes, stays);
        self.queue.wake(goes);
    }

    fn bind(&mut self, variable: Ty, ty: Ty) -> Result<(), Clash> {
        if self.free_variables([ty]).contains(&variable) {
            return Err(Clash::Infinite);
        }
        // A search that was cut short may have missed the variable.
        let ty = if self.spend(1) { ty } else { Ty::ANY };
        let classes = self.classes(variable);
        self.link(variable, ty);
        self.queue.wake(variable);
        classes.iter().try_for_each(|class| self.require(class, ty))
    }

    pub fn require(&mut self, class: Constraint, ty: Ty) -> Result<(), Clash> {
        if self.classes(ty).contains(class) || !self.spend(1) {
            return Ok(());
        }
        let (part_class, parts) = self.conditions(class, ty).ok_or(Clash::Class { class, culprit: ty })?;
        // Assume that it belongs, so that the search ends on a recursive datatype.
        self.classes_mut(ty).set(class, true);
        let outcome = with_stack(|| parts.iter().try_for_each(|&part| self.require(part_class, part)));
        self.classes_mut(ty).set(class, outcome.is_ok());
        match self.form(ty) {
            Form::Datatype(_) => outcome.map_err(|_| Clash::Class { class, culprit: ty }),
            _ => outcome,
        }
    }

    /// The class that parts of `ty` need if it is to belong to `class`, and those parts. `None` if it cannot belong.
    fn conditions(&self, class: Constraint, ty: Ty) -> Option<(Constraint, Tys)> {
        use Constraint::{Complete, Eq, Ord, Set, Yieldable};
        let always = Some((class, Tys::new()));
        match (class, self.form(ty)) {
            (_, Form::Variable | Form::Any) => always,
            (Eq, Form::Rigid(_)) if self.classes(ty).contains(Ord) => always,
            (Eq | Ord, Form::Rigid(_)) => None,
            (_, Form::Rigid(_)) | (Yieldable, Form::Event | Form::Datatype(_)) => always,
            (Yieldable, _) | (Complete | Ord, Form::Partial) => None,
            (Complete, Form::Dotted) => Some((class, self.children(ty))),
            (Complete, _) | (Set, Form::Proc) => always,
            (_, Form::Function | Form::Proc) | (Ord, Form::Bool | Form::Event | Form::Datatype(_)) => None,
            (Eq, Form::Datatype(id)) => {
                Some((Eq, self.datatype_fields.get(&id).into_iter().flatten().copied().collect()))
            }
            (Ord, Form::Set | Form::Sequence | Form::Map) => Some((Eq, self.children(ty))),
            _ => Some((class, self.children(ty))),
        }
    }
}
