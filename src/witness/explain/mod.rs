//! Turns a failing run into a description that a person can follow.
//!
//! The run is followed on a [`tree`] of named components, which gives a [`history`] of what each did. Compressed
//! components are opened by [`splice`], and [`obstacle`] finds which refuses what at the end. Only then does anything
//! become text, in a [`Counterexample`] that every report can read without an evaluator.
//!
//! The [`stepper`] gives the same view of a process one transition at a time.

pub(crate) mod abridge;
pub mod counterexample;
mod describe;
pub(crate) mod enabled;
mod history;
pub(crate) mod naming;
mod obstacle;
mod outline;
mod promises;
mod repeats;
mod retrace;
pub(crate) mod specification;
mod splice;
pub(crate) mod stepper;
pub(crate) mod summary;
#[cfg(test)]
mod tests;
mod tree;

pub use counterexample::*;
pub(crate) use describe::prefix_span;
pub(crate) use outline::outline;

use self::describe::HistoryDescriber;
use self::history::{FaultSteps, History};
use self::tree::ComponentTree;
use crate::compile::Compiler;
use crate::error::{Error, Result};
use crate::property::Violation;
use crate::witness::Witness;

/// The work, in steps of the evaluator, that each optional part of an explanation may take. It is well under a second.
const FUEL: u64 = 3_000_000;

/// Explains a witness, in time proportional to the length of its run and the width of its process.
/// Also says whether the run was retraced through the source of every compression, which confirms those too.
///
/// Opening compressions and finding which component blocks which are optional: each has a budget of counted work, and
/// stops early at a limit. A limit reached anywhere else is an error, and leaves the caller with the [`outline()`].
pub(crate) fn explain(compiler: &mut Compiler, witness: Witness) -> Result<(Counterexample, bool)> {
    let (mut tree, run) = (ComponentTree::default(), &witness.run);
    let root = tree.builder(compiler).root(run.start, witness.subject, run.context)?;
    let mut history = History {
        marks: marks(&witness.fault, witness.loop_start),
        ..History::follow(compiler, &mut tree, root, run)?
    };
    history.steps.iter_mut().zip(&witness.bearings).for_each(|(step, &bearing)| step.bearing = bearing);
    let (mut history, is_open) = splice::splice(compiler, &mut tree, history, ends_in_refusal(&witness.fault));
    history.merge_delays(describe::depends_on_offers(&witness.fault));
    Ok((HistoryDescriber::new(compiler, &tree, history).describe(witness)?, is_open))
}

/// Asks whether a list of so many items would fit within the memory limit.
fn reserve<T>(compiler: &Compiler, count: usize) -> Result<()> {
    let reserved = compiler.evaluator.limits().reserve(count * size_of::<T>());
    reserved.map_err(|limit| Error::Limit(limit, "the counterexample".into()))
}

fn within_fuel<T>(compiler: &mut Compiler, work: impl FnOnce(&mut Compiler) -> T) -> T {
    compiler.with_fuel(Some(FUEL), work)
}

fn marks(fault: &Violation, loop_start: usize) -> FaultSteps {
    FaultSteps { loop_start: fault.is_loop().then_some(loop_start), trigger: fault.trigger() }
}

/// Whether the fault lies in what the last state refuses.
fn ends_in_refusal(fault: &Violation) -> bool {
    fault.offered().is_some()
        || fault.stops_time()
        || fault.ends_in(RunEnd::Deadlock)
        || matches!(fault, Fault::Refusal(_) | Fault::Deadlock)
}
