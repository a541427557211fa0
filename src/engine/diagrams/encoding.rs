//! A model's rules as relations, for one order of its variables.

use hashbrown::HashMap;
use itertools::Itertools;

use super::product::{DiagramVariable, SymbolicProduct};
use super::relations::{LevelAction, Relation, RelationTable};
use super::sets::Valuation;
use crate::event::Event;
use crate::model::{FieldId, LeafId, PartId, Purpose, Rule, RulePart, Table, Yield};
use crate::stack::with_stack;

/// The monitor is at the bottom, where it sees only transitions that have passed all their other tests.
pub const MONITOR_LEVEL: u32 = 1;

/// A relation with the first and the last field that it may write.
#[derive(Clone, Copy)]
struct EncodedPart {
    relation: Relation,
    written: Option<(FieldId, FieldId)>,
}

pub struct RuleEncoding {
    pub relations: RelationTable,
    /// By field. A flag has none, since it stands for the states in which one of its probes is enabled.
    levels: Vec<Option<u32>>,
    /// For each closed leaf that has been met, one event for all those with the same edges. Rules then share more.
    representatives: HashMap<LeafId, HashMap<Event, Event>>,
    encoded: EncodedRules,
}

/// What has to be made afresh when a flag gains a probe.
#[derive(Default)]
struct EncodedRules {
    parts: HashMap<PartId, EncodedPart>,
    probes: HashMap<FieldId, Vec<usize>>,
    flags: HashMap<FieldId, Relation>,
    is_unobserved: HashMap<Event, bool>,
    /// For each rule that gives a transition, its relation without the monitor and with it.
    rules: Vec<(Relation, Relation)>,
    /// The union of the rules that are fired at each level.
    by_level: Vec<Relation>,
}

impl RuleEncoding {
    /// `order` has the fields from the bottom up.
    pub fn new(product: &SymbolicProduct, order: &[FieldId]) -> RuleEncoding {
        let network = &product.model().network;
        let (mut levels, mut variables) = (vec![None; network.fields.len()], vec![DiagramVariable::Monitor; 2]);
        for &field in order {
            levels[field.index()] = Some(variables.len() as u32);
            variables.push(network.leaf_of(field).map_or(DiagramVariable::Mode(field), DiagramVariable::Leaf));
        }
        let (representatives, encoded) = Default::default();
        RuleEncoding { relations: RelationTable::new(variables), levels, representatives, encoded }
    }

    #[inline]
    pub fn variable(&self, level: u32) -> DiagramVariable {
        self.relations.variables[level as usize]
    }

    pub fn level_of(&self, product: &SymbolicProduct, variable: DiagramVariable) -> u32 {
        product.field(variable).and_then(|field| self.levels[field.index()]).unwrap_or(MONITOR_LEVEL)
    }

    pub fn initial(&self, product: &SymbolicProduct) -> Valuation {
        let fields = product.model().initial();
        let value = |&variable| product.field(variable).map_or(1, |field| fields[field.index()]);
        self.relations.variables.iter().map(value).collect()
    }

    /// The rules that saturation fires at a level.
    #[inline]
    pub fn rules_at(&mut self, product: &SymbolicProduct, level: u32) -> Relation {
        self.catch_up(product);
        self.encoded.by_level.get(level as usize).copied().unwrap_or(Relation::NEVER)
    }

    /// The transitions of the product.
    pub fn transitions(&mut self, product: &SymbolicProduct) -> Relation {
        self.catch_up(product);
        self.relations.any(self.encoded.by_level.iter().copied())
    }

    /// Those by some of the rules.
    pub fn transitions_by(&mut self, product: &SymbolicProduct, rules: &[usize]) -> Relation {
        self.catch_up(product);
        self.relations.any(rules.iter().map(|&rule| self.encoded.rules[rule].1))
    }

    /// For each event, the relations by which the process offers it, whatever the monitor makes of that.
    pub fn offers(&mut self, product: &SymbolicProduct) -> HashMap<Event, Vec<Relation>> {
        self.catch_up(product);
        let mut offers = HashMap::<_, Vec<_>>::new();
        for (rule, &(relation, _)) in product.model().rules.rules.iter().zip(&self.encoded.rules) {
            if let Yield::Transition(event) = rule.yields {
                offers.entry(event).or_default().push(relation);
            }
        }
        self.relations.work += self.encoded.rules.len();
        offers
    }

