//! A drawing that is opened by itself.

use serde_json::json;

use super::browser::Browser;
use crate::program::Folder;

const RING: &str = "
channel a, b, go
RING(n, m) = a -> RING((n + 1) % m, m) [] b -> RING((n * 3) % m, m) [] n % 5 == 0 & go -> RING(n / 5, m)
";

fn opened(states: usize) -> Option<Browser> {
    let mut browser = Browser::start(1280, 900)?;
    let picture = Folder::with(&[("ring.csp", RING)]).run(&format!("graph ring.csp RING(1,{states}) --format svg"));
    browser.open("ring.svg", &picture.exits(0).out);
    Some(browser)
}

#[test]
fn a_drawing_that_can_be_read_whole_fits_the_window() {
    let Some(mut browser) = opened(30) else { return };
    assert_eq!(browser.ask("[texts('.state').length, outside('.state')]"), json!([30, 0]));
}

#[test]
fn a_larger_one_opens_at_its_start_and_its_arrows_can_be_followed() {
    let Some(mut browser) = opened(210) else { return };
    let first = browser.ask("box('.state').toJSON()");
    assert!(first["top"].as_f64() < Some(100.0) && first["height"].as_f64() > Some(20.0), "{first}");
    browser.click(".state rect");
    assert_eq!(browser.ask("texts('.way').slice(0, 2)"), json!(["a → RING(2, 210)", "b → RING(3, 210)"]));
    browser.click(".way + .way");
    browser.click(".way + .way");
    assert_eq!(browser.ask("[texts('.chosen title'), outside('.chosen')]"), json!([["RING(9, 210)"], 0]));
    browser.press("Home");
    browser.click(".label rect");
    assert_eq!(browser.ask("texts('.chosen title')"), json!(["RING(2, 210)"]));
    browser.press("0");
    assert_eq!(browser.ask("outside('.state')"), 0);
}
