//! The faults that lie in loops, or in being unable to leave one.
//!
//! Each is a condition on the strongly connected components of part of the graph that an engine has visited. The engine
//! only lists the edges of that part, as they are asked for. A state that has not been expanded yet has no edges and
//! counts as an exit, so a fault that is found in mid-search is real.

use super::{Refusal, RunEnd, Violation};
use crate::components::{StrongComponent, Tarjan};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::{Limits, Meter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    /// A cycle of τs.
    Divergence,
    /// A cycle of event transitions.
    Zeno,
    /// A cycle of τs, and of delays during which nothing is on offer.
    Silence,
    /// A cycle of τs and delays, during which less is on offer than the specification must accept.
    Refusal,
    /// States from which time can never pass. An exit is one that lets it pass, or terminates.
    Timelock,
    /// States from which neither a pending response nor a delay can ever happen.
    NoResponse,
    /// A cycle with a delay in it, throughout which a response is pending. See [`super::latencies`].
    EndlessResponse,
    /// A fair cycle that breaks a formula, or a timelock that does. See [`super::FairRunSearch`].
    Ltl,
}

impl Cycle {
    /// Whether the fault is to have no way to an exit, and not to have a cycle.
    pub fn is_trap(self) -> bool {
        matches!(self, Cycle::Timelock | Cycle::NoResponse)
    }

    /// Whether there can be such a fault though no transitions form a cycle.
    pub fn needs_no_loop(self) -> bool {
        self.is_trap() || self == Cycle::Ltl
    }

    /// Whether a transition by `event` can be part of the fault.
    #[inline]
    pub fn follows(self, event: Event) -> bool {
        match self {
            Cycle::Divergence => event == Event::TAU,
            Cycle::Silence | Cycle::Refusal => !event.is_visible(),
            Cycle::Zeno | Cycle::Timelock | Cycle::NoResponse => event != Event::TIME,
            Cycle::EndlessResponse | Cycle::Ltl => true,
        }
    }

    /// Visits each component with the fault that `roots` reach, after those that it reaches.
    ///
    /// `successors` appends the targets of the transitions that can be part of the fault, and says whether the node is
    /// an exit. There are about `nodes`.
    pub fn find(
        self,
        nodes: (usize, impl Iterator<Item = u32>),
        limits: &Limits,
        successors: impl FnMut(u32, &mut Vec<u32>) -> Result<bool>,
        mut visit: impl FnMut(StrongComponent),
    ) -> Result<()> {
        strong_components(nodes, limits, successors, |component| {
            if if self.is_trap() { !component.reaches_exit } else { component.is_cyclic } {
                visit(component);
            }
        })
    }

    /// For a refusal, the engine adds what is offered and what is required.
    pub fn fault(self) -> Violation {
        match self {
            Cycle::Divergence => Violation::Divergence,
            Cycle::Zeno => Violation::Zeno,
            Cycle::Silence => Violation::Silence,
            Cycle::Refusal => Violation::TimewiseRefusal(Refusal { offers: Vec::new(), acceptances: Vec::new() }),
            Cycle::Timelock => Violation::Timelock,
            Cycle::NoResponse => Violation::NoResponse { trigger: 0 },
            Cycle::EndlessResponse => Violation::EndlessResponse { trigger: 0 },
            Cycle::Ltl => RunEnd::Loop.fault(),
        }
    }
}

/// As [`Cycle::find`], but it visits every component.
pub(super) fn strong_components(
    (nodes, roots): (usize, impl Iterator<Item = u32>),
    limits: &Limits,
    mut successors: impl FnMut(u32, &mut Vec<u32>) -> Result<bool>,
    visit: impl FnMut(StrongComponent),
) -> Result<()> {
    let (mut meter, out_of) = (Meter::new(limits), |limit| Error::Limit(limit, "the search for loops".into()));
    limits.reserve(nodes * size_of::<u32>()).map_err(out_of)?;
    let metered = |node, targets: &mut Vec<u32>| {
        let before = targets.len();
        let is_exit = successors(node, targets)?;
        meter.spend(targets.len() - before).map(|()| is_exit).map_err(out_of)
    };
    Tarjan::new(nodes).search(roots, metered, visit)
}
