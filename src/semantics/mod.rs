//! The operational semantics: the event and evolution transitions of process terms.
//!
//! Evolution is a transition like any other, labelled [`Event::TIME`] (or `tock`, in a `Timed` section), so each
//! operator has one set of rules for both. Those rules, in [`definitions`] and [`priority`], speak of an abstract move of an
//! operand. Stepping a term and deriving the rules of a model both go through them.
//!
//! This module cannot compute a compression, which takes a model. Where it needs one it says so, and is asked again.
//!
//! [`Event::TIME`]: crate::event::Event::TIME

mod axioms;
mod chaos;
mod context;
mod definitions;
mod elapsed;
mod graph;
mod head_normal;
mod moves;
mod narrowing;
mod nesting;
pub mod operator;
pub mod priority;
mod unfoldings;

use std::rc::Rc;

use hashbrown::HashMap;

pub use graph::{Graph, GraphBody, Need, Ready};
pub use moves::{Derivation, Move, Moves};
pub use narrowing::Wanted;

use crate::eval::{Evaluator, Offer};
use crate::event::Event;
use crate::term::{PriorityId, TermId, TermMap};

/// An evaluator, with what has been worked out about its terms.
pub struct Semantics {
    pub evaluator: Evaluator,
    /// Each with the term of its initial state.
    graphs: Vec<(Graph, TermId)>,
    needs: Vec<Need>,
    head_normal: unfoldings::Unfoldings,
    unfolding_depth: u32,
    /// The work that has been spent since the limits were polled.
    unpolled: usize,
    /// The call that was last unfolded.
    unfolding: TermId,
    /// For each head-normal term, the first call that unfolded to it.
    names: TermMap,
    /// Those of some menus, by one event or by all.
    offers: HashMap<(TermId, Option<Event>), Rc<[Offer]>>,
    owners: operator::Owners,
    orders: priority::Orders,
    reaches: HashMap<PriorityId, (bool, usize)>,
    constants: elapsed::Constants,
    pub deepest: nesting::Deepest,
}

impl Semantics {
    pub fn new(evaluator: Evaluator, few_operands: usize) -> Semantics {
        let (graphs, needs, head_normal, names, offers, orders, reaches, constants, deepest) = Default::default();
        let (owners, unfolding) = (operator::Owners::new(few_operands), TermId::TERMINATED);
        Semantics {
            evaluator,
            graphs,
            needs,
            head_normal,
            unfolding_depth: 0,
            unpolled: 0,
            unfolding,
            names,
            offers,
            owners,
            orders,
            reaches,
            constants,
            deepest,
        }
    }

    /// The call, such as `PHIL(0)`, of a process that is in this state when it starts.
    pub fn call_of(&self, term: TermId) -> Option<TermId> {
        self.names.get(term).map(TermId)
    }
}
