//! Removing cycles of τs, and τs that change nothing: cheap reductions that go before the costlier ones.
//!
//! Branching bisimulation uses the inductive signatures of Martens and Laveaux, "Faster signature refinement for
//! branching bisimilarity minimization", which are no larger than a state's own edges.

use super::partition::Partition;
use super::refinement::{Bisimulation, Grouping, UNEXAMINED, refine};
use super::strong::quotient_keeping;
use super::support::{Meter, Rows, StateSet, number_by_first_occurrence, reserve_copy};
use super::{Edge, Lts, components, quotient};
use crate::event::Event;
use crate::limits::{Limit, Limits};

/// Stands in a signature for a τ within a class, whose target is then a group and not a class.
const INERT: Event = Event(u32::MAX);

/// Merges each cycle of τs into one state, which has a τ to itself.
pub fn tau_loop_factor(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    let mut classes = tau_components(lts, limits)?;
    number_by_first_occurrence(&mut classes);
    Ok(quotient(lts, &classes))
}

fn tau_components(lts: &Lts, limits: &Limits) -> Result<Vec<u32>, Limit> {
    reserve_copy(lts, limits)?;
    Meter::new(limits).spend(lts.edge_count())?;
    Ok(components(lts.state_count(), |state| lts.tau_successors(state)))
}

/// The quotient by the coarsest branching bisimulation that keeps states that can diverge apart from the others.
///
/// Its only τ cycles are loops.
pub fn branching_quotient(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    let component = tau_components(lts, limits)?;
    let ordered = quotient(lts, &component);
    let ordered_classes = refine(&ordered, divergence_partition(&ordered), Branching::default(), limits)?;
    let mut classes: Vec<u32> = component.iter().map(|&state| ordered_classes[state as usize]).collect();
    number_by_first_occurrence(&mut classes);
    Ok(quotient_without_inert(lts, &classes, |source, target| component[source as usize] == component[target as usize]))
}

/// The quotient in which a τ within a class becomes a loop only if it is `on_cycle`.
pub(super) fn quotient_without_inert(lts: &Lts, classes: &[u32], on_cycle: impl Fn(u32, u32) -> bool) -> Lts {
    quotient_keeping(lts, classes, |source, Edge { event, target }| {
        event != Event::TAU || classes[source as usize] != classes[target as usize] || on_cycle(source, target)
    })
}

/// 1 for each state that can diverge and 0 for the others, in a graph whose only τ cycles are loops.
pub(super) fn divergence_partition(lts: &Lts) -> Vec<u32> {
    let mut divergent = StateSet::default();
    divergent.extend(lts.states().filter(|&state| lts.has_edge(state, Edge::tau(state))));
    if !divergent.states().is_empty() {
        let predecessors = Rows::predecessors(lts, |event| event == Event::TAU);
        divergent.close(|state| predecessors.row(state).iter().copied());
    }
    lts.states().map(|state| u32::from(divergent.contains(state))).collect()
}

/// A graph's edges, backwards.
pub(super) struct Predecessors {
    pub by_tau: Rows,
    pub by_event: Rows,
}

impl Predecessors {
    pub fn new(lts: &Lts) -> Self {
        Predecessors {
            by_tau: Rows::predecessors(lts, |event| event == Event::TAU),
            by_event: Rows::predecessors(lts, |event| event != Event::TAU),
        }
    }
}

/// Needs a graph in which no τ leads to a higher state, so that a state is examined after its τ successors.
#[derive(Default)]
struct Branching {
    predecessors: Option<Predecessors>,
    signature: Vec<Edge>,
}

impl Branching {
    /// The group of an inert τ successor whose signature covers this state's. Only the group made last can be such.
    fn covering_group(&self, round: &Grouping) -> Option<u32> {
        let inert = self.signature.iter().filter(|edge| edge.event == INERT && edge.target != UNEXAMINED);
        let newest = *inert.max()?;
        let covered = round.signature(newest.target);
        self.signature
            .iter()
            .all(|edge| *edge == newest || covered.binary_search(edge).is_ok())
            .then_some(newest.target)
    }

    fn examine_one(&mut self, state: u32, partition: &Partition, round: &mut Grouping) {
        let (edges, classes) = (partition.lts.edges(state), &partition.class_of[..]);
        let class = classes[state as usize];
        self.signature.clear();
        self.signature.extend(edges.iter().filter(|&&edge| edge != Edge::tau(state)).map(|edge| {
            let step = edge.to_class(classes);
            if step == Edge::tau(class) { Edge { event: INERT, target: round.group(edge.target) } } else { step }
        }));
        match self.covering_group(round) {
            Some(group) => round.join(state, group),
            None => round.sign(state, class, &mut self.signature),
        }
    }
}

impl Bisimulation for Branching {
    fn examine(
        &mut self,
        states: &[u32],
        partition: &Partition,
        round: &mut Grouping,
        meter: &mut Meter,
    ) -> Result<(), Limit> {
        states.iter().try_for_each(|&state| {
            self.examine_one(state, partition, round);
            meter.spend(partition.lts.edges(state).len())
        })
    }

    fn affected(&mut self, moved: &[u32], partition: &Partition, affected: &mut StateSet) {
        let Partition { lts, class_of: classes, .. } = partition;
        let Predecessors { by_tau, by_event } = self.predecessors.get_or_insert_with(|| Predecessors::new(lts));
        for &state in moved {
            // A state that moved may have left its τ successors behind.
            affected.extend([state]);
            affected.extend(by_tau.row(state).iter().chain(by_event.row(state)).copied());
        }
        affected.close(|state| {
            by_tau.row(state).iter().copied().filter(move |&source| classes[source as usize] == classes[state as usize])
        });
    }
}
