//! Symmetry in the explicit search: when it is taken up, and the run that a path of representatives stands for.

use super::breadth_first::{Frontier, LevelEnd};
use super::depth_first::Discovery;
use super::paths::Path;
use super::product::{Product, Scratch};
use super::speculate;
use crate::compile::{Expander, Explorer};
use crate::engine::Task;
use crate::error::Result;
use crate::event::Event;
use crate::model::LeafId;
use crate::property::Cycle;
use crate::symmetry::{LONGEST_LOOP, Lifting, MonitoredModel, SymmetryReduction, endless_unrolling};

/// A group is tried on the first levels, which hold no more than one in this many of the states so far.
const TRIAL_SHARE: u64 = 8;
/// With this many states memory matters more than time, and it is enough to halve them.
const MANY_STATES: u64 = 1 << 28;
/// To prove a group on one row costs about as much as to search this many states.
const ROW_COST: u64 = 2;

/// What a search can say of the states that it has seen.
#[derive(Clone, Copy)]
pub enum Searched<'a> {
    /// How many there are at each depth.
    Levels(&'a [u64]),
    DepthFirst,
}

pub fn reduction(task: Task, expander: &Expander) -> SymmetryReduction {
    let reduction = SymmetryReduction::new(task.symmetry, &expander.thresholds());
    match task.problem.cycle() {
        Some(Cycle::Silence) => reduction.ruled_out("a timed deadlock needs `--engine zones` for it"),
        cycle => reduction.for_cycle(cycle),
    }
}

impl<'a> Product<'a> {
    fn with_system<T>(
        &mut self,
        expander: &mut Expander,
        work: impl FnOnce(&mut SymmetryReduction, &mut MonitoredModel<Explorer>) -> T,
    ) -> T {
        let Product { source, machine, monitor, symmetry, .. } = self;
        work(symmetry, &mut MonitoredModel { expander, source, machine, monitor })
    }

    pub(super) fn prepare_symmetry(&mut self, expander: &mut Expander, state: &[u64]) -> Result<bool> {
        self.with_system(expander, |symmetry, system| symmetry.prepare(system, state))
    }

    /// Whether any symmetry that the search has used holds. If not, the product must be [widened](Product::widen).
    pub fn confirm_symmetry(&mut self, expander: &mut Expander) -> Result<bool> {
        self.with_system(expander, |symmetry, system| symmetry.confirm(system))
    }

    /// Looks for symmetry, and says whether the product must be [renewed](Product::renew) and searched afresh.
    pub fn look_for_symmetry(&mut self, expander: &mut Expander, work: u64, searched: Searched) -> Result<bool> {
        self.with_system(expander, |symmetry, system| symmetry.look(system, work))?;
        // A search that has not begun looks only if it is asked to, or if it was using a group before.
        let is_wanted = self.symmetry.is_asked() || work == 0;
        if !(is_wanted || self.catch_up(expander)? && self.pays(expander, searched)?) {
            self.symmetry.decline();
        }
        self.symmetry.announce(expander);
        Ok(self.symmetry.group().is_some() || !self.catch_up(expander)?)
    }

    fn pays(&mut self, expander: &mut Expander, searched: Searched) -> Result<bool> {
        let Some((order, gain)) = self.symmetry.group().map(|group| (group.order(), group.cost() + 1)) else {
            return Ok(false);
        };
        let Searched::Levels(sizes) = searched else { return Ok(order >= gain * gain) };
        let states = sizes.iter().sum::<u64>();
        let gain = if states < MANY_STATES { gain } else { 2 };
        Ok(order >= gain && self.open_rows() * ROW_COST < states && self.gains(expander, sizes, gain)?)
    }

    /// How many states of leaves and of the monitor have been found on demand. A group spares none of their rows, since
    /// it is proved on all of them.
    fn open_rows(&self) -> u64 {
        let rows = |&leaf: &LeafId| self.machine.model.network[leaf].table.state_count() as u64;
        let (nodes, is_final) = self.monitor.greatest_state();
        self.machine.open_leaves().iter().map(rows).sum::<u64>() + if is_final { 0 } else { nodes }
    }

