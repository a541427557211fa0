//! Which processes zones can run: timed ones, and tock-style ones in which `tock` behaves exactly as time.

use smallvec::smallvec;

use super::unsupported;
use crate::eval::{EventSet, Operator, Priority, Result, Term, TermId, Tock};
use crate::event::Event;
use crate::process::{Fidelity, Reading, Semantics, Time, with_stack};

/// How zones read terms, and so the reading of their counterexamples.
pub const READING: Reading = Reading::new(Time::Discrete, Fidelity::Structure);

/// A process under maximal progress.
#[derive(Clone)]
pub struct Process {
    /// Settled, and without the operator that gives it maximal progress.
    pub core: TermId,
    /// The event that is read as a unit of time.
    pub(super) tock: Tock,
    /// Hidden outside maximal progress, and so neither seen nor urgent. Outermost first.
    pub hidden: Vec<EventSet>,
}

fn unary(semantics: &Semantics, term: TermId) -> Option<(Operator, TermId)> {
    match semantics.evaluator.term(term) {
        Term::Operator(operator, operands) if operands.len() == 1 => Some((*operator, operands[0])),
        _ => None,
    }
}

/// The argument of `timed_priority`, if `term` is that.
fn under_timed_priority(semantics: &mut Semantics, term: TermId, tock: Event) -> Result<Option<TermId>> {
    let Some((Operator::Prioritise(id), inner)) = unary(semantics, term) else { return Ok(None) };
    let evaluator = &mut semantics.evaluator;
    let Priority::Levels(levels) = &*evaluator.priority(id) else { return Ok(None) };
    let sizes: Vec<_> = levels.iter().map(|&level| evaluator.size_hint(level)).collect();
    Ok((sizes == [Some(0), Some(1)] && evaluator.contains(levels[1], tock)?).then_some(inner))
}

impl Process {
    /// The process of a term that a check has put under maximal progress.
    pub fn timed(semantics: &mut Semantics, term: TermId) -> Result<Process> {
        let mut process = Process { core: semantics.settle(term, READING)?, tock: None, hidden: Vec::new() };
        if let Some((Operator::MaximalProgress, inner)) = unary(semantics, process.core) {
            process.core = inner;
        }
        if let Some((Operator::TockAsTime(tock, others), inner)) = unary(semantics, process.core) {
            if others.is_some() {
                return Err(tock_is_not_time("it mentions several channels called `tock`"));
            }
            process.tock = Some(tock);
            process.core = under_timed_priority(semantics, inner, tock)?.unwrap_or(inner);
        }
        Ok(process)
    }

    /// The process of `timed_priority(P) \ A`, where `A` holds `tock`, if `term` has that form.
    pub fn with_hidden_tocks(semantics: &mut Semantics, term: TermId, tock: Event) -> Result<Option<Process>> {
        let (mut term, mut hidden, mut hides_tock) = (semantics.settle(term, READING)?, Vec::new(), false);
        while let Some((Operator::Hide(set), inner)) = unary(semantics, term) {
            hides_tock |= semantics.evaluator.contains(set, tock)?;
            hidden.push(set);
            term = inner;
        }
        let core = under_timed_priority(semantics, term, tock)?.filter(|_| hides_tock);
        Ok(core.map(|core| Process { core, tock: Some(tock), hidden }))
    }

    pub fn is_tock_style(&self) -> bool {
        self.tock.is_some()
    }

    /// The whole term, given a later state of the core.
    pub(super) fn around(&self, semantics: &mut Semantics, core: TermId) -> TermId {
        if core == TermId::TERMINATED {
            return core;
        }
        let hiding = self.hidden.iter().rev().map(|&set| Operator::Hide(set));
        let operators = [Operator::MaximalProgress].into_iter().chain(hiding);
        operators.fold(core, |term, operator| semantics.compose(operator, smallvec![term]))
    }
}

pub(super) fn tock_is_not_time(what: &str) -> crate::eval::Error {
    unsupported(&format!("{what}, so a `tock` is not simply a unit of time"))
}

/// Refuses an operator that has priority among events, or that treats `tock` otherwise than it treats time.
pub(super) fn admit_operator(semantics: &mut Semantics, operator: Operator, tock: Tock) -> Result<()> {
    if matches!(operator, Operator::Prioritise(_)) {
        return Err(unsupported("it uses priority among events"));
    }
    let Some(tock) = tock else { return Ok(()) };
    let mut as_time = semantics.fire(operator, 0, Event::TIME)?;
    as_time.iter_mut().for_each(|firing| firing.event = tock);
    let alike = semantics.fire(operator, 0, tock)? == as_time
        && semantics.causes(operator, tock)?[..] == [tock]
        && semantics.blocking_flag(operator, tock)? == semantics.blocking_flag(operator, Event::TIME)?
        && semantics.raised_flags(operator, tock)?.is_empty();
    if alike { Ok(()) } else { Err(tock_is_not_time("an operator hides, renames or fails to share `tock`")) }
}

/// Refuses a settled term with a running part that zones cannot follow exactly.
pub(super) fn admit(semantics: &mut Semantics, term: TermId, tock: Tock) -> Result<()> {
    let written_at = match semantics.evaluator.term(term).clone() {
        // The τ of an untimed `[>` is always possible, so no time passes, however the term is read.
        Term::Operator(Operator::Timeout(None), operands) if tock.is_some() && is_skip(semantics, operands[1]) => {
            return with_stack(|| admit(semantics, operands[0], tock));
        }
        Term::Operator(operator, operands) => {
            admit_operator(semantics, operator, tock)?;
            let active = &operands[..operator.active(operands.len())];
            return with_stack(|| active.iter().try_for_each(|&operand| admit(semantics, operand, tock)));
        }
        Term::TimedMenu(..) => return Err(unsupported("it uses a timed prefix, `a@u`")),
        Term::Stop(at) | Term::Skip(at) | Term::Menu(_, at) => at,
        Term::Wait { tock: at, .. } | Term::WaitBetween { tock: at, .. } => at,
        Term::Run(_) | Term::Chaos(_) => None,
        _ => tock,
    };
    if tock.is_none() || written_at == tock {
        return Ok(());
    }
    Err(tock_is_not_time("it runs `RUN`, `CHAOS` or a process from outside the `Timed` sections"))
}

pub(super) fn is_skip(semantics: &Semantics, term: TermId) -> bool {
    matches!(semantics.evaluator.term(term), Term::Skip(_))
}
