//! A drawing as SVG. Its text is monospaced, so that widths are known without a font.
//!
//! A large one carries `viewer.js`, which runs only when the file is opened by itself in a browser.

use super::clocks::Phrase;
use super::drawing::{Arrow, Drawing, DrawnState, timing_caption};
use super::layout::{BoundingBox, GraphLayout, Link, Placement, Route, lay_out};
use crate::limits::{Limit, Limits};
use crate::report::markup::escape;
use crate::report::words::widest;

const CHARACTER: f64 = 7.3;
const LINE: f64 = 15.0;
const PADDING: f64 = 9.0;
const MARGIN: f64 = 32.0;
/// How far a loop reaches from the side of its state.
const LOOP: f64 = 24.0;
/// Around a label.
const CLEARANCE: f64 = 6.0;

/// Between two arrows where they meet a state.
const PORT_GAP: f64 = 14.0;
/// The flattest angle at which they do so.
const END_SLOPE: f64 = 1.5;

/// A picture that is wider or taller than this may not fit in a window.
const WINDOW: (f64, f64) = (900.0, 650.0);

const STYLE: &str = "<style>\
svg:root{max-width:100%;height:auto}\
text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;white-space:pre}\
path{fill:none;stroke-width:1.2}\
.label rect{fill:#fff}.label text{text-anchor:middle}\
.state rect{fill:#f6f8fa;stroke:#8c959f}.state text{fill:#1f2328;text-anchor:middle}\
.stuck rect{fill:#ffebe9;stroke:#cf222e}\
.visible path{stroke:#424a53;marker-end:url(#visible)}.visible text{fill:#1f2328}\
.hidden path{stroke:#8c959f;marker-end:url(#hidden)}.hidden text{fill:#656d76;font-style:italic}\
.evolution path{stroke:#0969da;stroke-dasharray:5 3;marker-end:url(#evolution)}.evolution text{fill:#0969da}\
g text.timing{fill:#0969da;font-style:normal}\
.arrow:hover path{stroke:#bf3989;stroke-width:2.4}\
</style>\n";

pub fn write(drawing: &Drawing, title: Option<String>, limits: &Limits) -> Result<String, Limit> {
    let mut loops: Vec<Vec<&Arrow>> = vec![Vec::new(); drawing.states.len()];
    let mut arrows = Vec::new();
    for arrow in &drawing.arrows {
        if arrow.from == arrow.to { loops[arrow.from].push(arrow) } else { arrows.push(arrow) }
    }
    let boxes: Vec<BoundingBox> =
        drawing.states.iter().zip(&loops).map(|(state, loops)| state_box(state, loops)).collect();
    let extents: Vec<BoundingBox> =
        boxes.iter().zip(&loops).map(|(&extent, loops)| with_loops(extent, loops)).collect();
    let link = |arrow: &&Arrow| Link { ends: (arrow.from, arrow.to), label: label_extent(arrow) };
    let layout = lay_out(&extents, &arrows.iter().map(link).collect::<Vec<_>>(), limits)?;
    let ports = ports(&layout, &boxes, &arrows);
    let mut svg = preamble(&layout, boxes[0], title);
    for ((arrow, route), ends) in arrows.iter().zip(&layout.routes).zip(ports) {
        svg += &arrow_element(arrow, &path(route, ends, arrow.from > arrow.to));
    }
    // Labels go over all the lines. They come in the order of their arrows, which is how the viewer pairs them.
    for (arrow, route) in arrows.iter().zip(&layout.routes) {
        svg += &label_element(arrow, route.label.x, route.label.y);
    }
    for (number, state) in drawing.states.iter().enumerate() {
        let (place, extent) = (layout.nodes[number], boxes[number]);
        let class = if state.is_stuck { "state stuck" } else { "state" };
        svg += &loop_elements(&loops[number], place, extent);
        svg += &captioned(
            class,
            &state.name(),
            (&state.caption(), &state.timing),
            [place.x, place.y, extent.left, extent.height],
        );
    }
    let is_large = layout.width > WINDOW.0 || layout.height > WINDOW.1;
    Ok(svg + "</g>\n" + &if is_large { viewer() } else { String::new() } + "</svg>\n")
}

