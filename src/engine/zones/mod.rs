//! The zone engine: timed processes as timed automata, at a cost that does not depend on their delays.
//!
//! Time stops at *deadlines*, which follow from the moves that are urgent. Every bound is a closed whole number, so a
//! zone is taken to be just its integer points, and the engine decides exactly what the explicit one does.
//! `docs/zones.md` gives the arguments.
//!
//! The first search folds expiries into guards. That decides whatever is about reachability, and it usually shows too
//! that nothing can be stuck. Only where it leaves a doubt is there a second search, with expiries as steps, which is
//! exact but can be far larger. A refinement that compares times has a search of its own.

mod automaton;
mod bucket;
mod describe;
mod endless;
mod judge;
mod language;
pub(super) mod lazy;
mod liveness;
mod loops;
mod matrix;
mod priority;
pub(super) mod reachable;
mod refinement;
mod refusals;
mod response;
mod schedule;
mod search;
mod state_zones;
mod symmetry;
pub(super) mod tour;

use self::automaton::Automaton;
use self::judge::{Judge, Ruling};
use self::language::{Language, SpecificationGraph};
use self::matrix::Bound;
use self::refinement::RefinementSearch;
use self::schedule::ZonePath;
use self::search::{ZoneGraph, ZoneStop};
use self::symmetry::EdgeLifter;
use super::{
    Answer, Assessment, Description, Engine, Evidence, LOOP_SEARCH_FACTOR, Phase, Refutation, Search, Statistics,
    Suitability, Task, unreduced,
};
use crate::compile::{Expander, ModelSource, Style};
use crate::error::{Error, Result};
use crate::limits::Limit;
use crate::model::{Expiries, Model};
use crate::property::{Comparison, Flaw, Goal, Monitor, Problem, Violation, visible};

/// With delays this short a zone is hardly more than one state.
const SHORT_DELAY: i64 = 2;
/// A script that counts tocks spells its choices of delay out, and relies on compressions, which zones cannot use.
const FEW_TOCKS: i64 = 5;
/// A transition between zones costs about as much as this many between explicit states.
const TRANSITION_COST: u64 = 16;
/// With many clocks, this many entries of its matrix cost one more.
const ENTRIES_PER_TRANSITION: u64 = 4;

const UNTIMED: &str = "no process in it is timed";
const COUNTS_TOCKS: &str = "it reads `tock` as an event, which can be refused like any other";

pub struct Zones;

impl Engine for Zones {
    fn description(&self) -> Description {
        Description {
            transition_cost: TRANSITION_COST,
            uses_disk: false,
            name: "zones",
            title: "the zone engine",
            instead: "`--engine discrete` counts time in whole units instead",
            unit: "zone",
            summary: "Sets of clock values, at a cost that does not depend on the size of the delays",
        }
    }

    /// It compiles the leaves, which is cheap, and looks at the longest delay of each.
    fn assess<'a>(&self, task: Task<'a>, expander: &mut Expander) -> Result<Assessment<'a>> {
        let (problem, thresholds) = (task.problem, expander.thresholds());
        if !problem.subject.timed && !matches!(problem.goal, Goal::Refinement(_, Comparison::Traces)) {
            return Ok(Assessment::Declines(
                if problem.subject.style == Style::Tock { COUNTS_TOCKS } else { UNTIMED }.into(),
            ));
        }
        let expiries = if problem.subject.context.has_fairness { Expiries::Steps } else { Expiries::Folded };
        let (subject, specification) = compile(problem, expander, expiries)?;
        let mut delays: Vec<i64> =
            [&subject].into_iter().chain(&specification).flat_map(|(model, _)| longest_delays(model)).collect();
        // The explicit engine counts the time for which a response is pending, as it does a delay.
        if let Goal::BoundedResponse { bound: Some(bound), .. } = problem.goal {
            delays.push(bound);
        }
        // A leaf that is too large to have been expanded may have any delay. Scripts that count tocks seldom do.
        let counts_tocks = problem.subject.style == Style::Tock;
        let is_open = subject.0.network.leaves.iter().any(|leaf| !leaf.table.is_closed());
        let are_long = delays.iter().any(|&delay| delay >= thresholds.long_delay) || is_open && !counts_tocks;
        let values = delays.iter().fold(1, |values: i64, delay| values.saturating_mul(delay.saturating_add(1)));
        let are_many = values >= thresholds.timer_values
            && delays.iter().any(|&delay| delay > if counts_tocks { FEW_TOCKS } else { SHORT_DELAY });
        let attempt = Attempt { task, expiries, may_search_twice: are_long || task.is_forced };
        let suitability = match are_long || are_many {
            true if specification.is_some() => Suitability::Likely,
            true => Suitability::Good,
            false => Suitability::Poor,
        };
        Ok(Assessment::Takes(suitability, Box::new(Compiled { attempt, subject, specification })))
    }
}

