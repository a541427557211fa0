//! Proofs for any number of processes.
//!
//! Once the script is [admitted](crate::types::identities), searches for [views](crate::engine::views) of 2, 3 and 4
//! members take turns with ordinary checks at sizes 1, 2, 3 and on, on a budget that doubles. A set of views settles
//! all sizes from some least one, and is believed only when it has been seen to [`cover`] real states.

mod composition;
mod cover;
mod renaming;
mod shapes;
mod steps;
mod subject;
#[cfg(test)]
mod tests;

use self::shapes::Shapes;
use self::subject::Subject;
use super::{Conclusion, Findings, Instance, Instances};
use crate::engine::views::{MOST_IDENTITIES, ViewAnswer, ViewSearch};
use crate::error::{Error, Result};

const FIRST_BUDGET: u64 = 1 << 16;
/// With no proof and no failure after a turn this long, the answer is inconclusive.
const LAST_BUDGET: u64 = 1 << 26;
/// The work that an ordinary check is taken to need before it visits a state.
const SETTING_UP: u64 = 1 << 16;
/// A failure is sought up to this size.
const LARGEST_SIZE: i64 = 100;
const FEWEST_MEMBERS: usize = 2;
const MOST_MEMBERS: usize = 4;

pub fn prove(instances: &Instances, findings: &mut Findings) -> Result<Conclusion> {
    let subject = Subject::admit(instances)?;
    let mut sizes = Sizes { instances, next: 1, held: None };
    let conclusion = alternate(&subject, &mut sizes, findings);
    if !matches!(conclusion, Ok(Conclusion::Holds) | Err(Error::Script(_))) {
        findings.sentences.extend(sizes.known());
    }
    conclusion
}

fn alternate(subject: &Subject, sizes: &mut Sizes, findings: &mut Findings) -> Result<Conclusion> {
    let mut views = Views::begin(subject, FEWEST_MEMBERS, FEWEST_MEMBERS)?;
    for budget in (FIRST_BUDGET.ilog2()..=LAST_BUDGET.ilog2()).map(|power| 1 << power) {
        let needed = if let Views::Prove { from, .. } = views { from - 1 } else { LARGEST_SIZE };
        if let Some(failure) = sizes.check_up_to(needed, budget)? {
            findings.sentences.push(format!("fails at {}", sizes.instances.equations(&failure.values)));
            return Ok(Conclusion::As(failure));
        }
        views = views.advance(subject, budget, findings)?;
        if let Views::Prove { from, members } = views
            && sizes.next >= from
        {
            let (name, scope) = (subject.name(), sizes.scope());
            findings.sentences.push(format!("proved for every {name} {scope}, by views of {members} processes"));
            return Ok(Conclusion::Holds);
        }
    }
    Ok(Conclusion::Undecided(match views {
        Views::Searching(attempt) => format!("the views of {} processes are too many", attempt.members),
        Views::Prove { from, .. } => {
            format!("it is proved from {0} = {from}, but {0} = {1} is too large to check", subject.name(), sizes.next)
        }
        Views::Fail(reason) => format!("no proof was found: {reason}"),
    }))
}

/// The ordinary checks.
struct Sizes<'a> {
    instances: &'a Instances<'a>,
    /// Each size below this holds, or is not assumed.
    next: i64,
    /// The first and the last that hold.
    held: Option<(i64, i64)>,
}

