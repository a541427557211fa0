//! `tcsp refines`, as the programs that drive FDR read it.

use serde_json::{Value, json};

use crate::program::{Folder, Run, column};

const PROCESSES: &str = "\
channel go, halt, mid
SPEC = go -> halt -> SPEC
A = go -> mid -> A
B = mid -> go -> STOP
IMPL = (A [| {mid} |] B) \\ {mid}
";

fn script(queries: &str) -> Folder {
    Folder::with(&[("s.csp", &format!("{PROCESSES}{queries}"))])
}

/// The counterexample of one assertion, with each event's number replaced by its name.
fn counterexample(assertion: &str, flags: &str) -> Value {
    fn named(value: &Value, map: &Value) -> Value {
        match value {
            Value::Number(id) => map[id.to_string()].as_str().expect("every event is in the map").into(),
            Value::Array(items) => items.iter().map(|item| named(item, map)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key.clone(), if key == "loop_start" { field.clone() } else { named(field, map) }))
                .collect(),
            other => other.clone(),
        }
    }
    let file = script(&format!("assert {assertion}")).run(&format!("refines -q -f json {flags} s.csp")).exits(0).json();
    named(&file["results"][0]["counterexamples"][0], &file["event_map"])
}

#[test]
fn brief_output_is_a_line_for_each_assertion() {
    let run = script("assert SPEC [T= SPEC\nassert SPEC [T= IMPL").run("refines --brief --quiet s.csp").exits(0);
    assert_eq!((&*run.out, &*run.err), ("SPEC [T= SPEC: Passed\nSPEC [T= IMPL: Failed\n", ""));
}

#[test]
fn plain_output_has_the_headings_that_callers_search_for() {
    let folder = script("assert SPEC [T= IMPL\nassert IMPL :[deadlock free]");
    let run = folder.run("refines -q --format=plain --reveal-taus s.csp").exits(0);
    let trace = "
        Counterexample (Trace Counterexample)
            Specification Debug:
                Trace: <go>
                Available Events: {halt}
            Implementation Debug:
                IMPL (Trace Behaviour):
                    Trace: <go, τ>
                    Unhidden trace: <go, mid>
                    Error Event: go
";
    let run = run.prints("SPEC [T= IMPL:\n    Log:\n        Result: Failed\n        Visited States: ").prints(trace);
    run.prints("(Deadlock Counterexample)\n            Machine Debug:\n").prints("Min Acceptance: {}\n");
    folder.run("refines -f colour s.csp").prints("Welcome to tcsp").prints("\n    Result: \x1b[31mFailed\x1b[m\n");
}

#[test]
fn json_has_its_fields_in_order_and_flags_as_integers() {
    let run = script("assert SPEC [T= SPEC\nassert not SPEC [T= IMPL\nprint 1 + 1").run("refines --q -f json s.csp");
    let order = ["copyright_notice", "license_type", "results", "print_statement_results", "file_name", "event_map"];
    assert!(order.map(|field| run.out.find(&format!("\"{field}\"")).unwrap()).is_sorted());
    let file = run.json();
    assert_eq!((run.status, &*run.err), (Some(0), ""));
    assert_eq!(column(&file["results"], "assertion_string"), json!(["SPEC [T= SPEC", "not SPEC [T= IMPL"]));
    assert_eq!(column(&file["results"], "is_negated"), json!([0, 1]));
    assert_eq!(column(&file["results"], "result"), json!([1, 1]));
    assert_eq!(file["event_map"], json!({"0": "0", "1": "τ", "3": "go", "4": "halt"}));
    assert_eq!(file["print_statement_results"][0]["result"], "2");
}

#[test]
fn the_traces_of_a_divided_counterexample_line_up() {
    let found = counterexample("SPEC [T= IMPL", "--divide --reveal-taus");
    let (specification, implementation) = (&found["specification_behaviour"], &found["implementation_behaviour"]);
    assert_eq!((&found["type"], &specification["machine_name"]), (&json!("trace"), &json!("normal(SPEC)")));
    assert_eq!((&specification["trace"], &specification["initials"]), (&json!(["go", "0"]), &json!(["halt"])));
    assert_eq!((&implementation["trace"], &implementation["error_event"]), (&json!(["go", "τ"]), &json!("go")));
    assert_eq!(implementation["revealed_trace"], json!(["go", "mid"]));
    let children = &implementation["child_behaviours"];
    assert_eq!(column(children, "machine_name"), json!(["A", "B"]));
    assert_eq!(column(children, "trace"), json!([["go", "mid"], ["0", "mid"]]));
    assert_eq!(children[1]["states"], json!(["B", "<unchanged>", "go -> STOP"]));
}

