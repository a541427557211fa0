//! Running tcsp on the text of a script.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tcsp::{Engine, Options, Outcome, Script, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Decided(bool),
    Inconclusive(String),
    Error(String),
    Unloadable(String),
    Panic,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Answer {
        match outcome.verdict {
            Verdict::Passed => Answer::Decided(true),
            Verdict::Failed => Answer::Decided(false),
            Verdict::Inconclusive => Answer::Inconclusive(outcome.reason.unwrap_or_default()),
            Verdict::Error => Answer::Error(outcome.errors[0].message.clone()),
        }
    }
}

/// The answer to each assertion, from one checker. A script that does not load has a single answer.
pub fn answers(text: &str, threads: usize, engine: Option<Engine>) -> Vec<Answer> {
    let script = match Script::from_text(text) {
        Ok(script) => script,
        Err(error) => return vec![Answer::Unloadable(error.to_string())],
    };
    assert_eq!(script.assertions().count(), assertions(text).count());
    let options = Options {
        threads,
        engine,
        timeout: Some(Duration::from_secs(super::setting("TCSP_SECONDS", 60))),
        ..Options::default()
    };
    let mut checker = script.checker(options);
    let answer =
        |assertion| catch_unwind(AssertUnwindSafe(|| checker.check(assertion))).map_or(Answer::Panic, Answer::from);
    script.assertions().map(answer).collect()
}

fn assertions(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.starts_with("assert "))
}

/// Requires every assertion of `text` to pass, on the engine that tcsp picks and on the discrete one.
pub fn assert_passes(text: &str) {
    for engine in [None, Some(Engine::Discrete)] {
        for (answer, assertion) in answers(text, 1, engine).iter().zip(assertions(text)) {
            assert_eq!(*answer, Answer::Decided(true), "engine {engine:?}: {assertion}\n{text}");
        }
    }
}
