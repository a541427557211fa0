//! Finds the enabled rules of a state a few hundred at a time, with no branch.
//!
//! A rule is flattened into cases that each test some fields and write constants. The state is cut
//! into chunks of about a byte, and each chunk has a table that gives, for its value, the set of cases
//! that it allows. The enabled cases are the intersection of a few table rows.

use std::collections::BTreeMap;
use std::convert::Infallible;

use hashbrown::HashMap;

use super::Machine;
use super::layout::Width;
use super::successors::{Stage, Successors};
use crate::event::Event;
use crate::model::{FieldId, LeafId, PartId, Rule, RulePart, Triggers, Ways, Writes, Yield};

const LANES: usize = 2;
/// One bit for each case of a group.
type Cases = [u64; LANES];
const GROUP: usize = LANES * 64;

const CHUNK_BITS: u32 = 8;
/// A rule that has more cases stays with the triggers.
const MAX_CASES_OF_RULE: usize = 512;
const MAX_TABLE_ROWS: usize = 1 << 19;
const MAX_CASES: usize = 1 << 15;
/// Visiting a state by triggers costs about as much as flattening this many choices.
const EFFORT_PER_STATE: usize = 2;
const LEAST_EFFORT: usize = 256;

pub(super) struct LookupTables {
    groups: Vec<CaseGroup>,
    rows: Vec<Cases>,
    events: Vec<Event>,
    /// For each case and each word, the bits to keep and the bits to set.
    patches: Vec<(u64, u64)>,
}

