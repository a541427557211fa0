//! Orders of the variables that are worth trying.
//!
//! Diagrams stay small when the fields of each rule lie close together, and low. No one heuristic achieves that for
//! all networks, and no measure reliably tells which has, so the search tries several side by side.

use std::collections::{LinkedList, VecDeque};

use hashbrown::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::compile::Expander;
use crate::error::Result;
use crate::model::{FieldId, LeafId, Model, Purpose, RulePart};

const FORCE_ROUNDS: usize = 24;

/// Variables by their place in the script, from the bottom up.
type VariableOrder = Vec<usize>;

/// Which variables the rules touch together.
struct Hypergraph {
    edges: Vec<Vec<usize>>,
    /// For each variable, the edges that hold it, smallest first.
    incident: Vec<Vec<usize>>,
}

/// Orders of all fields but the flags, from the bottom up and the most promising first, with the work of finding them.
pub fn orders(model: &Model, expander: &mut Expander) -> Result<(Vec<Vec<FieldId>>, u64)> {
    let purposes = (0..).map(FieldId).zip(&model.network.fields);
    let fields = purposes.filter(|(_, purpose)| **purpose != Purpose::Flag).map(|(field, _)| field).collect_vec();
    let ([graph, changes], work) = hypergraphs(model, &fields, expander)?;
    let (script, banded) = ((0..fields.len()).collect_vec(), graph.cuthill_mckee());
    let forced = [graph.force(script.clone(), expander)?, graph.force(banded, expander)?];
    let candidates = forced.into_iter().chain([script, changes.single_linkage()]);
    let both_ways = candidates.flat_map(|order| [order.iter().rev().copied().collect_vec(), order]);
    let ranked = both_ways.unique().sorted_by_cached_key(|order| graph.spans(order) + graph.tops(order));
    let work = work + graph.edges.iter().map(Vec::len).sum::<usize>() * FORCE_ROUNDS / 4;
    Ok((ranked.map(|order| order.into_iter().map(|variable| fields[variable]).collect()).collect(), work as u64))
}

/// That of the fields which each rule touches, and that of those which it may change. The second shows which
/// components move together, where the first is crowded with those that only let others pass.
fn hypergraphs(model: &Model, fields: &[FieldId], expander: &mut Expander) -> Result<([Hypergraph; 2], usize)> {
    let (network, mut edges, mut work) = (&model.network, [IndexSet::new(), IndexSet::new()], 0);
    let mut changing = HashSet::new();
    for (leaf, table) in network.leaf_ids().map(|leaf| (leaf, &network[leaf].table)) {
        for state in 0..table.state_count() as u32 {
            changing
                .extend(table.edges(state).iter().filter(|edge| edge.target != state).map(|edge| (leaf, edge.event)));
        }
        work += table.all_edges().len() / 4;
    }
    let step = |leaf: LeafId, event| (network[leaf].field, changing.contains(&(leaf, event)));
    for rule in &model.rules.rules {
        let mut touched = vec![step(rule.leaf, rule.label)];
        model.rules.visit_atoms(rule.rest, &mut |atom| match *atom {
            RulePart::Move(leaf, event) => touched.push(step(leaf, event)),
            RulePart::Is(field, _) => touched.push((field, false)),
            RulePart::Write(at) => touched.extend(model.rules.writes[at as usize].iter().map(|it| (it.0, true))),
            RulePart::All(_) | RulePart::Any(_) => {}
        });
        work += touched.len();
        expander.spend(touched.len() / 16)?;
        for (edges, takes_all) in edges.iter_mut().zip([true, false]) {
            let taken = touched.iter().filter(|&&(_, is_changed)| takes_all || is_changed);
            let variables = taken.filter_map(|(field, _)| fields.binary_search(field).ok());
            edges.insert(variables.sorted_unstable().dedup().collect_vec());
        }
    }
    Ok((edges.map(|edges| Hypergraph::new(fields.len(), edges)), work))
}

fn places(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &variable)| places[variable] = place);
    places
}

impl Hypergraph {
    fn new(variables: usize, edges: IndexSet<Vec<usize>>) -> Hypergraph {
        let edges = edges.into_iter().filter(|edge| edge.len() > 1).sorted_by_key(Vec::len).collect_vec();
        let mut incident = vec![Vec::new(); variables];
        for (number, edge) in edges.iter().enumerate() {
            edge.iter().for_each(|&variable| incident[variable].push(number));
        }
        Hypergraph { edges, incident }
    }

