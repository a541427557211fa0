//! Puts a trail, and what is wrong with it, into words.

use indexmap::{IndexMap, IndexSet};

use super::naming::{Namer, label_text, lane_names};
use super::network::{Lane, Network, Update};
use super::obstacle::{Blocked, Inquiry, Stance};
use super::trail::{Trail, TrailStep};
use super::{Action, Change, Component, Counterexample, Fault, Internal, Obstacle, Part, Step, Text, Wait};
use super::{summary, within_fuel};
use crate::check::{self, Witness};
use crate::event::Event;
use crate::names::ExprId;
use crate::process::{self, Semantics, Time};
use crate::source::Span;

/// Past this many different states, those in the middle of a run go unnamed.
const STATES_NAMED: usize = 50_000;

pub struct Account<'a> {
    semantics: &'a mut Semantics,
    network: &'a Network,
    trail: &'a Trail,
    namer: Namer,
    /// In order of appearance.
    lanes: IndexSet<Lane>,
}

/// Whether the fault lies in what is on offer while time passes.
pub fn turns_on_offers(fault: &check::Fault) -> bool {
    matches!(fault, check::Fault::RefusalTrace { .. } | check::Fault::TimewiseRefusal { .. })
}

/// A step of a run as a report has it. `origin` says what a τ without a name is.
pub fn action(semantics: &Semantics, namer: &mut Namer, action: process::Action, origin: Internal) -> Action {
    match action {
        process::Action::Delay(units) => Action::Delay(units),
        process::Action::Event { event: Event::TICK, .. } => Action::Termination,
        process::Action::Event { event: Event::TAU, cause } if !cause.is_declared() => Action::Internal(origin),
        process::Action::Event { event: Event::TAU, cause } => Action::Hidden(namer.event(semantics, cause)),
        process::Action::Event { event, .. } => Action::Visible(namer.event(semantics, event)),
    }
}

