//! `chase`, on demand, since its argument is usually far too large alone. A state acts as the one that its τs lead to.
//!
//! The τ that is followed is the first in the order of [`Semantics::ranked_transitions`]. The τs by which `CHAOS` or a
//! normal form picks what to refuse are not followed: as in FDR, they only label a state with its acceptances.

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::detail::{Act, DetailedMove};
use super::explorer::Explorer;
use super::network::LeafId;
use crate::eval::{Error, Result};
use crate::event::Event;
use crate::lts::Edge;
use crate::process::{Compressions, Fidelity, LazyGraph, Reading, Semantics, compare_parts};

/// A state of the argument, and the acceptance that it has picked, if it has.
type State = (u32, Option<Box<[Event]>>);

pub struct Chase {
    explorer: Explorer,
    /// How the result is read.
    reading: Reading,
    /// For each state of the argument that has been chased, where its τs lead.
    ends: HashMap<u32, u32>,
    states: IndexSet<State, foldhash::fast::RandomState>,
    /// The rank of each edge of some states of leaves.
    ranks: HashMap<(LeafId, u32), HashMap<Edge, usize>>,
}

impl Chase {
    pub fn new(explorer: Explorer, reading: Reading) -> Chase {
        Chase {
            explorer,
            reading,
            ends: HashMap::new(),
            states: IndexSet::from_iter([(0, None)]),
            ranks: HashMap::new(),
        }
    }

    /// The transitions of a state by the `wanted` events, in order.
    fn moves(&mut self, semantics: &mut Semantics, state: u32, wanted: impl Fn(Event) -> bool) -> Result<Vec<Ranked>> {
        self.explorer.prepare(semantics, state)?;
        let (machine, words) = (&self.explorer.machine, self.explorer.words(state));
        let moves = machine.detailed_moves(words, wanted)?;
        semantics.spend((1 + moves.len()) * words.len())?;
        let (mut ranked, is_choice) = (Vec::new(), moves.len() > 1);
        for step in moves {
            let mut parts = Vec::new();
            for act in &step.acts {
                let &Act::Move(leaf, edge) = act else { continue };
                let (table, at) = (&machine.network[leaf].table, machine.leaf_state(leaf, words));
                if is_choice && !self.ranks.contains_key(&(leaf, at)) {
                    let transitions = semantics.ranked_transitions(table.term(at), table.reading)?.into_iter().rev();
                    let edge = |(event, target, rank)| Some((Edge { event, target: table.state(target)? }, rank));
                    self.ranks.insert((leaf, at), transitions.filter_map(edge).collect());
                }
                parts.push((leaf, if is_choice { self.ranks[&(leaf, at)][&edge] } else { 0 }));
            }
            parts.sort_unstable();
            ranked.push(Ranked { parts, step });
        }
        ranked.sort_by(|left, right| compare_parts(&left.parts, &right.parts, |_, left, right| left.cmp(&right)));
        Ok(ranked)
    }

    /// Follows the first τ of each state, up to one that has none or that lies on a loop of them.
    fn end(&mut self, semantics: &mut Semantics, mut state: u32) -> Result<u32> {
        let mut path = IndexSet::<u32, foldhash::fast::RandomState>::default();
        while !self.ends.contains_key(&state) && path.insert(state) {
            let taus = self.moves(semantics, state, |event| event == Event::TAU)?;
            state = taus.first().map_or(state, |first| self.explorer.number(&first.step.target));
        }
        let (end, loop_start) = (self.ends.get(&state).copied().unwrap_or(state), path.get_index_of(&state));
        let is_on_loop = |position| loop_start.is_some_and(|start| position >= start);
        self.ends
            .extend(path.iter().enumerate().map(|(at, &passed)| (passed, if is_on_loop(at) { passed } else { end })));
        Ok(end)
    }

    /// What a state may stably offer once its leaves have picked their acceptances, and whether one of them diverges.
    fn acceptances(&mut self, semantics: &mut Semantics, state: u32) -> Result<(Vec<Box<[Event]>>, bool)> {
        let (mut reached, mut next) = (IndexSet::<u32>::from([state]), 0);
        let (mut acceptances, mut diverges, mut edges) = (Vec::new(), false, Vec::new());
        while let Some(&state) = reached.get_index(next) {
            next += 1;
            let picks = self.moves(semantics, state, |event| event == Event::ACCEPTANCE)?;
            // The order in which leaves pick does not matter, so only the first does.
            for pick in &picks {
                if pick.step.target == self.explorer.words(state) {
                    diverges = true;
                } else if pick.parts[0].0 == picks[0].parts[0].0 {
                    reached.insert(self.explorer.number(&pick.step.target));
                }
            }
            if picks.is_empty() {
                edges.clear();
                self.explorer.edges(semantics, state, &mut edges)?;
                acceptances.extend(stable_offers(&edges));
            }
        }
        Ok((acceptances, diverges))
    }

    fn number(&mut self, state: State) -> u32 {
        let is_initial = state.1.is_none() && self.ends.get(&0) == Some(&state.0);
        if is_initial { 0 } else { self.states.insert_full(state).0 as u32 }
    }
}

/// A transition, with the rank of what each leaf does in it.
struct Ranked {
    parts: Vec<(LeafId, usize)>,
    step: DetailedMove,
}

fn stable_offers(edges: &[Edge]) -> Option<Box<[Event]>> {
    let events: std::collections::BTreeSet<Event> = edges.iter().map(|edge| edge.event).collect();
    (!events.contains(&Event::TAU)).then(|| events.into_iter().collect())
}

impl LazyGraph for Chase {
    fn edges(&mut self, semantics: &mut Semantics, number: u32) -> Result<Vec<Edge>> {
        let (state, acceptance) = self.states[number as usize].clone();
        let (end, mut edges) = (self.end(semantics, state)?, Vec::new());
        if self.reading.compressions == Compressions::Chased {
            for Ranked { step, .. } in self.moves(semantics, end, |_| true)? {
                edges.push(Edge { event: step.event, target: self.explorer.number(&step.target) });
            }
        } else {
            self.explorer.edges(semantics, end, &mut edges)?;
        }
        let picks = acceptance.is_none() && edges.iter().any(|edge| edge.event == Event::ACCEPTANCE);
        edges.retain(|edge| {
            edge.event != Event::ACCEPTANCE
                && acceptance.as_ref().is_none_or(|offers| offers.binary_search(&edge.event).is_ok())
        });
        for edge in &mut edges {
            let target = match self.end(semantics, edge.target) {
                // The fault shows again if the context lets the event happen.
                Err(Error::Script(_) | Error::Imprecise { .. }) => edge.target,
                end => end?,
            };
            edge.target = self.number((target, None));
        }
        if picks && self.reading.fidelity > Fidelity::Traces {
            let (mut acceptances, diverges) = self.acceptances(semantics, end)?;
            // Priority would otherwise remove the events that are in no least acceptance.
            if self.reading.fidelity > Fidelity::Failures && !acceptances.is_empty() {
                acceptances.extend(stable_offers(&edges));
            }
            let picked: Vec<u32> = acceptances.into_iter().map(|offers| self.number((end, Some(offers)))).collect();
            let event = self.reading.acceptance_label();
            edges.extend(picked.into_iter().chain(diverges.then_some(number)).map(|target| Edge { event, target }));
        }
        Ok(edges)
    }
}
