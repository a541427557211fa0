//! Lists the transitions of a packed state.
//!
//! Rules are indexed by the leaf state that triggers them, so a state costs about as much as it has
//! candidate transitions. Those that the [`LookupTables`] take over cost less again.

use super::Machine;
use super::layout::Width;
use super::tables::LookupTables;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{LeafId, LeafTriggers, PartId, Rule, RulePart, Trigger, Triggers, Yield};
use crate::stack::with_stack;

/// One state may have successors of this many words in all. Synchronised choices can multiply without bound.
const MAX_SUCCESSOR_WORDS: usize = 1 << 24;

/// Transitions, in a fixed order.
#[derive(Default)]
pub struct Successors {
    pub events: Vec<Event>,
    /// The targets, one after another. The search's own fields are as in the source.
    pub targets: Vec<u64>,
    /// Set when a state had too many to list, so that the lists are incomplete.
    overflowed: bool,
    /// The source with its flags raised.
    flagged: Vec<u64>,
    /// For the lookup tables: words of enabled cases, each with the number of its first case.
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
            return Err(Error::too_many("the transitions of one state"));
        }
        Ok(())
    }
}

/// How the rules of one set of triggers are tried.
pub(super) struct Stage {
    pub tables: Option<LookupTables>,
    /// For a leaf with rules in the tables, its other triggers.
    pub untabulated: Vec<Option<LeafTriggers>>,
    /// The leaves that trigger some rule that is not in the tables.
    pub leaders: Vec<LeafId>,
    /// How many of the triggers' leaders those were taken from.
    leaders_seen: usize,
}

impl Stage {
    pub fn new(leaves: usize) -> Stage {
        Stage { tables: None, untabulated: vec![None; leaves], leaders: Vec::new(), leaders_seen: 0 }
    }

    pub fn refresh(&mut self, triggers: &Triggers) {
        self.leaders.extend(&triggers.leaders[std::mem::replace(&mut self.leaders_seen, triggers.leaders.len())..]);
    }

    #[inline]
    fn row<'a>(&'a self, triggers: &'a Triggers, leaf: LeafId, state: u32) -> &'a [Trigger] {
        self.untabulated[leaf.index()].as_ref().unwrap_or(&triggers.by_leaf[leaf.index()]).row(state)
    }
}

/// Some of the rules that give transitions.
pub struct Selection(Stage, Triggers);

impl Machine {
    /// Appends the transitions of a state that [`Machine::is_ready`].
    #[inline]
    pub fn successors<W: Width>(&self, width: W, state: &[u64], out: &mut Successors) {
        let last = self.stages.len() - 1;
        self.successors_of(width, (&self.stages[last], &self.model.triggers[last]), state, out);
    }

    /// Only these rules, which are ascending and give transitions, for use on about so many `states`.
    pub fn select(&self, rules: &[usize], states: u64) -> Selection {
        let (mut stage, all) =
            (Stage::new(self.model.network.leaves.len()), &self.model.triggers[self.stages.len() - 1]);
        let selected = |trigger: Trigger| rules.binary_search(&(trigger.rule as usize)).is_ok();
        let by_leaf: Vec<_> = all.by_leaf.iter().map(|triggers| triggers.filtered(selected)).collect();
        let leaders = all.leaders.iter().copied().filter(|leaf| !by_leaf[leaf.index()].is_empty()).collect();
        let triggers = Triggers { by_leaf, leaders };
        stage.refresh(&triggers);
        self.tabulate_stage(&mut stage, &triggers, rules.iter().copied(), states);
        Selection(stage, triggers)
    }

    /// As [`Machine::successors`], by the selected rules alone.
    #[inline]
    pub fn successors_by<W: Width>(&self, width: W, selection: &Selection, state: &[u64], out: &mut Successors) {
        self.successors_of(width, (&selection.0, &selection.1), state, out);
    }

