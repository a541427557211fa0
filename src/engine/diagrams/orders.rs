//! Orders of the variables that are worth trying.
//!
//! Diagrams stay small when the fields of each rule lie close together, and low. No one heuristic achieves that for
//! all networks, and no measure reliably tells which has, so the search tries several side by side.

use std::collections::VecDeque;

use itertools::Itertools;

use crate::compile::Expander;
use crate::error::Result;
use crate::model::{FieldId, Model, Purpose, RulePart};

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
    let (graph, work) = Hypergraph::new(model, &fields, expander)?;
    let (script, banded) = ((0..fields.len()).collect_vec(), graph.cuthill_mckee());
    let candidates = [graph.force(script.clone(), expander)?, graph.force(banded, expander)?, script];
    let both_ways = candidates.into_iter().flat_map(|order| [order.iter().rev().copied().collect_vec(), order]);
    let ranked = both_ways.unique().sorted_by_cached_key(|order| graph.spans(order) + graph.tops(order));
    let work = work + graph.edges.iter().map(Vec::len).sum::<usize>() * FORCE_ROUNDS / 4;
    Ok((ranked.map(|order| order.into_iter().map(|variable| fields[variable]).collect()).collect(), work as u64))
}

fn places(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &variable)| places[variable] = place);
    places
}

impl Hypergraph {
    fn new(model: &Model, fields: &[FieldId], expander: &mut Expander) -> Result<(Hypergraph, usize)> {
        let (mut edges, mut work) = (indexmap::IndexSet::new(), 0);
        for rule in &model.rules.rules {
            let mut touched = vec![model.network[rule.leaf].field];
            model.rules.visit_atoms(rule.rest, &mut |atom| match *atom {
                RulePart::Move(leaf, _) => touched.push(model.network[leaf].field),
                RulePart::Is(field, _) => touched.push(field),
                RulePart::Write(number) => touched.extend(model.rules.writes[number as usize].iter().map(|it| it.0)),
                RulePart::All(_) | RulePart::Any(_) => {}
            });
            work += touched.len();
            expander.spend(touched.len() / 16)?;
            let variables = touched.iter().filter_map(|field| fields.binary_search(field).ok());
            edges.insert(variables.sorted_unstable().dedup().collect_vec());
        }
        let edges = edges.into_iter().filter(|edge| edge.len() > 1).sorted_by_key(Vec::len).collect_vec();
        let mut incident = vec![Vec::new(); fields.len()];
        for (number, edge) in edges.iter().enumerate() {
            edge.iter().for_each(|&variable| incident[variable].push(number));
        }
        Ok((Hypergraph { edges, incident }, work))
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