type ClockedModel = (Model, ModelSource);

/// Whether the times of the subject's events are compared with those of a specification.
fn compares_times(problem: &Problem, expander: &mut Expander) -> Result<bool> {
    Ok(match problem.goal {
        Goal::Refinement(_, comparison) if problem.subject.timed => !comparison.is_timewise(),
        // With its tocks hidden, a tock-style process has its timewise traces.
        Goal::Refinement(..) => !expander.hides_tocks(problem.subject)?,
        _ => false,
    })
}

/// The subject, and the specification if that has clocks too.
fn compile(
    problem: &Problem,
    expander: &mut Expander,
    expiries: Expiries,
) -> Result<(ClockedModel, Option<ClockedModel>)> {
    let subject = problem.subject;
    match problem.goal {
        Goal::Refinement(side, _) if compares_times(problem, expander)? => {
            if !subject.timed && (side.tock != subject.tock || expander.hides_tocks(side)?) {
                return Err(Error::Unsupported("its two sides do not show the same `tock`".into()));
            }
            let [subject, side] = [subject, side].map(|side| expander.clocked_model(side, Expiries::Steps, None));
            Ok((subject?, Some(side?)))
        }
        Goal::Refinement(side, _) if side.style == Style::Timed => Ok((
            expander.clocked_model(subject, expiries, None)?,
            Some(expander.clocked_model(side, Expiries::Folded, None)?),
        )),
        Goal::BoundedResponse { responses, .. } => {
            Ok((expander.clocked_model(subject, expiries, Some(responses))?, None))
        }
        _ => Ok((expander.clocked_model(subject, expiries, None)?, None)),
    }
}

fn longest_delays(model: &Model) -> impl Iterator<Item = i64> {
    model.clocks.iter().map(|rows| {
        let timers = rows.iter().flat_map(|row| &row.clocks).map(|clock| clock.timer);
        timers.filter(|timer| !timer.is_endless()).map(|timer| timer.latest).max().unwrap_or(0)
    })
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the zones of the search".into())
}

#[derive(Clone, Copy)]
struct Attempt<'a> {
    task: Task<'a>,
    expiries: Expiries,
    /// Whether to search again with expiries as steps if that is needed. With short delays the explicit engine is faster.
    may_search_twice: bool,
}

struct Compiled<'a> {
    attempt: Attempt<'a>,
    subject: ClockedModel,
    specification: Option<ClockedModel>,
}

impl<'a> Search<'a> for Compiled<'a> {
    fn run(self: Box<Self>, expander: &mut Expander, statistics: &mut Statistics, _: u64) -> Result<Answer<'a>> {
        let attempt = self.attempt;
        self.start(expander, *statistics).or_else(|error| attempt.recover(expander, error))
    }
}

impl<'a> Compiled<'a> {
    fn start(self, expander: &mut Expander, before: Statistics) -> Result<Answer<'a>> {
        let Compiled { attempt, subject, mut specification } = self;
        if compares_times(attempt.task.problem, expander)?
            && let Some(specification) = specification.take()
        {
            return RefinementSearch::start(attempt, expander, [subject, specification]);
        }
        let monitor = Monitor::new(attempt.task.problem, expander, |expander, side| match specification {
            Some(clocked) => Ok(SpecificationGraph::Zones(Box::new(Language::new(expander, clocked)?))),
            None => Ok(SpecificationGraph::States(Box::new(expander.explorer(side)?))),
        })?;
        if monitor.has_succeeded(0) {
            return Ok(Answer::Holds(attempt.evidence()));
        }
        let automaton = Automaton::undescribed(expander, subject, monitor, symmetry::reduction(attempt.task, expander));
        attempt.search(automaton, expander, before)
    }
}

