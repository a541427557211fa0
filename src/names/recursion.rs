//! Recursion through a static operator, as in `P = a -> (P ||| Q)`: each round nests it again, so no state repeats.
//!
//! Expressions are the nodes of a graph, with edges to their operands and from a name to its body. A cycle that
//! passes through such an operator is a recursion through it. [`super::growth`] says which surely go on for ever.

use std::collections::VecDeque;
use std::fmt;

use hashbrown::HashMap;

use super::*;
use crate::components::components;
use crate::limits::checkpoint;

const PHASE: &str = "looking for recursions";

/// A static operator: one that is still there after its operand has performed an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Enclosure {
    Sequence,
    Interrupt,
    TimedInterrupt,
    Exception,
    Interleaving,
    Parallel,
    Hiding,
    Renaming,
}

/// A cycle of expressions, from an operand round to the operator that encloses it.
pub struct Recursion<'a> {
    pub program: &'a Program,
    pub enclosure: Enclosure,
    pub operator: ExprId,
    pub cycle: Vec<ExprId>,
}

impl fmt::Display for Recursion<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut names = self.cycle.iter().rev().filter_map(|&id| match self.program[id].kind {
            ExprKind::Name(Name::Definition(id)) => Some(&self.program[id].name),
            _ => None,
        });
        let operator = match self.enclosure {
            Enclosure::Sequence => "the left of `;`",
            Enclosure::Interrupt => "the left of the interrupt `/\\`",
            Enclosure::TimedInterrupt => "the left of the timed interrupt `/\\{d}`",
            Enclosure::Exception => "the left of the exception `[| A |>`",
            Enclosure::Interleaving => "the interleaving parallel `|||`",
            Enclosure::Parallel => "a parallel operator",
            Enclosure::Hiding => "the hiding `\\`",
            Enclosure::Renaming => "the renaming `[[ ]]`",
        };
        let own = names.next().map_or("a process".into(), |name| format!("`{name}`"));
        let other = names.next_back().map(|name| format!(", by way of `{name}`,")).unwrap_or_default();
        write!(f, "{own} recurses{other} through {operator}")
    }
}

/// A shortest path from `start` to an expression that `is_end` accepts, among the first `most` that are met.
pub(super) fn path(
    start: ExprId,
    most: usize,
    successors: impl Fn(ExprId) -> Vec<ExprId>,
    is_end: impl Fn(ExprId) -> bool,
) -> Option<Vec<ExprId>> {
    let (mut parents, mut queue) = (HashMap::<_, _>::from_iter([(start, None)]), VecDeque::from([start]));
    while let Some(id) = queue.pop_front().filter(|_| parents.len() <= most) {
        checkpoint(1, PHASE);
        if is_end(id) {
            let mut path: Vec<_> = std::iter::successors(Some(id), |id| parents[id]).collect();
            path.reverse();
            return Some(path);
        }
        queue.extend(successors(id).into_iter().filter(|&next| parents.try_insert(next, Some(id)).is_ok()));
    }
    None
}

