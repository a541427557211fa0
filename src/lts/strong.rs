//! Strong bisimulation, and quotients by a partition.

use indexmap::IndexSet;

use super::partition::Partition;
use super::refinement::{Bisimulation, Grouping, refine, seal};
use super::support::{Meter, Rows, StateSet, class_count};
use super::{Edge, Lts};
use crate::limits::{Limit, Limits};

/// A thread computes this many signatures at a time, and this many are held at once.
const CHUNK: usize = 512;
const BATCH: usize = 32 * CHUNK;

/// The quotient by strong bisimulation.
pub fn sbisim(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    let classes = refine(lts, vec![0; lts.state_count()], Strong::default(), limits)?;
    // Bisimilar states have the same edges up to classes, so the edges of the first in each class are enough.
    let mut reduced = Lts::default();
    let mut edges = Vec::new();
    for (state, &class) in lts.states().zip(&classes) {
        if class as usize == reduced.state_count() {
            edges.extend(lts.edges(state).iter().map(|edge| edge.to_class(&classes)));
            reduced.push_state(&mut edges);
        }
    }
    Ok(reduced)
}

/// The class of each state in the coarsest strong bisimulation that relates only states with equal `initial` numbers.
///
/// Classes are numbered in the order of their first states, so the initial state is in class 0.
pub fn strong_classes(lts: &Lts, initial: &[u32], limits: &Limits) -> Result<Vec<u32>, Limit> {
    debug_assert_eq!(initial.len(), lts.state_count());
    let mut numbers = IndexSet::<u32, foldhash::fast::FixedState>::default();
    let dense = initial.iter().map(|&number| numbers.insert_full(number).0 as u32).collect();
    refine(lts, dense, Strong::default(), limits)
}

/// One state for each class, with the edges of all its members.
pub fn quotient(lts: &Lts, classes: &[u32]) -> Lts {
    quotient_keeping(lts, classes, |_, _| true)
}

/// As [`quotient`], over the edges for which `keep` holds, given their source.
pub(super) fn quotient_keeping(lts: &Lts, classes: &[u32], keep: impl Fn(u32, Edge) -> bool) -> Lts {
    let members = Rows::members(classes);
    let mut reduced = Lts::default();
    let mut edges = Vec::new();
    for class in 0..class_count(classes) as u32 {
        for &state in members.row(class) {
            edges.extend(lts.edges(state).iter().filter(|&&edge| keep(state, edge)).map(|edge| edge.to_class(classes)));
        }
        reduced.push_state(&mut edges);
    }
    reduced
}

#[derive(Default)]
struct Strong {
    /// Built when first needed: small or shallow graphs are finished by whole passes.
    predecessors: Option<Rows>,
    signatures: Signatures,
}

/// Those of some states, end to end, and for each its length and its hash.
#[derive(Default)]
struct Signatures(Vec<Edge>, Vec<(usize, u32)>);

impl Signatures {
    fn compute(&mut self, states: &[u32], partition: &Partition, meter: &mut Meter) -> Result<(), Limit> {
        let (Signatures(edges, seals), classes) = (self, &partition.class_of[..]);
        states.iter().try_for_each(|&state| {
            let (start, own) = (edges.len(), partition.lts.edges(state));
            edges.extend(own.iter().map(|edge| edge.to_class(classes)));
            let hash = seal(classes[state as usize], edges, start);
            seals.push((edges.len() - start, hash));
            meter.spend(own.len())
        })
    }

    fn drain_into(&mut self, states: &[u32], partition: &Partition, round: &mut Grouping) {
        let mut rest = &self.0[..];
        for (&state, (length, hash)) in states.iter().zip(self.1.drain(..)) {
            round.sign_sealed(state, partition.class_of[state as usize], &rest[..length], hash);
            rest = &rest[length..];
        }
        self.0.clear();
    }
}

impl Bisimulation for Strong {
    /// A signature depends on no other, so threads can compute them.
    fn examine(
        &mut self,
        states: &[u32],
        partition: &Partition,
        round: &mut Grouping,
        meter: &mut Meter,
    ) -> Result<(), Limit> {
        if states.len() <= CHUNK {
            self.signatures.compute(states, partition, meter)?;
            self.signatures.drain_into(states, partition, round);
            return Ok(());
        }
        for batch in states.chunks(BATCH) {
            let chunks: Vec<_> = batch.chunks(CHUNK).collect();
            let computed = meter.map(&mut Vec::new(), &chunks, |(), chunk, meter| {
                let mut signatures = Signatures::default();
                signatures.compute(chunk, partition, meter).map(|()| signatures)
            })?;
            chunks.iter().zip(computed).for_each(|(chunk, mut own)| own.drain_into(chunk, partition, round));
        }
        Ok(())
    }

    fn affected(&mut self, moved: &[u32], partition: &Partition, affected: &mut StateSet) {
        let predecessors = self.predecessors.get_or_insert_with(|| Rows::predecessors(partition.lts, |_| true));
        moved.iter().for_each(|&state| affected.extend(predecessors.row(state).iter().copied()));
    }
}
