//! Delay and weak bisimulation that respect divergence.
//!
//! Both are coarser than branching bisimulation, which therefore goes first. The τ closure is never stored: the
//! signature of a state is put together from those of its τ successors, as a set of edges to classes.
//!
//! A class that holds a stable state can neither diverge nor leave by a τ, so it is stable in the quotient and offers
//! the same events. That makes both sound in refusal testing and beneath priority, as well as in the coarser models.

use foldhash::fast::FixedState;
use hashbrown::HashMap;
use indexmap::IndexSet;

use super::branching::{Predecessors, branching_quotient, divergence_partition, quotient_without_inert};
use super::partition::Partition;
use super::refinement::{Bisimulation, Grouping, refine};
use super::support::{Meter, StateSet};
use super::{Edge, Lts, sbisim};
use crate::limits::{Limit, Limits};

/// τ closures can make the signatures quadratic. Past so many entries in all, and so many more for each edge, the
/// branching quotient is the result: it is as sound, and a search would not win back the time.
const EFFORT: (usize, usize) = (1 << 31, 100);

/// Where τs may stand when one state matches another's event.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Taus {
    Before,
    BeforeAndAfter,
}

/// The quotient by divergence-respecting delay bisimulation.
pub fn dbisim(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    reduce(lts, Taus::Before, limits)
}

/// The quotient by divergence-respecting weak bisimulation.
pub fn wbisim(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    reduce(lts, Taus::BeforeAndAfter, limits)
}

fn reduce(lts: &Lts, taus: Taus, limits: &Limits) -> Result<Lts, Limit> {
    let all_stable = |lts: &Lts| lts.states().all(|state| lts.is_stable(state));
    if all_stable(lts) {
        return sbisim(lts, limits);
    }
    let lts = branching_quotient(lts, limits)?;
    if all_stable(&lts) {
        return Ok(lts);
    }
    let (meter, effort_left) = (Meter::new(limits), EFFORT.0 + EFFORT.1 * lts.edge_count());
    let (predecessors, closure, sets, closures) = Default::default();
    let weak = Weak { meter, taus, predecessors, closure, sets, closures, effort_left };
    let classes = match refine(&lts, divergence_partition(&lts), weak, limits) {
        Err(Limit::Capacity) => return Ok(lts),
        classes => classes?,
    };
    without_shortcuts(&quotient_without_inert(&lts, &classes, |source, target| source == target), taus, limits)
}

/// Drops each edge that two others imply. As τs form no cycle but loops, what implies it is itself kept or implied.
fn without_shortcuts(lts: &Lts, taus: Taus, limits: &Limits) -> Result<Lts, Limit> {
    let mut meter = Meter::new(limits);
    let mut reduced = Lts::default();
    let (mut implied, mut kept) = (Vec::new(), Vec::new());
    for state in lts.states() {
        let edges = lts.edges(state);
        let onward = |state| lts.tau_successors(state).filter(move |&next| next != state);
        implied.clear();
        for next in onward(state) {
            let (own, theirs) = (edges.len(), lts.edges(next).len());
            let (fewer, other) = if own < theirs { (edges, next) } else { (lts.edges(next), state) };
            implied.extend(fewer.iter().filter(|&&edge| edge != Edge::tau(next) && lts.has_edge(other, edge)));
            meter.spend(fewer.len())?;
        }
        if taus == Taus::BeforeAndAfter {
            for &Edge { event, target } in lts.visible_edges(state) {
                implied.extend(onward(target).map(|target| Edge { event, target }));
            }
        }
        meter.spend(edges.len() + implied.len())?;
        implied.sort_unstable();
        kept.extend(edges.iter().filter(|edge| implied.binary_search(edge).is_err()));
        reduced.push_state(&mut kept);
    }
    Ok(reduced)
}

/// For the states met in one round, sets of edges to classes. Equal sets have one number, and few sets differ.
#[derive(Default)]
struct Closures {
    of_state: HashMap<u32, u32>,
    /// The set that results from given parts, each a set under an event.
    of_parts: HashMap<Box<[Edge]>, u32>,
}

/// What a closure collects from each state that τs reach.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Collect {
    Classes,
    /// Also each visible step, to the classes where it may end.
    Steps,
}

