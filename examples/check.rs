//! Loads a script, checks its assertions and prints what came of each.
//!
//!     cargo run --example check -- specs/fischer.csp

use std::error::Error;
use std::time::Duration;

use tcsp::{Options, Script};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a script")?;
    let script = Script::from_path(path)?;
    let mut checker = script.checker(Options { timeout: Some(Duration::from_secs(60)), ..Options::default() });
    for assertion in script.assertions() {
        let outcome = checker.check(assertion);
        println!("line {}: {}: {:?}", script.line(assertion.span), script.describe(assertion), outcome.verdict);
        if let Some(counterexample) = outcome.counterexample {
            println!("    {}", counterexample.summary);
        }
    }
    Ok(())
}
