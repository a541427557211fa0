//! The recursions that surely grow for ever, found without evaluating anything.
//!
//! A cycle counts only if nothing on it can end it: no guard, no choice of clause, no partner that could refuse one
//! of its events, and no deadline together with a delay.

use super::recursion::{Enclosure, Recursion, path};
use super::*;
use crate::diagnostic::{self, Diagnostic};

/// Each cycle costs a search, so no more are looked at than this.
const MOST_CYCLES: usize = 100;
/// How many expressions are searched for the end of a process.
const NEARBY: usize = 100;

/// What happens in one round of a recursion.
#[derive(Default)]
struct CycleEffects {
    /// The channel of each event, if it is written by name.
    channels: Vec<Option<ConstructorId>>,
    takes_time: bool,
    has_deadline: bool,
    renames: bool,
    /// The events that a partner may refuse, or that end an operator, as sets or as single prefixes.
    blocked: Vec<ExprId>,
    alphabets: Vec<ExprId>,
}

impl Program {
    pub fn growth_warnings(&self) -> Vec<Diagnostic> {
        // A hiding is absorbed by the same hiding beneath it, and so does not mount up.
        let cycles = self.cycles(|id| self.sure_successors(id), |_| true).take(MOST_CYCLES);
        let endless = cycles.filter(|found| found.enclosure != Enclosure::Hiding && self.is_endless(found));
        let warn = |found: Recursion| {
            Diagnostic::warning(format!("{found}, and so grows for ever"))
                .label(self[found.operator].span, "each round nests this operator once more")
                .note("a check that explores it cannot finish; recurse after the operator has ended, or outside it")
        };
        let mut warnings = diagnostic::in_order(endless.map(warn).collect());
        warnings.dedup_by_key(|warning| warning.span());
        warnings
    }

    /// The parts of a process that it can reach whatever its variables are.
    fn sure_successors(&self, id: ExprId) -> Vec<ExprId> {
        let matches_all = |&id: &PatternId| matches!(self[id].kind, PatternKind::Variable(_) | PatternKind::Wildcard);
        let is_open = |field: &PrefixField| match field {
            PrefixField::Output(_) => true,
            PrefixField::Input(pattern, set) | PrefixField::Nondeterministic(pattern, set) => {
                set.is_none() && matches_all(pattern)
            }
        };
        match &self[id].kind {
            ExprKind::Name(Name::Definition(id)) => match &self[*id].kind {
                DefinitionKind::Value(body) => vec![*body],
                DefinitionKind::Function(all) if all[0].groups.iter().flatten().all(matches_all) => vec![all[0].body],
                _ => Vec::new(),
            },
            ExprKind::Apply(next, _)
            | ExprKind::Let(_, next)
            | ExprKind::Hide(next, _)
            | ExprKind::Project(next, _) => vec![*next],
            ExprKind::Rename(next, pairs) if pairs.statements.is_empty() && !pairs.pairs.is_empty() => vec![*next],
            ExprKind::Prefix(prefix) if prefix.fields.iter().all(is_open) => vec![prefix.then],
            ExprKind::Chain(_, operands) => operands.clone(),
            ExprKind::Compose(ProcessOperator::Sequential, left, _) if self.ending(*left).is_none() => vec![*left],
            ExprKind::Compose(ProcessOperator::Exception(_), left, _) => vec![*left],
            ExprKind::Compose(_, left, right) => vec![*left, *right],
            _ => Vec::new(),
        }
    }

    /// A way through prefixes and choices to `SKIP` or a `WAIT`.
    fn ending(&self, start: ExprId) -> Option<Vec<ExprId>> {
        let successors = |id: ExprId| match self[id].kind {
            ExprKind::Compose(..) | ExprKind::Chain(ChainOperator::Interleave, _) => Vec::new(),
            _ => self.sure_successors(id),
        };
        let is_end = |id: ExprId| matches!(self[id].kind, ExprKind::Name(Name::Builtin(Builtin::Skip | Builtin::Wait)));
        path(start, NEARBY, successors, is_end)
    }

    fn is_skip(&self, id: ExprId) -> bool {
        self[id].kind == ExprKind::Name(Name::Builtin(Builtin::Skip))
    }

