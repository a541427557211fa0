//! What an assertion asks: which processes are timed, how each is read, and in which model.

use std::sync::Arc;

use smallvec::smallvec;

use crate::compile::{Side, Style};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::ltl::{Fairness, Ltl};
use crate::names::{Assertion, Claim, ExprId, Program, Property};
use crate::property::{Comparison, Goal, Problem};
use crate::semantics::Semantics;
use crate::source::Span;
use crate::syntax::CspModel;
use crate::term::{Context, Equivalence, Operator, Priority, Term, Time};

/// The model of a claim in words, and whether it reads its processes as timed. This needs no evaluation.
pub fn model_of(program: &Program, claim: &Claim) -> (&'static str, bool) {
    let timed = is_timed(program, claim);
    let (model, property) = match claim {
        Claim::Refinement { model, .. } => (*model, None),
        Claim::Property { property, model, .. } => (model.unwrap_or(CspModel::FailuresDivergences), Some(property)),
        Claim::Boolean(_) | Claim::Symmetric(..) => return ("boolean", false),
    };
    let name = match (property, model, timed) {
        (Some(Property::Temporal(_)), _, false) => "LTL",
        (Some(Property::Temporal(_)), _, true) => "timed LTL",
        (Some(Property::HasTrace(_)), _, true) | (_, CspModel::TimewiseTraces, _) => "timewise traces",
        (Some(Property::TimelockFree | Property::ZenoFree | Property::BoundedResponse { .. }), ..) => "timed runs",
        (Some(Property::DivergenceFree), _, false) | (_, CspModel::FailuresDivergences, false) => {
            "failures-divergences"
        }
        (Some(Property::DivergenceFree), _, true) | (_, CspModel::FailuresDivergences, true) => {
            "timed failures-divergences"
        }
        (_, CspModel::Traces, false) => "traces",
        (_, CspModel::Traces, true) => "timed traces",
        (_, CspModel::Failures, false) => "stable failures",
        (_, CspModel::Failures, true) => "timed failures",
        (_, CspModel::Revivals, _) => "revivals",
        (_, CspModel::RevivalsDivergences, _) => "revivals-divergences",
        (_, CspModel::RefusalTesting, _) => "refusal testing",
        (_, CspModel::RefusalTestingDivergences, _) => "refusal testing with divergences",
        (_, CspModel::TimewiseFailures, _) => "timewise failures",
    };
    (name, timed)
}

/// The processes that a claim is about.
pub fn sides(claim: &Claim) -> impl Iterator<Item = ExprId> {
    match *claim {
        Claim::Refinement { specification, implementation, .. } => vec![specification, implementation],
        Claim::Property { process, .. } => vec![process],
        Claim::Boolean(_) | Claim::Symmetric(..) => Vec::new(),
    }
    .into_iter()
}

pub fn is_timed(program: &Program, claim: &Claim) -> bool {
    let timed = |side| program.mentions(side).timed_operator.is_some();
    match *claim {
        Claim::Refinement { model: CspModel::TimewiseTraces | CspModel::TimewiseFailures, .. } => true,
        Claim::Property {
            property: Property::TimelockFree | Property::ZenoFree | Property::BoundedResponse { .. },
            ..
        } => true,
        Claim::Property { process, property: Property::Temporal(_), .. } => {
            !matches!(style(program, process), Ok(Style::Untimed))
        }
        _ => sides(claim).any(timed),
    }
}

/// What to tell the user before searching, when the assertion is probably not the one meant.
pub fn advice(program: &Program, claim: &Claim) -> Option<String> {
    let Claim::Refinement { specification, model, implementation } = *claim else { return None };
    let (written, meant) = match model {
        CspModel::Traces => ("[T=", "[TW="),
        CspModel::Failures => ("[F=", "[FW="),
        _ => return None,
    };
    let styles = (style(program, specification).ok()?, style(program, implementation).ok()?);
    (styles == (Style::Untimed, Style::Timed)).then(|| {
        format!("the specification is untimed, and `{written}` compares times too; `{meant}` strikes them out, and may be what is meant")
    })
}

pub fn style(program: &Program, side: ExprId) -> Result<Style> {
    let mentions = program.mentions(side);
    match (mentions.timed_operator, mentions.tock.or(mentions.section)) {
        (None, None) => Ok(Style::Untimed),
        (None, Some(_)) => Ok(Style::Tock),
        (Some(_), None) => Ok(Style::Timed),
        (Some(timed), Some(tock)) => Err(Error::from(
            Diagnostic::error("one process cannot be both timed and tock-style")
                .label(timed, "this is a timed operator, outside any `Timed` section")
                .label(tock, "but this counts time in tocks")
                .label(program[side].span, "both are used by this process")
                .note("move the timed operator into a `Timed` section, or do without `tock` and sections"),
        )),
    }
}

fn refuse<T>(span: Span, message: &str) -> Result<T> {
    Err(Diagnostic::error(message).at(span).into())
}

