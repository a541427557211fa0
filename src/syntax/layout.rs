//! The pass between lexer and parser, which decides all that depends on context and so keeps the grammar LALR(1).
//!
//! - A line end separates declarations if the token before it can end one and the token after it can start one. That
//!   gives FDR's reading to every script that FDR accepts. Unlike FDR, line ends inside brackets never count.
//! - `<` opens a sequence where an operand is due, and `>` closes it if no other bracket is open.
//! - Braces straight after `->`, `[>` or `/\` hold a delay, unless they are a type or a set in a comparison.

use super::BinaryOperator as Op;
use super::Comparator::{Equal, Greater, GreaterOrEqual, Less};
use super::token::{Gap, Lexeme, Token};
use crate::limits::checkpoint;
use crate::source::Span;

/// Something that has been opened and not yet closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Opened {
    Brackets,
    Sequence,
    Delay,
    /// Between `Timed` and its `{`.
    TimedHeader,
    /// A `let`, a module or a `Timed` section.
    Declarations,
}

pub struct LayoutPass {
    /// What is left to read, last token first.
    input: Vec<Lexeme>,
    /// Where the `{` of each set that a comparison follows starts, in order.
    compared_sets: Vec<u32>,
    open: Vec<(Opened, Span)>,
    /// What was open before the latest token, if that closed it.
    just_closed: Option<(Opened, Span)>,
    /// The latest token handed out, and the one before it.
    pub previous: Lexeme,
    pub before_previous: Lexeme,
    in_annotation: bool,
    is_script: bool,
}

impl LayoutPass {
    /// `start` is the token that tells the parser what to read.
    pub fn new(mut input: Vec<Lexeme>, start: Lexeme) -> LayoutPass {
        let compared_sets = compared_sets(&input);
        input.reverse();
        let (previous, before_previous) = (start, start);
        let open = Vec::new();
        LayoutPass {
            input,
            compared_sets,
            open,
            just_closed: None,
            previous,
            before_previous,
            in_annotation: false,
            is_script: start.token == Token::StartScript,
        }
    }

    /// The innermost bracket or block that was open when the latest token was read.
    pub fn opener(&self) -> Option<Span> {
        let earlier = self.open.iter().rev().find(|open| open.1 != self.previous.span).copied();
        self.just_closed.or(earlier).map(|open| open.1)
    }

    /// The innermost bracket or block that is open now.
    pub fn innermost(&self) -> Option<Span> {
        self.open.last().map(|open| open.1)
    }

    /// After a syntax error, skips to what is surely the start of a top-level declaration, if there is one.
    pub fn recover(&mut self) -> bool {
        while let Some(&next) = self.input.last() {
            let likely = next.token.is_declaration_keyword()
                || next.token == Token::Name
                    && (self.previous.token.ends_declaration() || self.previous.token == Token::Separator);
            if likely && next.gap >= Gap::Margin {
                self.close_brackets();
                if self.open.is_empty() {
                    self.previous.token = Token::StartScript;
                    self.in_annotation = false;
                    return true;
                }
            }
            self.next();
        }
        false
    }

    fn close_brackets(&mut self) {
        while self.context().is_some_and(|context| context != Opened::Declarations) {
            self.open.pop();
        }
    }

    fn context(&self) -> Option<Opened> {
        self.open.last().map(|open| open.0)
    }

    fn separates(&self, next: Lexeme) -> bool {
        use Token::*;
        let previous = self.previous.token;
        let among_declarations = self.context().map_or(self.is_script, |context| context == Opened::Declarations);
        match next.gap {
            Gap::SameLine => false,
            // A separator in the middle of a declaration is what stops it from running on into another file.
            Gap::File => {
                let at_start = matches!(previous, StartScript | Separator | Exports | Let | BraceOpen);
                let at_end = matches!(next.token, Exports | Endmodule | Within | BraceClose);
                !(at_start || at_end)
            }
            Gap::Comment if next.token.is_ambiguous_start() => false,
            _ => among_declarations && previous.ends_declaration() && next.token.starts_declaration(),
        }
    }

