//! Lists the transitions of a packed state.
//!
//! Rules are indexed by the initials that trigger them, so a state costs about as much as it has
//! candidate transitions. Those that the [`LookupTables`] take over cost less again.

use super::Machine;
use super::guards::Scan;
use super::layout::Width;
use super::tables::{LookupTables, TableBuffers};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::model::{LeafId, PartId, Rule, RulePart, Trigger, Triggers, Yield};
use crate::stack::with_stack;

/// One state may have successors of this many words in all. Synchronised choices can multiply without bound.
pub(super) const MAX_SUCCESSOR_WORDS: usize = 1 << 24;

/// Transitions, in a fixed order.
#[derive(Default)]
pub struct Successors {
    pub events: Vec<Event>,
    /// The targets, one after another. The search's own fields are as in the source.
    pub targets: Vec<u64>,
    /// Set when a state had too many to list, so that the lists are incomplete.
    pub(super) overflowed: bool,
    /// The source with its flags raised, and then as it was before the last stage that raised any.
    pub(super) flagged: Vec<u64>,
    pub(super) buffers: TableBuffers,
}

impl Successors {
    #[inline(always)]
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

    /// Whether every list since the last check has been complete. To be asked before any of them is believed.
    pub fn check(&mut self) -> Result<()> {
        if std::mem::take(&mut self.overflowed) {
            return Err(Error::too_many("the transitions of one state"));
        }
        Ok(())
    }
}

/// How the rules of one set of triggers are tried.
#[derive(Default)]
pub(super) struct Stage {
    pub tables: Option<LookupTables>,
    /// The leaders whose rules are not in the tables.
    pub interpreted: Vec<LeafId>,
    /// How many of the triggers' leaders there were when that list was last extended.
    pub leaders_seen: usize,
}

impl Stage {
    pub fn refresh(&mut self, triggers: &Triggers) {
        let seen = std::mem::replace(&mut self.leaders_seen, triggers.leaders.len());
        self.interpreted.extend(&triggers.leaders[seen..]);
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
        let all = &self.model.triggers[self.stages.len() - 1];
        let triggers = all.filtered(|trigger| rules.binary_search(&(trigger.rule as usize)).is_ok());
        let pays = self.pays_to_tabulate(std::slice::from_ref(&triggers), states);
        Selection(if pays { self.stage(&triggers) } else { Stage::default() }, triggers)
    }

    /// As [`Machine::successors`], by the selected rules alone.
    #[inline]
    pub fn successors_by<W: Width>(&self, width: W, selection: &Selection, state: &[u64], out: &mut Successors) {
        self.successors_of(width, (&selection.0, &selection.1), state, out);
    }

    #[inline(always)]
    fn successors_of<W: Width>(&self, width: W, stage: (&Stage, &Triggers), state: &[u64], out: &mut Successors) {
        let state = &state[..width.words()];
        if self.stages.len() == 1 && !out.buffers.scans.is_empty() {
            return self.transitions(width, stage, (state, state), out);
        }
        let mut flagged = std::mem::take(&mut out.flagged);
        self.raise_flags(width, state, &mut flagged, &mut out.buffers);
        self.transitions(width, stage, (&flagged[..width.words()], state), out);
        out.flagged = flagged;
    }

