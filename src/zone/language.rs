//! The traces of a timed process with the times struck out, as an untimed process: a timed specification.
//!
//! Its states are zones. Replacing one by a larger one would add traces, so two are merged only when
//! each simulates the other.

use hashbrown::HashMap;

use super::automaton::{Automaton, Successors, Unobserved};
use super::leaves::Clocked;
use super::matrix::{Zone, reaches};
use super::process::READING;
use crate::eval::{Compression, Result, TermId};
use crate::event::Event;
use crate::lts::Edge;
use crate::process::{Graph, GraphBody, LazyGraph, Semantics};

struct Language {
    automaton: Automaton,
    zones: Zones,
    successors: Successors<i128>,
    rows: HashMap<u32, Vec<Edge>>,
}

/// Zone number `n` is state `n + 1` of the graph. State 0 comes before time starts.
#[derive(Default)]
struct Zones {
    all: Vec<(u32, Box<[i128]>)>,
    by_state: HashMap<u32, Vec<u32>>,
    threshold: Vec<i128>,
}

impl Zones {
    fn number(&mut self, automaton: &Automaton, state: u32, zone: Zone<i128>) -> u32 {
        let (horizons, known) = (&automaton.timing(state).horizons, self.by_state.entry(state).or_default());
        zone.threshold(horizons, &mut self.threshold);
        let equivalent = |&number: &u32| {
            let entries = &self.all[number as usize - 1].1[..];
            reaches(entries, &self.threshold) && Zone { entries, ..zone }.is_simulated_by(zone, horizons)
        };
        known.iter().copied().find(equivalent).unwrap_or_else(|| {
            self.all.push((state, zone.entries.into()));
            known.push(self.all.len() as u32);
            self.all.len() as u32
        })
    }
}

impl Language {
    fn enter(&mut self, event: Event, state: u32, edges: &mut Vec<Edge>) {
        self.successors.stay(self.automaton.timing(state), true, |_, zone| {
            edges.push(Edge { event, target: self.zones.number(&self.automaton, state, zone) });
        });
    }

    fn row(&mut self, semantics: &mut Semantics, number: u32) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        let Some((state, entries)) = number.checked_sub(1).map(|index| self.zones.all[index as usize].clone()) else {
            self.successors.start(&self.automaton);
            self.enter(Event::TAU, 0, &mut edges);
            return Ok(edges);
        };
        let zone = Zone { entries: &entries, size: self.automaton.timing(state).horizons.len() };
        for step in self.automaton.moves(state).to_vec() {
            if self.automaton.allows(zone, &step) {
                if !self.automaton.is_described(step.target) {
                    self.automaton.describe(semantics, &[step.target])?;
                }
                self.successors.take(&self.automaton, zone, &step);
                self.enter(if step.event.is_visible() { step.event } else { Event::TAU }, step.target, &mut edges);
            }
        }
        Ok(edges)
    }
}

impl LazyGraph for Language {
    /// Like a compression, this is worth its cost even while looking ahead, and so uses no fuel.
    fn edges(&mut self, semantics: &mut Semantics, state: u32) -> Result<Vec<Edge>> {
        if let Some(edges) = self.rows.get(&state) {
            return Ok(edges.clone());
        }
        let fuel = semantics.evaluator.set_fuel(None);
        let edges = self.row(semantics, state);
        semantics.evaluator.set_fuel(fuel);
        edges.inspect(|edges| drop(self.rows.insert(state, edges.clone())))
    }
}

/// The term of a graph without time that has the timewise traces of `clocked`.
pub fn language(semantics: &mut Semantics, clocked: Clocked) -> Result<TermId> {
    let process = clocked.process.clone();
    let automaton = Automaton::new(semantics, clocked, Box::new(Unobserved), 1)?;
    let graph = Language { automaton, zones: Zones::default(), successors: Successors::new(), rows: HashMap::new() };
    let (source, body) = (process.around(semantics, process.core), GraphBody::Lazy(Some(Box::new(graph))));
    Ok(semantics.add_graph(Graph { compression: Compression::LazyEnumerate, source, reading: READING, body }))
}