    #[inline]
    fn catch_up(&mut self, product: &SymbolicProduct) {
        if self.encoded.rules.len() < product.model().rules.rules.len() {
            self.encode_new_rules(product);
        }
    }

    fn encode_new_rules(&mut self, product: &SymbolicProduct) {
        let rules = &product.model().rules.rules;
        if rules[self.encoded.rules.len()..].iter().any(|rule| matches!(rule.yields, Yield::Flags(_))) {
            self.encoded = EncodedRules::default();
            for (number, rule) in rules.iter().enumerate() {
                let Yield::Flags(flags) = &rule.yields else { continue };
                flags.iter().for_each(|&flag| self.encoded.probes.entry(flag).or_default().push(number));
            }
        }
        let mut added = Vec::new();
        for rule in &rules[self.encoded.rules.len()..] {
            let Yield::Transition(event) = rule.yields else {
                self.encoded.rules.push((Relation::NEVER, Relation::NEVER));
                continue;
            };
            let alone = self.rule(product, rule);
            let observed = self.observed(product, alone, event);
            self.encoded.rules.push((alone, observed));
            added.push((self.firing_level(product, rule, observed), observed));
        }
        added.sort_unstable();
        self.encoded.by_level.resize(self.relations.variables.len(), Relation::NEVER);
        for group in added.chunk_by(|a, b| a.0 == b.0) {
            let union = &mut self.encoded.by_level[group[0].0 as usize];
            *union = self.relations.any(group.iter().map(|&(_, relation)| relation).chain([*union]));
        }
    }

    /// A row that is yet to be found may block a rule from any level. Such a rule must then wait until all of a state
    /// is ready, which is only known at the top.
    fn firing_level(&self, product: &SymbolicProduct, rule: &Rule, relation: Relation) -> u32 {
        let (model, mut may_be_blocked) = (product.model(), false);
        if model.network.root().height > 0 && !product.machine.is_complete() {
            model.rules.visit_atoms(rule.rest, &mut |atom| {
                may_be_blocked |= matches!(atom, RulePart::Is(field, _) if self.levels[field.index()].is_none());
            });
        }
        if may_be_blocked { self.relations.variables.len() as u32 - 1 } else { self.relations.level(relation) }
    }

    fn observed(&mut self, product: &SymbolicProduct, relation: Relation, event: Event) -> Relation {
        let is_unobserved = *self.encoded.is_unobserved.entry(event).or_insert_with(|| product.is_unobserved(event));
        if is_unobserved && !product.may_halt {
            return relation;
        }
        // A τ only asks that the monitor be live. With one event for all such rules, their results are shared.
        let event = if is_unobserved { Event::TAU } else { event };
        let monitor = self.relations.local(MONITOR_LEVEL, LevelAction::Perform(event));
        self.relations.both(relation, monitor)
    }

    fn rule(&mut self, product: &SymbolicProduct, rule: &Rule) -> Relation {
        let model = product.model();
        let mut parts = model.rules.conjuncts(&rule.rest).iter().map(|&part| self.part(product, part)).collect_vec();
        let place = if model.network[rule.leaf].moves_last(rule.label) { parts.len() } else { 0 };
        parts.insert(place, self.step(product, rule.leaf, rule.label));
        self.in_order(&parts).relation
    }

    fn part(&mut self, product: &SymbolicProduct, part: PartId) -> EncodedPart {
        if let Some(&known) = self.encoded.parts.get(&part) {
            return known;
        }
        let rules = &product.model().rules;
        let mut each = |parts: &[PartId]| with_stack(|| parts.iter().map(|&it| self.part(product, it)).collect_vec());
        let encoded = match rules[part] {
            RulePart::Move(leaf, event) => self.step(product, leaf, event),
            RulePart::Is(field, value) => EncodedPart { relation: self.test(product, field, value), written: None },
            RulePart::Write(number) => self.writes(&rules.writes[number as usize]),
            RulePart::All(ref parts) => {
                let parts = each(parts);
                self.in_order(&parts)
            }
            RulePart::Any(ref parts) => {
                let parts = each(parts);
                self.one_of(&parts)
            }
        };
        self.encoded.parts.insert(part, encoded);
        encoded
    }

