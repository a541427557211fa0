//! What can be told of a faulty declaration from its tokens alone: the names that it seems to declare.
//!
//! Guessing too many does no harm, since such a name fits every use and gives way to any real declaration of it.

use std::collections::BTreeSet;

use super::builder::Builder;
use super::recovery::{head, starts_declaration, stretches};
use super::scanner::scan;
use super::token::{Lexeme, Token};
use super::tree::{DeclarationKind, Identifier};
use crate::source::{Sources, Span};

/// What a declaration makes of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Value,
    Function,
    Channel,
    Constructor,
    Type,
    Module,
}

/// A declaration that could not be read. Only a script with errors has one.
#[derive(Clone, Debug)]
pub struct Unread {
    pub declared: Vec<(Identifier, NameKind)>,
    pub text: Vec<Span>,
}

impl Builder<'_> {
    pub fn unread(&self, token: Lexeme) -> DeclarationKind {
        self.skim(&self.set_aside[&token.span.start])
    }

    /// Replaces the innermost declaration around each fault, among those from `first` on. Later phases can then take
    /// all that is left to be well formed. Says whether every fault lay in one that is written in one file.
    pub(super) fn set_faulty_aside(&mut self, first: usize, mut faults: BTreeSet<u32>) -> bool {
        for index in first..self.tree.declarations.len() {
            let span = self.tree.declarations[index].span;
            // The span of a block that is closed in another file covers text that is no part of it.
            let is_in_one_file = self.sources.file(span).span().contains(span.end);
            if is_in_one_file && faults.extract_if(span.start..span.end, |_| true).count() > 0 {
                let lexemes = scan(self.sources.snippet(span), span.start);
                if lexemes.iter().any(|lexeme| lexeme.token == Token::Include) {
                    return false;
                }
                self.tree.declarations[index].kind = self.skim(&lexemes);
            }
        }
        faults.is_empty()
    }

    fn skim(&self, lexemes: &[Lexeme]) -> DeclarationKind {
        let starts = (0..lexemes.len()).filter(|&index| index == 0 || starts_declaration(&lexemes[index..]));
        let bounds: Vec<_> = starts.chain([lexemes.len()]).collect();
        // What follows the first may lie in a `let` or a module, and only a `Timed` section shares the scope.
        let count = if lexemes.first().is_some_and(|first| first.token == Token::Timed) { bounds.len() } else { 1 };
        let names = bounds.windows(2).take(count).flat_map(|bounds| declared(&lexemes[bounds[0]..bounds[1]]));
        let declared = names.map(|(name, kind)| (self.identifier(name), kind)).filter(|name| !name.0.is_qualified());
        DeclarationKind::Unread(Unread { declared: declared.collect(), text: stretches(lexemes) })
    }
}

fn declared(lexemes: &[Lexeme]) -> Vec<(Lexeme, NameKind)> {
    let names = |lexemes: &[Lexeme], kind| -> Vec<_> {
        lexemes.iter().filter(|lexeme| lexeme.token == Token::Name).map(|&name| (name, kind)).collect()
    };
    let (first, rest) = (lexemes[0].token, &lexemes[1..]);
    let second = &rest[..rest.len().min(1)];
    let before = |end: Token| rest.split(|lexeme| lexeme.token == end).next().unwrap_or(rest);
    match first {
        Token::Channel => names(before(Token::Colon), NameKind::Channel),
        Token::Datatype => {
            let pairs = rest.windows(2).filter(|pair| matches!(pair[0].token, Token::Equals | Token::Bar));
            let constructors = pairs.flat_map(|pair| names(&pair[1..], NameKind::Constructor));
            names(second, NameKind::Type).into_iter().chain(constructors).collect()
        }
        Token::Subtype | Token::Nametype => names(second, NameKind::Type),
        Token::Module | Token::Instance => names(second, NameKind::Module),
        Token::Transparent | Token::External => names(rest, NameKind::Function),
        Token::Name if second.iter().any(|next| next.token == Token::RoundOpen) => {
            names(&lexemes[..1], NameKind::Function)
        }
        Token::RoundOpen => names(before(Token::Equals), NameKind::Value),
        _ => names(head(lexemes).unwrap_or(&lexemes[..1]), NameKind::Value),
    }
}

/// The names in a stretch of text, whether or not it parses. Those in a print statement count too.
pub fn names_in(sources: &Sources, span: Span) -> Vec<Identifier> {
    let (mut names, mut pending) = (Vec::new(), vec![span]);
    while let Some(span) = pending.pop() {
        for Lexeme { token, span, .. } in scan(sources.snippet(span), span.start) {
            match token {
                Token::Name => names.push(Identifier { text: sources.snippet(span).into(), span }),
                Token::Print => pending.push(Span::new(span.start + "print".len() as u32, span.end)),
                _ => {}
            }
        }
    }
    names
}

/// Whether `text` can be declared as a name.
pub fn is_plain_name(text: &str) -> bool {
    // With the space, `print` is the keyword that it would be at the start of a line.
    let is_whole = |name: Lexeme| name.token == Token::Name && name.span == Span::new(0, text.len() as u32);
    !text.contains(':') && matches!(scan(&format!("{text} "), 0)[..], [only] if is_whole(only))
}
