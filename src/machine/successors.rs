//! Lists the transitions of a packed state.
//!
//! Rules are indexed by the leaf state that triggers them, so a state costs about as much as it has
//! candidate transitions. Those that the [`Sieve`] takes over cost less again.

use smallvec::SmallVec;

use super::Machine;
use super::derive::Deriver;
use super::layout::Width;
use super::network::LeafId;
use super::rules::{Part, PartId, Rule, Yield};
use super::sieve::Sieve;
use crate::eval::{Error, Result};
use crate::event::Event;
use crate::limits::Limit;
use crate::process::{Semantics, with_stack};

/// One state may have successors of this many words in all. Synchronised choices can multiply without bound.
const MAX_SUCCESSOR_WORDS: usize = 1 << 24;

/// Transitions, in a fixed order.
#[derive(Default)]
pub struct Successors {
    pub events: Vec<Event>,
    /// The targets, one after another. They keep the source's observer field.
    pub targets: Vec<u64>,
    /// Set when a state had too many to list, so that the lists are incomplete.
    overflowed: bool,
    /// The source with its flags raised.
    flagged: Vec<u64>,
    /// For the sieve: words of enabled cases, each with the number of its first case.
    pub(super) lanes: Vec<(u64, usize)>,
}

impl Successors {
    pub fn push(&mut self, event: Event, target: &[u64]) {
        self.events.push(event);
        self.targets.extend_from_slice(target);
    }

    pub fn clear(&mut self) {
        self.events.clear();
        self.targets.clear();
    }

    #[inline]
    pub fn iter<W: Width>(&self, width: W) -> impl Iterator<Item = (Event, &[u64])> {
        self.events.iter().copied().zip(self.targets.chunks_exact(width.words()))
    }

    /// Drops some of the transitions from number `first` on. `keep` may change the target.
    #[inline(always)]
    pub fn retain<W: Width>(&mut self, width: W, first: usize, mut keep: impl FnMut(Event, &mut [u64]) -> bool) {
        let (words, mut kept) = (width.words(), first);
        for index in first..self.events.len() {
            if keep(self.events[index], &mut self.targets[index * words..][..words]) {
                if kept != index {
                    self.events[kept] = self.events[index];
                    self.targets.copy_within(index * words..(index + 1) * words, kept * words);
                }
                kept += 1;
            }
        }
        self.truncate(width, kept);
    }

    /// Reverses the order of the transitions from number `first` on.
    pub fn reverse(&mut self, words: usize, first: usize) {
        self.events[first..].reverse();
        self.targets[first * words..].reverse();
        self.targets[first * words..].chunks_exact_mut(words).for_each(<[u64]>::reverse);
    }

    /// Keeps the first `count` transitions.
    #[inline]
    pub fn truncate<W: Width>(&mut self, width: W, count: usize) {
        self.events.truncate(count);
        self.targets.truncate(count * width.words());
    }

