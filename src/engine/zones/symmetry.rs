//! Symmetry on zones: each move leads to a representative of its discrete state, and carries the clocks with their leaves.
//!
//! A move may renumber its clocks anyway, so the reduced automaton is an ordinary one. The search, the loops and the
//! times of a counterexample need to know nothing of it. Only the transitions of that have to be permuted back.

use itertools::Itertools;
use smallvec::SmallVec;

use super::automaton::Automaton;
use super::describe::IGNORED;
use super::language::SpecificationGraph;
use super::schedule::TimedEdge;
use crate::compile::Expander;
use crate::engine::Task;
use crate::error::Result;
use crate::model::{Act, FieldId, Model, Transition, Yield};
use crate::symmetry::{Lifting, MonitoredModel, Sorter, SymmetryReduction};

pub fn reduction(task: Task, expander: &Expander) -> SymmetryReduction {
    SymmetryReduction::new(task.symmetry, &expander.thresholds()).for_cycle(task.problem.cycle())
}

/// Reorders the `sources` of a move's timers as `sorter` has moved the leaves. Those of leaf `l` end at `ends[l]`.
pub fn carry_timers(model: &Model, sorter: &Sorter, ends: &[u16], sources: &mut SmallVec<[u16; 16]>) {
    if sorter.moved.is_empty() {
        return;
    }
    let (mut origins, before) = ((0..ends.len()).collect_vec(), std::mem::take(sources));
    for &(from, to) in &sorter.moved {
        if let [Some(from), Some(to)] = [from, to].map(|field| model.network.leaf_of(FieldId(field))) {
            origins[to.index()] = from.index();
        }
    }
    for leaf in origins {
        let start = leaf.checked_sub(1).map_or(0, |earlier| ends[earlier]);
        sources.extend_from_slice(&before[start.into()..ends[leaf].into()]);
    }
}

impl Automaton {
    pub fn with_symmetry<T>(
        &mut self,
        expander: &mut Expander,
        work: impl FnOnce(&mut SymmetryReduction, &mut MonitoredModel<SpecificationGraph>) -> T,
    ) -> T {
        let Automaton { source, machine, monitor, symmetry, .. } = self;
        work(symmetry, &mut MonitoredModel { expander, source, machine, monitor })
    }

    /// Looks for a group in mid-search, and says whether the search must start afresh with it.
    ///
    /// A representative costs little beside a zone. But the proof compares each state of a leaf under each generator,
    /// at about the cost of a zone each time, so it cannot pay while a leaf grows nearly as fast as the search.
    pub fn look_for_symmetry(&mut self, expander: &mut Expander, work: u64, zones: u64) -> Result<bool> {
        let tables = self.machine.model.network.leaves.iter().map(|leaf| &leaf.table);
        let rows = tables.filter(|table| !table.is_closed()).map(|table| table.state_count() as u64).max().unwrap_or(0);
        let pays = |symmetry: &SymmetryReduction| symmetry.is_asked() || rows * symmetry.generators() <= zones;
        if pays(&self.symmetry) {
            self.with_symmetry(expander, |symmetry, system| symmetry.look(system, work))?;
        } else {
            self.symmetry.put_off(work);
        }
        if !pays(&self.symmetry) {
            self.symmetry.decline();
        }
        Ok(self.symmetry.group().is_some())
    }

    /// The move of this number from a packed state, if it is a way of the model.
    fn transition(&self, state: &[u64], step: u32, until: i128) -> Result<Option<Transition>> {
        let (mut steps, mut found) = (0..0, None);
        let row = self.monitor.ltl().and_then(|monitor| monitor.buchi.row(self.machine.layout.monitor.get(state)));
        self.visit_ways(state, &mut Default::default(), |yields, way| {
            if let Yield::Transition(event) = *yields {
                // The automaton of a formula makes several moves of one way.
                steps = steps.end..steps.end + 1 + row.map_or(0, |row| row.other_targets(event).count() as u32);
                found = found.take().or_else(|| steps.contains(&step).then(|| way.transition(event, until)));
            }
            Ok(())
        })?;
        Ok(found)
    }
}

/// Follows edges of the automaton, and gives the transitions of the model that they stand for.
pub struct EdgeLifter<'a> {
    automaton: &'a Automaton,
    /// `None` before the first edge.
    state: Option<u32>,
    lifting: Option<Lifting<'a>>,
}

impl<'a> EdgeLifter<'a> {
    pub fn new(automaton: &'a Automaton) -> Self {
        let lifting = automaton.symmetry.group().map(|group| Lifting::new(group, &automaton.machine.layout));
        EdgeLifter { automaton, state: None, lifting }
    }

    /// While this is the same, so are the real state and the real leaf of each clock.
    pub fn permutation(&self) -> Option<Vec<u32>> {
        self.lifting.as_ref().map(|lifting| lifting.permutation.clone())
    }

    pub fn monitor_state(&self) -> u32 {
        let stored = self.automaton.states.state(self.state.unwrap_or(0));
        let real = self.lifting.as_ref().map(|lifting| lifting.state(stored));
        self.automaton.machine.layout.monitor.get(real.as_deref().unwrap_or(stored))
    }

    /// An edge that is no way of the model does nothing to it.
    pub fn follow(&mut self, edge: TimedEdge, until: i128) -> Result<Transition> {
        let (automaton, machine) = (self.automaton, &self.automaton.machine);
        let Some(source) = self.state.replace(edge.state).map(|state| automaton.states.state(state)) else {
            return Ok(Transition::idle(until));
        };
        let Some(stored) = automaton.transition(source, edge.step, until)? else { return Ok(Transition::idle(until)) };
        let Some(lifting) = &mut self.lifting else { return Ok(stored) };
        let mut target = machine.target(source, &stored);
        let real = counterpart(automaton, lifting, source, &stored)?;
        let next = automaton.monitor_after(machine.layout.monitor.get(source), stored.event);
        if next < IGNORED {
            machine.layout.monitor.set(&mut target, next);
            lifting.advance(&target);
        }
        Ok(real)
    }
}

/// The transition of the real state that does what `stored` does from `source`.
fn counterpart(automaton: &Automaton, lifting: &Lifting, source: &[u64], stored: &Transition) -> Result<Transition> {
    let machine = &automaton.machine;
    let moves = |transition: &Transition, map: &dyn Fn(_) -> _| {
        let moves = transition.acts.iter().zip(&transition.clocked).filter_map(|(act, clocked)| {
            let Act::Move(leaf, edge) = *act else { return None };
            Some((map((leaf, edge)), clocked.clone().map(|way| (way.guard, way.sources, way.is_strict))))
        });
        moves.sorted().collect_vec()
    };
    let (real, event) = (lifting.state(source), lifting.event(stored.event));
    let wanted = (
        lifting.state(&machine.target(source, stored)),
        moves(stored, &|step| lifting.step(&machine.model.network, step)),
    );
    let mut found = None;
    automaton.visit_ways(&real, &mut Default::default(), |yields, way| {
        if found.is_none() && *yields == Yield::Transition(event) {
            let candidate = way.transition(event, stored.until);
            found =
                ((machine.target(&real, &candidate), moves(&candidate, &|step| step)) == wanted).then_some(candidate);
        }
        Ok(())
    })?;
    Ok(found.expect("a symmetry permutes transitions"))
}
