//! The semantic models, each as a deterministic observer that runs beside the implementation.
//!
//! An observer keeps its own state in the observer field of the packed state. Given the transitions
//! of a state, it finds a flaw, or else updates that field in each target and drops those that are
//! of no interest.

use super::normaliser::{Node, Normaliser};
use super::question::Comparison;
use crate::eval::EventSet;
use crate::event::Event;
use crate::machine::{Field, Successors, Width};

pub enum Observer {
    /// Sees no flaw in any state; the check is about loops.
    Idle,
    Deadlock,
    /// Sees a flaw in any τ, and in two transitions by one event. A process without either is deterministic.
    Branching,
    /// Refinement of `RUN` or `CHAOS`, whose set may be too large to list. The set is number 0 of [`Classes`].
    Confined(Classes),
    /// Its state is a node of the normal form.
    Refinement(Box<Normaliser>, Comparison),
    /// Its state is the number of events of the trace that have happened.
    Trace {
        trace: Vec<Event>,
        refusals: bool,
    },
    /// Its state is 0 while no response is pending, and then 1 more than the time for which one has been.
    /// The sets are the triggers and the responses.
    Response {
        classes: Classes,
        bound: i64,
    },
}

/// For each event that a machine has shown, the first of some sets that holds it.
pub struct Classes {
    pub sets: Vec<EventSet>,
    pub by_event: Vec<Option<u8>>,
    /// The number of the machine's rules whose events are in `by_event`.
    pub rules_seen: usize,
}

impl Classes {
    pub const TRIGGER: Option<u8> = Some(0);
    pub const RESPONSE: Option<u8> = Some(1);

    pub fn new(sets: Vec<EventSet>) -> Classes {
        Classes { sets, by_event: Vec::new(), rules_seen: 0 }
    }

    #[inline]
    pub fn of(&self, event: Event) -> Option<u8> {
        self.by_event[event.index()]
    }
}

/// Why a state was not expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The machine or the observer must be prepared first.
    Unready,
    Flaw(Flaw),
}

/// A number is the position of the offending transition among those of the state.
/// Flaws of the state itself come first in the order, since their counterexamples are a step shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Deadlock,
    Refusal,
    Revival(Event),
    Nondeterminism(Event),
    RefusedEvent(Event),
    /// Not a fault: the whole trace of a `has trace` has been performed.
    TraceComplete,
    /// Not a fault: determinism cannot be seen from the transitions alone.
    Branching,
    Trace(usize),
    RefusalTrace(usize),
    /// The state can idle for ever, refusing too much.
    IdleRefusal(usize),
    LateResponse(usize),
}

impl Flaw {
    pub fn transition(self) -> Option<usize> {
        match self {
            Flaw::Trace(at) | Flaw::RefusalTrace(at) | Flaw::IdleRefusal(at) | Flaw::LateResponse(at) => Some(at),
            _ => None,
        }
    }
}

/// A set of events that is emptied in constant time.
#[derive(Default)]
pub struct Marks {
    stamps: Vec<u64>,
    stamp: u64,
}

impl Marks {
    /// Marks just `events`, and says whether they are all different.
    #[inline]
    pub fn fill(&mut self, events: &[Event]) -> bool {
        self.stamp += 1;
        let mut distinct = true;
        for event in events {
            if event.index() >= self.stamps.len() {
                self.stamps.resize(event.index() + 1, 0);
            }
            distinct &= std::mem::replace(&mut self.stamps[event.index()], self.stamp) != self.stamp;
        }
        distinct
    }

    #[inline]
    pub fn has(&self, event: Event) -> bool {
        self.stamps.get(event.index()) == Some(&self.stamp)
    }
}

/// The transitions of one state: those of `out` from number `first` on.
pub struct Scene<'a, W> {
    pub width: W,
    pub field: Field,
    pub state: &'a [u64],
    pub out: &'a mut Successors,
    pub first: usize,
    pub marks: &'a mut Marks,
}

impl<W: Width> Scene<'_, W> {
    #[inline]
    fn events(&self) -> &[Event] {
        &self.out.events[self.first..]
    }

    #[inline]
    fn is_stable(&self) -> bool {
        !self.events().contains(&Event::TAU)
    }

    /// The position of an evolution that changes nothing.
    fn idling(&self) -> Option<usize> {
        let targets = self.out.targets[self.first * self.width.words()..].chunks_exact(self.width.words());
        self.events().iter().zip(targets).position(|(&event, target)| event == Event::TIME && target == self.state)
    }

    /// Sets the observer's state after each transition, or drops the transition.
    #[inline(always)]
    fn follow(&mut self, mut next: impl FnMut(usize, Event) -> Result<Option<u32>, Halt>) -> Result<(), Halt> {
        let (field, mut position, mut result) = (self.field, 0, Ok(()));
        self.out.retain(self.width, self.first, |event, target| {
            position += 1;
            match next(position - 1, event) {
                Ok(value) => value.inspect(|&value| field.set(target, value)).is_some(),
                Err(halt) => {
                    result = result.and(Err(halt));
                    false
                }
            }
        });
        result
    }
}

fn flaw<T>(flaw: Flaw) -> Result<T, Halt> {
    Err(Halt::Flaw(flaw))
}

