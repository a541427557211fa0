//! Follows the components of a process through its transitions.
//!
//! A settled term has lost the names under which its parts were started, and an operand's position changes as
//! operators come and go. So a tree of [`Subtree`]s is kept beside the term: its inner nodes are the operators above
//! parallel composition, and each leaf has a [`ComponentId`], which gives it a lasting identity and name.
//!
//! Nodes never change. A step makes new ones along the paths that moved, so any earlier state is still at hand.

use std::rc::Rc;

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::naming::is_named;
use crate::eval::{Operands, Operator, Result, Term, TermId};
use crate::event::Event;
use crate::names::ExprId;
use crate::process::operator::Then;
use crate::process::{Derivation, Moves, Reading, Semantics, with_stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreeId(u32);

/// A component. One that is started again in the same place under the same name is the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(u32);

/// A path from the root, through the operators that have several active operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TreePath(u32);

#[derive(Clone, Debug)]
pub struct Subtree {
    /// Settled.
    pub term: TermId,
    pub site: Site,
    pub shape: TreeShape,
}

#[derive(Clone, Debug)]
pub enum TreeShape {
    Leaf(TreeLeaf),
    /// With a node for each active operand.
    Operator(Operator, Rc<[TreeId]>),
}

#[derive(Clone, Copy, Debug)]
pub struct TreeLeaf {
    pub component: ComponentId,
    /// The node with which this component was last started.
    pub initial: TreeId,
    /// The state before it was settled, which may be a name.
    pub written: TermId,
}

/// A leaf's part in a move of the whole.
#[derive(Clone, Copy, Debug)]
pub struct LeafMove {
    pub node: TreeId,
    pub component: ComponentId,
    /// The leaf's own move.
    pub index: u32,
    pub event: Event,
    pub prefix: Option<ExprId>,
}

/// A leaf begins or changes, or, with no state, ends. Of several changes to one component the last counts.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub component: ComponentId,
    pub initial: TreeId,
    pub state: Option<TermId>,
}

/// A move to follow, as [`Semantics::target`] takes it.
#[derive(Clone, Copy)]
pub struct MoveTaken<'a> {
    pub moves: &'a Moves,
    pub index: u32,
    pub amount: i64,
}

/// Where a subtree stands in the whole.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub reading: Reading,
    place: TreePath,
    /// The call, or failing that the term, by which this part of the process is known.
    pub label: Option<TermId>,
}

#[derive(Default)]
pub struct ComponentTree {
    nodes: Vec<Subtree>,
    components: IndexSet<(TreePath, TermId)>,
    places: IndexSet<(TreePath, u32)>,
    composite: HashMap<TermId, bool>,
    updates: Vec<Update>,
}

impl std::ops::Index<TreeId> for ComponentTree {
    type Output = Subtree;

    fn index(&self, id: TreeId) -> &Subtree {
        &self.nodes[id.0 as usize]
    }
}

impl ComponentTree {
    /// The tree of `start`, which is `subject` settled, perhaps inside operators that a check has put around it.
    pub fn root(
        &mut self,
        semantics: &mut Semantics,
        start: TermId,
        subject: TermId,
        reading: Reading,
    ) -> Result<TreeId> {
        let site = Site { reading, place: TreePath::default(), label: None };
        if semantics.settle(subject, reading)? == start {
            return self.build(semantics, subject, site);
        }
        match semantics.evaluator.term(start) {
            Term::Operator(operator, operands) if operands.len() == 1 => {
                let (operator, operand) = (*operator, operands[0]);
                let reading = semantics.operand_reading(operator, reading)?;
                let inner = with_stack(|| self.root(semantics, operand, subject, reading))?;
                Ok(self.add(start, site, TreeShape::Operator(operator, Rc::new([inner]))))
            }
            _ => self.build(semantics, start, site),
        }
    }

    /// The tree of `written`, to stand in for the leaf `node` under its name.
    pub fn open(
        &mut self,
        semantics: &mut Semantics,
        node: TreeId,
        written: TermId,
        reading: Reading,
    ) -> Result<TreeId> {
        self.build(semantics, written, Site { reading, ..self[node].site })
    }

    /// The changes made by building and advancing since this was last called.
    pub fn take_updates(&mut self) -> Vec<Update> {
        std::mem::take(&mut self.updates)
    }

    /// The term from which a component takes its name.
    pub fn label(&self, component: ComponentId) -> TermId {
        self.components[component.0 as usize].1
    }

