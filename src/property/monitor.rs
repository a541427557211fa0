//! The semantic models, each as a monitor that runs beside the implementation. All but that of LTL are deterministic.
//!
//! A monitor's states are numbers, and it starts at 0. It judges what a state of the process offers, and reacts to each
//! event. It does not count time: where that matters it says that a stopwatch runs, and the engine keeps that.

use std::hint::select_unpredictable;

use super::ltl::{BuchiRow, LtlMonitor};
use super::node::{NO_NODE, NormalNode};
use super::normaliser::{Normaliser, Specification};
use super::{Comparison, Flaw, Goal, Halt, Offered, Offers, Problem, Reaction, Refusal, RunEnd, Violation, visible};
use crate::compile::{Expander, Side};
use crate::error::Result;
use crate::event::Event;
use crate::model::{Rules, Yield};
use crate::term::EventSet;

/// The events of a larger set are not listed in a counterexample.
const LISTABLE: usize = 1 << 12;
/// The bits of a trigger and of a response among their [`EventClasses`].
const ASKS: u8 = 1;
const ANSWERS: u8 = 2;

/// The flaw of a stable state that does not offer all of one of these sets.
pub type Demand = (Flaw, Vec<Vec<Event>>);

pub enum Monitor<S> {
    /// Sees no flaw in any state; the check is about loops.
    Idle,
    Deadlock,
    /// Sees a flaw in any τ, and in two transitions by one event. A process without either is deterministic.
    Branching,
    /// Refinement of `RUN` or `CHAOS`, whose set may be too large to list.
    Alphabet(EventClasses),
    /// Its state is a node of the normal form.
    Refinement(Box<Normaliser<S>>, Comparison),
    /// Its state is the number of events of the trace that have happened.
    Trace {
        trace: Vec<Event>,
        refusals: bool,
    },
    /// Its state is 1 while a response is pending. The sets are the triggers and the responses.
    Response {
        classes: EventClasses,
        bound: Option<i64>,
    },
    /// Its state is one of an automaton for the words that break a formula.
    Ltl(Box<LtlMonitor>),
}

/// For each event of a model's rules, a bit for each of some sets that holds it.
pub struct EventClasses {
    sets: Vec<EventSet>,
    by_event: Vec<u8>,
    rules_seen: usize,
}

impl EventClasses {
    fn new(sets: Vec<EventSet>) -> EventClasses {
        EventClasses { sets, by_event: Vec::new(), rules_seen: 0 }
    }

    fn extend(&mut self, expander: &mut Expander, rules: &Rules) -> Result<()> {
        for rule in &rules.rules[self.rules_seen..] {
            let Yield::Transition(event) = rule.yields else { continue };
            self.by_event.resize(self.by_event.len().max(event.index() + 1), 0);
            for (number, &set) in self.sets.iter().enumerate() {
                self.by_event[event.index()] |= u8::from(expander.contains(set, event)?) << number;
            }
        }
        self.rules_seen = rules.rules.len();
        Ok(())
    }
}

