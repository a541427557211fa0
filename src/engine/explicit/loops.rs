//! Puts the stored states to the search for bad cycles, with their slots in the store as nodes.
//!
//! Edges are listed again as they are needed. That search is on one thread, so the states that cannot be part of a
//! fault are weeded out first, on all of them.

use hashbrown::HashMap;

use super::breadth_first::Frontier;
use super::out_of;
use super::paths::{Found, Path};
use super::product::{Product, Scratch};
use super::store::Slots;
use crate::engine::Phase;
use crate::error::Result;
use crate::event::Event;
use crate::limits::Limits;
use crate::lts;
use crate::machine::{Selection, Width};
use crate::property::{Cycle, Violation};

const PIECE_SLOTS: usize = 1 << 12;

/// A state with the fault, at the least depth, and the cycle through it if the fault is one.
pub struct Loop {
    state: Vec<u64>,
    pub depth: usize,
    cycle: Path,
    fault: Violation,
}

impl Loop {
    pub fn with_stem<W: Width>(self, search: &mut Frontier<W>, product: &Product) -> Result<Found> {
        Ok(Found::Lasso(search.path_to(product, self.state, self.depth)?, self.cycle, self.fault))
    }
}

pub struct LoopSearch<'a, W> {
    pub width: W,
    pub condition: Cycle,
    pub product: &'a Product<'a>,
    /// For a divergence, just the rules that may lie on one. No monitor changes on a τ.
    taus: Option<Selection>,
    pub slots: Slots<'a, W>,
    pub limits: &'a Limits,
}

/// For each state with a fault, the number of its component, and whether a counterexample can start there.
pub type Faulty = HashMap<u32, (usize, bool)>;

