//! The faults that take no time: divergences, and states from which time cannot go on.
//!
//! Within one instant no clock changes. So which timers can expire in it is known without any zone,
//! and these are questions about the discrete states that a search has reached.

use indexmap::IndexSet;

use super::automaton::{Automaton, Move};
use super::matrix::Bound;
use super::out_of;
use super::schedule::{Leg, Path};
use super::search::Search;
use super::timers::{FRESH, TimerSet};
use crate::eval::Result;
use crate::limits::Limits;
use crate::lts::{self, Edge, Lts};

/// Whether a move is possible whatever the clocks say, given that any open delay may be picked to suit it.
fn is_immediate(automaton: &Automaton, step: &Move) -> bool {
    automaton.transfer(step).guard.iter().all(|&(_, earliest)| earliest == 0)
}

/// For each state, whether it lies on a cycle of `wanted` moves.
fn on_cycles(automaton: &Automaton, wanted: impl Fn(u32, &Move) -> bool) -> Vec<bool> {
    let wanted = &wanted;
    let targets = |state| automaton.moves(state).iter().filter(move |step| wanted(state, step)).map(|step| step.target);
    let components = lts::components(automaton.state_count(), targets);
    (0..)
        .zip(&components)
        .map(|(state, component)| targets(state).any(|target| components[target as usize] == *component))
        .collect()
}

/// A path into a loop of τs. A timer that has to be waited for is used up by its move, so no such loop has one.
pub fn divergence<T: Bound>(automaton: &Automaton, search: &Search<T>) -> Option<Path> {
    let diverges = |step: &Move| !step.event.is_visible() && is_immediate(automaton, step);
    let on_cycles = on_cycles(automaton, |_, step| diverges(step));
    let (node, state, _) = search.zones(automaton, 0).find(|&(_, state, _)| on_cycles[state as usize])?;
    let steps = |&state: &u32| {
        let moves = (0..).zip(automaton.moves(state)).filter(|(_, step)| diverges(step));
        moves.map(|(index, step)| (index, step.target)).collect()
    };
    let cycle = lts::shortest_cycle(state, steps)?.into_iter().map(|(step, state)| Leg { step, state, pause: None });
    Some(Path { cycle: cycle.collect(), ..search.path_to(node) })
}

/// Whether the moves that answer deadlines might go on for ever, at one instant, among the states that are `watched`.
/// If not, and every deadline has an answer, time can always go on.
pub fn may_loop_at_once(automaton: &Automaton, watched: impl Fn(u32) -> bool) -> bool {
    on_cycles(automaton, |state, step| {
        automaton.transfer(step).forced && is_immediate(automaton, step) && watched(state)
    })
    .contains(&true)
}

/// Whether the states have a cycle with no visible event. Without one there is no endless silence.
pub fn may_fall_silent(automaton: &Automaton) -> bool {
    on_cycles(automaton, |_, step| !step.event.is_visible()).contains(&true)
}

/// A path to a valuation from which neither a delay nor a state that is not `watched` can be reached.
///
/// Expiries must be steps. The valuation has no timer that has run out, so at that instant only the
/// open delays that start later can expire. The graph is over pairs of a state and the set of those.
pub fn trapped<T: Bound>(
    automaton: &Automaton,
    search: &Search<T>,
    watched: impl Fn(u32) -> bool,
    limits: &Limits,
) -> Result<Option<Path>> {
    let is_way_out =
        |state| !automaton.is_described(state) || !watched(state) || !automaton.timing(state).pauses.is_empty();
    let unexpired = |state| automaton.unexpired(state, 0..automaton.timing(state).timers.len() as u16);
    let mut pairs = IndexSet::<(u32, TimerSet)>::new();
    let mut suspects = Vec::new();
    for (node, state, zone) in search.zones(automaton, 0) {
        if !is_way_out(state) && zone.meets(&unexpired(state)) && pairs.insert((state, TimerSet::new())) {
            suspects.push(node);
        }
    }
    let (mut graph, mut row) = (Lts::default(), Vec::new());
    while let Some((state, young)) = pairs.get_index(graph.state_count()).cloned() {
        for step in automaton.moves(state).iter().filter(|_| !is_way_out(state)) {
            if let Some(young) = young_after(automaton, step, &young) {
                row.push(Edge { event: step.event, target: pairs.insert_full((step.target, young)).0 as u32 });
            }
        }
        graph.push_state(&mut row);
        if graph.state_count().is_multiple_of(1024) {
            limits.poll().map_err(out_of)?;
        }
    }
    let components = graph.components();
    let mut order: Vec<u32> = graph.states().collect();
    order.sort_unstable_by_key(|&pair| components[pair as usize]);
    let (mut escapes, mut moves_on) = (vec![false; order.len()], vec![false; order.len()]);
    for pair in order {
        let own = components[pair as usize] as usize;
        let later = || graph.edges(pair).iter().map(|edge| components[edge.target as usize] as usize);
        escapes[own] |= is_way_out(pairs[pair as usize].0) || later().any(|component| escapes[component]);
        moves_on[own] |= later().any(|component| component != own);
    }
    // The end of a trap shows best what holds time up.
    let trapped = (0..suspects.len()).filter(|&pair| !escapes[components[pair] as usize]);
    let deepest = trapped.min_by_key(|&pair| moves_on[components[pair] as usize]);
    Ok(deepest.map(|pair| Path { ending: unexpired(pairs[pair].0), ..search.path_to(suspects[pair]) }))
}

/// The timers that may expire at once after a move, given those before it. `None` if the move needs another.
fn young_after(automaton: &Automaton, step: &Move, young: &TimerSet) -> Option<TimerSet> {
    let transfer = automaton.transfer(step);
    if !transfer.guard.iter().all(|(timer, _)| young.contains(timer)) {
        return None;
    }
    let timers = if automaton.is_described(step.target) { &automaton.timing(step.target).timers[..] } else { &[] };
    let timers = (0..).zip(timers.iter().zip(&transfer.sources));
    let young =
        timers.filter(|(_, (timer, source))| timer.earliest == 0 && (**source == FRESH || young.contains(source)));
    Some(young.map(|(number, _)| number).collect())
}
