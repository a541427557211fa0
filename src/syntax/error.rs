//! The wording of syntax errors: what was found, what was due, and the likely cause.

use super::layout::LayoutPass;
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

/// The terminals that a message lists where an operator could follow. If only "operator" applies, `@` is added.
#[rustfmt::skip]
const WORTH_LISTING: [&str; 24] = [
    "operator", "=", "then", "else", "within", "exports", "endmodule", "||", "<->", "=>", ")", "}", "delay }", ">", "]",
    "]]", "|}", "|)", "|]", "|>", "+]", "+\\", "[T=", "line end",
];

/// `found` is `None` at the end of the text. `expected` has the grammar's quoted terminals.
pub fn unexpected(
    sources: &Sources,
    layout: &LayoutPass<'_>,
    found: Option<Lexeme>,
    expected: &[String],
) -> Diagnostic {
    let (latest, before) = (layout.previous, layout.before_previous);
    let (what, span) = match found {
        Some(Lexeme { token: Token::Invalid, span, .. }) => return invalid(sources, span),
        Some(Lexeme { token: Token::Separator, gap: Gap::File, span }) => ("the edge of a file".to_owned(), span),
        Some(Lexeme { token: Token::Separator, span, .. }) => ("the end of the line".to_owned(), span),
        Some(Lexeme { token: Token::Print, span, .. }) => ("`print`".to_owned(), span),
        Some(Lexeme { span, .. }) => (format!("`{}`", sources.snippet(span)), span),
        None => ("the end of the text".to_owned(), Span::new(latest.span.end, latest.span.end)),
    };
    let previous = if found.is_some() { before } else { latest };
    let opener = if found.is_some() { layout.opener() } else { layout.innermost() };
    if opener.is_none() && found.is_some_and(|found| found.token.closes_brackets()) && previous.token.ends_operand() {
        return Diagnostic::error(format!("this {what} has no opening bracket")).at(span);
    }
    let due = describe_expected(expected, previous.token);
    let mut error = Diagnostic::error(format!("expected {due}, but found {what}")).at(span);
    if let Some(opener) = opener.filter(|_| previous.token.ends_operand()) {
        error = error.label(opener, format!("this `{}` is still open", sources.snippet(opener)));
    }
    error.notes.extend(found.and_then(|found| hint(sources, previous, found)));
    error
}

fn describe_expected(expected: &[String], previous: Token) -> String {
    let terminals = expected.iter().map(|quoted| quoted[1..quoted.len() - 1].replace("\\\\", "\\"));
    let terminals: Vec<_> = terminals.filter(|terminal| terminal != "unread").collect();
    let has = |wanted: &str| terminals.iter().any(|terminal| terminal == wanted);
    let starts = [("channel", "a declaration"), ("if", "an expression"), ("(|", "a type"), ("name", "a name")];
    if let Some((_, start)) = starts.iter().find(|start| has(start.0) && !previous.ends_declaration()) {
        return (*start).to_owned();
    }
    let mut choices: Vec<_> = terminals.iter().map(String::as_str).collect();
    if has("operator") {
        choices = WORTH_LISTING.into_iter().filter(|terminal| has(terminal)).collect();
        if choices.len() == 1 {
            choices.push("@");
        }
    }
    let words: Vec<_> = choices.into_iter().map(describe_terminal).collect();
    match words.split_last() {
        None => "nothing more".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn describe_terminal(terminal: &str) -> String {
    match terminal {
        "operator" => "an operator".to_owned(),
        "name" => "a name".to_owned(),
        "line end" => "a new line".to_owned(),
        _ => format!("`{}`", terminal.trim_start_matches("delay ")),
    }
}

fn hint(sources: &Sources, previous: Lexeme, found: Lexeme) -> Option<String> {
    let text = sources.snippet(found.span);
    let is_keyword = found.token != Token::Name && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    Some(match found.token {
        Token::Separator if found.gap == Gap::File => "a declaration cannot run on into another file".to_owned(),
        Token::Separator => "a line that starts with a name, `(`, `{`, `<` or `-` begins a new declaration".to_owned(),
        Token::Equals if previous.token.ends_operand() => {
            "a comparison is `==`; if this is a new definition, the one before it is unfinished".to_owned()
        }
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

fn invalid(sources: &Sources, span: Span) -> Diagnostic {
    let text = sources.snippet(span);
    let width = if text.starts_with("{-") { 2 } else { text.chars().next().map_or(0, char::len_utf8) };
    stray(text).at(Span::new(span.start, span.start + width as u32))
}

/// Why the lexer could make nothing of some text.
pub fn stray(text: &str) -> Diagnostic {
    match text.chars().next().unwrap_or_default() {
        '{' => Diagnostic::error("this comment is never closed")
            .note("`{-` always opens a comment; a set that starts with a minus is written `{ -1..1}`"),
        ':' => Diagnostic::error("this `:[` is not closed by a `]`"),
        '"' => Diagnostic::error("this string is not closed on its line"),
        '\'' => Diagnostic::error("single quotes must hold exactly one character"),
        '\u{FFFD}' | '\0' => Diagnostic::error("this is not UTF-8 text").note("save the script as plain text in UTF-8"),
        first => Diagnostic::error(match TYPESET.iter().find(|entry| entry.0.contains(first)) {
            Some((_, ascii)) => format!("`{first}` is not CSP_M; write `{ascii}`"),
            None if first.is_alphabetic() => format!("`{first}` cannot be used in a name, which is ASCII"),
            None => format!("the character `{}` has no meaning in CSP_M", first.escape_debug()),
        }),
    }
}
