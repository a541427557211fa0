//! What a process that is absent from a view may be able to do.
//!
//! If it performs an event in a real state, then that state also has a view with it in place of any one member, and
//! there it offers the event. So the views are indexed by what is left when a member is taken out, the *remainder*.
//! A question about a remainder meets each member that completes it once. It has the same shape in all those views,
//! but its other identities are placed in each on its own, which can only allow more.

use foldhash::fast::RandomState;
use hashbrown::HashSet;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::local::{EventKind, EventLabel, Owner, ShapeId, ShapeMoves, ShapedState, ViewStates, normalise};
use super::ranks::{Identities, IdentitySet, SPACING, each_placement, place_of};

/// A view by its number, and an event of it that is to be tried again.
pub type Retry = (u32, EventLabel);

/// Whether `owner` can offer an event beside a remainder. Identities lie among those of the remainder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    remainder: u32,
    owner: Owner,
    label: EventLabel,
}

/// What is known so far.
#[derive(Default)]
struct Witnesses {
    /// The shapes in which the owner can.
    shapes: Vec<ShapeId>,
    /// What is to be tried again when there are more.
    waiting: Vec<Retry>,
}

#[derive(Default)]
struct Remainder {
    /// The members that make a known view of it.
    members: Vec<ShapedState>,
    /// The numbers of the questions about it.
    questions: Vec<usize>,
}

/// A view without one member: the number of the remainder, and which of the view's identities it has.
pub struct Omission(u32, IdentitySet);

#[derive(Default)]
pub struct AbsentMembers {
    remainders: IndexMap<ViewStates, Remainder, RandomState>,
    questions: IndexMap<Question, Witnesses, RandomState>,
    /// The steps that were blocked, and may not be now.
    pub retries: IndexSet<Retry, RandomState>,
    /// The kinds of event that each shape has.
    pub offered: HashSet<(ShapeId, EventKind)>,
    pub work: u64,
}

impl AbsentMembers {
    pub fn omission(&mut self, view: &[ShapedState], position: usize) -> Omission {
        let mut rest: ViewStates = view[..position].iter().chain(&view[position + 1..]).copied().collect();
        let ranks = normalise(&mut rest);
        let entry = self.remainders.entry(rest);
        let number = entry.index() as u32;
        entry.or_default();
        Omission(number, ranks)
    }

    /// Notes that `member` is the one left out of a known view.
    pub fn add(&mut self, Omission(number, ranks): &Omission, member: ShapedState, moves: &ShapeMoves) {
        let own = member.identities().collect();
        let member = member.map(|identity| ranks.spaced_with(&own, identity));
        let AbsentMembers { remainders, questions, retries, offered, work } = self;
        let remainder = &mut remainders[*number as usize];
        remainder.members.push(member);
        *work += remainder.questions.len() as u64 / QUICK_TESTS;
        for &index in &remainder.questions {
            let (question, witnesses) = questions.get_index_mut(index).expect("questions are never removed");
            if question.may_suit(member, witnesses, offered) && question.suits(member, moves, ranks.len(), work) {
                witnesses.shapes.push(member.shape);
                retries.extend(std::mem::take(&mut witnesses.waiting));
            }
        }
    }

    /// Whether `owner`, or anybody if that is [`Owner::NONE`], has a shape in which it offers the event in place of
    /// each member of the view. If not, `retry` is handed back when that may have changed.
    pub fn offers<'a>(
        &mut self,
        omissions: &[Omission],
        owner: Owner,
        retry: Retry,
        moves: &impl Fn(ShapeId) -> &'a ShapeMoves,
    ) -> bool {
        let mut asked = SmallVec::<[usize; 4]>::new();
        for omission in omissions {
            let index = self.ask(omission, owner, retry.1, moves);
            if self.questions[index].shapes.is_empty() {
                self.questions[index].waiting.push(retry);
                return false;
            }
            asked.push(index);
        }
        let is_common = |shape| asked[1..].iter().all(|&index| self.questions[index].shapes.contains(shape));
        let offers = self.questions[asked[0]].shapes.iter().any(is_common);
        asked.iter().filter(|_| !offers).for_each(|&index| self.questions[index].waiting.push(retry));
        offers
    }

    /// The number of a question, whose witnesses are then kept up to date.
    fn ask<'a>(
        &mut self,
        Omission(number, ranks): &Omission,
        owner: Owner,
        label: EventLabel,
        moves: &impl Fn(ShapeId) -> &'a ShapeMoves,
    ) -> usize {
        let others = label.identities.iter().copied().chain(owner.identity()).collect();
        let image = |identity| ranks.spaced_with(&others, identity);
        let label = EventLabel { identities: label.identities.map(image), ..label };
        let question = Question { remainder: *number, owner: owner.map(image), label };
        let AbsentMembers { remainders, questions, offered, work, .. } = self;
        let entry = questions.entry(question);
        let index = entry.index();
        entry.or_insert_with(|| {
            let (remainder, mut witnesses) = (&mut remainders[*number as usize], Witnesses::default());
            for &member in &remainder.members {
                if question.may_suit(member, &witnesses, offered)
                    && question.suits(member, moves(member.shape), ranks.len(), work)
                {
                    witnesses.shapes.push(member.shape);
                }
            }
            *work += remainder.members.len() as u64 / QUICK_TESTS;
            remainder.questions.push(index);
            witnesses
        });
        *work += 1;
        index
    }
}

/// This many calls of [`Question::may_suit`] count as one step of work.
const QUICK_TESTS: u64 = 16;

impl Question {
    fn may_suit(&self, member: ShapedState, known: &Witnesses, offered: &HashSet<(ShapeId, EventKind)>) -> bool {
        let gap = |owner: Owner| owner.map(|identity| identity.div_ceil(SPACING) + identity / SPACING);
        (self.owner == Owner::NONE || gap(self.owner) == gap(member.owner))
            && offered.contains(&(member.shape, self.label.kind))
            && !known.shapes.contains(&member.shape)
    }

    /// The member and the question each have identities that the remainder lacks. Those may be in any order, or equal.
    fn suits(&self, member: ShapedState, moves: &ShapeMoves, identity_count: usize, work: &mut u64) -> bool {
        let (shared, own): (_, IdentitySet) = (IdentitySet::first(identity_count), member.identities().collect());
        let mut known = shared.clone();
        known.extend(self.label.identities.iter().copied().chain(self.owner.identity()));
        let image = |identity| known.spaced(identity);
        let (owner, label) =
            (self.owner.map(image), EventLabel { identities: self.label.identities.map(image), ..self.label });
        let places: Identities = own.iter().map(|identity| place_of(identity, &shared)).collect();
        let mut suits = false;
        each_placement(
            &places,
            &shared.iter().copied().map(image).collect::<IdentitySet>(),
            known.len(),
            &mut |placed| {
                let member = member.map(|identity| placed[own.partition_point(|&other| other < identity)]);
                suits = suits
                    || (owner == Owner::NONE || owner == member.owner) && moves.after(member, label).next().is_some();
                *work += 1;
            },
        );
        suits
    }
}
