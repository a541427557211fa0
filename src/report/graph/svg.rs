//! A drawing as SVG. Its text is monospaced, so that widths are known without a font.

use super::drawing::{Arrow, Drawing, Kind, State};
use super::layout::{Extent, Layout, Link, Route, Spot, lay_out};
use crate::report::markup::escape;

const CHARACTER: f64 = 7.3;
const LINE: f64 = 15.0;
const PADDING: f64 = 9.0;
const MARGIN: f64 = 32.0;
/// How far a loop reaches from the side of its state.
const LOOP: f64 = 24.0;
/// Between a line and its label.
const CLEARANCE: f64 = 6.0;

const STYLE: &str = "<style>\
text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;white-space:pre}\
path{fill:none;stroke-width:1.2}\
.state rect{fill:#f6f8fa;stroke:#8c959f}.state text{fill:#1f2328;text-anchor:middle}\
.stuck rect{fill:#ffebe9;stroke:#cf222e}\
.visible path{stroke:#424a53;marker-end:url(#visible)}.visible text{fill:#1f2328}\
.hidden path{stroke:#8c959f;marker-end:url(#hidden)}.hidden text{fill:#656d76;font-style:italic}\
.evolution path{stroke:#0969da;stroke-dasharray:5 3;marker-end:url(#evolution)}.evolution text{fill:#0969da}\
</style>\n";

pub fn write(drawing: &Drawing) -> String {
    let mut loops: Vec<Vec<&Arrow>> = vec![Vec::new(); drawing.states.len()];
    let mut arrows = Vec::new();
    for arrow in &drawing.arrows {
        if arrow.from == arrow.to { loops[arrow.from].push(arrow) } else { arrows.push(arrow) }
    }
    let boxes: Vec<Extent> = drawing.states.iter().zip(&loops).map(|(state, loops)| state_box(state, loops)).collect();
    let extents: Vec<Extent> = boxes.iter().zip(&loops).map(|(&extent, loops)| with_loops(extent, loops)).collect();
    let link = |arrow: &&Arrow| Link { ends: (arrow.from, arrow.to), label: label_extent(arrow) };
    let layout = lay_out(&extents, &arrows.iter().map(link).collect::<Vec<_>>());
    let ports = ports(&layout, &boxes, &arrows);
    let mut svg = preamble(&layout, boxes[0]);
    for ((arrow, route), ends) in arrows.iter().zip(&layout.routes).zip(ports) {
        svg +=
            &arrow_element(arrow, &path(route, ends, arrow.from > arrow.to), route.label.x + CLEARANCE, route.label.y);
    }
    for (number, state) in drawing.states.iter().enumerate() {
        svg += &loop_elements(&loops[number], layout.nodes[number], boxes[number]);
        svg += &state_element(state, layout.nodes[number], boxes[number]);
    }
    svg + "</svg>\n"
}

fn preamble(layout: &Layout, first: Extent) -> String {
    let (width, height) = ((layout.width + 2.0 * MARGIN).ceil(), (layout.height + 2.0 * MARGIN).ceil());
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"-{MARGIN} -{MARGIN} {width} {height}\">\n{STYLE}"
    );
    for (kind, fill, stroke) in
        [("visible", "#424a53", "#424a53"), ("hidden", "#fff", "#8c959f"), ("evolution", "#0969da", "#0969da")]
    {
        svg += &format!(
            "<marker id=\"{kind}\" viewBox=\"0 0 10 10\" refX=\"9\" refY=\"5\" markerWidth=\"8\" markerHeight=\"8\" \
             orient=\"auto\"><polygon points=\"1,2 9,5 1,8\" fill=\"{fill}\" stroke=\"{stroke}\"/></marker>\n"
        );
    }
    let (x, top) = (layout.nodes[0].x, layout.nodes[0].y - first.height / 2.0);
    svg + &format!(
        "<rect x=\"-{MARGIN}\" y=\"-{MARGIN}\" width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n\
         <g class=\"visible\"><circle cx=\"{x:.1}\" cy=\"{0:.1}\" r=\"3\" fill=\"#424a53\"/><path d=\"M{x:.1},{0:.1}V{top:.1}\"/></g>\n",
        top - 22.0
    )
}

fn text_size(lines: &[String]) -> (f64, f64) {
    let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    (longest as f64 * CHARACTER, lines.len() as f64 * LINE)
}

fn label_extent(arrow: &Arrow) -> Extent {
    let (width, height) = text_size(&arrow.caption());
    Extent { left: 0.0, right: CLEARANCE + width, height }
}

/// Loops are stacked down the right side, so the box is tall enough for their labels.
fn state_box(state: &State, loops: &[&Arrow]) -> Extent {
    let (width, height) = text_size(&state.caption());
    let half = (width / 2.0 + PADDING).max(2.0 * PADDING);
    Extent {
        left: half,
        right: half,
        height: (height + 1.5 * PADDING).max(loops.iter().map(|arrow| loop_height(arrow)).sum()),
    }
}

fn loop_height(arrow: &Arrow) -> f64 {
    label_extent(arrow).height + CLEARANCE
}

