//! What an operator makes of a move of one of its operands, by the clauses of its definition.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Semantics;
use super::definitions::{Gives, On, OperatorClause, Who};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::term::{EventSet, Operator, Relation, SetList};

/// Alphabets larger than this are never listed.
const LARGE_ALPHABET: usize = 256;

/// One way in which a move of an operand makes a transition of the whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Firing {
    pub event: Event,
    pub party: Party,
    pub then: Then,
}

/// The operands that must move together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Party {
    Alone,
    /// Every active operand, with the same event.
    All,
    /// These operands, ascending, with the same event.
    These(Rc<[u32]>),
    /// Both operands, with an event each.
    Link(Event, Event),
}

/// What is left of the operator afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Then {
    Stay,
    /// Only this operand is left. If it was dormant, it starts now.
    Become(u32),
    Terminate,
}

pub type Firings = SmallVec<[Firing; 1]>;

impl Party {
    /// Each member with its event, in order, for a firing by `event` of `operand` among `active` operands.
    pub fn members(&self, operand: u32, event: Event, active: usize) -> impl Iterator<Item = (u32, Event)> {
        let count = match self {
            Party::Alone => 1,
            Party::All => active,
            Party::These(operands) => operands.len(),
            Party::Link(..) => 2,
        };
        (0..count).map(move |index| match self {
            Party::Alone => (operand, event),
            Party::All => (index as u32, event),
            Party::These(operands) => (operands[index], event),
            Party::Link(left, right) => (index as u32, [*left, *right][index]),
        })
    }
}

/// For each list of alphabets, which of them hold an event.
pub(super) struct Owners {
    indices: HashMap<SetList, OwnerIndex>,
    /// Up to this many alphabets are simply asked one by one.
    few: usize,
}

impl Owners {
    pub(super) fn new(few: usize) -> Owners {
        Owners { indices: HashMap::new(), few }
    }
}

#[derive(Default)]
struct OwnerIndex {
    listed: HashMap<Event, Vec<u32>>,
    unlisted: Vec<(u32, EventSet)>,
    known: HashMap<Event, Rc<[u32]>>,
}

impl Semantics {
    /// The firings in which active operand number `operand` takes part by performing `event`.
    /// Priority is left out: see [`Semantics::blocking_flag`].
    #[inline(always)]
    pub fn fire(&mut self, operator: Operator, operand: u32, event: Event) -> Result<Firings> {
        let only = |event, party, then| Ok(Firings::from_buf([Firing { event, party, then }]));
        if matches!(event, Event::TAU | Event::EXPIRY | Event::ACCEPTANCE | Event::UNCHASED) {
            return only(event, Party::Alone, Then::Stay);
        }
        let (definition, set, tock) = operator.definition();
        for clause in definition.clauses(operand) {
            let mut party = if clause.who == Who::All { Party::All } else { Party::Alone };
            let applies = match (clause.on, operator) {
                (On::Any, _) => true,
                (On::Tick, _) => event == Event::TICK,
                (On::Time, _) => event == Event::TIME || Some(event) == tock,
                (On::Member, _) => self.holds(set, event)?,
                (On::NonMember, _) => event.is_declared() && !self.holds(set, event)?,
                (On::Related, Operator::Rename(relation) | Operator::Link(relation)) => {
                    match self.related_firings(clause, relation, operand, event)? {
                        none if none.is_empty() => false,
                        firings => return Ok(firings),
                    }
                }
                (On::Owned, Operator::Alphabetised(alphabets, _)) => {
                    let owners = self.owners(alphabets, event)?;
                    let is_owner = owners.binary_search(&operand).is_ok();
                    if clause.who == Who::Owners && owners.len() > 1 {
                        party = Party::These(owners);
                    }
                    is_owner
                }
                (On::Related | On::Owned, _) => unreachable!("the operator has no such parameter"),
            };
            if applies && clause.gives == Gives::SecondClock {
                return Err(self.second_clock(tock.unwrap_or(event), event));
            } else if applies {
                return only(clause.gives.event(event, event), party, clause.then(operand));
            }
        }
        Ok(Firings::new())
    }

    /// One for each event to which `relation` relates `event`.
    fn related_firings(
        &mut self,
        clause: &OperatorClause,
        relation: Relation,
        operand: u32,
        event: Event,
    ) -> Result<Firings> {
        let partners = match operand {
            0 => self.evaluator.images(relation, event)?,
            _ => self.evaluator.preimages(relation, event)?,
        };
        let firing = |partner| {
            let party = match (clause.who, operand) {
                (Who::Linked, 0) => Party::Link(event, partner),
                (Who::Linked, _) => Party::Link(partner, event),
                _ => Party::Alone,
            };
            Firing { event: clause.gives.event(event, partner), party, then: clause.then(operand) }
        };
        Ok(partners.into_iter().map(firing).collect())
    }

    fn second_clock(&self, first: Event, second: Event) -> Error {
        let [first, second] = [first, second].map(|event| self.evaluator.event_name(event));
        let error = Diagnostic::error(format!("this process counts time by both `{first}` and `{second}`"));
        error.note(format!("rename one to the other: `[[ {second} <- {first} ]]`")).into()
    }

    /// A superset of the events of an operand that `operator` can turn into `event`, which is not τ.
    pub fn causes(&mut self, operator: Operator, event: Event) -> Result<SmallVec<[Event; 2]>> {
        let ((definition, _, tock), mut causes) = (operator.definition(), SmallVec::new());
        for clause in definition.clauses(0) {
            match (clause.gives, operator) {
                (Gives::Image, Operator::Rename(relation)) => causes = self.evaluator.preimages(relation, event)?,
                (Gives::Time, _) if event == Event::TIME => causes.extend(tock),
                _ => {}
            }
        }
        if !causes.contains(&event) {
            causes.push(event);
        }
        Ok(causes)
    }

    fn holds(&mut self, set: Option<EventSet>, event: Event) -> Result<bool> {
        set.map_or(Ok(false), |set| self.evaluator.contains(set, event))
    }

    /// Small alphabets are listed once, so that a thousand operands do not cost a thousand tests an event.
    fn owners(&mut self, alphabets: SetList, event: Event) -> Result<Rc<[u32]>> {
        if !self.owners.indices.contains_key(&alphabets) {
            let index = self.index_alphabets(alphabets)?;
            self.owners.indices.insert(alphabets, index);
        }
        let index = self.owners.indices.entry(alphabets).or_default();
        if let Some(owners) = index.known.get(&event) {
            return Ok(owners.clone());
        }
        let mut owners = index.listed.get(&event).cloned().unwrap_or_default();
        for &(operand, set) in &index.unlisted {
            if self.evaluator.contains(set, event)? {
                owners.push(operand);
            }
        }
        owners.sort_unstable();
        Ok(index.known.entry(event).or_insert(owners.into()).clone())
    }

    fn index_alphabets(&mut self, alphabets: SetList) -> Result<OwnerIndex> {
        let sets = self.evaluator.sets(alphabets);
        let mut index = OwnerIndex::default();
        for (operand, &set) in (0..).zip(sets.iter()) {
            let small = self.evaluator.size_hint(set).is_some_and(|size| size <= LARGE_ALPHABET);
            if small && sets.len() > self.owners.few {
                for &event in self.evaluator.members(set)?.iter() {
                    index.listed.entry(event).or_default().push(operand);
                }
            } else {
                index.unlisted.push((operand, set));
            }
        }
        Ok(index)
    }
}
