//! What may be done with an identity, or with a set that may hold one.

use super::{Admissible, Admission, Admitted, Inadmissible, NUMBER_LIMIT, stands_for};
use crate::names::{
    BinaryOperator, Builtin, ConstructorId, ExprId, ExprKind, Head, Literal, Name, PatternId, PatternKind,
    UnaryOperator,
};
use crate::source::Span;
use crate::types::store::{Form, Ty};

pub fn refuse_if(is_wrong: bool, reason: Inadmissible, span: Span) -> Admissible {
    if is_wrong { Err((reason, span)) } else { Ok(()) }
}

fn is_huge(literal: &Literal) -> bool {
    matches!(literal, Literal::Int(NUMBER_LIMIT..))
}

impl Admission<'_> {
    pub(super) fn check_all(&self) -> Admissible<Admitted> {
        let (log, mut admitted) = (&self.flavours.log, Admitted::default());
        self.check_size()?;
        for &channel in &self.flavours.channels {
            admitted.width = admitted.width.max(self.channel_width(channel)?);
        }
        for &(expr, ty) in &log.expressions {
            self.check_expression(expr, ty, &mut admitted)?;
            self.check_generators(expr)?;
        }
        for &(pattern, ty) in &log.patterns {
            self.check_pattern(pattern, ty, &mut admitted)?;
        }
        for &(expr, ty) in &log.numbers {
            refuse_if(self.is_identity(ty) && !self.is_constant(expr), Inadmissible::Number, self.program[expr].span)?;
        }
        self.check_keys()?;
        Ok(admitted)
    }

    /// To tell two processes apart compares the sets that they hold. `Proc` itself only declares a field.
    fn check_keys(&self) -> Admissible {
        let has_process_keys = |ty| {
            matches!(self.form(ty), Form::Set | Form::Map)
                && self.flavours.contains(self.child(ty, 0), |part| self.form(part) == Form::Proc)
        };
        let is_value =
            |&(expr, _): &(ExprId, Ty)| self.program[expr].kind != ExprKind::Name(Name::Builtin(Builtin::Proc));
        let keyed =
            self.flavours.first_with(self.flavours.log.expressions.iter().copied().filter(is_value), has_process_keys);
        keyed.map_or(Ok(()), |expr| Err((Inadmissible::ProcessKey, self.program[expr].span)))
    }

    fn check_size(&self) -> Admissible {
        let is_top = |expr: ExprId| {
            self.ranges.iter().any(|&range| {
                matches!(self.program[range].kind, ExprKind::Collection { head: Head::Range(_, top), .. } if top == Some(expr))
            })
        };
        let mut exprs = self.flavours.log.expressions.iter().rev().map(|entry| entry.0);
        let misplaced = exprs.find(|&expr| stands_for(self.program, expr, self.size) && !is_top(expr));
        misplaced.map_or(Ok(()), |expr| Err((Inadmissible::Size, self.program[expr].span)))
    }

    fn channel_width(&self, channel: ConstructorId) -> Admissible<usize> {
        let width = self.flavours.fields(channel).map_or(Some(0), |fields| self.width(fields, &mut Vec::new()));
        width.ok_or((Inadmissible::Channel, self.program[channel].span))
    }

    fn check_expression(&self, expr: ExprId, ty: Ty, admitted: &mut Admitted) -> Admissible {
        let span = self.program[expr].span;
        refuse_if(self.program[expr].section.is_some(), Inadmissible::Section, span)?;
        match &self.program[expr].kind {
            ExprKind::Literal(literal) if is_huge(literal) => Err((Inadmissible::Huge, span)),
            ExprKind::Literal(_)
            | ExprKind::Unary(UnaryOperator::Negate | UnaryOperator::Length, _)
            | ExprKind::Binary(BinaryOperator::Arithmetic(_), ..)
                if self.is_identity(ty) =>
            {
                admitted.constants.push(expr);
                refuse_if(!self.is_constant(expr), Inadmissible::Number, span)
            }
            ExprKind::Binary(BinaryOperator::Compare(_), left, _) => {
                refuse_if(self.may_hold_set_of_identities(self.expressions[left]), Inadmissible::SetUse, span)
            }
            ExprKind::Map(_) => refuse_if(self.may_hold_set_of_identities(ty), Inadmissible::SetUse, span),
            &ExprKind::Collection { head: Head::Range(least, top), .. } if self.is_identity(self.child(ty, 0)) => {
                let top = top.ok_or((Inadmissible::Range, span))?;
                let is_open = self.ranges.contains(&expr);
                if is_open {
                    admitted.least.push(least)
                } else {
                    admitted.constants.push(top)
                }
                refuse_if(!self.is_constant(least) || !is_open && !self.is_constant(top), Inadmissible::Range, span)
            }
            ExprKind::Prefix(prefix) => refuse_if(prefix.timer.is_some(), Inadmissible::TimedPrefix, span),
            ExprKind::Name(Name::Builtin(builtin)) => {
                self.builtin_fault(*builtin, ty).map_or(Ok(()), |why| Err((why, span)))
            }
            _ => Ok(()),
        }
    }

    fn child(&self, ty: Ty, index: usize) -> Ty {
        self.flavours.store.children(ty)[index]
    }

    /// `ty` is the type of this use of the built-in.
    fn builtin_fault(&self, builtin: Builtin, ty: Ty) -> Option<Inadmissible> {
        use Builtin::*;
        let parts = self.flavours.store.children(ty);
        let has_set = |ty| self.may_hold_set_of_identities(ty).then_some(Inadmissible::SetUse);
        let is_identity = |ty| self.is_identity(ty).then_some(Inadmissible::Number);
        match builtin {
            Prioritise
            | PrioritiseNoCache
            | PrioritisePartialOrder
            | TimedPriority
            | Chase
            | ChaseNoCache
            | Deter
            | TraceWatchdog
            | FailureWatchdog => Some(Inadmissible::Priority),
            Events | Proc | Productions | Extensions | Run | Chaos | Urgent | Union | UnionAll | ToSet => None,
            Head | Tail | Concat | Null | Error => None,
            Member => has_set(parts[0]),
            Inter | Diff | InterAll => has_set(self.child(parts[parts.len() - 1], 0)),
            Length => is_identity(parts[1]),
            Int | Card | Wait | WaitBetween | Buffer | WeakBuffer | SignalBuffer => {
                parts.iter().find_map(|&part| is_identity(part)).or_else(|| has_set(ty))
            }
            Show => self.may_hold_identity(parts[0]).then_some(Inadmissible::Number),
            Bool | Char | True | False | Stop | Skip | Div | Timestop | Loop => None,
            Sbisim | Dbisim | Wbisim | TauLoopFactor | Diamond | Normal | Normalise | Explicate => None,
            LazyEnumerate | LazyNorm | ModelCompress => None,
            Empty | ToSequence | Subsets | Sequences | Elem => has_set(ty),
            EmptyMap | MapFromList | MapToList | MapLookup | MapMember | MapUpdate | MapDelete => has_set(ty),
            MapUpdateMultiple | Maps => has_set(ty),
            MTransClose | RelationalImage | RelationalInverseImage | Transpose => has_set(ty),
        }
    }

    fn check_pattern(&self, pattern: PatternId, ty: Ty, admitted: &mut Admitted) -> Admissible {
        let span = self.program[pattern].span;
        match &self.program[pattern].kind {
            PatternKind::Literal(literal) if is_huge(literal) => Err((Inadmissible::Huge, span)),
            &PatternKind::Literal(Literal::Int(value)) if self.is_identity(ty) => {
                admitted.literals.push(value);
                Ok(())
            }
            PatternKind::Set(_) => refuse_if(self.may_hold_set_of_identities(ty), Inadmissible::SetUse, span),
            _ => Ok(()),
        }
    }
}
