//! Puts the history of a run, and what is wrong with it, into words.

use hashbrown::HashSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::history::{History, HistoryStep};
use super::naming::{NameCache, component_names, label_text};
use super::obstacle::{Blocked, ObstacleFinder, Readiness};
use super::repeats::mark_repeats;
use super::tree::{ComponentId, ComponentTree, Update};
use super::{Action, Change, Component, Counterexample, Fault, Internal, Obstacle, Part, RunEnd, Step, Wait};
use super::{reserve, summary, within_fuel};
use crate::compile::Compiler;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::names::{ExprId, Program};
use crate::property::Violation;
use crate::source::Span;
use crate::term::Time;
use crate::witness::{RunAction, Witness};

/// Limits are polled once in this many events and states. So a short run is described even after the timeout.
const POLL_INTERVAL: usize = 4096;

pub struct HistoryDescriber<'a> {
    compiler: &'a mut Compiler,
    tree: &'a ComponentTree,
    history: History,
    namer: NameCache,
    /// What has been put into words since the limits were last polled.
    unpolled: usize,
    /// In order of appearance.
    components: IndexSet<ComponentId>,
}

/// Whether the fault lies in what is on offer while time passes.
pub fn depends_on_offers(fault: &Violation) -> bool {
    matches!(fault, Violation::RefusalTrace { .. } | Violation::TimewiseRefusal { .. })
}

/// A step of a run as a report has it. `origin` says what a τ without a name is.
pub fn action(compiler: &Compiler, namer: &mut NameCache, action: RunAction, origin: Internal) -> Action {
    match action {
        RunAction::Delay(units) => Action::Delay(units),
        RunAction::Event { event: Event::TICK, .. } => Action::Termination,
        RunAction::Event { event: Event::TAU, cause } if !cause.is_declared() => Action::Internal(origin),
        RunAction::Event { event: Event::TAU, cause } => Action::Hidden(namer.event(compiler, cause)),
        RunAction::Event { event, .. } => Action::Visible(namer.event(compiler, event)),
    }
}

/// Where a prefix is written, up to its arrow.
pub fn prefix_span(program: &Program, prefix: ExprId) -> Span {
    use crate::names::{ExprKind, PrefixField};
    let ExprKind::Prefix(parts) = &program[prefix].kind else { return program[prefix].span };
    let last = match parts.fields.last() {
        None => program[parts.event].span,
        Some(
            &(PrefixField::Output(last)
            | PrefixField::Input(_, Some(last))
            | PrefixField::Nondeterministic(_, Some(last))),
        ) => program[last].span,
        Some(&(PrefixField::Input(pattern, None) | PrefixField::Nondeterministic(pattern, None))) => {
            program[pattern].span
        }
    };
    program[parts.event].span.to(last)
}

/// The counterexample that these make up, with its summary.
pub fn assemble(
    fault: Fault,
    components: Vec<Component>,
    steps: Vec<Step>,
    loop_start: Option<usize>,
    timed: bool,
) -> Counterexample {
    let timed = timed
        || steps.iter().any(|step| matches!(step.action, Action::Delay(_)))
        || fault.stops_time()
        || fault == Fault::Zeno;
    let (summary, span, witness) = Default::default();
    let mut found = Counterexample { fault, summary, timed, components, steps, loop_start, span, witness };
    (found.summary, found.span) = (summary::summary(&found), offending_span(&found));
    found
}

impl<'a> HistoryDescriber<'a> {
    pub fn new(compiler: &'a mut Compiler, tree: &'a ComponentTree, history: History) -> Self {
        let components = history.updates().map(|update| update.component).collect();
        HistoryDescriber { compiler, tree, history, namer: NameCache::default(), unpolled: 0, components }
    }