fn has_divergences(model: CspModel) -> bool {
    matches!(model, CspModel::FailuresDivergences | CspModel::RevivalsDivergences | CspModel::RefusalTestingDivergences)
}

/// Evaluates one side. If `timed`, it runs under maximal progress, and any `tock` of its is a unit of evolution.
pub fn side(
    semantics: &mut Semantics,
    side: ExprId,
    equivalence: Equivalence,
    timed: bool,
    low: Option<ExprId>,
) -> Result<Side> {
    let evaluator = &mut semantics.evaluator;
    let (style, mentions) = (style(evaluator.program(), side)?, evaluator.program().mentions(side));
    let written = evaluator.process(side)?;
    let mut wrappers = Vec::new();
    if let Some(low) = low {
        let levels = [evaluator.set_of(&[]), evaluator.event_set(low)?];
        wrappers.push(Operator::Prioritise(evaluator.intern_priority(Priority::Levels(levels.into()))));
    }
    let channels = if style == Style::Tock { evaluator.program().tocks(side) } else { Vec::new() };
    let tocks: Vec<Event> = channels.into_iter().map(|channel| evaluator.channel_event(channel)).collect();
    if let (true, [tock, others @ ..]) = (timed, &tocks[..]) {
        wrappers.push(Operator::TockAsTime(*tock, (!others.is_empty()).then(|| evaluator.set_of(others))));
    }
    wrappers.extend(timed.then_some(Operator::MaximalProgress));
    let term = wrappers
        .into_iter()
        .fold(written, |term, operator| evaluator.intern(Term::Operator(operator, smallvec![term])));
    let time = if timed && style != Style::Tock { Time::Discrete } else { Time::Untimed };
    let (has_timed_prefix, has_priority) =
        (mentions.timed_prefix.is_some(), mentions.priority.is_some() || low.is_some());
    Ok(Side {
        written,
        term,
        context: Context::new(time, equivalence),
        style,
        tock: tocks.first().copied(),
        timed,
        has_timed_prefix,
        has_priority,
    })
}

/// `assertion` must not be a boolean one.
pub fn problem(semantics: &mut Semantics, assertion: &Assertion) -> Result<Problem> {
    let timed = is_timed(semantics.evaluator.program(), &assertion.claim);
    let mut asker = Asker {
        semantics,
        span: assertion.span,
        timed,
        low: assertion.options.tau_priority,
        reduce: assertion.options.partial_order.is_some(),
        asks_for_symmetry: assertion.options.symmetry.is_some(),
    };
    match &assertion.claim {
        &Claim::Refinement { specification, model, implementation } => {
            asker.refinement(specification, model, implementation)
        }
        Claim::Property { process, property, model } => asker.property(*process, property, *model),
        Claim::Symmetric(..) => refuse(assertion.span, "`:[symmetric]` cannot be checked"),
        Claim::Boolean(_) => unreachable!("a boolean assertion is only evaluated"),
    }
}

struct Asker<'a> {
    semantics: &'a mut Semantics,
    span: Span,
    timed: bool,
    /// The events that `:[tau priority over]` names.
    low: Option<ExprId>,
    reduce: bool,
    asks_for_symmetry: bool,
}

