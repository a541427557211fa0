//! Follows the components of a process through its transitions.
//!
//! A head-normal term has lost the names under which its parts were started, and an operand's position changes as
//! operators come and go. So a tree of [`Subtree`]s is kept beside the term: its inner nodes are the operators above
//! parallel composition, and each leaf has a [`ComponentId`], which gives it a lasting identity and name.
//!
//! Nodes never change. A step makes new ones along the paths that moved, so any earlier state is still at hand.

use std::rc::Rc;

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::naming::is_named;
use crate::compile::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::names::ExprId;
use crate::semantics::operator::Then;
use crate::semantics::{Derivation, Moves};
use crate::stack::with_stack;
use crate::term::{Context, Operands, Operator, Term, TermId};
use crate::witness::RunAction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreeId(u32);

type Trees = Rc<[TreeId]>;

/// A component. One that is started again in the same place under the same name is the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(u32);

/// A path from the root, through the operators that have several active operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TreePath(u32);

#[derive(Clone, Debug)]
pub struct Subtree {
    /// Head-normal.
    pub term: TermId,
    pub site: Site,
    pub shape: TreeShape,
}

#[derive(Clone, Debug)]
pub enum TreeShape {
    Leaf(TreeLeaf),
    /// With a node for each active operand.
    Operator(Operator, Trees),
}

#[derive(Clone, Copy, Debug)]
pub struct TreeLeaf {
    pub component: ComponentId,
    /// The node with which this component was last started.
    pub initial: TreeId,
    /// The state before it was head-normal, which may be a name.
    pub written: TermId,
}

/// A leaf's part in a move of the whole.
#[derive(Clone, Copy, Debug)]
pub struct ComponentMove {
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

/// A move to follow, as [`Compiler::target`] takes it.
#[derive(Clone, Copy)]
pub struct MoveTaken<'a> {
    pub moves: &'a Moves,
    pub index: u32,
    pub amount: i64,
}

impl MoveTaken<'_> {
    pub fn action(self) -> RunAction {
        RunAction::of(self.moves.get(self.index), self.amount)
    }
}

/// Where a subtree stands in the whole.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub context: Context,
    place: TreePath,
    /// The call, or failing that the term, by which this part of the process is known.
    pub label: Option<TermId>,
    /// The named component that has split into this part and others.
    parent: Option<ComponentId>,
}

#[derive(Default)]
pub struct ComponentTree {
    nodes: Vec<Subtree>,
    components: IndexSet<(TreePath, TermId)>,
    /// For each component, that of its first [`Site`].
    parents: Vec<Option<ComponentId>>,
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

/// Adds nodes to a tree, which takes evaluation.
pub struct TreeBuilder<'a> {
    tree: &'a mut ComponentTree,
    compiler: &'a mut Compiler,
}

impl ComponentTree {
    pub fn builder<'a>(&'a mut self, compiler: &'a mut Compiler) -> TreeBuilder<'a> {
        TreeBuilder { tree: self, compiler }
    }

    /// The changes made by building and advancing since this was last called.
    pub fn take_updates(&mut self) -> Vec<Update> {
        std::mem::take(&mut self.updates)
    }

    /// The term from which a component takes its name.
    pub fn label(&self, component: ComponentId) -> TermId {
        self.components[component.0 as usize].1
    }