    pub fn describe(mut self, witness: Witness) -> Result<Counterexample> {
        let fault = self.namer.fault(self.compiler, &witness.fault, self.history.marks.trigger);
        let components = self.components(&fault)?;
        let mut steps = self.steps(depends_on_offers(&witness.fault))?;
        let (timed, loop_start) = (witness.run.context.time != Time::Untimed, self.history.marks.loop_start);
        if !witness.bearings.is_empty() {
            let stem = loop_start.unwrap_or(steps.len());
            mark_repeats(&mut steps[..stem], components.len());
        }
        Ok(Counterexample { witness: Some(witness), ..assemble(fault, components, steps, loop_start, timed) })
    }

    fn poll(&mut self, work: usize) -> Result<()> {
        self.unpolled += 1 + work;
        if self.unpolled < POLL_INTERVAL { Ok(()) } else { self.compiler.spend(std::mem::take(&mut self.unpolled)) }
    }

    fn index(&self, component: ComponentId) -> usize {
        self.components.get_index_of(&component).expect("a component starts before it acts")
    }

    fn span(&self, prefix: Option<ExprId>) -> Option<Span> {
        prefix.map(|prefix| prefix_span(self.compiler.evaluator.program(), prefix))
    }

    /// Consumes the history's steps, so that each one's lists are freed as its description is made.
    fn steps(&mut self, with_offers: bool) -> Result<Vec<Step>> {
        reserve::<Step>(self.compiler, self.history.steps.len())?;
        let mut steps: Vec<Step> = Vec::with_capacity(self.history.steps.len());
        for step in std::mem::take(&mut self.history.steps) {
            self.poll(step.parts.len() + step.updates.len() + step.offers.as_ref().map_or(0, Vec::len))?;
            let is_delay = matches!(step.action, RunAction::Delay(_));
            let offers = step.offers.as_ref().filter(|_| with_offers);
            steps.push(Step {
                time: steps.last().map_or(0, Step::end_time),
                action: action(self.compiler, &mut self.namer, step.action, step.origin),
                parts: if is_delay { Vec::new() } else { self.parts(&step) },
                changes: self.changes(&step.updates),
                range: step.range.clone(),
                bearing: step.bearing,
                offers: offers.map(|offers| self.namer.events(self.compiler, offers)),
            });
        }
        Ok(steps)
    }

    fn parts(&mut self, step: &HistoryStep) -> Vec<Part> {
        let part = |part: &super::tree::ComponentMove| Part {
            component: self.index(part.component),
            event: self.namer.event(self.compiler, part.event),
            span: self.span(part.prefix),
        };
        step.parts.iter().map(part).collect()
    }

    fn changes(&mut self, updates: &[Update]) -> Vec<Change> {
        let last: IndexMap<ComponentId, _> = updates.iter().map(|update| (update.component, update.state)).collect();
        let change = |(component, state): (ComponentId, Option<_>)| Change {
            component: self.index(component),
            state: state.map(|term| self.namer.passing_state(self.compiler, term)),
        };
        last.into_iter().map(change).collect()
    }

    fn components(&mut self, fault: &Fault) -> Result<Vec<Component>> {
        let names = component_names(self.compiler, self.tree, &self.components);
        let mut components = names.into_iter().map(|name| Component { name, ..Component::default() }).collect_vec();
        for update in std::mem::take(&mut self.history.start) {
            self.poll(0)?;
            components[self.index(update.component)].first_state =
                update.state.map(|term| self.namer.state(self.compiler, term));
        }
        let (tree, unmoved) = (self.tree, self.unmoved(fault));
        let mut has_fuel = true;
        for (node, leaf) in tree.leaves(self.history.end) {
            // The state after a forbidden event is one that no search has looked at, and may be faulty or huge.
            let listed = has_fuel
                .then(|| within_fuel(self.compiler, |compiler| ObstacleFinder::new(compiler, tree).offers(node)));
            has_fuel &= !matches!(listed, Some(Err(Error::Fuel)));
            let mut offers: Vec<Event> = match listed {
                Some(Ok(offers)) => offers.iter().map(|&(event, _)| event).collect(),
                Some(Err(limit @ Error::Limit(..))) => return Err(limit),
                _ => Vec::new(),
            };
            self.poll(offers.len())?;
            let component = &mut components[self.index(leaf.component)];
            component.is_due = offers.contains(&Event::TAU) && unmoved.contains(&leaf.component);
            offers.retain(|event| event.is_visible());
            component.last_state = Some(self.namer.state(self.compiler, leaf.written));
            component.offers = self.namer.events(self.compiler, &offers);
        }
        self.blame(fault, &mut components);
        Ok(components)
    }

