//! Which processes zones can run: timed ones, and tock-style ones in which `tock` behaves exactly as time.

use smallvec::smallvec;

use crate::compile::{Compiler, Side, Style};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::semantics::Semantics;
use crate::stack::with_stack;
use crate::term::{Context, Equivalence, EventSet, Operator, Priority, Term, TermId, Time, Tock};

/// How zones read terms, and so the context of their counterexamples.
pub const CLOCKED: Context = Context::new(Time::Discrete, Equivalence::Structure);

/// A process under maximal progress.
pub struct TimedProcess {
    /// Head-normal, and without the operator that gives it maximal progress.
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

impl TimedProcess {
    pub(super) fn new(compiler: &mut Compiler, side: Side) -> Result<TimedProcess> {
        if side.has_timed_prefix {
            return Err(unsupported("it uses a timed prefix, `a@u`"));
        }
        if side.has_priority && side.style != Style::Tock {
            return Err(unsupported("it uses priority among events"));
        }
        if !side.timed {
            let tock = side.tock.ok_or_else(|| unsupported("no process in it is timed"))?;
            return TimedProcess::with_hidden_tocks(compiler, side.term, tock);
        }
        let mut process =
            TimedProcess { core: compiler.head_normal_form(side.term, CLOCKED)?, tock: None, hidden: Vec::new() };
        if let Some((Operator::MaximalProgress, inner)) = unary(compiler, process.core) {
            process.core = inner;
        }
        if let Some((Operator::TockAsTime(tock, others), inner)) = unary(compiler, process.core) {
            if others.is_some() {
                return Err(tock_is_not_time("it mentions several channels called `tock`"));
            }
            process.tock = Some(tock);
            process.core = under_timed_priority(compiler, inner, tock)?.unwrap_or(inner);
        }
        Ok(process)
    }

    /// The process of `timed_priority(P) \ A`, where `A` holds `tock`.
    fn with_hidden_tocks(compiler: &mut Compiler, term: TermId, tock: Event) -> Result<TimedProcess> {
        let (mut term, mut hidden, mut hides_tock) = (compiler.head_normal_form(term, CLOCKED)?, Vec::new(), false);
        while let Some((Operator::Hide(set), inner)) = unary(compiler, term) {
            hides_tock |= compiler.evaluator.contains(set, tock)?;
            hidden.push(set);
            term = inner;
        }
        let core = under_timed_priority(compiler, term, tock)?.filter(|_| hides_tock);
        let other_form = || unsupported("a tock-style implementation must have the form `timed_priority(P) \\ {tock}`");
        Ok(TimedProcess { core: core.ok_or_else(other_form)?, tock: Some(tock), hidden })
    }

    pub fn is_tock_style(&self) -> bool {
        self.tock.is_some()
    }

    /// The whole term, given a later state of the core.
    pub fn around(&self, semantics: &mut Semantics, core: TermId) -> TermId {
        if core == TermId::TERMINATED {
            return core;
        }
        let hiding = self.hidden.iter().rev().map(|&set| Operator::Hide(set));
        let operators = [Operator::MaximalProgress].into_iter().chain(hiding);
        operators.fold(core, |term, operator| semantics.compose(operator, smallvec![term]))
    }
}

pub(super) fn unsupported(reason: &str) -> Error {
    Error::Unsupported(reason.into())
}

pub(super) fn tock_is_not_time(what: &str) -> Error {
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

/// Refuses a head-normal term with a running part that zones cannot follow exactly.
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
