//! `tcsp lsp`, driven over standard input and output.

mod checks;
mod editor;
mod neovim;

use std::fs;

use serde_json::{Value, json};

use crate::program::column;
use editor::{Editor, columns};

fn with(mut parameters: Value, field: &str, value: Value) -> Value {
    parameters[field] = value;
    parameters
}

fn hover(editor: &mut Editor, name: &str, line: u32, character: u32) -> String {
    let answer = editor.ask("textDocument/hover", editor.at(name, line, character));
    answer["contents"]["value"].as_str().unwrap_or_default().to_owned()
}

/// The places that a rename edits, sorted.
fn rename(editor: &mut Editor, at: Value, new: &str) -> Vec<String> {
    let answer = editor.ask("textDocument/rename", with(at, "newName", new.into()));
    let mut places = Vec::new();
    for (uri, edits) in answer["changes"].as_object().unwrap() {
        assert!(edits.as_array().unwrap().iter().all(|edit| edit["newText"] == new));
        places.extend(edits.as_array().unwrap().iter().map(|edit| with(edit.clone(), "uri", uri.as_str().into())));
    }
    let mut places = editor.places(&places.into());
    places.sort();
    places
}

#[test]
fn errors_and_warnings_come_and_go_as_one_types() {
    for name in ["never saved.csp", "untitled:Untitled-1"] {
        let mut editor = Editor::new(&[]);
        editor.open(name, "channel a\nLoop = a -> Lop\n");
        assert_eq!(editor.faults(name), ["1:12-15 error: `Lop` is not defined\ndid you mean `Loop`?"]);
        editor.edit(name, 1, [12, 15], "Loop");
        assert_eq!(editor.faults(name), [""; 0]);
        editor.edit(name, 1, [12, 16], "(Loop ||| Loop)");
        assert!(
            matches!(&editor.faults(name)[..], [only] if only.contains("warning") && only.contains("grows for ever"))
        );
        editor.close(name);
        assert_eq!(editor.faults(name), [""; 0]);
    }
}

#[test]
fn an_included_file_is_part_of_its_script() {
    let main = "channel a\ninclude \"parts/deep/er/part.csp\"\nassert P [T= P\n";
    let part = "parts/deep/er/part.csp";
    let mut editor = Editor::new(&[("main.csp", main), (part, "P = a -> P\n")]);
    editor.open_saved(part);
    assert_eq!(editor.faults(part), [""; 0]);
    let definition = editor.ask("textDocument/definition", editor.at(part, 0, 4));
    assert_eq!(editor.places(&definition), ["main.csp 0:8-9"]);

    editor.edit(part, 0, [0, 10], "Q = a -> Q");
    assert_eq!(editor.faults("main.csp").len(), 2);
    editor.open_saved("main.csp");
    editor.close(part);
    assert_eq!(editor.faults("main.csp"), [""; 0]);

    fs::write(editor.folder.path(part), "P = b -> P\n").unwrap();
    assert_eq!(editor.faults(part), ["0:4-5 error: `b` is not defined"]);
    fs::remove_file(editor.folder.path(part)).unwrap();
    assert!(matches!(&editor.faults("main.csp")[..], [only] if only.starts_with("1:0-32 error: cannot read")));
    editor.open(part, "P = STOP");
    assert_eq!((editor.faults("main.csp"), editor.faults(part)), (vec![], vec![]));
}

#[test]
fn a_file_joins_and_leaves_a_script_as_the_include_is_typed() {
    let mut editor = Editor::new(&[("part.csp", "P = a -> P")]);
    editor.open_saved("part.csp");
    editor.open("main.csp", "channel a\n");
    assert_eq!(editor.faults("part.csp").len(), 1);
    editor.edit("main.csp", 1, [0, 0], "include \"part.csp\"");
    assert_eq!(editor.faults("part.csp").len(), 0);
    editor.edit("main.csp", 1, [0, 0], "-- ");
    assert_eq!(editor.faults("part.csp").len(), 1);
    editor.edit("main.csp", 1, [0, 21], "include \".\"");
    assert!(editor.faults("main.csp")[0].ends_with("it is not a plain file"));
}

#[test]
fn positions_count_utf16_whatever_the_line_ends_and_the_mark() {
    let mut editor = Editor::new(&[("é 😀.csp", "\u{FEFF}{- é😀 -} N = 1\r\nM = N\r\n")]);
    editor.open("a.csp", "\u{FEFF}K = {- 😀 -} N\r\ninclude \"é 😀.csp\"\r\n\rL = {- 😀😀 -} no\r\n");
    assert_eq!(editor.faults("a.csp"), ["3:15-17 error: `no` is not defined"]);
    editor.edit("a.csp", 3, [15, 17], "N");
    assert_eq!(editor.faults("a.csp"), [""; 0]);
    let (at, other) = (editor.at("a.csp", 3, 15), "%C3%A9%20%F0%9F%98%80.csp");
    let expected = [&format!("{other} 0:10-11"), &format!("{other} 1:4-5"), "a.csp 0:14-15", "a.csp 3:15-16"];
    assert_eq!(rename(&mut editor, at, "Size"), expected);
}

