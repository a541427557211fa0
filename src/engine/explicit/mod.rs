//! The explicit engine: answers a problem by visiting packed states one by one, with time in whole units.
//!
//! A search runs over the [`Product`] of a machine and a monitor. Faults that lie in loops are found afterwards, among
//! the stored states.

mod acceptances;
mod breadth_first;
mod depth_first;
mod disk;
mod endless;
mod liveness;
mod loops;
mod nodes;
mod partition;
mod paths;
mod peeling;
mod predecessors;
mod product;
mod refusals;
mod space;
mod store;
mod stubborn;
mod symmetry;
mod visited;

use self::breadth_first::{Frontier, LevelEnd};
use self::depth_first::{DepthFirstStack, Discovery};
use self::endless::EndlessWatch;
use self::loops::LoopSearch;
use self::partition::StatePartition;
use self::paths::Found;
use self::product::{Product, Scratch};
use self::symmetry::Searched;
use super::{
    Answer, Assessment, Description, Engine, LOOP_SEARCH_FACTOR, Search, SearchOrder, Statistics, Suitability, Task,
};
use crate::compile::Expander;
use crate::error::{Error, Result};
use crate::limits::{Limit, resident_bytes};
use crate::machine::{Fixed, Width};
use crate::property::{Cycle, Flaw, Goal, Monitor, Preserved};

/// Past this many states, the loops of a finite process are sought only once, when its search ends. That is not so for a
/// formula, which is mostly broken by a loop if at all.
const LAST_FINITE_LOOP_SEARCH: u64 = 1 << 14;
/// A search whose levels are shrinking may soon end, so it seeks loops only when they are this many times overdue.
const SHRINKING_PATIENCE: u64 = 4;
/// A search looks ahead again each time that it has grown by this factor.
const LOOK_AHEAD_FACTOR: u64 = 4;
/// A look ahead visits one state for so many that the search has, in each order.
const LOOK_AHEAD_SHARE: u64 = 128;
/// A breadth-first search sees a divergence late and at great cost. Where one is possible, later looks get this share.
const DIVERGENCE_SHARE: u64 = 16;
/// A state of a look ahead takes several times the memory of one of the search.
const MOST_FOR_DIVERGENCE: u64 = 3 << 17;
const LEAST_LOOK_AHEAD: u64 = 64;
/// A look ahead is all in one memory, wherever the search's own states lie. So it has no more than this many words of them,
/// each state counted with so many more.
const MOST_LOOK_AHEAD_WORDS: u64 = 1 << 21;
const LOOK_AHEAD_INDEX_WORDS: u64 = 3;
const LOOK_AHEAD_DEPTH: usize = 2000;
/// A depth-first search in a cluster is put to the vote so many times before it counts as large.
const VOTES: u64 = 1 << 10;
/// The steps of the evaluator that a search on the side may take for each state.
const SPECULATION_FUEL: u64 = 1 << 10;

pub struct Explicit;

impl Engine for Explicit {
    fn description(&self) -> Description {
        Description {
            name: "discrete",
            title: "the discrete engine",
            instead: "`--engine auto` tries the others",
            unit: "state",
            summary: "Explicit states, with time in whole units",
            transition_cost: 1,
            uses_disk: true,
        }
    }

    fn assess<'a>(&self, task: Task<'a>, _: &mut Expander) -> Result<Assessment<'a>> {
        Ok(Assessment::Takes(Suitability::Fair, Box::new(Uncompiled(task))))
    }

    fn counts_elapsed(&self) -> bool {
        true
    }
}

fn out_of(limit: Limit) -> Error {
    Error::Limit(limit, "the states of the search".into())
}

struct Uncompiled<'a>(Task<'a>);

impl<'a> Search<'a> for Uncompiled<'a> {
    fn run(self: Box<Self>, expander: &mut Expander, _: &mut Statistics, _: u64) -> Result<Answer<'a>> {
        let (task, problem) = (self.0, self.0.problem);
        // Its compressions may be postponed, so they come before any work that would be lost.
        if let Goal::Refinement(specification, _) = problem.goal {
            expander.unfold(problem.subject).and_then(|()| expander.unfold(specification))?;
        }
        let compiled =
            if problem.reduce { expander.analysable_model(problem.subject) } else { expander.model(problem.subject) }?;
        // Most deterministic processes are plainly so, and that is found far faster than their normal form.
        let is_plain =
            matches!(problem.goal, Goal::Deterministic) && !problem.reduce && task.order != SearchOrder::Depth;
        let monitor = if is_plain {
            Monitor::Branching
        } else {
            Monitor::new(problem, expander, |expander, side| expander.explorer(side))?
        };
        start(Product::new(task, expander, compiled, monitor)?, expander)
    }
}

