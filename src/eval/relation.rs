//! Renamings and links, kept as pairs of prefixes. `c <- d` is one pair, whatever the size of `c`.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::value::Value;
use super::{Evaluator, IndexMap};
use crate::error::Result;
use crate::event::Event;
use crate::source::Span;
use crate::term::Relation;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RelationUse {
    Renaming,
    Link,
}

/// Ascending, without repeats.
type PrefixPairs = Rc<[(DotId, DotId)]>;

type Images = SmallVec<[Event; 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// A relation read in one direction.
struct Directed {
    pairs: PrefixPairs,
    known: HashMap<Event, Images>,
}

#[derive(Default)]
pub struct Relations(IndexMap<(PrefixPairs, RelationUse), (Span, [Directed; 2])>);

fn sorted(mut pairs: Vec<(DotId, DotId)>) -> PrefixPairs {
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into()
}

/// The pairs whose first part is `from`.
fn starting(pairs: &PrefixPairs, from: DotId) -> &[(DotId, DotId)] {
    &pairs[pairs.partition_point(|pair| pair.0 < from)..pairs.partition_point(|pair| pair.0 <= from)]
}

impl Evaluator {
    pub(super) fn relation(
        &mut self,
        pairs: Vec<(DotId, DotId)>,
        purpose: RelationUse,
        span: Span,
    ) -> Fallible<Relation> {
        let pairs = sorted(pairs);
        let entry = self.relations.0.entry((pairs.clone(), purpose));
        let relation = Relation(entry.index() as u32);
        entry.or_insert_with(|| {
            let inverse = sorted(pairs.iter().map(|&(from, to)| (to, from)).collect());
            (span, [pairs, inverse].map(|pairs| Directed { pairs, known: HashMap::new() }))
        });
        if purpose == RelationUse::Link {
            for direction in [Direction::Forward, Direction::Backward] {
                self.check_link(&self.view(relation, direction).pairs)?;
            }
        }
        Ok(relation)
    }

    /// No event may meet two partners. A pair may repeat what a pair of shorter prefixes says.
    fn check_link(&self, pairs: &PrefixPairs) -> Fallible<()> {
        for &(from, to) in pairs.iter() {
            for &(begun, partner) in self.dots.prefixes(from).iter().flat_map(|&begun| starting(pairs, begun)) {
                let agrees = self.dots.prefixes(to).contains(&partner)
                    && self.remainder(begun, from) == self.remainder(partner, to);
                if !agrees {
                    return Err(EvalError::script(format!(
                        "{} is linked more than once",
                        self.brief(&Value::Dot(from))
                    )));
                }
            }
        }
        Ok(())
    }

    fn view(&self, relation: Relation, direction: Direction) -> &Directed {
        &self.relations.0[relation.index()].1[direction as usize]
    }

    pub(super) fn pairs(&self, relation: Relation) -> &[(DotId, DotId)] {
        &self.view(relation, Direction::Forward).pairs
    }

    /// A relation of the same kind and place as `like`.
    pub(super) fn relation_like(&mut self, like: Relation, pairs: Vec<(DotId, DotId)>) -> Fallible<Relation> {
        let (purpose, span) = (self.relations.0.keys()[like.index()].1, self.relations.0[like.index()].0);
        self.relation(pairs, purpose, span)
    }

    /// Whether some event that exists is paired with one outside a field, so that renaming it is an error.
    pub fn leads_outside(&self, relation: Relation) -> bool {
        self.pairs(relation).iter().any(|&(from, to)| self.dots[to].outside && !self.dots[from].outside)
    }

    /// The events to which this one is related, in the script's order. There are none if it is not mentioned.
    pub fn images(&mut self, relation: Relation, event: Event) -> Result<SmallVec<[Event; 2]>> {
        self.related(relation, Direction::Forward, event)
    }

    /// The events that are related to this one, in the script's order.
    pub fn preimages(&mut self, relation: Relation, event: Event) -> Result<SmallVec<[Event; 2]>> {
        self.related(relation, Direction::Backward, event)
    }

    fn related(&mut self, relation: Relation, direction: Direction, event: Event) -> Result<Images> {
        if !event.is_declared() {
            return Ok(Images::new());
        }
        let view = self.view(relation, direction);
        if let Some(known) = view.known.get(&event) {
            return Ok(Images::from_slice(known));
        }
        let result = self.follow(relation, direction, self.dots.of_event(event));
        let (span, views) = &mut self.relations.0[relation.index()];
        let found = result.map_err(|fault| fault.at(*span))?;
        views[direction as usize].known.insert(event, found.clone());
        Ok(found)
    }

    fn follow(&mut self, relation: Relation, direction: Direction, event: DotId) -> Fallible<Images> {
        let (pairs, mut found) = (self.view(relation, direction).pairs.clone(), Images::new());
        let renames = self.relations.0.keys()[relation.index()].1 == RelationUse::Renaming;
        for prefix in self.dots.prefixes(event) {
            for &(_, partner) in starting(&pairs, prefix) {
                match self.remainder(prefix, event).iter().try_fold(partner, |begun, field| self.extend(begun, field)) {
                    // The left of a pair says which events it covers, so only the right can lack one.
                    Err(fault) if direction == Direction::Backward && fault.is_outside() => {}
                    whole if renames && direction == Direction::Forward => found.push(self.dot_event(whole?)?),
                    // An event that is linked to one outside a field waits for ever.
                    whole => found.push(self.as_mentioned_event(&Value::Dot(whole?))?),
                }
            }
        }
        found.sort_by(|a, b| self.compare_events(*a, *b));
        found.dedup();
        Ok(found)
    }
}
