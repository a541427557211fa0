//! What the operations that apply relations to diagrams share: their tables, and a budget.

use super::draft::NodeDraft;
use super::encoding::RuleEncoding;
use super::forest::{Diagram, DiagramEdge, DiagramEdges, DiagramNodeId, DiagramOperation, Forest};
use super::product::SymbolicProduct;
use super::relations::{Relation, RelationBranch};
use super::weight::Weight;
use crate::compile::Expander;
use crate::error::{Error, Result};
use crate::stack::with_stack;

/// Why an operation has no result.
pub enum Interruption {
    /// It can be asked again, and what it has remembered then spares most of the work.
    OutOfBudget,
    Failed(Error),
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Interruption::Failed(error)
    }
}

pub type Budgeted<T> = std::result::Result<T, Interruption>;

/// `None` if the budget ran out.
pub fn within_budget<T>(result: Budgeted<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Interruption::OutOfBudget) => Ok(None),
        Err(Interruption::Failed(error)) => Err(error),
    }
}

pub struct Operations<'a, 'b, W> {
    pub forest: &'a mut Forest<W>,
    pub encoding: &'a mut RuleEncoding,
    /// One for each level.
    pub drafts: &'a mut [NodeDraft<W>],
    pub product: &'a mut SymbolicProduct,
    pub expander: &'a mut Expander<'b>,
    /// The work of the forest at which to stop.
    pub until: u64,
    /// Nodes that are not garbage, for as long as these operations last.
    pub kept: Vec<DiagramNodeId>,
}

impl<W: Weight> Operations<'_, '_, W> {
    #[inline]
    pub fn is_out_of_budget(&self) -> bool {
        self.forest.work >= self.until
    }

    /// The branches of a relation for a value that is ready.
    #[inline]
    pub fn branches(
        &mut self,
        relation: Relation,
        level: u32,
        value: u32,
    ) -> Result<impl Iterator<Item = RelationBranch> + use<W>> {
        let relations = &mut self.encoding.relations;
        let branches = relations.branches_at(self.product, relation, (level, value));
        self.forest.spend(1 + branches.len() + std::mem::take(&mut relations.work))?;
        Ok(branches.into_iter())
    }

    /// Makes every state of `set` ready. Any relation that is to be applied to it must be asked for afterwards.
    pub fn prepare(&mut self, set: Diagram<W>) -> Result<()> {
        if !self.product.is_complete() {
            for (level, value) in self.forest.values(set)? {
                self.product.prepare(self.expander, self.encoding.variable(level), value)?;
            }
        }
        Ok(())
    }

    /// A state in the machine's form.
    pub fn packed(&self, state: &[u32]) -> Vec<u64> {
        let layout = &self.product.machine.layout;
        let mut packed = vec![0; layout.words];
        for (level, &value) in (0..).zip(state) {
            if let Some(field) = self.product.field(self.encoding.variable(level)) {
                layout[field].set(&mut packed, value);
            }
        }
        packed
    }

    /// Collects garbage if that is due. `roots` survive it, with what is kept and what unfinished drafts need.
    #[inline]
    pub fn tidy(&mut self, roots: &[Diagram<W>]) -> Result<()> {
        if !self.forest.is_due_for_collection() {
            return Ok(());
        }
        let kept = self.kept.iter().copied().chain(roots.iter().map(|root| root.node));
        self.forest.collect(self.drafts.iter().flat_map(NodeDraft::nodes).chain(kept))
    }

    /// The states of `set` in which `guard` is not enabled. Each alternative is taken away at its own top level.
    pub fn without(&mut self, set: Diagram<W>, guard: Relation) -> Budgeted<Diagram<W>> {
        if set.is_empty() || guard == Relation::IDENTITY {
            return Ok(Diagram::empty());
        } else if guard == Relation::NEVER {
            return Ok(set);
        } else if let Some((blocker, rest)) = self.encoding.relations.guarded(guard) {
            let free = self.without(set, blocker)?;
            let (blocked, idle) = (self.forest.difference(set, free.node)?, self.without(free, rest)?);
            return Ok(self.forest.union(blocked, idle)?);
        }
        self.filter(set, DiagramOperation::Without(guard), |this, level, edge| {
            this.branches(guard, level, edge.value)?
                .try_fold(edge.child, |left, branch| this.without(left, branch.rest))
        })
    }

    /// The states of `set` from which `relation` leads into `targets`.
    pub fn leading_to(&mut self, set: Diagram<W>, relation: Relation, targets: DiagramNodeId) -> Budgeted<Diagram<W>> {
        if set.is_empty() || targets == DiagramNodeId::EMPTY || relation == Relation::NEVER {
            return Ok(Diagram::empty());
        } else if relation == Relation::IDENTITY && set.node == targets {
            return Ok(set);
        } else if let Some((blocker, rest)) = self.encoding.relations.guarded(relation) {
            let free = self.without(set, blocker)?;
            return self.leading_to(free, rest, targets);
        }
        self.filter(set, DiagramOperation::LeadingTo(relation, targets), |this, level, edge| {
            this.branches(relation, level, edge.value)?.try_fold(Diagram::empty(), |found, branch| {
                let targets = this.forest.child(targets, branch.written.unwrap_or(edge.value)).node;
                let more = this.leading_to(edge.child, branch.rest, targets)?;
                Ok(this.forest.union(found, more)?)
            })
        })
    }

    /// It has the weights of `set`.
    pub fn intersection(&mut self, set: Diagram<W>, other: DiagramNodeId) -> Budgeted<Diagram<W>> {
        self.leading_to(set, Relation::IDENTITY, other)
    }

    /// Replaces each child of `set` by the part of it that is `kept`, and remembers the result.
    fn filter(
        &mut self,
        set: Diagram<W>,
        operation: DiagramOperation,
        mut kept: impl FnMut(&mut Self, u32, DiagramEdge<W>) -> Budgeted<Diagram<W>>,
    ) -> Budgeted<Diagram<W>> {
        if let Some(known) = self.forest.results.get(&(operation, set.node)) {
            return Ok(known.plus(set.weight));
        } else if self.is_out_of_budget() {
            return Err(Interruption::OutOfBudget);
        }
        let (level, mut edges) = (self.forest.level(set.node), DiagramEdges::from_slice(self.forest.edges(set.node)));
        with_stack(|| edges.iter_mut().try_for_each(|edge| kept(self, level, *edge).map(|child| edge.child = child)))?;
        edges.retain(|edge| !edge.child.is_empty());
        let result = self.forest.diagram(level, &mut edges)?;
        self.forest.results.insert((operation, set.node), result);
        Ok(result.plus(set.weight))
    }
}
