//! The ordinary search of the zones with nothing to judge, which shows the moves that are ever possible.

use hashbrown::HashSet;

use super::automaton::Automaton;
use super::search::{ZoneGraph, ZoneStop};
use crate::compile::{Expander, ModelSource, Side};
use crate::engine::tour::{Deed, Deeds, Tour, record};
use crate::engine::{Progress, SearchOrder, Statistics, Task};
use crate::error::{Error, Result};
use crate::model::{Expiries, Model, Transition, Yield};
use crate::property::{Goal, Monitor, Problem};
use crate::symmetry::Symmetry;
use crate::threads::Threads;

/// What a transition between zones is charged, against one between states.
const ZONE_WORK: usize = 8;

pub struct ZoneTour<'a> {
    pub(super) automaton: Automaton,
    pub(super) graph: ZoneGraph<i128>,
    threads: &'a Threads,
    /// The moves that some zone allows, by state and index.
    pub(super) possible: HashSet<(u32, u32)>,
    pub(super) states: HashSet<u32>,
    /// The nodes before this one have been looked at.
    noted: u32,
}

impl<'a> ZoneTour<'a> {
    /// [`Error::Unsupported`], now or later, if zones cannot follow the process.
    pub fn new(
        expander: &mut Expander,
        subject: Side,
        (expiries, order): (Expiries, SearchOrder),
        threads: &'a Threads,
    ) -> Result<Self> {
        let problem = &Problem {
            goal: Goal::DivergenceFree,
            subject,
            divergences: false,
            reduce: false,
            asks_for_symmetry: false,
        };
        let progress = &Progress::default();
        let task = Task {
            problem,
            order,
            symmetry: Symmetry::Off,
            threads,
            progress,
            disk: None,
            peers: None,
            is_forced: true,
        };
        let clocked = expander.clocked_model(subject, expiries, None)?;
        let automaton = Automaton::new(expander, clocked, Monitor::Idle, threads)?;
        let graph = ZoneGraph::new(&automaton, task, expander.thresholds());
        Ok(ZoneTour { automaton, graph, threads, possible: HashSet::new(), states: HashSet::new(), noted: 0 })
    }

    /// Looks at the zones that have been stored since the last call. Gives each state that is new, or has gained moves.
    pub(super) fn note(&mut self) -> Vec<u32> {
        let (automaton, mut changed) = (&self.automaton, Vec::new());
        for (_, state, zone) in self.graph.zones(automaton, std::mem::replace(&mut self.noted, self.graph.node_count()))
        {
            let before = self.possible.len();
            let allowed = (0..).zip(automaton.moves(state)).filter(|(_, step)| automaton.allows(zone, step));
            self.possible.extend(allowed.map(|(index, _)| (state, index)));
            changed.extend((self.states.insert(state) || self.possible.len() > before).then_some(state));
        }
        changed
    }

    pub(super) fn step(&mut self, expander: &mut Expander) -> Result<()> {
        self.graph.step(expander, &mut self.automaton, self.threads).map(drop).map_err(|stop| match stop {
            ZoneStop::Outgrown => Error::time_overflow(),
            ZoneStop::Error(error) => error,
        })
    }

    /// What each move of a state does to the model. Any move that the engine adds comes after these.
    pub(super) fn transitions(&self, state: u32) -> Result<Vec<Transition>> {
        let mut transitions = Vec::new();
        self.automaton.visit_ways(self.automaton.states.state(state), &mut Default::default(), |yields, way| {
            if let Yield::Transition(event) = *yields {
                transitions.push(way.transition(event, 0));
            }
            Ok(())
        })?;
        Ok(transitions)
    }
}

impl Tour for ZoneTour<'_> {
    fn advance(&mut self, expander: &mut Expander, deeds: &mut Deeds) -> Result<bool> {
        for state in self.note() {
            let (machine, words) = (&self.automaton.machine, self.automaton.states.state(state));
            let stays = machine.model.network.leaf_ids().map(|leaf| (leaf, machine.leaf_state(leaf, words)));
            deeds.extend(stays.filter(|&(_, at)| at != 0).map(|(leaf, at)| Deed::Stay(leaf, at)));
            let possible =
                (0..).zip(self.transitions(state)?).filter(|(index, _)| self.possible.contains(&(state, *index)));
            possible.for_each(|(_, transition)| record(machine, words, &transition, deeds));
        }
        if self.graph.is_finished() {
            return Ok(true);
        }
        let before = self.graph.transitions;
        self.step(expander)?;
        expander.spend(1 + self.graph.transitions.saturating_sub(before) as usize * ZONE_WORK).map(|()| false)
    }

    fn model(&mut self) -> (&Model, &mut ModelSource) {
        (&self.automaton.machine.model, &mut self.automaton.source)
    }

    fn statistics(&self) -> Statistics {
        Statistics { states: self.graph.visited, transitions: self.graph.transitions, depth: 0 }
    }
}
