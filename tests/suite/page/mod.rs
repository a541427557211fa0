//! The HTML report, and drawings in a window. The tests that open them run when `TCSP_BROWSER` names Chromium or Chrome.

mod browser;
mod drawing;
mod layout;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::browser::Browser;

const HOSTILE: &str = r#"
channel say : {"</script><img src=x onerror=alert(1)>&amp;'"}
P = say?text -> STOP  -- </pre><!-- <b>
assert STOP [T= P
"#;

fn report(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tcsp"));
    let output = command.args(["check", "--format", "html"]).args(arguments).current_dir(folder).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn report_of(script: &str) -> String {
    let (folder, name) = (TempDir::new().unwrap(), if cfg!(unix) { "<i>&\"\u{1b}.csp" } else { "&.csp" });
    fs::write(folder.path().join(name), script).unwrap();
    report(folder.path(), &[name])
}

/// What the first chart shows once it has the focus, and after each key. `None` if there is no browser.
fn visit(page: &str, keys: &[&str]) -> Option<Vec<Value>> {
    let mut browser = Browser::start(1280, 900)?;
    browser.open("report.html", page);
    browser.click(".selected .label");
    let mut seen = vec![browser.ask("look()")];
    for key in keys {
        browser.press(key);
        seen.push(browser.ask("look()"));
    }
    Some(seen)
}

#[test]
fn the_failure_of_fischers_algorithm_can_be_stepped_through() {
    let arguments = ["specs/fischer.csp", "-D", "N=2", "-D", "WAIT_TIME=2", "-D", "TIMEOUT=4"];
    let page = report(Path::new(env!("CARGO_MANIFEST_DIR")), &arguments);
    assert!(page.contains("badge failed") && page.contains("badge passed"));
    assert!(!["http:", "https:", " src=", "<link", "url("].iter().any(|remote| page.contains(remote)));
    let Some(seen) = visit(&page, &["Home", "ArrowDown", "ArrowUp", "End", "h"]) else { return };
    let [opened, start, first, back, end, folded] = &seen[..] else { panic!("{seen:?}") };
    assert_eq!(opened["lanes"], json!(["ATTEMPT(1, 2, 4)", "ATTEMPT(2, 2, 4)", "LOCK(0)"]));
    assert!(opened["selected"].as_str().unwrap().starts_with("enter."), "{opened}");
    assert_eq!(opened["marked"], json!(["enter.i"]));
    assert_eq!((&start["selected"], &start["states"][2]), (&json!("start"), &json!("LOCK(0)")));
    assert_eq!(first["marked"], json!(["request.i"]));
    assert_eq!((&back["status"], end), (&start["status"], opened));
    assert!(folded["folds"].as_u64() > Some(0) && folded["status"] == end["status"], "{folded}");
}

#[test]
fn twenty_components_and_a_thousand_steps_stay_in_view() {
    let page = report_of(
        "channel pass : {0..19}
         channel stop
         NODE(i) = pass.i -> pass.((i + 1) % 20) -> NODE(i)
         LAST(laps) = if laps == 0 then stop -> STOP else pass.0 -> pass.19 -> LAST(laps - 1)
         RING = (|| i : {0..18} @ [{pass.i, pass.(i + 1)}] NODE(i)) [| {pass.0, pass.19} |] LAST(50)
         assert RUN({| pass |}) [T= RING",
    );
    let Some(seen) = visit(&page, &["Home", "PageDown", "End"]) else { return };
    let statuses: Vec<_> = seen.iter().map(|view| view["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["Step 1001 of 1001", "Step 0 of 1001", "Step 10 of 1001", "Step 1001 of 1001"]);
    assert_eq!(seen[0]["lanes"].as_array().unwrap().len(), 20);
    assert!(seen.iter().all(|view| view["inView"] == true), "{seen:?}");
}

#[test]
fn markup_in_a_script_stays_text() {
    let page = report_of(HOSTILE);
    assert!(!["<img", "<i>", "<b>", "<!-- ", "\u{1b}"].iter().any(|markup| page.contains(markup)));
    let Some(seen) = visit(&page, &[]) else { return };
    assert_eq!(seen[0]["selected"], "say.\"</script><img src=x onerror=alert(1)>&amp;'\"");
    assert_eq!(seen[0]["images"], 0);
}

#[test]
fn the_source_says_which_constants_were_replaced() {
    let folder = crate::program::Folder::with(&[("n.csp", "N = 4\nchannel c : {0..9}\nassert STOP [T= c.N -> STOP")]);
    let page = folder.run("check n.csp -D N=2 --format html").exits(1).prints("with <code>N = 2</code>").out;
    let Some(mut browser) = Browser::start(1280, 900) else { return };
    browser.open("report.html", &page);
    assert_eq!(browser.ask("[texts('.line s'), texts('.line .aside')]"), json!([["N = 4"], ["this run has N = 2"]]));
}
