//! The least set of views that holds the initial ones and is closed under every step.

use std::rc::Rc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::absent::{AbsentMembers, Omission};
use super::local::{
    EventKind, EventLabel, EventPlaces, Owner, ShapeId, ShapeMoves, ShapedState, ViewStates, identities_in, normalise,
};
use super::ranks::{Identity, IdentitySet, SPACING, each_placement};
use super::{Components, EventRole, InitialStates, Participants, ViewRule};
use crate::engine::Statistics;
use crate::error::{Error, Result};
use crate::limits::{Limits, Meter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewAnswer {
    /// The refinement holds for every family that has at least as many members as a view.
    Closed,
    /// The specification refuses an event of this kind in some view, which may be that of no real state.
    Refused(EventKind),
    Unfinished,
}

struct KnownShape {
    moves: Rc<ShapeMoves>,
    /// The offers that can matter: those that change the state, must be allowed, or hold time back.
    leading: Vec<(EventKind, EventPlaces)>,
}

/// A view whose events are being tried.
struct Source {
    number: u32,
    states: ViewStates,
    identity_count: usize,
    /// One for each member.
    omissions: Vec<Omission>,
    holds_time_back: bool,
}

pub struct ViewSearch {
    /// The position of the first member in a view.
    fixed_count: usize,
    pinned_count: usize,
    views: indexmap::IndexSet<Box<[ShapedState]>, foldhash::fast::RandomState>,
    expanded: usize,
    absent: AbsentMembers,
    shapes: Vec<Option<KnownShape>>,
    rules: Vec<Option<Rc<[ViewRule]>>>,
    refused: Option<EventKind>,
    transitions: u64,
}

impl ViewSearch {
    pub fn new(initial: &InitialStates, member_count: usize, limits: &Limits) -> Result<ViewSearch> {
        let (views, expanded, absent, shapes, rules, refused, transitions) = Default::default();
        let (fixed_count, pinned_count) = (initial.fixed.len(), initial.pinned.len());
        if (fixed_count + member_count) * usize::from(SPACING * SPACING) >= i16::MAX as usize
            || pinned_count >= i16::MAX as usize
        {
            return Err(Error::Unsupported("there are too many processes beside the family".into()));
        }
        let mut search =
            ViewSearch { fixed_count, pinned_count, views, expanded, absent, shapes, rules, refused, transitions };
        let mut meter = Meter::new(limits);
        for pinned in (0..=member_count).flat_map(|count| initial.pinned.iter().copied().combinations(count)) {
            let ranks = 1..=(member_count - pinned.len()) as Identity;
            let others = ranks.map(|rank| initial.member.map(|_| rank * SPACING));
            search.views.insert(initial.fixed.iter().copied().chain(pinned).chain(others).collect());
            meter.spend(member_count).map_err(stopped)?;
        }
        Ok(search)
    }

    pub fn statistics(&self) -> Statistics {
        Statistics { states: self.views.len() as u64, transitions: self.transitions, depth: 0 }
    }

    /// Whether these processes, with their members in order, are a known view.
    pub fn knows(&self, states: &[ShapedState]) -> bool {
        let mut view = ViewStates::from_slice(states);
        normalise(&mut view);
        self.views.contains(&view[..])
    }

    /// Goes on until the work done from the start passes `budget`.
    pub fn run(&mut self, components: &mut impl Components, budget: u64, limits: &Limits) -> Result<ViewAnswer> {
        let mut meter = Meter::new(limits);
        loop {
            let (work, is_expanded) = (self.work(), self.expanded == self.views.len());
            match self.refused {
                Some(kind) => return Ok(ViewAnswer::Refused(kind)),
                None if is_expanded && self.absent.retries.is_empty() => return Ok(ViewAnswer::Closed),
                None if work + components.work() > budget => return Ok(ViewAnswer::Unfinished),
                // Put off, the retries for many new views come together.
                None if is_expanded => self.retry(components, &mut meter)?,
                None => self.expand(components)?,
            }
            meter.spend((self.work() - work) as usize).map_err(stopped)?;
        }
    }

    fn retry(&mut self, components: &mut impl Components, meter: &mut Meter) -> Result<()> {
        let retries = self.absent.retries.drain(..).sorted_unstable();
        for (number, retries) in &retries.chunk_by(|retry| retry.0) {
            let mut source = self.source(number);
            for (_, label) in retries {
                self.try_event(&mut source, label, components)?;
                meter.spend(1).map_err(stopped)?;
            }
        }
        Ok(())
    }

    fn work(&self) -> u64 {
        self.transitions + self.absent.work
    }

    fn source(&mut self, number: u32) -> Source {
        let states = ViewStates::from_slice(&self.views[number as usize]);
        let omissions =
            (self.fixed_count..states.len()).map(|position| self.absent.omission(&states, position)).collect();
        Source { number, identity_count: identities_in(&states).len(), states, omissions, holds_time_back: false }
    }

    fn expand(&mut self, components: &mut impl Components) -> Result<()> {
        let (mut source, mut labels) = (self.source(self.expanded as u32), Vec::new());
        self.expanded += 1;
        for (position, &state) in source.states.iter().enumerate() {
            self.learn(state.shape, position == 0, components)?;
            let KnownShape { moves, leading } = known(&self.shapes, state.shape);
            if let Some(index) = position.checked_sub(self.fixed_count) {
                self.absent.add(&source.omissions[index], state, moves);
            }
            for &(kind, places) in leading {
                let add = &mut |identities| labels.push(EventLabel { kind, identities });
                each_placement(&places, &state.held, source.identity_count, add);
            }
        }
        // Time comes last, when it is known whether anything holds it back.
        let is_time = |label: &EventLabel| {
            self.rules[label.kind.index()]
                .as_deref()
                .is_some_and(|rules| rules.iter().any(|rule| rule.role == EventRole::Time))
        };
        let (time, events): (Vec<_>, Vec<_>) = labels.into_iter().sorted_unstable().dedup().partition(is_time);
        events.into_iter().try_for_each(|label| self.try_event(&mut source, label, components))?;
        let time = if source.holds_time_back { Vec::new() } else { time };
        time.into_iter().try_for_each(|label| self.try_event(&mut source, label, components))
    }

    fn learn(&mut self, shape: ShapeId, is_specification: bool, components: &mut impl Components) -> Result<()> {
        if slot(&mut self.shapes, shape.index()).is_some() {
            return Ok(());
        }
        let (moves, mut leading) = (components.moves(shape)?, Vec::new());
        for (&(kind, places), targets) in &moves.0 {
            self.absent.offered.insert((shape, kind));
            let rules = self.rules_of(kind, components)?;
            let is_seen =
                !is_specification && rules.iter().any(|rule| rule.role == EventRole::Visible || rule.is_urgent);
            let stays = targets
                .iter()
                .all(|to| to.shape == shape && to.sources.iter().copied().eq(1..=to.sources.len() as Identity));
            leading.extend((!rules.is_empty() && (is_seen || !stays)).then_some((kind, places)));
        }
        self.shapes[shape.index()] = Some(KnownShape { moves, leading });
        Ok(())
    }

    fn rules_of(&mut self, kind: EventKind, components: &mut impl Components) -> Result<Rc<[ViewRule]>> {
        Ok(match slot(&mut self.rules, kind.index()) {
            Some(rules) => rules.clone(),
            unknown => unknown.insert(components.rules(kind)?).clone(),
        })
    }

    fn try_event(&mut self, source: &mut Source, label: EventLabel, components: &mut impl Components) -> Result<()> {
        let members = self.fixed_count..source.states.len();
        for rule in self.rules_of(label.kind, components)?.iter() {
            if rule.members == Participants::AnyOne {
                members.clone().for_each(|member| self.step(source, label, rule, &[member], &[]));
                self.step(source, label, rule, &[], &[Owner::NONE]);
            } else {
                let takes_part = |&position: &usize| rule.members.must_include(source.states[position].owner, &label);
                let present: SmallVec<[usize; 4]> = members.clone().filter(takes_part).collect();
                self.step(source, label, rule, &present, &self.absent_participants(source, label, rule));
            }
        }
        Ok(())
    }

    /// Of the members that are known to exist, those that must take part and are not in the view.
    fn absent_participants(&self, source: &Source, label: EventLabel, rule: &ViewRule) -> SmallVec<[Owner; 8]> {
        let mut identities = IdentitySet::first(source.identity_count);
        identities.extend(label.identities.iter().copied());
        let existing = (0..self.pinned_count).map(Owner::pinned).chain(identities.iter().copied().map(Owner::of));
        let is_absent = |owner| source.states.iter().all(|state| state.owner != owner);
        existing.filter(|&owner| rule.members.must_include(owner, &label) && is_absent(owner)).collect()
    }

    /// Adds the views that follow when the fixed processes of `rule` and the `present` members perform an event, if
    /// the `absent` members may be able to join in. Any others are taken to agree.
    fn step(&mut self, source: &mut Source, label: EventLabel, rule: &ViewRule, present: &[usize], absent: &[Owner]) {
        self.transitions += 1;
        let mut targets = SmallVec::<[ViewStates; 2]>::from_iter([source.states.clone()]);
        if !rule.fixed.iter().chain(present).all(|&position| self.advance(&mut targets, position, label)) {
            return;
        }
        let is_certain = absent.is_empty()
            && !matches!(rule.members, Participants::Each { others: true, .. })
            && label.identities.iter().all(|identity| identity % SPACING == 0);
        source.holds_time_back |= rule.is_urgent && is_certain;
        let is_refused = rule.role == EventRole::Visible && !self.advance(&mut targets, 0, label);
        targets.retain(|target| {
            *target != source.states && {
                normalise(target);
                !self.views.contains(&target[..])
            }
        });
        if (is_refused || !targets.is_empty()) && self.may_join(source, label, absent) {
            self.refused = self.refused.or(is_refused.then_some(label.kind));
            self.transitions += targets.len() as u64;
            self.views.extend(targets.iter().map(|target| target[..].into()));
        }
    }

    /// Steps the process at `position`, which is the same in all `targets`, in every way. Says whether there is one.
    fn advance(&self, targets: &mut SmallVec<[ViewStates; 2]>, position: usize, label: EventLabel) -> bool {
        let (state, count) = (targets[0][position], targets.len());
        let mut successors = known(&self.shapes, state.shape).moves.after(state, label);
        let Some(first) = successors.next() else {
            targets.clear();
            return false;
        };
        targets.iter_mut().for_each(|target| target[position] = first);
        for (other, index) in successors.flat_map(|other| (0..count).map(move |index| (other, index))) {
            let mut target = targets[index].clone();
            target[position] = other;
            targets.push(target);
        }
        true
    }

    fn may_join(&mut self, source: &Source, label: EventLabel, absent: &[Owner]) -> bool {
        let moves = |shape| &*known(&self.shapes, shape).moves;
        absent.iter().all(|&owner| self.absent.offers(&source.omissions, owner, (source.number, label), &moves))
    }
}

fn known(shapes: &[Option<KnownShape>], shape: ShapeId) -> &KnownShape {
    shapes[shape.index()].as_ref().expect("the shapes of a view are learnt when it is expanded")
}

fn slot<T>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if index >= table.len() {
        table.resize_with(index + 1, || None);
    }
    &mut table[index]
}

fn stopped(limit: crate::limits::Limit) -> Error {
    Error::Limit(limit, "the views of a family".into())
}
