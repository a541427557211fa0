//! Partition refinement by signatures: the one loop behind every bisimulation.
//!
//! It follows Jacobs and Wißmann, "Fast coalgebraic bisimilarity minimization" (POPL 2023). Only states whose
//! signature may have changed are examined, and the largest part of a split class keeps its number, so that a state
//! changes class at most log n times. Two departures serve speed. All classes are split together in a round, which
//! reads the graph in order. And classes with a state of very high degree wait until nothing else is left to do.

use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::partition::Partition;
use super::support::{Meter, StateSet, number_by_first_occurrence, reserve_copy};
use super::{Edge, Lts};
use crate::limits::{Limit, Limits};

/// The group of the states that a round does not examine.
pub(super) const UNEXAMINED: u32 = u32::MAX;

/// A kind of bisimulation, given by how a state's signature is computed and what it depends on.
pub(super) trait Bisimulation {
    /// Puts each of `states`, which are ascending, in a group of a new `round`, and counts their edges.
    fn examine(
        &mut self,
        states: &[u32],
        partition: &Partition,
        round: &mut Grouping,
        meter: &mut Meter,
    ) -> Result<(), Limit>;

    /// Adds to the empty set `affected` the states whose signatures may change now that `moved` are in new classes.
    ///
    /// If it adds only part of a class, each state added must now differ from those left out, which stay together.
    fn affected(&mut self, moved: &[u32], partition: &Partition, affected: &mut StateSet);
}

/// States of one class with one signature.
struct Group {
    class: u32,
    size: u32,
    signature: Range<usize>,
}

/// The groups into which one round sorts the states that it examines, numbered in order of creation.
#[derive(Default)]
pub(super) struct Grouping {
    group_of: Vec<u32>,
    groups: Vec<Group>,
    signatures: Vec<Edge>,
    /// Each group with its hash, so that growing the table reads no signature.
    table: HashTable<(u32, u32)>,
}

impl Grouping {
    pub fn group(&self, state: u32) -> u32 {
        self.group_of[state as usize]
    }

    pub fn signature(&self, group: u32) -> &[Edge] {
        &self.signatures[self.groups[group as usize].signature.clone()]
    }

    pub fn join(&mut self, state: u32, group: u32) {
        self.group_of[state as usize] = group;
        self.groups[group as usize].size += 1;
    }

    /// Puts `state` with the states of `class` that have the same set of edges, and empties `signature`.
    pub fn sign(&mut self, state: u32, class: u32, signature: &mut Vec<Edge>) {
        let hash = seal(class, signature, 0);
        self.sign_sealed(state, class, signature, hash);
        signature.clear();
    }

    /// The same for a signature that has its [`seal`].
    pub fn sign_sealed(&mut self, state: u32, class: u32, signature: &[Edge], hash: u32) {
        let matches = |&(other_hash, group): &(u32, u32)| {
            other_hash == hash && {
                let group = &self.groups[group as usize];
                group.class == class && self.signatures[group.signature.clone()] == *signature
            }
        };
        let group = match self.table.entry(widen(hash), matches, |&(hash, _)| widen(hash)) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let start = self.signatures.len();
                self.signatures.extend_from_slice(signature);
                self.groups.push(Group { class, size: 0, signature: start..self.signatures.len() });
                entry.insert((hash, self.groups.len() as u32 - 1)).get().1
            }
        };
        self.join(state, group);
    }

    fn clear(&mut self, examined: &[u32]) {
        examined.iter().for_each(|&state| self.group_of[state as usize] = UNEXAMINED);
        // Clearing costs the table's capacity, which a long run of small rounds must not pay each time.
        self.table.clear();
        self.table.shrink_to(4 * examined.len() + 8, |&(hash, _)| widen(hash));
        self.groups.clear();
        self.signatures.clear();
    }
}

/// Makes a set of the edges from `start` on, and gives its hash.
pub(super) fn seal(class: u32, edges: &mut Vec<Edge>, start: usize) -> u32 {
    let signature = &mut edges[start..];
    if !signature.is_sorted_by(|a, b| a.packed() < b.packed()) {
        signature.sort_unstable_by_key(|edge| edge.packed());
        let mut last = None;
        edges.extract_if(start.., |edge| last.replace(*edge) == Some(*edge)).for_each(drop);
    }
    hash(class, &edges[start..])
}

/// One multiplication for each edge. The top half of the product depends on every bit.
fn hash(class: u32, signature: &[Edge]) -> u32 {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (signature.iter().fold(mix(1, class.into()), |hash, &edge| mix(hash, edge.packed())) >> 32) as u32
}

/// The table takes its tags from the top of a hash and its slots from the bottom.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// How a round divides one class.
#[derive(Clone, Copy, Default)]
struct ClassSplit {
    examined: u32,
    largest_size: u32,
    /// The group that keeps the number of the class.
    keeper: u32,
}

