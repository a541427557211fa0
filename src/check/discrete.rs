//! The discrete engine: answers a question by searching explicit states, with time in whole units.

use super::depth_first::{self, Discovery, Scout};
use super::loops::{Lasso, Loop};
use super::normaliser::{Node, Normaliser};
use super::observer::{Classes, Flaw, Observer};
use super::product::Product;
use super::question::{Comparison, Goal, Question, Side};
use super::search::{Path, Search, Step};
use super::witness::{Finding, pending_since};
use super::{Fault, Options, Statistics};
use crate::eval::{Result, Term};
use crate::event::Event;
use crate::machine::{Fixed, Preserve, Replay, Successors, Width, build_network};
use crate::process::{Run, Semantics};

/// Loops are also looked for in mid-search, or an infinite process could never be found to diverge:
/// each time that the search has grown by this factor.
const CHECKPOINT_FACTOR: u64 = 16;
/// A finite process is sure to be examined at the end, so it is spared the checkpoints that would cost much.
const LAST_FINITE_CHECKPOINT: u64 = 1 << 14;
/// A search that has over this many states, and has used half of a limit, sends scouts ahead to this depth.
const SCOUT_STATES: u64 = 1 << 16;
const SCOUT_DEPTH: usize = 2000;
/// The events of a larger set are not listed in a counterexample.
pub const LISTABLE: usize = 1 << 12;

/// `statistics` is kept up to date even if the search ends in an error.
pub fn answer(
    semantics: &mut Semantics,
    question: &Question,
    options: &Options,
    statistics: &mut Statistics,
) -> Result<Finding> {
    let term = semantics.settle(question.subject.term, question.subject.reading)?;
    let network = build_network(semantics, term, question.subject.reading)?;
    // Most deterministic processes are plainly so, and that is found far faster than their normal form.
    if matches!(question.goal, Goal::Deterministic) && !question.reduce {
        let product = Product::new(semantics, network.clone(), Observer::Branching)?;
        let plain = &Question { divergences: false, ..question.clone() };
        let finding = search(semantics, plain, options, statistics, product)?;
        if !finding.branches {
            return Ok(finding);
        }
    }
    let observer = observer(semantics, question)?;
    let product = Product::new(semantics, network, observer)?;
    search(semantics, question, options, statistics, product)
}

fn search(
    semantics: &mut Semantics,
    question: &Question,
    options: &Options,
    statistics: &mut Statistics,
    mut product: Product,
) -> Result<Finding> {
    let only_deadlocks = question.reduce
        && matches!(question.goal, Goal::DeadlockFree)
        && loop_of(question).is_none_or(|kind| kind.is_ruled_out(&product));
    loop {
        let preserve = if only_deadlocks { Preserve::Deadlocks } else { Preserve::Behaviour };
        let reduction = question.reduce.then(|| product.machine.reduction(preserve)).transpose();
        let unreduced = reduction.as_ref().err().copied();
        product.reduction = reduction.unwrap_or(None);
        let reduced = product.reduction.is_some();
        let mut engine = Discrete { semantics, question, options, statistics, product: &mut product };
        let finding = match engine.product.machine.layout.words {
            _ if reduced && only_deadlocks => engine.search_depth_first(None),
            1 => engine.search(Fixed::<1>),
            2 => engine.search(Fixed::<2>),
            3 => engine.search(Fixed::<3>),
            words => engine.search(words),
        };
        if let Some(finding) = finding? {
            product.retire(semantics);
            return Ok(Finding { reduced, unreduced, ..finding });
        }
        product = product.widen(semantics)?;
    }
}

fn observer(semantics: &mut Semantics, question: &Question) -> Result<Observer> {
    Ok(match question.goal {
        Goal::Refinement(specification, comparison) => {
            refinement(semantics, specification, comparison, question.divergences)?
        }
        Goal::Deterministic => refinement(semantics, question.subject, Comparison::Determinism, false)?,
        Goal::DeadlockFree => Observer::Deadlock,
        Goal::DivergenceFree | Goal::TimelockFree | Goal::ZenoFree => Observer::Idle,
        Goal::HasTrace { ref trace, refusals } => Observer::Trace { trace: trace.clone(), refusals },
        Goal::BoundedResponse { triggers, responses, bound } => {
            Observer::Response { classes: Classes::new(vec![triggers, responses]), bound }
        }
    })
}

