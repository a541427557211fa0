//! The formula of `P |= LTL: "..."`, in ProB's notation. Its atoms are expressions, and go to the ordinary parser.

use std::ops::Range;

use indexmap::IndexMap;

use super::builder::Builder;
use super::parser::parse_span;
use super::token::Lexeme;
use super::tree::AstId;
use crate::diagnostic::Diagnostic;
use crate::ltl::{Connective, Fairness, Formula, FormulaId, Ltl, Strength};
use crate::source::Span;
use crate::stack::with_stack;

/// The most operators and atoms in one formula.
const SIZE_LIMIT: usize = 2000;

/// What follows `|=`.
#[derive(Clone, Debug, PartialEq)]
pub struct Temporal<S> {
    /// From the name of the logic to the closing quote.
    pub text: String,
    /// A formula that only ProB can check lets the script load, and is an error of its own assertion.
    pub ltl: Result<Ltl<S>, Diagnostic>,
}

enum Misreading {
    Faulty(Vec<Diagnostic>),
    Unsupported(Diagnostic),
}

type Reading<T> = Result<T, Misreading>;
type Binary = fn(FormulaId, FormulaId) -> Connective;

/// From the loosest level to the tightest: its operators, and whether they group to the right.
const LEVELS: [(&[(&str, Binary)], bool); 4] = [
    (&[("=>", Connective::Implies)], true),
    (&[("or", Connective::Or)], false),
    (&[("&", Connective::And)], false),
    (&[("U", Connective::Until), ("W", Connective::WeakUntil), ("R", Connective::Release)], true),
];

/// ProB's atoms that speak of states.
const STATE_ATOMS: [&str; 7] = ["e", "Av", "deadlock", "sink", "current", "deterministic", "controller"];

impl Builder<'_> {
    pub fn temporal(&mut self, logic: Lexeme, literal: Lexeme) -> Option<Temporal<AstId>> {
        let sources = self.sources;
        let (name, quoted) = (sources.snippet(logic.span), sources.snippet(literal.span));
        let Some(text) = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            self.fail(literal.span, "a formula stands in double quotes");
            return None;
        };
        let read = match name {
            "LTL" => FormulaReader::new(self, text, literal.span.start + 1).read(),
            "CTL" => Err(Misreading::Unsupported(
                Diagnostic::error("CTL is not supported").at(logic.span).note("`|= LTL:` speaks of all runs"),
            )),
            _ => Err(Misreading::Faulty(vec![Diagnostic::error("`|=` must be followed by `LTL:`").at(logic.span)])),
        };
        let ltl = match read {
            Ok(ltl) => Ok(ltl),
            Err(Misreading::Unsupported(error)) => Err(error),
            Err(Misreading::Faulty(errors)) => {
                self.errors.extend(errors);
                // The errors may all lie in declarations of a `let` in the formula.
                self.unworded.push(logic.span.start);
                return None;
            }
        };
        Some(Temporal { text: format!("{name}: {quoted}"), ltl })
    }
}

struct FormulaReader<'a, 's> {
    builder: &'a mut Builder<'s>,
    text: &'s str,
    /// Where the text starts among the sources.
    origin: u32,
    /// How much of it has been read, and how many operands have been begun.
    read: usize,
    size: usize,
    formula: Formula,
    atoms: IndexMap<&'s str, (AstId, Span)>,
    /// Each with the `true` that stands for it in the formula.
    fairness: Vec<(FormulaId, Fairness<AstId>)>,
}

impl<'a, 's> FormulaReader<'a, 's> {
    fn new(builder: &'a mut Builder<'s>, text: &'s str, origin: u32) -> Self {
        let (formula, atoms, fairness) = (Formula::new(text), IndexMap::new(), Vec::new());
        FormulaReader { builder, text, origin, read: 0, size: 0, formula, atoms, fairness }
    }

    fn read(mut self) -> Reading<Ltl<AstId>> {
        self.formula.root = self.level(0)?;
        if !self.peek().is_empty() {
            return Err(self.unexpected("an operator"));
        }
        self.place_fairness()?;
        let fairness = self.fairness.into_iter().map(|(_, condition)| condition).collect();
        Ok(Ltl { formula: self.formula, atoms: self.atoms.into_values().map(|atom| atom.0).collect(), fairness })
    }

