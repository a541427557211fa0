//! Answers a question by searching zones.
//!
//! The first search folds expiries into guards. That settles whatever is about reachability, and it
//! usually shows too that nothing can be stuck. Only where it leaves a doubt is there a second search,
//! with expiries as steps, which is exact but can be far larger.

use std::any::Any;

use super::Task;
use super::judge::{End, Flaw, Judge};
use super::monitor::{Kind, Watcher};
use crate::check::discrete::{LISTABLE, visible};
use crate::check::question::{Goal, Question};
use crate::check::witness::{Failure, Finding, pending_since};
use crate::check::{Fault, Options, Phase, SearchOrder, Statistics};
use crate::eval::Result;
use crate::event::Event;
use crate::process::{Run, Semantics};
use crate::zone::{self, Automaton, Bound, Clocked, Expiries, Halt, Order, Path, Process, Search, Step};

/// Loops are also looked for in mid-search, or an infinite process could never be found to diverge.
const CHECKPOINT_FACTOR: u64 = 8;

pub fn compile(
    semantics: &mut Semantics,
    question: &Question,
    process: &Process,
    expiries: Expiries,
) -> Result<Clocked> {
    let responses = if let Goal::BoundedResponse { responses, .. } = question.goal { Some(responses) } else { None };
    Clocked::new(semantics, process, expiries, responses)
}

/// `None` if the second search is needed, but is not `worthwhile`.
/// `statistics` is kept up to date even if the search ends in an error.
pub fn answer(
    semantics: &mut Semantics,
    task: Task,
    worthwhile: bool,
    options: &Options,
    statistics: &mut Statistics,
) -> Result<Option<(Question, Finding)>> {
    let Task { question, process, subject, .. } = task;
    let mut engine = Engine { semantics, question: &question, process: &process, options, statistics };
    let finding = match engine.run(subject, Expiries::Folded)? {
        Some(finding) => finding,
        None if !worthwhile => return Ok(None),
        None => {
            let exact = compile(engine.semantics, &question, &process, Expiries::Steps)?;
            engine.run(exact, Expiries::Steps)?.expect("with expiries as steps nothing is left in doubt")
        }
    };
    Ok(Some((question, finding)))
}

struct Engine<'a> {
    semantics: &'a mut Semantics,
    question: &'a Question,
    process: &'a Process,
    options: &'a Options,
    statistics: &'a mut Statistics,
}

