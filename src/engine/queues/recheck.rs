//! The second check of a proof: its table must hold the start, be closed under every move, and never meet the goal.
//!
//! The table is first spelt out as plain data. The check then uses no step of the search or of its summaries. It reads
//! the moves from the machine and the monitor itself, and argues from what an entry means.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::control::{Control, Letter};
use super::search::{Letters, SummarySearch};
use super::summary::{MANY, Summary};
use super::words::{LetterId, WordId};
use crate::compile::{BufferLeaf, Expander};
use crate::error::Result;
use crate::event::Event;
use crate::machine::Successors;
use crate::model::Transition;
use crate::property::Reaction;

pub type Spelling = Rc<[LetterId]>;

/// A set of words. With an empty `last` it is just `head`. Otherwise it is those of more than `k` letters that begin with
/// `head`, end with `last`, and have each run of `k + 1` letters no more often than `windows` says.
#[derive(Clone)]
pub struct WordSet {
    pub head: Spelling,
    pub last: Spelling,
    pub windows: Rc<BTreeMap<Spelling, u32>>,
}

/// The entries for one state of the machine and the monitor, by the `head` and `last` of each buffer.
pub type Entries = HashMap<Vec<(Spelling, Spelling)>, Vec<WordSet>>;

#[derive(Clone)]
pub struct Invariant {
    k: usize,
    letters: Letters,
    pub table: HashMap<(Vec<u64>, u32), Entries>,
}

/// What one move does to one buffer.
enum BufferChange {
    Nothing,
    Append(Letter),
    Remove(Event),
}

impl Invariant {
    pub fn of(search: &SummarySearch, control: &Control, expander: &mut Expander) -> Result<Invariant> {
        let (mut table, mut summaries) = (HashMap::<_, Entries>::new(), Vec::new());
        let (mut spellings, mut tables) = (HashMap::<WordId, Spelling>::new(), HashMap::new());
        for state in 0..search.states.count() as u32 {
            let (words, at) = control.parts(search.load(state, &mut summaries));
            let mut spell =
                |word| spellings.entry(word).or_insert_with(|| search.summaries.words.spell(word).into()).clone();
            let contents = summaries.iter().map(|Summary { ends, windows }| {
                let spelt =
                    || Rc::new(windows.bounds().iter().map(|&(window, bound)| (spell(window), bound)).collect());
                let windows = Rc::clone(tables.entry(windows.bounds().to_vec()).or_insert_with(spelt));
                WordSet { head: spell(ends.head), last: spell(ends.last), windows }
            });
            let contents = contents.collect_vec();
            expander.spend(size(&contents))?;
            table.entry((words.to_vec(), at)).or_default().insert(key(&contents), contents);
        }
        Ok(Invariant { k: search.summaries.precision as usize, letters: search.letters, table })
    }

    /// Whether an entry has the whole of the trace that is asked for.
    pub fn has_trace(&self, control: &Control) -> bool {
        self.table.keys().any(|&(_, at)| control.monitor.has_succeeded(at))
    }