/// A monitor in one of its states.
#[derive(Clone, Copy)]
pub enum MonitorState<'a> {
    Unchanging,
    Alphabet(&'a [u8]),
    /// `view` is the part of the node that can refuse what the process refuses, where the model records that.
    Node {
        at: u32,
        node: &'a NormalNode,
        view: Option<&'a NormalNode>,
        comparison: Comparison,
    },
    Trace {
        at: u32,
        next: Option<Event>,
    },
    Response {
        at: u32,
        classes: &'a [u8],
    },
    /// It may have [other targets](BuchiRow::other_targets) too.
    Ltl(BuchiRow<'a>),
}

impl MonitorState<'_> {
    #[inline(always)]
    pub fn after(self, event: Event) -> Reaction {
        match self {
            MonitorState::Alphabet(classes) if event.is_visible() & (classes[event.index()] == 0) => Reaction::Forbid,
            MonitorState::Unchanging | MonitorState::Alphabet(_) => Reaction::Become(0),
            MonitorState::Node { at, node, view, comparison } => {
                match (select_unpredictable(comparison.observes(event), node.after(event), at), view) {
                    (NO_NODE, _) => Reaction::Forbid,
                    (_, Some(view)) if comparison.observes(event) && comparison.records_refusal_before(event) => {
                        Some(view.after(event))
                            .filter(|&next| next != NO_NODE)
                            .map_or(Reaction::ForbidAfterRefusal, Reaction::Become)
                    }
                    (next, _) => Reaction::Become(next),
                }
            }
            MonitorState::Trace { at, .. } if !event.is_visible() => Reaction::Become(at),
            MonitorState::Trace { at, next } => {
                if Some(event) == next {
                    Reaction::Become(at + 1)
                } else {
                    Reaction::Ignore
                }
            }
            MonitorState::Response { at, classes } => match classes[event.index()] {
                0 => Reaction::Become(at),
                class => Reaction::Become(u32::from(class & ASKS != 0)),
            },
            MonitorState::Ltl(row) => row.after(event),
        }
    }
}

fn flaw<T>(flaw: Flaw) -> std::result::Result<T, Halt> {
    Err(Halt::Flaw(flaw))
}

impl<S: Specification> Monitor<S> {
    /// `specification` makes the graph of a side, if one is needed.
    pub fn new(
        problem: &Problem,
        expander: &mut Expander,
        specification: impl FnOnce(&mut Expander, Side) -> Result<S>,
    ) -> Result<Self> {
        let (side, comparison, divergences) = match problem.goal {
            Goal::Refinement(side, comparison) => (side, comparison, problem.divergences),
            Goal::Deterministic => (problem.subject, Comparison::Determinism, false),
            Goal::DeadlockFree => return Ok(Monitor::Deadlock),
            Goal::DivergenceFree | Goal::TimelockFree | Goal::ZenoFree => return Ok(Monitor::Idle),
            Goal::HasTrace { ref trace, refusals } => return Ok(Monitor::Trace { trace: trace.clone(), refusals }),
            Goal::BoundedResponse { triggers, responses, bound } => {
                return Ok(Monitor::Response { classes: EventClasses::new(vec![triggers, responses]), bound });
            }
            Goal::Ltl(ref ltl) => return Ok(Monitor::Ltl(Box::new(LtlMonitor::new(ltl, problem.subject.timed)))),
        };
        if !side.timed
            && (comparison.is_of_traces() || comparison == Comparison::Failures)
            && let Some(set) = expander.chaos_of(side, comparison.is_of_traces())?
        {
            return Ok(Monitor::Alphabet(EventClasses::new(vec![set])));
        }
        let graph = specification(expander, side)?;
        Ok(Monitor::Refinement(Box::new(Normaliser::new(expander, graph, comparison, divergences)?), comparison))
    }

    /// Its greatest state so far, and whether that is the greatest of all.
    pub fn greatest_state(&self) -> (u64, bool) {
        match self {
            Monitor::Idle | Monitor::Deadlock | Monitor::Branching | Monitor::Alphabet(_) => (0, true),
            Monitor::Refinement(normaliser, _) => (normaliser.node_count() as u64 - 1, normaliser.is_complete()),
            Monitor::Trace { trace, .. } => (trace.len() as u64, true),
            Monitor::Response { .. } => (1, true),
            Monitor::Ltl(monitor) => monitor.buchi.greatest_state(),
        }
    }

    #[inline]
    pub fn ltl(&self) -> Option<&LtlMonitor> {
        if let Monitor::Ltl(monitor) = self { Some(monitor) } else { None }
    }

    /// Whether it times a response, with or without a bound.
    #[inline]
    pub fn has_stopwatch(&self) -> bool {
        matches!(self, Monitor::Response { .. })
    }

