//! An editor's side of the protocol, written out here so that it shares no code with the server.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::program::Folder;

/// Only keeps a broken server from hanging the tests.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    pub folder: Folder,
    server: Child,
    input: Option<ChildStdin>,
    output: Receiver<Value>,
    count: i64,
    /// The latest for each URI.
    diagnostics: HashMap<String, Value>,
    answers: HashMap<i64, Value>,
    /// Every notification and request from the server.
    pub heard: Vec<Value>,
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&length| length > 0)?;
    }
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ")?.parse().ok()?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

impl Editor {
    /// One that can do all the optional things, in a workspace with these files.
    pub fn new(files: &[(&str, &str)]) -> Editor {
        let capabilities = json!({
            "window": { "workDoneProgress": true },
            "workspace": { "codeLens": { "refreshSupport": true } },
            "textDocument": {
                "hover": { "contentFormat": ["markdown"] },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            },
        });
        Editor::able_to(capabilities, files)
    }

    pub fn able_to(capabilities: Value, files: &[(&str, &str)]) -> Editor {
        let folder = Folder::with(files);
        let mut server = folder.command("lsp").stdin(Stdio::piped()).spawn().unwrap();
        let (mut stream, (sender, output)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stream)).try_for_each(|each| sender.send(each))
        });
        let (input, diagnostics, answers) = (server.stdin.take(), HashMap::new(), HashMap::new());
        let mut editor = Editor { folder, server, input, output, count: 0, diagnostics, answers, heard: Vec::new() };
        editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        editor.tell("initialized", json!({}));
        editor
    }

    /// A name with a colon is a URI already.
    pub fn uri(&self, name: &str) -> String {
        let path = self.folder.path("").canonicalize().unwrap().join(name);
        if name.contains(':') { name.to_owned() } else { Url::from_file_path(path).unwrap().into() }
    }

    pub fn write(&mut self, body: &str) {
        write!(self.input.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request, and gives its id.
    pub fn begin(&mut self, method: &str, params: Value) -> i64 {
        self.count += 1;
        self.write(&json!({ "jsonrpc": "2.0", "id": self.count, "method": method, "params": params }).to_string());
        self.count
    }

    pub fn listen_until(&mut self, is_done: impl Fn(&Editor) -> bool) {
        while !is_done(self) {
            let message = self.output.recv_timeout(PATIENCE).expect("the server has more to say");
            if message["method"].is_null() {
                self.answers.insert(message["id"].as_i64().unwrap(), message);
                continue;
            }
            if message["method"] == "textDocument/publishDiagnostics" {
                self.diagnostics.insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
            } else if !message["id"].is_null() {
                self.write(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": null }).to_string());
            }
            self.heard.push(message);
        }
    }

    /// The whole response.
    pub fn wait(&mut self, id: i64) -> Value {
        self.listen_until(|editor| editor.answers.contains_key(&id));
        self.answers.remove(&id).unwrap()
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.wait(id);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// The error with which a request is answered.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.wait(id);
        response.get("error").unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub fn at(&self, name: &str, line: u32, character: u32) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } })
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "csp", "version": 0, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn open_saved(&mut self, name: &str) {
        self.open(name, &self.folder.read(name));
    }

    pub fn close(&mut self, name: &str) {
        self.tell("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Replaces some columns of a line, and waits for the diagnostics of that version, without asking for anything.
    pub fn edit(&mut self, name: &str, line: u32, [start, end]: [u32; 2], text: &str) {
        self.count += 1;
        let (uri, version) = (self.uri(name), self.count);
        let range = json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } });
        let (document, changes) =
            (json!({ "uri": uri, "version": version }), json!([{ "range": range, "text": text }]));
        self.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
        self.listen_until(|editor| editor.diagnostics.get(&uri).is_some_and(|latest| latest["version"] == version));
    }

    /// Each diagnostic of a file as its range, severity and message. The server publishes before it answers a request.
    pub fn faults(&mut self, name: &str) -> Vec<String> {
        self.ask("textDocument/codeLens", self.at(name, 0, 0));
        let latest = self.diagnostics.get(&self.uri(name)).and_then(|latest| latest["diagnostics"].as_array());
        let show = |each: &Value| {
            let severity = ["", "error", "warning", "information"][each["severity"].as_u64().unwrap() as usize];
            format!("{} {severity}: {}", columns(&each["range"]), each["message"].as_str().unwrap())
        };
        latest.into_iter().flatten().map(show).collect()
    }

    /// Each location as its file and range.
    pub fn places(&self, locations: &Value) -> Vec<String> {
        let name = |uri: &Value| uri.as_str().unwrap().replace(&(self.uri("") + "/"), "");
        locations
            .as_array()
            .unwrap()
            .iter()
            .map(|at| format!("{} {}", name(&at["uri"]), columns(&at["range"])))
            .collect()
    }

    /// Closes the server's input, and gives its exit status and what it wrote to standard error.
    pub fn leave(&mut self) -> (Option<i32>, String) {
        self.input = None;
        let mut log = String::new();
        self.server.stderr.take().unwrap().read_to_string(&mut log).unwrap();
        (self.server.wait().unwrap().code(), log)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

/// `line:start-end`
pub fn columns(range: &Value) -> String {
    format!("{}:{}-{}", range["start"]["line"], range["start"]["character"], range["end"]["character"])
}
