//! `:[for any]` and `:[assuming]`, on the command line, in each format and at the prompt.

use serde_json::json;

use crate::program::{Folder, column};

const SCRIPT: &str = "SIZE = 2
OTHER = 1
channel put, get, done, wrong
BURST(n) = if n == 0 then done -> wrong -> STOP else put -> BURST(n - 1)
SYSTEM = BURST(4) [| {put, get} |] BUFFER(SIZE, {(put, get)})
assert RUN({put, get, done}) [T= SYSTEM
assert RUN(Events) [T= SYSTEM :[for any]: SIZE
assert RUN({put, get, done}) [T= SYSTEM
";

fn folder() -> Folder {
    Folder::with(&[("a.csp", SCRIPT)])
}

#[test]
fn json_has_the_names_and_the_least_failure() {
    let results = folder().run("check a.csp --format json").exits(0).json()["results"].take();
    assert_eq!(column(&results, "any"), json!([[], ["SIZE"], []]));
    assert_eq!(column(&results, "engine"), json!(["discrete", "queues", "discrete"]));
    let results = folder().run("check a.csp --any SIZE --format json").exits(1).json()["results"].take();
    assert_eq!(column(&results, "any"), json!([["SIZE"], ["SIZE"], ["SIZE"]]));
    assert_eq!(column(&results, "fails_at"), json!([{"SIZE": 4}, null, {"SIZE": 4}]));
    assert_eq!(column(&results, "condition"), json!([null, null, null]));
    assert_eq!(results[0]["counterexample"]["trace"], json!(["put", "put", "put", "put", "done", "wrong"]));
}

#[test]
fn the_value_of_a_failure_does_not_reach_the_next_assertion() {
    let script = SCRIPT.replacen("[T= SYSTEM\n", "[T= SYSTEM :[for any]: SIZE\n", 1) + "print SIZE\n";
    let report = Folder::with(&[("a.csp", &script)]).run("check a.csp --format json").json();
    assert_eq!(column(&report["results"], "verdict"), json!(["failed", "passed", "passed"]));
    assert_eq!(report["prints"][0]["value"], "2");
}

#[test]
fn every_format_says_for_which_values() {
    for format in ["text", "junit", "html"] {
        let run = folder().run(&format!("check a.csp --any SIZE --format {format}"));
        run.exits(1).prints("fails from SIZE = 4").prints("proved for every SIZE, and for unbounded channels");
    }
    let run = folder().run("check a.csp:6 --any SIZE --assume SIZE>1 --assume SIZE<4").exits(0);
    run.prints(":[for any]: SIZE :[assuming]: SIZE>1, SIZE<4").prints("proved for every SIZE from 2 to 3\n");
}

#[test]
fn the_prompt_walks_the_counterexample_at_its_own_value() {
    let input = "assert RUN({put, get, done}) [T= SYSTEM :[for any]: SIZE\n:run 3\n:debug\nend\n";
    folder().pipe("repl a.csp", input.as_bytes()).prints("fails from SIZE = 4").prints("BUFFER(4,");
}

#[test]
fn a_constant_that_was_replaced_at_the_prompt_is_open_in_all_its_uses() {
    let input = "SIZE = 1\nOTHER = SIZE\n:run 0\n";
    let script = SCRIPT.replace("BUFFER(SIZE", "BUFFER(OTHER").replace("[T= SYSTEM\n", "[T= SYSTEM :[for any]: SIZE\n");
    Folder::with(&[("a.csp", &script)]).pipe("repl a.csp", input.as_bytes()).prints("fails from SIZE = 4");
}

#[test]
fn a_constant_that_is_not_used_leaves_the_ordinary_check() {
    folder().run("check a.csp:6 --any OTHER").exits(0).prints("does not use OTHER");
}

#[test]
fn only_an_integer_constant_can_be_open() {
    folder().run("check a.csp --any SIZ").refuses("`SIZ` is not defined");
    folder().run("check a.csp --any BURST").refuses("only a top-level constant");
    folder().run("check a.csp --any SIZE+1").refuses("only a top-level constant");
    assert_eq!(folder().run("check a.csp --any SYSTEM").refuses("Int").err.matches("error").count(), 1);
    folder().run("check a.csp --any SIZE --assume SIZE").refuses("Bool");
    folder().run("check a.csp:6 --assume SIZE>1").refuses("none is");
    for (option, message) in [(":[for any]", "names of constants"), (":[for any]: put", "only a top-level constant")] {
        folder().pipe("check -", format!("{SCRIPT}assert STOP [T= STOP {option}").as_bytes()).refuses(message);
    }
}
