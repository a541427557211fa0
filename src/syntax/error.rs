//! The wording of syntax errors: what was found, what was due, and the likely cause.

use super::layout::Layout;
use super::token::{Gap, Lexeme, Token};
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};

/// Symbols from books and papers, and the ASCII that CSP_M has for them.
const TYPESET: [(&str, &str); 33] = [
    ("→⟶⇾➔", "->"),
    ("□☐◻▢⬜", "[]"),
    ("⊓∏Π", "|~|"),
    ("▷⊳▻⊲", "[>"),
    ("△∆Δ", "/\\"),
    ("∥‖", "||"),
    ("⫴⦀", "|||"),
    ("⊑", "[T=` or `[F=` or `[FD="),
    ("∖⧵", "\\"),
    ("“”„", "\""),
    ("‘’′´", "'"),
    ("–—−‐‑", "-"),
    ("←⟵", "<-"),
    ("↔⟷", "<->"),
    ("⇒↦", "=>"),
    ("≤⩽⊆", "<="),
    ("≥⩾⊇", ">="),
    ("≠", "!="),
    ("≙≜", "="),
    ("∧", "and"),
    ("∨", "or"),
    ("¬", "not"),
    ("⟨〈", "<"),
    ("⟩〉", ">"),
    ("⟦", "[["),
    ("⟧", "]]"),
    ("…‥", ".."),
    ("•∙", "@"),
    ("×", "*"),
    ("∅", "{}"),
    ("∈", "member(x, S)` or `x : S"),
    ("∪", "union(A, B)"),
    ("∩", "inter(A, B)"),
];

/// The terminals that end or continue a construct. Operators are always possible too, and are not worth listing.
const WORTH_LISTING: [&str; 21] = [
    "=",
    "then",
    "else",
    "within",
    "exports",
    "endmodule",
    "@",
    "||",
    "<->",
    "=>",
    ")",
    "}",
    ">",
    "]",
    "]]",
    "|}",
    "|)",
    "|]",
    "|>",
    "+]",
    "+\\\\",
];

/// `found` is `None` at the end of the text. `expected` has the grammar's quoted terminals.
pub fn unexpected(sources: &Sources, layout: &Layout, found: Option<Lexeme>, expected: &[String]) -> Diagnostic {
    let [latest, before] = layout.recent();
    let (what, span) = match found {
        Some(Lexeme { token: Token::Invalid, span, .. }) => return invalid(sources, span),
        Some(Lexeme { token: Token::Separator, gap: Gap::File, span }) => ("the edge of a file".to_owned(), span),
        Some(Lexeme { token: Token::Separator, span, .. }) => ("the end of the line".to_owned(), span),
        Some(Lexeme { token: Token::Print, span, .. }) => ("`print`".to_owned(), span),
        Some(Lexeme { span, .. }) => (format!("`{}`", sources.snippet(span)), span),
        None => ("the end of the text".to_owned(), Span::new(latest.span.end, latest.span.end)),
    };
    let previous = if found.is_some() { before } else { latest };
    let due = describe_expected(expected, previous.token);
    let mut error = Diagnostic::error(format!("expected {due}, but found {what}")).at(span);
    let opener = if found.is_some() { layout.opener() } else { layout.innermost() };
    if let Some(opener) = opener.filter(|_| previous.token.ends_operand()) {
        error = error.label(opener, format!("this `{}` is still open", sources.snippet(opener)));
    }
    error.notes.extend(found.and_then(|found| hint(sources, previous, found)));
    error
}

fn describe_expected(expected: &[String], previous: Token) -> String {
    let has = |terminal: &str| expected.iter().any(|quoted| quoted[1..quoted.len() - 1] == *terminal);
    if has("name") && !previous.ends_declaration() {
        let kind = [("channel", "a declaration"), ("if", "an expression"), ("(|", "a type"), ("name", "a name")];
        return kind.iter().find(|kind| has(kind.0)).map_or("", |kind| kind.1).to_owned();
    }
    let quote = |terminal: &str| format!("`{}`", terminal.replace("\\\\", "\\"));
    let mut choices = Vec::new();
    if has("operator") {
        choices.push("an operator".to_owned());
        let listed = WORTH_LISTING.iter().filter(|terminal| has(terminal) && (**terminal != "@" || !has("line end")));
        let listed: Vec<_> = listed.collect();
        choices.extend(listed.iter().filter(|terminal| ***terminal != "@" || listed.len() == 1).map(|t| quote(t)));
        choices.extend(has("delay }").then(|| quote("}")));
    } else {
        let terminals = expected.iter().map(|quoted| quoted[1..quoted.len() - 1].trim_start_matches("delay "));
        choices.extend(terminals.filter(|terminal| *terminal != "line end").map(quote));
    }
    choices.extend(has("line end").then(|| "a new line".to_owned()));
    match choices.split_last() {
        None => "nothing more".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn hint(sources: &Sources, previous: Lexeme, found: Lexeme) -> Option<String> {
    let text = sources.snippet(found.span);
    let is_keyword = found.token != Token::Name && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    Some(match found.token {
        Token::Separator if found.gap == Gap::File => "a declaration cannot run on into another file".to_owned(),
        Token::Separator => {
            "to carry on over a line end, break the line beside an operator, or use brackets".to_owned()
        }
        Token::Equals if previous.token.ends_operand() => "`=` makes a definition; a comparison is `==`".to_owned(),
        Token::Draw => "to compare with a negative number, put a space after the `<`".to_owned(),
        Token::Bars if previous.token.ends_operand() => {
            "parallel composition is `P [| A |] Q`, `P [A || B] Q` or `P ||| Q`; disjunction is `or`".to_owned()
        }
        Token::Guard if previous.token == Token::Guard => "conjunction is `and`".to_owned(),
        Token::Name if previous.token == Token::Name && found.gap == Gap::SameLine => {
            format!("arguments go in brackets, as in `{}({text})`", sources.snippet(previous.span))
        }
        _ if is_keyword && found.gap == Gap::SameLine && !previous.token.ends_operand() => {
            format!("`{text}` is a keyword, and cannot be used as a name")
        }
        _ => return None,
    })
}

/// Why the lexer could make nothing of some text.
fn invalid(sources: &Sources, span: Span) -> Diagnostic {
    let text = sources.snippet(span);
    let first = text.chars().next().unwrap_or_default();
    let opening = Span::new(span.start, span.start + first.len_utf8() as u32);
    let error = |message: &str| Diagnostic::error(message).at(opening);
    match first {
        '{' => {
            let error = Diagnostic::error("this comment is never closed").at(Span::new(span.start, span.start + 2));
            error.note("`{-` always opens a comment; a set that starts with a minus is written `{ -1..1}`")
        }
        ':' => error("this `:[` is not closed by a `]`"),
        '"' => error("this string is not closed on its line"),
        '\'' => error("single quotes must hold exactly one character"),
        '\u{FFFD}' | '\0' => error("this is not UTF-8 text").note("save the script as plain text in UTF-8"),
        _ => match TYPESET.iter().find(|entry| entry.0.contains(first)) {
            Some((_, ascii)) => error(&format!("`{first}` is not CSP_M; write `{ascii}`")),
            None if first.is_alphabetic() => error(&format!("`{first}` cannot be used in a name, which is ASCII")),
            None => error(&format!("the character `{}` has no meaning in CSP_M", first.escape_debug())),
        },
    }
}
