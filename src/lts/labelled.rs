//! Graphs without τs, whose states are labelled with what the τs meant, and their encoding as plain graphs.

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::support::Meter;
use super::{Edge, Lts, quotient, strong_classes};
use crate::event::Event;
use crate::limits::{Limit, Limits};

/// The events that a stable state offers, ascending.
pub type Acceptance = Vec<Event>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum StateLabel {
    /// The state stands for one stable state, which offers the events of its edges.
    Stable,
    /// The acceptances are sorted, and as a rule minimal. There are none only if the state diverges.
    Unstable { acceptances: Vec<Acceptance>, divergent: bool },
}

impl StateLabel {
    /// The label of a state with the sorted visible `edges`, given acceptances from [`minimal_sets`].
    pub fn new(acceptances: Vec<Acceptance>, divergent: bool, edges: &[Edge]) -> Self {
        match &acceptances[..] {
            [only] if !divergent && only.iter().copied().eq(events(edges)) => StateLabel::Stable,
            _ => StateLabel::Unstable { acceptances, divergent },
        }
    }
}

/// The distinct events of sorted edges.
pub(super) fn events(edges: &[Edge]) -> impl Iterator<Item = Event> {
    edges.chunk_by(|a, b| a.event == b.event).map(|edges| edges[0].event)
}

/// The sets that contain no other, by size and then by content.
pub fn minimal_sets(mut sets: Vec<Acceptance>, meter: &mut Meter) -> Result<Vec<Acceptance>, Limit> {
    sets.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    sets.dedup();
    // A subset has no bit that its superset lacks, which rules out most pairs in one instruction.
    let (mut minimal, mut signatures) = (Vec::<Acceptance>::new(), Vec::<u64>::new());
    for set in sets {
        let signature = set.iter().fold(0, |bits, event| bits | 1 << (event.0 % u64::BITS));
        let smaller = &signatures[..minimal.partition_point(|other| other.len() < set.len())];
        meter.spend(smaller.len() + set.len())?;
        let mut candidates = smaller.iter().zip(&minimal).filter(|(bits, _)| *bits & !signature == 0);
        if !candidates.any(|(_, other)| other.iter().all(|event| set.binary_search(event).is_ok())) {
            minimal.push(set);
            signatures.push(signature);
        }
    }
    Ok(minimal)
}

#[derive(Default)]
pub(super) struct Labelled {
    pub graph: Lts,
    label_of: Vec<u32>,
    labels: IndexSet<StateLabel, foldhash::fast::FixedState>,
}

impl Labelled {
    pub fn push_state(&mut self, edges: &mut Vec<Edge>, label: StateLabel) {
        self.graph.push_state(edges);
        self.label_of.push(self.labels.insert_full(label).0 as u32);
    }

    pub fn label(&self, state: u32) -> &StateLabel {
        &self.labels[self.label_of[state as usize] as usize]
    }

    /// The classes of the coarsest strong bisimulation that respects labels.
    pub fn classes(&self, limits: &Limits) -> Result<Vec<u32>, Limit> {
        strong_classes(&self.graph, &self.label_of, limits)
    }

    /// The classes must respect labels, and be numbered by first occurrence.
    pub fn quotient(self, classes: &[u32]) -> Self {
        let graph = quotient(&self.graph, classes);
        let mut label_of = vec![0; graph.state_count()];
        classes.iter().zip(&self.label_of).for_each(|(&class, &label)| label_of[class as usize] = label);
        Labelled { graph, label_of, labels: self.labels }
    }

    /// A plain graph with the same traces, stable failures and divergences, in which states keep their numbers.
    ///
    /// An unstable state has a τ to a stable state for each acceptance. It keeps all its own edges, so that a
    /// search need take those τs only at the end of a run.
    pub fn encode(self, limits: &Limits) -> Result<Lts, Limit> {
        if self.labels.iter().all(|label| *label == StateLabel::Stable) {
            return Ok(self.graph);
        }
        let mut meter = Meter::new(limits);
        // A stable state is added only where none with the same edges exists.
        let stable = self.graph.states().filter(|&state| *self.label(state) == StateLabel::Stable);
        let existing: HashMap<&[Edge], u32> = stable.map(|state| (self.graph.edges(state), state)).collect();
        let mut added = IndexSet::<Vec<Edge>, foldhash::fast::FixedState>::default();
        let mut stable_with = |edges: Vec<Edge>| match existing.get(&edges[..]) {
            Some(&state) => state,
            None => (self.graph.state_count() + added.insert_full(edges).0) as u32,
        };
        let mut plain = Lts::default();
        let mut edges = Vec::new();
        for state in self.graph.states() {
            let own = self.graph.edges(state);
            if let StateLabel::Unstable { acceptances, divergent } = self.label(state) {
                edges.extend(divergent.then_some(Edge::tau(state)));
                for acceptance in acceptances {
                    let places = acceptance.iter().map(|&event| own.partition_point(|edge| edge.event < event));
                    edges.push(Edge::tau(stable_with(places.map(|place| own[place]).collect())));
                    meter.spend(acceptance.len())?;
                }
            }
            edges.extend_from_slice(own);
            meter.spend(own.len())?;
            plain.push_state(&mut edges);
        }
        added.into_iter().for_each(|mut edges| plain.push_state(&mut edges));
        Ok(plain)
    }
}
