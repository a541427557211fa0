//! Text in columns, for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::words::{DIM, padding, paint};
use crate::diagnostic::{Colour, harmless};

/// A cell wider than this overflows, and does not widen its column.
const WIDEST_COLUMN: usize = 44;

pub struct Cell {
    pub style: Style,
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
        // A row's last cell with any text may overflow into the empty columns after it, so it widens none.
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

/// A [`table`] of the columns that are `shown`, each under a heading that is aligned as it is. `None` without rows.
pub fn titled_table<const N: usize>(
    headings: [&str; N],
    shown: [bool; N],
    rows: Vec<[Cell; N]>,
    colour: Colour,
) -> Option<String> {
    let first = rows.first()?;
    let headings = std::array::from_fn(|column| Cell { style: DIM, text: headings[column].into(), ..first[column] });
    let chosen =
        |row: [Cell; N]| row.into_iter().zip(shown).filter_map(|(cell, shown)| shown.then_some(cell)).collect();
    Some(table(&Vec::from_iter([headings].into_iter().chain(rows).map(chosen)), colour))
}
