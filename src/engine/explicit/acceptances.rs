//! Keeps components that can each choose to refuse from multiplying the states of their network.
//!
//! `CHAOS`, and the results of `normal` and `diamond`, have τs that only pick an acceptance: they lead to a stable state
//! whose transitions the source has too. Such a τ adds no trace and no divergence, and matters only to the refusal at
//! the very end of a run. So it is enough that leaves pick last, in the order of their numbers. That is what FDR gets
//! from labelling states with their acceptances, and turns 2^n states into n.

use hashbrown::HashSet;

use super::space::{Onward, Space, SpaceBuffers};
use crate::event::Event;
use crate::lts::Edge;
use crate::machine::{Field, Machine, Successors};
use crate::model::{LeafId, Network, Table};
use crate::property::Preserved;

pub struct AcceptancesLast<S> {
    inner: S,
    /// The leaves that can pick an acceptance, each with [`acceptances`] of each of its states.
    leaves: Vec<(LeafId, Vec<Vec<u32>>)>,
}

/// The targets of those τs of `state` that only pick an acceptance.
///
/// A pick is known by its effect, so no other step that can be part of a divergence may have the same: neither a hidden
/// event in which the partners stay where they are, nor a restart.
fn acceptances(table: &Table, state: u32) -> Vec<u32> {
    let (edges, taus) = (table.edges(state), table.edges_by(state, Event::TAU));
    if taus.is_empty() {
        return Vec::new();
    }
    let is_kept = |edge: &Edge| edge.event != Event::TAU && edges.binary_search(edge).is_ok();
    let by_events: HashSet<u32> =
        edges.iter().filter(|edge| edge.event != Event::TAU).map(|edge| edge.target).collect();
    let is_pick = |&target: &u32| {
        table.is_expanded(target)
            && target != table.initial
            && table.edges(target).iter().all(is_kept)
            && (table.edges(target).is_empty() || !by_events.contains(&target))
    };
    taus.iter().map(|edge| edge.target).filter(is_pick).collect()
}

impl<S> AcceptancesLast<S> {
    /// `None` where fewer leaves than the `least` can pick, or where priority could see a leaf pick in the middle of a run.
    pub fn new(inner: S, network: &Network, least: usize) -> Option<Self> {
        let has_taus =
            |table: &Table| table.is_closed() && table.all_edges().iter().any(|edge| edge.event == Event::TAU);
        let candidates: Vec<_> = network.leaf_ids().filter(|&leaf| has_taus(&network[leaf].table)).collect();
        if network.root().height > 0 || candidates.len() < least {
            return None;
        }
        let targets = |table: &Table| (0..table.state_count() as u32).map(|state| acceptances(table, state)).collect();
        let mut leaves: Vec<(_, Vec<Vec<u32>>)> =
            candidates.into_iter().map(|leaf| (leaf, targets(&network[leaf].table))).collect();
        leaves.retain(|(_, targets)| targets.iter().any(|targets| !targets.is_empty()));
        (leaves.len() >= least).then_some(AcceptancesLast { inner, leaves })
    }
}

impl<S: Space> Space for AcceptancesLast<S> {
    fn preserves(&self) -> Preserved {
        self.inner.preserves().min(Preserved::FinalOffers)
    }

    /// Only the first leaf that can may pick, and once one has, nothing else happens.
    fn successors(&self, machine: &Machine, state: &[u64], out: &mut Successors, buffers: &mut SpaceBuffers) -> Onward {
        let (has_begun, first) = (machine.layout.reduction.get(state) == 1, out.events.len());
        let choices = self.leaves.iter().map(|(leaf, targets)| {
            (machine.layout[machine.model.network[*leaf].field], &targets[machine.leaf_state(*leaf, state) as usize])
        });
        let pickers: Vec<_> = choices.filter(|(_, targets)| !targets.is_empty()).collect();
        let Some(&(field, targets)) = pickers.first() else {
            let onward = self.inner.successors(machine, state, out, buffers);
            return if has_begun { Onward::Stop } else { onward };
        };
        let mut picked = state.to_vec();
        if !has_begun {
            self.inner.successors(machine, state, out, buffers);
            out.retain(state.len(), first, |event, target| {
                let mut picks = |&(field, targets): &(Field, &Vec<u32>)| {
                    let (at, next) = (field.get(state), field.get(target));
                    next != at && targets.contains(&next) && {
                        field.set(&mut picked, next);
                        let alone = *picked == *target;
                        field.set(&mut picked, at);
                        alone
                    }
                };
                event != Event::TAU || !pickers.iter().any(&mut picks)
            });
        }
        machine.layout.reduction.set(&mut picked, 1);
        for &target in targets {
            field.set(&mut picked, target);
            out.push(Event::TAU, &picked);
        }
        Onward::Follow
    }
}
