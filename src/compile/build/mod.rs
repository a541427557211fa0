//! Decides which parts of a term become leaves, and which stay as structure above them.
//!
//! Any term can be a leaf, since a leaf is just stepped by the term semantics, on demand if need be.
//! So every decision here is about speed alone. Parallel operators, and whatever stands above a
//! large one, become structure, because a packed state steps far faster than a term.

mod restart;

use std::sync::Arc;

use hashbrown::HashMap;

use super::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::model::{FieldId, Leaf, LeafId, Network, Node, NodeId, NodeKind, Purpose, Table};
use crate::semantics::{GraphBody, Semantics};
use crate::stack::with_stack;
use crate::term::{Compressions, Context, Operands, Operator, Term, TermId};

const MAX_EXITS: usize = 16;
/// Adding a node costs about this many steps of the evaluator.
const NODE_FUEL: usize = 32;

/// Says whether a leaf stops at a term, and hands over to another node of the network.
pub(super) type IsExit<'a> = dyn FnMut(&Semantics, TermId) -> bool + 'a;

/// Makes the tables of leaves, with or without clocks.
pub(super) trait LeafMaker {
    /// Whether a small term with parallel parts may be made one leaf.
    const MERGES_SMALL_NETWORKS: bool;
    /// Whether a leaf that is an active operand of a switch may start that switch afresh.
    const RESTARTS_SWITCHES: bool;

    /// A table for `term`, expanded as far as `fuel` allows, except for its exits.
    fn table(
        &mut self,
        compiler: &mut Compiler,
        start: (TermId, Context),
        fuel: Option<u64>,
        is_exit: &mut IsExit,
    ) -> Result<Arc<Table>>;

    /// Whether a table that it has made does stop at a term which `is_exit` accepted.
    fn hands_over(&self, _: &Arc<Table>, _: TermId) -> bool {
        true
    }
}

/// Minimised tables, shared between all the models of a script.
pub(super) struct SharedTables;

impl LeafMaker for SharedTables {
    const MERGES_SMALL_NETWORKS: bool = true;
    const RESTARTS_SWITCHES: bool = true;

    fn table(
        &mut self,
        compiler: &mut Compiler,
        (term, context): (TermId, Context),
        fuel: Option<u64>,
        is_exit: &mut IsExit,
    ) -> Result<Arc<Table>> {
        if let Some(table) = compiler.tables.get(&(term, context)) {
            return Ok(table.clone());
        }
        let mut table = Table::new(term, context);
        if let &Term::Graph { graph, state: 0 } = compiler.evaluator.term(term)
            && let GraphBody::Whole(graph) = &compiler.graph(graph).body
        {
            table = super::rows::graph_table(graph, term, context)?;
        } else {
            compiler.add_rows(&mut table, fuel, is_exit)?;
        }
        if compiler.minimises_leaves
            && table.is_closed()
            && fuel.is_some()
            && context.compressions != Compressions::Chased
        {
            table.minimise(compiler.evaluator.limits())?;
        }
        let table = Arc::new(table);
        if table.unexpanded().next().is_none() {
            compiler.tables.insert((term, context), table.clone());
        }
        Ok(table)
    }
}

impl Compiler {
    /// The network of a head-normal term.
    pub(super) fn network(&mut self, term: TermId, context: Context, maker: &mut impl LeafMaker) -> Result<Network> {
        let network = Network { context, nodes: Vec::new(), leaves: Vec::new(), fields: Vec::new() };
        let (fuel, small, (path, wide)) =
            (self.thresholds.leaf_work, self.thresholds.small_network_work, Default::default());
        let mut builder =
            NetworkBuilder { compiler: self, maker, network, fuel, small, dormant_networks: 0, path, wide };
        builder.node(term, NodePlace { parent: None, context, tail_from: 0, permanent: true, dormant: false })?;
        Ok(builder.network)
    }
}

