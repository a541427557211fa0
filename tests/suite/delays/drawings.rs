//! The region of two open delays, in a sweep and in the HTML report.

use itertools::Itertools;

use super::PRELUDE;
use crate::program::Folder;

fn folder() -> Folder {
    Folder::with(&[("race.csp", &format!("{PRELUDE}assert NEVER_WRONG [TW= RACE(2 * D, E)"))])
}

/// The corners of what is painted as holding, as shares of the width and the height of the plot.
fn holding(svg: &str) -> Vec<(f64, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let title = document.descendants().find(|node| node.has_tag_name("title") && node.text() == Some("holds")).unwrap();
    let path = title.parent().unwrap();
    let frame = path.prev_siblings().find(|node| node.has_tag_name("rect")).unwrap();
    let [x, y, side] = ["x", "y", "width"].map(|name| frame.attribute(name).unwrap().parse::<f64>().unwrap());
    let numbers = path.attribute("d").unwrap().split(['M', 'L', 'Z', ' ']).filter_map(|word| word.parse::<f64>().ok());
    let share = |length: f64| (length / side * 100.0).round() / 100.0;
    numbers
        .tuples()
        .map(|(across, down)| (share(across - x), share(y + side - down)))
        .sorted_by(|a, b| a.partial_cmp(b).unwrap())
        .dedup()
        .collect()
}

#[test]
fn a_sweep_checks_its_points_and_draws_the_region_on_the_same_axes() {
    let run = folder().run("sweep race.csp --any D,E -D D=0..9 -D E=0..9 --format svg").exits(1);
    let run =
        run.prints("Holds exactly when 2 * D &lt; E").prints("D = 1, E = 3: passed").prints("D = 1, E = 2: failed");
    assert_eq!(holding(&run.out), [(0.0, 0.0), (0.0, 1.0), (0.5, 1.0)]);
    let turned = folder().run("sweep race.csp --any D,E -D E=0..9 -D D=0..9 --format svg").exits(1);
    assert_eq!(holding(&turned.out), [(0.0, 0.0), (1.0, 0.0), (1.0, 0.5)]);
}

#[test]
fn a_region_needs_no_grid_but_needs_two_delays() {
    assert_eq!(holding(&folder().run("sweep race.csp --any D,E --format svg").exits(1).out).len(), 3);
    folder().run("sweep race.csp --any D --format svg").refuses("just two delays");
}

#[test]
fn the_html_report_draws_the_region() {
    let page = folder().run("check race.csp --any D,E --format html").exits(1).out;
    let svg = &page[page.find("<svg class=\"region\"").unwrap()..];
    assert_eq!(holding(&svg[..svg.find("</svg>").unwrap() + 6]).len(), 3);
    assert!(!folder().run("check race.csp --any D --format html").out.contains("class=\"region\""));
}

#[test]
fn an_assertion_that_leaves_its_own_delays_open_needs_no_option() {
    let folder =
        Folder::with(&[("race.csp", &format!("{PRELUDE}assert NEVER_WRONG [TW= RACE(D, E) :[for any]: D, E"))]);
    folder.run("sweep race.csp --format svg").exits(1).prints("Holds exactly when D &lt; E");
    let widest = format!("sweep race.csp --format svg -D D=-{0},{0} -D E=1,2", i64::MAX);
    assert!(folder.run(&widest).out.contains("Holds exactly when D &lt; E"));
}