struct CaseGroup {
    all: Cases,
    lookups: Vec<Lookup>,
    /// Of probes: the sets of cases that raise the same flags, each with its first case.
    classes: Vec<(Cases, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lookup {
    word: u32,
    shift: u32,
    mask: u32,
    first_row: u32,
}

/// One way of satisfying one atom: a field has one of some values, and some writes are made.
#[derive(Clone, Default)]
struct AtomChoice {
    test: Option<(FieldId, Vec<u32>)>,
    writes: Writes,
}

struct Case {
    event: Event,
    choices: Vec<AtomChoice>,
}

impl Case {
    fn new(rule: &Rule, mut choices: Vec<AtomChoice>) -> Case {
        match &rule.yields {
            Yield::Transition(event) => Case { event: *event, choices },
            Yield::Flags(flags) => {
                choices.iter_mut().for_each(|choice| choice.writes.clear());
                choices.push(AtomChoice { test: None, writes: flags.iter().map(|&flag| (flag, 1)).collect() });
                Case { event: Event::TAU, choices }
            }
        }
    }
}

impl LookupTables {
    #[inline(always)]
    fn enabled<W: Width>(&self, width: W, group: &CaseGroup, state: &[u64]) -> Cases {
        let mut cases = group.all;
        for lookup in &group.lookups {
            let word = if width.words() == 1 { state[0] } else { state[lookup.word as usize] };
            let row = &self.rows[(lookup.first_row + ((word >> lookup.shift) as u32 & lookup.mask)) as usize];
            cases.iter_mut().zip(row).for_each(|(lane, allowed)| *lane &= allowed);
        }
        cases
    }

    #[inline(always)]
    fn patch<W: Width>(&self, width: W, case: usize) -> &[(u64, u64)] {
        &self.patches[case * width.words()..][..width.words()]
    }

    /// The lanes that are not empty are gathered first, so that one loop serves all and its end is mispredicted once.
    #[inline(always)]
    pub fn transitions<W: Width>(&self, width: W, flagged: &[u64], state: &[u64], out: &mut Successors) {
        if out.lanes.len() < self.groups.len() * LANES {
            out.lanes.resize(self.groups.len() * LANES, (0, 0));
        }
        let (lanes, mut count) = (&mut out.lanes[..], 0);
        for (number, group) in self.groups.iter().enumerate() {
            for (lane, bits) in self.enabled(width, group, flagged).into_iter().enumerate() {
                lanes[count] = (bits, number * GROUP + lane * 64);
                count += usize::from(bits != 0);
            }
        }
        let mut at = 0;
        while at < count {
            let (bits, first) = &mut lanes[at];
            let case = *first + bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            at += usize::from(*bits == 0);
            out.events.push(self.events[case]);
            out.targets.extend(state.iter().zip(self.patch(width, case)).map(|(word, (keep, set))| word & keep | set));
        }
    }

    /// The probes of one stage test no flag that they raise, so their order does not matter.
    #[inline(always)]
    pub fn raise_flags<W: Width>(&self, width: W, flagged: &mut [u64]) {
        for (number, group) in self.groups.iter().enumerate() {
            let enabled = self.enabled(width, group, flagged);
            for (alike, first) in &group.classes {
                let raised = u64::from(enabled.iter().zip(alike).any(|(enabled, alike)| enabled & alike != 0));
                let patch = self.patch(width, number * GROUP + first);
                flagged.iter_mut().zip(patch).for_each(|(word, (_, set))| *word |= set * raised);
            }
        }
    }
}

impl Machine {
    /// Builds lookup tables where they will be faster than triggers, once a search has so many `states` that this pays.
    /// An attempt gives up when it has cost as much as the search, and the next waits for many more states.
    pub fn tabulate(&mut self, states: u64) {
        if states < self.next_tabulation {
            return;
        }
        let (mut stages, rules) = (std::mem::take(&mut self.stages), &self.model.rules.rules);
        let mut untabulated =
            (0..).zip(stages.iter_mut().zip(&self.model.triggers)).filter(|(_, (stage, _))| stage.tables.is_none());
        let finished = untabulated.all(|(number, (stage, triggers))| {
            self.tabulate_stage(stage, triggers, (0..rules.len()).filter(|&rule| rules[rule].stage == number), states)
        });
        self.stages = stages;
        self.next_tabulation = if finished { u64::MAX } else { states.saturating_mul(4) };
    }

    /// Moves what it can of `rules` into lookup tables, if that will be faster. False if it gave up for the effort.
    pub(super) fn tabulate_stage(
        &self,
        stage: &mut Stage,
        triggers: &Triggers,
        rules: impl Iterator<Item = usize>,
        states: u64,
    ) -> bool {
        let effort = (states as usize).saturating_mul(EFFORT_PER_STATE).saturating_add(LEAST_EFFORT);
        let (mut cases, mut tabulated) = (Vec::new(), vec![false; self.model.rules.rules.len()]);
        let rows_per_rule = f64::from(self.thresholds.rows_per_rule);
        let mut saving = stage.leaders.len() as f64 * rows_per_rule / 2.0;
        let mut flattener = Flattener { machine: self, choices: HashMap::new(), effort: 0 };
        for number in rules {
            let rule = &self.model.rules.rules[number];
            if let Some(more) = flattener.cases(rule).filter(|more| cases.len() + more.len() <= MAX_CASES) {
                cases.extend(more);
                tabulated[number] = true;
                saving += flattener.trigger_rate(rule) * rows_per_rule;
            }
            if flattener.effort > effort {
                return false;
            }
        }
        let cost =
            |tables: &LookupTables| tables.groups.iter().map(|group| 2 + group.lookups.len()).sum::<usize>() as f64;
        stage.tables = self.lookup_tables(&cases).filter(|tables| cost(tables) <= saving);
        stage.leaders.retain(|&leaf| {
            if stage.tables.is_none() || !self.model.network[leaf].table.is_closed() {
                return true;
            }
            let rest = triggers.by_leaf[leaf.index()].filtered(|trigger| !tabulated[trigger.rule as usize]);
            !stage.untabulated[leaf.index()].insert(rest).is_empty()
        });
        true
    }

    fn lookup_tables(&self, cases: &[Case]) -> Option<LookupTables> {
        let mut tables = LookupTables { groups: Vec::new(), rows: Vec::new(), events: Vec::new(), patches: Vec::new() };
        for group in cases.chunks(GROUP) {
            let mut all = Cases::default();
            (0..group.len()).for_each(|case| all[case / 64] |= 1 << (case % 64));
            let lookups = self.group_tables(group, &mut all, &mut tables.rows);
            let mut classes = BTreeMap::<_, (Cases, usize)>::new();
            for (case, Case { choices, .. }) in group.iter().enumerate() {
                classes.entry(choices.last().map(|last| &last.writes)).or_insert((Cases::default(), case)).0
                    [case / 64] |= 1 << (case % 64);
            }
            tables.groups.push(CaseGroup { all, lookups, classes: classes.into_values().collect() });
            if tables.rows.len().max(cases.len() * self.layout.words) > MAX_TABLE_ROWS {
                return None;
            }
        }
        for case in cases {
            let writes: Writes = case.choices.iter().flat_map(|choice| choice.writes.iter().copied()).collect();
            let first = tables.patches.len();
            tables.patches.resize(first + self.layout.words, (!0, 0));
            self.layout
                .patch(&writes)
                .0
                .into_iter()
                .for_each(|(word, keep, set)| tables.patches[first + word] = (keep, set));
            tables.events.push(case.event);
        }
        Some(tables)
    }

    /// Makes the tables for one group of cases. A field of no bits has one value, so its tests go into `all`.
    fn group_tables(&self, group: &[Case], all: &mut Cases, rows: &mut Vec<Cases>) -> Vec<Lookup> {
        let mut by_field = BTreeMap::<_, Vec<Cases>>::new();
        for (case, Case { choices, .. }) in group.iter().enumerate() {
            for (id, values) in choices.iter().filter_map(|choice| choice.test.as_ref()) {
                let field = self.layout[*id];
                let table = match field.mask {
                    0 => std::slice::from_mut(all),
                    mask => by_field
                        .entry((field.word, field.shift, mask))
                        .or_insert_with(|| vec![[!0; LANES]; mask as usize + 1]),
                };
                for (value, allowed) in (field.bias..).zip(table) {
                    allowed[case / 64] &= !(u64::from(values.binary_search(&value).is_err()) << (case % 64));
                }
            }
        }
        let mut lookups = Vec::new();
        let fields: Vec<_> = by_field.into_iter().collect();
        let mut rest = &fields[..];
        while let [((word, shift, _), _), others @ ..] = rest {
            let span = |(_, at, mask): (u32, u32, u32)| at + mask.count_ones() - shift;
            let count =
                1 + others.iter().take_while(|(place, _)| place.0 == *word && span(*place) <= CHUNK_BITS).count();
            let mask = (1 << span(rest[count - 1].0)) - 1;
            lookups.push(Lookup { word: *word, shift: *shift, mask, first_row: rows.len() as u32 });
            rows.extend((0..=mask).map(|value| {
                let allowed =
                    rest[..count].iter().map(|((_, at, mask), table)| table[(value >> (at - shift) & mask) as usize]);
                allowed.fold([!0; LANES], |left: Cases, right| std::array::from_fn(|lane| left[lane] & right[lane]))
            }));
            rest = &rest[count..];
        }
        lookups
    }
}

struct Flattener<'a> {
    machine: &'a Machine,
    /// About how many choices have been made or copied.
    effort: usize,
    /// For each leaf seen, the choices for each of its events.
    choices: HashMap<LeafId, HashMap<Event, Vec<AtomChoice>>>,
}

impl Flattener<'_> {
    /// `None` if the rule cannot be tabulated.
    fn cases(&mut self, rule: &Rule) -> Option<Vec<Case>> {
        let (machine, rules) = (self.machine, &self.machine.model.rules);
        let mut tabulable = self.list_choices(rule.leaf);
        rules.visit_atoms(rule.rest, &mut |atom| {
            tabulable = tabulable
                && match *atom {
                    RulePart::Move(leaf, _) => self.list_choices(leaf),
                    RulePart::Is(field, _) => machine.layout[field].bits() <= machine.thresholds.tabulated_field_bits,
                    _ => true,
                };
        });
        if !tabulable {
            return None;
        }
        let moves = |leaf, event| self.choices[&leaf].get(&event).map_or(&[][..], Vec::as_slice);
        let options = |atom: &RulePart| {
            if let RulePart::Move(leaf, event) = *atom { 0..moves(leaf, event).len() as u32 } else { 0..1 }
        };
        let choice = |&(part, option): &(PartId, u32)| match rules[part] {
            RulePart::Move(leaf, event) => moves(leaf, event)[option as usize].clone(),
            RulePart::Is(field, value) => AtomChoice { test: Some((field, vec![value])), writes: Writes::new() },
            RulePart::Write(number) => AtomChoice { test: None, writes: rules.writes[number as usize].clone() },
            RulePart::All(_) | RulePart::Any(_) => unreachable!("not an atom"),
        };
        // Counting first spares the making of cases that would be thrown away.
        let (own, mut ways, mut count) = (moves(rule.leaf, rule.label), Ways::default(), 0);
        let counted = rules.for_each_way(rule.rest, &mut ways, &options, &mut |way| {
            (count, self.effort) = (count + own.len(), self.effort + way.len() * own.len().min(MAX_CASES_OF_RULE));
            if count <= MAX_CASES_OF_RULE { Ok(()) } else { Err(()) }
        });
        let mut cases = Vec::new();
        for first in counted.map(|()| own).ok()? {
            let Ok(()) = rules.for_each_way::<Infallible>(rule.rest, &mut ways, &options, &mut |way| {
                cases.push(Case::new(rule, [first.clone()].into_iter().chain(way.iter().map(choice)).collect()));
                Ok(())
            });
        }
        Some(cases)
    }