    pub fn leaf(&self, node: TreeId) -> Option<TreeLeaf> {
        if let TreeShape::Leaf(leaf) = self[node].shape { Some(leaf) } else { None }
    }

    /// From left to right.
    pub fn leaves(&self, node: TreeId) -> Vec<(TreeId, TreeLeaf)> {
        let (mut leaves, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            match &self[node].shape {
                TreeShape::Leaf(leaf) => leaves.push((node, *leaf)),
                TreeShape::Operator(_, children) => pending.extend(children.iter().rev()),
            }
        }
        leaves
    }

    /// The leaves that take part in a move of `node`'s term, from left to right.
    pub fn parts(&self, node: TreeId, moves: &Moves, index: u32) -> Vec<LeafMove> {
        let (mut parts, mut pending) = (Vec::new(), vec![(node, index)]);
        while let Some((node, index)) = pending.pop() {
            match &self[node].shape {
                TreeShape::Leaf(leaf) => {
                    let (event, prefix) = (moves.get(index).event, prefix(moves, index));
                    parts.push(LeafMove { node, component: leaf.component, index, event, prefix });
                }
                TreeShape::Operator(_, children) => {
                    let operands = moves.parts(index).iter().rev();
                    pending.extend(operands.map(|&(operand, part)| (children[operand as usize], part)));
                }
            }
        }
        parts
    }

    /// The tree after a move of `node`'s term.
    pub fn advance(&mut self, semantics: &mut Semantics, node: TreeId, choice: MoveTaken) -> Result<TreeId> {
        with_stack(|| self.advance_at(semantics, node, self[node].site.place, choice))
    }

    /// The tree in which some leaves, named by their first nodes, have given way to other trees.
    pub fn graft(&mut self, semantics: &mut Semantics, node: TreeId, grafts: &HashMap<TreeId, TreeId>) -> TreeId {
        let (operator, children) = match self[node].shape.clone() {
            TreeShape::Leaf(leaf) => return grafts.get(&leaf.initial).copied().unwrap_or(node),
            TreeShape::Operator(operator, children) => (operator, children),
        };
        let children: Rc<[TreeId]> =
            with_stack(|| children.iter().map(|&child| self.graft(semantics, child, grafts)).collect());
        let term = match self.operands(semantics, node, &children) {
            Some(operands) => semantics.evaluator.intern(Term::Operator(operator, operands)),
            None => self[node].term,
        };
        self.add(term, self[node].site, TreeShape::Operator(operator, children))
    }

    fn add(&mut self, term: TermId, site: Site, shape: TreeShape) -> TreeId {
        self.nodes.push(Subtree { term, site, shape });
        TreeId(self.nodes.len() as u32 - 1)
    }

    fn add_leaf(&mut self, term: TermId, site: Site, leaf: TreeLeaf) -> TreeId {
        self.updates.push(Update { component: leaf.component, initial: leaf.initial, state: Some(leaf.written) });
        self.add(term, site, TreeShape::Leaf(leaf))
    }

    fn build(&mut self, semantics: &mut Semantics, written: TermId, site: Site) -> Result<TreeId> {
        let term = semantics.settle(written, site.reading)?;
        let is_call = matches!(semantics.evaluator.term(written), Term::Call(_));
        let site = Site { label: site.label.or(is_named(semantics, written).then_some(written)), ..site };
        match semantics.evaluator.term(term).clone() {
            Term::Operator(..) if is_call && self.is_composite(semantics, term) => {
                let body = semantics.evaluator.unfold(written)?;
                with_stack(|| self.build(semantics, body, site))
            }
            Term::Operator(operator, settled) if self.is_composite(semantics, term) => {
                let operands = written_operands(semantics, written, operator, &settled, site.reading)?;
                with_stack(|| self.build_operator(semantics, term, operator, &operands, site))
            }
            _ => {
                let label = site.label.unwrap_or_else(|| first_call(semantics, written));
                let component = ComponentId(self.components.insert_full((site.place, label)).0 as u32);
                let site = Site { label: is_named(semantics, label).then_some(label), ..site };
                let initial = TreeId(self.nodes.len() as u32);
                Ok(self.add_leaf(term, site, TreeLeaf { component, initial, written }))
            }
        }
    }

