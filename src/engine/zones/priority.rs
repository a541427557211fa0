//! What priority among events asks of the clocks.
//!
//! The expiry of a timer may enable an event that blocks another. So a move that can be blocked is *strict*: it needs
//! that no timer has run out. A timer that may expire anywhere in a range is then known not to expire at this instant, or
//! it would have done so before the move. So a strict move *bars* those timers, until one more timer has counted a unit.

use smallvec::SmallVec;

use super::describe::{DraftMove, Timing, Transfer};
use super::matrix::LuBounds;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::machine::Machine;
use crate::model::{Act, FRESH, FieldId, NodeKind, Purpose, Timer, Ways, Yield};
use crate::term::Operator;

pub struct Priorities {
    /// Whether the process has any. Each state then has one more word, with a bit for each timer that is barred.
    pub exist: bool,
    /// The flags of those that stand above the leaves, ascending.
    flags: Vec<FieldId>,
}

#[derive(Clone, Copy)]
pub struct Bar {
    barred: u64,
    timer: u16,
}

impl Priorities {
    pub fn new(machine: &Machine, exist: bool) -> Priorities {
        let network = &machine.model.network;
        let nodes =
            network.nodes.iter().filter(|node| matches!(node.kind, NodeKind::Operator(Operator::Prioritise(_))));
        let own_fields = nodes.flat_map(|node| node.fields.start..network[node.children[0]].fields.start).map(FieldId);
        let flags: Vec<_> = own_fields.collect();
        debug_assert!(flags.iter().all(|flag| network.fields[flag.index()] == Purpose::Flag));
        Priorities { exist, flags }
    }

    pub fn initial(&self, machine: &Machine) -> Vec<u64> {
        machine.initial().into_iter().chain(self.exist.then_some(0)).collect()
    }

    /// Whether a rule raises their flags. The other probes are those of `URGENT`, which are deadlines.
    pub fn is_probe(&self, yields: &Yield) -> bool {
        matches!(yields, Yield::Flags(flags) if self.flags.binary_search(&flags[0]).is_ok())
    }

    /// A state with the flags that its events raise. Each round settles those of one more height.
    pub fn with_flags(
        &self,
        machine: &Machine,
        state: &[u64],
        ways: &mut (Ways, Vec<Act>),
    ) -> Result<SmallVec<[u64; 4]>> {
        let mut flagged = SmallVec::from_slice(state);
        for _ in 0..if self.flags.is_empty() { 0 } else { machine.model.network.root().height } {
            let before = std::mem::replace(&mut flagged, SmallVec::from_slice(state));
            let raise = |yields: &Yield, _: &[Act], _| {
                let Yield::Flags(flags) = yields else { unreachable!("only probes are wanted") };
                flags.iter().for_each(|&flag| machine.layout[flag].set(&mut flagged, 1));
                Ok(())
            };
            machine.visit_ways(&before, ways, |yields| self.is_probe(yields), raise)?;
        }
        Ok(flagged)
    }

    /// The bar of a state, if it has one. Its timer is added to `timing`.
    pub fn bar(&self, state: &[u64], timing: &mut Timing) -> Option<Bar> {
        let barred = state.last().copied().filter(|&barred| self.exist && barred != 0)?;
        timing.timers.push(Timer { earliest: 1, latest: 1 });
        timing.lu_bounds.push(LuBounds { lower: 1, upper: 0 });
        Some(Bar { barred, timer: timing.timers.len() as u16 - 1 })
    }

    /// Gives the target of a move its bar. `sources` are those of the leaves' timers, and gain that of the bar.
    pub fn carry_bar(
        &self,
        (timing, bar): (&Timing, Option<Bar>),
        is_strict: bool,
        (target, sources): (&mut [u64], &mut SmallVec<[u16; 16]>),
    ) -> Result<()> {
        let Some(barred) = target.last_mut().filter(|_| self.exist) else { return Ok(()) };
        *barred = 0;
        for (number, &source) in (0..).zip(sources.iter()).filter(|(_, source)| **source != FRESH) {
            let Timer { earliest, latest } = timing.timers[source as usize];
            if is_strict && earliest != latest || bar.is_some_and(|bar| bar.holds_back(source)) {
                let too_many = || Error::Unsupported("it runs more than 64 timers under priority".into());
                *barred |= 1u64.checked_shl(number).ok_or_else(too_many)?;
            }
        }
        sources.extend((*barred != 0).then(|| bar.map_or(FRESH, |bar| bar.timer)));
        Ok(())
    }
}

impl Bar {
    pub fn holds_back(self, timer: u16) -> bool {
        self.barred.checked_shr(timer.into()).is_some_and(|bits| bits & 1 == 1)
    }

    /// Its timer, and the value at which that runs out.
    pub fn end(self) -> (u16, i64) {
        (self.timer, 1)
    }

    /// The move that ends it, which is no move of the model.
    pub fn lifting(self, state: &[u64], timing: &Timing) -> DraftMove {
        let target = state[..state.len() - 1].iter().copied().chain([0]).collect();
        let sources = (0..timing.timers.len() as u16).filter(|&timer| timer != self.timer).collect();
        let transfer =
            Transfer { guard: [self.end()].into_iter().collect(), limits: Box::default(), sources, forced: true };
        DraftMove { event: Event::EXPIRY, target, transfer, acts: 0..0 }
    }
}
