//! Which processes zones can run: timed ones, and tock-style ones in which `tock` behaves exactly as time.

use itertools::Itertools;
use smallvec::smallvec;

use crate::compile::{Compiler, Side};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::Expiries;
use crate::semantics::Semantics;
use crate::stack::with_stack;
use crate::term::{Context, Equivalence, EventSet, Operator, Priority, Term, TermId, Time, Tock};

/// How zones read terms, and so the context of their counterexamples.
pub const CLOCKED: Context = Context::new(Time::Discrete, Equivalence::Structure);

/// A process under maximal progress.
pub struct TimedProcess {
    /// Head-normal, and without the operator that gives it maximal progress.
    pub core: TermId,
    pub features: Features,
    /// Hidden outside maximal progress, and so neither seen nor urgent. Outermost first.
    pub hidden: Vec<EventSet>,
}

/// What a process was compiled for. Zones refuse a term that needs more.
#[derive(Clone, Copy, Default)]
pub struct Features {
    /// The event that is read as a unit of time.
    pub tock: Tock,
    /// Either of these makes some edges [strict](crate::model::ClockedEdge::is_strict), so expiries must be steps.
    pub priority: bool,
    pub timed_prefix: bool,
    /// See [`Context::has_fairness`]. No τ is then inert, and `CHAOS` makes its offer anew in every unit.
    pub fairness: bool,
}

impl Features {
    pub fn context(self) -> Context {
        Context { has_fairness: self.fairness, ..CLOCKED }
    }

    pub fn has_strict_edges(self) -> bool {
        self.priority || self.timed_prefix
    }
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
    pub fn new(compiler: &mut Compiler, side: Side) -> Result<TimedProcess> {
        let mut process =
            if side.timed { TimedProcess::timed(compiler, side)? } else { TimedProcess::with_tocks(compiler, side)? };
        (process.features.priority, process.features.timed_prefix) = (side.has_priority, side.has_timed_prefix);
        Ok(process)
    }

    /// The expiries to use, given those that are `wanted`. They are folded only if no edge is expected to be strict.
    pub(super) fn choose_expiries(&mut self, semantics: &Semantics, wanted: Expiries) -> Expiries {
        // Every tock-style process mentions priority, for its maximal progress.
        if wanted == Expiries::Folded && self.is_tock_style() {
            self.features.priority =
                runs(semantics, self.core, &|term| matches!(term, Term::Operator(Operator::Prioritise(_), _)));
        }
        if self.features.has_strict_edges() { Expiries::Steps } else { wanted }
    }

    fn timed(compiler: &mut Compiler, side: Side) -> Result<TimedProcess> {
        let mut features = Features { fairness: side.context.has_fairness, ..Features::default() };
        let mut core = compiler.head_normal_form(side.term, features.context())?;
        if let Some((Operator::MaximalProgress, inner)) = unary(compiler, core) {
            core = inner;
        }
        if let Some((Operator::TockAsTime(tock, others), inner)) = unary(compiler, core) {
            if others.is_some() {
                return Err(tock_is_not_time("it mentions several channels called `tock`"));
            }
            features.tock = Some(tock);
            core = under_timed_priority(compiler, inner, tock)?.unwrap_or(inner);
        }
        Ok(TimedProcess { core, features, hidden: Vec::new() })
    }

    /// The process of `timed_priority(P) \ A`, in a check that reads its tocks as events.
    fn with_tocks(compiler: &mut Compiler, side: Side) -> Result<TimedProcess> {
        let tock = side.tock.ok_or_else(|| unsupported("no process in it is timed"))?;
        let (mut term, mut hidden) = (compiler.head_normal_form(side.term, CLOCKED)?, Vec::new());
        while let Some((operator @ (Operator::Hide(_) | Operator::TockAsTime(..)), inner)) = unary(compiler, term) {
            hidden.extend(if let Operator::Hide(set) = operator { Some(set) } else { None });
            term = inner;
        }
        let other_form =
            || unsupported("a tock-style process must have the form `timed_priority(P)`, under any hiding");
        let core = under_timed_priority(compiler, term, tock)?.ok_or_else(other_form)?;
        Ok(TimedProcess { core, features: Features { tock: Some(tock), ..Features::default() }, hidden })
    }

