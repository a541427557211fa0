//! Why an event that a component offers cannot happen, and why time cannot pass.
//!
//! The operators' own rules say who would have to join in. Among interleaved components any might, so blame falls
//! only on those that offer the event in some state of theirs.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;

use super::network::{Lane, Leaf, Network, NodeId, Shape, prefix};
use crate::eval::{Operator, Result, TermId};
use crate::event::Event;
use crate::names::ExprId;
use crate::process::operator::Firing;
use crate::process::{Moves, Semantics, with_stack};

/// The states of a component that are searched for an event.
const STATES_SEARCHED: usize = 400;
/// The blocked events of one component that are explained.
const WAITS_EXPLAINED: usize = 12;

/// Whether a part of the process can do an event. The variants go from the nearest to doing it to the furthest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    Offered,
    /// These components offer it in other states.
    Refused(Vec<Lane>),
    /// These have too many states to tell.
    Doubtful(Vec<Lane>),
    /// This part of the process never offers it.
    Never(NodeId),
    OutsideAlphabet,
}

pub struct Blocked {
    pub lane: Lane,
    pub event: Event,
    pub prefix: Option<ExprId>,
    pub stance: Stance,
}

/// Those of a state's moves, ascending, each with a prefix that performs it.
type Labels = Rc<[(Event, Option<ExprId>)]>;

pub struct Inquiry<'a> {
    semantics: &'a mut Semantics,
    network: &'a Network,
    moves: Moves,
    offers: HashMap<TermId, Labels>,
    /// For the first state of a component, the events that were found in its states, and whether those are all.
    alphabets: HashMap<TermId, (HashSet<Event>, bool)>,
    /// Every component is taken to know of time, whether or not it is ever seen to let it pass.
    asks_of_time: bool,
}

impl Stance {
    /// For alternatives, of which any one would do.
    fn or(self, other: Stance) -> Stance {
        match (self, other) {
            (Stance::Refused(lanes), Stance::Refused(more)) => Stance::Refused(joined(lanes, more)),
            (Stance::Doubtful(lanes), Stance::Doubtful(more)) => Stance::Doubtful(joined(lanes, more)),
            (first @ Stance::Never(_), Stance::Never(_)) => first,
            (first, second) => first.min(second),
        }
    }

    /// For partners, of which all are needed.
    fn and(self, other: Stance) -> Stance {
        match (self, other) {
            (Stance::Refused(lanes), Stance::Refused(more)) => Stance::Refused(joined(lanes, more)),
            (Stance::Refused(lanes) | Stance::Doubtful(lanes), Stance::Refused(more) | Stance::Doubtful(more)) => {
                Stance::Doubtful(joined(lanes, more))
            }
            (first @ Stance::Never(_), Stance::Never(_)) => first,
            (first, second) => first.max(second),
        }
    }
}

fn joined(mut lanes: Vec<Lane>, more: Vec<Lane>) -> Vec<Lane> {
    lanes.extend(more);
    lanes
}

impl<'a> Inquiry<'a> {
    pub fn new(semantics: &'a mut Semantics, network: &'a Network) -> Self {
        let (moves, offers, alphabets) = Default::default();
        Inquiry { semantics, network, moves, offers, alphabets, asks_of_time: false }
    }

    pub fn offers(&mut self, node: NodeId) -> Result<Labels> {
        let node = &self.network[node];
        if let Some(offers) = self.offers.get(&node.term) {
            return Ok(offers.clone());
        }
        self.semantics.moves(node.term, node.reading, &mut self.moves)?;
        let mut offers: Vec<_> =
            self.moves.iter().map(|(index, step)| (step.event, prefix(&self.moves, index))).collect();
        offers.sort_by_key(|&(event, _)| event);
        offers.dedup_by_key(|&mut (event, _)| event);
        Ok(self.offers.entry(node.term).or_insert(offers.into()).clone())
    }

    /// The events that components offer in vain, from left to right, until the evaluator's fuel runs out.
    pub fn blocked(&mut self, root: NodeId) -> Vec<Blocked> {
        let mut blocked = Vec::new();
        if self.network[root].term != TermId::TERMINATED {
            // What was found before a limit is as true as the whole would be.
            self.survey(root, &mut Vec::new(), &mut blocked).ok();
        }
        blocked
    }

    /// The components that refuse to let time pass or offer an urgent event, or failing those, that have a τ to do.
    pub fn time_stoppers(&mut self, root: NodeId) -> Result<Vec<Lane>> {
        if self.network[root].term == TermId::TERMINATED {
            return Ok(Vec::new());
        }
        self.asks_of_time = true;
        let stance = self.stance(root, Event::TIME);
        self.asks_of_time = false;
        match stance? {
            Stance::Refused(lanes) => Ok(lanes),
            _ => self.hurriers(Operator::MaximalProgress, root),
        }
    }

    fn survey(&mut self, node: NodeId, above: &mut Vec<(NodeId, u32)>, blocked: &mut Vec<Blocked>) -> Result<()> {
        match &self.network[node].shape {
            Shape::Leaf(leaf) => self.survey_leaf(node, leaf.lane, above, blocked),
            Shape::Operator(_, children) => (0..).zip(children.iter()).try_for_each(|(position, &child)| {
                above.push((node, position));
                with_stack(|| self.survey(child, above, blocked))?;
                above.pop();
                Ok(())
            }),
        }
    }