    /// The lowest and the highest place of each edge.
    fn extents(&self, order: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        let places = places(order);
        self.edges.iter().filter_map(move |edge| edge.iter().map(|&it| places[it]).minmax().into_option())
    }

    fn spans(&self, order: &[usize]) -> usize {
        self.extents(order).map(|(bottom, top)| top - bottom).sum()
    }

    fn tops(&self, order: &[usize]) -> usize {
        self.extents(order).map(|(_, top)| top).sum()
    }

    /// Moves each variable to the mean of the centres of its edges, again and again, and gives the order with the least
    /// spans (Aloul, Markov and Sakallah, "FORCE", 2003). It is good at local repairs, and slow to untangle a long ring.
    fn force(&self, mut order: VariableOrder, expander: &mut Expander) -> Result<VariableOrder> {
        let mut best = (self.spans(&order), order.clone());
        for _ in 0..FORCE_ROUNDS {
            expander.spend(0)?;
            let places = places(&order);
            let centre = |edge: &Vec<usize>| edge.iter().map(|&it| places[it] as f64).sum::<f64>() / edge.len() as f64;
            let centres = self.edges.iter().map(centre).collect_vec();
            let pull = |(edges, &place): (&Vec<usize>, &usize)| match edges.len() {
                0 => place as f64,
                count => edges.iter().map(|&edge| centres[edge]).sum::<f64>() / count as f64,
            };
            let pulls = self.incident.iter().zip(&places).map(pull).collect_vec();
            if order.is_sorted_by_key(|&variable| pulls[variable]) {
                break;
            }
            order.sort_by(|&a, &b| pulls[a].total_cmp(&pulls[b]));
            best = best.min((self.spans(&order), order.clone()));
        }
        Ok(best.1)
    }

    /// Joins the variables of each edge into one run, the smallest edges first. Runs that are joined keep the order of
    /// the script.
    fn single_linkage(&self) -> VariableOrder {
        let mut runs = (0..self.incident.len()).map(|variable| LinkedList::from([variable])).collect_vec();
        let mut joined_to = (0..self.incident.len()).collect_vec();
        let first_of_run = |joined_to: &mut [usize], mut variable: usize| {
            while joined_to[variable] != variable {
                joined_to[variable] = joined_to[joined_to[variable]];
                variable = joined_to[variable];
            }
            variable
        };
        for edge in &self.edges {
            let firsts =
                edge.iter().map(|&it| first_of_run(&mut joined_to, it)).sorted_unstable().dedup().collect_vec();
            for &later in &firsts[1..] {
                let mut run = std::mem::take(&mut runs[later]);
                runs[firsts[0]].append(&mut run);
                joined_to[later] = firsts[0];
            }
        }
        runs.into_iter().flatten().collect()
    }

    /// Each connected part breadth first, from a variable at its far end (Cuthill and McKee, 1969).
    fn cuthill_mckee(&self) -> VariableOrder {
        let unseen = || (vec![false; self.incident.len()], vec![false; self.edges.len()]);
        let (mut explored, mut placed, mut order) = (unseen(), unseen(), Vec::new());
        for variable in 0..self.incident.len() {
            if let Some(&far) = self.breadth_first(variable, &mut explored).last() {
                order.extend(self.breadth_first(far, &mut placed));
            }
        }
        order
    }

    /// An edge that holds most variables, as a clock's does, says nothing of which are near each other.
    fn breadth_first(&self, start: usize, (variables, edges): &mut (Vec<bool>, Vec<bool>)) -> Vec<usize> {
        let is_new = |seen: &mut bool| !std::mem::replace(seen, true);
        let is_local = |edge: usize| self.edges[edge].len() <= (self.incident.len() / 2).max(2);
        let (mut order, mut queue) = (Vec::new(), VecDeque::from_iter(is_new(&mut variables[start]).then_some(start)));
        while let Some(variable) = queue.pop_front() {
            order.push(variable);
            for &edge in self.incident[variable].iter().filter(|&&edge| is_local(edge) && is_new(&mut edges[edge])) {
                let neighbours = self.edges[edge].iter().copied().filter(|&other| is_new(&mut variables[other]));
                queue.extend(neighbours.sorted_by_key(|&other| self.incident[other].len()));
            }
        }
        order
    }
}
