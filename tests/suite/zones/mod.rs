//! The zone engine: its traps one by one, and its agreement with the discrete engine on random networks.

mod agreement;
mod traps;

use std::sync::Arc;

use tcsp::check::{Checker, Engine, Options, Outcome};
use tcsp::names::{self, Query};
use tcsp::types;

fn outcomes(script: &str, engine: Option<Engine>, threads: usize) -> Vec<Outcome> {
    let program = Arc::new(names::load_text(script).1.unwrap_or_else(|errors| panic!("{errors:?}\n{script}")));
    let types = Arc::new(types::check(&program).unwrap_or_else(|errors| panic!("{errors:?}\n{script}")));
    let mut checker = Checker::new(program.clone(), types, Options { threads, engine, ..Options::default() });
    let check = |query: &Query| {
        let Query::Assertion(assertion) = query else { panic!("only assertions are expected") };
        checker.check(assertion)
    };
    program.queries.iter().map(check).collect()
}
