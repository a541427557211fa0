//! Tests of proofs for any number of processes. `TCSP_CASES` sets the number of random families.

mod cases;
mod families;
mod forbidden;
mod soundness;

use std::ops::Range;
use std::sync::Arc;

use super::Instances;
use crate::threads::Threads;
use crate::thresholds::Thresholds;
use crate::{Options, Outcome, Script};

fn load(text: &str) -> Script {
    Script::from_text(text).unwrap_or_else(|error| panic!("{text}\n{}", error.render(crate::Colour::Plain)))
}

fn options() -> Options {
    let thresholds = Thresholds { proof_work: 1 << 17, ..Thresholds::default() };
    Options { threads: 1, thresholds, ..Options::default() }
}

/// That of the script's only assertion.
fn outcome(text: &str) -> Outcome {
    let script = load(text);
    script.checker(options()).check(script.assertions().next().unwrap())
}

fn with_instances<T>(text: &str, work: impl FnOnce(&Instances) -> T) -> T {
    let (script, options, threads) = (load(text), options(), Threads::new(1));
    let (program, types) = (Arc::new(script.program().clone()), Arc::new(script.types().clone()));
    let assertion = script.assertions().next().unwrap();
    work(&Instances::new(assertion, program, types, &options, &threads, options.start_limits()).unwrap())
}

fn seeds(default: u64) -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let first = setting("TCSP_SEED", 0);
    first..first + setting("TCSP_CASES", default)
}