    /// Whether an event is hidden outside maximal progress.
    pub fn hides(&self, semantics: &mut Semantics, event: Event) -> Result<bool> {
        self.hidden
            .iter()
            .map(|&set| semantics.evaluator.contains(set, event))
            .process_results(|mut hides| hides.any(|it| it))
    }

    pub fn hides_tocks(&self, semantics: &mut Semantics) -> Result<bool> {
        self.features.tock.map_or(Ok(false), |tock| self.hides(semantics, tock))
    }

    pub fn is_tock_style(&self) -> bool {
        self.features.tock.is_some()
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

/// Refuses an operator that was not expected, or that treats `tock` otherwise than it treats time.
pub(super) fn admit_operator(semantics: &mut Semantics, operator: Operator, features: Features) -> Result<()> {
    match operator {
        Operator::Prioritise(_) if !features.priority => {
            return Err(unsupported("a priority operator starts late in it"));
        }
        Operator::Until(_) if !features.timed_prefix => {
            return Err(unsupported("it reaches a timed prefix that it does not name"));
        }
        _ => {}
    }
    let Some(tock) = features.tock else { return Ok(()) };
    let mut as_time = semantics.fire(operator, 0, Event::TIME)?;
    as_time.iter_mut().for_each(|firing| firing.event = tock);
    let alike = semantics.fire(operator, 0, tock)? == as_time
        && semantics.causes(operator, tock)?[..] == [tock]
        && semantics.blocking_flag(operator, tock)? == semantics.blocking_flag(operator, Event::TIME)?
        && semantics.raised_flags(operator, tock)?.is_empty();
    if alike { Ok(()) } else { Err(tock_is_not_time("an operator hides, renames or fails to share `tock`")) }
}

/// Refuses a head-normal term with a running part that zones cannot follow exactly.
pub(super) fn admit(semantics: &mut Semantics, term: TermId, features: Features) -> Result<()> {
    let tock = features.tock;
    let written_at = match semantics.evaluator.term(term).clone() {
        // The τ of an untimed `[>` is always possible, so no time passes, however the term is read.
        Term::Operator(Operator::Timeout(None), operands) if tock.is_some() && is_skip(semantics, operands[1]) => {
            return with_stack(|| admit(semantics, operands[0], features));
        }
        Term::Operator(operator, operands) => {
            admit_operator(semantics, operator, features)?;
            let active = &operands[..operator.active(operands.len())];
            return with_stack(|| active.iter().try_for_each(|&operand| admit(semantics, operand, features)));
        }
        // What it offers can block other events, so its events cannot be taken as optional.
        Term::Chaos(_) if features.priority => return Err(unsupported("it uses both priority and `CHAOS`")),
        Term::Stop(at) | Term::Skip(at) | Term::Menu(_, at) | Term::TimedMenu(_, _, at) => at,
        Term::Wait { tock: at, .. } | Term::WaitBetween { tock: at, .. } => at,
        Term::Run(_) | Term::Chaos(_) => None,
        _ => tock,
    };
    if tock.is_none() || written_at == tock {
        return Ok(());
    }
    Err(tock_is_not_time("it runs `RUN`, `CHAOS` or a process from outside the `Timed` sections"))
}

/// Whether some running part of a term satisfies `wanted`.
pub fn runs(semantics: &Semantics, term: TermId, wanted: &impl Fn(&Term) -> bool) -> bool {
    match semantics.evaluator.term(term) {
        found if wanted(found) => true,
        Term::Operator(operator, operands) => {
            let active = &operands[..operator.active(operands.len())];
            with_stack(|| active.iter().any(|&operand| runs(semantics, operand, wanted)))
        }
        _ => false,
    }
}

pub(super) fn is_skip(semantics: &Semantics, term: TermId) -> bool {
    matches!(semantics.evaluator.term(term), Term::Skip(_))
}
