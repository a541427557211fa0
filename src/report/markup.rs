//! Users' text within SVG and HTML.

use std::fmt::Display;

use super::stream::replaced;

/// `text` as the content of an element or of a quoted attribute. What XML cannot hold becomes U+FFFD.
pub fn escape(text: impl Display) -> impl Display {
    replaced(text, |character| match character {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        '"' => Some("&quot;"),
        '\'' => Some("&#39;"),
        _ => is_barred(character).then_some("\u{fffd}"),
    })
}

/// Whether XML cannot hold a character, or a terminal should not see it.
pub fn is_barred(character: char) -> bool {
    matches!(character, '\u{fffe}' | '\u{ffff}') || character.is_control() && !matches!(character, '\n' | '\t')
}
