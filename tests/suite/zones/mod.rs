//! The zone engine: its traps one by one, and its agreement with the discrete engine on random networks.

mod agreement;
pub mod networks;
mod refinement;
mod traps;

use tcsp::{Engine, Options, Outcome, Script, Symmetry, Thresholds, Verdict};

fn outcomes(text: &str, engine: Option<Engine>, threads: usize) -> Vec<Outcome> {
    let script = Script::from_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut checker = script.checker(Options { threads, engine, ..Options::default() });
    script.assertions().map(|assertion| checker.check(assertion)).collect()
}

#[test]
fn states_that_share_a_description_give_the_same_search() {
    let script = crate::program::with_constant(include_str!("../../../specs/train-gate.csp"), "N", 4);
    let searches = |states_per_initials| {
        let thresholds = Thresholds { states_per_initials, leaf_work: 0, ..Thresholds::default() };
        let options =
            Options { thresholds, engine: Some(Engine::Zones), symmetry: Symmetry::Off, ..Options::default() };
        let figures = |outcome: Outcome| (outcome.verdict, outcome.statistics.states, outcome.statistics.transitions);
        crate::program::outcomes(&script, options).into_iter().map(figures).collect::<Vec<_>>()
    };
    let shared = searches(0);
    assert!(shared.iter().all(|figures| figures.0 == Verdict::Passed), "{shared:?}");
    assert_eq!(shared, searches(usize::MAX));
}