    /// The named component from which a component has split off. That one is the older.
    pub fn parent(&self, component: ComponentId) -> Option<ComponentId> {
        self.parents[component.0 as usize]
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
    pub fn parts(&self, node: TreeId, moves: &Moves, index: u32) -> Vec<ComponentMove> {
        let (mut parts, mut pending) = (Vec::new(), vec![(node, index)]);
        while let Some((node, index)) = pending.pop() {
            match &self[node].shape {
                TreeShape::Leaf(leaf) => {
                    let (event, prefix) = (moves.get(index).event, prefix(moves, index));
                    parts.push(ComponentMove { node, component: leaf.component, index, event, prefix });
                }
                TreeShape::Operator(_, children) => {
                    let operands = moves.parts(index).iter().rev();
                    pending.extend(operands.map(|&(operand, part)| (children[operand as usize], part)));
                }
            }
        }
        parts
    }

    fn add(&mut self, term: TermId, site: Site, shape: TreeShape) -> TreeId {
        self.nodes.push(Subtree { term, site, shape });
        TreeId(self.nodes.len() as u32 - 1)
    }

    fn add_leaf(&mut self, term: TermId, site: Site, leaf: TreeLeaf) -> TreeId {
        self.updates.push(Update { component: leaf.component, initial: leaf.initial, state: Some(leaf.written) });
        self.add(term, site, TreeShape::Leaf(leaf))
    }

    fn place(&mut self, parent: TreePath, position: u32, active: usize) -> TreePath {
        if active == 1 { parent } else { TreePath(self.places.insert_full((parent, position)).0 as u32 + 1) }
    }

    /// Whether a head-normal term has a parallel operator or a compression in an active position.
    fn is_composite(&mut self, compiler: &Compiler, term: TermId) -> bool {
        let (operator, operands) = match compiler.evaluator.term(term) {
            Term::Operator(operator, operands) if !operator.is_parallel() => (operator, operands),
            other => return matches!(other, Term::Operator(..) | Term::Graph { .. }),
        };
        if let Some(&known) = self.composite.get(&term) {
            return known;
        }
        let active = &operands[..operator.active(operands.len())];
        let found = with_stack(|| active.iter().any(|&operand| self.is_composite(compiler, operand)));
        self.composite.insert(term, found);
        found
    }

    /// The operands of `node`'s term, with the active ones replaced.
    fn operands(&self, compiler: &Compiler, node: TreeId, children: &[TreeId]) -> Option<Operands> {
        let Term::Operator(_, operands) = compiler.evaluator.term(self[node].term) else { return None };
        let active = children.iter().map(|&child| self[child].term);
        Some(active.chain(operands[children.len()..].iter().copied()).collect())
    }

    /// The updates by which the leaves of a tree end.
    pub fn endings(&self, node: TreeId) -> impl Iterator<Item = Update> + use<> {
        let ending = |TreeLeaf { component, initial, .. }| Update { component, initial, state: None };
        self.leaves(node).into_iter().map(move |(_, leaf)| ending(leaf))
    }

    fn end_leaves(&mut self, node: TreeId) {
        self.updates.extend(self.endings(node));
    }
}

impl TreeBuilder<'_> {
    /// The tree of `start`, which is `subject` head-normal, perhaps inside operators that a check has put around it.
    pub fn root(&mut self, start: TermId, subject: TermId, context: Context) -> Result<TreeId> {
        let site = Site { context, place: TreePath::default(), label: None, parent: None };
        if self.compiler.head_normal_form(subject, context)? == start {
            return self.build(subject, site);
        }
        match self.compiler.evaluator.term(start) {
            Term::Operator(operator, operands) if operands.len() == 1 => {
                let (operator, operand) = (*operator, operands[0]);
                let context = self.compiler.operand_context(operator, context)?;
                let inner = with_stack(|| self.root(operand, subject, context))?;
                Ok(self.tree.add(start, site, TreeShape::Operator(operator, Rc::new([inner]))))
            }
            _ => self.build(start, site),
        }
    }

    /// The tree of `written`, to stand in for the leaf `node` under its name.
    pub fn open(&mut self, node: TreeId, written: TermId, context: Context) -> Result<TreeId> {
        self.build(written, Site { context, ..self.tree[node].site })
    }

    /// The tree after a move of `node`'s term.
    pub fn advance(&mut self, node: TreeId, choice: MoveTaken) -> Result<TreeId> {
        with_stack(|| self.advance_at(node, self.tree[node].site.place, choice))
    }

