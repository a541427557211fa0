//! Why an event that a component offers cannot happen, and why time cannot pass.
//!
//! The operators' own rules say who would have to join in. Among interleaved components any might, so blame falls
//! only on those that offer the event in some state of theirs.

use std::mem::discriminant;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use itertools::Itertools;

use super::tree::{ComponentId, ComponentTree, TreeId, TreeLeaf, TreeShape, prefix};
use crate::compile::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::names::ExprId;
use crate::semantics::Moves;
use crate::semantics::operator::Firing;
use crate::stack::with_stack;
use crate::term::{Operator, TermId};

/// The states of a component that are searched for an event.
const STATES_SEARCHED: usize = 400;
/// Each component has so many of its blocked events explained in the first round, and so many more in the second.
const WAITS_EXPLAINED: [usize; 2] = [12, 10_000];

/// Whether a part of the process can do an event. The variants go from the nearest to doing it to the furthest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    Offered,
    /// These components offer it in other states.
    Refused(Vec<ComponentId>),
    /// These have too many states to tell. If others might take their place, to blame them is a guess.
    PerhapsRefused {
        components: Vec<ComponentId>,
        is_guess: bool,
    },
    /// This part of the process never offers it.
    Never(TreeId),
    OutsideAlphabet,
}

pub struct Blocked {
    pub component: ComponentId,
    pub event: Event,
    pub prefix: Option<ExprId>,
    pub readiness: Readiness,
}

/// The labels of a state's moves, ascending, each with a prefix that performs it.
type Labels = Rc<[(Event, Option<ExprId>)]>;

pub struct ObstacleFinder<'a> {
    compiler: &'a mut Compiler,
    tree: &'a ComponentTree,
    moves: Moves,
    offers: HashMap<TermId, Labels>,
    /// For the first state of a component, the events that were found in its states, and whether those are all.
    alphabets: HashMap<TermId, (HashSet<Event>, bool)>,
    /// What is known of each part of the process, and of what lies above each operand. Renamings that map one event to
    /// many would otherwise have the same question asked exponentially often.
    below: HashMap<(TreeId, Event), Readiness>,
    above: HashMap<(TreeId, u32, Event), Readiness>,
    /// Set while asking who stops time. A component that refuses it is then blamed even if it never lets time pass.
    is_about_time: bool,
    found: Blockages,
}

#[derive(Default)]
pub struct Blockages {
    pub blocked: Vec<Blocked>,
    /// For each component, how many of the events that it offers have been looked into.
    pub examined: HashMap<ComponentId, usize>,
}

/// Both are ascending, and so is the result.
fn union(some: Vec<ComponentId>, more: Vec<ComponentId>) -> Vec<ComponentId> {
    some.into_iter().merge(more).dedup().collect()
}

impl Readiness {
    /// For alternatives, of which any one would do.
    fn or(self, other: Readiness) -> Readiness {
        let is_choice = self != Readiness::OutsideAlphabet && other != Readiness::OutsideAlphabet && self != other;
        match if discriminant(&self) == discriminant(&other) { self.and(other) } else { self.min(other) } {
            Readiness::PerhapsRefused { components, is_guess } => {
                Readiness::PerhapsRefused { components, is_guess: is_guess || is_choice }
            }
            nearest => nearest,
        }
    }

    /// For partners, of which all are needed.
    fn and(self, other: Readiness) -> Readiness {
        use Readiness::{Never, PerhapsRefused, Refused};
        let is_guess = [&self, &other].iter().any(|side| matches!(side, PerhapsRefused { is_guess: true, .. }));
        match (self, other) {
            (Refused(some), Refused(more)) => Refused(union(some, more)),
            (
                Refused(some) | PerhapsRefused { components: some, .. },
                Refused(more) | PerhapsRefused { components: more, .. },
            ) => PerhapsRefused { components: union(some, more), is_guess },
            (first @ Never(_), Never(_)) => first,
            (first, second) => first.max(second),
        }
    }
}

impl<'a> ObstacleFinder<'a> {
    pub fn new(compiler: &'a mut Compiler, tree: &'a ComponentTree) -> Self {
        let (moves, offers, alphabets, below, above, found) = Default::default();
        ObstacleFinder { compiler, tree, moves, offers, alphabets, below, above, is_about_time: false, found }
    }

