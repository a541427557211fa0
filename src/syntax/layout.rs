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

pub struct LayoutPass<'a> {
    /// What is left to read: the end of a token that was split, and then the input.
    remainder: Option<Lexeme>,
    input: &'a [Lexeme],
    /// How many tokens have been handed out.
    pub handed_out: usize,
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

impl<'a> LayoutPass<'a> {
    /// `start` is the token that tells the parser what to read.
    pub fn new(input: &'a [Lexeme], start: Lexeme) -> Self {
        let compared_sets = compared_sets(input);
        let (previous, before_previous) = (start, start);
        let open = Vec::new();
        LayoutPass {
            remainder: None,
            input,
            handed_out: 0,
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

    /// Whether the innermost thing that is open is a `let`, a module or a `Timed` section.
    pub fn is_in_block(&self) -> bool {
        self.context() == Some(Opened::Declarations)
    }

    /// How many tokens of the input are left.
    pub fn remaining(&self) -> usize {
        self.input.len() + usize::from(self.remainder.is_some())
    }

    fn peek(&self) -> Option<Lexeme> {
        self.remainder.or_else(|| self.input.first().copied())
    }

    fn advance(&mut self) {
        if self.remainder.take().is_none() {
            self.input = &self.input[1..];
        }
    }

    fn context(&self) -> Option<Opened> {
        self.open.last().map(|open| open.0)
    }

    fn separates(&self, next: Lexeme) -> bool {
        use Token::*;
        let previous = self.previous.token;
        let among_declarations = self.context().map_or(self.is_script, |context| context == Opened::Declarations);
        match if previous == Unread || next.token == Unread { Gap::File } else { next.gap } {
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
                self.advance();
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
        self.remainder = Some(Lexeme { token: rest, gap: Gap::SameLine, span: Span::new(cut, lexeme.span.end) });
        lexeme.span.end = cut;
    }

    fn touches(&self, lexeme: Lexeme, token: Token) -> bool {
        self.peek().is_some_and(|next| next.token == token && next.span.start == lexeme.span.end)
    }

    /// A sequence is never followed by an operand, so such a `>` is a comparison, as FDR2 reads it.
    fn operand_follows(&self) -> bool {
        use Token::*;
        let is_operand = |token| matches!(token, Name | Literal | Hash | RoundOpen | BraceOpen);
        self.peek().is_some_and(|next| next.gap == Gap::SameLine && is_operand(next.token))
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

impl Iterator for LayoutPass<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        checkpoint(1, "parsing the script");
        let mut lexeme = self.peek()?;
        if self.separates(lexeme) {
            let end = self.previous.span.end;
            lexeme = Lexeme { token: Token::Separator, gap: lexeme.gap, span: Span::new(end, end) };
        } else {
            self.advance();
            lexeme.token = self.classify(&mut lexeme);
        }
        self.track(lexeme);
        self.handed_out += 1;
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