    /// Whether it covers all that is reachable while no buffer exceeds its `greatest` capacity, and no specification
    /// forbids any of that.
    pub fn holds(&self, control: &Control, greatest: &[u64], expander: &mut Expander) -> Result<bool> {
        let Control { machine, monitor, buffers, .. } = control;
        let (start, mut scratch) = (self.table.get(&(machine.initial(), 0)), Successors::default());
        if !covers(start, &vec![WordSet::just(&[]); buffers.len()]) {
            return Ok(false);
        }
        for ((state, at), entries) in &self.table {
            let Some(reactions) = monitor.state(*at).filter(|_| machine.is_ready(state)) else { return Ok(false) };
            for transition in machine.detailed_moves(state, &mut scratch, None)? {
                let allowed = match reactions.after(transition.event) {
                    Reaction::Ignore => continue,
                    Reaction::Become(next) => self.table.get(&(machine.target(state, &transition), next)),
                    Reaction::Forbid | Reaction::ForbidAfterRefusal => None,
                };
                let effects =
                    buffers.iter().map(|buffer| self.effect(control, state, &transition, buffer)).collect_vec();
                for contents in entries.values() {
                    expander.spend(size(contents))?;
                    if !self.is_closed(control, contents, (&effects, greatest), allowed) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn effect(&self, control: &Control, state: &[u64], transition: &Transition, buffer: &BufferLeaf) -> BufferChange {
        let Some((_, edge)) = transition.moves().find(|&(leaf, _)| leaf == buffer.leaf) else {
            return BufferChange::Nothing;
        };
        let Some(&[_, message]) = buffer.pairs.iter().find(|pair| pair[0] == edge.event) else {
            return BufferChange::Remove(edge.event);
        };
        let others = transition.moves().filter(|&(leaf, _)| leaf != buffer.leaf && self.letters == Letters::Tagged);
        let senders = others.map(|(leaf, _)| (leaf, control.machine.leaf_state(leaf, state))).collect();
        BufferChange::Append(Letter { message, senders })
    }

    /// Whether all that one move makes of `contents` is `allowed`.
    fn is_closed(
        &self,
        control: &Control,
        contents: &[WordSet],
        (effects, greatest): (&[BufferChange], &[u64]),
        allowed: Option<&Entries>,
    ) -> bool {
        let mut results = Vec::new();
        for (before, effect, &most) in itertools::izip!(contents, effects, greatest) {
            results.push(match effect {
                BufferChange::Nothing => vec![before.clone()],
                BufferChange::Append(_) if before.last.is_empty() && before.head.len() as u64 >= most => return true,
                BufferChange::Append(letter) => match control.letters.get_index_of(letter) {
                    Some(number) => vec![before.appended(LetterId(number as u32), self.k)],
                    None => return false,
                },
                BufferChange::Remove(message) => match before.head.first() {
                    Some(first) if control.letters[first.index()].message == *message => before.without_first(),
                    _ => return true,
                },
            });
        }
        results.into_iter().multi_cartesian_product().all(|after| covers(allowed, &after))
    }
}

fn key(contents: &[WordSet]) -> Vec<(Spelling, Spelling)> {
    contents.iter().map(|each| (each.head.clone(), each.last.clone())).collect()
}

fn size(contents: &[WordSet]) -> usize {
    1 + contents.iter().map(|each| each.head.len() + each.windows.len()).sum::<usize>()
}

fn covers(entries: Option<&Entries>, contents: &[WordSet]) -> bool {
    let includes = |(larger, smaller): (&WordSet, &WordSet)| {
        Rc::ptr_eq(&larger.windows, &smaller.windows)
            || smaller.windows.iter().all(|(window, bound)| larger.windows.get(window) >= Some(bound))
    };
    entries
        .and_then(|entries| entries.get(&key(contents)))
        .is_some_and(|entry| entry.iter().zip(contents).all(includes))
}

impl WordSet {
    fn just(word: &[LetterId]) -> WordSet {
        WordSet { head: word.into(), last: Spelling::default(), windows: Rc::default() }
    }

    fn appended(&self, letter: LetterId, k: usize) -> WordSet {
        let window = [if self.last.is_empty() { &self.head } else { &self.last }, &[letter][..]].concat();
        if self.last.is_empty() && window.len() <= k {
            return WordSet::just(&window);
        }
        let (last, mut windows) = (window[1..].into(), self.windows.clone());
        if windows.get(&window[..]) != Some(&MANY) {
            *Rc::make_mut(&mut windows).entry(window.into()).or_default() += 1;
        }
        WordSet { head: self.head.clone(), last, windows }
    }

    /// A long word begins with some window. Without its first letter it has that one once less, and may be short.
    fn without_first(&self) -> Vec<WordSet> {
        if self.last.is_empty() {
            return vec![WordSet::just(&self.head[1..])];
        }
        let mut results = Vec::new();
        for first in self.windows.keys().filter(|window| window.starts_with(&self.head)) {
            let (head, mut rest) =
                (&first[1..], self.windows.iter().map(|(window, &bound)| (window, bound)).collect_vec());
            rest.iter_mut().filter(|(window, bound)| *window == first && *bound != MANY).for_each(|each| each.1 -= 1);
            rest.retain(|&(_, bound)| bound > 0);
            let edges = rest.iter().map(|(window, _)| (&window[..head.len()], &window[1..]));
            let (after_head, before_last) =
                (closure(head, edges.clone()), closure(&self.last, edges.map(|(a, b)| (b, a))));
            rest.retain(|(window, _)| after_head.contains(&window[..head.len()]) && before_last.contains(&window[1..]));
            if *head == *self.last {
                results.push(WordSet::just(head));
            }
            if !rest.is_empty() {
                let windows = Rc::new(rest.into_iter().map(|(window, bound)| (window.clone(), bound)).collect());
                results.push(WordSet { head: head.into(), last: self.last.clone(), windows });
            }
        }
        results
    }
}

fn closure<'a>(
    start: &'a [LetterId],
    edges: impl Iterator<Item = (&'a [LetterId], &'a [LetterId])>,
) -> HashSet<&'a [LetterId]> {
    let (edges, mut reached, mut pending) =
        (edges.sorted_unstable().collect_vec(), HashSet::from([start]), vec![start]);
    while let Some(next) = pending.pop() {
        let leaving = edges[edges.partition_point(|edge| edge.0 < next)..].iter().take_while(|edge| edge.0 == next);
        pending.extend(leaving.map(|edge| edge.1).filter(|&to| reached.insert(to)));
    }
    reached
}
