//! Decides which parts of a term become leaves, and which stay as structure above them.
//!
//! Any term can be a leaf, since a leaf is just stepped by the term semantics, on demand if need be.
//! So every decision here is about speed alone. Parallel operators, and whatever stands above a
//! large one, become structure, because a packed state steps far faster than a term.

use std::sync::Arc;

use hashbrown::HashMap;

use super::network::{FieldId, Leaf, LeafId, Network, Node, NodeId, NodeKind, Purpose};
use crate::eval::{Operands, Operator, Result, Term, TermId};
use crate::event::Event;
use crate::process::{Compressions, GraphBody, Reading, Semantics, Table, with_stack};

const MAX_EXITS: usize = 16;

/// Makes the tables of leaves. The zone engine has its own, whose states carry clocks.
pub trait LeafMaker {
    /// A table for `term`, expanded as far as `fuel` allows, except for the states to `leave`.
    fn table(
        &mut self,
        semantics: &mut Semantics,
        term: TermId,
        reading: Reading,
        fuel: Option<u64>,
        leave: &mut dyn FnMut(&Semantics, TermId) -> bool,
    ) -> Result<Arc<Table>>;

    /// Whether a small term with parallel parts may be made one leaf.
    fn merges_small_networks(&self) -> bool {
        true
    }
}

/// Minimised tables, shared between all the machines of a script.
struct SharedTables;

impl LeafMaker for SharedTables {
    fn table(
        &mut self,
        semantics: &mut Semantics,
        term: TermId,
        reading: Reading,
        fuel: Option<u64>,
        leave: &mut dyn FnMut(&Semantics, TermId) -> bool,
    ) -> Result<Arc<Table>> {
        if let Some(table) = semantics.shared_table(term, reading) {
            return Ok(table);
        }
        let mut table = Table::new(term, reading);
        table.look_ahead(semantics, fuel, leave)?;
        if table.is_closed() && fuel.is_some() && reading.compressions != Compressions::Chased {
            table.minimise(semantics)?;
        }
        let table = Arc::new(table);
        if table.unexpanded().next().is_none() {
            semantics.share_table(term, table.clone());
        }
        Ok(table)
    }
}

/// The network of a settled term.
pub fn build_network(semantics: &mut Semantics, term: TermId, reading: Reading) -> Result<Network> {
    build_network_with(semantics, term, reading, &mut SharedTables)
}

pub fn build_network_with(
    semantics: &mut Semantics,
    term: TermId,
    reading: Reading,
    maker: &mut dyn LeafMaker,
) -> Result<Network> {
    let network = Network { reading, nodes: Vec::new(), leaves: Vec::new(), fields: Vec::new() };
    let mut builder = Builder {
        fuel: semantics.thresholds.leaf_work,
        small: semantics.thresholds.small_network_work,
        semantics,
        maker,
        network,
        dormant_networks: 0,
        path: HashMap::new(),
        wide: HashMap::new(),
    };
    builder.node(term, Place { parent: None, reading, tail_from: 0, permanent: true, dormant: false })?;
    Ok(builder.network)
}

struct Builder<'a> {
    semantics: &'a mut Semantics,
    maker: &'a mut dyn LeafMaker,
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
struct Place {
    parent: Option<(NodeId, u32)>,
    reading: Reading,
    /// Ancestors numbered from here on have given way by the time that this place starts.
    tail_from: u32,
    /// Whether nothing above can stop this place or start it late.
    permanent: bool,
    dormant: bool,
}

enum Plan {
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

impl Builder<'_> {
    fn node(&mut self, term: TermId, place: Place) -> Result<NodeId> {
        self.semantics.spend(0)?;
        let plan = self.plan(term, place)?;
        self.add(term, plan, place)
    }

    fn plan(&mut self, term: TermId, place: Place) -> Result<Plan> {
        let wide = is_wide(self.semantics, &mut self.wide, term);
        self.dormant_networks += usize::from(wide && place.dormant);
        match self.path.get(&term) {
            Some(&ancestor) if ancestor.0 >= place.tail_from => return Ok(Plan::Restart(ancestor)),
            Some(_) => return self.whole(term, place, Some(self.small)).map(Plan::Leaf),
            None if place.dormant && self.dormant_networks > self.semantics.thresholds.late_networks && wide => {
                return self.whole(term, place, Some(self.small)).map(Plan::Leaf);
            }
            None => {}
        }
        match self.semantics.evaluator.term(term).clone() {
            Term::Graph { graph, .. } => {
                let explicit = matches!(self.semantics.graph(graph).body, GraphBody::Explicit(_));
                self.whole(term, place, if explicit { None } else { Some(0) }).map(Plan::Leaf)
            }
            // Rules are derived for events that may never be offered, and so must not meet this error.
            Term::Operator(Operator::Rename(relation), _) if self.semantics.evaluator.leads_outside(relation) => {
                self.whole(term, place, Some(self.small)).map(Plan::Leaf)
            }
            Term::Operator(operator, operands) if operator.is_switch() && wide => match self.small(term, place)? {
                Some(table) => Ok(Plan::Leaf(table)),
                None => Ok(Plan::Operator(operator, self.group_branches(operator, operands))),
            },
            Term::Operator(operator, operands) if wide || !(operator.is_switch() || operator.is_priority()) => {
                Ok(Plan::Operator(operator, operands))
            }
            _ => self.sequential(term, place),
        }
    }

    fn whole(&mut self, term: TermId, place: Place, fuel: Option<u64>) -> Result<Arc<Table>> {
        self.maker.table(self.semantics, term, place.reading, fuel, &mut |_, _| false)
    }

