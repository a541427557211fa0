//! Rules out loops from the leaves alone, so that most checks need no search for them.
//!
//! In a loop of the machine, every leaf that moves goes round a loop of its own. So a rule can lie on
//! one only if its moves lie on loops of their leaves that use only such rules. That is a fixed point.

use hashbrown::HashSet;

use super::Machine;
use super::network::{LeafId, NodeKind};
use super::rules::{Part, Rule, Yield};
use crate::event::Event;
use crate::lts::{self, Edge};

impl Machine {
    /// The rules that might lie on a loop of transitions whose events are all `allowed`. If none, there is no such loop.
    /// It speaks only of the states that are ready.
    pub fn looping_rules(&self, allowed: impl Fn(Event) -> bool) -> Vec<usize> {
        let is_allowed = |rule: &Rule| matches!(rule.yields, Yield::Transition(event) if allowed(event));
        let mut rules: Vec<_> = self.rules.rules.iter().enumerate().filter(|(_, rule)| is_allowed(rule)).collect();
        let restartable = self.restartable();
        let mut usable_counts = vec![usize::MAX; self.network.leaves.len()];
        let mut looping = vec![HashSet::new(); self.network.leaves.len()];
        loop {
            let mut usable = vec![HashSet::new(); self.network.leaves.len()];
            for (_, rule) in &rules {
                usable[rule.leaf.index()].insert(rule.label);
                self.rules.visit_atoms(rule.rest, &mut |atom| {
                    if let Part::Move(leaf, label) = *atom {
                        usable[leaf.index()].insert(label);
                    }
                });
            }
            for (leaf, labels) in self.network.leaf_ids().zip(usable) {
                if std::mem::replace(&mut usable_counts[leaf.index()], labels.len()) != labels.len() {
                    looping[leaf.index()] =
                        if restartable[leaf.index()] { labels } else { self.on_loops(leaf, &labels) };
                }
            }
            let loops = |leaf: LeafId, label| looping[leaf.index()].contains(&label);
            let before = rules.len();
            rules.retain(|(_, rule)| {
                let atom = |atom: &Part| !matches!(*atom, Part::Move(leaf, label) if !loops(leaf, label));
                loops(rule.leaf, rule.label) && self.rules.holds(rule.rest, &atom)
            });
            if rules.len() == before {
                if !rules.is_empty() && !restartable.contains(&true) && self.can_rank(&rules) {
                    return Vec::new();
                }
                return rules.into_iter().map(|(number, _)| number).collect();
            }
        }
    }

    /// For each leaf, whether it can come back to a state by being started again.
    fn restartable(&self) -> Vec<bool> {
        let mut restartable = vec![false; self.network.leaves.len()];
        for node in &self.network.nodes {
            if let NodeKind::Restart(ancestor) = node.kind {
                let leaves =
                    self.network.stop(ancestor).into_iter().filter_map(|(field, _)| self.network.leaf_of(field));
                leaves.for_each(|leaf| restartable[leaf.index()] = true);
            }
        }
        restartable
    }

    /// Those of `labels` that lie on a loop of the leaf made only of `labels`.
    fn on_loops(&self, leaf: LeafId, labels: &HashSet<Event>) -> HashSet<Event> {
        if labels.is_empty() {
            return HashSet::new();
        }
        let table = &self.network[leaf].table;
        let edges = |state| table.edges(state).iter().filter(|edge| labels.contains(&edge.event));
        let components = lts::components(table.state_count(), |state| edges(state).map(|edge| edge.target));
        let stays = |state: u32, edge: &Edge| components[state as usize] == components[edge.target as usize];
        let inner = |state| edges(state).filter(move |edge| stays(state, edge)).map(|edge| edge.event);
        (0..table.state_count() as u32).flat_map(inner).collect()
    }
}
