//! Sets aside the declaration in which the parser stopped, so that the rest of the script can be read.
//!
//! The tokens before the error say where that declaration starts, and in which blocks. Its end is a guess: the next
//! line that looks like the start of another. Its tokens are then replaced by one, `Unread`, which the grammar takes
//! for a declaration. A wrong guess can cost a second message, and never lets a script load.

use std::ops::Range;

use hashbrown::HashMap;

use super::layout::LayoutPass;
use super::token::{Gap, Lexeme, Token};
use crate::limits::checkpoint;
use crate::source::{Sources, Span};

/// How many tokens are searched for the `=` of a definition.
const LONGEST_HEAD: usize = 500;

/// The tokens that each `Unread` stands for, by its start.
pub type SetAside = HashMap<u32, Vec<Lexeme>>;

/// A list of declarations that the parser is inside.
struct OpenBlock {
    /// The token that would end it. The top level has none.
    closer: Option<Token>,
    /// The first token of its latest declaration. There is none in the heading of a module.
    latest: Option<usize>,
}

pub struct Recovery<'s> {
    sources: &'s Sources,
    pub lexemes: Vec<Lexeme>,
    pub set_aside: SetAside,
    /// The start of a top-level declaration, before which all can now be parsed.
    sound: usize,
}

impl<'s> Recovery<'s> {
    pub fn new(sources: &'s Sources, lexemes: Vec<Lexeme>) -> Self {
        Recovery { sources, lexemes, set_aside: SetAside::new(), sound: 0 }
    }

    /// What has still to be tried.
    pub fn rest(&self) -> &[Lexeme] {
        &self.lexemes[self.sound..]
    }

    /// The tokens to set aside, if the parser took `accepted` of the layout of [`Recovery::rest`] and refused `found`.
    pub fn blame(&mut self, start: Lexeme, accepted: usize, found: Option<Token>) -> Range<usize> {
        let mut blocks = self.open_blocks(start, accepted);
        self.sound = blocks[0].latest.unwrap_or(self.sound);
        blocks.truncate(blamed_block(&blocks, found) + 1);
        while blocks.len() > 1 && self.is_itself_faulty(&blocks[blocks.len() - 1]) {
            blocks.pop();
        }
        let first = blocks[blocks.len() - 1].latest.unwrap_or(self.sound);
        first..self.end_of_declaration(first, &blocks)
    }

    /// [`Recovery::rest`] with a line end in place of all that follows `faulty`, if `found` is in the left side of the
    /// next declaration. A line that is indented further is more likely to be a continuation, with `=` for `==`.
    pub fn cut_before(&self, faulty: Range<usize>, found: Lexeme) -> Option<Vec<Lexeme>> {
        let next = Some(&self.lexemes[faulty.end..]).filter(|next| !next.is_empty() && starts_declaration(next))?;
        let left_side = &next[..=head(next).map_or(0, <[_]>::len)];
        let is_sibling = next[0].gap != Gap::File && self.indentation(faulty.end) <= self.indentation(faulty.start);
        (is_sibling && left_side.iter().any(|lexeme| lexeme.span == found.span)).then(|| {
            let end = self.lexemes[faulty.end - 1].span.end;
            let line_end = Lexeme { token: Token::Separator, gap: Gap::Line, span: Span::new(end, end) };
            [&self.lexemes[self.sound..faulty.end], &[line_end]].concat()
        })
    }

    /// Sets aside all that has still to be tried.
    pub fn give_up(&mut self) {
        self.replace(self.sound..self.lexemes.len());
    }

    /// Whether a block has no declaration to blame, or is a `let` that has run on into those after it.
    fn is_itself_faulty(&self, block: &OpenBlock) -> bool {
        let rest = block.latest.map_or(&[][..], |first| &self.lexemes[first..]);
        rest.first().is_none_or(|first| first.token == Token::Unread || Some(first.token) == block.closer)
            || block.closer == Some(Token::Within) && unmatched_within(rest).is_none()
    }