    fn may_stop_time(&self, start: ExprId) -> bool {
        use Builtin::{Div, Timestop, Urgent};
        let stops = |id: ExprId| {
            matches!(self[id].kind, ExprKind::Name(Name::Builtin(Div | Timestop | Urgent)) | ExprKind::Hide(..))
        };
        path(start, NEARBY, |id| self.sure_successors(id), stops).is_some()
    }

    fn is_endless(&self, found: &Recursion) -> bool {
        let mut round = CycleEffects::default();
        for (&id, &next) in found.cycle.iter().zip(found.cycle.iter().cycle().skip(1)) {
            self.pass(id, next, &mut round);
        }
        let lets_through = |channel: &Option<ConstructorId>| {
            let is_whole =
                |item: &ExprId| channel.is_some_and(|id| self[*item].kind == ExprKind::Name(Name::Constructor(id)));
            let is_other = |item: &ExprId| self.head_of(*item).zip(*channel).is_some_and(|(head, own)| head != own);
            let is_constrained = !(round.blocked.is_empty() && round.alphabets.is_empty());
            !(round.renames && is_constrained)
                && round.blocked.iter().all(|&set| self.items(set).iter().all(is_other))
                && round.alphabets.iter().all(|&set| self.items(set).iter().any(is_whole))
        };
        !(round.takes_time && round.has_deadline) && round.channels.iter().all(lets_through)
    }

    /// Notes what it takes to go from an expression to its part `next`.
    fn pass(&self, id: ExprId, next: ExprId, round: &mut CycleEffects) {
        use ProcessOperator::*;
        if matches!(self[id].kind, ExprKind::Chain(..) | ExprKind::Compose(..)) {
            let is_choice = matches!(self[id].kind, ExprKind::Chain(ChainOperator::ExternalChoice, _));
            let mut siblings = self.sure_successors(id).into_iter().filter(|&operand| operand != next);
            round.has_deadline |=
                siblings.any(|sibling| self.may_stop_time(sibling) || is_choice && self.is_skip(sibling));
        }
        match &self[id].kind {
            ExprKind::Prefix(prefix) => {
                let channel = self.head_of(prefix.event);
                let is_tock = channel.is_none_or(|channel| self[channel].name.ends_with("tock"));
                round.takes_time |= prefix.delay.is_some() || self[id].section.is_some() || is_tock;
                round.channels.push(channel);
            }
            ExprKind::Name(Name::Builtin(Builtin::Wait)) => round.takes_time = true,
            ExprKind::Rename(..) => round.renames = true,
            ExprKind::Compose(operator, left, right) => match (operator, next == *left) {
                (Sequential, false) => self.ending(*left).into_iter().flatten().for_each(|id| self.pass(id, id, round)),
                (SlidingChoice | Timeout(_) | TimedInterrupt(_), true) => round.has_deadline = true,
                (Timeout(_) | TimedInterrupt(_), false) => round.takes_time = true,
                (Interrupt, true) => round.has_deadline |= self.ending(*right).is_some(),
                (Sequential | SlidingChoice | Interrupt, _) => {}
                (Parallel(set) | Exception(set) | SynchronisingChoice(set) | SynchronisingInterrupt(set), _) => {
                    round.blocked.push(*set)
                }
                (Alphabetised(own, other), true) | (Alphabetised(other, own), false) => {
                    round.alphabets.push(*own);
                    round.blocked.push(*other);
                }
                (Linked(links), _) => round.blocked.extend(links.pairs.iter().flat_map(|&(left, right)| [left, right])),
            },
            _ => {}
        }
    }

    /// The members or prefixes that a set is written with, or else the expression itself.
    fn items(&self, set: ExprId) -> Vec<ExprId> {
        match &self[set].kind {
            ExprKind::Name(Name::Definition(id))
                if let DefinitionKind::Value(body) = self[*id].kind
                    && !matches!(self[body].kind, ExprKind::Name(_)) =>
            {
                self.items(body)
            }
            ExprKind::Collection { head: Head::Items(items), statements, .. }
            | ExprKind::Productions { items, statements }
                if statements.is_empty() =>
            {
                items.clone()
            }
            _ => vec![set],
        }
    }
}