    /// Whether every list so far has been complete. To be asked before a search is believed.
    pub fn check(&self) -> Result<()> {
        if self.overflowed {
            return Err(Error::Limit(Limit::Capacity, "the transitions of one state".into()));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub rule: u32,
    /// Where the triggering leaf goes.
    pub target: u32,
}

/// For each state of one leaf, the rules that it triggers.
#[derive(Clone, Default)]
pub(super) struct Triggers {
    rows: Vec<(u32, u32)>,
    entries: Vec<Trigger>,
}

impl Triggers {
    #[inline]
    pub fn row(&self, state: u32) -> &[Trigger] {
        self.rows.get(state as usize).map_or(&[], |&(start, end)| &self.entries[start as usize..end as usize])
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Entries must be added state by state.
    fn push(&mut self, state: u32, trigger: Trigger) {
        if self.rows.len() <= state as usize {
            self.rows.resize(state as usize + 1, (0, 0));
        }
        let (row, at) = (&mut self.rows[state as usize], self.entries.len() as u32);
        *row = (if row.0 == row.1 { at } else { row.0 }, at + 1);
        self.entries.push(trigger);
    }

    pub fn filtered(&self, keep: impl Fn(Trigger) -> bool) -> Triggers {
        let mut kept = Triggers::default();
        for state in 0..self.rows.len() as u32 {
            self.row(state).iter().filter(|&&trigger| keep(trigger)).for_each(|&trigger| kept.push(state, trigger));
        }
        kept
    }
}

/// The rules that are tried at one time: the probes of one height, or the transitions.
pub struct Stage {
    pub(super) triggers: Vec<Triggers>,
    /// The leaves that trigger some rule that is not in the sieve.
    pub(super) leaders: Vec<LeafId>,
    pub(super) sieve: Option<Sieve>,
    /// For a leaf with rules in the sieve, the others.
    pub(super) unsieved: Vec<Option<Triggers>>,
}

impl Stage {
    pub(super) fn new(leaves: usize) -> Stage {
        Stage {
            triggers: vec![Triggers::default(); leaves],
            leaders: Vec::new(),
            sieve: None,
            unsieved: vec![None; leaves],
        }
    }

    #[inline]
    fn row(&self, leaf: LeafId, state: u32) -> &[Trigger] {
        self.unsieved[leaf.index()].as_ref().unwrap_or(&self.triggers[leaf.index()]).row(state)
    }
}

impl Machine {
    /// Records the rules that one state of a leaf triggers, deriving them if they are new.
    pub(super) fn index(&mut self, semantics: &mut Semantics, leaf: LeafId, state: u32) -> Result<()> {
        let mut deriver = Deriver { semantics, network: &self.network, layout: &self.layout, rules: &mut self.rules };
        let edges = self.network[leaf].table.edges(state);
        let rules: SmallVec<[_; 16]> =
            edges.iter().map(|edge| deriver.triggered(leaf, edge.event)).collect::<Result<_>>()?;
        for (edge, rules) in edges.iter().zip(rules) {
            for rule in rules {
                let stage = &mut self.stages[deriver.rules.rules[rule as usize].stage as usize];
                let triggers = &mut stage.triggers[leaf.index()];
                match triggers.len() {
                    0 => stage.leaders.push(leaf),
                    full if full == u32::MAX as usize => return Err(Error::Limit(Limit::Capacity, "the rules".into())),
                    _ => {}
                }
                triggers.push(state, Trigger { rule, target: edge.target });
            }
        }
        Ok(())
    }

    /// Appends the transitions of a state that [`Machine::is_ready`].
    #[inline]
    pub fn successors<W: Width>(&self, width: W, state: &[u64], out: &mut Successors) {
        self.successors_by(width, &self.stages[self.stages.len() - 1], state, out);
    }

    /// A stage of only these rules, which are ascending and give transitions, for use on about so many `states`.
    pub fn select(&self, rules: &[usize], states: u64) -> Stage {
        let mut stage = Stage::new(self.network.leaves.len());
        for (leaf, all) in self.network.leaf_ids().zip(&self.stages[self.stages.len() - 1].triggers) {
            stage.triggers[leaf.index()] =
                all.filtered(|trigger| rules.binary_search(&(trigger.rule as usize)).is_ok());
            stage.leaders.extend((stage.triggers[leaf.index()].len() > 0).then_some(leaf));
        }
        self.sift(&mut stage, rules.iter().copied(), states);
        stage
    }

    /// As [`Machine::successors`], by the rules of `stage` alone.
    #[inline(always)]
    pub fn successors_by<W: Width>(&self, width: W, stage: &Stage, state: &[u64], out: &mut Successors) {
        let state = &state[..width.words()];
        if self.stages.len() == 1 {
            return self.transitions(width, stage, state, state, out);
        }
        let mut flagged = std::mem::take(&mut out.flagged);
        self.raise_flags(width, state, &mut flagged);
        self.transitions(width, stage, &flagged, state, out);
        out.flagged = flagged;
    }

    /// Makes `flagged` a copy of `state` in which every priority operator has its flags set.
    #[inline]
    pub(super) fn raise_flags<W: Width>(&self, width: W, state: &[u64], flagged: &mut Vec<u64>) {
        flagged.clear();
        flagged.extend_from_slice(&state[..width.words()]);
        for stage in &self.stages[..self.stages.len() - 1] {
            if let Some(sieve) = &stage.sieve {
                sieve.raise_flags(width, flagged);
            }
            for &leaf in &stage.leaders {
                for trigger in stage.row(leaf, self.leaf_state(leaf, state)) {
                    let rule = &self.rules.rules[trigger.rule as usize];
                    let Yield::Flags(flags) = &rule.yields else { continue };
                    if flags.iter().any(|&flag| self.layout[flag].get(flagged) == 0) && self.holds(rule.rest, flagged) {
                        flags.iter().for_each(|&flag| self.layout[flag].set(flagged, 1));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn transitions<W: Width>(&self, width: W, stage: &Stage, flagged: &[u64], state: &[u64], out: &mut Successors) {
        if let Some(sieve) = &stage.sieve {
            sieve.transitions(width, flagged, state, out);
        }
        if !stage.leaders.is_empty() {
            self.triggered_transitions(width, stage, flagged, state, out);
        }
    }

    fn triggered_transitions<W: Width>(
        &self,
        width: W,
        stage: &Stage,
        flagged: &[u64],
        state: &[u64],
        out: &mut Successors,
    ) {
        for &leaf in &stage.leaders {
            for trigger in stage.row(leaf, self.leaf_state(leaf, state)) {
                self.fire(width, &self.rules.rules[trigger.rule as usize], trigger.target, flagged, state, out);
            }
        }
    }

    /// Appends the transitions of `rule` in which its own leaf goes to `target`.
    #[inline(always)]
    pub(super) fn fire<W: Width>(
        &self,
        width: W,
        rule: &Rule,
        target: u32,
        flagged: &[u64],
        state: &[u64],
        out: &mut Successors,
    ) {
        let Yield::Transition(event) = rule.yields else { return };
        // Most triggered rules are disabled, and finding that out costs less than starting on a target.
        if !self.may_hold(rule.rest, flagged) {
            return;
        }
        let from = out.targets.len();
        if from > MAX_SUCCESSOR_WORDS {
            out.overflowed = true;
            return;
        }
        out.targets.extend_from_slice(&state[..width.words()]);
        self.enter(rule.leaf, target, &mut out.targets[from..]);
        self.apply(width, rule.rest, flagged, out, from);
        while out.events.len() * width.words() < out.targets.len() {
            out.events.push(event);
        }
    }

    /// Tests the first condition only.
    #[inline(always)]
    fn may_hold(&self, part: PartId, flagged: &[u64]) -> bool {
        match self.rules.conjuncts(&part).first().map(|&first| &self.rules[first]) {
            Some(&Part::Move(leaf, event)) => self.can_move(leaf, event, flagged),
            Some(&Part::Is(field, value)) => self.layout[field].get(flagged) == value,
            _ => true,
        }
    }

    #[inline]
    pub(super) fn can_move(&self, leaf: LeafId, event: Event, state: &[u64]) -> bool {
        self.network[leaf].table.offers(self.leaf_state(leaf, state), event)
    }

    #[inline]
    pub(super) fn holds(&self, part: PartId, flagged: &[u64]) -> bool {
        self.rules.holds(part, &|atom| match *atom {
            Part::Move(leaf, event) => self.can_move(leaf, event, flagged),
            Part::Is(field, value) => self.layout[field].get(flagged) == value,
            _ => true,
        })
    }

    #[inline(always)]
    pub(super) fn enter(&self, leaf: LeafId, target: u32, state: &mut [u64]) {
        if self.network[leaf].exits.is_empty() || self.network[leaf].exit(target).is_none() {
            self.layout[self.network[leaf].field].set(state, target);
        } else {
            self.network
                .enter(leaf, target)
                .into_iter()
                .for_each(|(field, value)| self.layout[field].set(state, value));
        }
    }

    /// Applies `part` to each of the unfinished targets from word `from` on.
    /// They are dropped if it does not hold, and multiplied if it holds in several ways.
    #[inline(always)]
    fn apply<W: Width>(&self, width: W, part: PartId, flagged: &[u64], out: &mut Successors, from: usize) {
        for &part in self.rules.conjuncts(&part) {
            match &self.rules[part] {
                &Part::Move(leaf, event) => {
                    match self.network[leaf].table.edges_by(self.leaf_state(leaf, flagged), event) {
                        [] => return out.targets.truncate(from),
                        [edge] => {
                            let targets = out.targets[from..].chunks_exact_mut(width.words());
                            targets.for_each(|target| self.enter(leaf, edge.target, target));
                        }
                        edges => branch(out, from, edges, |edge, out, from| {
                            let targets = out.targets[from..].chunks_exact_mut(width.words());
                            targets.for_each(|target| self.enter(leaf, edge.target, target));
                        }),
                    }
                }
                &Part::Is(field, value) if self.layout[field].get(flagged) != value => {
                    return out.targets.truncate(from);
                }
                Part::Is(..) => {}
                Part::Write(_, patch) => {
                    out.targets[from..].chunks_exact_mut(width.words()).for_each(|target| patch.apply(target));
                }
                Part::Any(parts) => {
                    self.apply_any(width, parts, flagged, out, from);
                    if out.targets.len() == from {
                        return;
                    }
                }
                Part::All(_) => unreachable!("conjunctions are spliced"),
            }
        }
    }

    #[inline(never)]
    fn apply_any<W: Width>(&self, width: W, parts: &[PartId], flagged: &[u64], out: &mut Successors, from: usize) {
        let possible = parts.iter().filter(|&&part| self.may_hold(part, flagged));
        with_stack(|| branch(out, from, possible, |&part, out, from| self.apply(width, part, flagged, out, from)));
    }
}

/// Replaces the targets from `from` on by a copy of them for each option, as changed by `take`.
fn branch<T>(
    out: &mut Successors,
    from: usize,
    options: impl IntoIterator<Item = T>,
    mut take: impl FnMut(T, &mut Successors, usize),
) {
    let end = out.targets.len();
    for option in options {
        let copy = out.targets.len();
        if copy > MAX_SUCCESSOR_WORDS || out.overflowed {
            out.overflowed = true;
            return out.targets.truncate(from);
        }
        out.targets.extend_from_within(from..end);
        take(option, out, copy);
    }
    out.targets.drain(from..end);
}
