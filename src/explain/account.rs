//! Puts a trail, and what is wrong with it, into words.

use hashbrown::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::naming::{Namer, label_text, lane_names};
use super::network::{Lane, Network, Update};
use super::obstacle::{Blocked, Inquiry, Stance};
use super::trail::{Trail, TrailStep};
use super::{Action, Change, Component, Counterexample, Fault, Internal, Obstacle, Part, Step, Text, Wait};
use super::{reserve, summary, within_fuel};
use crate::check::{self, Witness};
use crate::eval::{Error, Result};
use crate::event::Event;
use crate::names::ExprId;
use crate::process::{self, Semantics, Time};
use crate::source::Span;

/// Limits are polled once in this many events and states. A short run is told whole, however late it is.
const POLL_INTERVAL: usize = 4096;

pub struct Account<'a> {
    semantics: &'a mut Semantics,
    network: &'a Network,
    trail: Trail,
    namer: Namer,
    /// What has been put into words since the limits were last polled.
    unpolled: usize,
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
    pub fn new(semantics: &'a mut Semantics, network: &'a Network, trail: Trail) -> Self {
        let updates = trail.start.iter().chain(trail.steps.iter().flat_map(|step| &step.updates));
        let lanes = updates.map(|update| update.lane).collect();
        Account { semantics, network, trail, namer: Namer::default(), unpolled: 0, lanes }
    }

    pub fn tell(mut self, witness: Witness) -> Result<Counterexample> {
        let fault = self.namer.fault(self.semantics, &witness.fault, self.trail.marks.trigger);
        let components = self.components(&fault)?;
        let steps = self.steps(turns_on_offers(&witness.fault))?;
        let (timed, loop_start) = (witness.run.reading.time != Time::Untimed, self.trail.marks.loop_start);
        Ok(Counterexample { witness: Some(witness), ..assemble(fault, components, steps, loop_start, timed) })
    }

    fn poll(&mut self, work: usize) -> Result<()> {
        self.unpolled += 1 + work;
        if self.unpolled < POLL_INTERVAL { Ok(()) } else { self.semantics.spend(std::mem::take(&mut self.unpolled)) }
    }

    fn index(&self, lane: Lane) -> usize {
        self.lanes.get_index_of(&lane).expect("a lane is born before it acts")
    }

    fn event(&mut self, event: Event) -> Text {
        self.namer.event(self.semantics, event)
    }

    fn span(&self, prefix: Option<ExprId>) -> Option<Span> {
        prefix.map(|prefix| prefix_span(self.semantics, prefix))
    }

    /// Uses up the trail's steps, so that their memory goes to the new ones.
    fn steps(&mut self, with_offers: bool) -> Result<Vec<Step>> {
        reserve::<Step>(self.semantics, self.trail.steps.len())?;
        let mut steps: Vec<Step> = Vec::with_capacity(self.trail.steps.len());
        for step in std::mem::take(&mut self.trail.steps) {
            self.poll(step.shares.len() + step.updates.len() + step.offers.as_ref().map_or(0, Vec::len))?;
            let is_delay = matches!(step.action, process::Action::Delay(_));
            steps.push(Step {
                time: steps.last().map_or(0, Step::end_time),
                action: action(self.semantics, &mut self.namer, step.action, step.origin),
                parts: if is_delay { Vec::new() } else { self.parts(&step) },
                changes: self.changes(&step.updates),
                offers: step
                    .offers
                    .as_ref()
                    .filter(|_| with_offers)
                    .map(|offers| self.namer.events(self.semantics, offers)),
            });
        }
        Ok(steps)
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
            state: state.map(|term| self.namer.passing_state(self.semantics, term)),
        };
        last.into_iter().map(change).collect()
    }

    fn components(&mut self, fault: &Fault) -> Result<Vec<Component>> {
        let names = lane_names(self.semantics, self.network, self.lanes.iter().copied());
        let mut components: Vec<Component> = names.into_iter().map(Component::named).collect();
        for update in std::mem::take(&mut self.trail.start) {
            self.poll(0)?;
            components[self.index(update.lane)].first_state =
                update.state.map(|term| self.namer.state(self.semantics, term));
        }
        let (network, overtaken) = (self.network, self.overtaken(fault));
        let mut has_fuel = true;
        for (node, leaf) in network.leaves(self.trail.end) {
            // The state after a forbidden event is one that no search has looked at, and may be faulty or huge.
            let listed = has_fuel
                .then(|| within_fuel(self.semantics, |semantics| Inquiry::new(semantics, network).offers(node)));
            has_fuel &= !matches!(listed, Some(Err(Error::Fuel)));
            let mut offers: Vec<Event> = match listed {
                Some(Ok(offers)) => offers.iter().map(|&(event, _)| event).collect(),
                Some(Err(limit @ Error::Limit(..))) => return Err(limit),
                _ => Vec::new(),
            };
            self.poll(offers.len())?;
            let component = &mut components[self.index(leaf.lane)];
            component.is_due = offers.contains(&Event::TAU) && overtaken.contains(&leaf.lane);
            offers.retain(|event| event.is_visible());
            component.last_state = Some(self.namer.state(self.semantics, leaf.written));
            component.offers = self.namer.events(self.semantics, &offers);
        }
        self.blame(fault, &mut components);
        Ok(components)
    }

    /// If a timed run ends in a forbidden event, the components that have not moved since time last passed.
    fn overtaken(&self, fault: &Fault) -> HashSet<Lane> {
        let steps = &self.trail.steps;
        match steps.iter().rposition(|step| matches!(step.action, process::Action::Delay(_))) {
            Some(delay) if matches!(fault, Fault::Trace { .. }) && delay + 1 < steps.len() => {
                let moved: HashSet<Lane> =
                    steps[delay + 1..].iter().flat_map(|step| &step.updates).map(|update| update.lane).collect();
                self.lanes.iter().copied().filter(|lane| !moved.contains(lane)).collect()
            }
            _ => HashSet::new(),
        }
    }

    fn blame(&mut self, fault: &Fault, components: &mut [Component]) {
        let (network, end) = (self.network, self.trail.end);
        if matches!(fault, Fault::Timelock | Fault::NoResponse { .. }) {
            let stoppers = within_fuel(self.semantics, |semantics| Inquiry::new(semantics, network).time_stoppers(end));
            stoppers.into_iter().flatten().for_each(|lane| components[self.index(lane)].stops_time = true);
        }
        // Where the fault is that something does not happen, it helps to know who is in the way.
        if !matches!(
            fault,
            Fault::Trace { .. } | Fault::RefusalTrace(_) | Fault::Divergence | Fault::Termination | Fault::Zeno
        ) {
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

fn offending_span(told: &Counterexample) -> Option<Span> {
    let written = |step: &Step| step.parts.iter().find_map(|part| part.span);
    match told.fault {
        Fault::Trace { .. } | Fault::RefusalTrace(_) => told.steps.last().and_then(written),
        Fault::Divergence | Fault::Zeno => told.steps[told.loop_start?..].iter().find_map(written),
        Fault::Deadlock | Fault::Silence => {
            told.components.iter().flat_map(|component| &component.waits).find_map(|wait| wait.span)
        }
        _ => told.steps.get(told.fault.trigger()?).and_then(written),
    }
}
