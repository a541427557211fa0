//! Text in columns, for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::words::{DIM, padding, paint};
use crate::diagnostic::{Colour, harmless};

/// A cell wider than this has a line to itself, and the rest of its row goes on below, in its columns.
const WIDEST_COLUMN: usize = 56;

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
            *width = Some(cell.text.width()).filter(|&own| own <= WIDEST_COLUMN).unwrap_or(0).max(*width);
        }
    }
    rows.iter().map(|row| line(row, &widths, colour)).collect()
}

fn line(row: &[Cell], widths: &[usize], colour: Colour) -> String {
    let (mut line, mut end) = (String::new(), 0);
    for (cell, &width) in row.iter().zip(widths) {
        let padding = padding(&cell.text, width);
        let text = if cell.text.is_empty() { String::new() } else { paint(colour, cell.style, &cell.text) };
        line += &if cell.is_right_aligned { padding + &text } else { text + &padding };
        end += width + 2;
        line += &if cell.text.width() > WIDEST_COLUMN { format!("\n{:end$}", "") } else { "  ".into() };
    }
    line.trim_end().to_owned() + "\n"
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