/// Under partial order reduction the graph is thin but deep, with its deadlocks at the far end.
fn start<'a>(product: Product<'a>, expander: &mut Expander) -> Result<Answer<'a>> {
    match product.task.order {
        SearchOrder::Depth => {}
        SearchOrder::Auto if product.preserves() == Preserved::Deadlocks => {}
        _ => return start_breadth_first(product, expander),
    }
    Ok(Answer::Restart(Box::new(DepthFirstSearch {
        search: DepthFirstStack::new(&product, usize::MAX, false),
        watch: EndlessWatch::new(&product, expander),
        next_vote: product.task.peers.map_or(u64::MAX, |_| expander.thresholds().depth_first_states / VOTES),
        product,
    })))
}

fn start_breadth_first<'a>(product: Product<'a>, expander: &mut Expander) -> Result<Answer<'a>> {
    match product.machine.layout.words {
        1 => BreadthFirstSearch::start(Fixed::<1>, product, expander),
        2 => BreadthFirstSearch::start(Fixed::<2>, product, expander),
        3 => BreadthFirstSearch::start(Fixed::<3>, product, expander),
        4 => BreadthFirstSearch::start(Fixed::<4>, product, expander),
        words => BreadthFirstSearch::start(words, product, expander),
    }
}

/// Runs a search on the side, of about `most` states. It gives what that has found, or says that the product is outgrown.
///
/// It goes where the real search may never go. So its evaluation is rationed, and an error only ends it.
fn speculate<'a>(
    product: &mut Product<'a>,
    expander: &mut Expander,
    most: u64,
    search: impl FnOnce(&mut Product<'a>, &mut Expander) -> Result<Discovery>,
) -> Result<Option<Discovery>> {
    match expander.rationed(most * SPECULATION_FUEL, |expander| search(product, expander)) {
        Err(error) if error.is_final() => Err(error),
        Ok(found @ Discovery::Found(_)) => Ok(Some(found)),
        _ => Ok((!product.catch_up(expander)?).then_some(Discovery::Outgrown)),
    }
}

/// Ends a search for what its [`EndlessWatch`] has seen.
fn after_watch<'a>(product: Product<'a>, expander: &mut Expander, seen: Discovery) -> Result<Answer<'a>> {
    match seen {
        Discovery::Found(found) => product.conclude(expander, Ok(found), false),
        _ => start(product.widen(expander)?, expander),
    }
}

struct DepthFirstSearch<'a> {
    product: Product<'a>,
    search: DepthFirstStack,
    watch: EndlessWatch,
    /// The states at which the processes of a cluster next ask each other whether to go on breadth first.
    next_vote: u64,
}

impl<'a> Search<'a> for DepthFirstSearch<'a> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        let (next_vote, DepthFirstSearch { product, search, watch, .. }) = (self.next_vote, &mut *self);
        if product.symmetry.is_due(search.work())
            && product.look_for_symmetry(expander, search.work(), Searched::DepthFirst)?
        {
            return start(self.product.renew(expander)?, expander);
        }
        let (next_look, budget) = (product.symmetry.next_look(), budget / product.transition_cost());
        let discovery = search.advance(product, expander, |search| {
            search.work() > budget.min(next_look)
                || search.statistics.states >= next_vote
                || watch.is_due(search.statistics.states, search.scratch.latency)
        });
        *statistics = search.statistics;
        // Only a breadth-first search can go to disk, or be divided.
        let discovery = match discovery {
            Err(error) if error.is_out_of_memory() && product.task.disk.is_some() => {
                expander.note_limit();
                return self.hand_over(expander);
            }
            Ok(Discovery::Paused) if statistics.states >= next_vote => {
                self.next_vote = statistics.states + expander.thresholds().depth_first_states / VOTES + 1;
                let hands_over = votes_to_hand_over(self.product.task, expander, *statistics)?;
                return if hands_over { self.hand_over(expander) } else { Ok(Answer::Restart(self)) };
            }
            discovery => discovery?,
        };
        if matches!(discovery, Discovery::Paused)
            && let Some(seen) = watch.look(product, expander, statistics, search.scratch.latency)?
        {
            return after_watch(self.product, expander, seen);
        }
        match discovery {
            Discovery::Paused if self.search.work() > budget => Ok(Answer::OutOfBudget(self)),
            Discovery::Paused => Ok(Answer::Restart(self)),
            Discovery::Outgrown => start(self.product.widen(expander)?, expander),
            Discovery::Found(found) => self.product.conclude(expander, Ok(found), true),
            // This search sees only some loops, and does not keep what it takes to show a missing event.
            Discovery::Nothing
                if self.product.may_have(self.product.cycle, expander.limits())?
                    || self.product.monitor.missing_event(0).is_some() =>
            {
                start_breadth_first(self.product, expander)
            }
            Discovery::Nothing => self.product.holds(expander, [&self.search.scratch].into_iter()),
        }
    }

    fn is_reduced(&self) -> bool {
        self.product.is_reduced()
    }
}

