//! One search for the reachable states, in one order of the variables.

use super::draft::NodeDraft;
use super::encoding::RuleEncoding;
use super::forest::{Diagram, Forest};
use super::operations::{Budgeted, Operations, within_budget};
use super::product::SymbolicProduct;
use super::sets::Census;
use super::weight::Weight;
use crate::compile::Expander;
use crate::error::Result;
use crate::model::FieldId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Saturation,
    /// It is far slower, but it finds a shallow fault of an infinite process, and its distances are always exact.
    BreadthFirst,
}

pub struct SymbolicExploration<W> {
    pub order: Vec<FieldId>,
    pub strategy: Strategy,
    forest: Forest<W>,
    encoding: RuleEncoding,
    drafts: Vec<NodeDraft<W>>,
    pub reached: Diagram<W>,
    /// That of `reached`.
    pub census: Census,
    /// Whether those are all the reachable states.
    pub is_complete: bool,
}

impl<W: Weight> SymbolicExploration<W> {
    pub fn new(product: &SymbolicProduct, expander: &Expander, order: Vec<FieldId>, strategy: Strategy) -> Self {
        let encoding = RuleEncoding::new(product, &order);
        SymbolicExploration {
            drafts: encoding.relations.variables.iter().map(|_| NodeDraft::default()).collect(),
            forest: Forest::new(expander.limits(), expander.thresholds().uncollected_diagram_size),
            reached: Diagram::empty(),
            census: Census::default(),
            is_complete: false,
            order,
            strategy,
            encoding,
        }
    }

    pub fn work(&self) -> u64 {
        self.forest.work
    }

    /// Its operations, which may do so much more `work`.
    pub fn operations<'a, 'b>(
        &'a mut self,
        product: &'a mut SymbolicProduct,
        expander: &'a mut Expander<'b>,
        work: u64,
    ) -> Operations<'a, 'b, W> {
        let (until, kept) = (self.forest.work.saturating_add(work), vec![self.reached.node]);
        let SymbolicExploration { forest, encoding, drafts, .. } = self;
        Operations { forest, encoding, drafts, product, expander, until, kept }
    }

    /// Finds more states, for about so much `work`.
    pub fn advance(&mut self, product: &mut SymbolicProduct, expander: &mut Expander, work: u64) -> Result<()> {
        if self.is_complete {
            return Ok(());
        } else if self.reached.is_empty() {
            self.reached = self.forest.singleton(&self.encoding.initial(product))?;
        }
        product.is_alerted = false;
        let (strategy, mut reached) = (self.strategy, self.reached);
        let mut operations = self.operations(product, expander, work);
        self.is_complete = match strategy {
            Strategy::Saturation => {
                reached = operations.saturate(reached)?;
                operations.forest.is_saturated(reached.node)
            }
            Strategy::BreadthFirst => within_budget(operations.breadth_first(&mut reached))?.is_some(),
        };
        (self.reached, self.census) = (reached, self.forest.census(reached)?);
        Ok(())
    }
}

impl<W: Weight> Operations<'_, '_, W> {
    /// Adds whole levels to `reached`, until there are no more.
    fn breadth_first(&mut self, reached: &mut Diagram<W>) -> Budgeted<()> {
        let mut transitions = None;
        loop {
            self.tidy(&[*reached])?;
            self.prepare(*reached)?;
            let rules = self.product.model().rules.rules.len();
            let known = transitions.filter(|&(count, _)| count == rules);
            let (_, relation) =
                *transitions.insert(known.unwrap_or_else(|| (rules, self.encoding.transitions(self.product))));
            let targets = self.image(*reached, relation)?;
            let wider = self.forest.union(*reached, targets.plus(W::STEP))?;
            if std::mem::replace(reached, wider) == wider {
                return Ok(());
            }
        }
    }
}
