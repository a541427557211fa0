//! What a process that is absent from a view may be able to do.
//!
//! If it performs an event in a real state, then that state also has a view with it in place of any one member, and
//! there it offers the event. So the views are indexed by what is left when a member is taken out, the *remainder*.
//! Each question about a remainder is answered once. One that has no answer yet waits for more views.

use hashbrown::HashSet;

use super::local::{EventKind, EventLabel, LocalState, Owner, ShapeId, ShapeMoves, ViewStates, normalise};
use super::ranks::{Identities, Ranks, each_placement, place_of};

type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// A view by its number, and an event of it that is to be tried again.
pub type Retry = (u32, EventLabel);

/// Whether `owner` can offer an event beside a remainder. Identities lie among those of the remainder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    remainder: u32,
    owner: Owner,
    label: EventLabel,
}

#[derive(Default)]
struct Remainder {
    identity_count: usize,
    /// The members that make a known view of it.
    members: Vec<LocalState>,
    /// The numbers of the questions that wait.
    open: Vec<usize>,
}

/// A view without one member: the number of the remainder, and which of the view's identities it has.
pub struct Omission(u32, Ranks);

#[derive(Default)]
pub struct AbsentMembers {
    remainders: IndexMap<ViewStates, Remainder>,
    /// `None` once the answer is yes.
    questions: IndexMap<Question, Option<Vec<Retry>>>,
    /// The kinds of event that each shape has.
    pub offered: HashSet<(ShapeId, EventKind)>,
    pub work: u64,
}

impl AbsentMembers {
    pub fn omission(&mut self, view: &[LocalState], position: usize) -> Omission {
        let mut rest: ViewStates = view[..position].iter().chain(&view[position + 1..]).copied().collect();
        let ranks = normalise(&mut rest);
        let entry = self.remainders.entry(rest);
        let number = entry.index() as u32;
        entry.or_default().identity_count = ranks.len();
        Omission(number, ranks)
    }

    /// Notes that `member` is the one left out of a known view, and adds to `retries` what that may have enabled.
    pub fn add(
        &mut self,
        Omission(number, ranks): &Omission,
        member: LocalState,
        moves: &ShapeMoves,
        retries: &mut Vec<Retry>,
    ) {
        let own = member.identities().collect();
        let member = member.map(|identity| ranks.spaced_with(&own, identity));
        let AbsentMembers { remainders, questions, offered, work } = self;
        let remainder = &mut remainders[*number as usize];
        remainder.members.push(member);
        *work += remainder.open.len() as u64 / QUICK_TESTS;
        remainder.open.retain(|&index| {
            let question = questions.keys()[index];
            let is_answered = question.may_suit(member, offered) && question.suits(member, moves, ranks.len(), work);
            retries.extend(questions[index].take_if(|_| is_answered).into_iter().flatten());
            !is_answered
        });
    }

    /// Whether `owner`, or anybody if that is [`Owner::NONE`], is known to offer the event in place of the member left
    /// out. If not, `retry` is handed back when that changes.
    pub fn offers<'a>(
        &mut self,
        Omission(number, ranks): &Omission,
        owner: Owner,
        retry @ (_, label): Retry,
        moves: impl Fn(ShapeId) -> &'a ShapeMoves,
    ) -> bool {
        let others = label.identities.iter().copied().chain(owner.identity()).collect();
        let image = |identity| ranks.spaced_with(&others, identity);
        let label = EventLabel { identities: label.identities.map(image), ..label };
        let question = Question { remainder: *number, owner: owner.map(image), label };
        let AbsentMembers { remainders, questions, offered, work } = self;
        let entry = questions.entry(question);
        let index = entry.index();
        let waiting = entry.or_insert_with(|| {
            let remainder = &mut remainders[*number as usize];
            *work += remainder.members.len() as u64 / QUICK_TESTS;
            let mut likely = remainder.members.iter().filter(|&&member| question.may_suit(member, offered));
            let is_answered =
                likely.any(|&member| question.suits(member, moves(member.shape), remainder.identity_count, work));
            remainder.open.extend((!is_answered).then_some(index));
            (!is_answered).then(Vec::new)
        });
        *work += 1;
        waiting.as_mut().map(|waiting| waiting.push(retry)).is_none()
    }
}

/// This many calls of [`Question::may_suit`] count as one step of work.
const QUICK_TESTS: u64 = 16;

impl Question {
    fn may_suit(&self, member: LocalState, offered: &HashSet<(ShapeId, EventKind)>) -> bool {
        let gap = |owner: Owner| owner.map(|identity| identity.div_ceil(super::SPACING) + identity / super::SPACING);
        (self.owner == Owner::NONE || gap(self.owner) == gap(member.owner))
            && offered.contains(&(member.shape, self.label.kind))
    }

    /// The member and the question each have identities that the remainder lacks. Those may be in any order, or equal.
    fn suits(&self, member: LocalState, moves: &ShapeMoves, identity_count: usize, work: &mut u64) -> bool {
        let (shared, own): (_, Ranks) = (Ranks::first(identity_count), member.identities().collect());
        let mut known = shared.clone();
        known.extend(self.label.identities.iter().copied().chain(self.owner.identity()));
        let image = |identity| known.spaced(identity);
        let (owner, label) =
            (self.owner.map(image), EventLabel { identities: self.label.identities.map(image), ..self.label });
        let places: Identities = own.iter().map(|identity| place_of(identity, &shared)).collect();
        let mut suits = false;
        each_placement(&places, &shared.iter().copied().map(image).collect::<Ranks>(), known.len(), &mut |placed| {
            let member = member.map(|identity| placed[own.partition_point(|&other| other < identity)]);
            suits =
                suits || (owner == Owner::NONE || owner == member.owner) && moves.after(member, label).next().is_some();
            *work += 1;
        });
        suits
    }
}