    fn open_blocks(&self, start: Lexeme, accepted: usize) -> Vec<OpenBlock> {
        let mut layout = LayoutPass::new(self.rest(), start);
        let mut blocks = vec![OpenBlock { closer: None, latest: Some(self.sound) }];
        for _ in 0..accepted {
            let (was_in_block, innermost) = (layout.is_in_block(), blocks.len() - 1);
            let Some(Lexeme { token, .. }) = layout.next() else { break };
            let latest = Some(self.lexemes.len() - layout.remaining());
            let until = |closer| OpenBlock { closer: Some(closer), latest };
            match token {
                Token::Separator => blocks[innermost].latest = latest,
                Token::Let => blocks.push(until(Token::Within)),
                Token::Module => blocks.push(OpenBlock { latest: None, ..until(Token::Exports) }),
                Token::Exports => blocks[innermost] = until(Token::Endmodule),
                Token::BraceOpen if layout.is_in_block() => blocks.push(until(Token::BraceClose)),
                Token::BraceClose if was_in_block => drop(blocks.pop()),
                Token::Within | Token::Endmodule => drop(blocks.pop()),
                _ => {}
            }
        }
        blocks
    }

    /// Inside a block of its own, a declaration ends only if that block is never closed, and then by indentation.
    fn end_of_declaration(&self, first: usize, around: &[OpenBlock]) -> usize {
        let (margin, last_known) = (self.indentation(first), self.stray_within(first, around).unwrap_or(first));
        let (mut nesting, mut guess) = (OwnBlocks::default(), None);
        for (index, &Lexeme { token, gap, .. }) in self.lexemes.iter().enumerate().skip(first) {
            checkpoint(1, "parsing the script");
            if index > last_known {
                let is_outdented = gap >= Gap::Line && self.indentation(index) < margin;
                let is_own = nesting.expects(token) && !(is_outdented && nesting.blocks == 0);
                if !is_own && is_closer(token) && around.iter().any(|block| block.ends_at(token)) {
                    return guess.unwrap_or(index);
                }
                if gap == Gap::File && !is_closer(token) || starts_declaration(&self.lexemes[index..]) {
                    if nesting.blocks == 0 {
                        return index;
                    }
                    guess = guess.or((gap == Gap::File || self.indentation(index) <= margin).then_some(index));
                }
            }
            let is_own_exports = token == Token::Exports && nesting.expects(token) && nesting.blocks == 1;
            nesting.pass(token);
            guess = guess.filter(|_| nesting.blocks > 0 && !is_own_exports);
        }
        guess.unwrap_or(self.lexemes.len())
    }

    /// A `within` that has lost its `let`, among the lines that are indented under a declaration.
    fn stray_within(&self, first: usize, around: &[OpenBlock]) -> Option<usize> {
        if around.iter().any(|block| block.ends_at(Token::Within)) {
            return None;
        }
        let margin = self.indentation(first);
        let is_outside = |&index: &usize| {
            matches!(self.lexemes[index], Lexeme { gap: Gap::File, .. } | Lexeme { token: Token::Endmodule, .. })
                || starts_declaration(&self.lexemes[index..]) && self.indentation(index) <= margin
        };
        let end = (first + 1..self.lexemes.len()).find(is_outside).unwrap_or(self.lexemes.len());
        Some(first + unmatched_within(&self.lexemes[first..end])?)
    }

    /// That of the line on which a token stands, in bytes.
    fn indentation(&self, index: usize) -> usize {
        let Some(&Lexeme { span, .. }) = self.lexemes.get(index) else { return 0 };
        let file = self.sources.file(span);
        let line = &file.text()[file.line_range(file.line_index(file.range(span).start))];
        line.len() - line.trim_start().len()
    }

    pub fn replace(&mut self, Range { start: first, end }: Range<usize>) {
        let Some(&Lexeme { gap, span, .. }) = self.lexemes.get(first) else { return };
        let mut tokens = Vec::new();
        for &lexeme in &self.lexemes[first..end] {
            let earlier = (lexeme.token == Token::Unread).then(|| self.set_aside.remove(&lexeme.span.start));
            match earlier.flatten() {
                Some(earlier) => tokens.extend(earlier),
                None => tokens.push(lexeme),
            }
        }
        let file = self.sources.file(span).span();
        let last = tokens.iter().rfind(|token| file.contains(token.span.start)).map_or(span, |last| last.span);
        self.set_aside.insert(span.start, tokens);
        self.lexemes.splice(first..end, [Lexeme { token: Token::Unread, gap, span: span.to(last) }]);
    }
}