struct NetworkBuilder<'a, M> {
    compiler: &'a mut Compiler,
    maker: &'a mut M,
    network: Network,
    /// For expanding a sequential component in full. It halves each time that it proves too little, down to `small`,
    /// so that a thousand infinite components do not each use all of it.
    fuel: u64,
    small: u64,
    dormant_networks: usize,
    /// The ancestors of the node being built, by their terms.
    path: HashMap<TermId, NodeId>,
    wide: HashMap<TermId, bool>,
}

#[derive(Clone, Copy)]
struct NodePlace {
    parent: Option<(NodeId, u32)>,
    context: Context,
    /// Ancestors numbered from here on have given way by the time that this place starts.
    tail_from: u32,
    /// Whether nothing above can stop this place or start it late.
    permanent: bool,
    dormant: bool,
}

enum NodePlan {
    Leaf(Arc<Table>),
    Operator(Operator, Operands),
    Handover(Arc<Table>, Vec<u32>),
    Restart(NodeId),
}

/// Whether a term runs a parallel operator or a compressed graph now.
fn is_wide(semantics: &Semantics, known: &mut HashMap<TermId, bool>, term: TermId) -> bool {
    match semantics.evaluator.term(term) {
        Term::Operator(operator, _) if operator.is_parallel() => true,
        Term::Operator(operator, operands) => known.get(&term).copied().unwrap_or_else(|| {
            let active = &operands[..operator.active(operands.len())];
            let wide = with_stack(|| active.iter().any(|&operand| is_wide(semantics, known, operand)));
            known.insert(term, wide);
            wide
        }),
        other => matches!(other, Term::Graph { .. }),
    }
}