fn with_loops(extent: Extent, loops: &[&Arrow]) -> Extent {
    let reach = loops.iter().map(|arrow| LOOP + label_extent(arrow).right).fold(0.0, f64::max);
    Extent { right: extent.right + reach, ..extent }
}

/// Where each arrow meets its upper and its lower state. They are spread along the sides, so that no two heads coincide.
fn ports(layout: &Layout, boxes: &[Extent], arrows: &[&Arrow]) -> Vec<[Port; 2]> {
    let mut sides = vec![[Vec::new(), Vec::new()]; boxes.len()];
    for (index, (arrow, route)) in arrows.iter().zip(&layout.routes).enumerate() {
        sides[arrow.from.min(arrow.to)][0].push((route.spots[0].x, index));
        sides[arrow.from.max(arrow.to)][1].push((route.spots[route.spots.len() - 1].x, index));
    }
    let mut ports = vec![[Port::default(); 2]; arrows.len()];
    for ((sides, spot), extent) in sides.iter_mut().zip(&layout.nodes).zip(boxes) {
        for (end, (side, direction)) in sides.iter_mut().zip([1.0, -1.0]).enumerate() {
            side.sort_by(|left, right| left.0.total_cmp(&right.0));
            let spacing = (2.0 * extent.left - PADDING) / side.len() as f64;
            for (position, &(_, index)) in side.iter().enumerate() {
                let x = spot.x + (position as f64 - (side.len() - 1) as f64 / 2.0) * spacing;
                let at = |height: f64| spot.y + direction * height / 2.0;
                ports[index][end] = Port { x, y: at(extent.height), clear: at(spot.height.max(extent.height + 14.0)) };
            }
        }
    }
    ports
}

#[derive(Clone, Copy, Default)]
struct Port {
    x: f64,
    y: f64,
    /// The line runs straight until here, past any taller neighbour, and long enough for its head.
    clear: f64,
}

/// Straight through each layer, and in an S between layers.
fn path(route: &Route, [upper, lower]: [Port; 2], is_upward: bool) -> String {
    let through = route.spots.iter().flat_map(|spot| [-0.25, 0.25].map(|share| (spot.x, spot.y + share * spot.height)));
    let mut points: Vec<(f64, f64)> = [(upper.x, upper.y), (upper.x, upper.clear)].into_iter().chain(through).collect();
    points.extend([(lower.x, lower.clear), (lower.x, lower.y)]);
    if is_upward {
        points.reverse();
    }
    let curves = points.windows(2).map(|pair| {
        let [(from_x, from_y), (x, y)] = [pair[0], pair[1]];
        let middle = (from_y + y) / 2.0;
        if from_x == x {
            format!("V{y:.1}")
        } else {
            format!("C{from_x:.1},{middle:.1} {x:.1},{middle:.1} {x:.1},{y:.1}")
        }
    });
    format!("M{:.1},{:.1}{}", points[0].0, points[0].1, curves.collect::<String>())
}

fn loop_elements(loops: &[&Arrow], spot: Spot, extent: Extent) -> String {
    let mut top = spot.y - loops.iter().map(|arrow| loop_height(arrow)).sum::<f64>() / 2.0;
    let element = |arrow: &&Arrow| {
        let (x, y) = (spot.x + extent.right, top + loop_height(arrow) / 2.0);
        top += loop_height(arrow);
        let path = format!("M{x:.1},{:.1}c{1},-10 {1},22 0,12", y - 6.0, LOOP * 1.3);
        arrow_element(arrow, &path, x + LOOP + CLEARANCE, y)
    };
    loops.iter().map(element).collect()
}

fn arrow_element(arrow: &Arrow, path: &str, x: f64, y: f64) -> String {
    let class = match arrow.kind {
        Kind::Visible => "visible",
        Kind::Hidden => "hidden",
        Kind::Evolution => "evolution",
    };
    let (title, label) = (escape(&arrow.labels.join(", ")), text_elements(&arrow.caption(), x, y));
    format!("<g class=\"{class}\"><title>{title}</title><path d=\"{path}\"/>{label}</g>\n")
}

fn state_element(state: &State, Spot { x, y, .. }: Spot, Extent { left, height, .. }: Extent) -> String {
    format!(
        "<g class=\"state{}\"><title>{}</title>\
         <rect x=\"{:.1}\" y=\"{:.1}\" width=\"{:.1}\" height=\"{height:.1}\" rx=\"7\"/>{}</g>\n",
        if state.is_stuck { " stuck" } else { "" },
        escape(&state.name()),
        x - left,
        y - height / 2.0,
        2.0 * left,
        text_elements(&state.caption(), x, y)
    )
}

/// Lines of text, centred vertically on `y`.
fn text_elements(lines: &[String], x: f64, y: f64) -> String {
    let first = y - (lines.len() as f64 - 1.0) * LINE / 2.0 + 4.0;
    let element = |(row, line): (usize, &String)| {
        format!("<text x=\"{x:.1}\" y=\"{:.1}\">{}</text>", first + row as f64 * LINE, escape(line))
    };
    lines.iter().enumerate().map(element).collect()
}
