//! Finds the states of a set in which a monitor would see a flaw.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use indexmap::map::Slice;

use super::encoding::MONITOR_LEVEL;
use super::forest::Diagram;
use super::operations::{Budgeted, Operations};
use super::product::{DiagramVariable, FORBIDDEN};
use super::relations::Relation;
use super::weight::Weight;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::property::{Comparison, Demand, Flaw, Monitor};

/// What a state shows that settles a check.
#[derive(Clone)]
pub enum Symptom {
    Error(Error),
    /// For [`Flaw::Trace`], the state is the one after the forbidden event.
    Flaw(Flaw),
    /// The monitor has got as far along a trace as it ever does.
    MissingEvent,
    Divergence,
}

/// Some states, all with one symptom.
#[derive(Clone)]
pub struct Symptomatic<W> {
    pub symptom: Symptom,
    pub states: Diagram<W>,
}

/// Keeps the nearest of the sets that it is shown, and the first among equals.
struct NearestSymptom<W>(Option<Symptomatic<W>>);

impl<W: Weight> NearestSymptom<W> {
    fn consider(&mut self, symptom: Symptom, states: Diagram<W>) {
        if !states.is_empty() && self.0.as_ref().is_none_or(|nearest| states.weight < nearest.states.weight) {
            self.0 = Some(Symptomatic { symptom, states });
        }
    }
}

impl<W: Weight> Operations<'_, '_, W> {
    /// The nearest symptom that single states of `set` have. `furthest` is the monitor's value at which a trace is
    /// known to end too soon.
    pub fn nearest_symptom(&mut self, set: Diagram<W>, furthest: Option<u32>) -> Budgeted<Option<Symptomatic<W>>> {
        self.prepare(set)?;
        let (live, mut nearest) = (self.live(set)?, NearestSymptom(None));
        // A state with an error has lost transitions, and so may seem to have a flaw as well.
        for ((variable, value), error) in self.product.errors.clone() {
            let level = self.encoding.level_of(self.product, variable);
            nearest.consider(Symptom::Error(error), self.forest.select(live, level, |other| other == value)?);
        }
        match self.product.monitor {
            Monitor::Deadlock => nearest.consider(Symptom::Flaw(Flaw::Deadlock), self.stuck(live)?),
            Monitor::Refinement(_, Comparison::Failures) => self.refusals(live, &mut nearest)?,
            Monitor::Trace { refusals: true, .. } => self.refusals(live, &mut nearest)?,
            Monitor::Trace { .. } => {
                let monitor = &self.product.monitor;
                let done = self.forest.select(live, MONITOR_LEVEL, |value| monitor.has_succeeded(value - 1))?;
                nearest.consider(Symptom::Flaw(Flaw::Success), done);
            }
            _ => {}
        }
        for (symptom, value) in [(Symptom::Flaw(Flaw::Trace(0)), Some(FORBIDDEN)), (Symptom::MissingEvent, furthest)] {
            if let Some(value) = value {
                nearest.consider(symptom, self.forest.select(set, MONITOR_LEVEL, |other| other == value)?);
            }
        }
        Ok(nearest.0)
    }

    pub fn live(&mut self, set: Diagram<W>) -> Result<Diagram<W>> {
        self.forest.select(set, MONITOR_LEVEL, |value| self.product.is_live(value))
    }

    /// The states of `set` that have all their transitions.
    pub fn free_of_errors(&mut self, set: Diagram<W>) -> Result<Diagram<W>> {
        self.product.errors.keys().try_fold(set, |left, &(variable, value)| {
            self.forest.select(left, self.encoding.level_of(self.product, variable), |other| other != value)
        })
    }

    /// The values that the monitor has in `set`.
    pub fn monitor_values(&mut self, set: Diagram<W>) -> Result<Vec<u32>> {
        let values = self.forest.values(set)?.into_iter();
        Ok(values.filter(|&(level, _)| level == MONITOR_LEVEL).map(|(_, value)| value).collect())
    }

    /// The states with no transition.
    fn stuck(&mut self, set: Diagram<W>) -> Budgeted<Diagram<W>> {
        let offers = self.encoding.offers(self.product);
        let mut relations: Vec<_> = offers.into_values().flatten().collect();
        relations.sort_unstable();
        let any = self.encoding.relations.any(relations);
        self.without(set, any)
    }

    /// Whether a state has no transition, though it has not terminated.
    pub fn can_stop(&mut self, set: Diagram<W>) -> Budgeted<bool> {
        let live = self.live(set)?;
        let stuck = self.stuck(live)?;
        let is_running = |&(level, value): &(u32, u32)| {
            matches!(self.encoding.variable(level), DiagramVariable::Leaf(_)) && value != 0
        };
        Ok(self.forest.values(stuck)?.iter().any(is_running))
    }

    /// Considers the stable states that lack some event of each set that the monitor would accept.
    fn refusals(&mut self, live: Diagram<W>, nearest: &mut NearestSymptom<W>) -> Budgeted<()> {
        let offers = self.encoding.offers(self.product);
        let stable = self.refusing(live, &offers, Event::TAU)?;
        let mut demands = IndexMap::<_, Vec<u32>>::new();
        for value in self.monitor_values(stable)? {
            if let Some(demand) = self.product.monitor.demand(value - 1) {
                demands.entry(demand).or_default().push(value);
            }
        }
        self.consider_demands(stable, demands.as_slice(), &offers, nearest)
    }

    /// Halves the set again and again, since to take each demand's states from the whole would be quadratic.
    fn consider_demands(
        &mut self,
        mut set: Diagram<W>,
        demands: &Slice<Demand, Vec<u32>>,
        offers: &HashMap<Event, Vec<Relation>>,
        nearest: &mut NearestSymptom<W>,
    ) -> Budgeted<()> {
        let values: HashSet<u32> = demands.values().flatten().copied().collect();
        set = self.forest.select(set, MONITOR_LEVEL, |value| values.contains(&value))?;
        if demands.len() > 1 {
            let (first, second) = demands.split_at(demands.len() / 2);
            return [first, second].into_iter().try_for_each(|half| self.consider_demands(set, half, offers, nearest));
        }
        for (flaw, acceptances) in demands.keys() {
            for acceptance in acceptances {
                set = acceptance.iter().try_fold(Diagram::empty(), |lacking, &event| -> Budgeted<_> {
                    let more = self.refusing(set, offers, event)?;
                    Ok(self.forest.union(lacking, more)?)
                })?;
            }
            nearest.consider(Symptom::Flaw(*flaw), set);
        }
        Ok(())
    }

    fn refusing(
        &mut self,
        set: Diagram<W>,
        offers: &HashMap<Event, Vec<Relation>>,
        event: Event,
    ) -> Budgeted<Diagram<W>> {
        let offering = self.encoding.relations.any(offers.get(&event).into_iter().flatten().copied());
        self.without(set, offering)
    }
}
