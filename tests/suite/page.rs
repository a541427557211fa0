//! The HTML report. The tests that open it run when `TCSP_BROWSER` names Chromium or Chrome.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Runs after the page's own script, as a user at the keyboard would, and leaves what it saw in the title.
const VISITOR: &str = include_str!("page/visitor.js");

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

/// What the first chart shows when the page has loaded, and after each key. `None` if there is no browser.
fn visit(page: &str, keys: &[&str]) -> Option<Vec<Value>> {
    let (browser, folder) = (std::env::var_os("TCSP_BROWSER")?, TempDir::new().unwrap());
    let visitor = format!("<script type=\"module\" id=\"visitor\" data-keys=\"{}\">{VISITOR}</script>", keys.join(" "));
    fs::write(folder.path().join("report.html"), page.replace("</body>", &(visitor + "</body>"))).unwrap();
    let mut command = Command::new(browser);
    command.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]);
    command.args(["--disable-component-update", "--disable-sync", "--window-size=1280,900", "--dump-dom"]);
    // Chromium will not start its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.path().metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let output = command.arg(folder.path().join("report.html")).output().unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let title =
        dom.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")).map_or("", |(title, _)| title);
    let seen = serde_json::from_str(&title.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"));
    Some(seen.unwrap_or_else(|_| panic!("the title is {title:?}\n{}", String::from_utf8_lossy(&output.stderr))))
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
    assert_eq!((&opened["marked"], &opened["focused"]), (&json!(["enter.i"]), &json!(true)));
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
