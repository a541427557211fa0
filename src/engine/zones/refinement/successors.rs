//! Expands one node: the implementation waits and then moves, and the specification must be able to follow both.

use super::antichain::PairZone;
use super::effort::{Effort, difference};
use super::members::{Delay, Member, MemberStepper};
use super::side::{ClockedSide, too_long};
use super::simplify::{NodePart, merged, simplify};
use crate::compile::Expander;
use crate::dbm::{Dbm, Embedding};
use crate::engine::zones::automaton::TimedMove;
use crate::engine::zones::matrix::Zone;
use crate::error::Result;
use crate::event::Event;
use crate::property::{Refusal, Violation, visible};

pub struct Sides {
    pub implementation: ClockedSide,
    pub specification: ClockedSide,
    pub refusals: bool,
    pub divergences: bool,
}

pub struct PairSuccessor {
    /// The index of the move. `None` where a delay was only cut short.
    pub step: Option<u32>,
    /// The points at which it is made. The clocks are the parent's anchors, the delay, and the parent's timers.
    pub entry: Dbm,
    /// What each clock of the new node is selected from.
    pub sources: Vec<usize>,
    pub pairs: PairZone,
}

/// Where the specification cannot follow.
pub struct PairFault {
    /// With the clocks of [`PairSuccessor::entry`].
    pub point: Vec<i64>,
    /// The move that it cannot follow, if the fault is one.
    pub step: Option<u32>,
    pub fault: Violation,
}

/// The successors, or else a fault.
pub type Expansion = std::result::Result<Vec<PairSuccessor>, PairFault>;

/// A node, after all the delays of the implementation.
struct DelayedNode<'a, 'b> {
    implementation: &'a mut ClockedSide,
    stepper: MemberStepper<'a, 'b>,
    state: u32,
    delay: Delay,
    /// All that the specification can be.
    closure: Vec<Member>,
    /// Those from which the others follow at once. The others often exist at one instant alone, and would split nodes.
    kernel: Vec<Member>,
    successors: Vec<PairSuccessor>,
}

pub fn expand(sides: &mut Sides, expander: &mut Expander, node: &PairZone, effort: &mut Effort) -> Result<Expansion> {
    let Sides { implementation, specification, refusals, divergences } = sides;
    let (state, anchors) = (node.state, node.anchors + 1);
    let anchored = |zone: &Dbm| zone.select((1..anchors).chain([0]).chain(anchors..=zone.clocks()));
    let mut kernel: Vec<_> =
        node.members.iter().map(|member| Member { zone: anchored(&member.zone), ..*member }).collect();
    let start = anchored(&node.zone);
    let mut zone = implementation.delay(state, &start, 0).unwrap_or(start);
    let offers = refusals.then(|| visible(implementation.automaton.offered(state)));
    let mut delay = Delay { anchors: zone.first(anchors), offers };
    let mut stepper = MemberStepper { specification, expander, effort, anchors };
    let closure = merged(stepper.closure(&kernel, Some(&mut delay))?, stepper.effort)?;
    kernel.extend(closure.iter().filter_map(|member| stepper.delayed(member, &delay, 1)));
    let kernel = merged(kernel, stepper.effort)?;
    let cut = Some(delay.anchors.most(anchors)).filter(|&end| end < zone.most(anchors));
    assert!(zone.intersect(&delay.anchors, Embedding::SAME), "a cut leaves the start of a delay");
    let mut waiting = DelayedNode { implementation, stepper, state, delay, closure, kernel, successors: Vec::new() };
    let zones = if *divergences { waiting.before_divergence(zone)? } else { vec![zone] };
    if let Some(breach) = waiting.delay_not_followed(&zones)? {
        return Ok(Err(breach));
    }
    for zone in &zones {
        if *divergences && let Some(breach) = waiting.divergence(zone)? {
            return Ok(Err(breach));
        }
        for (index, step) in (0..).zip(waiting.implementation.automaton.moves(state).to_vec()) {
            if let Some(breach) = waiting.take(zone, index, &step)? {
                return Ok(Err(breach));
            }
        }
        cut.into_iter().try_for_each(|end| waiting.pause(zone, end))?;
    }
    Ok(Ok(waiting.successors))
}

impl DelayedNode<'_, '_> {
    /// The parts of `zone` in which the specification has not diverged. After that it allows anything.
    fn before_divergence(&mut self, zone: Dbm) -> Result<Vec<Dbm>> {
        let (MemberStepper { specification, expander, effort, anchors }, mut after) = (&mut self.stepper, Vec::new());
        for member in &self.closure {
            let diverging = specification.diverging(expander, (member.state, &member.zone), effort)?;
            after.extend(diverging.map(|zone| zone.first(*anchors)));
        }
        after.iter_mut().for_each(|anchors| anchors.delay(0));
        difference(vec![zone], &after, Embedding::SAME, effort)
    }

