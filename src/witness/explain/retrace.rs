//! Finds the run of a process that stands behind a run of its compression.
//!
//! The same trace is not enough. Where the context saw the compressed process refuse something, as a deadlock,
//! priority and maximal progress do, the run that is found must refuse it too, or it would not fit that context.
//! The search always goes on from the state that has matched most, so it is seldom much wider than the run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use crate::compile::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::semantics::Moves;
use crate::term::{Context, TermId};
use crate::witness::Run;

/// An event, or some units of time, that the compressed process performed.
pub struct Observation {
    pub event: Event,
    pub amount: i64,
    /// If given, the state before is stable and offers only these, ascending.
    pub within: Option<Vec<Event>>,
}

pub enum RunEnding {
    Any,
    /// Stable, and offering only these, ascending.
    Within(Vec<Event>),
    /// In a loop of τs.
    Divergent,
}

pub struct Retraced {
    pub run: Run,
    pub loop_start: Option<usize>,
}

/// How many observations have been matched, and how many units of the next.
type Matched = (usize, i64);
/// A move's index and amount.
type Taken = (u32, i64);

struct SearchNode {
    term: TermId,
    progress: Matched,
    parent: Option<(usize, Taken)>,
}

struct RunSearch<'a> {
    compiler: &'a mut Compiler,
    context: Context,
    observations: &'a [Observation],
    moves: Moves,
    visits: Vec<SearchNode>,
    seen: HashSet<(TermId, Matched)>,
    queue: BinaryHeap<(Matched, Reverse<usize>)>,
    /// Whether each state met in looking for a loop is on the current path; if not, it leads to no loop.
    on_path: HashMap<TermId, bool>,
}

/// The caller bounds the search with the evaluator's fuel.
pub fn retrace(
    compiler: &mut Compiler,
    start: TermId,
    context: Context,
    observations: &[Observation],
    ending: &RunEnding,
) -> Result<Option<Retraced>> {
    let (moves, visits, seen, queue, on_path) = Default::default();
    let mut search = RunSearch { compiler, context, observations, moves, visits, seen, queue, on_path };
    search.enqueue(SearchNode { term: start, progress: (0, 0), parent: None });
    while let Some(((matched, _), Reverse(visit))) = search.queue.pop() {
        if matched == observations.len()
            && let Some(tail) = search.finish(search.visits[visit].term, ending)?
        {
            return search.replay(visit, tail, ending).map(Some);
        }
        search.expand(visit)?;
    }
    Ok(None)
}

impl RunSearch<'_> {
    fn enqueue(&mut self, visit: SearchNode) {
        if self.seen.insert((visit.term, visit.progress)) {
            self.queue.push((visit.progress, Reverse(self.visits.len())));
            self.visits.push(visit);
        }
    }

    fn list(&mut self, term: TermId) -> Result<()> {
        self.compiler.spend(1)?;
        self.compiler.moves(term, self.context, &mut self.moves)
    }

    fn is_within(&self, offers: &[Event]) -> bool {
        self.moves.iter().all(|(_, step)| offers.binary_search(&step.event).is_ok())
    }

    /// The τs among the moves last listed.
    fn internal_steps(&mut self) -> Result<Vec<(Taken, TermId)>> {
        let mut steps = Vec::new();
        for (index, _) in self.moves.iter().filter(|(_, step)| step.event == Event::TAU) {
            for amount in self.moves.choices(index).unwrap_or(1..=1) {
                self.compiler.spend(1)?;
                steps.push(((index, amount), self.compiler.target(&self.moves, index, amount, self.context)?));
            }
        }
        Ok(steps)
    }

    fn expand(&mut self, visit: usize) -> Result<()> {
        let SearchNode { term, progress: progress @ (matched, units), .. } = self.visits[visit];
        self.list(term)?;
        for (taken, term) in self.internal_steps()? {
            self.enqueue(SearchNode { term, progress, parent: Some((visit, taken)) });
        }
        let Some(next) = self.observations.get(matched) else { return Ok(()) };
        if next.within.as_ref().is_some_and(|offers| !self.is_within(offers)) {
            return Ok(());
        }
        let matching: Vec<u32> =
            self.moves.iter().filter(|(_, step)| step.event == next.event).map(|(index, _)| index).collect();
        for index in matching {
            let amount = if next.event == Event::TIME { self.moves.stride(index).min(next.amount - units) } else { 1 };
            let progress = if units + amount == next.amount { (matched + 1, 0) } else { (matched, units + amount) };
            let term = self.compiler.target(&self.moves, index, amount, self.context)?;
            self.enqueue(SearchNode { term, progress, parent: Some((visit, (index, amount))) });
        }
        Ok(())
    }

    /// The steps that remain to be taken from `term`, if the run can end there.
    fn finish(&mut self, term: TermId, ending: &RunEnding) -> Result<Option<Vec<Taken>>> {
        match ending {
            RunEnding::Any => Ok(Some(Vec::new())),
            RunEnding::Within(offers) => self.list(term).map(|()| self.is_within(offers).then(Vec::new)),
            RunEnding::Divergent => self.lasso(term),
        }
    }

    /// A path of τs from `start` that ends by meeting itself.
    fn lasso(&mut self, start: TermId) -> Result<Option<Vec<Taken>>> {
        let mut path = Vec::new();
        let mut frames = vec![(None, vec![((0, 0), start)])];
        while let Some((owner, successors)) = frames.last_mut() {
            let Some((taken, term)) = successors.pop() else {
                owner.map(|owner| self.on_path.insert(owner, false));
                frames.pop();
                path.pop();
                continue;
            };
            match self.on_path.get(&term) {
                Some(true) => return Ok(Some(path.into_iter().chain([taken]).skip(1).collect())),
                Some(false) => continue,
                None => path.push(taken),
            }
            self.on_path.insert(term, true);
            self.list(term)?;
            frames.push((Some(term), self.internal_steps()?));
        }
        Ok(None)
    }

    fn replay(&mut self, visit: usize, tail: Vec<Taken>, ending: &RunEnding) -> Result<Retraced> {
        let links = std::iter::successors(self.visits[visit].parent, |&(parent, _)| self.visits[parent].parent);
        let mut path: Vec<Taken> = links.map(|(_, taken)| taken).collect();
        path.reverse();
        let stem = path.len();
        let mut run = Run::new(self.visits[0].term, self.context);
        for (index, amount) in path.into_iter().chain(tail) {
            self.list(run.end())?;
            let target = self.compiler.target(&self.moves, index, amount, self.context)?;
            run.push(&self.moves, index, amount, target);
        }
        let loop_start = match ending {
            RunEnding::Divergent => (stem..run.steps.len()).find(|&position| run.state(position) == run.end()),
            _ => None,
        };
        Ok(Retraced { run, loop_start })
    }
}
