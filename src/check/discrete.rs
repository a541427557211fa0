//! The discrete engine: answers a question by searching explicit states, with time in whole units.

use super::depth_first::{self, Bounds, Discovery};
use super::loops::{Lasso, Loop};
use super::normaliser::{Node, Normaliser};
use super::observer::{Classes, Flaw, Observer};
use super::product::Product;
use super::question::{Comparison, Goal, Question, Side};
use super::search::{Path, Search, Step};
use super::witness::{Failure, Finding, pending_since};
use super::{Fault, Options, SearchOrder, Statistics};
use crate::eval::{Error, Result, Term};
use crate::event::Event;
use crate::limits::Limit;
use crate::machine::{Fixed, Network, Preserve, Replay, Successors, Width, build_network};
use crate::process::{Action, Semantics};
use crate::thresholds::Thresholds;

/// Loops are also looked for in mid-search, or an infinite process could never be found to diverge:
/// each time that the search has grown by this factor.
const CHECKPOINT_FACTOR: u64 = 16;
/// A finite process is sure to be examined at the end, so it is spared the checkpoints that would cost much.
const LAST_FINITE_CHECKPOINT: u64 = 1 << 14;
/// A search looks ahead again each time that it has grown by this factor.
const LOOK_AHEAD_FACTOR: u64 = 4;
/// A look ahead visits one state for so many that the search has, in each order.
const LOOK_AHEAD_SHARE: u64 = 128;
/// A breadth-first search sees a divergence late and at great cost. Where one is possible, later looks get this share.
const DIVERGENCE_SHARE: u64 = 16;
const LEAST_LOOK_AHEAD: u64 = 64;
const LOOK_AHEAD_DEPTH: usize = 2000;
/// The steps of the evaluator that it may take for each state.
const LOOK_AHEAD_FUEL: u64 = 1 << 10;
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
        let finding = search(semantics, plain, options, statistics, product, Strategy::Breadth(None))?;
        if !finding.branches {
            return Ok(finding);
        }
    }
    let observer = observer(semantics, question)?;
    let product = Product::new(semantics, network.clone(), observer)?;
    let strategy = match options.search {
        SearchOrder::Auto => Strategy::Breadth(Some(&network)),
        SearchOrder::Breadth => Strategy::Breadth(None),
        SearchOrder::Depth => Strategy::Depth,
    };
    search(semantics, question, options, statistics, product, strategy)
}

#[derive(Clone, Copy)]
enum Strategy<'a> {
    /// With the network on which to look ahead, if the search is to.
    Breadth(Option<&'a Network>),
    Depth,
    LookAhead(Bounds),
}