    pub fn offers(&mut self, node: TreeId) -> Result<Labels> {
        let node = &self.tree[node];
        if let Some(offers) = self.offers.get(&node.term) {
            return Ok(offers.clone());
        }
        self.compiler.moves(node.term, node.site.context, &mut self.moves)?;
        let mut offers: Vec<_> =
            self.moves.iter().map(|(index, step)| (step.event, prefix(&self.moves, index))).collect();
        offers.sort_by_key(|&(event, _)| event);
        offers.dedup_by_key(|&mut (event, _)| event);
        Ok(self.offers.entry(node.term).or_insert(offers.into()).clone())
    }

    /// The events that components offer and cannot perform, from left to right, until the evaluator's fuel runs out.
    pub fn blocked(mut self, root: TreeId) -> Blockages {
        if self.tree[root].term != TermId::TERMINATED {
            // A limit only shortens the list: what was found before it still holds.
            WAITS_EXPLAINED.into_iter().try_for_each(|most| self.collect_blocked(root, &mut Vec::new(), most)).ok();
        }
        self.found
    }

    /// The components that refuse to let time pass or offer an urgent event, or failing those, that have a τ to do.
    pub fn time_stoppers(mut self, root: TreeId) -> Result<Vec<ComponentId>> {
        if self.tree[root].term == TermId::TERMINATED {
            return Ok(Vec::new());
        }
        self.is_about_time = true;
        match self.readiness(root, Event::TIME)? {
            Readiness::Refused(components) => Ok(components),
            _ => self.urgent_components(Operator::MaximalProgress, root),
        }
    }

    fn collect_blocked(&mut self, node: TreeId, above: &mut Vec<(TreeId, u32)>, most: usize) -> Result<()> {
        match &self.tree[node].shape {
            TreeShape::Leaf(leaf) => self.collect_blocked_at(node, leaf.component, above, most),
            TreeShape::Operator(_, children) => (0..).zip(children.iter()).try_for_each(|(position, &child)| {
                above.push((node, position));
                with_stack(|| self.collect_blocked(child, above, most))?;
                above.pop();
                Ok(())
            }),
        }
    }

    fn collect_blocked_at(
        &mut self,
        node: TreeId,
        component: ComponentId,
        above: &[(TreeId, u32)],
        most: usize,
    ) -> Result<()> {
        let mut offers = self.offers(node)?.to_vec();
        self.compiler.spend(offers.len())?;
        offers.retain(|(event, _)| event.is_visible());
        offers.sort_by(|a, b| self.compiler.evaluator.compare_events(a.0, b.0));
        let (limit, first) = (self.found.blocked.len() + most, *self.found.examined.entry(component).or_default());
        for (position, (event, prefix)) in offers.into_iter().enumerate().skip(first) {
            match self.readiness_above(above, event)? {
                Readiness::Offered => {}
                readiness => self.found.blocked.push(Blocked { component, event, prefix, readiness }),
            }
            self.found.examined.insert(component, position + 1);
            if self.found.blocked.len() == limit {
                break;
            }
        }
        Ok(())
    }

    /// Whether the operators above an operand, and their other operands, would let it do `event`.
    fn readiness_above(&mut self, above: &[(TreeId, u32)], event: Event) -> Result<Readiness> {
        let Some((&(parent, operand), further)) = above.split_last().filter(|_| event != Event::TAU) else {
            return Ok(Readiness::Offered);
        };
        if let Some(known) = self.above.get(&(parent, operand, event)) {
            return Ok(known.clone());
        }
        let TreeShape::Operator(operator, children) = &self.tree[parent].shape else { unreachable!("it has operands") };
        let mut readiness = Readiness::OutsideAlphabet;
        self.compiler.spend(1)?;
        for firing in self.compiler.fire(*operator, operand, event)? {
            let partners = self.partners(children, &firing, operand, event)?;
            readiness = readiness.or(partners.and(with_stack(|| self.readiness_above(further, firing.event))?));
        }
        Ok(self.above.entry((parent, operand, event)).or_insert(readiness).clone())
    }

    /// Whether the other members of a firing can do their parts.
    fn partners(&mut self, children: &[TreeId], firing: &Firing, operand: u32, event: Event) -> Result<Readiness> {
        let mut readiness = Readiness::Offered;
        for (member, event) in firing.party.members(operand, event, children.len()).filter(|member| member.0 != operand)
        {
            readiness = readiness.and(self.readiness(children[member as usize], event)?);
        }
        Ok(readiness)
    }

