//! A sweep of one or two constants as an SVG plot: a cell for each point, with the first constant across.
//!
//! Verdicts differ in lightness and by a mark as well as in hue, so that the plot can be read without colour.
//! The latency of a bounded response is drawn as [`curves`] over one constant, and as [`shades`] over two.

mod curves;
mod shades;

use std::fmt::{self, Display, Formatter};

use unicode_width::UnicodeWidthStr;

use self::curves::Curves;
use super::map::symbol;
use super::{Point, Subject, Sweep, label_stride, settings, widest};
use crate::check::Verdict;
use crate::report::markup::escape;
use crate::report::region::REGION_SIZE;
use crate::report::words::grouped;
use crate::report::{VERDICTS, verdict_name};
use crate::witness::explain::naming::clipped;

/// All lengths are in pixels. No font is measured, so this is the width of a wide digit.
const CHARACTER: usize = 8;
const LINE: usize = 16;
const PADDING: usize = 20;
const TOP: usize = 76;
const LEGEND_WIDTH: usize = 170;
/// The height of a row of the legend.
const KEY: usize = 24;
/// The sizes of the grid towards which cells shrink.
const GRID: (usize, usize) = (720, 540);
/// A smaller cell has no border and no mark.
const ROOMY: usize = 14;

const STYLE: &str = "text{font:12px system-ui,Helvetica,Arial,sans-serif;fill:#24292f;stroke:none;dominant-baseline:central}\
    .title{font-size:16px;font-weight:600}.subtitle{fill:#57606a}.name,.heading{font-size:14px;font-weight:600}\
    .name,.across,.mark{text-anchor:middle}.up{text-anchor:end}.mark{pointer-events:none}.light{fill:#fff}\
    .axis{stroke:#57606a;fill:none}.passed{fill:#a5dcb4}.failed{fill:#c8402f}\
    .inconclusive{fill:#f5cf58}.error{fill:#4b2e83}.unknown{fill:#f0f1f3}.unbounded{fill:#24292f}\
    .rule{stroke:#d8dee4}.curve path{fill:none;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}\
    .curve circle{stroke:none}";

pub fn plot(sweep: &Sweep) -> impl Display {
    fmt::from_fn(|f| draw(f, sweep))
}

fn draw(f: &mut Formatter, sweep: &Sweep) -> fmt::Result {
    let curves = Curves::new(sweep);
    let layout = PlotLayout::new(sweep, curves.as_ref());
    let shaded = if curves.is_some() { &[][..] } else { &sweep.subject.responses };
    let below = |panels: usize| PlotLayout {
        top: layout.top + panels * (layout.end() + 2 * LINE + PADDING - layout.top),
        ..layout
    };
    let (title, subtitle) = (clipped(&sweep.subject.title(), 100), clipped(&sweep.subject.subtitle(), usize::MAX));
    let headings = (title.width() * 9).max(subtitle.width() * 7) + 2 * PADDING;
    let width = headings.max(layout.right() + LEGEND_WIDTH.max(layout.latency_width + 55) + PADDING);
    let keys = VERDICTS.len() + curves.as_ref().map_or(0, Curves::keys);
    let grids = below(shaded.len()).end().max(TOP + keys * KEY) + PADDING;
    let region = sweep.region.as_ref().map_or((0, 0), |_| REGION_SIZE);
    let (width, height) = (width.max(region.0), grids + region.1);
    write!(
        f,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         role=\"img\">\n<title>{}</title>\n<style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
        escape(&title)
    )?;
    write!(f, "{}{}", text("title", PADDING, 26, &title), text("subtitle", PADDING, 48, &subtitle))?;
    for point in &sweep.points {
        f.write_str(&layout.cell(point, &Tile::of(point.verdict), &tip(&sweep.subject, point)))?;
    }
    write!(f, "{}{}", layout.axes(sweep), legend(sweep, layout.legend()))?;
    if let Some(curves) = curves {
        curves.draw(f, &layout, (layout.legend(), TOP + sweep.tally().given().count() * KEY))?;
    }
    (1..).zip(shaded).try_for_each(|(panels, &response)| shades::draw(f, sweep, &below(panels), response))?;
    sweep
        .region
        .iter()
        .try_for_each(|region| writeln!(f, "<g transform=\"translate(0 {grids})\">{}</g>", region.element()))?;
    writeln!(f, "</svg>")
}

/// Where a grid of cells stands.
#[derive(Clone, Copy)]
struct PlotLayout {
    left: usize,
    top: usize,
    columns: usize,
    rows: usize,
    /// Of a cell.
    width: usize,
    height: usize,
    /// Of the widest latency that a cell or a key may have to show.
    latency_width: usize,
}

impl PlotLayout {
    fn new(sweep: &Sweep, curves: Option<&Curves>) -> PlotLayout {
        let (across, up) = (&sweep.values[0], sweep.values.get(1));
        let (columns, rows) = (across.len(), up.map_or(1, |up| up.len()));
        let (label, up_label) = (label_width(across), up.map(|up| widest(up)).or(curves.map(Curves::label_length)));
        let left = PADDING + up_label.map_or(0, |length| 2 * LINE + length * CHARACTER).max(label / 2);
        let lengths = sweep.subject.responses.iter().map(|&response| sweep.latency_length(response));
        let latency_width = lengths.max().filter(|_| up.is_some()).map_or(0, |length| (length + 1) * CHARACTER);
        let width = (GRID.0 / columns).clamp(1, label.max(latency_width).max(36));
        let (top, height) = (TOP + curves.map_or(0, |_| curves::HEIGHT), (GRID.1 / rows).clamp(1, 36));
        PlotLayout { left, top, columns, rows, width, height, latency_width }
    }

