//! The operational semantics: the event and evolution transitions of process terms.
//!
//! Evolution is a transition like any other, labelled [`Event::TIME`] (or `tock`, in a `Timed`
//! section), so each operator has one set of rules for both. Those rules, in [`operator`] and
//! [`priority`], speak of an abstract move of an operand. Stepping a term and deriving the rules of
//! a machine both go through them.
//!
//! This module knows nothing of machines or checks. Compressions, which need a machine, are
//! computed by a function that the owner of the [`Semantics`] supplies.

mod axioms;
mod chaos;
mod graph;
mod moves;
mod nesting;
pub mod operator;
pub mod priority;
mod ranks;
mod reading;
mod run;
mod settle;
mod subset;
mod table;

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

pub use graph::{Compressor, Graph, GraphBody, LazyGraph};
pub use moves::{Derivation, Move, Moves};
pub use ranks::compare_parts;
pub use reading::{Compressions, Fidelity, Reading, Time};
pub use run::{Action, Run};
pub use settle::with_stack;
pub use subset::Terms;
pub use table::{Table, Workspace};

use crate::eval::{Evaluator, Offer, PriorityId, TermId};
use crate::names::ExprId;
use crate::thresholds::Thresholds;

/// An evaluator, with what has been worked out about its terms.
pub struct Semantics {
    pub evaluator: Evaluator,
    pub thresholds: Thresholds,
    compressor: Compressor,
    graphs: Vec<Graph>,
    settled: HashMap<(TermId, Reading), settle::Mark>,
    settle_depth: u32,
    /// For each settled term, the first call that unfolded to it.
    names: HashMap<TermId, TermId>,
    offers: HashMap<TermId, Rc<[Offer]>>,
    tables: HashMap<(TermId, Reading), Arc<Table>>,
    owners: operator::Owners,
    orders: priority::Orders,
    reaches: HashMap<PriorityId, (bool, usize)>,
    horizons: HashMap<ExprId, i64>,
    least_horizon: i64,
    pub deepest: nesting::Deepest,
    /// Whether compressions use up fuel, as all other work does.
    pub charges_compressions: bool,
}

impl Semantics {
    pub fn new(evaluator: Evaluator, compressor: Compressor) -> Semantics {
        Semantics {
            evaluator,
            thresholds: Thresholds::default(),
            compressor,
            graphs: Vec::new(),
            settled: HashMap::new(),
            settle_depth: 0,
            names: HashMap::new(),
            offers: HashMap::new(),
            tables: HashMap::new(),
            owners: Default::default(),
            orders: Default::default(),
            reaches: HashMap::new(),
            horizons: HashMap::new(),
            least_horizon: 1,
            deepest: Default::default(),
            charges_compressions: false,
        }
    }

    /// The value from which the `u` of a timed prefix is no longer counted, but only known to be large.
    ///
    /// This is what makes `a@u -> P` finite. It is exact: an evaluation that could tell two such
    /// values apart fails as imprecise, and the check starts again with [`Semantics::extend_horizon`].
    pub fn horizon(&self, prefix: ExprId) -> i64 {
        self.horizons.get(&prefix).map_or(self.least_horizon, |&horizon| horizon.max(self.least_horizon))
    }

    /// Counts `u` at least twice as far as before, so that the restarts cost no more than the last search.
    pub fn extend_horizon(&mut self, prefix: ExprId, needs: Option<i64>) {
        let doubled = self.horizon(prefix).saturating_mul(2);
        self.horizons.insert(prefix, doubled.max(needs.unwrap_or(0)));
        // A settled term may hold the graph of a `chase`, whose states have the old horizon.
        self.settled.clear();
        self.tables.clear();
    }

    /// Counts every `u` exactly, or goes back to doing so only as far as needed. A stepper wants the former.
    pub fn count_exactly(&mut self, exactly: bool) {
        self.least_horizon = if exactly { i64::MAX } else { 1 };
        self.tables.clear();
    }

    /// The call, such as `PHIL(0)`, of a process that is in this state when it starts.
    pub fn call_of(&self, term: TermId) -> Option<TermId> {
        self.names.get(&term).copied()
    }
}
