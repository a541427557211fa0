//! The searches for views, one after another: with more members if the specification refuses a step, and with more
//! room if a state holds too many identities.

use super::shapes::Shapes;
use super::subject::AdmittedClaim;
use super::{cover, samples};
use crate::check::proof::Findings;
use crate::diagnostic::Diagnostic;
use crate::engine::Phase;
use crate::engine::views::{MOST_IDENTITIES, ViewAnswer, ViewSearch};
use crate::error::{Error, Result};
use crate::eval::name_reserved;

const FEWEST_MEMBERS: usize = 2;
const MOST_MEMBERS: usize = 4;
/// Enough for a process's own identity and one other. No less would leave two identities spare.
const LEAST_ROOM: usize = 2;
/// Each choice of pinned members is an initial view, and they are all made before any budget is looked at.
const MOST_PINNED_CHOICES: u64 = 1 << 18;

pub enum Views {
    Searching(Box<ViewAttempt>),
    /// For every size `from` this one.
    Prove {
        from: i64,
        members: usize,
    },
    /// With the reason.
    Fail(String),
}

pub struct ViewAttempt {
    members: usize,
    shapes: Shapes,
    search: ViewSearch,
}

impl Views {
    pub fn begin(subject: &AdmittedClaim) -> Result<Views> {
        let shapes = check_pinned(subject, FEWEST_MEMBERS).and_then(|()| Shapes::new(subject, LEAST_ROOM));
        Views::unless_unsupported(shapes.and_then(|shapes| Views::of(subject, FEWEST_MEMBERS, shapes)))
    }

    fn of(subject: &AdmittedClaim, members: usize, shapes: Shapes) -> Result<Views> {
        check_pinned(subject, members)?;
        let search = ViewSearch::new(&shapes.initial, members, &subject.instances.limits)?;
        Ok(Views::Searching(Box::new(ViewAttempt { members, shapes, search })))
    }

    /// What views cannot do is no error. Identities are shown by name, in either case.
    fn unless_unsupported(result: Result<Views>) -> Result<Views> {
        match result {
            Err(Error::Unsupported(reason)) => Ok(Views::Fail(name_reserved(&reason))),
            Err(Error::Script(error)) => {
                let Diagnostic { message, notes, .. } = &*error;
                let (message, notes) = (name_reserved(message), notes.iter().map(|note| name_reserved(note)).collect());
                Err(Diagnostic { message, notes, ..Diagnostic::clone(&error) }.into())
            }
            other => other,
        }
    }

    /// Searches until the budget is spent, or there is nothing more to try.
    pub fn advance(mut self, subject: &AdmittedClaim, budget: u64, findings: &mut Findings) -> Result<Views> {
        while let Views::Searching(mut attempt) = self {
            let answer = attempt.search.run(&mut attempt.shapes, budget, &subject.instances.limits);
            findings.statistics = attempt.search.statistics();
            subject.instances.options.progress.set(Phase::Searching, findings.statistics);
            let is_spent = answer == Ok(ViewAnswer::Unfinished);
            self = Views::unless_unsupported(attempt.conclude(subject, answer))?;
            if is_spent {
                break;
            }
        }
        Ok(self)
    }

    /// How all the sizes were settled, given that they are.
    pub fn means(&self) -> String {
        match self {
            Views::Prove { members, .. } => format!("by views of {members} processes"),
            _ => "by checking each".into(),
        }
    }

    /// Why there is no proof, where `next` is the least size that is not settled.
    pub fn obstacle(&self, name: &str, next: i64) -> String {
        let obstacle = match self {
            Views::Searching(attempt) => format!("there are too many views of {} processes", attempt.members),
            Views::Prove { from, .. } => format!("it is proved from {name} = {from}"),
            Views::Fail(reason) => reason.clone(),
        };
        format!("{obstacle}, and {name} = {next} was too large to check; with `--timeout` it goes on for that long")
    }
}

fn check_pinned(subject: &AdmittedClaim, members: usize) -> Result<()> {
    let one_more =
        |choices: u64, taken| choices.saturating_mul(subject.pinned_count.saturating_sub(taken)) / (taken + 1);
    if (0..members as u64).fold(1, one_more) <= MOST_PINNED_CHOICES {
        return Ok(());
    }
    let (pin, advice) = (subject.pin(), "for a value that stands for no process, use 0 or -1");
    Err(Error::Unsupported(format!("{pin} is used as an identity, which pins too many processes ({advice})").into()))
}

impl ViewAttempt {
    fn conclude(mut self, subject: &AdmittedClaim, answer: Result<ViewAnswer>) -> Result<Views> {
        let (members, room) = (self.members, self.shapes.room);
        match answer {
            Err(_) if self.shapes.is_outgrown && room < MOST_IDENTITIES => {
                Views::of(subject, members, Shapes::new(subject, room + 1)?)
            }
            Err(error) => Err(error),
            Ok(ViewAnswer::Refused(_)) if members < MOST_MEMBERS => Views::of(subject, members + 1, self.shapes),
            Ok(ViewAnswer::Refused(kind)) => Err(Error::Unsupported(
                format!("views of {members} processes cannot rule out {}", self.shapes.describe(kind)).into(),
            )),
            Ok(ViewAnswer::Unfinished) => Ok(Views::Searching(Box::new(self))),
            Ok(ViewAnswer::Closed) => {
                let unpinned = members.saturating_sub(self.shapes.initial.pinned.len());
                for count in (1..=cover::SIZES).map(|more| unpinned + more) {
                    cover::check(subject, count, &mut self.shapes, &self.search, members)?;
                }
                let from = subject.pinned + unpinned as i64;
                samples::check(subject.instances, from)?;
                Ok(Views::Prove { from, members })
            }
        }
    }
}
