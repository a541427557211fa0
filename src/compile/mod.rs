//! From terms to a [`Model`](crate::model::Model), and its rows on demand. This is the last user of the evaluator on the way down.
//!
//! Compressions are computed here too, since each is a search of its argument's model. So whatever steps terms does it
//! through a [`Compiler`], which supplies the semantics with what it needs. An engine gets only an [`Expander`].

mod ahead;
mod buffers;
mod build;
mod cache;
mod chase;
pub mod clocks;
mod compress;
mod derive;
mod expander;
mod explorer;
mod inputs;
mod leaders;
mod ranks;
mod resolve;
mod rows;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use hashbrown::HashMap;

pub use ahead::AHEAD;
pub use buffers::{BufferLeaf, BufferedModel};
pub use expander::{Expander, Side, Style};
pub use explorer::Explorer;
pub use rows::ModelSource;

use crate::error::Result;
use crate::eval::Evaluator;
use crate::model::Table;
use crate::names::ExprId;
use crate::semantics::{Moves, Need, Ready, Semantics, Wanted};
use crate::source::Sources;
use crate::stack::with_stack;
use crate::term::{Context, TermId};
use crate::thresholds::Thresholds;

/// The semantics of a script, with the compressions and the tables that its assertions share.
pub struct Compiler {
    semantics: Semantics,
    pub thresholds: Thresholds,
    /// For the places that a note names.
    pub sources: Option<Sources>,
    /// What a search has said of itself in advance, in case a limit ends it.
    pub note_for_limit: Option<String>,
    /// Whether a search has been dropped for a limit. What it left here is of no use to later checks.
    pub has_met_limit: bool,
    /// Whether equivalent states of a leaf become one. They may stand for different places in the script.
    pub minimises_leaves: bool,
    /// Whether the search drops each move that starts an open delay which makes no sense.
    broken_delays_are_dead_ends: bool,
    tables: HashMap<(TermId, Context), Arc<Table>>,
    /// By the number of its graph. Empty only while it is being asked for a row.
    chases: HashMap<u32, Option<Box<chase::Chase>>>,
    /// Whether the evaluator's fuel is a ration: see [`Compiler::rationed`].
    is_rationed: bool,
    postponed: compress::Postponed,
}

impl Deref for Compiler {
    type Target = Semantics;

    fn deref(&self) -> &Semantics {
        &self.semantics
    }
}

impl DerefMut for Compiler {
    fn deref_mut(&mut self) -> &mut Semantics {
        &mut self.semantics
    }
}

impl Compiler {
    pub fn new(evaluator: Evaluator, thresholds: Thresholds) -> Compiler {
        let semantics = Semantics::new(evaluator, thresholds.few_operands);
        let (tables, chases, postponed) = Default::default();
        Compiler {
            semantics,
            thresholds,
            sources: None,
            note_for_limit: None,
            has_met_limit: false,
            minimises_leaves: true,
            broken_delays_are_dead_ends: false,
            tables,
            chases,
            is_rationed: false,
            postponed,
        }
    }

    /// See [`Semantics::try_head_normal_form`].
    pub fn head_normal_form(&mut self, term: TermId, context: Context) -> Result<TermId> {
        self.supplied(|semantics| semantics.try_head_normal_form(term, context))
    }

    /// Replaces `moves` by those of a head-normal term.
    pub fn moves(&mut self, term: TermId, context: Context, moves: &mut Moves) -> Result<()> {
        self.some_moves(term, context, Wanted::All, moves)
    }

    /// See [`Semantics::try_moves`].
    pub fn some_moves(&mut self, term: TermId, context: Context, mut wanted: Wanted, moves: &mut Moves) -> Result<()> {
        self.supplied(|semantics| semantics.try_moves(term, context, &mut wanted, moves))
    }

    /// See [`Semantics::try_target`].
    #[inline(always)]
    pub fn target(&mut self, moves: &Moves, index: u32, amount: i64, context: Context) -> Result<TermId> {
        self.supplied(|semantics| semantics.try_target(moves, index, amount, context))
    }

    #[inline(always)]
    fn supplied<T>(&mut self, mut ask: impl FnMut(&mut Semantics) -> Result<Ready<T>>) -> Result<T> {
        loop {
            match ask(&mut self.semantics)? {
                Ok(answer) => return Ok(answer),
                Err(needs) => needs.into_iter().try_for_each(|need| with_stack(|| self.supply(need)))?,
            }
        }
    }

    fn supply(&mut self, need: Need) -> Result<()> {
        match need {
            Need::Row { graph, state } => self.supply_chased_row(graph, state),
            Need::Compression { term, context, compression, source } if self.begin_compression(term, context) => {
                // A compression is worth its cost even when it is met while a leaf is expanded in advance.
                let computed = self.with_fuel(None, |this| this.compress(term, (compression, source), context));
                self.supply_compression(term, context, computed)
            }
            Need::Compression { .. } => Ok(()),
        }
    }

    /// Does `work` on an allowance of its own, or on none. Past it the evaluator fails with [`Error::Fuel`].
    ///
    /// [`Error::Fuel`]: crate::error::Error::Fuel
    pub fn with_fuel<T>(&mut self, fuel: Option<u64>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.evaluator.set_fuel(None);
        let ration = outer.filter(|_| self.is_rationed);
        let given = fuel.into_iter().chain(ration).min();
        self.evaluator.set_fuel(given);
        let result = work(self);
        let used = given.unwrap_or(0).saturating_sub(self.evaluator.set_fuel(None).unwrap_or(0));
        self.evaluator.set_fuel(ration.map(|ration| ration - used).or(outer));
        result
    }

    /// As [`Compiler::with_fuel`], but every allowance within it comes out of this one, so that `work` is sure to end.
    pub fn rationed<T>(&mut self, fuel: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_fuel(Some(fuel), |this| {
            let was_rationed = std::mem::replace(&mut this.is_rationed, true);
            let result = work(this);
            this.is_rationed = was_rationed;
            result
        })
    }

    /// Does `work`, which is known to end, outside any ration.
    fn unrationed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_rationed = std::mem::replace(&mut self.is_rationed, false);
        let result = self.with_fuel(None, work);
        self.is_rationed = was_rationed;
        result
    }

    /// See [`Semantics::raise_max_constant`].
    pub fn raise_max_constant(&mut self, prefix: ExprId, needs: Option<i64>) {
        self.semantics.raise_max_constant(prefix, needs);
        self.tables.clear();
        self.drop_postponed();
    }

    /// The constants of one check would cost the next states or ranges that it may not need.
    pub fn forget_constants(&mut self) {
        if self.semantics.forget_constants() {
            self.tables.clear();
        }
    }

    /// See [`Semantics::count_exactly`].
    pub fn count_exactly(&mut self, exactly: bool) {
        self.semantics.count_exactly(exactly);
        self.tables.clear();
    }
}
