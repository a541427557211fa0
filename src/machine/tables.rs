//! Lookup tables, which take over the rules of some leaves from the interpreter: when that pays, and how they are run.
//!
//! The rules are [flattened](super::flatten) into cases. [`Guards`] finds those that are enabled, and [`Outcomes`]
//! makes their targets.

use std::collections::BTreeMap;

use super::Machine;
use super::choices::Split;
use super::flatten::{FlatCase, Flattener};
use super::guards::{Cases, GROUP, Guards, LANES, Scan, add_case, both};
use super::layout::{NARROW_WORDS, Patch, Width};
use super::outcomes::Outcomes;
use super::successors::{MAX_SUCCESSOR_WORDS, Stage, Successors};
use crate::event::Event;
use crate::model::{LeafId, Network, Triggers, Yield};

const MAX_CASES: usize = 1 << 17;
/// In tests and writes, over all cases.
const MAX_CHOICES: usize = 1 << 23;
/// A case adds about this share of a row to what is read for each state.
const CASES_PER_ROW: f64 = 16.0;
/// Tabulating one edge or one part of a rule costs about as much as trying this many triggers.
const TABULATION_COST: f64 = 8.0;
/// The interpreter is taken to stop within so many atoms of a rule.
const MOST_ATOMS_TRIED: u32 = 256;
/// Tables for rules of no more than this size are made at once.
const TRIVIAL_SIZE: usize = 256;

pub(super) struct LookupTables {
    pub guards: Guards,
    outcomes: Outcomes,
    /// Of probes, for each group: the sets of cases that raise the same flags.
    raises: Vec<Vec<(Cases, Patch)>>,
    /// For each group, those of its cases that are only filters.
    filters: Vec<Cases>,
    /// For each group, those of its cases that give a τ.
    taus: Vec<Cases>,
    /// That of each case.
    rules: Vec<u32>,
}

/// One thread's buffers for running tables.
#[derive(Default)]
pub(super) struct TableBuffers {
    /// One for each stage.
    pub scans: Vec<Scan>,
    /// Words of enabled cases, each with the number of its first case.
    lanes: Vec<(u64, usize)>,
    /// The rules whose filters hold, for the interpreter.
    pub passed: Vec<u32>,
}

fn members(cases: Cases, group: usize) -> impl Iterator<Item = usize> {
    cases.into_iter().enumerate().flat_map(move |(lane, bits)| {
        let rest = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(move |bits| group * GROUP + lane * 64 + bits.trailing_zeros() as usize)
    })
}

impl LookupTables {
    fn new(machine: &Machine, flattener: &Flattener, cases: &[FlatCase]) -> Option<LookupTables> {
        let guards = Guards::new(machine, flattener, cases)?;
        let (mut raises, mut filters, mut taus) = (Vec::new(), Vec::new(), Vec::new());
        for group in cases.chunks(GROUP) {
            let (mut classes, mut filter, mut tau) = (BTreeMap::<_, Cases>::new(), Cases::default(), Cases::default());
            for (case, FlatCase { rule, is_filter, .. }) in group.iter().enumerate() {
                match &machine.model.rules.rules[*rule as usize].yields {
                    Yield::Flags(flags) if !is_filter => add_case(classes.entry(flags).or_default(), case),
                    Yield::Transition(Event::TAU) => add_case(&mut tau, case),
                    _ => {}
                }
                if *is_filter {
                    add_case(&mut filter, case);
                }
            }
            let raise = |flags: &[_]| machine.layout.patch(&flags.iter().map(|&flag| (flag, 1)).collect::<Vec<_>>());
            raises.push(classes.into_iter().map(|(flags, cases)| (cases, raise(flags))).collect());
            filters.push(filter);
            taus.push(tau);
        }
        let gives_transitions =
            |case: &FlatCase| matches!(machine.model.rules.rules[case.rule as usize].yields, Yield::Transition(_));
        let outcomes = Outcomes::new(machine, &guards, if cases.iter().all(gives_transitions) { cases } else { &[] })?;
        let rules = cases.iter().map(|case| case.rule).collect();
        Some(LookupTables { guards, outcomes, raises, filters, taus, rules })
    }