    fn divergence(&mut self, zone: &Dbm) -> Result<Option<PairFault>> {
        let diverging =
            self.implementation.diverging(self.stepper.expander, (self.state, zone), self.stepper.effort)?;
        Ok(diverging.map(|zone| PairFault { point: zone.lowest_point(), step: None, fault: Violation::Divergence }))
    }

    /// The earliest point of `zones` at whose anchors there is no member.
    fn uncovered(&mut self, zones: &[Dbm], members: &[Member]) -> Result<Option<Vec<i64>>> {
        let anchors = self.stepper.anchors;
        let covered: Vec<_> = members.iter().map(|member| member.zone.first(anchors)).collect();
        let left = difference(zones.to_vec(), &covered, Embedding::SAME, self.stepper.effort)?;
        Ok(left.iter().min_by_key(|zone| zone.least(anchors)).map(Dbm::lowest_point))
    }

    /// The members so many units before a point.
    fn members_at(&self, point: &[i64], before: i64) -> Vec<Member> {
        let mut members = self.closure.clone();
        members.retain_mut(|member| {
            (1..=self.stepper.anchors).all(|anchor| member.zone.fix(anchor, point[anchor] - before))
        });
        members
    }

    fn trace_fault(&self, members: &[Member]) -> Violation {
        let specification = &*self.stepper.specification;
        let events = members.iter().flat_map(|Member { state, zone }| {
            let moves = specification.automaton.moves(*state).iter();
            moves
                .filter(|step| specification.guard(*state, zone, step).is_some())
                .filter_map(|step| specification.observed(step))
        });
        Violation::Trace { allows: visible(events) }
    }

    fn delay_not_followed(&mut self, zones: &[Dbm]) -> Result<Option<PairFault>> {
        let kernel = std::mem::take(&mut self.kernel);
        let point = self.uncovered(zones, &kernel);
        self.kernel = kernel;
        let Some(point) = point? else { return Ok(None) };
        let (members, specification) = (self.members_at(&point, 1), &*self.stepper.specification);
        let delaying = members.iter().filter(|member| specification.delay(member.state, &member.zone, 1).is_some());
        let mut acceptances: Vec<_> =
            delaying.map(|member| visible(specification.automaton.offered(member.state))).collect();
        acceptances.sort_unstable();
        acceptances.dedup();
        let fault = match self.delay.offers.clone().filter(|_| !acceptances.is_empty()) {
            Some(offers) => Violation::RefusalTrace(Refusal { offers, acceptances }),
            None => self.trace_fault(&members),
        };
        Ok(Some(PairFault { point, step: None, fault }))
    }

    /// Adds the successors by one move, unless the specification cannot follow it.
    fn take(&mut self, zone: &Dbm, index: u32, step: &TimedMove) -> Result<Option<PairFault>> {
        let Some(entry) = self.implementation.guard(self.state, zone, step) else { return Ok(None) };
        let anchors = self.stepper.anchors;
        let members = match self.implementation.observed(step) {
            None => self.kernel.clone(),
            Some(event) => {
                let members = self.stepper.after(&self.closure, &entry.first(anchors), event)?;
                if let Some(point) = self.uncovered(std::slice::from_ref(&entry), &members)? {
                    let fault = self.trace_fault(&self.members_at(&point, 0));
                    return Ok(Some(PairFault { point, step: Some(index), fault }));
                }
                members
            }
        };
        // Nothing is observed after ✓.
        if step.event != Event::TICK {
            let timers = self.implementation.sources(self.stepper.expander, step, anchors, self.stepper.effort)?;
            self.add((Some(index), step.target), (entry, &timers), members)?;
        }
        Ok(None)
    }

    /// Adds the successors at the end of a delay that has been cut short.
    fn pause(&mut self, zone: &Dbm, end: i64) -> Result<()> {
        let (mut entry, anchors) = (zone.clone(), self.stepper.anchors);
        if !entry.fix(anchors, end) {
            return Ok(());
        }
        let timers = self.implementation.own_timers(self.state, anchors);
        self.add((None, self.state), (entry, &timers), self.kernel.clone())
    }

    fn add(
        &mut self,
        (step, state): (Option<u32>, u32),
        (entry, timers): (Dbm, &[usize]),
        members: Vec<Member>,
    ) -> Result<()> {
        if !Zone::of(&entry).fits() {
            return Err(too_long());
        }
        let whole = NodePart { entry, anchors: (1..=self.stepper.anchors).collect(), members };
        for NodePart { entry, anchors, members } in simplify(whole, self.stepper.effort)? {
            let sources = [&anchors, timers].concat();
            let pairs =
                PairZone { state, anchors: anchors.len(), zone: entry.select(sources.iter().copied()), members };
            self.successors.push(PairSuccessor { step, entry, sources, pairs });
        }
        Ok(())
    }
}