    /// The most that its stopwatch may show, if it has one and that is bounded.
    #[inline]
    pub fn bound(&self) -> Option<i64> {
        if let Monitor::Response { bound, .. } = self { *bound } else { None }
    }

    /// Whether its stopwatch runs in this state, which is to say that a response is pending.
    #[inline]
    pub fn is_timing(&self, at: u32) -> bool {
        self.has_stopwatch() && at == 1
    }

    /// Whether `event` is a response. While the stopwatch runs it is urgent, and stops it. If it also
    /// [asks](Monitor::asks), the stopwatch then starts again from 0.
    #[inline]
    pub fn answers(&self, event: Event) -> bool {
        self.is_in_class(event, ANSWERS)
    }

    /// Whether `event` is a trigger. It starts the stopwatch, unless that is still running.
    #[inline]
    pub fn asks(&self, event: Event) -> bool {
        self.is_in_class(event, ASKS)
    }

    #[inline]
    fn is_in_class(&self, event: Event, class: u8) -> bool {
        let Monitor::Response { classes, .. } = self else { return false };
        classes.by_event.get(event.index()).is_some_and(|classes| classes & class != 0)
    }

    /// Unless it has a normal form, it treats two events of one class alike. It must have learnt them.
    pub fn class_of(&self, event: Event) -> u32 {
        match self {
            Monitor::Alphabet(classes) | Monitor::Response { classes, .. } => classes.by_event[event.index()].into(),
            Monitor::Trace { trace, .. } if trace.contains(&event) => event.0,
            _ => 0,
        }
    }

    /// Whether to reach this state shows that the property holds, whatever else the process can do.
    pub fn has_succeeded(&self, at: u32) -> bool {
        matches!(self, Monitor::Trace { trace, refusals: false } if at as usize == trace.len())
    }

    /// Whether, in this state, nothing that the process does can matter any more.
    #[inline]
    pub fn is_satisfied(&self, at: u32) -> bool {
        match self {
            Monitor::Refinement(..) => self.node(at).is_some_and(|node| node.divergent),
            Monitor::Trace { trace, refusals } => *refusals && at as usize == trace.len(),
            _ => false,
        }
    }

    /// The node of the specification, if there is one and it has been prepared.
    #[inline]
    pub fn node(&self, at: u32) -> Option<&NormalNode> {
        if let Monitor::Refinement(normaliser, _) = self { normaliser.node(at) } else { None }
    }

    /// Gets ready to be in state `at`.
    pub fn prepare(&mut self, expander: &mut Expander, at: u32) -> Result<()> {
        match self {
            Monitor::Refinement(normaliser, _) => normaliser.expand(expander, at),
            Monitor::Ltl(monitor) => monitor.buchi.prepare(expander, at),
            _ => Ok(()),
        }
    }

    /// Gets ready to be in each of these states. That is faster than one by one.
    pub fn prepare_each(&mut self, expander: &mut Expander, states: impl Iterator<Item = u32>) -> Result<()> {
        let Monitor::Refinement(normaliser, _) = self else { return Ok(()) };
        let mut nodes: Vec<u32> = states.filter(|&at| normaliser.node(at).is_none()).collect();
        nodes.sort_unstable();
        nodes.dedup();
        normaliser.expand_each(expander, nodes.into_iter())
    }

    /// Uses a share of a search's `transitions` to make itself smaller. If it says that it has, its states are others,
    /// and the search must start again.
    pub fn work_ahead(&mut self, expander: &mut Expander, transitions: u64) -> Result<bool> {
        if let Monitor::Refinement(normaliser, _) = self {
            normaliser.work_ahead(expander, transitions)
        } else {
            Ok(false)
        }
    }

    /// Gets ready for the events of these rules. It must be called whenever a model has gained some.
    pub fn learn(&mut self, expander: &mut Expander, rules: &Rules) -> Result<()> {
        match self {
            Monitor::Alphabet(classes) | Monitor::Response { classes, .. } => classes.extend(expander, rules),
            Monitor::Ltl(monitor) => monitor.learn(expander, rules),
            _ => Ok(()),
        }
    }