struct Refiner<'a> {
    partition: Partition<'a>,
    round: Grouping,
    /// For each class; blank between rounds.
    divisions: Vec<ClassSplit>,
    divided: Vec<u32>,
    destinations: Vec<u32>,
    moved: Vec<u32>,
}

/// The coarsest refinement of `initial` that `bisimulation` cannot split, numbered by first occurrence.
pub(super) fn refine(
    lts: &Lts,
    mut initial: Vec<u32>,
    mut bisimulation: impl Bisimulation,
    limits: &Limits,
) -> Result<Vec<u32>, Limit> {
    reserve_copy(lts, limits)?;
    number_by_first_occurrence(&mut initial);
    let mut meter = Meter::new(limits);
    let round = Grouping { group_of: vec![UNEXAMINED; initial.len()], ..Grouping::default() };
    let divisions = vec![ClassSplit::default(); initial.len()];
    let (partition, (divided, destinations, moved)) = (Partition::new(lts, initial), Default::default());
    let mut refiner = Refiner { partition, round, divisions, divided, destinations, moved };
    let mut worklist = StateWorklist::default();
    worklist.add_all(&refiner.partition);
    while !worklist.due.is_empty() {
        bisimulation.examine(&worklist.due, &refiner.partition, &mut refiner.round, &mut meter)?;
        refiner.split(&worklist.due);
        worklist.advance(&refiner.moved, &refiner.partition, &mut bisimulation);
        meter.spend(worklist.affected.states().len())?;
    }
    let mut classes = refiner.partition.class_of;
    number_by_first_occurrence(&mut classes);
    Ok(classes)
}

impl Refiner<'_> {
    /// Makes a class of each group of the round, and lists in `moved` the states whose class has a new number.
    fn split(&mut self, examined: &[u32]) {
        self.moved.clear();
        self.find_largest_groups();
        for index in 0..self.divided.len() {
            self.place_unexamined(self.divided[index]);
        }
        self.move_groups(examined);
        self.divided.drain(..).for_each(|class| self.divisions[class as usize] = ClassSplit::default());
        self.round.clear(examined);
        self.partition.tidy();
    }

    fn find_largest_groups(&mut self) {
        for (number, group) in (0..).zip(&self.round.groups) {
            let division = &mut self.divisions[group.class as usize];
            if division.examined == 0 {
                self.divided.push(group.class);
            }
            division.examined += group.size;
            if group.size > division.largest_size {
                (division.largest_size, division.keeper) = (group.size, number);
            }
        }
    }

    /// The unexamined states of a class are a part of their own, which stays if it is the largest.
    fn place_unexamined(&mut self, class: u32) {
        let division = &mut self.divisions[class as usize];
        let size = self.partition.size(class) - division.examined;
        if size >= division.largest_size {
            division.keeper = UNEXAMINED;
        } else if size > 0 {
            let start = self.moved.len();
            self.moved.extend(self.partition.members(class).filter(|&state| self.round.group(state) == UNEXAMINED));
            let destination = self.partition.add_class(size);
            self.moved[start..].iter().for_each(|&state| self.partition.move_state(state, destination));
        }
    }

    fn move_groups(&mut self, examined: &[u32]) {
        self.destinations.clear();
        for (number, group) in (0..).zip(&self.round.groups) {
            let stays = self.divisions[group.class as usize].keeper == number;
            self.destinations.push(if stays { group.class } else { self.partition.add_class(group.size) });
        }
        for &state in examined {
            let destination = self.destinations[self.round.group(state) as usize];
            if destination != self.partition.class_of[state as usize] {
                self.partition.move_state(state, destination);
                self.moved.push(state);
            }
        }
    }
}

/// The states that are still to be examined. Those of one class are all due, or all postponed.
#[derive(Default)]
struct StateWorklist {
    /// Ascending.
    due: Vec<u32>,
    postponed: StateSet,
    affected: StateSet,
}

impl StateWorklist {
    fn add_all(&mut self, partition: &Partition) {
        self.postponed.clear();
        self.due.extend((0..partition.class_of.len() as u32).filter(|&state| !partition.is_alone(state)));
    }

    fn advance(&mut self, moved: &[u32], partition: &Partition, bisimulation: &mut impl Bisimulation) {
        self.due.clear();
        self.affected.clear();
        // After so large a change one pass over the graph is cheaper than following edges backwards.
        if 4 * moved.len() > partition.class_of.len() {
            return self.add_all(partition);
        }
        if !moved.is_empty() {
            bisimulation.affected(moved, partition, &mut self.affected);
        }
        for &state in self.affected.states().iter().filter(|&&state| !partition.is_alone(state)) {
            if partition.shares_class_with_hub(state) {
                self.postponed.extend([state]);
            } else {
                self.due.push(state);
            }
        }
        if self.due.is_empty() {
            self.due.extend(self.postponed.states());
            self.postponed.clear();
        }
        self.due.sort_unstable();
    }
}
