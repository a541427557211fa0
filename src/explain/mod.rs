//! Turns a failing run into an account that a person can follow.
//!
//! The run is followed on a [`network`] of named components, which gives a [`trail`] of who did what. Compressed
//! components are opened by [`splice`], and [`obstacle`] finds who stands in whose way at the end. Only then does
//! anything become text, in a [`Counterexample`] that every report can read without an evaluator.
//!
//! The [`stepper`] gives the same view of a process one transition at a time.

mod account;
pub mod counterexample;
pub(crate) mod naming;
mod network;
mod obstacle;
mod outline;
pub(crate) mod outlook;
mod retrace;
pub(crate) mod specification;
mod splice;
pub(crate) mod stepper;
pub(crate) mod summary;
#[cfg(test)]
mod tests;
mod trail;

pub use counterexample::*;
pub(crate) use outline::outline;

use self::account::Account;
use self::network::Network;
use self::trail::{Marks, Trail};
use crate::check::{self, Witness};
use crate::eval::{Error, Result};
use crate::process::Semantics;

/// The work, in steps of the evaluator, that may go into each refinement of an explanation. It is well under a second.
const FUEL: u64 = 3_000_000;

/// Explains a witness, in time proportional to the length of its run and the width of its process.
/// Also says whether the run was retraced through the source of every compression, which confirms those too.
///
/// Opening compressions and finding who is in whose way are optional: each has a budget of counted work, and stops
/// early at a limit. A limit that is reached anywhere else is an error, and leaves the caller with the [`outline()`].
pub(crate) fn explain(semantics: &mut Semantics, witness: Witness) -> Result<(Counterexample, bool)> {
    let (mut network, run) = (Network::default(), &witness.run);
    let root = network.root(semantics, run.start, witness.subject, run.reading)?;
    let trail = Trail { marks: marks(&witness.fault), ..Trail::follow(semantics, &mut network, root, run)? };
    let (mut trail, is_open) = splice::splice(semantics, &mut network, trail, ends_in_refusal(&witness.fault));
    trail.merge_delays(account::turns_on_offers(&witness.fault));
    Ok((Account::new(semantics, &network, trail).tell(witness)?, is_open))
}

/// Asks whether a list of so many items would fit within the memory limit.
fn reserve<T>(semantics: &Semantics, count: usize) -> Result<()> {
    let reserved = semantics.evaluator.limits().reserve(count * size_of::<T>());
    reserved.map_err(|limit| Error::Limit(limit, "the counterexample".into()))
}

fn within_fuel<T>(semantics: &mut Semantics, work: impl FnOnce(&mut Semantics) -> T) -> T {
    let before = semantics.evaluator.set_fuel(Some(FUEL));
    let result = work(semantics);
    semantics.evaluator.set_fuel(before);
    result
}

fn marks(fault: &check::Fault) -> Marks {
    use check::Fault::*;
    match *fault {
        TimewiseRefusal { start, .. } | Divergence { start } | Silence { start } | Zeno { start } => {
            Marks { loop_start: Some(start), trigger: None }
        }
        LateResponse { trigger, .. } | NoResponse { trigger } => Marks { loop_start: None, trigger: Some(trigger) },
        _ => Marks::default(),
    }
}

/// Whether the fault lies in what the last state refuses.
fn ends_in_refusal(fault: &check::Fault) -> bool {
    use check::Fault::*;
    matches!(fault, Refusal { .. } | Revival { .. } | Nondeterminism { .. } | RefusedEvent { .. })
        || matches!(fault, Deadlock | Timelock | NoResponse { .. })
}