    /// Whether [`Monitor::prepare_offers`] is needed too.
    pub fn records_refusals(&self) -> bool {
        matches!(self, Monitor::Refinement(_, comparison) if comparison.records_refusal_before(Event::TIME))
    }

    /// Gets ready to judge a state of the process that has these events.
    pub fn prepare_offers(&mut self, expander: &mut Expander, at: u32, events: &[Event]) -> Result<()> {
        let offers = visible(events.iter().copied());
        match self {
            Monitor::Refinement(normaliser, _) if !events.contains(&Event::TAU) => {
                normaliser.expand_view(expander, at, |event| offers.binary_search(&event).is_ok())
            }
            _ => Ok(()),
        }
    }

    /// How it reacts in state `at`, if what is on offer does not matter. `None` if it is not prepared.
    #[inline(always)]
    pub fn state(&self, at: u32) -> Option<MonitorState<'_>> {
        Some(match self {
            Monitor::Idle | Monitor::Deadlock | Monitor::Branching => MonitorState::Unchanging,
            Monitor::Alphabet(classes) => MonitorState::Alphabet(&classes.by_event),
            Monitor::Refinement(normaliser, comparison) => {
                MonitorState::Node { at, node: normaliser.node(at)?, view: None, comparison: *comparison }
            }
            Monitor::Trace { trace, .. } => MonitorState::Trace { at, next: trace.get(at as usize).copied() },
            Monitor::Response { classes, .. } => MonitorState::Response { at, classes: &classes.by_event },
            Monitor::Ltl(monitor) => MonitorState::Ltl(monitor.buchi.row(at)?),
        })
    }

    /// Finds a flaw in what a state offers, or else says how to react to its events.
    #[inline(always)]
    pub fn judge(
        &self,
        at: u32,
        offers: Offers<impl Fn() -> Option<usize>>,
    ) -> std::result::Result<MonitorState<'_>, Halt> {
        let (mut state, events) = (self.state(at).ok_or(Halt::Unready)?, offers.events);
        let is_stable = || !events.contains(&Event::TAU);
        match (self, &mut state) {
            (Monitor::Deadlock, _) if events.is_empty() || events == [Event::TIME] && (offers.idling)().is_some() => {
                return flaw(Flaw::Deadlock);
            }
            (Monitor::Ltl(monitor), _) if events.is_empty() && monitor.buchi.accepts_blanks(at) => {
                return flaw(Flaw::Deadlock);
            }
            (Monitor::Branching, _) if !offers.marks.fill(events) || offers.marks.has(Event::TAU) => {
                return flaw(Flaw::Branching);
            }
            (_, MonitorState::Trace { next: None, .. }) => return flaw(Flaw::Success),
            (Monitor::Trace { refusals: true, .. }, &mut MonitorState::Trace { next: Some(next), .. })
                if is_stable() && !events.contains(&next) =>
            {
                return flaw(Flaw::RefusedEvent(next));
            }
            (Monitor::Refinement(normaliser, comparison), MonitorState::Node { node, view, .. })
                if !comparison.is_of_traces() && is_stable() =>
            {
                offers.marks.fill(events);
                judge_refusals(node, *comparison, &offers)?;
                if events.iter().any(|&event| comparison.records_refusal_before(event)) {
                    *view = Some(normaliser.view(node, |event| offers.marks.has(event)).ok_or(Halt::Unready)?);
                }
            }
            _ => {}
        }
        Ok(state)
    }

    /// What [`Monitor::judge`] asks of a stable state in the failures model, or of one that must go on with a trace.
    pub fn demand(&self, at: u32) -> Option<Demand> {
        match self {
            Monitor::Refinement(_, Comparison::Failures) => Some((Flaw::Refusal, self.node(at)?.acceptances.clone())),
            Monitor::Trace { trace, refusals: true } => {
                trace.get(at as usize).map(|&next| (Flaw::RefusedEvent(next), vec![vec![next]]))
            }
            _ => None,
        }
    }

    /// A flaw in words, given the events of the state that has it.
    pub fn fault(&self, expander: &mut Expander, flaw: Flaw, at: u32, events: &[Event]) -> Result<Violation> {
        let (offers, acceptances) =
            (visible(events.iter().copied()), self.node(at).map_or(Vec::new(), |node| node.acceptances.clone()));
        Ok(match flaw {
            Flaw::Deadlock if self.ltl().is_some() => RunEnd::Deadlock.fault(),
            Flaw::Trace(_) if self.ltl().is_some() => RunEnd::Event.fault(),
            Flaw::Deadlock => Violation::Deadlock,
            Flaw::Refusal => Violation::Refusal(Refusal { offers, acceptances }),
            Flaw::Revival(event) => Violation::Revival(Offered { offers, event }),
            Flaw::Nondeterminism(event) => Violation::Nondeterminism(Offered { offers, event }),
            Flaw::RefusedEvent(event) => Violation::RefusedEvent(Offered { offers, event }),
            Flaw::Trace(_) => Violation::Trace { allows: self.allowed(expander, at)? },
            Flaw::RefusalTrace(_) => Violation::RefusalTrace(Refusal { offers, acceptances }),
            Flaw::IdleRefusal(_) => Violation::TimewiseRefusal(Refusal { offers, acceptances }),
            Flaw::LateResponse(_) => Violation::LateResponse { trigger: 0, bound: self.bound().unwrap_or(0) },
            Flaw::Success | Flaw::Branching => unreachable!("not a fault"),
        })
    }

    fn allowed(&self, expander: &mut Expander, at: u32) -> Result<Vec<Event>> {
        let Monitor::Alphabet(classes) = self else {
            return Ok(visible(self.node(at).iter().flat_map(|node| &node.edges).map(|edge| edge.event)));
        };
        let shown = || {
            (0..).zip(&classes.by_event).filter(|&(_, &class)| class != 0).map(|(number, _)| Event(number)).collect()
        };
        Ok(expander.members(classes.sets[0], LISTABLE)?.map_or_else(shown, |members| members.to_vec()))
    }

    /// The fault of a whole search in which the monitor got no further than `furthest`, if that is one.
    pub fn missing_event(&self, furthest: u32) -> Option<Violation> {
        let Monitor::Trace { trace, .. } = self else { return None };
        trace.get(furthest as usize).map(|&event| Violation::MissingEvent { event })
    }
}