impl Program {
    /// Every recursion that may happen, as far as names and direct calls tell, whose cycle can pass through an
    /// expression that `is_wanted` accepts.
    pub fn recursions(&self, is_wanted: impl Fn(ExprId) -> bool) -> impl Iterator<Item = Recursion<'_>> {
        let inside = |whole| {
            self.parts(whole).into_iter().filter_map(|part| if let Child::Expr(id) = part { Some(id) } else { None })
        };
        let mut arguments = HashMap::<VariableId, Vec<ExprId>>::new();
        for (parameter, argument) in self.exprs.iter().flat_map(|expr| self.bindings(&expr.kind)) {
            arguments.entry(parameter).or_default().push(argument);
        }
        let successors = move |id: ExprId| match self[id].kind {
            ExprKind::Name(Name::Definition(id)) => inside(Child::Definition(id)).collect(),
            ExprKind::Name(Name::Variable(id)) => arguments.get(&id).cloned().unwrap_or_default(),
            _ => inside(Child::Expr(id)).collect(),
        };
        self.cycles(successors, is_wanted)
    }

    /// The parameters of a call that are plain variables, with their arguments.
    fn bindings(&self, call: &ExprKind) -> Vec<(VariableId, ExprId)> {
        let ExprKind::Apply(function, arguments) = call else { return Vec::new() };
        let ExprKind::Name(Name::Definition(function)) = self[*function].kind else { return Vec::new() };
        let DefinitionKind::Function(clauses) = &self[function].kind else { return Vec::new() };
        let pairs = clauses.iter().flat_map(|clause| clause.groups[0].iter().zip(arguments));
        let bound = |(&pattern, &argument): (&PatternId, &ExprId)| match self[pattern].kind {
            PatternKind::Variable(parameter) => Some((parameter, argument)),
            _ => None,
        };
        pairs.filter_map(bound).collect()
    }

    /// A shortest cycle for each enclosed operand that lies on one, in a component that has a wanted expression.
    pub(super) fn cycles(
        &self,
        successors: impl Fn(ExprId) -> Vec<ExprId>,
        is_wanted: impl Fn(ExprId) -> bool,
    ) -> impl Iterator<Item = Recursion<'_>> {
        let ids = (0..self.exprs.len() as u32).map(ExprId);
        let component = components(self.exprs.len(), |id| {
            checkpoint(1, PHASE);
            successors(ExprId(id)).into_iter().map(|next| next.0)
        });
        let wanted: hashbrown::HashSet<_> =
            ids.clone().filter(|&id| is_wanted(id)).map(|id| component[id.index()]).collect();
        let enclosed = ids.flat_map(|id| self.enclosed(id).into_iter().map(move |enclosed| (id, enclosed)));
        enclosed.filter_map(move |(operator, (enclosure, operand))| {
            let own = component[operator.index()];
            let within = |id| successors(id).into_iter().filter(|next| component[next.index()] == own).collect();
            let is_cyclic = component[operand.index()] == own && wanted.contains(&own);
            let cycle = is_cyclic.then(|| path(operand, usize::MAX, within, |id| id == operator))??;
            Some(Recursion { program: self, enclosure, operator, cycle })
        })
    }

    fn enclosed(&self, id: ExprId) -> Vec<(Enclosure, ExprId)> {
        use {ProcessOperator as Binary, ReplicatedOperator as Many};
        let (enclosure, operands) = match &self[id].kind {
            ExprKind::Compose(operator, left, right) => match operator {
                Binary::Sequential => (Enclosure::Sequence, vec![*left]),
                Binary::Interrupt | Binary::SynchronisingInterrupt(_) => (Enclosure::Interrupt, vec![*left]),
                Binary::TimedInterrupt(_) => (Enclosure::TimedInterrupt, vec![*left]),
                Binary::Exception(_) => (Enclosure::Exception, vec![*left]),
                Binary::Parallel(_) | Binary::Alphabetised(..) | Binary::Linked(_) => {
                    (Enclosure::Parallel, vec![*left, *right])
                }
                Binary::SlidingChoice | Binary::Timeout(_) | Binary::SynchronisingChoice(_) => return Vec::new(),
            },
            ExprKind::Replicated { operator, body, .. } => match operator {
                Many::Sequential => (Enclosure::Sequence, vec![*body]),
                Many::Chain(ChainOperator::Interleave) => (Enclosure::Interleaving, vec![*body]),
                Many::Parallel(_) | Many::Alphabetised(_) | Many::Linked(_) => (Enclosure::Parallel, vec![*body]),
                Many::Chain(_) | Many::SynchronisingChoice(_) => return Vec::new(),
            },
            ExprKind::Chain(ChainOperator::Interleave, operands) => (Enclosure::Interleaving, operands.clone()),
            ExprKind::Hide(operand, _) | ExprKind::Project(operand, _) => (Enclosure::Hiding, vec![*operand]),
            ExprKind::Rename(operand, _) => (Enclosure::Renaming, vec![*operand]),
            _ => return Vec::new(),
        };
        operands.into_iter().map(|operand| (enclosure, operand)).collect()
    }
}
