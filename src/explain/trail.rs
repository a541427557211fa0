//! A run, retold as what each component does. Nothing has a name yet.

use super::network::{Choice, Network, NodeId, Share, Update};
use super::{Internal, reserve};
use crate::eval::{Operator, Result, Term};
use crate::event::Event;
use crate::process::{Action, Derivation, Fidelity, Moves, Reading, Run, Semantics, Time};

pub struct Trail {
    /// The components that are there from the start.
    pub start: Vec<Update>,
    pub steps: Vec<TrailStep>,
    pub end: NodeId,
    pub marks: Marks,
}

/// Steps that the fault points at. They must be renumbered when steps are added or merged.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub loop_start: Option<usize>,
    pub trigger: Option<usize>,
}

#[derive(Clone)]
pub struct TrailStep {
    pub action: Action,
    /// What a τ is, should it have no name.
    pub origin: Internal,
    /// A delay lists only the compressed leaves.
    pub shares: Vec<Share>,
    pub updates: Vec<Update>,
    /// What is on offer, ascending, during a delay or wherever else a model can see it.
    pub offers: Option<Vec<Event>>,
}

impl Marks {
    /// Notes that step `old` of `before` is now step `new`.
    pub fn renumber(&mut self, before: Marks, old: usize, new: usize) {
        for (mark, was) in [(&mut self.loop_start, before.loop_start), (&mut self.trigger, before.trigger)] {
            if was == Some(old) {
                *mark = Some(new);
            }
        }
    }
}

impl Trail {
    /// Follows `run` from `root`, which has just been built.
    pub fn follow(semantics: &mut Semantics, network: &mut Network, root: NodeId, run: &Run) -> Result<Trail> {
        reserve::<TrailStep>(semantics, run.steps.len())?;
        let mut trail = Trail {
            start: network.take_updates(),
            steps: Vec::with_capacity(run.steps.len()),
            end: root,
            marks: Marks::default(),
        };
        let mut moves = Moves::default();
        for (position, step) in run.steps.iter().enumerate() {
            semantics.moves(run.state(position), run.reading, &mut moves)?;
            let (index, amount) = step.choice;
            let mut shares = network.shares(trail.end, &moves, index);
            if let Action::Delay(_) = step.action {
                shares.retain(|share| matches!(semantics.evaluator.term(network[share.node].term), Term::Graph { .. }));
            }
            shares.shrink_to_fit();
            let offers = is_watched(step.action, run.reading, &moves).then(|| labels(&moves, Event::is_visible));
            let choice = Choice { moves: &moves, index, amount };
            trail.end = network.advance(semantics, trail.end, choice)?;
            debug_assert_eq!(network[trail.end].term, step.target);
            let (origin, updates) = (origin(semantics, choice), network.take_updates());
            semantics.spend(shares.len() + updates.len())?;
            trail.steps.push(TrailStep { action: step.action, origin, shares, updates, offers });
        }
        Ok(trail)
    }

    /// Makes one step of each stretch of time, unless what is on offer changes and `offers_matter`.
    pub fn merge_delays(&mut self, offers_matter: bool) {
        let (before, mut position, mut kept) = (self.marks, 0, 1);
        self.steps.dedup_by(|step, last| {
            position += 1;
            self.marks.renumber(before, position, kept);
            match (&mut last.action, step.action) {
                (Action::Delay(total), Action::Delay(units))
                    if before.loop_start != Some(position) && (!offers_matter || last.offers == step.offers) =>
                {
                    *total = total.saturating_add(units);
                    last.updates.append(&mut step.updates);
                    true
                }
                _ => {
                    kept += 1;
                    false
                }
            }
        });
    }
}

/// Whether what is refused before a step can matter: while time passes, and under refusal testing in any stable state.
fn is_watched(action: Action, reading: Reading, moves: &Moves) -> bool {
    let tests_refusals = (reading.time, reading.fidelity) == (Time::Untimed, Fidelity::Refusals);
    matches!(action, Action::Delay(_)) || tests_refusals && moves.iter().all(|(_, step)| step.event != Event::TAU)
}

/// The labels of some moves that are `wanted`, ascending and without repeats.
pub fn labels(moves: &Moves, wanted: impl Fn(Event) -> bool) -> Vec<Event> {
    let mut events: Vec<Event> = moves.iter().map(|(_, step)| step.event).filter(|&event| wanted(event)).collect();
    events.sort_unstable();
    events.dedup();
    events
}

/// Finds the subterm at which a τ arises.
pub fn origin(semantics: &Semantics, Choice { moves, mut index, amount }: Choice) -> Internal {
    while let &[(_, part)] = moves.parts(index)
        && moves.get(part).event == Event::TAU
    {
        index = part;
    }
    let step = moves.get(index);
    match semantics.evaluator.term(step.source) {
        _ if matches!(step.derivation, Derivation::Choose { .. }) => Internal::Duration(amount),
        Term::Operator(Operator::Sequence, _) => Internal::Sequence,
        Term::Operator(Operator::Timeout(_), _) => Internal::Timeout,
        Term::Operator(Operator::TimedInterrupt(_), _) => Internal::Interrupt,
        Term::InternalChoice(_) | Term::Chaos(_) | Term::Menu(..) | Term::TimedMenu(..) => Internal::Choice,
        _ => Internal::Other,
    }
}
