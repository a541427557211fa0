//! What the results say: overrides, the text of assertions, names, states and the reasons for a failure.

use serde_json::json;

use crate::program::{Folder, Run, column};

fn check(script: &str, options: &str) -> Run {
    Folder::with(&[("a.csp", script)]).run(&format!("check a.csp {options}"))
}

const QUEUE: &str = "N = 4\nM = 1\nchannel c : {0..9}\nassert c.M -> STOP [T= c.N -> STOP";

#[test]
fn every_format_states_the_overrides() {
    check(QUEUE, "-D N=2").prints("with    N = 2\n");
    assert_eq!(check(QUEUE, "-D N=2 -D M=1+1 --format json").json()["overrides"], json!({ "N": 2, "M": "1+1" }));
    check(QUEUE, "-D N=2 --format junit").prints(r#"<property name="-D N" value="2"/>"#).prints("with N = 2");
    check("N = ", "-D N=2 --format html").prints("with <code>N = 2</code>");
    let sweep =
        |options: &str| Folder::with(&[("a.csp", QUEUE)]).run(&format!("sweep a.csp -D N=1..2 -D M=2 {options}"));
    for options in ["", "--bisect", "--format svg"] {
        sweep(options).prints("with M = 2");
    }
    for options in ["--format csv", "--bisect --format csv"] {
        sweep(options).prints(",M\n").prints(",2\n");
    }
    assert_eq!(sweep("--format json").json()["fixed"], json!({ "M": 2 }));
    let open =
        "A = 1\nB = 1\nC = 1\nchannel a\nassert STOP [TW= (WAIT(A + C) ; a -> STOP) /\\{B} STOP :[for any]: A, B";
    Folder::with(&[("a.csp", open)]).run("sweep a.csp -D C=2 --format svg").prints("with C = 2");
}

#[test]
fn the_extension_of_the_output_chooses_the_format() {
    let folder = Folder::with(&[("a.csp", QUEUE)]);
    let cases = [
        ("check a.csp", "x.HTML", "<!DOCTYPE html>"),
        ("check a.csp", "x.json", "{\"version\""),
        ("check a.csp", "x.xml", "<?xml"),
        ("check a.csp", "x.log", "failed"),
        ("check a.csp --format text", "y.html", "failed"),
        ("sweep a.csp -D N=1..2", "x.svg", "<svg"),
        ("sweep a.csp -D N=1..2", "x.csv", "N,verdict"),
        ("sweep a.csp -D N=1..2", "y.json", "{\"version\""),
    ];
    for (command, file, start) in cases {
        folder.run(&format!("{command} -o {file}")).exits(1);
        assert!(folder.read(file).starts_with(start), "{command} -o {file}");
    }
}

#[test]
fn an_assertion_is_echoed_as_written_except_for_fdr() {
    let script =
        "N = 1\nchannel a\nassert (a -> STOP) [T= -- why\n  ((a -> STOP) {- not -} [] STOP) :[partial order reduce]";
    let written = "(a -> STOP) [T= ((a -> STOP) [] STOP) :[partial order reduce]";
    assert_eq!(check(script, "--format json").json()["results"][0]["assertion"], written);
    check(script, "--any N --assume (N>0)and(N<3)")
        .prints(&format!("{written} :[for any]: N :[assuming]: (N>0)and(N<3)\n"));
    Folder::with(&[("a.csp", script)]).run("refines -b -q a.csp").prints("a -> STOP [T= a -> STOP [] STOP :[partial");
}

#[test]
fn advice_is_given_once() {
    let run = check("channel a\nassert a -> STOP [T= WAIT(1) ; a -> STOP", "");
    assert_eq!((run.out + &run.err).matches("may be what is meant").count(), 1);
}

#[test]
fn a_failure_with_no_counterexample_has_a_sentence() {
    let script =
        "assert not STOP [T= STOP\nassert not STOP :[divergence free]\nassert not STOP :[has trace]: <>\nassert 1 > 2";
    for format in ["text", "json", "junit", "html"] {
        let run = check(script, &format!("--format {format}")).exits(1).prints("but the refinement holds");
        run.prints("but the process has this property")
            .prints("but the process has it")
            .prints("the expression is false");
    }
}

#[test]
fn a_state_has_its_logic_worked_out() {
    let script = "channel a, b\nRX(x, n) = a -> b -> RX(not x, if x and n < 2 then -n else n)\n\
                  assert RX(true, 1) [| {b} |] STOP :[deadlock free]";
    check(script, "").prints("b -> RX(false, -1)\n");
}

fn names(script: &str) -> serde_json::Value {
    column(&check(script, "--format json").json()["results"][0]["counterexample"]["components"], "name")
}

#[test]
fn a_component_that_forks_keeps_its_name() {
    let script =
        "channel a, go\nHELP = a -> STOP\nW(n) = go -> (a -> STOP ||| HELP)\nassert W(1) ||| W(2) :[deadlock free]";
    assert_eq!(names(script), json!(["W(1)", "W(2)", "W(1)/1", "W(1)/HELP", "W(2)/1", "W(2)/HELP"]));
}

#[test]
fn long_names_stay_apart_and_keep_the_table_in_line() {
    let name = "A_RATHER_LONG_CONTROLLER_NAME_FOR_THE_PLANT";
    let script = format!(
        "channel a\n{name}(mode, n) = a -> STOP\nassert {name}(1000, 1) ||| {name}(1000, 2) ||| STOP :[deadlock free]"
    );
    assert_eq!(names(&script), json!([format!("{name}(1…1)"), format!("{name}(1…2)"), "STOP"]));
    let text = check(&script, "").out;
    let table = text.lines().skip_while(|line| !line.contains("ends as")).take(4);
    let ends = Vec::from_iter(table.map(|line| line.rsplit_once("  ").unwrap().0.chars().count()));
    assert_eq!(ends, [ends[0]; 4], "{text}");
}

#[test]
fn every_blocked_event_is_counted() {
    let script = |last| {
        format!("channel a\nchannel c : {{0..{last}}}\nassert c?x -> STOP [| {{| c |}} |] STOP :[deadlock free]")
    };
    check(&script(400), "").prints("c.5 or 395 more, which STOP never offers");
    check(&script(20_011), "").prints("or 10006 more").prints("offers 10000 more, which tcsp has not looked into");
}

#[test]
fn a_guess_at_who_refuses_is_called_one() {
    let start = "channel a\nchannel d : {0..1}\nBIG(k, n) = n < 900 & a -> BIG(k, n + 1) [] n == 900 & d.k -> STOP\n";
    let partner = |partner| check(&format!("{start}assert d.0 -> STOP [| Events |] {partner} :[deadlock free]"), "");
    partner("(BIG(0, 0) ||| BIG(1, 0))").prints("which no partner offers; perhaps BIG(0, 0) or BIG(1, 0) should");
    partner("BIG(0, 0)").prints("waits for d.0, which BIG(0, 0) refuses");
}

#[test]
fn no_event_is_internal_in_aut() {
    let folder = Folder::with(&[("a.csp", "channel i, tau\nP = i -> tau -> DIV")]);
    folder.run("graph a.csp P --format aut").prints("\"event(i)\"").prints("\"event(tau)\"").prints("(2, \"tau\", 2)");
}

#[test]
fn the_prompt_gives_the_figures_of_a_check() {
    let folder = Folder::with(&[("a.csp", "channel a\nassert a -> a -> STOP :[deadlock free]\nassert STOP [T= STOP")]);
    let run = folder.pipe("repl a.csp", b":statistics\n:statistics 0\n:run 1\n:statistics\n:statistics 2\n");
    let run = run.logs("nothing has been checked yet").logs("from 0 to 1").prints("states          3\n");
    run.prints("counterexample  2 steps").prints("passed  STOP [T= STOP\n        model   traces");
}

#[test]
fn a_drawing_states_the_overrides() {
    let folder = Folder::with(&[("a.csp", "S = \"\"\nchannel a\nP = a -> P")]);
    let drawn = |format| folder.run(&format!("graph a.csp P -D S=\"<&\" --format {format}"));
    drawn("text").prints("with S = \"<&\"\n0: P");
    drawn("dot").prints(r#"label="with S = \"<&amp;\"";"#);
    drawn("svg").prints("<title>with S = &quot;&lt;&amp;&quot;</title>");
}

#[test]
fn a_state_shows_the_value_of_an_open_constant_that_the_counterexample_has() {
    let script = "N = 5\nchannel a, c\nP = (WAIT(N) ; c -> a -> WAIT(N + 1)) [>{3} STOP\n\
                  assert STOP [TW= P :[for any]: N :[assuming]: N < 1";
    check(script, "").prints("is for N = 0").prints("a -> WAIT(1)");
}