fn viewer() -> String {
    let (style, script) = (include_str!("viewer.css"), include_str!("viewer.js"));
    // Pasted into a page, a drawing stays a plain picture.
    let script = format!("if (document.documentElement instanceof SVGElement) {{\n{script}}}");
    format!("<style><![CDATA[\n{style}]]></style>\n<script><![CDATA[\n{script}\n]]></script>\n")
}

fn preamble(layout: &GraphLayout, first: BoundingBox, title: Option<String>) -> String {
    let title = title.map(|title| format!("<title>{}</title>\n", escape(title))).unwrap_or_default();
    let (width, height) = ((layout.width + 2.0 * MARGIN).ceil(), (layout.height + 2.0 * MARGIN).ceil());
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"-{MARGIN} -{MARGIN} {width} {height}\">\n{title}{STYLE}"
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
         <g id=\"drawing\">\n<g class=\"visible\"><circle cx=\"{x:.1}\" cy=\"{0:.1}\" r=\"3\" fill=\"#424a53\"/><path d=\"M{x:.1},{0:.1}V{top:.1}\"/></g>\n",
        top - 22.0
    )
}

/// The room that `lines` take, with `margin` on each side.
fn text_box(lines: &[String], margin: f64) -> BoundingBox {
    let half_width = (widest(lines) as f64 * CHARACTER + 2.0 * margin) / 2.0;
    BoundingBox { left: half_width, right: half_width, height: lines.len() as f64 * LINE }
}

fn label_extent(arrow: &Arrow) -> BoundingBox {
    text_box(&arrow.caption(), CLEARANCE / 2.0)
}

/// Loops are stacked down the right side, so the box is tall enough for their labels.
fn state_box(state: &DrawnState, loops: &[&Arrow]) -> BoundingBox {
    let BoundingBox { left, height, .. } = text_box(&state.caption(), PADDING);
    let (half_width, loops_height) = (left.max(2.0 * PADDING), loops.iter().map(|arrow| loop_height(arrow)).sum());
    BoundingBox { left: half_width, right: half_width, height: (height + 1.5 * PADDING).max(loops_height) }
}

fn loop_height(arrow: &Arrow) -> f64 {
    label_extent(arrow).height + CLEARANCE
}

fn with_loops(extent: BoundingBox, loops: &[&Arrow]) -> BoundingBox {
    let reach = loops.iter().map(|arrow| LOOP + CLEARANCE + 2.0 * label_extent(arrow).right).fold(0.0, f64::max);
    BoundingBox { right: extent.right + reach, ..extent }
}

/// Where each arrow meets its upper and its lower state. They are spread along the sides, so that no two heads coincide.
fn ports(layout: &GraphLayout, boxes: &[BoundingBox], arrows: &[&Arrow]) -> Vec<[Port; 2]> {
    let mut sides = vec![[Vec::new(), Vec::new()]; boxes.len()];
    for (index, (arrow, route)) in arrows.iter().zip(&layout.routes).enumerate() {
        sides[arrow.from.min(arrow.to)][0].push((route.places[0].x, index));
        sides[arrow.from.max(arrow.to)][1].push((route.places[route.places.len() - 1].x, index));
    }
    let mut ports = vec![[Port::default(); 2]; arrows.len()];
    for ((sides, place), extent) in sides.iter_mut().zip(&layout.nodes).zip(boxes) {
        for (end, (side, direction)) in sides.iter_mut().zip([1.0, -1.0]).enumerate() {
            side.sort_by(|left, right| left.0.total_cmp(&right.0));
            let wanted = side.iter().map(|&(x, _)| (x - place.x) / 2.0);
            for (&(_, index), offset) in side.iter().zip(spread(wanted.collect(), extent.left - PADDING)) {
                let at = |height: f64| place.y + direction * height / 2.0;
                let clear = (place.height > extent.height + LINE).then(|| at(place.height));
                ports[index][end] = Port { x: place.x + offset, y: at(extent.height), clear };
            }
        }
    }
    ports
}

/// Moves ascending offsets apart, and to within `reach` of 0.
fn spread(mut offsets: Vec<f64>, reach: f64) -> Vec<f64> {
    let gap = PORT_GAP.min(2.0 * reach / offsets.len().saturating_sub(1).max(1) as f64);
    let (mut least, mut most) = (-reach, reach);
    for offset in &mut offsets {
        *offset = offset.max(least);
        least = *offset + gap;
    }
    for offset in offsets.iter_mut().rev() {
        *offset = offset.min(most);
        most = *offset - gap;
    }
    offsets
}

