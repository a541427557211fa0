//! Limits hold while a script is loading, and while values are compared.

use std::time::Duration;

use tcsp::{Options, Script, Verdict};

use crate::program::Folder;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|index| line(index, index - 1) + "\n").collect()
}

/// Scripts that are slow to read, to resolve and to type. No process fits in 1M, so the first poll stops each.
fn scripts() -> Folder {
    let end = "N = 1\nassert N == 1\n";
    let long = lines(20_000, |i, _| format!("x{i} = {i}")) + end;
    let copies =
        lines(16, |i, j| format!("module M{i}(n)\nexports\ninstance A = M{j}(n)\ninstance B = M{j}(n)\nendmodule"));
    let copies = format!("module M0(n)\nexports\nx = n\nendmodule\n{copies}{end}");
    let types = "f0(x) = (x, x)\n".to_owned() + &lines(40, |i, j| format!("f{i}(x) = f{j}(f{j}(x))")) + end;
    Folder::with(&[("long.csp", &long), ("copies.csp", &copies), ("types.csp", &types), ("small.csp", end)])
}

#[test]
fn a_limit_while_loading_is_inconclusive_and_names_the_phase() {
    let folder = scripts();
    for (file, phase) in [("long", "reading"), ("copies", "resolving"), ("types", "checking")] {
        let run = folder.run(&format!("check {file}.csp --timeout 0.000001"));
        run.exits(3).prints(&format!("time limit of 0.000001 s was reached while {phase} the script"));
    }
    folder.run("check types.csp --max-memory 1M").exits(3).prints("memory limit of 1 MiB was reached while");
}

#[test]
fn every_command_and_format_reports_it() {
    let folder = scripts();
    let run = |arguments: &str| folder.run(&format!("{arguments} --timeout 0.000001")).exits(3);
    let report = run("check types.csp --format json").json();
    assert_eq!((&report["results"][0]["verdict"], &report["errors"]), (&"inconclusive".into(), &serde_json::json!([])));
    roxmltree::Document::parse(&run("check types.csp --format junit").prints("type=\"inconclusive\"").out).unwrap();
    run("check types.csp --format html").prints("was reached while").prints("</html>");
    run("check types.csp long.csp --threads 2").prints("2 scripts: 2 inconclusive");
    folder.run("check types.csp long.csp --threads 2 --max-memory 1M").exits(3).prints("2 inconclusive");
    for format in ["text", "csv", "json", "svg", "text --bisect"] {
        run(&format!("sweep types.csp -D N=1..2 --format {format}")).prints("inconclusive");
    }
    run("eval types.csp N").logs("inconclusive: the time limit");
    run("graph types.csp STOP").logs("inconclusive: the time limit");
    let session = folder.pipe("repl small.csp --timeout 0.000001", b":load types.csp\n:type N\n");
    session.exits(0).logs("inconclusive: the time limit").prints("N :: Int");
}

fn verdicts(text: &str, timeout: Option<Duration>) -> Vec<Verdict> {
    let script = Script::from_text(text).unwrap();
    let mut checker = script.checker(Options { timeout, ..Options::default() });
    script.assertions().map(|assertion| checker.check(assertion).verdict).collect()
}

#[test]
fn work_on_values_with_shared_parts_stops_at_a_limit() {
    let tuples = lines(60, |i, j| format!("t{i} = (t{j}, t{j})"));
    let sets = lines(60, |i, j| format!("s{i} = inter(union(s{j}, Seq({{{i}}})), union(s{j}, Seq({{ -{i}}})))"));
    let text = format!(
        "t0 = (1, 1)\n{tuples}s0 = Seq({{0}})\n{sets}channel c : s60\nchannel a\nP(x) = a -> P(x)
        assert t60 == t60\nassert t60 <= t60\nassert card({{t60}}) == 1\nassert #show(t60) > 0
        assert P(t60) :[deadlock free]\nassert member(<0>, s60)\nassert card({{c.<0>}}) == 1"
    );
    assert_eq!(verdicts(&text, Some(Duration::from_millis(20))), [Verdict::Inconclusive; 7]);
}

#[test]
fn evaluated_values_are_compared_once_for_each_shared_part() {
    let doubling = |name: char, first: u8| {
        format!("{name}0 = {{({first}, 0)}}\n") + &lines(60, |i, j| format!("{name}{i} = {{({name}{j}, {name}{j})}}"))
    };
    let text = doubling('a', 0) + &doubling('b', 0) + &doubling('c', 1);
    let claims = "channel e\nP(x) = e -> P(x)\nassert a60 == b60\nassert a60 != c60\nassert card({a60, b60, c60}) == 2
        assert head(seq({c60, a60})) == b60\nassert P(a60) [T= P(b60)";
    assert_eq!(verdicts(&(text + claims), None), [Verdict::Passed; 5]);
}

#[test]
fn maps_that_are_keys_are_sorted_once() {
    let level = |i, j| format!("m{i} = (| m{j} => 0, n{j} => 1 |)\nn{i} = (| m{j} => 0, n{j} => 2 |)");
    let text =
        format!("m0 = (| 0 => 0 |)\nn0 = (| 0 => 1 |)\n{}assert seq({{n60, m60}}) == <m60, n60>", lines(60, level));
    assert_eq!(verdicts(&text, None), [Verdict::Passed]);
}
