//! The part of a process's timed automaton that can be reached, as plain data for a drawing.
//!
//! The ordinary search of the zones shows which moves are ever possible. Its cost can grow with the delays where a
//! short loop runs against a long timer. So it is cut short at last, and the undecided moves are kept, and marked.

use indexmap::IndexSet;

use super::tour::ZoneTour;
use crate::compile::{Expander, ModelSource, Side};
use crate::engine::SearchOrder;
use crate::error::{Error, Result};
use crate::model::{Expiries, Model, Timer, Transition};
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
        let threads = &Threads::new(1);
        let mut tour = ZoneTour::new(expander, subject, (Expiries::Folded, SearchOrder::Breadth), threads)?;
        if !search(expander, &mut tour, most)? {
            return Ok(None);
        }
        let (mut states, mut locations) = (IndexSet::from([0]), Vec::new());
        while let Some(&state) = states.get_index(locations.len()) {
            if states.len() > most {
                return Ok(None);
            }
            let automaton = &mut tour.automaton;
            if !automaton.is_described(state) {
                automaton.describe(expander, &[state], threads)?;
            }
            automaton.number_targets(automaton.unnumbered([state].into_iter()), expander.limits(), threads)?;
            locations.push(location(&tour, state, &mut states)?);
        }
        Ok(Some(ReachableAutomaton { model: tour.automaton.machine.model, source: tour.automaton.source, locations }))
    }
}

/// Says whether no more than `most` states are reached.
fn search(expander: &mut Expander, tour: &mut ZoneTour, most: usize) -> Result<bool> {
    let budget = ZONES_PER_LOCATION.saturating_mul(most as u64).saturating_add(ZONES);
    loop {
        tour.note();
        if tour.states.len() > most || tour.graph.is_finished() || tour.graph.visited > budget {
            return Ok(tour.states.len() <= most);
        }
        tour.step(expander)?;
    }
}

/// Adds the targets of its moves to `states`.
fn location(tour: &ZoneTour, state: u32, states: &mut IndexSet<u32>) -> Result<ReachedLocation> {
    let automaton = &tour.automaton;
    let (timing, mut moves) = (automaton.timing(state), Vec::new());
    let mut transitions = tour.transitions(state)?.into_iter();
    for (index, step) in (0..).zip(automaton.moves(state)) {
        // A move that the engine adds comes last, and does nothing to the model.
        let transition = transitions.next().unwrap_or_else(|| Transition::idle(0));
        let (transfer, is_certain) = (automaton.transfer(step), tour.possible.contains(&(state, index)));
        if is_certain || !tour.graph.is_finished() {
            let (at_least, at_most, sources) =
                (transfer.guard.to_vec(), transfer.limits.to_vec(), transfer.sources.to_vec());
            let target = states.insert_full(step.target).0;
            moves.push(ReachedMove { transition, target, at_least, at_most, sources, is_certain });
        }
    }
    let invariants = timing.invariants.iter().map(|invariant| invariant.to_vec()).collect();
    Ok(ReachedLocation { timers: timing.timers.clone(), invariants, is_terminated: timing.terminated, moves })
}