impl Sizes<'_> {
    /// Goes on for about `budget`, and gives the check that fails, if one does.
    fn check_up_to(&mut self, last: i64, budget: u64) -> Result<Option<Box<Instance>>> {
        let mut spent = 0;
        while self.next <= last && spent < budget {
            if self.is_assumed(self.next)? {
                let Some(instance) = self.instances.check(&[self.next], budget)? else { break };
                if !instance.holds() {
                    return Ok(Some(instance));
                }
                spent += instance.record.statistics.transitions;
                self.held = Some((self.held.map_or(self.next, |held| held.0), self.next));
            }
            (self.next, spent) = (self.next + 1, spent + SETTING_UP);
        }
        Ok(None)
    }

    fn is_assumed(&self, size: i64) -> Result<bool> {
        let (mut compiler, assumptions) =
            (self.instances.compiler_at(&[size]), &self.instances.assertion.options.assuming);
        assumptions.iter().try_fold(true, |so_far, &assumption| Ok(so_far && compiler.evaluator.boolean(assumption)?))
    }

    fn scope(&self) -> &'static str {
        if self.instances.assertion.options.assuming.is_empty() { "from 1" } else { "from 1 that is assumed" }
    }

    fn known(&self) -> Option<String> {
        let ((first, last), name) = (self.held?, self.instances.names().next()?);
        let range = if first == last { format!("{first}") } else { format!("{first} to {last}") };
        let narrowed = if self.instances.assertion.options.assuming.is_empty() { "" } else { ", where assumed" };
        Some(format!("holds for {name} = {range}{narrowed}"))
    }
}

enum Views {
    Searching(Box<ViewAttempt>),
    /// For every size `from` this one.
    Prove {
        from: i64,
        members: usize,
    },
    /// With the reason.
    Fail(String),
}

struct ViewAttempt {
    members: usize,
    shapes: Shapes,
    search: ViewSearch,
}

impl Views {
    /// `room` is the number of identities that a state of one process may hold.
    fn begin(subject: &Subject, members: usize, room: usize) -> Result<Views> {
        Views::unless_unsupported(Shapes::new(subject, room).and_then(|shapes| Views::with(subject, members, shapes)))
    }

    fn with(subject: &Subject, members: usize, shapes: Shapes) -> Result<Views> {
        let search = ViewSearch::new(&shapes.initial, members, &subject.instances.limits)?;
        Ok(Views::Searching(Box::new(ViewAttempt { members, shapes, search })))
    }

    fn unless_unsupported(result: Result<Views>) -> Result<Views> {
        result.or_else(|error| {
            if let Error::Unsupported(reason) = error { Ok(Views::Fail(reason.to_string())) } else { Err(error) }
        })
    }

    /// Searches until the budget is spent, or there is nothing more to try.
    fn advance(mut self, subject: &Subject, budget: u64, findings: &mut Findings) -> Result<Views> {
        while let Views::Searching(mut attempt) = self {
            let answer = attempt.search.run(&mut attempt.shapes, budget, &subject.instances.limits);
            findings.statistics = attempt.search.statistics();
            if matches!(answer, Ok(ViewAnswer::Unfinished)) {
                return Ok(Views::Searching(attempt));
            }
            self = Views::unless_unsupported(attempt.conclude(subject, answer))?;
        }
        Ok(self)
    }
}

impl ViewAttempt {
    fn conclude(mut self, subject: &Subject, answer: Result<ViewAnswer>) -> Result<Views> {
        let (members, room) = (self.members, self.shapes.room);
        match answer {
            Err(_) if self.shapes.is_outgrown && room < MOST_IDENTITIES => Views::begin(subject, members, room + 1),
            Ok(ViewAnswer::Refused(_)) if members < MOST_MEMBERS => Views::with(subject, members + 1, self.shapes),
            Ok(ViewAnswer::Refused(kind)) => {
                let event = self.shapes.describe(kind);
                Ok(Views::Fail(format!("views of {members} processes cannot rule out {event}")))
            }
            Ok(_) => {
                let unpinned = members.saturating_sub(self.shapes.initial.pinned.len());
                for count in (1..=cover::SIZES).map(|more| unpinned + more) {
                    cover::check(subject, count, &mut self.shapes, &self.search, members)?;
                }
                Ok(Views::Prove { from: subject.pinned + unpinned as i64, members })
            }
            Err(error) => Err(error),
        }
    }
}
