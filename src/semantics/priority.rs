//! Priority, urgency and maximal progress: the operators under which one enabled event removes another.
//!
//! All are stated in one form. An operator has some flags; each enabled event raises some of them;
//! and an event is dropped while its blocking flag is raised.

use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

use super::Semantics;
use crate::error::Result;
use crate::event::Event;
use crate::term::{EventSet, Operator, Priority, PriorityId};

pub type Flags = SmallVec<[u32; 4]>;

#[derive(Default)]
pub(super) struct Orders(HashMap<PriorityId, Rc<PartialOrder>>);

/// A partial order as flags. Events with the same events above them share a flag.
#[derive(Default)]
struct PartialOrder {
    flag_count: u32,
    blocking: HashMap<Event, u32>,
    raised: HashMap<Event, Flags>,
}

impl PartialOrder {
    fn new(entries: &[(Event, Box<[Event]>)]) -> PartialOrder {
        let mut order = PartialOrder::default();
        let mut groups = IndexSet::<&[Event]>::new();
        for (event, above) in entries {
            let (flag, is_new) = groups.insert_full(above);
            order.blocking.insert(*event, flag as u32);
            if is_new {
                above.iter().for_each(|&higher| order.raised.entry(higher).or_default().push(flag as u32));
            }
        }
        order.flag_count = groups.len() as u32;
        order
    }
}

/// At most this many events are needed to block all that any set of events blocks.
///
/// The sets of events above each are put into chains under inclusion. One event can raise all the raised flags of a chain.
pub(super) fn width(entries: &[(Event, Box<[Event]>)]) -> usize {
    let mut sets: Vec<&[Event]> =
        entries.iter().map(|(_, above)| &above[..]).filter(|above| !above.is_empty()).collect();
    sets.sort_unstable_by_key(|above| (above.len(), *above));
    let mut chains = Vec::<&[Event]>::new();
    for set in sets {
        match chains.iter_mut().find(|last| last.iter().all(|event| set.binary_search(event).is_ok())) {
            Some(last) => *last = set,
            None => chains.push(set),
        }
    }
    chains.len()
}

fn is_urgent(event: Event) -> bool {
    matches!(event, Event::TAU | Event::UNCHASED | Event::TICK)
}

impl Operator {
    pub fn is_priority(self) -> bool {
        matches!(self, Operator::Prioritise(_) | Operator::Urgent(..) | Operator::MaximalProgress)
    }
}

impl Semantics {
    pub fn flag_count(&mut self, operator: Operator) -> u32 {
        match operator {
            Operator::Prioritise(id) => match &*self.evaluator.priority(id) {
                Priority::Levels(levels) => levels.len() as u32 - 1,
                Priority::Order(entries) => self.order(id, entries).flag_count,
            },
            _ => u32::from(operator.is_priority()),
        }
    }

    /// The flag that removes `event` while it is raised.
    pub fn blocking_flag(&mut self, operator: Operator, event: Event) -> Result<Option<u32>> {
        Ok(match operator {
            Operator::MaximalProgress => (event == Event::TIME).then_some(0),
            Operator::Urgent(_, tock) => (event == Event::TIME || Some(event) == tock).then_some(0),
            Operator::Prioritise(id) => match &*self.evaluator.priority(id) {
                Priority::Levels(levels) => self.level(levels, event)?.and_then(|level| level.checked_sub(1)),
                Priority::Order(entries) => self.order(id, entries).blocking.get(&event).copied(),
            },
            _ => None,
        })
    }

    /// The flags that are raised while the operand can perform `event`.
    pub fn raised_flags(&mut self, operator: Operator, event: Event) -> Result<Flags> {
        let from = |flags: Range<u32>| flags.collect::<Flags>();
        Ok(match operator {
            _ if is_urgent(event) && !matches!(operator, Operator::Urgent(..)) => from(0..self.flag_count(operator)),
            Operator::Urgent(set, _) if self.evaluator.contains(set, event)? => smallvec![0],
            Operator::Prioritise(id) => match &*self.evaluator.priority(id) {
                Priority::Levels(levels) => {
                    from(self.level(levels, event)?.map_or(0..0, |level| level..levels.len() as u32 - 1))
                }
                Priority::Order(entries) => self.order(id, entries).raised.get(&event).cloned().unwrap_or_default(),
            },
            _ => Flags::new(),
        })
    }

    fn level(&mut self, levels: &[EventSet], event: Event) -> Result<Option<u32>> {
        for (level, &set) in (0..).zip(levels) {
            if self.evaluator.contains(set, event)? {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }

    fn order(&mut self, id: PriorityId, entries: &[(Event, Box<[Event]>)]) -> Rc<PartialOrder> {
        self.orders.0.entry(id).or_insert_with(|| Rc::new(PartialOrder::new(entries))).clone()
    }
}
