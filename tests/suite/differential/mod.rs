//! tcsp against the reference, and against the laws of CSP, on random scripts.
//!
//! `TCSP_CASES` sets how many assertions are compared with the reference, and scales the other tests to match.
//! `TCSP_SEED` sets the seed of the first script. `TCSP_SECONDS` sets the time for each check.
//! A failure shows its seed, the settings of tcsp, and the smallest script that still fails.

mod comparison;
mod coverage;
mod implications;
mod laws;
pub mod product;
mod responses;
pub mod setup;
mod tally;
pub mod ways;

use crate::reference::generate::{Dialect, ltl_script, script};

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

pub fn cases() -> u64 {
    setting("TCSP_CASES", 4000)
}

pub fn seeds() -> impl Iterator<Item = u64> {
    setting("TCSP_SEED", 0)..
}

#[test]
fn untimed_verdicts_agree_with_the_reference() {
    comparison::compare(script, Dialect::Untimed, cases() / 5);
}

#[test]
fn verdicts_on_networks_agree_with_the_reference() {
    comparison::compare(script, Dialect::Networks, cases() / 5);
}

#[test]
fn timed_verdicts_agree_with_the_reference() {
    comparison::compare(script, Dialect::Timed, cases() * 3 / 10);
}

#[test]
fn verdicts_on_timed_sections_agree_with_the_reference() {
    comparison::compare(script, Dialect::Sections, cases() / 5);
}

#[test]
fn verdicts_between_timed_processes_and_sections_agree_with_the_reference() {
    comparison::compare(script, Dialect::Portable, cases() / 10);
}

#[test]
fn untimed_formulas_agree_with_the_reference() {
    comparison::compare(ltl_script, Dialect::Untimed, cases() / 8);
    comparison::compare(ltl_script, Dialect::Networks, cases() / 8);
}

#[test]
fn timed_formulas_agree_with_the_reference() {
    comparison::compare(ltl_script, Dialect::Timed, cases() / 4);
    comparison::compare(ltl_script, Dialect::Sections, cases() / 16);
}