fn refinement(semantics: &mut Semantics, side: Side, comparison: Comparison, divergences: bool) -> Result<Observer> {
    let term = semantics.settle(side.term, side.reading)?;
    Ok(match (semantics.evaluator.term(term), comparison) {
        (&Term::Run(set) | &Term::Chaos(set), Comparison::Traces | Comparison::TimewiseTraces)
        | (&Term::Chaos(set), Comparison::Failures) => Observer::Confined(Classes::new(vec![set])),
        _ => Observer::Refinement(
            Box::new(Normaliser::new(semantics, term, side.reading, comparison, divergences)?),
            comparison,
        ),
    })
}

fn loop_of(question: &Question) -> Option<Loop> {
    match question.goal {
        Goal::Refinement(_, Comparison::TimewiseFailures) => Some(Loop::Refusal),
        Goal::DeadlockFree if question.timed && question.divergences => Some(Loop::Silence),
        Goal::TimelockFree => Some(Loop::Timelock),
        Goal::ZenoFree => Some(Loop::Zeno),
        Goal::BoundedResponse { .. } => Some(Loop::NoResponse),
        _ => question.divergences.then_some(Loop::Divergence),
    }
}

struct Discrete<'a> {
    semantics: &'a mut Semantics,
    question: &'a Question,
    options: &'a Options,
    statistics: &'a mut Statistics,
    product: &'a mut Product,
}

