//! The whole transition system of a process, and the questions that the models ask of it.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Undecided;
use super::context::Context;
use super::rules::{Label, Moves, Rules};
use super::syntax::{Operator, Process};

pub type States = BTreeSet<usize>;
pub type Offer = BTreeSet<Label>;

/// State 0 is the initial one.
#[derive(Clone)]
pub struct Graph {
    pub edges: Vec<Vec<(Label, usize)>>,
    pub has_timer: Vec<bool>,
    pub terminated: Option<usize>,
}

impl Graph {
    /// Maximal progress is applied in a timed process, where it is part of the meaning.
    pub fn explore(rules: &Rules, process: &Process, context: Context) -> Result<Graph, Undecided> {
        Graph::explore_with(rules, process, context, |moves| {
            if moves.iter().any(|(label, _)| label.is_urgent()) {
                moves.retain(|(label, _)| *label != Label::Time);
            }
        })
    }

    /// The graph of a part of a process, in which time passes whatever else it could do.
    pub fn explore_alone(rules: &Rules, process: &Process) -> Result<Graph, Undecided> {
        Graph::explore_with(rules, process, Context::default(), |_| {})
    }

    fn explore_with(
        rules: &Rules,
        process: &Process,
        context: Context,
        prune: impl Fn(&mut Moves),
    ) -> Result<Graph, Undecided> {
        let mut numbers = HashMap::from_iter([(process.clone(), 0)]);
        let mut states = vec![process.clone()];
        let mut graph = Graph { edges: Vec::new(), has_timer: Vec::new(), terminated: None };
        while let Some(state) = states.get(graph.edges.len()) {
            let mut moves = rules.moves(state, context)?;
            prune(&mut moves);
            graph.has_timer.push(rules.timed && rules.has_timer(state, context)?);
            let mut number = |next: &Process| {
                states.push(next.clone());
                states.len() - 1
            };
            let edge = |(label, next)| (label, *numbers.entry(next).or_insert_with_key(&mut number));
            graph.edges.push(moves.into_iter().map(edge).collect());
        }
        graph.terminated = numbers.get(&Operator::Terminated.of([])).copied();
        Ok(graph)
    }

    pub fn relabelled(&self, from: Label, to: Label) -> Graph {
        let mut graph = self.clone();
        graph.edges.iter_mut().flatten().filter(|(label, _)| *label == from).for_each(|(label, _)| *label = to);
        graph
    }

    /// Keeps only the edges for which `keep` holds, given their source. Some states may become unreachable.
    pub fn restricted(&self, keep: impl Fn(usize, Label) -> bool) -> Graph {
        let mut graph = self.clone();
        graph.edges.iter_mut().enumerate().for_each(|(state, edges)| edges.retain(|&(label, _)| keep(state, label)));
        graph
    }

    pub fn can(&self, state: usize, wanted: impl Fn(Label) -> bool) -> bool {
        self.edges[state].iter().any(|&(label, _)| wanted(label))
    }

    pub fn is_stable(&self, state: usize) -> bool {
        !self.can(state, |label| label == Label::Tau)
    }

    /// The events of `state`, ✓ included.
    pub fn offer(&self, state: usize) -> Offer {
        self.edges[state]
            .iter()
            .map(|&(label, _)| label)
            .filter(|label| !matches!(label, Label::Tau | Label::Time))
            .collect()
    }

    pub fn reachable(&self, from: impl IntoIterator<Item = usize>, by: impl Fn(Label) -> bool) -> States {
        let mut reached = States::new();
        let mut pending: Vec<usize> = from.into_iter().collect();
        while let Some(state) = pending.pop() {
            if reached.insert(state) {
                pending.extend(self.edges[state].iter().filter(|&&(label, _)| by(label)).map(|&(_, next)| next));
            }
        }
        reached
    }

    pub fn states(&self) -> States {
        self.reachable([0], |_| true)
    }

    pub fn initial(&self) -> States {
        self.reachable([0], |label| label == Label::Tau)
    }

    /// The states that follow `label` and then any τs.
    pub fn after(&self, states: &States, label: Label) -> States {
        let edges = states.iter().flat_map(|&state| &self.edges[state]);
        self.reachable(edges.filter(|edge| edge.0 == label).map(|edge| edge.1), |label| label == Label::Tau)
    }

    /// The states from which an endless run has only labels that are `allowed`, and endlessly many that are `needed`.
    pub fn endless(&self, allowed: impl Fn(Label) -> bool, needed: impl Fn(Label) -> bool) -> States {
        let mut endless: States = (0..self.edges.len()).collect();
        loop {
            let goes_on =
                |state: usize| self.edges[state].iter().any(|(label, next)| needed(*label) && endless.contains(next));
            let kept = self.leading_to(goes_on, &allowed);
            if kept == endless {
                return endless;
            }
            endless = kept;
        }
    }

    /// The states that can reach a `goal`.
    pub fn leading_to(&self, goal: impl Fn(usize) -> bool, by: impl Fn(Label) -> bool) -> States {
        let mut reversed = Graph { edges: vec![Vec::new(); self.edges.len()], has_timer: Vec::new(), terminated: None };
        for (state, edges) in self.edges.iter().enumerate() {
            edges.iter().for_each(|&(label, next)| reversed.edges[next].push((label, state)));
        }
        reversed.reachable((0..self.edges.len()).filter(|&state| goal(state)), by)
    }

    /// Whether its traces lead to few different sets of states.
    pub fn has_small_normal_form(&self) -> bool {
        let successors = |states: &States| {
            let labels: Offer = states.iter().flat_map(|&state| &self.edges[state]).map(|edge| edge.0).collect();
            Some(
                labels
                    .into_iter()
                    .filter(|&label| label != Label::Tau)
                    .map(|label| self.after(states, label))
                    .collect(),
            )
        };
        always(self.initial(), successors).is_ok()
    }

    pub fn divergent(&self) -> States {
        self.endless(|label| label == Label::Tau, |label| label == Label::Tau)
    }

    /// The states with a run of τs and endlessly many delays, in which `quiet` holds of the offer whenever time passes.
    pub fn idle_for_ever(&self, quiet: impl Fn(&Offer) -> bool) -> States {
        let graph = self.restricted(|state, label| label != Label::Time || quiet(&self.offer(state)));
        graph.endless(|label| matches!(label, Label::Tau | Label::Time), |label| label == Label::Time)
    }
}

/// Whether `step` accepts every node that it leads to from `start`. It gives a node's successors, or `None` to object.
pub fn always<N: Ord + Clone>(start: N, mut step: impl FnMut(&N) -> Option<Vec<N>>) -> Result<bool, Undecided> {
    const MOST_NODES: usize = 1500;
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        if seen.len() > MOST_NODES {
            return Err(Undecided::Unfit);
        }
        if seen.insert(node.clone()) {
            let Some(successors) = step(&node) else { return Ok(false) };
            pending.extend(successors);
        }
    }
    Ok(true)
}