    fn build_operator(
        &mut self,
        semantics: &mut Semantics,
        term: TermId,
        operator: Operator,
        operands: &[TermId],
        site: Site,
    ) -> Result<TreeId> {
        let active = &operands[..operator.active(operands.len())];
        let (mut children, reading) =
            (Vec::with_capacity(active.len()), semantics.operand_reading(operator, site.reading)?);
        for (position, &operand) in (0..).zip(active) {
            let place = self.place(site.place, position, active.len());
            let label = site.label.filter(|_| active.len() == 1);
            children.push(self.build(semantics, operand, Site { reading, place, label })?);
        }
        Ok(self.add(term, site, TreeShape::Operator(operator, children.into())))
    }

    fn place(&mut self, parent: TreePath, position: u32, active: usize) -> TreePath {
        if active == 1 { parent } else { TreePath(self.places.insert_full((parent, position)).0 as u32 + 1) }
    }

    /// Whether a settled term has a parallel operator or a compression in an active position.
    fn is_composite(&mut self, semantics: &Semantics, term: TermId) -> bool {
        let (operator, operands) = match semantics.evaluator.term(term) {
            Term::Operator(operator, operands) if !operator.is_parallel() => (operator, operands),
            other => return matches!(other, Term::Operator(..) | Term::Graph { .. }),
        };
        if let Some(&known) = self.composite.get(&term) {
            return known;
        }
        let active = &operands[..operator.active(operands.len())];
        let found = with_stack(|| active.iter().any(|&operand| self.is_composite(semantics, operand)));
        self.composite.insert(term, found);
        found
    }

    /// `place` is where the node is now, which is nearer the root than where it began if an operator has gone.
    fn advance_at(
        &mut self,
        semantics: &mut Semantics,
        node: TreeId,
        place: TreePath,
        choice: MoveTaken,
    ) -> Result<TreeId> {
        let site = Site { place, ..self[node].site };
        let (operator, old) = match self[node].shape.clone() {
            TreeShape::Leaf(leaf) => return self.advance_leaf(semantics, node, leaf, site, choice),
            TreeShape::Operator(operator, children) => (operator, children),
        };
        let Derivation::Firing { then, .. } = choice.moves.get(choice.index).derivation else {
            unreachable!("an operator moves by firing")
        };
        let parts = choice.moves.parts(choice.index);
        let mut children = old.to_vec();
        for &(operand, index) in parts {
            let inner = if then == Then::Become(operand) { place } else { self.place(place, operand, old.len()) };
            let child = &mut children[operand as usize];
            *child = with_stack(|| self.advance_at(semantics, *child, inner, MoveTaken { index, ..choice }))?;
        }
        match then {
            Then::Stay if children[..] == old[..] => Ok(node),
            Then::Stay => self.recompose(semantics, node, operator, children, site),
            Then::Become(survivor) => self.give_way(semantics, node, &children, survivor as usize, site),
            Then::Terminate => {
                let (ended, discarded): (Vec<_>, _) =
                    children.into_iter().partition(|&child| self[child].term == TermId::TERMINATED);
                discarded.into_iter().for_each(|child| self.end_leaves(child));
                Ok(self.add(TermId::TERMINATED, site, TreeShape::Operator(operator, ended.into())))
            }
        }
    }

    fn advance_leaf(
        &mut self,
        semantics: &mut Semantics,
        node: TreeId,
        leaf: TreeLeaf,
        site: Site,
        choice: MoveTaken,
    ) -> Result<TreeId> {
        let term = semantics.target(choice.moves, choice.index, choice.amount, site.reading)?;
        if term == self[node].term {
            return Ok(node);
        }
        let written = written_target(semantics, choice.moves, choice.index).unwrap_or(term);
        let within_graph = matches!(semantics.evaluator.term(self[node].term), Term::Graph { .. });
        if within_graph || !self.is_composite(semantics, term) {
            return Ok(self.add_leaf(term, site, TreeLeaf { written, ..leaf }));
        }
        self.end_leaves(node);
        self.build(semantics, written, site)
    }

    /// The operands of `node`'s term, with the active ones replaced.
    fn operands(&self, semantics: &Semantics, node: TreeId, children: &[TreeId]) -> Option<Operands> {
        let Term::Operator(_, operands) = semantics.evaluator.term(self[node].term) else { return None };
        let active = children.iter().map(|&child| self[child].term);
        Some(active.chain(operands[children.len()..].iter().copied()).collect())
    }