struct Weak<'a> {
    meter: Meter<'a>,
    taus: Taus,
    predecessors: Option<Predecessors>,
    closure: StateSet,
    sets: IndexSet<Box<[Edge]>, FixedState>,
    /// By [`Collect`].
    closures: [Closures; 2],
    effort_left: usize,
}

impl Weak<'_> {
    /// The number of the set that `start` collects, found from those of its τ successors.
    fn collect(&mut self, what: Collect, start: u32, partition: &Partition) -> Result<u32, Limit> {
        let (lts, classes, mut pending) = (partition.lts, &partition.class_of, vec![start]);
        while let Some(&state) = pending.last() {
            let known = &self.closures[what as usize].of_state;
            if known.contains_key(&state) {
                pending.pop();
                continue;
            }
            let (onward, waiting) = (|| lts.tau_successors(state).filter(|&next| next != state), pending.len());
            pending.extend(onward().filter(|next| !known.contains_key(next)));
            if pending.len() > waiting {
                continue;
            }
            let mut parts: Vec<Edge> = onward().map(|next| Edge::tau(known[&next])).collect();
            parts.push(Edge::tau(self.only(classes[state as usize])));
            for edge in lts.visible_edges(state).iter().filter(|_| what == Collect::Steps) {
                let ends = match self.taus {
                    Taus::Before => self.only(classes[edge.target as usize]),
                    Taus::BeforeAndAfter => self.collect(Collect::Classes, edge.target, partition)?,
                };
                parts.push(Edge { target: ends, ..*edge });
            }
            let set = self.unite(what, parts)?;
            self.closures[what as usize].of_state.insert(state, set);
        }
        Ok(self.closures[what as usize].of_state[&start])
    }

    fn only(&mut self, class: u32) -> u32 {
        let set = [Edge::tau(class)];
        self.sets.get_index_of(&set[..]).unwrap_or_else(|| self.sets.insert_full(set.into()).0) as u32
    }

    /// The union of some sets. One that comes under a visible event is a set of classes, and takes that event.
    fn unite(&mut self, what: Collect, mut parts: Vec<Edge>) -> Result<u32, Limit> {
        parts.sort_unstable();
        parts.dedup();
        self.meter.spend(parts.len())?;
        if let Some(&set) = self.closures[what as usize].of_parts.get(&parts[..]) {
            return Ok(set);
        }
        let members = |part: &Edge| {
            let event = part.event;
            self.sets[part.target as usize].iter().map(move |edge| Edge { event: edge.event.max(event), ..*edge })
        };
        let mut union: Vec<Edge> = parts.iter().flat_map(members).collect();
        self.meter.spend(union.len())?;
        self.effort_left = self.effort_left.checked_sub(union.len()).ok_or(Limit::Capacity)?;
        // The stable sort merges the runs that are already there.
        union.sort();
        union.dedup();
        let set = self.sets.insert_full(union.into()).0 as u32;
        self.closures[what as usize].of_parts.insert(parts.into(), set);
        Ok(set)
    }
}

impl Bisimulation for Weak<'_> {
    fn examine(
        &mut self,
        states: &[u32],
        partition: &Partition,
        round: &mut Grouping,
        meter: &mut Meter,
    ) -> Result<(), Limit> {
        (self.sets, self.closures) = Default::default();
        states.iter().try_for_each(|&state| {
            let signature = self.collect(Collect::Steps, state, partition)?;
            round.sign(state, partition.class_of[state as usize], &mut vec![Edge::tau(signature)]);
            meter.spend(partition.lts.edges(state).len())
        })
    }

    fn affected(&mut self, moved: &[u32], partition: &Partition, affected: &mut StateSet) {
        let Predecessors { by_tau, by_event } =
            self.predecessors.get_or_insert_with(|| Predecessors::new(partition.lts));
        let back = |state| by_tau.row(state).iter().copied();
        self.closure.clear();
        self.closure.extend(moved.iter().copied());
        if self.taus == Taus::BeforeAndAfter {
            self.closure.close(back);
        }
        for &state in self.closure.states() {
            affected.extend([state]);
            affected.extend(by_event.row(state).iter().copied());
        }
        affected.close(back);
    }
}
