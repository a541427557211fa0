//! Reads the states of leaves, and the nodes of a normal form, in one shape: a row that a symmetry must preserve.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::labels::{LabelId, LabelTable};
use super::obstacle::Attempted;
use crate::compile::{Expander, ModelSource};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::machine::Machine;
use crate::model::{Clock, FieldId, LeafId, Model, TimerSet, TimerSources};
use crate::property::{Monitor, Specification};

/// A process beside its monitor. Reading it may give it more rows and nodes.
pub struct MonitoredModel<'a, 'e, S> {
    pub expander: &'a mut Expander<'e>,
    pub source: &'a mut ModelSource,
    pub machine: &'a mut Machine,
    pub monitor: &'a mut Monitor<S>,
}

/// One value of one component. The components are the fields of the model, and then the monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalValue {
    pub component: u32,
    pub value: u32,
}

/// All that a state has besides its edges and acceptances.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Character {
    /// It fails to evaluate, so no reduced search may reach it.
    Failing,
    Terminated,
    /// The rules say what it starts.
    Exit,
    Plain,
    Divergent,
    Timed(Vec<Clock>, Box<[TimerSet]>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LabelledEdge {
    pub label: LabelId,
    /// Stands for what it asks of the leaf's timers, and does to them.
    pub timing: u32,
    pub target: u32,
}

pub struct LocalRow {
    character: u32,
    /// Ascending, as are the acceptances and each of them.
    pub edges: Vec<LabelledEdge>,
    pub acceptances: Vec<Vec<LabelId>>,
}

/// What outlasts a reading.
pub struct Vocabularies {
    pub labels: LabelTable,
    characters: IndexSet<Character, RandomState>,
    timings: IndexSet<Vec<(TimerSet, TimerSources, bool)>, RandomState>,
}

pub struct RowReader<'r, 'a, 'e, S> {
    pub system: &'r mut MonitoredModel<'a, 'e, S>,
    pub known: &'r mut Vocabularies,
    rows: HashMap<LocalValue, Arc<LocalRow>>,
}

impl LocalValue {
    pub fn with(self, value: u32) -> LocalValue {
        LocalValue { value, ..self }
    }
}

impl LocalRow {
    pub fn character(&self) -> u32 {
        self.character
    }

    pub fn fails(&self) -> bool {
        self.character == 0
    }
}

impl Default for Vocabularies {
    fn default() -> Self {
        let (characters, timings) = (IndexSet::from_iter([Character::Failing]), IndexSet::from_iter([Vec::new()]));
        Vocabularies { labels: LabelTable::default(), characters, timings }
    }
}

impl<S: Specification> MonitoredModel<'_, '_, S> {
    pub fn monitor_component(&self) -> u32 {
        self.machine.model.network.fields.len() as u32
    }

    /// The edges of its closed leaves, and its rules.
    pub fn size(&self) -> u64 {
        let Model { network, rules, .. } = &self.machine.model;
        let closed = network.leaves.iter().filter(|leaf| leaf.table.is_closed());
        (closed.map(|leaf| leaf.table.all_edges().len()).sum::<usize>() + rules.rules.len()) as u64
    }

    pub fn leaf(&self, component: u32) -> Option<LeafId> {
        (component < self.monitor_component()).then(|| self.machine.model.network.leaf_of(FieldId(component)))?
    }

    /// The first state of each leaf, and of the normal form if there is one. Only these components have rows.
    pub fn starts(&self) -> Vec<LocalValue> {
        let leaves = self.machine.model.network.leaves.iter();
        let node = matches!(self.monitor, Monitor::Refinement(..)).then_some((self.monitor_component(), 0));
        let starts = leaves.map(|leaf| (leaf.field.0, leaf.table.initial)).chain(node);
        starts.map(|(component, value)| LocalValue { component, value }).collect()
    }
}

