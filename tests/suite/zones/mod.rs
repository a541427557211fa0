//! The zone engine: its traps one by one, and its agreement with the discrete engine on random networks.

mod agreement;
pub mod networks;
mod refinement;
mod traps;

use tcsp::{Engine, Options, Outcome, Script};

fn outcomes(text: &str, engine: Option<Engine>, threads: usize) -> Vec<Outcome> {
    let script = Script::from_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut checker = script.checker(Options { threads, engine, ..Options::default() });
    script.assertions().map(|assertion| checker.check(assertion)).collect()
}