    /// Leaves the rules of the filters among `enabled` for the interpreter, and gives the other cases.
    #[inline(always)]
    fn without_filters(&self, group: usize, enabled: Cases, passed: &mut Vec<u32>) -> Cases {
        let filters = both(enabled, &self.filters[group]);
        if filters != Cases::default() {
            self.pass(group, filters, passed);
        }
        std::array::from_fn(|lane| enabled[lane] ^ filters[lane])
    }

    #[inline(never)]
    fn pass(&self, group: usize, filters: Cases, passed: &mut Vec<u32>) {
        passed.extend(members(filters, group).map(|case| self.rules[case]));
    }

    /// The lanes that are not empty are gathered first, so that one loop serves all and its end is mispredicted once.
    #[inline(always)]
    pub fn transitions<W: Width>(
        &self,
        width: W,
        network: &Network,
        (flagged, state): (&[u64], &[u64]),
        out: &mut Successors,
    ) {
        let TableBuffers { scans, lanes, passed } = &mut out.buffers;
        let (Some(scan), mut count) = (scans.last_mut(), 0) else { unreachable!("each stage has a scan") };
        if lanes.len() < self.guards.group_count() * LANES {
            lanes.resize(self.guards.group_count() * LANES, (0, 0));
        }
        self.guards.for_each_group(width, flagged, scan, |group, enabled| {
            for (lane, bits) in self.without_filters(group, enabled, passed).into_iter().enumerate() {
                lanes[count] = (bits, group * GROUP + lane * 64);
                count += usize::from(bits != 0);
            }
        });
        let mut at = 0;
        while at < count {
            let (bits, first) = &mut lanes[at];
            let case = *first + bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            at += usize::from(*bits == 0);
            out.events.push(self.outcomes.event(case));
            self.outcomes.push_target(width, (network, &scan.rows), case, state, &mut out.targets);
            if width.words() > NARROW_WORDS && out.targets.len() > MAX_SUCCESSOR_WORDS {
                out.overflowed = true;
                return;
            }
        }
    }

    /// Appends the rules that may be enabled and give `event`, or any event, each once.
    pub fn enabled_rules(&self, flagged: &[u64], scan: &mut Scan, event: Option<Event>, rules: &mut Vec<u32>) {
        self.guards.for_each_group(flagged.len(), flagged, scan, |group, enabled| {
            let enabled = if event == Some(Event::TAU) { both(enabled, &self.taus[group]) } else { enabled };
            if enabled != Cases::default() {
                let is_wanted = |&case: &usize| event.is_none_or(|event| event == self.outcomes.event(case));
                rules.extend(members(enabled, group).filter(is_wanted).map(|case| self.rules[case]));
            }
        });
        rules.dedup();
    }

    /// Sets in `flagged` the flags that are raised in `state`, which is a copy of it.
    #[inline(always)]
    pub fn raise_flags<W: Width>(
        &self,
        width: W,
        state: &[u64],
        flagged: &mut [u64],
        scan: &mut Scan,
        passed: &mut Vec<u32>,
    ) {
        self.guards.for_each_group(width, state, scan, |group, enabled| {
            let enabled = self.without_filters(group, enabled, passed);
            for (alike, patch) in &self.raises[group] {
                let raised = u64::from(both(enabled, alike) != Cases::default());
                patch.0.iter().for_each(|&(word, _, set)| flagged[word] |= set * raised);
            }
        });
    }
}

impl Machine {
    /// Builds lookup tables where they will be faster than triggers, once a search has so many `states` that this pays.
    /// While leaves are being expanded, it builds them again from time to time.
    pub fn tabulate(&mut self, states: u64) {
        if states < self.next_tabulation {
            return;
        }
        let leaves = &self.model.network.leaves;
        let extent = self.model.rules.size() + leaves.iter().map(|leaf| leaf.table.initials().count()).sum::<usize>();
        if extent != self.tabulated_extent && self.pays_to_tabulate(&self.model.triggers, states) {
            self.stages = self.model.triggers.iter().map(|triggers| self.stage(triggers)).collect();
            self.tabulated_extent = extent;
        }
        let is_final = self.is_complete() && extent == self.tabulated_extent;
        self.next_tabulation = if is_final { u64::MAX } else { states.saturating_mul(2).max(1) };
    }