impl Engine<'_> {
    /// `None` if a doubt is left.
    fn run(&mut self, clocked: Clocked, expiries: Expiries) -> Result<Option<Finding>> {
        if matches!(&self.question.goal, Goal::HasTrace { trace, .. } if trace.is_empty()) {
            return Ok(Some(Finding::default()));
        }
        let watcher = Watcher::new(self.semantics, self.question, &self.process.hidden)?;
        let mut automaton = Automaton::new(self.semantics, clocked, Box::new(watcher), self.options.threads)?;
        for search in [Self::search::<i16>, Self::search::<i32>, Self::search::<i64>, Self::search::<i128>] {
            match search(self, &mut automaton, expiries) {
                Ok(End::Flawed(flaw, path)) => {
                    return Ok(Some(Finding::failure(self.failure(&mut automaton, flaw, &path))));
                }
                Ok(End::Sound(finding)) => return Ok(Some(finding)),
                Ok(End::Doubtful) => return Ok(None),
                Err(Halt::Outgrown) => {}
                Err(Halt::Error(error)) => return Err(error),
            }
        }
        Err(zone::overflow())
    }

    fn search<T: Bound>(&mut self, automaton: &mut Automaton, expiries: Expiries) -> std::result::Result<End, Halt> {
        let order = match self.options.search {
            SearchOrder::Auto => Order::Progress { after: self.options.thresholds.breadth_first_zones },
            SearchOrder::Breadth => Order::Breadth,
            SearchOrder::Depth => Order::Depth,
        };
        let mut search = Search::<T>::new(automaton, order)?;
        let judge = Judge { question: self.question, expiries };
        let (mut finding, mut judged, mut checkpoint, before) =
            (Finding::default(), 0, self.options.thresholds.loop_search_states, *self.statistics);
        loop {
            if let Some(end) = judge.zones(automaton, &search, judged, &mut finding) {
                return Ok(end);
            }
            judged = search.node_count();
            let step = search.step(self.semantics, automaton);
            self.statistics.states = before.states + search.visited;
            self.statistics.transitions = before.transitions + search.transitions;
            self.statistics.depth = search.depth.into();
            self.options.progress.set(Phase::Searching, *self.statistics);
            let exhausted = match step? {
                Step::Alarm(_) if matches!(self.question.goal, Goal::HasTrace { .. }) => {
                    return Ok(End::Sound(Finding::default()));
                }
                Step::Alarm(path) => return Ok(End::Flawed(Flaw::Trace, path)),
                Step::Continue if u64::from(judged) < checkpoint => continue,
                step => matches!(step, Step::Exhausted),
            };
            checkpoint = u64::from(judged) * CHECKPOINT_FACTOR;
            if let Some(end) = judge.loops(automaton, &search, self.semantics.evaluator.limits())? {
                return Ok(end);
            }
            if exhausted {
                return Ok(judge.missing_event(automaton, &search).unwrap_or(End::Sound(finding)));
            }
        }
    }

    fn failure(&mut self, automaton: &mut Automaton, flaw: Flaw, path: &Path) -> Result<Failure> {
        self.options.progress.set(Phase::Explaining, *self.statistics);
        if matches!((flaw, &self.question.goal), (Flaw::LateResponse, Goal::BoundedResponse { bound: i64::MAX, .. })) {
            return Err(zone::overflow());
        }
        let (run, start) = zone::replay(self.semantics, automaton, path)?;
        let fault = match (flaw, &self.question.goal) {
            (Flaw::Trace, _) => Fault::Trace { allows: self.allowed(automaton, path)? },
            (Flaw::MissingEvent(event), _) => Fault::MissingEvent { event },
            (Flaw::Deadlock, _) => Fault::Deadlock,
            (Flaw::Termination, _) => Fault::Termination,
            (Flaw::Loop, _) if takes_time(&run, start) => Fault::Silence { start },
            (Flaw::Loop, _) => Fault::Divergence { start },
            (_, &Goal::BoundedResponse { triggers, responses, bound }) => {
                let trigger = pending_since(self.semantics, run.events(), triggers, responses)?.unwrap_or(0);
                if let Flaw::Trap = flaw {
                    Fault::NoResponse { trigger }
                } else {
                    Fault::LateResponse { trigger, bound }
                }
            }
            (Flaw::Trap | Flaw::LateResponse, _) => Fault::Timelock,
        };
        Ok(Failure::Replayed(run, fault))
    }

    /// What the specification allows before the last move of `path`.
    fn allowed(&mut self, automaton: &Automaton, path: &Path) -> Result<Vec<Event>> {
        let watcher = (automaton.monitor() as &dyn Any).downcast_ref::<Watcher>().expect("the monitor is a watcher");
        Ok(match &watcher.kind {
            Kind::Refinement(normaliser) => {
                let node = normaliser.node(automaton.observed(path.last_but_one()));
                visible(node.iter().flat_map(|node| &node.edges).map(|edge| edge.event))
            }
            &Kind::Confined(set) if self.semantics.evaluator.size_hint(set).is_some_and(|size| size <= LISTABLE) => {
                self.semantics.evaluator.members(set)?.to_vec()
            }
            _ => visible(watcher.first_class()),
        })
    }
}

fn takes_time(run: &Run, start: usize) -> bool {
    run.steps[start..].iter().any(|step| step.action.event() == Event::TIME)
}
