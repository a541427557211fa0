//! Partial order reduction by stubborn sets (Valmari, "The state explosion problem", 1998).
//!
//! In each state, fields and rules form a graph. A field leads to each rule that could use it now. An
//! enabled rule leads to all its fields, and a disabled one to fields that keep it disabled. Nothing
//! outside a closed part of that graph can enable, disable or fail to commute with a rule inside it,
//! so following only its enabled rules keeps every deadlock reachable.
//!
//! To keep more than deadlocks, such a part is used only if all its enabled rules are τs that lie on no
//! loop of τs. That preserves every trace, refusal and divergence, and since no cycle then consists of
//! reduced states alone, the choice is a function of the state and needs no proviso on the search order.

use hashbrown::HashMap;

use super::Machine;
use super::layout::Width;
use super::network::{FieldId, LeafId};
use super::rules::{Part, PartId, Rule, Yield};
use super::successors::Successors;
use crate::event::Event;
use crate::lts;
use crate::process::with_stack;

/// What a reduced search must still be able to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preserve {
    Deadlocks,
    Behaviour,
}

pub struct Reduction {
    /// For each rule, whether it may be taken ahead of all others.
    eligible: Vec<bool>,
    /// For each rule, every field that it may read or write.
    fields: Vec<Vec<u32>>,
    /// The rules in which a leaf performs an event.
    movers: HashMap<(LeafId, Event), Vec<u32>>,
    /// For each field, the rules that use it in any other way.
    users: Vec<Vec<u32>>,
}

/// The graph of one state. Its nodes are the fields, and then the rules in `rules`.
#[derive(Default)]
pub struct Dependencies {
    rules: indexmap::IndexSet<u32, foldhash::fast::RandomState>,
    enabled: Vec<bool>,
    starts: Vec<usize>,
    targets: Vec<u32>,
}

impl Dependencies {
    fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.targets[self.starts[node as usize]..self.starts[node as usize + 1]].iter().copied()
    }
}

