//! Where an assertion holds, over two open delays, as an SVG picture that needs no style sheet.
//!
//! A region is a set of integer points. Each row is drawn half a unit further out, so that neighbouring regions meet, and
//! every point lies clearly on one side.

use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::markup::escape;
use super::sweep::label_stride;
use crate::check::{Outcome, Standing};
use crate::polyhedra::{LinearForm, Polyhedron};
use crate::witness::explain::naming::clipped;

/// All lengths are in pixels.
const SIDE: usize = 360;
const LEFT: usize = 96;
const TOP: usize = 40;
const LEGEND: usize = LEFT + SIDE + 28;
pub const REGION_SIZE: (usize, usize) = (LEGEND + 220, TOP + SIDE + 60);

/// An axis that no one has chosen shows at least this much, and half as much again as its last corner.
const LEAST_EXTENT: f64 = 10.0;

type Corner = [f64; 2];

#[derive(Clone, Debug)]
pub struct RegionPlot {
    names: [String; 2],
    heading: String,
    /// The constants that `-D` has replaced, in words.
    settings: String,
    /// Each is painted over those before.
    layers: Vec<(Standing, Vec<Polyhedron>)>,
    ranges: [RangeInclusive<i64>; 2],
    /// Whether the second open constant runs across.
    is_turned: bool,
}

/// Its colour and its words. The colours are those of a sweep, and differ in lightness.
fn look(standing: Standing) -> (&'static str, &'static str) {
    match standing {
        Standing::Holds => ("#a5dcb4", "holds"),
        Standing::Fails => ("#c8402f", "fails"),
        Standing::Undecided => ("#f5cf58", "undecided"),
        Standing::Excluded => ("#f0f1f3", "left out"),
    }
}

fn terms(row: &LinearForm) -> [f64; 3] {
    [0, 1, 2].map(|column| row.get(column) as f64)
}

/// Far enough along each axis to show every point at which two boundaries meet.
fn extents(layers: &[(Standing, Vec<Polyhedron>)]) -> [RangeInclusive<i64>; 2] {
    let corners = |member: &Polyhedron| {
        let lines = member.rows().iter().map(terms).chain([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]).collect_vec();
        let meeting =
            |[[c, a, b], [f, d, e]]: [[f64; 3]; 2]| [b * f - c * e, c * d - a * f].map(|x| x / (a * e - b * d));
        lines
            .into_iter()
            .array_combinations()
            .map(meeting)
            .filter(|corner| corner.iter().all(|x| x.is_finite() && *x >= 0.0))
    };
    let corners = layers.iter().flat_map(|(_, union)| union).flat_map(corners).collect_vec();
    [0, 1].map(|axis| 0..=corners.iter().map(|corner| corner[axis] * 1.5).fold(LEAST_EXTENT, f64::max).ceil() as i64)
}

/// The part of a convex polygon in which a row holds, after Sutherland and Hodgman.
fn clip(polygon: Vec<Corner>, row: &LinearForm) -> Vec<Corner> {
    let ([c, a, b], mut kept) = (terms(row), Vec::new());
    for (from, to) in polygon.into_iter().circular_tuple_windows() {
        let [here, there] = [from, to].map(|[x, y]: Corner| c + 0.5 + a * x + b * y);
        kept.extend((here >= 0.0).then_some(from));
        let crossing = || [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * here / (here - there));
        kept.extend(((here >= 0.0) != (there >= 0.0)).then(crossing));
    }
    kept
}

fn label(anchor: &str, (x, y): (f64, f64), words: &str) -> String {
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" dominant-baseline=\"central\">{}</text>\n",
        escape(words)
    )
}

impl RegionPlot {
    /// `None` unless the outcome has regions over just two open delays.
    pub fn new(outcome: &Outcome) -> Option<RegionPlot> {
        let (names, layers) = (outcome.open.names.clone().try_into().ok()?, outcome.open.regions.clone()?);
        let is_everything = |(standing, union): &(Standing, Vec<Polyhedron>)| {
            *standing == Standing::Holds && union.iter().any(|member| member.rows().is_empty())
        };
        let heading =
            outcome.open.condition.as_ref().map_or(
                "Some values are undecided".into(),
                |condition| match &**condition {
                    "true" if layers.iter().any(is_everything) => "Holds for all values".into(),
                    "true" => "Holds wherever it is not left out".into(),
                    "false" => "Holds for no values".into(),
                    _ => format!("Holds exactly when {condition}"),
                },
            );
        Some(RegionPlot { names, heading, settings: String::new(), ranges: extents(&layers), layers, is_turned: false })
    }

    /// Puts this constant across.
    pub fn across(self, name: &str) -> RegionPlot {
        RegionPlot { is_turned: name == self.names[1], ..self }
    }

    pub fn with_settings(self, settings: String) -> RegionPlot {
        RegionPlot { settings, ..self }
    }

    pub fn set_range(&mut self, name: &str, range: RangeInclusive<i64>) {
        if let Some(axis) = self.names.iter().position(|own| own == name) {
            self.ranges[axis] = range;
        }
    }

    fn ends(&self, axis: usize) -> [f64; 2] {
        [*self.ranges[axis].start() as f64 - 0.5, *self.ranges[axis].end() as f64 + 0.5]
    }