    fn survey_leaf(
        &mut self,
        node: NodeId,
        lane: Lane,
        above: &[(NodeId, u32)],
        blocked: &mut Vec<Blocked>,
    ) -> Result<()> {
        let mut offers = self.offers(node)?.to_vec();
        self.semantics.spend(offers.len())?;
        offers.retain(|(event, _)| event.is_visible());
        offers.sort_by(|a, b| self.semantics.evaluator.compare_events(a.0, b.0));
        let limit = blocked.len() + WAITS_EXPLAINED;
        for (event, prefix) in offers {
            match self.climb(above, event)? {
                Stance::Offered => {}
                stance => blocked.push(Blocked { lane, event, prefix, stance }),
            }
            if blocked.len() == limit {
                break;
            }
        }
        Ok(())
    }

    /// The stance of all that is around an operand, to its `event`.
    fn climb(&mut self, above: &[(NodeId, u32)], event: Event) -> Result<Stance> {
        let Some((&(parent, operand), further)) = above.split_last().filter(|_| event != Event::TAU) else {
            return Ok(Stance::Offered);
        };
        let Shape::Operator(operator, children) = &self.network[parent].shape else { unreachable!("it has operands") };
        let mut stance = Stance::OutsideAlphabet;
        self.semantics.spend(1)?;
        for firing in self.semantics.fire(*operator, operand, event)? {
            let partners = self.partners(children, &firing, operand, event)?;
            stance = stance.or(partners.and(with_stack(|| self.climb(further, firing.event))?));
        }
        Ok(stance)
    }

    /// The stance of the other members of a firing.
    fn partners(&mut self, children: &[NodeId], firing: &Firing, operand: u32, event: Event) -> Result<Stance> {
        let mut stance = Stance::Offered;
        for (member, event) in firing.party.members(operand, event, children.len()).filter(|member| member.0 != operand)
        {
            stance = stance.and(self.stance(children[member as usize], event)?);
        }
        Ok(stance)
    }

    fn stance(&mut self, node: NodeId, event: Event) -> Result<Stance> {
        self.semantics.spend(1)?;
        match &self.network[node].shape {
            Shape::Leaf(leaf) => self.leaf_stance(node, *leaf, event),
            Shape::Operator(operator, children) => {
                match with_stack(|| self.joint_stance(*operator, children, event))? {
                    Stance::Never(_) | Stance::OutsideAlphabet => Ok(Stance::Never(node)),
                    Stance::Offered if self.asks_of_time && matches!(operator, Operator::Urgent(..)) => {
                        let lanes = self.hurriers(*operator, children[0])?;
                        Ok(if lanes.is_empty() { Stance::Offered } else { Stance::Refused(lanes) })
                    }
                    stance => Ok(stance),
                }
            }
        }
    }

    fn joint_stance(&mut self, operator: Operator, children: &[NodeId], event: Event) -> Result<Stance> {
        let mut stance = Stance::OutsideAlphabet;
        for cause in self.semantics.causes(operator, event)? {
            for (operand, &child) in (0..).zip(children) {
                for firing in self.semantics.fire(operator, operand, cause)? {
                    let leader = firing.party.members(operand, cause, children.len()).next();
                    if firing.event == event && leader.is_some_and(|(first, _)| first == operand) {
                        let own = self.stance(child, cause)?;
                        stance = stance.or(own.and(self.partners(children, &firing, operand, cause)?));
                    }
                }
            }
        }
        Ok(stance)
    }

    fn leaf_stance(&mut self, node: NodeId, leaf: Leaf, event: Event) -> Result<Stance> {
        if self.offers(node)?.binary_search_by_key(&event, |&(offered, _)| offered).is_ok() {
            return Ok(Stance::Offered);
        }
        if self.asks_of_time || event == Event::TICK {
            return Ok(Stance::Refused(vec![leaf.lane]));
        }
        let first = self.network[leaf.birth].term;
        if !self.alphabets.contains_key(&first) {
            let mut events = HashSet::new();
            let is_complete = self.explore(leaf.birth, &mut events).unwrap_or(false);
            self.alphabets.insert(first, (events, is_complete));
        }
        Ok(match &self.alphabets[&first] {
            (events, _) if events.contains(&event) => Stance::Refused(vec![leaf.lane]),
            (_, true) => Stance::Never(node),
            _ => Stance::Doubtful(vec![leaf.lane]),
        })
    }

    /// Collects the events of a component, and says whether those are all. Time passes in strides, which may skip some.
    fn explore(&mut self, birth: NodeId, events: &mut HashSet<Event>) -> Result<bool> {
        let node = &self.network[birth];
        let mut states = IndexSet::<TermId>::from_iter([node.term]);
        let (mut next, mut is_complete) = (0, true);
        while let Some(&term) = states.get_index(next) {
            next += 1;
            self.semantics.moves(term, node.reading, &mut self.moves)?;
            events.extend(self.moves.iter().map(|(_, step)| step.event));
            for (index, step) in self.moves.iter() {
                let (least, most) = match self.moves.choices(index) {
                    Some(delays) => delays.into_inner(),
                    None if step.event == Event::TIME => (1, self.moves.stride(index)),
                    None => (1, 1),
                };
                if states.len() == STATES_SEARCHED {
                    is_complete = false;
                    break;
                }
                let target = self.semantics.target(&self.moves, index, most, node.reading)?;
                is_complete &= least == most || target == term;
                states.insert(target);
            }
        }
        Ok(is_complete)
    }

    /// Those who make an event possible for which `operator` holds time back.
    fn hurriers(&mut self, operator: Operator, operand: NodeId) -> Result<Vec<Lane>> {
        self.semantics.moves(self.network[operand].term, self.network[operand].reading, &mut self.moves)?;
        let mut lanes = Vec::new();
        for (index, step) in self.moves.iter() {
            if !self.semantics.raised_flags(operator, step.event)?.is_empty() {
                lanes.extend(self.network.shares(operand, &self.moves, index).iter().map(|share| share.lane));
            }
        }
        Ok(lanes)
    }
}
