//! Follows the timers along a scheduled path, to learn in hindsight which delay each must pick.

use super::automaton::Automaton;
use super::leaves::Clocked;
use super::overflow;
use super::schedule::Leg;
use super::timers::{FRESH, Timer};
use crate::eval::{Result, TermId};
use crate::event::Event;
use crate::machine::{Act, LeafId, Ways, Yield};

/// A timer of the run, named by its place in the list of all of them.
pub type TimerId = usize;

/// What one leaf does in a move.
pub struct Part {
    pub leaf: LeafId,
    pub event: Event,
    /// The timers that must have expired first.
    pub expired: Vec<TimerId>,
    pub target: TermId,
    pub timers: Vec<TimerId>,
}

/// A move of the machine, and the time until which it rests afterwards.
pub struct Turn {
    pub event: Event,
    pub parts: Vec<Part>,
    pub started: Vec<(LeafId, Vec<TimerId>)>,
    pub target: Vec<u64>,
    pub until: i64,
}

pub struct Plan {
    pub turns: Vec<Turn>,
    /// When each timer expires, if ever.
    pub dues: Vec<Option<i128>>,
}

impl Plan {
    pub fn new(automaton: &Automaton, legs: impl Iterator<Item = (Leg, i128)>) -> Result<Plan> {
        let (mut plan, clocked) = (Plan { turns: Vec::new(), dues: Vec::new() }, &automaton.clocked);
        let mut running = vec![Vec::new(); clocked.leaves.len()];
        let mut before: Option<(u32, i128)> = None;
        for (leg, until) in legs {
            let target = automaton.words(leg.state).to_vec();
            let until_units = i64::try_from(until).map_err(|_| overflow())?;
            let mut turn =
                Turn { event: Event::EXPIRY, parts: Vec::new(), started: Vec::new(), target, until: until_units };
            let started = match before {
                Some((state, now)) => {
                    plan.take(clocked, (automaton.words(state), leg.step), now, &mut running, &mut turn)?
                }
                None => clocked.machine.network.leaf_ids().collect(),
            };
            let now = before.map_or(0, |(_, now)| now);
            for leaf in started.into_iter().filter(|&leaf| clocked.machine.leaf_state(leaf, &turn.target) != 0) {
                let clocks = clocked.row(leaf, &turn.target).clocks.iter();
                running[leaf.index()] = clocks.map(|clock| plan.start(clock.timer, now)).collect();
                turn.started.push((leaf, running[leaf.index()].clone()));
            }
            plan.turns.push(turn);
            before = Some((leg.state, until));
        }
        Ok(plan)
    }

    /// A timer runs for as long as it can, unless a move needs it sooner.
    fn start(&mut self, timer: Timer, now: i128) -> TimerId {
        self.dues.push((!timer.is_endless()).then(|| now + i128::from(timer.latest)));
        self.dues.len() - 1
    }

    /// Fills in `turn` from move number `step` of `state`, and gives the leaves that it starts.
    fn take(
        &mut self,
        clocked: &Clocked,
        (state, step): (&[u64], u32),
        now: i128,
        running: &mut [Vec<TimerId>],
        turn: &mut Turn,
    ) -> Result<Vec<LeafId>> {
        let (mut steps, mut started) = (0.., Vec::new());
        clocked.visit_ways(state, &mut Ways::default(), |yields, way| {
            let &Yield::Transition(event) = yields else { return Ok(()) };
            if steps.next() != Some(step) {
                return Ok(());
            }
            turn.event = event;
            for (&act, timed) in way.acts.iter().zip(way.edges) {
                started.extend(clocked.machine.started(act));
                let Act::Move(leaf, edge) = act else { continue };
                let (guard, sources) = timed.map_or((&[][..], &[][..]), |timed| (&timed.guard[..], &timed.sources[..]));
                let old = std::mem::take(&mut running[leaf.index()]);
                let expired: Vec<_> = guard.iter().map(|&timer| old[timer as usize]).collect();
                expired
                    .iter()
                    .for_each(|&timer| self.dues[timer] = Some(self.dues[timer].map_or(now, |due| due.min(now))));
                let clocks = clocked.leaves[leaf.index()].rows[edge.target as usize].clocks.iter().zip(sources);
                let timers: Vec<_> = clocks
                    .map(
                        |(clock, &source)| {
                            if source == FRESH { self.start(clock.timer, now) } else { old[source as usize] }
                        },
                    )
                    .collect();
                running[leaf.index()] = timers.clone();
                let target = clocked.machine.network[leaf].table.term(edge.target);
                turn.parts.push(Part { leaf, event: edge.event, expired, target, timers });
            }
            Ok(())
        })?;
        started.sort_unstable();
        started.dedup();
        Ok(started)
    }
}