    fn readiness(&mut self, node: TreeId, event: Event) -> Result<Readiness> {
        self.compiler.spend(1)?;
        if !self.below.contains_key(&(node, event)) {
            let readiness = self.find_readiness(node, event)?;
            self.below.insert((node, event), readiness);
        }
        Ok(self.below[&(node, event)].clone())
    }

    fn find_readiness(&mut self, node: TreeId, event: Event) -> Result<Readiness> {
        match &self.tree[node].shape {
            TreeShape::Leaf(leaf) => self.leaf_readiness(node, *leaf, event),
            TreeShape::Operator(operator, children) => {
                match with_stack(|| self.joint_readiness(*operator, children, event))? {
                    Readiness::Never(_) | Readiness::OutsideAlphabet => Ok(Readiness::Never(node)),
                    Readiness::Offered if self.is_about_time && self.has_urgent_events(*operator)? => {
                        let components = self.urgent_components(*operator, children[0])?;
                        Ok(if components.is_empty() { Readiness::Offered } else { Readiness::Refused(components) })
                    }
                    readiness => Ok(readiness),
                }
            }
        }
    }

    fn joint_readiness(&mut self, operator: Operator, children: &[TreeId], event: Event) -> Result<Readiness> {
        let mut readiness = Readiness::OutsideAlphabet;
        for cause in self.compiler.causes(operator, event)? {
            for (operand, &child) in (0..).zip(children) {
                for firing in self.compiler.fire(operator, operand, cause)? {
                    let leader = firing.party.members(operand, cause, children.len()).next();
                    if firing.event == event && leader.is_some_and(|(first, _)| first == operand) {
                        let own = self.readiness(child, cause)?;
                        readiness = readiness.or(own.and(self.partners(children, &firing, operand, cause)?));
                    }
                }
            }
        }
        Ok(readiness)
    }

    fn leaf_readiness(&mut self, node: TreeId, leaf: TreeLeaf, event: Event) -> Result<Readiness> {
        if self.offers(node)?.binary_search_by_key(&event, |&(offered, _)| offered).is_ok() {
            return Ok(Readiness::Offered);
        }
        if self.is_about_time || event == Event::TICK {
            return Ok(Readiness::Refused(vec![leaf.component]));
        }
        let first = self.tree[leaf.initial].term;
        if !self.alphabets.contains_key(&first) {
            let mut events = HashSet::new();
            let is_complete = self.explore(leaf.initial, &mut events).unwrap_or(false);
            self.alphabets.insert(first, (events, is_complete));
        }
        Ok(match &self.alphabets[&first] {
            (events, _) if events.contains(&event) => Readiness::Refused(vec![leaf.component]),
            (_, true) => Readiness::Never(node),
            _ => Readiness::PerhapsRefused { components: vec![leaf.component], is_guess: false },
        })
    }

    /// Collects the events of a component, and says whether those are all. Time passes in strides, which may skip some.
    fn explore(&mut self, initial: TreeId, events: &mut HashSet<Event>) -> Result<bool> {
        let node = &self.tree[initial];
        let mut states = IndexSet::<TermId>::from_iter([node.term]);
        let (mut next, mut is_complete) = (0, true);
        while let Some(&term) = states.get_index(next) {
            next += 1;
            self.compiler.moves(term, node.site.context, &mut self.moves)?;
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
                let target = self.compiler.target(&self.moves, index, most, node.site.context)?;
                is_complete &= least == most || target == term;
                states.insert(target);
            }
        }
        Ok(is_complete)
    }

    /// Whether `operator` stops time for some events and not for τ, whose components are blamed only as a last resort.
    fn has_urgent_events(&mut self, operator: Operator) -> Result<bool> {
        let can_stop_time = self.compiler.blocking_flag(operator, Event::TIME)?.is_some();
        Ok(can_stop_time && self.compiler.raised_flags(operator, Event::TAU)?.is_empty())
    }

    /// The components that take part in an event which `operator` makes urgent.
    fn urgent_components(&mut self, operator: Operator, operand: TreeId) -> Result<Vec<ComponentId>> {
        self.compiler.moves(self.tree[operand].term, self.tree[operand].site.context, &mut self.moves)?;
        let mut components = Vec::new();
        for (index, step) in self.moves.iter() {
            if !self.compiler.raised_flags(operator, step.event)?.is_empty() {
                components.extend(self.tree.parts(operand, &self.moves, index).iter().map(|part| part.component));
            }
        }
        Ok(components.into_iter().sorted().dedup().collect())
    }
}
