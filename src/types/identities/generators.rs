//! What may draw from a set that holds identities.
//!
//! A draw whose result forgets the value drawn asks whether such a value exists, and that depends on how many there
//! are. So each variable must be a field of the result. A set must not depend on order either, or it could not be
//! renamed: `{j | j <- Id, j > c}` lists the identities after `c`, wherever `c` is moved to.

use super::uses::refuse_if;
use super::{Admissible, Admission, Inadmissible};
use crate::names::{
    BinaryOperator, Builtin, ChainOperator, Child, Collection, ExprId, ExprKind, Head, MenuPart, Name, PatternId,
    PatternKind, Prefix, PrefixField, ProcessOperator, ReplicatedOperator, Replicator, Statement, VariableId,
};
use crate::source::Span;
use crate::stack::with_stack;
use crate::types::store::Form;

impl Admission<'_> {
    pub(super) fn check_generators(&self, expr: ExprId) -> Admissible {
        let inside = || self.program.parts(Child::Expr(expr));
        match &self.program[expr].kind {
            ExprKind::Collection { kind: Collection::Set, head: Head::Items(items), statements }
            | ExprKind::Productions { items, statements } => self.check_comprehension(statements, items, &inside()),
            ExprKind::Rename(_, renaming) => {
                let images: Vec<_> = renaming.pairs.iter().map(|pair| pair.1).collect();
                self.check_comprehension(&renaming.statements, &images, &inside()[1..])
            }
            ExprKind::Collection { statements, .. } => self.check_no_draws(statements),
            ExprKind::Compose(ProcessOperator::Linked(links), ..) => self.check_no_draws(&links.statements),
            ExprKind::Replicated { operator, statements, body } => self.check_replicated(operator, statements, *body),
            ExprKind::Prefix(prefix) => self.check_chosen_fields(prefix),
            _ => Ok(()),
        }
    }

    /// The generators whose sets may hold identities that are not at hand.
    fn draws(&self, statements: &[Statement]) -> Vec<(PatternId, Span)> {
        let draw = |statement: &Statement| {
            let Statement::Generator(pattern, source) = *statement else { return None };
            let ty = self.expressions[&source];
            let is_open = self.form(ty) != Form::Sequence && self.may_hold_identity(ty) && !self.is_written_out(source);
            is_open.then(|| (pattern, self.program[pattern].span.to(self.program[source].span)))
        };
        statements.iter().filter_map(draw).collect()
    }

    /// Whether a set is like `{i, j}`. Its members must be data, or telling them apart could compare sets.
    fn is_written_out(&self, set: ExprId) -> bool {
        let is_opaque = |ty| matches!(self.form(ty), Form::Set | Form::Proc | Form::Function);
        let member = self.flavours.store.children(self.expressions[&set]);
        matches!(&self.program[set].kind, ExprKind::Collection { head: Head::Items(_), statements, .. } if statements.is_empty())
            && !self.flavours.contains(member[0], is_opaque)
    }

    fn check_no_draws(&self, statements: &[Statement]) -> Admissible {
        self.draws(statements).first().map_or(Ok(()), |draw| Err((Inadmissible::Draw, draw.1)))
    }

    fn check_comprehension(&self, statements: &[Statement], results: &[ExprId], parts: &[Child]) -> Admissible {
        let draws = self.draws(statements);
        for &(pattern, span) in &draws {
            let is_kept = |variable| results.iter().all(|&result| self.has_field(result, variable));
            refuse_if(!self.is_kept(pattern, is_kept), Inadmissible::Comprehension, span)?;
        }
        let exprs = parts.iter().filter_map(|&part| if let Child::Expr(id) = part { Some(id) } else { None });
        let order = exprs.filter(|_| !draws.is_empty()).find_map(|expr| self.use_of_order(expr));
        order.map_or(Ok(()), |span| Err((Inadmissible::Order, span)))
    }

    /// Whether all that a pattern matches of identities goes to variables that are `kept`.
    fn is_kept(&self, pattern: PatternId, kept: impl Fn(VariableId) -> bool) -> bool {
        let mut is_kept = true;
        self.program.walk(Child::Pattern(pattern), |part| {
            let Child::Pattern(id) = part else { return };
            is_kept &= match self.program[id].kind {
                PatternKind::Wildcard => !self.matches_identity(id),
                PatternKind::Variable(variable) => !self.matches_identity(id) || kept(variable),
                _ => true,
            };
        });
        is_kept
    }

    fn matches_identity(&self, pattern: PatternId) -> bool {
        self.patterns.get(&pattern).is_some_and(|&ty| self.may_hold_identity(ty))
    }

    fn has_field(&self, expr: ExprId, variable: VariableId) -> bool {
        match &self.program[expr].kind {
            ExprKind::Dot(parts) | ExprKind::Tuple(parts) => {
                parts.iter().any(|&part| with_stack(|| self.has_field(part, variable)))
            }
            kind => *kind == ExprKind::Name(Name::Variable(variable)),
        }
    }

    /// A place where evaluating `root` may look at the order of identities. A function that it is given may be any.
    fn use_of_order(&self, root: ExprId) -> Option<Span> {
        let orders = |&expr: &ExprId| {
            let subject = match self.program[expr].kind {
                ExprKind::Binary(BinaryOperator::Compare(comparator), left, _) if !comparator.is_equality() => left,
                ExprKind::Name(Name::Builtin(Builtin::MapToList)) => expr,
                _ => return false,
            };
            self.expressions.get(&subject).is_some_and(|&ty| self.flavours.contains(ty, |part| self.is_identity(part)))
        };
        let is_given_function = |expr: &ExprId| {
            let ExprKind::Name(Name::Variable(id)) = self.program[*expr].kind else { return false };
            self.flavours
                .of_variable(id)
                .is_some_and(|ty| self.flavours.contains(ty, |part| self.form(part) == Form::Function))
        };
        let reached: Vec<_> = self.program.reached(root).collect();
        let everything = self.flavours.log.expressions.iter().map(|entry| entry.0);
        let elsewhere = reached.iter().any(is_given_function).then_some(everything).into_iter().flatten();
        reached.into_iter().chain(elsewhere).find(orders).map(|expr| self.program[expr].span)
    }

    fn check_replicated(&self, operator: &Replicator, statements: &[Statement], body: ExprId) -> Admissible {
        use ReplicatedOperator::*;
        if let Linked(links) = operator {
            self.check_no_draws(&links.statements)?;
        }
        self.draws(statements).into_iter().try_for_each(|(pattern, span)| match operator {
            Chain(ChainOperator::ExternalChoice) => {
                let is_kept = self.is_kept(pattern, |variable| self.is_menu(body, Some(variable)));
                refuse_if(!is_kept || !self.is_menu(body, None), Inadmissible::Choice, span)
            }
            Chain(ChainOperator::Interleave) | Parallel(_) | Alphabetised(_) => {
                let is_plain = matches!(self.program[pattern].kind, PatternKind::Variable(_) | PatternKind::Wildcard);
                let is_other = |ty| !matches!(self.form(ty), Form::Int | Form::Variable);
                let is_single = !self.flavours.contains(self.patterns[&pattern], is_other);
                refuse_if(statements.len() > 1 || !is_plain || !is_single, Inadmissible::Family, span)
            }
            _ => Err((Inadmissible::Draw, span)),
        })
    }

    /// Whether the evaluator keeps a process as one closure, of prefixes that all have `field`. It would expand any
    /// other choice, and an expanded choice cannot be renamed.
    fn is_menu(&self, expr: ExprId, field: Option<VariableId>) -> bool {
        let all = |exprs: &[ExprId]| exprs.iter().all(|&part| with_stack(|| self.is_menu(part, field)));
        match self.program.menu_part(expr) {
            MenuPart::Stop => true,
            MenuPart::Prefix(prefix) => {
                let output =
                    |field: &PrefixField| if let PrefixField::Output(value) = *field { Some(value) } else { None };
                let mut outputs = prefix.fields.iter().filter_map(output).chain([prefix.event]);
                field.is_none_or(|field| outputs.any(|output| self.has_field(output, field)))
            }
            MenuPart::Conditional(branches) => all(&branches),
            MenuPart::Choice(operands) => all(operands),
            MenuPart::Other => false,
        }
    }

    fn check_chosen_fields(&self, prefix: &Prefix) -> Admissible {
        let drawn = chosen_fields(prefix).find(|&pattern| !self.is_kept(pattern, |_| false));
        drawn.map_or(Ok(()), |pattern| Err((Inadmissible::Draw, self.program[pattern].span)))
    }
}

/// The patterns after `$`, which an internal choice fills.
fn chosen_fields(prefix: &Prefix) -> impl Iterator<Item = PatternId> {
    let chosen =
        |field: &PrefixField| if let PrefixField::Nondeterministic(pattern, _) = *field { Some(pattern) } else { None };
    prefix.fields.iter().filter_map(chosen)
}