    fn small(&mut self, term: TermId, place: Place) -> Result<Option<Arc<Table>>> {
        if !self.maker.merges_small_networks() {
            return Ok(None);
        }
        Ok(Some(self.whole(term, place, Some(self.small))?).filter(|table| table.is_closed()))
    }

    /// Plans a term that is sequential now, but may go on to start networks.
    fn sequential(&mut self, term: TermId, place: Place) -> Result<Plan> {
        let (path, wide, mut exits) = (&self.path, &mut self.wide, Vec::new());
        let table =
            self.maker.table(self.semantics, term, place.reading, Some(self.fuel), &mut |semantics, state| {
                let restarts = path.get(&state).is_some_and(|ancestor| ancestor.0 >= place.tail_from);
                let leave = restarts || is_wide(semantics, wide, state);
                exits.extend(leave.then_some(state));
                leave
            })?;
        if !table.is_closed() {
            self.fuel = self.small.min(self.fuel).max(self.fuel / 2);
            return Ok(Plan::Leaf(table));
        }
        let exits: Vec<u32> =
            exits.iter().filter_map(|&exit| table.state(exit)).filter(|&exit| !table.is_expanded(exit)).collect();
        if exits.is_empty() {
            return Ok(Plan::Leaf(table));
        }
        if exits.len() > MAX_EXITS || self.dormant_networks + exits.len() > self.semantics.thresholds.late_networks {
            let whole = self.whole(term, place, Some(self.fuel))?;
            self.fuel = if whole.is_closed() { self.fuel } else { self.small.min(self.fuel).max(self.fuel / 2) };
            return Ok(Plan::Leaf(whole));
        }
        if let Some(whole) = self.small(term, place)? {
            return Ok(Plan::Leaf(whole));
        }
        Ok(Plan::Handover(table, exits))
    }

    /// Makes one operand of each run of sequential branches of a choice, so that they share a leaf.
    fn group_branches(&mut self, operator: Operator, operands: Operands) -> Operands {
        if !matches!(operator, Operator::ExternalChoice(..)) {
            return operands;
        }
        let marked: Vec<_> =
            operands.iter().map(|&term| (term, is_wide(self.semantics, &mut self.wide, term))).collect();
        let runs = marked.chunk_by(|left, right| !left.1 && !right.1);
        runs.map(|run| self.semantics.compose(operator, run.iter().map(|&(term, _)| term).collect())).collect()
    }

    fn add(&mut self, term: TermId, plan: Plan, place: Place) -> Result<NodeId> {
        let id = NodeId(self.network.nodes.len() as u32);
        let first_field = self.network.fields.len() as u32;
        let (kind, children, fields) = (NodeKind::Handover, Vec::new(), 0..0);
        self.network.nodes.push(Node { kind, term, parent: place.parent, children, fields, height: 0, fan_out: 0 });
        let shadowed = self.path.insert(term, id);
        let (kind, children) = with_stack(|| match plan {
            Plan::Leaf(table) => Ok((NodeKind::Leaf(self.add_leaf(id, term, table, place)), Vec::new())),
            Plan::Restart(ancestor) => Ok((NodeKind::Restart(ancestor), Vec::new())),
            Plan::Operator(operator, operands) => {
                self.add_operands(id, operator, &operands, place).map(|nodes| (NodeKind::Operator(operator), nodes))
            }
            Plan::Handover(table, exits) => {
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
        let fields = first_field..self.network.fields.len() as u32;
        self.network.nodes[id.index()] = Node { kind, term, parent: place.parent, children, fields, height, fan_out };
        Ok(id)
    }

    fn add_leaf(&mut self, node: NodeId, term: TermId, table: Arc<Table>, place: Place) -> LeafId {
        let id = LeafId(self.network.leaves.len() as u32);
        let field = FieldId(self.network.fields.len() as u32);
        let terminates = table.initial == 0 || table.all_edges().iter().any(|edge| edge.event == Event::TICK);
        let permanent = place.permanent && table.is_closed() && !terminates;
        self.network.fields.push(Purpose::Leaf(id));
        self.network.leaves.push(Leaf { node, field, term, table, exits: Vec::new(), permanent });
        id
    }

    fn add_operands(
        &mut self,
        id: NodeId,
        operator: Operator,
        operands: &[TermId],
        place: Place,
    ) -> Result<Vec<NodeId>> {
        if operator.is_switch() {
            self.network.fields.push(Purpose::Mode { operands: operands.len() as u32 });
        }
        let flags = self.semantics.flag_count(operator) as usize;
        self.network.fields.extend(std::iter::repeat_n(Purpose::Flag, flags));
        let reading = self.semantics.operand_reading(operator, place.reading)?;
        let permanent = place.permanent && !operator.is_switch();
        let mut children = Vec::new();
        for (position, &operand) in operands.iter().enumerate() {
            let dormant = position >= operator.active(operands.len());
            let tail_from = if dormant { place.tail_from } else { self.network.nodes.len() as u32 };
            let settled = self.semantics.settle(operand, reading)?;
            let parent = Some((id, position as u32));
            children.push(self.node(settled, Place { parent, reading, tail_from, permanent, dormant })?);
        }
        Ok(children)
    }

    fn add_handover(
        &mut self,
        id: NodeId,
        term: TermId,
        table: Arc<Table>,
        exits: &[u32],
        place: Place,
    ) -> Result<Vec<NodeId>> {
        let child = |position| Place { parent: Some((id, position)), permanent: false, dormant: true, ..place };
        let leaf = self.network.leaves.len();
        let mut children = vec![self.add(term, Plan::Leaf(table.clone()), child(0))?];
        for (position, &exit) in (1..).zip(exits) {
            let node = self.node(table.term(exit), child(position))?;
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
