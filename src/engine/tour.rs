//! A search that judges nothing and reduces nothing, and lists what each leaf does in it. Coverage rests on this.

use indexmap::IndexSet;

use super::Statistics;
use crate::compile::{Expander, ModelSource, Side};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::machine::{Machine, Numbering, Room, Successors};
use crate::model::{Act, FieldId, LeafId, Model, TimerSet, Transition};

/// The states that are expanded in one call.
const ROUND: usize = 256;

/// Something that happens in a run of a model.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Deed {
    /// With clocks: a leaf is in this state.
    Stay(LeafId, u32),
    Move(LeafDeed),
    /// The operator whose mode is in this field gives way to this operand, and is not itself discarded.
    Switch(FieldId, u32),
}

/// The rest of a model sees only the event, so a leaf can as well make any other move that fits this.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LeafDeed {
    pub leaf: LeafId,
    pub state: u32,
    pub event: Event,
    pub guard: TimerSet,
    pub is_strict: bool,
    /// Whether the same transition stops the leaf, as an exception does.
    pub is_discarded: bool,
}

pub type Deeds = IndexSet<Deed, foldhash::fast::RandomState>;

pub trait Tour {
    /// Goes a little further, and says whether the tour has ended.
    fn advance(&mut self, expander: &mut Expander, deeds: &mut Deeds) -> Result<bool>;

    fn model(&mut self) -> (&Model, &mut ModelSource);

    fn statistics(&self) -> Statistics;
}

/// Adds what is done in a transition from `state`.
pub(super) fn record(machine: &Machine, state: &[u64], transition: &Transition, deeds: &mut Deeds) {
    let Model { network, rules, .. } = &machine.model;
    let is_stopped = |field: FieldId, besides: Act| {
        let stops = |&act: &Act| matches!(act, Act::Write(it) if rules.writes[it as usize].contains(&(field, 0)));
        transition.acts.iter().filter(|&&act| act != besides).any(stops)
    };
    for (index, &act) in transition.acts.iter().enumerate() {
        let clocked = transition.clocked.get(index).and_then(Option::as_ref);
        deeds.extend(match act {
            Act::Write(number) => match rules.writes[number as usize].first() {
                Some(&(field, mode @ 1..)) if !is_stopped(field, act) => Some(Deed::Switch(field, mode - 1)),
                _ => None,
            },
            Act::Move(leaf, edge) => Some(Deed::Move(LeafDeed {
                leaf,
                state: machine.leaf_state(leaf, state),
                event: edge.event,
                guard: clocked.map(|clocked| clocked.guard.clone()).unwrap_or_default(),
                is_strict: clocked.is_some_and(|clocked| clocked.is_strict),
                is_discarded: is_stopped(network[leaf].field, act),
            })),
        });
    }
}

/// Breadth first, with a unit of time as one more event.
pub struct StateTour {
    machine: Machine,
    source: ModelSource,
    states: Numbering,
    scratch: Successors,
    statistics: Statistics,
}

impl StateTour {
    pub fn new(expander: &mut Expander, side: Side) -> Result<StateTour> {
        let (model, source) = expander.model(side)?;
        let machine = Machine::new(model, Room::AMPLE, expander.thresholds());
        let mut states = Numbering::new(machine.layout.words);
        states.number(machine.layout.words, &machine.initial());
        Ok(StateTour { machine, source, states, scratch: Successors::default(), statistics: Statistics::default() })
    }

    fn expand(&mut self, expander: &mut Expander, deeds: &mut Deeds) -> Result<()> {
        let state = self.states.state(self.statistics.states as u32).to_vec();
        self.machine.tabulate(self.statistics.states + 1);
        expander.prepare(&mut self.source, &mut self.machine, &state)?;
        let transitions = self.machine.detailed_moves(&state, &mut self.scratch, None)?;
        for transition in &transitions {
            record(&self.machine, &state, transition, deeds);
            self.states.number(state.len(), &self.machine.target(&state, transition));
        }
        self.statistics.include(Statistics { states: 1, transitions: transitions.len() as u64, depth: 0 });
        if self.states.is_full() {
            Err(Error::too_many("the states of a process"))
        } else {
            expander.spend(1 + transitions.len())
        }
    }
}

impl Tour for StateTour {
    fn advance(&mut self, expander: &mut Expander, deeds: &mut Deeds) -> Result<bool> {
        let waiting = self.states.count() - self.statistics.states as usize;
        (0..waiting.min(ROUND)).try_for_each(|_| self.expand(expander, deeds))?;
        Ok(self.states.count() == self.statistics.states as usize)
    }

    fn model(&mut self) -> (&Model, &mut ModelSource) {
        (&self.machine.model, &mut self.source)
    }

    fn statistics(&self) -> Statistics {
        self.statistics
    }
}
