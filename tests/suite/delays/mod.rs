//! Open delays: the conditions that are derived, the uses that are refused, and the drawings.

mod agreement;
mod conditions;
mod drawings;
mod refusals;

use tcsp::{Options, Outcome};

use crate::program::outcomes;

const PRELUDE: &str = "D = 3
E = 5
channel a, b, answer, knock, wrong
channel value : {0..9}
NEVER_WRONG = CHAOS(diff(Events, {wrong}))
DOOR(at) = RUN({knock}) /\\{at} ((knock -> wrong -> STOP) [>{0} RUN({knock}))
POLL(least, most) = WAIT_BETWEEN(least, most) ; knock -> POLL(least, most)
RACE(one, other) = ((WAIT(one) ; answer -> STOP) [>{other} wrong -> STOP) \\ {answer}
";

/// That of an assertion, which may follow some definitions, with `D` and `E` open.
fn with_open_delays(script: &str) -> Outcome {
    outcomes(&format!("{PRELUDE}{script} :[for any]: D, E"), Options { threads: 1, ..Options::default() }).remove(0)
}