impl<'r, 'a, 'e, S: Specification> RowReader<'r, 'a, 'e, S> {
    pub fn new(system: &'r mut MonitoredModel<'a, 'e, S>, known: &'r mut Vocabularies) -> Self {
        RowReader { system, known, rows: HashMap::new() }
    }

    /// Counts work against the ration, and heeds the limits.
    pub fn spend(&mut self, work: usize) -> Attempted<()> {
        Ok(self.system.expander.spend(work + 1)?)
    }

    /// It costs the work of going through the row once.
    pub fn row(&mut self, local: LocalValue) -> Attempted<Arc<LocalRow>> {
        let row = match self.rows.get(&local) {
            Some(row) => row.clone(),
            None => {
                let row = match self.read(local) {
                    Err(Error::Script(_) | Error::Imprecise { .. } | Error::Unsupported(_)) => {
                        self.bare(Character::Failing)
                    }
                    row => row?,
                };
                self.rows.entry(local).or_insert(Arc::new(row)).clone()
            }
        };
        self.spend(row.edges.len() + row.acceptances.iter().map(Vec::len).sum::<usize>()).map(|()| row)
    }

    fn bare(&mut self, character: Character) -> LocalRow {
        let character = self.known.characters.insert_full(character).0 as u32;
        LocalRow { character, edges: Vec::new(), acceptances: Vec::new() }
    }

    fn read(&mut self, local: LocalValue) -> Result<LocalRow> {
        let mut row = match self.system.leaf(local.component) {
            Some(_) if local.value == 0 => self.bare(Character::Terminated),
            Some(leaf) if self.system.machine.model.network[leaf].exit(local.value).is_some() => {
                self.bare(Character::Exit)
            }
            Some(leaf) => self.read_leaf(leaf, local.value)?,
            None => self.read_node(local.value)?,
        };
        row.edges.sort_unstable();
        row.acceptances.sort_unstable();
        Ok(row)
    }

    fn read_leaf(&mut self, leaf: LeafId, state: u32) -> Result<LocalRow> {
        let MonitoredModel { expander, source, machine, .. } = &mut *self.system;
        expander.list_row(source, machine, leaf, state)?;
        let clocks = machine.model.clocks.get(leaf.index()).map(|rows| &rows[state]);
        let mut edges = Vec::new();
        for &edge in machine.model.network[leaf].table.edges(state) {
            let ways = clocks.iter().flat_map(|row| row.variants(edge));
            let ways = ways.map(|way| (way.guard.clone(), way.sources.clone(), way.is_strict)).collect_vec();
            let timing = if ways.is_empty() { 0 } else { self.known.timings.insert_full(ways).0 as u32 };
            edges.push(LabelledEdge {
                label: self.known.labels.of(edge.event, expander)?,
                timing,
                target: edge.target,
            });
        }
        let character = clocks.map_or(Character::Plain, |row| Character::Timed(row.clocks.to_vec(), row.halts.clone()));
        Ok(LocalRow { edges, ..self.bare(character) })
    }

    fn read_node(&mut self, at: u32) -> Result<LocalRow> {
        let MonitoredModel { expander, monitor, .. } = &mut *self.system;
        monitor.prepare(expander, at)?;
        let (node, mut label) =
            (monitor.node(at).expect("it is prepared"), |event| self.known.labels.of(event, expander));
        let edges = node
            .edges
            .iter()
            .map(|edge| Ok(LabelledEdge { label: label(edge.event)?, timing: 0, target: edge.target }));
        let edges = edges.collect::<Result<_>>()?;
        let acceptance = |events: &Vec<Event>| {
            events.iter().map(|&event| label(event)).process_results(|all| all.sorted().collect())
        };
        let acceptances = node.acceptances.iter().map(acceptance).try_collect()?;
        let character = if node.divergent { Character::Divergent } else { Character::Plain };
        Ok(LocalRow { edges, acceptances, ..self.bare(character) })
    }
}
