//! Confirms on the term semantics that a run has the fault which an engine claims for it.
//!
//! The run's steps were checked as they were replayed. Here the fault itself is. Where that is a fact about all that a
//! process can do after a trace, the process is followed as a plain set of terms, with no model, no normal form and no
//! compression. A disagreement is a bug of ours, so it panics: no verdict is better than a wrong one.

use super::breach::RunLoop;
use super::follow::{Follower, Terms};
use super::timed_follow::TimedFollower;
use super::{Run, RunAction};
use crate::compile::clocks::CLOCKED;
use crate::compile::{Compiler, Side};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::property::{Comparison, Goal, Offered, Problem, Refusal, RunEnd, Violation, visible};
use crate::term::{Compressions, Context, Equivalence, Term, TermId};

/// The work allowed for following sets of terms.
const FUEL: u64 = 1 << 21;
const FUEL_PER_STEP: u64 = 1 << 8;

/// An error says why the fault could not be confirmed. It may add steps to `run`, and make `fault` more exact.
pub fn confirm(
    compiler: &mut Compiler,
    problem: &Problem,
    (run, start): (&mut Run, usize),
    fault: &mut Violation,
) -> Result<()> {
    let mut confirmer = Confirmer { compiler, problem, own: Follower::new(run.context, true) };
    if *fault == Violation::Deadlock {
        confirmer.run_down_timers(run)?;
    }
    assert!(confirmer.ends_as_claimed(run, start, fault)?, "the process does not end as the search claims: {fault:?}");
    let fuel = FUEL + FUEL_PER_STEP * run.steps.len() as u64;
    let confirmed = compiler.with_fuel(Some(fuel), |compiler| {
        loop {
            match (Confirmer { compiler, problem, own: Follower::new(run.context, true) })
                .breaks_the_claim((run, start), fault)
            {
                // Zones have not counted `u`, so it is not yet known how far that must go.
                Err(Error::Imprecise { prefix, needs })
                    if run.context.equivalence == Equivalence::Structure
                        && compiler.max_constant(prefix) < fuel as i64 =>
                {
                    compiler.raise_max_constant(prefix, needs)
                }
                confirmed => return confirmed,
            }
        }
    })?;
    assert!(confirmed, "the counterexample does not break the assertion: {fault:?}");
    Ok(())
}

/// The position among `events` since which a response has been pending, if one is at the end.
pub fn pending_since(
    compiler: &mut Compiler,
    problem: &Problem,
    events: impl Iterator<Item = Event>,
) -> Result<Option<usize>> {
    let (Goal::BoundedResponse { triggers, responses, .. }, mut trigger) = (&problem.goal, None) else {
        return Ok(None);
    };
    for (index, event) in events.enumerate() {
        if compiler.evaluator.contains(*responses, event)? {
            trigger = None;
        }
        if compiler.evaluator.contains(*triggers, event)? {
            trigger = trigger.or(Some(index));
        }
    }
    Ok(trigger)
}

struct Confirmer<'a> {
    compiler: &'a mut Compiler,
    problem: &'a Problem,
    /// For the states of the run.
    own: Follower,
}

/// An event, how often it happens in a row, and what the process offers meanwhile if the model records that.
type Observed = (Event, i64, Option<Vec<Event>>);

