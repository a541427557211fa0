//! The least fixed point of the control automaton over summaries of its buffers, at one precision.
//!
//! A stored state is a state of the control and the ends of each buffer. It has one table of windows for each buffer,
//! which only grows, and it is expanded again when one has. So there is no state for each set of windows.
//!
//! With no limit to the precision every word is exact, and this is an ordinary search at given capacities. It puts
//! aside the states in which a full buffer stops a move, and so can go on at greater ones.

use std::collections::VecDeque;

use super::control::{BufferAccess, Control, ControlMove};
use super::summary::{Ends, Summaries, Summary, Windows};
use super::words::WordId;
use crate::compile::Expander;
use crate::engine::Statistics;
use crate::error::{Error, Result};
use crate::machine::Numbering;

/// To look at this many windows costs as much as a transition.
const WINDOWS_PER_TRANSITION: u64 = 16;
/// To list a transition of the machine costs as much as this many.
const LISTING_COST: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Letters {
    Plain,
    Tagged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    OutOfBudget,
    /// It has just stored a state that [`Control::is_goal`].
    Goal,
    FixedPoint,
}

pub struct SummarySearch {
    pub summaries: Summaries,
    pub letters: Letters,
    /// By buffer. Only an exact word is known to fill one.
    pub capacities: Vec<u64>,
    /// The control's state, and then the ends of each buffer.
    pub states: Numbering,
    /// By state and then by buffer. It ends after the last that is not empty.
    windows: Vec<Windows>,
    queue: VecDeque<u32>,
    is_queued: Vec<bool>,
    /// By buffer, the states in which its being full has stopped a move.
    pub stopped: Vec<Vec<u32>>,
    has_new_goal: bool,
    transitions: u64,
    listed: u64,
    /// The words of a state that is being looked up, and the stack of what receiving may leave.
    key: Vec<u64>,
    results: Vec<Summary>,
}

impl SummarySearch {
    pub fn new(control: &Control, precision: u32, letters: Letters, capacities: Vec<u64>) -> SummarySearch {
        let (windows, queue, is_queued, has_new_goal, transitions, listed, key, results) = Default::default();
        let (summaries, count) = (Summaries::new(precision), capacities.len());
        let (states, stopped) = (Numbering::new(1 + count), vec![Vec::new(); count]);
        let mut search = SummarySearch {
            summaries,
            letters,
            capacities,
            states,
            windows,
            queue,
            is_queued,
            stopped,
            has_new_goal,
            transitions,
            listed,
            key,
            results,
        };
        search.store(control, 0, &vec![Summary::exact(WordId::EMPTY); count]);
        search
    }

    pub fn statistics(&self) -> Statistics {
        Statistics { states: self.states.count() as u64, transitions: self.transitions, depth: 0 }
    }

    /// In explicit transitions. It bounds the memory too.
    pub fn work(&self) -> u64 {
        let made = (self.summaries.words.count() + self.states.count() * self.capacities.len() / 4) as u64;
        self.transitions + self.listed * LISTING_COST + self.summaries.work / WINDOWS_PER_TRANSITION + made
    }

    /// The control's state in a stored one. The summary of each buffer replaces the `contents`.
    pub fn load(&self, state: u32, contents: &mut Vec<Summary>) -> u32 {
        let (&control, all_ends) = self.states.state(state).split_first().expect("the control has a word");
        let summary = |(&ends, place): (&u64, usize)| Summary {
            ends: Ends::unpack(ends),
            windows: self.windows.get(place).cloned().unwrap_or_default(),
        };
        contents.clear();
        contents.extend(all_ends.iter().zip(state as usize * all_ends.len()..).map(summary));
        control as u32
    }

    /// Goes on with more room in some buffers.
    pub fn widen(&mut self, capacities: Vec<u64>) {
        for (buffer, old) in std::mem::replace(&mut self.capacities, capacities).into_iter().enumerate() {
            if self.capacities[buffer] > old {
                std::mem::take(&mut self.stopped[buffer]).into_iter().for_each(|state| self.enqueue(state));
            }
        }
    }

    /// Goes on until its work exceeds `budget`, or something comes of it.
    pub fn run(&mut self, control: &mut Control, expander: &mut Expander, budget: u64) -> Result<Pause> {
        let mut contents = Vec::new();
        while !std::mem::take(&mut self.has_new_goal) {
            let before = self.work();
            if before > budget {
                return Ok(Pause::OutOfBudget);
            }
            if self.states.is_full() || self.summaries.words.count() > u32::MAX as usize / 2 {
                return Err(Error::too_many("the contents of the buffers"));
            }
            let Some(state) = self.queue.pop_front() else { return Ok(Pause::FixedPoint) };
            self.is_queued[state as usize] = false;
            let listed = control.listed;
            let moves = control.moves(expander, self.load(state, &mut contents))?;
            self.listed += control.listed - listed;
            moves.iter().for_each(|step| self.follow(control, (state, step), 0, &mut contents));
            expander.spend(1 + (self.work() - before) as usize)?;
        }
        Ok(Pause::Goal)
    }

    /// Makes the accesses of a move from number `done` on, and leaves `contents` as it found them.
    fn follow(
        &mut self,
        control: &Control,
        from @ (state, step): (u32, &ControlMove),
        done: usize,
        contents: &mut [Summary],
    ) {
        let Some(&(buffer, access)) = step.accesses.get(done) else {
            self.transitions += 1;
            return self.store(control, step.target, contents);
        };
        let (buffer, base) = (buffer as usize, self.results.len());
        let (before, words) = (&contents[buffer], &self.summaries.words);
        match access {
            BufferAccess::Send { .. }
                if before.ends.is_exact() && words.length(before.ends.head) >= self.capacities[buffer] =>
            {
                if self.stopped[buffer].last() != Some(&state) {
                    self.stopped[buffer].push(state);
                }
            }
            BufferAccess::Send { plain, tagged } => {
                let after = self.summaries.send(before, if self.letters == Letters::Tagged { tagged } else { plain });
                self.results.push(after);
            }
            BufferAccess::Receive(message) => {
                if words.first(before.ends.head).is_some_and(|first| control.message(first) == message) {
                    self.summaries.receive(before, &mut self.results);
                }
            }
        }
        while let Some(after) = (self.results.len() > base).then(|| self.results.pop()).flatten() {
            let before = std::mem::replace(&mut contents[buffer], after);
            self.follow(control, from, done + 1, contents);
            contents[buffer] = before;
        }
    }

    fn store(&mut self, control: &Control, target: u32, contents: &[Summary]) {
        self.key.clear();
        self.key.extend([target.into()].into_iter().chain(contents.iter().map(|summary| summary.ends.pack())));
        let state = self.states.number(self.key.len(), &self.key);
        let mut has_grown = state as usize == self.is_queued.len();
        if has_grown {
            self.is_queued.push(false);
            self.has_new_goal |= control.is_goal(target);
        }
        let places = contents.iter().zip(state as usize * contents.len()..);
        for (summary, place) in places.filter(|(summary, _)| !summary.ends.is_exact()) {
            self.windows.resize(self.windows.len().max(place + 1), Windows::default());
            has_grown |= self.windows[place].join(&summary.windows);
            self.summaries.work += self.windows[place].bounds().len() as u64;
        }
        if has_grown {
            self.enqueue(state);
        }
    }

    fn enqueue(&mut self, state: u32) {
        if !std::mem::replace(&mut self.is_queued[state as usize], true) {
            self.queue.push_back(state);
        }
    }
}
