//! Looks among the zones of a search for the faults that a monitor cannot see.

use crate::check::question::{Goal, Question};
use crate::check::witness::Finding;
use crate::event::Event;
use crate::limits::Limits;
use crate::zone::{self, Automaton, Bound, Expiries, Halt, Path, Search};

/// How a search ends.
pub enum End {
    Flawed(Flaw, Path),
    Sound(Finding),
    /// It needs expiries as steps.
    Doubtful,
}

#[derive(Clone, Copy)]
pub enum Flaw {
    Trace,
    MissingEvent(Event),
    Deadlock,
    Termination,
    /// A divergence, or else a silence.
    Loop,
    Trap,
    LateResponse,
}

pub struct Judge<'a> {
    pub question: &'a Question,
    pub expiries: Expiries,
}

impl Judge<'_> {
    /// Judges the zones from node `first` on, and notes in `finding` what a pass must report.
    pub fn zones<T: Bound>(
        &self,
        automaton: &Automaton,
        search: &Search<T>,
        first: u32,
        finding: &mut Finding,
    ) -> Option<End> {
        let exact = self.expiries == Expiries::Steps;
        for (node, state, zone) in search.zones(automaton, first) {
            let flawed = |flaw, ending| Some(End::Flawed(flaw, search.path_to(node).ending_with(ending)));
            let stopped = automaton.stopped(state, zone);
            finding.stopped_clock |= stopped.is_some();
            match (&self.question.goal, automaton.stopwatch(state), stopped) {
                (Goal::DeadlockFree, ..) if automaton.is_terminated(state) => {
                    return flawed(Flaw::Termination, Vec::new());
                }
                (Goal::DeadlockFree, _, Some(ending)) if exact => return flawed(Flaw::Deadlock, ending),
                (Goal::DeadlockFree, ..) if exact && automaton.is_idle(state) => {
                    return flawed(Flaw::Deadlock, Vec::new());
                }
                (Goal::DeadlockFree, ..) if !exact && automaton.is_idle(state) => return Some(End::Doubtful),
                (Goal::DeadlockFree | Goal::TimelockFree, ..) if !exact && automaton.may_stop(state) => {
                    return Some(End::Doubtful);
                }
                (&Goal::BoundedResponse { bound, .. }, Some(stopwatch), _) => {
                    let Some(latency) = i64::try_from(zone.most(stopwatch).into())
                        .ok()
                        .filter(|&latency| latency <= bound && zone.most(stopwatch) != T::INFINITE)
                    else {
                        return flawed(Flaw::LateResponse, vec![(stopwatch, bound.saturating_add(1), None)]);
                    };
                    finding.worst_latency = finding.worst_latency.max(Some(latency));
                    if !exact && (automaton.may_stop(state) || automaton.is_terminated(state)) {
                        return Some(End::Doubtful);
                    }
                }
                _ => {}
            }
        }
        None
    }

    pub fn loops<T: Bound>(
        &self,
        automaton: &Automaton,
        search: &Search<T>,
        limits: &Limits,
    ) -> Result<Option<End>, Halt> {
        let watched = |state| match self.question.goal {
            Goal::TimelockFree => !automaton.is_terminated(state),
            _ => automaton.stopwatch(state).is_some(),
        };
        let divergence = || zone::divergence(automaton, search).map(|path| End::Flawed(Flaw::Loop, path));
        Ok(match (&self.question.goal, self.expiries) {
            (Goal::TimelockFree | Goal::BoundedResponse { .. }, Expiries::Folded) => {
                zone::may_loop_at_once(automaton, watched).then_some(End::Doubtful)
            }
            (Goal::TimelockFree | Goal::BoundedResponse { .. }, Expiries::Steps) => {
                zone::trapped(automaton, search, watched, limits)?.map(|path| End::Flawed(Flaw::Trap, path))
            }
            (Goal::DeadlockFree, Expiries::Folded) if self.question.divergences => {
                divergence().or_else(|| zone::may_fall_silent(automaton).then_some(End::Doubtful))
            }
            (Goal::DeadlockFree, Expiries::Steps) if self.question.divergences => {
                zone::silence(automaton, search, limits)?.map(|path| End::Flawed(Flaw::Loop, path))
            }
            (Goal::DivergenceFree, _) => divergence(),
            _ => None,
        })
    }

    /// After a whole search for a trace, the first zone that got furthest along it.
    pub fn missing_event<T: Bound>(&self, automaton: &Automaton, search: &Search<T>) -> Option<End> {
        let Goal::HasTrace { trace, .. } = &self.question.goal else { return None };
        let progress =
            search.zones(automaton, 0).map(|(node, state, _)| (std::cmp::Reverse(automaton.observed(state)), node));
        let (furthest, node) = progress.min()?;
        Some(End::Flawed(Flaw::MissingEvent(trace[furthest.0 as usize]), search.path_to(node)))
    }
}