impl<M: LeafMaker> NetworkBuilder<'_, M> {
    fn node(&mut self, term: TermId, place: NodePlace) -> Result<NodeId> {
        self.compiler.spend(NODE_FUEL)?;
        let plan = self.plan(term, place)?;
        self.add(term, plan, place)
    }

    fn plan(&mut self, term: TermId, place: NodePlace) -> Result<NodePlan> {
        let wide = is_wide(self.compiler, &mut self.wide, term);
        self.dormant_networks += usize::from(wide && place.dormant);
        match self.path.get(&term) {
            Some(&ancestor) if self.can_restart(ancestor, place) => return Ok(NodePlan::Restart(ancestor)),
            Some(_) => return self.whole(term, place, Some(self.small)).map(NodePlan::Leaf),
            None if place.dormant && self.dormant_networks > self.compiler.thresholds.late_networks && wide => {
                return self.whole(term, place, Some(self.small)).map(NodePlan::Leaf);
            }
            None => {}
        }
        match self.compiler.evaluator.term(term).clone() {
            Term::Graph { graph, .. } => {
                let explicit = matches!(self.compiler.graph(graph).body, GraphBody::Whole(_));
                self.whole(term, place, if explicit { None } else { Some(0) }).map(NodePlan::Leaf)
            }
            // Rules are derived for events that may never be offered, and so must not meet this error.
            Term::Operator(Operator::Rename(relation), _) if self.compiler.evaluator.leads_outside(relation) => {
                self.whole(term, place, Some(self.small)).map(NodePlan::Leaf)
            }
            Term::Operator(operator, operands) if operator.is_switch() && wide => match self.small(term, place)? {
                Some(table) => Ok(NodePlan::Leaf(table)),
                None => Ok(NodePlan::Operator(operator, self.group_branches(operator, operands))),
            },
            Term::Operator(operator, operands) if wide || !(operator.is_switch() || operator.is_priority()) => {
                Ok(NodePlan::Operator(operator, operands))
            }
            _ => self.sequential(term, place),
        }
    }

    fn whole(&mut self, term: TermId, place: NodePlace, fuel: Option<u64>) -> Result<Arc<Table>> {
        self.maker.table(self.compiler, (term, place.context), fuel, &mut |_, _| false)
    }

    fn small(&mut self, term: TermId, place: NodePlace) -> Result<Option<Arc<Table>>> {
        if !M::MERGES_SMALL_NETWORKS {
            return Ok(None);
        }
        Ok(Some(self.whole(term, place, Some(self.small))?).filter(|table| table.is_closed()))
    }

    /// Plans a term that is sequential now, but may go on to start networks.
    fn sequential(&mut self, term: TermId, place: NodePlace) -> Result<NodePlan> {
        let (path, wide, mut exits) = (&self.path, &mut self.wide, Vec::new());
        let table =
            self.maker.table(self.compiler, (term, place.context), Some(self.fuel), &mut |compiler, state| {
                let restarts = path.get(&state).is_some_and(|ancestor| ancestor.0 >= place.tail_from);
                let stops = restarts || is_wide(compiler, wide, state);
                exits.extend(stops.then_some(state));
                stops
            })?;
        if !table.is_closed() {
            self.fuel = self.small.min(self.fuel).max(self.fuel / 2);
            return Ok(NodePlan::Leaf(table));
        }
        exits.retain(|&exit| self.maker.hands_over(&table, exit));
        let exits: Vec<u32> = exits.iter().filter_map(|&exit| table.state(exit)).collect();
        if exits.is_empty() {
            return Ok(NodePlan::Leaf(table));
        }
        if exits.len() > MAX_EXITS || self.dormant_networks + exits.len() > self.compiler.thresholds.late_networks {
            let whole = self.whole(term, place, Some(self.fuel))?;
            self.fuel = if whole.is_closed() { self.fuel } else { self.small.min(self.fuel).max(self.fuel / 2) };
            return Ok(NodePlan::Leaf(whole));
        }
        if let Some(whole) = self.small(term, place)? {
            return Ok(NodePlan::Leaf(whole));
        }
        Ok(NodePlan::Handover(table, exits))
    }

    /// Makes one operand of each run of sequential branches of a choice, so that they share a leaf.
    fn group_branches(&mut self, operator: Operator, operands: Operands) -> Operands {
        if !matches!(operator, Operator::ExternalChoice(..)) {
            return operands;
        }
        let marked: Vec<_> =
            operands.iter().map(|&term| (term, is_wide(self.compiler, &mut self.wide, term))).collect();
        let runs = marked.chunk_by(|left, right| !left.1 && !right.1);
        runs.map(|run| self.compiler.compose(operator, run.iter().map(|&(term, _)| term).collect())).collect()
    }

    fn add(&mut self, term: TermId, plan: NodePlan, place: NodePlace) -> Result<NodeId> {
        let id = NodeId(self.network.nodes.len() as u32);
        let first_field = self.network.fields.len() as u32;
        // Those beneath it look at what kind it is, before it is finished.
        let kind =
            if let NodePlan::Operator(operator, _) = plan { NodeKind::Operator(operator) } else { NodeKind::Handover };
        let (children, fields) = (Vec::new(), 0..0);
        self.network.nodes.push(Node {
            kind,
            term,
            parent: place.parent,
            children,
            active: 0,
            fields,
            height: 0,
            fan_out: 0,
        });
        let shadowed = self.path.insert(term, id);
        let (kind, children) = with_stack(|| match plan {
            NodePlan::Leaf(table) => Ok((NodeKind::Leaf(self.add_leaf(id, term, table, place)), Vec::new())),
            NodePlan::Restart(ancestor) => Ok((NodeKind::Restart(ancestor), Vec::new())),
            NodePlan::Operator(operator, operands) => {
                self.add_operands(id, operator, &operands, place).map(|nodes| (NodeKind::Operator(operator), nodes))
            }
            NodePlan::Handover(table, exits) => {
                self.add_handover(id, term, table, &exits, place).map(|nodes| (NodeKind::Handover, nodes))
            }
        })?;
        match shadowed {
            Some(ancestor) => self.path.insert(term, ancestor),
            None => self.path.remove(&term),
        };
        let most = |measure: fn(&Node) -> u32| children.iter().map(|&child| measure(&self.network[child])).max();
        let own_height = u32::from(matches!(kind, NodeKind::Operator(operator) if operator.is_priority()));
        let height = most(|node| node.height).unwrap_or(0) + own_height;
        let fan_out = match kind {
            NodeKind::Leaf(leaf) => fan_out(&self.network[leaf].table),
            _ => most(|node| node.fan_out).unwrap_or(0),
        };
        let active = if let NodeKind::Operator(operator) = kind { operator.active(children.len()) } else { 1 };
        let fields = first_field..self.network.fields.len() as u32;
        self.network.nodes[id.index()] =
            Node { kind, term, parent: place.parent, children, active, fields, height, fan_out };
        Ok(id)
    }

    fn add_leaf(&mut self, node: NodeId, term: TermId, table: Arc<Table>, place: NodePlace) -> LeafId {
        let id = LeafId(self.network.leaves.len() as u32);
        let field = FieldId(self.network.fields.len() as u32);
        let terminates = table.initial == 0 || table.initials().all_events().contains(&Event::TICK);
        let permanent = place.permanent && table.is_closed() && !terminates;
        self.network.fields.push(Purpose::Leaf(id));
        self.network.leaves.push(Leaf {
            node,
            field,
            term,
            table,
            exits: Vec::new(),
            restarts_switch: false,
            permanent,
        });
        id
    }

    fn add_operands(
        &mut self,
        id: NodeId,
        operator: Operator,
        operands: &[TermId],
        place: NodePlace,
    ) -> Result<Vec<NodeId>> {
        if operator.is_switch() {
            self.network.fields.push(Purpose::Mode { operands: operands.len() as u32 });
        }
        let flags = self.compiler.flag_count(operator) as usize;
        self.network.fields.extend(std::iter::repeat_n(Purpose::Flag, flags));
        let context = self.compiler.operand_context(operator, place.context)?;
        let permanent = place.permanent && !operator.is_switch();
        let mut children = Vec::new();
        for (position, &operand) in operands.iter().enumerate() {
            let dormant = position >= operator.active(operands.len());
            let tail_from = if dormant { place.tail_from } else { self.network.nodes.len() as u32 };
            let head_normal = self.compiler.head_normal_form(operand, context)?;
            let parent = Some((id, position as u32));
            children.push(self.node(head_normal, NodePlace { parent, context, tail_from, permanent, dormant })?);
        }
        Ok(children)
    }

    fn add_handover(
        &mut self,
        id: NodeId,
        term: TermId,
        table: Arc<Table>,
        exits: &[u32],
        place: NodePlace,
    ) -> Result<Vec<NodeId>> {
        let child = |position| NodePlace { parent: Some((id, position)), permanent: false, dormant: true, ..place };
        let (resolved_from, unresolved) = self.resolution(id, &table, place)?;
        let leaf = self.network.leaves.len();
        let mut children = vec![self.add(term, NodePlan::Leaf(table.clone()), child(0))?];
        for (position, &exit) in (1..).zip(exits) {
            let tail_from = if unresolved[exit as usize] { place.tail_from } else { resolved_from };
            let node = self.node(table.term(exit), NodePlace { tail_from, ..child(position) })?;
            if matches!(self.network[node].kind, NodeKind::Restart(ancestor) if self.has_switch_up_to(ancestor, place))
            {
                self.network.leaves[leaf].restarts_switch = true;
            }
            self.network.leaves[leaf].exits.push((exit, node));
            children.push(node);
        }
        Ok(children)
    }
}

/// The mean number of edges of an expanded state, in sixteenths.
fn fan_out(table: &Table) -> u32 {
    let expanded = table.state_count() - table.unexpanded().count() - 1;
    (table.all_edges().len() * 16).checked_div(expanded).map_or(u32::MAX, |mean| mean.min(u32::MAX as usize) as u32)
}
