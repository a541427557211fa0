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
mod graph;
mod moves;
mod nesting;
pub mod operator;
pub mod priority;
mod run;
mod settle;
mod subset;
mod table;

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

pub use graph::{Compressor, Graph, GraphBody, LazyGraph};
pub use moves::{Derivation, Move, Moves};
pub use run::{Action, Run};
pub use settle::with_stack;
pub use subset::Terms;
pub use table::{Table, Workspace};

use crate::eval::{Evaluator, Offer, TermId, Tock};
use crate::event::Event;
use crate::names::ExprId;
use crate::thresholds::Thresholds;

/// How time is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Time {
    /// As in FDR: only what a `Timed` section holds lets time pass, by performing `tock`.
    Untimed,
    /// Every operator evolves, a unit at a time.
    Discrete,
}

/// How much of a process's behaviour its context can see. It decides which compressions are sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fidelity {
    Traces,
    /// Stable failures and divergences.
    Failures,
    /// What is offered at each stable state of a run, as priority and time see it.
    Branching,
    /// The same, where `CHAOS` must also be able to offer any one event alone: revivals and refusal testing.
    Refusals,
    /// Every τ. A timed process is not deadlocked while a timer runs, even one whose τ changes nothing.
    Steps,
    /// The terms themselves, as zones need them: nothing is compressed, and `CHAOS` idles in one long stride.
    Structure,
}

/// The way in which a term is read. One term has different transitions in different readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    pub time: Time,
    pub fidelity: Fidelity,
}

impl Reading {
    pub fn at_least(self, fidelity: Fidelity) -> Reading {
        Reading { fidelity: self.fidelity.max(fidelity), ..self }
    }

    /// The label under which a construct written at `tock` lets time pass, if it does.
    pub fn evolution(self, tock: Tock) -> Option<Event> {
        if self.time == Time::Untimed { tock } else { Some(Event::TIME) }
    }
}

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
    horizons: HashMap<ExprId, i64>,
    least_horizon: i64,
    pub deepest: nesting::Deepest,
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
            horizons: HashMap::new(),
            least_horizon: 1,
            deepest: Default::default(),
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