    /// About what the rules that a leaf triggers cost the interpreter in each state, in rules of two leaves.
    fn trigger_rate(&self, triggers: &Triggers, leaf: LeafId) -> f64 {
        let rules = &self.model.rules;
        let atoms = triggers.by_leaf[leaf.index()]
            .all()
            .iter()
            .map(|trigger| rules.atoms(rules.rules[trigger.rule as usize].rest));
        let cost: u64 = atoms.map(|atoms| u64::from(1 + atoms.min(MOST_ATOMS_TRIED) / 2)).sum();
        cost as f64 / self.model.network[leaf].table.initials().count() as f64
    }

    /// Whether to interpret these triggers in so many states costs more than to build tables.
    pub(super) fn pays_to_tabulate(&self, triggers: &[Triggers], states: u64) -> bool {
        let network = &self.model.network;
        let leaf_size = |leaf: LeafId| match &network[leaf].table {
            table if self.is_narrow(leaf) => table.all_edges().len(),
            table => table.initials().all_events().len() + table.state_count() / 16,
        };
        let size = self.model.rules.size() + network.leaf_ids().map(leaf_size).sum::<usize>();
        let rates = triggers.iter().flat_map(|all| all.leaders.iter().map(|&leaf| 1.0 + self.trigger_rate(all, leaf)));
        size <= TRIVIAL_SIZE || states as f64 * rates.sum::<f64>() >= size as f64 * TABULATION_COST
    }

    /// The way to try these triggers: by tables for those of their leaders for which that is faster.
    pub(super) fn stage(&self, triggers: &Triggers) -> Stage {
        let (mut flattener, rules) = (Flattener::new(self), &self.model.rules.rules);
        let (mut tabulated, mut interpreted) = (Vec::new(), Vec::new());
        let (mut saving, mut fewest, mut constant) = (0.0, 0, 0);
        let is_unconditional = |rule: u32| self.model.rules.holds(rules[rule as usize].rest, &|_| false);
        for &leaf in &triggers.leaders {
            let mut led: Vec<u32> = triggers.by_leaf[leaf.index()].all().iter().map(|trigger| trigger.rule).collect();
            led.sort_unstable();
            led.dedup();
            let gain = f64::from(self.thresholds.rows_per_rule) * (0.5 + self.trigger_rate(triggers, leaf));
            let most = ((gain * CASES_PER_ROW) as usize).min(MAX_CASES - fewest);
            // Tables would rule none of these out, and each target would be in a column of its own.
            let is_alone = !self.is_narrow(leaf) && led.iter().all(|&rule| is_unconditional(rule));
            if led.len() > most || is_alone || !flattener.can_test(leaf) {
                interpreted.push(leaf);
                continue;
            }
            let mut count = |split, filter| -> usize {
                led.iter().map(|&rule| flattener.count_cases(&rules[rule as usize], split).unwrap_or(filter)).sum()
            };
            let cases = count(Split::Fewest, 1);
            if cases > most {
                interpreted.push(leaf);
                continue;
            }
            (saving, fewest, constant) = (saving + gain, fewest + cases, constant + count(Split::ByTarget, 2 * GROUP));
            tabulated.append(&mut led);
        }
        // To look up targets costs about as much as one more group.
        let split =
            if constant.div_ceil(GROUP) <= fewest.div_ceil(GROUP) + 1 { Split::ByTarget } else { Split::Fewest };
        let (mut cases, mut choices) = (Vec::new(), 0);
        let fits = tabulated.iter().all(|&rule| {
            let before = cases.len();
            flattener.flatten(rule, split, &mut cases);
            choices += cases[before..].iter().map(|case: &FlatCase| case.choices.len()).sum::<usize>();
            choices <= MAX_CHOICES
        });
        let tables = (fits && !tabulated.is_empty()).then(|| LookupTables::new(self, &flattener, &cases)).flatten();
        let tables = tables.filter(|tables| tables.guards.cost() as f64 <= saving);
        Stage { tables, interpreted, leaders_seen: triggers.leaders.len() }
    }
}
