//! The worst latency of a response, found without counting time.
//!
//! Take the states in which a response is pending, and the transitions that do not answer it. Each of those states is
//! reached by such transitions from one in which the stopwatch started. So the response can be put off for ever exactly
//! when a strongly connected component has a delay within it. Otherwise the worst latency is the most delays on any
//! path, and that is known for a component once it is for those that it reaches.

use std::cell::RefCell;

use super::cycles::strong_components;
use crate::error::Result;
use crate::limits::Limits;

/// In place of a length, for the members of the component at hand. No path is so long.
const AT_HAND: u32 = u32::MAX;

/// A transition that leaves a response pending.
#[derive(Clone, Copy)]
pub struct PendingEdge {
    pub source: u32,
    pub target: u32,
    /// Whether a unit of time passes.
    pub is_delay: bool,
}

/// For each of so many `nodes`, the most delays on any path from it. `edges` appends those of one node.
///
/// `endless` is shown each component with a delay within it, and the sources of those delays. The result then means nothing.
pub fn latencies(
    nodes: usize,
    limits: &Limits,
    mut edges: impl FnMut(u32, &mut Vec<PendingEdge>),
    mut endless: impl FnMut(&[u32], &[u32]),
) -> Result<Vec<u32>> {
    // The edges of the nodes that have no component yet. Those of the next component are always the last.
    let open = RefCell::new(Vec::new());
    let (mut longest, mut delaying) = (vec![0; nodes], Vec::new());
    let successors = |node, targets: &mut Vec<u32>| {
        let mut open = open.borrow_mut();
        let first = open.len();
        edges(node, &mut open);
        targets.extend(open[first..].iter().map(|edge| edge.target));
        Ok(false)
    };
    strong_components((nodes, 0..nodes as u32), limits, successors, |component| {
        let (mut open, mut most) = (open.borrow_mut(), 0);
        component.members.iter().for_each(|&member| longest[member as usize] = AT_HAND);
        delaying.clear();
        while let Some(edge) = open.pop_if(|edge| longest[edge.source as usize] == AT_HAND) {
            match longest[edge.target as usize] {
                AT_HAND => delaying.extend(edge.is_delay.then_some(edge.source)),
                onward => most = most.max(onward + u32::from(edge.is_delay)),
            }
        }
        component.members.iter().for_each(|&member| longest[member as usize] = most);
        if !delaying.is_empty() {
            endless(component.members, &delaying);
        }
    })?;
    Ok(longest)
}
