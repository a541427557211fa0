//! What each operator makes of a move of one of its operands. This is the only statement of those rules.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Semantics;
use crate::diagnostic::Diagnostic;
use crate::eval::{Error, EventSet, Operator, Result, SetList, Tock};
use crate::event::Event;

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

pub type Firings = SmallVec<[Firing; 2]>;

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

impl Operator {
    /// How many of its `arity` operands are active from the start. They come first; the others are dormant.
    pub fn active(self, arity: usize) -> usize {
        match self {
            Operator::Sequence | Operator::Exception(_) => 1,
            Operator::Timeout(_) | Operator::TimedInterrupt(_) => 2,
            _ => arity,
        }
    }

    /// Whether some firing ends with [`Then::Become`] of this operand.
    pub fn can_become(self, operand: u32) -> bool {
        match self {
            Operator::ExternalChoice(..) => true,
            Operator::Sequence | Operator::Exception(_) | Operator::Interrupt(..) => operand == 1,
            Operator::Timeout(_) => operand != 1,
            Operator::TimedInterrupt(_) => operand == 2,
            _ => false,
        }
    }

    /// Whether the operator can give way to one of its operands. The others last until termination.
    pub fn is_switch(self) -> bool {
        self.can_become(1) || self.can_become(2)
    }

    pub fn is_parallel(self) -> bool {
        matches!(self, Operator::Parallel(..) | Operator::Alphabetised(..) | Operator::Link(_))
    }

    pub fn is_priority(self) -> bool {
        matches!(self, Operator::Prioritise(_) | Operator::Urgent(..) | Operator::MaximalProgress)
    }
}

/// For each list of alphabets, which of them hold an event.
#[derive(Default)]
pub(super) struct Owners(HashMap<SetList, OwnerIndex>);

#[derive(Default)]
struct OwnerIndex {
    listed: HashMap<Event, Vec<u32>>,
    unlisted: Vec<(u32, EventSet)>,
    known: HashMap<Event, Rc<[u32]>>,
}

fn is_time(event: Event, tock: Tock) -> bool {
    event == Event::TIME || Some(event) == tock
}

impl Semantics {
    /// The firings in which active operand number `operand` takes part by performing `event`.
    /// Priority is left out: see [`Semantics::blocking_flag`].
    pub fn fire(&mut self, operator: Operator, operand: u32, event: Event) -> Result<Firings> {
        let firing = |event, party, then| -> Firings { smallvec![Firing { event, party, then }] };
        let alone = |then| firing(event, Party::Alone, then);
        let together = || firing(event, Party::All, Then::Stay);
        let hidden = |then| firing(Event::TAU, Party::Alone, then);
        if matches!(event, Event::TAU | Event::EXPIRY | Event::ACCEPTANCE) {
            return Ok(alone(Then::Stay));
        }
        if event == Event::TICK {
            return Ok(match operator {
                Operator::Sequence => hidden(Then::Become(1)),
                Operator::Timeout(_) | Operator::TimedInterrupt(_) if operand == 1 => hidden(Then::Become(2)),
                _ if operator.is_parallel() => firing(event, Party::All, Then::Terminate),
                _ => alone(Then::Terminate),
            });
        }
        Ok(match operator {
            Operator::ExternalChoice(sync, tock) | Operator::Interrupt(sync, tock) | Operator::Parallel(sync, tock)
                if is_time(event, tock) || self.holds(sync, event)? =>
            {
                together()
            }
            Operator::Timeout(tock) | Operator::TimedInterrupt(tock) | Operator::Alphabetised(_, tock)
                if is_time(event, tock) =>
            {
                together()
            }
            Operator::Link(_) if event == Event::TIME => together(),
            Operator::ExternalChoice(..) | Operator::Timeout(_) => alone(Then::Become(operand)),
            Operator::Interrupt(..) if operand == 1 => alone(Then::Become(1)),
            Operator::Exception(set) if self.evaluator.contains(set, event)? => alone(Then::Become(1)),
            Operator::Hide(set) if self.evaluator.contains(set, event)? => hidden(Then::Stay),
            Operator::Project(set) if event.is_declared() && !self.evaluator.contains(set, event)? => {
                hidden(Then::Stay)
            }
            Operator::TockAsTime(tock, _) if event == tock => firing(Event::TIME, Party::Alone, Then::Stay),
            Operator::TockAsTime(tock, others) if self.holds(others, event)? => {
                let [first, second] = [tock, event].map(|event| self.evaluator.event_name(event));
                let error = Diagnostic::error(format!("this process counts time by both `{first}` and `{second}`"));
                return Err(Error::Script(
                    error.note(format!("rename one to the other: `[[ {second} <- {first} ]]`")).into(),
                ));
            }
            Operator::Alphabetised(alphabets, _) => match self.owners(alphabets, event)? {
                owners if owners.binary_search(&operand).is_err() => Firings::new(),
                owners if owners.len() == 1 => alone(Then::Stay),
                owners => firing(event, Party::These(owners), Then::Stay),
            },
            Operator::Rename(relation) | Operator::Link(relation) if event.is_declared() => {
                let related = match operand {
                    0 => self.evaluator.images(relation, event)?,
                    _ => self.evaluator.preimages(relation, event)?,
                };
                let fire = |other| match (operator, operand) {
                    (Operator::Rename(_), _) => Firing { event: other, party: Party::Alone, then: Then::Stay },
                    (_, 0) => Firing { event: Event::TAU, party: Party::Link(event, other), then: Then::Stay },
                    _ => Firing { event: Event::TAU, party: Party::Link(other, event), then: Then::Stay },
                };
                if related.is_empty() { alone(Then::Stay) } else { related.into_iter().map(fire).collect() }
            }
            _ => alone(Then::Stay),
        })
    }

    /// A superset of the events of an operand that `operator` can turn into `event`, which is not τ.
    pub fn causes(&mut self, operator: Operator, event: Event) -> Result<SmallVec<[Event; 2]>> {
        let mut causes = match operator {
            Operator::Rename(relation) if event.is_declared() => self.evaluator.preimages(relation, event)?,
            Operator::TockAsTime(tock, _) if event == Event::TIME => smallvec![tock],
            _ => SmallVec::new(),
        };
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
        if !self.owners.0.contains_key(&alphabets) {
            let index = self.index_alphabets(alphabets)?;
            self.owners.0.insert(alphabets, index);
        }
        let index = self.owners.0.entry(alphabets).or_default();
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
            if small && sets.len() > self.thresholds.few_operands {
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