    /// The tree in which some leaves, named by their first nodes, have given way to other trees.
    pub fn graft(&mut self, node: TreeId, grafts: &HashMap<TreeId, TreeId>) -> TreeId {
        let (operator, children) = match self.tree[node].shape.clone() {
            TreeShape::Leaf(leaf) => return grafts.get(&leaf.initial).copied().unwrap_or(node),
            TreeShape::Operator(operator, children) => (operator, children),
        };
        let children: Trees = with_stack(|| children.iter().map(|&child| self.graft(child, grafts)).collect());
        let term = match self.tree.operands(self.compiler, node, &children) {
            Some(operands) => self.compiler.evaluator.intern(Term::Operator(operator, operands)),
            None => self.tree[node].term,
        };
        self.tree.add(term, self.tree[node].site, TreeShape::Operator(operator, children))
    }

    fn build(&mut self, written: TermId, site: Site) -> Result<TreeId> {
        let term = self.compiler.head_normal_form(written, site.context)?;
        let is_call = matches!(self.compiler.evaluator.term(written), Term::Call(_));
        let site = Site { label: site.label.or(is_named(self.compiler, written).then_some(written)), ..site };
        match self.compiler.evaluator.term(term).clone() {
            Term::Operator(..) if is_call && self.tree.is_composite(self.compiler, term) => {
                let body = self.compiler.evaluator.unfold(written)?;
                with_stack(|| self.build(body, site))
            }
            Term::Operator(operator, head_normal) if self.tree.is_composite(self.compiler, term) => {
                let children = with_stack(|| self.build_operands(written, operator, &head_normal, site))?;
                Ok(self.tree.add(term, site, TreeShape::Operator(operator, children)))
            }
            _ => {
                let label = site.label.unwrap_or_else(|| first_call(self.compiler, written));
                let component = ComponentId(self.tree.components.insert_full((site.place, label)).0 as u32);
                self.tree.parents.resize(self.tree.components.len(), site.parent);
                let site = Site { label: is_named(self.compiler, label).then_some(label), ..site };
                let initial = TreeId(self.tree.nodes.len() as u32);
                Ok(self.tree.add_leaf(term, site, TreeLeaf { component, initial, written }))
            }
        }
    }

    /// A tree for each active operand: as `written` has it, with its name, unless unfolding has rearranged them.
    fn build_operands(&mut self, written: TermId, operator: Operator, normal: &[TermId], site: Site) -> Result<Trees> {
        let operands: Operands = match self.compiler.evaluator.term(written) {
            Term::Operator(same, operands) if *same == operator && operands.len() == normal.len() => operands.clone(),
            _ => normal.iter().map(|&operand| self.compiler.call_of(operand).unwrap_or(operand)).collect(),
        };
        let (active, context) = (operator.active(normal.len()), self.compiler.operand_context(operator, site.context)?);
        let child = |position: usize| {
            let agrees = self.compiler.head_normal_form(operands[position], context)? == normal[position];
            let place = self.tree.place(site.place, position as u32, active);
            let site = Site { context, place, label: site.label.filter(|_| active == 1), ..site };
            self.build(if agrees { operands[position] } else { normal[position] }, site)
        };
        (0..active).map(child).collect()
    }

    /// `place` is where the node is now, which is nearer the root than where it began if an operator has gone.
    fn advance_at(&mut self, node: TreeId, place: TreePath, choice: MoveTaken) -> Result<TreeId> {
        let site = Site { place, ..self.tree[node].site };
        let (operator, old) = match self.tree[node].shape.clone() {
            TreeShape::Leaf(leaf) => return self.advance_leaf(node, leaf, site, choice),
            TreeShape::Operator(operator, children) => (operator, children),
        };
        let Derivation::Firing { then, .. } = choice.moves.get(choice.index).derivation else {
            unreachable!("an operator moves by firing")
        };
        let parts = choice.moves.parts(choice.index);
        let mut children = old.to_vec();
        for &(operand, index) in parts {
            let inner = if then == Then::Become(operand) { place } else { self.tree.place(place, operand, old.len()) };
            let child = &mut children[operand as usize];
            *child = with_stack(|| self.advance_at(*child, inner, MoveTaken { index, ..choice }))?;
        }
        match then {
            Then::Stay if children[..] == old[..] => Ok(node),
            Then::Stay => self.recompose(node, operator, children, site),
            Then::Become(survivor) => self.give_way(node, &children, survivor as usize, site),
            Then::Terminate => {
                let (ended, discarded): (Vec<_>, _) =
                    children.into_iter().partition(|&child| self.tree[child].term == TermId::TERMINATED);
                discarded.into_iter().for_each(|child| self.tree.end_leaves(child));
                Ok(self.tree.add(TermId::TERMINATED, site, TreeShape::Operator(operator, ended.into())))
            }
        }
    }