#[test]
fn each_kind_of_failure_has_its_type_and_behaviour() {
    let cases = [
        ("SPEC [F= go -> STOP", "failure", "min_acceptance", true),
        ("STOP [FD= SPEC \\ Events", "refinement_divergence", "loop", true),
        ("IMPL :[deadlock free]", "deadlock", "min_acceptance", false),
        ("SPEC \\ Events :[deadlock free [FD]]", "deadlock", "loop", false),
        ("SPEC \\ Events :[divergence free]", "divergence", "loop", false),
        ("SPEC |~| STOP :[deterministic]", "determinism", "min_acceptance", true),
        ("SPEC :[has trace [T]]: <go, go>", "trace", "trace", true),
    ];
    for (assertion, kind, behaviour, has_specification) in cases {
        let found = counterexample(assertion, "");
        assert_eq!([&found["type"], &found["implementation_behaviour"]["type"]], [kind, behaviour], "{assertion}");
        assert_eq!(found.get("specification_behaviour").is_some(), has_specification, "{assertion}");
    }
    let refusal = counterexample("SPEC [F= go -> STOP", "");
    assert_eq!(refusal["specification_behaviour"]["acceptances"], json!([["halt"]]));
    assert_eq!(counterexample("SKIP :[deadlock free]", "")["implementation_behaviour"]["trace"], json!(["✓"]));
}

#[test]
fn framed_json_has_an_object_for_each_result() {
    let frames = script("assert true\nprint 1\nassert false").run("refines -q -f framed_json s.csp").exits(0).objects();
    let lengths =
        |frame: &Value| ["results", "print_statement_results"].map(|key| frame[key].as_array().unwrap().len());
    assert_eq!(frames.iter().map(lengths).collect::<Vec<_>>(), [[1, 0], [0, 1], [1, 0]]);
    let checked = script("assert false").run("refines -q -f framed_json --typecheck s.csp").exits(0).json();
    assert_eq!((&checked["results"], &checked["errors"]), (&json!([]), &json!([])));
}

#[test]
fn errors_are_in_the_json_and_not_in_the_status() {
    let folder = script("P = missing");
    let file = folder.run("refines -q -f json s.csp").exits(0).json();
    assert!(file["errors"][0].as_str().unwrap().starts_with("s.csp:6:5-12:\n    "), "{file}");
    folder.run("refines -q s.csp").refuses("s.csp:6:5-12:");
    let file = script("assert head(<>)").run("refines -q -f json s.csp").exits(0).json();
    let fields: Vec<_> = file["results"][0].as_object().unwrap().keys().collect();
    assert_eq!(fields, ["assertion_string", "errors"]);
}

#[test]
fn tuning_is_accepted_and_what_is_lacking_is_refused_by_name() {
    let folder = script("assert true");
    let tuning = "--compiler-reuse-machines=off --refinement-bfs-workers 2 --compiler-leaf-compression wbisim \
                  --cspm-runtime-range-checks On --refinement-storage-file-cache-size 1G";
    folder.run(&format!("refines -qb {tuning} s.csp")).exits(0).prints("true: Passed");
    folder.run("refines --archive out s.csp").refuses("--archive");
    folder.run("refines --cspm-runtime-range-checks=Off s.csp").refuses("--cspm-runtime-range-checks");
    folder.run("refines --format yaml s.csp").refuses("yaml");
}

#[test]
fn it_names_itself_tcsp() {
    let folder = script("assert true");
    folder.run("refines --version").exits(0).prints("tcsp Version ");
    for arguments in ["--help", "s.csp", "-f json s.csp"] {
        assert!(!folder.run(&format!("refines {arguments}")).exits(0).out.contains("FDR"));
    }
}

#[cfg(unix)]
#[test]
fn the_binary_answers_to_the_name_refines() {
    use std::os::unix::process::CommandExt;
    let folder = script("assert true");
    Run::of(folder.command("-q -b s.csp").arg0("/usr/bin/refines")).exits(0).prints("true: Passed");
}