impl<'a> Attempt<'a> {
    fn evidence(&self) -> Evidence {
        let notes = self.task.problem.reduce.then(|| unreduced("it is not sound with time")).into_iter().collect();
        Evidence { notes, ..Evidence::bare() }
    }

    /// Searches an automaton of which nothing has been described.
    fn search(self, mut automaton: Automaton, expander: &mut Expander, before: Statistics) -> Result<Answer<'a>> {
        if automaton.symmetry.is_due(0) {
            automaton.with_symmetry(expander, |symmetry, system| symmetry.look(system, 0))?;
        }
        automaton.symmetry.announce(expander);
        match automaton.describe(expander, &[0], self.task.threads) {
            Err(_) if automaton.symmetry.has_failed() => self.search_afresh(automaton, expander),
            described => described.and_then(|()| Running::<i16>::start(self, automaton, expander, before)),
        }
    }

    /// Starts again, since a symmetry has been found or has failed.
    fn search_afresh(
        self,
        Automaton { machine, source, monitor, symmetry, .. }: Automaton,
        expander: &mut Expander,
    ) -> Result<Answer<'a>> {
        let automaton = Automaton::undescribed(expander, (machine.model, source), monitor, symmetry.afresh());
        self.search(automaton, expander, Statistics::default()).or_else(|error| self.recover(expander, error))
    }

    fn restart(self, expander: &mut Expander) -> Result<Answer<'a>> {
        let (subject, specification) = compile(self.task.problem, expander, self.expiries)?;
        Ok(Answer::Restart(Box::new(Compiled { attempt: self, subject, specification })))
    }

    /// Starts again if the error only shows one more constant with which the `u` of a timed prefix is compared.
    fn recover(self, expander: &mut Expander, error: Error) -> Result<Answer<'a>> {
        match error {
            Error::Imprecise { prefix, needs } if expander.split_elapsed(prefix, needs)? => self.restart(expander),
            error => Err(error),
        }
    }
}

struct Running<'a, T> {
    attempt: Attempt<'a>,
    automaton: Automaton,
    graph: ZoneGraph<T>,
    evidence: Evidence,
    /// How many zones have been judged, and at how many loops are next sought.
    judged: u32,
    next_loop_search: u64,
    /// Those of earlier searches.
    before: Statistics,
}

impl<'a, T: Bound> Running<'a, T> {
    /// Starts with entries of this type, or of the first wider one that holds the constants.
    fn start(
        attempt: Attempt<'a>,
        automaton: Automaton,
        expander: &mut Expander,
        before: Statistics,
    ) -> Result<Answer<'a>> {
        if !T::has_room_for(automaton.largest) {
            return Running::<T::Wider>::start(attempt, automaton, expander, before);
        }
        let graph = ZoneGraph::<T>::new(&automaton, attempt.task, expander.thresholds());
        let next_loop_search = expander.thresholds().loop_search_states;
        Ok(Answer::Restart(Box::new(Running {
            attempt,
            automaton,
            graph,
            evidence: attempt.evidence(),
            judged: 0,
            next_loop_search,
            before,
        })))
    }

    /// In explicit transitions, allowing for the size of the latest matrix.
    fn weighted_work(&self) -> u64 {
        let entries = self.graph.zones(&self.automaton, 0).next_back().map_or(0, |(.., zone)| zone.entries.len());
        self.graph.transitions * (TRANSITION_COST + entries as u64 / ENTRIES_PER_TRANSITION)
    }

    /// Expands one batch of zones, and judges what has been found.
    fn step(
        &mut self,
        expander: &mut Expander,
        statistics: &mut Statistics,
    ) -> std::result::Result<Option<Ruling>, ZoneStop> {
        let (task, graph) = (self.attempt.task, &mut self.graph);
        let judge = Judge { problem: task.problem };
        let ruling = judge.zones(
            &self.automaton,
            graph,
            std::mem::replace(&mut self.judged, graph.node_count()),
            &mut self.evidence,
        )?;
        if ruling.is_some() {
            return Ok(ruling);
        }
        if graph.is_finished() {
            let ruling = judge.loops(&self.automaton, graph, expander.limits(), &mut self.evidence)?;
            return Ok(ruling.or_else(|| judge::missing_event(&self.automaton, graph)).or(Some(Ruling::Holds)));
        }
        let ruling = graph.step(expander, &mut self.automaton, task.threads);
        let (states, transitions) = (self.before.states + graph.visited, self.before.transitions + graph.transitions);
        *statistics = Statistics { states, transitions, depth: graph.depth.into() };
        task.progress.set(Phase::Searching, *statistics);
        if !matches!(ruling, Ok(None)) || u64::from(self.judged) < self.next_loop_search || graph.is_finished() {
            return ruling;
        }
        self.next_loop_search = u64::from(self.judged) * LOOP_SEARCH_FACTOR;
        judge.loops(&self.automaton, graph, expander.limits(), &mut self.evidence)
    }

    fn refute(self, expander: &mut Expander, fault: Result<Violation>, path: &ZonePath) -> Answer<'a> {
        let path = fault.and_then(|mut fault| {
            let (automaton, lasso) = (&self.automaton, schedule::lasso(&self.automaton, path, expander.limits())?);
            if let Violation::TimewiseRefusal(refusal) = &mut fault {
                refusal.offers =
                    visible(schedule::delaying_states(path, &lasso).flat_map(|state| automaton.offered(state)));
                refusal.acceptances = automaton.acceptances(path.cycle[0].state).to_vec();
            }
            Ok((lasso, fault))
        });
        let Automaton { machine, source, monitor, .. } = self.automaton;
        let language = match &monitor {
            Monitor::Refinement(normaliser, _) if matches!(normaliser.specification, SpecificationGraph::Zones(_)) => {
                Some(normaliser.known_rows())
            }
            _ => None,
        };
        Answer::Fails(Box::new(Refutation {
            problem: self.attempt.task.problem.clone(),
            path,
            model: machine.model,
            source,
            language,
            notes: self.evidence.notes,
        }))
    }
}

