//! Random claims in LTL.

use super::{Dialect, Generator};
use crate::reference::context::Context;
use crate::reference::data::{Event, Events, Stem, Value};
use crate::reference::graph::Graph;
use crate::reference::ltl::Symbol::*;
use crate::reference::ltl::{Condition, Formula, Ltl};
use crate::reference::rules::{Label, Rules};
use crate::reference::syntax::{Claim, Script};
use crate::reference::verdict::Style;

const CLAIMS: usize = 4;

/// A script whose assertions are all in LTL.
pub fn ltl_script(seed: u64, dialect: Dialect) -> Script {
    let mut generator = Generator::new(seed, dialect);
    for side in generator.sides() {
        let rules = Rules::new(&generator.script, generator.script.style(&side) == Style::Timed);
        let Ok(graph) = Graph::explore(&rules, &side, Context::default()) else { continue };
        let event = |&(label, _): &(Label, usize)| if let Label::Event(event) = label { Some(event) } else { None };
        let mut events: Vec<_> =
            graph.edges.iter().flatten().filter_map(event).filter(|&it| it != Event::TOCK).collect();
        events.sort_unstable();
        events.dedup();
        // Fairness and eventualities have little to do in a process with hardly any events.
        for _ in 0..CLAIMS.min(1 + events.len()) {
            let ltl = generator.ltl(&events);
            generator.assert(Claim::Ltl(ltl), vec![side.clone()]);
        }
    }
    generator.script
}

impl Generator {
    /// It is mostly about these events, which the process can perform.
    fn ltl(&mut self, events: &[Event]) -> Ltl {
        let fairness: Vec<_> = (0..self.rng.usize(0..5).saturating_sub(1)).map(|_| self.fairness(events)).collect();
        let size = self.rng.usize(1..6);
        let formula = if self.chance(if fairness.is_empty() { 4 } else { 2 }) {
            self.liveness(events)
        } else {
            self.formula(size, events)
        };
        Ltl { fairness, formula }
    }

    fn fairness(&mut self, events: &[Event]) -> Condition {
        let count = if self.chance(4) { 2 } else { 1 };
        Condition {
            is_strong: self.rng.bool(),
            sets: (!self.chance(5)).then(|| (0..count).map(|_| self.some_of(events)).collect()),
        }
    }

    fn some_of(&mut self, events: &[Event]) -> Events {
        if events.is_empty() || self.chance(8) {
            return self.events(&[]);
        }
        let stem = |event: Event| Stem {
            channel: event.channel,
            fields: event.fields().iter().copied().map(Value::Number).collect(),
        };
        Events::Beginning((0..self.rng.usize(1..4)).map(|_| stem(self.pick(events))).collect())
    }

    /// One of the shapes that users write.
    fn liveness(&mut self, events: &[Event]) -> Formula {
        let [first, second] = [(); 2].map(|()| Formula(Atom(self.some_of(events)), Vec::new()));
        let apply = |symbol, operand| Formula(symbol, vec![operand]);
        let often = |operand| apply(Globally, apply(Finally, operand));
        match self.rng.u8(0..5) {
            0 => apply(Finally, first),
            1 => often(first),
            2 => apply(Not, often(first)),
            3 => Formula(Implies, vec![often(first), often(second)]),
            _ => apply(Globally, Formula(Implies, vec![first, apply(Finally, second)])),
        }
    }

    /// One with so many operators.
    fn formula(&mut self, size: usize, events: &[Event]) -> Formula {
        if size == 0 {
            return Formula(
                if self.chance(16) { Constant(self.rng.bool()) } else { Atom(self.some_of(events)) },
                Vec::new(),
            );
        }
        if self.rng.bool() {
            return Formula(self.pick(&[Not, Next, Finally, Globally]), vec![self.formula(size - 1, events)]);
        }
        let (symbol, left) = (self.pick(&[And, Or, Implies, Until, WeakUntil, Release]), self.rng.usize(0..size));
        Formula(symbol, vec![self.formula(left, events), self.formula(size - 1 - left, events)])
    }
}