impl<W: Width> LoopSearch<'_, W> {
    pub fn run(search: &mut Frontier<W>, product: &Product) -> Result<Option<Loop>> {
        let (Some(condition), limits) = (product.cycle, &search.limits.clone()) else { return Ok(None) };
        let rules = (!condition.is_trap())
            .then(|| product.machine.model.looping_rules(|event| condition.follows(event), limits))
            .transpose()?;
        if rules.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        product.task.progress.set(Phase::FindingCycles, search.statistics);
        let taus = rules
            .filter(|_| condition == Cycle::Divergence)
            .map(|rules| product.machine.select(&rules, search.statistics.states));
        let (width, (levels, store)) = (search.width, search.split());
        let this = LoopSearch { width, condition, product, taus, slots: store.slots(width).map_err(out_of)?, limits };
        let faulty = this.faulty()?;
        let place = |state: &[u64]| this.slots.find(state).and_then(|slot| faulty.get(&slot).copied());
        let is_start = |state: &[u64]| place(state).is_some_and(|(_, is_start)| is_start);
        let Some((state, depth)) = (!faulty.is_empty()).then(|| levels.first(is_start)).flatten() else {
            return Ok(None);
        };
        let (mut scratch, component) =
            (Scratch::default(), |state: &[u64]| place(state).map(|(component, _)| component));
        // A refusal's cycle starts with a delay, and has delays only at the states that were found to refuse enough.
        let successors = |source: &Vec<u64>| {
            this.expand(source, &mut scratch);
            let allowed = |event| {
                condition != Cycle::Refusal || if event == Event::TIME { is_start(source) } else { *source != state }
            };
            let steps = scratch
                .successors
                .iter(width)
                .filter(|&(event, target)| allowed(event) && component(target) == component(&state));
            steps.map(|(event, target)| (event, target.to_vec())).collect()
        };
        let cycle =
            if condition.is_trap() { Some(Path::new()) } else { lts::shortest_cycle(state.clone(), successors) };
        let cycle = cycle.expect("the state lies on a cycle");
        let fault = if condition == Cycle::Refusal { this.refusal(&state, &cycle) } else { condition.fault() };
        Ok(Some(Loop { state, depth, cycle, fault }))
    }

    /// Leaves in `scratch` the transitions of `state` that can be part of the fault, and says whether it is an exit.
    #[inline]
    pub fn expand(&self, state: &[u64], scratch: &mut Scratch) -> bool {
        let (product, condition) = (self.product, self.condition);
        scratch.successors.clear();
        if let Some(taus) = &self.taus {
            if product.is_open(state) {
                product.machine.successors_by(self.width, taus, state, &mut scratch.successors);
            }
            return false;
        }
        if product.expand(self.width, state, scratch).is_err() {
            return true;
        }
        let is_pending = |state: &[u64]| product.monitor.is_timing(product.machine.layout.monitor.get(state));
        let (events, mut steps) = (&scratch.successors.events, scratch.successors.iter(self.width));
        let is_exit = match condition {
            Cycle::NoResponse => {
                !is_pending(state) || steps.any(|(event, target)| event == Event::TIME || !is_pending(target))
            }
            Cycle::Timelock if events.is_empty() => product.machine.is_terminated(state),
            Cycle::Timelock => events.iter().any(|&event| event == Event::TIME || event == Event::TICK),
            _ => false,
        };
        drop(steps);
        let offers = condition == Cycle::Silence && events.iter().any(|event| event.is_visible());
        // A delay back to the same state is left out: the monitor has judged that loop, and a longer one through it
        // refuses no more.
        let moves_on = |target: &[u64]| !offers && target != state;
        scratch.successors.retain(self.width, 0, |event, target| {
            !is_exit && condition.follows(event) && (event != Event::TIME || moves_on(target))
        });
        is_exit
    }

    /// For each slot, a bit that says whether it holds a state that might be part of a fault.
    fn candidates(&self) -> Result<Vec<u64>> {
        let (pieces, threads) = (self.slots.pieces(PIECE_SLOTS), self.product.task.threads);
        let mut workers: Vec<(Scratch, Vec<u64>)> = (0..threads.count).map(|_| Default::default()).collect();
        let weed = |(scratch, bits): &mut (Scratch, Vec<u64>), piece: usize| {
            let (first, states) = pieces[piece];
            for (slot, state) in
                (first as usize..).zip(states.chunks_exact(self.width.words())).filter(|(_, state)| state[0] != 0)
            {
                if !self.expand(state, scratch) && (self.condition.is_trap() || !scratch.successors.events.is_empty()) {
                    bits.resize(self.slots.count().div_ceil(64), 0);
                    bits[slot / 64] |= 1 << (slot % 64);
                }
            }
            scratch.successors.check()?;
            self.limits.poll().map_err(out_of)
        };
        threads.share(&mut workers, pieces.len(), weed, |_| Ok(()))?;
        let sets = workers.into_iter().map(|(_, bits)| bits).filter(|bits| !bits.is_empty());
        Ok(sets.reduce(|all, bits| all.iter().zip(bits).map(|(all, bits)| all | bits).collect()).unwrap_or_default())
    }

    fn faulty(&self) -> Result<Faulty> {
        let (bits, mut scratch) = (self.candidates()?, Scratch::default());
        let (mut faulty, mut failed, count) = (Faulty::new(), Ok(()), self.slots.count().min(bits.len() * 64));
        let is_candidate = |slot: &u32| bits[*slot as usize / 64] >> (slot % 64) & 1 == 1;
        // For a trap, every state that is not a candidate is an exit, and so is one that has not been stored yet.
        let successors = |slot, targets: &mut Vec<u32>| {
            let before = targets.len();
            self.expand(self.slots.state(slot), &mut scratch);
            scratch.successors.iter(self.width).for_each(|(_, target)| self.slots.prefetch(target));
            targets.extend(
                scratch
                    .successors
                    .iter(self.width)
                    .filter_map(|(_, target)| self.slots.find(target))
                    .filter(is_candidate),
            );
            Ok(targets.len() - before < scratch.successors.events.len())
        };
        let roots = (0..count as u32).filter(is_candidate);
        self.condition.find((count, roots), self.limits, successors, |component| {
            let number = faulty.len();
            if self.condition == Cycle::Refusal {
                failed = std::mem::replace(&mut failed, Ok(()))
                    .and_then(|()| self.mark_refusal(component.members, &mut faulty));
            } else if component.is_terminal || !self.condition.is_trap() {
                // The end of a trap shows best what holds time up.
                faulty.extend(component.members.iter().map(|&slot| (slot, (number, true))));
            }
        })?;
        failed.map(|()| faulty)
    }
}
