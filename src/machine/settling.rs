//! Keeps components that can each choose to refuse from multiplying the states of their network.
//!
//! `CHAOS`, and the results of `normal` and `diamond`, have τs that only give up events: they lead to a
//! stable state whose transitions the source has too. Call that *settling*. It adds no trace and no
//! divergence, and matters only to the refusal at the very end of a run. So it is enough that leaves
//! settle last, in the order of their numbers. That is what FDR gets from labelling states with their
//! acceptances, and turns 2^n states into n.

use super::Machine;
use super::layout::Width;
use super::network::{LeafId, Network};
use super::successors::Successors;
use crate::event::Event;
use crate::lts::Edge;
use crate::process::Table;

/// The leaves that can settle, each with the targets of its settling τs from each of its states.
pub struct Settling(Vec<(LeafId, Vec<Vec<u32>>)>);

fn settling_targets(table: &Table, state: u32) -> Vec<u32> {
    let only_gives_up = |target: u32| {
        let kept = |edge: &Edge| edge.event != Event::TAU && table.edges(state).binary_search(edge).is_ok();
        table.is_expanded(target) && table.edges(target).iter().all(kept)
    };
    table.edges_by(state, Event::TAU).iter().map(|edge| edge.target).filter(|&target| only_gives_up(target)).collect()
}

impl Settling {
    /// `None` where there is nothing to gain, or where priority could see a leaf settle in the middle of a run.
    pub fn new(network: &Network) -> Option<Settling> {
        let has_taus =
            |table: &Table| table.is_closed() && table.all_edges().iter().any(|edge| edge.event == Event::TAU);
        let candidates: Vec<_> = network.leaf_ids().filter(|&leaf| has_taus(&network[leaf].table)).collect();
        if network.root().height > 0 || candidates.len() < 2 {
            return None;
        }
        let targets =
            |table: &Table| (0..table.state_count() as u32).map(|state| settling_targets(table, state)).collect();
        let mut leaves: Vec<(_, Vec<Vec<u32>>)> =
            candidates.into_iter().map(|leaf| (leaf, targets(&network[leaf].table))).collect();
        leaves.retain(|(_, targets)| targets.iter().any(|targets| !targets.is_empty()));
        (leaves.len() >= 2).then_some(Settling(leaves))
    }
}

impl Machine {
    /// Cuts down the transitions of `state`, which are those of `out` from number `first` on.
    /// Only the first leaf that can may settle, and once one has, nothing else happens.
    pub fn settle_last<W: Width>(
        &self,
        width: W,
        settling: &Settling,
        state: &[u64],
        out: &mut Successors,
        first: usize,
    ) {
        let (begun, mut leader, mut settled) = (self.layout.settling.get(state) == 1, None, state.to_vec());
        let mut others = Vec::new();
        for (leaf, targets) in &settling.0 {
            let (field, at) = (self.layout[self.network[*leaf].field], self.leaf_state(*leaf, state));
            let targets = &targets[at as usize];
            if !targets.is_empty() {
                leader.get_or_insert((field, targets));
                others.push((field, at, targets));
            }
        }
        out.retain(width, first, |event, target| {
            let mut settles = |&(field, at, targets): &(super::Field, u32, &Vec<u32>)| {
                let next = field.get(target);
                next != at && targets.contains(&next) && {
                    field.set(&mut settled, next);
                    let alone = *settled == *target;
                    field.set(&mut settled, at);
                    alone
                }
            };
            !(begun || event == Event::TAU && others.iter().any(&mut settles))
        });
        if let Some((field, targets)) = leader {
            self.layout.settling.set(&mut settled, 1);
            for &target in targets {
                field.set(&mut settled, target);
                out.push(Event::TAU, &settled);
            }
        }
    }
}