    /// The token that the parser should see for `lexeme`, which may be shortened.
    fn classify(&mut self, lexeme: &mut Lexeme) -> Token {
        let previous = self.previous.token;
        let in_sequence = self.context() == Some(Opened::Sequence);
        match lexeme.token {
            Token::Not if previous == Token::Assert => Token::AssertNot,
            Token::Binary(Op::Compare(Less)) if !previous.ends_operand() => Token::SequenceOpen,
            Token::Draw if !previous.ends_operand() => {
                self.split(lexeme, Token::Minus);
                Token::SequenceOpen
            }
            Token::Binary(Op::Compare(Greater)) if in_sequence && !self.operand_follows() => Token::SequenceClose,
            Token::Binary(Op::Compare(GreaterOrEqual)) if in_sequence && self.touches(*lexeme, Token::Equals) => {
                self.input.pop();
                lexeme.span.end += 1;
                self.split(lexeme, Token::Binary(Op::Compare(Equal)));
                Token::SequenceClose
            }
            Token::BraceOpen if self.is_delay(lexeme.span) => Token::DelayOpen,
            Token::BraceClose if self.context() == Some(Opened::Delay) => Token::DelayClose,
            token => token,
        }
    }

    /// Leaves `lexeme` its first character, and puts the others back as `rest`.
    fn split(&mut self, lexeme: &mut Lexeme, rest: Token) {
        let cut = lexeme.span.start + 1;
        self.input.push(Lexeme { token: rest, gap: Gap::SameLine, span: Span::new(cut, lexeme.span.end) });
        lexeme.span.end = cut;
    }

    fn touches(&self, lexeme: Lexeme, token: Token) -> bool {
        self.input.last().is_some_and(|next| next.token == token && next.span.start == lexeme.span.end)
    }

    /// A sequence is never followed by an operand, so such a `>` is a comparison, as FDR2 reads it.
    fn operand_follows(&self) -> bool {
        use Token::*;
        let is_operand = |token| matches!(token, Name | Literal | Hash | RoundOpen | BraceOpen);
        self.input.last().is_some_and(|next| next.gap == Gap::SameLine && is_operand(next.token))
    }

    fn is_delay(&self, brace: Span) -> bool {
        matches!(self.previous.token, Token::Arrow | Token::Timeout | Token::Interrupt)
            && !self.in_annotation
            && self.compared_sets.binary_search(&brace.start).is_err()
    }

    fn track(&mut self, Lexeme { token, span, .. }: Lexeme) {
        use Token::*;
        self.just_closed = None;
        match token {
            BraceOpen if self.context() == Some(Opened::TimedHeader) => {
                self.open.pop();
                self.open.push((Opened::Declarations, span));
            }
            RoundOpen | BraceOpen | ProductionsOpen | MapOpen | SquareOpen | RenameOpen | ParallelOpen | ChoiceOpen
            | InterruptOpen => self.open.push((Opened::Brackets, span)),
            SequenceOpen => self.open.push((Opened::Sequence, span)),
            DelayOpen => self.open.push((Opened::Delay, span)),
            Timed => self.open.push((Opened::TimedHeader, span)),
            Let | Module => self.open.push((Opened::Declarations, span)),
            RoundClose | ProductionsClose | MapClose | SquareClose | RenameClose | ParallelClose | ExceptionClose
            | ChoiceClose | InterruptClose | SequenceClose | DelayClose => {
                self.just_closed = self.open.pop_if(|open| open.0 != Opened::Declarations);
            }
            BraceClose | Within | Endmodule => self.just_closed = self.open.pop(),
            _ => {}
        }
        let declaration_ends = matches!(token, Separator | Within | Exports | Endmodule)
            || self.just_closed.is_some_and(|closed| closed.0 == Opened::Declarations);
        self.in_annotation = token == HasType || self.in_annotation && !declaration_ends;
    }
}

impl Iterator for LayoutPass {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        checkpoint(1, "parsing the script");
        let mut lexeme = *self.input.last()?;
        if self.separates(lexeme) {
            let end = self.previous.span.end;
            lexeme = Lexeme { token: Token::Separator, gap: lexeme.gap, span: Span::new(end, end) };
        } else {
            self.input.pop();
            lexeme.token = self.classify(&mut lexeme);
        }
        self.track(lexeme);
        self.before_previous = std::mem::replace(&mut self.previous, lexeme);
        Some(lexeme)
    }
}

fn compared_sets(lexemes: &[Lexeme]) -> Vec<u32> {
    let (mut open, mut compared) = (Vec::new(), Vec::new());
    for pair in lexemes.windows(2) {
        match (pair[0].token, pair[1].token) {
            (Token::BraceOpen, _) => open.push(pair[0].span.start),
            (Token::BraceClose, Token::Binary(Op::Compare(_))) => compared.extend(open.pop()),
            (Token::BraceClose, _) => drop(open.pop()),
            _ => {}
        }
    }
    compared.sort_unstable();
    compared
}