impl Asker<'_> {
    fn refinement(&mut self, specification: ExprId, model: CspModel, implementation: ExprId) -> Result<Problem> {
        let (comparison, equivalence) = match (model, self.timed) {
            (CspModel::Traces, _) => (Comparison::Traces, Equivalence::Traces),
            (CspModel::TimewiseTraces, _) => (Comparison::TimewiseTraces, Equivalence::Traces),
            (CspModel::TimewiseFailures, _) => (Comparison::TimewiseFailures, Equivalence::Failures),
            (CspModel::Failures | CspModel::FailuresDivergences, false) => {
                (Comparison::Failures, Equivalence::Failures)
            }
            (CspModel::Failures | CspModel::FailuresDivergences, true) => {
                (Comparison::TimedFailures, Equivalence::Branching)
            }
            (_, true) => {
                return refuse(
                    self.span,
                    "revivals and refusal testing are not defined for timed processes; use `[F=`",
                );
            }
            (CspModel::Revivals | CspModel::RevivalsDivergences, _) => (Comparison::Revivals, Equivalence::Refusals),
            (CspModel::RefusalTesting | CspModel::RefusalTestingDivergences, _) => {
                (Comparison::RefusalTesting, Equivalence::Refusals)
            }
        };
        let program = self.semantics.evaluator.program();
        let untimed = style(program, specification)? == Style::Untimed;
        let timed_specification = match comparison {
            Comparison::TimewiseFailures if !untimed => {
                return refuse(program[specification].span, "the specification of `[FW=` must be untimed");
            }
            Comparison::TimewiseFailures => false,
            // Without priority, an untimed process has the same traces whether or not it is read as timed.
            Comparison::TimewiseTraces => {
                !untimed || program.mentions(specification).priority.is_some() || self.low.is_some()
            }
            _ => self.timed,
        };
        let specification = side(self.semantics, specification, equivalence, timed_specification, self.low)?;
        let subject = side(self.semantics, implementation, equivalence, self.timed, self.low)?;
        let goal = Goal::Refinement(specification, comparison);
        Ok(Problem {
            goal,
            subject,
            divergences: has_divergences(model),
            reduce: self.reduce,
            asks_for_symmetry: self.asks_for_symmetry,
        })
    }

    fn property(&mut self, process: ExprId, property: &Property, model: Option<CspModel>) -> Result<Problem> {
        let traces = model == Some(CspModel::Traces);
        let divergences = model.is_none_or(has_divergences);
        let (goal, divergences) = match *property {
            Property::DeadlockFree | Property::Deterministic if traces => {
                return refuse(self.span, "traces cannot show this property; use `[F]` or `[FD]`");
            }
            Property::Deterministic if self.timed => {
                return refuse(self.span, "determinism is not defined for timed processes");
            }
            Property::HasTrace(_) if self.timed && model.is_some() && !traces => {
                return refuse(
                    self.span,
                    "`has trace` on a timed process strikes the times out, and takes no model but `[T]`",
                );
            }
            Property::DeadlockFree => (Goal::DeadlockFree, divergences),
            Property::DivergenceFree => (Goal::DivergenceFree, true),
            Property::Deterministic => (Goal::Deterministic, divergences),
            Property::HasTrace(trace) => {
                let (trace, refusals) = (self.semantics.evaluator.trace(trace)?, !traces && !self.timed);
                (Goal::HasTrace { trace, refusals }, refusals && divergences)
            }
            Property::TimelockFree => (Goal::TimelockFree, false),
            Property::ZenoFree => (Goal::ZenoFree, false),
            Property::BoundedResponse { triggers, responses, bound } => {
                (self.bounded_response(triggers, responses, bound)?, false)
            }
            Property::Temporal(ref temporal) => (self.ltl(temporal.ltl.as_ref().map_err(Clone::clone)?)?, false),
        };
        let has_fairness = matches!(&goal, Goal::Ltl(ltl) if !ltl.fairness.is_empty());
        let equivalence = match goal {
            Goal::HasTrace { refusals: false, .. } => Equivalence::Traces,
            Goal::DeadlockFree if self.timed && !divergences => Equivalence::Steps,
            Goal::Ltl(_) if has_fairness => Equivalence::Steps,
            Goal::Ltl(_) => Equivalence::Branching,
            _ => Equivalence::Failures,
        };
        let mut subject = side(self.semantics, process, equivalence, self.timed, self.low)?;
        subject.context.has_fairness = has_fairness;
        if let (&Goal::BoundedResponse { triggers, responses, .. }, Some(tock)) = (&goal, subject.tock)
            && (self.semantics.evaluator.contains(triggers, tock)?
                || self.semantics.evaluator.contains(responses, tock)?)
        {
            return refuse(self.span, "`tock` is time here, so it can be neither a trigger nor a response");
        }
        Ok(Problem { goal, subject, divergences, reduce: self.reduce, asks_for_symmetry: self.asks_for_symmetry })
    }

    fn ltl(&mut self, written: &Ltl<ExprId>) -> Result<Goal> {
        let (evaluator, mut fairness) = (&mut self.semantics.evaluator, Vec::new());
        let atoms = written.atoms.iter().map(|&atom| evaluator.completions(atom)).collect::<Result<_>>()?;
        for &Fairness { strength, events } in &written.fairness {
            let sets = match events {
                Some(family) => evaluator.completions_of_each(family)?.into_iter().map(Some).collect(),
                None => vec![None],
            };
            fairness.extend(sets.into_iter().map(|events| Fairness { strength, events }));
        }
        Ok(Goal::Ltl(Arc::new(Ltl { formula: written.formula.clone(), atoms, fairness })))
    }

    fn bounded_response(&mut self, triggers: ExprId, responses: ExprId, bound: Option<ExprId>) -> Result<Goal> {
        let evaluator = &mut self.semantics.evaluator;
        let (triggers, responses) = (evaluator.event_set(triggers)?, evaluator.event_set(responses)?);
        if let Some(open) = bound.map(|expr| evaluator.open_delay(expr)).transpose()?.flatten() {
            return Ok(Goal::BoundedResponse { triggers, responses, bound: Some(open) });
        }
        let value = |expr| match evaluator.integer(expr)? {
            bound @ 0.. => Ok(bound),
            bound => refuse(
                evaluator.program()[expr].span,
                &format!("the bound of a response cannot be negative, but it is {bound}"),
            ),
        };
        let bound = bound.map(value).transpose()?;
        Ok(Goal::BoundedResponse { triggers, responses, bound })
    }
}
