//! The text of every loaded file, and positions in it.
//!
//! Files are laid end to end in one range of offsets, so a [`Span`] needs no file number and fits in eight bytes.

use std::ops::Range;
use std::sync::Arc;

/// A stretch of one file, as offsets into [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span::new(self.start, last.end)
    }

    /// Whether a cursor at `offset` is in this span, or at either end of it.
    pub(crate) fn contains(self, offset: u32) -> bool {
        (self.start..=self.end).contains(&offset)
    }
}

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// One script, included file or piece of typed input.
#[derive(Debug)]
pub struct File {
    name: String,
    text: String,
    start: u32,
    line_starts: Vec<u32>,
}

impl File {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The whole file.
    pub fn span(&self) -> Span {
        Span::new(self.start, self.start + self.text.len() as u32)
    }

    /// The bytes of [`File::text`] that `span` covers.
    pub fn range(&self, span: Span) -> Range<usize> {
        let local = |offset: u32| (offset.saturating_sub(self.start) as usize).min(self.text.len());
        local(span.start)..local(span.end.max(span.start))
    }

    /// The line, counted from 0, that holds a byte of [`File::text`].
    pub fn line_index(&self, byte: usize) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= byte) - 1
    }

    /// The bytes of a line, counted from 0, with its line end.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let start = |index: usize| self.line_starts.get(index).map_or(self.text.len(), |&start| start as usize);
        start(index)..start(index + 1)
    }

    /// The whole lines that some bytes of [`File::text`] touch.
    pub fn lines(&self, bytes: Range<usize>) -> impl Iterator<Item = &str> {
        (self.line_index(bytes.start)..=self.line_index(bytes.end)).map(|index| &self.text[self.line_range(index)])
    }

    fn position(&self, byte: usize) -> Position {
        let index = self.line_index(byte);
        let column = self.text[self.line_range(index).start..byte].chars().count() + 1;
        Position { line: index + 1, column }
    }
}

/// Every file read so far. Clones share the text.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<File>>,
}

impl Sources {
    /// The most text, in bytes, that a script may have together with all that it includes.
    pub const SIZE_LIMIT: usize = 16 << 20;

    /// Adds a file with its line ends made `\n`, unless that would pass [`Sources::SIZE_LIMIT`].
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> Option<Arc<File>> {
        let mut text = text.into();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        // The gap gives the end of each file an offset of its own.
        let start = self.files.last().map_or(0, |file| file.span().end + 1);
        if start as usize + text.len() > Self::SIZE_LIMIT {
            return None;
        }
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        self.files.push(Arc::new(File { name: name.into(), text, start, line_starts }));
        self.files.last().cloned()
    }

    /// In the order of reading, so the script itself is first.
    pub fn files(&self) -> &[Arc<File>] {
        &self.files
    }

    /// The index in [`Sources::files`] of the file where `span` starts.
    pub fn file_index(&self, span: Span) -> usize {
        self.files.partition_point(|file| file.start <= span.start).saturating_sub(1)
    }

    /// The file where `span` starts.
    pub fn file(&self, span: Span) -> &File {
        &self.files[self.file_index(span)]
    }

    /// The text that `span` covers.
    pub fn snippet(&self, span: Span) -> &str {
        let file = self.file(span);
        &file.text[file.range(span)]
    }

    /// The position of the first character.
    pub fn start(&self, span: Span) -> Position {
        let file = self.file(span);
        file.position(file.range(span).start)
    }

    /// The position just after the last character.
    pub fn end(&self, span: Span) -> Position {
        let file = self.file(span);
        file.position(file.range(span).end)
    }

    /// `file:line:column`.
    pub fn describe(&self, span: Span) -> String {
        let Position { line, column } = self.start(span);
        format!("{}:{line}:{column}", self.file(span).name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_finds_its_file_line_and_column() {
        let mut sources = Sources::default();
        let first = sources.add("a.csp", "x = 1").unwrap().span();
        let second = sources.add("b.csp", "--\r\n'é' y").unwrap().span();
        let name = Span::new(second.end - 1, second.end);
        assert_eq!(sources.snippet(name), "y");
        assert_eq!(sources.describe(name), "b.csp:2:5");
        assert_eq!(sources.describe(Span::new(first.end, first.end)), "a.csp:1:6");
    }
}
