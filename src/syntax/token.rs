//! The tokens of CSP_M, by longest match as in FDR.

use logos::{Lexer, Logos};

use super::Comparator::*;
use super::attribute::AttributeKind;
use super::{Arithmetic, BinaryOperator as Op, ChainOperator};
use crate::source::Span;

/// The words that cannot be names.
#[rustfmt::skip]
pub const KEYWORDS: [&str; 24] = [
    "and", "assert", "channel", "datatype", "else", "endmodule", "exports", "external", "false", "if", "include",
    "instance", "let", "module", "nametype", "not", "or", "print", "subtype", "then", "Timed", "transparent", "true",
    "within",
];

/// What lies between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    SameLine,
    /// Line ends only before or inside a block comment, which FDR does not count.
    Comment,
    /// The token is the first on an indented line.
    Line,
    /// The token is in the first column.
    Margin,
    /// An included file starts or ends here.
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub token: Token,
    pub gap: Gap,
    pub span: Span,
}

/// How the `-}` that ends a block comment is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommentRule {
    /// The character after a `-` or `{` is skipped, so `--}` closes nothing.
    #[default]
    Fdr,
    /// Every `-}` counts. Used once FDR's rule has left a comment open, when FDR would refuse the file.
    Plain,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = CommentRule)]
#[logos(skip r"[ \t\x0B\x0C\x1A\u{A0}\u{2000}-\u{200B}\u{202F}\u{3000}\u{FEFF}]+")]
pub enum Token {
    #[token("\n")]
    LineEnd,
    #[token("--", skip_line)]
    LineComment,
    #[token("{-", block_comment)]
    BlockComment,
    /// Plain or qualified.
    #[regex("[A-Za-z][A-Za-z0-9_]*'*(::[A-Za-z][A-Za-z0-9_]*'*)*")]
    Name,
    /// A number, a character or a string.
    #[regex("[0-9]+")]
    #[regex(r"'([^\\\n]|\\[^\n])'")]
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Literal,
    #[token("true", |_| true)]
    #[token("false", |_| false)]
    Bool(bool),
    #[token("_")]
    Wildcard,
    #[token("+", |_| Op::Arithmetic(Arithmetic::Add))]
    #[token("*", |_| Op::Arithmetic(Arithmetic::Multiply))]
    #[token("/", |_| Op::Arithmetic(Arithmetic::Divide))]
    #[token("%", |_| Op::Arithmetic(Arithmetic::Modulo))]
    #[token("^", |_| Op::Concatenate)]
    #[token("==", |_| Op::Compare(Equal))]
    #[token("!=", |_| Op::Compare(NotEqual))]
    #[token("<", |_| Op::Compare(Less))]
    #[token("<=", |_| Op::Compare(LessOrEqual))]
    #[token(">", |_| Op::Compare(Greater))]
    #[token(">=", |_| Op::Compare(GreaterOrEqual))]
    #[token("and", |_| Op::And)]
    #[token("or", |_| Op::Or)]
    Binary(Op),
    #[token("[]", |_| ChainOperator::ExternalChoice)]
    #[token("|~|", |_| ChainOperator::InternalChoice)]
    #[token("|||", |_| ChainOperator::Interleave)]
    Chain(ChainOperator),
    #[regex(r"\[(T|F|FD|V|VD|R|RD|TW|FW)=")]
    Refines,
    #[token("|=")]
    Satisfies,
    /// All of `:[...]`, with `None` for words that are not known.
    #[token(":[", attribute)]
    Attribute(Option<AttributeKind>),
    #[token("<>")]
    EmptySequence,
    #[token("(")]
    RoundOpen,
    #[token(")")]
    RoundClose,
    #[token("{")]
    BraceOpen,
    #[token("}")]
    BraceClose,
    #[token("{|")]
    ProductionsOpen,
    #[token("|}")]
    ProductionsClose,
    #[token("|)")]
    MapClose,
    #[token("[")]
    SquareOpen,
    #[token("]")]
    SquareClose,
    #[token("[[")]
    RenameOpen,
    #[token("]]")]
    RenameClose,
    #[token("[|")]
    ParallelOpen,
    #[token("|]")]
    ParallelClose,
    #[token("|>")]
    ExceptionClose,
    #[token("[+")]
    ChoiceOpen,
    #[token("+]")]
    ChoiceClose,
    #[token("/+")]
    InterruptOpen,
    #[token("+\\")]
    InterruptClose,
    #[token("-")]
    Minus,
    #[token("#")]
    Hash,
    #[token(".")]
    Dot,
    #[token("..")]
    DotDot,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("::")]
    HasType,
    #[token("=")]
    Equals,
    #[token("=>")]
    MapsTo,
    #[token("=>*")]
    Yields,
    #[token("|")]
    Bar,
    #[token("||")]
    Bars,
    #[token("<-")]
    Draw,
    #[token("<->")]
    Link,
    #[token("@")]
    At,
    #[token("@@")]
    Both,
    #[token("!")]
    Output,
    #[token("?")]
    Input,
    #[token("$")]
    Nondeterministic,
    #[token("->")]
    Arrow,
    #[token("&")]
    Guard,
    #[token(";")]
    Semicolon,
    #[token("[>")]
    Timeout,
    #[token("/\\")]
    Interrupt,
    #[token("\\")]
    Backslash,
    #[token("|\\")]
    Project,
    #[token("not")]
    Not,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("let")]
    Let,
    #[token("within")]
    Within,
    #[token("channel")]
    Channel,
    #[token("datatype")]
    Datatype,
    #[token("subtype")]
    Subtype,
    #[token("nametype")]
    Nametype,
    #[token("transparent")]
    Transparent,
    #[token("external")]
    External,
    #[token("module")]
    Module,
    #[token("exports")]
    Exports,
    #[token("endmodule")]
    Endmodule,
    #[token("instance")]
    Instance,
    #[token("Timed")]
    Timed,
    #[token("assert")]
    Assert,
    #[token("print")]
    Print,
    #[token("include")]
    Include,

    // The rest depend on context, and are made from the tokens above.
    Invalid,
    StartScript,
    StartExpression,
    Separator,
    AssertNot,
    MapOpen,
    SequenceOpen,
    SequenceClose,
    DelayOpen,
    DelayClose,
    /// A whole declaration that has a syntax error.
    Unread,
}

