//! Compiled processes: leaves, the rules that join them, and packed states.
//!
//! As in FDR's supercombinators (Gibson-Robinson et al., "FDR3: a parallel refinement checker for
//! CSP", 2016), sequential components become transition tables, and the operators above them become
//! rules that say which leaves move together to give which event. There are three departures.
//! A leaf may be expanded on demand, so its rules are derived when it first shows an event. A rule
//! is a tree of conjunctions and disjunctions, so senders and receivers add up and do not multiply.
//! And there are no formats: an operand that is not running is simply in a state without transitions.
//!
//! Only [`Machine::prepare`] needs the evaluator. Everything that a search does is read-only, and
//! so can be done on any number of threads. This module knows nothing of semantic models.

mod build;
mod chase;
mod compress;
mod cycles;
mod derive;
mod detail;
mod explorer;
mod layout;
mod network;
mod ranking;
mod reduction;
mod replay;
mod rules;
mod settling;
mod sieve;
mod successors;

pub use build::{LeafMaker, build_network, build_network_with};
pub use compress::compress;
pub use detail::{Act, Ways};
pub use explorer::{Explorer, explore};
pub use layout::{Field, Fixed, Layout, Room, Width, bits_for};
pub use network::{Leaf, LeafId, Network, NodeKind};
pub use reduction::{Dependencies, Preserve, Reduction};
pub use replay::Replay;
pub use rules::{Rules, Yield};
pub use settling::Settling;
pub use successors::{Stage, Successors};

use std::sync::Arc;

use crate::eval::Result;
use crate::process::{Semantics, Table, Workspace};
use crate::thresholds::Thresholds;

/// A process that is ready to be searched.
pub struct Machine {
    pub network: Network,
    pub layout: Layout,
    pub rules: Rules,
    /// The probes of each height of priority, innermost first, and last the rules that give transitions.
    stages: Vec<successors::Stage>,
    /// The leaves that have a state without a row.
    watched: Vec<LeafId>,
    /// The number of states at which to try building sieves next.
    next_acceleration: u64,
    thresholds: Thresholds,
    workspace: Workspace,
}

impl Machine {
    pub fn new(semantics: &mut Semantics, network: Network, room: Room) -> Result<Machine> {
        let layout = Layout::new(&network, room, semantics.thresholds.word_bits);
        let stages = (0..=network.root().height).map(|_| successors::Stage::new(network.leaves.len())).collect();
        let watched = network.leaf_ids().filter(|&id| network[id].needs_watching()).collect();
        let rules = Rules::new(&network);
        let mut machine = Machine {
            network,
            layout,
            rules,
            stages,
            watched,
            next_acceleration: semantics.thresholds.tabulation_states,
            thresholds: semantics.thresholds,
            workspace: Workspace::default(),
        };
        for leaf in machine.network.leaf_ids() {
            for state in 0..machine.network[leaf].table.state_count() as u32 {
                machine.index(semantics, leaf, state)?;
            }
        }
        Ok(machine)
    }

    pub fn initial(&self) -> Vec<u64> {
        let mut state = self.layout.blank();
        self.layout.patch(&self.network.start(Network::ROOT)).apply(&mut state);
        state
    }

    /// Whether the process has performed ✓.
    pub fn is_terminated(&self, state: &[u64]) -> bool {
        self.network.leaf_ids().all(|leaf| self.leaf_state(leaf, state) == 0)
    }

    #[inline]
    pub fn leaf_state(&self, leaf: LeafId, state: &[u64]) -> u32 {
        self.layout[self.network[leaf].field].get(state)
    }

    /// Whether every state is ready, so that the machine is finite and cannot fail.
    pub fn is_complete(&self) -> bool {
        self.watched.is_empty()
    }

    /// Whether the successors of `state` can be listed without [`Machine::prepare`].
    #[inline]
    pub fn is_ready(&self, state: &[u64]) -> bool {
        self.watched.iter().all(|&leaf| self.network[leaf].table.is_expanded(self.leaf_state(leaf, state)))
    }

    /// Expands the leaf states in `state`. This is where an evaluation error shows that it has been reached.
    /// Afterwards the caller must ask [`Machine::fits`], unless the layout has [`Room::ample`].
    pub fn prepare(&mut self, semantics: &mut Semantics, state: &[u64]) -> Result<()> {
        for position in 0..self.watched.len() {
            let leaf = self.watched[position];
            let at = self.leaf_state(leaf, state);
            let table = &mut self.network.leaves[leaf.index()].table;
            if !table.is_expanded(at) {
                Arc::make_mut(table).expand(semantics, at, &mut self.workspace)?;
                // A state whose rules are not all derived must not count as ready.
                self.index(semantics, leaf, at)
                    .inspect_err(|_| Arc::make_mut(&mut self.network.leaves[leaf.index()].table).forget(at))?;
            }
        }
        Ok(())
    }

    /// As [`Machine::prepare`] for one leaf, whose row `fill` supplies.
    pub fn prepare_with(
        &mut self,
        semantics: &mut Semantics,
        (leaf, state): (LeafId, u32),
        fill: impl FnOnce(&mut Semantics, &mut Table) -> Result<()>,
    ) -> Result<()> {
        fill(semantics, Arc::make_mut(&mut self.network.leaves[leaf.index()].table))?;
        self.index(semantics, leaf, state)
    }

    /// Whether every leaf's states still fit in its field. If not, make a new machine with more room.
    pub fn fits(&self) -> bool {
        let fits = |leaf: &Leaf| self.layout[leaf.field].holds(leaf.table.state_count() as u64 - 1);
        self.watched.iter().all(|&leaf| fits(&self.network[leaf]))
    }

    /// Leaves what has been expanded on demand for later machines.
    pub fn retire(self, semantics: &mut Semantics) {
        for leaf in self.network.leaves.into_iter().filter(|leaf| !leaf.table.is_closed()) {
            semantics.share_table(leaf.term, leaf.table);
        }
    }
}
