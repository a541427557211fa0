//! Checking an assertion from the editor.

use super::*;

const SCRIPT: &str = "channel coin, tea
Machine = coin -> tea -> Machine

assert Machine :[deadlock free]
assert Machine [T= coin -> coin -> STOP
assert Forever(0) :[deadlock free]
assert 1 / 0 == 1
Forever(n) = coin -> Forever(n + 1)
";
const ENDLESS: usize = 2;

fn editor() -> Editor {
    let mut editor = Editor::new(&[]);
    editor.open("a.csp", SCRIPT);
    editor
}

fn commands(editor: &mut Editor) -> Value {
    column(&editor.ask("textDocument/codeLens", editor.at("a.csp", 0, 0)), "command")
}

fn click(editor: &mut Editor, lens: usize) -> i64 {
    let command = commands(editor)[lens].clone();
    editor.begin("workspace/executeCommand", command)
}

fn progress(editor: &Editor, kind: &str) -> Option<Value> {
    let reports = editor.heard.iter().filter(|message| message["method"] == "$/progress");
    reports.map(|message| message["params"].clone()).find(|report| report["value"]["kind"] == kind)
}

#[test]
fn a_verdict_is_shown_with_its_counterexample_until_the_text_changes() {
    let mut editor = editor();
    for (lens, verdict) in [(0, "passed"), (1, "failed"), (3, "error")] {
        let id = click(&mut editor, lens);
        assert_eq!(editor.wait(id)["result"]["verdict"], verdict);
    }
    let faults = editor.faults("a.csp");
    assert!(faults[0].starts_with("3:0-6 information") && faults[1].starts_with("4:0-6 error"), "{faults:?}");
    assert!(faults[3].starts_with("6:7-12 error") && faults[3].contains("zero"), "{faults:?}");
    assert!(faults[1].contains("tea") && hover(&mut editor, "a.csp", 4, 2).contains("tea"), "{faults:?}");
    assert_eq!(commands(&mut editor)[1]["title"], "Check again (failed)");

    editor.edit("a.csp", 1, [18, 21], "coin");
    assert_eq!(editor.faults("a.csp"), [""; 0]);
    let line = json!({ "line": 4, "character": 20 });
    let selection = with(editor.at("a.csp", 0, 0), "range", json!({ "start": line, "end": line }));
    let actions = editor.ask("textDocument/codeAction", selection);
    assert_eq!(column(&actions, "title"), json!(["Check the assertion"]));
    assert_eq!(editor.ask("workspace/executeCommand", actions[0].clone())["verdict"], "passed");
}

#[test]
fn an_endless_check_leaves_the_server_free_and_can_be_stopped_in_each_way() {
    let ways: [fn(&mut Editor, i64); 5] = [
        |editor, id| editor.tell("$/cancelRequest", json!({ "id": id })),
        |editor, _| _ = click(editor, ENDLESS),
        |editor, _| {
            editor
                .tell("window/workDoneProgress/cancel", json!({ "token": progress(editor, "begin").unwrap()["token"] }))
        },
        |editor, _| editor.edit("a.csp", 2, [0, 0], "N = 1"),
        |editor, _| editor.close("a.csp"),
    ];
    for stop in ways {
        let mut editor = editor();
        let id = click(&mut editor, ENDLESS);
        editor.listen_until(|editor| progress(editor, "begin").is_some());
        assert!(hover(&mut editor, "a.csp", 1, 0).contains("Machine :: Proc"));
        assert_eq!(commands(&mut editor)[ENDLESS]["title"], "Cancel the check");
        stop(&mut editor, id);
        assert_eq!(editor.wait(id).get("result"), Some(&Value::Null));
        assert!(progress(&editor, "end").is_some() && editor.faults("a.csp").is_empty());
    }
}

#[test]
fn the_server_does_not_outlive_its_editor() {
    let mut editor = editor();
    click(&mut editor, ENDLESS);
    editor.listen_until(|editor| progress(editor, "report").is_some());
    assert_eq!(editor.leave().0, Some(1));
}

#[test]
fn a_script_with_an_error_is_not_checked() {
    let mut editor = editor();
    editor.edit("a.csp", 2, [0, 0], "Unused = (");
    let id = click(&mut editor, 0);
    assert_eq!(editor.wait(id)["error"]["message"], "the script has errors; correct them first");
    let nowhere = json!({ "command": "tcsp.check", "arguments": [editor.at("a.csp", 0, 0)] });
    assert_eq!(editor.refusal("workspace/executeCommand", nowhere)["message"], "there is no assertion here");
}

#[test]
fn a_change_on_disk_takes_a_verdict_down_though_the_editor_says_nothing() {
    let mut editor = Editor::new(&[("size.csp", "N = 1")]);
    editor.open("a.csp", "include \"size.csp\"\nassert N == 1");
    let id = click(&mut editor, 0);
    assert_eq!(editor.wait(id)["result"]["verdict"], "passed");
    editor.heard.clear();
    fs::write(editor.folder.path("size.csp"), "N = 2").unwrap();
    editor.listen_until(|editor| editor.heard.iter().any(|message| message["params"]["diagnostics"] == json!([])));
    let id = click(&mut editor, 0);
    assert_eq!(editor.wait(id)["result"]["verdict"], "failed");
}

#[test]
fn a_verdict_in_a_shared_file_names_its_script() {
    let mut editor = Editor::new(&[("one.csp", "N = 1\ninclude \"a.csp\""), ("two.csp", "N = 2\ninclude \"a.csp\"")]);
    editor.open("a.csp", "assert N == 1");
    let id = click(&mut editor, 0);
    assert_eq!(editor.wait(id)["result"]["verdict"], "passed");
    assert_eq!(commands(&mut editor)[0]["title"], "Check again (passed) as part of one.csp");
    assert!(editor.faults("a.csp")[0].ends_with("one.csp"));
}

#[test]
fn one_copy_of_an_assertion_does_not_answer_for_another() {
    let twice = "channel a, tock\nTimed(\\_ @ 0) {\ninclude \"a.csp\"\n}\ninclude \"a.csp\"";
    let mut editor = Editor::new(&[("main.csp", twice)]);
    editor.open("a.csp", "assert a -> STOP [T= a -> tock -> STOP");
    assert_eq!(commands(&mut editor).as_array().unwrap().len(), 1);
    let id = click(&mut editor, 0);
    assert!(editor.wait(id)["error"]["message"].as_str().unwrap().contains("included more than once"));
}