    /// Groups the edges of a leaf by their event and what they write, unless the leaf cannot be tabulated.
    fn list_choices(&mut self, leaf: LeafId) -> bool {
        let network = &self.machine.model.network;
        let (table, field) = (&network[leaf].table, network[leaf].field);
        if !table.is_closed() || self.machine.layout[field].bits() > self.machine.thresholds.tabulated_field_bits {
            return false;
        }
        self.effort += 1;
        self.choices.entry(leaf).or_insert_with(|| {
            self.effort += table.all_edges().len();
            let mut sources = BTreeMap::<_, Vec<u32>>::new();
            for state in 0..table.state_count() as u32 {
                for edge in table.edges(state) {
                    sources.entry((edge.event, (edge.target != state).then_some(edge.target))).or_default().push(state);
                }
            }
            let mut by_event = HashMap::<Event, Vec<AtomChoice>>::new();
            for ((event, target), states) in sources {
                let writes = target.map_or_else(Writes::new, |target| network.enter(leaf, target));
                by_event.entry(event).or_default().push(AtomChoice { test: Some((field, states)), writes });
            }
            by_event
        });
        true
    }

    /// The share of its leaf's states in which a flattened rule is triggered.
    fn trigger_rate(&self, rule: &Rule) -> f64 {
        let choices = self.choices[&rule.leaf].get(&rule.label).into_iter().flatten();
        let edges: usize = choices.filter_map(|choice| choice.test.as_ref()).map(|(_, states)| states.len()).sum();
        edges as f64 / (self.machine.model.network[rule.leaf].table.state_count() - 1) as f64
    }
}
