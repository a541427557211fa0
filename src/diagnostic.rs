//! Errors and warnings as plain data, and the one renderer that draws them beside the source.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::{self, termcolor::Buffer};
use indexmap::IndexSet;

use crate::source::{Sources, Span};

/// The most errors that one phase reports.
pub const ERROR_LIMIT: usize = 20;

/// A place on a longer line, which only a program would write, is given by its line and column alone.
const LONGEST_LINE_SHOWN: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A marked place, with words that may be empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// Something to tell the author of a script. The first label is the place of the fault; the others explain it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
}

/// Whether rendered text holds terminal colour codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Plain,
    Ansi,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Diagnostic { severity, message: message.into(), labels: Vec::new(), notes: Vec::new() }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    /// Marks a place without words.
    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The place of the fault, if it has one.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    /// The words of the labels, and then the notes.
    pub(crate) fn details(&self) -> impl Iterator<Item = &String> {
        self.labels.iter().map(|label| &label.message).filter(|words| !words.is_empty()).chain(&self.notes)
    }

    /// The message with its source lines, safe to write to a terminal. Ends with a line end.
    pub fn render(&self, sources: &Sources, colour: Colour) -> String {
        let (mut files, mut ids, mut labels) = (SimpleFiles::new(), IndexSet::new(), Vec::new());
        let mut notes = Vec::new();
        for (index, label) in self.labels.iter().enumerate() {
            let file = sources.file(label.span);
            let range = file.range(label.span);
            if file.lines(range.clone()).any(|line| line.len() > LONGEST_LINE_SHOWN) {
                notes.push(format!("at {} {}", sources.describe(label.span), label.message).trim_end().to_owned());
                continue;
            }
            let (id, is_new) = ids.insert_full(sources.file_index(label.span));
            if is_new {
                files.add(harmless(file.name()), harmless(file.text()));
            }
            let style = if index == 0 { codespan::LabelStyle::Primary } else { codespan::LabelStyle::Secondary };
            labels.push(codespan::Label::new(style, id, range).with_message(harmless(&label.message)));
        }
        let severity = match self.severity {
            Severity::Error => codespan::Severity::Error,
            Severity::Warning => codespan::Severity::Warning,
            Severity::Note => codespan::Severity::Note,
        };
        let diagnostic = codespan::Diagnostic::new(severity)
            .with_message(harmless(&self.message))
            .with_labels(labels)
            .with_notes(notes.iter().chain(&self.notes).map(|note| harmless(note).into_owned()).collect());
        let mut buffer = if colour == Colour::Ansi { Buffer::ansi() } else { Buffer::no_color() };
        term::emit_to_write_style(&mut buffer, &term::Config::default(), &files, &diagnostic)
            .expect("every span lies in a loaded file");
        String::from_utf8_lossy(buffer.as_slice()).into_owned()
    }
}

/// Does `work`, and turns a panic, which is always a bug of ours, into an error that says so.
/// The caller must then discard whatever `work` was changing.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let (version, message) = (env!("CARGO_PKG_VERSION"), message.unwrap_or("a panic"));
        Diagnostic::error(format!("this is a fault in tcsp {version}, not in your script: {message}"))
            .note("please report it, with the script and the command")
    })
}

/// Sorts by place, drops repeats, and cuts the list off at [`ERROR_LIMIT`] with a note that it did so.
pub fn in_order(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut distinct: Vec<_> = diagnostics.into_iter().collect::<IndexSet<_>>().into_iter().collect();
    distinct.sort_by_key(|diagnostic| diagnostic.span().map(|span| span.start));
    if distinct.len() > ERROR_LIMIT {
        distinct.truncate(ERROR_LIMIT);
        distinct[ERROR_LIMIT - 1].notes.push(format!("only the first {ERROR_LIMIT} errors are shown"));
    }
    distinct
}

/// `text` with a `?` for each byte of a character that could steer a terminal. Tabs and line ends stay.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        reorders || c.is_control() && !matches!(c, '\n' | '\t')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let replace = |c: char| if steers(c) { "?".repeat(c.len_utf8()) } else { c.to_string() };
    Cow::Owned(text.chars().map(replace).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(text: &str, marked: &str, colour: Colour) -> String {
        let mut sources = Sources::default();
        sources.add("first.csp", "x = 1");
        let start = sources.add("a.csp", text).unwrap().span().start + text.find(marked).unwrap() as u32;
        let span = Span::new(start, start + marked.len() as u32);
        Diagnostic::error(format!("bad {marked}")).label(span, "here").note("a note").render(&sources, colour)
    }

    #[test]
    fn the_place_is_marked_in_its_line() {
        let expected = "error: bad Q\n  ┌─ a.csp:2:10\n  │\n2 │ P = a -> Q\n  │          ^ here\n  │\n  = a note\n\n";
        assert_eq!(rendered("\nP = a -> Q", "Q", Colour::Plain), expected);
        assert!(rendered("Q", "Q", Colour::Ansi).contains('\x1b'));
    }

    #[test]
    fn control_characters_do_not_reach_the_terminal() {
        let output = rendered("-- \x1b[2J \u{9b} \u{202e} x\x07", "x\x07", Colour::Plain);
        assert!(output.contains("bad x?") && output.contains("-- ?[2J ?? ??? x?"), "{output}");
    }

    #[test]
    fn a_very_long_line_is_not_quoted() {
        let output = rendered(&format!("{}Q", " ".repeat(5000)), "Q", Colour::Plain);
        assert!(output.contains("a.csp:1:5001 here") && output.len() < 100, "{output}");
    }
}