fn search(
    semantics: &mut Semantics,
    question: &Question,
    options: &Options,
    statistics: &mut Statistics,
    mut product: Product,
    strategy: Strategy,
) -> Result<Finding> {
    let limits = semantics.evaluator.limits().clone();
    loop {
        let (mut unreduced, mut only_deadlocks) = (None, false);
        if question.reduce {
            let looping = product.machine.looping_rules(|event| event == Event::TAU, &limits)?;
            only_deadlocks = matches!(question.goal, Goal::DeadlockFree)
                && loop_of(question).is_none_or(|kind| kind == Loop::Divergence && looping.is_empty());
            let preserve = if only_deadlocks { Preserve::Deadlocks } else { Preserve::Behaviour };
            let reduction = product.machine.reduction(preserve, &looping);
            (unreduced, product.reduction) = (reduction.as_ref().err().copied(), reduction.ok());
        }
        let reduced = product.reduction.is_some();
        let mut engine = Discrete { semantics, question, options, statistics, product: &mut product };
        let finding = match strategy {
            Strategy::LookAhead(bounds) => engine.search_depth_first(bounds),
            _ if reduced && only_deadlocks && options.search != SearchOrder::Breadth => {
                engine.search_depth_first(Bounds::NONE)
            }
            Strategy::Breadth(network) => engine.search_breadth_first(network),
            Strategy::Depth => engine.search_depth_first_and_loops(),
        };
        if let Some(finding) = finding? {
            if !matches!(strategy, Strategy::LookAhead(_)) {
                product.retire(semantics);
            }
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
    /// Each search gives `None` if a field was outgrown.
    fn search_breadth_first(&mut self, network: Option<&Network>) -> Result<Option<Finding>> {
        match self.product.machine.layout.words {
            1 => self.search(Fixed::<1>, network),
            2 => self.search(Fixed::<2>, network),
            3 => self.search(Fixed::<3>, network),
            words => self.search(words, network),
        }
    }

    fn search<W: Width>(&mut self, width: W, network: Option<&Network>) -> Result<Option<Finding>> {
        let mut search = Search::new(width, self.product, self.options, self.semantics.evaluator.limits().clone())?;
        let Thresholds { loop_search_states: mut checkpoint, look_ahead_states: mut look_ahead, .. } =
            self.options.thresholds;
        let flawed = loop {
            self.product.machine.accelerate(search.statistics.states);
            if let Some(network) = network.filter(|_| search.statistics.states >= look_ahead) {
                look_ahead = search.statistics.states * LOOK_AHEAD_FACTOR;
                if let Some(finding) = self.look_ahead(network, search.statistics.states)? {
                    return Ok(Some(finding));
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
                    Some((kind, lasso)) => return Ok(Some(Finding::failure(self.looped(&mut search, kind, lasso)))),
                    None if search.statistics.states > LAST_FINITE_CHECKPOINT && self.product.machine.is_complete() => {
                        checkpoint = u64::MAX
                    }
                    None => checkpoint = search.statistics.states * CHECKPOINT_FACTOR,
                },
            }
        };
        let (depth, looped) = (search.depth(), self.find_loop(&mut search));
        let failure = match (looped, flawed) {
            (Ok(Some((kind, lasso))), None) => self.looped(&mut search, kind, lasso),
            (Ok(Some((kind, lasso))), Some((flaw, _)))
                if lasso.depth < depth + usize::from(flaw.transition().is_some()) =>
            {
                self.looped(&mut search, kind, lasso)
            }
            (_, Some((flaw, state))) => {
                search.path_to(self.product, state, depth).and_then(|path| self.flawed(path, flaw))
            }
            (looped, None) => return looped.map(|_| Some(self.exhausted(&mut search))),
        };
        Ok(Some(Finding::failure(failure)))
    }

    /// Searches depth-first in both orders, for a small share of the work that `states` have taken.
    ///
    /// It goes where the real search may never go. So it has a machine of its own, and all that it meets but a
    /// counterexample only ends it.
    fn look_ahead(&mut self, network: &Network, states: u64) -> Result<Option<Finding>> {
        let is_later = states >= self.options.thresholds.look_ahead_states.saturating_mul(LOOK_AHEAD_FACTOR);
        let may_diverge = is_later
            && self.question.divergences
            && !Loop::Divergence.is_ruled_out(self.product, self.semantics.evaluator.limits())?;
        let max_states = (states / if may_diverge { DIVERGENCE_SHARE } else { LOOK_AHEAD_SHARE }).max(LEAST_LOOK_AHEAD);
        for forwards in [true, false] {
            let strategy = Strategy::LookAhead(Bounds { max_states, max_depth: LOOK_AHEAD_DEPTH, forwards });
            let mut statistics = *self.statistics;
            self.semantics.evaluator.set_fuel(Some(max_states.saturating_mul(LOOK_AHEAD_FUEL)));
            self.semantics.charges_compressions = true;
            let found = observer(self.semantics, self.question)
                .and_then(|observer| Product::new(self.semantics, network.clone(), observer))
                .and_then(|product| {
                    search(self.semantics, self.question, self.options, &mut statistics, product, strategy)
                });
            self.semantics.charges_compressions = false;
            self.semantics.evaluator.set_fuel(None);
            match found {
                Ok(finding) if finding.failure.is_some() => {
                    *self.statistics = statistics;
                    return Ok(Some(finding));
                }
                Err(Error::Limit(limit, growing)) if limit != Limit::Capacity => {
                    return Err(Error::Limit(limit, growing));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// A depth-first search sees only some loops, so where it finds nothing a breadth-first one may have to follow.
    fn search_depth_first_and_loops(&mut self) -> Result<Option<Finding>> {
        let finding = self.search_depth_first(Bounds::NONE)?;
        if finding.as_ref().is_none_or(|finding| finding.failure.is_some() || !finding.depth_first) {
            return Ok(finding);
        }
        let limits = self.semantics.evaluator.limits();
        let is_loop_free = loop_of(self.question).map_or(Ok(true), |kind| kind.is_ruled_out(self.product, limits))?;
        if is_loop_free && !matches!(self.question.goal, Goal::HasTrace { .. }) {
            return Ok(finding);
        }
        self.search_breadth_first(None)
    }

    fn search_depth_first(&mut self, bounds: Bounds) -> Result<Option<Finding>> {
        let divergences = self.question.divergences;
        self.product.machine.accelerate(bounds.max_states.min(1 << 16));
        let found =
            depth_first::search(self.semantics, self.product, self.options, bounds, divergences, self.statistics)?;
        if !matches!(found, Discovery::Outgrown) {
            self.semantics.evaluator.set_fuel(None);
        }
        let finding = match found {
            Discovery::Outgrown => return Ok(None),
            Discovery::Flaw(_, Flaw::TraceComplete) => return Ok(Some(Finding::default())),
            Discovery::Nothing { stopped_clock } => {
                Finding { stopped_clock: stopped_clock && self.question.timed, ..Finding::default() }
            }
            Discovery::Flaw(path, flaw) => Finding::failure(self.flawed(path, flaw)),
            Discovery::Divergence(path, cycle) => {
                Finding::failure(Ok(self.replay(&path, &cycle, Fault::Divergence { start: path.len() })))
            }
        };
        Ok(Some(Finding { depth_first: true, ..finding }))
    }

    fn find_loop<W: Width>(&self, search: &mut Search<W>) -> Result<Option<(Loop, Lasso)>> {
        let Some(kind) = loop_of(self.question) else { return Ok(None) };
        Ok(kind.find(search, self.product)?.map(|lasso| (kind, lasso)))
    }

    fn exhausted<W: Width>(&mut self, search: &mut Search<W>) -> Finding {
        let furthest = search.scratches().map(|scratch| scratch.furthest).max().unwrap_or(0);
        if let Goal::HasTrace { trace, .. } = &self.question.goal
            && let Some(&event) = trace.get(furthest as usize)
        {
            let field = self.product.machine.layout.observer;
            let (state, depth) =
                search.split().0.first(|state| field.get(state) == furthest).expect("some state got that far");
            let path = search.path_to(self.product, state, depth);
            return Finding::failure(path.map(|path| self.replay(&path, &[], Fault::MissingEvent { event })));
        }
        let latency = matches!(self.question.goal, Goal::BoundedResponse { .. }).then_some(furthest);
        Finding {
            stopped_clock: self.question.timed && search.scratches().any(|scratch| scratch.stopped),
            worst_latency: latency.and_then(|pending| pending.checked_sub(1)).map(i64::from),
            ..Finding::default()
        }
    }

    /// The run of `path` followed by `cycle`.
    fn replay(&mut self, path: &[(Event, Vec<u64>)], cycle: &[(Event, Vec<u64>)], mut fault: Fault) -> Failure {
        let mut replay = Replay::new(&self.product.machine);
        let stem = path.iter().try_for_each(|(event, target)| replay.step(self.semantics, *event, target));
        match stem.and_then(|()| replay.close_loop(self.semantics, cycle)) {
            Ok(replayed_start) => {
                fault.loop_start().into_iter().for_each(|start| *start = replayed_start);
                Failure::Replayed(replay.run, fault)
            }
            Err(error) => {
                let action = |&(event, _): &(Event, _)| match event {
                    Event::TIME => Action::Delay(1),
                    event => Action::Event { event, cause: event },
                };
                Failure::Outlined(path.iter().chain(cycle).map(action).collect(), fault, error)
            }
        }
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

    /// The step of `path` since which a response has been pending.
    fn trigger(&mut self, path: &Path) -> Result<usize> {
        let Goal::BoundedResponse { triggers, responses, .. } = self.question.goal else { return Ok(0) };
        Ok(pending_since(self.semantics, path.iter().map(|step| step.0), triggers, responses)?.unwrap_or(0))
    }

    fn flawed(&mut self, mut path: Path, flaw: Flaw) -> Result<Failure> {
        let state = path.last().map_or_else(|| self.product.machine.initial(), |(_, state)| state.clone());
        let successors = self.transitions(&state);
        let last = flaw.transition().and_then(|position| successors.iter(state.len()).nth(position));
        let mut cycle = Path::new();
        if matches!(flaw, Flaw::IdleRefusal(_)) { &mut cycle } else { &mut path }
            .extend(last.map(|(event, target)| (event, target.to_vec())));
        let start = path.len();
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
                Fault::LateResponse { trigger: self.trigger(&path)?, bound }
            }
            (Flaw::LateResponse(_) | Flaw::TraceComplete | Flaw::Branching, _) => {
                unreachable!("not a fault of this question")
            }
        };
        Ok(self.replay(&path, &cycle, fault))
    }

    fn looped<W: Width>(
        &mut self,
        search: &mut Search<W>,
        kind: Loop,
        Lasso { state, depth, cycle }: Lasso,
    ) -> Result<Failure> {
        let path = search.path_to(self.product, state.clone(), depth)?;
        let start = path.len();
        let sources = std::iter::once(&state).chain(cycle.iter().map(|(_, target)| target));
        let delaying: Vec<_> =
            sources.zip(&cycle).filter(|(_, step)| step.0 == Event::TIME).map(|(source, _)| source).collect();
        let fault = match kind {
            Loop::Silence if !delaying.is_empty() => Fault::Silence { start },
            Loop::Divergence | Loop::Silence => Fault::Divergence { start },
            Loop::Zeno => Fault::Zeno { start },
            Loop::Timelock => Fault::Timelock,
            Loop::NoResponse => Fault::NoResponse { trigger: self.trigger(&path)? },
            Loop::Refusal => {
                let offers = visible(delaying.iter().flat_map(|source| self.transitions(source).events));
                Fault::TimewiseRefusal { start, offers, acceptances: self.acceptances(&state) }
            }
        };
        Ok(self.replay(&path, &cycle, fault))
    }
}

/// The visible ones among `events`, sorted and each once.
pub fn visible(events: impl Iterator<Item = Event>) -> Vec<Event> {
    events.filter(|event| event.is_visible()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
