//! Drives a headless Chromium over its DevTools pipe, with real keys and clicks, on one local file.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Functions that say what a page shows.
const VISITOR: &str = include_str!("visitor.js");
const SETTLE: &str =
    "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))";
const FLAGS: &str = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync --disable-smooth-scrolling --hide-scrollbars --remote-debugging-pipe";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    /// The names of the events that have come since the last page was opened.
    events: Vec<String>,
    folder: TempDir,
}

impl Browser {
    /// `None` unless `TCSP_BROWSER` names one.
    pub fn start(width: u32, height: u32) -> Option<Browser> {
        let (program, folder) = (std::env::var_os("TCSP_BROWSER")?, TempDir::new().unwrap());
        let mut command = Command::new("sh");
        // The pipe is descriptors 3 and 4.
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#]).arg(program);
        command.args(FLAGS.split(' ')).arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        // Chromium will not start its sandbox as root.
        command.args(
            (std::os::unix::fs::MetadataExt::uid(&folder.path().metadata().unwrap()) == 0).then_some("--no-sandbox"),
        );
        let mut child = command.arg("about:blank").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Browser { child, replies, session: Value::Null, calls: 0, events: Vec::new(), folder };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        for method in ["Page.enable", "Runtime.enable"] {
            browser.call(method, json!({}));
        }
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", metrics);
        Some(browser)
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut reply = self.receive();
            if reply["id"] == self.calls {
                assert!(reply["error"].is_null(), "{request}: {reply}");
                return reply["result"].take();
            }
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        assert!(self.replies.read_until(0, &mut bytes).unwrap() > 0, "the browser has ended");
        let reply: Value = serde_json::from_slice(&bytes[..bytes.len() - 1]).unwrap();
        assert_ne!(reply["method"], "Runtime.exceptionThrown", "{reply}");
        self.events.extend(reply["method"].as_str().map(String::from));
        reply
    }

    /// `address` is the name of a file that has not been opened yet, and any `#` part.
    pub fn open(&mut self, address: &str, text: &str) {
        fs::write(self.folder.path().join(address.split('#').next().unwrap()), text).unwrap();
        self.events.clear();
        self.call("Page.navigate", json!({ "url": format!("file://{}/{address}", self.folder.path().display()) }));
        while !self.events.iter().any(|event| event == "Page.loadEventFired") {
            self.receive();
        }
        self.ask(&format!("{VISITOR}null"));
    }

    /// The value of an expression, once the page has come to rest.
    pub fn ask(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": SETTLE, "awaitPromise": true }));
        let mut answer = self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    pub fn number(&mut self, expression: &str) -> f64 {
        self.ask(expression).as_f64().unwrap_or_else(|| panic!("{expression} is no number"))
    }

    pub fn press(&mut self, key: &str) {
        let codes = [
            ("Tab", 9),
            ("Escape", 27),
            ("PageDown", 34),
            ("End", 35),
            ("Home", 36),
            ("ArrowUp", 38),
            ("ArrowDown", 40),
        ];
        let code = codes.iter().find(|(name, _)| *name == key).map_or(0, |&(_, code)| code);
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code }));
        }
    }

    /// Clicks the middle of the first element that fits `selector`, after scrolling to it if need be.
    pub fn click(&mut self, selector: &str) {
        let aim = format!("aim({})", json!(selector));
        self.ask(&aim);
        let point = self.ask(&aim);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }
}

impl Drop for Browser {
    /// It ends when its pipe is closed.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().unwrap();
    }
}