impl OpenBlock {
    fn ends_at(&self, token: Token) -> bool {
        self.closer == Some(token) || (self.closer, token) == (Some(Token::Exports), Token::Endmodule)
    }
}

/// The innermost block, unless what was found ends an outer one and so shows that those within were left open.
fn blamed_block(blocks: &[OpenBlock], found: Option<Token>) -> usize {
    let Some(found) = found else { return 0 };
    match blocks.iter().rposition(|block| block.ends_at(found)) {
        Some(ended) if blocks[ended].closer == Some(found) => ended,
        Some(lacking_exports) => lacking_exports - 1,
        None => blocks.len() - 1,
    }
}

fn unmatched_within(lexemes: &[Lexeme]) -> Option<usize> {
    checkpoint(lexemes.len(), "parsing the script");
    let mut depth = 0;
    lexemes.iter().position(|lexeme| {
        depth += i32::from(lexeme.token == Token::Let) - i32::from(lexeme.token == Token::Within);
        depth < 0
    })
}

fn is_closer(token: Token) -> bool {
    matches!(token, Token::Within | Token::Exports | Token::Endmodule | Token::BraceClose)
}

/// The blocks and braces that a faulty declaration has itself opened.
#[derive(Default)]
struct OwnBlocks {
    /// The closer of each, and whether it holds declarations.
    open: Vec<(Token, bool)>,
    blocks: usize,
    in_timed_heading: bool,
}

impl OwnBlocks {
    fn expects(&self, token: Token) -> bool {
        self.opener_of(if token == Token::Exports { Token::Endmodule } else { token }).is_some()
    }

    fn opener_of(&self, token: Token) -> Option<usize> {
        let mut open = self.open.iter().inspect(|_| checkpoint(1, "parsing the script"));
        is_closer(token).then(|| open.rposition(|open| open.0 == token))?
    }

    fn pass(&mut self, token: Token) {
        let opened = match token {
            Token::Let => (Token::Within, true),
            Token::Module => (Token::Endmodule, true),
            Token::BraceOpen => (Token::BraceClose, std::mem::take(&mut self.in_timed_heading)),
            Token::Timed => return self.in_timed_heading = true,
            _ => {
                let kept = self.opener_of(token).unwrap_or(self.open.len());
                return self.blocks -= self.open.drain(kept..).filter(|open| open.1).count();
            }
        };
        self.blocks += usize::from(opened.1);
        self.open.push(opened);
    }
}

/// Whether these tokens begin a line, with a keyword or with the left side of a definition or an annotation.
pub fn starts_declaration(lexemes: &[Lexeme]) -> bool {
    let Lexeme { token, gap, .. } = lexemes[0];
    gap > Gap::SameLine && (token.is_declaration_keyword() || token == Token::Unread || head(lexemes).is_some())
}

/// The tokens before the `=` or `::`, if those look like the left side of a declaration.
pub fn head(lexemes: &[Lexeme]) -> Option<&[Lexeme]> {
    let mut depth = 0;
    for (index, lexeme) in lexemes.iter().enumerate().take(LONGEST_HEAD) {
        match lexeme.token {
            Token::Equals | Token::HasType => return (depth == 0 && index > 0).then(|| &lexemes[..index]),
            _ if depth == 0 && index > 0 && lexeme.gap > Gap::SameLine => return None,
            Token::RoundOpen => depth += 1,
            Token::RoundClose if depth > 0 => depth -= 1,
            Token::Name => {}
            Token::Comma | Token::Dot if index > 0 => {}
            _ if depth > 0 => {}
            _ => return None,
        }
    }
    None
}

/// The stretches of text that some tokens cover, one for each run that lies in one file.
pub fn stretches(lexemes: &[Lexeme]) -> Vec<Span> {
    let runs = lexemes.chunk_by(|_, next| next.gap != Gap::File);
    runs.map(|run| run[0].span.to(run[run.len() - 1].span)).collect()
}
