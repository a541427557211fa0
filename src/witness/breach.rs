//! Says how a run breaks a formula, and confirms that it is a fair run, from the definitions alone.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Run, RunAction};
use crate::compile::Compiler;
use crate::error::Result;
use crate::event::Event;
use crate::ltl::{Ltl, Strength, Word};
use crate::property::{Breach, RunEnd, visible};
use crate::semantics::Moves;
use crate::term::EventSet;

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
    let blame = ltl.formula.blame(&Word { letters, loop_start }).expect("the run breaks the formula");
    (breach.promise, breach.lapse) = (blame.promise, blame.lapse);
    breach.trigger = blame.trigger.and_then(|letter| steps.get(letter).copied());
    Ok(())
}

/// Whether the loop of a run, from step `start` on, is fair. It notes in `breach` what the loop ignores.
pub fn is_fair(
    compiler: &mut Compiler,
    ltl: &Ltl<EventSet>,
    (run, start): (&Run, usize),
    breach: &mut Breach<Event>,
) -> Result<bool> {
    let (performed, mut moves) = (visible(run.events().skip(start)), Moves::default());
    let mut offers = BTreeSet::new();
    for term in (start..run.steps.len()).map(|step| run.state(step)).unique() {
        compiler.moves(term, run.context, &mut moves)?;
        compiler.spend(moves.indices().len())?;
        offers.insert(visible(moves.iter().map(|(_, step)| step.event).filter(|event| event.is_declared())));
    }
    let ignored = visible(offers.iter().flatten().copied().filter(|event| performed.binary_search(event).is_err()));
    (breach.always_offered, breach.often_offered) =
        ignored.into_iter().partition(|event| offers.iter().all(|offers| offers.binary_search(event).is_ok()));
    for condition in &ltl.fairness {
        let is_neglected = match (condition.events, condition.strength) {
            (None, Strength::Weak) => !breach.always_offered.is_empty(),
            (None, Strength::Strong) => !breach.always_offered.is_empty() || !breach.often_offered.is_empty(),
            (Some(set), strength) => {
                let offering: Vec<bool> = offers.iter().map(|offers| meets(compiler, set, offers)).try_collect()?;
                let is_due =
                    if strength == Strength::Weak { !offering.contains(&false) } else { offering.contains(&true) };
                is_due && !meets(compiler, set, &performed)?
            }
        };
        if is_neglected {
            return Ok(false);
        }
    }
    Ok(true)
}

fn meets(compiler: &mut Compiler, set: EventSet, events: &[Event]) -> Result<bool> {
    events.iter().map(|&event| compiler.evaluator.contains(set, event)).process_results(|mut each| each.any(|it| it))
}