    /// Checks where the conditions stand, and drops an assumption that has nothing else.
    fn place_fairness(&mut self) -> Reading<()> {
        let (assumed, claimed) = match self.formula[self.formula.root] {
            Connective::Implies(left, right) => (self.formula.conjuncts(left), right),
            _ => (Vec::new(), self.formula.root),
        };
        if let Some(&(stray, _)) = self.fairness.iter().find(|(id, _)| !assumed.contains(id)) {
            let error = Diagnostic::error("fairness can stand only in a conjunction on the left of the outermost `=>`");
            return Err(self.fault(self.formula.place(stray), error.note("as in `WF(a) & SF(b) => G F [c]`")));
        }
        if assumed.len() == self.fairness.len() {
            self.formula.root = claimed;
        }
        Ok(())
    }

    /// Skips any spaces, and gives the next word or symbol. It is empty at the end.
    fn peek(&mut self) -> &'s str {
        let rest = self.text[self.read..].trim_start();
        self.read = self.text.len() - rest.len();
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let symbol = ["=>", "&&", "||", "->", "<=>", "<>"].into_iter().find(|symbol| rest.starts_with(symbol));
        &rest[..if word > 0 { word } else { symbol.map_or(rest.chars().next().map_or(0, char::len_utf8), str::len) }]
    }

    fn span(&self, place: Range<usize>) -> Span {
        Span::new(self.origin + place.start as u32, self.origin + place.end as u32)
    }

    fn fault(&self, place: Range<usize>, error: Diagnostic) -> Misreading {
        Misreading::Faulty(vec![error.at(self.span(place))])
    }

    /// The node of all that has been read since `start`.
    fn add(&mut self, connective: Connective, start: usize) -> FormulaId {
        self.formula.add(connective, start..self.text[..self.read].trim_end().len())
    }

    fn level(&mut self, level: usize) -> Reading<FormulaId> {
        let Some(&(operators, groups_right)) = LEVELS.get(level) else { return self.operand() };
        self.peek();
        let (start, mut left) = (self.read, self.level(level + 1)?);
        while let Some((symbol, connective)) = operators.iter().find(|(symbol, _)| *symbol == self.peek()) {
            self.read += symbol.len();
            let right = with_stack(|| self.level(if groups_right { level } else { level + 1 }))?;
            left = self.add(connective(left, right), start);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Reading<FormulaId> {
        let (token, start) = (self.peek(), self.read);
        self.size += 1;
        if self.size > SIZE_LIMIT {
            let error = Diagnostic::error(format!("a formula may have at most {SIZE_LIMIT} parts"));
            return Err(self.fault(0..self.text.len(), error));
        }
        let is_run_of_unary = !token.is_empty() && token.chars().all(|letter| "XFG".contains(letter));
        let token = if is_run_of_unary { &token[..1] } else { token };
        let unary: fn(FormulaId) -> Connective = match token {
            "not" => Connective::Not,
            "X" => Connective::Next,
            "F" => Connective::Finally,
            "G" => Connective::Globally,
            _ => return self.primary(token),
        };
        self.read += token.len();
        let operand = with_stack(|| self.operand())?;
        Ok(self.add(unary(operand), start))
    }

    fn primary(&mut self, token: &'s str) -> Reading<FormulaId> {
        let start = self.read;
        let connective = match token {
            "(" => return self.bracketed(),
            "WF" | "WEF" => return self.condition(token, Strength::Weak),
            "SF" | "SEF" => return self.condition(token, Strength::Strong),
            "[" => Connective::Atom(self.atom()?),
            "true" | "false" => {
                self.read += token.len();
                Connective::Constant(token == "true")
            }
            _ => return Err(self.unexpected("a formula")),
        };
        Ok(self.add(connective, start))
    }

    fn bracketed(&mut self) -> Reading<FormulaId> {
        self.read += 1;
        let inner = with_stack(|| self.level(0))?;
        if self.peek() != ")" {
            return Err(self.unexpected("an operator or `)`"));
        }
        self.read += 1;
        Ok(inner)
    }

    /// Atoms that are written alike are one.
    fn atom(&mut self) -> Reading<usize> {
        let place = self.enclosed(b'[', b']')?;
        let written = self.text[place.clone()].trim();
        let start = place.end - self.text[place.clone()].trim_start().len();
        let span = self.span(start..start + written.len());
        match self.atoms.get_full(written) {
            Some((known, _, &(_, original))) => {
                self.builder.tree.repeats.push((original, span.start));
                Ok(known)
            }
            None => self.expression(place).map(|events| self.atoms.insert_full(written, (events, span)).0),
        }
    }

    fn condition(&mut self, word: &str, strength: Strength) -> Reading<FormulaId> {
        let start = self.read;
        self.read += word.len();
        let events = match (word, self.peek()) {
            ("WEF" | "SEF", _) => None,
            (_, "(") => Some(self.enclosed(b'(', b')').and_then(|place| self.expression(place))?),
            _ => return Err(self.unexpected("`(`")),
        };
        let id = self.add(Connective::Constant(true), start);
        self.fairness.push((id, Fairness { strength, events }));
        Ok(id)
    }

    /// Reads from an opening bracket to its partner, and gives the place of what lies between.
    fn enclosed(&mut self, open: u8, close: u8) -> Reading<Range<usize>> {
        let (bytes, start, mut depth) = (self.text.as_bytes(), self.read, 0);
        let is_character = |at: usize| at > start && bytes[at - 1] == b'\'' && bytes.get(at + 1) == Some(&b'\'');
        let end = (start..bytes.len()).filter(|&at| !is_character(at)).find(|&at| {
            depth += i32::from(bytes[at] == open) - i32::from(bytes[at] == close);
            depth == 0
        });
        let unclosed = || Diagnostic::error(format!("this `{}` is never closed", char::from(open)));
        self.read = end.ok_or_else(|| self.fault(start..start + 1, unclosed()))? + 1;
        Ok(start + 1..self.read - 1)
    }

    fn expression(&mut self, place: Range<usize>) -> Reading<AstId> {
        if self.text[place.clone()].trim().is_empty() {
            let error = Diagnostic::error("an event or a set of events is needed here");
            return Err(self.fault(place.start - 1..place.end + 1, error.note("\"always\" is written `G`")));
        }
        let span = self.span(place);
        parse_span(self.builder.tree, self.builder.sources, span).map_err(Misreading::Faulty)
    }

    fn unexpected(&mut self, due: &str) -> Misreading {
        let token = self.peek();
        let place = self.read..self.read + token.len();
        if let Some(missing) = unsupported(token) {
            return Misreading::Unsupported(missing.at(self.span(place)));
        }
        let found = if token.is_empty() { "the end of the formula".into() } else { format!("`{token}`") };
        let mut error = Diagnostic::error(format!("expected {due}, but found {found}"));
        error.notes.extend(hint(token));
        self.fault(place, error)
    }
}

/// What is missing, if a token belongs to a part of ProB's logic that this one lacks.
fn unsupported(token: &str) -> Option<Diagnostic> {
    let is_past = matches!(token, "S" | "T") || !token.is_empty() && token.chars().all(|c| "XFGYHO".contains(c));
    if is_past && token.contains(['S', 'T', 'Y', 'H', 'O']) {
        return Some(Diagnostic::error(format!("the past operator `{token}` is not supported")));
    }
    let shown = match token {
        "{" => "{...}",
        "e" => "e(...)",
        _ => STATE_ATOMS.into_iter().find(|&atom| atom == token)?,
    };
    let error = Diagnostic::error(format!("the atom `{shown}` is not supported"));
    Some(error.note("an atom is an event or a set of events in square brackets, as in `[a]` or `[{| c |}]`"))
}

fn hint(token: &str) -> Option<String> {
    let meant = match token {
        "and" | "&&" | "∧" => "&",
        "||" | "|" | "∨" => "or",
        "!" | "~" | "¬" => "not",
        "->" | "→" | "⇒" => "=>",
        "<>" | "◇" | "◊" => "F",
        "□" => "G",
        _ if token.starts_with(|c: char| c.is_ascii_lowercase()) && !matches!(token, "or" | "not") => {
            return Some(format!("an event stands in square brackets, as in `[{token}]`"));
        }
        _ => return None,
    };
    Some(format!("that is written `{meant}`"))
}
