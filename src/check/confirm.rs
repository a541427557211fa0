//! Confirms on the term semantics that a run has the fault which an engine claims for it.
//!
//! The run's steps were checked as they were replayed. Here the fault itself is. Where that is a fact about all that a
//! process can do after a trace, the process is followed as a plain set of terms, with no machine, no normal form and no
//! compression. A disagreement is a bug of ours, so it panics: no verdict is better than a wrong one.

use super::Fault;
use super::discrete::visible;
use super::question::{Comparison, Goal, Question, Side};
use super::witness::pending_since;
use crate::eval::{Error, Result, Term, TermId};
use crate::event::Event;
use crate::lts::{Edge, Lts};
use crate::process::{Action, Compressions, Fidelity, Moves, Reading, Run, Semantics, Terms};

/// The work allowed for following sets of terms: so much, and so much more for each step of the run.
const FUEL: (u64, u64) = (1 << 21, 1 << 8);
/// A longer delay is sure to use up the fuel, if it has to be counted out.
const LONG_DELAY: i64 = 1 << 14;

/// An error says why the fault could not be confirmed. It may add steps to `run`, and make `fault` more exact.
pub fn confirm(semantics: &mut Semantics, question: &Question, run: &mut Run, fault: &mut Fault) -> Result<()> {
    let mut judge = Judge { semantics, question, moves: Moves::default() };
    if *fault == Fault::Deadlock {
        judge.run_down_timers(run)?;
    }
    assert!(judge.ends_as_claimed(run, fault)?, "the process does not end as the search claims: {fault:?}");
    let outer = judge.semantics.evaluator.set_fuel(Some(FUEL.0 + FUEL.1 * run.steps.len() as u64));
    let confirmed = judge.breaks_the_claim(run, fault);
    judge.semantics.evaluator.set_fuel(outer);
    assert!(confirmed?, "the counterexample does not break the assertion: {fault:?}");
    Ok(())
}

struct Judge<'a> {
    semantics: &'a mut Semantics,
    question: &'a Question,
    moves: Moves,
}

/// An event, how often it happens in a row, and what the process offers meanwhile if the model records that.
type Observation = (Event, i64, Option<Vec<Event>>);

