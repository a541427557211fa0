//! Between bytes and the protocol's positions, whose columns count UTF-16 code units.
//!
//! A line ends at `\n`, `\r\n` or `\r`, both there and in [`Sources`], so a position means the same in the editor's text
//! and in the script's. A byte order mark is a character like any other if the editor sends it. Editors hide the one
//! in a file on disk, and so does the loader.

use gen_lsp_types::{Position, Range};

use crate::source::{File, Sources, Span};

/// A position past the end of its line, or of the text, means that end. One inside a character means its start.
pub fn byte_at(text: &str, position: Position) -> usize {
    let mut start = 0;
    for _ in 0..position.line {
        let Some(length) = text[start..].bytes().position(|byte| matches!(byte, b'\n' | b'\r')) else {
            return text.len();
        };
        start += length + if text[start + length..].starts_with("\r\n") { 2 } else { 1 };
    }
    let mut units = 0;
    let end = text[start..].find(|character: char| {
        units += character.len_utf16();
        matches!(character, '\n' | '\r') || units > position.character as usize
    });
    end.map_or(text.len(), |end| start + end)
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let file = sources.file(span);
    let bytes = file.range(span);
    Range { start: position(file, bytes.start), end: position(file, bytes.end) }
}

fn position(file: &File, byte: usize) -> Position {
    let line = file.line_index(byte);
    let before = &file.text()[file.line_range(line).start..byte];
    let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
    Position { line: line as u32, character: units as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_finds_its_byte_whatever_the_line_ends() {
        let text = "a\r\n😀é b\rc\nd";
        let rest = |line, character| &text[byte_at(text, Position { line, character })..];
        assert_eq!(rest(1, 4), "b\rc\nd");
        assert_eq!(rest(1, 1), &text[3..]);
        assert_eq!(rest(0, 9), &text[1..]);
        assert_eq!([rest(2, 0), rest(3, 0), rest(3, 5), rest(9, 0)], ["c\nd", "d", "", ""]);
    }
}