    /// If a timed run ends in a forbidden event, the components that have not moved since time last passed.
    fn unmoved(&self, fault: &Fault) -> HashSet<ComponentId> {
        let steps = &self.history.steps;
        match steps.iter().rposition(|step| matches!(step.action, RunAction::Delay(_))) {
            Some(delay) if matches!(fault, Fault::Trace { .. }) && delay + 1 < steps.len() => {
                let moved: HashSet<ComponentId> =
                    steps[delay + 1..].iter().flat_map(|step| &step.updates).map(|update| update.component).collect();
                self.components.iter().copied().filter(|component| !moved.contains(component)).collect()
            }
            _ => HashSet::new(),
        }
    }

    fn blame(&mut self, fault: &Fault, components: &mut [Component]) {
        let (tree, end) = (self.tree, self.history.end);
        if fault.stops_time() {
            let stoppers =
                within_fuel(self.compiler, |compiler| ObstacleFinder::new(compiler, tree).time_stoppers(end));
            stoppers.into_iter().flatten().for_each(|component| components[self.index(component)].stops_time = true);
        }
        // Where the fault is that something does not happen, it helps to know which components block it.
        if !fault.lies_in_last_step() && !matches!(fault, Fault::Divergence | Fault::Zeno) {
            let found = within_fuel(self.compiler, |compiler| ObstacleFinder::new(compiler, tree).blocked(end));
            for blocked in found.blocked {
                components[self.index(blocked.component)].waits.push(self.wait(blocked));
            }
            for (component, examined) in found.examined {
                let component = &mut components[self.index(component)];
                component.unexamined = component.offers.len().saturating_sub(examined);
            }
        }
    }

    fn wait(&mut self, Blocked { event, prefix, readiness, .. }: Blocked) -> Wait {
        let indices = |others: Vec<ComponentId>| others.into_iter().map(|it| self.index(it)).sorted().dedup().collect();
        let obstacle = match readiness {
            Readiness::PerhapsRefused { components, is_guess: true } => Obstacle::PerhapsRefusedBy(indices(components)),
            Readiness::Refused(components) | Readiness::PerhapsRefused { components, .. } => {
                Obstacle::RefusedBy(indices(components))
            }
            Readiness::Never(node) => {
                let label =
                    self.tree.leaf(node).map(|leaf| self.tree.label(leaf.component)).or(self.tree[node].site.label);
                Obstacle::NeverOfferedBy(label_text(self.compiler, label.unwrap_or(self.tree[node].term)))
            }
            Readiness::OutsideAlphabet | Readiness::Offered => Obstacle::OutsideAlphabet,
        };
        Wait { event: self.namer.event(self.compiler, event), span: self.span(prefix), obstacle }
    }
}

fn offending_span(found: &Counterexample) -> Option<Span> {
    let written = |step: &Step| step.parts.iter().find_map(|part| part.span);
    match found.fault {
        Fault::Trace { .. } | Fault::RefusalTrace(_) => found.steps.last().and_then(written),
        _ if found.fault.ends_in(RunEnd::Event) => found.steps.last().and_then(written),
        Fault::Divergence | Fault::Zeno => found.steps[found.loop_start?..].iter().find_map(written),
        Fault::Deadlock | Fault::Silence => {
            found.components.iter().flat_map(|component| &component.waits).find_map(|wait| wait.span)
        }
        _ => found.steps.get(found.fault.trigger()?).and_then(written),
    }
}
