//! Where things are on a page: the order of results, where links land, the keys, a narrow window and paper.

use serde_json::json;

use super::browser::Browser;
use super::report_of;
use crate::program::Folder;

const WIDE: &str = "
channel pass : {0..5}
channel emergency_shutdown_of_the_primary_cooling_circuit
A_RATHER_LONG_CONTROLLER_NAME(mode, i) = pass.i -> emergency_shutdown_of_the_primary_cooling_circuit -> STOP
ALL = [| {emergency_shutdown_of_the_primary_cooling_circuit} |] i : {0..5} @ A_RATHER_LONG_CONTROLLER_NAME(100000, i)
assert RUN({| pass |}) [T= ALL
";

/// Each script has 20 passes, then a failure whose run is longer than the last, and then an `assert not` that passes.
fn suite() -> String {
    let script = |number: usize| {
        let start = format!("channel a\nP(n) = n > 0 & a -> P(n - 1)\n{}", "assert STOP [T= STOP\n".repeat(20));
        format!("{start}assert P({}) :[deadlock free]\nassert not P(1) :[deadlock free]\n", 4 * number)
    };
    let files = Vec::from_iter((1..=9).map(|number| (format!("s{number}.csp"), script(number))));
    let folder = Folder::with(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))));
    folder.run("check . -o report.html").exits(1);
    folder.read("report.html")
}

#[test]
fn problems_come_first_with_their_places_and_passes_are_folded() {
    let page = suite();
    let (problems, passed) = page.split_once("<details id=\"passed\"><summary><h2>189 passed</h2>").unwrap();
    assert!(!problems.contains("badge passed") && !passed.contains("badge failed"));
    let Some(mut browser) = Browser::start(1280, 900) else { return };
    browser.open("report.html", &page);
    assert_eq!(browser.ask("[texts('#problems a').length, outside('#problems a')]"), json!([9, 0]));
    assert_eq!(browser.ask("texts('#problems td.place')[8]"), "./s9.csp:23");
}

fn assert_lands_on(browser: &mut Browser, number: usize) {
    let section = format!("#counterexample-{number}");
    assert_eq!(browser.ask(&format!("texts('{section}[open] .viewer').length")), 1, "{section}");
    assert!((0.0..30.0).contains(&browser.number(&format!("box('{section}').top"))), "{section}");
    assert_eq!(browser.ask(&format!("isUncovered('{section} .fault')")), true, "{section}");
}

#[test]
fn a_link_lands_on_its_own_chart_and_opens_it() {
    let page = suite();
    for width in [1280, 390] {
        let Some(mut browser) = Browser::start(width, 900) else { return };
        browser.open("report.html", &page);
        for number in [17, 13, 15] {
            browser.click(&format!("a[href='#counterexample-{number}']"));
            assert_lands_on(&mut browser, number);
        }
        browser.click("#counterexample-15 > summary .badge");
        assert_eq!(browser.ask("texts('#counterexample-15[open]').length"), 0);
        browser.click("a[href='#counterexample-15']");
        assert_lands_on(&mut browser, 15);
        browser.open("folded.html#counterexample-18", &page);
        assert_lands_on(&mut browser, 18);
    }
}

#[test]
fn page_keys_move_the_page_until_a_chart_is_chosen() {
    let Some(mut browser) = Browser::start(1280, 900) else { return };
    let page = suite();
    for address in ["top.html", "linked.html#counterexample-1"] {
        browser.open(address, &page);
        let before = browser.number("scrollY");
        browser.press("PageDown");
        assert!((0..100).any(|_| browser.number("scrollY") > before + 500.0), "{address}");
        assert_eq!(browser.ask("look().status"), "Step 4 of 4");
    }
    browser.click("a[href='#counterexample-1']");
    let before = browser.number("scrollY");
    ["Tab", "Home", "ArrowDown"].into_iter().for_each(|key| browser.press(key));
    assert_eq!((browser.ask("look().status"), browser.number("scrollY")), (json!("Step 1 of 4"), before));
}

#[test]
fn a_phone_shows_every_lane_and_hides_neither_a_remark_nor_a_dot() {
    let page = report_of(WIDE);
    for width in [390, 1280] {
        let Some(mut browser) = Browser::start(width, 900) else { return };
        browser.open("report.html#counterexample-1", &page);
        assert_eq!(
            browser.ask("[document.documentElement.scrollWidth, outside('.lane', '.chart')]"),
            json!([width, 0])
        );
        assert_eq!(browser.ask("[texts('.remark'), isUncovered('.remark')]"), json!([["not allowed"], true]));
        assert_eq!(
            browser.ask("[texts('.offending .dot').length, overlaps('.remark', '.dot, .label')]"),
            json!([6, 0])
        );
        assert_eq!(browser.ask("texts('.lane').map((name) => name.at(-2)).join('')"), "012345");
        assert_eq!(browser.ask("outside('.lane span', '.head')"), 0);
    }
}

#[test]
fn paper_has_the_whole_chart() {
    let page = report_of(
        "channel c : {0..39}\nP(i) = c.i -> c.(i + 1) % 40 -> STOP\n\
        assert || i : {0..38} @ [{c.i, c.(i + 1)}] P(i) :[deadlock free]",
    );
    let Some(mut browser) = Browser::start(720, 900) else { return };
    browser.open("report.html", &page);
    assert!(browser.number("outside('.dot', '.chart')") > 0.0);
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    assert_eq!(browser.ask("[texts('.row').length, outside('.row, .dot, .state', '.viewer')]"), json!([41, 0]));
    assert_eq!(browser.ask("[outside('.viewer', '.stage'), document.documentElement.scrollWidth]"), json!([0, 720]));
}
