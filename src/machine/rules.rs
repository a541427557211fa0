//! The rules of a machine, as plain data.

use std::ops::{Index, Range};

use hashbrown::{HashMap, HashSet};

use super::layout::Patch;
use super::network::{FieldId, LeafId, Network, NodeId, Writes, ids};
use crate::event::Event;
use crate::process::with_stack;

ids!(PartId);

const LONG_CONJUNCTION: usize = 256;

/// While `leaf` can perform `label` and `rest` holds, the machine has what the rule `yields`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub leaf: LeafId,
    pub label: Event,
    pub rest: PartId,
    pub yields: Yield,
    pub stage: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Yield {
    Transition(Event),
    /// A probe: it makes no transition, but shows a priority operator that an event is enabled beneath it.
    Flags(Box<[FieldId]>),
}

/// Conditions read the state before the move. Writes take effect from left to right.
#[derive(Clone, Debug)]
pub enum Part {
    /// The leaf performs the event.
    Move(LeafId, Event),
    /// A mode or a flag has this value.
    Is(FieldId, u32),
    Write(Writes, Patch),
    /// Holds no `All` directly.
    All(Box<[PartId]>),
    Any(Box<[PartId]>),
}

#[derive(Default)]
pub struct Rules {
    pub rules: Vec<Rule>,
    pub(super) parts: Vec<Part>,
    /// The events of each closed leaf.
    pub(super) alphabets: HashSet<(LeafId, Event)>,
    /// The rules that each event of each leaf triggers.
    pub(super) triggered: HashMap<(LeafId, Event), Range<u32>>,
    /// The ways in which a node can perform an event, if there may be any.
    pub(super) ways: HashMap<(NodeId, Event), Option<PartId>>,
    /// The write by which a switch becomes an operand or, for `None`, terminates.
    pub(super) writes: HashMap<(NodeId, Option<u32>), PartId>,
    pub(super) directories: HashMap<NodeId, Directory>,
}

/// For a node with many children: which of them may perform which event.
#[derive(Default)]
pub(super) struct Directory {
    pub by_event: HashMap<Event, Vec<u32>>,
    /// The children whose events are not all known.
    pub open: Vec<u32>,
    /// The child that triggers the rules in which all take part.
    pub leader: u32,
}

impl Rules {
    pub(super) fn new(network: &Network) -> Rules {
        let closed = network.leaf_ids().filter(|&leaf| network[leaf].table.is_closed());
        let events = |leaf: LeafId| network[leaf].table.all_edges().iter().map(move |edge| (leaf, edge.event));
        Rules { alphabets: closed.flat_map(events).collect(), ..Rules::default() }
    }

    pub(super) fn add(&mut self, part: Part) -> PartId {
        self.parts.push(part);
        PartId(self.parts.len() as u32 - 1)
    }

    /// The parts that must all hold for `part` to hold. None of them is an `All`.
    #[inline]
    pub fn conjuncts<'a>(&'a self, part: &'a PartId) -> &'a [PartId] {
        match &self[*part] {
            Part::All(parts) => parts,
            _ => std::slice::from_ref(part),
        }
    }

    pub(super) fn all(&mut self, parts: &[PartId]) -> PartId {
        if let [only] = parts {
            return *only;
        }
        let mut conjuncts = Vec::new();
        for part in parts {
            // Copying a long conjunction at each level of a deep network would be quadratic.
            match self.conjuncts(part) {
                short if short.len() <= LONG_CONJUNCTION => conjuncts.extend_from_slice(short),
                _ => conjuncts.push(self.add(Part::Any([*part].into()))),
            }
        }
        self.add(Part::All(conjuncts.into()))
    }

    pub(super) fn any(&mut self, parts: Vec<PartId>) -> Option<PartId> {
        match parts[..] {
            [] => None,
            [only] => Some(only),
            _ => Some(self.add(Part::Any(parts.into()))),
        }
    }

    /// Whether `part` holds, given which of its moves and conditions do.
    #[inline]
    pub fn holds(&self, part: PartId, atom: &impl Fn(&Part) -> bool) -> bool {
        self.conjuncts(&part).iter().all(|&part| match &self[part] {
            Part::Any(parts) => self.any_holds(parts, atom),
            Part::Write(..) => true,
            other => atom(other),
        })
    }

    #[inline(never)]
    fn any_holds(&self, parts: &[PartId], atom: &impl Fn(&Part) -> bool) -> bool {
        with_stack(|| parts.iter().any(|&part| self.holds(part, atom)))
    }

    /// Calls `visit` on every move, condition and write in `part`.
    pub fn visit_atoms(&self, part: PartId, visit: &mut impl FnMut(&Part)) {
        match &self[part] {
            Part::All(parts) | Part::Any(parts) => {
                with_stack(|| parts.iter().for_each(|&part| self.visit_atoms(part, visit)))
            }
            atom => visit(atom),
        }
    }

    /// Multiplies `part` out: every list of one option for each atom of one alternative. `None` if there are over `most`.
    pub fn alternatives<T: Clone>(
        &self,
        part: PartId,
        most: usize,
        options: &mut impl FnMut(PartId, &Part) -> Vec<T>,
    ) -> Option<Vec<Vec<T>>> {
        let mut found = Vec::new();
        match &self[part] {
            Part::All(parts) => {
                found.push(Vec::new());
                for &part in parts {
                    found = product(found, &self.alternatives(part, most, options)?, most)?;
                    if found.is_empty() {
                        break;
                    }
                }
            }
            Part::Any(parts) => {
                for &part in parts {
                    found.extend(with_stack(|| self.alternatives(part, most, options))?);
                    if found.len() > most {
                        return None;
                    }
                }
            }
            atom => found.extend(options(part, atom).into_iter().map(|option| vec![option])),
        }
        Some(found)
    }
}

/// Each of `heads` followed by each of `tails`, unless that makes over `most`.
pub(super) fn product<T: Clone>(mut heads: Vec<Vec<T>>, tails: &[Vec<T>], most: usize) -> Option<Vec<Vec<T>>> {
    if let [tail] = tails {
        heads.iter_mut().for_each(|head| head.extend_from_slice(tail));
        return Some(heads);
    }
    let joined = heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
    (heads.len().saturating_mul(tails.len()) <= most).then(|| joined.collect())
}

impl Index<PartId> for Rules {
    type Output = Part;

    #[inline]
    fn index(&self, id: PartId) -> &Part {
        &self.parts[id.index()]
    }
}
