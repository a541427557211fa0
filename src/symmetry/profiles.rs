//! Guesses which values might be exchanged, and in which positions. Types cannot say: two sorts may both be integers.
//!
//! A *context* is a set of events that any symmetry takes to another context: one event, the alphabet of a component,
//! the edges into and out of a state, or the events of one rule. The *profile* of a value in a position is a hash of the
//! contexts in which it stands there.
//!
//! - With all other values struck out, two values that can be exchanged have the same profile.
//! - With those of one other position left in, they have too, unless they must be exchanged there as well.
//!
//! The second fact gives the least set of positions that could work.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use itertools::Itertools;

use super::cases::{CasePart, CaseResult};
use super::counterparts::Surveyed;
use super::labels::LabelId;
use super::mix;
use super::obstacle::Attempted;
use super::reader::{LocalValue, RowReader};
use crate::event::{AtomId, PositionId};
use crate::property::Specification;

/// What an event is to its context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Involvement {
    Alone,
    Alphabet,
    Leaving,
    Entering,
    Move,
    Result,
}

#[derive(Default)]
struct Profile {
    alone: u64,
    beside: HashMap<PositionId, u64>,
}

#[derive(Default)]
pub struct Profiles(HashMap<(PositionId, AtomId), Profile>);

/// Adds up the hashes that have the same key.
fn totals<K: Copy + Ord>(mut hashes: Vec<(K, u64)>) -> Vec<(K, u64)> {
    hashes.sort_unstable_by_key(|&(key, _)| key);
    hashes
        .into_iter()
        .coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1.wrapping_add(b.1))) } else { Err((a, b)) })
        .collect()
}

impl Profiles {
    pub fn new<S: Specification>(reader: &mut RowReader<S>, surveyed: &Surveyed) -> Attempted<Profiles> {
        let mut this = Profiles::default();
        for label in surveyed.parts.iter().flat_map(|part| &part.alphabet).unique() {
            this.add(reader, vec![(Involvement::Alone, *label)])?;
        }
        for (component, part) in (0..).zip(&surveyed.parts) {
            this.add(reader, part.alphabet.iter().map(|&label| (Involvement::Alphabet, label)).collect())?;
            let mut contexts = vec![Vec::new(); part.states.len()];
            for (place, &value) in part.states.iter().enumerate() {
                for edge in &reader.row(LocalValue { component, value })?.edges {
                    contexts[place].push((Involvement::Leaving, edge.label));
                    part.states
                        .get_index_of(&edge.target)
                        .into_iter()
                        .for_each(|to| contexts[to].push((Involvement::Entering, edge.label)));
                }
            }
            contexts.into_iter().try_for_each(|context| this.add(reader, context))?;
        }
        for case in &surveyed.cases {
            let moves = case.parts.iter().filter_map(|part| {
                if let CasePart::Move(_, label) = *part { Some((Involvement::Move, label)) } else { None }
            });
            let result = if let CaseResult::Event { label, .. } = case.result {
                Some((Involvement::Result, label))
            } else {
                None
            };
            let context = moves.chain(result).collect_vec();
            // Without renaming, a rule relates no two events.
            let is_declared =
                |label: &LabelId| reader.known.labels.event(*label).is_some_and(|event| event.is_declared());
            if !context.iter().map(|&(_, label)| label).filter(is_declared).all_equal() {
                this.add(reader, context)?;
            }
        }
        Ok(this)
    }

    fn add<S: Specification>(
        &mut self,
        reader: &mut RowReader<S>,
        mut context: Vec<(Involvement, LabelId)>,
    ) -> Attempted<()> {
        context.sort_unstable();
        context.dedup();
        let (mut form, mut places) = (0u64, Vec::new());
        for &(involvement, label) in &context {
            let (parts, involvement) = (reader.known.labels.parts(label), mix(involvement as u64, 0));
            form = form.wrapping_add(mix(involvement, parts.shape.into()));
            places.extend(parts.occurrences.iter().map(|each| ((each.position, each.atom), involvement)));
        }
        let (work, places) = (places.len(), totals(places));
        let positions =
            totals(places.iter().map(|&((position, atom), count)| (position, mix(count, atom.0.into()))).collect());
        for &(place, count) in &places {
            let (profile, own) = (self.0.entry(place).or_default(), mix(form, count));
            profile.alone = profile.alone.wrapping_add(own);
            for &(position, values) in &positions {
                let sum = profile.beside.entry(position).or_default();
                *sum = sum.wrapping_add(mix(own, values));
            }
        }
        reader.spend(work + places.len() * (4 + positions.len()) / 4)
    }

    fn alone(&self, position: PositionId, atom: AtomId) -> Option<u64> {
        self.0.get(&(position, atom)).map(|profile| profile.alone)
    }

    pub fn are_alike(&self, position: PositionId, atoms: [AtomId; 2]) -> bool {
        self.alone(position, atoms[0]) == self.alone(position, atoms[1])
    }

    fn grouped(&self, key: impl Fn(&Profile) -> u64) -> Vec<(PositionId, Vec<AtomId>)> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.0
            .iter()
            .for_each(|(&(position, atom), profile)| groups.entry((position, key(profile))).or_default().push(atom));
        let groups =
            groups.into_iter().map(|((position, _), atoms)| (position, atoms.into_iter().sorted().collect_vec()));
        groups.filter(|(_, atoms)| atoms.len() > 1).sorted_by_key(|(_, atoms)| std::cmp::Reverse(atoms.len())).collect()
    }

    /// The sets of two values or more that are alike in one position, the largest first.
    pub fn classes(&self) -> Vec<(PositionId, Vec<AtomId>)> {
        self.grouped(|profile| profile.alone)
    }

    /// A position with the most values, if it has two, and those values.
    pub fn widest(&self) -> Option<(PositionId, Vec<AtomId>)> {
        self.grouped(|_| 0).into_iter().next()
    }

    /// The positions in which `atoms` must be exchanged, if they are in `first`.
    pub fn needed_with(&self, first: PositionId, atoms: [AtomId; 2]) -> Vec<PositionId> {
        let (mut needed, mut pending) = (BTreeSet::from([first]), vec![first]);
        while let Some(position) = pending.pop() {
            let [Some(a), Some(b)] = atoms.map(|atom| self.0.get(&(position, atom))) else { continue };
            let others =
                a.beside.keys().chain(b.beside.keys()).filter(|&other| a.beside.get(other) != b.beside.get(other));
            pending.extend(others.filter(|&&other| needed.insert(other)));
        }
        needed.into_iter().collect()
    }

    /// All the positions that have both `atoms`, and in which they are alike.
    pub fn allowing(&self, atoms: [AtomId; 2]) -> Vec<PositionId> {
        let positions = self.0.keys().filter(|&&(_, atom)| atom == atoms[0]).map(|&(position, _)| position);
        positions.filter(|&position| self.are_alike(position, atoms)).sorted().collect()
    }
}