impl Token {
    pub fn ends_operand(self) -> bool {
        use Token::*;
        matches!(self, Name | Literal | Bool(_) | Wildcard | EmptySequence) || self.closes_brackets()
    }

    /// Whether this is the closing bracket of an operand.
    pub fn closes_brackets(self) -> bool {
        use Token::*;
        matches!(self, RoundClose | BraceClose | ProductionsClose | MapClose | RenameClose | SequenceClose)
    }

    pub fn ends_declaration(self) -> bool {
        match self {
            Token::Attribute(kind) => !kind.is_some_and(AttributeKind::needs_argument),
            _ => self.ends_operand() || matches!(self, Token::Endmodule | Token::Print | Token::Invalid),
        }
    }

    pub fn is_declaration_keyword(self) -> bool {
        use Token::*;
        matches!(self, Channel | Datatype | Subtype | Nametype | Transparent | External)
            || matches!(self, Module | Instance | Timed | Assert | Print)
    }

    /// Whether this could either start a pattern or carry on from an operand.
    pub fn is_ambiguous_start(self) -> bool {
        matches!(self, Token::RoundOpen | Token::Minus | Token::Binary(Op::Compare(Less)))
    }

    pub fn starts_declaration(self) -> bool {
        use Token::*;
        matches!(self, Name | Literal | Bool(_) | Wildcard | EmptySequence | BraceOpen)
            || self.is_ambiguous_start()
            || self.is_declaration_keyword()
    }
}

/// Extends the current token to the end of its line.
pub fn skip_line(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<Token>) -> bool {
    let rest = lexer.remainder().as_bytes();
    let mut length = comment_length(rest, lexer.extras);
    if length.is_none() {
        lexer.extras = CommentRule::Plain;
        length = comment_length(rest, lexer.extras);
    }
    lexer.bump(length.unwrap_or(rest.len()));
    length.is_some()
}

fn comment_length(text: &[u8], rule: CommentRule) -> Option<usize> {
    let (mut depth, mut at) = (1, 0);
    while depth > 0 {
        let (change, width) = match text.get(at..at + 2)? {
            b"{-" => (1, 2),
            b"-}" => (-1, 2),
            [b'-' | b'{', _] if rule == CommentRule::Fdr => (0, 2),
            _ => (0, 1),
        };
        depth += change;
        at += width;
    }
    Some(at)
}

/// Reads on to the `]` or `]:` that closes a `:[`.
fn attribute(lexer: &mut Lexer<Token>) -> Option<Option<AttributeKind>> {
    let rest = lexer.remainder();
    let mut depth = 1;
    let close = rest.find(|c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0 || !(c.is_ascii_alphabetic() || c.is_whitespace() || "[]-".contains(c))
    })?;
    let after = rest[close..].strip_prefix(']')?;
    lexer.bump(close + 1 + usize::from(after.starts_with(':') && !after.starts_with(":[")));
    Some(AttributeKind::read(lexer.slice()))
}