impl Machine {
    /// Prepares to reduce, or says why that cannot be done.
    /// `looping` are the rules that may lie on a loop of τs.
    pub fn reduction(&self, preserve: Preserve, looping: &[usize]) -> Result<Reduction, &'static str> {
        if self.network.root().height > 0 {
            return Err("it is not sound with priority or time");
        }
        if !self.is_complete() {
            return Err("some component is too large to be analysed in advance, or has a state that fails to evaluate");
        }
        let rules = &self.rules.rules;
        let mut eligible: Vec<bool> = rules
            .iter()
            .map(|rule| preserve == Preserve::Deadlocks || rule.yields == Yield::Transition(Event::TAU))
            .collect();
        if preserve == Preserve::Behaviour {
            looping.iter().for_each(|&rule| eligible[rule] = false);
        }
        if !eligible.contains(&true) {
            return Err("every transition is visible, or may lie on a loop of hidden events");
        }
        let users = vec![Vec::new(); self.network.fields.len()];
        let mut reduction = Reduction { eligible, fields: Vec::new(), movers: HashMap::new(), users };
        (0..).zip(rules).for_each(|(number, rule)| self.enrol(&mut reduction, number, rule));
        Ok(reduction)
    }

    fn enrol(&self, reduction: &mut Reduction, number: u32, rule: &Rule) {
        let (mut fields, mut used) = (Vec::new(), Vec::<FieldId>::new());
        let mut visit = |atom: &Part| match *atom {
            Part::Move(leaf, event) => {
                reduction.movers.entry((leaf, event)).or_default().push(number);
                fields.push(self.network[leaf].field.0);
                let starts = self.network[leaf].exits.iter().flat_map(|&(_, next)| self.network.start(next));
                used.extend(starts.map(|(field, _)| field));
            }
            Part::Is(field, _) => used.push(field),
            Part::Write(ref writes, _) => used.extend(writes.iter().map(|&(field, _)| field)),
            Part::All(_) | Part::Any(_) => {}
        };
        visit(&Part::Move(rule.leaf, rule.label));
        self.rules.visit_atoms(rule.rest, &mut visit);
        used.iter().for_each(|field| reduction.users[field.index()].push(number));
        fields.extend(used.iter().map(|field| field.0));
        reduction.fields.push(fields);
    }

    /// Appends the transitions of a smallest stubborn set, or all of them if no such set may be used.
    pub fn reduced_successors<W: Width>(
        &self,
        width: W,
        reduction: &Reduction,
        state: &[u64],
        graph: &mut Dependencies,
        out: &mut Successors,
    ) {
        self.link(reduction, state, graph);
        let Some(rules) = self.stubborn_rules(reduction, graph) else { return self.successors(width, state, out) };
        for rule in rules.into_iter().map(|rule| &self.rules.rules[rule as usize]) {
            for edge in self.network[rule.leaf].table.edges_by(self.leaf_state(rule.leaf, state), rule.label) {
                self.fire(width, rule, edge.target, state, state, out);
            }
        }
    }

    fn link(&self, reduction: &Reduction, state: &[u64], graph: &mut Dependencies) {
        let Dependencies { rules, enabled, starts, targets } = graph;
        rules.clear();
        enabled.clear();
        targets.clear();
        *starts = vec![0];
        let field_count = self.network.fields.len() as u32;
        for field in (0..field_count).map(FieldId) {
            let edges = self
                .network
                .leaf_of(field)
                .map(|leaf| (leaf, self.network[leaf].table.edges(self.leaf_state(leaf, state))));
            let movers = edges.iter().flat_map(|&(leaf, edges)| {
                edges.iter().filter_map(move |edge| reduction.movers.get(&(leaf, edge.event)))
            });
            let candidates = movers.flatten().chain(&reduction.users[field.index()]);
            targets.extend(candidates.map(|&rule| field_count + rules.insert_full(rule).0 as u32));
            starts.push(targets.len());
        }
        for &number in rules.iter() {
            let rule = &self.rules.rules[number as usize];
            let triggered = self.can_move(rule.leaf, rule.label, state);
            enabled.push(triggered && self.holds(rule.rest, state));
            match (triggered, enabled.last()) {
                (false, _) => targets.push(self.network[rule.leaf].field.0),
                (_, Some(true)) => targets.extend(&reduction.fields[number as usize]),
                _ => self.scapegoats(rule.rest, state, targets),
            }
            starts.push(targets.len());
        }
    }

    /// Adds some fields, one of which must change before `part`, which does not hold, can.
    fn scapegoats(&self, part: PartId, state: &[u64], fields: &mut Vec<u32>) {
        match &self.rules[part] {
            Part::Move(leaf, _) => fields.push(self.network[*leaf].field.0),
            Part::Is(field, _) => fields.push(field.0),
            Part::Write(..) => {}
            Part::All(parts) => {
                parts
                    .iter()
                    .find(|&&part| !self.holds(part, state))
                    .into_iter()
                    .for_each(|&part| self.scapegoats(part, state, fields));
            }
            Part::Any(parts) => with_stack(|| parts.iter().for_each(|&part| self.scapegoats(part, state, fields))),
        }
    }

    /// The enabled rules of the component with the fewest, among those that lead to no other enabled rule.
    fn stubborn_rules(&self, reduction: &Reduction, graph: &Dependencies) -> Option<Vec<u32>> {
        let count = graph.starts.len() - 1;
        let components = lts::components(count, |node| graph.successors(node));
        let enabled = || {
            let rules = graph.rules.iter().zip(&components[self.network.fields.len()..]).zip(&graph.enabled);
            rules.filter(|(_, enabled)| **enabled).map(|((&rule, &component), _)| (rule, component as usize))
        };
        let (mut sizes, mut usable, mut leads_on) = (vec![0u32; count], vec![true; count], vec![false; count]);
        for (rule, component) in enabled() {
            sizes[component] += 1;
            usable[component] &= reduction.eligible[rule as usize];
        }
        // Components are numbered so that edges lead only to lower ones.
        let mut nodes: Vec<u32> = (0..count as u32).collect();
        nodes.sort_unstable_by_key(|&node| components[node as usize]);
        for node in nodes {
            let own = components[node as usize] as usize;
            let mut others =
                graph.successors(node).map(|target| components[target as usize] as usize).filter(|&other| other != own);
            leads_on[own] |= others.any(|other| sizes[other] > 0 || leads_on[other]);
        }
        let best = (0..count).filter(|&at| sizes[at] > 0 && usable[at] && !leads_on[at]).min_by_key(|&at| sizes[at])?;
        Some(enabled().filter(|&(_, component)| component == best).map(|(rule, _)| rule).collect())
    }
}