impl Confirmer<'_> {
    fn acceptance(&mut self, term: TermId) -> Result<Option<Vec<Event>>> {
        self.own.acceptance(self.compiler, term)
    }

    /// A minimised leaf may be stuck while its term still has a timer that will change nothing.
    fn run_down_timers(&mut self, run: &mut Run) -> Result<()> {
        loop {
            self.compiler.moves(run.end(), run.context, &mut self.own.moves)?;
            let &[only] = self.own.moves.indices() else { return Ok(()) };
            let stride = self.own.moves.stride(only);
            if self.own.moves.get(only).event != Event::TIME || stride == i64::MAX {
                return Ok(());
            }
            let target = self.compiler.target(&self.own.moves, only, stride, run.context)?;
            if (0..=run.steps.len()).any(|steps| run.state(steps) == target) {
                return Ok(());
            }
            run.push(&self.own.moves, only, stride, target);
        }
    }

    /// Checks what can be seen in the states of the run itself. Any loop begins at step `start`.
    fn ends_as_claimed(&mut self, run: &Run, start: usize, fault: &Violation) -> Result<bool> {
        let repeats = |allowed: fn(Event) -> bool| {
            start < run.steps.len() && run.state(start) == run.end() && run.events().skip(start).all(allowed)
        };
        let takes_time = || run.events().skip(start).any(|event| event == Event::TIME);
        Ok(match fault {
            Violation::Deadlock => self.acceptance(run.end())?.is_some_and(|offers| offers.is_empty()),
            Violation::Termination => run.end() == TermId::TERMINATED,
            Violation::Refusal(Refusal { offers, .. }) => self.acceptance(run.end())?.as_ref() == Some(offers),
            Violation::Revival(Offered { offers, event })
            | Violation::Nondeterminism(Offered { offers, event })
            | Violation::RefusedEvent(Offered { offers, event }) => {
                self.acceptance(run.end())?.as_ref() == Some(offers)
                    && offers.contains(event) == matches!(fault, Violation::Revival(_))
            }
            Violation::Divergence => repeats(|event| event == Event::TAU),
            Violation::Zeno => repeats(|event| event != Event::TIME),
            Violation::Silence => repeats(|event| !event.is_visible()) && self.offers_over(run, start)?.is_empty(),
            Violation::TimewiseRefusal(Refusal { offers, .. }) => {
                repeats(|event| !event.is_visible()) && takes_time() && self.offers_over(run, start)? == *offers
            }
            Violation::Ltl(breach) => match breach.end {
                RunEnd::Event | RunEnd::Timelock => true,
                RunEnd::Termination => run.end() == TermId::TERMINATED,
                RunEnd::Deadlock => self.acceptance(run.end())?.is_some_and(|offers| offers.is_empty()),
                RunEnd::Loop if !self.problem.subject.timed => repeats(|_| true),
                RunEnd::Loop => {
                    let is_silent = repeats(|event| !event.is_visible());
                    repeats(|_| true) && takes_time() && (!is_silent || self.offers_over(run, start)?.is_empty())
                }
            },
            Violation::LateResponse { trigger, bound } => {
                let units = |action| if let RunAction::Delay(units) = action { i128::from(units) } else { 0 };
                let latency: i128 = run.steps[*trigger..].iter().map(|step| units(step.action)).sum();
                latency > (*bound).into() && self.is_pending(run, *trigger)?
            }
            Violation::EndlessResponse { trigger } => {
                repeats(|_| true) && takes_time() && *trigger < start && self.is_pending(run, *trigger)?
            }
            Violation::NoResponse { trigger } => self.is_pending(run, *trigger)?,
            Violation::Timelock => run.end() != TermId::TERMINATED,
            Violation::Trace { .. } | Violation::RefusalTrace(_) | Violation::MissingEvent { .. } => true,
        })
    }

    /// All that is on offer during the delays of `run` from step `start` on.
    fn offers_over(&mut self, run: &Run, start: usize) -> Result<Vec<Event>> {
        let mut offers = Vec::new();
        for step in (start..run.steps.len()).filter(|&step| run.steps[step].action.event() == Event::TIME) {
            offers.extend(self.acceptance(run.state(step))?.into_iter().flatten());
        }
        Ok(visible(offers.into_iter()))
    }

    /// Whether a response has been pending since step `trigger`, and was never on offer while time passed.
    fn is_pending(&mut self, run: &Run, trigger: usize) -> Result<bool> {
        let Goal::BoundedResponse { responses, .. } = self.problem.goal else { return Ok(false) };
        let offers = self.offers_over(run, trigger)?;
        let offered = offers.into_iter().map(|event| self.compiler.evaluator.contains(responses, event));
        Ok(!offered.collect::<Result<Vec<bool>>>()?.contains(&true)
            && pending_since(self.compiler, self.problem, run.events())? == Some(trigger))
    }

    /// Checks what depends on other runs, of the process or of the specification.
    fn breaks_the_claim(&mut self, (run, start): (&Run, usize), fault: &mut Violation) -> Result<bool> {
        let trace: Vec<Event> = run.events().filter(|event| event.is_visible()).collect();
        if let (Goal::Ltl(ltl), Violation::Ltl(breach)) = (&self.problem.goal, &mut *fault)
            && breach.end == RunEnd::Loop
        {
            let lap = RunLoop::new(self.compiler, run, start)?;
            lap.describe(self.compiler, ltl, breach)?;
            return lap.is_fair(self.compiler, ltl);
        }
        match (&self.problem.goal, &*fault) {
            (&Goal::Refinement(specification, comparison), _) => self.forbids(specification, comparison, run, fault),
            _ if fault.stops_time() => self.is_trapped(run),
            (_, &Violation::Nondeterminism(Offered { event, .. })) => {
                self.can_perform(&[&trace[..], &[event]].concat())
            }
            (Goal::HasTrace { trace: wanted, .. }, Violation::Divergence) => {
                Ok(wanted.starts_with(&trace) && wanted.len() > trace.len())
            }
            (
                Goal::HasTrace { trace: wanted, .. },
                &Violation::RefusedEvent(Offered { event, .. }) | &Violation::MissingEvent { event },
            ) => {
                let longer = [&trace[..], &[event]].concat();
                Ok(wanted.starts_with(&longer)
                    && (*fault != Violation::MissingEvent { event } || !self.can_perform(&longer)?))
            }
            _ => Ok(true),
        }
    }

    /// Whether no sequence of event transitions leads from the end of `run` to a delay, or to what else is awaited.
    fn is_trapped(&mut self, run: &Run) -> Result<bool> {
        // Zones let `CHAOS` pick any delay at all, which cannot be listed.
        let context = Context { equivalence: run.context.equivalence.min(Equivalence::Steps), ..run.context };
        let context =
            if context == run.context { context } else { Context { compressions: Compressions::Ignored, ..context } };
        let (mut terms, mut next) = (Terms::from([run.end()]), 0);
        while let Some(&term) = terms.get_index(next) {
            next += 1;
            self.compiler.moves(term, context, &mut self.own.moves)?;
            for (index, step) in self.own.moves.iter() {
                let escapes = match self.problem.goal {
                    Goal::BoundedResponse { responses, .. } => {
                        self.compiler.evaluator.contains(responses, step.event)?
                    }
                    _ => step.event == Event::TICK,
                };
                if escapes || step.event == Event::TIME {
                    return Ok(false);
                }
                // Within one instant, all that matters of a delay is whether it is 0.
                let (least, most) = self.own.moves.choices(index).unwrap_or(1..=1).into_inner();
                for amount in [least, most] {
                    terms.insert(self.compiler.target(&self.own.moves, index, amount, context)?);
                }
            }
        }
        Ok(true)
    }

    /// Whether the process has this trace, with any times struck out.
    fn can_perform(&mut self, trace: &[Event]) -> Result<bool> {
        let observations: Vec<Observed> = trace.iter().map(|&event| (event, 1, None)).collect();
        let start = self.start(self.problem.subject)?;
        Ok(self.follow(start, &observations, true, false)?.is_some_and(|terms| !terms.is_empty()))
    }

    fn start(&mut self, side: Side) -> Result<(TermId, Context)> {
        let context = Context { compressions: Compressions::Ignored, ..side.context };
        Ok((self.compiler.head_normal_form(side.term, context)?, context))
    }

    /// Also corrects a trace fault that is really due to a refusal earlier in the run.
    fn forbids(
        &mut self,
        specification: Side,
        comparison: Comparison,
        run: &Run,
        fault: &mut Violation,
    ) -> Result<bool> {
        let (start, timewise) = (self.start(specification)?, comparison.is_timewise());
        let follow = |this: &mut Self, observations: &[Observed], divergences| match run.context {
            CLOCKED if !timewise => this.follow_on_zones(specification, observations, divergences),
            _ => this.follow(start, observations, timewise, divergences),
        };
        // The set may be too large to list.
        if let (&Term::Run(set) | &Term::Chaos(set), Violation::Trace { .. }, Some(last)) =
            (self.compiler.evaluator.term(start.0), &*fault, run.events().filter(|event| event.is_visible()).last())
        {
            return Ok(!self.compiler.evaluator.contains(set, last)?);
        }
        let mut observations = self.observations(comparison, run)?;
        let Some(terms) = follow(self, &observations, self.problem.divergences)? else {
            return Ok(false);
        };
        let (mut follower, mut acceptances) = (Follower::new(start.1, timewise), Vec::new());
        for &term in &terms {
            acceptances.extend(follower.acceptance(self.compiler, term)?);
        }
        let within = |offers: &[Event]| {
            acceptances.iter().filter(|needs| needs.iter().all(|event| offers.contains(event))).collect::<Vec<_>>()
        };
        Ok(match fault {
            Violation::Trace { .. } if terms.is_empty() && comparison.records_refusal_before(Event::TIME) => {
                observations.iter_mut().for_each(|(_, _, offers)| *offers = None);
                let has_trace = match follow(self, &observations, false) {
                    // The search never went this way, and the fault is confirmed already.
                    Err(Error::Imprecise { .. } | Error::Fuel | Error::Script(_)) => false,
                    terms => terms?.is_some_and(|terms| !terms.is_empty()),
                };
                if has_trace {
                    let offers = self.acceptance(run.state(run.steps.len() - 1))?.unwrap_or_default();
                    *fault = Violation::RefusalTrace(Refusal { offers, acceptances: Vec::new() });
                }
                true
            }
            Violation::Trace { .. } | Violation::RefusalTrace(_) => terms.is_empty(),
            Violation::Refusal(Refusal { offers, .. }) | Violation::TimewiseRefusal(Refusal { offers, .. }) => {
                within(offers).is_empty()
            }
            Violation::Revival(Offered { offers, event }) => {
                within(offers).iter().all(|acceptance| !acceptance.contains(event))
            }
            _ => self.problem.divergences && matches!(fault, Violation::Divergence),
        })
    }

    /// All that `comparison` observes of `run`.
    fn observations(&mut self, comparison: Comparison, run: &Run) -> Result<Vec<Observed>> {
        let mut observations = Vec::new();
        for (index, step) in run.steps.iter().enumerate() {
            let event = step.action.event();
            if comparison.observes(event) {
                let records = comparison.records_refusal_before(event);
                let offers = if records { self.acceptance(run.state(index))? } else { None };
                observations.push((event, if let RunAction::Delay(units) = step.action { units } else { 1 }, offers));
            }
        }
        Ok(observations)
    }

    /// The terms that a process can be after `observations`. `None` if it diverges on the way, and `divergences` count.
    fn follow(
        &mut self,
        (start, context): (TermId, Context),
        observations: &[Observed],
        timewise: bool,
        divergences: bool,
    ) -> Result<Option<Terms>> {
        let mut steps =
            observations.iter().flat_map(|(event, count, offers)| (0..*count).map(move |_| (*event, offers)));
        let (mut follower, mut terms) = (Follower::new(context, timewise), Terms::from([start]));
        while !(follower.close(self.compiler, &mut terms)? && divergences) {
            let Some((event, offers)) = steps.next().filter(|_| !terms.is_empty()) else { return Ok(Some(terms)) };
            terms = follower.after(self.compiler, &terms, event, offers.as_deref())?;
        }
        Ok(None)
    }

    /// The same for timed observations, whose delays may be too long to count.
    fn follow_on_zones(&mut self, side: Side, observations: &[Observed], divergences: bool) -> Result<Option<Terms>> {
        let mut follower = TimedFollower::new(self.compiler, side)?;
        let mut diverges = follower.wait(self.compiler, 0, None)?;
        for (event, count, offers) in observations {
            if *event != Event::TIME {
                follower.perform(self.compiler, *event)?;
            }
            diverges |=
                follower.wait(self.compiler, if *event == Event::TIME { *count } else { 0 }, offers.as_deref())?;
        }
        Ok((!(diverges && divergences)).then(|| follower.terms().collect()))
    }
}
