//! Makes a short lap within a fair part of a graph.
//!
//! A path is grown by the shortest way to whatever it still lacks, and then closed. Fairness asks for a detour only if
//! that lap turns out to neglect it, so a lap seldom has to show every process move.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::runs::{FairParts, FairRunSearch, LapTally};
use crate::error::Result;
use crate::event::Event;
use crate::ltl::Strength;
use crate::lts::Edge;

/// The limits are polled once in this many nodes.
const POLL_INTERVAL: usize = 1 << 12;

/// What a lap has yet to do.
struct Lack {
    postponed: u64,
    time: bool,
    conditions: Vec<u32>,
}

impl Lack {
    fn is_empty(&self) -> bool {
        self.postponed == 0 && !self.time && self.conditions.is_empty()
    }
}

impl FairRunSearch<'_> {
    /// The numbers of the edges of a fair and accepted lap from `start`, which lies in one of the `parts`.
    pub fn lap(&self, parts: &FairParts, start: u32) -> Result<Vec<usize>> {
        let (mut path, mut tally) = (Vec::new(), LapTally::new(self));
        let end = |path: &[usize]| path.last().map_or(start, |&edge| self.graph.edge(edge).target);
        let mut lack = Lack { postponed: tally.postponed, time: tally.lacks_time, conditions: Vec::new() };
        loop {
            while !lack.is_empty() {
                let (detour, source) = self.way(parts, end(&path), |source, edge| self.helps(&lack, source, edge))?;
                path.extend(detour);
                self.relieve(&mut lack, source, self.graph.edge(path[path.len() - 1]));
            }
            let mut lap = path.clone();
            if path.is_empty() || end(&path) != start {
                lap.extend(self.way(parts, end(&path), |_, edge| edge.target == start)?.0);
            }
            tally.reset(self);
            for (steps, &number) in lap.iter().enumerate() {
                let source = end(&lap[..steps]);
                tally.add(self, source, |place, _| self.graph.first_edge(source) + place == number);
            }
            lack.conditions = tally.neglected(self);
            if lack.is_empty() {
                return Ok(lap);
            }
        }
    }

    /// Whether a lap with this edge in it is fair to a condition.
    fn serves(&self, condition: u32, edge: Edge) -> bool {
        let conditions = &self.monitor.conditions;
        conditions.of(edge.event).contains(&condition)
            || conditions.strength(condition) == Strength::Weak && !self.offers(edge.target, |other| other == condition)
    }

    fn helps(&self, lack: &Lack, source: u32, edge: Edge) -> bool {
        lack.postponed & !self.postponed(source, edge) != 0
            || lack.time && edge.event == Event::TIME
            || lack.conditions.iter().any(|&condition| self.serves(condition, edge))
    }

    fn relieve(&self, lack: &mut Lack, source: u32, edge: Edge) {
        lack.postponed &= self.postponed(source, edge);
        lack.time &= edge.event != Event::TIME;
        lack.conditions.retain(|&condition| !self.serves(condition, edge));
    }

    /// A shortest path within a part that ends with a `wanted` edge, and the source of that.
    fn way(&self, parts: &FairParts, from: u32, wanted: impl Fn(u32, Edge) -> bool) -> Result<(Vec<usize>, u32)> {
        let (mut parents, mut queue) = (HashMap::<u32, Option<(usize, u32)>>::new(), VecDeque::from([from]));
        parents.insert(from, None);
        loop {
            let node = queue.pop_front().expect("a fair part has all that a lap needs");
            let edges = (self.graph.first_edge(node)..).zip(self.graph.edges(node));
            for (number, &edge) in edges.filter(|(_, edge)| parts.of(edge.target) == parts.of(from)) {
                if wanted(node, edge) {
                    let back = std::iter::successors(Some((number, node)), |(_, source)| parents[source]);
                    let mut path: Vec<usize> = back.map(|(number, _)| number).collect();
                    path.reverse();
                    return Ok((path, node));
                }
                if let Entry::Vacant(entry) = parents.entry(edge.target) {
                    entry.insert(Some((number, node)));
                    queue.push_back(edge.target);
                    if parents.len().is_multiple_of(POLL_INTERVAL) {
                        self.graph.check(self.limits)?;
                    }
                }
            }
        }
    }
}