impl Observer {
    /// Whether, in this state of the observer, nothing that the process does can matter any more.
    #[inline]
    pub fn is_satisfied(&self, at: u32) -> bool {
        match self {
            Observer::Refinement(normaliser, comparison) => {
                *comparison != Comparison::Determinism && normaliser.node(at).is_some_and(|node| node.divergent)
            }
            Observer::Trace { trace, refusals } => *refusals && at as usize == trace.len(),
            _ => false,
        }
    }

    /// After a halt, the transitions are in no defined state.
    #[inline(always)]
    pub fn observe<W: Width>(&self, at: u32, scene: &mut Scene<W>) -> Result<(), Halt> {
        match self {
            Observer::Idle => Ok(()),
            Observer::Deadlock => match scene.events() {
                [] => flaw(Flaw::Deadlock),
                [Event::TIME] if scene.idling().is_some() => flaw(Flaw::Deadlock),
                _ => Ok(()),
            },
            Observer::Branching => {
                let events = &scene.out.events[scene.first..];
                if scene.marks.fill(events) && !scene.marks.has(Event::TAU) { Ok(()) } else { flaw(Flaw::Branching) }
            }
            Observer::Confined(classes) => {
                let strays = |&event: &Event| event.is_visible() & classes.of(event).is_none();
                scene.events().iter().position(strays).map_or(Ok(()), |position| flaw(Flaw::Trace(position)))
            }
            Observer::Refinement(normaliser, comparison) => refine(normaliser, *comparison, at, scene),
            Observer::Trace { trace, refusals } => follow_trace(trace, *refusals, at, scene),
            Observer::Response { classes, bound } => await_response(classes, *bound, at, scene),
        }
    }
}

#[inline]
fn refine<W: Width>(
    normaliser: &Normaliser,
    comparison: Comparison,
    at: u32,
    scene: &mut Scene<W>,
) -> Result<(), Halt> {
    let node = normaliser.node(at).ok_or(Halt::Unready)?;
    let mut view = None;
    if !matches!(comparison, Comparison::Traces | Comparison::TimewiseTraces) && scene.is_stable() {
        scene.marks.fill(&scene.out.events[scene.first..]);
        check_refusals(node, comparison, scene)?;
        if scene.events().iter().any(|&event| comparison.records_refusal_before(event)) {
            view = Some(normaliser.view(node, |event| scene.marks.has(event)).ok_or(Halt::Unready)?);
        }
    }
    let unseen = if comparison.is_timewise() { Event::TIME } else { Event::TAU };
    scene.follow(|position, event| {
        if event == Event::TAU || event == unseen {
            return Ok(Some(at));
        }
        let after = node.after(event).ok_or(Halt::Flaw(Flaw::Trace(position)))?;
        match view.filter(|_| comparison.records_refusal_before(event)) {
            Some(view) => view.after(event).map(Some).ok_or(Halt::Flaw(Flaw::RefusalTrace(position))),
            None => Ok(Some(after)),
        }
    })
}

/// Checks a stable state whose offers are marked.
#[inline]
fn check_refusals<W: Width>(node: &Node, comparison: Comparison, scene: &Scene<W>) -> Result<(), Halt> {
    let matching = || node.within(|event| scene.marks.has(event));
    match comparison {
        Comparison::Failures | Comparison::Revivals | Comparison::RefusalTesting if matching().next().is_none() => {
            flaw(Flaw::Refusal)
        }
        Comparison::Revivals => {
            let revived = |event: &Event| matching().any(|acceptance| acceptance.binary_search(event).is_ok());
            let lost = scene.events().iter().find(|&event| node.after(*event).is_some() && !revived(event));
            lost.map_or(Ok(()), |&event| flaw(Flaw::Revival(event)))
        }
        Comparison::Determinism => {
            let refused = node.edges.iter().find(|edge| !scene.marks.has(edge.event));
            refused.map_or(Ok(()), |edge| flaw(Flaw::Nondeterminism(edge.event)))
        }
        Comparison::TimewiseFailures if matching().next().is_none() => {
            scene.idling().map_or(Ok(()), |position| flaw(Flaw::IdleRefusal(position)))
        }
        _ => Ok(()),
    }
}

fn follow_trace<W: Width>(trace: &[Event], refusals: bool, at: u32, scene: &mut Scene<W>) -> Result<(), Halt> {
    let Some(&next) = trace.get(at as usize) else { return flaw(Flaw::TraceComplete) };
    if refusals && scene.is_stable() && !scene.events().contains(&next) {
        return flaw(Flaw::RefusedEvent(next));
    }
    scene.follow(|_, event| Ok(if event.is_visible() { (event == next).then_some(at + 1) } else { Some(at) }))
}

fn await_response<W: Width>(classes: &Classes, bound: i64, at: u32, scene: &mut Scene<W>) -> Result<(), Halt> {
    let urgent = at > 0 && scene.events().iter().any(|&event| classes.of(event) == Classes::RESPONSE);
    scene.follow(|position, event| match classes.of(event) {
        Classes::TRIGGER => Ok(Some(at.max(1))),
        Classes::RESPONSE => Ok(Some(0)),
        _ if event != Event::TIME || at == 0 => Ok(Some(at)),
        _ if urgent => Ok(None),
        _ if i64::from(at) > bound => flaw(Flaw::LateResponse(position)),
        _ => at.checked_add(1).map(Some).ok_or(Halt::Unready),
    })
}
