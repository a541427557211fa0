//! Confirms on the term semantics that a run has the fault which an engine claims for it.
//!
//! The run's steps were checked as they were replayed. Here its end is, and the specification is
//! followed along it as a plain set of terms, with no machine and no normal form. A disagreement
//! is a bug of ours, so it panics: no verdict is better than a wrong one.

use super::discrete::visible;
use super::question::{Comparison, Goal, Question};
use super::{Fault, Witness};
use crate::eval::{Error, Result, TermId};
use crate::event::Event;
use crate::process::{Action, Moves, Reading, Run, Semantics, Terms};

/// A specification whose sets of terms cost more than this to follow is left to the normaliser.
const FUEL: u64 = 1 << 20;

pub fn confirm(semantics: &mut Semantics, question: &Question, mut run: Run, mut fault: Fault) -> Result<Witness> {
    let mut judge = Judge { semantics, moves: Moves::default() };
    if fault == Fault::Deadlock {
        judge.run_down_timers(&mut run)?;
    }
    assert!(judge.ends_as_claimed(&run, &fault)?, "the process does not end as the search claims: {fault:?}");
    let (mut specification, mut timewise) = (None, false);
    if let Goal::Refinement(side, comparison) = question.goal {
        let start = (judge.semantics.settle(side.term, side.reading)?, side.reading);
        (specification, timewise) = (Some(start), comparison.is_timewise());
        judge.semantics.evaluator.set_fuel(Some(FUEL));
        let forbids = judge.specification_forbids(start, comparison, &run, &mut fault);
        judge.semantics.evaluator.set_fuel(None);
        match forbids {
            Err(Error::Fuel | Error::Script(_) | Error::Imprecise { .. }) => {}
            forbids => assert!(forbids?, "the specification allows the counterexample: {fault:?}"),
        }
    }
    Ok(Witness { run, fault, subject: question.subject.written, specification, timewise })
}

struct Judge<'a> {
    semantics: &'a mut Semantics,
    moves: Moves,
}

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

    fn ends_as_claimed(&mut self, run: &Run, fault: &Fault) -> Result<bool> {
        let repeats = |start: usize, allowed: fn(Event) -> bool| {
            let steps = &run.steps[start..];
            !steps.is_empty() && run.state(start) == run.end() && steps.iter().all(|step| allowed(step.action.event()))
        };
        Ok(match fault {
            Fault::Deadlock => self.acceptance(run.end(), run.reading)?.is_some_and(|offers| offers.is_empty()),
            Fault::Termination => run.end() == TermId::TERMINATED,
            Fault::Refusal { offers, .. }
            | Fault::Revival { offers, .. }
            | Fault::Nondeterminism { offers, .. }
            | Fault::RefusedEvent { offers, .. } => {
                self.acceptance(run.end(), run.reading)? == Some(visible(offers.iter().copied()))
            }
            Fault::Divergence { start } => repeats(*start, |event| event == Event::TAU),
            Fault::Zeno { start } => repeats(*start, |event| event != Event::TIME),
            Fault::Silence { start } => {
                repeats(*start, |event| !event.is_visible()) && self.offers_over(run, *start)?.is_empty()
            }
            Fault::TimewiseRefusal { start, offers, .. } => {
                repeats(*start, |event| !event.is_visible())
                    && self.offers_over(run, *start)? == visible(offers.iter().copied())
            }
            Fault::Timelock | Fault::NoResponse { .. } => {
                self.semantics.moves(run.end(), run.reading, &mut self.moves)?;
                self.moves.iter().all(|(_, step)| step.event != Event::TIME)
            }
            Fault::LateResponse { trigger, bound } => {
                let delays = run.steps[*trigger..]
                    .iter()
                    .map(|step| if let Action::Delay(units) = step.action { units } else { 0 });
                delays.fold(0, i64::saturating_add) > *bound
            }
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

    /// Also corrects a trace fault that is really due to a refusal earlier in the run.
    fn specification_forbids(
        &mut self,
        start: (TermId, Reading),
        comparison: Comparison,
        run: &Run,
        fault: &mut Fault,
    ) -> Result<bool> {
        let terms = self.follow(start, comparison, run)?;
        let mut acceptances = Vec::new();
        for &term in &terms {
            acceptances.extend(self.acceptance(term, start.1)?);
        }
        let within = |offers: &[Event]| {
            acceptances.iter().filter(|needs| needs.iter().all(|event| offers.contains(event))).collect::<Vec<_>>()
        };
        Ok(match fault {
            Fault::Trace { .. } if comparison.records_refusal_before(Event::TIME) => {
                if !self.follow(start, Comparison::Traces, run)?.is_empty() {
                    let offers = self.acceptance(run.state(run.steps.len() - 1), run.reading)?.unwrap_or_default();
                    *fault = Fault::RefusalTrace { offers, acceptances: Vec::new() };
                }
                terms.is_empty()
            }
            Fault::Trace { .. } | Fault::RefusalTrace { .. } => terms.is_empty(),
            Fault::Refusal { offers, .. } | Fault::TimewiseRefusal { offers, .. } => within(offers).is_empty(),
            Fault::Revival { offers, event } => within(offers).iter().all(|acceptance| !acceptance.contains(event)),
            _ => true,
        })
    }

    /// The terms that the specification can be after all that `comparison` observes of `run`.
    fn follow(&mut self, (start, reading): (TermId, Reading), comparison: Comparison, run: &Run) -> Result<Terms> {
        let is_silent = |event| event == Event::TAU || event == Event::TIME && comparison.is_timewise();
        let mut terms = self.semantics.close(Terms::from([start]), reading, &mut self.moves, is_silent)?;
        for (index, step) in run.steps.iter().enumerate().filter(|(_, step)| !is_silent(step.action.event())) {
            let event = step.action.event();
            let offers = if comparison.records_refusal_before(event) {
                self.acceptance(run.state(index), run.reading)?
            } else {
                None
            };
            for _ in 0..if let Action::Delay(units) = step.action { units } else { 1 } {
                let mut next = Terms::new();
                for term in terms {
                    let refuses = |needs: Vec<Event>| {
                        needs.iter().all(|event| offers.iter().any(|offers| offers.contains(event)))
                    };
                    if offers.is_none() || self.acceptance(term, reading)?.is_some_and(refuses) {
                        next.extend(self.semantics.after(term, reading, &mut self.moves, |other| other == event)?);
                    }
                }
                terms = self.semantics.close(next, reading, &mut self.moves, is_silent)?;
            }
        }
        Ok(terms)
    }
}