#[test]
fn a_name_in_a_shared_file_is_found_and_renamed_in_every_script() {
    let mut editor = Editor::new(&[
        ("lib.csp", "size = N + 1"),
        ("one.csp", "N = 1\ninclude \"lib.csp\"\nA = size"),
        ("sub/two.csp", "include \"../lib.csp\"\nN = 2\nf(wide) = size"),
        ("unrelated.csp", "size = 3"),
    ]);
    editor.open_saved("one.csp");
    let at = editor.at("one.csp", 2, 4);
    let uses =
        editor.ask("textDocument/references", with(at.clone(), "context", json!({ "includeDeclaration": false })));
    assert_eq!(editor.places(&uses), ["one.csp 2:4-8", "sub/two.csp 2:10-14"]);
    assert_eq!(rename(&mut editor, at.clone(), "big"), ["lib.csp 0:0-4", "one.csp 2:4-8", "sub/two.csp 2:10-14"]);
    let refusal = editor.refusal("textDocument/rename", with(at, "newName", "wide".into()));
    assert!(refusal["message"].as_str().unwrap().ends_with("two.csp:3:11"), "{refusal}");

    let at = editor.at("one.csp", 0, 0);
    assert_eq!(columns(&editor.ask("textDocument/prepareRename", at.clone())), "0:0-1");
    assert_eq!(editor.ask("textDocument/documentHighlight", at.clone()).as_array().unwrap().len(), 1);
    assert_eq!(rename(&mut editor, at, "K"), ["lib.csp 0:7-8", "one.csp 0:0-1", "sub/two.csp 1:0-1"]);
}

#[test]
fn a_rename_does_not_guess_at_columns_in_another_encoding() {
    let mut editor = Editor::new(&[]);
    fs::write(editor.folder.path("part.csp"), b"{- \xE9\xA9 -} M = N").unwrap();
    editor.open("a.csp", "N = 1\ninclude \"part.csp\"");
    let at = editor.at("a.csp", 0, 0);
    let refusal = editor.refusal("textDocument/rename", with(at.clone(), "newName", "K".into()));
    assert!(refusal["message"].as_str().unwrap().contains("is not UTF-8"), "{refusal}");
    editor.open("part.csp", "{- é© -} M = N");
    assert_eq!(rename(&mut editor, at, "K"), ["a.csp 0:0-1", "part.csp 0:13-14"]);
}

#[test]
fn hover_and_the_outline_suit_the_editor() {
    let text = "S = {1..3}\ndatatype T = A | B\nW = \"```<b>\"";
    let (mut rich, mut plain) = (Editor::new(&[]), Editor::able_to(json!({}), &[]));
    [&mut rich, &mut plain].into_iter().for_each(|editor| editor.open("a.csp", text));
    assert_eq!(hover(&mut rich, "a.csp", 0, 0), "```csp\nS :: {Int}\nS = {1, 2, 3}\n```");
    assert_eq!(hover(&mut plain, "a.csp", 0, 0), "S :: {Int}\nS = {1, 2, 3}");
    assert!(hover(&mut rich, "a.csp", 2, 0).starts_with("````csp\n"));
    assert_eq!(hover(&mut rich, "a.csp", 0, 6), "");

    let nested = rich.ask("textDocument/documentSymbol", rich.at("a.csp", 0, 0));
    assert_eq!(
        (column(&nested, "name"), column(&nested[1]["children"], "name")),
        (json!(["S", "T", "W"]), json!(["A", "B"]))
    );
    let flat = plain.ask("textDocument/documentSymbol", plain.at("a.csp", 0, 0));
    assert_eq!(column(&flat, "containerName"), json!([null, null, "T", "T", null]));
}

#[test]
fn completion_works_in_an_unfinished_line() {
    let mut editor = Editor::new(&[]);
    editor.open("a.csp", "channel c : Bool\nP = c?value -> \nQ = STOP");
    let items = editor.ask("textDocument/completion", editor.at("a.csp", 1, 15));
    let detail =
        |label: &str| items.as_array().unwrap().iter().find(|item| item["label"] == label).unwrap()["detail"].clone();
    assert_eq!(["value", "Q", "SKIP", "if"].map(detail), [json!("Bool"), json!("Proc"), json!("Proc"), Value::Null]);
}

#[test]
fn a_bad_request_is_refused_and_the_server_goes_on() {
    let mut editor = Editor::new(&[]);
    editor.open("a.csp", "N = 1");
    assert_eq!(editor.refusal("textDocument/formatting", json!({}))["code"], -32601);
    assert_eq!(editor.refusal("textDocument/hover", json!([1]))["code"], -32602);
    editor.tell("textDocument/didChange", json!({ "textDocument": 1 }));
    editor.tell("$/cancelRequest", json!({ "id": 99 }));
    assert_eq!(hover(&mut editor, "closed.csp", 0, 0) + &hover(&mut editor, "a.csp", 50, 50), "");
    editor.edit("a.csp", 7, [9, 2], "0");
    assert!(hover(&mut editor, "a.csp", 0, 0).contains("N = 10"));
    assert!(editor.heard.iter().any(|message| message["method"] == "window/logMessage"));

    editor.ask("shutdown", Value::Null);
    assert_eq!(editor.refusal("textDocument/hover", editor.at("a.csp", 0, 0))["code"], -32600);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.leave(), (Some(0), String::new()));
}

#[test]
fn a_broken_stream_ends_the_server_with_a_message() {
    let mut editor = Editor::new(&[]);
    editor.write("{ not JSON");
    let (status, log) = editor.leave();
    assert!(status == Some(2) && log.contains("cannot talk to the editor"), "{log}");
}
