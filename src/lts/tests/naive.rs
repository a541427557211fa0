//! Random graphs, and the definitions of the equivalences and models, computed with no regard for speed.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::event::Event;
use crate::lts::{Edge, Lts};

pub type States = BTreeSet<u32>;
pub type NaiveOffer = BTreeSet<Event>;

pub const ALPHABET: [Event; 3] = [Event(4), Event(5), Event(6)];

pub fn graph(states: impl IntoIterator<Item = Vec<Edge>>) -> Lts {
    let mut lts = Lts::default();
    states.into_iter().for_each(|mut edges| lts.push_state(&mut edges));
    lts
}

/// Most edges lead a short way forward, which makes graphs deep and leaves many states equivalent.
pub fn random_graph(rng: &mut Rng, most_states: u32) -> Lts {
    let count = rng.u32(1..=most_states);
    let (events, taus, degree) = (rng.usize(1..=ALPHABET.len()), rng.u8(0..7), rng.u8(1..4));
    let jumps = rng.u8(1..40);
    graph((0..count).map(|state| {
        let degree = if rng.u8(0..12) == 0 { 0 } else { rng.u8(1..=degree) };
        let edge = |_| Edge {
            event: if rng.u8(0..10) < taus { Event::TAU } else { ALPHABET[rng.usize(0..events)] },
            target: if rng.u8(0..jumps) == 0 { rng.u32(0..count) } else { (state + rng.u32(1..3)) % count },
        };
        (0..degree).map(edge).collect()
    }))
}

/// The two graphs side by side. The second one's initial state is the first one's count.
pub fn union(left: &Lts, right: &Lts) -> Lts {
    let shift = |edge: &Edge| Edge { target: edge.target + left.state_count() as u32, ..*edge };
    let shifted = right.states().map(|state| right.edges(state).iter().map(shift).collect());
    graph(left.states().map(|state| left.edges(state).to_vec()).chain(shifted))
}

pub fn after(lts: &Lts, states: &States, event: Event) -> States {
    states
        .iter()
        .flat_map(|&state| lts.edges(state))
        .filter(|edge| edge.event == event)
        .map(|edge| edge.target)
        .collect()
}

pub fn closure(lts: &Lts, mut states: States) -> States {
    loop {
        let next = after(lts, &states, Event::TAU);
        if next.is_subset(&states) {
            return states;
        }
        states.extend(next);
    }
}

pub fn on_tau_cycle(lts: &Lts, state: u32) -> bool {
    closure(lts, lts.tau_successors(state).collect()).contains(&state)
}

pub fn diverges(lts: &Lts, state: u32) -> bool {
    closure(lts, [state].into()).iter().any(|&state| on_tau_cycle(lts, state))
}

pub fn offers(lts: &Lts, states: &States) -> BTreeSet<NaiveOffer> {
    let stable = states.iter().filter(|&&state| lts.is_stable(state));
    stable.map(|&state| lts.edges(state).iter().map(|edge| edge.event).collect()).collect()
}

/// Numbers equal keys alike, by first occurrence.
pub fn number<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut numbers = BTreeMap::new();
    keys.map(|key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

pub fn strong_classes(lts: &Lts, initial: &[u32]) -> Vec<u32> {
    let moves = |state| lts.edges(state).iter().map(|edge| edge.to_class(initial)).collect::<BTreeSet<_>>();
    let classes = number(lts.states().map(|state| (initial[state as usize], moves(state))));
    if classes == initial { classes } else { strong_classes(lts, &classes) }
}

/// Strong bisimulation over moves of the form τ* and τ* a, the latter passed through `finish`.
pub fn saturated_classes(lts: &Lts, finish: fn(&Lts, States) -> States) -> Vec<u32> {
    let saturated = graph(lts.states().map(|state| {
        let before = closure(lts, [state].into());
        let moves =
            |event| finish(lts, after(lts, &before, event)).into_iter().map(move |target| Edge { event, target });
        before.iter().copied().map(Edge::tau).chain(ALPHABET.into_iter().flat_map(moves)).collect()
    }));
    strong_classes(&saturated, &number(lts.states().map(|state| diverges(lts, state))))
}

/// What stable failures and divergences show after one trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NaiveObservation {
    pub acceptances: BTreeSet<NaiveOffer>,
    pub divergent: bool,
}

pub fn observe(lts: &Lts, states: &States) -> NaiveObservation {
    let offers = offers(lts, states);
    let minimal = |offer: &&NaiveOffer| !offers.iter().any(|other| other != *offer && other.is_subset(offer));
    NaiveObservation {
        acceptances: offers.iter().filter(minimal).cloned().collect(),
        divergent: states.iter().any(|&state| on_tau_cycle(lts, state)),
    }
}

/// The states of the two graphs after each trace of `right`. The left set is empty where the trace is not one of `left`.
pub fn after_each_trace(left: &Lts, right: &Lts) -> BTreeSet<(States, States)> {
    let mut pairs = BTreeSet::new();
    let mut pending = vec![(closure(left, [0].into()), closure(right, [0].into()))];
    while let Some((ours, theirs)) = pending.pop() {
        if !theirs.is_empty() && pairs.insert((ours.clone(), theirs.clone())) {
            let step = |lts, states, event| closure(lts, after(lts, states, event));
            pending.extend(ALPHABET.map(|event| (step(left, &ours, event), step(right, &theirs, event))));
        }
    }
    pairs
}

pub fn refines_traces(specification: &Lts, implementation: &Lts) -> bool {
    after_each_trace(specification, implementation).iter().all(|(allowed, _)| !allowed.is_empty())
}

pub fn allows_offers(allowed: &BTreeSet<NaiveOffer>, made: &BTreeSet<NaiveOffer>) -> bool {
    made.iter().all(|offer| allowed.iter().any(|least| least.is_subset(offer)))
}
