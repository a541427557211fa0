//! Text in columns, for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::words::{padding, paint};
use crate::diagnostic::{Colour, harmless};

/// A cell wider than this overflows, and does not widen its column.
const WIDEST_COLUMN: usize = 44;

pub struct Cell {
    style: Style,
    text: String,
    is_right_aligned: bool,
}

impl Cell {
    pub fn left(style: Style, text: impl AsRef<str>) -> Cell {
        Cell { style, text: harmless(text.as_ref()).replace(['\n', '\t'], " "), is_right_aligned: false }
    }

    pub fn right(style: Style, text: impl AsRef<str>) -> Cell {
        Cell { is_right_aligned: true, ..Cell::left(style, text) }
    }
}

/// A line for each row, with two spaces between columns.
pub fn table(rows: &[Vec<Cell>], colour: Colour) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        // What ends a line may run on under the next columns.
        let followed = &row[..row.iter().rposition(|cell| !cell.text.is_empty()).unwrap_or(0)];
        for (width, cell) in widths.iter_mut().zip(followed) {
            *width = cell.text.width().min(WIDEST_COLUMN).max(*width);
        }
    }
    let line = |row: &Vec<Cell>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| {
            let padding = padding(&cell.text, *width);
            let text = if cell.text.is_empty() { String::new() } else { paint(colour, cell.style, &cell.text) };
            if cell.is_right_aligned { padding + &text } else { text + &padding }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
