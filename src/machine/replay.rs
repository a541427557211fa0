//! Replays a path of a machine on the term semantics.
//!
//! The machine only guides: it says which term should come next, and a step counts once the term
//! semantics has derived that very transition. If it cannot, the machine is wrong, and we say so.

use super::Machine;
use super::detail::Act;
use super::network::{LeafId, Network, NodeId, NodeKind};
use crate::eval::{Operands, Result, Term, TermId};
use crate::event::Event;
use crate::lts::Edge;
use crate::process::{Moves, Run, Semantics, with_stack};

pub struct Replay<'a> {
    machine: &'a Machine,
    state: Vec<u64>,
    /// The term of each running leaf. Its table's own term for the state may be another, bisimilar one.
    terms: Vec<TermId>,
    moves: Moves,
    pub run: Run,
}

impl<'a> Replay<'a> {
    pub fn new(machine: &'a Machine) -> Replay<'a> {
        let network = &machine.network;
        let terms = network.leaves.iter().map(|leaf| leaf.term).collect();
        let run = Run::new(network.root().term, network.reading);
        Replay { machine, state: machine.initial(), terms, moves: Moves::default(), run }
    }

    /// Takes a transition by `event` to `target`, in which the search's own fields are ignored.
    pub fn step(&mut self, semantics: &mut Semantics, event: Event, target: &[u64]) -> Result<()> {
        let mut target = target.to_vec();
        self.machine.layout.observer.set(&mut target, 0);
        self.machine.layout.settling.set(&mut target, 0);
        let moves = self.machine.detailed_moves(&self.state, |candidate| candidate == event)?;
        let chosen = moves.into_iter().find(|candidate| candidate.target == target);
        let acts = chosen.expect("the sieve and the triggers of a machine agree").acts;
        let (mut amount, mut movers) = (1, Vec::new());
        for act in acts {
            if let Act::Move(leaf, edge) = act {
                movers.push(self.terms[leaf.index()]);
                amount = self.move_leaf(semantics, leaf, edge)?.unwrap_or(amount);
            }
            self.machine
                .started(act)
                .into_iter()
                .for_each(|leaf| self.terms[leaf.index()] = self.machine.network[leaf].term);
        }
        self.state = target;
        let expected = self.machine.term_of(semantics, &self.state, &self.terms);
        let taken = semantics.extend_run(&mut self.run, &mut self.moves, (event, amount, expected), &movers)?;
        assert!(taken, "a transition of the machine is not one of the process");
        Ok(())
    }

    /// Goes round a loop of the machine until the term repeats too, and returns the step at which that loop starts.
    pub fn close_loop(&mut self, semantics: &mut Semantics, cycle: &[(Event, Vec<u64>)]) -> Result<usize> {
        let mut laps = hashbrown::HashMap::new();
        loop {
            if let Some(start) = laps.insert(self.run.end(), self.run.steps.len()) {
                return Ok(start);
            }
            cycle.iter().try_for_each(|(event, target)| self.step(semantics, *event, target))?;
        }
    }

    /// Moves a leaf's term along `edge`, and returns the delay that this chose, if it chose one.
    fn move_leaf(&mut self, semantics: &mut Semantics, leaf: LeafId, edge: Edge) -> Result<Option<i64>> {
        let table = &self.machine.network[leaf].table;
        semantics.moves(self.terms[leaf.index()], table.reading, &mut self.moves)?;
        for (index, _) in self.moves.iter().filter(|(_, step)| step.event == edge.event) {
            let choices = self.moves.choices(index);
            for amount in choices.clone().unwrap_or(1..=1) {
                let target = semantics.target(&self.moves, index, amount, table.reading)?;
                if table.state(target) == Some(edge.target) {
                    self.terms[leaf.index()] = target;
                    return Ok(choices.map(|_| amount));
                }
            }
        }
        panic!("an edge of a leaf is not a transition of its term")
    }
}

impl Machine {
    /// The term that `state` stands for, given the term of each running leaf.
    pub fn term_of(&self, semantics: &mut Semantics, state: &[u64], leaves: &[TermId]) -> TermId {
        self.subterm(semantics, Network::ROOT, state, leaves).unwrap_or(TermId::TERMINATED)
    }

    /// `None` if the node is not running.
    fn subterm(&self, semantics: &mut Semantics, id: NodeId, state: &[u64], leaves: &[TermId]) -> Option<TermId> {
        let node = &self.network[id];
        let below =
            |semantics: &mut Semantics, &child: &NodeId| with_stack(|| self.subterm(semantics, child, state, leaves));
        let operator = match node.kind {
            NodeKind::Leaf(leaf) => return (self.leaf_state(leaf, state) != 0).then(|| leaves[leaf.index()]),
            NodeKind::Restart(_) => return None,
            NodeKind::Handover => return node.children.iter().find_map(|child| below(semantics, child)),
            NodeKind::Operator(operator) => operator,
        };
        if operator.is_switch()
            && let Some(survivor) = self.layout[node.field(0)].get(state).checked_sub(1)
        {
            return below(semantics, &node.children[survivor as usize]);
        }
        let active = operator.active(node.children.len());
        let mut operands =
            node.children[..active].iter().map(|child| below(semantics, child)).collect::<Option<Operands>>()?;
        if active < node.children.len()
            && let Term::Operator(_, written) = semantics.evaluator.term(node.term)
        {
            operands.extend_from_slice(&written[active..]);
        }
        Some(semantics.compose(operator, operands))
    }
}