impl<'a, T: Bound> Search<'a> for Running<'a, T> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        while statistics.transitions * TRANSITION_COST <= budget {
            let work = self.weighted_work();
            if self.automaton.symmetry.is_due(work)
                && self.automaton.look_for_symmetry(expander, work, self.graph.visited)?
            {
                return self.attempt.search_afresh(self.automaton, expander);
            }
            let ruling = self.step(expander, statistics);
            if matches!(ruling, Ok(Some(_))) {
                self.automaton.with_symmetry(expander, |symmetry, system| symmetry.confirm(system))?;
                self.evidence.notes.extend(self.automaton.symmetry.note(expander));
            }
            return match ruling {
                _ if self.automaton.symmetry.has_failed() => self.attempt.search_afresh(self.automaton, expander),
                Ok(None) => continue,
                Ok(Some(Ruling::Holds)) => Ok(Answer::Holds(self.evidence)),
                Ok(Some(Ruling::Fails(fault, path))) => Ok(self.refute(expander, Ok(fault), &path)),
                Ok(Some(Ruling::Forbidden(path))) => {
                    let (mut lifter, mut before) =
                        (EdgeLifter::new(&self.automaton), path.edges.iter().rev().skip(1).rev());
                    let followed = before.try_for_each(|&edge| lifter.follow(edge, 0).map(drop));
                    let at = lifter.monitor_state();
                    let fault = followed.and_then(|()| self.automaton.monitor.fault(expander, Flaw::Trace(0), at, &[]));
                    Ok(self.refute(expander, fault, &path))
                }
                Ok(Some(Ruling::NeedsExpirySteps)) if self.attempt.may_search_twice => {
                    Attempt { expiries: Expiries::Steps, ..self.attempt }.restart(expander)
                }
                Ok(Some(Ruling::NeedsExpirySteps)) => {
                    Ok(Answer::Declined("its delays are too short for exact zones to pay".into()))
                }
                Err(ZoneStop::Outgrown) if size_of::<T>() == size_of::<T::Wider>() => Err(Error::time_overflow()),
                Err(ZoneStop::Outgrown) => {
                    Running::<T::Wider>::start(self.attempt, self.automaton, expander, *statistics)
                }
                Err(ZoneStop::Error(error)) => self.attempt.recover(expander, error),
            };
        }
        Ok(Answer::OutOfBudget(self))
    }
}