    fn test(&mut self, product: &SymbolicProduct, field: FieldId, value: u32) -> Relation {
        if let Some(level) = self.levels[field.index()] {
            return self.relations.local(level, LevelAction::Is(value));
        }
        assert!(product.model().network.fields[field.index()] == Purpose::Flag && value == 0, "a flag only blocks");
        if !self.encoded.flags.contains_key(&field) {
            let probes = self.encoded.probes.get(&field).cloned().unwrap_or_default();
            let probes =
                probes.into_iter().map(|it| self.rule(product, &product.model().rules.rules[it])).collect_vec();
            self.encoded.flags.insert(field, self.relations.any(probes));
        }
        self.relations.unless(self.encoded.flags[&field], Relation::IDENTITY)
    }

    fn local(&mut self, field: FieldId, action: LevelAction) -> EncodedPart {
        let relation = self.levels[field.index()].map_or(Relation::IDENTITY, |it| self.relations.local(it, action));
        EncodedPart { relation, written: Some((field, field)) }
    }

    /// A leaf performs an event, by which it may stop and start others.
    fn step(&mut self, product: &SymbolicProduct, id: LeafId, event: Event) -> EncodedPart {
        let (network, leaf) = (&product.model().network, &product.model().network[id]);
        let known = self.representatives.entry(id).or_insert_with(|| {
            self.relations.work += leaf.table.all_edges().len();
            representatives(&leaf.table)
        });
        let event = known.get(&event).copied().unwrap_or(event);
        let mut ways = vec![self.local(leaf.field, LevelAction::Perform(event))];
        for &(exit, _) in &leaf.exits {
            let parts = [self.local(leaf.field, LevelAction::Exit(event, exit)), self.writes(&network.enter(id, exit))];
            ways.push(self.in_order(&parts));
        }
        self.one_of(&ways)
    }

    fn writes(&mut self, writes: &[(FieldId, u32)]) -> EncodedPart {
        let last = writes.iter().rev().unique_by(|(field, _)| field);
        let parts = last.map(|&(field, value)| self.local(field, LevelAction::Write(value))).collect_vec();
        self.in_order(&parts)
    }

    fn one_of(&mut self, parts: &[EncodedPart]) -> EncodedPart {
        EncodedPart { relation: self.relations.any(parts.iter().map(|part| part.relation)), written: hull(parts) }
    }

    /// All of `parts`, of which a later one overrides the writes of an earlier.
    fn in_order(&mut self, parts: &[EncodedPart]) -> EncodedPart {
        let spans = parts.iter().filter_map(|part| part.written).sorted_unstable();
        let relation = if spans.tuple_windows().all(|((_, last), (first, _))| last < first) {
            self.relations.all(parts.iter().map(|part| part.relation).collect())
        } else {
            let (first, second) = parts.split_at(parts.len() / 2);
            let (first, second) = (self.in_order(first), self.in_order(second));
            self.relations.both(first.relation, second.relation)
        };
        EncodedPart { relation, written: hull(parts) }
    }
}

fn hull(parts: &[EncodedPart]) -> Option<(FieldId, FieldId)> {
    parts.iter().filter_map(|part| part.written).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// For each event of a closed table, the least that has just the same edges.
fn representatives(table: &Table) -> HashMap<Event, Event> {
    let states = 0..if table.is_closed() { table.state_count() as u32 } else { 0 };
    let edges = states.flat_map(|state| table.edges(state).iter().map(move |edge| (edge.event, state, edge.target)));
    let (edges, mut by_edges) = (edges.sorted_unstable().collect_vec(), HashMap::new());
    let represent = |edges: &[(Event, u32, u32)]| {
        let steps = edges.iter().map(|&(_, state, target)| (state, target)).collect_vec();
        (edges[0].0, *by_edges.entry(steps).or_insert(edges[0].0))
    };
    edges.chunk_by(|a, b| a.0 == b.0).map(represent).collect()
}
