//! What is done when a path comes back to a discrete state with new values. A poll against an open delay does so for ever.
//!
//! The *hull* has those rows of the earlier polyhedron, and a few more, that the new one satisfies too. None comes from
//! the new one, which would unroll the loop. *Widening* takes the hull as it is, after Cousot and Halbwachs (1978), and
//! proves that conditions are sufficient. *Acceleration* finds where all of the hull is reachable, and proves them necessary.

use super::automaton::{OpenClock, OpenTiming, OpenTransfer};
use super::search::{PieceSearch, PolyhedronNode, Treatment};
use super::store::{Passage, PolyhedronId, successor};
use crate::model::FRESH;
use crate::polyhedra::{Exact, LinearForm, Polyhedron, difference};

/// Acceleration is tried on one more lap than is allowed before widening, but on no more than this.
const MOST_ACCELERATED_LAPS: usize = 5;
/// It is given up if the hull falls into more pieces.
const MOST_PIECES: usize = 32;
/// A lap of one move ends with all of its delay, so a clock that it restarts is at 0 only if it has taken no time.
/// The second try at a long wait leaves out such values, which no lap gives.
const LONG_WAIT_TRIES: usize = 2;

/// The way from the last visit to a state back to it.
struct LapTaken {
    from: usize,
    passages: Vec<Passage>,
    /// How many earlier visits the path has made.
    count: usize,
}