    /// Whether the group makes the first levels smaller by the factor `gain`. Its order says too little: the states may
    /// mention few values, or be symmetric already.
    fn gains(&mut self, expander: &mut Expander, sizes: &[u64], gain: u64) -> Result<bool> {
        let share = sizes.iter().sum::<u64>() / TRIAL_SHARE;
        let totals = sizes.iter().scan(0, |total, size| {
            *total += size;
            Some(*total)
        });
        let (depth, plain) = totals.take_while(|&total| total <= share).enumerate().last().unwrap_or_default();
        let (most, mut has_gained) = (plain / gain, false);
        speculate(self, expander, plain, |product, expander| {
            let mut search = Frontier::new(product.machine.layout.words, product, expander)?;
            while search.statistics.states <= most && !has_gained {
                match search.step(expander, product)? {
                    LevelEnd::Outgrown => break,
                    LevelEnd::More => has_gained = search.depth() >= depth && search.statistics.states <= most,
                    LevelEnd::Last | LevelEnd::Flawed(..) => has_gained = true,
                }
            }
            Ok(Discovery::Nothing)
        })?;
        Ok(has_gained)
    }
}

/// Follows a path of stored states, and gives the run that it stands for.
pub struct PathLifter<'p, 'a> {
    product: &'p Product<'a>,
    pub stored: Vec<u64>,
    lifting: Option<Lifting<'p>>,
}

impl<'p, 'a> PathLifter<'p, 'a> {
    pub fn new(product: &'p Product<'a>) -> Self {
        let lifting = product.symmetry.group().map(|group| Lifting::new(group, &product.machine.layout));
        PathLifter { product, stored: product.machine.initial(), lifting }
    }

    /// The real counterpart of the present stored state, or of a successor of it.
    pub fn state(&self, state: &[u64]) -> Vec<u64> {
        self.lifting.as_ref().map_or_else(|| state.to_vec(), |lifting| lifting.state(state))
    }

    pub fn event(&self, event: Event) -> Event {
        self.lifting.as_ref().map_or(event, |lifting| lifting.event(event))
    }

    pub fn follow(&mut self, path: &Path) -> Path {
        path.iter().map(|(event, target)| self.step(*event, target)).collect()
    }

    /// A loop of stored states may end in a permutation of the state in which it began. Some power of that is the identity.
    pub fn unroll(&mut self, cycle: &Path) -> Result<Path> {
        let (start, mut real) = (self.state(&self.stored), self.follow(cycle));
        while self.lifting.is_some() && self.state(&self.stored) != start {
            if real.len() > LONGEST_LOOP {
                return Err(endless_unrolling());
            }
            real.extend(self.follow(cycle));
        }
        Ok(real)
    }

    fn step(&mut self, event: Event, target: &[u64]) -> (Event, Vec<u64>) {
        let (product, source) = (self.product, std::mem::replace(&mut self.stored, target.to_vec()));
        let (Some(lifting), Some(group)) = (&mut self.lifting, product.symmetry.group()) else {
            return (event, target.to_vec());
        };
        let mut scratch = Scratch::default();
        let _ = product.expand_in_full(source.len(), &source, &mut scratch);
        // The search for a divergence follows τs that a reduction may leave out. They do not move the monitor.
        if event == Event::TAU {
            product.machine.successors(source.len(), &source, &mut scratch.successors);
        }
        let stopwatch = product.machine.layout.stopwatch;
        let mut leads_there = |successor: &[u64]| {
            let mut representative = successor.to_vec();
            group.represent(&product.machine.layout, &mut representative, &mut scratch.sorter);
            // The search for an endless response does not count time.
            stopwatch.set(&mut representative, stopwatch.get(target));
            representative == target
        };
        let found =
            scratch.successors.iter(source.len()).find(|&(other, successor)| other == event && leads_there(successor));
        let (_, successor) = found.expect("a stored step has a transition");
        let real = (lifting.event(event), lifting.state(successor));
        lifting.advance(successor);
        real
    }
}