    #[inline(always)]
    fn successors_of<W: Width>(&self, width: W, stage: (&Stage, &Triggers), state: &[u64], out: &mut Successors) {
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
        for (stage, triggers) in self.stages[..self.stages.len() - 1].iter().zip(&self.model.triggers) {
            if let Some(tables) = &stage.tables {
                tables.raise_flags(width, flagged);
            }
            for &leaf in &stage.leaders {
                for trigger in stage.row(triggers, leaf, self.leaf_state(leaf, state)) {
                    let rule = &self.model.rules.rules[trigger.rule as usize];
                    let Yield::Flags(flags) = &rule.yields else { continue };
                    if flags.iter().any(|&flag| self.layout[flag].get(flagged) == 0) && self.holds(rule.rest, flagged) {
                        flags.iter().for_each(|&flag| self.layout[flag].set(flagged, 1));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn transitions<W: Width>(
        &self,
        width: W,
        (stage, triggers): (&Stage, &Triggers),
        flagged: &[u64],
        state: &[u64],
        out: &mut Successors,
    ) {
        if let Some(tables) = &stage.tables {
            tables.transitions(width, flagged, state, out);
        }
        if !stage.leaders.is_empty() {
            self.triggered_transitions(width, (stage, triggers), flagged, state, out);
        }
    }

    fn triggered_transitions<W: Width>(
        &self,
        width: W,
        (stage, triggers): (&Stage, &Triggers),
        flagged: &[u64],
        state: &[u64],
        out: &mut Successors,
    ) {
        for &leaf in &stage.leaders {
            for trigger in stage.row(triggers, leaf, self.leaf_state(leaf, state)) {
                self.fire(width, &self.model.rules.rules[trigger.rule as usize], trigger.target, flagged, state, out);
            }
        }
    }

    /// Appends the transitions of `rule` in which its own leaf goes to `target`.
    #[inline(always)]
    pub fn fire<W: Width>(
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
        match self.model.rules.conjuncts(&part).first().map(|&first| &self.model.rules[first]) {
            Some(&RulePart::Move(leaf, event)) => self.can_move(leaf, event, flagged),
            Some(&RulePart::Is(field, value)) => self.layout[field].get(flagged) == value,
            _ => true,
        }
    }

    #[inline]
    pub fn can_move(&self, leaf: LeafId, event: Event, state: &[u64]) -> bool {
        self.model.network[leaf].table.offers(self.leaf_state(leaf, state), event)
    }

    #[inline]
    pub fn holds(&self, part: PartId, flagged: &[u64]) -> bool {
        self.model.rules.holds(part, &|atom| match *atom {
            RulePart::Move(leaf, event) => self.can_move(leaf, event, flagged),
            RulePart::Is(field, value) => self.layout[field].get(flagged) == value,
            _ => true,
        })
    }

    #[inline(always)]
    pub(super) fn enter(&self, leaf: LeafId, target: u32, state: &mut [u64]) {
        if self.model.network[leaf].exits.is_empty() || self.model.network[leaf].exit(target).is_none() {
            self.layout[self.model.network[leaf].field].set(state, target);
        } else {
            self.model
                .network
                .enter(leaf, target)
                .into_iter()
                .for_each(|(field, value)| self.layout[field].set(state, value));
        }
    }

    /// Applies `part` to each of the unfinished targets from word `from` on.
    /// They are dropped if it does not hold, and multiplied if it holds in several ways.
    #[inline(always)]
    fn apply<W: Width>(&self, width: W, part: PartId, flagged: &[u64], out: &mut Successors, from: usize) {
        for &part in self.model.rules.conjuncts(&part) {
            match &self.model.rules[part] {
                &RulePart::Move(leaf, event) => {
                    match self.model.network[leaf].table.edges_by(self.leaf_state(leaf, flagged), event) {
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
                &RulePart::Is(field, value) if self.layout[field].get(flagged) != value => {
                    return out.targets.truncate(from);
                }
                RulePart::Is(..) => {}
                &RulePart::Write(number) => {
                    let patch = &self.patches[number as usize];
                    out.targets[from..].chunks_exact_mut(width.words()).for_each(|target| patch.apply(target));
                }
                RulePart::Any(parts) => {
                    self.apply_any(width, parts, flagged, out, from);
                    if out.targets.len() == from {
                        return;
                    }
                }
                RulePart::All(_) => unreachable!("conjunctions are spliced"),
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