    fn right(&self) -> usize {
        self.left + self.columns * self.width
    }

    fn bottom(&self) -> usize {
        self.top + self.rows * self.height
    }

    /// The bottom of the labels below it.
    fn end(&self) -> usize {
        self.bottom() + 3 * LINE
    }

    fn centre(&self, column: usize) -> usize {
        self.left + column * self.width + self.width / 2
    }

    /// The left of its legend.
    fn legend(&self) -> usize {
        self.right() + 28
    }

    fn cell(&self, point: &Point, tile: &Tile, tip: &str) -> String {
        let (column, row) = (point.indices[0], point.indices.get(1).unwrap_or(&0));
        let (x, y) = (self.left + column * self.width, self.bottom() - (row + 1) * self.height);
        tile.draw((x, y), (self.width, self.height), tip)
    }

    fn axes(&self, sweep: &Sweep) -> String {
        let names = &sweep.subject.swept;
        let up = sweep.values.get(1).map(|values| self.up(&names[1], values)).unwrap_or_default();
        self.across(&names[0], &sweep.values[0]) + &up
    }

    fn across(&self, name: &str, values: &[String]) -> String {
        let (y, mut svg) = (self.bottom() + 2, String::new());
        let mut path = format!("M{} {y}.5H{}", self.left, self.right());
        for (column, value) in values.iter().enumerate().step_by(label_stride(label_width(values), self.width)) {
            let x = self.centre(column);
            path += &format!("M{x} {y}v5");
            svg += &text("across", x, y + LINE, value);
        }
        svg + &axis(&path) + &text("name", self.left.midpoint(self.right()), y + 2 * LINE + 6, name)
    }

    fn up(&self, name: &str, values: &[String]) -> String {
        let (x, mut svg) = (self.left - 3, String::new());
        let mut path = format!("M{x}.5 {}V{}", self.top, self.bottom());
        for (row, value) in values.iter().enumerate().step_by(label_stride(LINE, self.height)) {
            let y = self.bottom() - row * self.height - self.height / 2;
            path += &format!("M{x} {y}h-4");
            svg += &text("up", x - 8, y, value);
        }
        svg + &axis(&path) + &upright(name, self.top.midpoint(self.bottom()))
    }
}

fn label_width(values: &[String]) -> usize {
    (widest(values) + 1) * CHARACTER
}

fn tip(subject: &Subject, point: &Point) -> String {
    let latency = subject.latency_phrase(point).map_or(String::new(), |phrase| format!(", {phrase}"));
    let problem = point.problem.as_ref().map_or(String::new(), |problem| format!(" ({problem})"));
    format!("{}: {}{latency}{problem}", settings(subject.swept.iter().zip(&point.values)), verdict_name(point.verdict))
}

fn legend(sweep: &Sweep, x: usize) -> String {
    let tally = sweep.tally();
    let key = |(row, verdict): (usize, Verdict)| {
        let words = format!("{} ({})", verdict_name(verdict), grouped(tally.count(verdict) as u64));
        Tile::of(verdict).key((x, TOP + row * KEY), &words)
    };
    tally.given().enumerate().map(key).collect()
}

/// How a cell looks.
struct Tile {
    /// The attribute that gives it its colour.
    paint: String,
    is_dark: bool,
    mark: String,
}

impl Tile {
    fn of(verdict: Verdict) -> Tile {
        let is_dark = matches!(verdict, Verdict::Failed | Verdict::Error);
        Tile { paint: format!("class=\"{}\"", verdict_name(verdict)), is_dark, mark: symbol(verdict).into() }
    }

    fn draw(&self, (x, y): (usize, usize), (width, height): (usize, usize), tip: &str) -> String {
        let is_roomy = width.min(height) >= ROOMY;
        let border = if is_roomy { " stroke=\"#fff\"" } else { "" };
        let (paint, tip) = (&self.paint, escape(tip));
        let rectangle = format!(
            "<rect {paint} x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"{border}><title>{tip}</title></rect>\n"
        );
        let is_marked = is_roomy && (1..=width).contains(&(self.mark.width() * CHARACTER));
        let ink = if self.is_dark { "mark light" } else { "mark" };
        if is_marked { rectangle + &text(ink, x + width / 2, y + height / 2, &self.mark) } else { rectangle }
    }

    /// A row of a legend.
    fn key(&self, (x, y): (usize, usize), words: &str) -> String {
        self.draw((x, y), (20, 20), words) + &text("key", x + 27, y + 10, words)
    }
}

/// The name of an upright axis, whose middle is at `y`.
fn upright(name: &str, y: usize) -> String {
    let x = PADDING + 6;
    format!("<g transform=\"rotate(-90 {x} {y})\">{}</g>\n", text("name", x, y, name))
}

fn axis(path: &str) -> String {
    format!("<path class=\"axis\" d=\"{path}\"/>\n")
}

fn text(class: &str, x: usize, y: usize, words: &str) -> String {
    format!("<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{}</text>\n", escape(words))
}
