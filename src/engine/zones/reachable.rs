//! The part of a process's timed automaton that can be reached, as plain data for a drawing.
//!
//! The ordinary search of the zones shows which moves are ever possible. Its cost can grow with the delays where a
//! short loop runs against a long timer. So it is cut short at last, and the undecided moves are kept, and marked.

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::automaton::Automaton;
use super::search::{ZoneGraph, ZoneStop};
use crate::compile::{Expander, ModelSource, Side};
use crate::engine::{Progress, SearchOrder, Task};
use crate::error::{Error, Result};
use crate::model::{Expiries, Model, Timer, Transition, Yield};
use crate::property::{Goal, Monitor, Problem};
use crate::symmetry::Symmetry;
use crate::threads::Threads;

/// The search stops after this many zones, and so many more for each location that is allowed.
const ZONES: u64 = 1 << 15;
const ZONES_PER_LOCATION: u64 = 16;

/// Timers by their number in a location, each with a value.
pub type ClockBounds = Vec<(u16, i64)>;

/// Location 0 is the initial one, and the others are in breadth-first order.
pub struct ReachableAutomaton {
    pub model: Model,
    pub source: ModelSource,
    pub locations: Vec<ReachedLocation>,
}

pub struct ReachedLocation {
    /// Those of the leaves in order, and then any that the engine adds.
    pub timers: Vec<Timer>,
    /// Time may pass as long as the timers of any one of these stay within their values.
    pub invariants: Vec<ClockBounds>,
    pub is_terminated: bool,
    pub moves: Vec<ReachedMove>,
}

pub struct ReachedMove {
    pub transition: Transition,
    pub target: usize,
    pub at_least: ClockBounds,
    pub at_most: ClockBounds,
    /// For each timer of the target, its number before, or [`FRESH`](crate::model::FRESH).
    pub sources: Vec<u16>,
    /// Whether the search has seen that it is possible.
    pub is_certain: bool,
}

/// The moves that are possible in some zone, by state and index, and whether those are all.
struct PossibleMoves {
    found: HashSet<(u32, u32)>,
    are_all: bool,
}

impl ReachableAutomaton {
    /// `None` if it has more than `most` locations. [`Error::Unsupported`] if zones cannot follow the process.
    pub fn new(expander: &mut Expander, side: Side, most: usize) -> Result<Option<ReachableAutomaton>> {
        loop {
            match Self::attempt(expander, side, most) {
                Err(Error::Imprecise { prefix, needs }) if expander.split_elapsed(prefix, needs)? => {}
                other => return other,
            }
        }
    }

    fn attempt(expander: &mut Expander, subject: Side, most: usize) -> Result<Option<ReachableAutomaton>> {
        let problem = &Problem {
            goal: Goal::DivergenceFree,
            subject,
            divergences: false,
            reduce: false,
            asks_for_symmetry: false,
        };
        let (threads, progress) = (&Threads::new(1), &Progress::default());
        let task = Task {
            problem,
            order: SearchOrder::Breadth,
            symmetry: Symmetry::Off,
            threads,
            progress,
            disk: None,
            peers: None,
            is_forced: true,
        };
        let clocked = expander.clocked_model(subject, Expiries::Folded, None)?;
        let mut automaton = Automaton::new(expander, clocked, Monitor::Idle, threads)?;
        let Some(possible) = search(expander, &mut automaton, task, most)? else { return Ok(None) };
        let (mut states, mut locations) = (IndexSet::from([0]), Vec::new());
        while let Some(&state) = states.get_index(locations.len()) {
            if states.len() > most {
                return Ok(None);
            }
            if !automaton.is_described(state) {
                automaton.describe(expander, &[state], threads)?;
            }
            automaton.number_targets(automaton.unnumbered([state].into_iter()), expander.limits(), threads)?;
            locations.push(location(&automaton, state, &possible, &mut states)?);
        }
        Ok(Some(ReachableAutomaton { model: automaton.machine.model, source: automaton.source, locations }))
    }
}

/// `None` if more than `most` states are reached.
fn search(
    expander: &mut Expander,
    automaton: &mut Automaton,
    task: Task,
    most: usize,
) -> Result<Option<PossibleMoves>> {
    let mut graph = ZoneGraph::<i128>::new(automaton, task, expander.thresholds());
    let (mut found, mut states, mut judged) = (HashSet::new(), HashSet::new(), 0);
    let budget = ZONES_PER_LOCATION.saturating_mul(most as u64).saturating_add(ZONES);
    loop {
        for (_, state, zone) in graph.zones(automaton, std::mem::replace(&mut judged, graph.node_count())) {
            let allowed = (0..).zip(automaton.moves(state)).filter(|(_, step)| automaton.allows(zone, step));
            found.extend(allowed.map(|(index, _)| (state, index)));
            states.insert(state);
        }
        if states.len() > most {
            return Ok(None);
        }
        if graph.is_finished() || graph.visited > budget {
            return Ok(Some(PossibleMoves { found, are_all: graph.is_finished() }));
        }
        graph.step(expander, automaton, task.threads).map_err(|stop| match stop {
            ZoneStop::Outgrown => Error::time_overflow(),
            ZoneStop::Error(error) => error,
        })?;
    }
}

/// Adds the targets of its moves to `states`.
fn location(
    automaton: &Automaton,
    state: u32,
    possible: &PossibleMoves,
    states: &mut IndexSet<u32>,
) -> Result<ReachedLocation> {
    let (timing, mut moves) = (automaton.timing(state), Vec::new());
    let mut transitions = transitions(automaton, state)?.into_iter();
    for (index, step) in (0..).zip(automaton.moves(state)) {
        // A move that the engine adds comes last, and does nothing to the model.
        let transition = transitions.next().unwrap_or_else(|| Transition::idle(0));
        let (transfer, is_certain) = (automaton.transfer(step), possible.found.contains(&(state, index)));
        if is_certain || !possible.are_all {
            let (at_least, at_most, sources) =
                (transfer.guard.to_vec(), transfer.limits.to_vec(), transfer.sources.to_vec());
            let target = states.insert_full(step.target).0;
            moves.push(ReachedMove { transition, target, at_least, at_most, sources, is_certain });
        }
    }
    let invariants = timing.invariants.iter().map(|invariant| invariant.to_vec()).collect();
    Ok(ReachedLocation { timers: timing.timers.clone(), invariants, is_terminated: timing.terminated, moves })
}

/// What each move of a state does to the model.
fn transitions(automaton: &Automaton, state: u32) -> Result<Vec<Transition>> {
    let mut transitions = Vec::new();
    automaton.visit_ways(automaton.states.state(state), &mut Default::default(), |yields, way| {
        if let Yield::Transition(event) = *yields {
            transitions.push(way.transition(event, 0));
        }
        Ok(())
    })?;
    Ok(transitions)
}
