//! Says how a run breaks a formula, and confirms that it is a fair run, from the definitions alone.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Run, RunAction};
use crate::compile::Compiler;
use crate::compile::clocks::runs;
use crate::error::Result;
use crate::event::Event;
use crate::ltl::{LassoWord, Ltl, Strength};
use crate::property::{Breach, RunEnd, visible};
use crate::semantics::Moves;
use crate::term::{EventSet, Term};

/// Fills in what the events of a run show. Any loop starts at action `start`.
pub fn complete(
    compiler: &mut Compiler,
    (ltl, timed): (&Ltl<EventSet>, bool),
    (actions, start): (&[RunAction], usize),
    breach: &mut Breach<Event>,
) -> Result<()> {
    if matches!(breach.end, RunEnd::Deadlock | RunEnd::Timelock) {
        let has_terminated = actions.iter().any(|action| action.event() == Event::TICK);
        breach.end = if has_terminated {
            RunEnd::Termination
        } else if timed {
            RunEnd::Timelock
        } else {
            RunEnd::Deadlock
        };
    }
    let (steps, mut letters) =
        (actions.iter().positions(|action| action.event().is_declared()).collect_vec(), Vec::new());
    for &step in &steps {
        let holds = ltl.atoms.iter().map(|&atom| compiler.evaluator.contains(atom, actions[step].event()));
        letters.push(Some(holds.collect::<Result<_>>()?));
    }
    let loop_start = steps.partition_point(|&step| breach.end != RunEnd::Loop || step < start);
    if loop_start == letters.len() {
        letters.push((breach.end != RunEnd::Event).then(|| vec![false; ltl.atoms.len()]));
    }
    let blame = ltl.formula.blame(&LassoWord { letters, loop_start }).expect("the run breaks the formula");
    (breach.promise, breach.lapse) = (blame.promise, blame.lapse);
    breach.trigger = blame.trigger.and_then(|letter| steps.get(letter).copied());
    Ok(())
}

/// What the loop of a run does, and what it could do.
pub struct RunLoop {
    performed: Vec<Event>,
    /// Each set that one of its states offers.
    offers: BTreeSet<Vec<Event>>,
    /// Whether a compression may have merged states that fairness tells apart.
    is_blurred: bool,
}

impl RunLoop {
    /// The loop starts at step `start`.
    pub fn new(compiler: &mut Compiler, run: &Run, start: usize) -> Result<RunLoop> {
        let (mut offers, mut is_blurred, mut moves) = (BTreeSet::new(), false, Moves::default());
        for term in (start..run.steps.len()).map(|step| run.state(step)).unique() {
            compiler.moves(term, run.context, &mut moves)?;
            compiler.spend(moves.indices().len())?;
            offers.insert(visible(moves.iter().map(|(_, step)| step.event).filter(|event| event.is_declared())));
            is_blurred |= !run.context.has_fairness && runs(compiler, term, &|part| matches!(part, Term::Graph { .. }));
        }
        Ok(RunLoop { performed: visible(run.events().skip(start)), offers, is_blurred })
    }

    /// The events that it never performs: those that are always on offer, and those that only often are.
    fn ignored(&self) -> (Vec<Event>, Vec<Event>) {
        let ignored =
            self.offers.iter().flatten().copied().filter(|event| self.performed.binary_search(event).is_err());
        let is_constant = |event: &Event| self.offers.iter().all(|offers| offers.binary_search(event).is_ok());
        visible(ignored).into_iter().partition(|event| !self.is_blurred && is_constant(event))
    }

    pub fn is_fair(&self, compiler: &mut Compiler, ltl: &Ltl<EventSet>) -> Result<bool> {
        let (always_offered, often_offered) = self.ignored();
        for condition in &ltl.fairness {
            let is_neglected = match (condition.events, condition.strength) {
                (None, Strength::Weak) => !always_offered.is_empty(),
                (None, Strength::Strong) => !always_offered.is_empty() || !often_offered.is_empty(),
                (Some(set), strength) => {
                    let offering: Vec<bool> =
                        self.offers.iter().map(|offers| meets(compiler, set, offers)).try_collect()?;
                    let is_due =
                        if strength == Strength::Weak { !offering.contains(&false) } else { offering.contains(&true) };
                    is_due && !meets(compiler, set, &self.performed)?
                }
            };
            if is_neglected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Notes in `breach`, which has its lapse by now, what the loop ignores.
    pub fn describe(&self, compiler: &mut Compiler, ltl: &Ltl<EventSet>, breach: &mut Breach<Event>) -> Result<()> {
        (breach.always_offered, breach.often_offered) = self.ignored();
        let named = ltl.formula.atoms().filter(|(_, text)| breach.lapse.contains(text)).collect_vec();
        breach.awaited.clear();
        for (&event, (atom, _)) in breach.always_offered.iter().chain(&breach.often_offered).cartesian_product(named) {
            breach.awaited.extend(compiler.evaluator.contains(ltl.atoms[atom], event)?.then_some(event));
        }
        breach.awaited.dedup();
        Ok(())
    }
}

fn meets(compiler: &mut Compiler, set: EventSet, events: &[Event]) -> Result<bool> {
    events.iter().map(|&event| compiler.evaluator.contains(set, event)).process_results(|mut each| each.any(|it| it))
}
