//! Giving a script's constant a value at the prompt acts as `-D` does.

use crate::program::{Folder, Run};

const SCRIPT: &str = "
channel c : Range
channel tock
nametype Range = {0..N}
N = 2
(LOW, HIGH) = (0, 9)
twice(x) = 2 * x
TOTAL = twice(N) + LOW
P = c.0 -> P
Timed(\\ _ @ 0) {
  T = STOP
}
assert TOTAL < 6
assert P :[deadlock free]
assert T :[timelock free]
";

fn session(input: &str) -> Run {
    Folder::with(&[("s.csp", SCRIPT)]).pipe("repl s.csp", input.as_bytes()).exits(0)
}

#[test]
fn definitions_and_assertions_use_the_new_value() {
    session(":run 0\nN = 3\n:run\n").prints("passed  TOTAL < 6").prints("failed  TOTAL < 6").logs("now uses this `N`");
    assert_eq!(
        session("let N = 4\ncard(Events)\nRange = {0}\ncard(Events)\nLOW = 1\n(TOTAL, HIGH)\n").out,
        "6\n2\n(9, 9)\n"
    );
    assert_eq!(session("k = 3\nN = k\nmine = N\n(N, LOW) = (5, 1)\n(mine, TOTAL)\n").out, "(5, 11)\n");
    session("P = c.1 -> STOP\n:run 1\nP = c.1 -> P\n:run 1\n").prints("failed  P").prints("passed  P");
    session("T = timed_priority(c.0 -> T)\n:run 2\n").prints("passed  T");
}

#[test]
fn the_right_side_sees_the_old_value() {
    assert_eq!(session("N = N + 1\nN = N * N\nLOW = LOW - 1\n(N, TOTAL)\n").out, "(9, 17)\n");
}

#[test]
fn a_value_of_the_wrong_type_changes_nothing() {
    assert_eq!(session("mine = 7\nN = 3\nN = true\n(mine, N, TOTAL)\n").logs("error: expected").out, "(7, 3, 6)\n");
}

#[test]
fn values_outlast_a_reload_but_not_a_load() {
    let run = session("N = N + 1\n:reload\n:reload\nTOTAL\n:load s.csp\n:reload\nTOTAL\n");
    assert_eq!(run.logs("`N = N + 1` still holds").out, "6\n4\n");
    assert_eq!(session("k = 3\nN = k\n:reload\nTOTAL\n").logs("`N = k` could not be applied again").out, "4\n");
}

#[test]
fn an_old_counterexample_is_forgotten() {
    session("P = STOP\n:run 1\nP = c.0 -> P\n:counterexample 1\n").logs("has no counterexample");
}

#[test]
fn hiding_anything_else_is_said_not_to_reach_the_script() {
    assert_eq!(session("twice(x) = x\n(twice(1), TOTAL)\n").logs("still use its own `twice`").out, "(1, 4)\n");
    session("channel c\n").logs("still use its own `c`");
    assert_eq!(session("mine = 1\nmine = true\nmine\n").err, "");
}