impl<'a> DepthFirstSearch<'a> {
    fn hand_over(self, expander: &mut Expander) -> Result<Answer<'a>> {
        let DepthFirstSearch { mut product, search, .. } = self;
        drop(search);
        start_breadth_first(if product.catch_up(expander)? { product } else { product.widen(expander)? }, expander)
    }
}

/// The processes of a cluster must all give up a depth-first search at once, and so before any runs out of memory.
fn votes_to_hand_over(task: Task, expander: &Expander, statistics: Statistics) -> Result<bool> {
    let Some(peers) = task.peers.filter(|peers| !peers.has_left()) else { return Ok(false) };
    let mut partition = StatePartition::new(peers, expander.limits().clone(), 0);
    partition.agree_on([statistics.states, statistics.transitions]);
    // Its tables may double before the next vote.
    let is_short = task.disk.is_some() && expander.limits().max_memory().is_some_and(|max| 2 * resident_bytes() > max);
    let is_large = task.order == SearchOrder::Auto && statistics.states >= expander.thresholds().depth_first_states;
    Ok(partition.report(partition.gather(&(is_short || is_large)))?.contains(&true))
}

struct BreadthFirstSearch<'a, W> {
    product: Product<'a>,
    search: Frontier<'a, W>,
    /// The numbers of states at which to seek loops and to look ahead next.
    next_loop_search: u64,
    next_look_ahead: u64,
    watch: EndlessWatch,
    /// How many states have been expanded.
    expanded: u64,
}

impl<'a, W: Width + 'a> Search<'a> for BreadthFirstSearch<'a, W> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        while self.work_after_next_level() <= budget {
            if self.product.work_ahead(expander, self.search.statistics.transitions)? {
                return start_breadth_first(self.product.renew(expander)?, expander);
            }
            let work = self.search.statistics.transitions;
            if self.product.symmetry.is_due(work)
                && self.product.look_for_symmetry(expander, work, Searched::Levels(&self.search.visited.sizes))?
            {
                return start_breadth_first(self.product.renew(expander)?, expander);
            }
            self.product.evict(expander, self.expanded);
            self.expanded = self.search.statistics.states;
            self.product.machine.tabulate(self.search.statistics.states);
            match self.look_ahead(expander, statistics)? {
                Discovery::Found(_) if self.product.is_provisional() => {
                    return start(self.product.with_finer_monitor(expander)?, expander);
                }
                Discovery::Found(found) => return self.product.conclude(expander, Ok(found), true),
                Discovery::Outgrown => return start(self.product.widen(expander)?, expander),
                Discovery::Nothing | Discovery::Paused => {}
            }
            *statistics = self.search.statistics;
            if let Some(seen) = self.watch.look(&mut self.product, expander, statistics, self.search.latency())? {
                return after_watch(self.product, expander, seen);
            }
            let level = self.search.step(expander, &mut self.product);
            *statistics = self.search.statistics;
            let found = match level? {
                LevelEnd::Outgrown => return start_breadth_first(self.product.widen(expander)?, expander),
                LevelEnd::Flawed(..) if self.product.is_provisional() => {
                    return start(self.product.with_finer_monitor(expander)?, expander);
                }
                LevelEnd::Flawed(flaw, state) => self.shortest(expander, flaw, state),
                LevelEnd::More if !self.is_loop_search_due() => continue,
                LevelEnd::More => match self.find_loop(expander)? {
                    Some(found) => found,
                    None => {
                        let is_spared = statistics.states > LAST_FINITE_LOOP_SEARCH
                            && self.product.machine.is_complete()
                            && self.product.cycle != Some(Cycle::Ltl);
                        self.next_loop_search =
                            if is_spared { u64::MAX } else { statistics.states * LOOP_SEARCH_FACTOR };
                        continue;
                    }
                },
                LevelEnd::Last => match self.find_loop(expander)?.or_else(|| self.missing_event(expander)) {
                    Some(found) => found,
                    None => return self.product.holds(expander, self.search.scratches()),
                },
            };
            if self.product.is_provisional() {
                return start(self.product.with_finer_monitor(expander)?, expander);
            }
            return self.product.conclude(expander, found, false);
        }
        Ok(Answer::OutOfBudget(self))
    }

    fn is_reduced(&self) -> bool {
        self.product.is_reduced()
    }
}