    /// Settling may drop the operator as idle, or merge two choices; the tree must follow.
    fn recompose(
        &mut self,
        semantics: &mut Semantics,
        node: TreeId,
        operator: Operator,
        children: Vec<TreeId>,
        site: Site,
    ) -> Result<TreeId> {
        let operands = self.operands(semantics, node, &children).expect("a node that fires is an operator's");
        let term = semantics.compose(operator, operands.clone());
        if matches!(semantics.evaluator.term(term), Term::Operator(kept, now) if *kept == operator && *now == operands)
        {
            return Ok(self.add(term, site, TreeShape::Operator(operator, children.into())));
        }
        if let [only] = children[..] {
            return Ok(only);
        }
        children.into_iter().for_each(|child| self.end_leaves(child));
        self.build(semantics, term, site)
    }

    /// The operator of `node` gives way to one of its operands.
    fn give_way(
        &mut self,
        semantics: &mut Semantics,
        node: TreeId,
        children: &[TreeId],
        survivor: usize,
        site: Site,
    ) -> Result<TreeId> {
        let discarded = children.iter().enumerate().filter(|&(position, _)| position != survivor);
        discarded.for_each(|(_, &child)| self.end_leaves(child));
        if let Some(&child) = children.get(survivor) {
            return Ok(child);
        }
        let written = self.operands(semantics, node, children).expect("a node that fires is an operator's")[survivor];
        self.build(semantics, written, Site { label: site.label.filter(|_| !is_named(semantics, written)), ..site })
    }

    /// The updates by which the leaves of a tree end.
    pub fn endings(&self, node: TreeId) -> impl Iterator<Item = Update> + use<> {
        self.leaves(node).into_iter().map(|(_, TreeLeaf { component, initial, .. })| Update {
            component,
            initial,
            state: None,
        })
    }

    fn end_leaves(&mut self, node: TreeId) {
        self.updates.extend(self.endings(node));
    }
}

/// The operands as `written` has them, with their names, unless settling has rearranged them.
fn written_operands(
    semantics: &mut Semantics,
    written: TermId,
    operator: Operator,
    settled: &Operands,
    reading: Reading,
) -> Result<Operands> {
    let operands = match semantics.evaluator.term(written) {
        Term::Operator(same, operands) if *same == operator && operands.len() == settled.len() => operands.clone(),
        _ => settled.iter().map(|&operand| semantics.call_of(operand).unwrap_or(operand)).collect(),
    };
    let (mut agreed, reading) = (settled.clone(), semantics.operand_reading(operator, reading)?);
    for (slot, operand) in agreed.iter_mut().zip(operands).take(operator.active(settled.len())) {
        if semantics.settle(operand, reading)? == *slot {
            *slot = operand;
        }
    }
    Ok(agreed)
}

/// The call inside any hiding, renaming and compression around `term`, or else `term`.
fn first_call(semantics: &Semantics, term: TermId) -> TermId {
    let mut inner = term;
    loop {
        inner = match semantics.evaluator.term(inner) {
            _ if is_named(semantics, inner) => return inner,
            Term::Operator(_, operands) if operands.len() == 1 => operands[0],
            Term::Compress(_, operand) => *operand,
            Term::Graph { graph, .. } => semantics.graph(*graph).source,
            _ => return term,
        }
    }
}

/// The target of a move before it is settled, where the script spells it out.
pub fn written_target(semantics: &Semantics, moves: &Moves, mut index: u32) -> Option<TermId> {
    loop {
        let step = moves.get(index);
        let survivor = match step.derivation {
            _ if step.event == Event::TICK => return None,
            Derivation::Axiom { target, .. } => return Some(target),
            Derivation::Firing { then: Then::Become(survivor), .. } => survivor,
            _ => return None,
        };
        match (
            moves.parts(index).iter().find(|(operand, _)| *operand == survivor),
            semantics.evaluator.term(step.source),
        ) {
            (Some(&(_, part)), _) => index = part,
            (None, Term::Operator(_, operands)) => return Some(operands[survivor as usize]),
            (None, _) => return None,
        }
    }
}

/// The prefix that a move of a sequential process performs.
pub fn prefix(moves: &Moves, mut index: u32) -> Option<ExprId> {
    loop {
        match moves.get(index).derivation {
            Derivation::Axiom { prefix, .. } => return prefix,
            _ => index = moves.parts(index).first()?.1,
        }
    }
}