    fn advance_leaf(&mut self, node: TreeId, leaf: TreeLeaf, site: Site, choice: MoveTaken) -> Result<TreeId> {
        let term = self.compiler.target(choice.moves, choice.index, choice.amount, site.context)?;
        if term == self.tree[node].term {
            return Ok(node);
        }
        let written = written_target(self.compiler, choice.moves, choice.index).unwrap_or(term);
        let within_graph = matches!(self.compiler.evaluator.term(self.tree[node].term), Term::Graph { .. });
        if within_graph || !self.tree.is_composite(self.compiler, term) {
            return Ok(self.tree.add_leaf(term, site, TreeLeaf { written, ..leaf }));
        }
        self.tree.end_leaves(node);
        let parent = site.label.map(|_| leaf.component).or(site.parent);
        self.build(written, Site { parent, ..site })
    }

    /// Unfolding may drop the operator as idle, or merge two choices; the tree must follow.
    fn recompose(&mut self, node: TreeId, operator: Operator, children: Vec<TreeId>, site: Site) -> Result<TreeId> {
        let operands = self.tree.operands(self.compiler, node, &children).expect("a node that fires is an operator's");
        let term = self.compiler.compose(operator, operands.clone());
        if *self.compiler.evaluator.term(term) == Term::Operator(operator, operands) {
            return Ok(self.tree.add(term, site, TreeShape::Operator(operator, children.into())));
        }
        if let [only] = children[..] {
            return Ok(only);
        }
        children.into_iter().for_each(|child| self.tree.end_leaves(child));
        self.build(term, site)
    }

    /// The operator of `node` gives way to one of its operands.
    fn give_way(&mut self, node: TreeId, children: &[TreeId], survivor: usize, site: Site) -> Result<TreeId> {
        let discarded = children.iter().enumerate().filter(|&(position, _)| position != survivor);
        discarded.for_each(|(_, &child)| self.tree.end_leaves(child));
        if let Some(&child) = children.get(survivor) {
            return Ok(child);
        }
        let written =
            self.tree.operands(self.compiler, node, children).expect("a node that fires is an operator's")[survivor];
        self.build(written, Site { label: site.label.filter(|_| !is_named(self.compiler, written)), ..site })
    }
}

/// The call inside any hiding, renaming and compression around `term`, or else `term`.
fn first_call(compiler: &Compiler, term: TermId) -> TermId {
    let mut inner = term;
    loop {
        inner = match compiler.evaluator.term(inner) {
            _ if is_named(compiler, inner) => return inner,
            Term::Operator(_, operands) if operands.len() == 1 => operands[0],
            Term::Compress(_, operand) => *operand,
            Term::Graph { graph, .. } => compiler.graph(*graph).source,
            _ => return term,
        }
    }
}

/// The target of a move before it is head-normal, where the script spells it out.
pub fn written_target(compiler: &Compiler, moves: &Moves, mut index: u32) -> Option<TermId> {
    loop {
        let step = moves.get(index);
        let survivor = match step.derivation {
            _ if step.event == Event::TICK => return None,
            Derivation::Axiom { target, .. } => return Some(target),
            Derivation::Firing { then: Then::Become(survivor), .. } => survivor,
            _ => return None,
        };
        let Term::Operator(_, operands) = compiler.evaluator.term(step.source) else { return None };
        match moves.parts(index).iter().find(|(operand, _)| *operand == survivor) {
            Some(&(_, part)) => index = part,
            None => return Some(operands[survivor as usize]),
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
