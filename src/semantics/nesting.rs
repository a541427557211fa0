//! Whether a limit was reached because a process kept nesting, and through which operator.
//!
//! Depth alone does not tell. A network may be deep from the start, a recursion may be bounded, and a component may
//! have been expanded in advance further than the whole ever goes. So the nesting must still have been rising, and
//! deep terms must still have been stepped, when the work stopped.

use std::time::Duration;

use hashbrown::HashMap;

use super::Semantics;
use crate::names::Enclosure;
use crate::source::Span;
use crate::stack::with_stack;
use crate::term::{Operator, Term, TermId};

/// How often the nesting must have risen, and how many copies of an operator make a repeat.
const REPEATS: usize = 3;
/// The last rise must have come after this fraction of all the steps. Each level may take many times the one before.
const RECENT: u64 = 64;

/// The most deeply nested term that has been stepped.
#[derive(Default)]
pub struct Deepest {
    term: Option<TermId>,
    depth: usize,
    rises: usize,
    steps: u64,
    steps_at_rise: u64,
    /// When a term of at least half that depth was last stepped.
    last_seen: Duration,
}

fn enclosure(operator: Operator) -> Option<Enclosure> {
    Some(match operator {
        Operator::Sequence => Enclosure::Sequence,
        Operator::Interrupt(..) => Enclosure::Interrupt,
        Operator::TimedInterrupt(_) => Enclosure::TimedInterrupt,
        Operator::Exception(_) => Enclosure::Exception,
        Operator::Parallel(None, _) => Enclosure::Interleaving,
        Operator::Hide(_) | Operator::Project(_) => Enclosure::Hiding,
        Operator::Rename(_) => Enclosure::Renaming,
        _ => return operator.is_parallel().then_some(Enclosure::Parallel),
    })
}

impl Semantics {
    pub(super) fn note_nesting(&mut self, term: TermId, depth: usize) {
        let deepest = &mut self.deepest;
        deepest.steps += 1;
        if depth > deepest.depth {
            (deepest.term, deepest.depth, deepest.steps_at_rise) = (Some(term), depth, deepest.steps);
            deepest.rises += 1;
        }
        if deepest.rises >= REPEATS && 2 * depth >= deepest.depth {
            deepest.last_seen = self.evaluator.limits().elapsed();
        }
    }

    /// If nesting is what grew: each operator that repeats, the commonest first, with the places where the processes
    /// beneath its innermost copy are written.
    pub fn repeating_operators(&self) -> Vec<(Enclosure, Vec<Span>)> {
        let Deepest { term, steps, steps_at_rise, last_seen, .. } = self.deepest;
        let is_growing = steps_at_rise * RECENT >= steps && 2 * last_seen >= self.evaluator.limits().elapsed();
        let (mut next, mut depths, mut copies) = (term.filter(|_| is_growing), HashMap::new(), HashMap::new());
        while let Some(term) = next
            && let Term::Operator(operator, operands) = self.evaluator.term(term)
        {
            if let Some(enclosure) = enclosure(*operator) {
                let copy: &mut (usize, _) = copies.entry(enclosure).or_insert((0, term));
                *copy = (copy.0 + 1, term);
            }
            next = operands[..operator.active(operands.len())]
                .iter()
                .copied()
                .max_by_key(|&term| self.depth(term, &mut depths));
        }
        let mut repeating: Vec<_> = copies.into_iter().filter(|(_, copy)| copy.0 >= REPEATS).collect();
        repeating.sort_by_key(|&(enclosure, (count, _))| (std::cmp::Reverse(count), enclosure));
        repeating.into_iter().map(|(enclosure, (_, innermost))| (enclosure, self.places(innermost))).collect()
    }

    fn depth(&self, term: TermId, known: &mut HashMap<TermId, usize>) -> usize {
        let Term::Operator(operator, operands) = self.evaluator.term(term) else { return 0 };
        known.get(&term).copied().unwrap_or_else(|| {
            let active = &operands[..operator.active(operands.len())];
            let depth = 1 + with_stack(|| active.iter().map(|&operand| self.depth(operand, known)).max().unwrap_or(0));
            known.insert(term, depth);
            depth
        })
    }

    fn places(&self, term: TermId) -> Vec<Span> {
        let mut terms = indexmap::IndexSet::<_>::from_iter([term]);
        let mut places = Vec::new();
        for index in 0.. {
            let Some(&term) = terms.get_index(index) else { break };
            places.extend(
                self.call_of(term).into_iter().chain([term]).filter_map(|term| self.evaluator.definition_span(term)),
            );
            match self.evaluator.term(term) {
                Term::Operator(_, operands) | Term::InternalChoice(operands) => terms.extend(operands),
                Term::Wait { then, .. } => terms.extend([then]),
                _ => {}
            }
        }
        places
    }
}