#[derive(Clone, Copy, Default)]
struct Port {
    x: f64,
    y: f64,
    /// The line runs straight until here, past a taller neighbour.
    clear: Option<f64>,
}

/// Straight through each layer of states, and through the label.
fn path(route: &Route, [upper, lower]: [Port; 2], is_upward: bool) -> String {
    let mut points: Vec<(f64, f64)> =
        [Some(upper.y), upper.clear].into_iter().flatten().map(|y| (upper.x, y)).collect();
    for (position, place) in route.places.iter().enumerate() {
        match position % 2 {
            0 => points.push((place.x, place.y)),
            _ => points.extend([-0.3, 0.3].map(|share| (place.x, place.y + share * place.height))),
        }
    }
    points.extend([lower.clear, Some(lower.y)].into_iter().flatten().map(|y| (lower.x, y)));
    if is_upward {
        points.reverse();
    }
    spline(&points)
}

/// A monotone cubic through points that only descend or only rise, so that it never swings wide of them.
fn spline(points: &[(f64, f64)]) -> String {
    let chords: Vec<f64> = points.windows(2).map(|pair| (pair[1].0 - pair[0].0) / (pair[1].1 - pair[0].1)).collect();
    let slope = |index: usize| match (index.checked_sub(1).map(|before| chords[before]), chords.get(index)) {
        (Some(before), Some(&after)) if before * after > 0.0 => 2.0 * before * after / (before + after),
        (None, Some(&chord)) | (Some(chord), None) => chord.clamp(-END_SLOPE, END_SLOPE),
        _ => 0.0,
    };
    let curves = points.windows(2).enumerate().map(|(index, pair)| {
        let [(from_x, from_y), (x, y)] = [pair[0], pair[1]];
        let third = (y - from_y) / 3.0;
        let (first, second) = (from_x + slope(index) * third, x - slope(index + 1) * third);
        format!("C{first:.1},{:.1} {second:.1},{:.1} {x:.1},{y:.1}", from_y + third, y - third)
    });
    format!("M{:.1},{:.1}{}", points[0].0, points[0].1, curves.collect::<String>())
}

fn loop_elements(loops: &[&Arrow], place: Placement, extent: BoundingBox) -> String {
    let mut top = place.y - loops.iter().map(|arrow| loop_height(arrow)).sum::<f64>() / 2.0;
    let element = |arrow: &&Arrow| {
        let (x, y) = (place.x + extent.right, top + loop_height(arrow) / 2.0);
        top += loop_height(arrow);
        let path = format!("M{x:.1},{:.1}c{1},-10 {1},22 0,12", y - 6.0, LOOP * 1.3);
        arrow_element(arrow, &path) + &label_element(arrow, x + LOOP + CLEARANCE / 2.0 + label_extent(arrow).left, y)
    };
    loops.iter().map(element).collect()
}

fn arrow_element(arrow: &Arrow, path: &str) -> String {
    let Arrow { kind, from, to, .. } = arrow;
    format!("<g class=\"arrow {kind}\" data-from=\"{from}\" data-to=\"{to}\"><path d=\"{path}\"/></g>\n")
}

fn label_element(arrow: &Arrow, x: f64, y: f64) -> String {
    let BoundingBox { left, height, .. } = label_extent(arrow);
    captioned(&format!("label {}", arrow.kind), &arrow.name(), (&arrow.caption(), &arrow.timing), [x, y, left, height])
}

/// A box around a point with a caption in it, and the whole text as its tooltip.
fn captioned(
    class: &str,
    title: &str,
    (caption, timing): (&[String], &[Phrase]),
    [x, y, half_width, height]: [f64; 4],
) -> String {
    let (title, left, top, width) = (escape(title), x - half_width, y - height / 2.0, 2.0 * half_width);
    let first = y - (caption.len() as f64 - 1.0) * LINE / 2.0 + 4.0;
    let plain = caption.len() - timing_caption(timing).len();
    let element = |(row, line)| {
        let class = if row < plain { "" } else { " class=\"timing\"" };
        format!("<text x=\"{x:.1}\" y=\"{:.1}\"{class}>{}</text>", first + row as f64 * LINE, escape(line))
    };
    let lines: String = caption.iter().enumerate().map(element).collect();
    format!(
        "<g class=\"{class}\"><title>{title}</title>\
         <rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"7\"/>{lines}</g>\n"
    )
}