impl PieceSearch<'_> {
    /// Gives a node that includes the new one.
    pub fn admit(&mut self, new: PolyhedronNode) -> Exact<usize> {
        if let Some(cover) = self.cover(&new)? {
            return Ok(cover);
        }
        let Some(lap) = self.lap(&new) else { return self.insert(new) };
        let is_early = lap.count <= MOST_ACCELERATED_LAPS.min(self.allowance.laps.saturating_add(1));
        let survivors = if new.is_exact && is_early { self.survivors(&lap) } else { Vec::new() };
        self.seek_long_wait(&lap, new.polyhedron, &survivors)?;
        let accelerates = !survivors.is_empty();
        let widens = lap.count > self.allowance.laps;
        if !accelerates && !widens {
            return self.insert(new);
        }
        let hull = self.hull(&lap, new.polyhedron)?;
        if accelerates {
            self.accelerate(&lap, hull, &new)?;
        }
        match self.cover(&new)? {
            Some(cover) => Ok(cover),
            None if widens && !self.store.includes(new.polyhedron, hull)? => {
                self.insert(PolyhedronNode { polyhedron: hull, is_exact: false, ..new })
            }
            None => self.insert(new),
        }
    }

    fn lap(&self, new: &PolyhedronNode) -> Option<LapTaken> {
        self.kept.get(&new.state)?;
        let path = || std::iter::successors(new.parent, |&(node, _)| self.nodes[node].parent);
        let mut visits = path().enumerate().filter(|(_, (node, _))| self.nodes[*node].state == new.state);
        let (length, (from, _)) = visits.next()?;
        let mut passages: Vec<_> = path().take(length + 1).map(|(_, passage)| passage).collect();
        passages.reverse();
        Some(LapTaken { from, passages, count: 1 + visits.count() })
    }

    fn timing_of(&self, lap: &LapTaken) -> &OpenTiming {
        &self.automaton.timings[lap.passages[lap.passages.len() - 1].timing]
    }

    /// The clocks that run all through a lap, and end it under the number that they began with.
    fn survivors(&self, lap: &LapTaken) -> Vec<usize> {
        let source = |timer: usize, passage: &Passage| {
            let source = self.automaton.transfers[passage.transfer].sources[timer];
            (source != FRESH).then_some(usize::from(source))
        };
        let counted = self.timing_of(lap).counted();
        counted.filter(|&timer| lap.passages.iter().rev().try_fold(timer, source) == Some(timer)).collect()
    }

    fn hull(&mut self, lap: &LapTaken, new: PolyhedronId) -> Exact<PolyhedronId> {
        let (old, timing) = (self.nodes[lap.from].polyhedron, self.timing_of(lap));
        let (clocks, counted) = (&timing.clocks, timing.counted().collect::<Vec<_>>());
        let mut rows = [self.store.get(old).rows(), self.piece.rows()].concat();
        for &timer in &counted {
            rows.push(self.automaton.within(clocks, timer as u16));
            let own = LinearForm::variable(self.automaton.column(timer));
            let others = counted.iter().filter(|&&other| other != timer);
            rows.extend(others.map(|&other| own.clone().with(self.automaton.column(other), -1)));
        }
        let mut common = Vec::new();
        for row in rows {
            if self.store.implies(new, &row)? && self.store.implies(old, &row)? {
                common.push(row);
            }
        }
        self.store.add(common.into_iter().collect())
    }

    /// Stores the hull as exact, for the parameters at which each of its points is known to be reachable or else comes
    /// from another by a lap that takes time. All are then reachable, by induction on the surviving clock.
    fn accelerate(&mut self, lap: &LapTaken, hull: PolyhedronId, new: &PolyhedronNode) -> Exact<()> {
        let whole = self.store.get(hull).clone();
        let Some(image) = self.image(lap, &whole)? else { return Ok(()) };
        let exact = self.kept[&new.state].iter().map(|&node| &self.nodes[node]).filter(|node| node.is_exact);
        let reached =
            exact.map(|node| node.polyhedron).chain([new.polyhedron]).map(|polyhedron| &**self.store.get(polyhedron));
        for region in self.where_covered(&whole, [&image].into_iter().chain(reached.rev()))? {
            let polyhedron = self.store.add(whole.and(region.rows()))?;
            if !self.store.is_empty(polyhedron) {
                self.insert(PolyhedronNode { polyhedron, treatment: Treatment::Waiting, ..*new })?;
            }
        }
        Ok(())
    }

    /// Raises an alarm where laps can go on until a response is late, however many that takes.
    ///
    /// Take the reachable values at which no surviving timer runs out before then, and leave the survivors aside. If each
    /// comes from another of them by a lap that takes time, there are runs of laps of any length.
    fn seek_long_wait(&mut self, lap: &LapTaken, reached: PolyhedronId, survivors: &[usize]) -> Exact<()> {
        let timing = self.timing_of(lap);
        let is_timed = survivors.iter().any(|&timer| matches!(timing.clocks[timer], OpenClock::Stopwatch { .. }));
        let Some(late) = timing.late.as_ref().filter(|_| is_timed && !self.awaits_a_survivor(lap)) else {
            return Ok(());
        };
        let timers = survivors.iter().filter(|&&timer| matches!(timing.clocks[timer], OpenClock::Timer { .. }));
        let outlast = timers.map(|&timer| self.automaton.within(&timing.clocks, timer as u16).combine(1, 1, late));
        let columns: Vec<_> = survivors.iter().map(|&timer| self.automaton.column(timer)).collect();
        let aside = |values| columns.iter().try_fold(values, |values: Polyhedron, &column| values.eliminate(column));
        let mut values = aside(self.store.get(reached).and(&outlast.collect::<Exact<Vec<_>>>()?))?;
        for _ in 0..LONG_WAIT_TRIES {
            let Some(image) = self.image(lap, &values)?.map(aside).transpose()? else { break };
            for region in self.where_covered(&values, [&image])? {
                self.alarm(lap.from, region.rows())?;
            }
            values = values.and(image.rows());
        }
        Ok(())
    }

    /// Whether some move of a lap waits for a clock that runs on after it. Only the clock of a priority's bar can.
    fn awaits_a_survivor(&self, lap: &LapTaken) -> bool {
        lap.passages.iter().map(|passage| &self.automaton.transfers[passage.transfer]).any(
            |OpenTransfer { guard, sources }| {
                let mut kept = sources
                    .iter()
                    .filter(|&&source| source != FRESH)
                    .map(|&source| self.automaton.column(source.into()));
                kept.any(|column| guard.iter().any(|row| row.get(column) > 0))
            },
        )
    }

    /// Regions of the parameters in which `whole` has points, all of which lie in `others`.
    fn where_covered<'a>(
        &self,
        whole: &Polyhedron,
        others: impl IntoIterator<Item = &'a Polyhedron>,
    ) -> Exact<Vec<Polyhedron>> {
        let shadow = |polyhedron: &Polyhedron| polyhedron.project(self.automaton.parameters);
        let (Some(rest), Some(all)) = (difference(whole, others, MOST_PIECES)?, shadow(whole)?) else {
            return Ok(Vec::new());
        };
        let gaps: Vec<_> = rest.iter().filter_map(|piece| shadow(piece).transpose()).collect::<Exact<_>>()?;
        Ok(difference(&all, &gaps, MOST_PIECES)?.unwrap_or_default())
    }

    /// What a lap of at least one unit makes of some values. One more clock, the last, measures it.
    fn image(&self, lap: &LapTaken, before: &Polyhedron) -> Exact<Option<Polyhedron>> {
        let mut extra = self.timing_of(lap).clocks.len();
        let mut values = before.and(&[LinearForm::default().with(self.automaton.column(extra), -1)]);
        for passage in &lap.passages {
            let mut transfer: OpenTransfer = self.automaton.transfers[passage.transfer].clone();
            let mut timing = self.automaton.timings[passage.timing].clone();
            transfer.sources.push(std::mem::replace(&mut extra, timing.clocks.len()) as u16);
            timing.clocks.push(OpenClock::Stopwatch { bound: LinearForm::default() });
            let after = successor(&values, self.automaton.column(0), &transfer, &timing)?;
            let Some(after) = after.and(&timing.requirements).minimised()? else { return Ok(None) };
            values = after;
        }
        let column = self.automaton.column(extra);
        values.and(&[LinearForm::variable(column).with(0, -1)]).eliminate(column)?.minimised()
    }
}