    /// The tables of a stage, if they cover `state`, and the leaders whose rules are then left to the interpreter.
    #[inline(always)]
    pub(super) fn covering<'a>(
        &self,
        (stage, triggers): (&'a Stage, &'a Triggers),
        state: &[u64],
        scan: &mut Scan,
    ) -> (Option<&'a LookupTables>, &'a [LeafId]) {
        match &stage.tables {
            Some(tables) if tables.guards.cover(&self.model.network, state, scan) => (Some(tables), &stage.interpreted),
            _ => (None, &triggers.leaders),
        }
    }

    /// Makes `flagged` begin with a copy of `state` in which every priority operator has its flags set.
    /// The probes of one stage test no flag that they raise, so their order does not matter.
    #[inline]
    pub(super) fn raise_flags<W: Width>(
        &self,
        width: W,
        state: &[u64],
        flagged: &mut Vec<u64>,
        buffers: &mut TableBuffers,
    ) {
        let (words, TableBuffers { scans, passed, .. }) = (width.words(), buffers);
        if scans.len() != self.stages.len() || flagged.len() != 2 * words {
            scans.resize_with(self.stages.len(), Scan::default);
            flagged.resize(2 * words, 0);
        }
        let (flagged, before) = flagged[..2 * words].split_at_mut(words);
        flagged.copy_from_slice(&state[..words]);
        for (stage, scan) in self.stages[..self.stages.len() - 1].iter().zip(&self.model.triggers).zip(scans) {
            let (tables, leaders) = self.covering(stage, state, scan);
            if let Some(tables) = tables {
                before.copy_from_slice(flagged);
                tables.raise_flags(width, before, flagged, scan, passed);
            }
            if !passed.is_empty() || !leaders.is_empty() {
                self.interpret_probes(stage.1, leaders, passed, flagged);
            }
        }
    }

    fn interpret_probes(&self, triggers: &Triggers, leaders: &[LeafId], passed: &mut Vec<u32>, flagged: &mut [u64]) {
        for &leaf in leaders {
            passed.extend(self.triggered(triggers, leaf, flagged).iter().map(|trigger| trigger.rule));
        }
        for rule in passed.drain(..).map(|rule| &self.model.rules.rules[rule as usize]) {
            let Yield::Flags(flags) = &rule.yields else { continue };
            if flags.iter().any(|&flag| self.layout[flag].get(flagged) == 0) && self.holds(rule.rest, flagged) {
                flags.iter().for_each(|&flag| self.layout[flag].set(flagged, 1));
            }
        }
    }

    #[inline(always)]
    fn transitions<W: Width>(
        &self,
        width: W,
        stage: (&Stage, &Triggers),
        source: (&[u64], &[u64]),
        out: &mut Successors,
    ) {
        let scan = out.buffers.scans.last_mut().expect("each stage has a scan");
        let (tables, leaders) = self.covering(stage, source.1, scan);
        if let Some(tables) = tables {
            tables.transitions(width, &self.model.network, source, out);
        }
        if !out.buffers.passed.is_empty() || !leaders.is_empty() {
            self.interpret(width, stage.1, leaders, source, out);
        }
    }

    /// Appends the transitions of the rules that have passed their filters, and of those that `leaders` trigger.
    #[inline(never)]
    fn interpret<W: Width>(
        &self,
        width: W,
        triggers: &Triggers,
        leaders: &[LeafId],
        (flagged, state): (&[u64], &[u64]),
        out: &mut Successors,
    ) {
        while let Some(rule) = out.buffers.passed.pop() {
            self.fire_all(width, &self.model.rules.rules[rule as usize], flagged, state, out);
        }
        for &leaf in leaders {
            let (table, field) = (&self.model.network[leaf].table, self.layout[self.model.network[leaf].field]);
            let row = table.row(field.get(state));
            let edges = &table.all_edges()[row.start as usize..];
            for &Trigger { position, rule } in triggers.by_leaf[leaf.index()].row(row.initials) {
                let (target, from) = (edges[position as usize].target, out.targets.len());
                match self.lone_events[rule as usize] {
                    Some(event) if from <= MAX_SUCCESSOR_WORDS => {
                        out.push(event, &state[..width.words()]);
                        field.set(&mut out.targets[from..], target);
                    }
                    _ => self.fire(width, &self.model.rules.rules[rule as usize], target, flagged, state, out),
                }
            }
        }
    }

    /// Appends the transitions of `rule`.
    pub fn fire_all<W: Width>(&self, width: W, rule: &Rule, flagged: &[u64], state: &[u64], out: &mut Successors) {
        for edge in self.model.network[rule.leaf].table.edges_by(self.leaf_state(rule.leaf, state), rule.label) {
            self.fire(width, rule, edge.target, flagged, state, out);
        }
    }

    /// Appends the transitions of `rule` in which its own leaf goes to `target`.
    #[inline(always)]
    fn fire<W: Width>(&self, width: W, rule: &Rule, target: u32, flagged: &[u64], state: &[u64], out: &mut Successors) {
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
        let moves_last = self.model.network[rule.leaf].moves_last(rule.label);
        if !moves_last {
            self.enter(rule.leaf, target, &mut out.targets[from..]);
        }
        self.apply(width, rule.rest, flagged, out, from);
        if moves_last {
            out.targets[from..].chunks_exact_mut(width.words()).for_each(|state| self.enter(rule.leaf, target, state));
        }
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
