//! The second check of a proof: that the views cover real states, at sizes beyond their own.
//!
//! The whole system is stepped by the ordinary semantics, in an evaluator of its own that has just the identities of
//! that size. Its terms are never renamed. Beside each real state goes a shape for each process, which must have as
//! many transitions by each event that is performed. Every choice of members from those must then be a known view.
//! This tests admission, renaming, the rules and the search together.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::renaming::Renamer;
use super::shapes::Shapes;
use super::steps::{LocalAction, LocalStepper, LocalSteps, LocalTerms, amounts};
use super::subject::AdmittedClaim;
use crate::engine::views::{Components, EventKind, EventLabel, Identity, SPACING, ShapedState, ViewSearch};
use crate::error::{Error, Result};
use crate::eval::Families;
use crate::event::Event;
use crate::semantics::Moves;
use crate::term::TermId;

/// The number of sizes that are explored.
pub const SIZES: usize = 2;

/// The transitions that are followed at each. They are taken depth first, so that long runs are among them.
const TRANSITIONS: usize = 1 << 15;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Paired {
    system: TermId,
    node: LocalTerms,
    /// In the order of a view.
    states: Vec<ShapedState>,
}

struct Cover<'a> {
    shapes: &'a mut Shapes,
    real: LocalStepper,
    renamer: Renamer,
    kinds: HashMap<(String, bool), EventKind>,
    labels: HashMap<LocalAction, Option<EventLabel>>,
    steps: HashMap<LocalTerms, Rc<LocalSteps>>,
}

/// Fails with [`Error::Unsupported`] if a state with `count` identities besides the pinned ones is not covered.
pub fn check(
    subject: &AdmittedClaim,
    count: usize,
    shapes: &mut Shapes,
    views: &ViewSearch,
    members: usize,
) -> Result<()> {
    let (real, node, system) = LocalStepper::new(subject, count, Families::Expanded)?;
    let initial = &shapes.initial;
    let others = (0..count).map(|index| initial.member.map(|_| identity(index)));
    let (fixed, states) =
        (initial.fixed.len(), initial.fixed.iter().chain(&initial.pinned).copied().chain(others).collect());
    let is_covered = |states: &[ShapedState]| {
        let mut choices = states[fixed..].iter().copied().combinations(members);
        choices.all(|chosen| views.knows(&[&states[..fixed], &chosen].concat()))
    };
    let (kinds, (labels, steps)) = (shapes.kinds_by_name(), Default::default());
    let mut cover = Cover { shapes, real, renamer: Renamer::new(count), kinds, labels, steps };
    if cover.holds_from(Paired { system, node, states }, is_covered)? {
        return Ok(());
    }
    let (name, size) = (subject.name(), subject.pinned + count as i64);
    Err(Error::Unsupported(format!("the views miss a state at {name} = {size}, which may be a fault in tcsp").into()))
}

fn identity(index: usize) -> Identity {
    (index as Identity + 1) * SPACING
}

impl Cover<'_> {
    /// Whether each state that is explored is covered, and the shapes can follow each of its transitions.
    fn holds_from(&mut self, start: Paired, is_covered: impl Fn(&[ShapedState]) -> bool) -> Result<bool> {
        let (mut pending, mut seen, mut followed) = (Vec::new(), HashSet::new(), 0);
        let mut found = vec![start];
        loop {
            for state in found {
                self.real.compiler.spend(state.states.len())?;
                match seen.insert(state.clone()) {
                    true if !is_covered(&state.states) => return Ok(false),
                    true => pending.push(state),
                    false => {}
                }
            }
            let Some(source) = pending.pop().filter(|_| followed < TRANSITIONS) else { return Ok(true) };
            let Some(successors) = self.successors(&source)? else { return Ok(false) };
            (followed, found) = (followed + successors.len(), successors);
        }
    }

    /// This and the functions below give `None` if the real system does what the shapes do not.
    fn successors(&mut self, source: &Paired) -> Result<Option<Vec<Paired>>> {
        let (mut moves, mut successors) = (Moves::default(), Vec::new());
        self.real.compiler.moves(source.system, self.real.whole, &mut moves)?;
        for (index, step) in moves.iter() {
            let mut next = source.clone();
            if step.event.is_visible() {
                let Some(after) = self.follow(&source.node, source.states[0], LocalAction::of(step), None)? else {
                    return Ok(None);
                };
                (next.node, next.states[0]) = after;
            }
            for amount in amounts(&moves, index).filter(|_| step.event != Event::TICK) {
                let system = self.real.compiler.target(&moves, index, amount, self.real.whole)?;
                let Some(states) = self.move_processes(&moves, index, system, next.states.clone())? else {
                    return Ok(None);
                };
                successors.push(Paired { system, node: next.node.clone(), states });
            }
        }
        Ok(Some(successors))
    }

    /// Steps the shapes of the processes that take part in a move to `system`.
    fn move_processes(
        &mut self,
        moves: &Moves,
        index: u32,
        system: TermId,
        mut states: Vec<ShapedState>,
    ) -> Result<Option<Vec<ShapedState>>> {
        let composition = &self.shapes.composition;
        let processes = composition.processes(&self.real.compiler.evaluator, system);
        let Some(processes) = processes.filter(|processes| processes.len() + 1 == states.len()) else {
            return Ok(None);
        };
        for (position, part) in composition.movers(moves, index) {
            let (step, target) = (moves.get(part), LocalTerms::Process(processes[position - 1]));
            let after =
                self.follow(&LocalTerms::Process(step.source), states[position], LocalAction::of(step), Some(&target))?;
            let Some((_, state)) = after else { return Ok(None) };
            states[position] = state;
        }
        Ok(Some(states))
    }

    /// A real transition, to `target` if that is given, and the one at the same position among those of the shape.
    fn follow(
        &mut self,
        source: &LocalTerms,
        state: ShapedState,
        action: LocalAction,
        target: Option<&LocalTerms>,
    ) -> Result<Option<(LocalTerms, ShapedState)>> {
        if !self.steps.contains_key(source) {
            let steps = self.real.steps(source, |_, _| true)?;
            self.steps.insert(source.clone(), steps.into());
        }
        let Some(label) = self.label(action)? else { return Ok(None) };
        let shaped = self.shapes.moves(state.shape)?.after(state, label).collect_vec();
        let real = self.steps[source].get(&action).filter(|real| real.len() == shaped.len());
        Ok(real.into_iter().flatten().cloned().zip(shaped).find(|pair| target.is_none_or(|target| pair.0 == *target)))
    }

    fn label(&mut self, action: LocalAction) -> Result<Option<EventLabel>> {
        if let Some(&known) = self.labels.get(&action) {
            return Ok(known);
        }
        let evaluator = &mut self.real.compiler.evaluator;
        let (first, identities) = self.renamer.event(evaluator, action.event)?;
        let kind = self.kinds.get(&(evaluator.event_name(first), action.is_internal));
        let label = kind.map(|&kind| EventLabel { kind, identities: identities.into_iter().map(identity).collect() });
        Ok(*self.labels.entry(action).or_insert(label))
    }
}
