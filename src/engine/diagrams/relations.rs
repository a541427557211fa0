//! Transition relations as shared expressions, which are unfolded one level at a time.
//!
//! A relation is never multiplied out, and names only the levels that it touches. Given the value at its top level it
//! has some *branches*, each a new value there and a relation for the levels below, much as a regular expression has
//! derivatives (Antimirov, 1996). They are found when a reached state first needs them, so leaves may still be growing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::product::{DiagramVariable, SymbolicProduct};
use crate::event::Event;
use crate::ids::ids;
use crate::stack::with_stack;

ids!(Relation);

impl Relation {
    pub const NEVER: Relation = Relation(0);
    pub const IDENTITY: Relation = Relation(1);
}

/// What a relation asks of one variable, or does to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LevelAction {
    Is(u32),
    Write(u32),
    /// A leaf performs the event and goes on, or the monitor follows it.
    Perform(Event),
    /// A leaf performs the event, and so stops at this one of its exits.
    Exit(Event, u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum RelationTerm {
    Never,
    Identity,
    Local(u32, LevelAction),
    /// Both test the state before the move. Where both write, the second prevails.
    Both(Relation, Relation),
    /// The alternatives that begin at the top level, ascending by their [`RelationTop`], and then all the others.
    Either(Box<[Relation]>, Relation),
    /// The second, in states in which the first is not enabled.
    Unless(Relation, Relation),
}

/// The highest level that a relation touches, and any event that the leaf there has to perform.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct RelationTop {
    level: u32,
    event: Option<Event>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RelationBranch {
    /// `None` if the value stays as it is.
    pub written: Option<u32>,
    pub rest: Relation,
}

type RelationBranches = SmallVec<[RelationBranch; 4]>;

pub struct RelationTable {
    /// By level. That of level 0 is unused.
    pub variables: Vec<DiagramVariable>,
    terms: IndexSet<RelationTerm, foldhash::fast::RandomState>,
    tops: Vec<RelationTop>,
    unfolded: HashMap<(Relation, u32), Range<usize>>,
    branches: Vec<RelationBranch>,
    /// What has been done and not yet charged to a search.
    pub work: usize,
}

impl RelationTable {
    pub fn new(variables: Vec<DiagramVariable>) -> RelationTable {
        let (terms, tops) = ([RelationTerm::Never, RelationTerm::Identity], vec![RelationTop::default(); 2]);
        let (unfolded, branches, work) = Default::default();
        RelationTable { variables, terms: terms.into_iter().collect(), tops, unfolded, branches, work }
    }

    #[inline]
    pub fn level(&self, relation: Relation) -> u32 {
        self.tops[relation.index()].level
    }

    fn intern(&mut self, term: RelationTerm, top: RelationTop) -> Relation {
        let (number, is_new) = self.terms.insert_full(term);
        self.tops.extend(is_new.then_some(top));
        self.work += 2;
        Relation(number as u32)
    }

    pub fn local(&mut self, level: u32, action: LevelAction) -> Relation {
        let event = match (self.variables[level as usize], action) {
            (DiagramVariable::Leaf(_), LevelAction::Perform(event) | LevelAction::Exit(event, _)) => Some(event),
            _ => None,
        };
        self.intern(RelationTerm::Local(level, action), RelationTop { level, event })
    }

    /// Its guard and the rest, if it is made by [`RelationTable::unless`]. A search takes the guard away from a whole set of
    /// states at once, which is far cheaper than to carry its unfinished alternatives down.
    #[inline]
    pub fn guarded(&self, relation: Relation) -> Option<(Relation, Relation)> {
        if let RelationTerm::Unless(guard, rest) = self.terms[relation.index()] { Some((guard, rest)) } else { None }
    }

    pub fn unless(&mut self, guard: Relation, rest: Relation) -> Relation {
        match (guard, rest) {
            (Relation::NEVER, _) => rest,
            (Relation::IDENTITY, _) | (_, Relation::NEVER) => Relation::NEVER,
            _ => {
                let top = self.tops[rest.index()].max(RelationTop { level: self.level(guard), event: None });
                self.intern(RelationTerm::Unless(guard, rest), top)
            }
        }
    }

    pub fn both(&mut self, first: Relation, second: Relation) -> Relation {
        let (guard, rest) = match (first, second, self.guarded(first), self.guarded(second)) {
            (Relation::NEVER, ..) | (_, Relation::NEVER, ..) => return Relation::NEVER,
            (Relation::IDENTITY, other, ..) | (other, Relation::IDENTITY, ..) => return other,
            (.., Some((guard, first)), _) => (guard, with_stack(|| self.both(first, second))),
            (.., Some((guard, second))) => (guard, with_stack(|| self.both(first, second))),
            _ => {
                let top = self.tops[first.index()].max(self.tops[second.index()]);
                return self.intern(RelationTerm::Both(first, second), top);
            }
        };
        self.unless(guard, rest)
    }

    /// All of some relations whose order does not matter. The highest comes first, so that what is left of the whole
    /// below a level is a part of it already.
    pub fn all(&mut self, mut relations: Vec<Relation>) -> Relation {
        relations.sort_by_key(|&relation| self.level(relation));
        relations.into_iter().fold(Relation::IDENTITY, |lower, relation| self.both(relation, lower))
    }

    pub fn any(&mut self, relations: impl IntoIterator<Item = Relation>) -> Relation {
        let relations = self.share_guards(relations);
        let mut pending: BinaryHeap<_> = relations.into_iter().map(|it| (self.tops[it.index()], it)).collect();
        let (mut alternatives, mut union) = (Vec::new(), Relation::NEVER);
        while let Some((top, relation)) = pending.pop() {
            self.work += 1;
            let is_lowest = pending.is_empty() && alternatives.last().is_none_or(|&(level, _)| level > top.level);
            match &self.terms[relation.index()] {
                RelationTerm::Never => {}
                _ if pending.peek() == Some(&(top, relation)) => {}
                _ if is_lowest || relation == Relation::IDENTITY => union = relation,
                RelationTerm::Either(own, lower) => {
                    let parts = own.iter().chain([lower]).filter(|&&part| part != Relation::NEVER);
                    pending.extend(parts.map(|&part| (self.tops[part.index()], part)));
                }
                _ => alternatives.push((top.level, relation)),
            }
        }
        for level in alternatives.chunk_by(|a, b| a.0 == b.0).rev() {
            let own = level.iter().map(|&(_, it)| it).sorted_unstable_by_key(|&it| (self.tops[it.index()], it));
            union = match (&own.dedup().collect::<Box<[_]>>(), union) {
                (own, Relation::NEVER) if own.len() == 1 => own[0],
                (own, _) => self
                    .intern(RelationTerm::Either(own.clone(), union), RelationTop { level: level[0].0, event: None }),
            };
        }
        union
    }

    /// Makes one alternative of all those with the same guard.
    fn share_guards(&mut self, relations: impl IntoIterator<Item = Relation>) -> Vec<Relation> {
        let (mut plain, mut guarded) = (Vec::new(), Vec::new());
        for relation in relations.into_iter().filter(|&relation| relation != Relation::NEVER) {
            match self.guarded(relation) {
                Some(parts) => guarded.push(parts),
                None => plain.push(relation),
            }
        }
        guarded.sort_unstable();
        for group in guarded.chunk_by(|a, b| a.0 == b.0) {
            let rest = with_stack(|| self.any(group.iter().map(|&(_, rest)| rest).collect_vec()));
            plain.push(self.unless(group[0].0, rest));
        }
        plain
    }

    /// The numbers of the branches that a relation has if its top level has a `value` that has been prepared.
    #[inline]
    fn unfold(&mut self, product: &SymbolicProduct, relation: Relation, value: u32) -> Range<usize> {
        if let Some(numbers) = self.unfolded.get(&(relation, value)) {
            return numbers.clone();
        }
        let branches = with_stack(|| self.find_branches(product, relation, value));
        self.work += 2 + branches.len();
        let numbers = self.branches.len()..self.branches.len() + branches.len();
        self.branches.extend(branches);
        self.unfolded.insert((relation, value), numbers.clone());
        numbers
    }

    /// The same at a `level` that may be above the relation's.
    #[inline]
    pub fn branches_at(
        &mut self,
        product: &SymbolicProduct,
        relation: Relation,
        (level, value): (u32, u32),
    ) -> RelationBranches {
        if self.level(relation) < level {
            return (relation != Relation::NEVER)
                .then_some(RelationBranch { written: None, rest: relation })
                .into_iter()
                .collect();
        }
        let numbers = self.unfold(product, relation, value);
        RelationBranches::from_slice(&self.branches[numbers])
    }

    fn find_branches(&mut self, product: &SymbolicProduct, relation: Relation, value: u32) -> RelationBranches {
        let (at, mut branches) = ((self.level(relation), value), RelationBranches::new());
        let done = |written| RelationBranch { written, rest: Relation::IDENTITY };
        match self.terms[relation.index()] {
            RelationTerm::Never | RelationTerm::Identity => unreachable!("they touch no level"),
            RelationTerm::Local(_, LevelAction::Is(wanted)) => branches.extend((value == wanted).then(|| done(None))),
            RelationTerm::Local(_, LevelAction::Write(written)) => return smallvec![done(Some(written))],
            RelationTerm::Local(level, LevelAction::Perform(event)) => {
                let targets = product.targets(self.variables[level as usize], value, event);
                branches.extend(targets.into_iter().map(|target| done(Some(target))));
            }
            RelationTerm::Local(level, LevelAction::Exit(event, exit)) => {
                let edges = product.row(self.variables[level as usize], value);
                branches
                    .extend(edges.iter().any(|edge| (edge.event, edge.target) == (event, exit)).then(|| done(Some(0))));
            }
            RelationTerm::Both(first, second) => {
                for first in self.branches_at(product, first, at) {
                    for second in self.branches_at(product, second, at) {
                        let (written, rest) = (second.written.or(first.written), self.both(first.rest, second.rest));
                        branches.push(RelationBranch { written, rest });
                    }
                }
            }
            RelationTerm::Unless(guard, rest) => {
                let blockers = self.branches_at(product, guard, at);
                let guard = self.any(blockers.iter().map(|branch| branch.rest).collect_vec());
                branches = self.branches_at(product, rest, at);
                branches.iter_mut().for_each(|branch| branch.rest = self.unless(guard, branch.rest));
            }
            RelationTerm::Either(_, lower) => {
                for alternative in self.possible_alternatives(product, relation, value) {
                    branches.extend(self.branches_at(product, alternative, at));
                }
                branches = self.merge(branches);
                branches.push(RelationBranch { written: None, rest: lower });
            }
        }
        branches.retain(|branch| branch.rest != Relation::NEVER);
        branches
    }

    /// Those at its top level, less any that need an event which the leaf does not have in this state.
    fn possible_alternatives(&mut self, product: &SymbolicProduct, union: Relation, value: u32) -> Vec<Relation> {
        let RelationTerm::Either(own, _) = &self.terms[union.index()] else { unreachable!("it is a union") };
        let needed = |alternative: &Relation| self.tops[alternative.index()].event;
        let needing = |event: Option<Event>| {
            let first = own.partition_point(|it| needed(it) < event);
            own[first..].iter().copied().take_while(move |it| needed(it) == event)
        };
        let row = product.row(self.variables[self.level(union) as usize], value);
        let events = row.iter().map(|edge| Some(edge.event)).dedup().chain([None]);
        let possible = events.flat_map(needing).collect();
        self.work += row.len();
        possible
    }

    /// Joins the branches that write the same and go on at one level. To join more could take exponentially many unions.
    fn merge(&mut self, mut branches: RelationBranches) -> RelationBranches {
        let kind = |this: &Self, branch: &RelationBranch| {
            (branch.written, Reverse(this.level(branch.rest)), this.guarded(branch.rest).map(|(guard, _)| guard))
        };
        branches.sort_by_key(|branch| kind(self, branch));
        let groups = branches.chunk_by(|a, b| kind(self, a) == kind(self, b)).collect_vec();
        let joined = groups.into_iter().map(|group| match group {
            [only] => *only,
            _ => RelationBranch { rest: self.any(group.iter().map(|branch| branch.rest).collect_vec()), ..group[0] },
        });
        joined.collect()
    }
}
