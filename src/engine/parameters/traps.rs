//! Finds where a response is pending, and neither it nor a delay can ever come.
//!
//! Within one instant no clock changes. So this is a question about discrete states, once it is known which delays are 0.
//! The piece is split on that, as far as the question depends on it.

use hashbrown::HashMap;

use super::Interned;
use super::automaton::{OpenAutomaton, OpenClock, OpenMove};
use super::search::{PieceSearch, Treatment};
use crate::limits::checkpoint;
use crate::model::FRESH;
use crate::polyhedra::{Exact, LinearForm, Overflow, Polyhedron, Tableau};

enum Unsettled {
    /// Whether this row holds.
    Row(LinearForm),
    Overflow(Overflow),
}

/// The automaton at one instant, in a region.
struct Instant<'a> {
    automaton: &'a OpenAutomaton,
    region: Tableau,
    zeros: HashMap<LinearForm, bool>,
}

/// A state, and for each of its timers whether it may expire at this instant.
type Moment = (u32, Vec<bool>);

impl From<Overflow> for Unsettled {
    fn from(overflow: Overflow) -> Unsettled {
        Unsettled::Overflow(overflow)
    }
}

impl<'a> Instant<'a> {
    fn is_zero(&mut self, delay: &LinearForm) -> Result<bool, Unsettled> {
        if let Some(&known) = self.zeros.get(delay) {
            return Ok(known);
        }
        let positive = delay.plus(-1)?;
        let is_zero = !self.region.implies(&positive)?;
        if is_zero && !self.region.implies(&positive.negation()?)? {
            return Err(Unsettled::Row(positive));
        }
        self.zeros.insert(delay.clone(), is_zero);
        Ok(is_zero)
    }

    fn clocks(&self, state: u32) -> &'a [OpenClock] {
        self.automaton.known_state(state).map_or(&[], |state| &self.automaton.timings[state.timing].clocks)
    }

    /// For each timer of a state, whether it has no length at all. Such a one has run out as soon as it starts.
    fn spent(&mut self, state: u32) -> Result<Vec<bool>, Unsettled> {
        let is_spent = self.clocks(state).iter().map(|clock| match clock {
            OpenClock::Timer { latest, .. } => self.is_zero(latest),
            _ => Ok(false),
        });
        is_spent.collect()
    }

    fn after(&mut self, step: &OpenMove, target: u32, may_expire: &[bool]) -> Result<Moment, Unsettled> {
        let after = self.clocks(target).iter().zip(&step.plain.sources).map(|(clock, &source)| match clock {
            _ if source != FRESH => Ok(may_expire[source as usize]),
            OpenClock::Timer { earliest, .. } => self.is_zero(earliest),
            _ => Ok(true),
        });
        Ok((target, after.collect::<Result<_, _>>()?))
    }

    /// Whether a state is a trap for values at which only the spent timers have run out.
    fn is_trap(&mut self, state: u32) -> Result<bool, Unsettled> {
        let (mut moments, mut next) = (Interned::from_iter([(state, self.spent(state)?)]), 0);
        while let Some((state, may_expire)) = moments.get_index(next).cloned() {
            checkpoint(1, "looking for a response that cannot come");
            let Some(described) = self.automaton.known_state(state) else { return Ok(false) };
            let (timing, spent) = (&self.automaton.timings[described.timing], self.spent(state)?);
            if timing.late.is_none() || timing.invariant.is_some() && !spent.contains(&true) {
                return Ok(false);
            }
            for step in &described.moves {
                let is_possible = step.plain.awaited.iter().all(|&timer| may_expire[timer as usize])
                    && !step.plain.unexpired.iter().any(|&timer| spent[timer as usize]);
                match step.plain.target.filter(|_| is_possible) {
                    Some(_) if step.plain.answers => return Ok(false),
                    Some(target) => _ = moments.insert(self.after(step, target, &may_expire)?),
                    None => {}
                }
            }
            next += 1;
        }
        Ok(true)
    }

    /// The states that are traps, each with the rows that say which of its values are.
    fn traps(&mut self, states: &[u32]) -> Result<Vec<(u32, Vec<LinearForm>)>, Unsettled> {
        let mut traps = Vec::new();
        for &state in states {
            if self.is_trap(state)? {
                let (clocks, spent) = (self.clocks(state), self.spent(state)?);
                let running = (0..clocks.len())
                    .filter(|&timer| matches!(clocks[timer], OpenClock::Timer { .. }) && !spent[timer]);
                let rows = running.map(|timer| self.automaton.within(clocks, timer as u16).plus(-1));
                traps.push((state, rows.collect::<Exact<_>>()?));
            }
        }
        Ok(traps)
    }
}

impl PieceSearch<'_> {
    /// Raises an alarm if a kept polyhedron meets a trap.
    pub fn seek_traps(&mut self) -> Exact<()> {
        let is_pending = |&state: &u32| {
            self.automaton.known_state(state).is_some_and(|state| self.automaton.timings[state.timing].late.is_some())
        };
        let mut pending: Vec<u32> = self.kept.keys().copied().filter(is_pending).collect();
        pending.sort_unstable();
        let mut regions = vec![self.piece.clone()];
        while let Some(region) = regions.pop() {
            let mut instant = Instant { automaton: self.automaton, region: region.tableau()?, zeros: HashMap::new() };
            match instant.traps(&pending) {
                Ok(traps) => traps.iter().try_for_each(|(state, rows)| self.spring(*state, &region.and(rows)))?,
                Err(Unsettled::Row(row)) => regions.extend([region.and(&[row.negation()?]), region.and(&[row])]),
                Err(Unsettled::Overflow(overflow)) => return Err(overflow),
            }
        }
        Ok(())
    }

    fn spring(&mut self, state: u32, trap: &Polyhedron) -> Exact<()> {
        for node in self.kept[&state].clone() {
            if matches!(self.nodes[node].treatment, Treatment::Expanded(_)) {
                self.alarm(node, trap.rows())?;
            }
        }
        Ok(())
    }
}
