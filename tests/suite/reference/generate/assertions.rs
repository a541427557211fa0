//! The assertions of a random script.

use super::kinds::Kind;
use super::{Dialect, Generator};
use crate::reference::context::Context;
use crate::reference::data::{Channel, Event, Events};
use crate::reference::rules::{Label, Rules};
use crate::reference::syntax::Model::*;
use crate::reference::syntax::{Assertion, Claim, Model, Operator, Process};
use crate::reference::verdict::Style;

impl Generator {
    pub(super) fn add_assertions(&mut self, sides: [Process; 2]) {
        let styles = sides.each_ref().map(|side| self.script.style(side));
        let models: &[Model] = match self.dialect {
            _ if styles.contains(&Style::Timed) => &[T, F, FD, TW, FW],
            Dialect::Sections => &[T, F, FD, V, R, RD, TW, FW],
            Dialect::Portable => &[TW],
            _ => &[T, F, FD, V, VD, R, RD],
        };
        for &model in models {
            let mut pair = sides.clone();
            self.rng.shuffle(&mut pair);
            if model == FW && self.script.style(&pair[0]) != Style::Untimed {
                pair.swap(0, 1);
            }
            if self.chance(8) || model == FW && self.script.style(&pair[0]) != Style::Untimed {
                pair[0] = self.stock_specification(model);
            }
            self.assert(Claim::Refines(model), pair.to_vec());
        }
        if self.dialect == Dialect::Sections {
            let mut timeless = sides.clone().map(|side| Operator::Hide(Events::of([Channel::TOCK])).of([side]));
            self.rng.shuffle(&mut timeless);
            self.assert(Claim::Refines(T), timeless.to_vec());
        }
        if self.dialect == Dialect::Networks {
            self.assert_channels_unused(&sides);
        }
        for claim in self.properties() {
            let mut side = self.pick(&sides);
            // Termination counts as deadlock, and would leave few processes free of it.
            if matches!(claim, Claim::DeadlockFree(_)) && !self.chance(3) {
                side = Operator::Sequence.of([side, Operator::Run(Events::of([Channel(0)])).of([])]);
            }
            self.assert(claim, vec![side]);
        }
        let models: &[_] = if styles[1] == Style::Timed { &[None] } else { &[None, Some(T), Some(F), Some(FD)] };
        let claim = Claim::HasTrace(self.pick(models), self.likely_trace(&sides[0]));
        self.assert(claim, vec![sides[1].clone()]);
    }

    /// These have few counterexamples, so a search that leaves out too much is likely to miss them all.
    fn assert_channels_unused(&mut self, sides: &[Process]) {
        for side in sides {
            for channel in self.shuffled_channels() {
                let watched = Operator::Project(Events::of([channel])).of([side.clone()]);
                self.assert(Claim::Refines(T), vec![Operator::Skip.of([]), watched]);
            }
        }
    }

    /// The events of a short random walk, and sometimes one more.
    fn likely_trace(&mut self, process: &Process) -> Vec<Event> {
        let rules = Rules::new(&self.script, self.script.style(process) == Style::Timed);
        let (mut state, mut trace) = (process.clone(), Vec::new());
        for _ in 0..self.rng.usize(1..8) {
            let Some((label, next)) = self.rng.choice(rules.moves(&state, Context::default()).unwrap_or_default())
            else {
                break;
            };
            if let Label::Event(event) = label {
                trace.push(event);
            }
            state = next;
        }
        if trace.is_empty() || self.chance(3) {
            trace.push(self.event());
        }
        trace
    }

    /// An untimed specification of a form that checkers treat specially.
    fn stock_specification(&mut self, model: Model) -> Process {
        let set =
            if self.script.event_times.is_some() || self.rng.bool() { self.alphabet() } else { self.most_events(&[]) };
        let operator = if model == T || self.rng.bool() { Operator::Run(set) } else { Operator::Chaos(set) };
        let specification = operator.of([]);
        if self.rng.bool() {
            specification
        } else {
            Operator::Interrupt(None).of([specification, Operator::Skip.of([])])
        }
    }

    fn properties(&mut self) -> Vec<Claim> {
        let mut claims = vec![Claim::DeadlockFree(F), Claim::DeadlockFree(FD), Claim::DivergenceFree];
        if matches!(self.dialect, Dialect::Untimed | Dialect::Networks | Dialect::Sections) {
            claims.push(Claim::Deterministic(self.pick(&[F, FD])));
        }
        if !matches!(self.dialect, Dialect::Untimed | Dialect::Networks) || self.chance(8) {
            let channels = self.shuffled_channels();
            let (split, shared) = (self.rng.usize(1..channels.len()), usize::from(self.chance(3)));
            let (requests, responses) = (&channels[..split], &channels[split - shared..]);
            let [requests, responses] = [requests, responses].map(|channels| Events::of(channels.to_vec()));
            claims.extend([
                Claim::TimelockFree,
                Claim::ZenoFree,
                Claim::BoundedResponse(requests.clone(), responses.clone(), Some(self.rng.i64(0..5))),
                Claim::BoundedResponse(requests, responses, None),
            ]);
        }
        claims
    }

    pub(super) fn assert(&mut self, claim: Claim, sides: Vec<Process>) {
        let mut assertion = Assertion { negated: self.chance(8), ..Assertion::new(claim, sides) };
        if self.dialect == Dialect::Sections && self.chance(4) {
            assertion.tau_priority = Some(Events::of([Channel::TOCK]));
        } else if self.dialect != Dialect::Networks && self.chance(if self.uses(Kind::Priority) { 6 } else { 16 }) {
            assertion.tau_priority = Some(self.events(&[]));
        }
        self.script.assertions.push(assertion);
    }
}
