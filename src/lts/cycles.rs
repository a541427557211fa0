//! A cycle to show for a state that lies on one.

use std::hash::Hash;

use indexmap::IndexMap;

/// A shortest path of at least one step from `start` back to it, as each step's label and target.
/// Among equals, the order of `successors` decides.
pub fn shortest_cycle<S: Clone + Eq + Hash, L: Copy>(
    start: S,
    mut successors: impl FnMut(&S) -> Vec<(L, S)>,
) -> Option<Vec<(L, S)>> {
    let mut parents = IndexMap::<S, Option<(usize, L)>>::from([(start.clone(), None)]);
    let mut next = 0;
    while let Some((state, _)) = parents.get_index(next) {
        for (label, target) in successors(state) {
            if target == start {
                let (mut cycle, mut at) = (vec![(label, target)], next);
                while let Some((state, &Some((parent, label)))) = parents.get_index(at) {
                    cycle.push((label, state.clone()));
                    at = parent;
                }
                cycle.reverse();
                return Some(cycle);
            }
            parents.entry(target).or_insert(Some((next, label)));
        }
        next += 1;
    }
    None
}
