//! Images of a set of states, and saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A node is *saturated* when it is closed under all the rules that lie at or below its level. Each node is saturated
//! as soon as it is made, so the diagram is never much larger than its final form.
//!
//! Every value of such a node is that of a state which is really reached, so rows are expanded here. A rule that this
//! adds needs the new value, which no saturated node has. So those stay saturated.
//!
//! The departure from the paper is that saturation can pause. It then returns the states that it has, which are all
//! reachable, and neither remembers nor marks a node that it has left unfinished.

use super::forest::{Diagram, DiagramNodeId, DiagramOperation};
use super::operations::{Budgeted, Interruption, Operations, within_budget};
use super::relations::Relation;
use super::weight::Weight;
use crate::error::{Error, Result};
use crate::stack::with_stack;

impl<W: Weight> Operations<'_, '_, W> {
    /// `set` and states that it reaches. They are all there if the result is saturated. Other diagrams may be collected.
    pub fn saturate(&mut self, set: Diagram<W>) -> Result<Diagram<W>> {
        self.fire(set, Relation::IDENTITY)
    }

    /// The states to which `relation` leads from `set`, each with the least weight of its sources.
    pub fn image(&mut self, set: Diagram<W>, relation: Relation) -> Budgeted<Diagram<W>> {
        if set.is_empty() || relation == Relation::IDENTITY {
            return Ok(set);
        } else if let Some((blocker, rest)) = self.encoding.relations.guarded(relation) {
            let free = self.without(set, blocker)?;
            return self.image(free, rest);
        }
        let (key, level) = ((DiagramOperation::Image(relation), set.node), self.forest.level(set.node));
        if let Some(known) = self.forest.results.get(&key) {
            return Ok(known.plus(set.weight));
        } else if self.is_out_of_budget() {
            return Err(Interruption::OutOfBudget);
        }
        let image = self.draft(set.node, relation, Self::image).and_then(|()| Ok(self.drafted(level)?));
        self.drafts[level as usize].clear();
        let image = image?;
        self.forest.results.insert(key, image);
        Ok(image.plus(set.weight))
    }

    /// The image, saturated. The values of `set` must be ready, unless the relation is the identity.
    fn fire(&mut self, set: Diagram<W>, relation: Relation) -> Result<Diagram<W>> {
        if set.is_empty() || relation == Relation::IDENTITY && self.forest.is_saturated(set.node) {
            return Ok(set);
        } else if let Some((blocker, rest)) = self.encoding.relations.guarded(relation) {
            let free = within_budget(self.without(set, blocker))?;
            return self.fire(free.unwrap_or(Diagram::empty()), rest);
        }
        let (key, level) = ((DiagramOperation::Fire(relation), set.node), self.forest.level(set.node));
        if let Some(known) = self.forest.results.get(&key) {
            return Ok(known.plus(set.weight));
        } else if self.is_out_of_budget() {
            return Ok(if relation == Relation::IDENTITY { set } else { Diagram::empty() });
        }
        self.draft(set.node, relation, Self::fire)?;
        with_stack(|| self.close(level))?;
        let is_finished = !self.is_out_of_budget();
        let fired = self.drafted(level)?;
        self.drafts[level as usize].clear();
        if is_finished {
            self.forest.mark_saturated(fired.node);
            self.forest.results.insert(key, fired);
        }
        Ok(fired.plus(set.weight))
    }

    /// Begins the draft at the level of `node` with what `relation` does there, and what is done `below`.
    #[inline]
    fn draft<E: From<Error>>(
        &mut self,
        node: DiagramNodeId,
        relation: Relation,
        below: impl Fn(&mut Self, Diagram<W>, Relation) -> std::result::Result<Diagram<W>, E>,
    ) -> std::result::Result<(), E> {
        let level = self.forest.level(node);
        self.drafts[level as usize].begin(node);
        with_stack(|| {
            // Collecting garbage moves the edges.
            for place in 0..self.forest.edges(node).len() {
                let edge = self.forest.edges(node)[place];
                for branch in self.branches(relation, level, edge.value)? {
                    let child = below(self, edge.child, branch.rest)?;
                    self.drafts[level as usize].add(self.forest, branch.written.unwrap_or(edge.value), child)?;
                }
            }
            Ok(())
        })
    }

    fn drafted(&mut self, level: u32) -> Result<Diagram<W>> {
        self.drafts[level as usize].diagram(self.forest, level)
    }

    /// Fires the rules of a level from its draft, whose children are saturated, until they add nothing.
    fn close(&mut self, level: u32) -> Result<()> {
        while !self.is_out_of_budget()
            && let Some(edge) = self.drafts[level as usize].take_changed()
        {
            self.tidy(&[])?;
            self.product.prepare(self.expander, self.encoding.variable(level), edge.value)?;
            if self.product.is_alerted && !self.product.is_fault_known {
                self.until = 0;
            }
            let rules = self.encoding.rules_at(self.product, level);
            for branch in self.branches(rules, level, edge.value)? {
                let child = self.fire(edge.child.plus(W::STEP), branch.rest)?;
                self.drafts[level as usize].add(self.forest, branch.written.unwrap_or(edge.value), child)?;
            }
        }
        Ok(())
    }
}