impl Discrete<'_> {
    /// `None` if a field was outgrown.
    fn search<W: Width>(&mut self, width: W) -> Result<Option<Finding>> {
        let mut search = Search::new(width, self.product, self.options, self.semantics.evaluator.limits().clone())?;
        let (mut checkpoint, mut scouted) = (self.options.thresholds.loop_search_states, false);
        let flawed = loop {
            self.product.machine.accelerate(search.statistics.states);
            if !scouted && search.statistics.states > SCOUT_STATES && search.limits.is_half_spent() {
                scouted = true;
                match self.scout(search.statistics.states)? {
                    Some(Finding { failure: None, .. }) => {}
                    found => return Ok(found),
                }
            }
            let step = search.step(self.semantics, self.product);
            *self.statistics = search.statistics;
            match step? {
                Step::Outgrown => return Ok(None),
                Step::Exhausted => break None,
                Step::Flawed(Flaw::TraceComplete, _) => return Ok(Some(Finding::default())),
                Step::Flawed(Flaw::Branching, _) => return Ok(Some(Finding { branches: true, ..Finding::default() })),
                Step::Flawed(flaw, state) => break Some((flaw, state)),
                Step::Continue if search.statistics.states < checkpoint => {}
                Step::Continue => match self.find_loop(&mut search)? {
                    Some((kind, lasso)) => return self.looped(&mut search, kind, lasso).map(Some),
                    None if search.statistics.states > LAST_FINITE_CHECKPOINT && self.product.machine.is_complete() => {
                        checkpoint = u64::MAX
                    }
                    None => checkpoint = search.statistics.states * CHECKPOINT_FACTOR,
                },
            }
        };
        let depth = search.depth();
        let shorter = |(_, lasso): &(Loop, Lasso)| {
            flawed.as_ref().is_none_or(|(flaw, _)| lasso.depth < depth + usize::from(flaw.transition().is_some()))
        };
        match (self.find_loop(&mut search)?.filter(shorter), flawed) {
            (Some((kind, lasso)), _) => self.looped(&mut search, kind, lasso),
            (None, Some((flaw, state))) => {
                let path = search.path_to(self.product, state, depth)?;
                self.flawed(path, flaw)
            }
            (None, None) => self.exhausted(&mut search),
        }
        .map(Some)
    }

    /// Looks ahead in both orders, for a fraction of the time and the memory that `states` have taken.
    fn scout(&mut self, states: u64) -> Result<Option<Finding>> {
        let (spent, divergences) = (self.semantics.evaluator.limits().elapsed(), self.question.divergences);
        for (forwards, eighths) in [(true, 9), (false, 10)] {
            let scout = Scout {
                until: spent * eighths / 8,
                max_states: states / 2,
                max_depth: SCOUT_DEPTH,
                divergences,
                forwards,
            };
            match self.search_depth_first(Some(scout))? {
                Some(Finding { failure: None, .. }) => {}
                found => return Ok(found),
            }
        }
        Ok(Some(Finding::default()))
    }

    /// `None` if a field was outgrown.
    fn search_depth_first(&mut self, scout: Option<Scout>) -> Result<Option<Finding>> {
        let finding = match depth_first::search(self.semantics, self.product, self.options, scout, self.statistics)? {
            Discovery::Outgrown => return Ok(None),
            Discovery::Nothing | Discovery::Flaw(_, Flaw::TraceComplete | Flaw::Branching) => Finding::default(),
            Discovery::Flaw(path, flaw) => self.flawed(path, flaw)?,
            Discovery::Divergence(path, cycle) => {
                let (run, start) = self.replay(&path, &cycle)?;
                Finding::failure(run, Fault::Divergence { start })
            }
        };
        Ok(Some(Finding { depth_first: true, ..finding }))
    }

    fn find_loop<W: Width>(&self, search: &mut Search<W>) -> Result<Option<(Loop, Lasso)>> {
        let Some(kind) = loop_of(self.question) else { return Ok(None) };
        Ok(kind.find(search, self.product)?.map(|lasso| (kind, lasso)))
    }

    fn exhausted<W: Width>(&mut self, search: &mut Search<W>) -> Result<Finding> {
        let furthest = search.scratches().map(|scratch| scratch.furthest).max().unwrap_or(0);
        if let Goal::HasTrace { trace, .. } = &self.question.goal
            && let Some(&event) = trace.get(furthest as usize)
        {
            let field = self.product.machine.layout.observer;
            let (state, depth) =
                search.split().0.first(|state| field.get(state) == furthest).expect("some state got that far");
            let path = search.path_to(self.product, state, depth)?;
            return Ok(Finding::failure(self.replay(&path, &[])?.0, Fault::MissingEvent { event }));
        }
        let latency = matches!(self.question.goal, Goal::BoundedResponse { .. }).then_some(furthest);
        Ok(Finding {
            stopped_clock: self.question.timed && search.scratches().any(|scratch| scratch.stopped),
            worst_latency: latency.and_then(|pending| pending.checked_sub(1)).map(i64::from),
            ..Finding::default()
        })
    }

    /// The run of `path` followed by `cycle`, and the step at which its loop starts.
    fn replay(&mut self, path: &[(Event, Vec<u64>)], cycle: &[(Event, Vec<u64>)]) -> Result<(Run, usize)> {
        let mut replay = Replay::new(&self.product.machine);
        path.iter().try_for_each(|(event, target)| replay.step(self.semantics, *event, target))?;
        let start = replay.close_loop(self.semantics, cycle)?;
        Ok((replay.run, start))
    }

    fn transitions(&self, state: &[u64]) -> Successors {
        let mut successors = Successors::default();
        self.product.machine.successors(state.len(), state, &mut successors);
        successors
    }

    fn node(&self, state: &[u64]) -> Option<&Node> {
        let Observer::Refinement(normaliser, _) = &self.product.observer else { return None };
        normaliser.node(self.product.machine.layout.observer.get(state))
    }

    fn acceptances(&self, state: &[u64]) -> Vec<Vec<Event>> {
        self.node(state).iter().flat_map(|node| &node.acceptances).map(|acceptance| acceptance.to_vec()).collect()
    }

    fn allowed(&mut self, state: &[u64]) -> Result<Vec<Event>> {
        let Observer::Confined(classes) = &self.product.observer else {
            return Ok(visible(self.node(state).iter().flat_map(|node| &node.edges).map(|edge| edge.event)));
        };
        if self.semantics.evaluator.size_hint(classes.sets[0]).is_some_and(|size| size <= LISTABLE) {
            return Ok(self.semantics.evaluator.members(classes.sets[0])?.to_vec());
        }
        Ok((0..).zip(&classes.by_event).filter_map(|(number, class)| class.map(|_| Event(number))).collect())
    }

    /// The step of `run` since which a response has been pending.
    fn trigger(&mut self, run: &Run) -> Result<usize> {
        let Goal::BoundedResponse { triggers, responses, .. } = self.question.goal else { return Ok(0) };
        pending_since(self.semantics, run, triggers, responses)
    }

    fn flawed(&mut self, mut path: Path, flaw: Flaw) -> Result<Finding> {
        let state = path.last().map_or_else(|| self.product.machine.initial(), |(_, state)| state.clone());
        let successors = self.transitions(&state);
        let last = flaw.transition().and_then(|position| successors.iter(state.len()).nth(position));
        let mut cycle = Path::new();
        if matches!(flaw, Flaw::IdleRefusal(_)) { &mut cycle } else { &mut path }
            .extend(last.map(|(event, target)| (event, target.to_vec())));
        let (run, start) = self.replay(&path, &cycle)?;
        let (offers, acceptances) = (visible(successors.events.iter().copied()), self.acceptances(&state));
        let fault = match (flaw, &self.question.goal) {
            (Flaw::Deadlock, _) if self.product.machine.is_terminated(&state) => Fault::Termination,
            (Flaw::Deadlock, _) => Fault::Deadlock,
            (Flaw::Refusal, _) => Fault::Refusal { offers, acceptances },
            (Flaw::Revival(event), _) => Fault::Revival { offers, event },
            (Flaw::Nondeterminism(event), _) => Fault::Nondeterminism { offers, event },
            (Flaw::RefusedEvent(event), _) => Fault::RefusedEvent { offers, event },
            (Flaw::Trace(_), _) => Fault::Trace { allows: self.allowed(&state)? },
            (Flaw::RefusalTrace(_), _) => Fault::RefusalTrace { offers, acceptances },
            (Flaw::IdleRefusal(_), _) => Fault::TimewiseRefusal { start, offers, acceptances },
            (Flaw::LateResponse(_), &Goal::BoundedResponse { bound, .. }) => {
                Fault::LateResponse { trigger: self.trigger(&run)?, bound }
            }
            (Flaw::LateResponse(_) | Flaw::TraceComplete | Flaw::Branching, _) => {
                unreachable!("not a fault of this question")
            }
        };
        Ok(Finding::failure(run, fault))
    }

    fn looped<W: Width>(
        &mut self,
        search: &mut Search<W>,
        kind: Loop,
        Lasso { state, depth, cycle }: Lasso,
    ) -> Result<Finding> {
        let path = search.path_to(self.product, state.clone(), depth)?;
        let (run, start) = self.replay(&path, &cycle)?;
        let sources = std::iter::once(&state).chain(cycle.iter().map(|(_, target)| target));
        let delaying: Vec<_> =
            sources.zip(&cycle).filter(|(_, step)| step.0 == Event::TIME).map(|(source, _)| source).collect();
        let fault = match kind {
            Loop::Silence if !delaying.is_empty() => Fault::Silence { start },
            Loop::Divergence | Loop::Silence => Fault::Divergence { start },
            Loop::Zeno => Fault::Zeno { start },
            Loop::Timelock => Fault::Timelock,
            Loop::NoResponse => Fault::NoResponse { trigger: self.trigger(&run)? },
            Loop::Refusal => {
                let offers = visible(delaying.iter().flat_map(|source| self.transitions(source).events));
                Fault::TimewiseRefusal { start, offers, acceptances: self.acceptances(&state) }
            }
        };
        Ok(Finding::failure(run, fault))
    }
}

/// The visible ones among `events`, sorted and each once.
pub fn visible(events: impl Iterator<Item = Event>) -> Vec<Event> {
    events.filter(|event| event.is_visible()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
