//! Numbers, times, places and colours, written the same way in every report.

use std::time::Duration;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::check::Verdict;
use crate::diagnostic::{Colour, Diagnostic, harmless};
use crate::source::{Sources, Span};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn verdict_style(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Passed => AnsiColor::Green,
        Verdict::Failed => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Yellow,
        Verdict::Error => AnsiColor::Magenta,
    };
    colour.on_default().bold()
}

pub fn verdict_word(verdict: Verdict, colour: Colour) -> String {
    paint(colour, verdict_style(verdict), super::verdict_name(verdict))
}

/// `text` made safe for a terminal, and styled if there is colour.
pub fn paint(colour: Colour, style: Style, text: &str) -> String {
    match colour {
        Colour::Plain => harmless(text).into_owned(),
        Colour::Ansi => format!("{style}{}{style:#}", harmless(text)),
    }
}

/// With a comma between thousands.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 state`, `1,200 states`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// As [`counted`], for a number of any size. One that is too long to take in is cut short, as `5.51e683`.
pub fn counted_digits(digits: &str, noun: &str) -> String {
    match digits.parse() {
        Ok(number) => counted(number, noun),
        Err(_) => format!("{}.{}e{} {noun}s", &digits[..1], &digits[1..3], digits.len() - 1),
    }
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0 if time.as_millis() < 10 => format!("{:.1} ms", time.as_secs_f64() * 1000.0),
        0 => format!("{} ms", time.as_millis()),
        1..120 => format!("{:.1} s", time.as_secs_f64()),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

/// `file:line`, which also selects an assertion on the command line.
pub fn place(sources: &Sources, span: Span) -> String {
    format!("{}:{}", sources.file(span).name(), sources.start(span).line)
}

/// `A = 1, B = 2`.
pub fn settings<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    pairs.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

/// A message after its place, without the source lines.
pub fn brief(sources: &Sources, diagnostic: &Diagnostic) -> String {
    match diagnostic.span() {
        Some(span) => format!("{}: {}", sources.describe(span), diagnostic.message),
        None => diagnostic.message.clone(),
    }
}

/// The width of the widest of these, in columns of a terminal.
pub fn widest(texts: &[String]) -> usize {
    texts.iter().map(|text| text.width()).max().unwrap_or(0)
}

/// The spaces that bring `text` to `width` columns of a terminal. `format!` would count characters instead.
pub fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}

/// `text` with `margin` spaces before each line that is not empty, and a line end after each.
pub fn indent(text: &str, margin: usize) -> String {
    super::stream::indented(text, margin).to_string()
}
