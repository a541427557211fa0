//! An order on the transitions of a term that follows from the term alone, and by which `chase` picks its τ.
//!
//! A transition is made by some sequential components, each taking one of its branches. Of two transitions, the first
//! is the one with the leftmost component, or else with that component's earlier branch, and so on to the right. How
//! the term is split into leaves makes no difference to this, and nor do the numbers of events or states.

use std::cmp::Ordering;

use super::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::semantics::{Derivation, Moves};
use crate::stack::with_stack;
use crate::term::{Context, TermId};

/// Compares two lists of moving parts, each ascending by position. Where one has a part that the other lacks, it is first.
pub fn compare_parts<P: Ord + Copy, M: Copy>(
    left: &[(P, M)],
    right: &[(P, M)],
    mut compare: impl FnMut(P, M, M) -> Ordering,
) -> Ordering {
    let mut orderings = left
        .iter()
        .zip(right)
        .map(|(&(at, own), &(other_at, other))| at.cmp(&other_at).then_with(|| compare(at, own, other)));
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(right.len().cmp(&left.len()))
}

fn compare(moves: &Moves, left: u32, right: u32) -> Ordering {
    match moves.get(left).derivation {
        Derivation::Firing { .. } => with_stack(|| {
            compare_parts(moves.parts(left), moves.parts(right), |_, left, right| compare(moves, left, right))
        }),
        _ => left.cmp(&right),
    }
}

impl Compiler {
    /// The transitions of a head-normal term in order, each with its rank. Those that the order does not separate share one.
    pub fn ranked_transitions(&mut self, term: TermId, context: Context) -> Result<Vec<(Event, TermId, usize)>> {
        let (mut moves, mut ranked) = (Moves::default(), Vec::new());
        self.moves(term, context, &mut moves)?;
        let mut indices = moves.indices().to_vec();
        indices.sort_by(|&left, &right| compare(&moves, left, right));
        for equals in indices.chunk_by(|&left, &right| compare(&moves, left, right).is_eq()) {
            let first = ranked.len();
            for &index in equals {
                for (rank, amount) in (first..).zip(moves.choices(index).unwrap_or(1..=1)) {
                    ranked.push((moves.get(index).event, self.target(&moves, index, amount, context)?, rank));
                }
            }
        }
        Ok(ranked)
    }
}