/// Where a prefix is written, up to its arrow.
pub fn prefix_span(semantics: &Semantics, prefix: ExprId) -> Span {
    use crate::names::{ExprKind, Field};
    let program = semantics.evaluator.program();
    let ExprKind::Prefix(parts) = &program[prefix].kind else { return program[prefix].span };
    let last = match parts.fields.last() {
        None => program[parts.event].span,
        Some(&(Field::Output(last) | Field::Input(_, Some(last)) | Field::Nondeterministic(_, Some(last)))) => {
            program[last].span
        }
        Some(&(Field::Input(pattern, None) | Field::Nondeterministic(pattern, None))) => program[pattern].span,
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
        || matches!(fault, Fault::Timelock | Fault::Zeno | Fault::NoResponse { .. });
    let mut told = Counterexample {
        fault,
        summary: String::new(),
        timed,
        components,
        steps,
        loop_start,
        span: None,
        witness: None,
    };
    (told.summary, told.span) = (summary::summary(&told), offending_span(&told));
    told
}

impl<'a> Account<'a> {
    pub fn new(semantics: &'a mut Semantics, network: &'a Network, trail: &'a Trail) -> Self {
        let updates = trail.start.iter().chain(trail.steps.iter().flat_map(|step| &step.updates));
        let lanes = updates.map(|update| update.lane).collect();
        Account { semantics, network, trail, namer: Namer::default(), lanes }
    }

    pub fn tell(mut self, witness: Witness) -> Counterexample {
        let fault = self.namer.fault(self.semantics, &witness.fault, self.trail.marks.trigger);
        let components = self.components(&fault);
        let steps = self.steps(turns_on_offers(&witness.fault));
        let (timed, loop_start) = (witness.run.reading.time != Time::Untimed, self.trail.marks.loop_start);
        Counterexample { witness: Some(witness), ..assemble(fault, components, steps, loop_start, timed) }
    }

    fn index(&self, lane: Lane) -> usize {
        self.lanes.get_index_of(&lane).expect("a lane is born before it acts")
    }

    fn event(&mut self, event: Event) -> Text {
        self.namer.event(self.semantics, event)
    }

    fn events(&mut self, events: &[Event]) -> Vec<Text> {
        self.namer.events(self.semantics, events)
    }

    fn span(&self, prefix: Option<ExprId>) -> Option<Span> {
        prefix.map(|prefix| prefix_span(self.semantics, prefix))
    }

    fn steps(&mut self, with_offers: bool) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::with_capacity(self.trail.steps.len());
        for step in &self.trail.steps {
            let is_delay = matches!(step.action, process::Action::Delay(_));
            steps.push(Step {
                time: steps.last().map_or(0, Step::end_time),
                action: action(self.semantics, &mut self.namer, step.action, step.origin),
                parts: if is_delay { Vec::new() } else { self.parts(step) },
                changes: self.changes(&step.updates),
                offers: step.offers.as_ref().filter(|_| with_offers).map(|offers| self.events(offers)),
            });
        }
        steps
    }

    fn parts(&mut self, step: &TrailStep) -> Vec<Part> {
        let part = |share: &super::network::Share| Part {
            component: self.index(share.lane),
            event: self.event(share.event),
            span: self.span(share.prefix),
        };
        step.shares.iter().map(part).collect()
    }

    fn changes(&mut self, updates: &[Update]) -> Vec<Change> {
        let last: IndexMap<Lane, _> = updates.iter().map(|update| (update.lane, update.state)).collect();
        let change = |(lane, state): (Lane, Option<_>)| Change {
            component: self.index(lane),
            state: state.map(|term| match self.namer.states_named() {
                ..STATES_NAMED => self.namer.state(self.semantics, term),
                _ => "…".into(),
            }),
        };
        last.into_iter().map(change).collect()
    }

    fn components(&mut self, fault: &Fault) -> Vec<Component> {
        let names = lane_names(self.semantics, self.network, self.lanes.iter().copied());
        let mut components: Vec<Component> = names.into_iter().map(Component::named).collect();
        for update in &self.trail.start {
            components[self.index(update.lane)].first_state =
                update.state.map(|term| self.namer.state(self.semantics, term));
        }
        for (node, leaf) in self.network.leaves(self.trail.end) {
            let offers = Inquiry::new(self.semantics, self.network).offers(node).unwrap_or_default();
            let is_due =
                offers.first().is_some_and(|&(event, _)| event == Event::TAU) && self.is_outrun(fault, leaf.lane);
            let offers: Vec<Event> =
                offers.iter().map(|&(event, _)| event).filter(|event| event.is_visible()).collect();
            let component = &mut components[self.index(leaf.lane)];
            component.last_state = Some(self.namer.state(self.semantics, leaf.written));
            (component.offers, component.is_due) = (self.events(&offers), is_due);
        }
        self.blame(fault, &mut components);
        components
    }

    /// Whether the run ends in a forbidden event at which this component stands by, having last changed in a delay.
    fn is_outrun(&self, fault: &Fault, lane: Lane) -> bool {
        let is_delay = |step: &TrailStep| matches!(step.action, process::Action::Delay(_));
        let bears = |step: &&TrailStep| is_delay(step) || step.updates.iter().any(|update| update.lane == lane);
        matches!(fault, Fault::Trace { .. })
            && !self.trail.steps.last().is_some_and(is_delay)
            && self.trail.steps.iter().rfind(bears).is_some_and(is_delay)
    }

    fn blame(&mut self, fault: &Fault, components: &mut [Component]) {
        let (network, end) = (self.network, self.trail.end);
        if matches!(fault, Fault::Timelock | Fault::NoResponse { .. }) {
            let stoppers = within_fuel(self.semantics, |semantics| Inquiry::new(semantics, network).time_stoppers(end));
            stoppers.into_iter().flatten().for_each(|lane| components[self.index(lane)].stops_time = true);
        }
        if is_refusal(fault) {
            for blocked in within_fuel(self.semantics, |semantics| Inquiry::new(semantics, network).blocked(end)) {
                components[self.index(blocked.lane)].waits.push(self.wait(blocked));
            }
        }
    }

    fn wait(&mut self, Blocked { event, prefix, stance, .. }: Blocked) -> Wait {
        let obstacle = match stance {
            Stance::Refused(lanes) | Stance::Doubtful(lanes) => {
                let mut components: Vec<usize> = lanes.into_iter().map(|lane| self.index(lane)).collect();
                components.sort_unstable();
                components.dedup();
                Obstacle::RefusedBy(components)
            }
            Stance::Never(node) => {
                let label =
                    self.network.leaf(node).map(|leaf| self.network.label(leaf.lane)).or(self.network[node].label);
                Obstacle::NeverOfferedBy(label_text(self.semantics, label.unwrap_or(self.network[node].term)))
            }
            Stance::OutsideAlphabet | Stance::Offered => Obstacle::OutsideAlphabet,
        };
        Wait { event: self.event(event), span: self.span(prefix), obstacle }
    }
}

/// Whether the fault is that something does not happen, so that it helps to know who is in the way.
fn is_refusal(fault: &Fault) -> bool {
    !matches!(
        fault,
        Fault::Trace { .. } | Fault::Divergence | Fault::Termination | Fault::Zeno | Fault::RefusalTrace(_)
    )
}

fn offending_span(told: &Counterexample) -> Option<Span> {
    let written = |step: &Step| step.parts.iter().find_map(|part| part.span);
    match told.fault {
        Fault::Trace { .. } | Fault::RefusalTrace(_) => told.steps.last().and_then(written),
        Fault::LateResponse { trigger, .. } | Fault::NoResponse { trigger } => {
            told.steps.get(trigger).and_then(written)
        }
        Fault::Divergence | Fault::Zeno => told.steps[told.loop_start?..].iter().find_map(written),
        Fault::Deadlock | Fault::Silence => {
            told.components.iter().flat_map(|component| &component.waits).find_map(|wait| wait.span)
        }
        _ => None,
    }
}