impl<'a, W: Width + 'a> BreadthFirstSearch<'a, W> {
    fn start(width: W, product: Product<'a>, expander: &mut Expander) -> Result<Answer<'a>> {
        let (search, thresholds) = (Frontier::new(width, &product, expander)?, expander.thresholds());
        let looks_ahead = product.task.order == SearchOrder::Auto && !matches!(product.monitor, Monitor::Branching);
        let next_look_ahead = if looks_ahead { thresholds.look_ahead_states } else { u64::MAX };
        Ok(Answer::Restart(Box::new(BreadthFirstSearch {
            watch: EndlessWatch::new(&product, expander),
            product,
            search,
            next_loop_search: thresholds.loop_search_states,
            next_look_ahead,
            expanded: 0,
        })))
    }

    /// A level cannot be paused, and may be far larger than all before it.
    fn work_after_next_level(&self) -> u64 {
        let Statistics { states, transitions, .. } = self.search.statistics;
        let listing = transitions.saturating_mul(self.product.transition_cost());
        let work = listing + self.search.scratches().map(Scratch::reduction_work).sum::<u64>();
        (work as f64 * states as f64 / self.expanded.max(1) as f64) as u64
    }

    fn is_loop_search_due(&self) -> bool {
        let is_shrinking = matches!(self.search.visited.sizes[..], [.., before, last] if last < before);
        self.search.statistics.states / if is_shrinking { SHRINKING_PATIENCE } else { 1 } >= self.next_loop_search
    }

    /// When it is due, searches depth-first in both orders for a small share of the work so far.
    fn look_ahead(&mut self, expander: &mut Expander, statistics: &mut Statistics) -> Result<Discovery> {
        let (states, product) = (self.search.statistics.states, &mut self.product);
        if states < self.next_look_ahead {
            return Ok(Discovery::Nothing);
        }
        let is_later = self.next_look_ahead > expander.thresholds().look_ahead_states;
        let may_diverge = is_later
            && product.may_have(product.task.problem.divergences.then_some(Cycle::Divergence), expander.limits())?;
        let for_divergence = if may_diverge { (states / DIVERGENCE_SHARE).min(MOST_FOR_DIVERGENCE) } else { 0 };
        let words = product.machine.layout.words as u64 + LOOK_AHEAD_INDEX_WORDS;
        let most =
            (states / LOOK_AHEAD_SHARE).max(for_divergence).min(MOST_LOOK_AHEAD_WORDS / words).max(LEAST_LOOK_AHEAD);
        self.search.make_room(most * words * size_of::<u64>() as u64)?;
        self.next_look_ahead = states * LOOK_AHEAD_FACTOR;
        for forwards in [true, false] {
            let mut search = DepthFirstStack::new(product, LOOK_AHEAD_DEPTH, forwards);
            let advance = |product: &mut Product, expander: &mut Expander| {
                search.advance(product, expander, |search| search.statistics.states >= most)
            };
            if let Some(discovery) = speculate(product, expander, most, advance)? {
                if matches!(discovery, Discovery::Found(_)) {
                    statistics.include(search.statistics);
                }
                return Ok(discovery);
            }
        }
        Ok(Discovery::Nothing)
    }

    /// The inner error is one that was met after the fault had been found.
    fn find_loop(&mut self, expander: &mut Expander) -> Result<Option<Result<Found>>> {
        if self.product.may_loop() {
            self.product.restore(expander)?;
        }
        Ok(LoopSearch::run(&mut self.search, &self.product)?
            .map(|found| found.with_stem(&mut self.search, &self.product)))
    }

    /// The flaw of a state in the level that was expanded last, or a loop if that has a shorter stem.
    fn shortest(&mut self, expander: &mut Expander, flaw: Flaw, state: Vec<u64>) -> Result<Found> {
        if flaw == Flaw::Success {
            return Ok(Found::Flaw(Vec::new(), flaw));
        }
        self.product.restore(expander)?;
        let depth = self.search.depth() - 1;
        match LoopSearch::run(&mut self.search, &self.product) {
            Ok(Some(found)) if found.depth < depth + usize::from(flaw.transition().is_some()) => {
                found.with_stem(&mut self.search, &self.product)
            }
            _ => Ok(Found::Flaw(self.search.path_to(&self.product, state, depth)?, flaw)),
        }
    }

    fn missing_event(&mut self, expander: &mut Expander) -> Option<Result<Found>> {
        let (field, furthest) =
            (self.product.machine.layout.monitor, self.search.scratches().map(|scratch| scratch.furthest).max()?);
        let fault = self.product.monitor.missing_event(furthest)?;
        let stem = self.search.visited.first(&|state| field.get(state) == furthest).and_then(|first| {
            let (depth, state) = first.expect("some state got that far");
            self.product.restore(expander).and_then(|()| self.search.path_to(&self.product, state, depth))
        });
        Some(stem.map(|stem| Found::Lasso(stem, Vec::new(), fault)))
    }
}
