//! Looks among the zones of a search for the faults that a monitor cannot see.

use super::automaton::Automaton;
use super::loops::Loops;
use super::matrix::Bound;
use super::schedule::ZonePath;
use super::search::{ZoneGraph, ZoneStop};
use crate::engine::Evidence;
use crate::error::Error;
use crate::limits::Limits;
use crate::model::Expiries;
use crate::property::{Cycle, Goal, LtlMonitor, Problem, RunEnd, Tail, Violation};

/// How a search ends.
pub enum Ruling {
    Holds,
    Fails(Violation, ZonePath),
    /// The path ends with a move that the monitor forbids.
    Forbidden(ZonePath),
    NeedsExpirySteps,
}

pub struct Judge<'a> {
    pub problem: &'a Problem,
}

impl Judge<'_> {
    /// Judges the zones from node `first` on, and notes in `evidence` what a pass must report.
    pub fn zones<T: Bound>(
        &self,
        automaton: &Automaton,
        graph: &ZoneGraph<T>,
        first: u32,
        evidence: &mut Evidence,
    ) -> Result<Option<Ruling>, ZoneStop> {
        let exact = automaton.expiries == Expiries::Steps;
        for (node, state, zone) in graph.zones(automaton, first) {
            let fails = |fault, ending| Ok(Some(Ruling::Fails(fault, graph.path_to(node).ending_with(ending))));
            let stopped = automaton.stopped(state, zone);
            evidence.stopped_clock |= stopped.is_some();
            match (&self.problem.goal, automaton.stopwatch(state), stopped) {
                (Goal::DeadlockFree, ..) if automaton.is_terminated(state) => {
                    return fails(Violation::Termination, Vec::new());
                }
                (Goal::DeadlockFree, _, Some(ending)) if exact => return fails(Violation::Deadlock, ending),
                (Goal::DeadlockFree, ..) if exact && automaton.is_idle(state) => {
                    return fails(Violation::Deadlock, Vec::new());
                }
                (Goal::DeadlockFree, ..) if !exact && automaton.is_idle(state) => {
                    return Ok(Some(Ruling::NeedsExpirySteps));
                }
                (Goal::DeadlockFree | Goal::TimelockFree, ..) if !exact && automaton.may_stop(state) => {
                    return Ok(Some(Ruling::NeedsExpirySteps));
                }
                (Goal::Ltl(_), ..) if !automaton.may_end_in(state) => {}
                (Goal::Ltl(_), ..) if !exact => return Ok(Some(Ruling::NeedsExpirySteps)),
                (Goal::Ltl(_), ..) if automaton.is_terminated(state) => {
                    return fails(RunEnd::Termination.fault(), Vec::new());
                }
                (Goal::Ltl(_), _, Some(ending)) => return fails(RunEnd::Timelock.fault(), ending),
                (Goal::Ltl(_), ..)
                    if automaton.timing(state).may_wait_for_ever() && automaton.offered(state).next().is_none() =>
                {
                    return Ok(Some(Ruling::Fails(RunEnd::Loop.fault(), graph.path_to(node).staying())));
                }
                (&Goal::BoundedResponse { bound, .. }, Some(stopwatch), _) => {
                    let latency = Some(zone.most(stopwatch)).filter(|&most| most != T::INFINITE).map(T::into);
                    match (latency, bound) {
                        (None, _) if exact => {
                            return Ok(Some(Ruling::Fails(
                                Cycle::EndlessResponse.fault(),
                                graph.path_to(node).staying(),
                            )));
                        }
                        (_, Some(bound)) if latency.is_none_or(|latency| latency > bound.into()) => {
                            let ending = vec![(stopwatch, i128::from(bound) + 1, None)];
                            return fails(Violation::LateResponse { trigger: 0, bound }, ending);
                        }
                        (None, _) => return Ok(Some(Ruling::NeedsExpirySteps)),
                        (Some(latency), _) => {
                            let latency = i64::try_from(latency).map_err(|_| Error::time_overflow())?;
                            evidence.worst_latency = evidence.worst_latency.max(Some(latency));
                        }
                    }
                    let (monitor, mut moves) = (&automaton.monitor, automaton.moves(state).iter());
                    evidence.overlapping_triggers = evidence.overlapping_triggers
                        || moves.any(|step| {
                            monitor.asks(step.event) && !monitor.answers(step.event) && automaton.allows(zone, step)
                        });
                    if !exact && (automaton.may_stop(state) || automaton.is_terminated(state)) {
                        return Ok(Some(Ruling::NeedsExpirySteps));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn loops<T: Bound>(
        &self,
        automaton: &Automaton,
        graph: &ZoneGraph<T>,
        limits: &Limits,
        evidence: &mut Evidence,
    ) -> Result<Option<Ruling>, ZoneStop> {
        let Some(cycle) = self.problem.cycle() else { return Ok(None) };
        let loops = Loops { automaton, graph, cycle, limits };
        if let Some(monitor) = automaton.monitor.ltl() {
            return breach(Loops { cycle: Cycle::Timelock, ..loops }, monitor, evidence);
        }
        // A search that ends has found the worst latency.
        if cycle == Cycle::NoResponse && !graph.is_finished() && loops.seems_put_off() {
            if automaton.expiries == Expiries::Folded {
                return Ok(Some(Ruling::NeedsExpirySteps));
            }
            if let Some(path) = loops.endless_response()? {
                return Ok(Some(Ruling::Fails(Cycle::EndlessResponse.fault(), path)));
            }
        }
        let (path, needs_steps) = match (cycle, automaton.expiries) {
            (Cycle::Timelock | Cycle::NoResponse, Expiries::Folded) => (None, loops.may_loop_at_once()?),
            (Cycle::Timelock | Cycle::NoResponse, Expiries::Steps) => (loops.trap(|_| true)?, false),
            (Cycle::Silence, Expiries::Folded) => (loops.loop_at_once()?, loops.silent_cycles()?.contains(&true)),
            (Cycle::Silence, Expiries::Steps) => (loops.silence()?, false),
            (Cycle::Refusal, Expiries::Folded) => (None, loops.may_refuse()?),
            (Cycle::Refusal, Expiries::Steps) => (loops.refusal()?, false),
            (Cycle::Divergence | Cycle::Zeno, _) => (loops.loop_at_once()?, false),
            (Cycle::EndlessResponse | Cycle::Ltl, _) => unreachable!("it is sought beside a trap"),
        };
        Ok(path.map(|path| Ruling::Fails(cycle.fault(), path)).or(needs_steps.then_some(Ruling::NeedsExpirySteps)))
    }
}

/// A run that breaks a formula. Where expiries are guards, only a formula that no loop can break is decided, and
/// only if no loop can hold time up.
fn breach<T: Bound>(
    loops: Loops<T>,
    monitor: &LtlMonitor,
    evidence: &mut Evidence,
) -> Result<Option<Ruling>, ZoneStop> {
    let tails = [Tail::Silent, Tail::Eventful];
    if loops.automaton.expiries == Expiries::Folded {
        let may_loop = tails.into_iter().flat_map(|tail| monitor.parts(tail)).any(|part| part.is_some());
        return Ok((may_loop || loops.may_loop_at_once()?).then_some(Ruling::NeedsExpirySteps));
    }
    evidence.stopped_clock = evidence.stopped_clock || loops.trap(|_| true)?.is_some();
    if evidence.stopped_clock
        && let Some(path) = loops.trap(|state| loops.automaton.may_end_in(state))?
    {
        return Ok(Some(Ruling::Fails(RunEnd::Timelock.fault(), path)));
    }
    let path = tails.into_iter().find_map(|tail| loops.fair_run(monitor, tail).transpose()).transpose()?;
    Ok(path.map(|path| Ruling::Fails(RunEnd::Loop.fault(), path)))
}

/// After a whole search for a trace, the first zone that got furthest along it.
pub fn missing_event<T: Bound>(automaton: &Automaton, graph: &ZoneGraph<T>) -> Option<Ruling> {
    automaton.monitor.missing_event(0)?;
    let (furthest, node) = graph
        .zones(automaton, 0)
        .map(|(node, state, _)| (std::cmp::Reverse(automaton.monitor_state(state)), node))
        .min()?;
    Some(Ruling::Fails(automaton.monitor.missing_event(furthest.0)?, graph.path_to(node)))
}