impl Judge<'_> {
    /// What a term offers, if it is stable.
    fn acceptance(&mut self, term: TermId, reading: Reading) -> Result<Option<Vec<Event>>> {
        self.semantics.moves(term, reading, &mut self.moves)?;
        let events = || self.moves.iter().map(|(_, step)| step.event);
        Ok(events().all(|event| event != Event::TAU).then(|| visible(events())))
    }

    /// A minimised leaf may be stuck while its term still has a timer that will change nothing.
    fn run_down_timers(&mut self, run: &mut Run) -> Result<()> {
        loop {
            self.semantics.moves(run.end(), run.reading, &mut self.moves)?;
            let &[only] = self.moves.indices() else { return Ok(()) };
            let stride = self.moves.stride(only);
            if self.moves.get(only).event != Event::TIME || stride == i64::MAX {
                return Ok(());
            }
            let target = self.semantics.target(&self.moves, only, stride, run.reading)?;
            if (0..=run.steps.len()).any(|steps| run.state(steps) == target) {
                return Ok(());
            }
            run.push(&self.moves, only, stride, target);
        }
    }

    /// Checks what can be seen in the states of the run itself.
    fn ends_as_claimed(&mut self, run: &Run, fault: &Fault) -> Result<bool> {
        let repeats = |start: usize, allowed: fn(Event) -> bool| {
            start < run.steps.len() && run.state(start) == run.end() && run.events().skip(start).all(allowed)
        };
        Ok(match fault {
            Fault::Deadlock => self.acceptance(run.end(), run.reading)?.is_some_and(|offers| offers.is_empty()),
            Fault::Termination => run.end() == TermId::TERMINATED,
            Fault::Refusal { offers, .. } => self.acceptance(run.end(), run.reading)?.as_ref() == Some(offers),
            Fault::Revival { offers, event }
            | Fault::Nondeterminism { offers, event }
            | Fault::RefusedEvent { offers, event } => {
                self.acceptance(run.end(), run.reading)?.as_ref() == Some(offers)
                    && offers.contains(event) == matches!(fault, Fault::Revival { .. })
            }
            Fault::Divergence { start } => repeats(*start, |event| event == Event::TAU),
            Fault::Zeno { start } => repeats(*start, |event| event != Event::TIME),
            Fault::Silence { start } => {
                repeats(*start, |event| !event.is_visible()) && self.offers_over(run, *start)?.is_empty()
            }
            Fault::TimewiseRefusal { start, offers, .. } => {
                repeats(*start, |event| !event.is_visible())
                    && run.events().skip(*start).any(|event| event == Event::TIME)
                    && self.offers_over(run, *start)? == *offers
            }
            Fault::LateResponse { trigger, bound } => {
                let units = |action| if let Action::Delay(units) = action { i128::from(units) } else { 0 };
                let latency: i128 = run.steps[*trigger..].iter().map(|step| units(step.action)).sum();
                latency > (*bound).into() && self.is_pending(run, *trigger)?
            }
            Fault::NoResponse { trigger } => self.is_pending(run, *trigger)?,
            Fault::Timelock => run.end() != TermId::TERMINATED,
            Fault::Trace { .. } | Fault::RefusalTrace { .. } | Fault::MissingEvent { .. } => true,
        })
    }

    /// All that is on offer during the delays of `run` from step `start` on.
    fn offers_over(&mut self, run: &Run, start: usize) -> Result<Vec<Event>> {
        let mut offers = Vec::new();
        for step in (start..run.steps.len()).filter(|&step| run.steps[step].action.event() == Event::TIME) {
            offers.extend(self.acceptance(run.state(step), run.reading)?.into_iter().flatten());
        }
        Ok(visible(offers.into_iter()))
    }

    /// Whether a response has been pending since step `trigger`, and was never on offer while time passed.
    fn is_pending(&mut self, run: &Run, trigger: usize) -> Result<bool> {
        let Goal::BoundedResponse { triggers, responses, .. } = self.question.goal else { return Ok(false) };
        let offers = self.offers_over(run, trigger)?;
        let offered = offers.into_iter().map(|event| self.semantics.evaluator.contains(responses, event));
        Ok(!offered.collect::<Result<Vec<bool>>>()?.contains(&true)
            && pending_since(self.semantics, run.events(), triggers, responses)? == Some(trigger))
    }

    /// Checks what depends on other runs, of the process or of the specification.
    fn breaks_the_claim(&mut self, run: &Run, fault: &mut Fault) -> Result<bool> {
        let trace: Vec<Event> = run.events().filter(|event| event.is_visible()).collect();
        match (&self.question.goal, &*fault) {
            (&Goal::Refinement(specification, comparison), _) => self.forbids(specification, comparison, run, fault),
            (_, Fault::Timelock | Fault::NoResponse { .. }) => self.is_trapped(run),
            (_, &Fault::Nondeterminism { event, .. }) => self.can_perform(&[&trace[..], &[event]].concat()),
            (Goal::HasTrace { trace: wanted, .. }, Fault::Divergence { .. }) => {
                Ok(wanted.starts_with(&trace) && wanted.len() > trace.len())
            }
            (
                Goal::HasTrace { trace: wanted, .. },
                &Fault::RefusedEvent { event, .. } | &Fault::MissingEvent { event },
            ) => {
                let longer = [&trace[..], &[event]].concat();
                Ok(wanted.starts_with(&longer)
                    && (*fault != Fault::MissingEvent { event } || !self.can_perform(&longer)?))
            }
            _ => Ok(true),
        }
    }

    /// Whether no sequence of event transitions leads from the end of `run` to a delay, or to what else is awaited.
    fn is_trapped(&mut self, run: &Run) -> Result<bool> {
        // Zones let `CHAOS` pick any delay at all, which cannot be listed.
        let reading = Reading { fidelity: run.reading.fidelity.min(Fidelity::Steps), ..run.reading };
        let reading =
            if reading == run.reading { reading } else { Reading { compressions: Compressions::Ignored, ..reading } };
        let (mut terms, mut next) = (Terms::from([run.end()]), 0);
        while let Some(&term) = terms.get_index(next) {
            next += 1;
            self.semantics.moves(term, reading, &mut self.moves)?;
            for (index, step) in self.moves.iter() {
                let escapes = match self.question.goal {
                    Goal::BoundedResponse { responses, .. } => {
                        self.semantics.evaluator.contains(responses, step.event)?
                    }
                    _ => step.event == Event::TICK,
                };
                if escapes || step.event == Event::TIME {
                    return Ok(false);
                }
                // Within one instant, all that matters of a delay is whether it is 0.
                let (least, most) = self.moves.choices(index).unwrap_or(1..=1).into_inner();
                for amount in [least, most] {
                    terms.insert(self.semantics.target(&self.moves, index, amount, reading)?);
                }
            }
        }
        Ok(true)
    }

    /// Whether the process has this trace, with any times struck out.
    fn can_perform(&mut self, trace: &[Event]) -> Result<bool> {
        let observations: Vec<Observation> = trace.iter().map(|&event| (event, 1, None)).collect();
        let start = self.start(self.question.subject)?;
        Ok(self.follow(start, &observations, true, false)?.is_some_and(|terms| !terms.is_empty()))
    }

    fn start(&mut self, side: Side) -> Result<(TermId, Reading)> {
        let reading = Reading { compressions: Compressions::Ignored, ..side.reading };
        Ok((self.semantics.settle(side.term, reading)?, reading))
    }

    /// Also corrects a trace fault that is really due to a refusal earlier in the run.
    fn forbids(&mut self, specification: Side, comparison: Comparison, run: &Run, fault: &mut Fault) -> Result<bool> {
        let (start, timewise) = (self.start(specification)?, comparison.is_timewise());
        // The set may be too large to list.
        if let (&Term::Run(set) | &Term::Chaos(set), Fault::Trace { .. }, Some(last)) =
            (self.semantics.evaluator.term(start.0), &*fault, run.events().filter(|event| event.is_visible()).last())
        {
            return Ok(!self.semantics.evaluator.contains(set, last)?);
        }
        let mut observations = self.observations(comparison, run)?;
        let Some(terms) = self.follow(start, &observations, timewise, self.question.divergences)? else {
            return Ok(false);
        };
        let mut acceptances = Vec::new();
        for &term in &terms {
            acceptances.extend(self.acceptance(term, start.1)?);
        }
        let within = |offers: &[Event]| {
            acceptances.iter().filter(|needs| needs.iter().all(|event| offers.contains(event))).collect::<Vec<_>>()
        };
        Ok(match fault {
            Fault::Trace { .. } if terms.is_empty() && comparison.records_refusal_before(Event::TIME) => {
                observations.iter_mut().for_each(|(_, _, offers)| *offers = None);
                if self.follow(start, &observations, timewise, false)?.is_some_and(|terms| !terms.is_empty()) {
                    let offers = self.acceptance(run.state(run.steps.len() - 1), run.reading)?.unwrap_or_default();
                    *fault = Fault::RefusalTrace { offers, acceptances: Vec::new() };
                }
                true
            }
            Fault::Trace { .. } | Fault::RefusalTrace { .. } => terms.is_empty(),
            Fault::Refusal { offers, .. } | Fault::TimewiseRefusal { offers, .. } => within(offers).is_empty(),
            Fault::Revival { offers, event } => within(offers).iter().all(|acceptance| !acceptance.contains(event)),
            _ => self.question.divergences && matches!(fault, Fault::Divergence { .. }),
        })
    }

    /// All that `comparison` observes of `run`.
    fn observations(&mut self, comparison: Comparison, run: &Run) -> Result<Vec<Observation>> {
        let mut observations = Vec::new();
        for (index, step) in run.steps.iter().enumerate() {
            let event = step.action.event();
            if event.is_visible() || event == Event::TIME && !comparison.is_timewise() {
                let records = comparison.records_refusal_before(event);
                let offers = if records { self.acceptance(run.state(index), run.reading)? } else { None };
                observations.push((event, if let Action::Delay(units) = step.action { units } else { 1 }, offers));
            }
        }
        Ok(observations)
    }

    /// The terms that a process can be after `observations`. `None` if it diverges on the way, and `divergences` count.
    fn follow(
        &mut self,
        (start, reading): (TermId, Reading),
        observations: &[Observation],
        timewise: bool,
        divergences: bool,
    ) -> Result<Option<Terms>> {
        let mut steps =
            observations.iter().flat_map(|(event, count, offers)| (0..*count).map(move |_| (*event, offers)));
        let mut terms = Terms::from([start]);
        loop {
            let silent = self.close(&mut terms, reading, timewise)?;
            if divergences && silent.on_cycles(&silent.components()).contains(&true) {
                return Ok(None);
            }
            let Some((event, offers)) = steps.next().filter(|_| !terms.is_empty()) else { return Ok(Some(terms)) };
            for term in std::mem::take(&mut terms) {
                let refuses =
                    |needs: Vec<Event>| needs.iter().all(|event| offers.iter().any(|offers| offers.contains(event)));
                if offers.is_none() || self.acceptance(term, reading)?.is_some_and(refuses) {
                    terms.extend(self.after(term, reading, |other| other == event)?);
                }
            }
        }
    }

    /// Adds all that `terms` reach unobserved, and gives the graph of those steps.
    fn close(&mut self, terms: &mut Terms, reading: Reading, timewise: bool) -> Result<Lts> {
        let mut graph = Lts::default();
        while let Some(&term) = terms.get_index(graph.state_count()) {
            let targets = self.after(term, reading, |event| event == Event::TAU || timewise && event == Event::TIME)?;
            graph.push_state(
                &mut targets.into_iter().map(|target| Edge::tau(terms.insert_full(target).0 as u32)).collect(),
            );
        }
        Ok(graph)
    }

    fn after(&mut self, term: TermId, reading: Reading, wanted: impl Fn(Event) -> bool) -> Result<Vec<TermId>> {
        let mut targets = Vec::new();
        self.semantics.moves(term, reading, &mut self.moves)?;
        let counts_silently = wanted(Event::TAU) && wanted(Event::TIME);
        for (index, _) in self.moves.iter().filter(|(_, step)| wanted(step.event)) {
            let amounts = self.moves.choices(index).unwrap_or(1..=1);
            if amounts.end() - amounts.start() > LONG_DELAY
                || counts_silently && (LONG_DELAY..i64::MAX).contains(&self.moves.stride(index))
            {
                return Err(Error::Fuel);
            }
            for amount in amounts {
                targets.push(self.semantics.target(&self.moves, index, amount, reading)?);
            }
        }
        Ok(targets)
    }
}