    /// How many pixels along its axis a value lies.
    fn offset(&self, axis: usize, value: f64) -> f64 {
        let [start, end] = self.ends(axis);
        (value - start) / (end - start) * SIDE as f64
    }

    fn outline(&self, member: &Polyhedron) -> String {
        let ([left, right], [low, high]) = (self.ends(0), self.ends(1));
        let rows = [1, 2].map(LinearForm::variable);
        let polygon =
            rows.iter().chain(member.rows()).fold(vec![[left, low], [right, low], [right, high], [left, high]], clip);
        let pixel = |vertex: &Corner| {
            let [across, up] = self.axes().map(|axis| self.offset(axis, vertex[axis]));
            format!("{:.1} {:.1}", LEFT as f64 + across, (TOP + SIDE) as f64 - up)
        };
        if polygon.is_empty() { String::new() } else { format!("M{}Z", polygon.iter().map(pixel).join("L")) }
    }

    fn axes(&self) -> [usize; 2] {
        if self.is_turned { [1, 0] } else { [0, 1] }
    }

    /// Round values along an axis, each with its offset.
    fn ticks(&self, axis: usize) -> impl Iterator<Item = (f64, String)> {
        let (start, end) = (i128::from(*self.ranges[axis].start()), i128::from(*self.ranges[axis].end()));
        let stride = label_stride((end - start) as usize, if end < 1_000_000 { 8 } else { 3 }) as i128;
        let values = (-(-start).div_euclid(stride)..=end.div_euclid(stride)).map(move |step| step * stride);
        values.map(move |value| (self.offset(axis, value as f64), value.to_string()))
    }

    fn draw_axes(&self, f: &mut Formatter) -> fmt::Result {
        let ([across, up], left, bottom) = (self.axes(), LEFT as f64, (TOP + SIDE) as f64);
        let mut path = format!("M{LEFT} {TOP}v{SIDE}h{SIDE}");
        for (offset, value) in self.ticks(across) {
            path += &format!("M{:.1} {bottom}v5", left + offset);
            f.write_str(&label("middle", (left + offset, bottom + 16.0), &value))?;
        }
        for (offset, value) in self.ticks(up) {
            path += &format!("M{LEFT} {:.1}h-5", bottom - offset);
            f.write_str(&label("end", (left - 9.0, bottom - offset), &value))?;
        }
        writeln!(f, "<path d=\"{path}\" fill=\"none\" stroke=\"#57606a\"/>")?;
        f.write_str(&label("middle", (left + SIDE as f64 / 2.0, bottom + 38.0), &self.names[across]))?;
        let name = label("middle", (0.0, 0.0), &self.names[up]);
        writeln!(f, "<g transform=\"translate(26 {}) rotate(-90)\">{name}</g>", TOP + SIDE / 2)
    }

    fn draw_layers(&self, f: &mut Formatter) -> fmt::Result {
        let mut shown = Vec::new();
        writeln!(
            f,
            "<rect x=\"{LEFT}\" y=\"{TOP}\" width=\"{SIDE}\" height=\"{SIDE}\" fill=\"{}\"/>",
            look(Standing::Excluded).0
        )?;
        for (standing, union) in &self.layers {
            let (path, (colour, words)) = (union.iter().map(|member| self.outline(member)).join(""), look(*standing));
            // A gap between two parts may be far narrower than a pixel.
            let outline = if *standing == Standing::Holds { " stroke=\"#57606a\"" } else { "" };
            if !path.is_empty() {
                writeln!(f, "<path d=\"{path}\" fill=\"{colour}\"{outline}><title>{words}</title></path>")?;
                shown.push(*standing);
            }
        }
        for (row, standing) in shown.into_iter().rev().chain([Standing::Excluded]).unique().enumerate() {
            let (y, (colour, words)) = (TOP + row * 24, look(standing));
            writeln!(f, "<rect x=\"{LEGEND}\" y=\"{y}\" width=\"20\" height=\"20\" fill=\"{colour}\"/>")?;
            f.write_str(&label("start", (LEGEND as f64 + 27.0, y as f64 + 10.0), words))?;
        }
        Ok(())
    }

    /// As an element of a page or of a larger picture.
    pub fn element(&self) -> impl Display {
        fmt::from_fn(|f| self.draw(f, "class=\"region\""))
    }

    pub fn file(&self) -> impl Display {
        fmt::from_fn(|f| self.draw(f, "xmlns=\"http://www.w3.org/2000/svg\""))
    }

    fn draw(&self, f: &mut Formatter, attribute: &str) -> fmt::Result {
        let settings = Some(format!("with {}", self.settings)).filter(|_| !self.settings.is_empty());
        let (width, height) =
            (REGION_SIZE.0.max(settings.as_ref().map_or(0, |text| 40 + 7 * text.len())), REGION_SIZE.1);
        write!(
            f,
            "<svg {attribute} width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" font-family=\"system-ui,Helvetica,Arial,sans-serif\" \
             font-size=\"12\" fill=\"#24292f\">\n<title>{}</title>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}",
            escape(&self.heading),
            label("start", (20.0, 18.0), &clipped(&self.heading, 96)),
        )?;
        settings.iter().try_for_each(|text| f.write_str(&label("start", (20.0, height as f64 - 8.0), text)))?;
        self.draw_layers(f)?;
        self.draw_axes(f)?;
        writeln!(f, "</svg>")
    }
}