/// Judges a stable state whose offers are marked.
#[inline]
fn judge_refusals(
    node: &NormalNode,
    comparison: Comparison,
    offers: &Offers<impl Fn() -> Option<usize>>,
) -> std::result::Result<(), Halt> {
    let offered = (offers.events, |event| offers.marks.has(event));
    let can_refuse = || node.has_acceptance(offered, |_| true);
    match comparison {
        Comparison::Failures | Comparison::Revivals | Comparison::RefusalTesting if !can_refuse() => {
            flaw(Flaw::Refusal)
        }
        Comparison::Revivals => {
            let revived =
                |event: &Event| node.has_acceptance(offered, |acceptance| acceptance.binary_search(event).is_ok());
            let lost = offers.events.iter().find(|&event| node.after(*event) != NO_NODE && !revived(event));
            lost.map_or(Ok(()), |&event| flaw(Flaw::Revival(event)))
        }
        Comparison::Determinism => {
            let refused = node.edges.iter().find(|edge| !offers.marks.has(edge.event));
            refused.map_or(Ok(()), |edge| flaw(Flaw::Nondeterminism(edge.event)))
        }
        Comparison::TimewiseFailures if !can_refuse() => {
            (offers.idling)().map_or(Ok(()), |position| flaw(Flaw::IdleRefusal(position)))
        }
        _ => Ok(()),
    }
}
