//! Delay and weak bisimulation that respect divergence.
//!
//! Both are coarser than branching bisimulation, which therefore goes first. The τ closure is never stored: the
//! signature of a state is found by a search from it, and only while the state shares its class.
//!
//! A class that holds a stable state can neither diverge nor leave by a τ, so it is stable in the quotient and offers
//! the same events. That makes both sound in refusal testing and beneath priority, as well as in the coarser models.

use super::branching::{Predecessors, branching_quotient, divergence_partition, quotient_without_inert};
use super::refinement::{Observer, Round, refine};
use super::support::{Meter, StateSet};
use super::{Edge, Lts, sbisim};
use crate::limits::{Limit, Limits};

/// τ closures can make the signatures quadratic. Past so many entries in all, and so many more for each edge, the
/// branching quotient is the result: it is as sound, and a search would not win back the time.
const EFFORT: (usize, usize) = (1 << 27, 100);

/// Where τs may stand when one state matches another's event.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Taus {
    Before,
    BeforeAndAfter,
}

/// The quotient by divergence-respecting delay bisimulation.
pub fn dbisim(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    reduce(lts, Taus::Before, limits)
}

/// The quotient by divergence-respecting weak bisimulation.
pub fn wbisim(lts: &Lts, limits: &Limits) -> Result<Lts, Limit> {
    reduce(lts, Taus::BeforeAndAfter, limits)
}

fn reduce(lts: &Lts, taus: Taus, limits: &Limits) -> Result<Lts, Limit> {
    let all_stable = |lts: &Lts| lts.states().all(|state| lts.is_stable(state));
    if all_stable(lts) {
        return sbisim(lts, limits);
    }
    let lts = branching_quotient(lts, limits)?;
    if all_stable(&lts) {
        return Ok(lts);
    }
    let classes = match refine(&lts, divergence_partition(&lts), Weak::new(&lts, taus), limits) {
        Err(Limit::Capacity) => return Ok(lts),
        classes => classes?,
    };
    without_shortcuts(&quotient_without_inert(&lts, &classes, |source, target| source == target), taus, limits)
}

/// Drops each edge that two others imply. As τs form no cycle but loops, what implies it is itself kept or implied.
fn without_shortcuts(lts: &Lts, taus: Taus, limits: &Limits) -> Result<Lts, Limit> {
    let mut meter = Meter::new(limits);
    let mut reduced = Lts::default();
    let (mut implied, mut kept) = (Vec::new(), Vec::new());
    for state in lts.states() {
        let edges = lts.edges(state);
        let onward = |state| lts.tau_successors(state).filter(move |&next| next != state);
        implied.clear();
        for next in onward(state) {
            let (own, theirs) = (edges.len(), lts.edges(next).len());
            let (fewer, other) = if own < theirs { (edges, next) } else { (lts.edges(next), state) };
            implied.extend(fewer.iter().filter(|&&edge| edge != Edge::tau(next) && lts.has_edge(other, edge)));
            meter.spend(fewer.len())?;
        }
        if taus == Taus::BeforeAndAfter {
            for &Edge { event, target } in lts.visible_edges(state) {
                implied.extend(onward(target).map(|target| Edge { event, target }));
            }
        }
        meter.spend(edges.len() + implied.len())?;
        implied.sort_unstable();
        kept.extend(edges.iter().filter(|edge| implied.binary_search(edge).is_err()));
        reduced.push_state(&mut kept);
    }
    Ok(reduced)
}

struct Weak<'a> {
    lts: &'a Lts,
    taus: Taus,
    predecessors: Option<Predecessors>,
    closure: StateSet,
    steps: Vec<Edge>,
    signature: Vec<Edge>,
    effort_left: usize,
}

impl<'a> Weak<'a> {
    fn new(lts: &'a Lts, taus: Taus) -> Self {
        let closure = StateSet::new(lts.state_count());
        let effort_left = EFFORT.0 + EFFORT.1 * lts.edge_count();
        Weak { lts, taus, predecessors: None, closure, steps: Vec::new(), signature: Vec::new(), effort_left }
    }

    /// Adds to the signature all that τs reach after each of `steps`.
    fn sign_closed_steps(&mut self, classes: &[u32], meter: &mut Meter) -> Result<(), Limit> {
        self.steps.sort_unstable();
        for steps in self.steps.chunk_by(|a, b| a.event == b.event) {
            self.closure.set_to_tau_closure(self.lts, steps.iter().map(|edge| edge.target));
            let reached = self.closure.states();
            self.signature.extend(reached.iter().map(|&target| Edge { target, ..steps[0] }.to_class(classes)));
            meter.spend(reached.len())?;
        }
        Ok(())
    }
}

impl Observer for Weak<'_> {
    fn examine(&mut self, state: u32, classes: &[u32], round: &mut Round, meter: &mut Meter) -> Result<(), Limit> {
        self.closure.set_to_tau_closure(self.lts, [state]);
        self.steps.clear();
        for &reached in self.closure.states() {
            self.signature.push(Edge::tau(classes[reached as usize]));
            self.steps.extend(self.lts.visible_edges(reached));
        }
        meter.spend(self.signature.len() + self.steps.len())?;
        match self.taus {
            Taus::Before => self.signature.extend(self.steps.iter().map(|edge| edge.to_class(classes))),
            Taus::BeforeAndAfter => self.sign_closed_steps(classes, meter)?,
        }
        let effort = self.signature.len() + self.steps.len();
        self.effort_left = self.effort_left.checked_sub(effort).ok_or(Limit::Capacity)?;
        round.sign(state, classes[state as usize], &mut self.signature);
        Ok(())
    }

    fn affected(&mut self, moved: &[u32], _: &[u32], affected: &mut StateSet) {
        let Predecessors { by_tau, by_event } = self.predecessors.get_or_insert_with(|| Predecessors::new(self.lts));
        let back = |state| by_tau.row(state).iter().copied();
        self.closure.clear();
        self.closure.extend(moved.iter().copied());
        if self.taus == Taus::BeforeAndAfter {
            self.closure.close(back);
        }
        for &state in self.closure.states() {
            affected.extend([state]);
            affected.extend(by_event.row(state).iter().copied());
        }
        affected.close(back);
    }
}
